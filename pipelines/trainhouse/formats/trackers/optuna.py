"""Optuna's SQLite storage. A trial that reported values as it went is a training; any other may be anything."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any

from trainhouse.formats.reading.cells import lone_date
from trainhouse.formats.reading.curves import floats
from trainhouse.formats.reading.format import Format, Tier
from trainhouse.formats.reading.logfile import LogFile
from trainhouse.formats.reading.parameters import facts_from_parameters, flatten_parameters
from trainhouse.formats.trackers.stored_database import is_database_with, read_database
from trainhouse.formats.trackers.stored_settings import json_value
from trainhouse.records import NO_ROLE, Curve, Positions, Reading, Segment

TABLES = {"studies", "study_directions", "trials", "trial_params", "trial_intermediate_values"}
STATUSES = {"COMPLETE": "finished", "PRUNED": "cancelled", "FAIL": "failed"}
REPORTS = """
    select trial_id, study_name, direction, number, state, datetime_start, datetime_complete, intermediate_value
    from trial_intermediate_values join trials using (trial_id) join studies using (study_id)
    join study_directions using (study_id)
    where objective = 0
    order by trial_id, step
"""


def read(log: LogFile) -> Reading:
    return read_database(log, "Optuna", TABLES, lambda store: Reading(list(_trials(store))))


def _trials(store: sqlite3.Connection) -> Iterator[Segment]:
    settings: dict[int, dict[str, Any]] = defaultdict(dict)
    stored = store.execute("select trial_id, param_name, param_value, distribution_json from trial_params")
    for trial, name, value, distribution in stored:
        settings[trial][name] = _as_suggested(value, json_value(distribution))
    for (trial, study, direction, number, state, *times), rows in groupby(store.execute(REPORTS), itemgetter(slice(7))):
        # Its `step` may be an epoch, a fold or a boosting round, so the values get no position.
        curve = Curve("intermediate value", "step", floats([row[-1] for row in rows]), Positions(), role=NO_ROLE)
        curve.higher_is_better = direction == "MAXIMIZE"
        segment = Segment([curve])
        segment.parameters = flatten_parameters(settings[trial])
        segment.facts.merge(facts_from_parameters(segment.parameters))
        segment.facts.offer(name=f"trial {number}", experiment=study, status=STATUSES.get(state), resumed=False)
        start, end = (lone_date(str(time)) for time in times)
        segment.facts.note("Optuna trial", None, started_at=start, ended_at=end)
        yield segment


def _as_suggested(value: float, distribution: Any) -> Any:
    """Every value is stored as a float, and a choice as its index."""
    match distribution:
        case {"attributes": {"choices": [*choices]}} if 0 <= value < len(choices):
            return choices[int(value)]
        case {"name": str(name)} if name.startswith("Int"):
            return int(value)
    return value


FORMAT = Format(
    "optuna", Tier.STRUCTURED, lambda log: is_database_with(log, b"trial_intermediate_values"), read, binary=True
)
