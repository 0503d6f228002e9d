"""Which lines of a log belong to which launch.

The text between two launches' points holds the tail of the first, any starts that logged no point, and the head of
the second. A new start shows by repeating the words that the file opens with.
"""

import re
from bisect import bisect_left, bisect_right
from itertools import islice, pairwise, takewhile
from math import inf

from trainhouse.formats.evidence.excerpt import Line
from trainhouse.formats.evidence.launch import END_OF_FILE, IDLE_SECONDS, OUT_OF_ORDER_SECONDS, Launch
from trainhouse.formats.evidence.messages import TRACEBACK
from trainhouse.formats.reading.prefixes import MONTH_NAME

DAY_AND_MONTH = re.compile(rf"[A-Z][a-z]{{2}}(?:{MONTH_NAME})[A-Z]*")
OPENING_LINES = 3
OPENING_SPREAD = 40  # lines within which two of the opening lines must recur
LINES_AFTER_FIRST_POINT = 30  # a device or a model is often announced after the first step's line


def gaps_between(launches: list[Launch]) -> list[tuple[int, int]]:
    heads = [(launch.gap_start, launch.first_point + LINES_AFTER_FIRST_POINT) for launch in launches]
    return [*heads, (max(launch.last_point for launch in launches), END_OF_FILE)]


def share_out(lines: list[Line], launches: list[Launch], fatal_lines: list[int]) -> None:
    """Give each launch its head and tail."""
    numbers = [line.number for line in lines]

    def between(first: int, last: int) -> list[Line]:
        return lines[bisect_left(numbers, first) : bisect_right(numbers, last)]

    opening = _opening(between(0, min([launches[0].first_point, *fatal_lines[:1]]) - 1))
    for previous, launch in zip([None, *launches], launches, strict=False):
        gap = between(launch.gap_start, launch.first_point - 1)
        launch.starts = _starts(gap, opening)
        crashes = bisect_left(fatal_lines, launch.first_point)
        after_crash = max(launch.gap_start, fatal_lines[crashes - 1] + 1 if crashes else 0)
        start = _own_start(launch, gap, after_crash, is_first=previous is None) if launch.has_points else 0
        launch.earlier = [line for line in gap if line.number < start]
        launch.head = gap[len(launch.earlier) :]
        launch.early = between(launch.first_point, min(launch.last_point, launch.first_point + LINES_AFTER_FIRST_POINT))
        if previous:
            previous.next_start = min([start, *launch.starts])
    last = max(launches, key=lambda launch: launch.last_point)
    last.next_start = min(_starts(between(last.last_point + 1, END_OF_FILE), opening), default=END_OF_FILE)
    for launch in launches:
        launch.tail = between(launch.last_point + 1, launch.next_start - 1)


def opening_words(text: str) -> str:
    """A line without its figures. Empty for a rule, a bar or a date, which any part of a log may print."""
    words = "".join(islice(filter(str.isalpha, text[:120]), 40))
    return "" if len(words) < 8 or "%|" in text or DAY_AND_MONTH.fullmatch(words) else words


def _opening(lines: list[Line]) -> set[str]:
    shapes: set[str] = set()
    for line in takewhile(lambda line: TRACEBACK not in line.text and len(shapes) < OPENING_LINES, lines):
        if shape := opening_words(line.text):
            shapes.add(shape)
    return shapes


def _starts(gap: list[Line], opening: set[str]) -> list[int]:
    """The first line of each stretch that repeats the opening. Ranks that repeat it together make one stretch."""
    shaped = [(line, shape) for line in gap if (shape := opening_words(line.text))] if opening else []
    starts: list[int] = []
    for index, (line, shape) in enumerate(shaped):
        above, shape_above = shaped[index - 1] if index else (line, "")
        is_late_repeat = shape == shape_above and (line.time or 0) - (above.time or inf) > OUT_OF_ORDER_SECONDS
        if shape in opening and (shape_above not in opening or is_late_repeat):
            nearby = {shape for _, shape in shaped[index : index + OPENING_SPREAD]}
            if len(nearby & opening) >= min(2, len(opening)):
                starts.append(line.number)
    return starts


def _own_start(launch: Launch, gap: list[Line], after_crash: int, is_first: bool) -> int:
    """The line at which a launch begins: after the last crash, and not in the previous launch's tail."""
    starts = [line for line in launch.starts[is_first:] if line >= after_crash]  # the first is the file's own opening
    if starts or is_first:
        return max(starts, default=after_crash)
    banner = min(launch.segment.first_line or END_OF_FILE, launch.first_point)
    timed = [(line.number, line.time) for line in gap if line.time is not None and after_crash <= line.number <= banner]
    silences = [(later - time, number) for (_, time), (number, later) in pairwise(timed)]
    silence, after_silence = max(silences, default=(0, 0))
    if silence > IDLE_SECONDS:
        return after_silence
    return after_crash if after_crash > launch.gap_start else banner
