"""Tell what a curve whose label names time measures: a running total, one stretch, or one step."""

import numpy as np

from trainhouse.formats.reading.counters import stride
from trainhouse.records import Curve, Floats, Timer
from trainhouse.vocabulary import TimeMeaning, split_of, understand_time

RISES_BEYOND_CHANCE = 5


def mark_timers(curves: list[Curve]) -> None:
    """Set `timer` on the curves of one launch where the label and the values leave no doubt."""
    taken = set()  # a second column for one phase repeats the first, in other units or as a mean
    for curve in curves:
        meaning = understand_time(curve.label)
        if meaning and meaning.phase and curve.grain != "run" and curve.timer is None:
            timer = _timer(curve, meaning, meaning.phase)
            if timer and (measured := (timer.phase, timer.kind, curve.split or split_of(curve.label))) not in taken:
                curve.timer = timer
                taken.add(measured)


def _timer(curve: Curve, meaning: TimeMeaning, phase: str) -> Timer | None:
    values, unit = curve.values[np.isfinite(curve.values)], meaning.unit_seconds or 1.0
    if not len(values) or values.min() < 0:
        return None
    if meaning.per == "step" and len(values) > 2 and (np.diff(values) == 1).all():
        return None  # a count in a section called time, as `time/iterations`
    if _is_running_total(values, meaning):
        return Timer(phase, "cumulative", unit)
    may_run_on = only_rises(values) or (meaning.sounds_cumulative and len(values) > 1 and (np.diff(values) > 0).all())
    if _is_one_figure_repeated(values, meaning) or (may_run_on and meaning.per is None):
        return None  # a total copied into every row, or a clock that did not start with the run
    if phase == "total" and curve.split:
        phase = "train" if curve.split == "train" else "validation"
    counter = curve.at.epochs if curve.grain == "epoch" else curve.at.steps
    if meaning.per == "step":
        return Timer(phase, "per_step", unit) if curve.at.steps is not None else None
    if meaning.per == "epoch" and curve.grain != "epoch":
        return None
    # Where rows skip epochs or steps, `time` may be that of the last one or of them all. Evaluation happens once.
    covers_the_stretch = counter is not None and stride(counter) == 1
    if covers_the_stretch or phase == "validation" or (meaning.sounds_cumulative and meaning.per is None):
        return Timer(phase, "interval", unit)
    return None


def only_rises(values: Floats) -> bool:
    advances = np.diff(values)
    return bool((advances >= 0).all() and (advances > 0).sum() >= RISES_BEYOND_CHANCE)


def _is_running_total(values: Floats, meaning: TimeMeaning) -> bool:
    """It grows by about its first value from row to row, and falls only where the job was started again."""
    advances = np.diff(values)
    falls = advances < 0
    if meaning.sounds_cumulative and meaning.per is None and only_rises(values):
        return True
    if len(advances) < (3 if meaning.per and not meaning.sounds_cumulative else 1) or falls.sum() > len(advances) / 5:
        return False
    is_restart = values[1:][falls] < 0.75 * values[:-1][falls]
    grows = np.median(advances) * len(advances) >= 0.5 * values[0] and np.median(advances) > 0
    return bool(is_restart.all() and grows)


def _is_one_figure_repeated(values: Floats, meaning: TimeMeaning) -> bool:
    is_constant = len(values) > 2 and values.min() == values.max()
    return bool(is_constant and meaning.per is None and (meaning.sounds_cumulative or round(values[0], 1) != values[0]))
