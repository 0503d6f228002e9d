"""The tables that the SQL models start from: the lake's rows, placed in their runs, and the settings.

A table in RUN_INPUTS has a `run_id`, and a run's rows there are all that its per-run models may depend on.
"""

from collections import Counter
from collections.abc import Iterable
from importlib.resources import files
from typing import Any

import polars as pl

from trainhouse.hardware import accelerator_family, canonical_accelerator
from trainhouse.lake.catalog import Lake
from trainhouse.lake.schema import columns, frame_of, schema_of
from trainhouse.lake.sources import short_id
from trainhouse.matching.run_settings import settings_among
from trainhouse.matching.runs import Run
from trainhouse.matching.series import name_series
from trainhouse.modeling.job_inputs import job_inputs, path_job_ids
from trainhouse.redaction import MAY_HOLD_A_CREDENTIAL, redact_path
from trainhouse.settings.schema import Budget, CheckEntry, ExchangeRate, Price, Target
from trainhouse.settings.scope import SettingsTree

Inputs = dict[str, pl.DataFrame]
POINTS = "lake_points"  # read from the lake's own files, a batch of runs at a time
RUN_INPUTS = (
    "run_segments",
    "run_series",
    "run_curves",
    "run_events",
    "run_findings",
    "run_parameters",
    "run_candidates",
    "run_settings",
)
SHARED_INPUTS = (
    "run_names",
    "run_aliases",
    "lake_sources",
    "export_sources",
    "lake_jobs",
    "lake_bill_lines",
    "job_outputs",
    "path_job_ids",
    "export_defaults",
    "lake_builds",
    "lake_annotations",
    "user_prices",
    "user_exchange_rates",
    "user_budgets",
    "user_targets",
    "user_checks",
    "list_prices",
    "accelerator_peaks",
    "accelerator_names",
)


def run_inputs(lake: Lake, runs: list[Run], tree: SettingsTree) -> Inputs:
    """The rows that follow from a run's own group of files. Each has a `run_id`."""
    readings = {segment["reading_id"] for run in runs for segment in (*run.segments, *run.sidecars)}
    places = _segment_places(runs)
    inputs = {
        f"run_{table}": places.join(lake.rows(table, readings), on="segment_id")
        for table in ("segments", "events", "findings", "parameters")
    }
    evidence = lake.rows("evidence", readings)
    inputs["run_candidates"] = places.select("run_id", "segment_id").join(evidence, on="segment_id")
    return inputs | _series(runs, tree, lake.rows("curves", readings)) | {"path_job_ids": path_job_ids(runs)}


def shared_inputs(lake: Lake, sources: pl.DataFrame) -> Inputs:
    tree = settings_among(sources)
    shown = sources.with_columns(
        *(_redacted(sources[name]) for name in ("root", "path")), has_forgotten_runs=pl.col("forgotten").list.len() > 0
    ).drop("settings", "forgotten")
    jobs = job_inputs(lake, sources, tree)
    return {
        "run_aliases": lake.catalog("aliases"),
        "lake_sources": shown,
        # Apart, so that a new log does not outdate the models of jobs and bills.
        "export_sources": shown.join(jobs["export_defaults"], on="source_id", how="semi"),
        "lake_annotations": lake.catalog("annotations"),
        "lake_builds": lake.catalog("builds"),
        "user_prices": _entries(tree, "price", schema_of(Price)),
        "user_exchange_rates": _entries(tree, "exchange_rate", schema_of(ExchangeRate)),
        "user_budgets": _entries(tree, "budget", schema_of(Budget)),
        "user_checks": _entries(tree, "check", schema_of(CheckEntry)),
        "user_targets": _entries(tree, "target", schema_of(Target)),
        "list_prices": _shipped("prices.csv"),
        "accelerator_peaks": _shipped("accelerators.csv"),
        **jobs,
    }


def _redacted(paths: pl.Series) -> pl.Series:
    suspects = paths.filter(paths.str.to_lowercase().str.contains(MAY_HOLD_A_CREDENTIAL.pattern)).unique()
    return paths.replace(suspects, pl.Series(map(redact_path, suspects), dtype=pl.String))


