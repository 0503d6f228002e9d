"""How a column of numbers moves. The shares that every rule uses are named here."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trainhouse.records import Floats

Mask = Any
# A habit of a log holds in spite of a restart, a crash or a closing line in one row of five.
NEARLY_ALL = 0.8


def mostly(holds: Mask) -> bool:
    return bool(np.count_nonzero(holds) > len(holds) / 2)


def nearly_all(holds: Mask) -> bool:
    return len(holds) > 0 and bool(np.count_nonzero(holds) >= NEARLY_ALL * len(holds))


def is_whole(values: Floats) -> bool:
    """Counts: whole, finite and not negative."""
    if not (first := float(values[0])).is_integer() or len(values) == 1:
        return first.is_integer() and first >= 0
    return bool((values == np.floor(values)).all() and values.min() >= 0 and values.max() < np.inf)


def is_constant(values: Floats) -> bool:
    return bool(values[0] == values[-1] and (len(values) < 3 or (values == values[0]).all()))


def is_blank(values: Floats) -> bool:
    return math.isnan(values[0]) and bool(np.isnan(values).all())


def stride(counter: Floats) -> float:
    """The usual advance of a counter from one row to the next; 1 for a single row."""
    advances = np.diff(counter[:10_000])
    advances = np.sort(advances[advances > 0])
    return float(advances[len(advances) // 2]) if len(advances) else 1.0


def work_done(counter: Floats) -> Floats:
    """A counter from 0 is one behind. It shows by a 0, or by standing at 49, 99, 149."""
    interval = stride(counter)
    return counter + (counter.min() == 0 or (interval > 2 and (counter[0] + 1) % interval == 0))


def rises(counter: Floats) -> bool:
    changes = np.diff(counter)
    return bool((changes > 0).sum() >= max(1, (changes < 0).sum()))


def counts_evenly(counter: Floats) -> bool:
    """Where it moves, it mostly advances by one amount, and does so at least twice."""
    changes = np.diff(counter)
    is_usual = changes[changes != 0] == stride(counter)
    return mostly(is_usual) and is_usual.sum() > 1


def stretches(labels: NDArray[Any]) -> Iterator[slice]:
    """The rows of each stretch with one label, such as a launch's number."""
    firsts = ((labels[1:] != labels[:-1]).nonzero()[0] + 1).tolist()
    return map(slice, [0, *firsts], [*firsts, None])


def is_last_of_its_kind(starts_anew: Mask) -> Mask:
    """From a mask over the changes between rows to one over the rows: those before a change, and the last."""
    return np.append(starts_anew, True)


def returns_to_its_start(values: Floats, starts: Mask) -> bool:
    """Whether at most of these rows a curve is back where it began, after leaving there in either direction.

    A new model starts where the last one did. One that goes on, stalls or blows up does not.
    """
    left, now = np.abs(values[starts - 1] - values[0]), np.abs(values[starts] - values[0])
    usual_move = np.median(np.abs(np.diff(values)))
    has_recovered = np.isnan(left) & np.isfinite(now)  # a model that has reached NaN stays there
    return mostly(has_recovered | ((now < left / 2) & (left > 1.5 * usual_move)))
