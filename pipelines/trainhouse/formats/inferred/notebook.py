"""A Jupyter notebook: what each cell printed is read as console text, and so are Trainer's and fastai's HTML tables."""

import html
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from trainhouse.formats.reading.annotate import annotate
from trainhouse.formats.reading.cells import lone_date
from trainhouse.formats.reading.console_text import Console
from trainhouse.formats.reading.format import Tier
from trainhouse.formats.reading.json_document import JsonDocument, Key, json_format, with_keys
from trainhouse.formats.reading.logfile import LogFile
from trainhouse.formats.registry import all_formats
from trainhouse.formats.text.reader import read as read_home_made_text
from trainhouse.records import Floats, Reading, Segment
from trainhouse.vocabulary import understand

SIGNATURE = re.compile(r'\s*\{\s*"(?:cells|metadata|nbformat)"')
HAS_CELLS = with_keys("cell_type|nbformat")
# A pandas table opens with the empty heading of its index. It shows again what was logged, so it is no further run.
PROGRESS_TABLE = re.compile(r"<tr[^>]*>\s*<th>(?:Epoch|Step|epoch)</th>")
TABLE_ROW = re.compile(r"<tr[^>]*>((?:\s*<t[hd][^>]*>[^<]*</t[hd]>)+)")
TABLE_CELL = re.compile(r">([^<]*)</t[hd]>")
TRAINER_CLOCK = re.compile(r"\[\s*(\d+)/\1 ([\d:]+), Epoch")  # with `< time left` until training ends
EXECUTION_TIMES = (
    ("papermill", "start_time", "end_time"),
    ("execution", "iopub.execute_input", "iopub.status.idle"),
    ("ExecuteTime", "start_time", "end_time"),
)
Line = tuple[float, str]
"""A line of output, and the line of the notebook file on which it begins."""


def read(document: JsonDocument, log: LogFile) -> Reading:
    transcript: list[Line] = []
    reading = Reading()
    for cell in _items(document.value, "cells"):
        earlier = len(reading.segments)
        for lines, steps in _outputs(document, cell):
            if any(re.search(r"\d\.\d", text) for _, text in lines):
                output = _read_output(_text(lines), log.location)
                reading.is_inferred |= output.is_inferred
                for segment in output.segments:
                    segment.facts.offer(steps_done=steps, status="finished" if steps else None)
                    _renumber(segment, np.arange(len(lines) + 1.0) + len(transcript))
                    reading.segments.append(segment)
            transcript += lines
        _note_execution(reading.segments[earlier:], document, cell)
    annotate(Console.from_text(_text(transcript)), reading)
    file_lines = np.array([np.nan, *(line for line, _ in transcript)])
    for segment in reading.segments:
        _renumber(segment, file_lines)
    return reading


def _note_execution(segments: list[Segment], document: JsonDocument, cell: int) -> None:
    """Several editors keep when each cell ran. Papermill's record is of the run that was saved."""
    metadata = document.at("cells", cell).get("metadata")
    for key, *edges in EXECUTION_TIMES if segments and isinstance(metadata, dict) else ():
        times = metadata.get(key)
        start, end = (lone_date(str(times.get(edge))) if isinstance(times, dict) else None for edge in edges)
        if start and end:
            line, seconds = int(document.line("cells", cell, "metadata", key)), (end - start).total_seconds()
            for segment in segments:
                segment.facts.note("the cell's execution", line, dated_at=start)
            if len(segments) == 1:
                segments[0].facts.note("the cell's execution", line, is_inferred=True, wall_seconds=seconds)
            return


def _items(container: Any, key: str) -> list[int]:
    """The indexes of the objects in a list, if there is one under this key."""
    items = container.get(key) if isinstance(container, dict) else None
    return [index for index, item in enumerate(items) if isinstance(item, dict)] if isinstance(items, list) else []


