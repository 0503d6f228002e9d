"""A few values that stand for a whole curve, so that runs are matched without reading their points."""

import math
from collections.abc import Sequence

import numpy as np

from trainhouse.records import Floats

# Every early point, then ever fewer. A prefix of a curve has a prefix of its sketch. Stored lakes depend on these.
SKETCH_INDEXES = np.unique(np.concatenate([np.arange(16), np.floor(16 * 1.15 ** np.arange(140)).astype(np.int64)]))
TAIL_POINTS = 5
FULL_PRECISION = 12
FLOAT32_ERROR = 2e-7
_POWERS = 10.0 ** np.arange(FULL_PRECISION)[:, None]


def sketch(values: Floats) -> Floats:
    return np.take(values, SKETCH_INDEXES[: np.searchsorted(SKETCH_INDEXES, len(values))])


def printed_decimals(values: Floats) -> int:
    """How many decimals the values were written with."""
    scaled = values[np.abs(values) < 1e15] * _POWERS
    is_whole = (np.abs(scaled - np.rint(scaled)) <= 1e-14 * np.abs(scaled)).all(axis=1)
    return int(is_whole.argmax()) if is_whole.any() else FULL_PRECISION


def rounding_error(decimals: int) -> float:
    return 0.5001 * 10.0**-decimals


def agreeing_points(first: Sequence[float], second: Sequence[float], tolerance: float) -> int:
    """How many leading values are the same to within the tolerance."""
    for count, (one, other) in enumerate(zip(first, second, strict=False)):
        close = math.isclose(one, other, rel_tol=0, abs_tol=tolerance + FLOAT32_ERROR * min(abs(one), 1e300))
        if not (close or (math.isnan(one) and math.isnan(other))):
            return count
    return min(len(first), len(second))
