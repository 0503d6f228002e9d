"""Where the script was started again."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import permutations

import numpy as np

from trainhouse.interpret.epochs import has_fractions
from trainhouse.interpret.motion import NEARLY_ALL, Mask, counts_evenly, is_constant, mostly, stretches
from trainhouse.interpret.repeats import repeated_blocks, without_blocks
from trainhouse.interpret.statements import Context, Mark, Statement, rows_of, timeline
from trainhouse.records import Floats

MOST_WORDINGS = 20  # compared in pairs
FEWEST_EPOCHS_TO_SHOW_A_HABIT = 4
RARE_ONE_IN = 200  # a step that comes twice more often than this is printed again by an evaluation
RESET_BELOW = 0.9  # a clock that the system corrected goes back by less
RESUME_SECONDS, RESUME_OVER_USUAL_GAP = 300, 10
MOST_CLOSING_EVALUATIONS = 2  # of the last model and the best, or of the validation and the test set
START_UP_LINES = 5  # a start prints more than this


@dataclass(frozen=True)
class Progress:
    """How far training had come at some rows of a file. Only positions on one axis compare."""

    rows: Floats
    positions: Floats
    axis: str = ""


def restart_rows(counters: Sequence[Progress], banners: Floats) -> Floats:
    """The banners, and the first row of each launch that shows itself only by a counter going back."""
    drops = [
        (counter.rows[index + 1], counter.rows[index], counter.axis, counter.positions[index + 1])
        for counter in counters
        for index in np.flatnonzero(counter.positions[1:] < counter.positions[:-1])
    ]
    cuts: list[float] = []
    for row, row_before, axis, position in sorted(drops):
        has_banner = np.searchsorted(banners, row, "right") > np.searchsorted(banners, row_before, "right")
        if not has_banner and not (cuts and cuts[-1] > row_before):
            # Rows just above may already belong to the new launch, such as its evaluation at step 0.
            between = (
                (c, slice(*np.searchsorted(c.rows, [row_before + 0.5, row]))) for c in counters if c.axis == axis
            )
            cuts.append(min(c.rows[rows][c.positions[rows] <= position].min(initial=row) for c, rows in between))
    return np.union1d(banners, cuts)


def with_launches(statements: list[Statement], context: Context) -> list[Statement]:
    """Add `launch`. One ends where a counter of the results goes back, or an epoch, a plan or a banner comes anew."""
    for statement in statements:
        if _starts_over_in_most_epochs(statement):
            del statement.columns["step"]
    counted = [] if context.is_one_launch else _counted(statements)
    headings = np.union1d(_folds(statements, counted), _first_epochs_again(statements, counted))
    starts = _starts(counted, context, headings)
    # In a table the clock's column may be filled in other rows than the results'.
    clocks = [
        s for s in statements if Mark.KEYED in s.marks and not s.has_results and any(m.is_time for m in s.measures)
    ]
    compared = ([s for s in counted if s.has_results] or counted) + clocks
    if len(starts) and (blocks := list(repeated_blocks(compared, _without_idle_starts([], counted, starts)[1]))):
        statements = [part for statement in statements for part in without_blocks(statement, blocks)]
        counted = _counted(statements)
        starts = _starts(counted, context, headings)
    statements, starts = _without_idle_starts(statements, counted, starts)
    statements, starts = _with_closing_evaluations(statements, counted, starts, context.start_rows)
    starts = _with_opening_evaluations(_with_headings(starts, statements, counted), statements)
    for statement in statements:
        statement.columns["launch"] = np.searchsorted(starts, statement.rows, "right").astype(float)
    return statements


def _folds(statements: list[Statement], counted: list[Statement]) -> Floats:
    """Rows that announce the next fold or trial, which may print too little for its counter to go back."""
    first = min((statement.rows[0] for statement in counted), default=0)
    headings = (s for s in statements if "run_total" in s and not s.has_results and s.rows[0] < first)
    heading = next((s for s in headings if len(s) > 1 and _counts_folds(s["run"])), None)
    if heading is None or any(len(s) > len(heading) for s in statements if "epoch" in s or "step" in s):
        return np.empty(0)
    # Where the steps go on through them, the trials are attempts at something else.
    goes_on = any(s.trains and len(s) > 2 and "step" in s and (np.diff(s["step"]) > 0).all() for s in counted)
    return np.empty(0) if goes_on else heading.rows


def _first_epochs_again(statements: list[Statement], counted: list[Statement]) -> Floats:
    """Rows that announce the first epoch once more, where no later epoch is announced twice."""
    in_first = rows_of(s.take(s["in_epoch"] == 1) for s in counted if s.trains and "in_epoch" in s)
    for heading in (s for s in statements if "epoch" in s and "step" not in s and not s.measures):
        epochs, is_again = heading["epoch"], heading.same_as_previous("epoch")
        if epochs.min() <= 1 and epochs.max() > epochs.min() + 1 and (epochs[1:][is_again] == epochs.min()).all():
            return np.asarray(heading.rows[1:][is_again & (heading.rows[1:] < in_first.max(initial=0))])
    return np.empty(0)


def _counts_folds(numbers: Floats) -> bool:
    """A script that is run again counts them again."""
    return bool(((np.diff(numbers) == 1) | (numbers[1:] == numbers[0])).all()) and not is_constant(numbers)


def _starts_over_in_most_epochs(statement: Statement) -> bool:
    """Then the number counts an inner loop, such as a client's batches, and says nothing of progress."""
    if "step" not in statement or "block" not in statement or statement.is_partial:
        return False
    blocks = statement["block"]
    with_restart = np.unique(blocks[1:][(np.diff(statement["step"]) < 0) & statement.same_as_previous("block")])
    return len(with_restart) > max(1, (1 + np.count_nonzero(np.diff(blocks))) / 2)


