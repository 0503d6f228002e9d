"""The lake's files, on a local disk or in any fsspec store."""

from __future__ import annotations

import io
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl

from trainhouse.durable import sync, write_durably
from trainhouse.errors import TrainhouseError


def is_url(location: str) -> bool:
    return "://" in location


def open_filesystem(url: str) -> Any:
    import fsspec

    try:
        # A cached listing would hide the files that arrived since the last build.
        return fsspec.core.url_to_fs(url, use_listings_cache=False)[0]
    except (ImportError, ValueError) as error:
        raise TrainhouseError(
            f"Cannot open {url}: {error}\nFor S3, install the extra: pip install 'trainhouse[s3]'."
        ) from error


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

    def read(self, name: str) -> bytes:
        return bytes(self.remote.cat_file(self.locate(name))) if self.remote else Path(self.locate(name)).read_bytes()

    def write(self, name: str, content: bytes) -> None:
        """All or nothing, and on disk when it returns."""
        if self.remote:
            self.remote.makedirs(self.locate(name).rpartition("/")[0], exist_ok=True)
            self.remote.pipe_file(self.locate(name), content)
            return
        path = Path(self.locate(name))
        if not path.parent.is_dir():
            path.parent.mkdir(parents=True, exist_ok=True)
            sync(path.parent.parent)
        write_durably(path, content)

    def names(self, folder: str) -> list[str]:
        if self.remote:
            return [f"{folder}/{path.rpartition('/')[2]}" for path in self.remote.find(self.locate(folder))]
        return [f"{folder}/{path.name}" for path in Path(self.locate(folder)).glob("*")]

    def remove(self, name: str) -> None:
        if self.remote:
            self.remote.rm_file(self.locate(name))
        else:
            Path(self.locate(name)).unlink(missing_ok=True)

    def read_frame(self, name: str) -> pl.DataFrame:
        try:
            return pl.read_parquet(self.read(name))
        except (FileNotFoundError, pl.exceptions.PolarsError) as error:
            raise TrainhouseError(
                f"{self.locate(name)}: this file of the lake is missing or damaged ({error}).\n"
                "Restore the lake from a back-up, or move it away and build again from the logs."
            ) from error

    def write_frame(self, name: str, frame: pl.DataFrame) -> None:
        buffer = io.BytesIO()
        frame.write_parquet(buffer, compression="zstd", compression_level=1, row_group_size=122_880)
        self.write(name, buffer.getvalue())