def _outputs(document: JsonDocument, cell: int) -> Iterator[tuple[list[Line], str | None]]:
    """Each progress table of a cell with the steps that its bar ended on, and all that the cell printed.

    They are read apart, as each may be another format.
    """
    printed: list[Line] = []
    for index in _items(document.at("cells", cell), "outputs"):
        path = ("cells", cell, "outputs", index)
        output = document.at(*path)
        if "text" in output:
            printed += _pieces(document, *path, "text")
        elif isinstance(output.get("data"), dict) and "text/html" in output["data"]:
            yield _table(_pieces(document, *path, "data", "text/html"))
    yield _whole_lines(printed), None


def _pieces(document: JsonDocument, *path: Key) -> list[Line]:
    """A notebook stores a text as one string or as a list of them."""
    value = document.at(*path)
    if isinstance(value, list):
        return [
            (line, piece) for line, piece in zip(document.lines(*path), value, strict=True) if isinstance(piece, str)
        ]
    return [(document.line(*path), value)] if isinstance(value, str) else []


def _whole_lines(pieces: list[Line]) -> list[Line]:
    """A line that is redrawn, or printed in parts, is stored in several pieces. It stands where it was completed."""
    lines: list[Line] = []
    unfinished: list[str] = []
    for line, piece in pieces:
        *finished, rest = piece.split("\n")
        for text in finished:
            lines.append((line, "".join([*unfinished, text])))
            unfinished.clear()
        unfinished.append(rest)
    return [*lines, (pieces[-1][0], "".join(unfinished))] if any(unfinished) else lines


def _table(pieces: list[Line]) -> tuple[list[Line], str | None]:
    source = "".join(piece for _, piece in pieces)
    if not PROGRESS_TABLE.search(source):
        return [], None
    ends = np.cumsum([len(piece) for _, piece in pieces])
    lines = []
    for row in TABLE_ROW.finditer(source):
        cells = [" ".join(html.unescape(cell).split()).replace("No log", "") for cell in TABLE_CELL.findall(row[1])]
        lines.append((pieces[np.searchsorted(ends, row.start(), "right")][0], f"| {' | '.join(cells)} |"))
    if clock := TRAINER_CLOCK.search(source):
        lines.append((pieces[np.searchsorted(ends, clock.start(), "right")][0], f"Training time: {clock[2]}"))
    return lines, clock[1] if clock else None


def _text(lines: list[Line]) -> str:
    return "".join(f"{text}\n" for _, text in lines)


def _read_output(text: str, location: str) -> Reading:
    output = LogFile.from_bytes(text.encode(errors="replace"), location)
    for format_ in all_formats():
        if format_.tier == Tier.CONSOLE and format_.recognises(output) and (reading := format_.read(output)):
            # Its bare loss is training's, and must stay so if another cell makes the notebook an inferred one.
            for curve in (curve for segment in reading.segments for curve in segment.curves):
                meaning = understand(curve.label)
                if meaning.quantity in ("loss", "accuracy") and not (curve.split or meaning.split or curve.role):
                    curve.split = "train"
            return reading
    reading = read_home_made_text(output)
    reading.is_inferred = bool(reading)
    return reading


def _renumber(segment: Segment, new_lines: Floats) -> None:
    """Line n becomes line `new_lines[n]`."""

    def moved(line: int | None) -> int | None:
        return int(new_lines[min(line, len(new_lines) - 1)]) if line else None

    for curve in segment.curves:
        if curve.at.lines is not None:
            curve.at = replace(curve.at, lines=new_lines.take(np.nan_to_num(curve.at.lines).astype(int), mode="clip"))
    segment.events = [replace(event, line=moved(event.line)) for event in segment.events]
    segment.findings = [replace(finding, line=moved(finding.line)) for finding in segment.findings]
    segment.first_line, segment.last_line = moved(segment.first_line), moved(segment.last_line)


FORMAT = json_format("notebook", lambda log: SIGNATURE.match(log.head_text) and HAS_CELLS(log), read)
