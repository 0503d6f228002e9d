"""Console lines made of labelled numbers (`lm loss: 2.1 | 35.2 ms | lr=1e-4`) as columns."""

from __future__ import annotations

import operator
import re
from collections import Counter, defaultdict
from functools import reduce
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from trainhouse.formats.reading.console_text import NUMBER, timestamp
from trainhouse.formats.reading.curves import LINE, POSITION_COLUMNS, TIMESTAMP
from trainhouse.records import Floats

Rows = NDArray[np.intp]
UNIT_MARK = "\x1f"
TOTAL = "_total"
"""The column for the `500` of `iteration 20/500`."""
TAIL = r"(?P<tail> ?(?P<unit>[A-Za-z%/]*)|/ *(?P<total>\d+)|/\d+\.\d+|(?: [A-Za-z]+)+)"
FIELD_SHAPES = (
    re.compile(rf"(?P<head>(?P<label>[^\W\d][^:=]*?) ?[:=]) *(?P<number>{NUMBER}){TAIL}"),
    re.compile(rf"(?P<head>(?P<label>[^\W\d][^:=]*?) ) *(?P<number>{NUMBER}){TAIL}"),
    re.compile(rf"(?P<head>)(?=\d)(?P<number>{NUMBER})(?P<tail>(?P<unit>%?) ?(?P<label>[A-Za-z][\w/ ]*))"),
)
CLOCK_FIELD = re.compile(r"([^:=]+[:=]).*\d[:-]\d")  # `eta: 1:02:03` is no number, and differs in every row
NEXT_FIELD = r"([ :=](?:-?[0-9][0-9.]*(?:e[-+]?[0-9]+)?|nan)(?:%|ms|s|GiB)?|N/A) +([a-z][A-Za-z0-9_/.]*(?::| -?[0-9]))"
MAX_FIELD_CHARS = 200
MAX_COLUMNS = 2000
MAX_LAYOUTS = 8
FEW_ROWS = 12


class Field(NamedTuple):
    column: str
    head: str
    number: float
    tail: str
    total: float | None


