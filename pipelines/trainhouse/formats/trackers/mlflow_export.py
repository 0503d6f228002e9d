"""The table of runs that MLflow's web page downloads as `runs.csv`: one row for each run, with its last figures."""

import re

from trainhouse.formats.reading.cells import parse_numbers
from trainhouse.formats.reading.curves import LINE, floats
from trainhouse.formats.reading.delimited import read_table
from trainhouse.formats.reading.durations import duration_seconds
from trainhouse.formats.reading.format import Format, Tier
from trainhouse.formats.reading.logfile import LogFile
from trainhouse.formats.reading.parameters import facts_from_parameters
from trainhouse.formats.reading.table_head import table_head
from trainhouse.formats.trackers.mlflow_run import STATUSES
from trainhouse.records import Curve, Positions, Reading, Sidecar
from trainhouse.vocabulary import understand

OWN_COLUMNS = ["start time", "duration", "run id", "name", "source type", "source name", "user", "status"]


def recognises(log: LogFile) -> bool:
    head = table_head(log) if "run id" in log.head_text[:200].lower() else None
    return head is not None and [name.lower() for name in head.names[: len(OWN_COLUMNS)]] == OWN_COLUMNS


def read(log: LogFile) -> Reading:
    table = read_table(log)
    others = table.names[len(OWN_COLUMNS) :]
    graded = [name for name in others if understand(name).higher_is_better is not None]
    results = {name: parse_numbers(table.cells[name], table.cells[LINE], table.decimal_mark) for name in graded}
    sidecars = []
    for index, (start, row) in enumerate(zip(table.dates(table.names[0]), table.cells.rows(), strict=True)):
        line, _, duration, run_id, name, _, _, user, status, *cells = row
        figures = {label: value for label, column in results.items() if (value := column[index]) is not None}
        parameters = {label: cell for label, cell in zip(others, cells, strict=True) if cell and label not in figures}
        facts = facts_from_parameters(parameters)
        facts.offer(name=name, owner=user, status=STATUSES.get(status))
        # The page writes the browser's local time, and days as `1.5d`.
        facts.note(
            "MLflow's table", line, dated_at=start, wall_seconds=duration_seconds(re.sub("d$", "day", duration or ""))
        )
        at = Positions(floats([line]))
        curves = [Curve(label, "run", floats([value]), at) for label, value in figures.items()]
        sidecars += [Sidecar(facts, parameters, key=run_id, curves=curves)] if run_id else []
    return table.report_faults(Reading(sidecars=sidecars))


FORMAT = Format("mlflow_export", Tier.STRUCTURED, recognises, read)
