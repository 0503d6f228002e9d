"""One build, stage by stage. Each stage runs once, after those it needs; the Dagster assets call them."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from functools import cached_property, partial
from pathlib import Path

import duckdb
import polars as pl

from trainhouse import limits
from trainhouse.errors import TrainhouseError, UsageError
from trainhouse.fingerprint import PACKAGE, fingerprint
from trainhouse.ingest.executors import default_workers
from trainhouse.ingest.forgetting import forget_runs
from trainhouse.ingest.listing import Listing, list_paths
from trainhouse.ingest.settings_files import settings_tree
from trainhouse.ingest.update import Changes, update_lake
from trainhouse.lake.catalog import Lake
from trainhouse.lake.schema import CATALOG_TABLES, frame_of
from trainhouse.lake.store import is_url
from trainhouse.modeling.inputs import Inputs, match_lake, model_inputs
from trainhouse.modeling.models import SQL_FOLDER, load_models
from trainhouse.modeling.runner import Modelled, Runner
from trainhouse.modeling.session import load_frame, open_session
from trainhouse.options import BuildOptions
from trainhouse.warehouse.folder import WarehouseFolder

Progress = Callable[[str, int, int], None]
"""Told the stage, how much of it is done, and of how much."""


@dataclass
class Build:
    options: BuildOptions
    folder: WarehouseFolder
    lake: Lake
    resources: ExitStack
    on_progress: Progress
    started_at: datetime = field(default_factory=lambda: datetime.now(UTC).replace(tzinfo=None))
    started: float = field(default_factory=time.monotonic)
    is_published: bool = False

    @cached_property
    def build_id(self) -> int:
        return int(self.lake.catalog("builds").select(pl.col("build_id").max()).item() or 0) + 1

    @cached_property
    def listing(self) -> Listing:
        self.on_progress("Listing files", 0, 0)
        return list_paths(list(self.options.paths), [self.folder.path.as_posix(), self.lake.store.url])

    @cached_property
    def changes(self) -> Changes:
        workers = self.options.workers or default_workers()
        progress = partial(self.on_progress, "Reading logs")
        return update_lake(self.lake, self.listing, self.build_id, workers, self.options.scheduler, progress)

    @cached_property
    def inputs(self) -> Inputs:
        _ = self.changes
        self.on_progress("Matching runs", 0, 0)
        sources = self.lake.sources()
        matched = match_lake(self.lake, sources, self.build_id)
        self.lake.commit(None, **matched.catalog)
        return model_inputs(self.lake, sources, matched, settings_tree(sources))

    @cached_property
    def _version(self) -> str:
        """Rows made by other code, or from another lake, cannot be kept."""
        code = fingerprint([SQL_FOLDER, PACKAGE / "modeling"])
        born = self.lake.catalog("builds")["started_at"].min()
        return f"{code} duckdb {duckdb.__version__} lake {born!s}"

    @cached_property
    def _connection(self) -> duckdb.DuckDBPyConnection:
        if not self.options.rebuild:
            self.folder.start_draft(self._version)
        connection = self.resources.enter_context(
            open_session(self.folder.draft, self.folder.scratch / "spill", self._sql_memory)
        )
        if self.lake.store.remote:
            connection.register_filesystem(self.lake.store.remote)
        return connection

    @property
    def _sql_memory(self) -> int:
        """The rest of the limit is for Python, its libraries and the runs' summaries."""
        return max(self.options.memory_bytes - 900 * limits.MIB, 256 * limits.MIB)

    @cached_property
    def modelled(self) -> Modelled:
        inputs = self.inputs
        return Runner(self._connection, self.lake, self._sql_memory).run(
            inputs, partial(self.on_progress, "Modelling runs")
        )

    def forget(self, run_ids: set[str]) -> None:
        forget_runs(self.lake, match_lake(self.lake, self.lake.sources(), self.build_id).runs, run_ids)

    def publish(self) -> None:
        self.modelled.require_passed()
        self.on_progress("Publishing", 0, 0)
        builds = self._builds("published")
        load_frame(self._connection, "memory.main.lake_builds", builds)
        self._connection.execute(f"delete from fact_build; insert into fact_build {load_models()['fact_build'].sql}")
        self._connection.execute("checkpoint draft; reset search_path; detach draft")
        self.folder.publish(self._version)
        self.is_published = True
        self.lake.commit(builds=builds)
        self.lake.sweep()

    def record(self, outcome: str, message: str | None = None) -> None:
        self.lake.commit(builds=self._builds(outcome, message))

    def _builds(self, outcome: str, message: str | None = None) -> pl.DataFrame:
        done = vars(self)  # only the stages that have run
        row = {
            "build_id": self.build_id,
            "started_at": self.started_at,
            "seconds": None if outcome == "interrupted" else round(time.monotonic() - self.started, 3),
            "outcome": outcome,
            "message": message,
            "runs_modelled": done["modelled"].runs_modelled if "modelled" in done else None,
            **(asdict(done["changes"]) if "changes" in done else {}),
        }
        earlier = self.lake.catalog("builds").filter(pl.col("build_id") != self.build_id)
        return pl.concat([earlier, frame_of([row], CATALOG_TABLES["builds"])])


@contextmanager
def open_build(options: BuildOptions, on_progress: Progress = lambda stage, done, total: None) -> Iterator[Build]:
    """Hold the warehouse for one build, and record how it ended."""
    folder = WarehouseFolder(Path(options.warehouse))
    for path in options.paths:
        if not is_url(path) and not Path(path).exists():
            raise UsageError(f"{path}: no such file or folder. Give the folder that holds your logs, or mount it.")
    with explained(folder.path), folder.held(options.wait_seconds), ExitStack() as resources:
        lake = Lake(folder.lake_url(options.lake))
        lake.sweep()
        lake.commit()
        build = Build(options, folder, lake, resources, on_progress)
        # Stands if the build is killed.
        build.record("interrupted")
        try:
            yield build
        except Exception as error:
            with suppress(OSError, TrainhouseError):
                build.lake = Lake(lake.store.url)  # as last committed, without this build's loose shards
                build.lake.sweep()
                if not build.is_published:
                    build.record("failed", str(error)[: limits.MAX_STORED_TEXT_CHARS])
            raise


@contextmanager
def explained(folder: Path) -> Iterator[None]:
    """Faults of the machine, as messages."""
    try:
        yield
    except duckdb.OutOfMemoryException as error:
        cause = str(error).partition("\n")[0]
        raise TrainhouseError(
            f"{cause}\nThe last warehouse stays. Build again with a higher --memory, or free disk space."
        ) from error
    except (OSError, duckdb.IOException, duckdb.FatalException, duckdb.TransactionException) as error:
        raise TrainhouseError(
            f"{folder}: the build could not read or write its files: {error}\n"
            "The last warehouse stays. Check free space and permissions, then build again."
        ) from error
