"""Protocol buffer messages decoded a field at a time across all of them, with no Python object per message.

With the protobuf library, nearly all the time of reading an event file goes to handing out one value after another.
Wire format: https://protobuf.dev/programming-guides/encoding/
"""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from trainhouse import limits
from trainhouse.formats.reading.byte_pieces import pieces

Integers = NDArray[np.int64]
Bytes = NDArray[np.uint8]
VARINT, SIZED = 0, 2
WIDTH_OF_WIRE_TYPE = np.array([0, 8, 0, -1, -1, 4, -1, -1])  # -1: groups and undefined types
FEW_VALUES = 2000  # below this, starting a polars query costs more than a loop
FIELDS_READ = 128  # no reader asks for a higher number
NO_ROWS = np.empty(0, np.int64)


@dataclass(frozen=True)
class Column:
    """Stretches of one buffer: messages, or the values of one of their fields. `column[5]` is field 5 of each."""

    data: Bytes
    starts: Integers
    ends: Integers
    parents: Integers  # for each stretch, its row in the column it came from
    parent_count: int

    @classmethod
    def of(cls, content: bytes | bytearray, starts: Integers, ends: Integers) -> Column:
        return cls(np.frombuffer(content, np.uint8), starts, ends, np.arange(len(starts)), len(starts))

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, number: int) -> Column:
        parts = self._fields.get(number, [(NO_ROWS, NO_ROWS, NO_ROWS)])
        if len(parts) == 1:
            return Column(self.data, *parts[0], len(self))
        starts, ends, parents = map(np.concatenate, zip(*parts, strict=True))
        return Column(self.data, starts, ends, parents, len(self)).take(np.argsort(starts, kind="stable"))

    def take(self, rows: Any) -> Column:
        return Column(self.data, self.starts[rows], self.ends[rows], self.parents[rows], self.parent_count)

    def sized(self, width: int) -> Column:
        fits = self.ends - self.starts == width
        return self if fits.all() else self.take(fits)

    def lone_integers(self) -> Column:
        """Of packed lists, those of one number."""
        return self.take(_varints(self.data, self.starts)[1] == self.ends)

    def integers(self) -> Integers:
        return _varints(self.data, self.starts)[0]

    def fixed(self, dtype: str) -> NDArray[np.float64]:
        """Little-endian numbers; select those of the right width with `sized` first."""
        if not len(self):
            return np.empty(0)
        with np.errstate(invalid="ignore"):  # a signalling NaN is still a NaN
            return at_every_byte(self.data, dtype)[self.starts].astype(np.float64)

    def texts(self) -> list[str]:
        """For fields that are few."""
        view = self.data.data
        spans = zip(self.starts.tolist(), self.ends.tolist(), strict=True)
        return [str(view[start:end], "utf-8", "replace") for start, end in spans]

    def last_text(self) -> str | None:
        return next(iter(self.take(slice(-1, None)).texts()), None)

    def decimals(self) -> pl.Series:
        """Numbers written as text, NaN and Infinity too; null for anything else."""
        texts = pieces(self.data, self.starts, self.ends)[0].cast(pl.String, strict=False)
        return texts.cast(pl.Float64, strict=False)

    def rows_by_content(self) -> list[Integers]:
        """The rows of each distinct value, in order of appearance. Values too long for a name are left out."""
        rows = np.flatnonzero(self.ends - self.starts <= limits.MAX_STORED_TEXT_CHARS)
        if len(rows) < FEW_VALUES:
            data, groups = self.data.tobytes(), defaultdict(list)
            for row, start, end in np.column_stack([rows, self.starts[rows], self.ends[rows]]).tolist():
                groups[data[start:end]].append(row)
            return list(map(np.array, groups.values()))
        contents = pl.DataFrame({"content": pieces(self.data, self.starts[rows], self.ends[rows])[0], "rows": rows})
        return [group.to_numpy() for group in contents.group_by("content", maintain_order=True).agg("rows")["rows"]]

    def by_parent(self, values: NDArray[Any], default: Any) -> NDArray[Any]:
        """One value for each message of the column above: protobuf leaves out a field that has its default."""
        spread = np.full(self.parent_count, default, dtype=values.dtype)
        spread[self.parents] = values
        return spread

    def text_by_parent(self) -> list[str]:
        return list(self.by_parent(np.array(self.texts(), dtype=object), ""))

    @cached_property
    def _fields(self) -> dict[int, list[tuple[Integers, Integers, Integers]]]:
        """Each round steps over one field of every unfinished message. A malformed field ends its message."""
        fields: dict[int, list[tuple[Integers, Integers, Integers]]] = {}
        rows, at, ends = _where(self.starts < self.ends, np.arange(len(self)), self.starts, self.ends)
        while len(rows):
            keys, starts = _varints(self.data, at)
            wire_types = keys & 7
            widths = WIDTH_OF_WIRE_TYPE[wire_types]
            if not widths.all():
                sizes, after = _varints(self.data, starts, where=widths == 0)
                widths = np.where(wire_types == VARINT, after - starts, np.where(wire_types == SIZED, sizes, widths))
                starts = np.where(wire_types == SIZED, after, starts)
            whole = (widths >= 0) & (widths <= ends - starts) & (keys > 7)
            numbers, starts, at, rows, ends = _where(whole, keys >> 3, starts, starts + widths, rows, ends)
            known = np.where(numbers < FIELDS_READ, numbers, 0)
            for number in np.bincount(known).nonzero()[0].tolist():
                fields.setdefault(number, []).append(_where(numbers == number, starts, at, rows))
            rows, at, ends = _where(at < ends, rows, at, ends)
        return fields


def at_every_byte(data: Bytes, dtype: str) -> NDArray[Any]:
    """A view in which item n is the value that starts at byte n."""
    return np.ndarray((len(data) - np.dtype(dtype).itemsize + 1,), dtype, data, strides=(1,))


def _where(keep: NDArray[np.bool_], *arrays: Integers) -> Any:
    return arrays if keep.all() else tuple(array[keep] for array in arrays)


def _varints(data: Bytes, starts: Integers, where: NDArray[np.bool_] | bool = True) -> tuple[Integers, Integers]:
    """The values, and where each ends."""
    first = data.take(starts, mode="clip")
    values, ends = (first & 0x7F).astype(np.int64), starts + 1
    longer = np.flatnonzero((first > 0x7F) & where)
    for shift in range(7, 64, 7):
        if not len(longer):
            break
        byte = data.take(ends[longer], mode="clip")
        values[longer] |= (byte & 0x7F).astype(np.int64) << shift
        ends[longer] += 1
        longer = longer[byte > 0x7F]
    return values, ends
