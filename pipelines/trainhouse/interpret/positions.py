"""Where each record stands on the step and epoch axes, and what stretch its figures describe."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from trainhouse.interpret.epochs import epochs_completed, has_fractions
from trainhouse.interpret.motion import (
    Mask,
    is_constant,
    is_last_of_its_kind,
    is_whole,
    mostly,
    nearly_all,
    stretches,
    stride,
    work_done,
)
from trainhouse.interpret.passes import is_finished
from trainhouse.interpret.statements import Context, Mark, Statement, rows_of, timeline
from trainhouse.records import Floats
from trainhouse.vocabulary import understand

FEWEST_UNCOUNTED_RECORDS = 3  # fewer figures with nothing to place them are results, not a curve
FEWEST_BATCHES = 8  # fewer losses below the only epoch's heading may be those of a few closing checks
MOST_ROWS_OF_A_STEP = 40
# Skipped updates make epochs a little unequal. One that is shorter by more than this was cut off.
EPOCH_SHORTFALL = 0.1
PLACE = ("launch", "at_step", "at_epoch", "in_epoch", "end_step")


@dataclass(frozen=True)
class Surroundings:
    pace: Statement | None
    """The records that say how far training has come."""
    counted: Statement | None
    """All that have a counter."""
    training: Floats
    of_only_epoch: list[Statement]
    """Where the log has one epoch, the statements that may be its summary."""


def with_positions(statements: list[Statement], context: Context) -> list[Statement]:
    """Add `at_step` and `at_epoch`, and set each statement's grain. Returns those that have figures."""
    figures = [statement for statement in statements if not statement.is_partial]
    stepping = [s for s in figures if "step" in s and not s.is_restated]
    _close_only_epoch(stepping)
    summaries = [s for s in figures if s.has_results and "block" in s and not s.is_restated and _is_once_an_epoch(s)]
    closed = np.concatenate([np.empty(0), *(s["block"] for s in summaries if len(s) > 1 or _sums_up(s, stepping))])
    for statement in stepping:
        _place_by_own_steps(statement, closed, context, _trains_on_after(statement, stepping))
    _spread_by_steps([s for s in stepping if Mark.GLOBAL_STEP in s.marks], closed)
    for statement in stepping:
        _borrow_grain(statement, stepping)
    with_results = [s for s in figures if s.has_results and not s.is_restated]
    result_rows = cache(lambda: timeline(with_results, "launch") if with_results else None)
    has_global_steps = any(s.trains and Mark.GLOBAL_STEP in s.marks for s in stepping)
    for statement in stepping:
        is_of_training = statement.has_results or "epoch" in statement or Mark.KEYED in statement.marks
        counts_apart = has_global_steps and not statement.marks & (Mark.GLOBAL_STEP | Mark.BAR)
        if not is_of_training and (counts_apart or not _recurs(statement, result_rows())):
            statement.grain = "run"  # the steps of something else, such as preparing the data
    counted = [s for s in figures if "epoch" in s or (s in stepping and s.counts_steps and s.grain != "run")]
    has_one_epoch = all(statement["block"].max() <= 0 for statement in figures if "block" in statement)
    around = Surroundings(
        _pace(stepping),
        timeline(counted, "launch") if counted else None,
        rows_of(s for s in figures if s.trains and (s in stepping or "epoch" in s)),
        [s for s in figures if has_one_epoch and "block" in s and s["block"][-1] == 0 and _sums_up(s, stepping)],
    )
    for statement in figures:
        if statement.measures and statement not in stepping:
            _place_by_neighbours(statement, around, closed)
        statement.grain = statement.defined_grain or statement.grain
    return [
        part for statement in figures if statement.measures for part in _with_edges_apart(statement, figures, around)
    ]


def _is_once_an_epoch(statement: Statement) -> bool:
    """Allowing for an opening and a closing evaluation, which repeat a launch's first and last epoch."""
    repeats = statement.same_as_previous("launch", "block")
    is_edge = is_last_of_its_kind(np.diff(statement["launch"])[1:] != 0)[: len(repeats)]
    is_edge[:1] |= statement.is_held_out and len(repeats) > 1
    return nearly_all(~repeats[~is_edge]) if (~is_edge).any() else not repeats.all() or not len(repeats)


