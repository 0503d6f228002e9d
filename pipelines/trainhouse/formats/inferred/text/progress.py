"""Place every line in its launch and on the step and epoch axes, and tell what stretch its figures describe."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from trainhouse.formats.inferred.text.shapes import is_whole
from trainhouse.formats.inferred.text.statements import Statement
from trainhouse.formats.reading.counters import spread_over_epochs
from trainhouse.formats.reading.launches import split_launches
from trainhouse.records import Curve, Floats, Positions

FEWEST_UNCOUNTED_LINES = 4


def assign_launches(statements: list[Statement]) -> None:
    """A launch ends where a counter of the results goes back, or where the first epoch comes again."""
    counted = [s for s in statements if s.has_results and not (s.is_echo or s.is_partial) and _is_counted(s)]
    curves = [Curve("", "step", s.rows, Positions(lines=s.rows, epochs=_progress(s))) for s in counted]
    repeats = [row for statement in counted for row in _first_epoch_again(statement)]
    starts = np.array([telling.first_line for telling in split_launches(curves, _spaced(repeats, counted))], float)
    starts = _with_headings(starts[1:], statements, counted)
    for statement in statements:
        statement.columns["launch"] = np.searchsorted(starts, statement.rows, "right").astype(float)


def _is_counted(statement: Statement) -> bool:
    has_steps = "step" in statement and len(statement) > 1
    return "epoch" in statement or has_steps or ("in_epoch" in statement and len(statement) > 1)


def _progress(statement: Statement) -> Floats:
    if "step" not in statement:
        return statement["in_epoch"]
    steps = statement["step"]
    return statement["in_epoch"] - 1 + (steps + 1) / (steps.max() + 2) if "in_epoch" in statement else steps


def _first_epoch_again(statement: Statement) -> Floats:
    if "epoch" not in statement or "step" in statement:
        return np.empty(0)
    epochs = statement["epoch"]
    again = np.flatnonzero(np.diff(epochs) == 0) + 1
    is_only_the_first = (epochs[again] == epochs.min()).all() and epochs.min() <= 1 and (epochs > epochs.min()).any()
    return statement.rows[again] if is_only_the_first and not statement.is_held_out else np.empty(0)


def _spaced(repeats: list[float], counted: list[Statement]) -> list[int]:
    """Several statements show the same restart; the one that speaks first marks it."""
    first = next((s for s in counted if np.isin(s.rows, repeats).any()), None) if repeats else None
    return [int(row) for row in first.rows[np.isin(first.rows, repeats)]] if first else []


def _with_headings(starts: Floats, statements: list[Statement], counted: list[Statement]) -> Floats:
    """Move each start up to the `Epoch 1` line that opens it."""
    for heading in statements:
        if "epoch" in heading and heading not in counted and len(starts):
            drops = heading.rows[1:][np.diff(heading["epoch"]) < 0]
            for row in drops:
                launch = np.searchsorted(starts, row)
                between = (np.searchsorted(s.rows, [row, starts[launch]]) for s in counted)
                if launch < len(starts) and all(first == last for first, last in between):
                    starts[launch] = row
    return starts


def with_grains(statements: list[Statement]) -> list[Statement]:
    """Add `at_step` and `at_epoch`, and set each statement's grain."""
    placed = [part for statement in statements if statement.measures for part in _by_lead(statement)]
    steppers = [s for s in statements if "step" in s and not (s.is_echo or s.is_partial) and _steps_on(s)]
    for statement in {*steppers, *(s for s in placed if "step" in s and not (s.is_echo or s.is_partial))}:
        _place_by_own_steps(statement)
    pacer = max(steppers, key=lambda s: (not s.is_held_out, s.has_results, len(s)), default=None)
    has_one_epoch = all(s["block"].max() <= 0 for s in statements if "block" in s)
    for statement in placed:
        if has_one_epoch and "block" in statement and statement["block"][0] == 0 and "final" not in statement.marks:
            statement.marks |= {"only_epoch"}
        if "step" not in statement or statement.is_echo or statement.is_partial:
            _place_by_neighbours(statement, pacer)
    return [part for statement in placed for part in _without_closing_repeat(statement)]