def labelled_numbers(rows: pl.DataFrame, separator: str = "|") -> pl.DataFrame:
    """One record for each clean row, with its line and time. Pass all chunks' records to `with_plain_labels`.

    Rows nearly always share a few layouts. One row of each is parsed, and the rest are only cut at the same places.
    """
    if rows.is_empty():
        return pl.DataFrame(schema={LINE: pl.Int64})
    positions = {LINE: rows["line"]}
    if rows["prefix"].count() and rows["prefix"].str.contains(":[0-9]{2}:").any():
        positions[TIMESTAMP] = rows.lazy().select(timestamp()).collect(engine="in-memory").to_series()
    texts, left = rows["text"], np.arange(len(rows))
    parts: list[tuple[Rows, dict[str, Floats]]] = []
    while len(left) > FEW_ROWS and len(parts) < MAX_LAYOUTS:
        fitting, numbers = _in_layout_of(texts[len(texts) // 2], texts, separator)
        parts.append((left[fitting], numbers))
        unfit = np.delete(np.arange(len(left)), fitting)
        texts, left = texts[unfit], left[unfit]
    parts += _one_by_one(texts, left, separator)
    pieces = defaultdict(list)
    for places, numbers in sorted(parts, key=lambda part: part[0][:1].tolist()):
        for name, values in numbers.items():
            pieces[name].append((places, values))
    return pl.DataFrame(positions | {name: _column(pieces[name], len(rows)) for name in list(pieces)[:MAX_COLUMNS]})


def with_plain_labels(records: pl.DataFrame) -> tuple[pl.DataFrame, dict[str, str]]:
    """The records named by label, and each label's unit. A label logged in two units gives two columns."""
    parted = {column: column.partition(UNIT_MARK) for column in records.columns}
    uses = Counter(label for label, _, _ in parted.values())
    names = {
        column: f"{label} [{unit}]" if unit and uses[label] > 1 else label
        for column, (label, _, unit) in parted.items()
    }
    return records.rename(names), {names[column]: unit for column, (_, _, unit) in parted.items()}


def without_thousands_commas(text: pl.Expr) -> pl.Expr:
    return text.str.replace_all(r",([0-9]{3})\b", "$1")


def parted_at_labels(text: pl.Expr) -> pl.Expr:
    """`a:1 b: 2 c 3` becomes `a:1|b: 2|c 3`. Matches cannot overlap, so one pass parts every other pair."""
    return text.str.replace_all(NEXT_FIELD, "$1|$2").str.replace_all(NEXT_FIELD, "$1|$2")


def _field(text: str) -> Field | None:
    if len(text) > MAX_FIELD_CHARS:
        return None
    for shape in FIELD_SHAPES:
        if (found := shape.fullmatch(text.strip())) and found["label"] not in (*POSITION_COLUMNS, TOTAL):
            column = found["label"] + (UNIT_MARK + found["unit"] if found["unit"] else "")
            total = found.groupdict().get("total")
            return Field(column, found["head"], float(found["number"]), found["tail"], float(total) if total else None)
    return None


def _in_layout_of(example: str, texts: pl.Series, separator: str) -> tuple[Rows, dict[str, Floats]]:
    """Which texts differ from `example` in their numbers alone, and those numbers."""
    examples = example.split(separator)[:MAX_COLUMNS]
    *pieces, surplus = texts.str.split_exact(separator, len(examples)).struct.unnest()
    checks = [surplus.is_null()]
    columns: dict[str, Floats] = {}
    for text, piece in zip(examples, pieces, strict=True):
        field, is_same = _field(text), piece.eq_missing(text)
        if field is None:
            clock = CLOCK_FIELD.match(text)
            checks.append(piece.str.starts_with(clock[1]).fill_null(False) if clock else is_same)
            continue
        if is_same.all():
            numbers = np.full(len(piece), field.number)
        else:
            figures = _figures(piece, text[: -len(text.lstrip())] + field.head, field.tail + text[len(text.rstrip()) :])
            checks.append(figures.is_not_null())
            numbers = figures.to_numpy()
        columns.setdefault(field.column, numbers)
        if field.total is not None:
            columns.setdefault(TOTAL, np.full(len(piece), field.total))
    rows = np.flatnonzero(reduce(operator.and_, checks).to_numpy())
    return rows, columns if len(rows) == len(texts) else {name: values[rows] for name, values in columns.items()}


def _figures(pieces: pl.Series, head: str, tail: str) -> pl.Series:
    """The number between `head` and `tail`, or null."""
    piece = pl.first()
    figure = piece.str.strip_prefix(head).str.strip_suffix(tail).str.strip_chars_start().cast(pl.Float64, strict=False)
    is_framed = piece.str.starts_with(head) & piece.str.ends_with(tail)
    return pieces.to_frame().select_seq(pl.when(is_framed).then(figure)).to_series()


def _one_by_one(texts: pl.Series, rows: Rows, separator: str) -> list[tuple[Rows, dict[str, Floats]]]:
    columns: dict[str, dict[int, float]] = defaultdict(dict)
    for row, text in zip(rows, texts, strict=True):
        for field in filter(None, map(_field, text.split(separator))):
            columns[field.column].setdefault(row, field.number)
            if field.total is not None:
                columns[TOTAL].setdefault(row, field.total)
    return [(np.array(list(values)), {name: np.array(list(values.values()))}) for name, values in columns.items()]


def _column(pieces: list[tuple[Rows, Floats]], length: int) -> pl.Series:
    """Null where no piece has the row, since NaN is a value."""
    if len(pieces[0][0]) == length:
        return pl.Series(pieces[0][1])
    values, is_missing = np.empty(length), np.ones(length, np.bool_)
    for rows, numbers in pieces:
        values[rows], is_missing[rows] = numbers, False
    return pl.Series(values).scatter(np.flatnonzero(is_missing), None)
