"""Times in prefixes that are not written year first: `06/07/2023 19:39:05`, `I0607 19:39:05`, `[19:39:05]`."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from datetime import date

import polars as pl

from trainhouse.formats.reading.prefixes import ELAPSED, MONTH_NAME, MONTHS, NAMED_DATE, SHORT_DATE, STAMP
from trainhouse.interpret.timestamps import DAY, UNDATED_MIDNIGHT, UNDATED_YEAR

FIELDS = (
    rf"(?:(?<date>{NAMED_DATE}|{SHORT_DATE}|[IWEF][0-9]{{3,4}}),? )?"
    r"(?<hour>[0-9]{1,2}):(?<minute>[0-9]{2}):(?<second>[0-9]{2}(?:[.,][0-9]+)?)"
    r"(?: (?<half>[AP])M)?(?:(?: [A-Z]{3,4})? (?<year>20[0-9]{2}))?"
)
# Loggers write `05/10/2023` month first and `05.10.2023` day first. These spellings are as common one way as the other.
EITHER_ORDER = re.compile(r"\d\d?\.\d\d?\.\d\d|\d\d?-\d\d?-\d+")
EARLIEST_SHORT_YEAR = 16  # `15-03-24` is far likelier of 2024 than of 2015


@dataclass(frozen=True)
class Calendar:
    """What the rows so far have settled about a file's dates."""

    layout: str | None = None  # the order of year, month and day
    year: int = UNDATED_YEAR
    days_passed: int = 0  # added for each midnight or new year that the stamps do not spell out
    last_seconds: float | None = None

    def restamped(self, prefixes: pl.Series) -> tuple[pl.Series, Calendar]:
        """Each prefix led by its time written year first, and the calendar for the rows that follow."""
        elapsed = prefixes.str.extract(f"^{ELAPSED}").cast(pl.Float64)
        if elapsed.count():
            return _led_by(elapsed + UNDATED_MIDNIGHT, prefixes), self
        fields = prefixes.str.extract_groups(FIELDS).struct.unnest()
        fields = fields.with_columns(
            pl.when(~prefixes.str.contains(STAMP)).then(pl.concat_str("date", "year", separator=" ", ignore_nulls=True))
        )
        spellings = fields.filter(pl.col("hour").is_not_null())["date"].drop_nulls()
        if spellings.is_empty():
            return prefixes, self
        is_dated = (spellings != "").sum() >= len(spellings) / 2
        written = [text for text in spellings.unique(maintain_order=True) if text]
        calendar = self if self.layout else self._settled(written, prefixes.str.extract(STAMP, 0).drop_nulls())
        if is_dated:
            midnights = {text: _midnight(text, calendar.layout, calendar.year) for text in written}
        else:
            midnights = {"": UNDATED_MIDNIGHT}
        hour = pl.col("hour").cast(pl.Int64)
        hour = pl.when(pl.col("half").is_null()).then(hour).otherwise(hour % 12 + 12 * (pl.col("half") == "P"))
        seconds = fields.select(
            pl.col("date").replace_strict(midnights, default=None, return_dtype=pl.Float64)
            + 3600 * hour
            + 60 * pl.col("minute").cast(pl.Int64)
            + pl.col("second").str.replace(",", ".").cast(pl.Float64)
        ).to_series()
        # Ranks write a little out of order; only a long way back is a turn of the day or year.
        turn_days, way_back = (365, 180 * DAY) if is_dated else (1, 3600)
        turned = seconds - seconds.forward_fill().shift(1).fill_null(self.last_seconds or -float("inf")) < -way_back
        if is_dated and any(_has_year(text) for text in written):
            turn_days = 0
        days = turned.fill_null(False).cum_sum().cast(pl.Int64) * turn_days + calendar.days_passed
        calendar = replace(calendar, days_passed=days[-1], last_seconds=seconds.forward_fill()[-1] or self.last_seconds)
        return _led_by(seconds + days * DAY, prefixes), calendar

    def _settled(self, written: list[str], stamps: pl.Series) -> Calendar:
        """Another logger's full stamp of the first day gives the order and the year."""
        layouts = self._likeliest_layouts(written)
        for stamp in stamps[:1] if written else ():
            for layout in layouts:
                if _midnight(stamp[:10], "ymd", 0) == _midnight(written[0], layout, int(stamp[:4])):
                    return replace(self, layout=layout, year=int(stamp[:4]))
        if {"mdy", "dmy"} == set(layouts[:2]) and written and EITHER_ORDER.fullmatch(written[0]):
            one, other = (_midnight(written[0], layout, self.year) for layout in layouts[:2])
            if one and one != other:  # a clock, but no date
                return replace(self, layout=layouts[0], days_passed=round((UNDATED_MIDNIGHT - one) / DAY))
        return replace(self, layout=layouts[0])

    def _likeliest_layouts(self, written: list[str]) -> list[str]:
        """The readings under which all dates exist and lie closest together, the commonest in loggers first."""
        example = written[0] if written else ""
        usual = "dmy" if "." in example else "ymd" if "-" in example else "mdy"

        def cost(layout: str) -> tuple[int, float]:
            known = [day for text in written if (day := _midnight(text, layout, self.year)) is not None]
            return -len(known), max(known, default=0) - min(known, default=0)

        costs = {layout: cost(layout) for layout in (usual, "mdy", "dmy", "ymd")}
        return [layout for layout in costs if costs[layout] == min(costs.values())]


def _led_by(seconds: pl.Series, prefixes: pl.Series) -> pl.Series:
    moments = (seconds * 1e6).round().cast(pl.Int64, strict=False).cast(pl.Datetime("us"))
    return moments.dt.to_string("%Y-%m-%d %H:%M:%S%.6f ").fill_null("") + prefixes


def _has_year(written: str) -> bool:
    return len(re.findall(rf"[0-9]+|{MONTH_NAME}", written)) > 2


def _midnight(written: str, layout: str | None, year: int) -> float | None:
    numbers = [int(digits) for digits in re.findall(r"[0-9]+", written)]
    if name := re.search(MONTH_NAME, written):
        parts = {"m": MONTHS.index(name[0]) + 1, **dict(zip("dy", numbers, strict=False))}
    elif written[0].isalpha():
        parts = dict(zip("md", divmod(numbers[0], 100), strict=True))
    else:
        order = layout or "mdy"
        parts = dict(zip(order if len(numbers) > 2 else order.replace("y", ""), numbers, strict=False))
    if layout == "ymd" and not name and parts.get("y", EARLIEST_SHORT_YEAR) < EARLIEST_SHORT_YEAR:
        return None
    year = parts.get("y", year)
    try:
        return (date(year + 2000 * (year < 100), parts["m"], parts["d"]) - date(1970, 1, 1)).total_seconds()
    except ValueError:
        return None
