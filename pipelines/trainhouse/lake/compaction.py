"""Keep the lake small: drop readings that were replaced or forgotten, and merge small shards."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator

import polars as pl

from trainhouse.lake.catalog import Lake, rows_among
from trainhouse.lake.manifest import PointFile, Shard
from trainhouse.lake.schema import POINTS, SHARD_TABLES, SPEND_TABLES, conform
from trainhouse.lake.sources import SPEND_ROWS, Source
from trainhouse.lake.store import Store

POINTS_PER_FILE = 2_000_000
SMALL_SHARD_POINTS = 200_000
SMALL_SHARDS_ALLOWED = 8


def write_points(store: Store, points: pl.DataFrame) -> PointFile:
    name = store.write_frame("points", points)
    first, last = points.select(first=pl.col("curve_id").min(), last=pl.col("curve_id").max()).row(0)
    return PointFile(name, len(points), first, last)


def read_points(store: Store, file: PointFile) -> pl.DataFrame:
    points = store.read_frame(file.name)
    return conform(
        points.with_columns(curve_id=pl.lit(file.first_curve_id, pl.Int64)) if file.block_hash else points, POINTS
    )


def write_tables(store: Store, tables: dict[str, pl.DataFrame]) -> dict[str, str]:
    return {table: store.write_frame(table, frame) for table, frame in tables.items() if len(frame)}


def rewrite_tables(lake: Lake, tables: Collection[str], change: Callable[[str, pl.DataFrame], pl.DataFrame]) -> None:
    """Replace those files of `lake.shards` that `change` changes; the caller commits."""

    def rewritten(shard: Shard, table: str) -> str:
        if table in tables:
            stored = lake.shard_table(shard, table)
            if not (changed := change(table, stored)).equals(stored):
                return lake.store.write_frame(table, changed)
        return shard.tables[table]

    lake.shards = [
        Shard({table: rewritten(shard, table) for table in shard.tables}, shard.points) for shard in lake.shards
    ]


def compact(lake: Lake, sources: list[Source], thoroughly: bool = False) -> None:
    """Rewrite `lake.shards`; the caller commits. Forgotten rows always go, and with `thoroughly` all dead ones."""
    readings = [source.reading_id for source in sources]
    spend_readings = [source.reading_id for source in sources if SPEND_ROWS not in source.forgotten]
    forgotten = pl.DataFrame(
        [(source.reading_id, ordinal) for source in sources for ordinal in source.forgotten],
        schema={"reading_id": pl.Int64, "ordinal": pl.Int64},
        orient="row",
    )
    segments = lake.scan("segments", readings).join(forgotten.lazy(), on=["reading_id", "ordinal"], how="anti")
    live = {
        "segment_id": segments.select("segment_id").collect().to_series(),
        "reading_id": pl.Series("reading_id", spend_readings, pl.Int64),
    }

    def live_rows(rows: pl.LazyFrame, table: str) -> pl.LazyFrame:
        return rows_among(rows, live["segment_id" if "segment_id" in SHARD_TABLES[table] else "reading_id"])

    def weights(table: str, weight: pl.Expr, of_live: bool = True) -> Counter[int]:
        """By a shard's number."""
        numbered = [(number, shard) for number, shard in enumerate(lake.shards) if table in shard.tables]
        if not numbered:
            return Counter()
        rows = pl.concat(lake.shard_scan(shard, table).with_columns(shard=number) for number, shard in numbered)
        sums = (live_rows(rows, table) if of_live else rows).group_by("shard").agg(weight).collect()
        return Counter(dict(sums.rows()))

    def holds_forgotten(shard: Shard) -> bool:
        parts = [lake.shard_scan(shard, "segments").select("reading_id", "ordinal")]
        parts += [
            lake.shard_scan(shard, table).select("reading_id").with_columns(ordinal=pl.lit(SPEND_ROWS, pl.Int64))
            for table in SPEND_TABLES
        ]
        return not pl.concat(parts).collect().join(forgotten, on=["reading_id", "ordinal"], how="semi").is_empty()

    wasteful, small = [], []
    record_counts, live_record_counts = (
        sum((weights(table, pl.len(), of_live) for table in ("segments", *SPEND_TABLES)), Counter[int]())
        for of_live in (False, True)
    )
    live_point_counts = weights("curves", pl.sum("point_count"))
    for number, shard in enumerate(lake.shards):
        records, live_records = record_counts[number], live_record_counts[number]
        points, live_points = sum(file.rows for file in shard.points), live_point_counts[number]
        is_half_dead = live_points + live_records <= (points + records) / 2
        if is_half_dead or (live_records < records and (thoroughly or holds_forgotten(shard))):
            wasteful.append(shard)
        elif points + 100 * records < SMALL_SHARD_POINTS:
            small.append(shard)
    old = wasteful + (small if len(small) > SMALL_SHARDS_ALLOWED else [])
    if not old:
        return
    tables = {
        table: live_rows(pl.concat(lake.shard_scan(shard, table) for shard in old), table).collect()
        for table in SHARD_TABLES
    }
    curve_ids = tables["curves"]["curve_id"]
    files = [
        file
        for shard in old
        for file in shard.points
        if curve_ids.is_between(file.first_curve_id, file.last_curve_id).any()
    ]
    rewritten = _live_points(lake, [file for file in files if not file.block_hash], curve_ids)
    points_files = [write_points(lake.store, part) for part in rewritten] + [file for file in files if file.block_hash]
    merged = Shard(write_tables(lake.store, tables), points_files)
    lake.shards = [shard for shard in lake.shards if shard not in old] + ([merged] if merged.tables else [])


def _live_points(lake: Lake, files: list[PointFile], curve_ids: pl.Series) -> Iterator[pl.DataFrame]:
    pending = pl.DataFrame(schema=POINTS)
    for file in sorted(files, key=lambda file: file.first_curve_id):
        points = read_points(lake.store, file)
        pending = pl.concat([pending, points.filter(pl.col("curve_id").is_in(curve_ids.implode()))])
        if len(pending) >= POINTS_PER_FILE:
            yield pending
            pending = pending.clear()
    if len(pending):
        yield pending
