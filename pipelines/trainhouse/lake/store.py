"""The lake's files, on a local disk or in any fsspec store."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl

from trainhouse.durable import sync, write_durably
from trainhouse.errors import TrainhouseError, UsageError
from trainhouse.redaction import redact

# These have no folders, and an object appears whole or not at all.
OBJECT_STORES = ("s3://", "s3a://", "gs://", "gcs://", "abfs://", "az://", "memory://")
CREDENTIALS = re.compile(r"://[^/:@]*:(?!\d+/).*@|\?.*=")
RESTORE = "Restore the lake from a back-up, or move it away and build again from the logs."


def is_url(location: str) -> bool:
    return "://" in location


def location_of(given: str) -> str:
    """The one spelling under which a path or URL is stored."""
    given = given.removeprefix("file://")
    if not is_url(given):
        return Path(given).resolve().as_posix()
    if CREDENTIALS.search(given):
        raise UsageError(
            f"{given.partition(':')[0]}://...: this address holds a password or a query, and addresses are stored.\n"
            "Give credentials in the store's usual way, such as AWS_ACCESS_KEY_ID or ~/.aws/credentials."
        )
    return given.rstrip("/")


def open_filesystem(url: str) -> Any:
    import fsspec

    try:
        # A cached listing would hide the files that arrived since the last build.
        return fsspec.core.url_to_fs(location_of(url), use_listings_cache=False)[0]
    except (ImportError, ValueError) as error:
        hint = "\nInstall the extra: pip install 'trainhouse[s3]'." if url.startswith("s3") else ""
        raise TrainhouseError(f"Cannot open {url}: {error}{hint}") from error


@contextmanager
def as_os_errors() -> Iterator[None]:
    """Each store has its own exceptions, and their text may quote a signed request."""
    try:
        yield
    except (FileNotFoundError, TrainhouseError):
        raise
    except Exception as error:
        raise OSError(redact(str(error) or type(error).__name__)) from None


class Store:
    """Names are relative to the lake, with `/`."""

    def __init__(self, url: str) -> None:
        self.url = url.rstrip("/")

    @cached_property
    def remote(self) -> Any:
        """The fsspec file system, or None for a local folder."""
        return open_filesystem(self.url) if is_url(self.url) else None

    def locate(self, name: str) -> str:
        return f"{self.url}/{name}"

    def read(self, name: str) -> bytes | None:
        """None if there is no such file."""
        place = self.locate(name)
        with self._explained(), suppress(FileNotFoundError):
            return bytes(self.remote.cat_file(place)) if self.remote else Path(place).read_bytes()
        return None

    def write(self, name: str, content: bytes) -> None:
        """All or nothing, and on disk when it returns."""
        place = self.locate(name)
        with self._explained():
            if place.startswith(OBJECT_STORES):
                self.remote.pipe_file(place, content)
            elif self.remote:
                self.remote.makedirs(place.rpartition("/")[0], exist_ok=True)
                self.remote.pipe_file(f"{place}.tmp", content)
                self.remote.mv(f"{place}.tmp", place)
            else:
                folder = Path(place).parent
                if not folder.is_dir():
                    folder.mkdir(parents=True, exist_ok=True)
                    sync(folder.parent)
                write_durably(Path(place), content)

    def tables(self, folder: str) -> list[str]:
        """The Parquet files in a folder, half-written ones too."""
        place = self.locate(folder)
        with self._explained():
            paths = self.remote.find(place) if self.remote else map(str, Path(place).glob("*"))
            return [f"{folder}/{path.rpartition('/')[2]}" for path in paths if path.endswith((".parquet", ".tmp"))]

    def remove(self, name: str) -> None:
        with self._explained(), suppress(FileNotFoundError):
            if self.remote:
                self.remote.rm_file(self.locate(name))
            else:
                Path(self.locate(name)).unlink()

    def read_frame(self, name: str) -> pl.DataFrame:
        try:
            return pl.read_parquet(self.read(name) or b"")
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
            raise self.damaged(name) from error

    def write_frame(self, name: str, frame: pl.DataFrame) -> None:
        buffer = io.BytesIO()
        frame.write_parquet(buffer, compression="zstd", compression_level=1, row_group_size=122_880)
        self.write(name, buffer.getvalue())

    def damaged(self, name: str) -> TrainhouseError:
        return TrainhouseError(f"{self.locate(name)}: this file of the lake is missing or damaged.\n{RESTORE}")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            with as_os_errors():
                yield
        except OSError as error:
            remedy = (
                "that the store and its bucket exist, and your credentials"
                if self.remote
                else "free space and permissions"
            )
            raise StoreError(
                f"{self.url}: the lake cannot be read or written: {error}\n"
                f"The last warehouse stays. Check {remedy}, then build again."
            ) from None


class StoreError(TrainhouseError):
    """The disk or the store refused. The lake itself is sound."""
