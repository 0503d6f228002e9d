"""The files beside a Weights & Biases history: settings, machine, summary and system metrics."""

import re
from dataclasses import replace
from typing import Any

from trainhouse.formats.json_files.closing_results import closing_results
from trainhouse.formats.reading.cells import lone_date
from trainhouse.formats.reading.format import Format, Tier
from trainhouse.formats.reading.json_document import json_document, looks_like_json
from trainhouse.formats.reading.logfile import LogFile
from trainhouse.formats.reading.parameters import facts_from_parameters
from trainhouse.formats.trackers.stored_settings import yaml_settings
from trainhouse.formats.trackers.wandb_run import apply_metadata, config_parameters, exit_status, sidecar_of_run
from trainhouse.records import Curve, Reading, RunFacts

CONFIG_START = re.compile(r"wandb_version: 1\s|(?:[\w.]+:\r?\n(?: .*\n)+)*?_wandb:\r?\n +(?:desc|value):")
SYSTEM_METRICS = re.compile(r'\{.*"_wandb": ?true')
OWN_LOG = re.compile(r"(?:/wandb|run-\d{8}_\d{6}-[^/]+/logs|/latest-run/logs)/debug[\w.-]*\.log$")
NAMES = ("wandb-metadata.json", "wandb-summary.json", "wandb-events.jsonl")


def recognises(log: LogFile) -> bool:
    text = log.head_text
    is_json = ('"startedAt"' in text and '"python"' in text) or SYSTEM_METRICS.match(text) or log.name.startswith(NAMES)
    return bool(OWN_LOG.search(log.location) or CONFIG_START.match(text) or (is_json and looks_like_json(log)))


def read(log: LogFile) -> Reading:
    facts, parameters, message = RunFacts(), dict[str, str](), None
    results: list[Curve] = []
    if OWN_LOG.search(log.location):
        message = "it is the tracker's own log"
    elif CONFIG_START.match(log.head_text):
        entries = yaml_settings(log).items()
        config = {name: entry.get("value") for name, entry in entries if isinstance(entry, dict)}
        parameters = config_parameters(config)
        facts = facts_from_parameters(parameters)
    elif SYSTEM_METRICS.match(log.head_text):
        message = "system metrics are not training curves"
    elif (document := json_document(log)) and isinstance(document.value, dict):
        if "startedAt" in document.value:
            _apply_machine(document.value, facts, parameters)
        else:
            # A summary is rewritten only now and then, so its figures count only where no history has them.
            results = closing_results(document)
            facts.note("W&B run", None, wall_seconds=document.value.get("_runtime"))
    else:
        return Reading()
    return Reading(sidecars=[replace(sidecar_of_run(log, facts, parameters), curves=results)], message=message)


def _apply_machine(metadata: dict[str, Any], facts: RunFacts, parameters: dict[str, str]) -> None:
    apply_metadata(metadata, facts, parameters)
    # As a date only: it is in UTC, and the console output that it may describe is in local time.
    facts.offer(
        dated_at=lone_date(str(metadata["startedAt"])),
        status=exit_status(metadata.get("exitcode")),
        name=metadata.get("name"),
    )


FORMAT = Format("wandb_metadata", Tier.STRUCTURED, recognises, read)