def _close_only_epoch(stepping: list[Statement]) -> None:
    """A logger's only evaluation, at the last step of its only epoch, ends that epoch."""
    keyed = [s for s in stepping if Mark.KEYED in s.marks and "in_epoch" in s and not s.defined_grain]
    if keyed and all(is_constant(s["in_epoch"]) and not has_fractions(s) for s in keyed if "epoch" in s):
        last = max((s["step"][-1] for s in keyed if s.has_results), default=None)
        closing = [s for s in keyed if len(s) == 1 and s["step"][0] == last]
        results = [s for s in closing if s.has_results]
        for statement in closing if not all(s.trains for s in results) or len(results) > 1 else ():
            statement.defined_grain = "epoch"


def _sums_up(statement: Statement, stepping: list[Statement]) -> bool:
    """Whether lines that no counter places are an epoch's summary, and neither settings nor stray text."""
    if statement in stepping or "epoch" in statement or Mark.KEYED in statement.marks or statement.defined_grain:
        return statement not in stepping or statement.defined_grain == "epoch"
    steps = [s.rows[0] for s in stepping if s.trains and (s.counts_steps or "step_total" in s)]
    results = [(m, values) for m, values in statement.measures.items() if m.is_result]
    has_figures = any(m.is_percent or m.quantity == "accuracy" or not is_whole(values) for m, values in results)
    if not steps:
        return has_figures or not results or len(statement) > 1
    return has_figures and statement.rows[0] > min(steps) and not _is_a_message(statement)


def _is_a_message(statement: Statement) -> bool:
    """A line that comes once and only mentions a metric's word, as `Error loading the item 87` does."""
    if len(statement) > 1 or statement.split or statement.defined_grain or Mark.KEYED in statement.marks:
        return False
    results = [understand(measure.label) for measure in statement.measures if measure.is_result]
    return "epoch" not in statement and bool(results) and all(meaning.extra_words > 1 for meaning in results)


def _trains_on_after(statement: Statement, stepping: list[Statement]) -> bool:
    """Whether its evaluations of a trained model are often followed by more steps of the same epoch."""
    main = max((s for s in stepping if s.trains and "in_epoch" in s), key=len, default=None)
    if not (main and statement.is_held_out):
        return False
    last = np.searchsorted(main["block"], statement["block"], "right") - 1
    is_later = (main.rows[last] > statement.rows) & (main["step"][last] > statement["step"] + 1)
    goes_on = is_later & (main["block"][last] == statement["block"]) & (main["launch"][last] == statement["launch"])
    is_trained = (statement.rows > main.rows[0]) & (statement["step"] > 0)
    return is_trained.any() and not nearly_all(~goes_on[is_trained])


def _place_by_own_steps(statement: Statement, closed: Floats, context: Context, is_mid_epoch: bool) -> None:
    steps, columns = statement["step"], statement.columns
    counts_updates = Mark.SAMPLES not in statement.marks
    statement.grain = "step"
    if "in_epoch" not in statement:
        is_lone = Mark.UNNAMED_STEP in statement.marks and not statement.same_as_previous("launch").any()
        statement.grain = "run" if is_lone and not (context.is_training or statement.is_training_bar) else "step"
        columns |= {"at_step": steps} if counts_updates else {}
        return
    epochs, totals = statement["in_epoch"], columns.get("step_total")
    across = np.diff(steps)[np.diff(epochs) > 0]
    defined = context.format.steps if context.format else None
    is_global = mostly(across > 0) if len(across) else totals is None or steps[0] > totals[0]
    is_global = is_global if defined is None else defined == "global"
    done = work_done(steps) if counts_updates else steps
    if is_global:
        columns |= {"at_step": steps} if counts_updates else {}
        statement.marks |= Mark.GLOBAL_STEP
    elif totals is None and len(steps) > 1 and stride(steps) == 1 and len(across):
        totals = np.full(len(steps), done.max())
    if not is_global and totals is not None and counts_updates and not statement.is_held_out:
        columns["at_step"] = _steps_before(epochs, totals, statement["launch"]) + np.minimum(done, totals)
        columns["end_step"] = columns["at_step"] - np.minimum(done, totals) + totals
    ends_epoch = not is_mid_epoch if is_global else (np.median(steps) > 1 if totals is None else mostly(done >= totals))
    if has_fractions(statement):
        columns["at_epoch"] = statement["epoch"]
    elif "batch" in statement:
        columns["at_epoch"] = epochs - 1 + (statement["batch"] / statement["batch_total"].clip(1)).clip(0, 1)
    elif statement.defined_grain == "epoch" or (
        _is_once_an_epoch(statement)
        and ends_epoch
        and (len(across) or totals is not None)
        and not statement.defined_grain
    ):
        statement.grain, columns["at_epoch"] = "epoch", _whole_epochs(statement) if is_global else epochs
    elif totals is not None and not is_global:
        columns["at_epoch"] = epochs - 1 + (done / totals.clip(1)).clip(0, 1)
        columns["ends_epoch"] = is_finished(statement).astype(float) if "step_total" in statement else done / totals
    elif not is_global:
        columns["at_epoch"] = _spread(statement, None, closed)
        # A launch that stayed in one epoch has come as far as the other launches' epochs show.
        for rows in stretches(statement["launch"]) if len(across) else ():
            if is_constant(epochs[rows]) and statement["block"][rows][-1] not in closed:
                columns["at_epoch"][rows] = epochs[rows] - 1 + done[rows] / done.max()


