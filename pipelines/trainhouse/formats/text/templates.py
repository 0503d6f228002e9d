"""Group a log's lines into templates: lines that differ only in their numbers.

This is the only step that touches every line as text. All later ones reason once per template, on columns of numbers.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

import numpy as np
import polars as pl

from trainhouse.formats.reading.console_text import rank, timestamp
from trainhouse.formats.reading.curves import floats
from trainhouse.formats.reading.durations import FIRST_SLOT, SLOT
from trainhouse.formats.text.numbers import MARK, shapes_and_numbers, with_not_finite
from trainhouse.interpret.statements import file_order, stacked
from trainhouse.records import Floats
from trainhouse.vocabulary import words_of

MOST_NUMBERS = 1000  # on one line; fewer than the slots
LONGEST_LINE = 60_000
# Free text has a shape for every line. Beyond these counts, only the commonest are kept.
MOST_SHAPES_PER_CHUNK, MOST_SHAPES, COMMON_SHAPE_ROWS = 3000, 9000, 100
CUE_WORDS = words_of("quantity", "synonym", "counter", "time", "split", "final", "total")
CUES = ["%|", "it [", "real\t", "start", "begin", "end", "resum", "seconds -", "task", "stage", "phase", "session"]
CUES += [word for word in CUE_WORDS if len(word) > 2 or word > "z"]
CUE = "|".join(map(re.escape, CUES))
TRACEBACK_FRAME, CODE = 'File "', r"\w\(|\w\.[a-z_]| [-+*/]?= "  # the line below a frame quotes the script
COMPLAINT = r"^(?:\S*\x01: )?[\w.]*(?:Error|Exception|[a-z]Warning): \pL|Error: (?:Could not|Cannot|Failed|Unable) "
DRAWING = re.compile(rf"{SLOT}|[\u2580-\u259f\u2500-\u2501]+|(?<=\[)[=>.#\s-]{{4,}}(?=\])")
PADDING = re.compile(r"(?<=[\[(/:=|]) (?=\x01)|(?<=\x01) (?=[\])/])|(?<=\|) (?=\|)")


@dataclass
class Template:
    shape: str
    example: str
    columns: dict[str, Floats]
    """`row` orders the rows of a file, since a redrawn bar puts several on one `line`. Maybe `timestamp` and `rank`."""
    numbers: list[Floats]

    def __getitem__(self, slot: str) -> Floats:
        return self.numbers[ord(slot) - FIRST_SLOT]

    def take(self, rows: Any) -> Template:
        columns = {name: column[rows] for name, column in self.columns.items()}
        return replace(self, columns=columns, numbers=[column[rows] for column in self.numbers])


class Templates:
    """Joins the templates of a file that is read a chunk at a time."""

    def __init__(self, first: Iterable[Template] = ()) -> None:
        self._pieces: dict[str, list[Template]] = defaultdict(list)
        self.add(first)

    def add(self, pieces: Iterable[Template]) -> None:
        for piece in pieces:
            is_common = len(piece.columns["row"]) >= COMMON_SHAPE_ROWS
            if piece.shape in self._pieces or len(self._pieces) < MOST_SHAPES or is_common:
                self._pieces[piece.shape].append(piece)

    def joined(self) -> list[Template]:
        for pieces in self._pieces.values():
            pieces[:] = [_joined(pieces)]
        return [replace(piece, shape=_with_slots(piece.shape)) for (piece,) in self._pieces.values()]


def pieces_of(rows: pl.DataFrame, needs_cue: bool) -> list[Template]:
    """The templates of one chunk's clean rows, which are numbered in the column `row`."""
    if rows["text"].estimated_size() > LONGEST_LINE:
        rows = rows.filter(pl.col("text").str.len_bytes() <= LONGEST_LINE)
    if (is_frame := rows["text"].str.starts_with(TRACEBACK_FRAME)).any():
        rows = rows.filter(~(is_frame.shift(fill_value=False) & rows["text"].str.contains(CODE)))
    if rows.is_empty():
        return []
    shapes, numbers = shapes_and_numbers(_with_even_clocks(rows["text"]) if rows["is_bar"].any() else rows["text"])
    shape, size = pl.col("shape"), pl.col("size")
    is_kept = ~shape.str.contains(f"{COMPLAINT}|^{TRACEBACK_FRAME}|^frame #")
    if needs_cue:
        is_figures = ((size > 1) | ~shape.str.contains(r"\pL{2}")) & shape.str.contains(rf"{MARK}|\bnan\b")
        is_kept &= shape.str.to_lowercase().str.contains(CUE) | is_figures
    by_shape = shapes.to_frame("shape").with_row_index("rows").lazy().group_by("shape", maintain_order=True)
    groups = (
        by_shape.agg("rows", size=pl.len().cast(pl.Int64))
        .with_columns(end=size.cum_sum(), marks=shape.str.count_matches(MARK, literal=True), is_kept=is_kept)
        .collect(engine="in-memory")
    )
    by_group, counts = groups["rows"].explode().to_numpy(), np.empty(len(rows), np.intp)
    counts[by_group] = np.repeat(groups["marks"].to_numpy(), groups["size"].to_numpy())
    firsts, groups = np.cumsum(counts) - counts, groups.filter("is_kept")
    if len(groups) > MOST_SHAPES_PER_CHUNK:
        groups = groups.sort("size", descending=True, maintain_order=True).head(MOST_SHAPES_PER_CHUNK)
    columns, templates = _columns(rows), []
    for text, end, length, marks in groups.select("shape", "end", "size", "marks").iter_rows():
        own = by_group[end - length : end]
        text, values = with_not_finite(text, numbers[firsts[own] + np.arange(marks)[:, None]])
        if len(values) <= MOST_NUMBERS:
            tidy, example = PADDING.sub("", " ".join(DRAWING.sub("", text).split())), rows.item(int(own[0]), "text")
            templates.append(Template(tidy, example, {name: at[own] for name, at in columns.items()}, values))
    return templates


def _with_even_clocks(text: pl.Series) -> pl.Series:
    """A bar's clocks gain and lose their hours as it runs, which would give one bar several shapes."""
    return text.str.replace_all(r"\[([0-9]{2}:[0-9]{2})<", "[0:${1}<").str.replace_all(
        r"(:[0-9]{2})<[0-9:]+,", "${1}<?,"
    )


def _columns(rows: pl.DataFrame) -> dict[str, Floats]:
    from_prefix = {"timestamp": timestamp(), "rank": rank()} if rows["prefix"].count() else {}
    # Reading prefixes is slow, and a log that has times or ranks in them has them throughout.
    if from_prefix and len(spread := rows.gather_every(1 + len(rows) // 2000)) < len(rows):
        found = spread.select(**from_prefix)
        from_prefix = {name: column for name, column in from_prefix.items() if found[name].count()}
    return {column.name: floats(column) for column in rows.select("row", "line", **from_prefix) if column.count()}


def _joined(pieces: list[Template]) -> Template:
    if len(pieces) == 1:
        return pieces[0]
    columns = stacked([piece.columns for piece in pieces])
    order = file_order(columns["row"])
    numbers = [np.concatenate(slot)[order] for slot in zip(*(piece.numbers for piece in pieces), strict=True)]
    return replace(pieces[0], columns={name: column[order] for name, column in columns.items()}, numbers=numbers)


def _with_slots(shape: str) -> str:
    slots = map(chr, count(FIRST_SLOT))
    return re.sub(MARK, lambda _: next(slots), shape)
