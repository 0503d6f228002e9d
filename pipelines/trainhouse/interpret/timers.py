"""What each time in a launch measures: of which phase, and a running total, one stretch or one step."""

import re
from dataclasses import astuple, replace
from typing import Literal, get_args

import numpy as np

from trainhouse.interpret.curves import Logged
from trainhouse.interpret.motion import NEARLY_ALL, is_constant, mostly, nearly_all, stride
from trainhouse.interpret.passes import PASS_TIMES
from trainhouse.interpret.statements import BAR_TIME, HELD_OUT, Mark
from trainhouse.interpret.timestamps import DAY, of_times_of_day
from trainhouse.records import Floats, Positions, Timer, TimerKind
from trainhouse.vocabulary import TimeMeaning, clean_label, counter_of, kinds, understand_time

# A running total's first reading is the work before it plus start-up, which rarely takes ten stretches.
MAX_START_UP_STRETCHES = 10
# One stretch's own time may creep up a few times in a row by chance, but not this often.
RISES_BEYOND_CHANCE = 7
EVEN_RISES = 4  # of about the same few seconds each
SAME_STRETCH = 0.25  # two timers of the same work differ by a smaller share
HOUR = 3600
PER = re.compile(r"(?i)/|per|each")
NO_TIME = TimeMeaning(None, None, None, False)


def motion_of(seconds: Floats, work: Floats | None, meaning: TimeMeaning) -> Literal["total", "own", "unclear"]:
    """Whether each reading is the time so far, or one stretch's own. `work` is the epochs or steps done at each."""
    gains = np.diff(seconds)
    restarts = seconds[1:] < seconds[:-1] * 0.75  # after a restart, or at each epoch
    if not len(gains) or (gains[~restarts] < 0).sum() > len(gains) // 20 or restarts.sum() > len(gains) / 3:
        return "own"
    usual = float(np.mean(gains[~restarts]))
    if (
        usual <= 0
        or (restarts.any() and seconds.max() < 2 * seconds.min())
        or (seconds.max() < 2 * seconds[0] and not mostly(gains > 0))
        or (gains.max() > max(3, len(gains) / 2) * usual > 0 and not mostly(gains > 0))
    ):
        return "own"
    before = max(1.0, work[0] / stride(work)) if work is not None and np.isfinite(work[0]) else 1.0
    is_named = meaning.sounds_cumulative and meaning.per is None
    # Two or three readings must show it plainly.
    start_up = MAX_START_UP_STRETCHES if len(gains) > 2 else 1
    if seconds[0] <= usual * (before * 1.5 + start_up) and (
        len(gains) > 2 or not meaning.per or meaning.sounds_cumulative
    ):
        return "total"
    is_steady = nearly_all(gains > 0) and len(gains) >= RISES_BEYOND_CHANCE
    if is_steady and is_named:
        return "total"
    if seconds[0] > HOUR and (is_steady or (len(gains) >= EVEN_RISES and gains.min() > max(1, gains.max() / 2))):
        return "unclear"  # a clock that began long before, or the time of day
    is_drift = np.ptp(seconds) < seconds[0] / 20
    return "unclear" if (is_steady and not is_drift and not meaning.per) or (is_named and (gains > 0).all()) else "own"


def are_times_of_day(seconds: Floats, label: str) -> bool:
    """Whether readings written as `14:30:05` say when, rather than how long."""
    meaning, times = understand_time(label), of_times_of_day(seconds)
    if meaning is None:
        return True
    # A running clock gains a field at the hour, so its later readings arrive here without the earlier ones.
    if BAR_TIME in label or (len(seconds) > 1 and 0 <= seconds[0] - HOUR <= seconds[1] - seconds[0]):
        return False
    in_order = len(seconds) > 1 and seconds[0] > HOUR and seconds.max() < DAY and bool((np.diff(times) > 0).all())
    is_named = meaning.sounds_cumulative or meaning.per is not None
    return in_order and not is_named and motion_of(seconds, None, meaning) != "total"


