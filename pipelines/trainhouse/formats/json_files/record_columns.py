"""Records with differing keys as sparse columns of numbers, in which every value keeps its own line."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from trainhouse.formats.reading.curves import LINE, floats
from trainhouse.formats.reading.json_document import JsonDocument, Key
from trainhouse.formats.reading.json_layout import Places
from trainhouse.interpret.fields import measures_of
from trainhouse.interpret.motion import Mask, is_blank
from trainhouse.interpret.statements import Field, Mark, Statement
from trainhouse.records import Floats, Grain
from trainhouse.settings.formats import DeclaredFormat, FieldDefinition

LARGEST_COUNT = 2**53


@dataclass(frozen=True, slots=True)
class Column:
    rows: NDArray[np.intp]  # the records that hold a number under this key, rising
    values: Floats
    lines: Floats

    def take(self, which: Any) -> Column:
        return Column(self.rows[which], self.values[which], self.lines[which])

    @classmethod
    def joined(cls, pieces: list[Column]) -> Column:
        if len(pieces) == 1:
            return pieces[0]
        whole = cls(*map(np.concatenate, zip(*((p.rows, p.values, p.lines) for p in pieces), strict=True)))
        return whole if np.all(np.diff(whole.rows) > 0) else whole.take(np.argsort(whole.rows, kind="stable"))


@dataclass
class Records:
    count: int
    columns: dict[str, Column]

    @classmethod
    def from_json(cls, document: JsonDocument, *path: Key) -> Records:
        """The list at `path`. Nested keys are joined with `/`."""
        return cls.from_items(document, document.at(*path), document.places(*path))

    @classmethod
    def from_items(cls, document: JsonDocument, items: Sequence[Any], places: Places) -> Records:
        pieces: dict[str, list[Column]] = defaultdict(list)
        for key, column in _columns(document, items, np.arange(len(items)), places):
            pieces[key].append(column)
        return cls(len(items), {key: Column.joined(columns) for key, columns in pieces.items()})

    @classmethod
    def from_dicts(cls, records: Sequence[Mapping[str, Any]], lines: Sequence[float] | Floats) -> Records:
        return cls.from_items(JsonDocument(records, record_lines=floats(lines)), records, np.arange(len(records)))

    @classmethod
    def from_frame(cls, frame: pl.DataFrame) -> Records:
        """One record a row, with its line in the column `LINE`. Null means not logged."""
        lines, numbers = floats(frame[LINE]), frame.drop(LINE)
        is_logged = numbers.select_seq(pl.all().is_not_null()).to_numpy().T
        found = zip(numbers.columns, numbers.to_numpy().T, map(np.flatnonzero, is_logged), strict=True)
        columns = {key: Column(rows, floats(values[rows]), lines[rows]) for key, values, rows in found if len(rows)}
        return cls(len(frame), columns)

    def counter(self, key: str) -> Floats:
        """One value a record; NaN where it has none, or one that is out of all bounds."""
        values = np.full(self.count, np.nan)
        if column := self.columns.get(key):
            values[column.rows] = np.where(np.abs(column.values) < LARGEST_COUNT, column.values, np.nan)
        return values

    def has(self, *keys: str) -> Mask:
        present = np.zeros(self.count, np.bool_)
        for key in self.columns.keys() & keys:
            present[self.columns[key].rows] = True
        return present

    def last(self, key: str) -> float | None:
        return float(self.columns[key].values[-1]) if key in self.columns else None

    def between(self, start: int, end: int) -> Records:
        """These rows, numbered from 0 again."""
        if end - start == self.count:
            return self
        columns = {}
        for key, column in self.columns.items():
            part = column.take(slice(*column.rows.searchsorted((start, end))))
            if len(part.rows):
                columns[key] = Column(part.rows - start, part.values, part.lines) if start else part
        return Records(end - start, columns)

    def without(self, *keys: str) -> Records:
        return Records(self.count, {key: column for key, column in self.columns.items() if key not in keys})

    def statements(
        self, at: Mapping[str, Floats], define: Callable[[str], FieldDefinition], grain: Grain | None
    ) -> list[Statement]:
        """One for each set of keys that the same records have. `at` has further columns, with one value a record."""
        together: dict[bytes, list[Field]] = defaultdict(list)
        for label, column in self.columns.items():
            if not (definition := define(label)).ignore:
                together[column.rows.tobytes()].append(Field(label, column.values, definition=definition))
        statements = []
        for fields in together.values():
            first = self.columns[fields[0].label]
            columns = {"row": floats(first.rows), "line": first.lines}
            columns |= {f"line of {one.label}": self.columns[one.label].lines for one in fields[1:]}
            for name, values in at.items():
                own = values if len(first.rows) == self.count else values[first.rows]
                if not (np.isnan(own).any() if name in ("epoch", "step") else is_blank(own)):
                    columns[name] = own
            statements.append(Statement(columns, measures_of(fields), marks=Mark.KEYED, defined_grain=grain))
        return sorted(statements, key=lambda statement: statement.rows[0])


def as_number(value: Any) -> float | None:
    """A number, also when it was written as text or as a list of one, or by jsonpickle."""
    if type(value) is dict and "py/object" in value:
        value = value.get("value")
    if type(value) is list and len(value) == 1:
        value = value[0]
    if type(value) not in (float, int, str):
        return None
    try:
        return float(value)
    except (ValueError, OverflowError):
        return None


def numeric_column(values: Sequence[Any], rows: NDArray[np.intp], lines: Floats) -> Column:
    """Of the values that are numbers."""
    if (types := set(map(type, values))) == {float} or (types == {int} and max(map(abs, values)) < LARGEST_COUNT):
        return Column(rows, floats(values), lines)
    numbers = list(map(as_number, values))
    return Column(rows, floats(numbers), lines).take(np.array([number is not None for number in numbers], np.bool_))


def _columns(
    document: JsonDocument, items: Sequence[Any], rows: NDArray[np.intp], places: Places
) -> Iterator[tuple[str, Column]]:
    """Records with the same keys are turned into columns together, so little is done for each value."""
    shapes: dict[tuple[str, ...], list[int]] = defaultdict(list)
    for index, item in enumerate(items):
        if isinstance(item, dict):
            shapes[tuple(item)].append(index)
    for keys, indexes in shapes.items():
        shape_rows, shape_places = rows[indexes], places[indexes]
        by_key = zip(*(items[index].values() for index in indexes), strict=True)
        for position, (key, values) in enumerate(zip(keys, by_key, strict=True)):
            value_places = document.children(shape_places, position)
            if isinstance(values[0], dict) or isinstance(values[-1], dict):
                for inner_key, column in _columns(document, values, shape_rows, value_places):
                    yield f"{key}/{inner_key}", column
            elif len((column := numeric_column(values, shape_rows, document.lines_at(value_places))).rows):
                yield key, column


def typed_column(label: str, values: list[Any]) -> pl.Series:
    """JSON values as numbers, or as text if any is."""
    types = set(map(type, values))
    if types <= {float, int, type(None)}:
        return pl.Series(label, values, pl.Float64, strict=False)
    if str in types:
        texts = [None if isinstance(value, bool | list | dict | None) else str(value) for value in values]
        return pl.Series(label, texts, pl.String)
    return pl.Series(label, list(map(as_number, values)), pl.Float64)


def as_frame(records: list[dict[str, Any]], format_: DeclaredFormat) -> pl.DataFrame:
    """A list whose parts the format names gives a column for each."""
    columns = []
    for key in dict.fromkeys(key for record in records for key in record if key != LINE):
        values, parts = [record.get(key) for record in records], format_.definition(key).parts
        if not parts:
            columns.append(typed_column(key, values))
        for index, part in enumerate(parts):
            items = [value[index] if isinstance(value, list) and len(value) == len(parts) else None for value in values]
            columns.append(typed_column(f"{key}/{part}", items))
    return pl.DataFrame(columns)
