"""Read records with home-made column names as training runs, or find that they are something else."""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import polars as pl

from trainhouse.formats.inferred.record_columns import CLOSING, METRIC_NAME, Columns, classify
from trainhouse.formats.inferred.record_curves import run_curves
from trainhouse.formats.inferred.record_runs import describe_run, may_be_setting, run_keys, settings_of
from trainhouse.formats.reading.cells import DecimalMark
from trainhouse.formats.reading.curves import LINE, floats
from trainhouse.formats.reading.launches import split_launches
from trainhouse.formats.reading.time_columns import mark_timers
from trainhouse.records import Curve, Telling
from trainhouse.vocabulary import clean_label, counter_of, kinds, understand

ROW_NUMBER = "_epoch_by_order"
SURE_SIGNS = ("loss", "accuracy", "top5_accuracy", "perplexity")
# Columns of predictions, per-class reports and ledgers, which may well have an `epoch` or a `loss` too.
FOREIGN_COLUMN = re.compile(
    r"(?:y_)?(?:pred|preds|prediction|predicted|true|actual|ground_truth)(?:_label|_class)?"
    r"|(?:class|label|category|layer|image|img|sample|patient)(?:_name|_id|_idx|_index|_path)?"
    r"|support|profit|pnl|price|wins?|packet_loss|stop_loss"
)
PLANNED_COUNT = re.compile(r"(?:num|n|total|no)_.*|.*(?:epochs|iterations|iters|rounds)")


def may_be_training_log(names: Iterable[str]) -> bool:
    """A first look, at the column names alone."""
    names = list(names)
    if any(FOREIGN_COLUMN.fullmatch(clean_label(name)) for name in names):
        return False
    if any(counter_of(name) in ("epoch", "step") for name in names):
        return any(_is_a_measure(name) or METRIC_NAME.fullmatch(clean_label(name)) for name in names)
    return any(understand(name).quantity in SURE_SIGNS for name in names)


def read_records(
    records: pl.DataFrame, *, is_history: bool = False, decimal_mark: DecimalMark | None = None
) -> list[Telling]:
    """One telling per launch of each run; none if the records are no training log.

    Columns hold numbers or text, and null means not logged. `LINE` is optional. With `is_history` the caller vouches
    that the rows are one training's epochs in order, so they need neither a counter nor a well-known metric.
    """
    if records.is_empty() or not (is_history or may_be_training_log(records.columns)):
        return []
    has_lines = LINE in records.columns
    # Launches are cut by row, since several records may share a line.
    lines = floats(records[LINE]) if has_lines else None
    shares_lines = lines is None or bool((np.diff(lines) <= 0).any())
    if shares_lines:
        records = records.with_columns(pl.int_range(1, pl.len() + 1).alias(LINE))
    columns = classify(records, decimal_mark)
    if not columns.counters and (is_history or _is_history_without_counter(columns)):
        _count_rows_as_epochs(columns)
    if not columns.counters or not (is_history or _measures_training(columns)):
        return []
    keys = run_keys(columns)
    runs = columns.records.partition_by(keys) if keys else [columns.records]
    if not is_history and not _counts_progress(runs, columns):
        return []
    tellings = [telling for run in runs for telling in _launches(run, columns, keys)]
    if not is_history and _is_list_of_results(tellings):
        return []
    return [_on_lines(telling, lines) for telling in tellings] if shares_lines else tellings


def _is_a_measure(label: str) -> bool:
    meaning = understand(label)
    return meaning.quantity is not None or (meaning.split is not None and counter_of(label) is None)


def _measures_training(columns: Columns) -> bool:
    """Solvers and simulations have iterations and errors too, so steps alone need a surer sign than epochs do."""
    labels = columns.records[columns.metric_name].drop_nulls().unique() if columns.metric_name else columns.numbers
    for label in labels:
        meaning = understand(label)
        is_named_outright = meaning.quantity in SURE_SIGNS and bool(kinds(label, "quantity"))
        if is_named_outright or "reward" in label.lower():
            return True
        if _is_a_measure(label) and (columns.epoch or columns.split or (meaning.quantity and meaning.split)):
            return True
    return False


