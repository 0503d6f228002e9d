"""The dictionaries that the Hugging Face Trainer prints, as one record each."""

import re

import numpy as np
import polars as pl

from trainhouse.formats.json_files.record_columns import Records
from trainhouse.formats.json_files.trainer_records import is_summary
from trainhouse.formats.reading.console_text import NUMBER
from trainhouse.formats.reading.curves import LINE, TIMESTAMP
from trainhouse.formats.reading.durations import SLOT, durations_in
from trainhouse.formats.text.shapes import with_digits
from trainhouse.formats.text.templates import Templates, pieces_of
from trainhouse.interpret.motion import Mask, stretches

RECORD = r"""\{['"].*(?:['"]epoch['"]: |_runtime['"]: |['"]learning_rate['"]: ).*\}"""
MEASURED = r"""['"](?:loss|eval_[^'"]*|[^'"]*_runtime|learning_rate)['"]: """
# Settings have some of the same keys, and a script may print the whole history again as a list.
NOT_A_RECORD = r"""['"](?:output_dir|num_train_epochs|per_device_train_batch_size|eval_steps)['"]: |\}, \{"""
CLOSING_METRIC = rf"^((?:eval|test|predict)_[A-Za-z0-9_/@.-]+) += +({NUMBER})$"  # under `***** eval metrics *****`
REWRITES = (
    ('"', "'"),
    (r"(?:tensor|np\.float[0-9]+|array)\(([^,()\[]+)[^()]*\)", "$1"),
    (r"'global_step/max_steps': '([0-9]+)/([0-9]+)'", "'step': $1, 'max_steps': $2"),  # ms-swift
)
SWIFT_CLOCK = r"'elapsed_time': '([^']+s)'"
PAIR = re.compile(rf"'([^':=|,]+)': ?'?({SLOT})'?(?:[,}}]|$)")
NESTING = re.compile(r"'([^']*)': (\{|[^,{}]*)|\}")
TEXT_HASH = "_text_hash"
OWN_TIMES = r"^.*_(?:runtime|per_second)$"  # which each machine measures for itself
FOUR_DIGITS = 0.0006  # how far a figure printed to four significant digits may be off


def records(rows: pl.DataFrame) -> pl.DataFrame:
    text = pl.col("text").str.extract(RECORD, 0)
    for pattern, replacement in REWRITES:
        text = text.str.replace_all(pattern, replacement)
    rows = rows.filter(pl.col("text").str.contains(RECORD))
    is_record = pl.col("text").str.contains(MEASURED) & ~pl.col("text").str.contains(NOT_A_RECORD)
    rows = rows.filter(is_record).with_columns(text)
    if len(nested := rows["text"].str.contains(": {", literal=True).arg_true()):
        rows = rows.with_columns(rows["text"].scatter(nested, [_flattened(text) for text in rows["text"][nested]]))
    numbers = _dictionaries(rows)
    if rows["text"].str.contains(SWIFT_CLOCK).any():
        numbers = numbers.with_columns(elapsed_time=durations_in(rows["text"].str.extract(SWIFT_CLOCK)))
    return numbers.hstack(rows.select(pl.col("text").hash().alias(TEXT_HASH)))


def closing_metrics(rows: pl.DataFrame) -> pl.DataFrame:
    rows = rows.filter(pl.col("text").str.contains(CLOSING_METRIC))
    return _dictionaries(rows.with_columns(pl.col("text").str.replace(CLOSING_METRIC, "'$1': $2")))


def _dictionaries(rows: pl.DataFrame) -> pl.DataFrame:
    """A record for each row, with its line and time. The digits in a key are put back, as they were written."""
    templates = Templates(pieces_of(rows.drop("row").with_row_index("row"), needs_cue=False))
    columns: dict[str, pl.Series] = {LINE: rows["line"]}
    for template in sorted(templates.joined(), key=lambda template: template.columns["row"][0]):
        in_keys = re.findall(SLOT, "".join(key for key, _ in PAIR.findall(template.shape)))
        for named in with_digits(template, in_keys, len(rows)):
            figures = {key: named[slot] for key, slot in PAIR.findall(named.shape)}
            figures |= {TIMESTAMP: named.columns["timestamp"]} if "timestamp" in named.columns else {}
            for label, values in figures.items():
                column = columns.setdefault(label, pl.Series(dtype=pl.Float64).extend_constant(None, len(rows)))
                column.scatter(named.columns["row"].astype(int), values)
    return pl.DataFrame(columns)


def printed_again(frame: pl.DataFrame) -> Mask:
    """A block that a flush or a paste has doubled. A resume may repeat values too, but starts up in between."""
    is_old = ~frame[TEXT_HASH].is_first_distinct().to_numpy()
    is_copy, hashes = np.zeros(len(frame), np.bool_), frame[TEXT_HASH].to_numpy()
    epochs, gaps = Records.from_frame(frame).counter("epoch"), np.diff(frame[LINE].to_numpy())
    for rows in (rows for rows in stretches(is_old) if is_old[rows.start]):
        first, last = rows.start, (rows.stop or len(frame)) - 1
        repeats_the_end = hashes[last] == hashes[first - 1] and epochs[first] < epochs[first - 1]
        is_rerun = hashes[first] == hashes[0]
        is_copy[rows] = repeats_the_end and not is_rerun and gaps[first - 1] <= np.median(gaps[first:last])
    return is_copy


def without_repeats(frame: pl.DataFrame) -> pl.DataFrame:
    """Each machine or handler may print every record, and scripts print again what the Trainer returns."""
    frame = frame.filter(~_is_abridged(Records.from_frame(frame)))
    records = Records.from_frame(frame)
    is_loss, has_step, summaries = records.has("loss"), records.has("step"), is_summary(records)
    repeats = frame[TEXT_HASH].filter(is_loss | ~is_loss.any()).rle().struct.field("len")
    if repeats[0] > 1 and repeats.median() == repeats[0]:  # a stuck run repeats itself too, but not at first
        figures = pl.exclude(TEXT_HASH, LINE, TIMESTAMP, OWN_TIMES)
        is_repeat = frame.select(pl.all_horizontal(figures.eq_missing(figures.shift()))).to_series().to_numpy()
    else:
        is_repeat = frame[TEXT_HASH].eq_missing(frame[TEXT_HASH].shift()).to_numpy() & ~is_loss
    if (is_loss & ~has_step).any():  # then records with a step are the stored history
        is_repeat = is_repeat | has_step
    runtimes = np.where(summaries, records.counter("train_runtime"), np.nan)
    trained = np.flatnonzero(is_loss | summaries)
    repeated = trained[1:][np.isclose(runtimes[trained[1:]], runtimes[trained[:-1]], rtol=FOUR_DIGITS)]
    return frame.drop(TEXT_HASH).filter(~(is_repeat | np.isin(np.arange(len(frame)), repeated)))


def _is_abridged(records: Records) -> Mask:
    """LLaMA-Factory logs each loss again, without the gradient's norm, beside the Trainer's own record."""
    losses, is_full = records.counter("loss"), records.has("grad_norm")
    full_losses = np.pad(np.where(is_full, losses, np.nan), 1, constant_values=np.nan)
    below, above = (np.isclose(losses, full, rtol=0, atol=1e-4) for full in (full_losses[2:], full_losses[:-2]))
    return (below | above) & ~is_full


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
