"""Make the chosen models from what is stored: per-run models for the runs that changed, and the others whole."""

import uuid
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import duckdb
import numpy as np
import polars as pl

from trainhouse.errors import TrainhouseError
from trainhouse.lake.catalog import Lake
from trainhouse.modeling.batch import Batch, BatchRows, model_on_worker, packed, prepare, unpacked
from trainhouse.modeling.checks import Check, quoted
from trainhouse.modeling.inputs import RUN_INPUTS
from trainhouse.modeling.models import Model, load_models
from trainhouse.modeling.run_state import RunState
from trainhouse.modeling.session import empty_batch, fetch_frame, load_frame
from trainhouse.modeling.statements import BAD_ROWS_SHOWN, Done, Statement, Statements, checking, run_statements
from trainhouse.modeling.stored import (
    DataVersions,
    comments,
    definition,
    stored_models,
    stored_name,
    with_tables_of_views,
)

BYTES_PER_POINT = 250  # allowed for a batch's points and the tables made from them
POINTS_PER_RUN = 100  # what its other rows count as
Cluster = Callable[[Callable[[Any], BatchRows], Iterable[Any]], Iterator[BatchRows]]
"""Like `map`, on other machines."""


@dataclass
class Modelled:
    runs_modelled: int = 0
    row_counts: dict[str, int] = field(default_factory=dict)
    rows_made: Counter[str] = field(default_factory=Counter)
    """Of the per-run models that are not stored, for the runs of this build only."""
    seconds: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    bad_rows: dict[Check, list[str]] = field(default_factory=dict)
    """Of each check that has run."""

    def require_passed(self) -> None:
        failed = [f"{check.model}: {row}" for check, rows in self.bad_rows.items() for row in rows[:BAD_ROWS_SHOWN]]
        if failed:
            raise TrainhouseError(
                "\n  ".join(["Checks failed, so nothing was published and the last warehouse stays:", *failed])
                + "\nThis is a fault in trainhouse. Please report it; meanwhile `trainhouse forget` the runs named."
            )


