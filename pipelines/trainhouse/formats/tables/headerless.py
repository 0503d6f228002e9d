"""Tables with no header, which much-used programs write under a fixed name. The first column is the step."""

import re
from dataclasses import dataclass
from typing import Any

import polars as pl

from trainhouse.formats.inferred.bare_numbers import TITLE
from trainhouse.formats.reading.console_text import NUMBER
from trainhouse.formats.reading.curves import LINE, STEP, curves_from_frame
from trainhouse.formats.reading.format import Format, Tier
from trainhouse.formats.reading.launches import split_launches
from trainhouse.formats.reading.logfile import LogFile
from trainhouse.records import NO_ROLE, Reading


@dataclass(frozen=True)
class Layout:
    name: str
    separator: str
    columns: dict[str, dict[str, Any]]  # by label, the traits of its curve

    @property
    def row(self) -> str:
        return r"^(\d+)" + rf"{self.separator}({NUMBER})?" * len(self.columns) + "$"


def _gpumd(*targets: str) -> Layout:
    errors = {
        f"{split} {target} rmse": {"split": split, "role": NO_ROLE} for split in ("train", "test") for target in targets
    }
    return Layout(r"loss\.out", " +", {"total loss": {"role": "train_loss"}, "L1 term": {}, "L2 term": {}} | errors)


LAYOUTS = (
    # mljar-supervised, which does not name its score.
    Layout(
        r"learner_fold_\d+(?:_repeat_\d+)?_training\.log",
        ",",
        {split: {"split": split} for split in ("train", "validation")},
    ),
    Layout(r"learning_stats\.csv", ", ", {"loss": {"role": "train_loss"}, "lr": {}}),  # DeepLabCut on TensorFlow
    _gpumd("energy", "force", "virial"),
    _gpumd("tensor"),  # a dipole or a polarizability
)
NAME = re.compile(rf"/(?:{'|'.join(layout.name for layout in LAYOUTS)})(?:\.\w{{2,3}})?$")


def _layout(log: LogFile) -> Layout | None:
    below_title = re.sub(f"^{TITLE}", "", log.head_text) if NAME.search(log.location) else ""
    first = below_title.partition("\n")[0].strip()
    return next((one for one in LAYOUTS if re.match(one.row, first) and re.match(one.name, log.name)), None)


def read(log: LogFile) -> Reading:
    layout = _layout(log)
    assert layout is not None
    rows = log.console.matching(layout.row)
    cells = rows["text"].str.extract_groups(layout.row).struct.rename_fields([STEP, *layout.columns]).struct.unnest()
    cut_line = log.console.cut_line  # each writer ends every row
    records = cells.cast(pl.Float64).with_columns(rows["line"].alias(LINE)).filter(pl.col(LINE).ne_missing(cut_line))
    segments = split_launches(curves_from_frame(records, "step", traits=layout.columns)) if len(records) else []
    return Reading(segments, partial=cut_line is not None)


FORMAT = Format("headerless", Tier.STRUCTURED, lambda log: bool(_layout(log)), read)