def _steps_before(epochs: Floats, totals: Floats, launches: Floats) -> Floats:
    """Epochs may differ in length. Those that the log does not show are taken to be as long as the next one."""
    before = np.empty(len(epochs))
    for rows in stretches(launches):
        advances = np.diff(epochs[rows], prepend=0)
        previous = np.append(0, totals[rows][:-1])
        before[rows] = np.cumsum(np.where(advances > 0, previous + (advances - 1) * totals[rows], 0))
    return before


def _whole_epochs(statement: Statement) -> Floats:
    """A limit on the steps ends an epoch early, and its summary is logged all the same."""
    epochs, steps = statement["in_epoch"].copy(), statement["step"]
    if len(steps) > 2 and epochs[-1] - epochs[-2] == epochs[-2] - epochs[-3] == 1 and steps[-2] > steps[-3]:
        share = (steps[-1] - steps[-2]) / (steps[-2] - steps[-3])
        is_steady = np.ptp(np.diff(steps[:-1])[-3:]) <= EPOCH_SHORTFALL * (steps[-2] - steps[-3])
        if is_steady and 1 / (steps[-2] - steps[-3]) < share < 1 - EPOCH_SHORTFALL:
            epochs[-1] += share - 1
    return epochs


def _spread(statement: Statement, done: Floats | None, closed: Floats) -> Floats:
    parts = (
        epochs_completed(
            statement["in_epoch"][rows], None if done is None else done[rows], statement["block"][rows][-1] in closed
        )
        for rows in stretches(statement["launch"])
    )
    return np.concatenate(list(parts))


def _spread_by_steps(statements: list[Statement], closed: Floats) -> None:
    """An epoch ends at the last global step that any statement has logged in it."""
    sources = [statement for statement in statements if "epoch" in statement]
    joint = timeline(sources, "launch", "step", "in_epoch", "block") if sources else None
    if joint and ((np.diff(joint["step"]) < 0) & joint.same_as_previous("launch")).any():
        joint = None
    completed = _spread(joint, work_done(joint["step"]), closed) if joint else np.empty(0)
    for statement in (statement for statement in statements if "at_epoch" not in statement):
        steps, at = statement["step"], np.full(len(statement), np.nan)
        for rows in stretches(statement["launch"]) if joint else ():
            if joint and (own := joint["launch"] == statement["launch"][rows][0]).any():
                known, epochs = joint["step"][own], completed[own]
                at[rows] = np.interp(
                    steps[rows],
                    np.append(known[0] - stride(known), known),
                    np.append(max(0, np.ceil(epochs[0]) - 1), epochs),
                )
        statement.columns["at_epoch"] = at if joint else _spread(statement, work_done(steps), closed)


def _borrow_grain(statement: Statement, stepping: list[Statement]) -> None:
    """A rare form of a statement has the grain of the usual one."""
    for other in stepping if "in_epoch" in statement and Mark.KEYED not in statement.marks else ():
        shares_a_result = any(measure.is_result and measure in other.measures for measure in statement.measures)
        if not shares_a_result or other.grain == statement.grain:
            continue
        if other.grain == "epoch" and "epoch" in statement and _is_once_an_epoch(statement):
            # The first evaluation has no best value to print yet.
            if not np.isin(statement["block"], other["block"]).any():
                statement.grain, statement.columns["at_epoch"] = "epoch", statement["in_epoch"]
        elif other.measures.keys() < statement.measures.keys() and other.leads == statement.leads:
            # An epoch's last step line has the evaluation appended.
            have_steps = "at_step" in statement and "at_step" in other
            if have_steps and not np.isin(statement["at_step"], other["at_step"]).any():
                statement.grain = other.grain


