"""Give every line the epoch it stands in, counted from 1."""

import numpy as np

from trainhouse.formats.inferred.text.shapes import is_whole
from trainhouse.formats.inferred.text.statements import Mark, Statement
from trainhouse.formats.inferred.text.templates import file_order, stacked
from trainhouse.formats.reading.counters import stride
from trainhouse.records import Floats
from trainhouse.vocabulary import counter_of


def assign_epochs(statements: list[Statement]) -> list[Statement]:
    """Add `in_epoch` and `block`. Returns the statements that count the epochs."""
    _nest_in_rounds(statements)
    sources = _sources(statements) or _unnamed_sources(statements)
    for statement in statements:
        if statement not in sources:
            statement.columns.pop("epoch", None)
    if not sources:
        return []
    _count_from_one(sources)
    timeline = stacked([{name: source[name] for name in ("row", "epoch", "in_epoch")} for source in sources])
    order = file_order(timeline["row"])
    rows, logged, epochs = (timeline[name][order] for name in ("row", "epoch", "in_epoch"))
    blocks = np.cumsum(np.diff(epochs, prepend=epochs[0]) != 0).astype(float)
    has_headings = any(not source.measures or "step" in source for source in sources)
    for statement in statements:
        if statement in sources or not _stands_above_its_epoch(statement, rows, has_headings):
            nearest = np.searchsorted(rows, statement.rows, "right") - 1
        else:
            nearest = np.searchsorted(rows, statement.rows)
        inside = nearest.clip(0, len(rows) - 1)
        beyond = nearest - inside
        statement.columns["block"] = blocks[inside] + beyond
        if statement not in sources:
            statement.columns["in_epoch"] = epochs[inside] + beyond
            if "logged_epoch" in sources[0]:
                statement.columns["logged_epoch"] = np.where(beyond == 0, logged[inside], np.nan)
    return sources


def _nest_in_rounds(statements: list[Statement]) -> None:
    """Where rounds have results of their own, as in federated learning, the epochs inside them are only progress."""
    if any(Mark.ROUND in s.marks and "epoch" in s and s.has_results and counts_evenly(s["epoch"]) for s in statements):
        for statement in statements:
            if "epoch" in statement and Mark.ROUND not in statement.marks and (np.diff(statement["epoch"]) <= 0).any():
                del statement.columns["epoch"]
                statement.columns.pop("step", None)


def _sources(statements: list[Statement]) -> list[Statement]:
    """Not `epochs: 100` among the settings, `best epoch: 7`, or `no gain for 3 epochs`."""
    counting = [statement for statement in statements if "epoch" in statement and not statement.is_echo]
    rising = [statement for statement in counting if _rises(statement["epoch"])]
    if not rising:
        return [statement for statement in counting if _tells_the_only_epoch(statement, statements)]
    results = [s for s in counting if s.has_results and (s in rising or Mark.FINAL not in s.marks)]
    others = [
        statement
        for statement in rising
        if not statement.has_results and (Mark.PLURAL not in statement.marks or counts_evenly(statement["epoch"]))
    ]
    most = max((_epoch_count(statement) for statement in (*results, *others)), default=0)
    return results + [statement for statement in others if _epoch_count(statement) >= 0.8 * most - 1]


def _tells_the_only_epoch(statement: Statement, statements: list[Statement]) -> bool:
    """As `Epoch 1/5` in a log that ends early; not `start_epoch: 0`, or a dump of arguments above the steps."""
    if not statement.has_results:
        is_first_or_planned = statement["epoch"].max() <= 1 or "epoch_total" in statement
        return is_first_or_planned and Mark.PLURAL not in statement.marks and counter_of(statement.leads[0]) == "epoch"
    steps = (s for s in statements if s.has_results and s.counts_steps and "epoch" not in s)
    return "step" in statement or not any(statement.rows[0] < other.rows[0] for other in steps)


def _epoch_count(statement: Statement) -> int:
    return 1 + int(np.count_nonzero(np.diff(statement["epoch"])))


def counts_evenly(counter: Floats) -> bool:
    advances = np.diff(counter)
    return bool((advances == stride(counter)).sum() >= max(2, 0.7 * np.count_nonzero(advances)))


