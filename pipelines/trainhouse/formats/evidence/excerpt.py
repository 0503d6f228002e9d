"""The few lines of a log that can hold evidence, taken in one pass: those around each launch, and those with a cue."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from trainhouse.formats.evidence.messages import CUES, RAISED_LINE, TRACEBACK
from trainhouse.formats.reading.console_text import Console, detached, timestamp

MAX_CUED_LINES = 20_000  # of one cue, from the start of the file
LAST_CUED_LINES = 500  # and from its end, where the incident that ended the run stands
MAX_MARGIN_LINES = 6000  # at each end of the text between two launches' points
MAX_MARGIN_CHARS = 30_000_000
MAX_LINE_CHARS = 30_000
WRONG_DATE_SECONDS = 30 * 86400  # no epoch takes so long; nearer times are cut off as silences
ANY_CUE = "|".join(map(re.escape, CUES))
MAY_HIDE_A_CUE = r"\[0m|\[39m"  # until the text is cleaned, as escapes and hard spaces do


class Line(NamedTuple):
    number: int
    text: str
    prefix: str
    time: float | None  # Unix seconds


def text_of(lines: Iterable[Line]) -> str:
    return "\n".join(line.text for line in lines)


@dataclass(frozen=True)
class Excerpt:
    margins: list[Line]
    cued: list[Line]
    first_line_left_out: int | None  # set when there were too many cued lines to keep


def take_excerpt(console: Console, gaps: list[tuple[int, int]]) -> Excerpt:
    """`gaps` are the first and last line of each stretch of text between points."""
    starts, ends = _margin_bounds(gaps)
    margins: list[Line] = []
    margin_chars, saw_traceback = 0, False
    cued, first_left_out = pl.DataFrame(), None

    def may_matter(text: str, first: int, last: int) -> bool:
        has_margin = any(start <= last and first <= end for start, end in zip(starts, ends, strict=True))
        return has_margin or saw_traceback or _may_hold_a_cue(text)

    for rows in console.chunks(may_matter):
        if margin_chars < MAX_MARGIN_CHARS and len(wanted := _rows_between(rows, starts, ends)):
            lines = _lines(rows[wanted])
            margin_chars += sum(len(line.text) + 100 for line in lines)
            margins += lines
        is_cued = rows["text"].str.contains(ANY_CUE)
        saw_traceback = saw_traceback or (is_cued.any() and _has_traceback(rows["text"].filter(is_cued)))
        if saw_traceback:
            is_cued |= rows["text"].str.contains(RAISED_LINE)
        if is_cued.any():
            cued = pl.concat([cued, _shortened(rows.filter(is_cued))], how="diagonal")
        if len(cued) > MAX_CUED_LINES:
            cued, left_out = _trimmed(cued)
            first_left_out = first_left_out or left_out
    return Excerpt(_without_wrong_dates(margins), _lines(cued) if len(cued) else [], first_left_out)


def _may_hold_a_cue(text: str) -> bool:
    """In the pattern, single characters would make the search four times as slow."""
    return "\x1b" in text or "\xa0" in text or pl.Series([text]).str.contains(f"{ANY_CUE}|{MAY_HIDE_A_CUE}").any()


def _without_wrong_dates(lines: list[Line]) -> list[Line]:
    """A line loses its time when that is far from those of both its neighbours, and they are close to each other."""
    timed = [(index, line.time) for index, line in enumerate(lines) if line.time is not None]
    for place, (index, time) in enumerate(timed if len(timed) > 2 else ()):
        first = min(max(place - 1, 0), len(timed) - 3)
        one, other = (neighbour for at, neighbour in timed[first : first + 3] if at != index)
        if min(abs(time - one), abs(time - other)) > WRONG_DATE_SECONDS + 3 * abs(one - other):
            lines[index] = lines[index]._replace(time=None)
    return lines


def _has_traceback(texts: pl.Series) -> bool:
    return texts.str.contains(TRACEBACK, literal=True).any()


def _margin_bounds(gaps: list[tuple[int, int]]) -> tuple[list[int], list[int]]:
    stretches = []
    for first, last in gaps:
        if last - first > 2 * MAX_MARGIN_LINES:
            stretches += [(first, first + MAX_MARGIN_LINES), (last - MAX_MARGIN_LINES, last)]
        else:
            stretches.append((first, last))
    return [first for first, _ in stretches], [last for _, last in stretches]


def _rows_between(rows: pl.DataFrame, starts: list[int], ends: list[int]) -> np.ndarray:
    numbers = rows["line"].to_numpy()
    bounds = zip(np.searchsorted(numbers, starts), np.searchsorted(numbers, ends, "right"), strict=True)
    # One physical line can hold any number of redraws.
    spans = [np.arange(first, min(end, first + 3 * MAX_MARGIN_LINES)) for first, end in bounds if first < end]
    return np.unique(np.concatenate(spans)) if spans else np.arange(0)


def _shortened(rows: pl.DataFrame) -> pl.DataFrame:
    return detached(rows.with_columns(pl.col("text").str.slice(0, 2000)))


def _trimmed(cued: pl.DataFrame) -> tuple[pl.DataFrame, int | None]:
    position, count = pl.int_range(pl.len()).over("cue"), pl.len().over("cue")
    marked = cued.with_columns(cue=pl.col("text").str.extract(ANY_CUE, 0)).with_columns(
        keep=(position < MAX_CUED_LINES) | (position >= count - LAST_CUED_LINES)
    )
    left_out = marked.filter(~pl.col("keep"))["line"]
    return detached(marked.filter("keep").drop("cue", "keep")), left_out[0] if len(left_out) else None


def _lines(rows: pl.DataFrame) -> list[Line]:
    prefixes = [prefix or "" for prefix in rows["prefix"].to_list()]
    is_timed = any(prefix.count(":") > 1 for prefix in prefixes)
    times = rows.select(timestamp()).to_series().to_list() if is_timed else [None] * len(rows)
    texts = [text[:MAX_LINE_CHARS] for text in rows["text"].to_list()]
    return list(map(Line, rows["line"].to_list(), texts, prefixes, times))
