"""A launch's passes over its data sets, each with the running means it ended on."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from trainhouse.formats.console.meters.batches import BATCH, BATCHES, DONE, HEAD, IS_TRAINING, PASS
from trainhouse.formats.console.pairs import MEAN
from trainhouse.formats.reading.curves import EPOCH, LINE, LOGGED_EPOCH, STEP, TIMESTAMP
from trainhouse.records import Split
from trainhouse.vocabulary import split_of


@dataclass(frozen=True)
class Place:
    """Where in training a result stands."""

    step: float | None = None
    epoch: float | None = None
    logged_epoch: float | None = None


@dataclass
class Pass:
    split: Split
    variant: str  # "EMA" or "pass 2" for a further evaluation of one epoch, else empty
    place: Place
    last_line: int
    timestamp: float | None
    batches: int
    share: float  # of its batches, how many the last line covers
    ran_to_its_end: bool
    means: dict[str, float]


def passes_of(rows: pl.DataFrame, counts_to_last_index: bool) -> list[Pass]:
    """`rows` are one launch's, with positions. timm's evaluation counts `[48/48]` for 49 batches."""
    furthest = pl.col(BATCH).max().over(HEAD, BATCHES)
    ends = rows.with_columns(
        _is_furthest=pl.col(BATCH) == furthest, _none_due=pl.col(DONE) + pl.col(BATCH).diff() > pl.col(BATCHES)
    ).filter(pl.col(PASS).is_last_distinct())
    last_rows = ends.rows(named=True)
    named = {split_of(head) for head in ends.filter(~pl.col(IS_TRAINING))[HEAD].unique()}
    # Training passes that an evaluation interrupted in mid-epoch.
    interrupted = set(ends.filter(IS_TRAINING).filter(pl.col(LOGGED_EPOCH).diff(-1) == 0)[PASS])
    place = _place_before(rows.filter(IS_TRAINING))
    repeats: Counter[str] = Counter()
    passes = []
    for row in last_rows:
        batches = row[BATCHES] + (counts_to_last_index and not row[IS_TRAINING])
        share = min(1.0, row[DONE] / batches)
        is_last = row is last_rows[-1]
        # The last pass of a log may have been stopped while a further progress line was still due.
        ended = bool(row["_is_furthest"] and (not is_last or share == 1 or row["_none_due"]))
        split: Split = "train"
        if row[IS_TRAINING]:
            repeats.clear()
            ended = ended and row[PASS] not in interrupted
            place = _place_after(row, whole_epoch=ended or not interrupted)
        else:
            repeats[row[HEAD]] += 1
            # These scripts print `Test` over their validation set, unless they have both.
            split = "test" if split_of(row[HEAD]) == "test" and len(named) > 1 else "validation"
        means = {name.removesuffix(MEAN): row[name] for name in row if name.endswith(MEAN) and row[name] is not None}
        variant = _variant(row[HEAD], repeats[row[HEAD]])
        passes.append(Pass(split, variant, place, row[LINE], row[TIMESTAMP], batches, share, ended, means))
    return passes


def _variant(head: str, repeat: int) -> str:
    names = ["EMA"] if re.search(r"(?i)(?<![a-z])ema", head) else []
    return ", ".join([*names, f"pass {repeat}"] if repeat > 1 else names)


def _place_after(row: dict[str, Any], whole_epoch: bool) -> Place:
    place = Place(row[STEP], row[EPOCH], row[LOGGED_EPOCH])
    if not whole_epoch:
        return place
    left = row[BATCHES] - row[DONE]
    step = None if row[STEP] is None else row[STEP] + left
    return replace(place, step=step, epoch=round(row[EPOCH] + left / row[BATCHES]))


def _place_before(training: pl.DataFrame) -> Place:
    if training.is_empty():
        return Place()
    row = training.row(0, named=True)
    return Place(None if row[STEP] is None else row[STEP] - row[DONE], round(row[EPOCH] - row[DONE] / row[BATCHES]))
