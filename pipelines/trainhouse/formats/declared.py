"""A format that the user declares in trainhouse.toml, as patterns with named groups.

The groups `epoch` and `step` are the counters; every other named group is a metric. Patterns run on polars' regex
engine, which takes linear time whatever the pattern.
"""

from collections.abc import Sequence

import polars as pl

from trainhouse.formats.reading.console_text import timestamp
from trainhouse.formats.reading.curves import EPOCH, LINE, LOGGED_EPOCH, STEP, TIMESTAMP, curves_from_frame
from trainhouse.formats.reading.format import Format, Tier
from trainhouse.formats.reading.launches import split_launches
from trainhouse.formats.reading.logfile import LogFile
from trainhouse.records import Reading


def declared_format(name: str, patterns: Sequence[str]) -> Format:
    return Format(name, Tier.DECLARED, lambda log: True, lambda log: _read(log, patterns), console_text=True)


def _read(log: LogFile, patterns: Sequence[str]) -> Reading:
    def extract(rows: pl.DataFrame) -> pl.DataFrame:
        found = [
            rows.filter(pl.col("text").str.contains(pattern))
            .select(
                pl.col("line").alias(LINE), timestamp().alias(TIMESTAMP), pl.col("text").str.extract_groups(pattern)
            )
            .unnest("text")
            .select(pl.exclude(r"^\d+$").cast(pl.Float64, strict=False))
            for pattern in patterns
        ]
        return pl.concat(found, how="diagonal").sort(LINE)

    records = log.console.scan(extract).rename({"step": STEP, "epoch": LOGGED_EPOCH}, strict=False)
    if LOGGED_EPOCH in records.columns:
        logged = pl.col(LOGGED_EPOCH).forward_fill()
        records = records.with_columns(logged, (logged + (logged.min() == 0)).alias(EPOCH))
    return Reading(split_launches(curves_from_frame(records, "step" if STEP in records.columns else "epoch")))
