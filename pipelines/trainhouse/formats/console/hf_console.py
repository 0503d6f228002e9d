"""Console output of the Hugging Face Trainer and the tools built on it: the dictionaries it prints at each log step.

What the records mean is shared with trainer_state.json. Steps and times come from the training bar where they can.
"""

import re
from dataclasses import replace
from itertools import pairwise

import numpy as np
import polars as pl

from trainhouse.formats.console import trainer_bars
from trainhouse.formats.json_files.record_columns import Mask, Records
from trainhouse.formats.json_files.trainer_records import SUMMARY_KEYS, trainer_telling
from trainhouse.formats.reading.console_text import NUMBER
from trainhouse.formats.reading.curves import LINE, TIMESTAMP, floats
from trainhouse.formats.reading.fields import labelled_numbers, with_plain_labels
from trainhouse.formats.reading.format import Format, Tier
from trainhouse.formats.reading.logfile import LogFile
from trainhouse.formats.reading.transcript import Remarks, Transcript, having
from trainhouse.records import Floats, Reading, Telling

SIGNATURE = re.compile(
    r"""\{(?:['"]loss['"]: .*['"](?:learning_rate|grad_norm)['"]: .*['"]epoch['"]: """
    r"""|.*'loss': .*'learning_rate': .*'epoch': '?\d+\.|'eval_loss': .*'epoch': |.*'(?:eval|train)_\w*runtime': )"""
)
RECORD = r"""\{['"].*(?:['"]epoch['"]: |_runtime['"]: |['"]learning_rate['"]: ).*\}"""
MEASURED = r"""['"](?:loss|eval_[^'"]*|[^'"]*_runtime|learning_rate)['"]: """
SETTINGS = r"""['"](?:output_dir|num_train_epochs|(?:per_device_)?(?:train_|eval_)?batch_size|eval_steps)['"]: """
CLOSING_METRIC = rf"^((?:eval|test|predict)_[A-Za-z0-9_/@.-]+) += +({NUMBER})$"  # under `***** eval metrics *****`
REWRITES = (
    ('"', "'"),
    (r"(?:tensor|np\.float[0-9]+|array)\(([^,()\[]+)[^()]*\)", "$1"),
    (r"'global_step/max_steps': '([0-9]+)/[0-9]+'", "'step': $1"),  # ms-swift
)
PAIR = rf"'[^':=|]+': '?{NUMBER}'?[,}}]"
NESTING = re.compile(r"'([^']*)': (\{|[^,{}]*)|\}")
BANNER = r"^\*+ Running training \*+"
REMARKS = rf"{BANNER}|^(?:Num [Ee]|Total (?:train b|optimization s|batch s|steps)|Continuing training from global)"
TEXT_HASH = "_text_hash"


def recognises(log: LogFile) -> bool:
    sample = log.console.sample
    return "* Running training *" in sample or ("{" in sample and bool(SIGNATURE.search(sample)))


def read(log: LogFile) -> Reading:
    extracts = {"records": _records, "closing": _closing_metrics, "bars": trainer_bars.drawings}
    transcript = Transcript.scan(log.console, extracts, REMARKS)
    if transcript.tables["records"].is_empty():
        return Reading()
    frame = _without_other_nodes(with_plain_labels(transcript.tables["records"])[0])
    starts = _launch_starts(frame, transcript.lines_of(BANNER))
    launches = [frame[start:end] for start, end in pairwise([*starts, len(frame)])]
    edges = [0, *(launch[LINE][-1] for launch in launches[:-1])]
    ends = [*(launch[LINE][0] for launch in launches[1:]), np.inf]
    tellings = []
    for launch, after, before in zip(launches, edges, ends, strict=True):
        bars, closing = (_between(transcript.tables[name], after, before) for name in ("bars", "closing"))
        remarks = transcript.remarks_between(after, launch[LINE][0], before)
        tellings.append(_telling(launch, bars, closing, remarks))
        banners = [line for line in transcript.lines_of(BANNER) if after < line < launch[LINE][0]]
        tellings[-1].first_line = max(banners, default=tellings[-1].first_line)
    return transcript.reading([telling for telling in tellings if telling.curves])


