"""The records of an MLPerf log, in its three spellings.

:::MLLOG {"time_ms": 1592511442100, "key": "eval_accuracy", "value": 0.33, "metadata": {"epoch_num": 3}}   from v0.7
:::MLL 1558767599.999 eval_accuracy: {"value": 0.33, "metadata": {"epoch_num": 3}}                         v0.6
:::MLPv0.5.0 resnet 1541638706.702 (train.py:88) eval_accuracy: {"epoch": 3, "value": 0.33}                v0.5
"""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from trainhouse.formats.reading.console_text import Console

# A time in front of a record takes one of its three colons for its own separator.
RECORD_START = re.compile(r"::ML(?:LOG \{|L \d+\.\d+ \w|Pv0\.5\.0 \w+ \d{10})")
V06 = re.compile(r"::MLL (?P<time>\d+(?:\.\d+)?) (?P<key>\w+) ?:\s+(?P<json>.+)")
V05 = re.compile(r"::MLPv0\.5\.0 (?P<benchmark>\w+) (?P<time>\d+(?:\.\d+)?) \(.*?\) (?P<key>\w+)(?:: (?P<json>.+))?")
CALL_SITE = ("file", "lineno")
DECODER = json.JSONDecoder()


@dataclass(frozen=True, slots=True)
class Record:
    line: int
    seconds: float
    key: str
    value: Any
    metadata: dict[str, Any] = field(default_factory=dict)
    benchmark: str | None = None  # v0.5 names it in every record


def read_records(console: Console) -> tuple[list[Record], list[int]]:
    """The records, and the lines of those that are cut short or garbled."""
    records, broken = [], []
    for line, text in console.matching("::ML").select("line", "text").iter_rows():
        # Ranks that write at once can leave two records on a line.
        starts = [found.start() for found in RECORD_START.finditer(text)]
        for start, end in zip(starts, [*starts[1:], None], strict=False):
            try:
                records.append(_record(line, text[start:end].rstrip(":")))
            except (ValueError, KeyError, TypeError, OverflowError, RecursionError):
                broken.append(line)
    return records, broken


def _record(line: int, text: str) -> Record:
    if found := V05.match(text):
        return _v05_record(line, found)
    if found := V06.match(text):
        body = {**_object(found["json"]), "key": found["key"], "time_ms": float(found["time"]) * 1000}
    else:
        body = _object(text.removeprefix("::MLLOG "))
    stated = body["metadata"] if isinstance(body.get("metadata"), dict) else {}
    metadata = {name: value for name, value in stated.items() if name not in CALL_SITE}
    return Record(line, float(body["time_ms"]) / 1000, str(body["key"]), body.get("value"), metadata)


def _object(text: str) -> dict[str, Any]:
    """Other output may follow the record on its line."""
    body, _ = DECODER.raw_decode(text)
    return dict(body)


def _v05_record(line: int, found: re.Match[str]) -> Record:
    value: Any = DECODER.raw_decode(found["json"])[0] if found["json"] else None
    metadata = {}
    if isinstance(value, dict) and "success" in value:
        value, metadata = None, {"status": "success" if value["success"] else "aborted"}
    elif isinstance(value, dict) and "value" in value:
        value, metadata = value["value"], {"epoch_num": value.get("epoch"), "step_num": value.get("iteration")}
    return Record(line, float(found["time"]), found["key"], value, metadata, found["benchmark"])
