"""From the lists and records of one home-made JSON history to its launches, each value on its own line."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice, zip_longest
from typing import Any

import numpy as np
import polars as pl

from trainhouse.formats.inferred.columns import read_records
from trainhouse.formats.inferred.json_evidence import by_length, has_counter, is_history, is_measure, numbers
from trainhouse.formats.inferred.json_search import History
from trainhouse.formats.inferred.json_shapes import Series, Table, flat_record, names_runs
from trainhouse.formats.json_files.hf_trainer_state import holds_trainer_history
from trainhouse.formats.json_files.record_columns import Records, typed_column
from trainhouse.formats.json_files.trainer_records import is_trainer_history, trainer_segments
from trainhouse.formats.reading.curves import LINE
from trainhouse.formats.reading.json_document import JsonDocument
from trainhouse.formats.reading.parameters import flatten_parameters
from trainhouse.formats.reading.record_blocks import RecordBlocks, by_block
from trainhouse.interpret.statements import Context
from trainhouse.interpret.tables import MOST_UNCOUNTED_EPOCHS, REWARD
from trainhouse.records import Curve, Floats, Positions, Segment, Split
from trainhouse.vocabulary import counter_of, kinds, split_of, understand

MOST_COLUMNS = 2000
Rows = Sequence[dict[str, Any]]


def history_segments(
    history: History, document: JsonDocument, planned_epochs: float | None, split: Split | None
) -> list[Segment]:
    lengths = {len(group[0].values) for group in by_length(history.lists) if is_history(group)}
    parts = [_from_table(table, document, len(table.rows) in lengths, split) for table in history.tables]
    epoch_counts = [len(c.values) for part in parts for segment in part for c in segment.curves if c.grain == "epoch"]
    if parts and not any(parts) and not lengths:
        return []
    parts += _from_lists(history.lists, document, max(epoch_counts, default=None), planned_epochs)
    return [_joined([segment for segment in launch if segment]) for launch in zip_longest(*parts)]


def _joined(parts: list[Segment]) -> Segment:
    """Where two parts hold the same curve, the first stays."""
    whole = parts[0]
    curves: dict[tuple[str, str | None, str], Curve] = {}
    for part in parts:
        whole.facts.merge(part.facts)
        whole.parameters |= part.parameters
        for curve in part.curves:
            curves.setdefault((curve.label, curve.split, curve.grain), curve)
    whole.curves = list(curves.values())
    lines = [curve.at.lines for curve in whole.curves if curve.at.lines is not None]
    whole.first_line, whole.last_line = int(min(map(np.min, lines))), int(max(map(np.max, lines)))
    return whole


def _from_table(table: Table, document: JsonDocument, is_beside_history: bool, split: Split | None) -> list[Segment]:
    places = np.concatenate([document.places(*part.path)[part.members] for part in (table, *table.further)])
    is_json_lines, row_lines = document.record_lines is not None, document.lines_at(places)
    # In JSON lines a value's line is its record's.
    is_needed = not is_json_lines or {"step", "epoch"} <= table.labels
    if isinstance(table.rows, RecordBlocks):
        is_needed = is_needed and holds_trainer_history(table.rows)
    records = Records.from_items(document, list(table.rows), places) if is_needed else Records(0, {})
    if is_trainer_history(records):
        return trainer_segments(records)
    first, settings = (0, {}) if table.counter else _opening_settings(table.rows)
    keys = dict.fromkeys(chain.from_iterable(by_block(table.rows, _keys, first=first)))
    if len(keys) > MOST_COLUMNS:  # a figure for each layer or class, beside the few that describe the training
        keys = dict.fromkeys(sorted(keys, key=lambda key: not (counter_of(key) or is_measure(key)))[:MOST_COLUMNS])
    columns = {table.counter[0]: typed_column(*table.counter)} if table.counter else {}
    lines = {}
    for key, values in _columns(table.rows, list(keys), first):
        label = key if table.label(key) != key and table.label(key) in keys else table.label(key)
        columns[label] = values
        if not is_json_lines:
            lines[label] = row_lines.copy()
            if column := records.columns.get(key):
                lines[label][column.rows] = column.lines
    segments = _read(
        columns, lines, row_lines, Context(is_training=_needs_no_counter(table, is_beside_history), split=split)
    )
    for segment in segments:
        segment.parameters |= settings
    return segments


def _needs_no_counter(table: Table, is_beside_history: bool) -> bool:
    """Records that hold a loss and nothing but measures, or are as many as a history beside them has epochs."""
    if (table.path and names_runs(str(table.path[-1]))) or not all(map(is_measure, table.labels)):
        return False
    return is_beside_history or (
        len(table.rows) > 2 and any(understand(label).quantity == "loss" for label in table.labels)
    )


def _opening_settings(rows: Rows) -> tuple[int, dict[str, str]]:
    """JSON lines often open with the configuration. Also gives the number of such records."""
    middle = map(flat_record, rows[len(rows) // 2 : len(rows) // 2 + 20])
    counters = {key for row in middle for key in row if counter_of(key) in ("epoch", "step")}
    first = next(index for index, row in enumerate(rows) if counters & flat_record(row).keys()) if counters else 0
    settings = {key.replace("/", "."): value for row in rows[:first] for key, value in flat_record(row).items()}
    return first, flatten_parameters(settings)


def _keys(rows: Rows) -> list[str]:
    return list(dict.fromkeys(chain.from_iterable(map(flat_record, rows))))


def _columns(rows: Rows, keys: list[str], first: int) -> Iterator[tuple[str, pl.Series]]:
    """The rows before `first` are left empty."""
    blocks = [typed[::-1] for typed in by_block(rows, _typed, keys, first=first)]
    for key in keys:
        parts = [typed.pop() for typed in blocks]  # so that no column is held twice for long
        dtypes = {part.dtype for part in parts if part.count()} or {pl.Float64()}
        if len(dtypes) > 1:  # with any text among them, numbers are text too
            values = typed_column(key, [flat_record(row).get(key) for row in islice(rows, first, None)])
        else:
            values = parts[0] if len(parts) == 1 else pl.concat((part.cast(*dtypes) for part in parts), rechunk=True)
        yield key, pl.concat([values.clear(first), values], rechunk=True) if first else values


def _typed(rows: Rows, keys: list[str]) -> list[pl.Series]:
    flat = list(map(flat_record, rows))
    return [typed_column(key, [row.get(key) for row in flat]) for key in keys]


def _from_lists(
    lists: list[Series], document: JsonDocument, epochs: int | None, planned_epochs: float | None
) -> Iterator[list[Segment]]:
    groups = [group if is_history(group) else _measures_of(group, epochs) for group in by_length(lists)]
    groups = sorted(filter(None, groups), key=lambda group: not is_history(group))
    epochs = epochs or _epoch_count(groups, planned_epochs)
    for group in groups:
        columns = dict([group[0].counter] if group[0].counter else []) | {s.label: s.values for s in group}
        lines = {series.label: document.lines(*series.path)[series.members or slice(None)] for series in group}
        typed = {label: typed_column(label, values) for label, values in columns.items()}
        segments = _read(typed, lines, lines[group[0].label], Context(is_training=True))
        length = len(group[0].values)
        if not (group[0].counter or has_counter(group)) and (not epochs or abs(length - epochs) > 1):
            _unplace(segments, length, None if _is_by_step(group) and length < (epochs or 0) else epochs)
        yield segments


def _measures_of(group: list[Series], epochs: int | None) -> list[Series]:
    """Of lists that are no history by themselves. A bare `precision` or `f1` usually runs over classes."""
    is_counted = has_counter(group) or len(group[0].values) == epochs
    measures = [
        series
        for series in group
        if is_measure(series.label)
        and (is_counted or understand(series.label).quantity != "score" or split_of(series.label))
    ]
    counters = [series for series in group if counter_of(series.label) in ("epoch", "step")]
    return measures + counters if measures and has_counter(group) else measures


def _epoch_count(groups: list[list[Series]], planned_epochs: float | None) -> int | None:
    """Which of the lists' lengths is the number of epochs."""
    for group in filter(has_counter, groups):
        for series in group:
            if counter_of(series.label) == "epoch":
                counts = np.nan_to_num(numbers(series), posinf=0, neginf=0)
                return len(counts) if np.all(np.diff(counts) <= 1) else int(counts.max())
    candidates = [g for g in groups if is_history(g) and not (has_counter(g) or g[0].counter or _is_by_step(g))]
    lengths = [len(group[0].values) for group in candidates]
    if planned_epochs in lengths:
        return int(planned_epochs or 0)
    is_evaluated = any(split_of(series.label) in ("validation", "test") for group in candidates for series in group)
    has_episodes = any(REWARD.search(series.label) for group in groups for series in group)
    if not lengths or (not is_evaluated and (has_episodes or min(lengths) > MOST_UNCOUNTED_EPOCHS)):
        return None
    return min(lengths)


def _is_by_step(group: list[Series]) -> bool:
    """`batch_loss`, `episode_rewards`."""
    labels = [series.label for series in group if understand(series.label).quantity in ("loss", "score")]
    return bool(labels) and all("step" in kinds(label, "counter") for label in labels)


def _unplace(segments: list[Segment], length: int, epochs: int | None) -> None:
    """Lists that are not one value an epoch keep their order. Their place is known only if each epoch has as many."""
    fractions = np.arange(1, length + 1) * epochs / length if epochs and length % epochs == 0 else None
    for curve in (curve for segment in segments for curve in segment.curves):
        in_epochs = None if fractions is None or curve.at.epochs is None else fractions[curve.at.epochs.astype(int) - 1]
        curve.grain = "epoch" if epochs and length < epochs else "step"
        curve.at = Positions(lines=curve.at.lines, epochs=in_epochs, timestamps=curve.at.timestamps)


def _read(
    columns: dict[str, pl.Series], lines: dict[str, Floats], row_lines: Floats, context: Context
) -> list[Segment]:
    typed = [values.alias(label) for label, values in columns.items() if label != LINE]
    return read_records(pl.DataFrame([*typed, pl.Series(LINE, row_lines)]), context, ".", lines)
