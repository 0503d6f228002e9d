"""Make a statement of one template: its counters, its figures, its time and what kind of line it is."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from trainhouse.formats.inferred.text import labels
from trainhouse.formats.inferred.text.counters import add_counters
from trainhouse.formats.inferred.text.fields import Field, fields_of
from trainhouse.formats.inferred.text.shapes import BAR_TIME, is_constant
from trainhouse.formats.inferred.text.statements import Mark, Measure, Statement
from trainhouse.formats.inferred.text.templates import SLOT, Template
from trainhouse.records import Floats
from trainhouse.vocabulary import kinds, split_of, understand, understand_time

MARK_OF_WORD = {"best": Mark.BEST, "echo": Mark.ECHO, "final": Mark.FINAL}
UNLABELLED = "value"
UNIX_TIME_FROM = 1e9
LONGEST_LIST = 8


def parse(template: Template) -> Statement:
    fields = fields_of(template)
    statement = Statement(dict(template.columns), leads=[_lead(template, fields)])
    previous = None
    for field in add_counters(statement, [field for field in fields if not _is_a_moment(field)]):
        if previous and not field.label and field.value.before.strip(" ,") in ("(", "[", "="):
            _add_remark(statement, previous, field)
            previous = None
        else:
            previous = field if _add_figures(statement, field) else None
    for field in filter(_is_a_moment, fields):
        if field.value.form != "time_of_day" and "remaining" not in kinds(field.label, "time"):
            statement.columns["timestamp"] = field.value.parts[0]
    statement.split = fields[-1].split if statement.measures else split_of(template.shape)
    statement.marks |= _marks(statement, fields, template.shape)
    return statement


def _lead(template: Template, fields: list[Field]) -> str:
    """The words before the first number, and any tag before the first figure: `Epoch 3 [student] loss`."""
    first = next((field for field in fields if field.is_figure), None)
    tag = labels.label_before(first.value.before)[0] if first and first is not fields[0] else ""
    pieces = (re.split(SLOT, template.shape)[0], tag)
    return " ".join(piece.strip(labels.EDGE + "[()]") for piece in pieces).strip()


def _is_a_moment(field: Field) -> bool:
    is_unix_time = bool(kinds(field.label, "time")) and field.value.parts[0].min() > UNIX_TIME_FROM
    return field.value.form in ("moment", "time_of_day") or is_unix_time


def _add_figures(statement: Statement, field: Field) -> bool:
    """Whether the field gave any."""
    count = len(statement.measures)
    for label, values in _figures(field, is_first=not count):
        measure = _measure(label, field)
        while twin := next(
            (m for m in statement.measures if (m.label, m.split) == (measure.label, measure.split)), None
        ):
            if np.array_equal(statement.measures[twin], values):
                break
            measure = replace(measure, label=f"{measure.label} again")
        else:
            statement.measures[measure] = values
    return len(statement.measures) > count


def _figures(field: Field, is_first: bool) -> Iterator[tuple[str, Floats]]:
    label, value, parts = field.label, field.value, field.value.parts
    if not label:
        if not is_first or field.is_whole or value.form == "ratio":
            return
        label = UNLABELLED
    if len(parts) == 1:
        is_setting = is_first and field.is_whole and not field.is_figure and len(parts[0]) > 1 and is_constant(parts[0])
        yield from [] if is_setting else [(label, parts[0])]
    elif names := labels.distributed(label, len(parts)):
        yield from zip(names, parts, strict=True)
    elif not field.is_whole:
        names = [label, *(f"{label} ({number})" for number in range(2, LONGEST_LIST + 1))]
        yield from zip(names, parts, strict=False)
    elif value.form == "ratio" and (understand(label).quantity or "correct" in label.lower()):
        yield label, parts[0] / np.where(parts[1] > 0, parts[1], np.nan)


def _measure(label: str, field: Field) -> Measure:
    meaning, time = understand(label), understand_time(label)
    is_spent = field.value.unit_seconds and not kinds(label, "quantity")  # `cost 31s` is no loss
    unit = (
        None if meaning.quantity and not is_spent else field.value.unit_seconds or (time.unit_seconds if time else None)
    )
    measure = Measure(label, meaning.split, field.value.form == "percent" or "%" in label, unit)
    if measure.is_open_to_a_split:
        return replace(measure, split=field.split, split_is_borrowed=field.split_is_from_a_metric)
    return measure


def _add_remark(statement: Statement, figure: Field, remark: Field) -> None:
    """A value in brackets after a figure: the percentage of `45/50 (90%)`, the mean of `0.31 (0.35)`."""
    measures, value = statement.measures, remark.value
    measure = list(measures)[-1]
    if figure.value.form == "ratio" and len(value.parts) == 1:
        del measures[measure]
        measures[replace(measure, is_percent=value.form == "percent")] = value.parts[0]
    elif value.form == figure.value.form and value.after.startswith((")", "]")):
        measures[replace(measure, has_running_mean=True)] = measures.pop(measure)
        measures[replace(measure, label=f"{measure.label} (avg)", has_running_mean=True)] = value.parts[0]


def _marks(statement: Statement, fields: list[Field], shape: str) -> Mark:
    """Only words up to the first figure count: a `(saved)` at the end does not make an epoch's line an echo."""
    first = next((index for index, field in enumerate(fields) if field.is_figure), len(fields))
    opening = " ".join(field.value.before for field in fields[: first + 1]) if statement.measures else shape
    marks = Mark.BAR if BAR_TIME in shape else Mark.NONE
    for kind in kinds(opening, "mark"):
        marks |= MARK_OF_WORD.get(kind, Mark.NONE)
    return marks & ~Mark.BEST if _opens_with_a_best_column(statement) else marks


def _opens_with_a_best_column(statement: Statement) -> bool:
    """`Epoch 3 | best acc 0.9 | loss 0.2` is the epoch's own line, not the news of a record."""
    lead, measures = statement.leads[0], list(statement.measures)
    if not measures or not kinds(lead, "counter") or "best" in kinds(lead, "mark"):
        return False
    return understand(measures[0].label).is_best and any(measure.is_result for measure in measures[1:])
