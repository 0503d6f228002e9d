"""What launchers and loggers put in front of a line. Every pattern here suits both `re` and polars."""

import re
from collections import Counter
from itertools import pairwise

FRACTION = r"(?:\.[0-9]+|[,:][0-9]{3}(?:[0-9]{3})?)?"
TIME = rf"[0-9]{{1,2}}:[0-9]{{2}}:[0-9]{{2}}{FRACTION}"
STAMP = rf"[0-9]{{4}}[-/.][0-9]{{2}}[-/.][0-9]{{2}}[ T_:,-][0-9]{{2}}:[0-9]{{2}}:[0-9]{{2}}{FRACTION}"
MONTH_NAME = "Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec"
MONTHS = MONTH_NAME.split("|")
SHORT_DATE = r"[0-9]{1,4}[-/.][0-9]{1,2}(?:[-/.][0-9]{1,4})?"
NAMED_DATE = (
    rf"(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? )?"
    rf"(?:(?:{MONTH_NAME}) +[0-9]{{1,2}}|[0-9]{{1,2}}[ -](?:{MONTH_NAME}))(?:,?[ -][0-9]{{4}})?"
)
ZONE = r"(?:Z|[+-][0-9]{2}:?[0-9]{2}| UTC)"
# `10/100 0:01:02` is a counter and a duration, so a date with no year needs two digits a field.
DATE = r"(?:[0-9]{1,4}[-/.][0-9]{1,2}[-/.][0-9]{1,4}|[0-3][0-9][-/][0-3][0-9])"
LATE_YEAR = r"(?: [A-Z]{3,4})? 20[0-9]{2}"  # as `date` prints it
TIME_ALONE = r"[0-2][0-9]:[0-9]{2}:[0-9]{2}(?:[.,][0-9]{3,9})?"
WHEN = rf"(?:{STAMP}|{DATE},? {TIME}|{NAMED_DATE},? {TIME}(?:{LATE_YEAR})?|{TIME_ALONE})(?: [AP]M)?{ZONE}?"

LEVEL = r"(?:DEBUG|INFO|WARNING|WARN|ERROR|CRITICAL|FATAL|SUCCESS)"
NAME = r"[A-Za-z_<][A-Za-z0-9_./<>-]*"
# A logger's name after the level differs from the message's first word in its shape.
MODULE = r"(?:root|__[a-z]+__|[A-Za-z_][A-Za-z0-9_]*(?:\.[A-Za-z_][A-Za-z0-9_]*)+)"
PLACE = rf"(?:{NAME}(?::{NAME})?:[0-9]+(?::{NAME})?|/?{NAME}\.py(?:[ :(\[]+(?:line:? ?)?[0-9]+[)\]]?)?)"
SOURCE = rf"(?:{MODULE}|{NAME}\.py:[0-9]+|{NAME}:{NAME}:[0-9]+)"
GAP = r"[ \t]*(?:[-|:]{1,2}[ \t]+|[|:][ \t]*)?"
BEFORE_LEVEL = (
    rf"(?:(?:\[(?:{PLACE}|{NAME}|[0-9]+)\]|\({PLACE}\)){GAP}|(?:{PLACE}|{NAME}|[0-9]+) *[-|:] *"
    rf"|(?:{SOURCE}|P[0-9]+) +|[A-Za-z0-9_.-]+\t)"
)
LEVEL_FIELD = rf"(?:\[ *{LEVEL} *\]{GAP}|{LEVEL}(?: *[|:]| +-+ |-|[ \t]|$))[ \t]*"
AFTER_LEVEL = (
    rf"(?:{NAME}\.py - (?:{NAME} - )?[0-9]+ - "
    rf"|\[(?:{MODULE}|{NAME}\.py: *[0-9]+(?::{NAME})?)\]{GAP}(?:\([0-9]/[0-9]\) )?"
    rf"|{SOURCE} *(?:- |\||: )|{NAME}\.py: *[0-9]+:? )"
)

