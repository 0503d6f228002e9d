"""Lines of `label: number` pairs: spread them into one column for each label, and tell when the last is cut."""

import re

import polars as pl

from trainhouse.formats.reading.console_text import Console, detached
from trainhouse.formats.reading.transcript import ends_short

MEAN = " (mean)"
"""Ends the name of the column that holds a label's running mean."""
COMPARED_ROWS = 500


def spread(rows: pl.DataFrame, pair: str) -> pl.DataFrame:
    """Replace the column `pairs` by numeric columns. Of a label that a line repeats, the first value counts.

    `pair` is a pattern with the groups `label`, `value` and, if the format prints one, `mean`.
    """
    rows = rows.with_row_index("_row")
    found = (
        rows.lazy()
        .select("_row", pl.col("pairs").str.extract_all(pair))
        .explode("pairs")
        .select("_row", pl.col("pairs").str.extract_groups(f"^{pair}"))
        .unnest("pairs")
        .with_columns(pl.exclude("_row", "label").cast(pl.Float64, strict=False))
        .drop_nulls("label")
        .collect()
    )
    columns = []
    for (label,), points in found.partition_by("label", as_dict=True, include_key=False).items():
        points = points.filter(pl.col("_row").ne_missing(pl.col("_row").shift()))
        for group, name in (("value", f"{label}"), ("mean", f"{label}{MEAN}")):
            if group in points.columns and points[group].null_count() < len(points):
                empty = pl.Series(name, dtype=pl.Float64).extend_constant(None, len(rows))
                columns.append(empty.scatter(points["_row"], points[group]))
    return rows.drop("_row", "pairs").hstack(columns)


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
