"""Read what is new or changed, and commit it to the lake."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from trainhouse.ingest.archives import NO_LOG, is_named_archive
from trainhouse.ingest.executors import batches, by_memory, run_tasks
from trainhouse.ingest.growing import drop_kept
from trainhouse.ingest.heads import stored_curves
from trainhouse.ingest.listing import ListedFile, Listing
from trainhouse.ingest.reader_version import reader_versions
from trainhouse.ingest.requests import Outcome, Request, Task, request_for
from trainhouse.ingest.settings_files import FORMAT_NAME, may_be_settings, read_settings
from trainhouse.ingest.staying_forgotten import Forgotten
from trainhouse.ingest.versions import Results, Versions
from trainhouse.ingest.worker import ARCHIVE
from trainhouse.lake.catalog import Lake
from trainhouse.lake.compaction import compact
from trainhouse.lake.sources import Source, short_id
from trainhouse.lake.store import is_url
from trainhouse.matching.run_settings import settings_tree
from trainhouse.options import BuildOptions
from trainhouse.settings.scope import SettingsTree

NOT_OPENED = "its name marks it as binary data, such as an image or weights, so it was not opened."
EXCLUDED = "it is excluded in trainhouse.toml."
# When more files vanish at once, a folder has moved or is not mounted, and searching each new file for them is waste.
MOST_MOVED_FILES = 100


@dataclass(frozen=True)
class Changes:
    files_seen: int = 0
    files_read: int = 0
    files_new: int = 0
    files_changed: int = 0
    files_gone: int = 0


def update_lake(
    lake: Lake,
    listing: Listing,
    build_id: int,
    workers: int,
    scheduler: str | None,
    on_progress: Callable[[int, int], None],
    kept_folder: Path | None = None,
    memory_bytes: int = BuildOptions.memory_bytes,
) -> Changes:
    versions = Versions(lake, build_id)
    before = {location: (source.stamp, source.size) for location, source in versions.latest.items()}
    versions.mark_gone(gone := _gone(versions, listing))
    files = [listing.files[location] for location in sorted(listing.files)]
    files = [file for file in files if not (may_be_settings(file) and _take_settings(file, versions))]
    read: set[str] = set()
    # A second round reads what the first showed to need it: a forgotten run's sidecar that a new run now lies
    # beside, and an archive under settings of its own.
    for _ in range(2):
        tree = settings_tree(versions.all)
        if not (requests := _requests(files, versions, tree)):
            lake.commit(versions.all)
            break
        tasks = _tasks(lake, batches(requests, workers, scheduler), versions, tree, None if scheduler else kept_folder)
        turns = [(tasks, workers)] if scheduler else list(by_memory(tasks, workers, memory_bytes))
        again = _commit(lake, _read(lake, turns, scheduler, on_progress), versions, tree)
        read |= {request.file.location for request in requests}
        for source in versions.all:
            if source.forgotten and source.location in read:
                drop_kept(kept_folder, source.location)
        if not (files := [file for file in files if file.location in again]):
            break
    return Changes(
        files_seen=len(listing.files),
        files_read=len(read),
        files_new=sum(location not in before for location in listing.files),
        files_changed=sum(
            before.get(file.location, (file.stamp, file.size)) != (file.stamp, file.size)
            for file in listing.files.values()
        ),
        files_gone=sum(not source.archive for source in gone),
    )


def _gone(versions: Versions, listing: Listing) -> list[Source]:
    roots = {source.root for source in versions.all}
    # A root that this build was not given is left alone, unless it is plainly not there any more.
    missing_roots = {root for root in roots if not is_url(root) and not os.path.exists(root)}  # noqa: PTH110
    return [
        source
        for source in versions.latest.values()
        if source.is_present and (source.root in missing_roots or listing.shows_gone(source.archive or source.location))
    ]


def _take_settings(file: ListedFile, versions: Versions) -> bool:
    earlier = versions.latest.get(file.location)
    if earlier and earlier.format != FORMAT_NAME and _is_as_read(earlier, file, reader_versions()[None]):
        return False
    if earlier and earlier.settings is not None and _is_as_read(earlier, file, reader_versions()[None]):
        versions.current(file)
        return True
    settings = read_settings(file)
    if settings is not None:
        source = versions.current(file)
        source.settings = settings.model_dump_json(exclude_unset=True)
        source.format, source.status, source.message = FORMAT_NAME, "ingested", None
        source.size, source.stamp, source.reader = file.size, file.stamp, reader_versions()[None]
    return settings is not None


def _is_as_read(source: Source, file: ListedFile, reader: str) -> bool:
    return (source.stamp, source.size, source.reader) == (file.stamp, file.size, reader)


def _requests(files: list[ListedFile], versions: Versions, tree: SettingsTree) -> list[Request]:
    """What to read. Of the other files, the catalog already says all there is to say."""
    last_readings = {source.location: source.reading_id for source in versions.all if source.reading_id}
    members = versions.members()
    requests = []
    for file in files:
        earlier = versions.latest.get(file.location)
        if tree.excludes(file.location):
            _pass_over(file, versions)
            continue
        if file.problem:
            outcome = Outcome("rejected" if file.is_error else "ignored", file.problem, try_again=True)
            versions.record([(Request(file, {None: ""}), outcome)])
            continue
        request = request_for(file, earlier, tree, reader_versions())
        if is_named_archive(file.location):
            request = request._replace(readers={None: _archive_reader(file, tree)}, members=members[file.location])
        is_back = earlier and not (earlier.is_present and len(earlier.root) <= len(file.root))
        if earlier and _is_as_read(earlier, file, request.reader) and not (is_back and request.members):
            versions.current(file)
        elif NO_LOG.search(file.path) and not request.declared and file.location not in last_readings:
            versions.record([(request, Outcome("ignored", NOT_OPENED))])
        else:
            requests.append(request._replace(last_reading_id=last_readings.get(file.location)))
    return requests


def _archive_reader(file: ListedFile, tree: SettingsTree) -> str:
    """Changes with all that decides how its members are read."""
    inside = (found for found in tree.files if found.is_present and found.location.startswith(f"{file.location}/"))
    settings = [found.settings for found in (*(found for found, _ in tree.above(file.location)), *inside)]
    return short_id(
        reader_versions()[None], [(one.format, one.exclude) for one in settings if one.format or one.exclude]
    )


def _pass_over(file: ListedFile, versions: Versions) -> None:
    """What was read from the file stays in the lake, and `ingest.exclusion` hides it."""
    earlier = versions.latest.get(file.location)
    if earlier and earlier.reading_id and (earlier.stamp, earlier.size) != (file.stamp, file.size):
        earlier.gone_in = earlier.gone_in or versions.build_id  # it may hold another training from now on
    elif not (source := versions.current(file)).reading_id:
        source.status, source.message, source.size, source.stamp = "ignored", EXCLUDED, file.size, file.stamp
        source.format = source.reader = source.content_hash = source.settings = None


def _tasks(
    lake: Lake, groups: list[list[Request]], versions: Versions, tree: SettingsTree, kept_folder: Path | None
) -> list[Task]:
    moved = [source for source in versions.all if source.gone_in == versions.build_id]
    trimmed = [source for source in versions.all if source.trimmed_opening]
    movable = {s.reading_id for s in (*trimmed, *(moved if len(moved) <= MOST_MOVED_FILES else ())) if s.reading_id}
    own = [
        [i for one in group for i in (one.last_reading_id, *(s.reading_id for s in one.members.values())) if i]
        for group in groups
    ]
    curves = stored_curves(lake, (reading_id for ids in own for reading_id in ids), movable)
    blocks = {file.block_hash: file.name for shard in lake.shards for file in shard.points if file.block_hash}
    return [
        Task(
            lake.store.url,
            lake.reserve_batch(),
            group,
            reader_versions(),
            tree,
            curves.filter(pl.col("is_movable") | pl.col("reading_id").is_in(ids)),
            blocks,
            kept_folder,
        )
        for group, ids in zip(groups, own, strict=True)
    ]


def _read(
    lake: Lake, turns: list[tuple[list[Task], int]], scheduler: str | None, on_progress: Callable[[int, int], None]
) -> Results:
    """A turn is some tasks, and the number of workers for them."""
    results: Results = []
    total = sum(len(task.requests) for tasks, _ in turns for task in tasks)
    on_progress(0, total)
    for tasks, workers in turns:
        for (shard, outcomes), task in zip(run_tasks(tasks, workers, scheduler), tasks, strict=True):
            if shard.tables:
                lake.shards.append(shard)
            results += zip(task.requests, outcomes, strict=True)
            on_progress(len(results), total)
    return sorted(results, key=lambda result: result[0].file.location)


def _commit(lake: Lake, results: Results, versions: Versions, tree: SettingsTree) -> set[str]:
    """The locations to look at again."""
    archives = [(request, outcome) for request, outcome in results if is_named_archive(request.file.location)]
    for request, outcome in archives:
        if outcome.format == ARCHIVE and outcome.status != "partial":
            left = request.members.keys() - {asked.file.location for asked, _ in outcome.members}
            gone = (versions.latest[location] for location in left if not tree.excludes(location))
            versions.mark_gone([source for source in gone if source.is_present])
    forgotten = Forgotten(lake, versions.all, versions.build_id)
    arrived = versions.record([*results, *(member for _, outcome in archives for member in outcome.members)])
    forgotten.keep_out(arrived)
    wanted = forgotten.wanted_again(arrived)
    for source in wanted:
        source.reader = versions.latest[source.archive or source.location].reader = None
    compact(lake, versions.all)
    lake.commit(versions.all, forgotten=forgotten.marks.frame())
    if forgotten.has_erased:
        lake.sweep()
    return {source.archive or source.location for source in wanted} | {
        request.file.location for request, outcome in archives if not outcome.try_again
    }
