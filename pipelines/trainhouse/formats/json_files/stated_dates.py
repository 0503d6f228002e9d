"""The dates that a history, a configuration or a file of results states under a key."""

import re
from datetime import datetime
from itertools import chain
from typing import Any

from trainhouse.formats.json_files.record_columns import as_number
from trainhouse.formats.reading.cells import lone_date
from trainhouse.formats.reading.curves import moment
from trainhouse.vocabulary import clean_label

SAVED_AT = re.compile(
    r"(?:(?:run|train|training|experiment)_)?(?:time_?stamp|date|date_?time)|(?:created|saved)(?:_at)?"
)


def stated_date(members: dict[str, Any]) -> datetime | None:
    """When a file says that its run began, else when it was written."""
    labelled = {clean_label(str(key)): value for key, value in members.items()}
    starts = (label for label in labelled if label in ("start_time", "started_at"))
    # A data set's first day has no time of day.
    dates = chain(
        map(moment_of, map(labelled.get, starts)), map(date_of, map(labelled.get, filter(SAVED_AT.fullmatch, labelled)))
    )
    return next(filter(None, dates), None)


def date_of(value: Any) -> datetime | None:
    """As text or as Unix time."""
    if (number := None if "_" in str(value) else as_number(value)) and number > 1e9:
        return moment(number) or moment(number / 1000)
    return lone_date(re.sub(r"(?<=\d)[-_ T](\d\d)[-_:]?(\d\d)[-_:]?(\d\d)$", r" \1:\2:\3", str(value)))


def moment_of(value: Any) -> datetime | None:
    """With a time of day."""
    found = date_of(value)
    return found if found and (found.time() != datetime.min.time() or ":" in str(value)) else None
