"""A table on its side: each row is a name and then a whole curve, as `writerow(["loss", *losses])` leaves it."""

import re

import numpy as np
import polars as pl

from trainhouse.formats.inferred.bare_numbers import FEWEST_POINTS, MOST_BYTES, TITLE
from trainhouse.formats.inferred.columns import read_records
from trainhouse.formats.reading.console_text import NUMBER
from trainhouse.formats.reading.curves import LINE
from trainhouse.formats.reading.format import Format, Tier
from trainhouse.formats.reading.logfile import LogFile
from trainhouse.interpret.splits import split_of_path
from trainhouse.interpret.statements import Context
from trainhouse.records import Floats, Reading
from trainhouse.vocabulary import understand

ROW = re.compile(rf'"?((?:[^\W\d][\w /@.-]*)?)"?[,;\t]"?\[?((?:(?:{NUMBER})[,;\t]? ?){{{FEWEST_POINTS},}}+)\]?"?')
MOST_ROWS = 40
# Results for each fold or model lie in any order. A training's loss stays below its first value.
LEAST_SHARE_BELOW_FIRST = 0.9


def recognises(log: LogFile) -> bool:
    first = log.head_text[_title_end(log.head_text) :].partition("\n")[0].strip("\r")
    return log.size < MOST_BYTES and log.head_text.count("\n") <= MOST_ROWS and bool(ROW.match(first))


def read(log: LogFile) -> Reading:
    title_lines = log.head_text.count("\n", 0, _title_end(log.head_text))
    numbered = enumerate(log.text().splitlines()[title_lines:], start=title_lines + 1)
    rows = {line: ROW.fullmatch(text) for line, text in numbered if text}
    named = [(line, row[1], np.array(re.findall(NUMBER, row[2]), float)) for line, row in rows.items() if row]
    curves = {label: values for _, label, values in named if label}
    is_table = len(named) == len(rows) == len({label for _, label, _ in named})
    if not is_table or len({len(values) for *_, values in named}) != 1 or not any(map(_trains, curves.items())):
        return Reading()
    lines = {label: np.full(len(values), float(line)) for line, label, values in named if label}
    records = pl.DataFrame(curves | {LINE: next(iter(lines.values()))})
    return Reading(read_records(records, Context(split=split_of_path(log.location)), lines=lines))


def _title_end(text: str) -> int:
    return found.end() if (found := re.match(TITLE, text)) else 0


def _trains(curve: tuple[str, Floats]) -> bool:
    label, values = curve
    falls = (values[1:] < values[0]).mean() > LEAST_SHARE_BELOW_FIRST and values[-1] < np.median(values)
    return understand(label).quantity == "loss" and bool(falls)


FORMAT = Format("curve_rows", Tier.INFERRED, recognises, read)
