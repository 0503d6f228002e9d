"""The names that a script announces its runs by."""

import re

import numpy as np

from trainhouse.formats.reading.console_text import Console
from trainhouse.records import Segment

ANNOUNCEMENT = (
    r"(?i)^\W*(?:(?:model|experiment|run|config)(?: name)? ?[:=]|(?:start(?:ing)? |now )?training(?: model| with)?:?) "
    r"(\w[\w .,=+/-]{0,58}\w)\W*$"
)
REACH_LINES = 200  # above a run's first
STATUS = r"(?i)^(?:start|beg|complet|finish|done|stop|end|time|loss|acc|epoch|sample|set|data|on |for |\d)"


def announced_names(console: Console, segments: list[Segment]) -> list[str | None]:
    """From a line such as `Model: LSTM` above each run, if every run has a different one."""
    nearby = [(segment.first_line or 0) - distance for segment in segments for distance in range(REACH_LINES)]
    chunks = console.chunks(lambda text, first, last: any(first <= line <= last for line in nearby))
    near = (rows.filter(np.isin(rows["line"].to_numpy(), nearby)).select("line", "text") for rows in chunks)
    announced = ((line, re.match(ANNOUNCEMENT, text)) for rows in near for line, text in rows.iter_rows())
    found = [(line, name[1]) for line, name in announced if name and not re.match(STATUS, name[1])]
    ends = [0, *(segment.last_line or 0 for segment in segments)]
    above = [
        [name for line, name in found if end < line < (segment.first_line or 0)]
        for end, segment in zip(ends, segments, strict=False)
    ]
    for distance in range(1, min(map(len, above)) + 1):
        names = [texts[-distance] for texts in above]
        if len(set(names)) == len(names):
            return names
    return [None] * len(segments)
