"""A length of time written as text: `1 day, 2:03:04`, `03:04` or `1h 2m 3.5s`."""

import re
from itertools import count

import polars as pl

from trainhouse.vocabulary import unit_seconds

FIRST_SLOT = 0xE000
SLOT = "[\ue000-\uefff]"
"""In a text's shape the nth number is the nth private-use character, so that one shape serves many lines."""
CLOCK = re.compile(rf"(?:({SLOT})(?: days?,? |-(?=.:.:)))?(?:({SLOT}) ?:)?({SLOT}) ?:({SLOT})")
TERM = re.compile(
    rf"[ ,:]*(?:and )?({SLOT}) ?(\()?([^\W\d_]+)(?:\(s\)|(?(2)\))|\.(?!\.))?"
    rf"(?![\w/(]|(?<!{SLOT}s) ?[:=] ?{SLOT}(?![:a-z]))"
)
LONGEST_TEXT = 60
Terms = list[tuple[str, float]]
"""Each slot of a duration, with the seconds in its unit."""


def clock_at(shape: str, start: int) -> tuple[Terms, int]:
    """The terms, if any, and where they end."""
    found = CLOCK.match(shape, start)
    terms = zip(found.groups() if found else (), (86400.0, 3600.0, 60.0, 1.0), strict=False)
    return [(slot, unit) for slot, unit in terms if slot], found.end() if found else start


def amounts_at(shape: str, start: int) -> tuple[Terms, int]:
    """Each unit is smaller than the one before. `5M` is millions, and `d` a day only before hours."""
    terms: Terms = []
    while found := TERM.match(shape, start):
        is_day = found[3] == "d" and re.match(f" ?{SLOT} ?h", shape[found.end() :])
        unit = None if found[3] == "M" else unit_seconds("day" if is_day else found[3])
        if unit is None or (terms and unit >= terms[-1][1]):
            break
        terms, start = [*terms, (found[1], unit)], found.end()
    return terms, start


def duration_seconds(text: object) -> float | None:
    if not isinstance(text, str) or len(text := text.strip()) > LONGEST_TEXT or re.search(SLOT, text):
        return None
    numbers, slots = re.findall(r"[0-9]+(?:\.[0-9]+)?", text), count(FIRST_SLOT)
    shape = re.sub(r"[0-9]+(?:\.[0-9]+)?", lambda _: chr(next(slots)), text)
    terms = next(
        (terms for terms, end in (clock_at(shape, 0), amounts_at(shape, 0)) if not shape[end:].strip(" ,")), []
    )
    return sum(float(numbers[ord(slot) - FIRST_SLOT]) * unit for slot, unit in terms) if terms else None


def durations_in(cells: pl.Series) -> pl.Series:
    """Seconds for a column of text, which may have decimal commas. Null for what is no duration."""
    texts = cells.str.replace(r"(\d),(\d)", "${1}.${2}")
    spellings = texts.drop_nulls().unique()
    seconds = pl.Series(map(duration_seconds, spellings), dtype=pl.Float64)
    return texts.replace_strict(spellings, seconds, default=None, return_dtype=pl.Float64)
