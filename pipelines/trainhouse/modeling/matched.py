"""Bring the stage's inputs up to date with the lake. Only the groups of files that changed are matched again."""

from collections.abc import Callable

import duckdb
import polars as pl

from trainhouse.lake.catalog import Lake
from trainhouse.lake.sources import short_id
from trainhouse.matching.groups import Groups
from trainhouse.matching.identity import RunIds
from trainhouse.matching.outlines import named_runs, outlines_and_settings, settings_by_name
from trainhouse.matching.runs import Run
from trainhouse.matching.whole_lake import match_groups
from trainhouse.modeling.inputs import RUN_INPUTS, SHARED_INPUTS, Inputs, accelerator_names, run_inputs, shared_inputs
from trainhouse.modeling.session import fetch_frame, load_frame


class StagedInputs:
    """`code` is the version of the code that matches. Beside the inputs, the stage keeps the `match_` tables."""

    def __init__(self, connection: duckdb.DuckDBPyConnection, lake: Lake, code: str) -> None:
        self._connection = connection
        self._lake = lake
        self._code = code

    def match(
        self, sources: pl.DataFrame, build_id: int, memory_bytes: int, on_progress: Callable[[int, int], None]
    ) -> None:
        """Commits the runs' ids to the lake."""
        self._execute("create table if not exists stage.main.match_version (version varchar)")
        is_kept = self._execute("delete from stage.main.match_version returning version") == [(self._version(),)]
        kept = [self._read("match_keys"), self._read("match_verdicts")] if is_kept else []
        groups = Groups(self._lake, sources, memory_bytes, *kept)
        self._store({"match_keys": groups.keys, "match_verdicts": groups.verdicts})
        empty = self._of_runs({}, groups)
        if not is_kept:
            self._store(empty | {"match_groups": groups.states.clear().to_frame()})
        done = self._read("match_groups")["state"]
        self._store({"match_groups": groups.states.to_frame()})
        self._drop_outdated(list(empty))

        ids = RunIds(self._lake, build_id, in_use=self._read("match_runs", "run_id")["run_id"])
        matched, total = 0, (~groups.states.is_in(done.implode())).sum()
        for batch in groups.batches(done):
            on_progress(matched, int(total))
            runs = {run: group.state for run, group in match_groups(batch, groups.tree, ids).items()}
            for name, frame in self._of_runs(runs, groups).items():
                self._append(name, frame)
            matched += len(batch)
        self._lake.commit(None, **ids.catalog())
        self._name_runs(groups)
        self._execute("insert into stage.main.match_version values (?)", self._version())

    def _store(self, inputs: Inputs) -> None:
        for name, frame in inputs.items():
            load_frame(self._connection, f"stage.main.{name}", frame)

    def share(self, sources: pl.DataFrame) -> None:
        """After `match`, the inputs that belong to no run."""
        self._store(shared_inputs(self._lake, sources))
        inputs = {*RUN_INPUTS, *SHARED_INPUTS}
        tables = self._execute("""
            select table_name from duckdb_columns() where database_name = 'stage' and column_name = 'accelerator'
        """)
        query = " union ".join(f"select accelerator from stage.main.{name}" for (name,) in tables if name in inputs)
        self._store({"accelerator_names": accelerator_names(spelling for (spelling,) in self._execute(query))})

    def _version(self) -> str:
        """Another warehouse may have built on the same lake, and given other ids."""
        return short_id(self._code, self._lake.catalog("assignments").hash_rows().bitwise_xor())

    def _of_runs(self, runs: dict[Run, int], groups: Groups) -> Inputs:
        outlines, settings = outlines_and_settings(list(runs), groups.tree)
        outlines = outlines.with_columns(group_state=pl.Series(list(runs.values()), dtype=pl.UInt64))
        return run_inputs(self._lake, list(runs), groups.tree) | {"match_settings": settings, "match_runs": outlines}

    def _drop_outdated(self, tables: list[str]) -> None:
        """`match_runs` must be the last of them."""
        outdated = "select run_id from stage.main.match_runs where group_state not in (from stage.main.match_groups)"
        for name in tables if self._execute(f"{outdated} limit 1") else ():
            self._execute(f"delete from stage.main.{name} where run_id in ({outdated})")

    def _name_runs(self, groups: Groups) -> None:
        outlines = self._read("match_runs", "*" if groups.tree.run_names else "* exclude (files)")
        names = named_runs(outlines)
        self._store({"run_names": names, "run_settings": settings_by_name(names, outlines, groups.tree)})
        self._execute("""
            insert into stage.main.run_settings
            from stage.main.match_settings anti join stage.main.run_settings using (run_id)
        """)

    def _append(self, name: str, frame: pl.DataFrame) -> None:
        if len(frame):
            self._connection.register("arriving", frame.to_arrow())
            self._execute(f"insert into stage.main.{name} from arriving")
            self._connection.unregister("arriving")

    def _read(self, name: str, columns: str = "*") -> pl.DataFrame:
        return fetch_frame(self._connection, f"select {columns} from stage.main.{name}")

    def _execute(self, sql: str, *parameters: object) -> list[tuple[str, ...]]:
        return self._connection.execute(sql, parameters).fetchall()
