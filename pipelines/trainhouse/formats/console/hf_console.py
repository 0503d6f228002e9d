"""Console output of the Hugging Face Trainer and the tools built on it: the dictionaries it prints at each log step.

What the records mean is shared with trainer_state.json. Steps and times come from the training bar where they can.
"""

import re
from dataclasses import replace
from itertools import pairwise

import numpy as np
import polars as pl

from trainhouse.formats.console import trainer_bars, trainer_dicts
from trainhouse.formats.console.trainer_bars import TrainingBar
from trainhouse.formats.console.trainer_dicts import dense, has, is_summary
from trainhouse.formats.json_files.record_columns import Records
from trainhouse.formats.json_files.trainer_records import trainer_segment
from trainhouse.formats.reading.curves import LINE, TIMESTAMP, floats
from trainhouse.formats.reading.format import Format, Tier
from trainhouse.formats.reading.last_record import WholeRows
from trainhouse.formats.reading.logfile import LogFile
from trainhouse.formats.reading.remarks import Remark, Remarks, between, remarks_in
from trainhouse.records import Reading, Segment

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
    frame, banners = trainer_dicts.without_repeats(records), [line for line, text in remarks if re.search(BANNER, text)]
    starts = _launch_starts(frame, banners, all_bars)
    launches = [frame[start:end] for start, end in pairwise([*starts, len(frame)])]
    segments = []
    for index, launch in enumerate(launches):
        after = launches[index - 1][LINE][-1] if index else 0
        before = launches[index + 1][LINE][0] if index + 1 < len(launches) else np.inf
        bars, closing = (_between(table, after, before) for table in (all_bars, all_closing))
        segment = _segment(launch, bars, closing, between(remarks, after, launch[LINE][0], before))
        segment.first_line = max((line for line in banners if after < line < launch[LINE][0]), default=launch[LINE][0])
        segments.append(segment)
    return whole.reading([segment for segment in segments if segment.curves])


def _parsed(rows: pl.DataFrame) -> tuple[list[Remark], tuple[pl.DataFrame, ...]]:
    tables = trainer_dicts.records(rows), trainer_bars.drawings(rows), trainer_dicts.closing_metrics(rows)
    return remarks_in(rows, REMARKS), tables


def _between(table: pl.DataFrame, after: float, before: float) -> pl.DataFrame:
    return table[slice(*np.searchsorted(floats(table[LINE]), [after + 1, before]).tolist())]


def _launch_starts(frame: pl.DataFrame, banners: list[int], bars: pl.DataFrame) -> list[int]:
    """Rows after a banner, where a counter goes back, or where training goes on after a summary."""
    starts = {0, *np.searchsorted(floats(frame[LINE]), banners).tolist()}
    is_loss, epochs = has(frame, "loss"), dense(frame, "epoch")
    for counter in (epochs, dense(frame, "step")):
        counted = np.flatnonzero(np.isfinite(counter))
        # A script may print an evaluation again with more digits.
        slack = np.where(is_loss[counted[1:]], 0, trainer_bars.EPOCH_ROUNDING)
        starts.update(counted[1:][np.diff(counter[counted]) < -slack].tolist())
    if len(bars):  # early in a long run every rounded epoch is the same
        is_level = is_loss[1:] & is_loss[:-1] & (epochs[1:] == epochs[:-1])
        starts.update((np.flatnonzero(is_level & trainer_bars.goes_back(bars, floats(frame[LINE]))) + 1).tolist())
    summaries = is_summary(frame)
    trained = np.flatnonzero(is_loss | summaries)
    for place in np.flatnonzero(summaries[trained[:-1]]):
        summary, following = trained[place : place + 2].tolist()
        if starts.isdisjoint(range(summary + 1, following + 1)):
            starts.add(following)
    # An evaluation before the first banner is that of the untrained model.
    return sorted(start for start in starts - {len(frame)} if not start or not len(trained) or start > trained[0])


