"""Print query results as a table, CSV or JSON."""

import csv
import sys
from collections.abc import Iterable, Sequence
from datetime import timedelta
from decimal import Decimal
from typing import Any

import orjson

from trainhouse.cli.options import OutputFormat


def _jsonable(value: Any) -> Any:
    return (
        float(value)
        if isinstance(value, Decimal)
        else value.total_seconds()
        if isinstance(value, timedelta)
        else str(value)
    )


def print_rows(names: Sequence[str], rows: Iterable[Sequence[Any]], output_format: OutputFormat) -> None:
    if output_format is OutputFormat.json:
        objects = [dict(zip(names, row, strict=True)) for row in rows]
        print(orjson.dumps(objects, default=_jsonable, option=orjson.OPT_NON_STR_KEYS).decode())
    elif output_format is OutputFormat.csv:
        csv.writer(sys.stdout, lineterminator="\n").writerows([names, *rows])
    else:
        cells = [list(names), *(["" if value is None else str(value) for value in row] for row in rows)]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        for row in cells:
            print("  ".join(map(str.ljust, row, widths)).rstrip())
