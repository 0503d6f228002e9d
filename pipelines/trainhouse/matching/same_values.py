"""Join segments that hold the same numbers: copies, checkpoints, and a console log beside its tracker's file."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from trainhouse.matching.agreement import Agreement, agreement, ends_together
from trainhouse.matching.conflicts import is_replaced_history, same_times
from trainhouse.matching.launches import Launches
from trainhouse.matching.lookalikes import NEIGHBOURS
from trainhouse.matching.partition import grouped
from trainhouse.matching.paths import folders_apart
from trainhouse.matching.places import place_of
from trainhouse.matching.segments import CurveSummary, StoredSegment

# Digits that two segments must share before chance is ruled out. The closer they lie, the fewer runs could collide.
DIGITS_ANYWHERE = 10
DIGITS_NEARBY = 5
DIGITS_IN_ONE_FOLDER = 4
DIGITS_OF_A_RESULT = 4  # few, since chance here only costs a run that has no history
POINTS_ANYWHERE = 3  # with one seed, any two runs share their first value or two

Pair = tuple[StoredSegment, StoredSegment]
Crowds = Counter[tuple[str, str]]  # by folder and format, the `crowd_digits` of the logs in or below it


class Surroundings(NamedTuple):
    """What only the whole lake shows of a group."""

    lookalikes: list[Pair]
    crowds: Crowds


class Likeness(NamedTuple):
    digits: float
    at_start: bool


def join_same_values(segments: list[StoredSegment], launches: Launches, around: Surroundings) -> list[Pair]:
    """The surest and closest pairs go first, so that a run repeated with one seed keeps its own files.

    Returns the pairs of a late start and a whole history that ends like it: those may be a resume.
    """
    order = {segment: index for index, segment in enumerate(segments)}
    crowds, far = around.crowds, (pair for pair in around.lookalikes if pair[0] in order and pair[1] in order)
    pairs = dict.fromkeys(
        (one, other) if order[one] < order[other] else (other, one) for one, other in (*far, *_candidates(segments))
    )
    alike = [
        (found, one, other)
        for one, other in pairs
        if one.source is not other.source and launches.may_join(one, other) and (found := _likeness(one, other, crowds))
    ]
    alike.sort(
        key=lambda pair: (-min(pair[0].digits, DIGITS_ANYWHERE), _distance(*pair[1:]), *map(order.get, pair[1:]))
    )
    endings = []
    for found, one, other in alike:
        later, whole = sorted((one, other), key=lambda segment: segment["from_start"] is not False)
        if not found.at_start and _may_be_resume(later, whole):
            endings.append((later, whole))
        elif launches.may_join(one, other):
            fullest = launches.fullest_like(one), launches.fullest_like(other)
            if fullest == (one, other) or _likeness(*fullest, crowds):
                launches.join(one, other)
    return endings


def may_be_alike(one: StoredSegment, other: StoredSegment) -> bool:
    """Whatever else the lake holds."""
    if one["is_sidecar"] or other["is_sidecar"]:
        return ends_alike(one, other)
    return _likeness(one, other, Counter()) is not None


def ends_alike(one: StoredSegment, other: StoredSegment) -> bool:
    """Whether a file's closing results are the last values of the other."""
    results, log = (one, other) if one["is_sidecar"] else (other, one)
    ends = [replace(curve, point_count=1, sketch=None, tail=None, first_value=curve.last_value) for curve in log.curves]
    return any(
        agreement(result, end).digits >= DIGITS_OF_A_RESULT
        for result in results.curves
        for end in ends
        if (result.kind.quantity, result.is_held_out) == (end.kind.quantity, end.is_held_out)
    )


