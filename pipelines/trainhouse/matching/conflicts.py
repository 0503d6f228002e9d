"""Evidence that two segments are two trainings, however alike their curves. A fixed seed repeats values only."""

import re
from functools import lru_cache

from trainhouse.matching.agreement import agreement, ends_together, leading_points, same_value
from trainhouse.matching.segments import CurveSummary, StoredSegment
from trainhouse.matching.stated_settings import named_apart
from trainhouse.vocabulary.file_names import moment_in

# The same line, written by two ranks or to two files.
SAME_MOMENT_SECONDS = 30
# A console writes local time and a tracker UTC. Zones are whole quarters of an hour.
MOST_ZONE_SECONDS, ZONE_STEP_SECONDS = 14 * 3600, 900
# A stamp with no year, or a time since the start, lies before this.
FIRST_REAL_TIMESTAMP = 1e8
# Curves that agree this far and then part are one run when a checkpoint or a shared folder also says so.
LONG_AGREEMENT = 16
REPEAT = re.compile(r"(?<![a-z])(seed|fold|trial|repeat|(?<=/)version)[-_= ]?(\d+)", re.IGNORECASE)
# `run2/` may also hold the history of `run1/` and go on from it, or `2000/` be a checkpoint.
NUMBERED_FOLDER = re.compile(r"/(run|exp|train|)[-_]?(\d*)(?=/)", re.IGNORECASE)


def conflict(one: StoredSegment, other: StoredSegment) -> bool:
    is_copy = (one.source.content_hash, one["ordinal"]) == (other.source.content_hash, other["ordinal"])
    if is_copy and one["key"] == other["key"] and _has_fine_clock(one):
        return False
    if one.source is other.source or stated_apart(one, other, ("seed", "job_id")) or _other_jobs(one, other):
        return True
    # The files of two splits have timers and lengths of their own, as two formats do.
    if one.format != other.format or _other_splits(one, other):
        return stated_apart(one, other, ("key",)) or times_apart(one, other)
    if stated_apart(one, other, ("key", "precision")) or _numbered_apart(one, other):
        return True
    if one.point_count == other.point_count and named_apart(one, other):
        return True
    plans = ("planned_steps", "planned_epochs")
    if one.group != other.group and (stated_apart(one, other, plans) or _other_tasks(one, other)):
        return True
    if (one.point_count == other.point_count or _is_rerun(one, other)) and stated_apart(one, other, ("wall_seconds",)):
        return True
    shared = [(curve, other.by_name[curve.name]) for curve in one.curves if curve.name in other.by_name]
    shared = [pair for pair in shared if pair[0].grain != "run"]
    if any(_measured_apart(*pair) for pair in shared if not (pair[0].sketch and pair[1].sketch)):
        return True
    sketched = [pair for pair in shared if pair[0].sketch and pair[1].sketch]
    if any(_stamped_apart(*pair) for pair in sketched):
        return True
    return any(not agreement(*pair).points for pair in sketched) and not is_replaced_history(one, other)


def _is_rerun(one: StoredSegment, other: StoredSegment) -> bool:
    """One overwrote the other after that had finished."""
    first = min(one, other, key=lambda segment: segment.source.version)
    return one.source.location == other.source.location and bool(first["status"] == "finished")


def stated_apart(one: StoredSegment, other: StoredSegment, columns: tuple[str, ...]) -> bool:
    return any(None not in (one[name], other[name]) and one[name] != other[name] for name in columns)


def is_replaced_history(one: StoredSegment, other: StoredSegment) -> bool:
    """After a restart a saved history has only the later attempt's points, and an older file the replaced ones."""
    if one.format == other.format:
        may_be = one.group == other.group and (one.group != one.folder or other.group != other.folder)
    else:
        may_be = f"{one.group}/".startswith(f"{other.group}/") or f"{other.group}/".startswith(f"{one.group}/")
    return may_be and any(
        leading_points(ours, theirs) >= LONG_AGREEMENT and len(set(ours.sketch or ())) > LONG_AGREEMENT / 2
        for ours in one.sketched
        for theirs in other.sketched
    )


def times_apart(one: StoredSegment, other: StoredSegment) -> bool:
    """In no time zone were both being written."""
    ours, theirs = _time_span(one), _time_span(other)
    is_one_clock = one.format == other.format and not _other_splits(one, other)
    slack = SAME_MOMENT_SECONDS if is_one_clock else MOST_ZONE_SECONDS
    is_apart = bool(ours and theirs and max(ours[0], theirs[0]) - min(ours[1], theirs[1]) > slack)
    return is_apart or is_left_over(one, other) or is_left_over(other, one)


