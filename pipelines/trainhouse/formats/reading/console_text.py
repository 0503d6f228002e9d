"""Console output as clean rows, for every text reader: no colour, no redraws, no rank, host or logger prefix.

A row has `line` (physical, from 1; redraws share one), `text` (stripped, never empty), `prefix` (what was taken off
the front, or null) and `is_bar`. `timestamp()` and `rank()` read the prefix; apply them to the rows you keep.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import Any

import polars as pl
import xxhash

from trainhouse import limits
from trainhouse.formats.reading.kept import Kept, Made, made
from trainhouse.formats.reading.line_limit import within_line_limit
from trainhouse.formats.reading.prefixes import ELAPSED, STAMP, TIME, WHEN, prefix_pattern
from trainhouse.formats.reading.stamps import Calendar

NUMBER = r"[-+]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?|(?i:nan|inf(?:inity)?))"
ESCAPES = r"\x1b\[[0-9;?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*\x07|\x1b\(B|\x00"
# What a copy from a browser or a terminal leaves of a colour code. `[0m 12s]` is a time, so look for a reset first.
BARE_COLOUR = r"(?:\^\[|[␛←�])?\[[0-9]{1,2}(?:;[0-9]{1,3})*m"
BARE_RESET = re.compile(r"\[(?:0|39)m ?(?:$|.?\[)", re.MULTILINE)
AMOUNT = r"[0-9.]+[kMGT]?"
TQDM_CLOCK = r"\[[0-9]+:[0-9:]+[<,](?:[^\[\]\r]|\[[^\[\]\r]*\])*\]"
TQDM = rf"(?:[0-9]+%(?:\|[^|\r]*\|)? *{AMOUNT}/{AMOUNT}|\|[^|\r]*\| *[0-9]+/[0-9?]+|{AMOUNT}[A-Za-z]+) {TQDM_CLOCK}"
KERAS_BAR = r"^[0-9]+/(?:[0-9]+ (?:\[[=>.]+\]|━+)|Unknown )"
BRACKETED_BAR = r"<(?:[0-9]{2}:|\?)|it/s|s/it|/s\]|\[[=>.]"
# A bar with figures counts epochs if its unit says so, or it validates at every count. Its description may too.
EPOCH_BAR = (
    r"^[^0-9]*[0-9]+%.*\[.*(?:(?:epochs?/s|s/epochs?).*="
    r"| (?:train|[^ =]*[Ll]oss)[^ =]*=.* val[^ =]*=| val[^ =]*=.* (?:train|[^ =]*[Ll]oss[^ =]*=))"
)
STEP_BAR = r"(?i)%\|.*loss[^ =]*=-?[0-9]|loss[^ =:]*[=:] ?-?[0-9].*%\|"
CALLED_EPOCHS = r"(?i)^[^0-9]*epochs?[: ]+[0-9]+%.*\[.*="
ROUND_INTERVAL = 5  # a script that reports every so many epochs chooses a multiple of this
MOST_LONE_DATES = 4  # that a job's script prints around its commands; more are the times of the lines below them
SAMPLE_ROWS = 400
EXCERPT_CHARS = 16_000
SMALLEST_CHUNK_CHARS = limits.MIB
CACHED_CHARS = 128 * limits.MIB


@dataclass(frozen=True)
class Chunk:
    """Some 4 MB of whole lines, which are cleaned only if their rows are asked for.

    The functions that it is given must go by their arguments alone, since their names stand for them in `kept`.
    """

    text: str
    lines: range
    is_last: bool
    rows: Callable[[], pl.DataFrame]
    kept: Kept | None

    def parsed(self, parse: Callable[..., Made], *arguments: Any) -> Made:
        """`parse(rows, *arguments)`, or what that gave for the same rows before the log grew."""
        return made(self.kept, parse, self.rows, *arguments)

    def changed(self, change: Callable[..., pl.DataFrame], *arguments: Any) -> Chunk:
        """With `change(rows, *arguments)` for its rows."""
        kept = self.kept and self.kept.under(change.__module__, change.__qualname__, arguments)
        return replace(self, rows=lambda: change(self.rows(), *arguments), kept=kept)


class Console:
    def __init__(self, text_blocks: Callable[[], Iterator[str]], kept: Kept | None = None) -> None:
        self._text_blocks = text_blocks
        self._kept = kept
        self._cursors: list[Cursor] = []  # after each chunk cleaned so far
        self._cached: list[Chunk] = []
        self._is_all_cached = False
        self.cut_line: int | None = None
        """After a whole pass: the last line, when no line end follows it. A record there may be cut short."""

    @classmethod
    def from_text(cls, text: str) -> Console:
        return cls(lambda: iter([text]))

    def chunks(self, may_matter: Callable[[str, int, int], bool] | None = None) -> Iterator[pl.DataFrame]:
        """At least one frame of clean rows, some 4 MB each, so that a file of any size fits in memory.

        `may_matter(raw text, first line, last line)` lets a second pass over a large file leave chunks out.
        """
        for index, chunk in enumerate(self.lazy_chunks()):
            if not (index and may_matter) or may_matter(chunk.text, chunk.lines[0], chunk.lines[-1]):
                yield chunk.rows()

    def lazy_chunks(self) -> Iterator[Chunk]:
        cached, is_all_cached = list(self._cached), self._is_all_cached
        yield from cached
        if is_all_cached:
            return
        chars = 0
        for index, (text, is_last) in enumerate(self._whole_lines()):
            chars += len(text)
            if index < len(cached):
                continue
            start = self._cursors[index - 1] if index else Cursor.opening(text)
            known_end = self._cursors[index] if index < len(self._cursors) else None
            # The first chunk is cleaned anyway, to recognise the format, and the last is the one that grows.
            chunk, end = _chunk(text, is_last, start, known_end, self._kept if index and not is_last else None)
            if is_last and text and not text.endswith(("\n", "\r")):
                self.cut_line = end.line
            if not known_end:
                self._cursors.append(end)
                if chars > CACHED_CHARS:
                    del self._cached[1:]
                else:
                    self._cached.append(chunk)
                    self._is_all_cached = is_last
            yield chunk

    def as_written(self) -> Iterator[tuple[int, list[str]]]:
        """Uncleaned lines a chunk at a time, with the first one's number. A chunk's last line goes on in the next."""
        first_line = 1
        for text, _ in self._whole_lines():
            lines = text.split("\n")
            yield first_line, lines
            first_line += len(lines) - 1

    def scan(self, extract: Callable[[pl.DataFrame], pl.DataFrame]) -> pl.DataFrame:
        """Apply `extract` to each chunk and join the results. Return numbers, not text, to bound memory."""
        return pl.concat([extract(chunk) for chunk in self.chunks()], how="diagonal_relaxed")

    def matching(self, pattern: str) -> pl.DataFrame:
        """The rows that contain a pattern. For lines that are few; use `scan` for the bulk of a log."""
        return pl.concat(chunk.parsed(_matching, pattern) for chunk in self.lazy_chunks())

    @cached_property
    def sample(self) -> str:
        """Clean lines from the start, the end and all through the first chunk, for recognising a format."""
        text = next(self.chunks())["text"]
        if len(text) > 3 * SAMPLE_ROWS:
            # Neighbouring rows, so that a period in the log cannot hide one kind of line.
            stride = len(text) // (SAMPLE_ROWS // 10)
            spread = [text.slice(start, 10) for start in range(SAMPLE_ROWS, len(text), stride)]
            # A run that crashed early has a few records between pages of start-up and of errors.
            losses = text.filter(text.str.contains("loss'", literal=True)).tail(10)
            text = pl.concat([text.head(SAMPLE_ROWS), *spread, losses, text.tail(SAMPLE_ROWS // 4)])
        return "\n".join(row[:600] for row in text.to_list())

    def _whole_lines(self) -> Iterator[tuple[str, bool]]:
        """Text that ends where a line or a redraw does, and whether it is the last."""
        pending, is_first = "", True
        for block in within_line_limit(self._text_blocks):
            if len(pending) > SMALLEST_CHUNK_CHARS:
                end = block.find("\n") + 1 or block.find("\r") + 1
                if end:
                    yield pending + block[:end], False
                    pending, block, is_first = "", block[end:], False
            pending += block
        yield (pending.replace("\r", "\n") if is_first and "\n" not in pending else pending), True


@dataclass(frozen=True)
class Cursor:
    """What stands around a file's messages, and how far cleaning has come."""

    prefix: str
    has_lone_stamps: bool  # times stand on lines of their own, as when copied from a tracker's log page
    calendar: Calendar | None  # None when times are written year first
    has_bare_colours: bool
    line: int = 1

    @classmethod
    def opening(cls, text: str) -> Cursor:
        if len(text) > 3 * EXCERPT_CHARS:
            starts = (0, len(text) // 2, len(text) - EXCERPT_CHARS)
            text = "\n".join(text[start : start + EXCERPT_CHARS] for start in starts)
        text = re.sub(ESCAPES, "", text) if "\x1b" in text or "\0" in text else text
        excerpt = text.replace("\r\n", "\n").replace("\xa0", " ")
        if has_bare_colours := bool(BARE_RESET.search(excerpt)):
            excerpt = re.sub(BARE_COLOUR, "", excerpt)
        prefix = prefix_pattern(excerpt)
        if not (re.search(":[0-9][0-9]:", excerpt) or "s\t" in excerpt):
            return cls(prefix, has_lone_stamps=False, calendar=None, has_bare_colours=has_bare_colours)
        lines = pl.Series(excerpt.split("\n"))
        rests = lines.str.replace(prefix, "")
        prefixes = lines.str.strip_suffix(rests)
        timed, year_first = prefixes.str.contains(f"{TIME}|{ELAPSED}"), prefixes.str.contains(STAMP)
        lone = (timed & (rests == "")).sum()
        is_year_first = year_first.sum() >= timed.sum() / 2
        return cls(
            prefix,
            lone > max(1, min(MOST_LONE_DATES, len(lines) / 4), timed.sum() / 2),
            None if is_year_first else Calendar(),
            has_bare_colours,
        )

    def clean(self, text: str) -> tuple[pl.DataFrame, Cursor]:
        """The rows of some whole lines, and the cursor for the text after them."""
        whole = pl.Series("text", [text])
        if "\x1b" in text or "\0" in text:
            whole = whole.str.replace_all(ESCAPES, "")
        if self.has_bare_colours:
            whole = whole.str.replace_all(BARE_COLOUR, "")
        if "\xa0" in text:
            whole = whole.str.replace_all("\xa0", " ", literal=True)
        # Searching for one character is next to free, and rules out the longer search.
        has_bars = "━" in text or "\b" in text or ("U" in text and "/Unk" in text)
        has_bars = has_bars or ("[" in text and whole.str.contains(BRACKETED_BAR).item())
        if has_bars:
            whole = whole.str.replace_all(r"\x08+", "\r").str.replace_all(TQDM, "$0\r")
        lines = whole.to_frame().select_seq(pl.first().str.split("\n").explode()).to_series()
        numbers = pl.int_range(self.line, self.line + len(lines), dtype=pl.Int64, eager=True)
        rows = pl.DataFrame({"line": numbers, "text": lines})
        if has_bars or "\r" in text:
            rows = rows.with_columns(lines.str.split("\r")).explode("text")
        rows, calendar = self._without_prefixes(rows), self.calendar
        if calendar:
            prefixes, calendar = calendar.restamped(rows["prefix"])
            rows = rows.with_columns(prefix=prefixes)
        rows = _without_redraws(rows) if has_bars else rows.with_columns(is_bar=False)
        return rows, replace(self, line=numbers[-1], calendar=calendar)

    def _without_prefixes(self, rows: pl.DataFrame) -> pl.DataFrame:
        # `replace` needs no capture groups, which makes it several times faster than `extract`.
        whole = rows["text"].str.strip_chars_start(" \t")
        rest, text, prefix = whole.str.replace(self.prefix, ""), pl.col("text"), pl.col("prefix")
        taken = pl.col("whole").str.strip_suffix(text).str.strip_chars_start()
        has_prefixes = not rest.equals(whole)
        taken = pl.when(text != pl.col("whole")).then(taken) if has_prefixes else pl.lit(None, pl.String)
        parted = pl.LazyFrame({"line": rows["line"], "text": rest, "whole": whole})
        parted = parted.select("line", text.str.strip_chars(), prefix=taken)
        alone = pl.when(text == "").then(prefix)
        if self.has_lone_stamps:
            parted = parted.with_columns(
                pl.coalesce(prefix, pl.when(alone.str.contains(TIME)).then(alone).forward_fill())
            )
        elif has_prefixes:
            date = alone.str.extract(f"^({WHEN}) *$")
            parted = parted.with_columns(text=pl.coalesce(date, text), prefix=pl.when(date.is_null()).then(prefix))
        return parted.filter(text != "").collect(engine="in-memory", optimizations=pl.QueryOptFlags.none())


def _matching(rows: pl.DataFrame, pattern: str) -> pl.DataFrame:
    return detached(rows.filter(rows["text"].str.contains(pattern)))


def _chunk(text: str, is_last: bool, start: Cursor, end: Cursor | None, kept: Kept | None) -> tuple[Chunk, Cursor]:
    """And the cursor at its end, which an earlier pass may have found."""
    cleaned = cache(partial(start.clean, text))
    kept = kept and kept.under(xxhash.xxh3_128_digest(text.encode()), start)
    end = end or (kept.or_made(lambda: cleaned()[1]) if kept else cleaned()[1])
    return Chunk(text, range(start.line, end.line + 1), is_last, lambda: cleaned()[0], kept), end


def clean(text: str, first_line: int = 1) -> pl.DataFrame:
    return replace(Cursor.opening(text), line=first_line).clean(text)[0]


def detached(rows: pl.DataFrame) -> pl.DataFrame:
    """Rows with their own copy of the text. Filtered rows only point into their chunk, and keep all of it alive."""
    return rows.with_columns(pl.col("text", "prefix") + "")


def _without_redraws(rows: pl.DataFrame) -> pl.DataFrame:
    """Of consecutive drawings of one bar, keep the last. A bar is known by its total and its description's words."""
    text, done, bar, line = pl.col("text"), pl.col("done"), pl.col("bar"), pl.col("line")
    drawing = pl.when("is_bar").then(text)
    counter = drawing.str.extract_all(rf"{AMOUNT}(?:/[0-9.?kMGT]+|[A-Za-z]+) \[[0-9]|^[0-9]+/[0-9U]+ [\[━]|^[0-9]+/U")
    counts, description = pl.col("counts").struct, pl.col("description")
    identity = pl.concat_str(
        counts[1],
        description.str.replace_all(r"[^A-Za-z]+|e[-+][0-9]+", ""),
        description.str.extract(r"(?i)^[^0-9]*epoch[^0-9]{0,3}([0-9]+)"),
        ignore_nulls=True,
    )
    is_later = (done < done.shift(-1)) | ((line == line.shift(-1)) & (done == done.shift(-1)))
    is_redrawn = (bar == bar.shift(-1)) & is_later
    return (
        rows.lazy()
        .with_columns(is_bar=text.str.contains(f"{TQDM}|{KERAS_BAR}"))
        # As columns, since an expression is searched for again wherever it is used.
        .with_columns(
            counts=counter.list.last().str.split_exact("/", 1),
            description=drawing.str.replace(rf" *{TQDM}.*|{KERAS_BAR}.*", ""),
            counts_steps=drawing.str.contains(STEP_BAR) & ~drawing.str.contains("(?i)epoch|val|test"),
            counts_epochs=drawing.str.contains(EPOCH_BAR),
            is_called_epochs=drawing.str.contains(CALLED_EPOCHS),
        )
        .with_columns(done=counts[0].str.replace(r"[^0-9.].*", "").cast(pl.Float64, strict=False), bar=identity)
        .filter(pl.coalesce(_closes_an_epoch(drawing), _closes_a_step(), ~is_redrawn, True))
        .select(*rows.columns, "is_bar")
        .collect(engine="in-memory", optimizations=pl.QueryOptFlags.none())
    )


def _closes_a_step() -> pl.Expr:
    """On the one bar that shows a loss through a whole run, whether it is the last drawing of its count."""
    counts = pl.when("counts_steps").then("done")
    never_restarts = (counts.drop_nulls().diff() >= 0).all()
    return pl.when(counts.is_not_null() & never_restarts).then(counts.ne_missing(counts.backward_fill().shift(-1)))


def _closes_an_epoch(drawing: pl.Expr) -> pl.Expr:
    """On a bar over epochs, whether it is the drawing of its count that has that epoch's figures. Null on others.

    A loop sets them before the count goes up, so they are in its first drawing. A script that first calls `update`
    shows no figures until count 1, and has them in the last. Set every tenth epoch, they first show at 9 or at 10.
    """
    called_so = pl.when("is_called_epochs").then("done")
    never_restarts = (called_so.drop_nulls().diff() >= 0).all()  # else it goes over each epoch's batches
    counts = pl.when("counts_epochs").then("done").when(never_restarts).then(called_so)
    first = counts.drop_nulls().first()
    updates_first = (first == 1) | ((first > 0) & (first % ROUND_INTERVAL == 0))
    last_unfinished = first * ((first + 1) % ROUND_INTERVAL == 0)
    neighbour = pl.when(updates_first).then(counts.backward_fill().shift(-1)).otherwise(counts.forward_fill().shift())
    is_chosen = counts.ne_missing(neighbour) & (counts > last_unfinished)
    figures = pl.when(is_chosen).then(drawing).str.extract(r"\[[^=]*(=.*)")
    is_fresh = figures.ne_missing(figures.forward_fill().shift()) | (counts == counts.max())
    return pl.when(counts.is_not_null()).then(is_chosen & is_fresh)


def timestamp() -> pl.Expr:
    """Unix seconds of the time in a row's prefix, read as UTC.

    Negative where the log gives no year: differences are right, but it is no date, and `moment` makes none of it.
    """
    stamp = pl.col("prefix").str.extract(STAMP, 0)
    day = (stamp.str.head(4) + stamp.str.slice(5, 2) + stamp.str.slice(8, 2)).str.to_date("%Y%m%d", strict=False)
    hours, minutes = (stamp.str.slice(start, 2).cast(pl.Float64) for start in (11, 14))
    seconds = (stamp.str.slice(17, 2) + "." + stamp.str.slice(20)).cast(pl.Float64)
    return day.cast(pl.Float64) * 86400 + hours * 3600 + minutes * 60 + seconds


def rank() -> pl.Expr:
    """The global rank in a row's prefix: torch's `[rank3]`, mpirun's `[1,3]<stdout>`, else srun's `3:`."""
    patterns = (r"\[rank ?([0-9]+)\]", r"([0-9]+)\]<std", r"^(?:[0-9-]{10} [0-9:.]{15} )?([0-9]+): ")
    return pl.coalesce(pl.col("prefix").str.extract(pattern) for pattern in patterns).cast(pl.Int64, strict=False)
