"""The JSON files of an MLPerf submission: `systems/<system>.json`, and `scaling.json` in a benchmark's folder."""

import posixpath
import re
from typing import Any

from trainhouse.formats.json_files.record_columns import as_number
from trainhouse.formats.reading.format import Format, Tier
from trainhouse.formats.reading.json_document import json_document, looks_like_json
from trainhouse.formats.reading.logfile import LogFile
from trainhouse.records import Reading, RunFacts, Sidecar

SCALING = re.compile(r'\s*\{\s*"scaling_factor"\s*:[^,{}]*\}\s*')
NO_ACCELERATOR = {"n/a", "na", "none", "-"}


def recognises(log: LogFile) -> bool:
    text = log.head_text
    return bool(SCALING.fullmatch(text)) or ('"accelerators_per_node"' in text and looks_like_json(log))


def read(log: LogFile) -> Reading:
    document = json_document(log)
    if not document or not isinstance(stated := document.value, dict):
        return Reading()
    if factor := as_number(stated.get("scaling_factor")):
        return Reading(
            sidecars=[Sidecar(parameters={"mlperf.scaling_factor": repr(factor)}, folder=log.folder, recursive=True)]
        )
    if "accelerators_per_node" not in stated:
        return Reading()
    # The results name their system by this file's name, which `system_name` need not match.
    results = posixpath.join(posixpath.dirname(log.folder), "results", log.name.partition(".json")[0])
    framework = {"mlperf.framework": str(stated["framework"])} if stated.get("framework") else {}
    return Reading(sidecars=[Sidecar(_hardware(stated), framework, folder=results, recursive=True)])


def _hardware(system: dict[str, Any]) -> RunFacts:
    nodes, per_node = as_number(system.get("number_of_nodes")), as_number(system["accelerators_per_node"])
    model = str(system.get("accelerator_model_name") or "").strip()
    facts = RunFacts()
    facts.offer(
        accelerator=None if model.lower() in NO_ACCELERATOR else model,
        accelerator_count=nodes and per_node and nodes * per_node,
        node_count=nodes,
    )
    return facts


FORMAT = Format("mlperf_system", Tier.STRUCTURED, recognises, read)
