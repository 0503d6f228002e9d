"""From Arrow to polars."""

from types import SimpleNamespace

import polars as pl
import pyarrow as pa


def series_of(array: pa.Array) -> pl.Series:
    """Handed the array itself, polars imports pyarrow.compute, which takes longer than reading most folders."""
    return pl.Series(values=SimpleNamespace(__arrow_c_array__=array.__arrow_c_array__))