def _segment_places(runs: list[Run]) -> pl.DataFrame:
    """`preference` orders a run's segments, best first; sidecars come last and have no attempt.

    `read_from` stands for the points, since a lake that was put back from a back-up gives its ids out again.
    """
    rows = []
    for run in runs:
        placed = [(attempt, segment) for attempt, segments in enumerate(run.attempts, start=1) for segment in segments]
        for preference, (attempt, segment) in enumerate(
            [*placed, *((None, segment) for segment in run.sidecars)], start=1
        ):
            source = segment.source
            rows.append(
                (
                    run.run_id,
                    attempt,
                    preference,
                    segment["segment_id"],
                    source.source_id,
                    segment.format,
                    f"{source.content_hash} {source.reader}",
                    source.is_inferred,
                )
            )
    schema = {
        "run_id": pl.String,
        **columns(pl.Int32, "attempt preference"),
        "segment_id": pl.Int64,
        **columns(pl.String, "source_id format read_from"),
        "is_inferred": pl.Boolean,
    }
    return pl.DataFrame(rows, schema=schema, orient="row")


def _series(runs: list[Run], tree: SettingsTree, curves: pl.DataFrame) -> Inputs:
    runs_served = Counter(sidecar for run in runs for sidecar in run.sidecars)
    series_rows: list[tuple[Any, ...]] = []
    piece_rows: list[tuple[Any, ...]] = []
    for run in runs:
        for one in name_series(run, tree, (sidecar for sidecar in run.sidecars if runs_served[sidecar] == 1)):
            series_id = short_id(run.run_id, one.metric, one.grain)
            series_rows.append(
                (
                    run.run_id,
                    series_id,
                    one.metric,
                    one.role,
                    one.label,
                    one.split,
                    one.grain,
                    one.higher_is_better,
                    one.is_mislabelled,
                )
            )
            piece_rows += [
                (
                    run.run_id,
                    series_id,
                    p.segment.source.source_id,
                    p.segment.format,
                    p.attempt,
                    p.curve.curve_id,
                    p.divisor,
                    p.is_chosen,
                    p.curve.timer_phase,
                )
                for p in one.pieces
            ]
    series_schema = {
        **columns(pl.String, "run_id series_id metric role label split grain"),
        **columns(pl.Boolean, "higher_is_better is_mislabelled"),
    }
    piece_schema = {
        **columns(pl.String, "run_id series_id source_id format"),
        "attempt": pl.Int32,
        **columns(pl.Int64, "curve_id divisor"),
        "is_chosen": pl.Boolean,
        "timer_phase": pl.String,
    }
    summaries = curves.drop(
        "sketch", "tail", "label", "split", "role", "scale", "higher_is_better", "mislabelled", "timer_phase"
    )
    return {
        "run_series": pl.DataFrame(series_rows, schema=series_schema, orient="row"),
        "run_curves": pl.DataFrame(piece_rows, schema=piece_schema, orient="row").join(summaries, on="curve_id"),
    }


def _entries(tree: SettingsTree, section: str, schema: dict[str, Any]) -> pl.DataFrame:
    """A list section of all settings files. The highest `strength` wins; `folder` is where an entry holds."""
    rows = [
        vars(entry)
        | {"folder": f"{file.folder}/", "settings_file": redact_path(file.location), "is_present": file.is_present}
        for file in tree.files
        for entry in getattr(file.settings, section)
    ]
    schema = schema | columns(pl.String, "folder settings_file") | {"is_present": pl.Boolean}
    return frame_of(rows, schema).with_row_index("strength")


def _shipped(name: str) -> pl.DataFrame:
    content = files("trainhouse.hardware").joinpath(name).read_bytes()
    return pl.read_csv(content, infer_schema_length=None, schema_overrides={"as_of": pl.Date})


def accelerator_names(spellings: Iterable[str | None]) -> pl.DataFrame:
    """Every spelling in use, with its one name and its family. An unknown spelling stands for itself."""
    names = {spelling: canonical_accelerator(spelling) or spelling for spelling in spellings if spelling}
    names |= {name: name for name in names.values() if name not in names}
    rows = [(spelling, name, accelerator_family(name).upper()) for spelling, name in sorted(names.items())]
    return pl.DataFrame(rows, schema=columns(pl.String, "spelling accelerator family"), orient="row")
