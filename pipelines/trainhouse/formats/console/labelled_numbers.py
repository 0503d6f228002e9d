"""Lines of `label: number` pairs: spread them into one column for each label, and tell when the last is cut."""

import re

import polars as pl

from trainhouse.formats.reading.console_text import Console, detached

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
    last = _outline(recent["text"][-1])
    earlier = {_outline(text) for text in recent.head(-1).filter(pl.col("text").str.contains(record))["text"]}
    if earlier:
        is_cut = last not in earlier and any(outline.startswith(last) for outline in earlier)
    else:
        # The first record can be compared only with itself: its last number has fewer decimals than the one before.
        decimals = re.search(r"\.(9+)[^.]*\.(9*)$", last) if re.search(record, recent["text"][-1]) else None
        is_cut = decimals is not None and len(decimals[2]) < len(decimals[1])
    return console.cut_line if is_cut else None


def _outline(text: str) -> str:
    """A line with its numbers made alike, but for their count of decimals, so that 2.3 is the start of 2.345."""
    text = re.sub(r"(?<=\.)\d+", lambda decimals: "9" * len(decimals[0]), text[:4000])
    return re.sub(r"(?<![.\d])-?\d+", "0", text).replace(" ", "")
