"""What a file's name says to readers and to matching alike: its date, and whether it is a job's stream."""

import re
from datetime import datetime, time

DATE = r"(?<!\d)(20\d\d)[-_.]?(0[1-9]|1[0-2])[-_.]?([0-3]\d)"
TIME = r"(?:[-_T/ ]?([0-2]\d)[-_:.]?([0-5]\d)(?:[-_:.]?([0-5]\d))?)?(?!\d)"
STREAM_SUFFIX = re.compile(r"(?i)\.(?:(?:std)?(?:out|err)|[oe]\d+)$")  # the last as PBS names them


def date_in(path: str) -> datetime | None:
    for found in reversed(re.findall(DATE + TIME, path)):
        try:
            return datetime(*(int(part or 0) for part in found))  # type: ignore[arg-type]
        except ValueError:
            continue
    return None


def moment_in(path: str) -> datetime | None:
    """A date with a time of day, as a launch names its files. A backup is named by the day."""
    found = date_in(path)
    return found if found and found.time() != time() else None
