"""Give ordinary column names to the CSV that a tracker's chart is downloaded as."""

import re

import polars as pl

from trainhouse.formats.inferred.file_labels import label_in
from trainhouse.formats.reading.curves import LINE

TENSORBOARD_COLUMNS = ["wall time", "step", "value"]
TAG_IN_FILE_NAME = re.compile(r"tag[-_](?P<tag>.+?)(?: \(\d+\))?\.\w+")  # run-NAME-tag-TAG.csv
WANDB_COLUMN = re.compile(r"(?P<run>.+) - (?P<metric>.+?)(?P<bound>__MIN|__MAX)?")


def tensorboard_tag(names: list[str], file_name: str) -> str | None:
    """TensorBoard heads the values `Value`, and names the curve in the file's name only."""
    if [name.lower() for name in names] != TENSORBOARD_COLUMNS:
        return None
    tag = found["tag"] if (found := TAG_IN_FILE_NAME.search(file_name)) else label_in(file_name)
    return None if tag in (*names, LINE) else tag


def with_wandb_runs_in_rows(cells: pl.DataFrame) -> pl.DataFrame:
    """W&B gives each run a column `RUN - METRIC`, and the bounds of its shading in two more."""
    counter, *names = cells.columns[1:]
    columns = [found for name in names if (found := WANDB_COLUMN.fullmatch(name))]
    if len(columns) < len(names) or not any(found["bound"] for found in columns):
        return cells
    runs: dict[str, dict[str, pl.Series]] = {}
    for found in columns:
        if not found["bound"] and found["metric"] not in (counter, "_step", "run", LINE):
            runs.setdefault(found["run"], {})[found["metric"]] = cells[found[0]]
    frames = [cells.select(LINE, counter, run=pl.lit(run), **metrics) for run, metrics in runs.items()]
    return pl.concat(frames, how="diagonal") if frames else cells
