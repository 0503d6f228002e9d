"""LLaMA-Factory's `trainer_log.jsonl`: the Trainer's records, with a clock."""

from typing import Any

import numpy as np

from trainhouse.formats.json_files.record_columns import Records, as_number
from trainhouse.formats.json_files.trainer_records import trainer_segments
from trainhouse.formats.reading.durations import duration_seconds
from trainhouse.formats.reading.json_document import JsonDocument, json_format, with_keys
from trainhouse.formats.reading.logfile import LogFile
from trainhouse.records import Reading

PROGRESS = ("current_steps", "total_steps", "percentage", "remaining_time")
ZERO_WHEN_NOT_MEASURED = ("throughput", "total_tokens")


def read(document: JsonDocument, log: LogFile) -> Reading:
    records = Records.from_dicts(list(map(_as_trainer_record, document.objects)), document.lines_of_records)
    if "step" not in records.columns or not {"loss", "eval_loss"} & records.columns.keys():
        return Reading()  # a prediction job writes only its progress
    # The record that ends training has no loss. In early versions an evaluation after it counts its own steps.
    rows, losses = np.arange(records.count), records.columns.get("loss")
    ends = (rows > (losses.rows[-1] if losses else np.inf)) & records.has("step") & ~records.has("eval_loss")
    end = int(rows[ends].min(initial=rows[-1])) + 1
    plan = records.between(0, end).last("total_steps")
    return Reading(trainer_segments(records.without(*PROGRESS), plan, ends=rows >= end))


def _as_trainer_record(logged: dict[str, Any]) -> dict[str, Any]:
    record = {key: value for key, value in logged.items() if key not in ZERO_WHEN_NOT_MEASURED or as_number(value)}
    return record | {"step": logged.get("current_steps"), "elapsed_time": duration_seconds(logged.get("elapsed_time"))}


FORMAT = json_format("llama_factory", with_keys(*PROGRESS), read)
