"""Console output of Keras 1, 2 and 3 `fit`, with progress bars (verbose 1) or one line an epoch (verbose 2).

Epoch 2/30
313/313 [==============================] - 13s 39ms/step - loss: 0.2732 - val_loss: 0.2288
313/313 ━━━━━━━━━━━━━━━━━━━━ 13s 39ms/step - loss: 0.2732 - val_loss: 0.2288
313/313 - 13s - loss: 0.2732 - val_loss: 0.2288 - 13s/epoch - 39ms/step
"""

import re
from dataclasses import replace
from itertools import pairwise

import numpy as np
import polars as pl

from trainhouse.formats.console.keras_epochs import EPOCH_HEADER, FINAL_LINE, KERAS3_BAR, Epoch, FinalLine, epochs_in
from trainhouse.formats.declared.reader import shipped, with_facts
from trainhouse.formats.json_files.record_columns import Records
from trainhouse.formats.reading.curves import LINE, curves_from_frame, floats
from trainhouse.formats.reading.format import Format, Tier
from trainhouse.formats.reading.json_document import looks_like_json
from trainhouse.formats.reading.last_record import WholeRows
from trainhouse.formats.reading.logfile import LogFile
from trainhouse.formats.text.closing import add_closing_totals
from trainhouse.interpret.segments import interpret
from trainhouse.interpret.statements import Context
from trainhouse.records import NO_ROLE, Curve, Reading

(KERAS,) = shipped()["keras_console"]
PROGRESS = r"^Epoch +([0-9]+)/[0-9]"
BAR = re.compile(rf"/(?<=\d/)\d+ (?:\[[=>.]+\] - |{KERAS3_BAR})")


def recognises(log: LogFile) -> bool:
    sample = log.console.sample
    if "loss: " not in sample or looks_like_json(log):  # a notebook has its own reader
        return False
    if BAR.search(sample):
        return True
    return bool(re.search(EPOCH_HEADER, sample, re.MULTILINE) and re.search(FINAL_LINE, sample, re.MULTILINE))


def read(log: LogFile) -> Reading:
    whole = WholeRows(log.console)
    epochs = epochs_in(whole)
    lines = floats([epoch.finals[0].line for epoch in epochs])
    counts = pl.DataFrame(list(map(_counts, epochs)), infer_schema_length=None)
    at = {column.name: floats(column) for column in counts}
    at["row"] = lines + np.linspace(0, 1, len(lines), endpoint=False)  # carriage returns leave several on one line
    statements = Records.from_dicts(list(map(_figures, epochs)), lines).statements(at, KERAS.definition, "epoch")
    # A fit of one epoch on other data is no turn of the same loop.
    starts = [b.line for a, b in pairwise(epochs) if b.planned == 1 and a.finals[0].total != b.finals[0].total]
    starts += log.console.matching(KERAS.start or "")["line"].to_list()
    segments = interpret(statements, Context(KERAS, start_rows=sorted(starts)))
    for segment in segments:
        start, end = np.searchsorted(lines, [segment.first_line or 0, (segment.last_line or 0) + 1])
        first, last = epochs[start], epochs[end - 1]
        segment.curves += _evaluation_curves(last.finals[1:])
        segment.first_line, segment.last_line = first.line, last.finals[-1].line
        segment.facts.offer(train_samples=first.train_samples)
    add_closing_totals(log.console, segments)
    return with_facts(KERAS, log, whole.reading(segments))


def _counts(epoch: Epoch) -> dict[str, float | None]:
    final = epoch.finals[0]
    return {
        "timestamp": final.timestamp,
        "epoch": epoch.number,
        "epoch_total": epoch.planned if epoch.planned > 1 else None,  # a loop may call `fit` for each epoch
        "epoch_steps": None if epoch.train_samples else final.steps,
    }


def _figures(epoch: Epoch) -> dict[str, float | None]:
    final = epoch.finals[0]
    step_time = None if epoch.train_samples else final.unit_seconds
    return {**final.metrics, "epoch time": final.exact_seconds, "time per step": step_time}


def _evaluation_curves(evaluations: list[FinalLine]) -> list[Curve]:
    """`evaluate` does not say which data it ran on, so its figures take no role."""
    frame = pl.DataFrame([{LINE: final.line, **final.metrics} for final in evaluations], infer_schema_length=None)
    return [replace(curve, label=f"evaluate {curve.label}", role=NO_ROLE) for curve in curves_from_frame(frame, "run")]


FORMAT = Format("keras_console", Tier.CONSOLE, recognises, read, progress=PROGRESS)
