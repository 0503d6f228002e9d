"""LLaMA-Factory's `trainer_log.jsonl`: the Trainer's records, with a clock."""

from typing import Any

from trainhouse.formats.json_files.record_columns import Records, as_number
from trainhouse.formats.json_files.trainer_records import trainer_tellings
from trainhouse.formats.reading.durations import duration_seconds
from trainhouse.formats.reading.format import Format, Tier
from trainhouse.formats.reading.json_document import json_document, looks_like_json
from trainhouse.formats.reading.logfile import LogFile
from trainhouse.records import Reading

PROGRESS = ("current_steps", "total_steps", "percentage", "remaining_time")
ZERO_WHEN_NOT_MEASURED = ("throughput", "total_tokens")


def recognises(log: LogFile) -> bool:
    return looks_like_json(log) and all(f'"{key}"' in log.head_text for key in PROGRESS)


def read(log: LogFile) -> Reading:
    document = json_document(log)
    if not document:
        return Reading()
    logged = document.objects
    records = Records.from_dicts(list(map(_as_trainer_record, logged)), document.lines_of_records)
    if "step" not in records.columns or not {"loss", "eval_loss"} & records.columns.keys():
        return Reading()  # a prediction job writes only its progress
    planned = records.last("total_steps")
    return document.reading(trainer_tellings(records.without(*PROGRESS), planned))


def _as_trainer_record(logged: dict[str, Any]) -> dict[str, Any]:
    record = {key: value for key, value in logged.items() if key not in ZERO_WHEN_NOT_MEASURED or as_number(value)}
    return record | {"step": logged.get("current_steps"), "elapsed_time": duration_seconds(logged.get("elapsed_time"))}


FORMAT = Format("llama_factory", Tier.STRUCTURED, recognises, read)
