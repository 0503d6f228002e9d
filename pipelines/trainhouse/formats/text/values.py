"""Find the values in a shape. One value may span several numbers: `12m 3s`, `45/50`, `0.31 (0.35)`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from typing import Literal

import numpy as np

from trainhouse.formats.reading.durations import SLOT, Terms, amounts_at, clock_at
from trainhouse.formats.reading.prefixes import MONTH_NAME, MONTHS
from trainhouse.formats.text.templates import Template
from trainhouse.interpret.motion import is_whole, mostly
from trainhouse.interpret.timers import are_times_of_day
from trainhouse.records import Floats
from trainhouse.vocabulary import kinds, understand_time

Form = Literal["number", "percent", "duration", "ratio", "list", "moment", "time_of_day"]


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text.replace("#", SLOT))


DATE_AND_TIME = _pattern(r"#[-/年]#[-/月]#日?[ T_,:-]*#[:-]#(?:[:-]#(?:[,:]#)?)?")
DAY_TIME_AND_YEAR = _pattern(r"# #:#:#(?P<year>(?: [A-Z]{2,5})? #(?=[ \]:)]|$))?")
DAY_AND_TIME = _pattern(r"#/# #:#:#(?=\])")  # `[14/05 10:02:11]`
MONTH_BEFORE = re.compile(rf"\b({MONTH_NAME})[a-z]* $")
# Before a time of day: `begins (14:20:05)`, `End time: 14:31:45`, `finished at 14:31:45`
TIME_OF_DAY = re.compile(
    r"(?i)\b(?:(?:start|begin|began|end|finish|current|local)\w*(?:[ _]time| training)?|at|now)\W*$"
)
BRACKETED_CLOCK = re.compile(r"(?<!^)\[0\d:\d\d\]")
TERM = _pattern(r"#(?:,#)*(?: ?%)?")
TERMS = _pattern(rf"{TERM.pattern}(?:(?: ?/ ?| of | out of ){TERM.pattern})*")
LIST = _pattern(r"#(?:,? #|,#)+(?= ?[\])])")


@dataclass(frozen=True)
class Value:
    form: Form
    parts: list[Floats]
    before: str
    """The text between the previous value and this one."""
    after: str = ""
    unit_seconds: float | None = None


def values_in(template: Template) -> list[Value]:
    found = list(_spans(template))
    starts = [start for start, *_ in found[1:]] + [len(template.shape)]
    values, previous_end = [], 0
    for (start, end, form, parts, unit), next_start in zip(found, starts, strict=False):
        before, after = template.shape[previous_end:start], template.shape[end:next_start]
        # In `loss ---0.5` the dash is part of the ruling.
        values.append(
            Value(form, [np.abs(parts[0]), *parts[1:]] if before.endswith("--") else parts, before, after, unit)
        )
        previous_end = end
    return values


Span = tuple[int, Form, list[Floats], float | None]


def _spans(template: Template) -> Iterator[tuple[int, int, Form, list[Floats], float | None]]:
    end = 0
    for slot in re.finditer(SLOT, template.shape):
        if (start := slot.start()) >= end:
            span = (
                _moment(template, start)
                or _clock(template, start)
                or _duration(template, start)
                or _group(template, start)
            )
            end = span[0]
            yield start, *span


def _parts(template: Template, text: str) -> list[Floats]:
    return [template[slot] for slot in re.findall(SLOT, text)]


def _moment(template: Template, start: int) -> Span | None:
    """A date with its time. One whose year is missing, or does not come first or after a month's name, is no clock."""
    shape = template.shape
    if found := DATE_AND_TIME.match(shape, start):
        year, month, day, *time = _parts(template, found[0])
    elif (month_name := MONTH_BEFORE.search(shape, 0, start)) and (found := DAY_TIME_AND_YEAR.match(shape, start)):
        day, *time = _parts(template, found[0])
        year = time.pop() if found["year"] else np.zeros(1)
        month = np.full(len(day), MONTHS.index(month_name[1]) + 1.0)
    elif shape[:start].endswith("[") and (found := DAY_AND_TIME.match(shape, start)):
        month, day, *time = _parts(template, found[0])
        year = np.zeros(1)
    else:
        return None
    if year.min() < 1970:
        return found.end(), "time_of_day", [_seconds_of_day(time)], None
    return found.end(), "moment", [_unix_days(year, month, day) * 86400 + _seconds_of_day(time)], None


