"""A length of time written as text."""

import re

import polars as pl

from trainhouse.vocabulary import unit_seconds

CLOCK = re.compile(r"(?:(\d{1,6}) days?,? )?(?:(\d{1,6}):)?(\d{1,6}):(\d\d(?:\.\d+)?)")
AMOUNT = re.compile(r"(\d{1,12}(?:\.\d+)?) ?([^\W\d]+)[, :]*")


def duration_seconds(text: object) -> float | None:
    """Of `1 day, 2:03:04`, `03:04` or `1h 2m 3.5s`."""
    if not isinstance(text, str) or not 0 < len(text := text.strip()) < 60:
        return None
    if clock := CLOCK.fullmatch(text):
        return sum(float(part or 0) * unit for part, unit in zip(clock.groups(), (86400, 3600, 60, 1), strict=True))
    amounts = [
        (float(number), unit_seconds("day" if unit == "d" else unit) or 0) for number, unit in AMOUNT.findall(text)
    ]
    is_duration = not AMOUNT.sub("", text) and all(unit for _, unit in amounts)
    return sum(number * unit for number, unit in amounts) if is_duration else None


def durations_in(cells: pl.Series) -> pl.Series:
    """Seconds for a column of text, which may have decimal commas. Null for what is no duration."""
    texts = cells.str.replace(r"(\d),(\d)", "${1}.${2}")
    spellings = texts.drop_nulls().unique()
    seconds = pl.Series(map(duration_seconds, spellings), dtype=pl.Float64)
    return texts.replace_strict(spellings, seconds, default=None, return_dtype=pl.Float64)
