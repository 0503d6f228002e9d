"""Settings saved beside a log as JSON, YAML or text: `args.json`, `hparams.yaml`, `opt.txt`, `all_results.json`.

Such a file describes the runs in its folder.
"""

import posixpath
import re
from typing import Any

from trainhouse import limits
from trainhouse.formats.evidence.arguments import printed_arguments
from trainhouse.formats.inferred import json_history
from trainhouse.formats.json_files import results
from trainhouse.formats.json_files.closing_results import closing_results
from trainhouse.formats.json_files.stated_dates import stated_date
from trainhouse.formats.reading.format import Format, Tier
from trainhouse.formats.reading.json_document import JsonDocument, json_document, looks_like_json
from trainhouse.formats.reading.logfile import LogFile
from trainhouse.formats.reading.parameters import facts_from_parameters, flatten_parameters
from trainhouse.formats.reading.yaml_document import yaml_mapping
from trainhouse.formats.text import reader as home_made_text
from trainhouse.formats.text.documents import may_be_a_log
from trainhouse.interpret.splits import split_of_path
from trainhouse.records import Reading, Sidecar

MOST_BYTES = limits.MIB
TRACKERS_NAMES = ("hparams.yaml", "params.yaml")  # Lightning's and DVC's
TEXT_NAME = re.compile(
    r"(?i)(?:opts?|options|args|arguments|conf|config|settings|params|parameters)\.(?:txt|cfg|ini)\b"
)
USUAL_SETTING = re.compile(
    r"(?:^|[\s\"_])(lr0?|learning_rate|batch_size|batch|epochs|weight_decay|optimizer|momentum|dropout|seed|max_steps"
    r"|warmup_steps|num_workers|precision|hidden_(?:size|dim)|(?:train|eval)_(?:runtime|samples(?:_per_second)?))\"?\s?:"
)
YAML_START = re.compile(r"(?:\s*+(?:#|---|!!|%YAML).*+\n)*+\s*+[A-Za-z_][\w./-]*:\s")
SETTING_NAME = re.compile(r"[A-Za-z_][\w./-]*")
PRINTED_FIGURE = re.compile(r"(?i)(?:loss|acc\w*)\s*[:=]?\s*\d+\.\d")
OF_ANOTHER_READER = re.compile(r'wandb_version|^_wandb:|"_wandb"|"_runtime"|"codeURL"|"cell_type"', re.MULTILINE)


def recognises(log: LogFile) -> bool:
    head = log.head_text
    if log.size <= MOST_BYTES and TEXT_NAME.search(log.name):
        return True
    if log.size > MOST_BYTES or not (YAML_START.match(head) or looks_like_json(log)):
        return False
    fewest = 1 if log.name in TRACKERS_NAMES else 2
    return len(set(USUAL_SETTING.findall(head.lower()))) >= fewest and not OF_ANOTHER_READER.search(head)


def read(log: LogFile) -> Reading:
    if next(log.blocks(MOST_BYTES + 1), b"")[MOST_BYTES:]:
        return Reading()  # compressed
    read_settings = _text_settings if TEXT_NAME.search(log.name) else _yaml_settings
    settings = _json_settings(log) if looks_like_json(log) else read_settings(log)
    if not settings:
        return Reading()
    parameters = flatten_parameters(settings)
    facts = facts_from_parameters(parameters, enumerate(log.text().split("\n"), start=1))
    heading = log.head_text.partition("\n")[0].strip("#=- \r")
    dated_at = stated_date(settings) or stated_date({"date": heading})
    facts.note("hyperparameters", None, is_inferred=True, dated_at=dated_at)
    folder = posixpath.dirname(log.folder) if posixpath.basename(log.folder) == ".hydra" else log.folder
    sidecar, document = Sidecar(facts, parameters, folder), json_document(log) if looks_like_json(log) else None
    if document and settings.keys() & {"train_runtime", "eval_runtime"}:
        _as_the_trainers_results(sidecar, document, log.name)
    elif document and results.recognises(log):
        return Reading(sidecars=[sidecar], is_inferred=results.add_results(sidecar, document, log.name))
    return Reading(sidecars=[sidecar])


def _as_the_trainers_results(sidecar: Sidecar, document: JsonDocument, file_name: str) -> None:
    # It calls every evaluation `eval`, so only the file's name tells a test.
    sidecar.curves = closing_results(document, ("epoch",), "test" if split_of_path(file_name) == "test" else None)
    if isinstance(runtime := document.value.get("train_runtime"), int | float):
        sidecar.facts.note(
            "train_runtime", int(document.line("train_runtime")), wall_seconds=runtime, status="finished"
        )
    # Of the other figures only the size of the data describes the run.
    sidecar.parameters = {name: text for name, text in sidecar.parameters.items() if name.endswith("_samples")}


def _json_settings(log: LogFile) -> dict[str, Any] | None:
    document = json_document(log)
    if not document or not isinstance(document.value, dict):
        return None
    return None if json_history.recognises(log) and json_history.read(log) else document.value


def _text_settings(log: LogFile) -> dict[str, Any] | None:
    """Not if several launches added theirs, since it is then open which are whose."""
    text = re.sub(r"(?m)^(\w+),(?=[^,\n]*$)", r"\1: ", log.text())
    named = USUAL_SETTING.findall(text.lower())
    if len(named) >= 2 * len(set(named)) > 0 or (may_be_a_log(log) and home_made_text.read(log)):
        return None
    return printed_arguments([line.strip() for line in text.splitlines() if line.strip()])


def _yaml_settings(log: LogFile) -> dict[str, Any] | None:
    """Printed lines such as `epoch1: loss 0.3` are valid YAML too."""
    settings = yaml_mapping(log.text())
    if not settings or not all(map(SETTING_NAME.fullmatch, settings)):
        return None
    return (
        None if any(isinstance(text, str) and PRINTED_FIGURE.search(text) for text in settings.values()) else settings
    )


FORMAT = Format("hyperparameters", Tier.SIDECAR, recognises, read)
