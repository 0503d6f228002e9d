"""Gather many readings into one shard, so that a small file costs no Parquet file of its own."""

from collections.abc import Mapping
from dataclasses import asdict
from datetime import datetime
from itertools import count
from typing import Any

import numpy as np
import polars as pl
import xxhash

from trainhouse import limits
from trainhouse.ingest.redacting import without_credentials
from trainhouse.ingest.summaries import curve_rows, segment_row, sidecar_row
from trainhouse.lake.compaction import POINTS_PER_FILE, write_points, write_tables
from trainhouse.lake.manifest import PointFile, Shard
from trainhouse.lake.schema import POINTS, SHARD_TABLES, SPEND_TABLES, frame_of
from trainhouse.lake.store import Store
from trainhouse.records import Curve, Evidence, Reading, Segment, Sidecar
from trainhouse.redaction import redact, redact_credentials, redact_parameter

POSITION_OF_COLUMN = {
    "line": "lines",
    "step": "steps",
    "epoch": "epochs",
    "logged_epoch": "logged_epochs",
    "timestamp": "timestamps",
}
BLOCK_POINTS = 245_760  # two of Parquet's row groups
Piece = tuple[int, Curve, int, int]  # a curve with its id, and the start and end of a stretch of it
Rows = dict[str, list[Any]]  # for each table its rows as dicts; for `bill_lines`, whole frames


def storable(text: str) -> str:
    """Bounded, and free of what DuckDB, PostgreSQL or a terminal would choke on."""
    text = text[: limits.MAX_STORED_TEXT_CHARS]
    return text if text.isprintable() else "".join(char if char.isprintable() else " " for char in text)


