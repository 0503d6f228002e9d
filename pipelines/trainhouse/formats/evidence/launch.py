"""One launch in a console log: the text around its points, how far it had come at a line, and when it ran."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from trainhouse.formats.evidence.excerpt import Line
from trainhouse.records import Curve, Floats, Segment

END_OF_FILE = 2**53
EDGE_LINES = 40  # in a log with no points, a time further from its ends bounds nothing
IDLE_SECONDS = 1800  # a longer silence outside the training is not part of the launch
OUT_OF_ORDER_SECONDS = 60  # ranks write a little out of order; further back is another clock
FINISHED = re.compile(r"(?i)training (?:is )?(?:complete|finished|done)|(?:done|finished) training|'train_runtime'")
CLOSING_LINES = 10  # below undated points; a dated line further down may be a later session's
CLOSES = re.compile(r"(?i)\b(?:sav(?:ed|ing)|finished|completed?|done)\b")
EXITED = re.compile(r"Process \d+ exits successfully|CANCELLED AT")


@dataclass
class Launch:
    segment: Segment
    first_point: int
    last_point: int
    gap_start: int = 0
    earlier: list[Line] = field(default_factory=list)  # the rest of the text since the previous launch's points
    head: list[Line] = field(default_factory=list)  # from its start to its first point
    early: list[Line] = field(default_factory=list)  # just after its first point
    tail: list[Line] = field(default_factory=list)  # from its last point to the next start
    next_start: int = END_OF_FILE
    starts: list[int] = field(default_factory=list)  # lines at which the file's opening words recur

    @classmethod
    def of(cls, segment: Segment) -> Launch:
        """A segment with no points in the text has all of it for its head."""
        placed = [curve.at.lines for curve in _progress(segment) if curve.at.lines is not None and len(curve.at.lines)]
        lines = [int(line) for lines in placed for line in (lines[0], lines[-1]) if np.isfinite(line)]
        return cls(segment, min(lines, default=END_OF_FILE), max(lines, default=END_OF_FILE))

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
        for curve in self.segment.curves:
            for name in ("steps", "epochs"):
                if curve.at.lines is not None and (counter := getattr(curve.at, name)) is not None:
                    counters.setdefault(name, {})[id(counter)] = (curve.at.lines, counter)
        return {name: sorted(found.values(), key=lambda pair: -len(pair[0]))[:4] for name, found in counters.items()}

    @cached_property
    def point_lines(self) -> Floats:
        """Of the curve that is logged most often."""
        placed = [curve.at.lines for curve in self.segment.curves if curve.at.lines is not None]
        return max(placed, key=len, default=np.empty(0))

    def is_finished_despite(self, line: int) -> bool:
        """Whether the training was complete regardless of what a line after its last point reports."""
        facts = self.segment.facts
        plans = ((facts.planned_steps, "steps"), (facts.planned_epochs, "epochs"))
        return (
            facts.status == "finished"
            or any(plan and (self.counter_at(name, line) or 0) >= plan for plan, name in plans)
            or (self.segment.last_line or 0) > line
            or any(FINISHED.search(row.text) for row in self.tail)
        )

    @cached_property
    def _point_times(self) -> tuple[float, float, float] | None:
        """The first and last time of any point, and the longest wait that is usual between two."""
        logged = (curve.at.timestamps for curve in _progress(self.segment))
        stamped = [times[np.isfinite(times)] for times in logged if times is not None]
        ends = [float(time) for times in stamped if len(times) for time in (times[0], times[-1])]
        if not ends:
            return None
        intervals = max(len(times) for times in stamped) - 1
        return min(ends), max(ends), 3 * (max(ends) - min(ends)) / intervals if intervals else float("inf")

    def first_dated_point(self) -> tuple[float, float] | None:
        """Its line and time."""
        places = (curve.at for curve in self.segment.curves)
        firsts = (
            (at.lines[0], at.timestamps[0]) for at in places if at.lines is not None and at.timestamps is not None
        )
        return min(((line, time) for line, time in firsts if line > 0 and time > 0), default=None)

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
            is_timed = self.segment.facts.wall_seconds or any(curve.timer for curve in self.segment.curves)
            closing = [] if is_timed else [line for line in self.tail[:CLOSING_LINES] if CLOSES.search(line.text)]
            ends = [*(line for line in self.tail if EXITED.search(line.text)), *closing]
            return next((line.time for line in ends if line.time), None)
        last = self._point_times[1]
        return _end_of_stretch([last, *(line.time for line in self.tail if line.time is not None)], direction=1)


def _progress(segment: Segment) -> list[Curve]:
    """The curves without the figures for the whole run, which may stand anywhere."""
    return [curve for curve in segment.curves if curve.grain != "run"] or segment.curves


def _end_of_stretch(times: list[float], direction: int) -> float | None:
    """The furthest time reached from the first one, going one way, before a silence or a change of clock."""
    reached = times[0] if times else None
    for time in times:
        moved = (time - (reached or 0)) * direction
        if not -OUT_OF_ORDER_SECONDS < moved < IDLE_SECONDS:
            break
        reached = time if moved > 0 else reached
    return reached


def launches_of(segments: list[Segment]) -> list[Launch]:
    """In the order of the file."""
    launches = sorted(map(Launch.of, segments), key=lambda launch: launch.first_point)
    reached = 0
    for launch in launches:
        launch.gap_start = min(reached + 1, launch.first_point)
        reached = max(reached, launch.last_point)
    return launches