def _pace(stepping: list[Statement]) -> Statement | None:
    """The records of the main step counter, and any that share its steps."""
    counting = [s for s in stepping if s.grain != "run" and (s.has_results or s.names_its_steps)]
    if not counting:
        return None
    main = max(counting, key=lambda s: (not s.is_held_out, s.has_results, len(s)))
    # The other forms of its line, such as the first, have its counters.
    kind = Mark.UNNAMED_STEP | Mark.GLOBAL_STEP | Mark.SAMPLES
    sharing = [
        s
        for s in counting
        if s.marks & kind == main.marks & kind
        and (s is main or s["step"].max() <= 2 * main["step"].max())
        and (s.trains or "in_epoch" not in s or s is main)
    ]
    return timeline(sharing, *PLACE, "ends_epoch")


def _place_by_neighbours(statement: Statement, around: Surroundings, closed: Floats) -> None:
    columns, pace = statement.columns, around.pace
    is_of_only_epoch = statement in around.of_only_epoch and Mark.FINAL not in statement.marks
    recurs = _recurs(statement, around.counted) or is_of_only_epoch
    above = _above(statement, pace) if pace else None
    if (
        statement.is_restated
        or _is_a_message(statement)
        or not (recurs or "epoch" in statement or statement.defined_grain)
    ):
        statement.grain = "run"
    elif has_fractions(statement):
        statement.grain, columns["at_epoch"] = "step", statement["epoch"]
    elif "in_epoch" in statement and _is_once_an_epoch(statement) and not _is_in_mid_epoch(statement, pace, above):
        statement.grain, columns["at_epoch"] = "epoch", _epochs_closed(statement, around.training, pace)
        if "epoch_steps" in statement:
            lengths = statement["epoch_steps"]
            columns["at_step"] = _steps_before(statement["in_epoch"], lengths, statement["launch"]) + lengths
        elif pace and "end_step" in pace and above is not None:
            is_own = (above >= 0) & (pace["in_epoch"][above] == columns["at_epoch"])
            columns["at_step"] = np.where(is_own, pace["end_step"][above], np.nan)
    elif pace and above is not None and (statement.defined_grain or not mostly(np.diff(above) == 0)):
        has_row_above = (above >= 0) & (pace["launch"][above] == statement["launch"])
        statement.grain = "step"
        columns |= {
            name: np.where(has_row_above, pace[name][above], 0) for name in ("at_step", "at_epoch") if name in pace
        }
        columns |= {} if statement.has_results else {"is_placed": has_row_above.astype(float)}
    elif "in_epoch" in statement:
        is_spread = (
            "epoch" in statement
            or (statement.has_results and statement["block"].max() > max(0, statement["block"].min()))
            or _fills_only_epoch(statement)
        )
        statement.grain, columns["at_epoch"] = "step" if is_spread else "run", _spread(statement, None, closed)
    else:
        is_curve = len(statement) >= FEWEST_UNCOUNTED_RECORDS or (Mark.KEYED in statement.marks and len(statement) > 1)
        statement.grain = "step" if is_curve and (not pace or Mark.KEYED in statement.marks) else "run"


def _fills_only_epoch(statement: Statement) -> bool:
    is_training_loss = statement.trains and statement.has_loss
    return is_training_loss and len(statement) >= FEWEST_BATCHES and bool((statement["block"] == 0).all())


def _above(statement: Statement, pace: Statement) -> Mask:
    """The index of the step line that each row belongs to."""
    above = np.searchsorted(pace.rows, statement.rows, "right") - 1
    if above[0] < 0 and above[-1] < len(pace) - 1 and not (statement.is_held_out or statement.defined_grain):
        above += 1  # it is printed just ahead of its step's line
    return above


def _is_in_mid_epoch(statement: Statement, pace: Statement | None, above: Mask) -> bool:
    """An evaluation every so many steps may come about once an epoch; training then goes on in the same one."""
    if pace is None or ("epoch" in statement and not statement.is_held_out):
        return False
    if not statement.has_results and len(statement) > 1:
        return False
    below = (above + 1).clip(0, len(pace) - 1)
    goes_on = (below > above) & (above >= 0) & (pace["in_epoch"][below] == pace["in_epoch"][above])
    return mostly(goes_on & (pace["in_epoch"][above] == statement["in_epoch"]))


def _epochs_closed(statement: Statement, training: Floats, pace: Statement | None) -> Floats:
    """An evaluation before its launch has trained stands where the launch begins."""
    logged = statement.columns.get("logged_epoch", statement["in_epoch"])
    epochs = np.where(logged % 1 > 0, logged, statement["in_epoch"])  # below `epoch = 0.52`
    if statement.is_held_out and len(training) and ("epoch" not in statement or pace):
        for rows in stretches(statement["launch"]):
            first = rows.start
            following = np.searchsorted(pace.rows, statement.rows[first]) if pace else 0
            if pace and following < len(pace) and pace["launch"][following] == statement["launch"][first]:
                if following == 0 or pace["launch"][following - 1] != pace["launch"][following]:
                    epochs[first] = pace["in_epoch"][following] - 1
            elif first and len(epochs) > first + 1 and epochs[first] > epochs[first + 1]:
                epochs[first] = epochs[first + 1] - 1
    return epochs


