"""Tables with one row for each epoch, as Keras, Ultralytics and timm write them."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import polars as pl

from trainhouse.formats.reading.cells import parse_numbers
from trainhouse.formats.reading.curves import EPOCH, LINE, LOGGED_EPOCH, curves_from_frame, floats
from trainhouse.formats.reading.delimited import Table
from trainhouse.formats.reading.launches import split_launches
from trainhouse.records import Telling


def numeric_records(table: Table) -> pl.DataFrame:
    """`LINE` and every column that holds numbers, with `epoch` as `LOGGED_EPOCH`."""
    columns, mark = [table.cells[LINE]], table.decimal_mark
    for name in table.names:
        if name.lower() == "epoch":
            columns.append(table.numbers(name).alias(LOGGED_EPOCH))
        elif (
            not name.startswith("_") and parse_numbers(table.cells[name].drop_nulls().head(20), columns[0], ".").count()
        ):
            columns.append(table.numbers(name))
        elif not name.startswith("_"):  # text, a list for each class, or numbers that begin further down
            columns.append(parse_numbers(table.cells[name], columns[0], mark))
    return pl.DataFrame(columns)


def epoch_tellings(
    records: pl.DataFrame,
    *,
    first_epoch: int,
    traits: Mapping[str, Mapping[str, Any]] | None = None,
    launch_lines: Iterable[int] = (),
) -> list[Telling]:
    """`first_epoch` is the number the writer gives the first one. An epoch logged again begins a launch."""
    records = records.filter(pl.col(LOGGED_EPOCH).is_finite()).with_columns(
        (pl.col(LOGGED_EPOCH) + 1 - first_epoch).alias(EPOCH)
    )
    repeats = floats(records[LINE])[1:][np.diff(floats(records[EPOCH])) == 0]
    return split_launches(curves_from_frame(records, "epoch", traits=traits), [*launch_lines, *map(int, repeats)])
