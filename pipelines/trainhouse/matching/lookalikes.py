"""Propose the pairs of segments worth comparing, a few for each, so that matching grows with the number of runs.

This goes over the whole lake at every change, so it works on columns.
"""

from collections.abc import Iterator

import polars as pl

from trainhouse.matching.agreement import FEWEST_DECIMALS

HEAD_POINTS = 3
MOST_DECIMALS = 6  # as much as a 32-bit float keeps of a loss
MOST_DIGITS = 6  # and of a large one
# Sorting puts a copy right beside its original, unless files with the very same values come between.
NEIGHBOURS = 3


def lookalikes(curves: pl.DataFrame) -> pl.DataFrame:
    """The segments that begin or end with the same values, as `one` and `other`.

    `curves` are the sketched ones and closing results. `segment` numbers their segments by path, which breaks ties.
    """
    curves = curves.sort("segment", "curve_id").with_columns(from_start=pl.col("from_start").fill_null(False))
    head = [pl.col("sketch").list.get(index) for index in range(HEAD_POINTS)]
    heads = curves.filter(pl.col("point_count") >= HEAD_POINTS).select("segment", "sketch")
    # Only one of two files may have the evaluation of the untrained model.
    later = curves.filter(pl.col("point_count") > HEAD_POINTS, pl.col("split") != "train")
    starts = _alike(pl.concat([heads, later.select("segment", pl.col("sketch").list.slice(1))]), head)
    ends = _alike(curves.select("segment", "format", "from_start", "last_value"), [pl.col("last_value")])
    pairs = [pl.LazyFrame(schema=dict.fromkeys(("one", "other"), curves["segment"].dtype))]
    for decimals, alike in starts:
        rounded = pl.col("sketch").list.eval(_finite(pl.element()).round(decimals).round_sig_figs(MOST_DIGITS))
        pairs += _neighbours(alike.sort("values", rounded, maintain_order=True), ["values"])
    for _, alike in ends:
        # Many runs end at one accuracy by chance. Whole logs of one format are found by their starts.
        pairs += _neighbours(alike, ["values"], unless=pl.when("from_start").then("format"))
        pairs += _across_formats(alike)
    ordered = pl.concat(pairs).select(one=pl.min_horizontal("one", "other"), other=pl.max_horizontal("one", "other"))
    return ordered.filter(pl.col("one") != pl.col("other")).unique().collect()


def _neighbours(rows: pl.DataFrame, within: list[str], unless: pl.Expr | None = None) -> Iterator[pl.LazyFrame]:
    """Of rows that agree in `within`, each with the next few, `unless` that has one value for both."""
    rows = rows.select("segment", *within, kind=pl.lit(None, pl.Int8) if unless is None else unless)
    rows = rows.sort(within, maintain_order=True)
    for distance in range(1, NEIGHBOURS + 1):
        is_same = {name: pl.col(name) == pl.col(name).shift(-distance) for name in (*within, "kind")}
        yield (
            rows.lazy()
            .with_columns(other=pl.col("segment").shift(-distance))
            .filter(pl.all_horizontal(~is_same.pop("kind").fill_null(False), *is_same.values()))
            .select(one="segment", other="other")
        )


def _across_formats(alike: pl.DataFrame) -> Iterator[pl.LazyFrame]:
    """Jobs with one seed leave equal consoles in one folder and equal tables in another: first goes with first."""
    segment = pl.col("segment")
    rows = alike.unique(["values", "segment"]).with_columns(
        place=segment.rank("ordinal").over("values", "format"), first=segment.min().over("values", "format")
    )
    return _neighbours(rows.sort("first"), ["values", "place"])


def _alike(curves: pl.DataFrame, values: list[pl.Expr]) -> Iterator[tuple[int, pl.DataFrame]]:
    """For each precision that something was printed with, the curves whose `values` round to the same as another's."""
    finite = [_finite(value).alias(f"value_{index}") for index, value in enumerate(values)]
    curves, named = curves.with_columns(finite), pl.col(r"^value_\d$")
    printed = pl.coalesce(
        *(
            pl.when(pl.all_horizontal(named.round(decimals) == named)).then(decimals)
            for decimals in range(FEWEST_DECIMALS, MOST_DECIMALS)
        ),
        MOST_DECIMALS,
    )
    curves = curves.with_columns(printed=printed)
    for decimals in curves["printed"].unique():
        rounded = curves.filter(pl.col("printed") >= decimals).with_columns(
            values=pl.struct(named.round(decimals).round_sig_figs(MOST_DIGITS)).hash()
        )
        wanted = rounded.filter(printed=decimals)["values"].implode()
        if len(alike := rounded.filter(pl.col("values").is_in(wanted)).filter(pl.col("values").is_duplicated())):
            yield decimals, alike


def _finite(value: pl.Expr) -> pl.Expr:
    """Such that rounding cannot overflow."""
    return pl.when(value.abs() < 1e15).then(value).otherwise(0.0)
