"""Open a lake and commit to it. Files are never changed; creating the next numbered manifest is the commit.

The manifests lie in one folder with the files that they name, and are written after them. So a copy, which lists that
folder at some moment, finds all the files of the newest manifest that it finds.
"""

import dataclasses
import json
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from operator import attrgetter

import polars as pl

from trainhouse.errors import TrainhouseError
from trainhouse.lake.manifest import Manifest, Shard
from trainhouse.lake.schema import CATALOG_TABLES, FORMAT_VERSION, SHARD_TABLES, SPEND_TABLES, conform, frame_of_columns
from trainhouse.lake.sources import Source
from trainhouse.lake.store import DATA_FOLDER, RESTORE, Store, StoreError

# Format 1 kept its one manifest here. Now it only tells every release which format this is.
FORMAT_FILE = "manifest.json"
FORMAT_CONTENT = json.dumps({"format_version": FORMAT_VERSION}).encode()
FORMAT_1_FOLDERS = ("catalog", "shards")
MANIFEST_NAME = re.compile(rf"{DATA_FOLDER}/manifest-(\d+)\.json")
# Long enough to copy tens of gigabytes. Longer would keep ever more readings of each growing log.
KEPT_FOR_COPIES_SECONDS = 3600
# A filter passes over the files that lack its ids, but is set up anew for each file. A join is set up once.
FEW_IDS = 500


def manifest_name(number: int) -> str:
    return f"{DATA_FOLDER}/manifest-{number:09}.json"


def newest_commit(names: Iterable[str]) -> int:
    return max((int(found[1]) for name in names if (found := MANIFEST_NAME.fullmatch(name))), default=0)


def sources_of(frame: pl.DataFrame) -> list[Source]:
    return list(map(Source, *(frame[column.name].to_list() for column in dataclasses.fields(Source))))


def source_frame(sources: Iterable[Source]) -> pl.DataFrame:
    sources, schema = list(sources), CATALOG_TABLES["sources"]
    return frame_of_columns({name: list(map(attrgetter(name), sources)) for name in schema}, schema)


def rows_among(rows: pl.LazyFrame, ids: pl.Series) -> pl.LazyFrame:
    """`ids` bears the name of their column."""
    ids, column = ids.drop_nulls(), pl.col(ids.name)
    if len(ids) <= FEW_IDS:
        return rows.filter(column.is_in(ids.implode()))
    within = rows.filter(column.is_between(pl.lit(ids.min()), pl.lit(ids.max())))
    return within.join(ids.to_frame().lazy(), on=ids.name, how="semi", maintain_order="left")


