"""Which figures are measurements, and whether they are those of a training."""

import re
from dataclasses import replace

import numpy as np

from trainhouse.interpret.motion import Mask, counts_evenly, is_blank, is_constant, is_whole, mostly, nearly_all, stride
from trainhouse.interpret.statements import BAR_TIME, HELD_OUT, Mark, Measure, Statement
from trainhouse.records import Floats
from trainhouse.settings.formats import UNDEFINED
from trainhouse.vocabulary import kinds, understand, words

LATEST_EPOCH = 1e7  # a larger `epoch` is Unix time
FEWEST_WHOLE_SCORES = 10  # a game's scores are whole numbers, but so are a few counts of errors
FEWEST_UNCOUNTED_SCORES = 8  # fewer, with no counter and no loss, may be the closing scores of a few models
LONGEST_NAME_WORDS = 4  # more words that narrow it, and it is a sentence that mentions a metric
LONGEST_LEAD_WORDS = 12
FEWEST_DUMPED_SETTINGS = 20
SURE_SIGNS = {"loss", "accuracy", "perplexity", "top5_accuracy"}
EPISODES = re.compile(r"(?i)episode|return")


def without_free_text(statements: list[Statement]) -> list[Statement]:
    """Generated text may mention a loss or a time. Unlike a script's own sentences, it does not keep step with them."""
    statements = [statement for statement in statements if not _lists_settings(statement)]
    counting = (s for s in statements if s.has_results and len(s) > 1 and ("epoch" in s or s.counts_steps))
    main = max(counting, key=lambda s: (Mark.PROSE not in s.marks, len(s)), default=None)
    return [s for s in statements if main is None or s is main or not _is_free_text(s, main)]


def _lists_settings(statement: Statement) -> bool:
    """A long line of whole numbers that hardly differ from one start to the next."""
    figures = statement.measures.values()
    if len(figures) < FEWEST_DUMPED_SETTINGS or Mark.KEYED in statement.marks or statement.defined_grain:
        return False
    return mostly([is_whole(values) and is_constant(values) for values in figures]) and not statement.counts_steps


def _is_free_text(statement: Statement, main: Statement) -> bool:
    if Mark.PROSE not in statement.marks or statement.defined_grain or statement.is_restated or "run" in statement:
        return False
    names_its_split = any(measure.is_result and measure.split for measure in statement.measures)
    is_interrupted = statement.leads[0] in main.leads and "step" in statement  # a record that a message ran into
    if names_its_split or is_interrupted or not statement.measures:
        return False
    places = np.searchsorted(main.rows, statement.rows).astype(float)
    changes = not all(map(is_constant, statement.measures.values()))
    lasts = (len(statement) + 1) * stride(places) >= len(main)
    is_regular = len(statement) > 2 and lasts and nearly_all(np.diff(places) == stride(places))
    return not (changes and (is_regular or len(statement) >= len(main)))


def presume_results(statements: list[Statement]) -> None:
    """Where no known metric recurs, fractions that change from epoch to epoch are the results, whatever their name."""
    recurring = [s for s in statements if s.has_results and (s.counts_steps or not is_constant(s["block"]))]
    epoch_lines = max((len(s) for s in statements if "epoch" in s), default=0)
    # A line that closes each of a few folds does not show how training went.
    if all("run" in s and "epoch" not in s and len(s) < epoch_lines / 2 for s in recurring):
        for statement in statements:
            figures = (values for measure, values in statement.measures.items() if not measure.is_time)
            changes = any(not is_whole(values) and not is_constant(values) for values in figures)
            epochs = statement["in_epoch"]
            names_both = {"train", "validation"} <= {measure.split for measure in statement.measures}
            is_counted = counts_evenly(epochs) or ("epoch" in statement and names_both)
            if changes and Mark.ROUND not in statement.marks and is_counted and epochs.max() < LATEST_EPOCH:
                statement.marks |= Mark.PRESUMED