def _spans_blocks(statement: Statement) -> bool:
    return "block" in statement and not is_constant(statement["block"])


def _counted(statements: list[Statement]) -> list[Statement]:
    results_count = any(s.has_results and ("step" in s or "epoch" in s or _spans_blocks(s)) for s in statements)

    def is_counted(statement: Statement) -> bool:
        if not statement.has_results:
            return statement.counts_steps and statement.names_its_steps and not results_count
        # Lines that only stand in an epoch count if they do so often; a closing test comes once a launch.
        has_counter = "step" in statement or "at_epoch" in statement
        return _spans_blocks(statement) or "epoch" in statement or (has_counter and len(statement) > 1)

    kept = (s for s in statements if not (s.is_restated or s.is_partial or s.defined_grain == "run"))
    return list(filter(is_counted, kept))


def _starts(counted: list[Statement], context: Context, headings: Floats) -> Floats:
    if not counted:
        return np.empty(0)
    progress = [Progress(s.rows, _progress(s)) for s in counted if not _mixes_two_counts(s, counted)]
    drops = restart_rows(progress, np.empty(0))
    repeats = next((rows for s in counted if len(rows := _epochs_again(s, drops))), np.empty(0))
    marked = [
        *repeats,
        *headings,
        *_steps_again(max(counted, key=len)),
        *_new_plans(counted[0]),
        *_new_wordings(counted),
        *_banners(counted, context),
        *_openings_again(counted, np.array(context.opening_rows, float), np.array(context.resume_rows, float)),
        *_resets(counted),
    ]
    return restart_rows(progress, np.unique(marked)) if marked else drops


def _without_idle_starts(
    statements: list[Statement], counted: list[Statement], starts: Floats
) -> tuple[list[Statement], Floats]:
    """Of several starts in a row, only the last logged anything. What the others announced is of no launch."""
    rows = rows_of(counted)
    following = np.searchsorted(rows, starts)
    is_idle = np.diff(following, append=len(rows)) == 0
    if is_idle.any():
        is_kept = np.append(True, ~is_idle)
        statements = [
            part
            for s in statements
            for part in ([s] if s.has_results else s.where(is_kept[np.searchsorted(starts, s.rows, "right")]))
        ]
    return statements, starts[(following > 0) & ~is_idle]


