"""Console output as clean rows, for every text reader: no colour, no redraws, no rank, host or logger prefix.

A row has `line` (physical, from 1; redraws share one), `text` (stripped, never empty), `prefix` (what was taken off
the front, or null) and `is_bar`. `timestamp()` and `rank()` read the prefix; apply them to the rows you keep.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property

import polars as pl

from trainhouse import limits
from trainhouse.errors import RejectedFile

NUMBER = r"[-+]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?|(?i:nan|inf(?:inity)?))"
ESCAPES = r"\x1b\[[0-9;?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*\x07|\x00"
STAMP = r"\d{4}[-/]\d\d[-/]\d\d[ T]\d\d:\d\d:\d\d(?:[.,]\d+)?"
LEVEL = r"(?:DEBUG|INFO|WARNING|WARN|ERROR|CRITICAL)"
PREFIX_PARTS = (
    r"\[(?:rank|default)\s?\d+\]:?",
    r"\[titan\]",
    r"\d{1,5}: ",
    r"(?:[a-z][\w-]*\d[\w.-]*|localhost): ",
    rf"\[{STAMP}\](?:\s?\[[^\]\s]+\])*(?: - )?",
    rf"{STAMP}(?:\s*[-|]\s*(?:[\w.]+\s*[-|]\s*)?{LEVEL}\s*[-|:])?",
    rf"\[?{LEVEL}\]?:?\s",
)
PREFIX = r"^(?:(?:" + "|".join(PREFIX_PARTS) + r")\s*)+"
TQDM = r"\d+%\|[^|]*\|\s*\d+/\d+ \[[^\]]*\]"
KERAS_BAR = r"^\d+/\d+ (?:\[[=>.]+\]|━+)"
SAMPLE_ROWS = 400
CACHED_CHUNKS = 8


class Console:
    def __init__(self, text_blocks: Callable[[], Iterator[str]]) -> None:
        self._text_blocks = text_blocks
        self._cached: list[pl.DataFrame] | None = None
        self.cut_line: int | None = None
        """After a whole pass: the last line, when no line end follows it. A record there may be cut short."""

    @classmethod
    def from_text(cls, text: str) -> Console:
        return cls(lambda: iter([text]))

    def chunks(self) -> Iterator[pl.DataFrame]:
        """At least one frame of clean rows, some 16 MB each, so that a file of any size fits in memory."""
        if self._cached is not None:
            yield from self._cached
            return
        kept: list[pl.DataFrame] = []
        for count, (first_line, text) in enumerate(self._whole_lines(), start=1):
            chunk = clean(text, first_line)
            kept = [*kept, chunk] if count <= CACHED_CHUNKS else []
            yield chunk
        self._cached = kept or None

    def scan(self, extract: Callable[[pl.DataFrame], pl.DataFrame]) -> pl.DataFrame:
        """Apply `extract` to each chunk and join the results. Return numbers, not text, to bound memory."""
        return pl.concat([extract(chunk) for chunk in self.chunks()], how="diagonal_relaxed")

    def matching(self, pattern: str) -> pl.DataFrame:
        """The rows that contain a pattern. For lines that are few; use `scan` for the bulk of a log."""
        return self.scan(lambda rows: rows.filter(pl.col("text").str.contains(pattern)))

    @cached_property
    def sample(self) -> str:
        """Clean lines from the start, the end and all through the first chunk, for recognising a format."""
        chunks = self.chunks()
        text = next(chunks)["text"]
        if self._is_short:
            list(chunks)
        if len(text) > 3 * SAMPLE_ROWS:
            # Neighbouring rows, so that a period in the log cannot hide one kind of line.
            stride = len(text) // (SAMPLE_ROWS // 10)
            spread = [text.slice(start, 10) for start in range(SAMPLE_ROWS, len(text), stride)]
            text = pl.concat([text.head(SAMPLE_ROWS), *spread, text.tail(SAMPLE_ROWS // 4)])
        return "\n".join(text.str.slice(0, 600).to_list())

    _is_short = False

    def _whole_lines(self) -> Iterator[tuple[int, str]]:
        line, pending = 1, ""
        for block in self._text_blocks():
            if len(pending) > limits.MIB:
                end = pending.rfind("\n") + 1 or pending.rfind("\r") + 1
                if end:
                    yield line, pending[:end]
                    line += pending.count("\n", 0, end)
                    pending = pending[end:]
                elif len(pending) > limits.MAX_LINE_BYTES:
                    raise RejectedFile(
                        f"this line is longer than {limits.MAX_LINE_BYTES // limits.MIB} MiB, the limit for one line. "
                        "Remove it, or exclude the file in trainhouse.toml.",
                        line,
                    )
            pending += block
        if line == 1 and "\n" not in pending:
            pending = pending.replace("\r", "\n")
        if pending and not pending.endswith(("\n", "\r")):
            self.cut_line = line + pending.count("\n")
        self._is_short = line == 1
        yield line, pending


def clean(text: str, first_line: int = 1) -> pl.DataFrame:
    column = pl.col("text")
    lines = pl.Series("text", [text]).str.split("\n").explode()
    rows = lines.to_frame().lazy().with_row_index("line", first_line).with_columns(pl.col("line").cast(pl.Int64))
    if "\x1b" in text or "\0" in text:
        rows = rows.with_columns(column.str.replace_all(ESCAPES, ""))
    if "\xa0" in text:
        rows = rows.with_columns(column.str.replace_all("\xa0", " ", literal=True))
    has_bars = "%|" in text or "\b" in text or "━" in text or "[=" in text or "[." in text
    if has_bars:
        rows = rows.with_columns(column.str.replace_all(r"\x08+", "\r").str.replace_all(f"({TQDM})", "$1\r"))
    if has_bars or "\r" in text:
        rows = rows.with_columns(column.str.split("\r")).explode("text")
    rows = (
        rows.with_columns(column.str.strip_chars())
        .with_columns(prefix=column.str.extract(PREFIX, 0))
        .with_columns(column.str.strip_prefix(pl.col("prefix").fill_null("")))
        .filter(column != "")
    )
    return (_without_redraws(rows) if has_bars else rows.with_columns(is_bar=False)).collect()


def _without_redraws(rows: pl.LazyFrame) -> pl.LazyFrame:
    """Of consecutive drawings of one bar, keep the last."""
    text, done, bar = pl.col("text"), pl.col("done"), pl.col("bar")
    counts = text.str.extract_groups(r"(?:^|\|\s*)(\d+)/(\d+) [\[━]").struct
    redrawn = (bar == bar.shift(-1)) & (done < done.shift(-1) + (pl.col("line") == pl.col("line").shift(-1)))
    return (
        rows.with_columns(is_bar=text.str.contains(f"{TQDM}|{KERAS_BAR}"))
        .with_columns(done=counts[0].cast(pl.Int64, strict=False), bar=pl.when("is_bar").then(counts[1]))
        .filter(~redrawn.fill_null(False))
        .drop("done", "bar")
    )


def timestamp() -> pl.Expr:
    """Unix seconds of the time in a row's prefix, read as UTC."""
    stamp = pl.col("prefix").str.extract(f"({STAMP})").str.replace_many(["/", "T", ","], ["-", " ", "."])
    return stamp.str.to_datetime("%Y-%m-%d %H:%M:%S%.f", time_unit="us", strict=False).dt.epoch("us") / 1e6


def rank() -> pl.Expr:
    """The global rank in a row's prefix: torch's `[rank3]`, else srun's `3:`."""
    prefix = pl.col("prefix")
    found = pl.coalesce(prefix.str.extract(r"\[rank\s?(\d+)\]"), prefix.str.extract(r"^(\d+): "))
    return found.cast(pl.Int64, strict=False)
