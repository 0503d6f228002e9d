"""What is decided among all runs at once: names, and what follows from them. It goes by one stored row for each run."""

import posixpath
from collections.abc import Iterator
from typing import Any

import polars as pl

from trainhouse.lake.schema import TIME, columns, frame_of, schema_of
from trainhouse.matching.experiments import EXPERIMENT_SIGNS, experiment_signs, folder_experiments
from trainhouse.matching.names import name_candidates, unique_names
from trainhouse.matching.precisions import precision_in_names
from trainhouse.matching.run_settings import RunFile, run_files, runs_called, settings_for
from trainhouse.matching.runs import Run
from trainhouse.settings.schema import RunSettings
from trainhouse.settings.scope import SettingsTree
from trainhouse.vocabulary.file_names import date_in

SETTINGS = {"run_id": pl.String, "is_default": pl.Boolean, **schema_of(RunSettings)}
RUN_FILE = {
    **columns(pl.String, "location stem name"),
    **columns(pl.Boolean, "is_present is_sidecar has_moved"),
    "ordinal": pl.Int64,
}
OUTLINE = {
    **columns(pl.String, "run_id location parent_folder"),
    **columns(pl.Boolean, "is_present is_main_present"),
    "path_date": TIME,
    "file_timestamp": pl.Float64,
    "candidates": pl.List(pl.String),
    "files": pl.List(pl.Struct(RUN_FILE)),
    **EXPERIMENT_SIGNS,
}


def outlines_and_settings(runs: list[Run], tree: SettingsTree) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The settings are those that hold whatever a run is called."""
    outlines, settings = [], []
    for run, candidates in name_candidates(runs).items():
        files, source = run_files(run), run.main.source
        settings += (own := list(_settings_rows(run.run_id, files, set(), tree)))
        modified = [segment.source.modified_at for segment in run.segments if segment.source.modified_at]
        uses_file_times = any(row["is_default"] and row.get("use_file_times") for row in own)
        outlines.append(
            {
                "run_id": run.run_id,
                "location": source.location,
                "parent_folder": posixpath.dirname(run.main.group),
                "is_present": any(segment.source.is_present for segment in run.segments),
                "is_main_present": source.is_present,
                "path_date": date_in(source.path),
                "file_timestamp": max(modified, default=None) if uses_file_times else None,
                "candidates": list(candidates),
                "files": [file._asdict() for file in files],
                **experiment_signs(run),
            }
        )
    return frame_of(outlines, OUTLINE), frame_of(settings, SETTINGS)


def named_runs(outlines: pl.DataFrame) -> pl.DataFrame:
    outlines = outlines.sort("location", "run_id")
    ids = outlines["run_id"].to_list()
    gone = set(outlines.filter(is_main_present=False)["run_id"])
    names = unique_names(dict(zip(ids, map(iter, outlines["candidates"].to_list()), strict=True)), gone, str)
    outlines = outlines.with_columns(run_name=pl.Series(list(names.values()), dtype=pl.String))
    return outlines.select(
        *("run_id", "run_name", "location", "is_present", "path_date", "file_timestamp"),
        folder_experiment=folder_experiments(outlines),
        named_precision=precision_in_names(outlines),
    )


def settings_by_name(names: pl.DataFrame, outlines: pl.DataFrame, tree: SettingsTree) -> pl.DataFrame:
    """All the settings of the runs that an entry calls by a name."""
    if not tree.run_names:
        return pl.DataFrame(schema=SETTINGS)
    files = {run_id: [RunFile(**file) for file in own] for run_id, own in outlines.select("run_id", "files").rows()}
    called = runs_called(dict(names.select("run_id", "run_name").rows()), files, tree)
    rows = (
        row for run_id, called_as in called.items() for row in _settings_rows(run_id, files[run_id], called_as, tree)
    )
    return frame_of(rows, SETTINGS)


def _settings_rows(run_id: str, files: list[RunFile], called: set[str], tree: SettingsTree) -> Iterator[dict[str, Any]]:
    for values, is_default in zip(settings_for(files, called, tree), (False, True), strict=True):
        if values:
            yield values | {"run_id": run_id, "is_default": is_default}
