"""Which epoch each record stands in, counted from 1, and how far into it."""

from itertools import pairwise, permutations

import numpy as np

from trainhouse.interpret.motion import (
    NEARLY_ALL,
    counts_evenly,
    is_constant,
    is_last_of_its_kind,
    is_whole,
    mostly,
    nearly_all,
    returns_to_its_start,
    rises,
    stretches,
    stride,
    work_done,
)
from trainhouse.interpret.statements import HELD_OUT, Context, Mark, Statement, timeline
from trainhouse.records import Floats
from trainhouse.vocabulary import counter_of, kinds

# Scripts that count steps seldom evaluate at every one of them, and never this early only.
LONE_EPOCH_BELOW = 50
MOST_CLOSING_FIGURES = 5  # a lone line with `epochs` and more numbers than this lists the settings


def assign_epochs(statements: list[Statement], context: Context) -> bool:
    """Add `in_epoch` and `block`, if anything counts epochs."""
    numbered = [statement for statement in statements if "epoch" in statement]
    if context.format and context.format.first_epoch is None and all(_running_clock(s) is not None for s in numbered):
        for statement in numbered:
            _place_by_clock(statement)
    if any("at_epoch" in statement for statement in statements):
        return False
    _nest_in_rounds(statements)
    sources = _sources(statements, context) or _unnamed_sources(statements, context)
    for statement in statements:
        if statement not in sources:
            statement.columns.pop("epoch", None)
    if not sources:
        return False
    _count_from_one(sources, statements, context)
    if context.stages:
        _count_through_stages(sources, context.stages)
    known = timeline(sources, "logged_epoch", "in_epoch")
    epochs = known["in_epoch"]
    blocks = np.cumsum(np.diff(epochs, prepend=epochs[0]) != 0).astype(float)
    has_headings = any(not source.measures or "step" in source for source in sources)
    for statement in statements:
        is_above = statement not in sources and (
            _stands_above_its_epoch(statement, known.rows, has_headings) or _fills_from_above(statement, known, blocks)
        )
        nearest = np.searchsorted(known.rows, statement.rows, "left" if is_above else "right") - (not is_above)
        inside = nearest.clip(0, len(known) - 1)
        beyond = nearest - inside
        statement.columns["block"] = blocks[inside] + beyond
        if statement not in sources:
            statement.columns["in_epoch"] = epochs[inside] + beyond
            if "logged_epoch" in known:
                statement.columns["logged_epoch"] = np.where(beyond == 0, known["logged_epoch"][inside], np.nan)
        if is_above and statement.trains and statement.counts_steps:
            _keep_broken_off_epochs(statement)
    return True


def _keep_broken_off_epochs(statement: Statement) -> None:
    """Batches after a launch's last summary are of its next epoch, not of the first one that the next launch closes."""
    epochs, blocks = statement["in_epoch"], statement["block"]
    figures = _first_result(statement)
    restarts = np.flatnonzero(np.diff(statement["step"]) < 0) + 1
    for first, end in pairwise(restarts):
        is_unclosed = epochs[first] < epochs[first - 1] and blocks[first] == blocks[end]
        if is_unclosed and not returns_to_its_start(figures, np.array([first])):
            epochs[first:end], blocks[first:end] = epochs[first - 1] + 1, blocks[first] - 0.5


def _running_clock(statement: Statement) -> Floats | None:
    clocks = (values for m, values in statement.measures.items() if m.definition.timer == "cumulative")
    return next(clocks, None) if statement.defined_grain == "epoch" and statement.is_held_out else None


def _place_by_clock(statement: Statement) -> None:
    """Evaluations with a running clock, and epochs that may be rounded or count from either 0 or 1.

    An epoch 0 that took next to no time is the untrained model. Of rows with one number, the last closes that epoch.
    """
    clock = np.asarray(_running_clock(statement))
    epochs = statement.columns["logged_epoch"] = statement.columns.pop("epoch")
    if epochs[0] == 0 and is_whole(epochs):
        epochs = epochs + (len(epochs) == 1 or clock[0] > np.nanmin(np.diff(clock)) / stride(epochs) / 2)
    closes = is_last_of_its_kind(np.diff(epochs) != 0)
    placed = np.interp(clock, np.append(0, clock[closes]), np.append(0, epochs[closes]))
    statement.columns["at_epoch"] = np.where(closes, epochs, placed) if (np.diff(clock) > 0).all() else epochs


