"""Passes over a data set: which records are single batches of an evaluation, and what each pass ended on."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from trainhouse.interpret.motion import Mask, is_last_of_its_kind, mostly, stride, work_done
from trainhouse.interpret.statements import BAR_TIME, Mark, Measure, Statement, rows_of
from trainhouse.records import Floats
from trainhouse.settings.formats import UNDEFINED
from trainhouse.vocabulary import kinds, understand_time, words

PASS_TIMES = {"total": "pass time", "data": "pass data time"}
# A running mean over less of a pass than this is not its result. Evaluation sets are often sorted by class.
LEAST_SHARE, LEAST_EVALUATED_SHARE = 0.5, 0.75
MOST_EVALUATIONS_IN_A_ROW = 4  # more lines in a row are of batches or classes
MOST_LEADS = 120


def without_first_batches(statements: list[Statement]) -> list[Statement]:
    """An evaluation that is shorter than the logging interval prints only its first batch, and then its summary."""
    held_out = [s for s in statements if s.has_results and s.is_held_out and len(s) > 1 and not s.is_restated]
    firsts = [s for s in held_out if "step" in s and s["step"].max() <= 1]
    summaries = [s for s in held_out if "step" not in s]
    summed_up = [s for s in firsts if any(len(s) - 1 <= len(o) and _results(s) & _results(o) for o in summaries)]
    return [statement for statement in statements if statement not in summed_up]


def _results(statement: Statement) -> set[tuple[str | None, str | None]]:
    return {(measure.quantity, measure.split) for measure in statement.measures if measure.is_result}


def with_passes(statements: list[Statement]) -> list[Statement]:
    training = rows_of(s for s in statements if _shows_training(s))
    last_step = max((s["step"].max() for s in statements if "step" in s and not s.is_held_out), default=0)
    parts = [_last_drawings(part) for statement in statements for part in _by_lead(statement)]
    for statement in parts:
        statement.is_partial = _is_inside_evaluations(statement, training, last_step)
    parts += [ends for statement in parts if (ends := _pass_ends(statement))]
    return [part for statement in parts for part in _by_turn(statement, training)]


def _shows_training(statement: Statement) -> bool:
    """Scores with neither a counter nor a loss beside them may be details of an evaluation."""
    is_counted = "epoch" in statement or "step" in statement
    return statement.trains and (is_counted or (statement.has_loss and len(statement) > 1))


def _by_lead(statement: Statement) -> Iterator[Statement]:
    """`[G] loss` and `[D] loss` at the same point are two curves, and so are `Test` and `Test (EMA)`."""
    if "lead" in statement and 1 < len(statement.leads) <= MOST_LEADS:
        places = np.column_stack(
            [statement[name] for name in ("block", "step") if name in statement] or [statement.rows * 0]
        )
        with_leads = len(np.unique(np.column_stack([places, statement["lead"]]), axis=0))
        if with_leads > 1.4 * len(np.unique(places, axis=0)):
            shared = set.intersection(*({word.text for word in words(lead)} for lead in statement.leads))
            shared |= {"valid", "val"} if statement.split == "validation" else set()
            for index in np.unique(statement["lead"]):
                lead = statement.leads[int(index)]
                own = (piece.strip("()[]:") for piece in lead.split() if {word.text for word in words(piece)} - shared)
                yield replace(statement.take(statement["lead"] == index), leads=[lead], variant=" ".join(own))
            return
    yield statement


def _last_drawings(statement: Statement) -> Statement:
    """A line redrawn through an epoch ends on the epoch's figures."""
    if "block" not in statement or "step_total" not in statement or Mark.KEYED in statement.marks:
        return statement
    is_redrawn = statement.same_as_previous("line", "block")
    done = statement.columns.get("step", statement.columns.get("bar_done"))
    if Mark.BAR in statement.marks and done is not None:  # a warning may end the line of the empty bar
        is_redrawn |= (done[:-1] == 0) & (done[1:] > 0) & statement.same_as_previous("block")
    if Mark.BAR not in statement.marks and any(measure.mean_of for measure in statement.measures):
        is_redrawn &= np.append(is_redrawn[1:], False) | np.append(False, is_redrawn[:-1])  # two ran together
    return statement.take(is_last_of_its_kind(~is_redrawn)) if is_redrawn.any() else statement


