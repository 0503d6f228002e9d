"""The scalars and texts in an event file: TFRecord framing around TensorFlow's `Event` messages."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import google_crc32c
import numpy as np
from numpy.typing import NDArray

from trainhouse import limits
from trainhouse.formats.reading.logfile import LogFile
from trainhouse.formats.trackers.protobuf_columns import Column, Integers, at_every_byte
from trainhouse.formats.trackers.series import Series
from trainhouse.records import Floats

# A record is its length (8 bytes), the length's checksum (4), the message, and the message's checksum (4).
HEADER_BYTES, FRAME_BYTES = 12, 16
CRC_MASK, ALL_BITS = np.uint32(0xA282EAD8), 0xFFFFFFFF
EVENT_START = 0x09  # the key of `wall_time`; a TFRecord data set has the same framing and other messages
BLOCK_BYTES = 2 * limits.MIB  # small enough for the columns to stay in the processor's cache

# Field numbers of event.proto, summary.proto, tensor.proto and the hparams plugin's plugin_data.proto.
WALL_TIME, STEP, SUMMARY = 1, 2, 5
VALUE = 1
TAG, SIMPLE_VALUE, TENSOR, METADATA = 1, 2, 8, 9
DTYPE, TENSOR_CONTENT, FLOAT_VAL, DOUBLE_VAL, INT_VAL, STRING_VAL, INT64_VAL, HALF_VAL = 1, 4, 5, 6, 7, 8, 10, 13
PLUGIN_DATA, PLUGIN_CONTENT, SESSION_START, HPARAMS = 1, 2, 3, 1
MAP_KEY, MAP_VALUE = 1, 2
NUMBER_VALUE, STRING_VALUE, BOOL_VALUE = 2, 3, 4
NUMPY_TYPE_OF_DTYPE = {1: "<f4", 2: "<f8", 3: "<i4", 4: "u1", 5: "<i2", 6: "i1", 9: "<i8", 19: "<f2", 22: "<u4"}
HALF = 19

HPARAMS_TAG = "_hparams_/session_start_info"


@dataclass
class EventFile:
    series: dict[str, list[Series]] = field(default_factory=dict)
    texts: dict[str, str] = field(default_factory=dict)
    hparams: dict[str, object] = field(default_factory=dict)
    first_time: float | None = None
    record_count: int = 0
    has_tensors: bool = False  # scalars as TensorFlow 2 writes them
    unread_bytes: int = 0  # of records that are cut short or damaged


def starts_with_event(head: bytes) -> bool:
    checksum, start = head[8:HEADER_BYTES], head[HEADER_BYTES : HEADER_BYTES + 1]
    return start == bytes([EVENT_START]) and _checksums([head[:8]]).astype("<u4").tobytes() == checksum


def read_events(log: LogFile) -> EventFile:
    found = EventFile()
    for events in _whole_records(log, found):
        _add_events(events, found)
        found.record_count += len(events)
    return found


def _whole_records(log: LogFile, found: EventFile) -> Iterator[Column]:
    pending: list[bytes] = []
    missing = 0
    for block in log.blocks(BLOCK_BYTES):
        found.unread_bytes += len(block)
        pending.append(block)
        missing -= len(block)
        if missing > 0:
            continue
        content = b"".join(pending)
        starts, ends = _record_bounds(content)
        rest = max(len(content) - HEADER_BYTES, ends[-1] if len(ends) else 0)
        if rest > len(content):
            rest, missing = starts[-1], rest - len(content)
            starts, ends = starts[:-1], ends[:-1]
        pending = [content[rest:]]
        if len(starts):
            starts, ends = starts + HEADER_BYTES, ends - 4
            sound = _sound_messages(content, starts, ends)
            found.unread_bytes -= int((ends - starts + FRAME_BYTES)[sound].sum())
            yield Column.of(content, starts[sound], ends[sound])


def _record_bounds(content: bytes) -> tuple[Integers, Integers]:
    """Records are found by their checksummed headers, all at once, so reading also goes on after damage."""
    data = np.frombuffer(content, np.uint8)
    starts = np.flatnonzero(data[HEADER_BYTES:] == EVENT_START)
    if not len(starts):
        return starts, starts
    starts = starts[at_every_byte(data, "<u8")[starts] <= limits.MAX_DOCUMENT_BYTES]
    lengths = at_every_byte(data, "<i8")[starts]
    distinct = np.unique(lengths)
    checksums = _checksums(length.to_bytes(8, "little") for length in distinct.tolist())
    is_header = checksums[np.searchsorted(distinct, lengths)] == at_every_byte(data, "<u4")[starts + 8]
    starts, ends = starts[is_header], (starts + lengths + FRAME_BYTES)[is_header]
    is_inside_another = starts < np.maximum.accumulate(np.append(0, ends))[:-1]
    return starts[~is_inside_another], ends[~is_inside_another]


def _sound_messages(content: bytes, starts: Integers, ends: Integers) -> NDArray[np.bool_]:
    stored = at_every_byte(np.frombuffer(content, np.uint8), "<u4")[ends]
    if _all_sound(content, starts, ends, stored):
        return np.ones(len(starts), np.bool_)
    checksums = _checksums(content[start:end] for start, end in zip(starts, ends, strict=True))
    return np.asarray(checksums == stored)


def _all_sound(content: bytes, starts: Integers, ends: Integers, stored: NDArray[np.uint32]) -> bool:
    """One checksum over all records, since a call for each would cost as much as all the decoding.

    A message followed by its own raw CRC brings the CRC register to 0, and zeroed headers keep it there. Inverting
    a message's first four bytes stands in for the register's start value.
    """
    data = np.frombuffer(content, np.uint8).copy()
    words, unmasked = at_every_byte(data, "<u4"), stored - CRC_MASK
    for offset in range(4, HEADER_BYTES + 1, 4):
        words[starts - offset] = 0
    words[starts] ^= ALL_BITS
    words[ends] = ~((unmasked >> 17) | (unmasked << 15))
    return bool(google_crc32c.extend(ALL_BITS, data[starts[0] : ends[-1] + 4].tobytes()) == ALL_BITS)


def _checksums(pieces: Iterable[bytes]) -> NDArray[np.uint32]:
    """CRC-32C, masked as TFRecord does."""
    crc = np.fromiter(map(google_crc32c.value, pieces), np.uint32)
    return ((crc >> 15) | (crc << 17)) + CRC_MASK


def _add_events(events: Column, found: EventFile) -> None:
    wall_times, step_fields, summaries = events[WALL_TIME].sized(8), events[STEP], events[SUMMARY]
    times = wall_times.by_parent(wall_times.fixed("<f8"), np.nan)
    steps = step_fields.by_parent(step_fields.integers(), 0).astype(np.float64)
    if found.first_time is None and len(wall_times):
        found.first_time = float(times[wall_times.parents[0]])
    values = summaries[VALUE]
    if not len(values):
        return
    numbers, is_scalar = np.zeros(len(values)), np.zeros(len(values), np.bool_)
    for rows, scalar in _scalar_fields(values):
        numbers[rows], is_scalar[rows] = scalar, True
    found.has_tensors |= bool(is_scalar[values[TENSOR].parents].any())
    event_of_value, tags = summaries.parents[values.parents], values[TAG]
    for tag_rows in tags.rows_by_content():
        (tag,) = tags.take(tag_rows[:1]).texts()
        rows = tags.parents[tag_rows]
        if tag == HPARAMS_TAG:
            found.hparams |= _hparams(values.take(rows))
        elif len(scalars := rows[is_scalar[rows]]):
            event = event_of_value[scalars]
            order = (found.record_count + event).astype(np.float64)
            found.series.setdefault(tag, []).append(Series(numbers[scalars], steps[event], times[event], order))
        elif tag.endswith("/text_summary") and (text := values.take(rows)[TENSOR][STRING_VAL].last_text()):
            found.texts[tag.removesuffix("/text_summary")] = text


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
    for single in (tensors[INT_VAL].lone_integers(), tensors[INT64_VAL].lone_integers()):
        yield tensors.parents[single.parents], single.integers().astype(np.float64)
    bits = tensors[HALF_VAL].lone_integers()
    bits = bits.take(dtypes[bits.parents] == HALF)  # bfloat16 shares the field
    yield tensors.parents[bits.parents], bits.integers().astype(np.uint16).view(np.float16).astype(np.float64)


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
