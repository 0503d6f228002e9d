"""What the build asks of a worker, and what comes back."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import polars as pl

from trainhouse.ingest.listing import ListedFile
from trainhouse.ingest.reader_version import ReaderVersions
from trainhouse.lake.sources import Source, SourceStatus, short_id
from trainhouse.settings.formats import DeclaredFormat
from trainhouse.settings.scope import SettingsTree, matches


class Request(NamedTuple):
    file: ListedFile
    readers: ReaderVersions
    earlier: Source | None = None
    declared: tuple[DeclaredFormat, ...] = ()
    last_reading_id: int | None = None  # of any version of the file
    members: Mapping[str, Source] = {}  # of an archive: the latest version of each, by location

    @property
    def reader(self) -> str:
        """What `earlier.reader` is, unless the code or the patterns that read it have changed."""
        return self.reader_of(self.earlier.format if self.earlier else None)

    def reader_of(self, format_name: str | None) -> str:
        version = self.readers.get(format_name, self.readers[None])
        return short_id(version, self.declared) if self.declared else version


@dataclass(frozen=True)
class Outcome:
    status: SourceStatus
    message: str | None = None
    format: str | None = None
    is_inferred: bool = False
    reading_id: int | None = None
    content_hash: str | None = None
    extends_earlier: bool = False  # the earlier version's bytes are still its start
    is_unchanged: bool = False  # only touched
    try_again: bool = False  # the cause may pass without the file changing
    trimmed_opening: str | None = None
    settings: str | None = None
    members: tuple[tuple[Request, Outcome], ...] = ()


@dataclass(frozen=True)
class Task:
    lake_url: str
    batch: int
    requests: list[Request]
    readers: ReaderVersions
    tree: SettingsTree
    stored_curves: pl.DataFrame  # those that a file may hold the rest of; see `ingest.heads`
    blocks: Mapping[str, str]  # the names of those in the lake, by their hash
    kept_folder: Path | None  # see `ingest.growing`


def request_for(file: ListedFile, earlier: Source | None, tree: SettingsTree, readers: ReaderVersions) -> Request:
    above = tree.above(file.location) if tree.has_formats else ()
    declared = tuple(entry for found, path in above for entry in found.settings.format if matches(path, entry.match))
    return Request(file, readers, earlier, declared[::-1], earlier.reading_id if earlier else None)
