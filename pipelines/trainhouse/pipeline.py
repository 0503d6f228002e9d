"""The stages of a build. Each reads what those before it stored, in this build or an earlier one, and stores its own.

The Dagster assets call them. What a stage needs and no build has stored is made first.
"""

from __future__ import annotations

import shutil
import time
from collections.abc import Collection, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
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
from trainhouse.ingest.cluster import CLUSTER_WORKERS, Workers
from trainhouse.ingest.exclusion import shown_and_hidden
from trainhouse.ingest.executors import default_workers
from trainhouse.ingest.finding_lake import existing_lake, open_lake
from trainhouse.ingest.forgetting import Unwanted, forget, jobs_or_files
from trainhouse.ingest.growing import drop_rested
from trainhouse.ingest.listing import Listing, list_paths
from trainhouse.ingest.moves import with_bills_moved
from trainhouse.ingest.redacting import redact_lake
from trainhouse.ingest.shard_writer import storable
from trainhouse.ingest.update import Changes, update_lake
from trainhouse.lake.catalog import Lake
from trainhouse.lake.schema import CATALOG_TABLES, columns, frame_of
from trainhouse.lake.sources import short_id
from trainhouse.lake.store import DiskFullError, StoreError
from trainhouse.matching.whole_lake import match_lake
from trainhouse.modeling.checks import Check, load_checks
from trainhouse.modeling.matched import StagedInputs
from trainhouse.modeling.models import load_models
from trainhouse.modeling.runner import Modelled, Runner
from trainhouse.modeling.session import close_files, load_frame, open_session
from trainhouse.modeling.stored import INPUTS, modelling_fingerprint, stored_models, tie_queries_to_draft
from trainhouse.modeling.user_models import build_user_models
from trainhouse.options import PARTITIONS, BuildOptions, Progress
from trainhouse.preflight import held_warehouse
from trainhouse.redaction import redact
from trainhouse.warehouse.folder import WarehouseFolder
from trainhouse.warehouse.model_list import listed_models
from trainhouse.warehouse.run_lookup import find_run

BYTES_PER_SOURCE = 3000  # in the listing, the catalog and the keys of matching
MATCHING_SHARE = 10  # one part in so many of the memory limit is for the runs that are being matched