def validated_by_steps(statement: Statement) -> list[Measure]:
    """`Step 500 | val CR 0.12`: only a training validates every so many steps, whatever its figure is called."""
    is_counted = statement.counts_steps and statement.names_its_steps and counts_evenly(statement["step"])
    figures = statement.measures.items() if is_counted and stride(statement["step"]) > 1 else ()
    return [m for m, values in figures if m.split == "validation" and not m.is_time and not is_whole(np.abs(values))]


def shows_training(statement: Statement) -> bool:
    """Solvers, servers and evaluations have counters and errors too. The less the counter says, the more words must."""
    if statement.grain == "run":
        return False
    results = ((measure, values) for measure, values in statement.measures.items() if measure.is_result)
    return Mark.PRESUMED in statement.marks or any(_is_of_training(*result, statement) for result in results)


def _is_of_training(measure: Measure, values: Floats, statement: Statement) -> bool:
    is_game_score = measure.quantity == "score" and len(values) >= FEWEST_WHOLE_SCORES
    is_counted_column = Mark.KEYED in statement.marks and bool(
        "in_epoch" in statement or kinds(measure.label, "quantity")
    )
    if is_whole(values) and not (measure.is_percent or is_game_score or is_counted_column):
        return False
    named = set(kinds(measure.label, "quantity"))
    if "logged_epoch" in statement or statement.is_training_bar:
        # Several bare scores to an epoch are those of a search, whose settings name one.
        return statement.grain != "step" or "step" in statement or bool(named or measure.split)
    if "at_step" not in statement or Mark.UNNAMED_STEP in statement.marks:
        is_score = measure.split == "train" and len(values) >= FEWEST_UNCOUNTED_SCORES
        is_named = "loss" in named or (is_score and Mark.FINAL not in statement.marks and mostly(values % 1 > 0))
        return is_named and len(values) > 2 and not is_constant(values) and not _is_sentence(statement, measure)
    if measure.label.lower() == "return":  # also a word of prose, and what an evaluation of a saved agent prints
        return measure.split not in HELD_OUT and len(values) >= FEWEST_WHOLE_SCORES
    is_game = is_game_score or "average" in kinds(measure.label, "mark")
    is_of_episodes = is_game and EPISODES.search(f"{statement.leads[0]} {measure.label}")
    if Mark.BATCH in statement.marks and "in_epoch" not in statement and measure.quantity != "loss":
        return measure.split == "train"  # an evaluation goes through batches too
    is_sure = named & SURE_SIGNS or "rew" in measure.label.lower() or measure.split or is_of_episodes
    is_vague = not named or "err" in measure.label.lower() or Mark.KEYED in statement.marks
    return bool(is_sure or (not is_vague and len(values) > 2))


def _is_sentence(statement: Statement, measure: Measure) -> bool:
    is_long = len(words(statement.leads[0])) > LONGEST_LEAD_WORDS
    is_spaced = measure.label.count(" ") >= LONGEST_NAME_WORDS
    return is_long or (is_spaced and understand(measure.label).extra_words > LONGEST_NAME_WORDS)


def is_measurement(statement: Statement, measure: Measure, keeps_step: bool) -> bool:
    """It recurs in one place and moves with the counter. `keeps_step`: its records come at even intervals."""
    values = statement.measures[measure]
    if "remaining" in kinds(measure.label, "time"):
        return False
    if Mark.KEYED in statement.marks or statement.defined_grain:
        # Columns of NaN stand for an evaluation that never ran, unless it filled another.
        held_out = (values for other, values in statement.measures.items() if other.split in HELD_OUT)
        return measure.split not in HELD_OUT or not all(map(is_blank, held_out))
    if (values == -1).all() or (measure.quantity in ("accuracy", "top5_accuracy") and (values < 0).all()):
        return False  # a placeholder for what is not evaluated
    if statement.grain == "run":
        is_graded = understand(measure.label).higher_is_better is not None and not measure.unit_seconds
        return is_graded and (measure.is_percent or not is_whole(values)) and not _is_sentence(statement, measure)
    if measure.label == BAR_TIME:
        has_epochs = statement.grain == "epoch" and "at_epoch" in statement
        is_every_epoch = has_epochs and len(statement) > 1 and stride(statement["at_epoch"]) == 1
        return statement.has_results or statement.split is not None or "epoch" in statement or is_every_epoch
    if "epoch" in statement or "step" in statement:
        return True
    is_regular_result = keeps_step and len(statement) > 2 and measure.is_result and measure.split in HELD_OUT
    if _is_sentence(statement, measure) and not (is_regular_result and not understand(measure.label).extra_words):
        return False
    if measure.is_result or statement.has_results:
        is_regular = keeps_step and (len(values) > 2 or measure.quantity not in ("error", "score"))  # `Error number: 4`
        # An example that is quoted at some evaluations has the same number each time.
        is_quoted = measure.quantity in ("error", "score") and len(values) < FEWEST_WHOLE_SCORES and is_constant(values)
        return measure.is_percent or (is_regular and not is_quoted) or not is_whole(values)
    return keeps_step and (bool(measure.quantity or measure.unit_seconds) or (len(values) > 2 and not is_whole(values)))


