"""The step and time of each Trainer record. The console prints neither, but the training bar shows both.

The bar goes to stderr and the records to stdout, which may be buffered; and a bar is redrawn only so often. So it is
trusted only where it keeps pace with the records' own epochs.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from trainhouse.formats.reading.curves import LINE, floats
from trainhouse.formats.reading.durations import durations_in
from trainhouse.interpret.motion import Mask
from trainhouse.records import Floats

BAR = r"^(?:Train(?:ing)?: +)?[0-9]+%(?:\|[^|]*\|)? *(?<done>[0-9]+)/(?<total>[0-9]+) \[(?<clock>[0-9:]+)<"
DRAWINGS_BEFORE = 4  # an evaluation bar may be drawn between the training bar and the first record
EPOCH_ROUNDING = 0.0051  # most versions print two decimals


@dataclass(frozen=True)
class TrainingBar:
    """The drawings of one launch's training bar."""

    lines: Floats
    done: Floats
    seconds: Floats
    total: float


def drawings(rows: pl.DataFrame) -> pl.DataFrame:
    """Every bar without a description, as the Trainer draws for training and evaluation."""
    bars = rows.filter("is_bar").select(
        pl.col("line").alias(LINE), pl.col("text").str.extract_groups(BAR).struct.unnest()
    )
    bars = bars.drop_nulls()
    return bars.select(LINE, pl.col("done", "total").cast(pl.Float64), seconds=durations_in(bars["clock"]))


def training_bar(bars: pl.DataFrame, first_line: float, last_line: float, planned: float | None) -> TrainingBar | None:
    """Of the bars near a launch's records, the one that ran longest. Evaluations run inside it."""
    first, last = np.searchsorted(floats(bars[LINE]), [first_line, last_line], side="right").tolist()
    nearby = bars[max(first - DRAWINGS_BEFORE, 0) : last]
    if nearby.is_empty():
        return None
    total = planned or nearby["total"][nearby["seconds"].arg_max() or 0]
    own = bars.filter(pl.col("total") == total)
    lines, done, seconds = (floats(own[name]) for name in (LINE, "done", "seconds"))
    # Bars of the same length belong to other launches where their clock starts again outside this one's records.
    restarts = np.flatnonzero(np.diff(seconds) < 0) + 1
    start = max(restarts[lines[restarts] <= first_line], default=0)
    rows = slice(start, min(restarts[lines[restarts] > last_line], default=None))
    return TrainingBar(lines[rows], done[rows], seconds[rows], total) if len(lines[rows]) else None


def goes_back(bars: pl.DataFrame, lines: Floats) -> Mask:
    """For each record after the first, whether the bar before it has started again since the previous record."""
    shown = np.maximum(np.searchsorted(floats(bars[LINE]), lines, side="right") - 1, 0)
    done, total = (floats(bars[name])[shown] for name in ("done", "total"))
    return (np.diff(done) < 0) & (np.diff(total) == 0)


def steps_and_seconds(bar: TrainingBar, lines: Floats, epochs: Floats, is_loss: Mask) -> tuple[Floats, Floats] | None:
    """From the last drawing before each record, or None when that is not the moment the record was made."""
    shown = np.searchsorted(bar.lines, lines, side="right") - 1
    done, seconds = (np.where(shown < 0, 0, values[shown]) for values in (bar.done, bar.seconds))
    paced = is_loss if is_loss.any() else ~np.isnan(epochs) & (np.diff(epochs, prepend=0) > 0)
    if not paced.any() or np.any(np.diff(done[paced], prepend=-1) <= 0) or np.any(np.diff(seconds) < 0):
        return None
    counts, reached = done[paced], epochs[paced]
    if reached[-1] > 0:
        per_epoch = counts[-1] / reached[-1]
        if np.any(np.abs(counts - reached * per_epoch) > 2 * EPOCH_ROUNDING * per_epoch + 0.02 * counts[-1] + 2):
            return None
    done[paced] = _on_grid(counts)
    return np.minimum(np.maximum.accumulate(done), bar.total), seconds


def steps_from_epochs(epochs: Floats, is_loss: Mask, per_epoch: float) -> Floats | None:
    """Exact where epochs are whole or printed in full, or where one logging interval explains every rounded epoch."""
    known = np.nan_to_num(np.fmax.accumulate(epochs), posinf=0, neginf=0)
    steps: Floats = np.round(known * per_epoch)
    if np.all((known % 1 == 0) | (np.round(known, 4) != known)) or EPOCH_ROUNDING * per_epoch < 0.5:
        return steps
    if not is_loss.any():
        return None
    counts = np.cumsum(is_loss)
    grid = counts * np.round(steps[is_loss][-1] / counts[-1])
    fits = np.abs(grid / per_epoch - known) <= EPOCH_ROUNDING
    is_certain = 2 * EPOCH_ROUNDING * per_epoch < counts[-1]  # else the next interval would fit as well
    if not fits[is_loss].all() or not (is_certain or grid[-1] / counts[-1] % 50 == 0):
        return None
    return np.maximum.accumulate(np.where(fits & (is_loss | (known % 1 != 0)), grid, steps))


def _on_grid(counts: Floats) -> Floats:
    """Records come every so many steps, and the bar may be a few steps behind."""
    if len(counts) < 2:
        return counts
    usual = round(float(np.median(np.diff(counts))))
    intervals = [interval for interval in range(max(usual - 3, 3), usual + 4) if abs(interval - usual) <= usual / 10]
    lags = [-counts % interval for interval in intervals]
    small = [lag for lag in lags if lag.max() <= max(1, usual / 5)]
    return counts + min(small, key=np.sum) if small else counts
