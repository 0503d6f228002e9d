"""Open a listed file for the readers, wherever it is stored."""

import io
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, Any

import xxhash

from trainhouse import limits
from trainhouse.formats.reading.logfile import LogFile
from trainhouse.ingest.listing import ListedFile
from trainhouse.lake.store import as_os_errors, is_url, open_filesystem

START_BYTES = 4096
FIRST_FETCH_BYTES = limits.MIB
LARGEST_FETCH_BYTES = 32 * limits.MIB


class StoredFile:
    def __init__(self, file: ListedFile, open_stored: Callable[[], IO[bytes]]) -> None:
        self._file = file
        self._open = open_stored
        with open_stored() as stored:
            self._start = stored.read(min(file.size, START_BYTES))

    def log(self) -> LogFile:
        return LogFile(self._file.location, self._file.size, self._open)

    def content_hash(self, size: int) -> str:
        """Of the first `size` bytes as stored."""
        digest = xxhash.xxh3_128()
        with self._open() as stored:
            block = stored.read(min(size, START_BYTES))
            # The hash of another training's bytes would let it pass for growth, and replace the run just read.
            is_same_file = self._start.startswith(block)
            while block:
                digest.update(block)
                size -= len(block)
                block = stored.read(min(size, 4 * limits.MIB))
        if size or not is_same_file:
            raise OSError("it was overwritten while it was read, and the next build tries again")
        return digest.hexdigest()


class Download:
    """Readers pass over a file several times. A remote one is fetched once, and only as far as they go."""

    def __init__(self, file: ListedFile, resources: ExitStack) -> None:
        self.size = file.size
        self._fetched = 0
        # It has no name on disk, so a killed build leaves nothing behind.
        self._copy = resources.enter_context(SpooledTemporaryFile(LARGEST_FETCH_BYTES))  # noqa: SIM115
        with as_os_errors():
            # One handle for all ranges: S3 then refuses a range of a later version of the object.
            self._remote = resources.enter_context(
                open_filesystem(file.location).open(file.location, cache_type="none")
            )

    def read(self, start: int, length: int) -> bytes:
        while self._fetched < min(start + length, self.size):
            wanted = min(max(FIRST_FETCH_BYTES, 4 * self._fetched), LARGEST_FETCH_BYTES, self.size - self._fetched)
            with as_os_errors():
                self._remote.seek(self._fetched)
                block = self._remote.read(wanted)
            if not block:
                break
            self._copy.seek(self._fetched)
            self._fetched += self._copy.write(block)
        self._copy.seek(start)
        return self._copy.read(length)

    def open(self) -> IO[bytes]:
        return io.BufferedReader(_Pass(self))


class _Pass(io.RawIOBase):
    """One reader's position in a download."""

    def __init__(self, download: Download) -> None:
        self._download = download
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._download.size)[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        block = self._download.read(self._position, len(buffer))
        buffer[: len(block)] = block
        self._position += len(block)
        return len(block)


@contextmanager
def stored_file(file: ListedFile) -> Iterator[StoredFile]:
    with ExitStack() as resources:
        if is_url(file.location):
            yield StoredFile(file, Download(file, resources).open)
        else:
            yield StoredFile(file, lambda: Path(file.location).open("rb"))  # noqa: SIM115
