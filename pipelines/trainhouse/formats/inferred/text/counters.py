"""Find a line's counters: by their names, or else by how they move."""

import re
from dataclasses import replace

import numpy as np

from trainhouse.formats.inferred.text.fields import Field
from trainhouse.formats.inferred.text.shapes import is_constant
from trainhouse.formats.inferred.text.statements import Mark, Statement
from trainhouse.formats.inferred.text.values import Value
from trainhouse.formats.reading.counters import stride
from trainhouse.records import Floats
from trainhouse.vocabulary import kinds, understand, words

FEWEST_LINES_TO_SHOW_A_COUNT = 4


def add_counters(statement: Statement, fields: list[Field]) -> list[Field]:
    """Returns the fields that are left, which may be figures."""
    unnamed: list[Value] = []
    others: list[Field] = []
    for field in fields:
        value = field.value
        figures = [other for other in others if other.is_figure]
        if field.counter and figures and _dates_a_record(field, figures[-1]):
            continue
        if field.counter:
            _add_named(statement, field, follows_figures=bool(figures))
            if value.form == "list":  # Epoch [3, 200]
                unnamed.append(replace(value, form="number", parts=value.parts[1:2]))
        elif _is_rank(field):
            statement.columns["rank"] = value.parts[0]
        elif _may_be_a_counter(field, figures):
            unnamed.append(value)
        else:
            others.append(field)
    _add_unnamed(statement, unnamed)
    return others


def _dates_a_record(field: Field, figure: Field) -> bool:
    """As `epoch 7` in `best acc 0.9 at epoch 7`."""
    return understand(figure.label).is_best or bool({"best", "echo"} & set(kinds(field.value.before, "mark")))


def _is_rank(field: Field) -> bool:
    names_a_rank = [word.kind for word in words(field.label)][-1:] == ["rank"]
    return names_a_rank and field.is_whole and field.value.parts[0].min() == 0


def _may_be_a_counter(field: Field, figures: list[Field]) -> bool:
    value = field.value
    if not field.is_whole or field.is_figure or value.form not in ("number", "ratio", "list"):
        return False
    if not field.label:
        return not (figures and value.before.strip(" ,") in ("(", "[", "="))  # else a remark on that figure
    if figures or "correct" in field.label.lower():
        return False
    is_long = len(value.parts[0]) >= FEWEST_LINES_TO_SHOW_A_COUNT
    return value.form != "number" or (is_long and not kinds(field.label, "mark") and _counts(value))


def _add_named(statement: Statement, field: Field, follows_figures: bool) -> None:
    word, name = (field.counter.text, field.counter.kind or "") if field.counter else ("", "")
    if name == "epoch" and "epoch" in statement and "step" not in statement and not follows_figures:
        name = "step"  # local epochs inside a round
    # Of two step counters the larger is the global one.
    if name in statement and (name != "step" or statement[name].max() >= field.value.parts[0].max()):
        return
    if name == "epoch":
        statement.marks |= Mark.ROUND if word.startswith("round") else Mark.NONE
        statement.marks |= Mark.PLURAL if word.endswith("s") else Mark.NONE
    if name == "run":
        statement.run_word = word
    _set(statement, name, field.value)


def _set(statement: Statement, name: str, value: Value) -> None:
    statement.columns[name] = value.parts[0]
    statement.columns.pop(f"{name}_total", None)
    if value.form == "ratio":
        statement.columns[f"{name}_total"] = value.parts[1]


def _add_unnamed(statement: Statement, unnamed: list[Value]) -> None:
    """`[3, 200]` and `[3/10][200/500]` are an epoch and a step; a lone rising number is a step."""
    counters = []
    for value in unnamed:
        is_pair = value.form == "list" and len(value.parts) == 2
        counters += [replace(value, form="number", parts=[part]) for part in value.parts] if is_pair else [value]
    counters = [value for value in counters if value.form != "list" and _counts(value)]
    if counters and "epoch" not in statement and ("step" in statement or len(counters) > 1):
        inner = statement["step"] if "step" in statement else counters[1].parts[0]
        if _is_outer(counters[0].parts[0], inner):
            _set(statement, "epoch", counters.pop(0))
    step = next((value for value in counters if value.form == "ratio" or not is_constant(value.parts[0])), None)
    if step and "step" not in statement:
        _set(statement, "step", step)
        statement.marks |= Mark.UNNAMED_STEP
        if re.fullmatch(r" ?\(", step.after):  # [12800/45000 (28%)]
            statement.marks |= Mark.SAMPLES


def _counts(value: Value) -> bool:
    if len(value.parts) > 1:
        return bool((value.parts[0] <= value.parts[1]).all())
    changes = np.diff(value.parts[0])
    return bool((changes == stride(value.parts[0])).sum() >= 0.5 * np.count_nonzero(changes))


def _is_outer(outer: Floats, inner: Floats) -> bool:
    """The outer counter stands still while the inner one rises, and then goes up by one."""
    stands_still = np.diff(outer) == 0
    if not stands_still.any() or (np.diff(outer) > 1).any():
        return False
    return bool(stands_still.mean() >= 0.4 and (np.diff(inner)[stands_still] > 0).mean() > 0.5)
