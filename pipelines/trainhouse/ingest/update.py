"""Read what is new or changed, and commit it to the lake."""

import os
from collections.abc import Callable
from dataclasses import dataclass

from trainhouse.ingest.executors import batches, run_tasks
from trainhouse.ingest.listing import ListedFile, Listing
from trainhouse.ingest.reader_version import reader_fingerprint
from trainhouse.ingest.settings_files import FORMAT_NAME, read_settings, settings_tree
from trainhouse.ingest.versions import Versions
from trainhouse.ingest.worker import Outcome, Request, Task
from trainhouse.lake.catalog import Lake
from trainhouse.lake.compaction import compact
from trainhouse.lake.sources import Source, short_id
from trainhouse.lake.store import is_url
from trainhouse.settings.scope import SettingsTree, matches

EXCLUDED = "it is excluded in trainhouse.toml."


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
) -> Changes:
    versions = Versions(lake, build_id)
    before = {location: (source.stamp, source.size) for location, source in versions.latest.items()}
    gone = _mark_gone(versions, listing, build_id)
    logs = [file for _, file in sorted(listing.files.items()) if not _take_settings(file, versions)]
    tree = settings_tree(versions.all)
    requests = [request for file in logs if (request := _request(file, versions, tree))]

    tasks = [Task(lake.store.url, lake.reserve_batch(), batch) for batch in batches(requests, workers)]
    results: list[tuple[Request, Outcome]] = []
    on_progress(0, len(requests))
    for (shard, outcomes), task in zip(run_tasks(tasks, workers, scheduler), tasks, strict=True):
        if shard.tables:
            lake.shards.append(shard)
        results += zip(task.requests, outcomes, strict=True)
        on_progress(len(results), len(requests))
    versions.record(results)
    if results:
        compact(lake, versions.all)
    lake.commit(versions.all)
    return Changes(
        files_seen=len(listing.files),
        files_read=len(results),
        files_new=sum(location not in before for location in listing.files),
        files_changed=sum(
            before.get(file.location, (file.stamp, file.size)) != (file.stamp, file.size)
            for file in listing.files.values()
        ),
        files_gone=gone,
    )


def _mark_gone(versions: Versions, listing: Listing, build_id: int) -> int:
    roots = {source.root for source in versions.all}
    # A root that this build was not given is left alone, unless it is plainly not there any more.
    missing_roots = {root for root in roots if not is_url(root) and not os.path.exists(root)}  # noqa: PTH110
    gone = [
        source
        for source in versions.latest.values()
        if source.is_present and (source.root in missing_roots or listing.shows_gone(source.location))
    ]
    for source in gone:
        source.gone_in = build_id
    for source in gone:
        if source.settings is not None and _went_alone(source, versions.all):
            source.settings = None
    return len(gone)


def _went_alone(settings: Source, sources: list[Source]) -> bool:
    """Settings that vanish with their logs still hold for them. Deleted alone, they must not revive later."""
    folder = settings.location.rpartition("/")[0] + "/"
    return all(source.is_present for source in sources if source.reading_id and source.location.startswith(folder))


def _take_settings(file: ListedFile, versions: Versions) -> bool:
    earlier = versions.latest.get(file.location)
    if earlier and earlier.format != FORMAT_NAME and _is_as_read(earlier, file, reader_fingerprint()):
        return False
    if earlier and earlier.settings is not None and _is_as_read(earlier, file, reader_fingerprint()):
        versions.current(file)
        return True
    settings = read_settings(file)
    if settings is not None:
        source = versions.current(file)
        source.settings = settings.model_dump_json(exclude_unset=True)
        source.format, source.status, source.message = FORMAT_NAME, "ingested", None
        source.size, source.stamp, source.reader = file.size, file.stamp, reader_fingerprint()
    return settings is not None


def _is_as_read(source: Source, file: ListedFile, reader: str) -> bool:
    return (source.stamp, source.size, source.reader) == (file.stamp, file.size, reader)


def _request(file: ListedFile, versions: Versions, tree: SettingsTree) -> Request | None:
    """What to read of a file, or None when the catalog already says all there is to say."""
    earlier = versions.earlier(file)
    if tree.excludes(file.location):
        _pass_over(versions.current(file), file)
        return None
    if file.problem:
        outcome = Outcome("rejected" if file.is_error else "ignored", file.problem, try_again=True)
        versions.record([(Request(file, "", earlier), outcome)])
        return None
    declared = tuple(
        entry
        for settings_file, path in tree.above(file.location)
        for entry in settings_file.settings.format
        if matches(path, entry.match)
    )[::-1]
    reader = short_id(reader_fingerprint(), declared) if declared else reader_fingerprint()
    if earlier and _is_as_read(earlier, file, reader):
        versions.current(file)
        return None
    return Request(file, reader, earlier, declared)


def _pass_over(source: Source, file: ListedFile) -> None:
    source.status, source.message, source.format, source.is_inferred = "ignored", EXCLUDED, None, False
    source.size, source.stamp = file.size, file.stamp
    source.reading_id = source.reader = source.content_hash = source.settings = None
