"""Tables with one row for each epoch, as Keras, Ultralytics and timm write them."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import polars as pl

from trainhouse.formats.reading.cells import parse_numbers
from trainhouse.formats.reading.curves import EPOCH, LINE, LOGGED_EPOCH, POSITION_COLUMNS, curves_from_frame, floats
from trainhouse.formats.reading.delimited import Table
from trainhouse.formats.reading.launches import split_launches
from trainhouse.records import Telling


def numeric_records(table: Table) -> pl.DataFrame:
    """`LINE` and every column that holds numbers, with `epoch` as `LOGGED_EPOCH`."""
    columns, mark = [table.cells[LINE]], table.decimal_mark
    for name in table.names:
        if name.lower() == "epoch":
            columns.append(table.numbers(name).alias(LOGGED_EPOCH))
        elif name not in POSITION_COLUMNS:
            numbers = parse_numbers(table.cells[name], columns[0], mark)
            # A column with no number at all holds text, or a list with a figure for each class.
            columns.append(table.checked(numbers, "number") if numbers.count() else numbers)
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
