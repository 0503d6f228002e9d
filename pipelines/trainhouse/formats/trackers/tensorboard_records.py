"""The scalars and texts in an event file: TFRecord framing around TensorFlow's `Event` messages."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass, field

import google_crc32c
import numpy as np
from numpy.typing import NDArray

from trainhouse import limits
from trainhouse.formats.reading.logfile import LogFile
from trainhouse.formats.trackers.protobuf_columns import Column, Integers, at_every_byte
from trainhouse.formats.trackers.series import Series, SeriesPieces
from trainhouse.records import Floats

# A record is its length (8 bytes), the length's checksum (4), the message, and the message's checksum (4).
HEADER_BYTES, FRAME_BYTES = 12, 16
LENGTH = struct.Struct("<Q")
BLOCK_BYTES = 2 * limits.MIB  # small enough for the columns to stay in the processor's cache

# Field numbers of event.proto, summary.proto, tensor.proto and the hparams plugin's plugin_data.proto.
WALL_TIME, STEP, SUMMARY = 1, 2, 5
VALUE = 1
TAG, SIMPLE_VALUE, TENSOR, METADATA = 1, 2, 8, 9
DTYPE, TENSOR_CONTENT, FLOAT_VAL, DOUBLE_VAL, STRING_VAL = 1, 4, 5, 6, 8
PLUGIN_DATA, PLUGIN_CONTENT, SESSION_START, HPARAMS = 1, 2, 3, 1
MAP_KEY, MAP_VALUE = 1, 2
NUMBER_VALUE, STRING_VALUE, BOOL_VALUE = 2, 3, 4
NUMPY_TYPE_OF_DTYPE = {1: "<f4", 2: "<f8", 3: "<i4", 9: "<i8", 19: "<f2"}

HPARAMS_TAG = "_hparams_/session_start_info"


@dataclass
class EventFile:
    series: SeriesPieces = field(default_factory=SeriesPieces)
    texts: dict[str, str] = field(default_factory=dict)
    hparams: dict[str, object] = field(default_factory=dict)
    first_time: float | None = None
    record_count: int = 0
    damaged_count: int = 0
    unread_from: int | None = None  # the offset of a record that is cut short or has a damaged length


def starts_with_record(head: bytes) -> bool:
    return len(head) >= HEADER_BYTES and _masked([google_crc32c.value(head[:8])]).tobytes() == head[8:HEADER_BYTES]


def read_events(log: LogFile) -> EventFile:
    found = EventFile()
    for events in _whole_records(log, found):
        _add_events(events, found)
        found.record_count += len(events)
    return found


def _masked(checksums: list[int]) -> NDArray[np.uint32]:
    crc = np.array(checksums, "<u4")
    return ((crc >> 15) | (crc << 17)) + np.uint32(0xA282EAD8)


def _whole_records(log: LogFile, found: EventFile) -> Iterator[Column]:
    pending: list[bytes] = []
    offset, missing = 0, 0
    for block in log.blocks(BLOCK_BYTES):
        pending.append(block)
        missing -= len(block)
        if missing > 0:
            continue
        content = b"".join(pending)
        bounds, checksums, missing = _frames(content)
        if checksums:
            starts, ends = np.array(bounds[:-1]) + HEADER_BYTES, np.array(bounds[1:]) - 4
            sound = _masked(checksums) == at_every_byte(np.frombuffer(content, np.uint8), "<u4")[ends]
            found.damaged_count += int((~sound).sum())
            yield Column.of(content, starts[sound], ends[sound])
        offset += bounds[-1]
        pending = [content[bounds[-1] :]]
        if missing > limits.MAX_DOCUMENT_BYTES:
            break
    if any(pending):
        found.unread_from = offset


def _frames(content: bytes) -> tuple[list[int], list[int], int]:
    """Where whole records begin and end, their checksums, and how many bytes the next one lacks."""
    bounds, checksums, start, size = [0], [], 0, len(content)
    length_at, checksum = LENGTH.unpack_from, google_crc32c.value
    while start + FRAME_BYTES <= size:
        end = start + FRAME_BYTES + length_at(content, start)[0]
        if end > size:
            return bounds, checksums, end - size
        checksums.append(checksum(content[start + HEADER_BYTES : end - 4]))
        bounds.append(end)
        start = end
    return bounds, checksums, 0


def _add_events(events: Column, found: EventFile) -> None:
    wall_times, step_fields, summaries = events[WALL_TIME].sized(8), events[STEP], events[SUMMARY]
    times = wall_times.by_parent(wall_times.fixed("<f8"), np.nan)
    steps = step_fields.by_parent(step_fields.integers(), 0).astype(np.float64)
    if found.first_time is None and len(wall_times):
        found.first_time = float(times[wall_times.parents[0]])
    values = summaries[VALUE]
    if not len(values):
        return
    numbers, is_scalar = _scalars(values)
    event_of_value, tags = summaries.parents[values.parents], values[TAG]
    for tag_rows in tags.rows_by_content():
        (tag,) = tags.take(tag_rows[:1]).texts()
        rows = tags.parents[tag_rows]
        if tag == HPARAMS_TAG:
            found.hparams |= _hparams(values.take(rows))
        elif len(scalars := rows[is_scalar[rows]]):
            event = event_of_value[scalars]
            order = (found.record_count + event).astype(np.float64)
            found.series.add(tag, Series(numbers[scalars], steps[event], times[event], order))
        elif tag.endswith("/text_summary") and (text := values.take(rows)[TENSOR][STRING_VAL].last_text()):
            found.texts[tag.removesuffix("/text_summary")] = text


def _scalars(values: Column) -> tuple[Floats, NDArray[np.bool_]]:
    numbers, is_scalar = np.zeros(len(values)), np.zeros(len(values), np.bool_)
    for rows, found in _scalar_fields(values):
        numbers[rows], is_scalar[rows] = found, True
    return numbers, is_scalar


def _scalar_fields(values: Column) -> Iterator[tuple[Integers, Floats]]:
    """TensorFlow 1 and PyTorch write `simple_value`; TensorFlow 2 writes a tensor that holds one number."""
    simple, tensors = values[SIMPLE_VALUE].sized(4), values[TENSOR]
    yield simple.parents, simple.fixed("<f4")
    if not len(tensors):
        return
    dtypes, contents = tensors[DTYPE].by_parent(tensors[DTYPE].integers(), 0), tensors[TENSOR_CONTENT]
    stored = [(contents.take(dtypes[contents.parents] == code), name) for code, name in NUMPY_TYPE_OF_DTYPE.items()]
    for column, name in [*stored, (tensors[FLOAT_VAL], "<f4"), (tensors[DOUBLE_VAL], "<f8")]:
        single = column.sized(np.dtype(name).itemsize)
        yield tensors.parents[single.parents], single.fixed(name)


def _hparams(values: Column) -> dict[str, object]:
    entries = values[METADATA][PLUGIN_DATA][PLUGIN_CONTENT][SESSION_START][HPARAMS]
    names, settings = entries[MAP_KEY].text_by_parent(), entries[MAP_VALUE]
    numbers, strings, flags = settings[NUMBER_VALUE].sized(8), settings[STRING_VALUE], settings[BOOL_VALUE]
    decoded: list[tuple[Column, list[object]]] = [
        # The plugin keeps every number as a double, also a count of epochs.
        (numbers, [int(number) if number.is_integer() else number for number in numbers.fixed("<f8").tolist()]),
        (strings, [*strings.texts()]),
        (flags, (flags.integers() != 0).tolist()),
    ]
    return {
        names[row]: setting
        for column, found in decoded
        for row, setting in zip(settings.parents[column.parents], found, strict=True)
    }
