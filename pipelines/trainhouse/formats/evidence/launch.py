"""Which lines of a log belong to which launch, and when each began and ended.

The text between two launches' points holds the tail of the first, any starts that logged no point, and the head of
the second. A new start shows by repeating the words that the file opens with.
"""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

import numpy as np

from trainhouse.formats.evidence.excerpt import Line
from trainhouse.records import Floats, Telling

END_OF_FILE = 2**53
OPENING_LINES = 3
EDGE_LINES = 40  # in a log with no points, a time further from its ends bounds nothing
LINES_AFTER_FIRST_POINT = 60  # a device or a model is often announced after the first step's line
IDLE_SECONDS = 1800  # a longer silence outside the training is not part of the launch
OUT_OF_ORDER_SECONDS = 60  # ranks write a little out of order; further back is another clock
FINISHED = re.compile(r"(?i)training (?:is )?(?:complete|finished|done)|(?:done|finished) training|'train_runtime'")
EXITED = re.compile(r"Process \d+ exits successfully|CANCELLED AT")


@dataclass
class Launch:
    telling: Telling
    first_point: int
    last_point: int
    gap_start: int = 0
    earlier: list[Line] = field(default_factory=list)  # the rest of the text since the previous launch's points
    head: list[Line] = field(default_factory=list)  # from its start to its first point
    early: list[Line] = field(default_factory=list)  # just after its first point
    tail: list[Line] = field(default_factory=list)  # from its last point to the next start
    next_start: int = END_OF_FILE
    failed_starts: list[int] = field(default_factory=list)  # lines at which the file's opening words recur

    @classmethod
    def of(cls, telling: Telling) -> Launch:
        """A telling with no points in the text has all of it for its head."""
        placed = [curve.at.lines for curve in telling.curves if curve.at.lines is not None and len(curve.at.lines)]
        lines = [int(line) for lines in placed for line in (lines[0], lines[-1]) if np.isfinite(line)]
        return cls(telling, min(lines, default=END_OF_FILE), max(lines, default=END_OF_FILE))

    @property
    def has_points(self) -> bool:
        return self.first_point < END_OF_FILE

    def counter_at(self, name: str, line: int) -> float | None:
        """The furthest step or epoch that any curve has reached by a line."""
        reached = []
        for lines, counter in self._counters.get(name, ()):
            if row := int(np.searchsorted(lines, line, "right")):
                reached.append(float(counter[row - 1]))
        return max((value for value in reached if 0 <= value < END_OF_FILE), default=None)

    @cached_property
    def _counters(self) -> dict[str, list[tuple[Floats, Floats]]]:
        counters: dict[str, dict[int, tuple[Floats, Floats]]] = {}
        for curve in self.telling.curves:
            for name in ("steps", "epochs"):
                if curve.at.lines is not None and (counter := getattr(curve.at, name)) is not None:
                    counters.setdefault(name, {})[id(counter)] = (curve.at.lines, counter)
        return {name: sorted(found.values(), key=lambda pair: -len(pair[0]))[:4] for name, found in counters.items()}

    @cached_property
    def point_lines(self) -> Floats:
        """Of the curve that is logged most often."""
        placed = [curve.at.lines for curve in self.telling.curves if curve.at.lines is not None]
        return max(placed, key=len, default=np.empty(0))

    def finished_before(self, line: int) -> bool:
        facts = self.telling.facts
        plans = ((facts.planned_steps, "steps"), (facts.planned_epochs, "epochs"))
        return (
            facts.status == "finished"
            or any(plan and (self.counter_at(name, line) or 0) >= plan for plan, name in plans)
            or any(FINISHED.search(row.text) for row in self.tail if row.number < line)
        )

    @cached_property
    def _point_times(self) -> tuple[float, float, float] | None:
        """The first and last time of any point, and the longest wait that is usual between two."""
        stamped = [curve.at.timestamps for curve in self.telling.curves if curve.at.timestamps is not None]
        ends = [float(time) for times in stamped if len(times) for time in (times[0], times[-1]) if np.isfinite(time)]
        if not ends:
            return None
        intervals = max(len(times) for times in stamped) - 1
        return min(ends), max(ends), 3 * (max(ends) - min(ends)) / intervals if intervals else float("inf")

    def started_at(self) -> float | None:
        if not self.has_points:
            # Often only the closing error has a time, and that is no start.
            edge = self.head[: min(EDGE_LINES, len(self.head) // 2 + 1)]
            return next((line.time for line in edge if line.time and not EXITED.search(line.text)), None)
        times = [line.time for line in reversed(self.head) if line.time is not None]
        if not self._point_times:
            return _end_of_stretch(times, direction=-1)
        first, _, usual_wait = self._point_times
        own = next((line.time for line in self.early if line.number == self.first_point), None)
        if own is not None and abs(own - first) > OUT_OF_ORDER_SECONDS:
            return None  # the points keep another clock than the prefixes
        if not times or not -OUT_OF_ORDER_SECONDS < first - times[0] < max(IDLE_SECONDS, usual_wait):
            return None
        return min(first, _end_of_stretch(times, direction=-1) or first)

    def ended_at(self) -> float | None:
        if not self.has_points:
            last = max((line.time for line in self.head[-EDGE_LINES:] if line.time), default=None)
            return last if self.started_at() else None
        if not self._point_times:
            return next((line.time for line in self.tail if line.time and EXITED.search(line.text)), None)
        last = self._point_times[1]
        return _end_of_stretch([last, *(line.time for line in self.tail if line.time is not None)], direction=1)


def _end_of_stretch(times: list[float], direction: int) -> float | None:
    """The furthest time reached from the first one, going one way, before a silence or a change of clock."""
    reached = times[0] if times else None
    for time in times:
        moved = (time - (reached or 0)) * direction
        if not -OUT_OF_ORDER_SECONDS < moved < IDLE_SECONDS:
            break
        reached = time if moved > 0 else reached
    return reached


def launches_of(tellings: list[Telling]) -> list[Launch]:
    """In the order of the file."""
    launches = sorted(map(Launch.of, tellings), key=lambda launch: launch.first_point)
    reached = 0
    for launch in launches:
        launch.gap_start = min(reached + 1, launch.first_point)
        reached = max(reached, launch.last_point)
    return launches


def gaps_between(launches: list[Launch]) -> list[tuple[int, int]]:
    heads = [(launch.gap_start, launch.first_point + LINES_AFTER_FIRST_POINT) for launch in launches]
    return [*heads, (max(launch.last_point for launch in launches), END_OF_FILE)]


def share_out(lines: list[Line], launches: list[Launch], fatal_lines: list[int]) -> None:
    """Give each launch its head and tail."""
    numbers = [line.number for line in lines]

    def between(first: int, last: int) -> list[Line]:
        return lines[bisect_left(numbers, first) : bisect_right(numbers, last)]

    shapes = map(_shape, between(0, launches[0].first_point - 1))
    opening = {shape for _, shape in zip(range(OPENING_LINES), filter(None, shapes), strict=False)}
    for previous, launch in zip([None, *launches], launches, strict=False):
        gap = between(launch.gap_start, launch.first_point - 1)
        launch.failed_starts = _starts(gap, opening)
        if launch.has_points:
            fatal = fatal_lines[
                bisect_left(fatal_lines, launch.gap_start) : bisect_left(fatal_lines, launch.first_point)
            ]
            start = _own_start(launch, gap, fatal, is_first=previous is None)
        else:
            start = 0
        launch.earlier = [line for line in gap if line.number < start]
        launch.head = gap[len(launch.earlier) :]
        launch.early = between(launch.first_point, min(launch.last_point, launch.first_point + LINES_AFTER_FIRST_POINT))
        if previous:
            previous.next_start = min([start, *launch.failed_starts])
    last = max(launches, key=lambda launch: launch.last_point)
    last.next_start = min(_starts(between(last.last_point + 1, END_OF_FILE), opening), default=END_OF_FILE)
    for launch in launches:
        launch.tail = between(launch.last_point + 1, launch.next_start - 1)


def _shape(line: Line) -> str:
    """A line without its figures. Empty for a rule, a bar or a traceback, which any part of a log may print."""
    words = re.sub(r"[\W\d_]+", "", line.text[:120])
    return "" if len(words) < 8 or "%|" in line.text or line.text.startswith(("Traceback", "File ")) else words


def _starts(gap: list[Line], opening: set[str]) -> list[int]:
    return [line.number for line in gap if _shape(line) in opening] if opening else []


def _own_start(launch: Launch, gap: list[Line], fatal_lines: list[int], is_first: bool) -> int:
    """The line at which a launch begins: after the last crash, and not in the previous launch's tail."""
    after_crash = fatal_lines[-1] + 1 if fatal_lines else 0
    starts = [line for line in launch.failed_starts if line >= after_crash]
    if starts or is_first:
        return min(starts, default=after_crash)
    banner = launch.telling.first_line or launch.first_point
    timed = [(line.number, line.time) for line in gap if line.time is not None and after_crash <= line.number <= banner]
    silences = [(later - time, number) for (_, time), (number, later) in pairwise(timed)]
    silence, after_silence = max(silences, default=(0, 0))
    if silence > IDLE_SECONDS:
        return after_silence
    return max(after_crash, min(banner, launch.first_point))
