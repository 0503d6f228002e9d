"""How far two curves hold the same numbers, judged from their sketches."""

import math
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from trainhouse.lake.sketch import FLOAT32_ERROR, SKETCH_INDEXES, rounding_error
from trainhouse.matching.segments import CurveSummary

# Copies differ in a stray point, such as a mean that a console prints once. More is another training.
POINTS_PER_STRAY = 5
# A few round values, such as accuracies of 0.5, say nothing of the precision that they were printed with.
FEWEST_DECIMALS = 2
FLOAT32_DIGITS = 7
MOVES_PER_DIGIT = 4  # of a curve that goes to and fro between a few values


class Agreement(NamedTuple):
    digits: float = 0.0  # significant digits of the distinct values that agree
    points: int = 0
    at_start: bool = False  # the first points are among them
    at_end: bool = False  # and the last
    is_exact: bool = False  # neither is the other rounded


class Sample(NamedTuple):
    values: dict[int, float]  # by index, in order
    significant_digits: int


def agreement(one: CurveSummary, other: CurveSummary) -> Agreement:
    """The best way to lay the shorter curve on the longer: as its start, its end, or every so many of its points."""
    short, long = sorted((one, other), key=lambda curve: curve.point_count)
    ours, theirs, scale = _sample(short).values, _sample(long).values, _scale(short, long)
    short_end, long_end = short.point_count - 1, long.point_count - 1
    layings = [
        [(index, place) for index in ours if (place := offset + stride * index) in theirs]
        for offset, stride in _placings(short, long)
    ]
    # Sketches of a dense and a sparse record of one stretch may share their first point only.
    is_thinned = long.point_count > 4 * short.point_count and _spans_alike(short, long)
    if short_end != long_end and ends_together(short, long):
        layings.append([(short_end, long_end)])
    best = Agreement()
    for pairs in layings:
        # With one seed all runs begin alike, so a first point or two count only when there are no more.
        if not pairs or (len(pairs) < 3 and pairs[-1][0] != short_end and not (is_thinned and pairs[0] == (0, 0))):
            continue
        if agreeing := _agreeing(short, long, pairs, scale):
            digits = _own_digits({ours[i]: min(_digits(ours[i]), _digits(theirs[place])) for i, place in agreeing})
            values = [ours[index] for index, _ in agreeing]
            digits += max(0, sum(one != other for one, other in pairwise(values)) - len(set(values))) // MOVES_PER_DIGIT
            finite = [(ours[index], theirs[place]) for index, place in agreeing if math.isfinite(ours[index])]
            ends = pairs[0] == (0, 0), pairs[-1] == (short_end, long_end)
            best = max(best, Agreement(digits, len(finite) or 1, *ends, all(our == their for our, their in finite)))
    return best


def _own_digits(digits: dict[float, int]) -> int:
    """Less the leading ones that a value shares with the next smaller: slow curves pass the same values by chance."""
    values = sorted(abs(value) for value in digits if value and math.isfinite(value))
    shared = (max(0, math.floor(math.log10(high / (high - low)))) for low, high in pairwise(values) if high > low)
    return max(sum(digits.values()) - sum(shared), *digits.values())


def leading_points(one: CurveSummary, other: CurveSummary) -> int:
    """How many sketched points agree before the curves part."""
    pairs = list(zip(one.sketch or (), other.sketch or (), strict=False))
    return next((count for count, pair in enumerate(pairs) if not same_value(one, other, *pair)), len(pairs))


def ends_together(one: CurveSummary, other: CurveSummary) -> bool:
    return any(
        ours is not None and theirs is not None and math.isclose(ours, theirs, abs_tol=0.011)
        for ours, theirs in (
            (one.last_step, other.last_step),
            (one.last_epoch, other.last_epoch),
            # Trackers have one axis, and many scripts put the epoch on it.
            (one.last_epoch if one.last_step is None else None, other.last_step),
            (one.last_step, other.last_epoch if other.last_step is None else None),
        )
    )