def _rises(counter: Floats) -> bool:
    changes = np.diff(counter)
    return bool((changes > 0).sum() >= max(1, (changes < 0).sum()))


def _unnamed_sources(statements: list[Statement]) -> list[Statement]:
    """With no word for it, epochs show as `3/100` on lines of results, or as a step count that starts over."""
    stepping = [statement for statement in statements if "step" in statement and not statement.is_echo]
    for statement in stepping:
        goes_by_one = len(statement) > 1 and np.median(np.diff(statement["step"])) == 1
        is_evaluated = any(measure.split in ("validation", "test") for measure in statement.measures)
        if Mark.UNNAMED_STEP in statement.marks and goes_by_one and is_evaluated and not statement.is_held_out:
            for name in ("step", "step_total"):
                if name in statement:
                    statement.columns[name.replace("step", "epoch")] = statement.columns.pop(name)
            return [statement]
    training = [statement for statement in stepping if statement.has_results and not statement.is_held_out]
    if training and (passes := _passes(main := max(training, key=len))) is not None:
        main.columns["epoch"] = passes
        main.marks |= Mark.UNPRINTED_EPOCH
        return [main]
    # A bare count beside no result, such as a bar's, says nothing against it.
    counts_steps = any(s.has_results or Mark.UNNAMED_STEP not in s.marks for s in stepping)
    return [] if counts_steps else _alternating(statements)


def _alternating(statements: list[Statement]) -> list[Statement]:
    """With no counter at all, training and held-out results that take turns are one epoch each."""
    results = [
        statement for statement in statements if statement.has_results and len(statement) > 1 and not statement.is_echo
    ]
    held_out = [len(s) for s in results if any(measure.split in ("validation", "test") for measure in s.measures)]
    for statement in results:
        if not statement.is_held_out and any(0 <= len(statement) - count <= 1 for count in held_out):
            statement.columns["epoch"] = np.arange(1.0, len(statement) + 1)
            statement.marks |= Mark.UNPRINTED_EPOCH
            return [statement]
    return []


def _passes(statement: Statement) -> Floats | None:
    """When the steps start over and the loss carries on, that is the next epoch and not a new run."""
    losses = next((values for measure, values in statement.measures.items() if measure.quantity == "loss"), None)
    steps = statement["step"]
    starts = np.flatnonzero(np.diff(steps) < (1 if Mark.BAR in statement.marks else 0)) + 1
    if losses is None or not len(starts) or (steps[starts] > steps[0]).any():
        return None
    first, ends = losses[0], losses[starts - 1]
    carries_on = np.abs(losses[starts] - ends) < np.abs(losses[starts] - first)
    if carries_on.mean() <= 0.6:
        return None
    return np.searchsorted(starts, np.arange(len(steps)), "right").astype(np.float64) + 1


def _count_from_one(sources: list[Statement]) -> None:
    """An epoch 0 that is only evaluated is the untrained model. One script may print both `i` and `i + 1`."""
    from_zero = [source for source in sources if source["epoch"].min() == 0 and is_whole(source["epoch"])]
    training = [source for source in sources if source.has_results and not source.is_held_out]
    last = max((source["epoch"].max() for source in from_zero), default=0)
    only_evaluated = all(source.is_held_out for source in from_zero) and any(
        source["epoch"].min() == 1 and source["epoch"].max() <= last + 1 and len(np.unique(source["epoch"])) <= last
        for source in training
    )
    second_epoch_row = min((s.rows[s["epoch"] >= 1].min(initial=np.inf) for s in from_zero), default=np.inf)
    for source in sources:
        epochs = source["epoch"]
        has_own_count = epochs.min() == 1 and (source.rows[0] < second_epoch_row or epochs.max() == last + 1)
        source.columns["in_epoch"] = np.ceil(epochs) + bool(from_zero and not only_evaluated and not has_own_count)
        if Mark.UNPRINTED_EPOCH not in source.marks:
            source.columns["logged_epoch"] = epochs


def _stands_above_its_epoch(statement: Statement, epoch_rows: Floats, has_headings: bool) -> bool:
    """As batch lines do when only the closing summary names the epoch."""
    if statement.rows[0] > epoch_rows[0] or not statement.measures:
        return False
    return bool(statement.rows[-1] < epoch_rows[-1] or not (has_headings or statement.is_held_out))
