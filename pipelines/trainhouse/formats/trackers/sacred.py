"""A run folder of Sacred's file storage: the series in `metrics.json`, and the outcome in `run.json`."""

import re
from typing import Any

import polars as pl

from trainhouse.formats.json_files.record_columns import as_number
from trainhouse.formats.reading.cells import lone_date, parse_dates
from trainhouse.formats.reading.curves import floats
from trainhouse.formats.reading.json_document import JsonDocument, json_format
from trainhouse.formats.reading.logfile import LogFile
from trainhouse.formats.trackers.series import Series
from trainhouse.formats.trackers.tracker_segment import Source, tracker_segments
from trainhouse.records import Reading, RunFacts, Sidecar

# Sacred sorts the keys. A long list of steps may fill the head, so `timestamps` need not show in it.
METRICS = re.compile(r'[^{]{0,200}\{\s*"[^"\n]+": \{\s*"steps": \[[\d\s,]*(?:\],\s*"timestamps": \[|$)')
RUN = re.compile(r'[^{]{0,200}\{\s*"artifacts": \[[^\]]*\],\s*"command": ')
STATUSES = {"COMPLETED": "finished", "FAILED": "failed", "INTERRUPTED": "cancelled", "TIMEOUT": "cancelled"}


def read(document: JsonDocument, log: LogFile) -> Reading:
    if RUN.match(log.head_text):
        return Reading(sidecars=[Sidecar(_outcome(document.members), folder=log.folder, recursive=True)])
    series = {name: one for name in document.members if (one := _series(document, name))}
    segments = tracker_segments(series, Source(has_lines=True), {})
    for segment in segments:
        segment.owns = log.folder
    return Reading(segments)


def _series(document: JsonDocument, name: str) -> Series | None:
    match document.value[name]:
        case {"steps": [*steps], "timestamps": [*times], "values": [*values]} if (
            0 < len(steps) == len(times) == len(values)
        ):
            # NumPy's numbers are stored as objects with a `value`.
            numbers = [as_number(value.get("value") if isinstance(value, dict) else value) for value in values]
            lines = document.lines(name, "values")
            seconds = parse_dates(pl.Series(name, map(str, times)), pl.Series(lines)).dt.epoch("us") / 1e6
            return Series(floats(numbers), floats(list(map(as_number, steps))), floats(seconds), lines)
    return None


def _outcome(run: dict[str, Any]) -> RunFacts:
    facts, experiment = RunFacts(), run.get("experiment")
    start, stop = (lone_date(str(run.get(name))) for name in ("start_time", "stop_time"))
    facts.note("Sacred run", None, started_at=start, ended_at=stop)
    match run.get("host"):
        case {"gpus": {"gpus": [{"model": str(model)}, *others]}}:
            # As with W&B, only a lone GPU is surely the run's.
            facts.note("Sacred's machine", None, accelerator=model, devices_listed=1 + len(others))
    facts.offer(
        experiment=experiment.get("name") if isinstance(experiment, dict) else None,
        status=STATUSES.get(str(run.get("status"))),
    )
    return facts


FORMAT = json_format("sacred", lambda log: METRICS.match(log.head_text) or RUN.match(log.head_text), read)