def same_value(one: CurveSummary, other: CurveSummary, ours: float, theirs: float, scale: float = 1.0) -> bool:
    """Whether either is the other as printed. `scale` turns a value of `other` into the unit of `one`."""
    if ours == theirs or not math.isfinite(ours - theirs):
        return ours == theirs or (math.isnan(ours) and math.isnan(theirs))
    errors = _error(one, ours), _error(other, theirs) * scale
    # Two values printed alike are equal or not.
    tolerance = 0.0 if math.isclose(*errors) else max(errors)
    return abs(ours - theirs * scale) <= tolerance + FLOAT32_ERROR * abs(ours)


def _spans_alike(short: CurveSummary, long: CurveSummary) -> bool:
    """On one axis they begin together, and end within one of the sparser's intervals."""
    return short.point_count > 2 and any(
        ours
        and theirs
        and ours[0] == theirs[0]
        and 0 <= theirs[1] - ours[1] < (ours[1] - ours[0]) / (short.point_count - 1)
        for ours, theirs in zip(short.axes, long.axes, strict=True)
    )


def _placings(short: CurveSummary, long: CurveSummary) -> set[tuple[int, int]]:
    """As offset and stride. Axes may be missing or count other things, so the lengths are asked too."""
    spare, ratio = long.point_count - short.point_count, round(long.point_count / short.point_count)
    placings = {(0, 1)}
    if short.point_count > 2 or abs((short.last_epoch or 0) - (long.last_epoch or short.last_epoch or 0)) <= 1:
        placings.add((spare, 1))
    if short.point_count > 2:
        placings |= {(1, 1), (-1, 1), (0, ratio), (ratio - 1, ratio)}
    for ours, theirs in zip(short.axes, long.axes, strict=True):
        if ours and theirs and theirs[1] > theirs[0]:
            interval = (theirs[1] - theirs[0]) / max(long.point_count - 1, 1)
            stride = (ours[1] - ours[0]) / max(short.point_count - 1, 1) / interval
            placings.add((round((ours[0] - theirs[0]) / interval), max(round(stride), 1)))
    return placings


def _agreeing(
    short: CurveSummary, long: CurveSummary, pairs: list[tuple[int, int]], scale: float
) -> list[tuple[int, int]]:
    """The pairs of indexes that agree; none if the curves part, or differ in more than stray points."""
    ours, theirs = _sample(short).values, _sample(long).values
    agreeing, strays_left, may_stray = [], len(pairs) // POINTS_PER_STRAY, False
    for index, place in reversed(pairs):
        if is_same := same_value(short, long, ours[index], theirs[place], scale):
            agreeing.append((index, place))
        elif not may_stray or (strays_left := strays_left - 1) < 0:
            return []
        may_stray = is_same
    return agreeing


def _scale(one: CurveSummary, other: CurveSummary) -> float:
    """One file may have in percent what the other has as a fraction."""
    ours, theirs = one.max_value or 0, other.max_value or 0
    if 0 < theirs <= 1 < 30 * theirs < ours <= 100:
        return 100.0
    return 0.01 if 0 < ours <= 1 < 30 * ours < theirs <= 100 else 1.0


def _error(curve: CurveSummary, value: float) -> float:
    """A log prints so many decimals, or so many significant digits."""
    whole_digits = math.floor(math.log10(abs(value))) + 1 if value else 0
    decimals = min(curve.decimals, _sample(curve).significant_digits - whole_digits)
    decimals = max(decimals, _digits(value) - whole_digits)  # Keras turns to an exponent for small values
    return rounding_error(max(decimals, min(curve.decimals, 1) if abs(value) > 10 else FEWEST_DECIMALS))


@lru_cache(maxsize=65536)
def _digits(value: float) -> int:
    written = f"{abs(value):.{FLOAT32_DIGITS - 1}e}".partition("e")[0]
    return len(written.replace(".", "").rstrip("0")) if math.isfinite(value) else 0


@lru_cache(maxsize=4096)
def _sample(curve: CurveSummary) -> Sample:
    tail = curve.tail or [curve.last_value]
    values = dict(zip(SKETCH_INDEXES.tolist(), curve.sketch or [curve.first_value], strict=False))
    values = dict(sorted((values | dict(enumerate(tail, curve.point_count - len(tail)))).items()))
    digits = max(map(_digits, values.values()))
    # A value or two may end in zeros by chance.
    is_rounded = digits < FLOAT32_DIGITS and len(values) > 2
    return Sample(values, digits if is_rounded else 2 * FLOAT32_DIGITS)
