"""The curves of one run in home-made records, each point placed by epochs completed and global step."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from trainhouse.formats.inferred.record_columns import CLOSING, Columns
from trainhouse.formats.reading.counters import restarts_each_epoch, spread_over_epochs, stride
from trainhouse.formats.reading.curves import EPOCH, LINE, LOGGED_EPOCH, STEP, TIMESTAMP, curves_from_frame, floats
from trainhouse.records import Curve, Floats, Positions, Split
from trainhouse.vocabulary import understand


def run_curves(run: pl.DataFrame, columns: Columns, measures: list[str]) -> list[Curve]:
    points, closing = (run.filter(~pl.col(CLOSING)), run.filter(CLOSING)) if run[CLOSING].any() else (run, run.clear())
    counters = {LOGGED_EPOCH: columns.epoch, STEP: columns.step}
    points = points.with_columns(**{position: pl.col(name) for position, name in counters.items() if name})
    if columns.epoch:
        points = points.with_columns(pl.col(LOGGED_EPOCH).forward_fill())
        points = points.with_columns((pl.col(LOGGED_EPOCH) + _counts_from_zero(points, columns, measures)).alias(EPOCH))
    batches_per_epoch = columns.totals.get(columns.step or "")
    curves = [_placed(curve, batches_per_epoch) for curve in _curves(points, columns, measures)]
    results = [replace(curve, grain="run") for curve in _curves(closing, columns, measures)] if len(closing) else []
    # Several closing rows (mean, best, std) cannot be told apart by their labels.
    return curves + [curve for curve in results if len(curve.values) == 1]


def _curves(records: pl.DataFrame, columns: Columns, measures: list[str]) -> Iterator[Curve]:
    positions = [name for name in (LINE, STEP, EPOCH, LOGGED_EPOCH, TIMESTAMP) if name in records.columns]
    for word, part in _parts(records, columns.split):
        split = columns.splits.get(word or "")
        frames = [part.select(*positions, *measures)]
        if columns.metric_name and columns.metric_value:
            counters = [name for name in (LOGGED_EPOCH, STEP) if name in positions] or [LINE]
            frames = [frames[0].unique(counters, maintain_order=True)]
            for label, rows in _parts(part, columns.metric_name):
                if label and label not in (*positions, *measures):
                    frames.append(rows.select(*positions, pl.col(columns.metric_value).alias(label)))
        for frame in frames:
            for curve in curves_from_frame(frame, "step"):
                if not _is_blank(curve.values):
                    yield _in_split(curve, word, split, columns)


def _parts(records: pl.DataFrame, name: str | None) -> list[tuple[str | None, pl.DataFrame]]:
    if name is None:
        return [(None, records)]
    return [(key[0], part) for key, part in records.partition_by(name, as_dict=True).items()]


def _is_blank(values: Floats) -> bool:
    return bool(np.isnan(values[0]) and np.isnan(values).all())


def _in_split(curve: Curve, word: str | None, split: Split | None, columns: Columns) -> Curve:
    """The split column speaks for labels that name none. Its word joins a label that would else occur twice."""
    if word is None:
        return curve
    own_split = understand(curve.label).split
    is_only_word = split is not None and list(columns.splits.values()).count(split) == 1
    label = curve.label if is_only_word and own_split in (None, split) else f"{word}/{curve.label}"
    return replace(curve, label=label, split=own_split or split)


def _counts_from_zero(points: pl.DataFrame, columns: Columns, measures: list[str]) -> bool:
    """False too where epoch 0 is only an evaluation before training, or the column holds fractions of an epoch."""
    epochs = floats(points[LOGGED_EPOCH].drop_nulls())
    if not len(epochs) or epochs.min() > 0 or (epochs % 1).any():
        return False
    first = points.filter(pl.col(LOGGED_EPOCH) == 0)
    if columns.split:
        trains = [word for word, split in columns.splits.items() if split == "train"]
        return not trains or first[columns.split].is_in(trains).any()
    losses = [name for name in measures if (understand(name).quantity, understand(name).split) == ("loss", "train")]
    return not losses or any((first[name].fill_nan(None) != 0).any() for name in losses)


def _placed(curve: Curve, batches_per_epoch: float | None) -> Curve:
    """One point an epoch makes an epoch curve; several make a step curve, with fractions of an epoch."""
    at = curve.at
    epochs, steps = at.epochs, None if at.steps is None or np.isnan(at.steps).all() else at.steps
    if epochs is None or (np.nan_to_num(epochs) % 1).any():
        return curve
    within_epoch = steps is not None and restarts_each_epoch(epochs, steps)
    stays = np.diff(epochs) == 0
    if stays.sum() <= len(stays) / 4 and not (steps is not None and (np.diff(steps)[stays] > 0).any()):
        return replace(curve, grain="epoch", at=replace(at, steps=None if within_epoch else steps))
    if steps is not None and within_epoch:
        return replace(curve, at=_across_epochs(at, epochs, steps, batches_per_epoch))
    return replace(curve, at=replace(at, steps=steps, epochs=spread_over_epochs(epochs)))


def _across_epochs(at: Positions, epochs: Floats, batches: Floats, batches_per_epoch: float | None) -> Positions:
    """Batches counted within the epoch give global steps only where the length of an epoch is known."""
    done = batches + (np.nanmin(batches) == 0)
    if batches_per_epoch is None and stride(batches) == 1:
        batches_per_epoch = float(np.nanmax(done))
    if not batches_per_epoch:
        return replace(at, steps=None, epochs=spread_over_epochs(epochs))
    return replace(at, steps=(epochs - 1) * batches_per_epoch + done, epochs=epochs - 1 + done / batches_per_epoch)
