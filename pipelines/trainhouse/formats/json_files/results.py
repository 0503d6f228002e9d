"""A script's own file of final scores, such as `metrics.json`. It adds to the run that it lies beside."""

import re

from trainhouse import limits
from trainhouse.formats.inferred import json_history
from trainhouse.formats.json_files.closing_results import closing_results
from trainhouse.formats.json_files.stated_dates import stated_date
from trainhouse.formats.reading.format import Format, Tier
from trainhouse.formats.reading.json_document import JsonDocument, json_document
from trainhouse.formats.reading.logfile import LogFile
from trainhouse.interpret.splits import split_of_path
from trainhouse.records import Reading, Sidecar
from trainhouse.vocabulary import kinds, words

MOST_BYTES = limits.MIB // 16
SCORE = re.compile(r'(?i)(?:acc|loss|f1|auc|iou|dice|map|rmse|mae|mse|bleu|psnr|perplexity)[^"]*": *-?\d+\.\d')
AVERAGES = ("macro", "micro", "weighted", "balanced", "50", "95", "5", "10", "20")
OF_A_CHECKPOINT = re.compile(r"(?i)(?:epoch|step|iter|checkpoint)\D?\d")


def recognises(log: LogFile) -> bool:
    is_object = log.size < MOST_BYTES and log.head_text.lstrip().startswith("{")
    return is_object and bool(SCORE.search(log.head_text)) and not OF_A_CHECKPOINT.search(log.name)


def read(log: LogFile) -> Reading:
    document = json_document(log)
    if not document or not isinstance(document.value, dict):
        return Reading()
    sidecar = Sidecar(folder=log.folder)
    sidecar.facts.note("results", None, is_inferred=True, dated_at=stated_date(document.value))
    return Reading(sidecars=[sidecar]) if add_results(sidecar, document, log.name) else Reading()


def add_results(sidecar: Sidecar, document: JsonDocument, file_name: str) -> bool:
    """Whether there are any. A setting such as `target_accuracy` or `loss_alpha` is none."""
    split = split_of_path(file_name)
    results = closing_results(document, (), None if split == "train" else split)
    sidecar.curves = [curve for curve in results if _is_plain_result(curve.label)]
    for key, value in document.value.items() if sidecar.curves else ():
        if (time := json_history.whole_time(key, value)) and (time[0] == "train" or "total" in kinds(key, "mark")):
            sidecar.facts.note("stated total", int(document.line(key)), is_inferred=True, wall_seconds=time[1])
    return bool(sidecar.curves)


def _is_plain_result(label: str) -> bool:
    return bool(kinds(label, "quantity")) and all(word.group or word.text in AVERAGES for word in words(label))


FORMAT = Format("results", Tier.INFERRED, recognises, read)
