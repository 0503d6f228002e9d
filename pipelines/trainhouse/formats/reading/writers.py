"""Where several processes print their progress into one file, show a reader the lines of one."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from trainhouse.formats.reading.console_text import NUMBER, Chunk, Console, rank
from trainhouse.formats.reading.prefixes import LOGGERS
from trainhouse.interpret.motion import Mask

WRITER = "_writer"
LOSS = rf"(?i)loss['\"]?[:= ]+'?({NUMBER})"
NEARLY_ALL = 0.9
# Ranks wait for each other, and drift apart only in their buffers. Trainings that do so line by line are separate.
FEWEST_RECORDS_OF_A_BLOCK, FEW_BREAKS = 3, 9
RECORDS_SEARCHED = 2000  # for a second start; more than an output buffer holds


def writer() -> pl.Expr:
    """The launcher's part of a row's prefix, such as `host1: [rank0]:`."""
    return pl.col("prefix").fill_null("").str.replace(f"(?:{'|'.join(LOGGERS)}).*", "").str.strip_chars().alias(WRITER)


def of_one_writer(console: Console, progress: str) -> Console:
    """`progress` finds a training record, and its groups capture what is the same in every process: its position.

    The first chunk decides whether the rest is searched, so that the log of a single process costs next to nothing.
    """
    opening = next(console.chunks())
    if not _starts_twice(opening["text"], progress) or not _copies(_marked(opening, progress)).any():
        return console
    rows = pl.concat([chunk.parsed(_marked, progress) for chunk in console.lazy_chunks()], how="diagonal_relaxed")
    is_shown = np.ones(rows["line"][-1] + 1, np.bool_)
    is_shown[rows["line"].to_numpy()[_copies(rows)]] = False
    return _SomeLines(console, is_shown)


class _SomeLines(Console):
    def __init__(self, whole: Console, is_shown: Mask) -> None:
        self._whole, self._is_shown, self.cut_line = whole, is_shown, None

    def lazy_chunks(self) -> Iterator[Chunk]:
        for chunk in self._whole.lazy_chunks():
            self.cut_line = self._whole.cut_line
            yield chunk.changed(
                _shown, chunk.lines.start, self._is_shown[chunk.lines.start : chunk.lines.stop].tobytes()
            )


def _shown(rows: pl.DataFrame, first_line: int, is_shown: bytes) -> pl.DataFrame:
    return rows.filter(np.frombuffer(is_shown, np.bool_)[rows["line"].to_numpy() - first_line])


def _starts_twice(text: pl.Series, progress: str) -> bool:
    records = pl.first().filter(pl.first().str.contains(progress)).head(RECORDS_SEARCHED)
    positions = text.to_frame().select_seq(records.str.extract_groups(progress).hash()).to_series().to_numpy()
    return bool((positions[1:] == positions[:1]).any())


def _marked(rows: pl.DataFrame, progress: str) -> pl.DataFrame:
    text = pl.col("text")
    return rows.select(
        "line",
        (writer() if rows["prefix"].count() else pl.lit("").alias(WRITER)).cast(pl.Categorical),
        rank=rank(),
        position=pl.when(text.str.contains(progress)).then(text.str.extract_groups(progress).hash()),
        loss=text.str.extract(LOSS).cast(pl.Float64, strict=False),
        wording=text.str.replace_all(r"[0-9]+[mu]?s\b", "").hash(),  # each process measures its own times
    )


def _copies(rows: pl.DataFrame) -> Mask:
    is_copy = _named_copies(rows)
    is_copy[~is_copy] = _unnamed_copies(rows.filter(~is_copy))
    return is_copy


def _named_copies(rows: pl.DataFrame) -> Mask:
    """Rows of writers that start where another does, and with the same loss or while that one is still printing."""
    records = rows.drop_nulls("position")
    writers = records.group_by(WRITER).agg(
        pl.first("position", "loss", "rank"), first=pl.first("line"), last=pl.last("line"), count=pl.len()
    )
    is_full = pl.col("count") >= NEARLY_ALL * pl.col("count").max().over("position")
    main = pl.col(WRITER, "loss", "first", "last").first().over("position").name.prefix("main_")
    overlaps = (pl.col("first") < pl.col("main_last")) & (pl.col("last") > pl.col("main_first"))
    may_be_a_trial = pl.col(WRITER).cast(pl.String).str.contains("pid=")  # Ray Tune runs several at once
    copying = (
        writers.sort(~is_full, "rank", "first")
        .with_columns(main)
        .filter(pl.col(WRITER) != pl.col(f"main_{WRITER}"))
        .filter((pl.col("loss") == pl.col("main_loss")) | (overlaps & ~may_be_a_trial))
    )
    if copying.is_empty():
        return np.zeros(len(rows), np.bool_)
    # Any rank may have stated the settings, and a row with no prefix may be anyone's.
    is_own_remark = (pl.col("line") > records["line"][0]) & (pl.col(WRITER) != "")
    is_copy = pl.col(WRITER).is_in(copying[WRITER].to_list()) & (pl.col("position").is_not_null() | is_own_remark)
    return rows.select(is_copy).to_series().to_numpy(writable=True)


def _unnamed_copies(rows: pl.DataFrame) -> Mask:
    """Records at a position already reached, the rows between them, and rows beside them that were printed before."""
    position = pl.col("position")
    if not _takes_turns(rows["position"].drop_nulls()):
        return np.zeros(len(rows), np.bool_)
    repeats = pl.when(position.is_not_null()).then(~position.is_first_distinct())
    above, below = repeats.forward_fill().fill_null(False), repeats.backward_fill().fill_null(False)
    is_copy = (above & below) | ((above | below) & ~pl.col("wording").is_first_distinct())
    return rows.select(is_copy).to_series().to_numpy()


def _takes_turns(positions: pl.Series) -> bool:
    """Whether the positions are those of processes that write a block at a time.

    They all start early, pass every position once and break off again and again. Reruns go back only to the start,
    and resumed launches repeat only some positions.
    """
    _, first_rows, kinds = np.unique(positions.to_numpy(), return_index=True, return_inverse=True)
    order = first_rows.argsort().argsort()[kinds]
    counts, starts, moves = np.bincount(order), np.flatnonzero(order == 0), np.diff(order)
    if len(starts) < 2 or order[: starts[1]].max() >= len(counts) / 2:
        return False
    breaks = (moves > 1) | ((moves < 0) & (order[1:] > 0))
    in_blocks = 2 <= breaks.sum() <= max(FEW_BREAKS, len(order) / FEWEST_RECORDS_OF_A_BLOCK)
    return bool(in_blocks and (np.diff(counts) <= 0).all() and (counts == counts[0]).mean() >= 2 / 3)
