"""A file's lines as examples: redacted, short, and grouped where they differ only in their numbers."""

from collections.abc import Collection
from dataclasses import dataclass

import polars as pl

from trainhouse.formats.reading.console_text import Console
from trainhouse.redaction import redact

# A number that stands alone or has a unit, and not the digits of a name such as `top1`, `Acc@5` or `resnet-18`.
NUMBER = r"(?:\B-)?(?:\b\d+(?:\.\d+)?|\B\.\d+)(?:[eE][-+]?\d+)?|\b(?:nan|NaN|inf)\b"
DRAWING = r"[\u2500-\u259f]+|[=>.#-]{3,}"  # of a progress bar or a rule
LONGEST_LINE = 2000
EXCERPT_CHARS = 200
CHARS_BEFORE_LABEL = 30
MOST_SHAPES = 1000


@dataclass(frozen=True)
class Shape:
    """Lines that differ only in their numbers, and that were all used or all not."""

    is_used: bool
    count: int
    line: int
    example: str


def numeric_shapes(console: Console, used_lines: pl.Series) -> list[Shape]:
    """The most frequent first."""
    text, used = pl.col("text"), used_lines.sort()

    def most_frequent(rows: pl.DataFrame) -> pl.DataFrame:
        shapes = rows.group_by("shape", "is_used", maintain_order=True).agg(
            pl.col("count").sum(), pl.col("line", "text").first()
        )
        return shapes.sort("count", "line", descending=[True, False]).head(MOST_SHAPES)

    def shaped(rows: pl.DataFrame) -> pl.DataFrame:
        rows = rows.filter(text.str.len_bytes() <= LONGEST_LINE, text.str.contains(r"\b\d"))
        used_here = used.filter(used.is_between(rows["line"].min() or 0, rows["line"].max() or 0))
        shapes = rows.with_columns(
            shape=text.str.replace_all(NUMBER, "0").str.replace_all(rf"\s+|{DRAWING}", ""),
            is_used=pl.col("line").is_in(used_here.implode()),
            count=pl.lit(1, pl.Int64),
        )
        return most_frequent(shapes).with_columns(text + "")  # a copy, so that the chunk can be freed

    found = most_frequent(console.scan(shaped)).select("is_used", "count", "line", "text")
    return [Shape(is_used, count, line, redact(example)) for is_used, count, line, example in found.rows()]


def excerpts(console: Console, wanted: Collection[tuple[int, str]]) -> dict[tuple[int, str], str]:
    """For each line and label, the part of that line which shows the label."""
    if not wanted:
        return {}
    lines = sorted({line for line, _ in wanted})
    drawings: dict[int, list[str]] = {}
    for rows in console.chunks():
        for line, text in rows.filter(pl.col("line").is_in(lines)).select("line", "text").rows():
            drawings.setdefault(line, []).append(redact(text))
        if len(rows) and rows["line"][-1] > lines[-1]:
            break
    return {(line, label): _around(label, drawings[line]) for line, label in wanted if line in drawings}


def _around(label: str, drawings: list[str]) -> str:
    """A progress bar puts many drawings on one line."""
    text = next((text for text in drawings if label in text), drawings[-1])
    start = text.find(label) - CHARS_BEFORE_LABEL if len(text) > EXCERPT_CHARS else 0
    excerpt = text[max(start, 0) :][: EXCERPT_CHARS + 1]
    return ("..." if start > 0 else "") + (excerpt if len(excerpt) <= EXCERPT_CHARS else f"{excerpt[:-1]}...")