def is_left_over(evaluation: StoredSegment, training: StoredSegment) -> bool:
    """Its curve ended before the training began: a later fit with no validation set overwrites only its own file."""
    ours, theirs = _time_span(evaluation), _time_span(training)
    if not (ours and theirs and theirs[0] - ours[1] > SAME_MOMENT_SECONDS and training["from_start"]):
        return False
    is_a_curve = any(curve.point_count > 1 for curve in evaluation.curves)
    return is_a_curve and evaluation.format == training.format and evaluation.evaluates and not training.evaluates


def same_times(one: StoredSegment, other: StoredSegment) -> bool | None:
    """Whether both have their first or their last point at one moment, in some time zone. None without stamps."""
    ours, theirs = _time_span(one), _time_span(other)
    if not ours or not theirs:
        return None
    # One may log less often than the other.
    slack = 2 * SAME_MOMENT_SECONDS + max(
        (span[1] - span[0]) / max(curve.point_count for curve in segment.curves)
        for span, segment in ((ours, one), (theirs, other))
    )
    gaps = (abs(our - their) for our, their in zip(ours, theirs, strict=True))
    return any(
        gap <= MOST_ZONE_SECONDS + slack and min(gap % ZONE_STEP_SECONDS, -gap % ZONE_STEP_SECONDS) < slack
        for gap in gaps
    )


def _time_span(segment: StoredSegment) -> tuple[float, float] | None:
    first, last = segment["first_timestamp"], segment["last_timestamp"]
    return (first, last) if first and first > FIRST_REAL_TIMESTAMP else None


def _has_fine_clock(segment: StoredSegment) -> bool:
    """No second training would write the same times again."""
    return (
        segment["first_timestamp"] is not None
        or any(
            curve.timer_phase and curve.decimals > 1 and curve.min_value != curve.max_value for curve in segment.curves
        )
        or round(segment["wall_seconds"] or 0, 1) != (segment["wall_seconds"] or 0)
    )


def _other_splits(one: StoredSegment, other: StoredSegment) -> bool:
    return one.only_split != other.only_split and one.by_kind.keys().isdisjoint(other.by_kind)


def _other_tasks(one: StoredSegment, other: StoredSegment) -> bool:
    """Both log the training, and each is judged by something that the other lacks."""
    ours, theirs = ({kind for kind in log.by_kind if kind.split != "train"} for log in (one, other))
    trains = any(kind.split == "train" for kind in one.by_kind.keys() & other.by_kind.keys())
    return trains and bool(ours - theirs and theirs - ours)


def _other_jobs(one: StoredSegment, other: StoredSegment) -> bool:
    if not one.job or not other.job or one.job == other.job:
        return False
    # `48203_1` is a task of an array, or a rank of the job.
    is_one_job = one.job.partition("_")[0] == other.job.partition("_")[0]
    return not (is_one_job and max(one["world_size"] or 1, other["world_size"] or 1) > 1)


def _numbered_apart(one: StoredSegment, other: StoredSegment) -> bool:
    """`seed0` and `seed1`, `version_0` and `version_1`, `train` and `train2`: each was made by a launch of its own."""
    paths = f"/{one.source.path}", f"/{other.source.path}"
    is_as_long = one.point_count == other.point_count
    for pattern in (REPEAT, NUMBERED_FOLDER) if is_as_long else (REPEAT,):
        ours, theirs = (_numbers(pattern, path) for path in paths)
        if any(theirs.get(word, number) != number for word, number in ours.items()):
            return True
    is_one_pattern = len({re.sub(r"\d+", "", path) for path in paths}) == 1
    moments = set(map(moment_in, paths)) if is_as_long and is_one_pattern else set()
    return len(moments - {None}) > 1


@lru_cache(maxsize=4096)
def _numbers(pattern: re.Pattern[str], path: str) -> dict[str, str]:
    return {word.lower(): number.lstrip("0") or number[:1] for word, number in pattern.findall(path)}


def _starts_together(one: CurveSummary, other: CurveSummary) -> bool:
    return (one.first_step, one.first_epoch) == (other.first_step, other.first_epoch)


def _measured_apart(one: CurveSummary, other: CurveSummary) -> bool:
    """A timer, a rate or a schedule has another value at the same place."""
    starts, ends = _starts_together(one, other), ends_together(one, other)
    values = [(one.first_value, other.first_value)] * starts + [(one.last_value, other.last_value)] * ends
    if starts and ends and one.timer_phase:
        values += [(one.min_value or 0, other.min_value or 0), (one.max_value or 0, other.max_value or 0)]
    return not all(same_value(one, other, *pair) for pair in values)


def _stamped_apart(one: CurveSummary, other: CurveSummary) -> bool:
    stamps = [(one.first_timestamp, other.first_timestamp)] if _starts_together(one, other) else []
    stamps += [(one.last_timestamp, other.last_timestamp)] if ends_together(one, other) else []
    return any(
        ours is not None and theirs is not None and abs(ours - theirs) >= SAME_MOMENT_SECONDS for ours, theirs in stamps
    )