def _unix_days(year: Floats, month: Floats, day: Floats) -> Floats:
    months = np.nan_to_num((year - 1970) * 12 + month - 1).clip(0, 12_000).astype("datetime64[M]")
    return np.asarray(months.astype("datetime64[D]").astype(np.float64) + day - 1)


def _seconds_of_day(time: list[Floats]) -> Floats:
    return np.asarray(sum(part * unit for part, unit in zip(time, (3600, 60, 1), strict=False)))


def _clock(template: Template, start: int) -> Span | None:
    """`1:02:03`; and `02:03` where a time is expected, since `fold 2: 0.8` has the same shape."""
    terms, end = clock_at(template.shape, start)
    if not terms or template[terms[-1][0]].max() > 60 or not is_whole(template[terms[-2][0]]):
        return None
    before = re.split(rf"{SLOT}|[,|]", template.shape[:start])[-1]
    is_bracketed = before.endswith("[") and BRACKETED_CLOCK.search(template.example)
    if not (len(terms) > 2 or kinds(before, "time") or before.endswith(("<", " in ")) or is_bracketed):
        return None
    is_when = start < 2 or (TIME_OF_DAY.search(before) and len(terms) == 3 and template[terms[0][0]].max() < 24)
    seconds = _seconds(template, terms)
    is_when = is_when or (len(terms) == 3 and understand_time(before) and are_times_of_day(seconds, before))
    return end, "time_of_day" if is_when else "duration", [seconds], 1.0


def _seconds(template: Template, terms: Terms) -> Floats:
    return np.asarray(sum(template[slot] * unit for slot, unit in terms))


def _duration(template: Template, start: int) -> Span | None:
    """In `pythia-410m` and `run_3h` the number is part of a name."""
    terms, end = amounts_at(template.shape, start)
    if len(terms) > 1:
        return end, "duration", [_seconds(template, terms)], 1.0
    is_name = re.search(r"[^\W\d][-_/]$", template.shape[:start]) and re.match(r"[mhd]\b", template.shape[start + 1 :])
    return (end, "duration", [template[terms[0][0]]], terms[0][1]) if terms and not is_name else None


def _group(template: Template, start: int) -> Span:
    shape = template.shape
    is_bracketed = shape[:start].endswith(("[", "("))
    if is_bracketed and (found := LIST.match(shape, start)):
        return found.end(), "list", _parts(template, found[0]), None
    found = TERMS.match(shape, start)
    parts, end = [], start
    for term in TERM.finditer(found[0] if found else ""):
        groups = _parts(template, term[0])
        if len(groups) > 1 and not _are_thousands(groups, template.example):
            parts.append(groups[0])
            end = start + term.start() + 1
            break
        parts.append(reduce(lambda high, low: high * 1000 + low, groups))
        end = start + term.end()
    if len(parts) == 2 and _is_epoch_and_batch(*parts):
        return end, "list", parts, None
    if len(parts) > 1:
        return end, "ratio", parts, None
    if re.match(r"[kK]\b", shape[end:]):
        return end + 1, "number", [parts[0] * 1000], None
    return end, "percent" if shape[end - 1] == "%" else "number", parts, None


def _are_thousands(groups: list[Floats], example: str) -> bool:
    whole = groups[:-1] if re.search(r"[ :=]\d{1,3}(?:,\d{3})+\.\d", example) else groups
    return all(map(is_whole, whole)) and groups[0].min() >= 1 and all(group.max() < 1000 for group in groups)


def _is_epoch_and_batch(outer: Floats, inner: Floats) -> bool:
    """In `Batch 3/200` the second number is no total if it rises while the first stands still."""
    return is_whole(outer) and is_whole(inner) and mostly((np.diff(outer) == 0) & (np.diff(inner) > 0))
