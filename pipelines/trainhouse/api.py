"""Building from Python. The readers, the models and Dagster are imported only once there is work for them."""

import os
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from trainhouse.options import BuildOptions, Progress
from trainhouse.preflight import held_warehouse
from trainhouse.unchanged import LastBuild

if TYPE_CHECKING:
    from trainhouse.ingest.forgetting import Unwanted
    from trainhouse.lake.annotations import Annotation

ANNOTATION_WAIT_SECONDS = 60  # under `serve` a build is often under way
PathLike = str | os.PathLike[str]


@dataclass(frozen=True)
class BuildResult:
    database: Path
    build_id: int
    runs: int
    runs_modelled: int
    files_seen: int
    files_read: int
    files_new: int
    files_changed: int
    files_gone: int
    files_rejected: int


def build(
    paths: PathLike | Iterable[PathLike] = "raw",
    warehouse: PathLike = "warehouse",
    *,
    lake: str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    memory_bytes: int = BuildOptions.memory_bytes,
    wait_seconds: float = 0,
    rebuild: bool = False,
) -> BuildResult:
    """Read the logs below `paths` and publish `warehouse/warehouse.duckdb`. Raises `TrainhouseError`."""
    given = tuple(os.fspath(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths))
    return run_build(
        BuildOptions(given, os.fspath(warehouse), lake, workers, scheduler, memory_bytes, wait_seconds, rebuild)
    )


def forget(unwanted: list["Unwanted"], warehouse: PathLike = "warehouse") -> None:
    """Remove these from the lake, and publish a warehouse made anew, so that no trace of them stays in the file."""
    from trainhouse.definitions.one_shot import materialize
    from trainhouse.pipeline import open_build

    with open_build(BuildOptions((), os.fspath(warehouse), rebuild=True)) as current:
        current.unwanted = unwanted
        materialize(current)


def annotate(annotations: list["Annotation"], warehouse: PathLike = "warehouse") -> None:
    """Store these tags and notes in the lake, and publish a warehouse that has them."""
    from trainhouse.lake.annotations import store_annotations
    from trainhouse.pipeline import open_build

    with open_build(BuildOptions((), os.fspath(warehouse), wait_seconds=ANNOTATION_WAIT_SECONDS)) as current:
        store_annotations(current.lake, annotations)
        current.run()


def run_build(options: BuildOptions, on_progress: Progress = lambda stage, done, total: None) -> BuildResult:
    with held_warehouse(options) as folder:
        on_progress("Listing files", 0, 0)
        last = LastBuild(folder, options)
        if counts := last.counts_if_unchanged():
            return BuildResult(folder.database, **counts)

        from trainhouse.definitions.one_shot import materialize
        from trainhouse.pipeline import start_build

        with start_build(folder, options, on_progress) as current:
            current.listing = last.listing
            materialize(current)
        assert current.changes
        sources = current.lake.catalog("sources")
        counts = {
            "build_id": current.build_id,
            "runs": current.modelled.row_counts["dim_run"],
            "runs_modelled": current.modelled.runs_modelled,
            "files_rejected": sources.filter(status="rejected")["gone_in"].null_count(),
            **asdict(current.changes),
        }
        last.note(counts, sources)
        return BuildResult(folder.database, **counts)