def _likeness(one: StoredSegment, other: StoredSegment, crowds: Crowds) -> Likeness | None:
    """None unless the two share more than chance or a fixed seed would give."""
    if one.source.content_hash == other.source.content_hash and one["ordinal"] == other["ordinal"]:
        return Likeness(DIGITS_ANYWHERE, at_start=True)
    if one.format != other.format and same_times(one, other) is False:
        return None
    found, disagreeing = _agreements(one, other)
    digits, points = sum(each.digits for each in found), [each.points for each in found]
    if digits >= DIGITS_ANYWHERE and max(points) >= POINTS_ANYWHERE:
        is_enough = len(found) >= disagreeing
    elif not found or (one.format == other.format and not all(each.is_exact for each in found)):
        is_enough = False
    elif one.group == other.group:
        digits += any(each.at_end for each in found)  # and at the same place
        digits += one.folder != one.group != other.folder  # checkpoints in one output folder
        is_enough = digits >= DIGITS_IN_ONE_FOLDER + _crowd_digits(one, other, crowds) and len(found) > disagreeing
    else:
        is_nearby = one.format != other.format and min(folders_apart(one.group, other.group)) <= 1
        signs = sum(points) + (one["last_step"] == other["last_step"] is not None)
        is_enough = (
            is_nearby and digits >= DIGITS_NEARBY + _crowd_digits(one, other, crowds) and signs > 1 + disagreeing
        )
    if is_enough:
        return Likeness(digits, any(each.at_start for each in found))
    return Likeness(DIGITS_ANYWHERE, at_start=True) if is_replaced_history(one, other) else None


def crowd_digits(logs: pl.Expr) -> pl.Expr:
    """Among ten times the logs there are a hundred times the pairs that could agree by chance."""
    return (2 * logs.log10() + 1e-9).cast(pl.Int64)


def _crowd_digits(one: StoredSegment, other: StoredSegment, crowds: Crowds) -> int:
    if place_of(one) == place_of(other):
        return 0
    folder = one.group.rsplit("/", folders_apart(one.group, other.group)[0])[0]
    return max(crowds[folder, one.format], crowds[folder, other.format])


def _agreements(one: StoredSegment, other: StoredSegment) -> tuple[list[Agreement], int]:
    """Of each curve that the other has too; and how many held-out curves differ, which no running mean explains."""
    found, disagreeing = [], 0
    for curve in one.sketched:
        partners = [theirs for theirs in other.sketched if _may_be_one(curve, theirs)]
        partners += [same] if (same := other.by_kind.get(curve.kind)) and same not in partners else []
        best = max((agreement(curve, theirs) for theirs in partners), default=Agreement())
        if best.digits:
            found.append(best)
        elif same and not best.points and curve.is_held_out and ends_together(curve, same):
            disagreeing += 1
    return found, disagreeing


def _may_be_one(one: CurveSummary, other: CurveSummary) -> bool:
    return one.kind.quantity == other.kind.quantity or None in (one.kind.quantity, other.kind.quantity)


def _candidates(segments: list[StoredSegment]) -> Iterator[Pair]:
    with_curves = [segment for segment in segments if segment.curves]
    for copies in grouped(with_curves, lambda segment: (segment.source.content_hash, segment["ordinal"])).values():
        for distance in range(1, NEIGHBOURS + 1):
            yield from zip(copies, copies[distance:], strict=False)
    # What sorting misses: a checkpoint of a point or two, percent beside fractions, a console that prints less often.
    for place in (lambda segment: segment.group, place_of):
        for near in grouped((segment for segment in segments if segment.sketched), place).values():
            fullest = sorted(near, key=lambda segment: -segment.point_count)[:NEIGHBOURS] if len(near) > 1 else []
            for one in near:
                is_short = one.group != one.folder or all(curve.point_count < POINTS_ANYWHERE for curve in one.sketched)
                yield from ((one, other) for other in fullest if is_short or one.format != other.format)


def _may_be_resume(later: StoredSegment, whole: StoredSegment) -> bool:
    """A closing line is no attempt, and a log that has the start is no saved history of its own kind of log."""
    is_line = all(curve.point_count == 1 for curve in later.curves)
    return later["from_start"] is False and whole["from_start"] and later.format != whole.format and not is_line


def _distance(one: StoredSegment, other: StoredSegment) -> tuple[bool, int]:
    return place_of(one) != place_of(other), sum(folders_apart(one.group, other.group))