def _mixes_two_counts(statement: Statement, counted: list[Statement]) -> bool:
    """Two callers log one tag, each by its own count: it goes back again and again while a longer one goes on."""
    if Mark.KEYED not in statement.marks or (np.diff(_progress(statement)) < 0).sum() < 2:
        return False
    main = max(counted, key=len)
    return "in_epoch" not in statement and main.trains and bool((np.diff(_progress(main)) > 0).all())


def _progress(statement: Statement) -> Floats:
    if has_fractions(statement) and "step" not in statement:
        return statement["epoch"]
    if "step" not in statement:
        return statement["at_epoch" if "at_epoch" in statement else "in_epoch"]
    steps = statement["step"]
    return statement["in_epoch"] - 1 + (steps + 1) / (steps.max() + 2) if "in_epoch" in statement else steps


def _banners(counted: list[Statement], context: Context) -> Floats:
    """A line that is printed above nearly every epoch opens no launch, whatever it says."""
    main = max(counted, key=len)
    banners = np.array(context.start_rows, float)
    if not len(banners) or "in_epoch" not in main:
        return banners
    epochs = len(np.unique(main["in_epoch"]))
    below = np.unique(main["in_epoch"][np.searchsorted(main.rows, banners).clip(0, len(main) - 1)])
    return np.empty(0) if epochs >= FEWEST_EPOCHS_TO_SHOW_A_HABIT and len(below) >= NEARLY_ALL * epochs else banners


def _openings_again(counted: list[Statement], openings: Floats, resumes: Floats) -> Floats:
    """The file's first line marks each start if training is mostly back at its beginning below it.

    Else it marks a resume where it follows a silence, unless it comes at even intervals, as an evaluation does.
    So does a line that speaks of resuming.
    """
    training = [s for s in counted if s.trains and ("in_epoch" in s or "step" in s)]
    if len(openings) + len(resumes) < 2 or not training:
        return np.empty(0)
    records = timeline(training, "in_epoch", "step", "timestamp")
    if np.isin(openings, rows_of(counted)).any():
        openings = np.empty(0)  # the file opens with a record
    below = np.unique(np.searchsorted(records.rows, openings))
    below = below[(below > 0) & (below < len(records))]
    places = (np.nan_to_num(records[name]) for name in ("in_epoch", "step") if name in records)
    is_back = np.all([place[below] <= place[0] for place in places], axis=0)
    # In a log that never leaves its first epoch, every record is at the beginning.
    moves = any(not is_constant(records[name]) for name in ("in_epoch", "step") if name in records)
    if moves and mostly(is_back):
        return openings
    gaps = np.diff(records.columns.get("timestamp", ()))
    if np.isnan(gaps).all() or not len(below) + len(resumes):
        return np.empty(0)
    starts = np.union1d(() if counts_evenly(np.append(0.0, below)) else openings, resumes)
    is_silence = gaps > max(RESUME_SECONDS, RESUME_OVER_USUAL_GAP * np.nanquantile(gaps, NEARLY_ALL))
    return starts[np.isin(np.searchsorted(records.rows, starts) - 1, np.flatnonzero(is_silence))]


def _resets(counted: list[Statement]) -> Iterator[float]:
    """Rows where a clock that the format defines as the time since the start goes back."""
    for statement in counted:
        for measure, values in statement.measures.items():
            if measure.definition.timer == "cumulative" and measure.definition.phase in (None, "total"):
                yield from statement.rows[1:][values[1:] < RESET_BELOW * values[:-1]] if "step" not in statement else ()


def _epochs_again(statement: Statement, drops: Floats) -> Floats:
    """Rows that give an epoch again, in a statement that has one for each. The last is a closing evaluation."""
    if "epoch" not in statement or "step" in statement or not statement.trains or has_fractions(statement):
        return np.empty(0)
    is_again = statement.same_as_previous("in_epoch")
    is_first = statement["in_epoch"][1:] == 1
    if (
        statement.defined_grain != "epoch"
        and (mostly(is_again) or is_again.sum() * 2 == len(statement))
        and not (is_first[is_again].all() and not is_first.all())
    ):
        return np.empty(0)
    is_again[-1:] &= is_first[-1:] | (statement.defined_grain == "epoch")
    is_rare = is_again.sum() <= (1 - NEARLY_ALL) * len(statement) + 1 or is_first[is_again].all()
    is_again &= np.diff(np.searchsorted(drops, statement.rows, "right")) == 0  # else another line has opened it
    return statement.rows[1:][is_again] if is_rare else np.empty(0)


