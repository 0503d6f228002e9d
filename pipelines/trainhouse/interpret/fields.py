"""Make statements of records' fields: their counters, their figures, and what kind of record they are."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from trainhouse.interpret.counters import find_counters
from trainhouse.interpret.motion import is_constant, is_whole, mostly
from trainhouse.interpret.statements import Field, Mark, Measure, Statement, file_order, stacked
from trainhouse.records import Floats
from trainhouse.settings.formats import UNDEFINED, DeclaredFormat, RecordKind
from trainhouse.vocabulary import kinds, split_of, understand, understand_time, words

MARK_OF_WORD = {"best": Mark.BEST, "action": Mark.ACTION, "final": Mark.FINAL}
UNLABELLED = "value"


def defined(fields: Iterable[Field], format_: DeclaredFormat | None, kind: RecordKind | None = None) -> list[Field]:
    """With what the format says of them. Where it names a counter, no other word makes one."""
    if format_ is None:
        return list(fields)
    named, found = {definition.counter for definition in format_.fields.values()}, []
    for one in fields:
        definition = format_.definition(one.label, kind.field if kind else UNDEFINED)
        is_overruled = one.counter and not definition.counter and (one.counter.kind in named or definition.fact)
        label, counter = definition.label or one.label, None if is_overruled else one.counter
        if not definition.ignore:
            found.append(replace(one, label=label, counter=counter, definition=definition, mean_word=format_.mean))
    return found


def statement_of(fields: list[Field], columns: dict[str, Floats], lead: str, wording: str) -> Statement:
    """Of lines that open with the words `lead`, and read `wording` in all."""
    counters = find_counters(fields)
    run = counters.found.get("run")
    statement = Statement(columns | counters.columns, measures_of(counters.others), [lead], marks=counters.marks)
    statement.run_word = run.counter.text if run and run.counter else ""
    statement.split = fields[-1].split if statement.measures else split_of(wording)
    # Only words up to the first figure count: `(saved)` at the end does not make an epoch's line a mere mention.
    first = next((index for index, one in enumerate(fields) if one.is_figure), len(fields))
    opening = " ".join(one.before for one in fields[: first + 1]) if statement.measures else wording
    for kind in kinds(opening, "mark"):
        statement.marks |= MARK_OF_WORD.get(kind, Mark.NONE)
    if _opens_with_a_best_column(statement):
        statement.marks &= ~Mark.BEST
    return statement


def _opens_with_a_best_column(statement: Statement) -> bool:
    """`Epoch 3 | best acc 0.9 | loss 0.2` is the epoch's own line, not the news of a record."""
    lead, measures = statement.leads[0], list(statement.measures)
    if not measures or not kinds(lead, "counter") or "best" in kinds(lead, "mark"):
        return False
    return understand(measures[0].label).is_best and any(measure.is_result for measure in measures[1:])


def measures_of(fields: list[Field]) -> dict[Measure, Floats]:
    names_a_loss = any(understand(one.label).quantity == "loss" and "cost" not in one.label.lower() for one in fields)
    names_splits = sum(understand(one.label).split is not None for one in fields) > 1
    measures: dict[Measure, Floats] = {}
    taken: dict[tuple[str, str | None], Floats] = {}
    for one in fields:
        for measure, values in _figures(one, not measures, names_a_loss and not (names_splits and split_of(one.label))):
            while (twin := taken.get((measure.label, measure.split))) is not None and not np.array_equal(twin, values):
                measure = replace(measure, label=f"{measure.label} again")
            if twin is None:
                measures[measure] = taken[measure.label, measure.split] = values
    return measures


