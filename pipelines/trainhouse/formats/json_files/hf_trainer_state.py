"""Hugging Face `trainer_state.json`, of a finished run or a checkpoint, and a `log_history` saved on its own."""

import re
from typing import Any

from pydantic_core import from_json

from trainhouse import limits
from trainhouse.formats.json_files.indented_records import read_indented_records
from trainhouse.formats.json_files.record_columns import Records, as_number
from trainhouse.formats.json_files.trainer_records import is_trainer_history, trainer_segments
from trainhouse.formats.reading.format import Format, Tier
from trainhouse.formats.reading.json_document import json_document, long_json_lines, looks_like_json, with_keys
from trainhouse.formats.reading.logfile import LogFile
from trainhouse.formats.reading.parameters import flatten_parameters
from trainhouse.formats.reading.record_blocks import Record, RecordBlocks, by_block
from trainhouse.records import Reading, Segment

SIGNS = ("log_history", "eval_runtime", "train_runtime", "learning_rate")
HAS_SIGN = with_keys("|".join(SIGNS))
INDENTED_HISTORY = re.compile(rb'\n( +)"log_history": \[\r?\n')
FAST_PATH_BYTES = limits.MIB // 4  # below this, starting the CSV parser costs more than it saves
SETTINGS = ("max_steps", "num_train_epochs", "train_batch_size", "logging_steps", "eval_steps", "save_steps")


def read(log: LogFile) -> Reading:
    if log.size > FAST_PATH_BYTES and (parts := _read_indented(log)):
        return Reading(_segments(*parts))
    if (long := long_json_lines(log)) and not holds_trainer_history(long.value):
        return Reading()
    document = json_document(log)
    if not document:
        return Reading()
    state = document.value
    if isinstance(state, list):
        records = Records.from_json(document)
        return document.reading(Reading(trainer_segments(records) if is_trainer_history(records) else []))
    if not isinstance(state.get("log_history"), list) or "global_step" not in state:
        return Reading()
    return document.reading(Reading(_segments(state, Records.from_json(document, "log_history"))))


def holds_trainer_history(records: RecordBlocks) -> bool:
    """Asked of a block at a time, so that other JSON lines are never held whole."""
    return any(by_block(records, _is_trainer_block))


def _is_trainer_block(block: list[Record]) -> bool:
    has_sign = not set().union(*block).isdisjoint(SIGNS)
    return has_sign and is_trainer_history(Records.from_dicts(block, range(len(block))))


def _read_indented(log: LogFile) -> tuple[dict[str, Any], Records] | None:
    """The state without its history, and the history, of a file that is as the Trainer wrote it."""
    opening = INDENTED_HISTORY.search(log.head)
    if not opening:
        return None
    content = log.content()
    end = content.rfind(b"\n" + opening[1] + b"]", opening.end()) + 1
    rest = content[: opening.end()] + content[end:]
    if len(rest) > limits.MAX_LINE_BYTES or rest.count(b"[") + rest.count(b"{") > limits.MAX_NESTING:
        return None  # it may be past a limit, which the general parser checks
    try:
        state = from_json(rest) if end else None
    except ValueError:
        return None
    if not isinstance(state, dict) or "global_step" not in state or state.get("log_history") != []:
        return None
    records = read_indented_records(content, opening.end(), end)
    return (state, records) if records else None


def _segments(state: dict[str, Any], records: Records) -> list[Segment]:
    segments = trainer_segments(records, as_number(state.get("max_steps")), as_number(state.get("num_train_epochs")))
    settings = {name: state[name] for name in (*SETTINGS, "trial_params") if state.get(name) is not None}
    for segment in segments:
        segment.parameters = flatten_parameters(settings)
        segment.facts.offer(name=state.get("trial_name"))
    if segments and _has_ended(state):
        segments[-1].facts.offer(status="finished")
    return segments


def _has_ended(state: dict[str, Any]) -> bool:
    """A run's last checkpoint has no summary, and its last steps may be in no record."""
    callbacks = state.get("stateful_callbacks")
    flags = flatten_parameters(callbacks) if isinstance(callbacks, dict) else {}
    was_stopped = flags.get("TrainerControl.args.should_training_stop") == "true"
    return was_stopped or state["global_step"] == state.get("max_steps")


FORMAT = Format("hf_trainer_state", Tier.STRUCTURED, lambda log: looks_like_json(log) and HAS_SIGN(log), read)
