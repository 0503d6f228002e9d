"""Join a launch that starts mid-run to the launch it continues, where that is beyond doubt."""

import re
from bisect import bisect_left
from collections.abc import Callable
from itertools import pairwise
from math import inf

from trainhouse.matching.conflicts import stated_apart
from trainhouse.matching.partition import Partition, grouped
from trainhouse.matching.paths import LAUNCH_FOLDER, RESUMED, name_words
from trainhouse.matching.segments import CurveSummary, StoredSegment
from trainhouse.matching.stated_settings import (
    checkpoint_folders,
    differing_settings,
    trains_another_model,
    writes_elsewhere,
)

# In a folder of thousands, a resume is looked for among the files whose names sort nearest to its own.
CANDIDATES_EACH_SIDE = 50
LEAST_SHARE_KEPT = 0.1  # another file that goes back further is a new run whose first lines are missing
FEWEST_RECORDS_RESUMED = 3  # a start may log its first record or two late
NEXT_RECORD = 1.5  # logging intervals; the two may log at other counts


def join_resumes(
    segments: list[StoredSegment], launches: Partition, runs: Partition, placed: set[StoredSegment]
) -> None:
    with_curves = [segment for segment in segments if segment.curves]
    places: list[Callable[[StoredSegment], str]] = [
        lambda segment: segment.source.source_id,
        lambda segment: segment.group,
        lambda segment: LAUNCH_FOLDER.sub("", segment.group),
    ]
    neighbours = [grouped(with_curves, place) for place in places]
    order = {segment: index for index, segment in enumerate(segments)}
    resumes = [launch for launch in launches.sets() if starts_mid_run(launch) and launch[0] not in placed]
    for launch in sorted(
        resumes, key=lambda launch: min((one["first_timestamp"] or 0, start_of(one)) for one in launch)
    ):
        loaded = (folder for one in launch if one["from_start"] is False for folder in checkpoint_folders(one))
        named = next(filter(None, map(neighbours[-1].get, loaded)), [])
        for place, near in zip((*places, None), (*neighbours, {}), strict=True):
            pairs = [
                (earlier, later)
                for later in _with_progress(launch)
                for earlier in _around(later, near.get(place(later), []) if place else named, order)
                if not launches.together(earlier, later)
                and _could_continue(earlier, later)
                and _fits(earlier, later, launch)
            ]
            if pairs:
                if chosen := _only_one(pairs, runs):
                    runs.join(*chosen)
                break
    _join_early_resumes(with_curves, runs)


def _join_early_resumes(segments: list[StoredSegment], runs: Partition) -> None:
    """A resume after a few steps passes for a start, unless the event file before it shows where a start logs."""
    events = (segment for segment in segments if segment.format == "tensorboard" and not segment.evaluates)
    for files in grouped(events, lambda segment: segment.folder).values():
        for earlier, later in pairwise(sorted(files, key=lambda segment: segment["first_timestamp"] or 0)):
            training = [curve for curve in later.sketched if not curve.is_held_out]
            goes_on = training and all(_begins_within(curve, earlier.by_name.get(curve.name)) for curve in training)
            if later["from_start"] and earlier["from_start"] and goes_on and not differing_settings(earlier, later):
                runs.join(earlier, later)


def _begins_within(curve: CurveSummary, before: CurveSummary | None) -> bool:
    """In the other's second half or right after it, and logged as often."""
    if not (before and before.last_step and curve.first_step and (interval := curve.step_interval)):
        return False
    middle = max(((before.first_step or 0) + before.last_step) / 2, FEWEST_RECORDS_RESUMED * interval)
    return before.step_interval == interval and middle < curve.first_step <= before.last_step + interval


def _with_progress(launch: list[StoredSegment]) -> list[StoredSegment]:
    """A closing line tells where a launch ended, not where it began."""
    return [segment for segment in launch if any(curve.point_count > 1 for curve in segment.curves)] or launch


def _around(segment: StoredSegment, near: list[StoredSegment], order: dict[StoredSegment, int]) -> list[StoredSegment]:
    middle = bisect_left(near, order[segment], key=order.__getitem__)
    return near[max(middle - CANDIDATES_EACH_SIDE, 0) : middle + CANDIDATES_EACH_SIDE]


def starts_mid_run(launch: list[StoredSegment]) -> bool:
    """Also when its curves are too short to tell. An evaluation file comes late in any launch, and has no say."""
    training = [segment for segment in launch if any(curve.split in (None, "train") for curve in segment.curves)]
    return any(segment.curves for segment in launch) and not any(
        segment["from_start"] for segment in training or launch
    )


def start_of(segment: StoredSegment) -> tuple[float, float]:
    return segment["first_epoch"] or 0.0, segment["first_step"] or 0.0