def _figures(one: Field, is_first: bool, names_a_loss: bool) -> Iterator[tuple[Measure, Floats]]:
    label, values = one.label, one.values
    if not label:
        if not is_first or is_whole(values) or one.total is not None or one.is_percent:
            return
        label = UNLABELLED
    measure = _measure(label, one, names_a_loss)
    if one.total is not None:
        if measure.quantity not in (None, "loss") or "correct" in label.lower():  # 45/50 (90%)
            share = values / np.where(one.total > 0, one.total, np.nan)
            yield (measure, share) if one.mean is None else (replace(measure, is_percent=True), 100 * share)
    elif one.mean is not None and not _is_the_change(values, one.mean):
        yield replace(measure, has_mean=True), values
        yield replace(measure, label=f"{label} ({one.mean_word})", mean_of=label), one.mean
    elif not (is_first and one.before and not one.is_figure and len(values) > 1 and is_constant(values)):
        yield measure, values  # else a setting that opens the line


def _is_the_change(values: Floats, remarks: Floats) -> bool:
    """`2.91 (-0.02)` gives the change since the last record, and no running mean."""
    changes = np.diff(values)
    return mostly((np.abs(remarks[1:] - changes) < np.abs(changes) / 2) & (np.abs(changes) < np.abs(values[1:]) / 2))


def _measure(label: str, one: Field, names_a_loss: bool) -> Measure:
    meaning, time, definition = understand(label), understand_time(label), one.definition
    unit = one.unit_seconds or (time.unit_seconds if time else None)
    if kinds(label, "quantity"):
        unit = None
    elif meaning.quantity == "loss" and names_a_loss and "cost" in label.lower() and len(words(label)) > 1:
        unit = unit or 1.0  # beside a loss, `batch_cost` is what the batch took
    if definition.timer not in (None, "none"):
        unit = definition.unit or unit or 1.0
    split = definition.split or meaning.split or split_of(definition.role or "")
    measure = Measure(label, split, one.is_percent or "%" in label, unit, definition=definition)
    if measure.is_open_to_a_split or (
        one.split_is_stated and not split and (definition.timer != "cumulative" or one.split == "train")
    ):
        return replace(measure, split=one.split, split_is_borrowed=one.split_is_borrowed)
    return measure


def merged(statements: Iterable[Statement]) -> list[Statement]:
    """Join the wordings of one `print`, which differ only in text that carries no number. In file order."""
    alike = defaultdict(list)
    for statement in _in_common_units(list(statements)):
        counters = tuple(name in statement for name in ("epoch", "step", "run"))
        heading = None if statement.measures else statement.leads[0]
        # `monitor: {auc: 1, loss: -1}` has the labels of the results.
        is_setting = not any(counters) and len(statement) == 1 and _are_signs(statement)
        kind = statement.split, statement.marks, statement.defined_grain, is_setting
        alike[tuple(statement.measures), counters, kind, heading].append(statement)
    return sorted(map(_joined, alike.values()), key=lambda joined: joined.rows[0])


def _are_signs(statement: Statement) -> bool:
    return len(statement.measures) > 1 and all(is_whole(np.abs(values)) for values in statement.measures.values())


def _in_common_units(statements: list[Statement]) -> Iterator[Statement]:
    """A time printed as `58s` and then as `1m 2s` is one curve, in seconds."""
    units = defaultdict(set)
    for statement in statements:
        for measure in statement.measures:
            if measure.unit_seconds and (len(statement) > 1 or "epoch" in statement or "step" in statement):
                units[measure.label].add(measure.unit_seconds)
    for statement in statements:
        measures = {}
        for measure, values in statement.measures.items():
            if (unit := measure.unit_seconds) and len(units[measure.label] | {unit}) > 1:
                measure, values = replace(measure, unit_seconds=1.0), values * unit
            measures[measure] = values
        yield replace(statement, measures=measures)


def _joined(group: list[Statement]) -> Statement:
    if len(group) == 1:
        return group[0]
    leads = {lead: float(index) for index, lead in enumerate(dict.fromkeys(part.leads[0] for part in group))}
    columns = stacked([{**part.columns, "lead": np.full(len(part), leads[part.leads[0]])} for part in group])
    joined = replace(group[0], columns=columns, measures=stacked([part.measures for part in group]), leads=list(leads))
    return joined.take(file_order(joined.rows))
