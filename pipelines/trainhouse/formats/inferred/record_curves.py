"""The curves of one run in home-made records, each point placed by epochs completed and global step."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from trainhouse.formats.inferred.column_kinds import CLOSING, Columns
from trainhouse.formats.reading.counters import epochs_by_steps, restarts_each_epoch, spread_over_epochs, stride
from trainhouse.formats.reading.curves import EPOCH, LINE, LOGGED_EPOCH, STEP, TIMESTAMP, curves_from_frame, floats
from trainhouse.records import Curve, Floats, Positions, Split
from trainhouse.vocabulary import understand


def run_curves(run: pl.DataFrame, columns: Columns, measures: list[str]) -> list[Curve]:
    points, closing = (run.filter(~pl.col(CLOSING)), run.filter(CLOSING)) if run[CLOSING].any() else (run, None)
    if columns.step:
        points = points.hstack([points[columns.step].alias(STEP)])
    if columns.epoch:
        logged = points[columns.epoch].forward_fill()
        points = points.hstack([logged.alias(LOGGED_EPOCH)])
        points = points.hstack([(logged + _counts_from_zero(points, columns, measures)).alias(EPOCH)])
    batches_per_epoch = columns.totals.get(columns.step or "")
    curves = [_placed(_without_fillers(curve), batches_per_epoch) for curve in _curves(points, columns, measures)]
    curves = _with_closing_figures_apart(curves)
    results = (
        [replace(curve, grain="run") for curve in _curves(closing, columns, measures)] if closing is not None else []
    )
    # Several closing rows (mean, best, std) cannot be told apart by their labels.
    taken = {(curve.label, curve.split) for curve in curves if curve.grain == "run"}
    return curves + [curve for curve in results if len(curve.values) == 1 and (curve.label, curve.split) not in taken]


def _without_fillers(curve: Curve) -> Curve:
    """Where evaluation comes every few rows, scripts fill the rows between with 0, -1 or NaN."""
    if (curve.split or understand(curve.label).split) not in ("validation", "test"):
        return curve
    is_filler = np.isnan(curve.values) | np.isin(curve.values, (0, -1))
    measured = np.flatnonzero(~is_filler)
    gaps = np.diff(measured)
    if len(measured) < 2 or np.median(gaps) < 2 or (gaps == np.median(gaps)).mean() <= 0.5:
        return curve
    return replace(curve, values=curve.values[measured], at=curve.at.take(measured))


def _with_closing_figures_apart(curves: list[Curve]) -> list[Curve]:
    """A lone figure below every longer curve, or a lone test beside their last points, is the run's result."""
    ends = [curve.at.lines[-1] for curve in curves if len(curve.values) > 1 and curve.at.lines is not None]

    def closes(curve: Curve) -> bool:
        if not ends or len(curve.values) > 1 or curve.at.lines is None:
            return False
        is_test = (curve.split or understand(curve.label).split) == "test"
        return bool(curve.at.lines[0] > max(ends) or (is_test and curve.at.lines[0] == max(ends)))

    return [replace(curve, grain="run", at=Positions(curve.at.lines)) if closes(curve) else curve for curve in curves]


def repeated_epoch_lines(curves: list[Curve]) -> list[int]:
    """An epoch logged again begins a launch. In the last row it is more likely a closing evaluation."""
    longest = max((curve for curve in curves if curve.grain == "epoch"), key=lambda c: len(c.values), default=None)
    if longest is None or longest.at.lines is None or longest.at.epochs is None:
        return []
    return [int(line) for line in longest.at.lines[1:-1][np.diff(longest.at.epochs[:-1]) == 0]]


def _curves(records: pl.DataFrame, columns: Columns, measures: list[str]) -> Iterator[Curve]:
    positions = [name for name in (LINE, STEP, EPOCH, LOGGED_EPOCH, TIMESTAMP) if name in records.columns]
    for word, part in _parts(records, columns.split):
        split = columns.splits.get(word or "")
        frames = [part[[*positions, *measures]]]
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
    if not _is_logged_within_epochs(epochs, steps):
        return replace(curve, grain="epoch", at=replace(at, steps=None if within_epoch else steps))
    if steps is not None and within_epoch:
        return replace(curve, at=_across_epochs(at, epochs, steps, batches_per_epoch))
    completed = spread_over_epochs(epochs) if steps is None else epochs_by_steps(epochs, steps + (steps[0] == 0))
    return replace(curve, at=replace(at, steps=steps, epochs=completed))


def _is_logged_within_epochs(epochs: Floats, steps: Floats | None) -> bool:
    """False where an epoch is repeated only now and then, by a script that was started again."""
    stays = np.diff(epochs) == 0
    if steps is not None:
        return bool((np.diff(steps)[stays] > 0).any())
    rows = np.diff(np.flatnonzero(np.append(True, ~stays)), append=len(epochs))
    return bool((rows > 1).mean() > 0.5)


def _across_epochs(at: Positions, epochs: Floats, batches: Floats, batches_per_epoch: float | None) -> Positions:
    """Batches counted within the epoch give global steps only where the length of an epoch is known."""
    done = batches + (np.nanmin(batches) == 0)
    if batches_per_epoch is None and stride(batches) == 1:
        batches_per_epoch = float(np.nanmax(done))
    if not batches_per_epoch:
        return replace(at, steps=None, epochs=spread_over_epochs(epochs))
    return replace(at, steps=(epochs - 1) * batches_per_epoch + done, epochs=epochs - 1 + done / batches_per_epoch)
