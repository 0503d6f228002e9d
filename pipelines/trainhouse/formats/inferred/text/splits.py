"""Work out the split of figures whose own line does not name one."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from trainhouse.formats.inferred.text.shapes import BAR_TIME, is_constant
from trainhouse.formats.inferred.text.statements import Mark, Measure, Statement
from trainhouse.records import Floats, Split
from trainhouse.vocabulary import kinds, understand, words

SPLITS: tuple[Split | None, ...] = (None, "train", "validation", "test")
LONGEST_HEADING_WORDS = 7


def with_splits(statements: list[Statement]) -> list[Statement]:
    placed = [part for statement in statements for part in _by_repeated_step(statement, statements)]
    placed = [part for statement in placed for part in _by_block(statement, placed)]
    placed = [_last_drawings(part) for statement in placed for part in _by_pass(statement)]
    _mark_partial_evaluations(placed)
    summarised = {
        m.quantity
        for s in placed
        if s.is_held_out and not (s.is_partial or s.is_echo) and len(s) > 1
        for m in s.measures
    }
    return placed + [ends for s in placed if s.is_partial and (ends := _evaluation_ends(s, summarised))]


def _evaluation_ends(statement: Statement, summarised: set[str | None]) -> Statement | None:
    """Where no summary follows an evaluation, the running means on its last batch are its results."""
    if "step_total" not in statement:
        return None
    steps = statement["step"]
    is_last = np.append(np.diff(steps) <= 0, True) & (steps + 1 >= statement["step_total"])
    means = {
        measure: values[is_last]
        for measure, values in statement.measures.items()
        if measure.is_result and measure.quantity not in summarised and _is_running_mean(measure, values, is_last)
    }
    if not means or not is_last.any():
        return None
    columns = {name: column[is_last] for name, column in statement.columns.items() if not name.startswith("step")}
    return replace(statement, columns=columns, measures=means, is_partial=False)


def _is_running_mean(measure: Measure, values: Floats, is_last: np.ndarray) -> bool:
    """Marked as one, or moving far less at the end of an evaluation than at its start."""
    if measure.has_running_mean:
        return "average" in kinds(measure.label, "mark")
    moves = np.abs(np.diff(values))
    first_moves, last_moves = moves[np.append(True, is_last[:-2])], moves[is_last[1:]]
    return bool(len(last_moves) and np.median(last_moves) < 0.25 * np.median(first_moves))


def _under(statement: Statement, split: Split | None) -> Statement:
    measures = {
        replace(measure, split=split) if measure.is_open_to_a_split else measure: values
        for measure, values in statement.measures.items()
    }
    return replace(statement, measures=measures, split=split)


def _by_repeated_step(statement: Statement, statements: list[Statement]) -> Iterator[Statement]:
    """The line of a training step, printed again for the same step just below `Evaluation:`."""
    if statement.split is None and statement.has_results and "step" in statement:
        is_repeat = np.append(False, np.diff(statement["step"]) == 0)
        for heading in statements:
            if heading.is_held_out and _is_heading(heading):
                is_evaluation = is_repeat & np.isin(statement.rows - 1, heading.rows)
                if is_evaluation.sum() > len(heading) / 2:
                    yield _under(statement.take(~is_evaluation), "train")
                    yield _under(statement.take(is_evaluation), heading.split)
                    return
    yield statement


def _by_block(statement: Statement, statements: list[Statement]) -> Iterator[Statement]:
    """Take the split from a heading above, such as `Validating...`, or from the lines that this one continues."""
    if statement.split or not statement.has_results:
        yield statement
        return
    nearest, found = np.full(len(statement), -1.0), np.zeros(len(statement), int)
    for other in statements:
        announces_a_test = other.split == "test" and not other.measures  # `New best! Testing`
        if other.split and (announces_a_test or not other.is_echo) and (other.has_results or _is_heading(other)):
            above = np.searchsorted(other.rows, statement.rows) - 1
            is_nearer = (above >= 0) & (other.rows[above] > nearest)
            nearest = np.where(is_nearer, other.rows[above], nearest)
            reaches = _reaches(other, above, statement)
            found = np.where(is_nearer, SPLITS.index(other.split) * reaches, found)
    shares = np.bincount(found, minlength=len(SPLITS)) / len(found)
    if shares.max() >= 0.95:
        yield _under(statement, SPLITS[shares.argmax()])
    elif shares[0] > 0.2 and not _is_in_every_block(statement, found > 1):
        yield statement
    else:
        found = np.maximum(found, 1) if shares[1] else found  # `Training` is not always announced
        yield from (_under(statement.take(found == index), SPLITS[index]) for index in np.unique(found))


def _is_heading(statement: Statement) -> bool:
    is_short = len(words(statement.leads[0])) <= LONGEST_HEADING_WORDS
    is_bare = all(measure.label == BAR_TIME for measure in statement.measures)
    return is_short and is_bare and Mark.FINAL not in statement.marks


def _reaches(other: Statement, above: np.ndarray, statement: Statement) -> np.ndarray:
    is_adjacent = statement.rows - other.rows[above] == 1
    if "block" in statement:
        in_reach = other["block"][above] == statement["block"]
    else:
        in_reach = np.full(len(statement), len(other) > 1 and "step" not in statement)
    if not other.has_results:
        opens_the_log = other["block"][above] < 0 if "block" in other else False
        return np.asarray(in_reach | (is_adjacent & (opens_the_log | (other.split == "train"))))
    if "step" in statement:
        return np.zeros(len(statement), bool)
    quantities = {measure.quantity for measure in statement.measures if measure.is_result}
    repeats = any(measure.quantity in quantities and measure.split == other.split for measure in other.measures)
    sums_up_batches = "step" in other and other.is_held_out
    continues = not repeats and "epoch" not in statement and (other.split != "train" or "loss" in quantities)
    return np.asarray(in_reach & (sums_up_batches or continues))


def _is_in_every_block(statement: Statement, chosen: np.ndarray) -> bool:
    if "block" not in statement:
        return False
    blocks = statement["block"]
    return min(len(np.unique(blocks[chosen])), len(np.unique(blocks[~chosen]))) >= 0.8 * len(np.unique(blocks))


def _by_pass(statement: Statement) -> Iterator[Statement]:
    """One progress line that runs through the training batches and then, in each epoch, through fewer others."""
    if statement.split is None and statement.has_results and "step_total" in statement and "block" in statement:
        totals = statement["step_total"]
        is_shorter = totals < totals[0]
        if (
            len(np.unique(totals)) == 2
            and not is_constant(statement["block"])
            and _is_in_every_block(statement, is_shorter)
        ):
            yield _under(statement.take(~is_shorter), "train")
            yield _under(statement.take(is_shorter), "validation")
            return
    yield statement


def _last_drawings(statement: Statement) -> Statement:
    """A line redrawn through an epoch ends on the epoch's figures."""
    if "block" not in statement or "step_total" not in statement:
        return statement
    is_redrawn = (np.diff(statement["line"]) == 0) & (np.diff(statement["block"]) == 0)
    return statement.take(np.append(~is_redrawn, True)) if is_redrawn.any() else statement