def shared_axis(earlier: StoredSegment, later: StoredSegment) -> str | None:
    return next(
        (axis for axis in ("step", "epoch") if None not in (earlier[f"first_{axis}"], later[f"first_{axis}"])), None
    )


def gap(earlier: StoredSegment, later: StoredSegment) -> float:
    """Logging intervals from the end of one to the start of the other; negative when they overlap."""
    axis = shared_axis(earlier, later)
    interval = max(earlier[f"{axis}_interval"] or 0, later[f"{axis}_interval"] or 0) or earlier[f"last_{axis}"] or 1
    return float((later[f"first_{axis}"] - earlier[f"last_{axis}"]) / interval)


def _could_continue(earlier: StoredSegment, later: StoredSegment) -> bool:
    axis = shared_axis(earlier, later)
    if axis is None or earlier.format != later.format or earlier.by_name.keys().isdisjoint(later.by_name):
        return False
    if stated_apart(earlier, later, ("parameter_count",)):
        return False
    first, other_first = later[f"first_{axis}"], earlier[f"first_{axis}"]
    if earlier.source is later.source:
        # One that more than doubled its count has saved again, so the same start again is that of a fine-tuning.
        is_retry = earlier["from_start"] is False and (first < other_first or earlier[f"last_{axis}"] <= 2 * first)
        is_past_start = first > other_first or is_retry
        return earlier["ordinal"] < later["ordinal"] and is_past_start and _reaches(earlier, later, axis)
    ours, theirs = ({curve.label for curve in segment.by_kind.values()} for segment in (earlier, later))
    if ours - theirs and theirs - ours and len(ours & theirs) <= len(ours ^ theirs):
        return False  # another script wrote it
    if later["ordinal"] and later["from_start"] is None:
        return False  # too short to tell, and far likelier one more run of its own file
    times = earlier["first_timestamp"], later["first_timestamp"]
    if None not in times and min(times) > 0:
        in_order = times[0] < times[1] and (first > other_first or earlier["from_start"] is False)
    else:
        in_order = first > other_first
    return in_order and _reaches(earlier, later, axis) and not stated_apart(earlier, later, ("seed", "precision"))


def _fits(earlier: StoredSegment, later: StoredSegment, launch: list[StoredSegment]) -> bool:
    """With other settings, another file must say that it resumes in the same folder, or begin at this one's end."""
    if trains_another_model(earlier, later) or (_is_named_a_resume(earlier) and not _is_named_a_resume(later)):
        return False
    if earlier.source is not later.source and (later["planned_steps"] or inf) < (earlier["last_step"] or 0):
        return False  # it was never meant to get as far
    says_so = any(one["resumed"] for one in launch) and not writes_elsewhere(earlier, later)
    is_sure = earlier.source is later.source or says_so or 0 <= gap(earlier, later) <= NEXT_RECORD
    return is_sure or not differing_settings(earlier, later)


def _is_named_a_resume(segment: StoredSegment) -> bool:
    return re.search(f"{RESUMED}(?:/|$)", segment.group) is not None


def _reaches(earlier: StoredSegment, later: StoredSegment, axis: str) -> bool:
    """The last lines before a crash may be lost, but no run resumes far past its end, or near its start."""
    start, reached = later[f"first_{axis}"], earlier[f"last_{axis}"]
    if start < LEAST_SHARE_KEPT * reached and not later["resumed"] and earlier.source is not later.source:
        return False
    return bool(gap(earlier, later) <= 3 or start <= 1.25 * reached)


def _only_one(
    pairs: list[tuple[StoredSegment, StoredSegment]], runs: Partition
) -> tuple[StoredSegment, StoredSegment] | None:
    """Narrow the candidates by ever weaker signs until they are all of one run."""

    def same_settings(earlier: StoredSegment, later: StoredSegment) -> float:
        return 0 if earlier.source is later.source else -len(differing_settings(earlier, later))

    def shared_words(earlier: StoredSegment, later: StoredSegment) -> float:
        ours, theirs = (set(name_words(segment["name"] or segment.stem)) for segment in (earlier, later))
        return len(ours & theirs)

    def position_in_file(earlier: StoredSegment, later: StoredSegment) -> float:
        return float(earlier["ordinal"]) if earlier.source is later.source else -1

    def adjoins(earlier: StoredSegment, later: StoredSegment) -> float:
        return 0 < gap(earlier, later) <= NEXT_RECORD

    for sign in (same_settings, shared_words, position_in_file, adjoins):
        best = max(sign(*pair) for pair in pairs)
        pairs = [pair for pair in pairs if sign(*pair) == best]
        if all(runs.together(pairs[0][0], earlier) for earlier, _ in pairs):
            return pairs[0]
    return None
