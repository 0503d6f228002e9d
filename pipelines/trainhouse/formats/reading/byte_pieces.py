"""Cut a buffer into a column, with no Python object for each piece."""

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

from trainhouse.records.arrow import series_of


def pieces(data: NDArray[np.uint8], starts: NDArray[np.int64], ends: NDArray[np.int64]) -> tuple[pl.Series, pl.Series]:
    """The bytes of these stretches, which are in order, and those before, between and after them."""
    cuts = np.empty(2 * len(starts) + 2, np.int64)
    cuts[0], cuts[1:-1:2], cuts[2::2], cuts[-1] = 0, starts, ends, len(data)
    array = pa.Array.from_buffers(pa.large_binary(), len(cuts) - 1, [None, pa.py_buffer(cuts), pa.py_buffer(data)])
    array.validate(full=True)
    column = series_of(array)
    return column.gather_every(2, offset=1), column.gather_every(2)
