"""Group a log's lines into templates: lines that differ only in their numbers.

This is the only step that touches every line as text. All later ones reason once per template, on columns of numbers.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

import numpy as np
import polars as pl

from trainhouse import limits
from trainhouse.formats.reading.console_text import Console, rank, timestamp
from trainhouse.formats.reading.curves import floats
from trainhouse.records import Floats
from trainhouse.vocabulary import words_of

# A minus after a letter or digit is a hyphen, as in `top-1` and `2024-01-31`.
FINITE = r"(?:(?-u:\B)-)?(?:[0-9]+(?:\.[0-9]+)?|(?-u:\B)\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
NUMBER = rf"{FINITE}|-?(?-u:\b)(?:nan|NaN|NAN|Nan|inf|Inf)(?-u:\b)"
MARK = "\x01"
FIRST_SLOT = 0xE000
SLOT = "[\ue000-\uefff]"
"""In a shape the nth number is the nth private-use character, so that text can be rewritten around it."""
LONGEST_LINE = 8000  # so that its numbers are fewer than the slots
# Free text has a shape for every line. Beyond these counts, only the commonest are kept.
MOST_SHAPES_PER_CHUNK, MOST_SHAPES, COMMON_SHAPE_ROWS = 3000, 9000, 100
OPENING_BYTES = 6 * limits.MIB  # of clean text, so redrawn bars do not count
CUE_WORDS = words_of("quantity", "synonym", "counter", "time", "split", "final", "total")
CUES = ["%|", "real\t", *(word for word in CUE_WORDS if len(word) > 2 or word > "z")]
DRAWING = re.compile(rf"{SLOT}|[\u2580-\u259f\u2500-\u2501]+|(?<=\[)[=>.#\s-]{{4,}}(?=\])")
PADDING = re.compile(r"(?<=[\[(/:=|]) (?=\x01)|(?<=\x01) (?=[\])/])|(?<=\|) (?=\|)")
Rows = Any
"""A mask, a slice or indices."""


@dataclass
class Template:
    shape: str
    example: str
    columns: dict[str, Floats]
    """`row` orders the rows of a file, since a redrawn bar puts several on one `line`. Maybe `timestamp` and `rank`."""
    numbers: list[Floats]

    def __getitem__(self, slot: str) -> Floats:
        return self.numbers[ord(slot) - FIRST_SLOT]

    def take(self, rows: Rows) -> Template:
        columns = {name: column[rows] for name, column in self.columns.items()}
        return replace(self, columns=columns, numbers=[column[rows] for column in self.numbers])


@dataclass
class Scan:
    templates: list[Template]
    ends_inside_a_record: bool


def scan(console: Console, opens_a_log: Callable[[list[Template]], object]) -> Scan:
    """A long file is read on only if its opening passes the test, so that a data set is not read through."""
    pieces: dict[str, list[Template]] = defaultdict(list)
    row_count, byte_count, is_cut, is_tested = 0, 0, False, False
    decimal_commas = _has_decimal_commas(console.sample)
    for chunk in console.chunks():
        if byte_count >= OPENING_BYTES and not is_tested:
            if not opens_a_log([_joined(alike) for alike in pieces.values()]):
                return Scan([], ends_inside_a_record=False)
            is_tested = True
        byte_count += int(chunk["text"].str.len_bytes().sum())
        shaped = _shaped(chunk, decimal_commas)
        if len(shaped) and shaped["line"][-1] == console.cut_line and _last_row_is_cut(shaped):
            shaped, is_cut = shaped.head(-1), True
        for piece in _templates(shaped, row_count):
            if piece.shape in pieces or len(pieces) < MOST_SHAPES or len(piece.columns["row"]) >= COMMON_SHAPE_ROWS:
                pieces[piece.shape].append(piece)
        row_count += len(shaped)
    return Scan([_joined(pieces.pop(shape)) for shape in list(pieces)], is_cut)


def _has_decimal_commas(sample: str) -> bool:
    return len(re.findall(r"[:= ]0,\d\d|[:= ]\d+,\d{4}", sample)) > len(re.findall(r"\d\.\d", sample))


def _shaped(chunk: pl.DataFrame, decimal_commas: bool) -> pl.DataFrame:
    text = pl.col("text")
    rows = chunk.lazy().filter(text.str.len_bytes() <= LONGEST_LINE)
    if decimal_commas:
        rows = rows.with_columns(text.str.replace_all(r"(\d),(\d)", "$1.$2"))
    # Reading prefixes is dear, and a log that has times or ranks in them has them throughout.
    spread = chunk.gather_every(1 + len(chunk) // 2000)
    from_prefix = {"timestamp": timestamp(), "rank": rank()} if chunk["prefix"].null_count() < len(chunk) else {}
    if from_prefix and len(spread) < len(chunk):
        found = spread.select(**from_prefix)
        from_prefix = {name: column for name, column in from_prefix.items() if found[name].is_not_null().any()}
    return rows.select(
        "line",
        "text",
        **from_prefix,
        shape=text.str.replace_all(f"{NUMBER}|{MARK}", MARK),
        numbers=text.str.extract_all(f"{NUMBER}|{MARK}").cast(pl.List(pl.Float64), strict=False),
    ).collect(engine="streaming" if len(chunk) > 10_000 else "in-memory")


def _last_row_is_cut(shaped: pl.DataFrame) -> bool:
    """A last line without a line end is cut if it is the start of an earlier kind of line, or short of its decimals."""
    shape, earlier = shaped["shape"][-1], shaped.head(-1).tail(1000)
    alike = earlier.filter(pl.col("shape") == shape)["text"]
    if alike.is_empty():
        return MARK in shape and earlier["shape"].str.starts_with(shape.rstrip(".eE+-")).any()
    digits = alike.append(shaped["text"].tail(1)).str.extract(r"(\.\d+(?:[eE][-+]?\d+)?)$").str.len_bytes()
    *before, last = digits.fill_null(0).to_list()
    return bool(min(before) == max(before) > last)


def _templates(shaped: pl.DataFrame, first_row: int) -> Iterator[Template]:
    has_cue = pl.col("shape").str.contains_any(CUES, ascii_case_insensitive=True)
    recurs = pl.col("rows").list.len() > 1
    groups = (
        shaped.lazy()
        .with_row_index("rows")
        .group_by("shape")
        .agg("rows", pl.col("text").first())
        .filter(has_cue | ((recurs | ~pl.col("shape").str.contains(r"\pL{2}")) & pl.col("shape").str.contains(MARK)))
        .sort(-pl.col("rows").list.len().cast(pl.Int64), pl.col("rows").list.first())
        .head(MOST_SHAPES_PER_CHUNK)
        .collect()
    )
    counts = shaped["numbers"].list.len().to_numpy().astype(np.int64)
    starts = np.cumsum(counts) - counts
    numbers = floats(shaped["numbers"].explode(empty_as_null=False))
    names = [name for name in ("line", "timestamp", "rank") if name in shaped.columns]
    columns = {name: floats(shaped[name]) for name in names if shaped[name].null_count() < len(shaped)}
    all_rows = groups["rows"].explode(empty_as_null=False).to_numpy()
    row_groups = np.split(all_rows, np.cumsum(groups["rows"].list.len().to_numpy()))
    for shape, example, rows in zip(groups["shape"], groups["text"], row_groups, strict=False):
        first_numbers = starts[rows]
        yield Template(
            PADDING.sub("", " ".join(DRAWING.sub("", shape).split())),
            example,
            {"row": rows + float(first_row), **{name: column[rows] for name, column in columns.items()}},
            [numbers[first_numbers + slot] for slot in range(shape.count(MARK))],
        )


def _joined(pieces: list[Template]) -> Template:
    slots = map(chr, count(FIRST_SLOT))
    shape = re.sub(MARK, lambda _: next(slots), pieces[0].shape)
    if len(pieces) == 1:
        return replace(pieces[0], shape=shape)
    numbers = [np.concatenate(slot) for slot in zip(*(piece.numbers for piece in pieces), strict=True)]
    joined = Template(shape, pieces[0].example, stacked([piece.columns for piece in pieces]), numbers)
    return joined.take(file_order(joined.columns["row"]))


def stacked(parts: list[dict[Any, Floats]]) -> dict[Any, Floats]:
    """Tables of columns, one below the other. A column that a part lacks is NaN there."""
    sizes = [len(next(iter(part.values()), ())) for part in parts]
    return {
        name: np.concatenate(
            [part[name] if name in part else np.full(size, np.nan) for part, size in zip(parts, sizes, strict=True)]
        )
        for name in dict.fromkeys(name for part in parts for name in part)
    }


def file_order(rows: Floats) -> Rows:
    return slice(None) if (rows[1:] >= rows[:-1]).all() else np.argsort(rows, kind="stable")