def _between(table: pl.DataFrame, after: float, before: float) -> pl.DataFrame:
    return table[slice(*np.searchsorted(floats(table[LINE]), [after + 1, before]).tolist())]


def _records(rows: pl.DataFrame) -> pl.DataFrame:
    rows = having(having(rows, RECORD), MEASURED)
    text = pl.col("text").str.extract(RECORD, 0)
    for pattern, replacement in REWRITES:
        text = text.str.replace_all(pattern, replacement)
    rows = rows.lazy().filter(~pl.col("text").str.contains(SETTINGS)).with_columns(text).collect()
    if len(nested := rows["text"].str.contains(": {", literal=True).arg_true()):
        rows = rows.with_columns(rows["text"].scatter(nested, [_flattened(text) for text in rows["text"][nested]]))
    fields = pl.col("text").str.extract_all(PAIR).list.join("").str.replace_many(["'", "}", ","], ["", "|", "|"])
    numbers = labelled_numbers(rows.lazy().with_columns(fields).collect())
    return numbers.with_columns(rows["text"].hash().alias(TEXT_HASH))


def _flattened(text: str) -> str:
    """`{'eval_f1': {'f1': 0.5}}` becomes `'eval_f1/f1': 0.5,`."""
    path: list[str] = []
    pairs = []
    for key, value in NESTING.findall(text):
        if value == "{":
            path.append(key)
        elif not key:
            del path[-1:]
        else:
            pairs.append(f"'{'/'.join([*path, key])}': {value},")
    return " ".join(pairs)


def _closing_metrics(rows: pl.DataFrame) -> pl.DataFrame:
    rows = having(rows, CLOSING_METRIC)
    return labelled_numbers(rows.with_columns(pl.col("text").str.replace(" +=", ":")) if len(rows) else rows)


def _without_other_nodes(frame: pl.DataFrame) -> pl.DataFrame:
    """Each machine or handler may print every record. A stuck run also repeats itself, but not from the start."""
    repeats = frame[TEXT_HASH].rle().struct.field("len")
    if repeats[0] > 1 and repeats.median() == repeats[0]:
        frame = frame.filter(frame[TEXT_HASH].ne_missing(frame[TEXT_HASH].shift()))
    return frame.drop(TEXT_HASH)


def _has(frame: pl.DataFrame, *keys: str) -> Mask:
    present = [frame[key].is_not_null().to_numpy() for key in keys if key in frame.columns]
    return np.logical_or.reduce([np.zeros(len(frame), np.bool_), *present])  # type: ignore[no-any-return]


def _dense(frame: pl.DataFrame, key: str) -> Floats:
    return floats(frame[key]) if key in frame.columns else np.full(len(frame), np.nan)


def _is_summary(frame: pl.DataFrame) -> Mask:
    """An evaluation on the training set has a summary's keys and further metrics."""
    metrics = [key for key in frame.columns if key.startswith("train_") and key not in {*SUMMARY_KEYS, "train_loss"}]
    return _has(frame, "train_runtime") & ~_has(frame, "loss", *metrics)


def _launch_starts(frame: pl.DataFrame, banners: list[int]) -> list[int]:
    starts = {0, *np.searchsorted(floats(frame[LINE]), banners).tolist()}
    for key in ("epoch", "step"):
        counter = _dense(frame, key)
        counted = np.flatnonzero(~np.isnan(counter))
        starts.update(counted[1:][np.diff(counter[counted]) < 0].tolist())
    is_summary = _is_summary(frame)
    trained = np.flatnonzero(_has(frame, "loss") | is_summary)
    for summary, following in zip(
        trained[:-1][is_summary[trained[:-1]]], trained[1:][is_summary[trained[:-1]]], strict=True
    ):
        if not any(summary < start <= following for start in starts):
            starts.add(int(following))
    return sorted(starts - {len(frame)})


