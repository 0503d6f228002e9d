"""The day on which a log with no timestamps says that it ran."""

import re
from collections.abc import Iterable
from datetime import datetime

from trainhouse.formats.evidence.excerpt import Line
from trainhouse.formats.reading.cells import lone_date
from trainhouse.formats.reading.prefixes import MONTH_NAME, MONTHS
from trainhouse.vocabulary import file_names

MONTH, DAY, YEAR = rf"(?:{MONTH_NAME})[a-z]*\.?", r"\d\d?", r"20\d\d"
TIME = r"\d\d?:\d\d(?::\d\d)?(?: [AP]M)?"
DATE = re.compile(
    rf"(?<![\w/.-])(?:{MONTH} +{DAY} {TIME} (?:[\w+-]{{1,6}} )?{YEAR}\b"  # `date`
    rf"|{DAY} {MONTH} {TIME} (?:[\w+-]{{1,6}} )?{YEAR}\b"  # `date` in Britain
    rf"|(?:{DAY}[ -]{MONTH},?[ -]{YEAR}|{MONTH} {DAY},? {YEAR}|{YEAR}[-/.]{DAY}[-/.]{DAY}|{DAY}[-/.]{DAY}[-/.]{YEAR})"
    rf"(?:(?:,? |T| at ){TIME}(?:(?:\.\d+)?[+-]\d\d:?\d\d\b)?|(?![\w/])))"
)
STAMP_OF_A_NAME = re.compile(file_names.DATE + file_names.TIME)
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
    found = STAMP_OF_A_NAME.search(text)
    if not found or ":" in found[0] or not (moment := file_names.moment_in(found[0])):
        return text
    label, is_of_wandb = re.subn(r"\S*run-$", "", text[: found.start()])
    ends_its_field = not text[found.end() :].partition("|")[0].strip(" ]=")
    return f"{label}{moment}" if is_of_wandb or ends_its_field else text


def date_in_name(name: str) -> datetime | None:
    """Of a folder or a run that a launch names after its start, with the month as a number or a word."""
    return file_names.moment_in(NAMED_DAY.sub(lambda day: f"{day[3]}-{MONTHS.index(day[1]) + 1:02}-{day[2]}", name))