@dataclass
class Build:
    options: BuildOptions
    folder: WarehouseFolder
    lake: Lake
    resources: ExitStack
    on_progress: Progress
    started_at: datetime = field(default_factory=lambda: datetime.now(UTC).replace(tzinfo=None))
    started: float = field(default_factory=time.monotonic)
    unwanted: list[Unwanted] = field(default_factory=list)
    """To be forgotten as the lake is brought up to date."""
    listing: Listing | None = None
    changes: Changes | None = None
    modelled: Modelled = field(default_factory=Modelled)
    is_published: bool = False
    is_described: bool = True
    """Whether the assets report each table's rows and columns. Of no use where Dagster keeps no events."""
    _runner: Runner | None = None
    _draft_started: Future[None] | None = None

    @cached_property
    def build_id(self) -> int:
        return _next_build_id(self.lake)

    def run(self) -> None:
        """All stages, where Dagster has nothing to add."""
        self.ingest()
        self.match()
        self.make(load_models())
        self.publish()

    def ingest(self) -> Changes:
        """Read new and changed logs into the lake."""
        if self.unwanted:
            self.forget(self.unwanted)
        self.on_progress("Listing files", 0, 0)
        own = [self.folder.path.as_posix(), self.lake.store.url]
        self.listing = self.listing or list_paths(list(self.options.paths), own)
        workers = self.options.workers or (
            CLUSTER_WORKERS if self.options.scheduler else default_workers(self.options.memory_bytes)
        )
        progress = partial(self.on_progress, "Reading logs")
        drop_rested(self.folder.parsed)
        self.changes = update_lake(
            self.lake,
            self.listing,
            self.build_id,
            workers,
            self.options.scheduler,
            progress,
            self.folder.parsed,
            self.options.memory_bytes,
        )
        return self.changes

    def forget(self, unwanted: list[Unwanted]) -> None:
        shown, hidden = (match_lake(self.lake, sources, self.build_id) for sources in shown_and_hidden(self.lake))
        self.lake.commit(None, **shown.catalog)
        shutil.rmtree(self.folder.parsed, ignore_errors=True)
        forget(self.lake, [*shown.runs, *hidden.runs], unwanted, self.build_id)

    def match(self) -> None:
        """Join the lake's segments into runs, and store the models' inputs, unless they are of this very lake."""
        if self.runner.versions.stored.get(INPUTS) != (version := self.lake_version):
            self.on_progress("Matching runs", 0, 0)
            sources, _ = shown_and_hidden(self.lake)
            inputs = StagedInputs(self.runner.connection, self.lake, self._matching_code)
            progress = partial(self.on_progress, "Matching runs")
            inputs.match(sources, self.build_id, self.options.memory_bytes // MATCHING_SHARE, progress)
            inputs.share(with_bills_moved(self.lake, sources))
            self.runner.versions.note_inputs(version)

    def make(self, names: Collection[str], partitions: Collection[str] = PARTITIONS) -> None:
        """These models, and of the per-run ones only the runs in these partitions."""
        models, stored = load_models(), self.runner.versions.stored
        wanted = set(names)
        for name in reversed(models):
            if name in wanted and models[name].scope != "run":
                wanted |= {read for read in models[name].depends_on if read in models and read not in stored}
        per_run = {name for name in wanted if models[name].scope == "run"}
        if per_run or INPUTS not in stored:
            self.match()  # inputs of an earlier lake may name points that are gone
        if per_run:
            self.runner.make_per_run(per_run, partitions, partial(self.on_progress, "Modelling runs"))
        self.runner.make_whole(wanted - per_run)

    def check(self, checks: Collection[Check]) -> None:
        self.runner.check(checks)

    def publish(self) -> None:
        """Only tables that all follow from one state of the lake, and have passed their checks."""
        versions = self.runner.versions
        if INPUTS not in versions.stored:
            self.match()
            self.make(versions.outdated())
        self.make(stored_models().keys() - versions.stored.keys())
        if outdated := versions.outdated() if versions.stored[INPUTS] == self.lake_version else [INPUTS]:
            raise TrainhouseError(
                "Nothing was published, since some assets are older than what they read, "
                f"first {outdated[0]}.\nMaterialise those and all downstream, or run `trainhouse build`."
            )
        # A per-run model's rows were checked as they were made.
        self.check([check for check in load_checks() if load_models()[check.model].scope != "run"])
        self.modelled.require_passed()
        self.on_progress("Publishing", 0, 0)
        self.runner.count_rows(["dim_run"])
        builds = self._builds("published")
        connection = self.runner.connection
        load_frame(connection, "stage.main.lake_builds", builds)
        connection.execute(f"delete from fact_build; insert into fact_build {load_models()['fact_build'].sql}")
        tie_queries_to_draft(connection)
        had_user_models = bool(listed_models(connection, "draft"))
        self._close_files()
        build_user_models(self.folder, self._sql_memory, had_user_models)
        self.folder.publish(self._version)
        self.is_published = True
        with suppress(StoreError):  # the warehouse is out, so the build has succeeded; the next one tidies up
            self.lake.commit(builds=builds)
            self.lake.sweep()

    def finish(self) -> None:
        """Keep what was stored for later builds."""
        self.modelled.require_passed()
        self._close_files()
        if self._draft_started:
            self._draft_started.result()
            self.folder.keep_stages(self._version)
        if not self.is_published:
            self.record("unpublished", "Dagster made only some of the assets in this process.")

    @property
    def runner(self) -> Runner:
        if not self._runner:
            self.start_draft().result()
            spill = self.folder.scratch / "spill"
            session = open_session(self.folder.draft, spill, self._sql_memory, self.folder.stage)
            connection = self.resources.enter_context(session)
            if self.lake.store.remote:
                connection.register_filesystem(self.lake.store.remote)
            scheduler = self.options.scheduler
            cluster = Workers(scheduler, self.lake.store.url, modelling_fingerprint).map_lazily if scheduler else None
            self._runner = Runner(connection, self.lake, self._sql_memory, self.modelled, cluster)
        return self._runner

    def start_draft(self) -> Future[None]:
        """Copying a large warehouse waits for the disk, so it goes on beside the imports and the reading."""
        if not self._draft_started:
            pool = self.resources.enter_context(ThreadPoolExecutor(1))
            self._draft_started = pool.submit(self.folder.start_draft, self._version, self.options.rebuild)
        return self._draft_started

    def _close_files(self) -> None:
        if self._runner:
            self._runner.versions.save()
            close_files(self._runner.connection)
            self._runner = None

    @cached_property
    def _version(self) -> str:
        """Rows made by other code, or from another lake, cannot be kept."""
        born = self.lake.catalog("builds")["started_at"].min()
        return f"{modelling_fingerprint()} lake {born!s}"

    @property
    def lake_version(self) -> str:
        """Of all that matching and the models start from: the sources with their settings, the tags, and the code."""
        tables = [self.lake.catalog(table).hash_rows().bitwise_xor() for table in ("sources", "annotations")]
        return short_id(self._version, self._matching_code, tables)

    @cached_property
    def _matching_code(self) -> str:
        packages = ("matching", "interpret", "vocabulary", "hardware", "settings", "lake", "ingest")
        return fingerprint(PACKAGE / name for name in packages)

    @property
    def _sql_memory(self) -> int:
        """The rest of the limit is for Python, its libraries, and what it holds of each file."""
        memory = self.options.memory_bytes
        for_files = min(len(self.lake.catalog("sources")) * BYTES_PER_SOURCE, memory // 5)
        return max(memory - 900 * limits.MIB - for_files, 256 * limits.MIB)

    def claim_lake(self) -> None:
        try:
            self._claim()
        except DiskFullError:
            self.lake.roll_back()
            self.lake.sweep(for_space=True)  # the lake's own spare files may be what fills the disk
            self._claim()

    def _claim(self) -> None:
        self.lake.claim()
        self.folder.remember_lake(self.lake.store.url)
        redact_lake(self.lake)
        self.record("interrupted")  # stands if the build is killed
        self.lake.sweep()

    def fail(self, error: Exception) -> None:
        shutil.rmtree(self.folder.scratch, ignore_errors=True)
        if not self.is_published:
            self.lake.roll_back()
            self.lake.sweep()
            self.record("failed", storable(redact(str(error))))
            self.lake.sweep()

    def record(self, outcome: str, message: str | None = None) -> None:
        self.lake.commit(builds=self._builds(outcome, message))

    def _builds(self, outcome: str, message: str | None = None) -> pl.DataFrame:
        row = {
            "build_id": self.build_id,
            "started_at": self.started_at,
            "seconds": None if outcome == "interrupted" else round(time.monotonic() - self.started, 3),
            "outcome": outcome,
            "message": message,
            "runs_modelled": self.modelled.runs_modelled if self.modelled.row_counts or self.modelled.seconds else None,
            **(asdict(self.changes) if self.changes else {}),
        }
        earlier = self.lake.catalog("builds").filter(pl.col("build_id") != self.build_id)
        return pl.concat([earlier, frame_of([row], CATALOG_TABLES["builds"])])


@contextmanager
def open_build(options: BuildOptions, on_progress: Progress = lambda stage, done, total: None) -> Iterator[Build]:
    with held_warehouse(options) as folder, start_build(folder, options, on_progress) as build:
        yield build


@contextmanager
def start_build(folder: WarehouseFolder, options: BuildOptions, on_progress: Progress) -> Iterator[Build]:
    """One build in a warehouse that is held. How it ended is recorded."""
    with ExitStack() as resources:
        build = Build(options, folder, open_lake(folder, options.lake), resources, on_progress)
        with build.lake.giving_way():
            build.claim_lake()
            try:
                build.start_draft()
                yield build
                build.finish()
            except Exception as error:
                resources.close()
                with suppress(OSError, TrainhouseError):
                    build.fail(error)
                raise


def find_unwanted(warehouse: str, wanted: list[str]) -> list[Unwanted]:
    """What each text means. The lake also knows excluded runs, and those that a failed build left unpublished."""
    lake = existing_lake(WarehouseFolder(Path(warehouse)))
    shown, hidden = (match_lake(lake, sources, _next_build_id(lake)) for sources in shown_and_hidden(lake))
    names = {run.run_id: name for matched in (hidden, shown) for run, name in matched.names.items()}
    found = []
    with duckdb.connect() as connection:
        runs = pl.DataFrame(list(names.items()), columns(pl.String, "run_id run_name"), orient="row")
        load_frame(connection, "dim_run", runs)
        load_frame(connection, "run_alias", shown.catalog["aliases"])
        for text in wanted:
            try:
                run_id = find_run(connection, text, by_path=False)  # a path means the file alone
                found.append(Unwanted("run", run_id, f"{names[run_id]} ({run_id})"))
            except UsageError:
                if not (others := jobs_or_files(lake, text)):
                    raise
                found += others
    return list(dict.fromkeys(found))


def _next_build_id(lake: Lake) -> int:
    return int(lake.catalog("builds").select(pl.col("build_id").max()).item() or 0) + 1
