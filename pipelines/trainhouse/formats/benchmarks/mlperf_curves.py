"""The figures of one MLPerf run. Every benchmark logs its quality as `eval_accuracy`, whatever it measures."""

import re
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from trainhouse.formats.benchmarks.mlperf_records import Record
from trainhouse.formats.json_files.record_columns import as_number
from trainhouse.formats.reading.curves import floats
from trainhouse.interpret.fields import measures_of
from trainhouse.interpret.segments import interpret
from trainhouse.interpret.statements import Context, Field, Mark, Statement
from trainhouse.records import NO_ROLE, Finding, Grain, Segment
from trainhouse.settings.formats import FieldDefinition

QUALITY = "eval_accuracy"
# From the targets in mlperf_logging's compliance rules. The other benchmarks' quality runs from 0 to 1, best last.
NOT_AN_ACCURACY = {
    "llama|gpt|deepseek|flux": ("a loss", "val_loss", False),
    "rnnt": ("a word error rate", NO_ROLE, False),
    "cosmoflow|oc20": ("a mean absolute error", NO_ROLE, False),
    "gnmt|transformer": ("a BLEU score", NO_ROLE, True),
}
SAMPLES_AS_EPOCHS = re.compile("bert|llama|gpt|stable_diffusion|flux|deepseek")  # `epoch_num` counts samples or tokens
MEASURED = re.compile(r"(?:train|eval|val|test)_\w*(?:accuracy|loss|error)|throughput|learning_rate|lr")
MASK_SCORES = ("BBOX", "SEGM")
Points = list[tuple[Record, float]]


def measured_run(records: list[Record], benchmark: str, batch_size: float | None) -> Segment:
    points: dict[str, dict[object, tuple[Record, float]]] = defaultdict(dict)
    for record in filter(is_measure, records):
        for label, value in _measures(record):
            # Each rank, or a second log handler, may repeat a record.
            points[label].setdefault((value, repr(record.metadata or record.seconds)), (record, value))
    statements = [_statement(label, list(found.values()), benchmark, batch_size) for label, found in points.items()]
    # Each record states its own place, and says nothing of another key's.
    context = Context(is_training=True, is_one_launch=True)
    segment = Segment([curve for one in statements for part in interpret([one], context) for curve in part.curves])
    meaning = next((meaning for names, meaning in NOT_AN_ACCURACY.items() if re.match(names, benchmark)), None)
    for curve in segment.curves:
        if meaning and curve.label == QUALITY and curve.at.lines is not None:
            curve.mislabelled, (what, curve.role, curve.higher_is_better) = True, meaning
            message = f"`{QUALITY}` is {what} in the {benchmark} benchmark, not an accuracy."
            segment.findings.append(Finding("label_mismatch", message, int(curve.at.lines[0]), "info"))
    return segment


def is_measure(record: Record) -> bool:
    return record.key == "tracked_stats" or bool(MEASURED.fullmatch(record.key))


def _measures(record: Record) -> Iterator[tuple[str, float]]:
    if isinstance(record.value, dict):
        # `tracked_stats`, or Mask R-CNN's two scores, which some submitters wrap once more.
        named = inner if isinstance(inner := record.value.get("accuracy"), dict) else record.value
    elif record.key == QUALITY and isinstance(record.value, list) and len(record.value) == len(MASK_SCORES):
        named = dict(zip(MASK_SCORES, record.value, strict=True))
    else:
        named = {"lr": record.metadata.get("lr"), str(record.metadata.get("metric") or record.key): record.value}
    return ((label, number) for label, value in named.items() if (number := as_number(value)) is not None)


def _statement(label: str, points: Points, benchmark: str, batch_size: float | None) -> Statement:
    records, values = zip(*points, strict=True)
    epochs, samples, steps = (
        floats([as_number(record.metadata.get(name)) for record in records])
        for name in ("epoch_num", "samples_count", "step_num")
    )
    if batch_size:
        samples = epochs if benchmark == "bert" and (epochs >= batch_size).all() else samples
        steps = np.where(np.isnan(samples), steps, np.round(samples / batch_size))
    counters = {"step": steps} if SAMPLES_AS_EPOCHS.match(benchmark) else {"step": steps, "epoch": epochs}
    lines, times = floats([record.line for record in records]), floats([record.seconds for record in records])
    columns = {"row": lines, "line": lines, "timestamp": times}
    columns |= {name: counts for name, counts in counters.items() if np.isfinite(counts).all()}
    definition = FieldDefinition(timer="none")  # the run's time is the benchmark's
    if records[0].key == QUALITY:
        is_higher = None if label == QUALITY else label.upper() != "FID"
        definition = FieldDefinition(split="validation", priority=1, higher_is_better=is_higher)
    grain: Grain | None = None if "epoch" in columns else "step"
    if records[0].key == "tracked_stats" and len(records) == 1:
        grain = "run"  # the time of a start-up phase, or a mean over the run
    measures = measures_of([Field(label, floats(values), definition=definition)])
    return Statement(columns, measures, marks=Mark.KEYED, defined_grain=grain)
