"""Spread the `label value (mean)` pairs that a pattern finds anywhere in a line into one column for each label.

For lines with no separator between their fields, which `reading.fields` needs.
"""

import polars as pl

MEAN = " (mean)"
"""Ends the name of the column that holds a label's running mean."""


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
