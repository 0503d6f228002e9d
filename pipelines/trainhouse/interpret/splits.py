"""The split of figures whose own label names none: from their line, the heading above, the path, or the others."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from trainhouse.interpret.motion import NEARLY_ALL, Mask, is_constant, mostly, nearly_all
from trainhouse.interpret.statements import BAR_TIME, HELD_OUT, Context, Mark, Measure, Statement
from trainhouse.records import Split
from trainhouse.vocabulary import split_of, understand, words

SPLITS: tuple[Split | None, ...] = (None, "train", "validation", "test")
LONGEST_HEADING_WORDS = 7  # more, and it is a sentence that mentions a split
NUMBERED_SET = re.compile(r"validation_(\d)\W")
DATA_SET = re.compile(r"(?i)(?<![a-z])(?:data)?set(?![a-z])")
LAST_BATCHES_SHIFT = 0.05  # of a running mean, by the batches after its last line
ACCURACIES = ("accuracy", "top5_accuracy")


def split_of_path(location: str) -> Split | None:
    """That of `val/stats.json`, `resnet_test.csv` or `validations.txt`. `train.log` holds all splits, so says none."""
    folder, name = posixpath.split(location)
    stem = re.sub(r"(?:\.\w{1,5})+$", "", name)
    named = [word for word in words(stem) if word.group == "split"]
    plain_folder = [word for word in words(posixpath.basename(folder)) if word.kind != "filler"]
    if not named and len(plain_folder) == 1:
        named = [word for word in plain_folder if word.group == "split"]
    splits = {split_of(word.text) for word in named}
    return splits.pop() if len(splits) == 1 else None


def with_splits(statements: list[Statement], context: Context) -> list[Statement]:
    statements = list(map(_by_numbered_set, statements))
    placed = [part for statement in statements for part in _by_repeated_step(statement, statements)]
    placed = [part for statement in placed for part in _by_block(statement, placed)]
    placed = [part for statement in placed for part in _by_timer_above(statement, placed)]
    placed = [part for statement in placed for part in _by_pass(statement)]
    if (
        context.format
        and context.format.test_is_validation
        and not any(s.split == "validation" and s.is_held_out and "step" in s for s in placed)
    ):
        return list(map(_as_validation, placed))
    if context.split in HELD_OUT and _is_of_one_split(placed, context.split):
        return [statement.under(context.split) for statement in placed]
    return placed


def _by_numbered_set(statement: Statement) -> Statement:
    """XGBoost calls each set that it is given `validation_N`. Of two, the one that it fits better is its training."""
    sets = {int(found[1]): m for m in statement.measures if (found := NUMBERED_SET.match(m.label)) and m.is_result}
    if sets.keys() != {0, 1} or (is_higher := understand(sets[0].label).higher_is_better) is None:
        return statement
    first, second = (statement.measures[sets[number]][-1] for number in (0, 1))
    trained = f"validation_{int((second > first) == is_higher)}"
    measures = {
        replace(m, split="train") if m.label.startswith(trained) else m: v for m, v in statement.measures.items()
    }
    return replace(statement, measures=measures)


def _as_validation(statement: Statement) -> Statement:
    measures = {replace(m, split="validation") if m.split == "test" else m: v for m, v in statement.measures.items()}
    return replace(statement, measures=measures, split="validation" if statement.split == "test" else statement.split)


def _is_of_one_split(statements: list[Statement], split: Split | None) -> bool:
    """A run that is merely called `test` names its splits, logs its training batch by batch, or its loss apart."""
    results = [s for s in statements if s.has_results]
    # A test's batches are followed by its own closing figures.
    recurring = [s for s in results if len(s) > 1 or s.split != split]
    names_a_split = any(m.split for s in recurring for m in s.measures if m.is_result)
    has_two_passes = len({s.has_loss for s in results if "epoch" in s and len(s) > 1 and Mark.KEYED not in s.marks}) > 1
    return not (names_a_split or has_two_passes) and not any(
        "epoch" in s and s.counts_steps and s.same_as_previous("epoch").any() for s in results
    )


def _by_repeated_step(statement: Statement, statements: list[Statement]) -> Iterator[Statement]:
    """The line of a training step, printed again for the same step just below `Evaluation:`."""
    if statement.split is None and statement.has_results and "step" in statement:
        is_repeat = np.append(False, statement.same_as_previous("step"))
        for heading in statements if is_repeat.any() else ():
            if heading.is_held_out and _is_heading(heading):
                is_evaluation = is_repeat & np.isin(statement.rows - 1, heading.rows)
                if is_evaluation.sum() > len(heading) / 2:
                    yield statement.take(~is_evaluation).under("train")
                    yield statement.take(is_evaluation).under(heading.split)
                    return
    yield statement


def _by_block(statement: Statement, statements: list[Statement]) -> Iterator[Statement]:
    """Take the split from a heading above, such as `Validating...`, or from the lines that this one continues."""
    if statement.split or not statement.has_results or Mark.KEYED in statement.marks:
        yield statement
        return
    nearest, found = np.full(len(statement), -1.0), np.zeros(len(statement), int)
    for other in statements:
        announces_a_test = other.split == "test" and not other.measures  # `New best! Testing`
        is_named = (
            other.split and (announces_a_test or not other.is_restated) and (other.has_results or _is_heading(other))
        )
        opens_a_step = (
            "block" not in statement and other is not statement and other.counts_steps and not other.has_results
        )
        if is_named or opens_a_step:
            rows = other.rows + 1.5 * _names_the_data(other)
            above = np.searchsorted(other.rows, statement.rows) - 1
            is_nearer = (above >= 0) & (rows[above] > nearest)
            nearest = np.where(is_nearer, rows[above], nearest)
            split = SPLITS.index(other.split) * _reaches(other, above, statement) if is_named else 0
            found = np.where(is_nearer, split, found)
    counts = np.bincount(found, minlength=len(SPLITS))
    if len(found) - counts.max() <= len(found) // 20:
        yield statement.under(SPLITS[counts.argmax()])
    elif not nearly_all(found > 0) and not _is_in_every_block(statement, found > 1):
        yield statement
    else:
        found = np.maximum(found, 1) if counts[1] else found  # `Training` is not always announced
        yield from (statement.take(found == index).under(SPLITS[index]) for index in np.unique(found))


def _names_the_data(heading: Statement) -> bool:
    """`Results on the training set` is not overruled by a `Start testing` just below it."""
    return not heading.measures and bool(DATA_SET.search(heading.leads[0]))


def _by_timer_above(statement: Statement, statements: list[Statement]) -> list[Statement]:
    """One line for both splits, printed just below `Training time` and again just below `Validation time`."""
    if statement.split or not statement.has_results or Mark.KEYED in statement.marks:
        return [statement]
    timers = ((s, next(iter(s.measures))) for s in statements if len(s.measures) == 1 and len(s) > 1)
    below = {m.split: np.isin(statement.rows - 1, s.rows) for s, m in timers if m.is_time and m.split}
    below = {split: rows for split, rows in below.items() if rows.any()}
    if len(below) < 2 or not np.any(list(below.values()), axis=0).all():
        return [statement]
    return [statement.take(rows).under(split) for split, rows in below.items()]


def _is_heading(statement: Statement) -> bool:
    is_short = len(words(statement.leads[0])) <= LONGEST_HEADING_WORDS
    is_bare = all(measure.label == BAR_TIME for measure in statement.measures)
    return is_short and is_bare and Mark.FINAL not in statement.marks


def _reaches(other: Statement, above: Mask, statement: Statement) -> Mask:
    if "block" in statement:
        in_reach = other["block"][above] == statement["block"]
    else:
        in_reach = np.full(len(statement), len(other) > 1 and "step" not in statement)
    if not other.has_results:
        is_adjacent = statement.rows - other.rows[above] == 1
        opens_the_log = other["block"][above] < 0 if "block" in other else False
        return in_reach | (is_adjacent & (opens_the_log | (other.split == "train")))
    if "step" in statement:
        return np.zeros(len(statement), bool)
    quantities = {measure.quantity for measure in statement.measures if measure.is_result}
    repeats = any(measure.quantity in quantities and measure.split == other.split for measure in other.measures)
    # A line that closes an epoch may give its training loss after the evaluation has run.
    sums_up_batches = "step" in other and other.is_held_out and not ("epoch" in statement and quantities == {"loss"})
    continues = not repeats and "epoch" not in statement and (other.split != "train" or "loss" in quantities)
    return in_reach & (sums_up_batches or continues)


def _is_in_every_block(statement: Statement, chosen: Mask) -> bool:
    if "block" not in statement:
        return False
    blocks = statement["block"]
    fewest = min(len(np.unique(blocks[chosen])), len(np.unique(blocks[~chosen])))
    return fewest >= NEARLY_ALL * len(np.unique(blocks))


def _by_pass(statement: Statement) -> list[Statement]:
    """One progress line that runs through the training batches and then, in each epoch, through fewer others.

    A last loop of yet another length is the test.
    """
    is_progress = len(statement) > 1 and (statement.has_results or Mark.BAR in statement.marks)
    if statement.split is None and is_progress and "step_total" in statement and "block" in statement:
        totals = statement["step_total"]
        if (
            len(np.unique(totals)) == 3
            and totals[-1] not in totals[:-1]
            and len(parts := _by_pass(statement.take(slice(-1)))) > 1
        ):
            return [*parts, replace(statement.take(slice(-1, None)).under("test"), defined_grain="run")]
        is_shorter = totals < totals[0]
        has_two_loops = is_shorter.any() and is_constant(totals[is_shorter]) and is_constant(totals[~is_shorter])
        if has_two_loops and not is_constant(statement["block"]) and _is_in_every_block(statement, is_shorter):
            return [statement.take(~is_shorter).under("train"), statement.take(is_shorter).under("validation")]
    return [statement]


def settle_bare_figures(statements: list[Statement], context: Context) -> None:
    """A loss with no split is the training loss, unless a record like it says that it gives that one.

    An accuracy with no split is training's only if the log has a held-out accuracy as well, or stands beside the loss
    of a format or a file that is of training.
    """
    curves = [statement for statement in statements if statement.grain != "run"]
    for statement in filter(lambda statement: _follows_running_means(statement, curves), curves):
        statement.measures = statement.under("validation").measures
    figures = [(statement, measure) for statement in curves for measure in statement.measures if measure.is_result]
    named = {(m.quantity, m.split) for _, m in figures if not m.split_is_borrowed or m.split == "train"}
    labelled = {(m.quantity, m.split) for _, m in figures if understand(m.label).split and _is_plain(m)}
    held_out = {m.quantity for _, m in figures if m.split in HELD_OUT}
    stated = [s for s, m in figures if m.split == "train" and m.quantity == "loss" and _is_plain(m)]
    for statement in curves:
        has_rival = any(
            other.grain == statement.grain
            and (other is statement or not ("step" in other or "step" in statement))
            and (other is statement or mostly(np.isin(statement["launch"], other["launch"])))
            for other in stated
        )
        settled = {}
        for measure, values in statement.measures.items():
            quantity, split = measure.quantity, measure.split
            is_borrowed = measure.split_is_borrowed and split in HELD_OUT
            if is_borrowed and (quantity, split) in labelled and _is_plain(measure):
                split = None  # `val_loss, accuracy, val_accuracy`
            if split is None and measure.is_result and {m.split for m in statement.measures} == {None, statement.split}:
                # `Top-1 88, train loss 2.4` on one line, and `Top-1 80, test loss 2.2` on another.
                splits = {other.split for other in curves if measure in other.measures}
                split = statement.split if len(splits - {None}) > 1 else None
            if quantity == "loss" and is_borrowed and not named & {("loss", "train"), ("loss", None)}:
                split = None  # `Val Acc: 0.9, Loss: 0.3` may give either
            elif split is None and quantity == "loss":
                split = None if has_rival and _is_plain(measure) else "train"
            elif split is None and quantity in ACCURACIES and (quantity, "train") not in labelled:
                is_of_training = _is_plain(measure) or statement.has_loss
                split = "train" if quantity in held_out and is_of_training else None
            if split is None and context.format and context.format.test_is_validation and measure.is_open_to_a_split:
                is_of_batches = "step" in statement or Mark.PASS_MEAN in statement.marks
                is_score = measure.is_result and quantity != "loss"
                split = "train" if is_of_batches else "validation" if is_score else None
            settled[replace(measure, split=split)] = values
        statement.measures = settled


def _follows_running_means(statement: Statement, curves: list[Statement]) -> bool:
    """Accuracies alone on a line after each epoch, which are not what training's running means ended on."""
    is_bare = all(measure.quantity in ACCURACIES and not measure.split for measure in statement.measures)
    if not is_bare or statement.grain != "epoch" or "epoch" in statement or Mark.PASS_MEAN in statement.marks:
        return False
    measure, values = next(iter(statement.measures.items()))
    ends = (s.measures.items() for s in curves if Mark.PASS_MEAN in s.marks and s.trains)
    means = [means[0] for items in ends for other, means in items if other.label == measure.label]
    return any(abs(values[0] - mean) > LAST_BATCHES_SHIFT * abs(mean) for mean in means)


def _is_plain(measure: Measure) -> bool:
    return not understand(measure.label).extra_words