def _steps_again(statement: Statement) -> Floats:
    """Rows that give a step again after other output, as a launch does that resumed there, or never got further."""
    if not (statement.counts_steps and statement.trains) or "line" not in statement or Mark.KEYED in statement.marks:
        return np.empty(0)
    is_again = statement.same_as_previous("step", "block")
    is_rare = is_again.sum() * RARE_ONE_IN <= len(statement)
    is_again[-1] = False  # a closing line
    if (_progress(statement)[1:][is_again] == _progress(statement).min()).all():
        return np.asarray(statement.rows[1:][is_again & (np.diff(statement["line"]) > 1) & _differs(statement)])
    return statement.rows[1:][is_again & (np.diff(statement["line"]) > START_UP_LINES)] if is_rare else np.empty(0)


def _differs(statement: Statement) -> Mask:
    return np.any([np.diff(values) != 0 for measure, values in statement.measures.items() if measure.is_result], axis=0)


def _new_plans(statement: Statement) -> Floats:
    """Rows where `3/3` is followed by `5/20`, and not by `4/4` as in a loop that adds one epoch at a time."""
    total = "epoch_total" if "in_epoch" in statement else "step_total"
    if total not in statement:
        return np.empty(0)
    moves = np.diff(statement[total])
    is_extended = (moves == 1) & (statement[total] == statement.columns.get("epoch"))[1:]
    changes = statement.rows[1:][(np.abs(moves) > 0) & ~is_extended]
    return changes if len(changes) <= max(1, len(statement) / 2) else np.empty(0)


def _new_wordings(counted: list[Statement]) -> Iterator[float]:
    """Rows where one statement stops and another starts over, as when the script was edited between launches."""
    training = [s for s in counted if s.trains and ("epoch" in s or s.counts_steps)]
    for new, old in permutations(sorted(training, key=len)[-MOST_WORDINGS:], 2):
        if [name in new for name in ("step", "in_epoch")] != [name in old for name in ("step", "in_epoch")]:
            continue
        if (Mark.BAR in new.marks) != (Mark.BAR in old.marks):
            continue  # a bar is drawn at once, while what is printed may wait in a buffer until the end
        counter = "in_epoch" if "in_epoch" in new else "step"
        # Also where it is back after sitting out a launch of the other.
        launches = np.searchsorted(old.rows[1:][np.diff(old[counter]) < 0], new.rows)
        for first in (0, *np.flatnonzero(np.diff(launches) > 0) + 1):
            if _takes_over(new.take(slice(first, None)), old, counter, training):
                yield new.rows[first]


def _takes_over(new: Statement, old: Statement, counter: str, training: list[Statement]) -> bool:
    above = int(np.searchsorted(old.rows, new.rows[0])) - 1
    stops = above == len(old) - 1 or old[counter][above + 1] < old[counter][above]
    is_keyed_apart = Mark.KEYED in new.marks and new.measures.keys().isdisjoint(old.measures)
    if above < 0 or not stops or new[counter][0] >= old[counter][above] or is_keyed_apart or _recaps(new, old, above):
        return False
    # Not if a third statement has opened that launch already.
    rows = [old.rows[above] + 0.5, new.rows[0]]
    between = (s[counter][slice(*np.searchsorted(s.rows, rows))] for s in training if counter in s)
    return all((places >= old[counter][above]).all() for places in between)


def _recaps(new: Statement, old: Statement, above: int) -> bool:
    """The same figures given again, as in a closing table, perhaps with fewer digits."""
    given = len(new) if above == len(old) - 1 else int(np.searchsorted(new.rows, old.rows[above + 1]))
    count = min(given, above + 1)
    return any(
        np.allclose(values[:count], earlier[: above + 1][-count:], rtol=1e-3, atol=5e-4)
        for measure, values in new.measures.items()
        for other, earlier in old.measures.items()
        if measure.is_result
        and (measure.quantity, measure.split or "train") == (other.quantity, other.split or "train")
    )


