"""Remove runs from the lake on purpose."""

from collections.abc import Collection

import polars as pl

from trainhouse.lake.catalog import Lake
from trainhouse.lake.compaction import compact
from trainhouse.matching.runs import Run


def forget_runs(lake: Lake, runs: list[Run], run_ids: Collection[str]) -> None:
    """A file that is still there is marked, so that it does not bring the run back, also if it grows."""
    kept = {told for run in runs if run.run_id not in run_ids for told in (*run.tellings, *run.sidecars)}
    sources = {source.source_id: source for source in lake.sources()}
    for run in runs:
        for told in (*run.tellings, *run.sidecars):
            # A sidecar that is still there may yet describe the next run in its folder.
            if told not in kept and not (told["is_sidecar"] and told.source.is_present):
                source = sources[told.source.source_id]
                source.forgotten = sorted({*source.forgotten, told["ordinal"]})
    still_told = {told.source.source_id for told in kept}
    emptied = [source for source in sources.values() if source.forgotten and source.source_id not in still_told]
    for source in emptied:
        if not source.is_present:
            del sources[source.source_id]
    compact(lake, list(sources.values()), thoroughly=True)
    remaining = ~pl.col("run_id").is_in(list(run_ids))
    lake.commit(
        sources.values(),
        assignments=lake.catalog("assignments").filter(remaining),
        aliases=lake.catalog("aliases").filter(remaining),
    )
    lake.sweep()
