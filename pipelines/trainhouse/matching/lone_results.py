"""A run whose history was not kept, told only by the file of its closing results."""

from trainhouse.matching.configurations import home_folders
from trainhouse.matching.partition import grouped
from trainhouse.matching.paths import folders_above
from trainhouse.matching.runs import Run
from trainhouse.matching.same_values import Pair, ends_alike
from trainhouse.matching.segments import CurveSummary, StoredSegment
from trainhouse.vocabulary import understand


def runs_of_results(sidecars: list[StoredSegment], runs: list[Run], lookalikes: list[Pair]) -> list[Run]:
    """Results that lie with any log, or that a log elsewhere ends on, may be that log's, so they are no run."""
    logs = {segment for run in runs for segment in run.segments}
    told = {one for pair in lookalikes for one, log in (pair, pair[::-1]) if log in logs and ends_alike(one, log)}
    taken = {_place(one) for one in told if one["is_sidecar"]} | {log["key"] for log in logs}
    taken |= {folder for log in logs for folder in (*home_folders(log), *folders_above(log.folder, log.source.root))}
    lone = (one for one in sidecars if _closes_a_training(one) and _place(one) not in taken)
    # A copy says the same to the last digit, and a tracker's id is one run however long it has become.
    same = grouped(lone, lambda one: one["key"] or (one["wall_seconds"], min(curve.last_value for curve in _own(one))))
    return [Run([[max(copies, key=_fullness)]]) for copies in same.values()]


def _place(sidecar: StoredSegment) -> str:
    return str(sidecar["key"] or sidecar["group"])


def _own(sidecar: StoredSegment) -> list[CurveSummary]:
    """`all_results.json` is `train_results.json` with the evaluation added."""
    return [curve for curve in sidecar.curves if not curve.is_held_out] or sidecar.curves


def _closes_a_training(sidecar: StoredSegment) -> bool:
    """A tracker also times a script that only evaluates, and a script's own results may be those of any log."""
    trains = any(understand(c.label).split == "train" or c.kind[:2] == ("loss", "train") for c in sidecar.curves)
    return bool(sidecar["wall_seconds"] and trains and not sidecar.source.is_inferred)


def _fullness(sidecar: StoredSegment) -> tuple[object, ...]:
    return sidecar["wall_seconds"], sidecar.source.is_present, len(sidecar.curves), -len(sidecar.source.location)