def _with_closing_evaluations(
    statements: list[Statement], counted: list[Statement], starts: Floats, banners: Sequence[float]
) -> tuple[list[Statement], Floats]:
    """Going back for one evaluation, with no training after it, closes a launch and opens none."""
    unsplit = [statement for statement in counted if not statement.is_held_out]
    training = rows_of([statement for statement in unsplit if statement.has_loss] or unsplit)
    for start, end in zip(starts, [*starts[1:], np.inf], strict=False) if len(training) else ():
        counts = [np.diff(np.searchsorted(rows, [start, end]))[0] for rows in (training, *(s.rows for s in counted))]
        main = max(counted, key=len)
        index = np.searchsorted(main.rows, start)
        # A script shows its best epoch by going back to one point and no further.
        is_recalled = (
            end == np.inf
            and index < len(main)
            and _progress(main)[index] > _progress(main)[0] + 1
            and start not in banners
        )
        if max(counts) == 1 and not counts[0] and end < np.inf and _is_untrained(counted, start, end):
            starts = starts[starts != end]  # it opens the next launch
        elif (max(counts) <= MOST_CLOSING_EVALUATIONS and not counts[0]) or (
            max(counts) == 1 and is_recalled and Mark.KEYED not in main.marks and not main.defined_grain
        ):
            inside = [(s, (s.rows >= start) & (s.rows < end) & bool(counts[0] or s.has_results)) for s in statements]
            closing = [
                replace(part, marks=part.marks | Mark.ACTION) if counts[0] else replace(part, defined_grain="run")
                for s, rows in inside
                for part in s.where(rows)
            ]
            statements = [part for s, rows in inside for part in s.where(~rows)] + closing
            starts = starts[starts != start]
    return statements, starts


def _is_untrained(counted: list[Statement], start: float, end: float) -> bool:
    return any((s["step"][(s.rows >= start) & (s.rows < end)] == 0).any() for s in counted if "step" in s)


def _with_headings(starts: Floats, statements: list[Statement], counted: list[Statement]) -> Floats:
    """Move each start up to the `Epoch 1` line that opens it."""
    if not len(starts):
        return starts
    counted_rows = rows_of(counted)
    last_before = counted_rows[np.searchsorted(counted_rows, starts) - 1]
    for heading in statements:
        if "epoch" in heading and not (heading.has_results or (Mark.KEYED in heading.marks and "step" in heading)):
            above = np.searchsorted(heading.rows, starts) - 1
            goes_back = (above > 0) & (heading["epoch"][above] <= heading["epoch"][np.maximum(above - 1, 0)])
            starts = np.where(goes_back & (heading.rows[above] > last_before), heading.rows[above], starts)
    return starts


def _with_opening_evaluations(starts: Floats, statements: list[Statement]) -> Floats:
    """Where the file opens with an evaluation of the untrained model, a spare one above a later start is the same."""
    training = rows_of(s for s in statements if s.trains and len(s) > 1)
    moved = starts
    for statement in statements if len(starts) and len(training) else ():
        is_uncounted = "block" in statement and "epoch" not in statement and "step" not in statement
        if is_uncounted and statement.has_results and statement.is_held_out and statement.rows[0] < training[0]:
            trained = np.searchsorted(training, statement.rows)
            above = np.searchsorted(statement.rows, starts) - 1
            is_spare = (trained[above] == trained[above - 1]) | (len(statement) <= len(starts) + 1)
            opens = (above > 0) & is_spare & (trained[above] == np.searchsorted(training, starts))
            moved = np.where(opens, np.minimum(moved, statement.rows[above]), moved)
    return moved


def by_launch(statements: list[Statement]) -> list[list[Statement]]:
    """Each launch's own part of the statements, in order."""
    launches: dict[float, list[Statement]] = {}
    for statement in statements:
        for rows in stretches(statement["launch"]):
            launches.setdefault(statement["launch"][rows.start], []).append(statement.take(rows))
    return [launch for _, launch in sorted(launches.items())]