def mark_timers(found: list[Logged]) -> None:
    """At most one inferred timer for each phase, so that no second is counted twice."""
    times = [one for one in found if one.measure.is_time and one.curve.grain != "run" and not one.statement.variant]
    _fill_gaps(times)
    of_their_line = _times_of_their_line(times)
    candidates: dict[str, list[tuple[Logged, Timer]]] = {}
    for one in times:
        if one.measure.definition.timer:
            is_repeated = any(
                other.measure.label == one.measure.label and other.curve.timer and other.curve.grain == one.curve.grain
                for other in times
            )
            one.curve.timer = None if is_repeated else _defined(one)
        elif timer := _inferred(one, one in of_their_line):
            candidates.setdefault(timer.phase, []).append((one, timer))
    _widen_running_total(candidates)
    _narrow_to_evaluation(candidates)
    defined = {(one.curve.timer.phase, one.curve.grain) for one in times if one.curve.timer}
    for rivals in filter(None, candidates.values()):
        one, timer = min(rivals, key=_preference)
        one.curve.timer = None if (timer.phase, one.curve.grain) in defined else timer


def _fill_gaps(times: list[Logged]) -> None:
    """Epochs with an evaluation may print their time on another kind of line, and under another label."""
    by_epoch = [one for one in times if one.curve.grain == "epoch" and one.curve.at.epochs is not None]
    if not by_epoch:
        return
    main = max(by_epoch, key=lambda one: len(one.curve.values))
    for other in by_epoch:
        curves = (main.curve, other.curve)
        epochs = np.concatenate([curve.at.epochs for curve in curves])
        order, (usual, others) = epochs.argsort(), (np.median(curve.values) for curve in curves)
        is_alike = (
            abs(others - usual) < SAME_STRETCH * usual and main.measure.unit_seconds == other.measure.unit_seconds
        )
        if is_alike and (np.diff(epochs[order]) == 1).all() and (np.diff(order < len(main.curve.values))).sum() > 2:
            places = zip(*(astuple(curve.at) for curve in curves), strict=True)
            at = Positions(*(None if a is None or b is None else np.concatenate([a, b]) for a, b in places))
            main.curve.values, main.curve.at = np.concatenate([c.values for c in curves])[order], at.take(order)
            return


def _widen_running_total(candidates: dict[str, list[tuple[Logged, Timer]]]) -> None:
    """A `training time` that runs ahead of the training passes' own times is that of the whole run."""
    training = candidates.get("train", [])
    passes = [one.curve.values.sum() * timer.unit_seconds for one, timer in training if timer.kind == "interval"]
    for one, timer in training if passes and "total" not in candidates else ():
        if timer.kind == "cumulative" and one.curve.values[-1] * timer.unit_seconds > max(passes):
            candidates["total"] = [(one, replace(timer, phase="total"))]
            candidates["train"] = [rival for rival in training if rival[0] is not one]


def _narrow_to_evaluation(candidates: dict[str, list[tuple[Logged, Timer]]]) -> None:
    """A bare time on an evaluation's line is not the whole epoch's if training alone took longer."""

    def seconds(one: Logged, timer: Timer) -> float:
        return float(np.median(one.curve.values)) * timer.unit_seconds

    passes = [seconds(*rival) for rival in candidates.get("train", []) if rival[1].kind == "interval"]
    for one, timer in list(candidates.get("total", [])) if passes else ():
        if timer.kind == "interval" and _is_of_evaluation(one) and seconds(one, timer) < max(passes):
            candidates["total"].remove((one, timer))
            candidates.setdefault("validation", []).append((one, replace(timer, phase="validation")))