def _nest_in_rounds(statements: list[Statement]) -> None:
    """Where rounds have results of their own, as in federated learning, the epochs inside them are only progress."""
    if any(Mark.ROUND in s.marks and "epoch" in s and s.has_results and counts_evenly(s["epoch"]) for s in statements):
        for statement in statements:
            if "epoch" in statement and Mark.ROUND not in statement.marks and (np.diff(statement["epoch"]) <= 0).any():
                del statement.columns["epoch"]
                statement.columns.pop("step", None)


def _sources(statements: list[Statement], context: Context) -> list[Statement]:
    """The statements that count epochs. Not `epochs: 100` among the settings, or `no gain for 3 epochs`."""
    counting = [statement for statement in statements if "epoch" in statement and not statement.is_restated]
    # Process ids in front of a count, as in `[2594] step 50`, take turns.
    counting = [s for s in counting if s.has_results or Mark.UNNAMED_EPOCH not in s.marks or s["epoch"].min() <= 1]
    if any(statement.has_results for statement in counting):  # then two bare numbers beside no result count nothing
        counting = [s for s in counting if s.has_results or Mark.UNNAMED_EPOCH not in s.marks]
    for statement in counting:
        if _is_looped(statement):
            launches = np.searchsorted(context.start_rows, statement.rows, "right")
            earlier_fits = np.arange(len(statement)) - np.searchsorted(launches, launches)
            statement.columns["epoch"] = statement["epoch"] + earlier_fits
    rising = [statement for statement in counting if rises(statement["epoch"])]
    if not rising:
        return [statement for statement in counting if _names_the_only_epoch(statement, statements)]
    results = [s for s in counting if s.has_results and (s in rising or Mark.FINAL not in s.marks)]
    others = [s for s in rising if not s.has_results and (Mark.PLURAL not in s.marks or counts_evenly(s["epoch"]))]
    counts = {statement: 1 + np.count_nonzero(np.diff(statement["epoch"])) for statement in (*results, *others)}
    leads = {statement.leads[0] for statement in results}  # a shorter form of their line counts as they do
    is_frequent = {s: counts[s] >= NEARLY_ALL * max(counts.values()) - 1 for s in others}
    return results + [s for s in others if is_frequent[s] or (s.measures and s.leads[0] in leads and s.split)]


def _is_looped(statement: Statement) -> bool:
    """A loop around a fit of one epoch gives each the same number, with its evaluation."""
    is_summary = statement.defined_grain == "epoch" or any(m.split in HELD_OUT for m in statement.measures)
    is_first = len(statement) > 1 and statement["epoch"][0] in (0, 1) and is_constant(statement["epoch"])
    return is_first and is_summary and statement.trains and "step" not in statement and "run" not in statement


def _names_the_only_epoch(statement: Statement, statements: list[Statement]) -> bool:
    """As `Epoch 1/5` in a log that ends early; not `start_epoch: 0`, or a dump of arguments above the steps."""
    if not statement.has_results:
        is_first_or_planned = statement["epoch"].max() <= 1 or "epoch_total" in statement
        return is_first_or_planned and Mark.PLURAL not in statement.marks and counter_of(statement.leads[0]) == "epoch"
    if Mark.PLURAL in statement.marks and len(statement) == 1 and len(statement.measures) > MOST_CLOSING_FIGURES:
        return False
    steps = (s for s in statements if s.has_results and s.counts_steps)
    summaries = (s for s in statements if s.trains and len(s) > 2 and any(m.split in HELD_OUT for m in s.measures))
    is_closing = any("step" not in s and "epoch" not in s and s.rows[-1] < statement.rows[0] for s in summaries)
    return "step" in statement or not (is_closing or any(statement.rows[0] < other.rows[0] for other in steps))


