"""Decide what each time in a launch measures, from its label and from how it moves."""

from typing import Literal, get_args

import numpy as np

from trainhouse.formats.inferred.text.series import Series
from trainhouse.formats.inferred.text.shapes import BAR_TIME
from trainhouse.formats.inferred.text.statements import Mark
from trainhouse.formats.reading.counters import stride
from trainhouse.records import Floats, Timer
from trainhouse.vocabulary import TimeMeaning, kinds, understand_time

Kind = Literal["cumulative", "interval", "per_step", "sampled_step"]
KIND_ORDER = get_args(Kind)


def mark_timers(found: list[Series]) -> None:
    """At most one timer for each phase, so that no second is counted twice."""
    times = [s for s in found if s.measure.is_time and s.curve.grain != "run" and not s.statement.is_partial]
    of_their_line = _times_of_their_line(times)
    candidates = []
    for series in times:
        meaning = _meaning(series)
        phase, kind = meaning.phase, _kind(series, meaning)
        if series in of_their_line and kind != "cumulative":
            phase = "validation" if series.statement.is_held_out else "train"
        if phase and kind:
            candidates.append((series, Timer(phase, kind, series.measure.unit_seconds or 1.0)))
    for phase in {timer.phase for _, timer in candidates}:
        series, timer = min((pair for pair in candidates if pair[1].phase == phase), key=_preference)
        series.curve.timer = timer


def _times_of_their_line(times: list[Series]) -> list[Series]:
    """A bar times its own pass. So does a bare `time`, if both the training line and the held-out line have one."""
    bars = [series for series in times if series.measure.label == BAR_TIME]
    on_results = [s for s in times if s not in bars and s.curve.grain == "epoch" and s.statement.has_results]
    bare = [series for series in on_results if _meaning(series).phase == "total"]
    is_on_both = len({series.statement.is_held_out for series in bare}) == 2
    return bars + bare if is_on_both else bars


def _preference(candidate: tuple[Series, Timer]) -> tuple[bool, bool, int, float]:
    series, timer = candidate
    values = series.curve.values
    starts_over = timer.kind == "cumulative" and bool((np.diff(values) < 0).any())
    is_fine = series.curve.grain == "step" and (starts_over or timer.kind != "cumulative")
    return is_fine, Mark.BAR in series.statement.marks, KIND_ORDER.index(timer.kind), -values[-1] * timer.unit_seconds


def _meaning(series: Series) -> TimeMeaning:
    label = "time" if series.measure.label in (BAR_TIME, "t", "T") else series.measure.label
    if "best" in kinds(label, "mark") or "remaining" in kinds(label, "time"):
        return TimeMeaning(None, None, None, False)
    return understand_time(label) or understand_time(f"{label} time") or TimeMeaning(None, None, None, False)


def _kind(series: Series, meaning: TimeMeaning) -> Kind | None:
    curve = series.curve
    values, is_epoch = curve.values, curve.grain == "epoch"
    counter = curve.at.epochs if is_epoch or curve.at.steps is None else curve.at.steps
    if not np.isfinite(values).all() or values.min() < 0 or not values.any():
        return None
    if _accumulates(values, None if is_epoch else series.statement.columns.get("block"), meaning):
        return "cumulative" if _starts_near_zero(values, counter) else None
    is_mean = "average" in kinds(curve.label, "mark")
    if series.measure.has_running_mean and not is_epoch:
        return None if is_mean or curve.at.steps is None else "sampled_step"
    if meaning.per == "step":
        return "per_step" if curve.at.steps is not None else None
    if is_mean or (meaning.per == "epoch" and not is_epoch):
        return None
    # On every tenth line a bare time may be that of one step or of ten.
    is_every_one = counter is not None and stride(counter) == 1
    return "interval" if is_every_one else None


def _accumulates(values: Floats, blocks: Floats | None, meaning: TimeMeaning) -> bool:
    changes = np.diff(values)
    if blocks is not None and len(blocks) == len(values):
        changes = changes[np.diff(blocks) == 0] if (np.diff(blocks) == 0).any() else changes
    if not len(changes) or (changes < 0).mean() > 0.05:
        return False
    is_even = len(changes) >= 3 and changes.min() > max(0.7 * changes.max(), 0.01 * values[0])
    is_drift = np.ptp(values) < min(0.05 * values[0], len(changes))  # epochs that only get a little slower
    is_steady = is_even or (len(changes) >= 6 and (changes > 0).mean() > 0.9 and not is_drift)
    return bool(
        is_steady
        or values.max() >= values[0] * (1 + 0.3 * len(changes))
        or (meaning.sounds_cumulative and values.max() > 1.5 * values[0])
    )


def _starts_near_zero(values: Floats, counter: Floats | None) -> bool:
    """A time of day rises too, but from far more than the work before it can have taken."""
    if counter is None or counter[-1] <= counter[0] or (np.diff(values) < 0).any():
        return True
    pace = (values[-1] - values[0]) / (counter[-1] - counter[0])
    return bool(values[0] <= 3 * pace * counter[0] + max(600.0, 3 * (values[1] - values[0])))
