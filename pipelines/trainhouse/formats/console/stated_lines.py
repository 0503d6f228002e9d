"""Give each launch the lines that state something about it as a whole."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence

from trainhouse.formats.reading.console_text import Console
from trainhouse.records import Telling


def opening_lines(
    console: Console, tellings: Sequence[Telling], pattern: str
) -> Iterator[tuple[Telling, re.Match[str]]]:
    """Each match with the launch that it introduces or stands in."""
    ends = [telling.last_line or 0 for telling in tellings]
    for line, match in matches(console, pattern):
        if (index := bisect_left(ends, line)) < len(tellings):
            yield tellings[index], match


def closing_lines(
    console: Console, tellings: Sequence[Telling], pattern: str
) -> Iterator[tuple[Telling, re.Match[str]]]:
    """Each match with the launch that it follows."""
    ends = [telling.last_line or 0 for telling in tellings]
    for line, match in matches(console, pattern):
        if index := bisect_right(ends, line):
            yield tellings[index - 1], match


def matches(console: Console, pattern: str) -> Iterator[tuple[int, re.Match[str]]]:
    for line, text in console.matching(pattern).select("line", "text").iter_rows():
        if match := re.search(pattern, text):
            yield line, match
