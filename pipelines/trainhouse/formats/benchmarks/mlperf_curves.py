"""The curves of one MLPerf run. Every benchmark logs its quality as `eval_accuracy`, whatever it measures."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from trainhouse.formats.benchmarks.mlperf_records import Record
from trainhouse.formats.json_files.record_columns import as_number
from trainhouse.formats.reading.curves import floats, known
from trainhouse.records import NO_ROLE, Curve, Finding, Floats, Grain, Positions

QUALITY = "eval_accuracy"
# From the targets in mlperf_logging's compliance rules. The other benchmarks' quality runs from 0 to 1, best last.
LOSS = ("a loss", {"role": "val_loss", "higher_is_better": False, "priority": 1})
NOT_AN_ACCURACY: dict[str, tuple[str, dict[str, Any]]] = {
    "llama|gpt|deepseek|flux": LOSS,
    "rnnt": ("a word error rate", {"role": NO_ROLE, "higher_is_better": False}),
    "cosmoflow|oc20": ("a mean absolute error", {"role": NO_ROLE, "higher_is_better": False}),
    "gnmt|transformer": ("a BLEU score", {"role": NO_ROLE, "higher_is_better": True}),
}
SAMPLES_AS_EPOCHS = re.compile("bert|llama|gpt|stable_diffusion|flux|deepseek")  # `epoch_num` counts samples or tokens
MEASURED = re.compile(r"(?:train|eval|val|test)_\w*(?:accuracy|loss|error)|throughput|learning_rate|lr")
MASK_SCORES = ("BBOX", "SEGM")
Points = list[tuple[Record, float]]


def run_curves(records: list[Record], benchmark: str, batch_size: float | None) -> tuple[list[Curve], list[Finding]]:
    points: dict[str, Points] = defaultdict(list)
    seen = set()
    for record in records:
        for label, value in _measures(record):
            # Each rank, or a second log handler, may repeat a record.
            identity = (label, value, repr(record.metadata) if record.metadata else record.seconds)
            if identity not in seen:
                seen.add(identity)
                points[label].append((record, value))
    curves = [_curve(label, found, benchmark, batch_size) for label, found in points.items()]
    findings = []
    for index, curve in enumerate(curves):
        if curve.label == QUALITY and (meaning := _meaning(benchmark)):
            curves[index] = replace(curve, mislabelled=True, **meaning[1])
            message = f"`{QUALITY}` is {meaning[0]} in the {benchmark} benchmark, not an accuracy."
            findings.append(Finding("label_mismatch", message, points[QUALITY][0][0].line, "info"))
    return curves, findings


def is_measure(record: Record) -> bool:
    return record.key == "tracked_stats" or bool(MEASURED.fullmatch(record.key))


def _meaning(benchmark: str) -> tuple[str, dict[str, Any]] | None:
    return next((meaning for names, meaning in NOT_AN_ACCURACY.items() if re.match(names, benchmark)), None)


def _measures(record: Record) -> Iterator[tuple[str, float]]:
    if not is_measure(record):
        return
    if isinstance(record.value, dict):
        # `tracked_stats`, or Mask R-CNN's two scores, which some submitters wrap once more.
        named = inner if isinstance(inner := record.value.get("accuracy"), dict) else record.value
    elif record.key == QUALITY and isinstance(record.value, list) and len(record.value) == len(MASK_SCORES):
        named = dict(zip(MASK_SCORES, record.value, strict=True))
    else:
        named = {"lr": record.metadata.get("lr"), str(record.metadata.get("metric") or record.key): record.value}
    for label, value in named.items():
        if (number := as_number(value)) is not None:
            yield label, number


def _curve(label: str, points: Points, benchmark: str, batch_size: float | None) -> Curve:
    records = [record for record, _ in points]

    def stated(*names: str) -> Floats:
        return floats([record.number(*names) for record in records])

    logged, samples, steps = stated("epoch_num"), stated("samples_count"), stated("step_num")
    if SAMPLES_AS_EPOCHS.match(benchmark):
        if benchmark == "bert" and batch_size and (logged >= batch_size).all():
            samples = logged
        logged = np.full(len(records), np.nan)
    if batch_size:
        steps = np.where(np.isnan(samples), steps, np.round(samples / batch_size))
    is_per_epoch = bool((logged % 1 == 0).all() and (np.diff(logged) > 0).all())
    grain: Grain = "epoch" if is_per_epoch else "step"
    # A whole epoch number on several points says in which epoch they lie, not how far into it.
    is_exact = is_per_epoch or bool((logged % 1 > 0).any())
    at = Positions(
        lines=floats([record.line for record in records]),
        steps=known(steps),
        epochs=logged + (is_per_epoch and logged[0] == 0) if is_exact else None,
        logged_epochs=known(logged),
        timestamps=floats([record.seconds for record in records]),
    )
    curve = Curve(label, grain, floats([value for _, value in points]), at)
    if records[0].key == "tracked_stats" and len(records) == 1:
        curve.grain = "run"  # the time of a start-up phase, or a mean over the run
    if records[0].key == QUALITY:
        curve.split, curve.priority = "validation", 1
        curve.higher_is_better = None if label == QUALITY else label.upper() != "FID"
    return curve
