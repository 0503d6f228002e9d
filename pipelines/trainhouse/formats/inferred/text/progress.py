"""Place every line on the step and epoch axes, and tell what stretch its figures describe."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from trainhouse.formats.inferred.text.shapes import MOST_NAMES, is_whole
from trainhouse.formats.inferred.text.statements import Mark, Statement
from trainhouse.formats.inferred.text.templates import file_order, stacked
from trainhouse.formats.reading.counters import spread_over_epochs
from trainhouse.records import Floats

FEWEST_UNCOUNTED_LINES = 3


def with_grains(statements: list[Statement]) -> list[Statement]:
    """Add `at_step` and `at_epoch`, and set each statement's grain."""
    placed = [part for statement in statements for part in _by_lead(statement)]
    stepping = [s for s in placed if "step" in s and not (s.is_echo or s.is_partial)]
    for statement in stepping:
        _place_by_own_steps(statement)
    for statement in stepping:
        if _is_rare_form_of_a_summary(statement, stepping):
            statement.grain, statement.columns["at_epoch"] = "epoch", statement["in_epoch"]
        elif _is_step_line_with_more(statement, stepping):
            statement.grain = "step"
    pace = _pace(stepping)
    counted = _timeline([s for s in placed if "epoch" in s or (s in stepping and s.counts_steps)])
    with_results = _timeline([s for s in placed if s.has_results and not s.is_echo])
    for statement in stepping:
        if not (statement.has_results or "epoch" in statement or _recurs(statement, with_results)):
            statement.grain = "run"  # the steps of something else, such as preparing the data
    has_one_epoch = all(statement["block"].max() <= 0 for statement in placed if "block" in statement)
    for statement in placed:
        if statement.measures and statement not in stepping:
            is_of_only_epoch = has_one_epoch and "block" in statement and statement["block"][0] == 0
            recurs = _recurs(statement, counted) or (is_of_only_epoch and Mark.FINAL not in statement.marks)
            _place_by_neighbours(statement, pace, recurs)
    return [part for statement in placed if statement.measures for part in _without_closing_repeat(statement)]


def _is_rare_form_of_a_summary(statement: Statement, stepping: list[Statement]) -> bool:
    """As the first evaluation, which has no best value to print yet."""
    return (
        statement.grain == "step"
        and "epoch" in statement
        and any(
            other.grain == "epoch"
            and any(measure.is_result and measure in other.measures for measure in statement.measures)
            and not np.isin(statement["block"], other["block"]).any()
            and _is_once_an_epoch(statement)
            for other in stepping
        )
    )


def _is_step_line_with_more(statement: Statement, stepping: list[Statement]) -> bool:
    """An epoch's last step line, to which the evaluation is appended."""
    return (
        statement.grain == "epoch"
        and "at_step" in statement
        and any(
            other.grain == "step"
            and other.has_results
            and "at_step" in other
            and other.measures.keys() < statement.measures.keys()
            and other.leads == statement.leads
            and not np.isin(statement["at_step"], other["at_step"]).any()
            for other in stepping
        )
    )


def _pace(stepping: list[Statement]) -> Statement | None:
    """The lines that tell how far training has come: those of the main step counter, and any that share its steps."""
    counting = [s for s in stepping if s.counts_steps and (s.has_results or Mark.UNNAMED_STEP not in s.marks)]
    if not counting:
        return None
    main = max(counting, key=lambda s: (not s.is_held_out, s.has_results, len(s)))
    sharing = [
        s
        for s in counting
        if s is main
        or ("in_epoch" not in s and Mark.UNNAMED_STEP not in s.marks and s["step"].max() <= 2 * main["step"].max())
    ]
    return _timeline(sharing)


def _timeline(statements: list[Statement]) -> Statement | None:
    if not statements:
        return None
    names = ("row", "launch", "at_step", "at_epoch")
    timeline = Statement(stacked([{name: s[name] for name in names if name in s} for s in statements]))
    return timeline.take(file_order(timeline.rows))


def _by_lead(statement: Statement) -> Iterator[Statement]:
    """`[G] loss` and `[D] loss` at the same point are two curves."""
    if "lead" in statement and 1 < len(statement.leads) <= MOST_NAMES:
        same_place = _same_as_previous(statement, "launch", "block", "step")
        if (same_place & (np.diff(statement["lead"]) != 0)).sum() >= 0.3 * len(statement):
            for lead in np.unique(statement["lead"]):
                yield replace(statement.take(statement["lead"] == lead), leads=[statement.leads[int(lead)]])
            return
    yield statement


def _same_as_previous(statement: Statement, *columns: str) -> np.ndarray:
    return np.asarray(np.all([np.diff(statement[name]) == 0 for name in columns if name in statement], axis=0))


def _is_once_an_epoch(statement: Statement) -> bool:
    """Allowing for a closing evaluation, which repeats a launch's last epoch."""
    repeats = _same_as_previous(statement, "launch", "block")
    is_closing = np.append(np.diff(statement["launch"])[1:] != 0, True)[: len(repeats)]
    inner = repeats[~is_closing]
    return bool(inner.mean() <= 0.2 if len(inner) else not repeats.any())


