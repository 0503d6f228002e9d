"""Where several processes print the same records into one file, a block at a time, read those of one."""

import polars as pl

from trainhouse.formats.reading.prefixes import LOGGERS

WRITER = "_writer"


def writer() -> pl.Expr:
    """The launcher's part of a row's prefix, such as `host1: [rank0]:`."""
    return pl.col("prefix").fill_null("").str.replace(f"(?:{'|'.join(LOGGERS)}).*", "").str.strip_chars().alias(WRITER)


def echoing_writers(records: pl.DataFrame, label: str) -> list[str]:
    """Those that begin with the same value as one that printed more, or as much and sooner."""
    if label not in records.columns or records[WRITER].n_unique() < 2:
        return []
    writers = records.drop_nulls(label).group_by(WRITER, maintain_order=True).agg(pl.first(label), pl.len())
    fullest_first = writers.sort("len", descending=True, maintain_order=True)
    return fullest_first.filter(~pl.col(label).is_first_distinct())[WRITER].to_list()
