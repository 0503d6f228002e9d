"""Facts that frameworks and scripts announce in a line. statements.toml lists them and explains the fields."""

import re
import tomllib
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib.resources import files
from itertools import accumulate
from operator import itemgetter
from typing import Any

from trainhouse.formats.evidence.excerpt import Line
from trainhouse.formats.reading.parameters import precision_named
from trainhouse.records import RunFacts

MAX_STATEMENT_CHARS = 3000
COUNTS = ("accelerator_count", "world_size", "devices_seen", "devices_listed", "node_count")
MULTIPLES = {"k": 1e3, "m": 1e6, "million": 1e6, "b": 1e9, "billion": 1e9}
PART_OF_A_MODEL = re.compile(r"(?i)encoder|decoder|embedding|generator|discriminator|backbone|head|lora")


@dataclass(frozen=True)
class Statement:
    figure: str
    basis: str
    cues: list[str]
    pattern: str
    samples: dict[str, Any]
    value: Any = None
    inferred: bool = False
    indexes: bool = False
    per_node: bool = False


Stated = dict[Any, Line]
"""Each value, with the first line that states it."""
Found = dict[str, list[tuple[Statement, Stated]]]


def _load() -> list[Statement]:
    listed = tomllib.loads(files("trainhouse.formats.evidence").joinpath("statements.toml").read_text("utf-8"))
    parts = listed.pop("parts")
    for entry in (entry for entries in listed.values() for entry in entries):
        entry["pattern"] = re.sub(r"<(\w+)>", lambda part: f"(?:{parts[part[1]]})", entry["pattern"])
    return [Statement(figure, **entry) for figure, entries in listed.items() for entry in entries]


STATEMENTS = _load()


def find_statements(lines: Sequence[Line], figure: str | None = None) -> Found:
    """By the fact stated, in the order of the list."""
    first_lines = {line.text[:MAX_STATEMENT_CHARS]: line for line in reversed(lines)}
    first_lines |= {line.prefix: line for line in reversed(lines) if "[rank" in line.prefix}
    lowered = [(text.lower(), text, line) for text, line in reversed(first_lines.items())]
    whole = "\n".join(lower for lower, _, _ in lowered)
    ends = list(accumulate(len(lower) + 1 for lower, _, _ in lowered))
    found = defaultdict(list)
    for statement in STATEMENTS if lines else ():
        if figure in (None, statement.figure) and (cues := [cue for cue in statement.cues if cue in whole]):
            places = (match.start() for cue in cues for match in re.finditer(re.escape(cue), whole))
            cued = [lowered[index][1:] for index in dict.fromkeys(bisect_right(ends, place) for place in places)]
            if stated := dict(sorted(_matches(statement, cued), key=lambda match: -match[1].number)):
                found[statement.figure].append((statement, stated))
    return found


def _matches(statement: Statement, cued: list[tuple[str, Line]]) -> Iterator[tuple[Any, Line]]:
    for text, line in cued:
        lower = text.lower()  # several times faster than a pattern that ignores case
        for match in re.finditer(statement.pattern, lower):
            start, end = next((span for span in match.regs[1:] if span[0] < span[1]), match.span())
            yield statement.value or (text if len(text) == len(lower) else lower)[start:end], line


def stated_counts(found: Found) -> RunFacts:
    """Of one kind of statement the largest count: the others are those of subgroups, or of one machine."""
    facts = RunFacts()
    for figure in reversed(COUNTS):
        largest: dict[str, tuple[int, int, bool]] = {}
        for statement, stated in found[figure]:
            count, line = _count_of(statement, stated)
            count *= (facts.node_count or 1) if statement.per_node else 1
            largest[statement.basis] = max(
                (count, -line.number, statement.inferred), largest.get(statement.basis, (0, 0, False))
            )
        for basis, (count, number, is_inferred) in largest.items():
            facts.note(basis, -number, is_inferred=is_inferred, **{figure: count})
    return facts


def _count_of(statement: Statement, stated: Stated) -> tuple[int, Line]:
    if not statement.indexes:
        return max(((int(count), line) for count, line in stated.items()), key=itemgetter(0))
    indexes = {int(index) for listed in stated for index in listed.split(",")}
    # One rank alone, or ranks with gaps, say nothing of how many there are.
    are_all = statement.basis != "ranks seen" or (len(indexes) > 1 and max(indexes) == len(indexes) - 1)
    return len(indexes) if are_all else 0, max(stated.values(), key=itemgetter(0))


def stated_training(found: Found) -> RunFacts:
    facts = RunFacts()
    for figure, read in (
        ("precision", precision_named),
        ("batch_size", _amount),
        ("is_sparse", bool),
        ("work_dir", str),
    ):
        for statement, stated in found[figure]:
            for value, line in stated.items():
                facts.note(statement.basis, line.number, is_inferred=statement.inferred, **{figure: read(value)})
    match [[*stated.items()] for _, stated in found["device_batch_size"]]:
        case [[(size, line)], [(steps, _)]]:
            facts.note("per-device batch", line.number, device_batch_size=int(size) * int(steps))
    for _, stated in found["parameter_count"]:
        if counts := {_amount(amount) for amount, line in stated.items() if not PART_OF_A_MODEL.search(line.text)}:
            facts.offer(parameter_count=counts.pop() if len(counts) == 1 else None)
            break
    return facts


def _amount(text: str) -> int | None:
    """Of `1,024`, `86.6M` or `(M): 86.6`. None for a fraction with no unit, which may be in millions or billions."""
    digits, unit = re.search(r"\d[\d,.]*(?:e\+?\d+)?", text.lower()), re.search(r"[bm]illion|[kmb]", text.lower())
    if not digits or digits[0].count(".") > 1:
        return None
    count = float(digits[0].replace(",", "")) * (MULTIPLES[unit[0]] if unit else 1)
    return round(count) if 1000 < count < 1e18 or count.is_integer() else None
