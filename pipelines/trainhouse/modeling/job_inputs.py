"""The jobs and bills for the models, with the job ids in paths and the settings over each export."""

from itertools import pairwise

import polars as pl

from trainhouse.lake.catalog import Lake, sources_of
from trainhouse.lake.schema import columns, frame_of, schema_of
from trainhouse.lake.sources import Source
from trainhouse.matching.job_names import Evidence, job_ids_in
from trainhouse.matching.run_settings import defaults_of
from trainhouse.matching.runs import Run
from trainhouse.settings.schema import RunSettings
from trainhouse.settings.scope import SettingsTree
from trainhouse.vocabulary.file_names import STREAM_SUFFIX


def job_inputs(lake: Lake, sources: pl.DataFrame, tree: SettingsTree) -> dict[str, pl.DataFrame]:
    spending = lake.with_spend(sources)
    versions = sources_of(sources.join(spending, on="location", how="semi"))
    jobs, bill_lines = lake.rows("jobs", spending["reading_id"]), _bill_lines(lake, versions)
    outputs = sources.filter(pl.col("path").str.contains(STREAM_SUFFIX.pattern))
    return {
        "lake_jobs": jobs.join(spending.select("reading_id", "source_id"), on="reading_id"),
        "lake_bill_lines": bill_lines,
        "job_outputs": _job_outputs(outputs["location"].to_list() if versions else []),
        "export_defaults": _export_defaults(sources_of(spending), versions, tree),
    }


def _bill_lines(lake: Lake, sources: list[Source]) -> pl.DataFrame:
    """A month's bill is overwritten daily. A version that lies wholly inside the next counts for nothing, so only its
    sums are passed on; int_bill_lines judges every other."""
    start, end = pl.col("started_at"), pl.coalesce("ended_at", "started_at")
    is_compute = pl.col("kind") == "compute"
    versions = [
        (earlier.reading_id, later.reading_id)
        for earlier, later in pairwise(sorted(sources, key=lambda source: (source.location, source.version)))
        if earlier.location == later.location
    ]
    periods = {
        period["reading_id"]: period
        for period in lake.scan("bill_lines", (reading for pair in versions for reading in pair))
        .group_by("reading_id")
        .agg(start=start.min(), end=end.max(), covers_from=start.filter(is_compute).min(), undated=start.null_count())
        .filter(undated=0)
        .collect()
        .iter_rows(named=True)
    }
    replaced = {
        earlier
        for earlier, later in versions
        if (old := periods.get(earlier)) and (new := periods.get(later)) and new["covers_from"]
        if new["covers_from"] <= old["start"] and new["end"] >= old["end"]
    }
    sums = (
        lake.scan("bill_lines", replaced)
        .group_by("reading_id", "layout", "currency", start.dt.truncate("1d"))
        .agg(pl.col("line").min(), pl.col("amount").sum(), kind=pl.lit("replaced"))
    )
    lines = lake.scan("bill_lines", {source.reading_id for source in sources} - replaced)
    return pl.concat([lines, sums], how="diagonal").collect()


def _job_outputs(locations: list[str]) -> pl.DataFrame:
    """The folder of each file that is a job's own output, whether or not it holds a run."""
    rows = {
        (folder, job_id)
        for folder, _, name in (location.rpartition("/") for location in locations)
        for job_id, evidence in job_ids_in(name)[:1]
        if evidence <= Evidence.LIKELY
    }
    return pl.DataFrame(sorted(rows), schema=columns(pl.String, "folder job_id"), orient="row")


def path_job_ids(runs: list[Run]) -> pl.DataFrame:
    """`choice` orders the ids that one path offers."""
    rows = [
        (run.run_id, segment["segment_id"], job_id, evidence.value, choice)
        for run in runs
        for segment in run.segments
        for choice, (job_id, evidence) in enumerate(job_ids_in(segment.source.path))
    ]
    schema = {"run_id": pl.String, "segment_id": pl.Int64, "job_id": pl.String, **columns(pl.Int32, "evidence choice")}
    return pl.DataFrame(rows, schema=schema, orient="row")


def _export_defaults(exports: list[Source], sources: list[Source], tree: SettingsTree) -> pl.DataFrame:
    """The [defaults] over each export or bill. One that cron has overwritten still counts as present."""
    present = {source.location for source in sources if source.is_present}
    rows = []
    for source in exports:
        is_present = source.location in present
        defaults = defaults_of(file for file, _ in tree.above(source.location, is_present))
        rows.append(
            defaults | {"source_id": source.source_id, "is_present": is_present, "has_defaults": bool(defaults)}
        )
    schema = {"source_id": pl.String, **columns(pl.Boolean, "is_present has_defaults"), **schema_of(RunSettings)}
    return frame_of(rows, schema)
