"""Decide whether the figures of a log are those of a training, and not of a solver, a server or an evaluation."""

import numpy as np

from trainhouse.formats.inferred.text.epochs import counts_evenly
from trainhouse.formats.inferred.text.shapes import is_constant, is_whole
from trainhouse.formats.inferred.text.statements import Mark, Measure, Statement
from trainhouse.records import Floats
from trainhouse.vocabulary import kinds, understand

LATEST_EPOCH = 1e7  # a larger `epoch` is Unix time
FEWEST_WHOLE_SCORES = 10


def presume_results(statements: list[Statement]) -> None:
    """Where no known metric recurs, fractions that change from epoch to epoch are the results, whatever their name."""
    if not any(statement.has_results and not is_constant(statement["block"]) for statement in statements):
        for statement in statements:
            figures = (values for measure, values in statement.measures.items() if not measure.is_time)
            changes = any(not is_whole(values) and not is_constant(values) for values in figures)
            epochs = statement["in_epoch"]
            if changes and Mark.ROUND not in statement.marks and counts_evenly(epochs) and epochs.max() < LATEST_EPOCH:
                statement.marks |= Mark.PRESUMED


def promote_lone_echoes(statements: list[Statement]) -> None:
    """`Saved epoch 3, loss 0.2` echoes nothing if it is all there is."""
    if not any(statement.has_results and len(statement) > 1 and not statement.is_echo for statement in statements):
        for statement in statements:
            statement.marks &= ~Mark.ECHO


def mark_repeated_results(statements: list[Statement]) -> None:
    """An occasional line that gives again the result beside it is an echo, in whatever language."""
    results = [statement for statement in statements if statement.has_results and not statement.is_echo]
    for statement in results:
        if "epoch" not in statement and "step" not in statement:
            regular = (other for other in results if len(other) > len(statement) + 1 and "step" not in other)
            if any(_repeats(statement, other) for other in regular):
                statement.marks |= Mark.ECHO


def _repeats(statement: Statement, other: Statement) -> bool:
    below = np.searchsorted(other.rows, statement.rows).clip(1, len(other) - 1)
    return any(
        ((values == told[below]) | (values == told[below - 1])).all() and not is_whole(values)
        for own, values in statement.measures.items()
        for measure, told in other.measures.items()
        if measure.is_result and own.split in (None, measure.split) and own.quantity in (None, measure.quantity)
    )


def drop_stray_numbering(statements: list[Statement]) -> None:
    """A bare number that rises beside no result numbers something else: a model's layers, or files being loaded."""
    for statement in statements:
        if Mark.UNNAMED_STEP in statement.marks and not statement.has_results:
            statement.columns.pop("step", None)


def shows_training(statement: Statement) -> bool:
    if statement.grain == "run" or statement.is_partial:
        return False
    return Mark.PRESUMED in statement.marks or any(
        _is_of_training(measure, values, statement)
        for measure, values in statement.measures.items()
        if measure.is_result
    )


def _is_of_training(measure: Measure, values: Floats, statement: Statement) -> bool:
    """The less the words say, the more the numbers must: `errors: 3` beside a batch's number is no training."""
    is_game_score = measure.quantity == "score" and len(values) >= FEWEST_WHOLE_SCORES
    if is_whole(values) and not (measure.is_percent or is_game_score):
        return False
    named = kinds(measure.label, "quantity")
    if "logged_epoch" in statement:
        return True
    if "at_step" not in statement or Mark.UNNAMED_STEP in statement.marks:
        return ("loss" in named or measure.split == "train") and _improves(measure, values)
    is_plain_error = measure.quantity == "error" and "err" in measure.label.lower()
    is_unmistakable = {"loss", "accuracy", "perplexity"} & set(named) or "reward" in measure.label.lower()
    return bool(
        is_unmistakable or understand(measure.label).split or (not is_plain_error and _improves(measure, values))
    )


def _improves(measure: Measure, values: Floats) -> bool:
    half = len(values) // 2
    gain = values[-half:].mean() - values[:half].mean() if len(values) > 2 else 0
    return bool(gain > 0 if understand(measure.label).higher_is_better else gain < 0)
