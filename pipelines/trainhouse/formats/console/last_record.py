"""Tell whether the record that a console log ends on is cut short."""

import re

import polars as pl

from trainhouse.formats.reading.console_text import Console, detached
from trainhouse.formats.reading.transcript import ends_short

COMPARED_ROWS = 500


def cut_record(console: Console, record: str) -> int | None:
    """The last line's number, if it has no line end and stops short of an earlier line with the pattern `record`."""
    recent = console.scan(lambda rows: detached(rows.tail(COMPARED_ROWS))).tail(COMPARED_ROWS)
    if recent.is_empty() or recent["line"][-1] != console.cut_line:
        return None
    earlier = recent.head(-1).filter(pl.col("text").str.contains(record))
    if len(earlier):
        is_cut = ends_short(pl.concat([earlier, recent.tail(1)]).with_columns(is_bar=False))
    else:
        # The first record can be compared only with itself: its last number has fewer decimals than the one before.
        last = recent["text"][-1]
        decimals = re.search(r"\.(\d+)[^.]*\.(\d*)$", last[-200:]) if re.search(record, last) else None
        is_cut = decimals is not None and len(decimals[2]) < len(decimals[1])
    return console.cut_line if is_cut else None
