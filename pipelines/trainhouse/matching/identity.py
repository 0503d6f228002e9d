"""Give each run an id that lasts: made from what its log says first, then remembered in the lake."""

from itertools import count

import polars as pl

from trainhouse.lake.catalog import Lake
from trainhouse.lake.schema import CATALOG_TABLES, frame_of
from trainhouse.lake.sources import short_id
from trainhouse.matching.runs import Run
from trainhouse.matching.tellings import Told


def _key(told: Told) -> tuple[str, int]:
    return told.source.source_id, told["ordinal"]


def assign_ids(runs: list[Run], lake: Lake, build_id: int) -> dict[str, pl.DataFrame]:
    """Set each `run_id`, and return the catalog tables that record them."""
    known = {
        (row["source_id"], row["ordinal"]): (row["born_in"], row["run_id"])
        for row in lake.catalog("assignments").iter_rows(named=True)
    }
    aliases: dict[str, str] = dict(lake.catalog("aliases").select("old_run_id", "run_id").rows())
    born_in: dict[str, int] = {}
    earlier = {run: sorted({known[_key(told)] for told in run.tellings if _key(told) in known}) for run in runs}
    for run in runs:
        if free := [(born, run_id) for born, run_id in earlier[run] if run_id not in born_in]:
            born_in[free[0][1]], run.run_id = free[0]
    taken = {*aliases, *(run_id for _, run_id in known.values())}
    for run in runs:
        if not run.run_id:
            run.run_id = next(run_id for n in count() if (run_id := _new_id(run, n)) not in taken)
            born_in[run.run_id] = build_id
            taken.add(run.run_id)
    merged = {old: run.run_id for run in runs for _, old in earlier[run] if old not in born_in}
    aliases = {old: merged.get(new, new) for old, new in aliases.items()} | merged
    assignments = (
        {
            "source_id": told.source.source_id,
            "ordinal": told["ordinal"],
            "run_id": run.run_id,
            "born_in": born_in[run.run_id],
        }
        for run in runs
        for told in run.tellings
    )
    alias_rows = ({"old_run_id": old, "run_id": new} for old, new in sorted(aliases.items()) if new in born_in)
    return {
        "assignments": frame_of(assignments, CATALOG_TABLES["assignments"]),
        "aliases": frame_of(alias_rows, CATALOG_TABLES["aliases"]),
    }


def _new_id(run: Run, clashes: int) -> str:
    """Runs with one seed begin alike; those are told apart by their paths."""
    birthmark = run.main["birthmark"]
    return short_id(birthmark, run.main.source.path, run.main["ordinal"], clashes) if clashes else str(birthmark)
