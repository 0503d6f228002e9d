"""One JSON document or a file of JSON lines, parsed once, with the line of every value."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce
from itertools import islice
from operator import getitem
from typing import Any

import numpy as np
import xxhash
from pydantic_core import from_json  # it takes bare NaN and Infinity, and a text that stops early

from trainhouse import limits
from trainhouse.errors import RejectedFile
from trainhouse.formats.reading.format import Format, Tier
from trainhouse.formats.reading.json_layout import ROOT, Layout, Places
from trainhouse.formats.reading.kept import made
from trainhouse.formats.reading.line_limit import within_line_limit
from trainhouse.formats.reading.logfile import HEAD_BYTES, LogFile
from trainhouse.formats.reading.record_blocks import RecordBlocks, packed
from trainhouse.records import Floats, Reading

START = re.compile(r'(?P<title>\s*+(?:[^\s{\[].*+\n\s*+){0,5})(?=\{\s*["}]|\[\s*[\[{])')
PROSE_LINE = re.compile(r"""\n(?:[A-Za-z=*#]|\d+[-:/%]|\[[^\s{\["]|\{')""")
FAULT = re.compile(r"(?P<cause>.*) at line (?P<line>\d+) column \d+", re.DOTALL)
BETWEEN_DOCUMENTS = re.compile(r'\}(?=\s*\{\s*")|\](?=\s*\[\s*\{\s*")')
TWO_RECORDS = re.compile(r"(\{.*\}),?\s*\n\{")
# A comment, or a blank for a value to be filled in: no program logs these.
HAND_WRITTEN = re.compile(r"""(?m)^(?:[^"\n]|"[^"\n]*+")*?(?://|/\*|#|\$|\{\{|\{%|\.\.\.|<\w+>)""")
LINE_PADDING = " \t\r\0,"
LONG_BYTES = 16 * limits.MIB
QUOTED_KEY = re.compile(r'"([^"\n]{1,200})"\s*:')
MOST_KEYS_LOOKED_AT = 500
Key = str | int
Tally = tuple[Floats, list[int], int]  # the lines with a record, those with a broken one, and how many hold prose


@dataclass
class JsonDocument:
    """JSON lines, and documents written one after another, are given as a list."""

    value: Any
    text: str = ""
    record_lines: Floats | None = None  # of JSON lines
    partial: bool = False
    message: str | None = None

    @property
    def records(self) -> list[Any]:
        """The items of a list, or a lone object as the only one."""
        return self.value if isinstance(self.value, list) else [self.value]

    @property
    def objects(self) -> list[dict[str, Any]]:
        """The records, with an empty object in the place of anything else."""
        return [record if isinstance(record, dict) else {} for record in self.records]

    @property
    def lines_of_records(self) -> Floats:
        return self.lines() if isinstance(self.value, list) else np.array([self.line()], np.float64)

    @property
    def members(self) -> dict[str, Any]:
        """Those of a lone object, else none."""
        return self.value if isinstance(self.value, dict) else {}

    def reading(self, reading: Reading) -> Reading:
        """Saying what was unreadable."""
        return replace(reading, partial=reading.partial or self.partial).also(self.message)

    def at(self, *path: Key) -> Any:
        return reduce(getitem, path, self.value)

    def line(self, *path: Key) -> int:
        """Of the value that these keys and indexes lead to."""
        return int(self.lines_at(np.array([self._find(path)[1]]))[0])

    def lines(self, *path: Key) -> Floats:
        """Of each item or member of the container that these keys and indexes lead to."""
        return self.lines_at(self.places(*path))

    def places(self, *path: Key) -> Places:
        container, place = self._find(path)
        return self.children(place, np.arange(len(container)))

    def children(self, containers: Places | int, index: Places | int) -> Places:
        if self.record_lines is None:
            return self.layout.children(containers, index)
        return np.where(np.equal(containers, ROOT), index, containers)  # all of a record stands on its line

    def lines_at(self, places: Places) -> Floats:
        return self.layout.lines(places) if self.record_lines is None else self.record_lines[np.maximum(places, 0)]

    @cached_property
    def layout(self) -> Layout:
        return Layout(self.text)

    def _find(self, path: tuple[Key, ...]) -> tuple[Any, int]:
        value, place = self.value, ROOT
        for key in path:
            index = list(value).index(key) if isinstance(key, str) else key % len(value)
            value, place = value[key], int(self.children(place, index))
        return value, place


def json_format(
    name: str, recognises: Callable[[LogFile], object], read: Callable[[JsonDocument, LogFile], Reading]
) -> Format:
    def read_file(log: LogFile) -> Reading:
        document = json_document(log)
        return document.reading(read(document, log)) if document else Reading()

    return Format(name, Tier.STRUCTURED, lambda log: looks_like_json(log) and bool(recognises(log)), read_file)


def first_keys(log: LogFile) -> list[str]:
    """Those that its head shows, at any depth."""
    return list(dict.fromkeys(QUOTED_KEY.findall(log.head_text)))[:MOST_KEYS_LOOKED_AT]


def with_keys(*keys: str) -> Callable[[LogFile], bool]:
    """Recognises a file by the keys that its head shows. `a|b` asks for either."""
    return lambda log: all(any(f'"{key}"' in log.head_text for key in either.split("|")) for either in keys)


def looks_like_json(log: LogFile) -> bool:
    """Cheap enough for `recognises`. A title may stand above the JSON."""
    return log.parsed(_start) is not None


def is_only_json(log: LogFile) -> bool:
    """Whether its head shows that it is no console output: a short document, or a line too long for a console."""
    if len(log.head) == HEAD_BYTES:
        return b"\n" not in log.head and looks_like_json(log)
    try:
        return log.head.startswith((b"{\n", b"[\n")) and from_json(log.head) is not None
    except ValueError:
        return False


def json_document(log: LogFile) -> JsonDocument | None:
    """None for text that is not JSON or only begins with some. Raises `RejectedFile` for a broken document."""
    return log.parsed(_parse)


def _start(log: LogFile) -> re.Match[str] | None:
    """Console output that opens with its settings as JSON is not a JSON file."""
    head, start = log.head_text, START.match(log.head_text)
    is_console = start and len(PROSE_LINE.findall(head, start.end())) > head.count("\n", start.end()) / 2
    return None if is_console else start


def _parse(log: LogFile) -> JsonDocument | None:
    start = log.parsed(_start)
    if not start:
        return None
    text = "\n" * start["title"].count("\n") + log.text()[start.end() :].rstrip("\0`\r\n")  # ` of a Markdown fence
    try:
        return _within_limit(JsonDocument(from_json(text), text))
    except ValueError as error:
        cause, line = _fault(error)
    if cause.startswith("recursion"):
        raise _too_deep(line)
    if cause.startswith("EOF"):
        return _whole_records(text)
    if re.match(r"\s*\{.*\},?\s*\n|\s*\{.*\n\{.*\}\s*\n", text):
        return _json_lines(text) or _documents_in_a_row(text)
    if cause.startswith("trailing characters"):
        return _documents_in_a_row(text)
    if not text.rstrip().endswith(("}", "]")) or PROSE_LINE.search(text):
        return None
    if log.is_document or HAND_WRITTEN.search(log.head_text):
        return None
    raise RejectedFile(f"the JSON is broken here ({cause}). Mend this line, or export the file again.", line)


def _fault(error: ValueError) -> tuple[str, int | None]:
    found = FAULT.match(str(error))
    return (found["cause"], int(found["line"])) if found else (str(error), None)


def _within_limit(document: JsonDocument, line: int | None = None) -> JsonDocument:
    brackets = document.text.count("[") + document.text.count("{")
    if brackets > limits.MAX_NESTING and document.layout.depth > limits.MAX_NESTING:
        raise _too_deep(line)
    return document


def _too_deep(line: int | None) -> RejectedFile:
    return RejectedFile(
        f"its JSON is nested more than {limits.MAX_NESTING} levels deep, the limit for a log. "
        "If it is a log, flatten it.",
        line,
    )


def _whole_records(text: str) -> JsonDocument | None:
    """Of a document that stops early, keep the innermost open list up to its last whole item."""
    last_line = text.rstrip().count("\n") + 1
    message = f"the JSON stops at line {last_line}, before its end; the whole records above were read"
    try:
        document = _within_limit(JsonDocument(from_json(text, allow_partial=True), text, None, True, message))
    except ValueError:
        return None
    containers = document.layout.open_containers()
    innermost = max((depth for depth, (is_list, _) in enumerate(containers) if is_list), default=len(containers) - 1)
    value = document.value
    for depth, (_, whole) in enumerate(containers[: innermost + 1]):
        if not isinstance(value, list | dict) or len(value) <= whole:
            break
        last_key = whole if isinstance(value, list) else next(islice(value, whole, None))
        value = value.pop(last_key) if depth == innermost else value[last_key]
    return document


def _documents_in_a_row(text: str) -> JsonDocument | None:
    """What `json.dump` leaves when it is called again and again on one open file."""
    as_list = "[" + BETWEEN_DOCUMENTS.sub(r"\g<0>,", text).rstrip().rstrip(",")
    try:
        return _within_limit(JsonDocument(from_json(as_list + "]"), as_list + "]"))
    except ValueError:
        try:
            from_json(as_list)
        except ValueError as error:
            return _whole_records(as_list) if _fault(error)[0].startswith("EOF") else None
    return None


def _json_lines(text: str) -> JsonDocument | None:
    records, tally = _records_in(text, 1)
    return _of_lines(records, [tally])


def _records_in(text: str, first_line: int) -> tuple[list[Any], Tally]:
    records, lines, broken, prose = [], [], [], 0
    for number, line in enumerate(text.split("\n"), first_line):
        line = line.strip(LINE_PADDING)
        if not line.startswith("{"):
            prose += bool(line)
            continue
        try:
            records.append(from_json(line))
        except ValueError as error:
            if _fault(error)[0].startswith("recursion"):
                raise _too_deep(number) from error
            broken.append(number)
            continue
        if len(line) > 2 * limits.MAX_NESTING:
            _within_limit(JsonDocument(None, line), number)
        lines.append(number)
    return records, (np.array(lines, np.float64), broken, prose)


def _of_lines(records: Sequence[Any], tallies: list[Tally]) -> JsonDocument | None:
    broken = [line for _, lines, _ in tallies for line in lines]
    if not records or sum(prose for *_, prose in tallies) > len(records) or len(broken) > len(records) + 1:
        return None
    message = f"{len(broken)} line(s) hold no whole JSON record, the first being line {broken[0]}" if broken else None
    return JsonDocument(records, "", np.concatenate([lines for lines, *_ in tallies]), bool(broken), message)


def long_json_lines(log: LogFile) -> JsonDocument | None:
    """What `json_document` gives for a long file of JSON lines, with `RecordBlocks` for its list. Else None."""
    return log.parsed(_parse_in_blocks)


def _parse_in_blocks(log: LogFile) -> JsonDocument | None:
    opening = LONG_BYTES <= log.size <= limits.MAX_DOCUMENT_BYTES and TWO_RECORDS.match(log.head_text)
    if not (opening and looks_like_json(log) and _records_in(opening[1], 1)[0]):
        return None
    records, tallies, first_line = RecordBlocks(), [], 1
    for text in _whole_lines(log):
        if log.expanded_bytes > limits.MAX_DOCUMENT_BYTES:
            return None
        kept = log.kept and log.kept.under(xxhash.xxh3_128_digest(text.encode()))
        block, tally = made(kept, _block_of, partial(str, text), first_line)
        records.add(block, len(tally[0]), kept)
        tallies.append(tally)
        first_line += text.count("\n")
    return _of_lines(records, tallies)


def _block_of(text: str, first_line: int) -> tuple[bytes, Tally]:
    lines, tally = text.split("\n"), _records_in(text, first_line)[1]
    return packed([lines[int(number) - first_line].strip(LINE_PADDING) for number in tally[0].tolist()]), tally


def _whole_lines(log: LogFile) -> Iterator[str]:
    rest = ""
    for block in within_line_limit(log.text_blocks):
        if end := block.rfind("\n") + 1:
            yield rest + block[:end]
        rest = block[end:] if end else rest + block
    yield rest.rstrip("`\r")
