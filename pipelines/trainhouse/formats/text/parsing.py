"""The fields of a template's lines, for the interpreter."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from trainhouse.formats.reading.durations import SLOT
from trainhouse.formats.text import labels
from trainhouse.formats.text.naming import Named, named_values
from trainhouse.formats.text.shapes import tidied
from trainhouse.formats.text.tables import with_column_names
from trainhouse.formats.text.templates import Template
from trainhouse.interpret.fields import defined, statement_of
from trainhouse.interpret.motion import is_whole
from trainhouse.interpret.statements import BAR_TIME, Field, Mark, Statement
from trainhouse.interpret.timestamps import unix_seconds
from trainhouse.settings.formats import DeclaredFormat, RecordKind
from trainhouse.vocabulary import kinds, words

LONGEST_LIST = 8
# What a model wrote, under a heading and with no label of its own; and argparse's print of the settings.
NO_RECORD = re.compile(
    r"(?i)(?:generat(?:ed|ion)|sample|output|prompt|response|completion|prediction|translation|caption)(?: text| .)?"
    r": +\S+ [^\W\d]+ [^:=]*|.{0,120}\bNamespace\([^ =]+=.*"
)
# A script's own sentence has a word or two beside those of training, and a list of figures has no `the` or `of`.
FEWEST_UNKNOWN_WORDS_OF_PROSE, FEWEST_LINKING_WORDS_OF_PROSE = 4, 2


def statements_of(
    templates: Iterable[Template], format_: DeclaredFormat | None = None, kind: RecordKind | None = None
) -> Iterator[Statement]:
    for template in with_column_names([*_default_headers(format_), *templates]):
        for tidy in tidied(template) if "line" in template.columns and not NO_RECORD.fullmatch(template.shape) else ():
            statement = _statement(tidy, format_, kind)
            is_counted = statement.columns.keys() & {"epoch", "step", "run"}
            is_dated = "timestamp" in statement and "timestamp" not in tidy.columns
            if statement.measures or statement.split or is_counted or is_dated:
                yield statement


def _default_headers(format_: DeclaredFormat | None) -> list[Template]:
    """They stand above the file's first row, so that a header of its own beats them."""
    return [Template(text, text, {"row": np.array([-1.0])}, []) for text in (format_.header if format_ else ())]


def _statement(template: Template, format_: DeclaredFormat | None, kind: RecordKind | None) -> Statement:
    columns, fields = dict(template.columns), list[Field]()
    named = named_values(template)
    for one in named:
        value, is_time = one.value, set(kinds(one.label, "time"))
        moment = value.parts[0] if value.form == "moment" else unix_seconds(value.parts[0]) if is_time else None
        if moment is not None or value.form == "time_of_day":
            name = "time_of_day" if moment is None else "timestamp"
            columns |= {} if "remaining" in is_time else {name: value.parts[0] if moment is None else moment}
        elif fields and not one.label and value.before.strip(" ,") in ("(", "[", "=") and _is_remark(fields[-1], one):
            is_mean = value.after.startswith((")", "]")) or fields[-1].total is not None
            fields[-1] = replace(fields[-1], mean=value.parts[0]) if is_mean and len(value.parts) == 1 else fields[-1]
        else:
            fields += _fields(one)
    if kind and kind.split:
        fields = [replace(one, split=kind.split, split_is_borrowed=False, split_is_stated=True) for one in fields]
    statement = statement_of(defined(fields, format_, kind), columns, _lead(template, named), template.shape)
    statement.marks |= Mark.BAR if BAR_TIME in template.shape else Mark.NONE
    statement.marks |= Mark.PROSE if _is_prose(template.shape, fields) else Mark.NONE
    if kind:
        statement.split, statement.defined_grain = kind.split or statement.split, kind.grain
        statement.marks &= ~(Mark.ACTION | Mark.BEST) if kind.grain else ~Mark.NONE
    return statement


def _is_prose(shape: str, fields: list[Field]) -> bool:
    if not fields or any(one.is_figure and one.before.rstrip().endswith((":", "=", "：")) for one in fields):
        return False
    said = [word for word in words(shape) if word.text.isascii() and word.text.isalpha()]
    unknown, linking = sum(word.group is None for word in said), sum(word.kind == "filler" for word in said)
    return unknown >= FEWEST_UNKNOWN_WORDS_OF_PROSE and linking >= FEWEST_LINKING_WORDS_OF_PROSE


def _is_remark(previous: Field, one: Named) -> bool:
    """The percentage of `45/50 (90%)`, the mean of `0.31 (0.35)`; not the batch of `Epoch [3][20/391]`."""
    is_share = previous.total is not None and one.value.form == "percent"
    is_labelled = bool(previous.label) and not previous.counter and previous.total is None
    is_lone_number = is_labelled and not previous.before.endswith("[")
    return previous.mean is None and (is_share or previous.is_figure or is_lone_number)


def _fields(one: Named) -> list[Field]:
    value, parts = one.value, one.value.parts
    label = one.label if not one.counter else one.counter_label
    field = Field(label, parts[0], None, None, one.counter, value.before or " ", one.split, one.split_is_borrowed)
    field = replace(field, is_percent=value.form == "percent", unit_seconds=value.unit_seconds)
    if len(parts) == 1:
        return [field]
    if not one.counter and (names := labels.distributed(label, len(parts))):
        return [replace(field, label=name, values=part) for name, part in zip(names, parts, strict=True)]
    if value.form == "ratio" and (one.counter or all(map(is_whole, parts))):
        return [replace(field, total=parts[1])]
    if all(map(is_whole, parts)):  # Epoch [3, 200]
        counts_twice = len(parts) == 2 and (one.counter or not label)
        return [field, replace(field, label="", counter=None, values=parts[1])] if counts_twice else []
    if len(parts) > LONGEST_LIST:
        return []  # of samples, classes or a whole history
    names = [label, *(f"{label} ({number})" for number in range(2, LONGEST_LIST + 1) if label)]
    return [replace(field, label=name, values=part) for name, part in zip(names, parts, strict=False)]


def _lead(template: Template, named: list[Named]) -> str:
    """The words before the first number, and any tag before the first figure: `Epoch 3 [student] loss`."""
    first = next((one for one in named if one.is_figure), None)
    tag = labels.label_before(first.value.before)[0] if first and first is not named[0] else ""
    pieces = (re.split(SLOT, template.shape)[0], tag)
    return " ".join(piece.strip(labels.EDGE + "[()]") for piece in pieces).strip()