def _place_by_own_steps(statement: Statement) -> None:
    steps, columns = statement["step"], statement.columns
    statement.grain = "step"
    if "in_epoch" not in statement:
        is_lone = Mark.UNNAMED_STEP in statement.marks and not _same_as_previous(statement, "launch").any()
        statement.grain = "run" if is_lone else "step"
        if Mark.SAMPLES not in statement.marks:
            columns["at_step"] = steps
        return
    epochs, totals = statement["in_epoch"], columns.get("step_total")
    across_epochs = np.diff(steps)[np.diff(epochs) > 0]
    is_global = (across_epochs > 0).mean() > 0.5 if len(across_epochs) else totals is None or steps[0] > totals[0]
    from_zero = steps.min() == 0
    if is_global:
        columns["at_step"] = steps
        statement.marks |= Mark.GLOBAL_STEP
    elif Mark.SAMPLES not in statement.marks and not statement.is_held_out:
        if totals is not None:
            columns["at_step"] = (epochs - 1) * totals + steps
        elif len(steps) > 1 and np.median(np.diff(steps)) == 1:
            columns["at_step"] = (epochs - 1) * (steps.max() + from_zero) + steps
    ends_epoch = is_global or (np.median(steps) > 1 if totals is None else np.median((steps + 1) / totals.clip(1)) >= 1)
    if _is_once_an_epoch(statement) and ends_epoch and (len(across_epochs) or totals is not None):
        statement.grain, columns["at_epoch"] = "epoch", epochs
    elif "epoch" in statement and not is_whole(statement["epoch"]):
        columns["at_epoch"] = statement["epoch"]
    elif totals is not None and not is_global:
        columns["at_epoch"] = epochs - 1 + ((steps + from_zero) / totals.clip(1)).clip(0, 1)
    else:
        columns["at_epoch"] = _spread_over_epochs(statement)


def _spread_over_epochs(statement: Statement) -> Floats:
    launches = np.split(statement["in_epoch"], np.flatnonzero(np.diff(statement["launch"])) + 1)
    return np.concatenate([spread_over_epochs(epochs) for epochs in launches]).clip(0)


def _place_by_neighbours(statement: Statement, pace: Statement | None, recurs: bool) -> None:
    columns = statement.columns
    if statement.is_echo or not (recurs or "epoch" in statement):
        statement.grain = "run"
    elif "in_epoch" in statement and "epoch" in statement and not is_whole(statement["epoch"]):
        statement.grain, columns["at_epoch"] = "step", statement["epoch"]
    elif "in_epoch" in statement and _is_once_an_epoch(statement) and not statement.is_partial:
        statement.grain, columns["at_epoch"] = "epoch", statement["in_epoch"]
    elif pace and (steps := _of_pace(statement, pace)):
        statement.grain = "step"
        columns.update(steps)
    elif "in_epoch" in statement:
        is_spread = "epoch" in statement or (statement.has_results and len(np.unique(statement["block"])) > 1)
        statement.grain, columns["at_epoch"] = "step" if is_spread else "run", _spread_over_epochs(statement)
    else:
        statement.grain = "step" if len(statement) >= FEWEST_UNCOUNTED_LINES and not pace else "run"


def _recurs(statement: Statement, counter_rows: Statement | None) -> bool:
    """Whether it is printed while training goes on, and not only before or after."""
    launches = statement["launch"]
    if counter_rows is None:
        return bool((np.diff(launches) == 0).any())
    below = np.searchsorted(counter_rows.rows, statement.rows)
    around = np.concatenate([[-1], counter_rows["launch"], [-1]])
    is_inside = (around[below] == launches) & (around[below + 1] == launches)
    return bool(is_inside.sum() >= 0.5 * (1 + np.count_nonzero(np.diff(launches))))


def _of_pace(statement: Statement, pace: Statement) -> dict[str, Floats]:
    """The position of the step line above, if training goes on between this statement's lines."""
    above = np.searchsorted(pace.rows, statement.rows) - 1
    if above[0] < 0 and above[-1] < len(pace) - 1 and not statement.is_held_out:
        above += 1  # it is printed just ahead of its step's line
    if len(np.unique(above)) < 2 or (not statement.is_partial and (np.diff(above) == 0).mean() > 0.6):
        return {}
    has_line_above = (above >= 0) & (pace["launch"][above] == statement["launch"])
    return {name: np.where(has_line_above, pace[name][above], 0) for name in ("at_step", "at_epoch") if name in pace}


def _without_closing_repeat(statement: Statement) -> Iterator[Statement]:
    """The evaluation routine is often called once more after the last epoch, on other data or the best weights."""
    if statement.grain == "epoch" and len(statement) > 2:
        is_last = np.append(np.diff(statement["launch"]) != 0, True)
        closing = is_last & np.append(False, _same_as_previous(statement, "launch", "block"))
        if closing.any():
            yield statement.take(~closing)
            yield replace(statement.take(closing), grain="run")
            return
    yield statement