def _recurs(statement: Statement, counted: Statement | None) -> bool:
    """Whether it is written while training goes on, and not only before or after."""
    launches = statement["launch"]
    if counted is None:
        return bool((np.diff(launches) == 0).any())
    below = np.searchsorted(counted.rows, statement.rows)
    around = np.concatenate([[-1], counted["launch"], [-1]])
    is_inside = (around[below] == launches) & (around[below + 1] == launches)
    return bool(is_inside.sum() >= (1 + np.count_nonzero(np.diff(launches))) / 2)


def _with_edges_apart(statement: Statement, statements: list[Statement], around: Surroundings) -> list[Statement]:
    """The evaluation routine is often called before the first epoch, and once more after the last."""
    if "is_placed" in statement:  # a time from before the first step is no step's
        return statement.where(statement["is_placed"] > 0)
    if (
        statement.grain == "run"
        or "in_epoch" not in statement
        or not (statement.grain == "epoch" or statement.is_held_out)
    ):
        return [statement]
    is_last = is_last_of_its_kind(np.diff(statement["launch"]) != 0)
    is_again = np.append(False, statement.same_as_previous("launch", "at_epoch"))
    opens = statement.is_held_out and len(around.training) and statement.rows[0] < around.training[0]
    if opens and statement.grain == "epoch" and len(statement) > 2 and is_again[1]:
        statement["at_epoch"][0], is_again[1] = statement["at_epoch"][0] - 1, False
    closing = is_last & is_again & (statement.grain == "epoch") & (len(statement) > 2)
    trained = [s for s in statements if s.trains and "epoch" in s]
    if statement.is_held_out and "epoch" in statement and trained:
        # Training shows in every epoch that was evaluated, but for the one after its last.
        epochs = np.unique(np.concatenate([s["in_epoch"] for s in trained]))
        is_trained = np.isin(statement["in_epoch"], epochs) | (statement["in_epoch"] == 0)
        closing[-1] |= (
            statement["in_epoch"][-1] > epochs[-1]
            and is_trained[:-1].all()
            and around.training[-1] < statement.rows[-1]
        )
    results = [
        replace(part, grain="run", columns={**part.columns, "at_epoch": part.rows * np.nan})
        for part in statement.where(closing)
    ]
    return statement.where(~closing) + results


def without_start_up(launch: list[Statement]) -> list[Statement]:
    """Figures printed as a launch starts up belong to no step or epoch of the launch before."""
    last_row = max((s.rows[-1] for s in launch if s.has_results or "epoch" in s or "step" in s), default=np.inf)

    def is_own(s: Statement) -> Mask:
        if s.grain == "epoch" and "at_epoch" in s and not s.has_results and len(s) > 1:
            return np.append(~(s["at_epoch"][0] > s["at_epoch"][1]), np.ones(len(s) - 1, bool))
        return s.rows <= (last_row + MOST_ROWS_OF_A_STEP if s.grain == "step" else np.inf)

    return [part for s in launch for part in s.where(is_own(s))]


def without_opened_epoch(launch: list[Statement]) -> list[Statement]:
    """What is printed as an epoch begins, such as its learning rate or a bar that broke off, does not complete it."""
    ends = [s["at_epoch"][-1] for s in launch if s.has_results and s.grain != "run" and "at_epoch" in s]
    finished = [s.take([-1]) for s in launch if s.trains and "ends_epoch" in s and s["ends_epoch"][-1] >= 1]

    def is_opened(s: Statement) -> bool:
        if any(last.rows[0] < s.rows[-1] and last["in_epoch"][0] == s["in_epoch"][-1] for last in finished):
            return False
        is_broken_off = "bar_done" in s and "step_total" in s and s["bar_done"][-1] < s["step_total"][-1]
        is_setting = s.measures and not s.has_results and (is_broken_off or not any(m.is_time for m in s.measures))
        return bool(is_setting and s.grain == "epoch" and s["at_epoch"][-1] == np.floor(max(ends)) + 1)

    return [part for s in launch for part in (s.where(s.rows < s.rows[-1]) if ends and is_opened(s) else [s])]
