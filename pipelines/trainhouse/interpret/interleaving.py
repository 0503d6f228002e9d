"""Trainings that ran at the same time and appended to one file: their records are put one training after the other."""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np

from trainhouse.interpret.statements import Context, Statement, file_order, stacked
from trainhouse.records import Floats

# Resumes go back now and then, but never skip ahead again. Two writers do both at nearly every turn.
FEWEST_TURNS = 5
FEWEST_TURNS_OF_A_WRITER = 3  # on average; with fewer, the writers explain little of the disorder
MOST_RECORDS = 200_000  # each is looked at on its own
LONGEST_SILENCE = 20  # in records of others, beyond twice its longest so far; a writer that is quiet longer has ended


@dataclass
class Writer:
    number: int
    last_record: int
    longest_silence: int = 0


def one_after_another(statements: list[Statement], context: Context) -> tuple[list[Statement], Context]:
    """Lines without a counter go with the record above them, and those of a start with the one below."""
    if not (records := _records(statements)) or (writers := _writers(records)) is None:
        return statements, context
    spacing = 2 * max(statement.rows[-1] for statement in statements)

    def moved(rows: Floats, is_start: bool) -> Floats:
        nearest = np.searchsorted(records.rows, rows, "left" if is_start else "right") - (not is_start)
        return np.asarray(rows + spacing * writers[nearest.clip(0, len(records) - 1)])

    parted = [replace(s, columns={**s.columns, "row": moved(s.rows, not s.measures)}) for s in statements]
    starts = (context.start_rows, context.opening_rows, context.resume_rows)
    start, opening, resume = (sorted(moved(np.array(rows, float), True)) for rows in starts)
    start = sorted({*start, *moved(records.rows[np.unique(writers, return_index=True)[1]], False)})
    context = replace(context, start_rows=start, opening_rows=opening, resume_rows=resume, stages=None)
    return [statement.take(file_order(statement.rows)) for statement in parted], context


def _records(statements: list[Statement]) -> Statement | None:
    """The main line in all its wordings, with the figures that they share."""
    counted = [s for s in statements if s.trains and ("epoch" in s or "step" in s)]
    if not counted or not 2 * FEWEST_TURNS < len(main := max(counted, key=len)) <= MOST_RECORDS:
        return None
    names = [name for name in ("row", "epoch", "step") if name in main]
    result = next((measure for measure in main.measures if measure.is_result), None)
    alike = [s for s in counted if result in s.measures and all((n in s) == (n in main) for n in ("epoch", "step"))]
    if not alike:
        return None
    shared = [measure for measure in main.measures if measure.is_result and all(measure in s.measures for s in alike)]
    columns = stacked([{name: s[name] for name in names} for s in alike])
    records = Statement(columns, stacked([{measure: s.measures[measure] for measure in shared} for s in alike]))
    return records.take(file_order(records.rows))


def _writers(records: Statement) -> Floats | None:
    """Each record continues a writer that stands just before it: of several, the one whose figures are nearest."""
    counts = records["step" if "step" in records else "epoch"]
    counts = counts + records["epoch"] * (counts.max() + 1) if "epoch" in records else counts
    if (np.diff(counts) < 0).sum() < FEWEST_TURNS:
        return None
    places = np.unique(counts, return_inverse=True)[1]
    moves = np.diff(places)
    turns = min(((moves < 0) & (places[1:] > 0)).sum(), (moves > 1).sum())
    if turns < FEWEST_TURNS:
        return None
    figures = np.nan_to_num(np.log(np.abs(np.column_stack(list(records.measures.values()))) + 1e-12))
    standing_at: dict[int, list[Writer]] = defaultdict(list)
    numbers, count = np.zeros(len(places)), 0
    for record, place in enumerate(places.tolist()):
        waiting = standing_at[place - 1]
        waiting[:] = [w for w in waiting if record - w.last_record <= 2 * w.longest_silence + LONGEST_SILENCE]
        if waiting:
            distances = np.abs(figures[[writer.last_record for writer in waiting]] - figures[record]).sum(axis=1)
            writer = waiting.pop(distances.argmin())
        else:
            writer, count = Writer(count, record), count + 1
        writer.longest_silence = max(writer.longest_silence, record - writer.last_record)
        writer.last_record, numbers[record] = record, writer.number
        standing_at[place].append(writer)
    return numbers if count * FEWEST_TURNS_OF_A_WRITER <= 2 * turns else None