def _is_inside_evaluations(statement: Statement, training: Floats, last_step: float) -> bool:
    """Held-out records that follow each other with no training between them are batches of one evaluation."""
    if not (statement.has_results and statement.is_held_out and "step" in statement) or statement.defined_grain:
        return False
    if any(measure.mean_of for measure in statement.measures) and "step_total" in statement:
        return True
    if len(statement) < 2 or (Mark.KEYED in statement.marks and "epoch" not in statement):
        return False
    if not len(training):
        return (
            bool(statement.marks & (Mark.UNNAMED_STEP | Mark.BATCH) and "epoch" not in statement)
            or "step_total" in statement
        )
    follows = np.diff(np.searchsorted(training, statement.rows)) == 0
    follows &= statement.same_as_previous("block")
    is_own_count = (
        (np.diff(statement["step"]) <= 0).any() or "block" in statement or statement["step"].max() < last_step / 2
    )
    return bool(follows.sum() >= len(follows) / 3 and is_own_count)


def _pass_ends(statement: Statement) -> Statement | None:
    """The running means on the last line of each pass that ran to its end. A summary beats them."""
    if not statement.columns.keys() >= {"step", "step_total", "block"} or Mark.SAMPLES in statement.marks:
        return None
    steps, totals = statement["step"], statement["step_total"]
    done = work_done(steps)
    is_end = is_last_of_its_kind((np.diff(steps) <= 0) | ~statement.same_as_previous("block"))
    is_end &= is_finished(statement) | ((steps == steps.max()) & (statement.rows < statement.rows[-1]))
    is_end &= done >= totals * LEAST_SHARE
    if not is_end.any() or (is_end.all() and not any(measure.mean_of for measure in statement.measures)):
        return None
    means: dict[Measure, Floats] = {}
    is_enough = not statement.is_partial or mostly((done >= totals * LEAST_EVALUATED_SHARE)[is_end])
    for measure, values in statement.measures.items():
        time = None if measure.is_result or not measure.mean_of else understand_time(f"{measure.mean_of} time")
        if time and time.phase in PASS_TIMES:
            batches = np.maximum(totals, done) * (measure.unit_seconds or 1.0)
            whole = Measure(PASS_TIMES[time.phase], statement.split or "train", unit_seconds=1.0)
            means[whole] = (values * batches)[is_end]
        elif measure.is_time and measure.label != BAR_TIME:
            continue  # of one batch, which would pass for the epoch's
        elif is_enough and (measure.mean_of or (statement.is_partial and _settles(measure, values, is_end))):
            definition = measure.definition if measure.is_result else UNDEFINED
            result = replace(measure, label=measure.mean_of or measure.label, mean_of=None, definition=definition)
            means[result] = values[is_end]
    columns = {name: column[is_end] for name, column in statement.columns.items() if not name.startswith("step")}
    columns["share"] = (done / totals)[is_end]
    marks = statement.marks & ~Mark.UNNAMED_STEP | Mark.PASS_MEAN
    return replace(statement, columns=columns, measures=means, marks=marks, is_partial=False) if means else None


def is_finished(statement: Statement) -> Mask:
    """The rows after which no further one is due in their pass."""
    steps, totals = statement["step"], statement["step_total"]
    if (steps == totals).any():  # then each pass prints its last batch
        return steps >= totals
    return work_done(steps) + (stride(steps) if statement.counts_steps else 1) > totals


def _settles(measure: Measure, values: Floats, is_end: Mask) -> bool:
    """An unmarked running mean moves far less at the end of an evaluation than at its start."""
    if measure.label == BAR_TIME or measure.has_mean or not measure.is_result or len(values) < 2:
        return measure.label == BAR_TIME
    moves = np.abs(np.diff(values))
    first_moves, last_moves = moves[np.append(True, is_end[:-2])], moves[is_end[1:]]
    is_named = "average" in kinds(measure.label, "mark")
    return is_named or bool(len(last_moves) and np.median(last_moves) < np.median(first_moves) / 4)


def _by_turn(statement: Statement, training: Floats) -> Iterator[Statement]:
    """An evaluation routine that is called again, for other data or weights, before training goes on."""
    is_repeatable = (
        statement.has_results and statement.is_held_out and not (statement.is_partial or "step" in statement)
    )
    if is_repeatable and len(statement) > 1 and len(training) and not statement.is_restated:
        follows = (np.diff(np.searchsorted(training, statement.rows)) == 0) & statement.same_as_previous("block")
        firsts = np.flatnonzero(np.append(True, ~follows))
        counts = np.diff(firsts, append=len(statement))
        if len(counts) > 1 and mostly(counts > 1) and counts.max() <= MOST_EVALUATIONS_IN_A_ROW:
            turns = np.arange(len(statement)) - np.repeat(firsts, counts)
            for turn in range(counts.max()):
                variant = ", ".join(filter(None, (statement.variant, f"pass {turn + 1}" if turn else "")))
                yield replace(statement.take(turns == turn), variant=variant)
            return
    yield statement
