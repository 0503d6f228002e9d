"""What Hugging Face Trainer log records define, wherever they were written. declared/trainer.toml has their keys."""

import re
from collections.abc import Collection
from functools import partial
from itertools import pairwise

import numpy as np

from trainhouse import limits
from trainhouse.formats.declared.reader import shipped
from trainhouse.formats.json_files.record_columns import Records
from trainhouse.formats.json_files.trainer_summary import apply_summary
from trainhouse.formats.reading.curves import TIMESTAMP
from trainhouse.interpret.motion import Mask
from trainhouse.interpret.segments import interpret
from trainhouse.interpret.statements import Context
from trainhouse.records import NO_ROLE, Floats, Segment
from trainhouse.settings.formats import UNDEFINED, FieldDefinition
from trainhouse.vocabulary import split_of

(TRAINER,) = shipped()["hf_trainer_state"]
SUMMARY_KEY = re.compile(r"train_(?:runtime|loss|(?:samples|steps|tokens)_per_second)|total_flos")
OF_THE_SUMMARY = FieldDefinition(role=NO_ROLE, timer="none")
PEAK_MEMORY = re.compile(r"(?i)max(?:_mem(?:ory)?)?_allocated\W*gi?b|^vram_allocated$")  # Axolotl, LLaMA-Factory
ENDLESS_EPOCHS = 1e15  # a data set without a length plans sys.maxsize epochs, and `epoch` is then the share of steps


def is_trainer_history(records: Records) -> bool:
    """Whether records found outside a state file are the Trainer's, by its timing keys or its fractional epochs."""
    keys = records.columns.keys()
    if not {"step", "epoch"} <= keys:
        return False
    if {"eval_runtime", "eval_samples_per_second"} <= keys or {"train_runtime", "train_samples_per_second"} <= keys:
        return True
    return {"loss", "learning_rate"} <= keys and bool(np.any(np.modf(records.columns["epoch"].values)[0] > 0))


def is_summary(records: Records) -> Mask:
    """An evaluation on the training set has a summary's keys and further metrics."""
    metrics = (key for key in records.columns if re.fullmatch(r"train_\w+", key) and not SUMMARY_KEY.fullmatch(key))
    return records.has("train_runtime") & ~records.has("loss", *metrics)


def trainer_segments(
    records: Records, max_steps: float | None = None, epochs: float | None = None, ends: Mask | None = None
) -> list[Segment]:
    """`max_steps` and `epochs` are the plan. `ends` are the records that close a call of `train`."""
    if epochs and epochs > ENDLESS_EPOCHS:
        records, epochs = records.without("epoch"), None
    ends = _stored_summaries(records) if ends is None else ends
    trained = np.flatnonzero(records.has("loss"))
    following = np.searchsorted(trained, np.flatnonzero(ends), side="right")
    edges = sorted({0, *trained[following[following < len(trained)]].tolist(), records.count})
    segments = []
    for start, stop in pairwise(edges):
        segments += _of_one_call(records.between(start, stop), int(np.append(ends[start:stop], True).argmax()))
    for segment in segments:
        peak = max((curve.values.max() for curve in segment.curves if PEAK_MEMORY.search(curve.label)), default=0)
        segment.facts.offer(peak_memory_bytes=round(peak * limits.GIB) if 0 < peak < 1e6 else None)
        segment.facts.offer(planned_steps=max_steps, planned_epochs=epochs)
        apply_summary(segment)
    return segments


def _stored_summaries(records: Records) -> Mask:
    """An evaluation on the training set may have a summary's keys alone, but never `total_flos`."""
    if (certain := records.has("train_runtime") & records.has("total_flos") & ~records.has("loss")).any():
        return certain
    likely = is_summary(records)
    return likely if np.count_nonzero(likely) == 1 and not records.has("loss")[likely.argmax() :].any() else certain


def _of_one_call(records: Records, end: int) -> list[Segment]:
    """The summary's averages, and an evaluation after it (often of the best checkpoint), are not points of a curve."""
    names = {"step": "step", "at_epoch": "epoch", "logged_epoch": "epoch"}
    at = {name: _counter(records, key, end) for name, key in names.items() if key in records.columns}
    at |= {"timestamp": records.counter(TIMESTAMP)} if TIMESTAMP in records.columns else {}
    at["row"] = np.arange(float(records.count))
    figures = records.without("step", "epoch", TIMESTAMP)
    history, closing = figures.between(0, end), figures.between(end, records.count)
    statements = history.statements({n: c[:end] for n, c in at.items()}, partial(_defined, history.columns), "step")
    statements += closing.statements({n: c[end:] for n, c in at.items()}, partial(_closing, closing.columns), "run")
    return interpret(statements, Context(TRAINER))


def _counter(records: Records, key: str, end: int) -> Floats:
    """An evaluation before training has no epoch yet, and one after it stands where training ended."""
    counts = records.counter(key)
    if (is_unstated := np.isnan(counts)).any():
        counts = np.nan_to_num(counts[np.maximum.accumulate(np.where(is_unstated, 0, np.arange(len(counts))))])
    closing = counts[max(end - 1, 0) :]
    np.maximum.accumulate(closing, out=closing)
    return counts


def _defined(keys: Collection[str], key: str) -> FieldDefinition:
    if key == "train_runtime" and "train_samples_per_second" not in keys:
        return FieldDefinition(timer="cumulative")  # in every record when tokens are counted
    evaluations = [name.removesuffix("_runtime") for name in keys if name.endswith("_runtime")]
    evaluations, prefix = [name for name in evaluations if name != "train"], key.rpartition("_")[0]
    if (definition := TRAINER.definition(key)) is not UNDEFINED or prefix not in evaluations:
        return definition
    # `evaluate` may be given a prefix of the user's own. Of several evaluation sets the first is the main one.
    is_main = prefix == evaluations[0] and key.endswith(("_loss", "_accuracy"))
    return FieldDefinition(priority=int(is_main), split=split_of(key) or "validation")


def _closing(keys: Collection[str], key: str) -> FieldDefinition:
    return OF_THE_SUMMARY if SUMMARY_KEY.fullmatch(key) else _defined(keys, key)