def _segment(frame: pl.DataFrame, bars: pl.DataFrame, closing: pl.DataFrame, remarks: Remarks) -> Segment:
    first_line, last_line = frame[LINE][0], frame[LINE][-1]
    steps: float | None = remarks.number(r"Total (?:optimization )?steps = (\d[\d,]*)")
    epochs = remarks.number(r"Num Epochs = (\d[\d,]*)")
    opening = "\n".join(text for _, text in remarks.opening)  # evaluations state their examples too
    examples = re.findall(r"Num examples = (\d[\d,]*)[\s|]+Num Epochs", opening)
    samples = int(examples[-1].replace(",", "")) if examples else None
    batch = remarks.number(r"Total (?:train )?batch size[^=]*= (\d[\d,]*)")
    if has(frame, "max_steps").any():
        steps = float(np.nanmax(dense(frame, "max_steps")))
    bar = trainer_bars.training_bar(bars, first_line, last_line, steps)
    steps = steps or (bar.total if bar else None)
    # `Num Epochs` is rounded up when the plan is in steps, so it must agree with the batches in an epoch.
    is_in_epochs = steps and epochs and samples and batch and abs(steps / epochs - samples / batch) < 1
    frame = _with_steps(frame, bar, steps / epochs if steps and epochs and is_in_epochs else _pace(frame, bar))
    if is_summary(frame).any() and len(closing := closing.filter(pl.col(LINE) > last_line)):
        frame = pl.concat([frame, closing], how="diagonal_relaxed")

    segment = trainer_segment(Records.from_frame(frame.drop(TIMESTAMP, "max_steps", strict=False)), steps, epochs)
    if has(frame, TIMESTAMP).any():
        for curve in segment.curves:
            rows = np.searchsorted(floats(frame[LINE]), floats(curve.at.lines))
            curve.at = replace(curve.at, timestamps=floats(frame[TIMESTAMP])[rows])
    is_drawn_to_the_end = bar and (bar.lines[-1] >= last_line or has(frame, "elapsed_time").any())
    banner_line = next((line for line, text in reversed(remarks.opening) if "batch size" in text), None)
    segment.facts.note("Trainer banner", banner_line, train_samples=samples, batch_size=batch)
    if bar and is_drawn_to_the_end and not segment.facts.wall_seconds:
        segment.facts.note("progress bar", int(bar.lines[-1]), wall_seconds=bar.seconds.max())
    segment.facts.offer(resumed=True if remarks.number(r"Continuing training from global step (\d+)") else None)
    return segment


def _pace(frame: pl.DataFrame, bar: TrainingBar | None) -> float | None:
    """Steps per epoch, from a run that ended with its bar. A rounded last epoch must leave one whole number."""
    closing_epoch = next(iter(dense(frame, "epoch")[is_summary(frame)]), 0.0)
    if not (bar and bar.done[-1] == bar.total and closing_epoch >= 1):
        return None
    pace = bar.total / float(closing_epoch)
    doubt = pace * trainer_bars.EPOCH_ROUNDING / closing_epoch
    return pace if closing_epoch.is_integer() else round(pace) if abs(pace - round(pace)) <= doubt < 0.5 else None


def _with_steps(frame: pl.DataFrame, bar: TrainingBar | None, per_epoch: float | None) -> pl.DataFrame:
    epochs, is_loss, is_history = dense(frame, "epoch"), has(frame, "loss"), np.cumsum(is_summary(frame)) == 0
    from_bar = trainer_bars.steps_and_seconds(bar, floats(frame[LINE]), epochs, is_loss) if bar else None
    if from_bar and not has(frame, "elapsed_time").any():
        frame = frame.with_columns(elapsed_time=pl.Series(np.where(is_history, from_bar[1], np.nan)).fill_nan(None))
    if has(frame, "step").any():
        return frame
    steps = trainer_bars.steps_from_epochs(epochs, is_loss, per_epoch) if per_epoch else None
    if bar and from_bar and (steps is None or np.any(np.abs(steps - from_bar[0]) > 0.02 * steps.max() + 2)):
        steps = np.where(is_history, from_bar[0], max(bar.done[-1], from_bar[0][-1]))
    return frame if steps is None else frame.with_columns(step=steps)


FORMAT = Format("hf_console", Tier.CONSOLE, recognises, read, progress=PROGRESS)