def _mark_partial_evaluations(statements: list[Statement]) -> None:
    """Held-out lines that follow each other with no training between them are batches of one evaluation."""
    training = [s.rows for s in statements if _tells_of_training(s)]
    last_step = max((s["step"].max() for s in statements if "step" in s and not s.is_held_out), default=0)
    training_rows: Floats = np.sort(np.concatenate([np.empty(0), *training]))
    for statement in statements:
        if statement.has_results and statement.is_held_out and "step" in statement and len(statement) > 1:
            follows = np.diff(np.searchsorted(training_rows, statement.rows)) == 0
            starts_over = np.diff(statement["step"]) <= 0
            if training:
                is_own_count = starts_over.any() or "block" in statement or statement["step"].max() < last_step / 2
                statement.is_partial = bool(follows.mean() >= 0.3 and is_own_count)
            else:
                statement.is_partial = Mark.UNNAMED_STEP in statement.marks or "step_total" in statement


def _tells_of_training(statement: Statement) -> bool:
    """Scores with neither a counter nor a loss beside them may be details of an evaluation."""
    has_loss = any(measure.quantity == "loss" for measure in statement.measures)
    is_progress = (has_loss and len(statement) > 1) or "epoch" in statement or "step" in statement
    return is_progress and statement.has_results and not (statement.is_held_out or statement.is_echo)


def settle_bare_figures(statements: list[Statement]) -> None:
    """A loss with no split is the training loss, unless a line like it says that it gives that one.

    An accuracy with no split is training's only if the log has a held-out accuracy as well.
    """
    curves = [statement for statement in statements if statement.grain != "run"]
    named = {(measure.quantity, measure.split) for statement in curves for measure in statement.measures}
    lacks_training_loss = not named & {("loss", "train"), ("loss", None)}
    stated = [
        s for s in curves if "step" not in s and any(_is_plain_loss(m) and m.split == "train" for m in s.measures)
    ]
    for statement in curves:
        has_rival = "step" not in statement and any(
            other.grain == statement.grain and np.isin(statement["launch"], other["launch"]).any() for other in stated
        )
        settled = {}
        for measure, values in statement.measures.items():
            is_held_out_too = bool(named & {(measure.quantity, "validation"), (measure.quantity, "test")})
            if measure.quantity == "loss" and measure.split_is_borrowed and lacks_training_loss:
                measure = replace(measure, split=None)
            elif measure.split is None and measure.quantity == "loss":
                measure = measure if has_rival and _is_plain_loss(measure) else replace(measure, split="train")
            elif measure.split is None and measure.quantity in ("accuracy", "top5_accuracy") and is_held_out_too:
                measure = replace(measure, split="train")
            settled[measure] = values
        statement.measures = settled


def _is_plain_loss(measure: Measure) -> bool:
    return measure.quantity == "loss" and not understand(measure.label).extra_words
