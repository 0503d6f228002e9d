"""Read a batch of files into one shard. This runs in the build's own process, a helper process or a Dask worker."""

import ctypes
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial

from trainhouse import limits
from trainhouse.errors import RejectedFile, TrainhouseError
from trainhouse.formats.declared.reader import declared_format
from trainhouse.formats.reading.format import Tier
from trainhouse.formats.registry import plugged_in, read_log
from trainhouse.ingest.archives import Archive, is_archive
from trainhouse.ingest.clutter import clutter_among
from trainhouse.ingest.growing import kept_chunks
from trainhouse.ingest.heads import Heads
from trainhouse.ingest.listing import unreadable
from trainhouse.ingest.opening import StoredFile, stored_file
from trainhouse.ingest.own_exports import is_own_export
from trainhouse.ingest.requests import Outcome, Request, Task, request_for
from trainhouse.ingest.settings_files import FORMAT_NAME, settings_in
from trainhouse.ingest.shard_writer import ShardWriter, storable
from trainhouse.ingest.summaries import curve_rows, opening_hash
from trainhouse.lake.manifest import Shard
from trainhouse.lake.store import Store
from trainhouse.redaction import redact

ARCHIVE = "archive"
NO_METRICS = Outcome("ignored", "no training metrics were found in it.")
LARGE_FILE_BYTES = 64 * limits.MIB
MANY_FILES = 50  # fewer are offered to every format in a quarter of a second


def read_batch(task: Task) -> tuple[Shard, list[Outcome]]:
    worker = Worker(task)
    plain = [request.file for request in task.requests if not (request.declared or request.last_reading_id)]
    clutter = clutter_among(plain) if len(plain) >= MANY_FILES and not _has_plugins() else set()
    outcomes = [
        NO_METRICS if request.file.location in clutter else _guarded(partial(worker.read, request))
        for request in task.requests
    ]
    shard = worker.writer.close()
    if any(request.file.size > LARGE_FILE_BYTES for request in task.requests):
        with suppress(AttributeError):  # only glibc has it, and only glibc holds on to what the columns took
            ctypes.CDLL(None).malloc_trim(0)
    return shard, outcomes


@cache
def _has_plugins() -> bool:
    return any(plugged_in())


def _guarded(read: Callable[[], Outcome]) -> Outcome:
    try:
        outcome = read()
    except OSError as error:
        outcome = Outcome("rejected", unreadable(error), try_again=True)
    except RejectedFile as error:
        outcome = Outcome("rejected", f"line {error.line}: {error}" if error.line else str(error))
    except (KeyboardInterrupt, SystemExit, TrainhouseError):  # a full disk is the build's fault, not the file's
        raise
    except BaseException as error:  # polars' panics are not Exceptions, and no file may stop the others
        message = (
            f"its reader failed ({type(error).__name__}: {error}). "
            "This is a fault in the reader: please report it, and exclude the file meanwhile."
        )
        outcome = Outcome("rejected", message, try_again=isinstance(error, MemoryError))
    return replace(outcome, message=storable(redact(outcome.message))) if outcome.message else outcome


class Worker:
    def __init__(self, task: Task) -> None:
        self._task = task
        self._heads = Heads(task.lake_url, task.stored_curves)
        self.writer = ShardWriter(Store(task.lake_url), task.batch, task.blocks)

    def read(self, request: Request) -> Outcome:
        if not request.file.size:
            return Outcome("ignored", "it is empty.")
        with stored_file(request.file) as stored:
            return self._archive(request, stored) if is_archive(stored) else self._file(request, stored)

    def _file(self, request: Request, stored: StoredFile) -> Outcome:
        file, earlier = request.file, request.earlier
        extends = False
        if earlier and earlier.content_hash and earlier.size <= file.size:
            extends = stored.content_hash(earlier.size) == earlier.content_hash
            if extends and earlier.size == file.size and earlier.reader == request.reader:
                return Outcome(earlier.status, extends_earlier=True, is_unchanged=True)
        may_be_trimmed = not extends or bool(earlier and earlier.trimmed_opening)
        outcome = _guarded(partial(self._log, request, stored, may_be_trimmed))
        content_hash = stored.content_hash(file.size) if outcome.reading_id or extends else None
        return replace(outcome, content_hash=content_hash, extends_earlier=extends)

    def _log(self, request: Request, stored: StoredFile, may_be_trimmed: bool) -> Outcome:
        if is_own_export(stored.log):
            return Outcome("ignored", "it is a table that trainhouse exported.")
        with kept_chunks(self._task.kept_folder, stored.file, self._task.readers[None]) as stored.log.kept:
            found = read_log(stored.log, [declared_format([entry], Tier.DECLARED) for entry in request.declared])
        if not found:
            return NO_METRICS if stored.log.is_text else Outcome("ignored", "it is binary, and in no known log format.")
        format_, reading = found
        trimmed_opening = None
        first = reading.segments[0] if may_be_trimmed and reading.segments else None
        if first and (whole := self._heads.restored(first, request.last_reading_id)):
            trimmed_opening = opening_hash(first, curve_rows([curve for curve in first.curves if len(curve.values)]))
            reading.segments[0] = whole
        return Outcome(
            "partial" if reading.partial else "ingested",
            reading.message or ("it ends inside a record; its whole records were read." if reading.partial else None),
            format_.name,
            reading.is_inferred or format_.tier == Tier.INFERRED,
            self.writer.add(reading),
            trimmed_opening=trimmed_opening,
        )

    def _archive(self, request: Request, stored: StoredFile) -> Outcome:
        """Of its files only the logs and the faulty are listed, since it may be a data set of millions."""
        archive, tree = Archive(stored), self._task.tree
        members: dict[str, tuple[Request, Outcome]] = {}
        for count, member in enumerate(archive.files()):
            location = member.file.location
            if not members and count == limits.MAX_FILES_BEFORE_A_LOG:
                why = f"it is an archive with no log among its first {count:,} files. If it holds logs, unpack it."
                return Outcome("ignored", why)
            if tree.excludes(location):
                continue
            asked = request_for(member.file, request.members.get(location), tree, self._task.readers)
            outcome = _guarded(partial(self._member, asked, member))
            if outcome.status != "ignored" or asked.earlier:
                members[location] = asked, outcome
        message = f"it is an archive; {len(members):,} of its files are listed, and the others are no logs."
        return Outcome(
            "partial" if archive.is_cut_short else "ingested" if members else "ignored",
            "the archive ends early or is damaged; the files before that were read."
            if archive.is_cut_short
            else message,
            ARCHIVE,
            try_again=any(outcome.try_again for _, outcome in members.values()),
            members=tuple(members.values()),
        )

    def _member(self, request: Request, stored: StoredFile) -> Outcome:
        if (settings := settings_in(stored.log)) is None:
            return self._file(request, stored)
        return Outcome("ingested", None, FORMAT_NAME, settings=settings.model_dump_json(exclude_unset=True))
