"""Work out what each column of home-made records holds, from its name and its values."""

import re
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from trainhouse.errors import RejectedFile
from trainhouse.formats.reading.cells import DecimalMark, is_stated, parse_dates, parse_numbers
from trainhouse.formats.reading.curves import LINE, POSITION_COLUMNS, TIMESTAMP, floats
from trainhouse.formats.reading.durations import durations_in
from trainhouse.formats.reading.time_columns import only_rises
from trainhouse.records import Finding, Split
from trainhouse.vocabulary import clean_label, counter_of, kinds, split_of, understand, understand_time

CLOSING = "_closing"  # true for a row such as `final` or `best`, which is no point of a curve
METRIC_NAME = re.compile(r"(?:metrics?|tag|key|variable|measure|scalar|name|type)(?:_name|_type)?")
METRIC_VALUE = re.compile(r"(?:metric_|scalar_)?(?:values?|val|score|result)")
COUNT = r"^[^\d-]{0,12}(\d+(?:\.\d+)?)\s*(?:(?:/|of)\s*(\d+))?\]?:?$"  # 3, 3/10, [3/10], Epoch 3
MOST_SPLITS = 8
UNDATED_MIDNIGHT = -69 * 365 * 86400  # before 1970, so that times of day make a clock but never pass for a date
UNIX_SECONDS = (1e9, 4e9)


@dataclass
class Columns:
    """Each name is a column of `records`, where numbers are floats."""

    records: pl.DataFrame
    epoch: str | None = None
    step: str | None = None
    split: str | None = None
    metric_name: str | None = None  # with `metric_value`: one row for each number
    metric_value: str | None = None
    numbers: list[str] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)
    splits: dict[str, Split] = field(default_factory=dict)  # by the word in the split column
    totals: dict[str, float] = field(default_factory=dict)  # by counter: the 10 of `3/10`
    percentages: set[str] = field(default_factory=set)
    in_seconds: set[str] = field(default_factory=set)  # durations such as `1m 3s`, whatever unit the header names
    findings: list[Finding] = field(default_factory=list)

    @property
    def counters(self) -> list[str]:
        return [name for name in (self.epoch, self.step) if name]


def classify(records: pl.DataFrame, mark: DecimalMark | None) -> Columns:
    # Trackers write `_step` and `_timestamp`, which are also the names of positions here.
    if plain := {name: name[1:] for name in POSITION_COLUMNS[1:] if name in records and name[1:] not in records}:
        records = records.rename(plain)
    columns, lines = Columns(records), records[LINE]
    typed = {LINE: lines}
    for column in records.iter_columns():
        name = column.name
        if name in POSITION_COLUMNS or name == CLOSING or column.null_count() == len(column):
            continue
        if column.dtype.is_temporal():
            column = column.cast(pl.String)
        if column.dtype != pl.String and not column.dtype.is_numeric():
            continue
        values = _numbers(column, lines, mark, columns) if column.dtype == pl.String else column.cast(pl.Float64)
        if (moments := _moments(column, values, lines)) is not None:
            typed.setdefault(TIMESTAMP, moments.alias(TIMESTAMP))
        else:
            typed[name] = column if values is None else values
            (columns.texts if values is None else columns.numbers).append(name)
    columns.records = pl.DataFrame(list(typed.values()))
    columns.epoch, columns.step = _take_counter(columns, "epoch"), _take_counter(columns, "step")
    _find_split(columns)
    _find_long_form(columns)
    if columns.counters:
        columns.records = columns.records.hstack([_closing_rows(columns, records[columns.counters[0]])])
    return columns


def _closing_rows(columns: Columns, as_written: pl.Series) -> pl.Series:
    """Rows with no counter, or with a word such as `final` in place of the first."""
    closing = columns.records[as_written.name].is_null()
    if closing.any() and len(columns.counters) > 1:
        is_word = is_stated(as_written) if as_written.dtype == pl.String else False
        closing &= columns.records[columns.counters[1]].is_null() | is_word
    return closing.alias(CLOSING)


def _numbers(cells: pl.Series, lines: pl.Series, mark: DecimalMark | None, columns: Columns) -> pl.Series | None:
    """None for a column of text. A few words among numbers, such as `skipped`, are gaps."""
    name = cells.name
    values = parse_numbers(cells, lines, mark)
    if "%" in name or cells.drop_nulls()[0].endswith("%"):
        columns.percentages.add(name)
    if values.null_count() == cells.null_count():
        return values
    if counter_of(name) in ("epoch", "step"):
        done, total = cells.str.extract_groups(COUNT).struct.unnest().cast(pl.Float64, strict=False).iter_columns()
        values = values.fill_null(done)
        if total.drop_nulls().n_unique() == 1:
            columns.totals[name] = total.drop_nulls()[0]
    elif (understand_time(name) or kinds(name, "time")) and (durations := durations_in(cells)).count() > values.count():
        columns.in_seconds.add(name)
        values = durations
    unread = (values.is_null() & is_stated(cells)).arg_true()
    if len(unread) >= values.count():
        return None
    if len(unread) and counter_of(name) is None:
        message = f"{len(unread)} value(s) of {name!r} are no numbers and were left out, such as {cells[unread[0]]!r}."
        columns.findings.append(Finding("unreadable_value", message, lines[unread[0]], "info"))
    return values