def _telling(frame: pl.DataFrame, bars: pl.DataFrame, closing: pl.DataFrame, remarks: Remarks) -> Telling:
    lines, is_summary = floats(frame[LINE]), _is_summary(frame)
    planned_steps: float | None = remarks.number(r"Total (?:optimization )?steps = (\d[\d,]*)")
    planned_epochs = remarks.number(r"Num Epochs = (\d[\d,]*)")
    samples = remarks.number(r"Num examples = (\d[\d,]*)(?=.*\nNum Epochs|.*Num Epochs)")
    batch = remarks.number(r"Total (?:train )?batch size[^=]*= (\d[\d,]*)")
    bar = trainer_bars.training_bar(bars, lines[0], lines[-1], planned_steps)
    planned_steps = planned_steps or (bar.total if bar else None)
    per_epoch = _steps_per_epoch(frame, bar, planned_steps, planned_epochs, samples and batch and samples / batch)
    frame = _with_steps(frame, bar, per_epoch)
    if is_summary.any() and len(closing := closing.filter(pl.col(LINE) > lines[-1])):
        frame = pl.concat([frame, with_plain_labels(closing)[0]], how="diagonal_relaxed")

    telling = trainer_telling(Records.from_frame(frame.drop(TIMESTAMP, strict=False)), planned_steps, planned_epochs)
    if TIMESTAMP in frame.columns and frame[TIMESTAMP].count():
        for curve in telling.curves:
            rows = np.searchsorted(floats(frame[LINE]), floats(curve.at.lines))
            curve.at = replace(curve.at, timestamps=floats(frame[TIMESTAMP])[rows])
    telling.facts.offer(
        train_samples=samples,
        batch_size=batch,
        wall_seconds=bar and bar.seconds[-1],
        resumed=True if remarks.number(r"Continuing training from global step (\d+)") else None,
    )
    return telling


def _steps_per_epoch(
    frame: pl.DataFrame,
    bar: trainer_bars.TrainingBar | None,
    steps: float | None,
    epochs: float | None,
    batches: float | None,
) -> float | None:
    """`Num Epochs` is rounded up when the plan is in steps, so it must agree with the batches in an epoch."""
    if steps and epochs and batches and abs(steps / epochs - batches) < 1:
        return steps / epochs
    closing_epochs = _dense(frame, "epoch")[_is_summary(frame)]
    if (
        bar
        and bar.done[-1] == bar.total
        and len(closing_epochs)
        and closing_epochs[0] >= 1
        and closing_epochs[0] % 1 == 0
    ):
        return bar.total / float(closing_epochs[0])
    return None


def _with_steps(frame: pl.DataFrame, bar: trainer_bars.TrainingBar | None, per_epoch: float | None) -> pl.DataFrame:
    epochs, is_loss = _dense(frame, "epoch"), _has(frame, "loss")
    from_bar = bar and trainer_bars.steps_and_seconds(bar, floats(frame[LINE]), epochs, is_loss)
    if from_bar and not _has(frame, "elapsed_time").any():
        is_history = np.cumsum(_is_summary(frame)) == 0
        frame = frame.with_columns(elapsed_time=pl.Series(np.where(is_history, from_bar[1], np.nan)).fill_nan(None))
    if _has(frame, "step").any():
        return frame
    steps = trainer_bars.steps_from_epochs(epochs, is_loss, per_epoch) if per_epoch else None
    if from_bar and (steps is None or np.any(np.abs(steps - from_bar[0]) > 0.02 * steps.max() + 2)):
        steps = from_bar[0]
    return frame if steps is None else frame.with_columns(step=steps)


FORMAT = Format("hf_console", Tier.CONSOLE, recognises, read)