ELAPSED = r"([0-9]{1,7}\.[0-9])s\t[0-9]+\t"  # Kaggle: seconds since the start, and a line number
LAUNCHERS = (
    ELAPSED,
    r"\[(?:rank|default) ?[0-9]+\]:?",  # torchrun
    r"\[(?:[0-9]+,)?[0-9]+\]<std(?:out|err)>:",  # mpirun, horovodrun
    r"\([A-Za-z0-9_. ]*pid=[0-9]+(?:, ip=[0-9.]+)?\)",  # Ray, SkyPilot
    r"\[pod/[a-z0-9./-]+\]",  # kubectl
    r"\[titan\]",
)
LOGGERS = (
    rf"\[{LEVEL}\|{PLACE}\] {WHEN} >>",  # transformers
    rf"\[{LEVEL}\|{WHEN}\] {PLACE} >>",  # LLaMA-Factory
    rf"\[{LEVEL}[:|]{NAME}\]",  # ms-swift
    rf"\[{NAME}(?::[0-9]+/[0-9]+)?\] {STAMP} \({PLACE}\) {LEVEL}:",  # ESPnet
    rf"\[?[IWEF][0-9]{{3,4}} {TIME} +(?:[0-9]+ +)?{PLACE}\]",  # glog, absl, c10
    rf"\[(?:NeMo [IWED]|{LEVEL}) {WHEN}(?: {PLACE}| {NAME})?\]:?",
    rf"\[{WHEN} +(?:{LEVEL}|{PLACE}|{MODULE}|[a-z][a-z0-9_]*)\]{GAP}",  # detectron2, Swin
    rf"(?:\[{WHEN}\]{GAP}|{WHEN}(?:[ \t]*[|:][ \t]*|[ \t]+-+[ \t]+|[ \t]+|$))"
    rf"(?:{BEFORE_LEVEL}{{0,3}}{LEVEL_FIELD}{AFTER_LEVEL}?)?",
    rf"{WHEN}-{BEFORE_LEVEL}{{0,2}}{LEVEL_FIELD}",
    rf"\[{WHEN}:{LEVEL}:[A-Za-z0-9_.:]*\]",
    rf"{LEVEL}:(?:{MODULE}|tensorflow|absl|[a-z_]+):(?:[ \t]|$)|{LEVEL}:(?:{MODULE}|tensorflow|absl):",
    rf"(?:\({PLACE}\): |{MODULE} - )?{LEVEL_FIELD}{AFTER_LEVEL}?",
    rf"\[{NAME}\.py\] (?:=>|->|>>|[-:|]) ",
    rf"{NAME}:{NAME}:[0-9]+ - ",  # loguru
    rf"\[{NAME}\.py:[0-9]+(?::{NAME})?\]{GAP}",
)

HOST = r"(?:[A-Za-z][A-Za-z_.-]*[0-9][A-Za-z0-9_.-]*|[0-9]+(?:\.[0-9]+){3}|localhost|master):(?: |$)"  # pdsh
CONTAINER = r"[a-z][a-z0-9_.-]*[_-][0-9]+ +\|(?: |$)"  # docker compose
TASK = r"[0-9]{1,5}:(?: |$)"  # srun --label
_NAMED_LINE = re.compile(rf"\n({HOST}|{CONTAINER}) *([0-9]+(?![0-9/]))?", re.MULTILINE)
_NUMBERED_LINE = re.compile(r"\n *([0-9]{1,5}): +(.*)")
_MEASURE = re.compile(r"[^\[].*[0-9]\.[0-9]")
_LABEL = re.compile(r"(?i)epoch|loss|acc|^(?:ep?|it|iter[a-z]*|step|batch|fold|round|run|seed|stage|top|trial)[_-]?\d")


def prefix_pattern(excerpt: str) -> str:
    """The pattern for a file's prefixes. Whether `node3:` and `3:` are prefixes or content depends on the file."""
    names = f"(?:{HOST}|{CONTAINER})? *" if _names_are_machines(excerpt) else ""
    tasks = f"(?:{TASK})? *" if _numbers_are_tasks(excerpt) else ""
    return rf"^[ \t]*{names}{tasks}(?:(?:{'|'.join(LAUNCHERS + LOGGERS)})[ \t]*)*"


def _names_are_machines(excerpt: str) -> bool:
    """A launcher names the machine on nearly every line, and `loss1: 0.3` names none."""
    named = _NAMED_LINE.findall(f"\n{excerpt}")
    machines = sum(not _LABEL.search(name) and not following.isdigit() for name, following in named)
    return machines > len(named) / 2 and machines >= 0.3 * excerpt.count("\n")


def _numbers_are_tasks(excerpt: str) -> bool:
    """Numbers that climb evenly in front of measurements count epochs or steps."""
    numbered = _NUMBERED_LINE.findall(f"\n{excerpt}")
    moves = Counter(int(after) - int(before) for (before, _), (after, _) in pairwise(numbered) if after != before)
    if not moves or len({number for number, _ in numbered}) <= min(2, len(numbered) / 3):
        return True
    move, count = moves.most_common(1)[0]
    measurements = sum(bool(_MEASURE.match(rest)) for _, rest in numbered)
    return not (move > 0 and count > moves.total() / 2 and measurements >= 0.9 * len(numbered))