def _steps_on(statement: Statement) -> bool:
    return bool((np.diff(statement["step"]) > 0).any()) and (
        statement.has_results or "unnamed_step" not in statement.marks
    )


def _by_lead(statement: Statement) -> Iterator[Statement]:
    """`[G] loss` and `[D] loss` at the same point are two curves."""
    if "lead" in statement and 1 < len(statement.leads) <= 120:
        same_place = _same_as_previous(statement, "launch", "block", "step")
        if (same_place & (np.diff(statement["lead"]) != 0)).sum() >= 0.3 * len(statement):
            for lead in np.unique(statement["lead"]):
                yield replace(statement.take(statement["lead"] == lead), leads=[statement.leads[int(lead)]])
            return
    yield statement


def _same_as_previous(statement: Statement, *columns: str) -> np.ndarray:
    return np.all([np.diff(statement[name]) == 0 for name in columns if name in statement], axis=0)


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
        is_lone = "unnamed_step" in statement.marks and not _same_as_previous(statement, "launch").any()
        statement.grain = "run" if is_lone else "step"
        if "samples" not in statement.marks:
            columns["at_step"] = steps
        return
    epochs, totals = statement["in_epoch"], columns.get("step_total")
    across_epochs = np.diff(steps)[np.diff(epochs) > 0]
    is_global = (across_epochs > 0).mean() > 0.5 if len(across_epochs) else totals is None or steps[0] > totals[0]
    from_zero = steps.min() == 0
    if is_global:
        columns["at_step"] = steps
        statement.marks |= {"global_step"}
    elif "samples" not in statement.marks and not statement.is_held_out:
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


def _place_by_neighbours(statement: Statement, pacer: Statement | None) -> None:
    recurs = _recurs(statement)
    columns = statement.columns
    if statement.is_echo or not (recurs or "epoch" in statement or "only_epoch" in statement.marks):
        statement.grain = "run"
    elif "in_epoch" in statement and "epoch" in statement and not is_whole(statement["epoch"]):
        statement.grain, columns["at_epoch"] = "step", statement["epoch"]
    elif "in_epoch" in statement and _is_once_an_epoch(statement) and not statement.is_partial:
        statement.grain, columns["at_epoch"] = "epoch", statement["in_epoch"]
    elif pacer and (steps := _of_pacer(statement, pacer)):
        statement.grain = "step"
        columns.update(steps)
    elif "in_epoch" in statement:
        is_spread = "epoch" in statement or (statement.has_results and len(np.unique(statement["block"])) > 1)
        statement.grain, columns["at_epoch"] = "step" if is_spread else "run", _spread_over_epochs(statement)
    else:
        statement.grain = "step" if len(statement) >= FEWEST_UNCOUNTED_LINES and not pacer else "run"


def _recurs(statement: Statement) -> bool:
    """More than the once of a closing line. Lines above the first epoch may be left by launches that never trained."""
    launches = statement["launch"][statement["block"] >= 0] if "block" in statement else statement["launch"]
    return len(launches) > 1.2 * len(np.unique(launches))


def _of_pacer(statement: Statement, pacer: Statement) -> dict[str, Floats]:
    """The position of the step line above, if training goes on between this statement's lines."""
    above = np.searchsorted(pacer.rows, statement.rows) - 1
    if len(np.unique(above)) < 2 or (not statement.is_partial and (np.diff(above) == 0).mean() > 0.6):
        return {}
    has_line_above = (above >= 0) & (pacer["launch"][above] == statement["launch"])
    return {name: np.where(has_line_above, pacer[name][above], 0) for name in ("at_step", "at_epoch") if name in pacer}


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
