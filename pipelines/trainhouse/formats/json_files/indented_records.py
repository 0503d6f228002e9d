"""A fast way through a long list of flat records, as `json.dump(indent=...)` writes it.

Such a list has one `"key": number` on each line, so a CSV parser can read it without making an object of each value.
"""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import polars as pl
from numpy.typing import NDArray
from pydantic_core import from_json

from trainhouse import limits
from trainhouse.formats.json_files.record_columns import Column, Records
from trainhouse.formats.reading.curves import floats

BLOCK_BYTES = 4 * limits.MIB  # larger blocks get fresh memory from the system each time


def read_indented_records(content: bytes, start: int, end: int) -> Records | None:
    """`start` and `end` enclose the lines of the list's items. None if they hold anything but flat records."""
    pieces: dict[str, list[Column]] = defaultdict(list)
    first_line, count = content.count(b"\n", 0, start) + 1, 0
    try:
        for block in _blocks(content, start, end):
            values, lines_by_key = _members(block)
            opens_record = np.zeros(len(values), np.intp)
            opens_record[lines_by_key.pop("{", [])] = 1
            lines_by_key.pop("}", None)
            rows = opens_record.cumsum() + (count - 1)
            for key, lines in lines_by_key.items():
                pieces[_name(key)].append(Column(rows[lines], values[lines], floats(lines) + first_line))
            first_line, count = first_line + len(values), int(rows[-1]) + 1
    except (ValueError, pl.exceptions.PolarsError):
        return None
    return Records(count, {key: Column.joined(columns) for key, columns in pieces.items()}) if count else None


def _blocks(content: bytes, start: int, end: int) -> Iterator[bytes]:
    while start < end:
        stop = content.find(b"\n", start + BLOCK_BYTES, end) + 1 or end
        yield content[start:stop]
        start = stop


def _members(block: bytes) -> tuple[NDArray[np.float64], dict[str, NDArray[np.uint32]]]:
    """The value on each line, and the lines on which each key or brace stands."""
    # As a carriage return, the comma after a value becomes part of the line end. Valid JSON has none inside a key.
    members = pl.read_csv(
        b"key:value\n" + block.replace(b"\r", b"").replace(b",", b"\r"),
        separator=":",
        quote_char=None,
        schema={"key": pl.Categorical(), "value": pl.Float64()},
    )
    lines_by_key = {}
    by_key = members.with_row_index().group_by("key", maintain_order=True).agg("index", pl.col("value").count())
    for key, lines, numbers in zip(*by_key.iter_columns(), strict=True):
        name = (key or "").strip().replace("\r", ",")
        if name in lines_by_key or numbers != (0 if name in ("{", "}") else len(lines)):
            raise ValueError("not a flat record")
        lines_by_key[name] = lines.to_numpy()
    return members["value"].to_numpy(), lines_by_key


def _name(key: str) -> str:
    if not key.startswith('"'):
        raise ValueError("not a key")
    return str(from_json(key))
