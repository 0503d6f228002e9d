"""The day on which a log with no timestamps says that it ran."""

import re
from collections.abc import Iterable
from datetime import datetime

from trainhouse.formats.evidence.excerpt import Line
from trainhouse.formats.reading.cells import lone_date
from trainhouse.formats.reading.prefixes import MONTH_NAME

MONTH, DAY, YEAR = rf"(?:{MONTH_NAME})[a-z]*\.?", r"\d\d?", r"20\d\d"
TIME = r"\d\d?:\d\d(?::\d\d)?(?: [AP]M)?"
DATE = re.compile(
    rf"(?<![\w/.-])(?:{MONTH} +{DAY} {TIME} (?:[\w+-]{{1,6}} )?{YEAR}\b"  # `date`
    rf"|{DAY} {MONTH} {TIME} (?:[\w+-]{{1,6}} )?{YEAR}\b"  # `date` in Britain
    rf"|(?:{DAY}[ -]{MONTH},?[ -]{YEAR}|{MONTH} {DAY},? {YEAR}|{YEAR}[-/.]{DAY}[-/.]{DAY}|{DAY}[-/.]{DAY}[-/.]{YEAR})"
    rf"(?:(?:,? |T| at ){TIME}(?:(?:\.\d+)?[+-]\d\d:?\d\d\b)?|(?![\w/])))"
    rf"|(?<=run-){YEAR}\d{{4}}_\d{{6}}(?=-)"  # a W&B folder
)
STAMPED_NAME = re.compile(r"(?<!\d)(20\d\d)([-_.]?)(\d\d)\2(\d\d)[-_T/](\d\d)[-_:.]?(\d\d)(?:[-_:.]?\d\d)?(?!\d)")
LINE_START = re.compile(r"\W*(?:\w{3,9},? )?$|[=*#-]{3}")  # or a header's rule
PRESENT = re.compile(
    r"(?i)start|launch|beg[iau]n|^\W*(?:run |log |job |training )?(?:date|time)|current|logs at|saved locally"
    r"|(?:finish|complet|\bend)ed (?:at|on)"
    r"|开始|開始|시작|начал|inicio"
)
OF_SOMETHING_ELSE = re.compile(
    r"(?i)buil[dt]|compil|version|releas|modif|download|(?:start|end)[_ ]date|period|range|split"
)


def date_stated(lines: Iterable[Line]) -> tuple[datetime, Line] | None:
    """A date and time that opens a line or a header, or a date labelled as the present."""
    for line in lines:
        if "20" in line.text and (found := DATE.search(line.text, 0, 300)):
            label, has_time = (
                line.text[: found.start()],
                (":" in found[0] or "_" in found[0]) and " 00:00:00" not in found[0],
            )
            # With no time of day it may be a day of the data, unless it is called just that.
            is_present = (
                LINE_START.match(label) or PRESENT.search(label) if has_time else re.fullmatch(r"(?i)\W*date\W+", label)
            )
            if is_present and not OF_SOMETHING_ELSE.search(label) and (moment := lone_date(found[0])):
                return moment, line
    return None


def date_in_name(folder: str) -> datetime | None:
    """Of a folder that a launch names after its start. A day with no time may be a data set's."""
    for year, _, month, day, hour, minute in STAMPED_NAME.findall(folder)[-1:]:
        return lone_date(f"{year}-{month}-{day} {hour}:{minute}")
    return None
