"""Console output of the Hugging Face Trainer and the tools built on it: the dictionaries it prints at each log step.

What the records mean is shared with trainer_state.json. Steps and times come from the training bar where they can.
"""

import re
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from trainhouse.formats.console import trainer_bars, trainer_dicts
from trainhouse.formats.console.trainer_bars import TrainingBar
from trainhouse.formats.json_files.record_columns import Records
from trainhouse.formats.json_files.trainer_records import is_summary, trainer_segments
from trainhouse.formats.reading.curves import LINE, floats
from trainhouse.formats.reading.format import Format, Tier
from trainhouse.formats.reading.last_record import WholeRows
from trainhouse.formats.reading.launches import from_their_banners
from trainhouse.formats.reading.logfile import LogFile
from trainhouse.formats.reading.remarks import Remark, Remarks, between, remarks_in
from trainhouse.interpret.launches import Progress, restart_rows
from trainhouse.records import Floats, Reading, Segment

SIGNATURE = re.compile(
    r"""\{(?:['"]loss['"]: [^{}]*['"](?:learning_rate|grad_norm)['"]: |'eval_loss': )[^{}]*['"]epoch['"]: """
    r"""|'(?:eval|train)_\w*runtime': |'learning_rate': [^{}]*'epoch': '?\d+\."""
    r"""|\{'loss': [^,]*, 'grad_norm': [^,]*, 'learning_rate': """  # a long record ends beyond what is sampled
)
# No step is printed, but all machines log the same figures.
PROGRESS = r"""(\{['"]loss['"]: [^,]*, [^,]*(?:, [^,]*)?)"""
BANNER = r"^\*+ Running training \*+"
REMARKS = (
    rf"{BANNER}|Num (?:examples|Epochs) =|Total (?:train batch|batch|optimization|steps)|^Continuing training from"
)


def recognises(log: LogFile) -> bool:
    if log.head_text.lstrip().startswith('{"'):  # a JSON file, which has its own readers
        return False
    sample = log.console.sample
    return "* Running training *" in sample or ("{" in sample and bool(SIGNATURE.search(sample)))


def read(log: LogFile) -> Reading:
    whole, remarks, found = WholeRows(log.console), [], []
    for its_remarks, its_tables in whole.parsed(_parsed):
        remarks += its_remarks
        found.append(its_tables)
    records, all_bars, all_closing = (pl.concat(tables, how="diagonal_relaxed") for tables in zip(*found, strict=True))
    if records.is_empty():
        return Reading()
    if (is_copy := trainer_dicts.printed_again(records)).any():
        following = np.searchsorted(floats(records[LINE]), floats(all_bars[LINE]))
        records, all_bars = records.filter(~is_copy), all_bars.filter(~np.append(is_copy, False)[following])
    frame, banners = trainer_dicts.without_repeats(records), [line for line, text in remarks if re.search(BANNER, text)]
    starts = _launch_starts(Records.from_frame(frame), floats(frame[LINE]), banners, all_bars)
    launches = [frame[start:end] for start, end in pairwise([*starts, len(frame)])]
    segments = []
    for index, launch in enumerate(launches):
        after = launches[index - 1][LINE][-1] if index else 0
        before = launches[index + 1][LINE][0] if index + 1 < len(launches) else np.inf
        bars, closing = (_between(table, after, before) for table in (all_bars, all_closing))
        segments += _segments(launch, bars, closing, between(remarks, after, launch[LINE][0], before))
    return whole.reading(from_their_banners(segments, banners))


def _parsed(rows: pl.DataFrame) -> tuple[list[Remark], tuple[pl.DataFrame, ...]]:
    tables = trainer_dicts.records(rows), trainer_bars.drawings(rows), trainer_dicts.closing_metrics(rows)
    return remarks_in(rows, REMARKS), tables


def _between(table: pl.DataFrame, after: float, before: float) -> pl.DataFrame:
    return table[slice(*np.searchsorted(floats(table[LINE]), [after + 1, before]).tolist())]


def _launch_starts(records: Records, lines: Floats, banners: list[int], bars: pl.DataFrame) -> list[int]:
    """The rows at which the bar or the records start over, since each launch's steps come from its own bar."""
    is_loss, epochs, summaries = records.has("loss"), records.counter("epoch"), is_summary(records)
    marks = np.searchsorted(lines, banners)
    if len(bars):  # early in a long run every rounded epoch is the same
        is_level = is_loss[1:] & is_loss[:-1] & (epochs[1:] == epochs[:-1])
        marks = np.union1d(marks, np.flatnonzero(is_level & trainer_bars.goes_back(bars, lines)) + 1)
    # A script may print an evaluation again with more digits.
    counters = {"step": records.counter("step"), "epoch": epochs.round(2), "loss": np.where(is_loss, epochs, np.nan)}
    known = {axis: np.flatnonzero(np.isfinite(counts)) for axis, counts in counters.items()}
    progress = [Progress(floats(rows), counters[axis][rows], axis) for axis, rows in known.items()]
    starts = {0, *map(int, restart_rows(progress, floats(marks)))}
    trained = np.flatnonzero(is_loss | summaries)
    for place in np.flatnonzero(summaries[trained[:-1]]):
        summary, following = trained[place : place + 2].tolist()
        if starts.isdisjoint(range(summary + 1, following + 1)):
            starts.add(following)
    # An evaluation before the first banner is that of the untrained model.
    return sorted(start for start in starts - {len(lines)} if not start or not len(trained) or start > trained[0])


