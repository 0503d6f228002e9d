"""The runs of the lake's groups, with their sidecars and ids."""

from dataclasses import dataclass

import polars as pl

from trainhouse.lake.catalog import Lake
from trainhouse.matching.by_hand import apply_same_run
from trainhouse.matching.configurations import note_own_folders
from trainhouse.matching.groups import Group, Groups
from trainhouse.matching.identity import RunIds
from trainhouse.matching.lone_results import runs_of_results
from trainhouse.matching.names import run_names
from trainhouse.matching.runs import Run, match_runs
from trainhouse.matching.sidecars import attach_sidecars
from trainhouse.options import BuildOptions
from trainhouse.settings.scope import SettingsTree


@dataclass(frozen=True)
class Matched:
    runs: list[Run]
    names: dict[Run, str]
    catalog: dict[str, pl.DataFrame]
    """The run ids, to be committed to the lake."""


def match_lake(lake: Lake, sources: pl.DataFrame, build_id: int) -> Matched:
    """All runs at once, from nothing that a build has kept."""
    groups, ids = Groups(lake, sources, BuildOptions.memory_bytes), RunIds(lake, build_id)
    runs = [run for batch in groups.batches() for run in match_groups(batch, groups.tree, ids)]
    return Matched(runs, run_names(runs), ids.catalog())


def match_groups(groups: list[Group], tree: SettingsTree, ids: RunIds) -> dict[Run, Group]:
    """In the order of their files."""
    found = {run: group for group in groups for run in _runs(group, tree)}
    runs = sorted(found, key=lambda run: min(segment.order for segment in run.segments))
    ids.assign(runs)
    return {run: found[run] for run in runs}


def _runs(group: Group, tree: SettingsTree) -> list[Run]:
    logs = [segment for segment in group.segments if not segment["is_sidecar"]]
    sidecars = [segment for segment in group.segments if segment["is_sidecar"]]
    note_own_folders(logs, sidecars)
    runs = match_runs(logs, group.surroundings)
    lone = runs_of_results(sidecars, runs, group.surroundings.lookalikes)
    promoted = {run.main for run in lone}
    # A table of runs only repeats, rounded, what a run's own files say.
    sidecars = [one for one in sidecars if one not in promoted and one.format != "mlflow_export"]
    attach_sidecars(runs := runs + lone, sidecars)
    if corrected := apply_same_run(runs, tree, group.surroundings):
        attach_sidecars(runs := corrected, sidecars)
    return runs
