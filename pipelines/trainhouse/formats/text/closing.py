"""The total time that a script prints below a framework's own output."""

import polars as pl

from trainhouse.formats.reading.console_text import Console
from trainhouse.formats.text.parsing import statements_of
from trainhouse.formats.text.templates import Templates, pieces_of
from trainhouse.interpret.totals import note_closing_total
from trainhouse.records import Segment

MAY_BE_A_TOTAL = r"(?i)^\W*(?:total|train).{0,40}(?:time|took| in)\b.*[0-9]"


def add_closing_totals(console: Console, segments: list[Segment]) -> None:
    """Only if each launch has one: a total below several fits is that of them all."""
    templates = Templates(pieces_of(console.matching(MAY_BE_A_TOTAL).with_columns(row=pl.col("line")), needs_cue=False))
    statements = list(statements_of(templates.joined()))
    ends = [max(c.at.lines[-1] for c in one.curves if c.grain != "run" and c.at.lines is not None) for one in segments]
    limits = [*(segment.first_line or 0 for segment in segments[1:]), float("inf")]
    # A line that also comes between epochs times one of them.
    statements = [s for s in statements if not ((s.rows > (segments[0].first_line or 0)) & (s.rows < ends[0])).any()]
    closing = [
        [part for s in statements for part in s.where((s.rows > end) & (s.rows < limit))]
        for end, limit in zip(ends, limits, strict=False)
    ]
    for segment, lines in zip(segments, closing, strict=True) if all(closing) else ():
        note_closing_total(segment, lines)