def _unnamed_sources(statements: list[Statement], context: Context) -> list[Statement]:
    """With no word for it, epochs show as a bare count of results, or as a step count that starts over."""
    stepping = [statement for statement in statements if "step" in statement and not statement.is_restated]
    if by_epoch := _counted_in_epochs([s for s in stepping if Mark.UNNAMED_STEP in s.marks], statements):
        for statement in by_epoch:
            for name in statement.columns.keys() & {"step", "step_total"}:
                statement.columns[name.replace("step", "epoch")] = statement.columns.pop(name)
        return by_epoch
    training = [statement for statement in stepping if statement.trains]
    if training and (passes := _passes(main := max(training, key=len), context)) is not None:
        main.columns["epoch"] = _from_each_opening(main, passes, context)
        main.marks |= Mark.UNPRINTED_EPOCH
        return [main]
    # A bare count beside no result, such as a bar's, says nothing against it.
    counts_steps = any(s.has_results or Mark.UNNAMED_STEP not in s.marks for s in stepping)
    return [] if counts_steps else _alternating(statements, context)


def _counted_in_epochs(unnamed: list[Statement], statements: list[Statement]) -> list[Statement]:
    """The count goes up by one, and a label says `epoch` or the model is both trained and evaluated at every count."""
    longest = max(map(len, unnamed), default=0)
    spans = {
        s: (s["step"].min(), s["step"].max())
        for s in unnamed
        if (rises(s["step"]) and stride(s["step"]) == 1) or (longest <= 2 and s["step"].max() < LONE_EPOCH_BELOW)
    }
    # In `ep_rew_mean` the word stands for an episode.
    labels = {s: [m.label for m in s.measures if m.is_result and "rew" not in m.label.lower()] for s in spans}
    counted = {s: {kind for label in labels[s] for kind in kinds(label, "counter")} for s in spans}
    evaluated = {spans[s] for s in spans if any(m.is_result and m.split in HELD_OUT for m in s.measures)}
    trained = {spans[s] for s in spans if s.trains and counted[s] != {"step"}}
    # A run can stop between an epoch's training and its evaluation, or close with one more evaluation.
    near = {span: {(span[0], span[1] + more) for more in (-1, 0, 1)} for span in spans.values()}
    epochs = {span for span in evaluated if near[span] & trained}
    epochs |= {spans[s] for s in spans if "epoch" in counted[s] or s.defined_grain == "epoch"}
    epochs |= {spans[s] for pair in permutations(spans, 2) if _evaluates_each(*pair) for s in pair}
    epochs |= {spans[s] for s in spans if any(_has_a_pass_each(s, bar) for bar in statements if Mark.BAR in bar.marks)}
    return [s for s in spans if near[spans[s]] & epochs and counted[s] != {"step"}]


def _has_a_pass_each(count: Statement, bar: Statement) -> bool:
    """A bar runs through the same batches between each `3/100` and the next."""
    if Mark.BAR in count.marks or len(count) < 3 or "step_total" not in count or "step_total" not in bar:
        return False
    ends = bar.rows[(bar["step_total"] == bar["step_total"][0]) & (bar["step_total"] != count["step_total"][0])]
    return not bar.is_held_out and nearly_all(np.diff(np.searchsorted(ends, count.rows)) > 0)


def _evaluates_each(evaluation: Statement, training: Statement) -> bool:
    """Line by line with one count, though some launches in the file do not evaluate."""
    if not (evaluation.has_results and evaluation.is_held_out and training.trains and len(evaluation) > 2):
        return False
    above = np.searchsorted(training.rows, evaluation.rows) - 1
    return nearly_all(training["step"][above] == evaluation["step"]) and mostly(np.diff(above) == 1)


