"""The warehouse folder while a build holds it: its lock, its draft, and the swap that publishes the draft."""

import fcntl
import json
import logging
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import duckdb
import xxhash
from filelock import FileLock, Timeout

from trainhouse.durable import move_into_place, sync, write_durably
from trainhouse.errors import TrainhouseError
from trainhouse.warehouse.connection import DATABASE_NAME
from trainhouse.warehouse.user_objects import UnreadableWarehouse, carry_user_objects, drop_user_objects

ANOTHER_PROGRAM_REMEDY = "that program, or connect it read-only (duckdb -readonly)"


def copy_permissions(replaced: Path, new: Path) -> None:
    """So that a file which its owner has closed to others, or opened to a group, stays so."""
    with suppress(FileNotFoundError, PermissionError):
        shutil.copymode(replaced, new)
        os.chown(new, -1, replaced.stat().st_gid)


class WarehouseFolder:
    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        self.database = self.path / DATABASE_NAME
        self._own = self.path / ".trainhouse"
        self.scratch = self._own / "scratch"
        self.draft = self.scratch / DATABASE_NAME
        self.stage = self.scratch / "stage.duckdb"
        self._kept = self._own / "stages"
        self.parsed = self._own / "parsed"
        self.last_build = self._own / "last_build.json"
        self._stamp = self._own / "published.json"
        self.lake_pointer = self._own / "lake_url"
        self._own_lake = (self.path / "lake").as_posix()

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
            self.scratch.mkdir(mode=0o700)
            yield
        finally:
            shutil.rmtree(self.scratch, ignore_errors=True)
            lock.release()

    def lake_url(self, given: str | None = None) -> str:
        """The lake given now, else the one remembered, else `lake/` here."""
        return given or (self.lake_pointer.read_text("utf-8") if self.lake_pointer.exists() else self._own_lake)

    def remember_lake(self, url: str) -> None:
        if url == self._own_lake:
            self.lake_pointer.unlink(missing_ok=True)  # so that the folder can be moved
        elif url != self.lake_url():
            write_durably(self.lake_pointer, url.encode())

    def start_draft(self, version: str, is_afresh: bool = False) -> None:
        """Take up what the last build kept, so that a build which fails or is killed leaves nothing half made."""
        for file in () if is_afresh else (self.stage, self.draft):
            with suppress(FileNotFoundError):
                self._kept_as(file, version).rename(file)
        with suppress(FileNotFoundError):
            shutil.rmtree(self._kept)
        if not is_afresh and not self.draft.exists():
            self._copy_published(version)

    def keep_stages(self, version: str) -> None:
        """The stage, and the draft if it was not published. Without them, the next build only has more to do."""
        for file in (self.stage, self.draft):
            with suppress(OSError):
                self._kept.mkdir(exist_ok=True)
                copy_permissions(self.database, file)
                file.rename(self._kept_as(file, version))

    def _kept_as(self, file: Path, version: str) -> Path:
        return self._kept / f"{xxhash.xxh3_64_hexdigest(version.encode())}-{file.name}"

    @property
    def published_state(self) -> object:
        """Changes when the published file is replaced, deleted or written to."""
        return self._valid_stamp().get("files")

    def _copy_published(self, version: str) -> None:
        """As the draft, if the same models made it and nobody has written to it since."""
        stamp = self._valid_stamp()
        if stamp.get("version") != version:
            return
        self._require_no_writer_here()
        shutil.copyfile(self.database, self.draft)
        sync(self.draft)  # now, so that publishing has only the changes to wait for
        if self._valid_stamp() != stamp:
            self.draft.unlink()
        elif stamp.get("has_user_objects"):
            try:
                drop_user_objects(self.draft)
            except duckdb.Error:
                self.draft.unlink()  # the models then start from an empty file

    def publish(self, version: str) -> None:
        """Put the draft in place, with all that users made in the file that it replaces."""
        with self._without_writers():
            state = self._written_state()
            may_have_user_objects = bool(state) and self._valid_stamp().get("has_user_objects", True)
        # Outside the lock, which reading the file would drop.
        is_readable, has_user_objects = True, False
        try:
            has_user_objects = carry_user_objects(self.database if may_have_user_objects else None, self.draft)
        except UnreadableWarehouse:
            is_readable = False
        with self._without_writers():
            if self._written_state() != state:
                raise self._held_by("another program", ANOTHER_PROGRAM_REMEDY)
            copy_permissions(self.database, self.draft)
            if not is_readable:
                self._keep_aside()
            # A client's write-ahead log would be replayed onto the new file, and rows would silently vanish.
            for log in self._write_ahead_logs():
                log.unlink()
            move_into_place(self.draft, self.database)
        with suppress(OSError):  # without the stamp, the next build only has more to do
            stamp = {"version": version, "files": self._written_state(), "has_user_objects": has_user_objects}
            write_durably(self._stamp, json.dumps(stamp).encode())

    def _valid_stamp(self) -> dict[str, object]:
        """What was noted when the file was published. Empty if anybody has written to it since."""
        try:
            stamp: dict[str, object] = json.loads(self._stamp.read_bytes())
        except (FileNotFoundError, ValueError):
            return {}
        return stamp if stamp.get("files") == self._written_state() else {}

    def _written_state(self) -> dict[str, list[int]]:
        files = (self.database, *self._write_ahead_logs()) if self.database.exists() else ()
        return {file.name: [file.stat().st_size, file.stat().st_mtime_ns] for file in files}

    def _write_ahead_logs(self) -> list[Path]:
        return list(self.path.glob(f"{DATABASE_NAME}.wal*"))

    def _keep_aside(self) -> None:
        prefix = time.strftime("unreadable-%Y%m%dT%H%M%S-")
        for name in self._written_state():
            (self.path / name).rename(self.path / f"{prefix}{name}")
        logging.getLogger(__name__).warning(
            f"{self.database} could not be read, and is kept as {prefix}{DATABASE_NAME}. "
            "Delete that, unless you had made tables of your own in it."
        )

    @contextmanager
    def _without_writers(self) -> Iterator[None]:
        if not self.database.exists():
            yield
            return
        self._require_no_writer_here()
        with self.database.open("rb") as published:
            try:
                fcntl.lockf(published, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except (BlockingIOError, PermissionError) as error:
                raise self._held_by("another program", ANOTHER_PROGRAM_REMEDY) from error
            yield

    def _require_no_writer_here(self) -> None:
        """A process's own file locks never stop it, and opening and closing the file would drop them."""
        published = self.database.stat()
        for descriptor in (int(entry.name) for entry in Path("/dev/fd").glob("*")):
            with suppress(OSError):
                is_writable = fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_ACCMODE != os.O_RDONLY
                if is_writable and os.path.samestat(os.fstat(descriptor), published):
                    raise self._held_by("this process", "that connection, or open it with trainhouse.connect()")

    def _held_by(self, holder: str, remedy: str) -> TrainhouseError:
        return TrainhouseError(
            f"{self.database}: {holder} holds it open for writing, so it was not replaced.\n"
            f"The new logs are safe in the lake. Close {remedy}, then build again."
        )
