"""Numbers with no words, as `np.savetxt` leaves them, in a file whose name says what they are: `train_loss.txt`."""

import re
from itertools import takewhile

import numpy as np

from trainhouse import limits
from trainhouse.formats.reading.console_text import NUMBER
from trainhouse.formats.reading.format import Format, Tier
from trainhouse.formats.reading.logfile import LogFile
from trainhouse.interpret.fields import merged, statement_of
from trainhouse.interpret.motion import is_whole
from trainhouse.interpret.segments import interpret
from trainhouse.interpret.statements import Context, Field, Mark, Statement
from trainhouse.records import Floats, Reading
from trainhouse.vocabulary import kinds, words

NAME = re.compile(r"(?i)(?:loss|acc|reward)[^/]*\.(?:txt|csv|tsv|log|dat|json)(?:\.\w{2,3})?$")
TITLE = r"(?:[^\d\n]+\n\s*\n)?"  # with no empty row below it, it is a table's header
ONLY_NUMBERS = re.compile(rf"{TITLE}(?:{NUMBER}|tensor|[\s,;()\[\]])*+")
MOST_COLUMNS = 8  # more numbers on a lone line are a list, and on several lines those of samples or classes
FEWEST_POINTS = 5
MOST_BYTES = 16 * limits.MIB


def label_in(file_name: str) -> str | None:
    """The words for a split, a counter and the one quantity: `val acc` of `resnet18_val_acc_log.txt`."""
    said = [word for word in words(file_name.partition(".")[0]) if word.group in ("split", "quantity", "counter")]
    label = " ".join(word.text for word in said if word.kind != "run")
    is_over_others = re.search(r"(?i)class|sample|image|fold|seed", file_name)
    return label if NAME.search(file_name) and len(kinds(label, "quantity")) == 1 and not is_over_others else None


def recognises(log: LogFile) -> bool:
    return log.size < MOST_BYTES and bool(label_in(log.name) and ONLY_NUMBERS.fullmatch(log.head_text.rstrip("e+-")))


def read(log: LogFile) -> Reading:
    label = label_in(log.name) or ""
    lines = (re.findall(NUMBER, line) if ONLY_NUMBERS.fullmatch(line) else [] for line in log.text().splitlines())
    rows = [(line, row) for line, row in enumerate(lines, start=1) if row]
    if len(rows) == 1:
        rows = [(rows[0][0], [number]) for number in rows[0][1]]
    by_width: dict[int, list[list[float]]] = {}
    for index, (line, row) in enumerate(rows):
        by_width.setdefault(len(row), []).append([index, line, *map(float, row)])
    if len(rows) < FEWEST_POINTS or max(by_width) > MOST_COLUMNS:
        return Reading()
    statements = [_statement(label, list(np.array(same).T)) for same in by_width.values()]
    return Reading(
        interpret(merged(statement for statement in statements if statement.measures), Context(is_training=True))
    )


def _statement(label: str, columns: list[Floats]) -> Statement:
    """Whole numbers in front count. Without them a row is an epoch only if the name says so."""
    row, line, *numbers = columns
    counters = list(takewhile(is_whole, numbers[:-1]))
    names = [label, *(f"{label} ({number})" for number in range(2, MOST_COLUMNS + 1))]
    fields = [Field("", values) for values in counters] + list(map(Field, names, numbers[len(counters) :]))
    statement = statement_of(fields, {"row": row, "line": line}, "", "")
    if not counters and "epoch" in kinds(label, "counter"):
        statement.columns["epoch"] = np.arange(1.0, len(row) + 1)
        statement.marks |= Mark.UNPRINTED_EPOCH
    return statement


FORMAT = Format("bare_numbers", Tier.INFERRED, recognises, read)
