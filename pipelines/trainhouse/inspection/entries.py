"""Entries for trainhouse.toml that fit an inspected file, for the user to paste and edit."""

import glob
import json
import re
from collections.abc import Iterator
from pathlib import Path

from trainhouse.inspection.lines import DRAWING, NUMBER, Shape
from trainhouse.inspection.reading import Inspection
from trainhouse.matching.series import Series
from trainhouse.redaction import REDACTED
from trainhouse.settings.parsing import FILE_NAME
from trainhouse.settings.patterns import COUNTER_GROUPS
from trainhouse.vocabulary import clean_label, counter_of, split_of, understand, understand_time

MOST_PATTERNS = 6
MOST_NUMBERS = 24
LONGEST_LABEL = 80
AMOUNT_OF_TIME = r"[\d.]+ ?(?:h|min|ms|m|sec|s)"
FIGURE = re.compile(
    rf"(?P<clock>\b\d+:\d\d(?::\d\d)?(?:\.\d+)?\b)|(?P<duration>\b(?:{AMOUNT_OF_TIME} ?){{0,2}}{AMOUNT_OF_TIME}\b(?!/))"
    rf"|(?<![^\W\d][@-])(?:{NUMBER})"
)
CAPTURES = {"clock": r"[\d:.]+", "duration": r"\d[\d.a-z ]*?[a-z]+", None: r"[-+.\w]+?"}
LABEL = re.compile(r"(?:[^\W\d][\w@/.-]* ){0,2}[^\W\d][\w@/.-]*(?=[\s:=>'\"(\[#]*$)")


def settings_path(inspection: Inspection) -> Path:
    """The nearest settings file, or a new one beside the log."""
    return (inspection.settings_files or [Path(inspection.source.location).with_name(FILE_NAME)])[-1]


def suggested_entry(inspection: Inspection, wants_patterns: bool) -> str:
    """A [[metric]] entry, or a [[format]] entry where that is wanted or no series was found. Empty if neither fits."""
    path = Path(inspection.source.location).relative_to(settings_path(inspection).parent)
    match = f"match = {_quoted(glob.escape(path.as_posix()))}"
    series = [one.series for run in inspection.runs for one in run.series if not one.timer_phase]
    if series and not wants_patterns:
        return "\n".join(["[[metric]]", match, *_metric_keys(series)])
    if patterns := _patterns(inspection.shapes):
        hint = "# Call the counters epoch and step; every other group is a metric."
        return "\n".join(["[[format]]", 'name = "my_log"', match, hint, "patterns = [", *patterns, "]"])
    return ""


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _metric_keys(all_series: list[Series]) -> list[str]:
    """For the first series without a role. Pasted unchanged, they change nothing."""
    series = next((one for one in all_series if not one.role and not one.is_mislabelled), all_series[0])
    shares_label = any(one.label == series.label and one.split != series.split for one in all_series)
    split = series.pieces[0].curve.split if shares_label else None
    return [
        f"label = {_quoted(series.label)}",
        *([f"split = {_quoted(split)}"] if split else []),
        f"# name = {_quoted(series.metric)}",
        f'# role = {_quoted(series.role or "val_accuracy")}  # train_loss, val_loss, ... or "none"',
        f"# higher_is_better = {'false' if series.higher_is_better is False else 'true'}",
        '# scale = "percent"  # divides by 100; "fraction" does not',
    ]


def _patterns(shapes: list[Shape]) -> list[str]:
    """One for each kind of line that recurs, in the order of the file."""
    recurring = [shape for shape in shapes if shape.count > 1 and REDACTED not in shape.example]
    names: set[str] = set()
    patterns = [
        f"  '{''.join(_pattern(shape.example, names))}',"
        for shape in sorted(recurring[:MOST_PATTERNS], key=lambda shape: shape.line)
        if 0 < len(FIGURE.findall(shape.example)) <= MOST_NUMBERS
    ]
    return [pattern for pattern in patterns if "(?<" in pattern] if names - set(COUNTER_GROUPS) else []


def _pattern(example: str, names: set[str]) -> Iterator[str]:
    """`names` are the groups of earlier patterns: a name used twice would make two quantities one curve."""
    yield "^"
    end, counters = 0, set()
    for found in FIGURE.finditer(example):
        before, end = example[end : found.start()], found.end()
        label = "".join(LABEL.findall(before[-LONGEST_LABEL:])[:1])
        counter = counter_of(label.split()[-1]) if label else None
        if re.fullmatch(r"\s*(?:/|of)\s*", before) and found[0].isdigit():  # the 10 of 3/10
            group = r"\d+"
        elif counter in COUNTER_GROUPS and counter not in counters and found[0].isdigit():
            counters.add(counter)
            group = rf"(?<{counter}>\d+)"
        elif found.lastgroup and not understand_time(label):  # time left, a time of day, or time of who knows what
            group = CAPTURES[found.lastgroup]
        else:
            group = f"(?<{_new_name(label, split_of(example), names)}>{CAPTURES[found.lastgroup]})"
        yield _literal(before) + group
    yield _literal(example[end:]) + "$"


def _new_name(label: str, split_of_line: str | None, names: set[str]) -> str:
    base = clean_label(label)
    if split_of_line and not split_of(label) and understand(label).quantity in ("loss", "accuracy"):
        base = f"{split_of_line}_{base}"
    name, repeats = base, 1
    while name in names or name in COUNTER_GROUPS:
        repeats += 1
        name = f"{base}_{repeats}"
    names.add(name)
    return name


def _literal(text: str) -> str:
    """As a pattern inside TOML's single quotes. Padding and bars change from line to line, so they are left open."""
    parts = (re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", part) for part in re.split(DRAWING, text))
    escaped = re.sub(r"\s+", r"\\s+" if text.isspace() else r"\\s*", ".*?".join(parts))
    return re.sub(r"['\x00-\x1f\x7f-\x9f]", lambda found: rf"\x{ord(found[0]):02x}", escaped)