def _segments(frame: pl.DataFrame, bars: pl.DataFrame, closing: pl.DataFrame, remarks: Remarks) -> list[Segment]:
    records, first_line, last_line = Records.from_frame(frame), frame[LINE][0], frame[LINE][-1]
    steps: float | None = remarks.number(r"Total (?:optimization )?steps = (\d[\d,]*)")
    epochs = remarks.number(r"Num Epochs = (\d[\d,]*)")
    opening = "\n".join(text for _, text in remarks.opening)  # evaluations state their examples too
    examples = re.findall(r"Num examples = (\d[\d,]*)[\s|]+Num Epochs", opening)
    samples = int(examples[-1].replace(",", "")) if examples else None
    batch = remarks.number(r"Total (?:train )?batch size[^=]*= (\d[\d,]*)")
    steps = records.last("max_steps") or steps
    bar = trainer_bars.training_bar(bars, first_line, last_line, steps)
    steps = steps or (bar.total if bar else None)
    # `Num Epochs` is rounded up when the plan is in steps, so it must agree with the batches in an epoch.
    is_in_epochs = steps and epochs and samples and batch and abs(steps / epochs - samples / batch) < 1
    per_epoch = steps / epochs if steps and epochs and is_in_epochs else _pace(records, bar)
    frame = frame.with_columns(**_counters(records, floats(frame[LINE]), bar, per_epoch))
    if is_summary(records).any() and len(closing := closing.filter(pl.col(LINE) > last_line)):
        frame = pl.concat([frame, closing], how="diagonal_relaxed")
    records = Records.from_frame(frame).without("max_steps")
    segments = trainer_segments(records, steps, epochs, is_summary(records))
    is_drawn_to_the_end = bar and (bar.lines[-1] >= last_line or "elapsed_time" in records.columns)
    banner_line = next((line for line, text in reversed(remarks.opening) if "batch size" in text), None)
    for facts in (segment.facts for segment in segments):
        facts.note("Trainer banner", banner_line, train_samples=samples, batch_size=batch)
        if bar and is_drawn_to_the_end and not facts.wall_seconds:
            facts.note("progress bar", int(bar.lines[-1]), wall_seconds=bar.seconds.max())
        facts.offer(resumed=True if remarks.number(r"Continuing training from global step (\d+)") else None)
    return segments


def _pace(records: Records, bar: TrainingBar | None) -> float | None:
    """Steps per epoch, from a run that ended with its bar. A rounded last epoch must leave one whole number."""
    closing_epoch = next(iter(records.counter("epoch")[is_summary(records)]), 0.0)
    if not (bar and bar.done[-1] == bar.total and closing_epoch >= 1):
        return None
    pace = bar.total / float(closing_epoch)
    doubt = pace * trainer_bars.EPOCH_ROUNDING / closing_epoch
    return pace if closing_epoch.is_integer() else round(pace) if abs(pace - round(pace)) <= doubt < 0.5 else None


def _counters(records: Records, lines: Floats, bar: TrainingBar | None, per_epoch: float | None) -> dict[str, Any]:
    """The step and the time that the records do not print, and their epochs without the jitter of rounding."""
    epochs, is_loss, is_history = records.counter("epoch"), records.has("loss"), np.cumsum(is_summary(records)) == 0
    counters: dict[str, Any] = {"epoch": np.fmax.accumulate(epochs)} if "epoch" in records.columns else {}
    from_bar = trainer_bars.steps_and_seconds(bar, lines, epochs, is_loss) if bar else None
    if from_bar and "elapsed_time" not in records.columns:
        counters["elapsed_time"] = pl.Series(np.where(is_history, from_bar[1], np.nan), nan_to_null=True)
    steps = trainer_bars.steps_from_epochs(epochs, is_loss, per_epoch) if per_epoch else None
    if bar and from_bar and (steps is None or np.any(np.abs(steps - from_bar[0]) > 0.02 * steps.max() + 2)):
        steps = np.where(is_history, from_bar[0], max(bar.done[-1], from_bar[0][-1]))
    return counters if steps is None or "step" in records.columns else counters | {"step": steps}


FORMAT = Format("hf_console", Tier.CONSOLE, recognises, read, progress=PROGRESS)