def _moments(column: pl.Series, values: pl.Series | None, lines: pl.Series) -> pl.Series | None:
    """Unix seconds, if the column says when each row was written."""
    named = kinds(column.name, "time")
    if "remaining" in named or not (named or clean_label(column.name) in ("ts", "created_at", "logged_at")):
        return None
    if values is None:
        if not column.str.contains(r"\d[:_-]\d\d[:-]\d\d(?:\D|$)|\d:\d\d|\d{8}[-_]\d{6}").any():
            return None
        try:
            moments = parse_dates(column, lines).dt.epoch("us") / 1e6
        except RejectedFile:
            return _times_of_day(durations_in(column.str.extract(r"(\d+:\d\d:\d\d)$").fill_null("")))
        # One date for a whole run names it, and a day with no time is no clock.
        is_clock = moments.drop_nulls().n_unique() > len(moments) / 2 and (moments % 86400 != 0).any()
        return moments if is_clock else None
    first = values.drop_nulls()[0]
    for per_second in (1, 1e3, 1e6, 1e9):
        if UNIX_SECONDS[0] < first / per_second < UNIX_SECONDS[1]:
            return values / per_second
    if column.dtype == pl.String and re.fullmatch(r"\d\d?:\d\d:\d\d(\.\d+)?", column.drop_nulls()[0]):
        times, meaning = _times_of_day(values), understand_time(column.name)
        if meaning is None or (not meaning.sounds_cumulative and _is_time_of_day(times, first)):
            return times
    return None


def _times_of_day(seconds: pl.Series) -> pl.Series | None:
    midnights = (seconds.diff() < -43200).fill_null(False).cum_sum().cast(pl.Int64)
    return seconds + midnights * 86400 + UNDATED_MIDNIGHT if seconds.count() else None


def _is_time_of_day(times: pl.Series | None, first: float) -> bool:
    """It only rises, and by far less from row to row than its first value."""
    seconds = floats([] if times is None else times.drop_nulls())
    rises = only_rises(seconds) or (len(seconds) > 1 and first > 3600 and (np.diff(seconds) > 0).all())
    return bool(rises and first > 5 * np.median(np.diff(seconds)))


def _take_counter(columns: Columns, kind: str) -> str | None:
    """Of `batch` and `global_step`, the one that takes more values. A constant `epochs` is a setting."""
    records = columns.records
    named = [name for name in columns.numbers if counter_of(name) == kind and _can_count(records[name])]
    if not named:
        return None
    counter = max(named, key=lambda name: records[name].n_unique()) if len(named) > 1 else named[0]
    columns.numbers = [name for name in columns.numbers if name not in named]
    return counter


def _can_count(column: pl.Series) -> bool:
    values = floats(column.drop_nulls())
    if not np.isfinite(values).all() or values.min() < -1 or values.max() > 2**53:
        return False
    if "batch" in column.name.lower() and values.min() >= 4 and not (np.log2(values) % 1).any():
        return False  # batch sizes
    return bool(values.min() < values.max() or values[0] <= 1)


def _find_split(columns: Columns) -> None:
    for name in columns.texts:
        cells = columns.records[name].str.normalize("NFKC").str.to_lowercase().str.strip_chars(" .:")
        words = cells.drop_nulls().unique().head(MOST_SPLITS + 1).to_list()
        if len(words) <= MOST_SPLITS and not any(understand(word).quantity for word in words):
            splits = {word: split for word in words if (split := split_of(word))}
            # `resnet_test` alone would be a run's name.
            is_plain = len(set(splits.values())) > 1 or all(understand(word).extra_words == 0 for word in splits)
            if len(splits) >= len(words) / 2 and is_plain:
                columns.split, columns.splits = name, splits
                columns.records = columns.records.with_columns(cells)
                columns.texts.remove(name)
                return


def _find_long_form(columns: Columns) -> None:
    value = next((name for name in columns.numbers if METRIC_VALUE.fullmatch(clean_label(name))), None)
    for name in columns.texts if value else ():
        labels = columns.records[name].drop_nulls().unique()
        if METRIC_NAME.fullmatch(clean_label(name)) and any(understand(label).quantity for label in labels.head(500)):
            columns.metric_name, columns.metric_value = name, value
            columns.texts.remove(name)
            columns.numbers = [number for number in columns.numbers if number != value]
            return
