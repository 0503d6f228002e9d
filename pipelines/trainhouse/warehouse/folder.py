"""The warehouse folder while a build holds it: its lock, its draft, and the swap that publishes the draft."""

import fcntl
import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from trainhouse.durable import move_into_place, write_durably
from trainhouse.errors import TrainhouseError
from trainhouse.warehouse.connection import DATABASE_NAME


class WarehouseFolder:
    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        self.database = self.path / DATABASE_NAME
        self._own = self.path / ".trainhouse"
        self.scratch = self._own / "scratch"
        self.draft = self.scratch / DATABASE_NAME
        self._stamp = self._own / "published.json"
        self._lake_pointer = self._own / "lake_url"

    @contextmanager
    def held(self, wait_seconds: float) -> Iterator[None]:
        """One build at a time. The system frees the lock when a build is killed."""
        self._own.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self._own / "build.lock", thread_local=False)
        try:
            lock.acquire(timeout=wait_seconds)
        except Timeout as error:
            raise TrainhouseError(
                f"{self.path}: another build is running here. Try again when it ends, or pass --wait SECONDS."
            ) from error
        try:
            shutil.rmtree(self.scratch, ignore_errors=True)
            self.scratch.mkdir()
            yield
        finally:
            shutil.rmtree(self.scratch, ignore_errors=True)
            lock.release()

    def lake_url(self, given: str | None = None) -> str:
        """The lake given now, else the one last given, else `lake/` here."""
        if given:
            url = given.rstrip("/") if "://" in given else Path(given).resolve().as_posix()
            write_durably(self._lake_pointer, url.encode())
        return self._lake_pointer.read_text("utf-8") if self._lake_pointer.exists() else (self.path / "lake").as_posix()

    def start_draft(self, version: str) -> bool:
        """Copy the published file as the draft, if the same models made it and nobody has written to it since."""
        try:
            if json.loads(self._stamp.read_bytes()) != self._state(version):
                return False
        except (FileNotFoundError, ValueError):
            return False
        shutil.copyfile(self.database, self.draft)
        return True

    def publish(self, version: str) -> None:
        with self._without_writers():
            # A client's write-ahead log would be replayed onto the new file, and rows would silently vanish.
            for log in self.path.glob(f"{DATABASE_NAME}.wal*"):
                log.unlink()
            move_into_place(self.draft, self.database)
        write_durably(self._stamp, json.dumps(self._state(version)).encode())

    def _state(self, version: str) -> dict[str, object]:
        status = self.database.stat()
        return {"version": version, "size": status.st_size, "modified_ns": status.st_mtime_ns}

    @contextmanager
    def _without_writers(self) -> Iterator[None]:
        if not self.database.exists():
            yield
            return
        with self.database.open("rb") as published:
            try:
                fcntl.lockf(published, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except (BlockingIOError, PermissionError) as error:
                raise TrainhouseError(
                    f"{self.database}: another program holds it open for writing, so it was not replaced.\n"
                    "The new logs are safe in the lake. Close that program or connect it read-only "
                    "(duckdb -readonly), then build again."
                ) from error
            yield
