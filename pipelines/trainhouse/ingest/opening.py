"""Open a listed file for the readers, wherever it is stored."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

import xxhash

from trainhouse import limits
from trainhouse.formats.reading.logfile import LogFile
from trainhouse.ingest.listing import ListedFile
from trainhouse.lake.store import is_url, open_filesystem

FETCH_WHOLE_BYTES = limits.MIB


class StoredFile:
    """Readers pass over a file several times; a remote one is downloaded once, and only if its head is of interest."""

    def __init__(self, file: ListedFile, scratch: Path | None) -> None:
        self._file = file
        self._scratch = scratch
        self._start: bytes | None = None

    def open(self) -> IO[bytes]:
        if self._scratch is None:
            return Path(self._file.location).open("rb")
        filesystem = open_filesystem(self._file.location)
        if self._start is None:
            self._start = filesystem.cat_file(self._file.location, 0, min(self._file.size, FETCH_WHOLE_BYTES))
            return io.BytesIO(self._start)
        if self._file.size <= FETCH_WHOLE_BYTES:
            return io.BytesIO(self._start)
        copy = self._scratch / "copy"
        if not copy.exists():
            filesystem.get_file(self._file.location, str(copy))
        return copy.open("rb")

    def log(self) -> LogFile:
        log = LogFile(self._file.location, self._file.size, self.open)
        log.head  # noqa: B018 - the first open of a remote file yields only its start
        return log

    def content_hash(self, size: int) -> str:
        """Of the first `size` bytes as stored."""
        digest = xxhash.xxh3_128()
        with self.open() as stored:
            while block := stored.read(min(size, 4 * limits.MIB)):
                digest.update(block)
                size -= len(block)
        return digest.hexdigest()


@contextmanager
def stored_file(file: ListedFile) -> Iterator[StoredFile]:
    if not is_url(file.location):
        yield StoredFile(file, None)
        return
    with TemporaryDirectory(prefix="trainhouse-") as scratch:
        yield StoredFile(file, Path(scratch))
