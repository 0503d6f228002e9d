"""The day on which a log with no timestamps says that it ran."""

import re
from collections.abc import Iterable
from datetime import datetime

from trainhouse.formats.evidence.excerpt import Line
from trainhouse.formats.reading.cells import lone_date
from trainhouse.formats.reading.prefixes import MONTH_NAME, MONTHS

MONTH, DAY, YEAR = rf"(?:{MONTH_NAME})[a-z]*\.?", r"\d\d?", r"20\d\d"
TIME = r"\d\d?:\d\d(?::\d\d)?(?: [AP]M)?"
DATE = re.compile(
    rf"(?<![\w/.-])(?:{MONTH} +{DAY} {TIME} (?:[\w+-]{{1,6}} )?{YEAR}\b"  # `date`
    rf"|{DAY} {MONTH} {TIME} (?:[\w+-]{{1,6}} )?{YEAR}\b"  # `date` in Britain
    rf"|(?:{DAY}[ -]{MONTH},?[ -]{YEAR}|{MONTH} {DAY},? {YEAR}|{YEAR}[-/.]{DAY}[-/.]{DAY}|{DAY}[-/.]{DAY}[-/.]{YEAR})"
    rf"(?:(?:,? |T| at ){TIME}(?:(?:\.\d+)?[+-]\d\d:?\d\d\b)?|(?![\w/])))"
)
STAMPED_NAME = re.compile(r"(?<!\d)(20\d\d)([-_.]?)(\d\d)\2(\d\d)[-_T/](\d\d)[-_:.]?(\d\d)(?:[-_:.]?(\d\d))?(?!\d)")
NAMED_DAY = re.compile(rf"({MONTH_NAME})[-_](\d\d)[-_](20\d\d)")
EAST_ASIAN_DAY = re.compile(r"(20\d\d)[年년] *(\d\d?)[月월] *(\d\d?)[日일] *(?:星期. *)?")
LINE_START = re.compile(r"\W*(?:\w{3,9},? )?$|[=*#-]{3}")  # or a header's rule
PRESENT = re.compile(
    r"(?i)start|launch|beg[iau]n|(?:finish|complet|cancell|\bend)ed (?:at|on)|usage on|current|logs at"
    r"|saved locally"
    r"|^\W*(?:(?:run|log|job|training|experiment)[ _])?(?:date|time)"
    r"|^\W*(?:now|today(?: is)?|generated(?: on| at)?)\W*$"
    r"|^\W*(?:\w+ )?(?:log(?: file)?(?: created)?(?: at| on)?|run[ _]id)\W*$"
    r"|时间|开始|開始|시작|начал|inicio"
)
THE_DAY = re.compile(r"(?i)\W*(?:date|today(?: is)?)\W+")
OF_EARLIER_WORK = re.compile(r"(?i)resum|load|checkpoint|from|data|login")  # else a stamp in a title is the log's own
MAX_DATED_CHARS = 300
OF_SOMETHING_ELSE = re.compile(
    r"(?i)buil[dt]|compil|version|releas|modif|download|(?:start|end)[_ ]date|period|range|split"
)


def date_stated(lines: Iterable[Line]) -> tuple[datetime, Line] | None:
    """A date and time that opens a line or a header, or a date labelled as the present."""
    for line in lines:
        if "20" in line.text and (found := DATE.search(text := _plainly_dated(line.text[:MAX_DATED_CHARS]))):
            label, has_time = text[: found.start()], ":" in found[0] and " 00:00:00" not in found[0]
            # With no time of day it may be a day of the data, unless it is called just that.
            is_present = LINE_START.match(label) or PRESENT.search(label) if has_time else THE_DAY.fullmatch(label)
            is_title = has_time and line.number == 1 and not OF_EARLIER_WORK.search(label)
            if (is_present or is_title) and not OF_SOMETHING_ELSE.search(label) and (moment := lone_date(found[0])):
                return moment, line
    return None


def _plainly_dated(text: str) -> str:
    """A stamp within a path may be an older run's, unless it names W&B's folder."""
    text = EAST_ASIAN_DAY.sub(r"\1-\2-\3 ", text)
    found = STAMPED_NAME.search(text)
    if not found or ":" in found[0]:
        return text
    label = re.sub(r"\S*run-$", "", text[: found.start()])
    return (
        f"{label}{_spelled(found)}"
        if label != text[: found.start()] or not text[found.end() :].partition("|")[0].strip(" ]=")
        else text
    )


def _spelled(stamp: re.Match[str]) -> str:
    year, _, month, day, hour, minute, second = stamp.groups("00")
    return f"{year}-{month}-{day} {hour}:{minute}:{second}"


def date_in_name(folder: str) -> datetime | None:
    """Of a folder that a launch names after its start. A day with no time may be a data set's."""
    folder = NAMED_DAY.sub(lambda day: f"{day[3]}-{MONTHS.index(day[1]) + 1:02}-{day[2]}", folder)
    stamps = list(STAMPED_NAME.finditer(folder))
    return lone_date(_spelled(stamps[-1])) if stamps else None
