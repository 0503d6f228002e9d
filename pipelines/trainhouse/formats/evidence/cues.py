"""Search text for many patterns cheaply: each is tried only on the lines that hold its cue."""

import re
from collections.abc import Iterator, Mapping


def cued_matches(patterns: Mapping[str, str], text: str) -> Iterator[str]:
    """`patterns` maps a cue to a pattern with one group."""
    for cue, pattern in patterns.items():
        if cue in text:
            lines = "\n".join(line for line in text.split("\n") if cue in line)
            yield from re.findall(pattern, lines, re.MULTILINE)