def is_setting(statement: Statement, measure: Measure, values: Floats) -> bool:
    """A number on a printed line that has no known meaning and never changes."""
    is_own_label = Mark.KEYED in statement.marks or statement.defined_grain or statement.grain == "run"
    has_meaning = measure.quantity or measure.is_time or measure.definition is not UNDEFINED
    return not (is_own_label or has_meaning) and is_constant(values)


def keeps_step(statement: Statement) -> bool:
    """Whether it comes every so many epochs or steps, which generated text and messages do not."""
    places = next((statement[name] for name in ("at_step", "at_epoch") if name in statement), None)
    if statement.grain == "epoch":
        places = statement.columns.get("at_epoch")
    if places is None or len(places) < 3:
        return places is None or statement.grain == "epoch"
    return mostly(np.abs(np.diff(places) - stride(places)) <= stride(places) / 2)


def without_fillers(statement: Statement) -> list[Statement]:
    """Where evaluation comes every few rows, scripts fill the rows between with 0, -1 or NaN."""
    held_out = {m: values for m, values in statement.measures.items() if m.split in HELD_OUT and m.is_result}
    # Only a perfect model has a held-out loss of 0, so that marks a skipped evaluation however seldom it comes.
    losses = [values == 0 for measure, values in held_out.items() if measure.quantity == "loss"]
    flawed = [(values != 1) & (values != 100) for measure, values in held_out.items() if measure.quantity == "accuracy"]
    is_skipped = np.all(losses, axis=0) if losses else np.zeros(len(statement), bool)
    parts: dict[bytes, tuple[Mask, dict[Measure, Floats]]] = {}
    for measure, values in statement.measures.items():
        is_filler = values == measure.definition.unknown if measure.definition.unknown is not None else None
        if measure in held_out and is_filler is None:
            is_filler = (_between_evaluations(values) | (is_skipped & (values == 0))) & np.all(flawed, axis=0)
        is_filler = is_filler if is_filler is not None and is_filler.any() else np.zeros(0, bool)
        parts.setdefault(is_filler.tobytes(), (is_filler, {}))[1][measure] = values
    if not any(parts):
        return [statement]
    split = (
        (replace(statement, columns=dict(statement.columns), measures=measures), is_filler)
        for is_filler, measures in parts.values()
    )
    return [kept for part, is_filler in split for kept in (part.where(~is_filler) if len(is_filler) else [part])]


def _between_evaluations(values: Floats) -> Mask:
    """A NaN where a value was due is a measurement: the run has diverged."""
    is_filler = np.isnan(values) | (values == 0) | (values == -1)
    if not is_filler.any():
        return is_filler
    measured = np.flatnonzero(~is_filler & np.isfinite(values))
    interval = stride(measured.astype(float))
    if len(measured) < 2 or interval < 2 or not mostly(np.diff(measured) == interval):
        return np.zeros(len(values), bool)
    since_last = np.arange(len(values)) - measured[-1]
    return is_filler & ~(np.isnan(values) & (since_last > 0) & (since_last % interval == 0))