class Lake:
    def __init__(self, url: str) -> None:
        self.store = Store(url)
        self._number = newest_commit(self.store.names(DATA_FOLDER))
        self._format = self.store.read(FORMAT_FILE)
        self._frames: dict[str, pl.DataFrame] = {}
        self._scans: dict[str, pl.LazyFrame] = {}
        self._manifest = self._read_manifest()
        self.roll_back()

    def roll_back(self) -> None:
        """Drop what was not committed."""
        self.shards = list(self._manifest.shards)
        self.redaction = self._manifest.redaction
        self._next_batch = self._manifest.next_batch

    @property
    def exists(self) -> bool:
        return bool(self._number) or self._format is not None

    @property
    def is_current(self) -> bool:
        """Whether no other build has committed since this one last did."""
        return newest_commit(self.store.names(DATA_FOLDER)) == self._number

    def _read_manifest(self) -> Manifest:
        name = FORMAT_FILE
        try:
            if self._format not in (None, FORMAT_CONTENT):
                fields = dict(json.loads(self._format or b""))
                self._require_known(int(fields["format_version"]))
                manifest = Manifest.of_format_1(fields)
                manifest = replace(manifest, checksums=self.store.take_checksums(manifest.files))
            elif self.exists:
                name = manifest_name(self._number)
                manifest = Manifest.decode(self.store.read(name) or b"")
            else:
                manifest = Manifest()
        except (ValueError, KeyError, TypeError) as error:
            raise self.store.damaged(name) from error
        self.store.checksums = manifest.checksums
        return manifest

    def _require_known(self, version: int) -> None:
        if version > FORMAT_VERSION:
            raise TrainhouseError(
                f"{self.store.locate(FORMAT_FILE)}: this lake has format version {version}, and this trainhouse reads "
                f"up to {FORMAT_VERSION}. It was left untouched.\n"
                "Upgrade trainhouse, or build into another --warehouse."
            )

    def require_empty(self) -> None:
        if any(name.endswith(".parquet") for name in self._stored()):
            self._require_current()
            raise TrainhouseError(
                f"{self.store.locate(FORMAT_FILE)} is missing, but the lake holds data. "
                f"It was left untouched.\n{RESTORE}"
            )

    def catalog(self, table: str) -> pl.DataFrame:
        if (name := self._manifest.catalog.get(table)) is None:
            return pl.DataFrame(schema=CATALOG_TABLES[table])
        if name not in self._frames:
            self._frames[name] = conform(self.store.read_frame(name), CATALOG_TABLES[table])
        return self._frames[name]

    def shard_table(self, shard: Shard, table: str) -> pl.DataFrame:
        return self.shard_scan(shard, table).collect()

    def rows(self, table: str, reading_ids: Iterable[int | None]) -> pl.DataFrame:
        """What the given readings hold of a shard table."""
        return self.scan(table, reading_ids).collect()

    def scan(self, table: str, reading_ids: Iterable[int | None]) -> pl.LazyFrame:
        """As `rows`, for a caller that needs only some columns or a summary."""
        frames = [self.shard_scan(shard, table) for shard in self.shards if table in shard.tables]
        whole = pl.concat([pl.LazyFrame(schema=SHARD_TABLES[table]), *frames])
        given = reading_ids if isinstance(reading_ids, pl.Series) else list(reading_ids)
        return rows_among(whole, pl.Series("reading_id", given, pl.Int64))

    def shard_scan(self, shard: Shard, table: str) -> pl.LazyFrame:
        """The file stays compressed: the curves of many runs, or the versions of a bill, may not fit in memory."""
        if (name := shard.tables.get(table)) is None:
            return pl.LazyFrame(schema=SHARD_TABLES[table])
        if name not in self._scans:
            self._scans[name] = conform(self.store.scan_frame(name), SHARD_TABLES[table])
        return self._scans[name]

    def with_spend(self, sources: pl.DataFrame) -> pl.DataFrame:
        """Those of them that hold jobs or bill lines."""
        held = pl.concat(self.scan(table, sources["reading_id"]).select("reading_id") for table in SPEND_TABLES)
        return sources.filter(pl.col("reading_id").is_in(held.unique().collect().to_series().implode()))

    def sources(self) -> list[Source]:
        return sources_of(self.catalog("sources"))

    def reserve_batch(self) -> int:
        """A number that makes the ids in a new shard unique in the lake."""
        self._next_batch += 1
        return self._next_batch - 1

    def claim(self) -> None:
        """Commit before writing any file. Earlier builds then commit nothing more, so their loose files may go."""
        self._write(self._manifest)

    def commit(self, sources: Iterable[Source] | None = None, /, **tables: pl.DataFrame) -> None:
        """Record the given catalog tables and the present list of shards, all at once."""
        if (manifest := self._with(sources, tables)) != self._manifest:
            self._write(manifest)

    def commit_and_erase(self, sources: Iterable[Source] | None = None, /, **tables: pl.DataFrame) -> None:
        """Commit, and keep no replaced file for copies, so that no trace stays of what was taken out."""
        self._write(self._with(sources, tables), erasing=True)
        self.sweep()

    def _with(self, sources: Iterable[Source] | None, tables: dict[str, pl.DataFrame]) -> Manifest:
        if sources is not None:
            tables["sources"] = source_frame(sources).sort("location", "version")
        files = dict(self._manifest.catalog)
        for table, frame in tables.items():
            if not frame.equals(self.catalog(table)):
                files[table] = self.store.write_frame(table, frame)
                self._frames[files[table]] = frame
        return replace(
            self._manifest,
            next_batch=self._next_batch,
            catalog=files,
            shards=list(self.shards),
            redaction=self.redaction,
        )

    def _write(self, manifest: Manifest, erasing: bool = False) -> None:
        now, named = int(time.time()), manifest.files
        replaced = dict.fromkeys(sorted({*self._manifest.files, manifest_name(self._number)} - named), now)
        recent = {name: since for name, since in manifest.replaced.items() if now - since < KEPT_FOR_COPIES_SECONDS}
        manifest = replace(
            manifest,
            replaced={} if erasing else recent | replaced,
            checksums={name: value for name, value in manifest.checksums.items() if name in named},
        )
        if not self.store.create(manifest_name(self._number + 1), manifest.encode()):
            raise self._overtaken()
        self._number, self._manifest = self._number + 1, manifest
        self._require_current()  # a number is free again once its manifest is swept away
        if self._format != FORMAT_CONTENT:
            self.store.write(FORMAT_FILE, FORMAT_CONTENT)
            self._format = FORMAT_CONTENT

    def _require_current(self) -> None:
        if not self.is_current:
            raise self._overtaken()

    @contextmanager
    def giving_way(self) -> Iterator[None]:
        """A later build sweeps away this one's loose files, which must not be reported as damage."""
        try:
            yield
        except Exception:
            with suppress(StoreError):
                self._require_current()
            raise

    def _overtaken(self) -> TrainhouseError:
        return TrainhouseError(
            f"{self.store.url}: another build changed this lake meanwhile. Nothing was lost; build again."
        )

    def sweep(self, for_space: bool = False) -> None:
        """Delete the debris of killed builds, and replaced files that no copy can still need."""
        # Listed first: a build that starts later commits before it writes, so its files are never among these.
        stored = self._stored()
        self._require_current()
        named = self._manifest.files
        if missing := named - stored:
            raise self.store.damaged(min(missing))
        for name in stored - named - {manifest_name(self._number), *(() if for_space else self._manifest.replaced)}:
            self.store.remove(name)
            self._frames.pop(name, None)
            self._scans.pop(name, None)

    def _stored(self) -> set[str]:
        return {name for folder in (DATA_FOLDER, *FORMAT_1_FOLDERS) for name in self.store.names(folder)}
