"""Whether the record that a console log ends on is cut short."""

import re
from collections.abc import Callable, Iterator
from typing import Any

import polars as pl

from trainhouse.formats.reading.console_text import Console
from trainhouse.formats.reading.kept import Made
from trainhouse.records import Reading, Segment

FIGURE = re.compile(r" *-?[0-9][0-9.]*(?:[eE][-+]?[0-9]*)?")
ROWS_COMPARED = 500
LONGEST_COMPARED = 20_000


class WholeRows:
    """A console's chunks with their rows numbered in `row`, less a last line that is still being written."""

    def __init__(self, console: Console) -> None:
        self._console = console
        self.cut_line: int | None = None

    def parsed(self, parse: Callable[..., Made], *arguments: Any) -> Iterator[Made]:
        """Of each chunk, as `Chunk.parsed`."""
        count = 0
        for chunk in self._console.lazy_chunks():
            whole = chunk.changed(self._without_cut_row) if chunk.is_last else chunk
            yield whole.changed(_numbered, count).parsed(parse, *arguments)
            count += 0 if chunk.is_last else chunk.parsed(len)

    def _without_cut_row(self, rows: pl.DataFrame) -> pl.DataFrame:
        if len(rows) and rows["line"][-1] == self._console.cut_line and _ends_short(rows):
            rows, self.cut_line = rows.head(-1), self._console.cut_line
        return rows

    def reading(self, segments: list[Segment]) -> Reading:
        message = f"Line {self.cut_line} is cut short and was left out." if self.cut_line else None
        return Reading(segments, partial=bool(self.cut_line), message=message)


def _numbered(rows: pl.DataFrame, first: int) -> pl.DataFrame:
    return rows.with_row_index("row", first)


def _ends_short(rows: pl.DataFrame) -> bool:
    """Whether a last row with no line end is only the start of what rows like it hold."""
    *earlier, last = rows["text"].tail(ROWS_COMPARED).str.head(LONGEST_COMPARED)
    wording = FIGURE.sub("0", last)
    if (rows["is_bar"][-1] and last.endswith("]")) or "0" not in wording:
        return False
    alike = [(text, words) for text in earlier if (words := FIGURE.sub("0", text)).startswith(wording)]
    twins = [text for text, words in alike if words == wording]
    if not twins:
        return bool(alike)
    digits = set(map(_last_digits, twins))
    return wording.endswith("0") and _last_digits(last) < min(digits) and (len(digits) == 1 or last.endswith("."))


def _last_digits(text: str) -> tuple[bool, int]:
    _, point, digits = FIGURE.findall(text)[-1].strip(" -").rpartition(".")
    return bool(point), len(digits) if point else 0