def _alternating(statements: list[Statement], context: Context) -> list[Statement]:
    """With no counter at all, training and held-out results that take turns are one epoch each."""
    results = [s for s in statements if s.has_results and len(s) > 1 and not (s.is_restated or Mark.FINAL in s.marks)]
    held_out = [len(s) for s in results if any(measure.split in HELD_OUT for measure in s.measures)]
    for statement in results:
        if statement.trains and any(0 <= len(statement) - count <= 1 for count in held_out):
            statement.columns["epoch"] = _from_each_opening(statement, np.arange(1.0, len(statement) + 1), context)
            statement.marks |= Mark.UNPRINTED_EPOCH
            return [statement]
    return []


def _from_each_opening(statement: Statement, epochs: Floats, context: Context) -> Floats:
    """Epochs that were worked out start over where the file's first line comes again, and the model starts over too."""
    firsts = np.flatnonzero(np.diff(np.searchsorted(context.opening_rows, statement.rows))) + 1
    if not 0 < len(firsts) < epochs[-1] / 2 or not returns_to_its_start(_first_result(statement), firsts):
        return epochs
    before = np.append(0, epochs[firsts] - 1)
    return np.asarray(epochs - before[np.searchsorted(firsts, np.arange(len(epochs)), "right")])


def _first_result(statement: Statement) -> Floats:
    """Else its first figure, which may be presumed to be one."""
    return max(statement.measures.items(), key=lambda figure: figure[0].is_result)[1]


def _passes(statement: Statement, context: Context) -> Floats | None:
    """Steps that start over begin the next epoch, unless the program or the model starts over too."""
    steps = statement["step"]
    starts = np.flatnonzero(np.diff(steps) < (1 if Mark.BAR in statement.marks else 0)) + 1
    if "step_total" in statement:  # loops of another length, between those of training, evaluate
        is_full = statement["step_total"] == statement["step_total"][0]
        returns = np.flatnonzero(is_full[1:] & ~is_full[:-1]) + 1
        starts = np.union1d(starts[is_full[starts]], returns) if len(returns) > 1 else starts
    starts_late = Mark.BAR not in statement.marks and (steps[starts] > steps[0]).any()  # a bar shows where it stopped
    if not len(starts) or starts_late or (context.format and context.format.steps == "global"):
        return None
    launches = np.searchsorted(context.start_rows, statement.rows, "right")
    if Mark.BATCH not in statement.marks and (launches[starts] > launches[starts - 1]).all():
        return None
    goes_further = steps[-1] > steps[: starts[-1]].max() + stride(steps)  # than any epoch before it would have
    if not statement.same_as_previous("run").all() or (
        Mark.BATCH not in statement.marks and (goes_further or returns_to_its_start(_first_result(statement), starts))
    ):
        return None
    return np.searchsorted(starts, np.arange(len(steps)), "right").astype(np.float64) + 1


