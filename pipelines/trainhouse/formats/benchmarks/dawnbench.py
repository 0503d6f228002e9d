"""A DAWNBench training entry: a TSV of hours and quality by epoch, and a JSON file of the same name beside it."""

import posixpath
import re

from trainhouse.formats.declared.reader import fits, read_columns, shipped
from trainhouse.formats.reading.format import Format, Tier
from trainhouse.formats.reading.json_document import json_document, looks_like_json
from trainhouse.formats.reading.logfile import LogFile
from trainhouse.formats.reading.parameters import flatten_parameters
from trainhouse.hardware import describe_machines
from trainhouse.records import Reading, Sidecar

(TABLE,) = shipped()["dawnbench"]
ENTRY_FIELDS = ("version", "framework", "model", "hardware", "timestamp")
PERSONAL_FIELDS = ("author", "authorEmail")
TRAIN_SAMPLES = {"CIFAR10": 50_000, "ImageNet": 1_281_167, "SQuAD": None}  # by the task's folder
EXTENSION = re.compile(r"\.\w+(?:\.(?:gz|bz2|xz|zst))?$")


def recognises(log: LogFile) -> bool:
    if looks_like_json(log):
        return all(f'"{name}"' in log.head_text for name in ENTRY_FIELDS)
    return fits(TABLE, log)


def read(log: LogFile) -> Reading:
    entry = EXTENSION.sub("", log.location)
    return _description(log, entry) if looks_like_json(log) else _progress(log, entry)


def _progress(log: LogFile, entry: str) -> Reading:
    reading = read_columns(TABLE, log)
    task = next((folder for folder in reversed(log.folder.split("/")[-2:]) if folder in TRAIN_SAMPLES), None)
    for segment in reading.segments:
        segment.key = entry
        segment.facts.offer(name=posixpath.basename(entry), resumed=False, dataset=task, experiment=task)
        segment.facts.offer(train_samples=TRAIN_SAMPLES.get(task or ""))
    return reading


def _description(log: LogFile, entry: str) -> Reading:
    document = json_document(log)
    fields = document.value if document else None
    if not isinstance(fields, dict) or not all(isinstance(fields.get(name), str) for name in ENTRY_FIELDS):
        return Reading()
    if not re.fullmatch(r"v\d+\.\d+", fields["version"]):
        return Reading()
    facts = describe_machines(fields["hardware"])
    facts.offer(model=fields["model"], usd_per_hour=fields.get("costPerHour"), dated_at=fields["timestamp"])
    parameters = flatten_parameters({name: value for name, value in fields.items() if name not in PERSONAL_FIELDS})
    return Reading(sidecars=[Sidecar(facts, parameters, key=entry)])


FORMAT = Format("dawnbench", Tier.STRUCTURED, recognises, read)
