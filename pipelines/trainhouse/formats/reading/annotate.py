"""Add what any console log may state beside its metrics."""

from trainhouse.formats.reading.console_text import Console, timestamp
from trainhouse.formats.reading.curves import moment
from trainhouse.records import Reading


def annotate(console: Console, reading: Reading) -> None:
    """Fill the gaps in each telling's facts from the text around its points."""
    stamps = next(console.chunks()).select(timestamp()).drop_nulls().to_series()
    if reading.tellings and len(stamps):
        reading.tellings[0].facts.offer(started_at=moment(stamps[0]))