class Runner:
    def __init__(
        self,
        connection: duckdb.DuckDBPyConnection,
        lake: Lake,
        memory_bytes: int,
        result: Modelled,
        cluster: Cluster | None,
    ) -> None:
        self.connection = connection
        self.versions = DataVersions(connection)
        self._lake = lake
        self._memory_bytes = memory_bytes
        self._cluster = cluster
        # A worker also holds the rows that it sends back.
        self._batch_points = memory_bytes // BYTES_PER_POINT // (2 if cluster else 1)
        self._result = result

    def make_per_run(
        self, names: Collection[str], partitions: Collection[str], on_progress: Callable[[int, int], None]
    ) -> None:
        """Of all that a batch works out, only these models are stored."""
        versions, names = self.versions, with_tables_of_views(names)
        kept = [model for name, model in stored_models().items() if name in names]
        if kept and all(versions.stored.get(model.name) == versions.if_made_now(model) for model in kept):
            return
        new = [model for model in kept if model.name not in versions.stored]
        state = RunState(self.connection, kept, partitions)
        changed = state.drop_changed([model for model in kept if model not in new])
        run_ids = changed if kept else state.all_runs()
        self._result.runs_modelled += len(run_ids)
        batches = list(self._batches(run_ids)) if run_ids or new else []
        make = self._on_cluster if self._cluster and run_ids else self._here
        done = 0
        on_progress(done, len(run_ids))
        for batch, (statements, points) in zip(batches, make(names, batches), strict=True):
            for model in kept:
                statements |= _storing(model, is_new=model in new and not done)
            self._run(statements, points)
            done += len(batch)
            on_progress(done, len(run_ids))
        empty_batch(self.connection)
        unfinished = state.note_modelled()
        for model in kept:
            versions.stored[model.name] = uuid.uuid4().hex if model.name in unfinished else versions.if_made_now(model)

    def make_whole(self, names: Collection[str]) -> None:
        """A model that was made from the very data that is stored now is left as it is."""
        statements: Statements = {}
        due = self.versions.due(names)
        for model in (stored_models()[name] for name in due):
            statements[model.name] = Statement(model.name, definition(model), _with_views_opened(model.depends_on))
            statements |= _commenting(model, model.name)
        self._run(statements)
        self.versions.stored |= due

    def check(self, checks: Iterable[Check]) -> None:
        """On the stored tables. One that compares tables waits until all of them are up to date."""
        outdated = self.versions.outdated()
        self._run(
            checking(
                check
                for check in checks
                if check not in self._result.bad_rows and check.models_read <= self.versions.stored.keys()
                if check.models_read == {check.model} or check.models_read.isdisjoint(outdated)
            )
        )

    def count_rows(self, names: Collection[str]) -> None:
        counts = [
            f"select {quoted(name)}, count(*) from {stored_name(model)}"
            for name, model in stored_models().items()
            if name in names and name in self.versions.stored and not model.parameters
            if model.is_public or (model.stored if model.scope == "run" else model.materialized) == "table"
        ]
        if counts:
            self._result.row_counts |= dict(self.connection.execute(" union all ".join(counts)).fetchall())

    def column_types(self) -> dict[str, dict[str, str]]:
        """Of each stored table."""
        types: dict[str, dict[str, str]] = defaultdict(dict)
        for table, column, kind in self.connection.execute("""
            select table_name, column_name, data_type from duckdb_columns()
            where database_name in ('stage', 'draft') order by column_index
        """).fetchall():
            types[table][column] = kind
        return types

    def _batches(self, run_ids: list[str]) -> Iterator[list[str]]:
        """Runs in the order of the lake, in as few batches as fit in memory, and those of about one size."""
        query = "select run_id, sum(point_count)::bigint, min(curve_id) as curve_id from stage.run_curves group by all"
        sizes = fetch_frame(self.connection, query)
        runs = pl.DataFrame({"run_id": run_ids}, schema={"run_id": pl.String}).join(sizes, on="run_id", how="left")
        rows = runs.fill_null(0).sort("curve_id", "run_id").rows()
        total = sum(points + POINTS_PER_RUN for _, points, _ in rows)
        share = total / (total // self._batch_points + 1)
        batch: list[str] = []
        filled = 0
        for run_id, points, _ in rows:
            if batch and (filled >= share or filled + points > self._batch_points):
                yield batch
                batch, filled = [], 0
            batch.append(run_id)
            filled += points + POINTS_PER_RUN
        yield batch

    def _here(self, names: Collection[str], batches: list[list[str]]) -> Iterator[tuple[Statements, int]]:
        """For each batch, the statements that are left to run, and the number of its points."""
        for run_ids in batches:
            batch = self._start_batch(names, run_ids)
            yield prepare(self.connection, batch), batch.point_count

    def _on_cluster(self, names: Collection[str], batches: list[list[str]]) -> Iterator[tuple[Statements, int]]:
        assert self._cluster
        tasks = ((self._start_batch(names, run_ids), packed(self.connection, RUN_INPUTS)) for run_ids in batches)
        for rows in self._cluster(model_on_worker, tasks):
            empty_batch(self.connection)
            tables = {name: unpacked(table) for name, table in rows.tables.items()}
            for name, table in tables.items():
                self.connection.from_arrow(table).create_view(name)  # in the batch, which is first on the search path
            self._note(rows.finished)
            yield {}, max(map(len, tables.values()), default=0)

    def _start_batch(self, names: Collection[str], run_ids: list[str]) -> Batch:
        execute = self.connection.execute
        empty_batch(self.connection)
        load_frame(self.connection, "memory.batch.batch_runs", pl.DataFrame({"run_id": run_ids}, {"run_id": pl.String}))
        for name in RUN_INPUTS:
            execute(f"create table memory.batch.{name} as from stage.main.{name} semi join batch_runs using (run_id)")
        curves = execute("select curve_id, point_count from memory.batch.run_curves order by all").fetchnumpy()
        files, points = self._point_files(np.asarray(curves["curve_id"])), int(np.asarray(curves["point_count"]).sum())
        return Batch(names, self._lake.store.url, files, points, self._memory_bytes)

    def _point_files(self, wanted: np.ndarray) -> dict[int | None, list[str]]:
        files: dict[int | None, list[str]] = defaultdict(list)
        for file in (file for shard in self._lake.shards for file in shard.points):
            if np.searchsorted(wanted, file.first_curve_id) < np.searchsorted(wanted, file.last_curve_id, "right"):
                files[file.first_curve_id if file.block_hash else None].append(self._lake.store.verified(file.name))
        return files

    def _run(self, statements: Statements, rows: int | None = None) -> None:
        if statements:
            self._note(run_statements(self.connection, statements, self._largest_input() if rows is None else rows))

    def _note(self, finished: dict[Hashable, Done]) -> None:
        result = self._result
        for key, done in finished.items():
            if isinstance(key, Check):
                result.bad_rows.setdefault(key, []).extend(f"{key.name}: {row}" for row in done.rows)
                continue
            result.seconds[done.model] += done.seconds
            if done.rows and done.model not in stored_models():
                result.rows_made[done.model] += done.rows[0][0]

    def _largest_input(self) -> int:
        query = "select coalesce(max(estimated_size), 0) from duckdb_tables() where database_name = 'stage'"
        return int(self.connection.execute(query).fetchall()[0][0])


def _with_views_opened(names: Iterable[str]) -> tuple[str, ...]:
    """A view that is up to date may still read a table that is yet to be made."""
    models = [load_models()[name] for name in names if name in load_models()]
    behind = [read for model in models if model.materialized == "view" for read in _with_views_opened(model.depends_on)]
    return (*(model.name for model in models), *behind)


def _storing(model: Model, is_new: bool) -> Statements:
    name = stored_name(model)
    if model.stored == "view":
        tables = tuple(stored_name(stored_models()[read]) for read in model.depends_on)
        return {name: Statement(model.name, definition(model), tables), **_commenting(model, name)} if is_new else {}
    action = f"create table {name} as" if is_new else f"insert into {name}"
    storing = Statement(model.name, f"{action} from memory.batch.{model.name}", (model.name,))
    return {name: storing, **(_commenting(model, name) if is_new else {})}


def _commenting(model: Model, after: str) -> Statements:
    return (
        {(model.name, "comments"): Statement(model.name, ";".join(comments(model)), (after,))}
        if model.is_public
        else {}
    )