def _defined(one: Logged) -> Timer | None:
    definition, at = one.measure.definition, one.curve.at
    kind, phase = definition.timer, (definition.phase or "total").replace("{label}", clean_label(one.curve.label))
    if (
        kind in (None, "none")
        or one.measure.mean_of
        or not one.curve.values.any()
        or (_is_of_evaluation(one) and kind != "cumulative" and phase != "validation")
    ):
        return None
    if one.measure.label == BAR_TIME and kind == "interval" and len(one.curve.values) > 2:
        # Some versions reuse one bar, and its clock, for all epochs.
        kind = "cumulative" if motion_of(one.curve.values, at.epochs, NO_TIME) == "total" else kind
    if kind == "sampled_step" and at.steps is not None and len(at.steps) > 1 and stride(at.steps) == 1:
        kind = "per_step"
    return _of_steps(one, Timer(phase, kind or "interval", one.measure.unit_seconds or 1.0))


def _of_steps(one: Logged, timer: Timer) -> Timer | None:
    """Without global steps, a mean per step stands for one logging interval."""
    # An epoch's first batch waits for the data loader, so its time must not stand for the steps around it.
    if (
        timer.kind == "sampled_step"
        and "in_epoch" in one.statement
        and "step" in one.statement
        and not one.statement["step"][1:].all()
    ):
        return None
    if timer.kind not in ("per_step", "sampled_step") or one.curve.at.steps is not None:
        return timer
    if timer.kind == "sampled_step" or "step" not in one.statement or Mark.SAMPLES in one.statement.marks:
        return None
    return replace(timer, kind="interval", unit_seconds=timer.unit_seconds * stride(one.statement["step"]))


def _inferred(one: Logged, is_of_its_line: bool) -> Timer | None:
    curve, meaning = one.curve, _meaning(one)
    values, is_epoch = curve.values, curve.grain == "epoch"
    if not meaning.phase or not np.isfinite(values).all() or values.min() < 0 or not values.any():
        return None
    work = curve.at.epochs if is_epoch or curve.at.steps is None else curve.at.steps
    is_a_count = any(np.array_equal(values, axis) for axis in (curve.at.steps, curve.at.epochs) if axis is not None)
    if len(values) > 2 and is_a_count and kinds(curve.label, "counter"):
        return None  # a count that ran into the unit of the figure before it
    motion, is_mean = motion_of(values, work, meaning), "average" in kinds(curve.label, "mark")
    if one.measure.label == BAR_TIME and "bar_done" in one.statement and "epoch_total" in one.statement:
        motion = "total"  # of a bar over the epochs
    elif one.measure.label == BAR_TIME and not is_epoch and one.statement.trains and _is_one_bar(one):
        motion = "total"  # however long its first step took
    elif one.measure.label == BAR_TIME and not is_epoch and motion == "own" and _is_once_a_pass(one):
        return Timer("validation" if _is_of_evaluation(one) else "train", "interval", is_inferred=True)
    phase = meaning.phase
    kind: TimerKind | None = None
    if motion == "total":
        kind = "cumulative"
        is_per_epoch = not is_epoch and (np.diff(values) < 0).sum() > 1
        phase = "train" if is_per_epoch and is_of_its_line else phase
    elif motion == "unclear" or _is_one_figure_repeated(values, meaning) or _is_a_bare_sum(one):
        return None
    elif one.measure.has_mean and not is_epoch:
        kind = "sampled_step" if one.statement.counts_steps else None
    elif meaning.per == "step":
        # On an epoch's line, `train step time` may as well be that of the function that runs all its steps.
        kind = "per_step" if not is_epoch or is_mean or PER.search(curve.label) else None
    elif not is_mean and not (meaning.per == "epoch" and not is_epoch):
        # On every tenth line a bare time may be that of one step or of ten. An evaluation happens once.
        kind = "interval" if phase == "validation" or (work is not None and _is_every_one(work, is_epoch)) else None
    if phase == "total" and kind != "cumulative" and (is_of_its_line or kind == "sampled_step"):
        phase = "validation" if _is_of_evaluation(one) else "train"
    if _is_of_evaluation(one) and (kind in ("per_step", "sampled_step") or phase == "data"):
        return None
    return _of_steps(one, Timer(phase, kind, one.measure.unit_seconds or 1.0, is_inferred=True)) if kind else None


