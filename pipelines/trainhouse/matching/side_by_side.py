"""Whether two launches that share no numbers could be one, and whether they ran side by side."""

from trainhouse.matching.agreement import agreement, ends_together
from trainhouse.matching.conflicts import conflict, same_times, stated_apart, times_apart
from trainhouse.matching.paths import RANK_IN_PATH
from trainhouse.matching.segments import StoredSegment

Launch = list[StoredSegment]
# No script writes more files than this for one training without a tracker to tie them together.
MOST_LAUNCHES = 32
# The last evaluation may come a little before the end, and epochs count from 0 or 1.
END_SHARE = 0.1
# Its rows are the iterations that every other file of the fit counts. A later fit with no `eval_set` leaves it lying.
BY_ITERATION = "catboost_tsv"


def _fullest(launch: Launch) -> Launch:
    return sorted(launch, key=lambda segment: -segment.point_count)[:MOST_LAUNCHES]


def may_be_one(ours: Launch, theirs: Launch) -> bool:
    # Each rank has losses of its own, and the console that merges them yet others.
    merges_ranks = _has_ranks(ours) != _has_ranks(theirs)
    for one in _fullest(ours):
        for other in _fullest(theirs):
            if times_apart(one, other) or stated_apart(one, other, ("planned_epochs", "planned_steps")):
                return False
            if _end_apart(one, other) or (not merges_ranks and (conflict(one, other) or _disagree(one, other))):
                return False
    return True


def _has_ranks(launch: Launch) -> bool:
    return len({found[0] for segment in launch if (found := RANK_IN_PATH.search(segment.source.path))}) > 1


def _disagree(one: StoredSegment, other: StoredSegment) -> bool:
    """Both measured one thing and got other values. A mean over the epoch is not the same thing as its batches."""
    shared = [(curve, other.by_kind[kind]) for kind, curve in one.by_kind.items() if kind in other.by_kind]
    comparable = [
        (ours, theirs)
        for ours, theirs in shared
        if ours.point_count == theirs.point_count
        or (ours.is_held_out and (ours.grain == theirs.grain or ends_together(ours, theirs)))
        or (one.format == other.format and ours.grain == theirs.grain)
    ]
    return bool(comparable) and not any(agreement(*pair).points for pair in comparable)


def _ends(one: StoredSegment, other: StoredSegment, axis: str) -> bool | None:
    """Whether they end at about the same place. None unless both have the axis."""
    ours, theirs = one[f"last_{axis}"], other[f"last_{axis}"]
    if ours is None or theirs is None:
        return None
    interval = max(one[f"{axis}_interval"] or 1, other[f"{axis}_interval"] or 1)
    return bool(abs(ours - theirs) <= min(interval, max(1, END_SHARE * max(ours, theirs))))


def _end_apart(one: StoredSegment, other: StoredSegment) -> bool:
    """Steps count different things in different files. Epochs do not."""
    axis = "step" if BY_ITERATION in (one.format, other.format) else "epoch"
    ours, theirs = one[f"last_{axis}"], other[f"last_{axis}"]
    interval = max(one[f"{axis}_interval"] or 1, other[f"{axis}_interval"] or 1)
    return ours is not None and theirs is not None and abs(ours - theirs) > interval


def run_alongside(ours: Launch, theirs: Launch) -> bool:
    def alongside(one: StoredSegment, other: StoredSegment) -> bool:
        if (timed := same_times(one, other)) is not None:
            return timed
        is_counted = _has_a_point_each_epoch(one, other) or _has_a_point_each_epoch(other, one)
        return bool(_ends(one, other, "epoch") or _ends(one, other, "step") or is_counted)

    return any(alongside(one, other) for one in _fullest(ours) for other in _fullest(theirs))


def _has_a_point_each_epoch(tracker: StoredSegment, log: StoredSegment) -> bool:
    """Its one axis may hold steps for the training curves and epochs for the others."""
    counts = {curve.point_count for curve in tracker.by_kind.values() if curve.last_epoch is None}
    return bool(tracker["is_part"]) and log["last_epoch"] in counts - {1}
