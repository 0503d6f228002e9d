"""From a table of records to curves."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Any

import numpy as np
import polars as pl

from trainhouse.records import Curve, Floats, Grain, Positions, Split

LINE, STEP, EPOCH, LOGGED_EPOCH, TIMESTAMP = POSITION_COLUMNS = (
    "_line",
    "_step",
    "_epoch",
    "_logged_epoch",
    "_timestamp",
)
UNIX_EPOCH = datetime(1970, 1, 1)


def floats(values: Any) -> Floats:
    """A polars column or a list as an array; null becomes NaN."""
    if isinstance(values, pl.Series):
        return values.cast(pl.Float64, strict=False).to_numpy()
    return np.asarray(values, dtype=np.float64)


def known(positions: Floats) -> Floats | None:
    """None where no point has one."""
    return None if np.isnan(positions).all() else positions


def curves_from_frame(
    records: pl.DataFrame,
    grain: Grain,
    split: Split | None = None,
    traits: Mapping[str, Mapping[str, Any]] | None = None,
) -> list[Curve]:
    """One curve for each column that is not a position. Null means not logged in that record; NaN is a value.

    `traits` gives further `Curve` fields by label: `{"lm loss": {"role": "train_loss"}}`.
    """
    at = Positions(*(floats(records[name]) if name in records.columns else None for name in POSITION_COLUMNS))
    curves = []
    for column in records.iter_columns():
        if column.name in POSITION_COLUMNS or column.null_count() == len(column):
            continue
        values, positions = floats(column), at
        if column.has_nulls():
            logged = column.is_not_null().to_numpy()
            values, positions = values[logged], at.take(logged)
        options: dict[str, Any] = {"grain": grain, "split": split, **(traits or {}).get(column.name, {})}
        curves.append(Curve(label=column.name, values=values, at=positions, **options))
    return curves


def moment(unix_seconds: float | None) -> datetime | None:
    if unix_seconds is None or not 0 < unix_seconds < 1e10:
        return None
    return UNIX_EPOCH + timedelta(seconds=unix_seconds)
