"""Numbers with no words, as `np.savetxt` leaves them, in a file whose name says what they are: `train_loss.txt`."""

import re
from itertools import accumulate, pairwise, takewhile

import numpy as np

from trainhouse import limits
from trainhouse.formats.inferred.file_labels import label_in, label_of_file
from trainhouse.formats.reading.console_text import NUMBER
from trainhouse.formats.reading.format import Format, Tier
from trainhouse.formats.reading.logfile import LogFile
from trainhouse.interpret.fields import merged, statement_of
from trainhouse.interpret.motion import is_whole
from trainhouse.interpret.segments import interpret
from trainhouse.interpret.statements import Context, Field, Mark, Statement
from trainhouse.interpret.timestamps import unix_seconds
from trainhouse.records import Floats, Reading
from trainhouse.vocabulary import counter_word, kinds, understand

TITLE = r"(?:[^\d\n]+\n\s*\n)?"  # with no empty row below it, it is a table's header
ONLY_NUMBERS = re.compile(rf"{TITLE}(?:{NUMBER}|tensor|[\s,;()\[\]])*+")
# As `[[step, value], ...]`, or with a Unix time in front as TensorBoard exports it.
POINT = re.compile(rf"[\[(]\s*(?:\d{{10}}[.\d]*,\s*)?\d+,\s*(?:{NUMBER})\s*[\])]")
UNNAMED_COLUMNS = re.compile(r",?0(?:,1(?:,2(?:,3)?)?)?\r?\n")  # the header of a data frame made from lists
COUNTED_ROW = r"(?m)^\d+[ \t,]+(\d+\.\d+)\s*?$"
COUNTED_ROWS = re.compile(r"[01][ \t,]+\d+\.\d+\r?\n(?:\d+[ \t,]+\d+\.\d+\r?\n){5}")
BEST = re.compile(r"(?i)\bbest (?P<name>[a-z_ ]{2,30})[:= ]+(?P<value>\d+\.(?P<decimals>\d{3,}))")
MOST_COLUMNS = 8  # more numbers on a lone line are a list, and on several lines those of samples or classes
FEWEST_POINTS = 5
MOST_BYTES = 16 * limits.MIB


def recognises(log: LogFile) -> bool:
    return log.size < MOST_BYTES and bool(_label(log))


def _label(log: LogFile) -> str | None:
    label = label_of_file(log.location)
    if label and ONLY_NUMBERS.fullmatch(log.head_text.rstrip("e+-")):
        return label
    return log.parsed(_label_of_best) if COUNTED_ROWS.match(log.head_text) else None


def _label_of_best(log: LogFile) -> str | None:
    """A closing line names the column whose extreme it gives. Only a training has a best, and reaches it late."""
    values = np.array(re.findall(COUNTED_ROW, log.text()), float)
    for found in BEST.finditer(log.text()):
        rising = understand(label := label_in(found["name"]) or "").higher_is_better
        signed = values if rising else -values
        is_best = abs(values[signed.argmax()] - float(found["value"])) <= 0.5 * 10.0 ** -len(found["decimals"])
        if rising is not None and is_best and signed[0] < np.median(signed):
            return f"epoch {label}"
    return None


def read(log: LogFile) -> Reading:
    label, rows = _label(log) or "", _rows(log.text())
    by_width: dict[int, list[list[float]]] = {}
    for index, (line, row) in enumerate(rows):
        by_width.setdefault(len(row), []).append([index, line, *map(float, row)])
    if len(rows) < FEWEST_POINTS or max(by_width) > MOST_COLUMNS:
        return Reading()
    statements = [_statement(label, list(np.array(same).T)) for same in by_width.values()]
    return Reading(
        interpret(merged(statement for statement in statements if statement.measures), Context(is_training=True))
    )


def _rows(text: str) -> list[tuple[int, list[str]]]:
    """The numbers of each point, with its line."""
    if len(points := list(POINT.finditer(text))) >= FEWEST_POINTS:
        starts = [0, *(point.start() for point in points)]
        lines = accumulate(text.count("\n", *between) for between in pairwise(starts))
        return [(line + 1, re.findall(NUMBER, point[0])) for line, point in zip(lines, points, strict=True)]
    if COUNTED_ROWS.match(text):  # what follows its closing lines, such as a confusion matrix, is no point
        text = text[: found.start()] if (found := BEST.search(text)) else text
    numbers = (re.findall(NUMBER, line) if ONLY_NUMBERS.fullmatch(line) else [] for line in text.splitlines())
    rows = [(line, row) for line, row in enumerate(numbers, start=1) if row]
    if UNNAMED_COLUMNS.match(text) and all("." in row[-1] for _, row in rows[1:FEWEST_POINTS]):
        return rows[1:]
    return [(rows[0][0], [number]) for number in rows[0][1]] if len(rows) == 1 else rows


def _statement(label: str, columns: list[Floats]) -> Statement:
    """Whole numbers in front count. Without them a row is an epoch only if the name says so."""
    row, line, *numbers = columns
    places = {"row": row, "line": line}
    if len(numbers) > 1 and (seconds := unix_seconds(numbers[0])) is not None:
        places["timestamp"], numbers = seconds, numbers[1:]
    counters = list(takewhile(is_whole, numbers[:-1]))
    names = [label, *(f"{label} ({number})" for number in range(2, MOST_COLUMNS + 1))]
    # A lone count is named, or beside held-out figures it would pass for that of an evaluation's batches.
    counted = "" if len(counters) != 1 else "epoch" if "epoch" in kinds(label, "counter") else "step"
    fields = [Field(counted, values, counter=counter_word(counted)) for values in counters] + list(
        map(Field, names, numbers[len(counters) :])
    )
    statement = statement_of(fields, places, "", "")
    if not counters and "epoch" in kinds(label, "counter"):
        statement.columns["epoch"] = np.arange(1.0, len(row) + 1)
        statement.marks |= Mark.UNPRINTED_EPOCH
    return statement


FORMAT = Format("bare_numbers", Tier.INFERRED, recognises, read)