def _count_from_one(sources: list[Statement], statements: list[Statement], context: Context) -> None:
    """An epoch 0 that is only evaluated is the untrained model. One script may print both `i` and `i + 1`."""
    is_fractional = any((source["epoch"] % 1).any() for source in sources)
    from_zero = [source for source in sources if source["epoch"].min() == 0 and not is_fractional]
    last = max((source["epoch"].max() for source in from_zero), default=0)
    only_evaluated = all(source.is_held_out or not source.has_results for source in from_zero) and any(
        source["epoch"].min() == 1 and len(np.unique(source["epoch"])) <= last and source["epoch"].max() <= last + 1
        for source in sources
        if source.trains and any(other.is_held_out for other in from_zero)
    )
    # Evaluations alone, from 0 to a round number of epochs.
    only_evaluated |= all(source.is_held_out for source in sources) and last > 0 and last % 10 == 0
    # Descendants of a script may count from 1 where it counted from 0. Only a resume starts at 1 otherwise.
    lowest = min(source["epoch"].min() for source in sources)
    defined = context.format.first_epoch if context.format and (lowest != 1 or context.says_resumed) else None
    if defined is None and lowest > 1 and work_done((main := max(sources, key=len))["epoch"])[0] > main["epoch"][0]:
        defined = 0  # 9, 19, 29
    if defined is None and lowest > 1 and Mark.KEYED | Mark.UNNAMED_STEP in sources[0].marks:
        defined = 0  # a tracker is handed the loop's own index
    highest = max(source["epoch"].max() for source in sources)
    is_short_of_plan = any(s["epoch_total"][-1] > highest + 1 for s in sources if "epoch_total" in s)
    if defined is None and lowest > 1 and lowest % 10 != 1 and highest % 10 == 9 and not is_short_of_plan:
        defined = 0  # resumed and done at 799: plans are round numbers of epochs, as checkpoints often are
    second_epoch_row = min((s.rows[s["epoch"] >= 1].min(initial=np.inf) for s in from_zero), default=np.inf)
    only_evaluated |= bool(from_zero) and _trains_from_epoch_one(sources, statements)
    for source in sources:
        epochs = source["epoch"]
        is_next_phase = last > 1 and all(other.rows[-1] < source.rows[0] for other in from_zero)
        has_own_count = epochs.min() == 1 and (
            source.rows[0] < second_epoch_row or epochs.max() == last + 1 or is_next_phase
        )
        has_own_count &= not any(_take_turns(source, other) for other in from_zero)
        is_behind = defined == 0 if defined is not None else bool(from_zero) and not only_evaluated
        is_behind &= not (from_zero and has_own_count)
        source.columns["in_epoch"] = np.ceil(epochs) + (is_behind and not is_fractional)
        if Mark.UNPRINTED_EPOCH not in source.marks:
            source.columns["logged_epoch"] = epochs


def _count_through_stages(sources: list[Statement], stages: Statement) -> None:
    """One model goes on through `Task 1` and `Task 2`, though each counts its epochs from the start."""
    known = timeline(sources, "in_epoch")
    epochs, stage = known["in_epoch"], stages["stage"][(np.searchsorted(stages.rows, known.rows, "right") - 1).clip(0)]
    restarts, before = np.flatnonzero(np.diff(epochs) < 0) + 1, [0.0]
    for row in restarts:
        # A later stage may have several parts. The first one again is a new start.
        is_next_part = stage[row] == stage[row - 1] and before[-1] and epochs[row] == 1
        before.append(before[-1] + epochs[row - 1] if stage[row] == stage[row - 1] + 1 or is_next_part else 0)
    for source in sources if any(before) else ():
        parts = np.searchsorted(known.rows[restarts], source.rows, "right")
        source.columns["in_epoch"] = source["in_epoch"] + np.take(before, parts)
        source.columns.pop("epoch_total", None)


def count_through_resumes(placed: list[Statement]) -> None:
    """A script may restore its step and count epochs anew. The launch above tells how many came before that step."""
    stepping = [
        s for s in placed if s.trains and Mark.GLOBAL_STEP in s.marks and {"at_step", "at_epoch"} <= {*s.columns}
    ]
    if not stepping or is_constant((main := max(stepping, key=len))["launch"]):
        return
    for earlier, later in pairwise(stretches(main["launch"])):
        steps, epochs, first = main["at_step"][earlier], main["at_epoch"][earlier], later.start
        if not (steps[0] + stride(steps) < main["at_step"][first] <= steps[-1] + stride(steps) and epochs[-1] > 1):
            continue
        pace = (epochs[-1] - epochs[0]) / (steps[-1] - steps[0])
        before = np.floor(epochs[-1] + (main["at_step"][first] - steps[-1]) * pace - main["at_epoch"][first] + 0.5)
        if (
            before > 1
            and (np.diff(main["at_step"][later]) >= 0).all()
            and main["at_epoch"][first] <= np.ceil(stride(steps) * pace) + 1
        ):
            for statement in (s for s in placed if "at_epoch" in s):
                is_later = statement["launch"] == main["launch"][first]
                statement.columns["at_epoch"] = statement["at_epoch"] + before * is_later


