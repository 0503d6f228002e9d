"""mljar-supervised's log of one learner: iteration, training score and validation score, with no header."""

import re

import polars as pl

from trainhouse.formats.reading.console_text import NUMBER
from trainhouse.formats.reading.curves import LINE, STEP, curves_from_frame
from trainhouse.formats.reading.format import Format, Tier
from trainhouse.formats.reading.launches import split_launches
from trainhouse.formats.reading.logfile import LogFile
from trainhouse.records import Reading

NAME = re.compile(r"/learner_fold_\d+(?:_repeat_\d+)?_training\.log(?:\.\w{2,3})?$")
ROW = rf"^(?<{STEP}>\d+),(?<train>{NUMBER})?,(?<validation>{NUMBER})?$"


def read(log: LogFile) -> Reading:
    """The file does not name its metric, so the curves have no role."""
    rows = log.console.matching(ROW)
    figures = rows["text"].str.extract_groups(ROW).struct.unnest().cast(pl.Float64)
    records = figures.with_columns(rows["line"].alias(LINE))
    traits = {split: {"split": split} for split in ("train", "validation")}
    return Reading(split_launches(curves_from_frame(records, "step", traits=traits)) if len(records) else [])


FORMAT = Format("mljar", Tier.STRUCTURED, lambda log: bool(NAME.search(log.location)), read)