def _is_a_bare_sum(one: Logged) -> bool:
    """`Total: 5s` on a line of its own adds up the lines above it, which may be an evaluation's."""
    return one.measure.label.lower() == "total" and len(one.statement.measures) == 1 and "epoch" not in one.statement


def _is_one_bar(bar: Logged) -> bool:
    counts = bar.statement.columns.get("step", np.zeros(len(bar.statement)))
    return bool((np.diff(counts) > 0).all() and (np.diff(bar.curve.values) >= 0).all())


def _is_once_a_pass(bar: Logged) -> bool:
    """A bar that is wiped at its end leaves only drawings from shortly before it."""
    statement = bar.statement
    if not statement.columns.keys() >= {"in_epoch", "step", "step_total"} or statement.same_as_previous("block").any():
        return False
    return stride(statement["in_epoch"]) == 1 and nearly_all(statement["step"] >= NEARLY_ALL * statement["step_total"])


def _is_every_one(work: Floats, is_epoch: bool) -> bool:
    """The times of some stretches do not add up to that of all."""
    has_gaps = (np.diff(work) > 1).sum() > (1 - NEARLY_ALL) * len(work)
    return stride(work) == 1 and not has_gaps and (is_epoch or work.tolist() in ([0], [1]) or mostly(np.diff(work) > 0))


def _is_one_figure_repeated(values: Floats, meaning: TimeMeaning) -> bool:
    """A total copied into every row."""
    is_exact = meaning.sounds_cumulative or round(values[0], 1) != values[0]
    return len(values) > 2 and is_constant(values) and meaning.per is None and is_exact


def _times_of_their_line(times: list[Logged]) -> list[Logged]:
    """A bar times its own pass. So does a bare `time`, if both the training line and the held-out line have one."""
    own = [one for one in times if one.measure.label in (BAR_TIME, *PASS_TIMES.values())]
    bare = [one for one in times if one not in own and one.statement.has_results and _meaning(one).phase == "total"]
    of_epochs = [one for one in bare if one.curve.grain == "epoch"]
    labels = {one.measure.label for one in of_epochs if _is_of_evaluation(one)}
    of_steps = [one for one in bare if one.measure.label in labels and one.statement.counts_steps]
    return own + of_epochs if len({_is_of_evaluation(one) for one in of_epochs + of_steps}) == 2 else own


def _preference(candidate: tuple[Logged, Timer]) -> tuple[bool, bool, int, float, float]:
    one, timer = candidate
    values = one.curve.values
    starts_over = timer.kind == "cumulative" and bool((np.diff(values) < 0).any())
    is_fine = one.curve.grain == "step" and (starts_over or timer.kind != "cumulative")
    is_derived = bool(one.statement.marks & (Mark.BAR | Mark.PASS_MEAN))
    seconds = float(f"{values[-1] * timer.unit_seconds:.2g}")  # one time may be logged in several units
    return is_fine, is_derived, get_args(TimerKind).index(timer.kind), -seconds, timer.unit_seconds


def _meaning(one: Logged) -> TimeMeaning:
    label = one.measure.label
    if label in (BAR_TIME, "t", "T", *PASS_TIMES.values()):
        label = "data time" if "data" in label else "time"
    is_count = label.lower().startswith("time/") and label.endswith("s") and counter_of(label.partition("/")[2])
    if is_count or "best" in kinds(label, "mark") or "remaining" in kinds(label, "time") or one.measure.mean_of:
        return NO_TIME
    return understand_time(label) or understand_time(f"{label.lower().replace('cost', '')} time") or NO_TIME


def _is_of_evaluation(one: Logged) -> bool:
    return one.statement.is_held_out or one.measure.split in HELD_OUT
