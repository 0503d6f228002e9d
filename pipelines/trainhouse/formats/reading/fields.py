"""Console lines made of labelled numbers (`lm loss: 2.1 | 35.2 ms | lr=1e-4`) as columns."""

from __future__ import annotations

import re
from collections import Counter
from typing import NamedTuple

import polars as pl

from trainhouse.formats.reading.console_text import NUMBER, timestamp
from trainhouse.formats.reading.curves import LINE, POSITION_COLUMNS, TIMESTAMP

UNIT_MARK = "\x1f"
TOTAL = "_total"
"""The column for the `500` of `iteration 20/500`."""
TAIL = r"(?P<tail> ?(?P<unit>[A-Za-z%/]*)|/ *(?P<total>\d+)|(?: [A-Za-z]+)+)"
FIELD_SHAPES = (
    re.compile(rf"(?P<head>(?P<label>[^\W\d][^:=]*?) ?[:=]) *(?P<number>{NUMBER}){TAIL}"),
    re.compile(rf"(?P<head>(?P<label>[^\W\d][^:=]*?) ) *(?P<number>{NUMBER}){TAIL}"),
    re.compile(rf"(?P<head>)(?=\d)(?P<number>{NUMBER})(?P<tail>(?P<unit>%?) ?(?P<label>[A-Za-z][\w/ ]*))"),
)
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
    positions = rows.select(pl.col("line").alias(LINE))
    if rows["prefix"].str.contains(":[0-9]{2}:").any():
        positions = positions.with_columns(rows.lazy().select(timestamp().alias(TIMESTAMP)).collect())
    rest, parts = rows.select("text").with_row_index(), []
    while len(rest) > FEW_ROWS and len(parts) < MAX_LAYOUTS:
        numbers = _in_layout_of(rest["text"][len(rest) // 2], rest, separator)
        fits = numbers.drop_in_place("")
        parts.append(numbers.filter(fits))
        rest = rest.filter(~fits)
    if len(rest):
        parts.append(_one_by_one(rest, separator))
    numbers = pl.concat(parts, how="diagonal_relaxed").sort("index") if len(parts) > 1 else parts[0]
    return positions.hstack(numbers.drop("index"))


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


def _field(text: str) -> Field | None:
    if len(text) > MAX_FIELD_CHARS:
        return None
    for shape in FIELD_SHAPES:
        if (found := shape.fullmatch(text.strip())) and found["label"] not in (*POSITION_COLUMNS, TOTAL, "index"):
            column = found["label"] + (UNIT_MARK + found["unit"] if found["unit"] else "")
            total = found.groupdict().get("total")
            return Field(column, found["head"], float(found["number"]), found["tail"], float(total) if total else None)
    return None


def _in_layout_of(example: str, rows: pl.DataFrame, separator: str) -> pl.DataFrame:
    """The numbers of all rows read as if laid out like `example`. The column `""` says whether a row is."""
    texts = example.split(separator)[:MAX_COLUMNS]
    # One piece more than the example has, which must be missing.
    pieces = [pl.col(f"field_{index}") for index in range(len(texts) + 1)]
    checks, numbers = [pieces[-1].is_null()], {}
    for text, piece in zip(texts, pieces, strict=False):
        if (field := _field(text)) is None:
            checks.append(piece == text)
        elif field.column not in numbers:
            head = text[: len(text) - len(text.lstrip())] + field.head
            tail = field.tail + text[len(text.rstrip()) :]
            checks.append(piece.str.starts_with(head) & piece.str.ends_with(tail))
            figure = piece.str.strip_prefix(head).str.strip_suffix(tail).str.strip_chars_start(" ")
            numbers[field.column] = figure.cast(pl.Float64, strict=False)
            if field.total is not None:
                numbers.setdefault(TOTAL, pl.lit(field.total))
    return (
        rows.lazy()
        .select("index", pl.col("text").str.split_exact(separator, len(texts)).struct.unnest())
        .select("index", pl.all_horizontal(checks).alias(""), *(value.alias(name) for name, value in numbers.items()))
        .with_columns(pl.all_horizontal(pl.nth(1), pl.all().is_not_null()).alias(""))
        .collect()
    )


def _one_by_one(rows: pl.DataFrame, separator: str) -> pl.DataFrame:
    columns: dict[str, dict[int, float]] = {}
    for row, text in enumerate(rows["text"]):
        for field in filter(None, map(_field, text.split(separator))):
            if field.column in columns or len(columns) < MAX_COLUMNS:
                columns.setdefault(field.column, {}).setdefault(row, field.number)
            if field.total is not None:
                columns.setdefault(TOTAL, {}).setdefault(row, field.total)
    filled = (pl.Series(name, list(map(values.get, range(len(rows)))), pl.Float64) for name, values in columns.items())
    return pl.DataFrame([rows["index"], *filled])