def _is_history_without_counter(columns: Columns) -> bool:
    """As `DataFrame(history).to_csv()` leaves it: a loss, other measures, and nothing that describes a trial."""
    records = columns.records
    varying = [name for name in (*columns.texts, *columns.numbers) if records[name].n_unique() > 1]
    describes_trial = any(
        name in columns.texts or (may_be_setting(name) and not _is_a_measure(name) and not _is_index(records[name]))
        for name in varying
    )
    losses = [floats(records[name].drop_nulls()) for name in varying if understand(name).quantity == "loss"]
    if describes_trial or not losses or len(records) < 3 or columns.split or columns.metric_name:
        return False
    loss, third = losses[0], max(1, len(losses[0]) // 3)
    names_a_split = any(understand(name).split for name in varying)
    return names_a_split and bool(loss[:third].mean() > loss[-third:].mean())


def _is_index(column: pl.Series) -> bool:
    is_unnamed = clean_label(column.name) in ("index", "unnamed_0")
    return is_unnamed and bool((column.diff().drop_nulls() == 1).all())


def _count_rows_as_epochs(columns: Columns) -> None:
    columns.numbers = [name for name in columns.numbers if not _is_index(columns.records[name])]
    parts = [name for name in (columns.split, columns.metric_name) if name]
    row_number = pl.int_range(1, pl.len() + 1)
    row_number = row_number.over(parts) if parts else row_number
    columns.records = columns.records.with_columns(**{ROW_NUMBER: row_number.cast(pl.Float64), CLOSING: False})
    columns.epoch = ROW_NUMBER


def _counts_progress(runs: list[pl.DataFrame], columns: Columns) -> bool:
    """False where the counter is a setting, as in a table with one row for each trial of a sweep."""
    counter = floats(runs[0][columns.counters[-1]].drop_nulls())
    if len(columns.records) == 1:
        return bool(len(counter) and counter[0] <= 1 and not columns.texts)
    if len(runs) > len(columns.records) / 2:
        return False
    advances = np.diff(np.unique(counter))
    if PLANNED_COUNT.fullmatch(clean_label(columns.counters[-1])) and (advances > 1).any():
        return len(advances) > 3 and np.median(advances) == advances.max() and (np.diff(counter) > 0).mean() > 0.7
    is_one_row_a_name = any(columns.records[name].n_unique() == len(columns.records) for name in columns.texts)
    is_even = len(advances) > 0 and (advances == np.median(advances)).mean() > 0.5 and (np.diff(counter) >= 0).all()
    return (len(advances) > 0 or len(runs) > 1) and (bool(is_even) or not is_one_row_a_name or columns.step is not None)


def _is_list_of_results(tellings: list[Telling]) -> bool:
    """A counter that goes back every other row counts nothing."""
    lengths = [max(len(curve.values) for curve in telling.curves) for telling in tellings]
    return len(lengths) > 1 and max(lengths) < 4 and min(lengths) < 2


def _launches(run: pl.DataFrame, columns: Columns, keys: list[str]) -> list[Telling]:
    settings = settings_of(run, columns, keys)
    measures = [name for name in columns.numbers if name not in settings or _is_a_measure(name)]
    curves = run_curves(run, columns, [name for name in measures if counter_of(name) != "run"])
    _settle_splits(curves)
    tellings = split_launches(curves)
    for telling in tellings:
        describe_run(telling, settings, keys)
        telling.facts.offer(planned_epochs=columns.totals.get(columns.epoch or ""))
        mark_timers(telling.curves)
        for curve in telling.curves:
            if curve.label in columns.percentages:
                curve.scale = "percent"
            if curve.timer and curve.label in columns.in_seconds:
                curve.timer = replace(curve.timer, unit_seconds=1.0)
            if columns.epoch == ROW_NUMBER:
                curve.at = replace(curve.at, logged_epochs=None)
    if keys and tellings:
        tellings[0].facts.resumed = False
    return tellings


def _settle_splits(curves: list[Curve]) -> None:
    """Give a bare `loss` or `accuracy` its split, where the other columns leave no doubt."""
    meanings = [understand(curve.label) for curve in curves]
    named = {(meaning.quantity, curve.split or meaning.split) for curve, meaning in zip(curves, meanings, strict=True)}
    has_training_loss = any(
        (curve.split or meaning.split, meaning.quantity, meaning.extra_words) == ("train", "loss", 0)
        and curve.grain == "step"
        for curve, meaning in zip(curves, meanings, strict=True)
    )
    split_before = None
    for curve, meaning in zip(curves, meanings, strict=True):
        if curve.split or meaning.split:
            split_before = curve.split or meaning.split
        elif meaning.quantity == "loss":
            if ("loss", "train") not in named or (curve.grain == "step" and not has_training_loss):
                curve.split = "train"
        elif meaning.quantity in ("accuracy", "top5_accuracy"):
            if {(meaning.quantity, "validation"), (meaning.quantity, "test")} & named:
                curve.split = None if (meaning.quantity, "train") in named else "train"
            elif split_before in ("validation", "test"):
                curve.split = split_before


def _on_lines(telling: Telling, lines: np.ndarray | None) -> Telling:
    """Put the records' own lines, or none, in place of row numbers."""
    for curve in telling.curves:
        rows = curve.at.lines
        curve.at = replace(curve.at, lines=None if lines is None or rows is None else lines[rows.astype(int) - 1])
    first, last = (
        None if lines is None or row is None else int(lines[row - 1]) for row in (telling.first_line, telling.last_line)
    )
    return replace(telling, first_line=first, last_line=last)