def _trains_from_epoch_one(sources: list[Statement], statements: list[Statement]) -> bool:
    """Held-out results come before the first line of epoch 1, and those of training in every epoch from there."""
    row = min(source.rows[source["epoch"] >= 1].min(initial=np.inf) for source in sources)
    training = [s for s in statements if s.trains and len(s) > 1]
    is_evaluated = any(s.has_results and s.is_held_out and s.rows[0] < row for s in statements)
    last = max(source["epoch"].max() for source in sources)
    return is_evaluated and all(s.rows[0] >= row for s in training) and any(len(s) >= last for s in training)


def _take_turns(one: Statement, other: Statement) -> bool:
    """Two forms of an epoch's line, such as with and without its evaluation, share one count."""
    shares_a_result = any(measure.is_result and measure in other.measures for measure in one.measures)
    are_alike = shares_a_result and one.trains and ("step" in one) == ("step" in other)
    fill_each_other = len(one) > 1 and _counts_by_one(timeline([one, other], "epoch")["epoch"])
    return (are_alike or fill_each_other) and not np.isin(one["epoch"], other["epoch"]).any()


def _counts_by_one(epochs: Floats) -> bool:
    """But for where a launch starts over."""
    return bool(((np.diff(epochs) == 1) | (epochs[1:] == epochs[0])).all())


def _stands_above_its_epoch(statement: Statement, epoch_rows: Floats, has_headings: bool) -> bool:
    """As batch lines do when only the closing summary names the epoch."""
    if statement.rows[0] >= epoch_rows[0] or not statement.measures:
        return False
    if statement.is_held_out and has_headings:
        return False  # the untrained model's evaluation
    return bool(statement.rows[-1] <= epoch_rows[-1] or not (has_headings or statement.is_held_out))


def _fills_from_above(statement: Statement, known: Statement, blocks: Floats) -> bool:
    """Only the first epoch is announced, and the others are named as they end."""
    if not (statement.trains and len(statement) > 2 and known.rows[0] < statement.rows[0]):
        return False
    below = np.searchsorted(known.rows, statement.rows)
    shares_the_first = blocks[below[0] - 1] == blocks[below[1] - 1]
    return bool(shares_the_first and below[-1] < len(known) and (np.diff(blocks[below]) > 0).all())


def epochs_completed(in_epoch: Floats, done: Floats | None, is_closed: bool) -> Floats:
    """At each of one launch's rows. An epoch ends at its last row; `done` is the work done so far, if that is known.

    The last epoch is under way if it is shorter than the one before. If it is the only one, and nothing `is_closed`
    it, no more than the epochs before it are known to be complete.
    """
    if done is None or (np.diff(done) < 0).any() or (np.diff(in_epoch) < 0).any():
        in_order = np.cumsum(np.diff(in_epoch, prepend=in_epoch[0] - 1) != 0).astype(float)
        counted = epochs_completed(in_order, np.arange(1.0, len(in_epoch) + 1), is_closed)
        return np.asarray(counted + in_epoch - in_order).clip(0)
    is_end = is_last_of_its_kind(np.diff(in_epoch) > 0)
    ends, end_work, interval = in_epoch[is_end], done[is_end], stride(done)
    if len(ends) == 1 and not is_closed:
        return (in_epoch - 1).clip(0)
    start = max(0.0, min(done[0] - interval, end_work[0] - end_work[0] / max(ends[0], 1.0)))
    lengths = np.diff(end_work, prepend=start) / np.diff(ends, prepend=ends[0] - 1)
    if len(ends) > 1:
        # Unless epochs end on logged steps, their lengths seem to differ by the logging interval.
        slack = 0 if len(ends) > 2 and is_constant(lengths[:-1]) else interval
        if lengths[-1] < lengths[-2] - slack:
            end_work[-1] = end_work[-2] + (ends[-1] - ends[-2]) * lengths[-2]
    completed: Floats = np.interp(done, np.append(start, end_work), np.append(ends[0] - 1, ends))
    return np.maximum(completed, in_epoch - 1).clip(0)


def has_fractions(statement: Statement) -> bool:
    return "epoch" in statement and not is_whole(np.abs(statement["epoch"]))