def _storable_columns(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.with_columns(pl.col(pl.String).str.head(limits.MAX_STORED_TEXT_CHARS).str.replace_all(r"\p{C}", " "))


def _evidence_row(candidate: Evidence) -> dict[str, Any]:
    row, value = asdict(candidate), candidate.value
    if isinstance(value, str):
        return row | {"text": storable(redact(value))}
    return row | ({"moment": value} if isinstance(value, datetime) else {"number": float(value)})


def _points(pieces: list[Piece]) -> pl.DataFrame:
    lengths = [end - start for _, _, start, end in pieces]
    points = {
        "curve_id": pl.Series(np.repeat([curve_id for curve_id, *_ in pieces], lengths)),
        "point_index": pl.Series(np.concatenate([np.arange(start, end, dtype=np.int32) for *_, start, end in pieces])),
        "value": pl.Series(np.concatenate([curve.values[start:end] for _, curve, start, end in pieces])),
    }
    for column, attribute in POSITION_OF_COLUMN.items():
        arrays = [(getattr(curve.at, attribute), start, end) for _, curve, start, end in pieces]
        if all(array is None for array, _, _ in arrays):
            points[column] = pl.repeat(None, sum(lengths), dtype=POINTS[column], eager=True)
            continue
        joined = np.concatenate(
            [np.full(end - start, np.nan) if a is None else a[start:end] for a, start, end in arrays]
        )
        joined = joined.astype(np.float64, copy=False)
        joined[np.abs(joined) > limits.MAX_POSITION] = np.nan
        points[column] = pl.Series(joined, nan_to_null=True)
    return pl.DataFrame({name: points[name].cast(dtype) for name, dtype in POINTS.items()})


class ShardWriter:
    def __init__(self, store: Store, batch: int, blocks: Mapping[str, str]) -> None:
        """`blocks` are the names of those that the lake has, by their hash."""
        self._store = store
        self._blocks = dict(blocks)
        self._ids = count(batch << 32)
        self._rows: Rows = {table: [] for table in SHARD_TABLES}
        self._pending: list[Piece] = []
        self._pending_points = 0
        self._point_files: list[PointFile] = []

    def add(self, reading: Reading) -> int:
        """Returns the reading's id."""
        reading_id, rows, curves = self._prepare(reading)
        self._add(rows, curves)
        return reading_id

    def _prepare(self, reading: Reading) -> tuple[int, Rows, list[tuple[int, Curve]]]:
        """Turn a reading into rows without adding it, so that a faulty one leaves no trace."""
        reading_id = next(self._ids)
        rows: Rows = {table: [] for table in SHARD_TABLES}
        curves: list[tuple[int, Curve]] = []
        parts: list[Segment | Sidecar] = [*reading.segments, *reading.sidecars]
        for ordinal, part in enumerate(parts):
            ids = {"reading_id": reading_id, "segment_id": next(self._ids)}
            summaries = self._curves(part, ids, rows, curves)
            if isinstance(part, Segment):
                header = self._segment(part, ids, rows, summaries)
            else:
                header = sidecar_row(part, summaries)
            facts = {name: storable(redact(value)) for name, value in vars(part.facts).items() if type(value) is str}
            rows["segments"].append(
                header | facts | ids | {"ordinal": ordinal, "is_sidecar": isinstance(part, Sidecar)}
            )
            rows["parameters"] += [
                ids | {"name": storable(redact_credentials(name)), "value": storable(redact_parameter(name, value))}
                for name, value in part.parameters.items()
            ]
            rows["evidence"] += [ids | _evidence_row(candidate) for candidate in part.facts.evidence]
        rows["jobs"] = [{"reading_id": reading_id, **vars(job)} for job in reading.jobs]
        if len(reading.bill_lines):
            lines = _storable_columns(reading.bill_lines)
            rows["bill_lines"] = [lines.select(pl.lit(reading_id, pl.Int64).alias("reading_id"), pl.all())]
        return reading_id, rows, curves

    def _curves(
        self, part: Segment | Sidecar, ids: dict[str, int], rows: Rows, curves: list[tuple[int, Curve]]
    ) -> list[dict[str, Any]]:
        kept = [curve for curve in part.curves if len(curve.values)]
        summaries = curve_rows(kept)
        for curve, summary in zip(kept, summaries, strict=True):
            arrays = (getattr(curve.at, name) for name in POSITION_OF_COLUMN.values())
            if any(array is not None and len(array) != len(curve.values) for array in arrays):
                raise ValueError(f"curve {curve.label!r} has positions and values of different lengths")
            curves.append((next(self._ids), curve))
            rows["curves"].append(summary | ids | {"curve_id": curves[-1][0], "label": storable(redact(curve.label))})
        return summaries

    def _segment(
        self, segment: Segment, ids: dict[str, int], rows: Rows, summaries: list[dict[str, Any]]
    ) -> dict[str, Any]:
        for table, notes in (("events", segment.events), ("findings", segment.findings)):
            rows[table] += [
                {name: getattr(note, name, None) for name in SHARD_TABLES[table]}
                | ids
                | {"message": storable(redact(note.message))}
                for note in notes
            ]
        return segment_row(segment, summaries)

    def _add(self, rows: Rows, curves: list[tuple[int, Curve]]) -> None:
        for table, new in rows.items():
            self._rows[table] += new
        for curve_id, curve in curves:
            in_blocks = len(curve.values) // BLOCK_POINTS * BLOCK_POINTS
            self._point_files += [self._block(curve_id, curve, start) for start in range(0, in_blocks, BLOCK_POINTS)]
            if in_blocks < len(curve.values):
                self._pending.append((curve_id, curve, in_blocks, len(curve.values)))
                self._pending_points += len(curve.values) - in_blocks
            if self._pending_points >= POINTS_PER_FILE // 2:
                self._flush()

    def _block(self, curve_id: int, curve: Curve, start: int) -> PointFile:
        """It is written unless the lake has the very same points, as it has when a log only grew."""
        end, digest = start + BLOCK_POINTS, xxhash.xxh3_128(repr((start, POINTS, limits.MAX_POSITION)).encode())
        for array in (curve.values, *(getattr(curve.at, name) for name in POSITION_OF_COLUMN.values())):
            digest.update(b"none" if array is None else np.ascontiguousarray(array[start:end], np.float64).data)
        if (block_hash := digest.hexdigest()) not in self._blocks:
            points = _points([(curve_id, curve, start, end)]).drop("curve_id")
            self._blocks[block_hash] = self._store.write_frame("block", points)
        return PointFile(self._blocks[block_hash], BLOCK_POINTS, curve_id, curve_id, block_hash)

    def _flush(self) -> None:
        pieces, self._pending, self._pending_points = self._pending, [], 0
        if pieces:
            self._point_files.append(write_points(self._store, _points(pieces)))

    def close(self) -> Shard:
        self._flush()
        tables = {
            table: pl.concat(rows) if table == "bill_lines" else frame_of(rows, SHARD_TABLES[table])
            for table, rows in self._rows.items()
            if rows
        }
        tables |= {table: without_credentials(tables[table]) for table in SPEND_TABLES if table in tables}
        return Shard(write_tables(self._store, tables), self._point_files)
