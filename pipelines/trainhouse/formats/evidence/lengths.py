"""How long a launch took, by the text around it: a line at its start and one at its end, or its job's report."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from datetime import UTC
from typing import NamedTuple

from trainhouse.formats.evidence.dates import DATE
from trainhouse.formats.evidence.excerpt import Line
from trainhouse.formats.evidence.launch import Launch
from trainhouse.formats.evidence.statements import find_statements
from trainhouse.formats.reading.cells import lone_date
from trainhouse.formats.reading.durations import duration_seconds
from trainhouse.interpret.timestamps import DAY

WORDING = r"(?i)\W*(?:(?:training|train|run|job|experiment)(?: \d+)? )?(?:{})(?: training)?(?:[ _]time| at| on)?{}"
ASIDES = r"(?:\W+\w{3}){0,2}\W*"  # a weekday, a time zone
START = re.compile(WORDING.format("start|starts|started|starting|begin|begins|began", ASIDES))
END = re.compile(WORDING.format("end|ends|ended|finish|finished|completed?|done", ASIDES))
BARE = re.compile(r"(?:[A-Z][a-z]{2},?)? *(?:[A-Z]{2,5})?")  # as `date` prints it; in a ruling it heads a start
TIME_OF_DAY = re.compile(r"\b[0-2]?\d:[0-5]\d:[0-5]\d\b")
ZONE = re.compile(r"\b[A-Z]{3,5}\b")
FRACTION = re.compile(r"^[.,]\d+")
LONGEST_LINE = 200


class Edge(NamedTuple):
    line: int
    opens: bool | None  # a bare date may be either
    seconds: float
    clock: str | None  # the name of its time zone, or None if it has no date


def add_lengths(launches: list[Launch], lines: list[Line]) -> None:
    """Only where they enclose one launch: a job of several folds times none of them."""
    edges = list(_edges(lines))
    below = [bisect_left(edges, (launch.first_point,)) for launch in launches]
    sharing = Counter(below)
    for launch, index in zip(launches, below, strict=True):
        is_enclosed = 0 < index < len(edges) and sharing[index] == 1 and edges[index].line > launch.last_point
        if not is_enclosed or any(curve.at.timestamps is not None for curve in launch.segment.curves):
            continue
        start, end = edges[index - 1 : index + 1]
        if start.opens is None and start.clock != end.clock and index > 1 and edges[index - 2].line >= launch.gap_start:
            start = edges[index - 2]  # nvidia-smi prints a date of its own, without the zone
        # A bare date may as well head the next start.
        is_next_start = end.opens is None and (end.line >= launch.next_start or len(launches) > 1)
        if start.opens is not False and not (end.opens or is_next_start) and start.clock == end.clock:
            seconds = (end.seconds - start.seconds) % DAY if start.clock is None else end.seconds - start.seconds
            launch.segment.facts.note("start and end lines", end.line, is_inferred=True, wall_seconds=seconds)
    if len(launches) == 1 and not (facts := launches[0].segment.facts).wall_seconds:
        reports = [
            one for _, stated in find_statements(lines, "wall_seconds")["wall_seconds"] for one in stated.items()
        ]
        if len(reports) == 1:
            facts.note("job report", reports[0][1].number, wall_seconds=duration_seconds(reports[0][0]))


def _edges(lines: list[Line]) -> Iterator[Edge]:
    for line in lines:
        if len(line.text) > LONGEST_LINE or (line.time is None and ":" not in line.text):
            continue
        seconds, label = line.time, line.text
        date = DATE.search(label) if "20" in label else None
        if date and ":" not in date[0]:
            continue
        if found := date or TIME_OF_DAY.search(label):
            label = f"{label[: found.start()].rstrip()} {FRACTION.sub('', label[found.end() :])}"
            moment = lone_date(found[0]) if date else None
            seconds = moment.replace(tzinfo=UTC).timestamp() if moment else duration_seconds(found[0])
        if seconds is None:
            continue
        clock = "".join(ZONE.findall(date[0] if date else "")) if date or not found else None
        if (opens := bool(START.fullmatch(label))) or END.fullmatch(label):
            yield Edge(line.number, opens, seconds, clock)
        elif date and BARE.fullmatch(label):
            yield Edge(line.number, None, seconds, clock)
