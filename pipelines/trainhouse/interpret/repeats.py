"""Which records give again what others gave: other ranks' copies, mentions of a result, a block printed twice."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from trainhouse.interpret.motion import Mask, is_constant, is_whole, mostly
from trainhouse.interpret.statements import HELD_OUT, Mark, Statement
from trainhouse.records import Floats
from trainhouse.vocabulary import is_only_a_split, kinds

# With two ranks half of all records are copies, less the odd line that one of them lost.
HABITUAL_COPIES = 0.4
FEWEST_LATE_COPIES = 10
MOST_ROWS_OF_A_RANK = 3  # such as its loss, and then its time
# A script shows its few best epochs again. More figures than this, with no clock, may be a rerun with the same seed.
MOST_RECALLED = 10
FEWEST_BEYOND_CHANCE = 3  # of many short runs, some begin with the same rounded figures


def without_copies(statement: Statement) -> Statement:
    """Several ranks, or a logger with two handlers, write each record more than once."""
    if len(statement) < 2 or not statement.measures:
        return statement
    if "rank" in statement and not np.isnan(statement["rank"]).any():
        statement = _of_lowest_rank(statement)
    # A finished bar, `25/25 [00:30]`, may read the same in every epoch.
    is_counted = "epoch" in statement or statement.counts_steps
    is_same_place = statement.same_as_previous("epoch", "at_epoch", "step", "lead" if len(statement.leads) > 1 else "")
    is_same_place &= is_counted | (np.diff(statement.rows) == 1)
    if not is_same_place.any():
        return statement
    same = {m: (v[1:] == v[:-1]) | np.isnan(v[1:]) for m, v in statement.measures.items()}
    is_copy = is_same_place & np.all(list(same.values()), axis=0)
    # Each rank has a loss of its own, but all stand at one step, or evaluate one model.
    if statement.counts_steps and statement.trains:
        is_copy |= is_same_place & (np.diff(statement.rows) <= (MOST_ROWS_OF_A_RANK if "epoch" in statement else 1))
    for measure, is_same in same.items() if statement.defined_grain != "epoch" else ():
        if measure.is_result and measure.split in HELD_OUT and statement.trains and is_same[is_same_place].all():
            is_close = np.diff(statement.rows) == 1
            is_copy |= is_same_place & is_close & (len(statement) <= 8 * np.count_nonzero(~is_same_place) + 8)
    # A script that adds a handler for each of its runs takes up the habit late.
    late = is_copy.argmax() if is_copy.sum() >= FEWEST_LATE_COPIES and not is_copy[-3:].all() else 0
    is_habit = is_copy.sum() >= HABITUAL_COPIES * (len(statement) - late)
    is_habit &= is_counted or is_copy[0]  # else a rounded figure has reached a plateau
    is_habit |= bool(statement.counts_steps and statement.defined_grain) or Mark.BAR in statement.marks
    return statement.take(np.append(True, ~is_copy)) if is_habit else statement


def _of_lowest_rank(statement: Statement) -> Statement:
    """A rank that only speaks up after it has ended, or before it began, is of another launch."""
    ranks = statement["rank"]
    first, last = np.flatnonzero(ranks == ranks.min())[[0, -1]]
    is_beside = np.isin(ranks, ranks[first : last + 1] if last > first else ranks) & (ranks != ranks.min())
    return statement.take(~is_beside)


def mark_restatements(statements: list[Statement]) -> None:
    """An occasional line that gives again the result beside it restates it, in whatever language."""
    if not any(s.has_results and len(s) > 1 and not s.is_restated for s in statements):
        for statement in statements:
            statement.marks &= ~Mark.ACTION  # `Saved epoch 3, loss 0.2` is all there is
    results = [s for s in statements if s.has_results and not s.is_restated and "step" not in s]
    for statement in results:
        regular = (other for other in results if len(other) > len(statement) + 1)
        if "epoch" not in statement and any(_restates(statement, other) for other in regular):
            statement.marks |= Mark.ACTION


def name_by_mentions(statements: list[Statement]) -> None:
    """`Train: 3.4 | Val: 3.2` are losses if `Best val loss: 3.2` follows."""
    mentions = [(s, m, v) for s in statements if s.is_restated for m, v in s.measures.items() if not is_whole(v)]
    for statement in statements if mentions else ():
        bare = [measure for measure in statement.measures if is_only_a_split(measure.label)]
        named = {
            quantity
            for other, mention, values in (mentions if bare else ())
            for quantity in kinds(mention.label, "quantity")
            if quantity in ("loss", "accuracy")
            and any(np.isin(values, statement.measures[measure]).all() for measure in bare if other is not statement)
        }
        if len(named) == 1:
            labels = {measure: replace(measure, label=f"{measure.label} {min(named)}") for measure in bare}
            statement.measures = {labels.get(measure, measure): v for measure, v in statement.measures.items()}


def _restates(statement: Statement, other: Statement) -> bool:
    below = np.searchsorted(other.rows, statement.rows).clip(1, len(other) - 1)
    return any(
        ((values == given[below]) | (values == given[below - 1])).all() and not is_whole(values)
        for own, values in statement.measures.items()
        for measure, given in other.measures.items()
        if measure.is_result and own.split in (None, measure.split) and own.quantity in (None, measure.quantity)
    )


def repeated_blocks(counted: list[Statement], starts: Floats) -> Iterator[tuple[float, float]]:
    """Stretches of rows that say nothing new. A rerun repeats values, but never a clock."""
    rows = np.concatenate([s.rows for s in counted])
    in_order = np.append(np.sort(rows), np.inf)
    starts = in_order[np.searchsorted(in_order, starts)]  # a start may be a banner above its first record
    originals = {statement: _originals(statement) for statement in counted}
    new_rows = np.unique(rows[np.concatenate([found == np.arange(len(found)) for found in originals.values()])])
    old_rows, ends = np.setdiff1d(rows, new_rows), np.append(starts, np.inf)
    next_new, firsts, sizes = np.unique(np.searchsorted(new_rows, old_rows), return_index=True, return_counts=True)
    is_candidate = (sizes > 1) | np.isin(old_rows[firsts], starts)
    for start, stop in zip(
        old_rows[firsts][is_candidate], np.append(new_rows, np.inf)[next_new][is_candidate], strict=True
    ):
        closes_a_launch = start in starts and stop in ends
        block = [s.take(own) for s in counted if len(own := np.flatnonzero((s.rows >= start) & (s.rows < stop)))]
        is_timed = any("timestamp" in s for s in block) or any(
            m.is_time and not is_constant(values)
            for s in counted
            if s.rows[-1] >= start
            for m, values in s.measures.items()
        )
        from_the_start = any(
            s.rows[0] < start and _place(s, start) == _place(s, -1) for s in counted if s.rows[-1] >= start
        )
        length, rows_of_block = max(map(len, block)), {row for s in block for row in s.rows[:2]}
        is_beyond_chance = length >= FEWEST_BEYOND_CHANCE or (len(rows_of_block) > 1 and not from_the_start)
        # Amid runs that are much alike, a few records may equal an earlier run's and still be in their place.
        goes_back = ((start <= starts) & (starts < stop)).any() or all(_stands_still(s, start, stop) for s in counted)
        is_beyond_chance &= bool(goes_back)
        is_recalled = closes_a_launch and not from_the_start and length <= MOST_RECALLED
        # Among a hundred runs, each record of one may equal that of some other. A copy repeats them in their order.
        strides = np.concatenate([np.diff(originals[s][(s.rows >= start) & (s.rows < stop)]) for s in counted])
        is_copy = not mostly((strides < 0) | (strides > 1))
        if is_recalled or (is_timed and is_copy and (closes_a_launch or is_beyond_chance)):
            yield start, stop


def _stands_still(statement: Statement, start: float, stop: float) -> bool:
    first, end = np.searchsorted(statement.rows, [start, stop])
    return bool(statement.same_as_previous("in_epoch", "step")[max(first - 1, 0) : max(end - 1, 0)].all())


def _place(statement: Statement, row: float) -> list[float]:
    index = np.searchsorted(statement.rows, row)
    return [statement[name][index] for name in ("in_epoch", "step") if name in statement]


def _originals(statement: Statement) -> Mask:
    """For each record, the index of the first that is equal to it."""
    columns = [statement[name] for name in ("in_epoch", "step", "timestamp") if name in statement]
    figures = list(statement.measures.values())
    if all(map(is_constant, figures)):
        return np.arange(len(statement))
    digest = np.zeros(len(statement), np.uint64)
    for column in (*columns, *figures):
        digest = (digest ^ (digest >> 29)) * np.uint64(0x9E3779B97F4A7C15) + column.astype(np.float64).view(np.uint64)
    _, firsts, kind = np.unique(digest, return_index=True, return_inverse=True)
    return firsts[kind]


def without_blocks(statement: Statement, blocks: list[tuple[float, float]]) -> list[Statement]:
    """A single record shown again stays as a mention: it says which epoch was kept."""
    is_repeat = np.searchsorted(np.ravel(blocks), statement.rows, "right") % 2 == 1
    mentions = [replace(s, marks=s.marks | Mark.ACTION) for s in statement.where(is_repeat) if len(s) == 1]
    return statement.where(~is_repeat) + mentions
