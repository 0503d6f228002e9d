"""The tables of the lake.

Users keep their lakes for years. A column may be added, since a missing one is read as null; any other change needs
a new FORMAT_VERSION and a migration.
"""

from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

import polars as pl
import pyarrow as pa
from pydantic import BaseModel

from trainhouse.records import BILL_LINE, Job, RunFacts
from trainhouse.records.arrow import series_of

FORMAT_VERSION = 2
# What format 1 called these tables and columns. Its files stay as they are, and are renamed as they are read.
FORMAT_1_NAMES = {
    "tellings": "segments",
    "telling_id": "segment_id",
    "birthmark": "opening_hash",
    "companion": "is_part",
}
Schema = dict[str, Any]
Frame = TypeVar("Frame", pl.DataFrame, pl.LazyFrame)
TIME = pl.Datetime("us")


def schema_of(model: type[BaseModel]) -> Schema:
    """The column type of each field of a flat pydantic model."""
    types: Schema = {"integer": pl.Int64, "number": pl.Float64, "boolean": pl.Boolean, "string": pl.String}
    types |= {"array": pl.List(pl.String)}
    formats = {"date-time": TIME, "date": pl.Date}
    fields = model.model_json_schema(by_alias=False)["properties"]
    kinds = {name: field.get("anyOf", [field])[0] for name, field in fields.items()}
    return {name: formats.get(kind.get("format")) or types[kind["type"]] for name, kind in kinds.items()}


def columns(dtype: Any, names: str) -> Schema:
    return dict.fromkeys(names.split(), dtype)


def frame_of(rows: Iterable[Mapping[str, Any]], schema: Schema) -> pl.DataFrame:
    """Rows may leave columns out, or have more."""
    rows = list(rows)
    return frame_of_columns({name: [row.get(name) for row in rows] for name in schema}, schema)


def frame_of_columns(values: Mapping[str, list[Any]], schema: Schema) -> pl.DataFrame:
    # Arrow takes in lists of lists some thirty times as fast as polars does.
    nested = pl.Schema({name: dtype for name, dtype in schema.items() if dtype == pl.List}).to_arrow()
    lists = {field.name: series_of(pa.array(values[field.name], field.type)) for field in nested}
    return pl.DataFrame({**values, **lists}, schema=schema, strict=False)


def conform(frame: Frame, schema: Schema) -> Frame:
    """Give a stored table today's column names, and the columns that were added since it was written."""
    stored = {FORMAT_1_NAMES.get(name, name): name for name in frame.collect_schema()}
    if list(stored.values()) == list(schema):
        return frame
    return frame.select(
        (pl.col(stored[name]) if name in stored else pl.lit(None, dtype)).alias(name) for name, dtype in schema.items()
    )


FACTS = schema_of(RunFacts)
SPAN = columns(
    pl.Float64,
    "first_step last_step step_interval first_epoch last_epoch epoch_interval first_timestamp last_timestamp",
)

POINTS: Schema = {
    "curve_id": pl.Int64,
    "point_index": pl.Int32,
    **columns(pl.Int64, "line step"),
    **columns(pl.Float64, "epoch logged_epoch timestamp value"),
}

# A reading is one file read once; its segments and sidecars share the table `segments`.
SHARD_TABLES: dict[str, Schema] = {
    "segments": {
        **columns(pl.Int64, "reading_id segment_id ordinal first_line last_line"),
        **columns(pl.Boolean, "is_sidecar is_part recursive from_start"),
        **columns(pl.String, "key group owns opening_hash"),
        **FACTS,
        **SPAN,
    },
    "curves": {
        **columns(pl.Int64, "reading_id segment_id curve_id priority point_count decimals"),
        **columns(pl.String, "label grain split role scale timer_phase timer_kind timer_clock"),
        **columns(pl.Boolean, "higher_is_better mislabelled timer_is_inferred"),
        **columns(pl.Float64, "timer_unit_seconds first_value last_value min_value max_value"),
        **SPAN,
        **columns(pl.List(pl.Float64), "sketch tail"),
    },
    "events": {
        **columns(pl.Int64, "reading_id segment_id line rank step"),
        **columns(pl.String, "kind message ends_run_as"),
        "occurred_at": TIME,
        "epoch": pl.Float64,
    },
    "findings": {
        **columns(pl.Int64, "reading_id segment_id line"),
        **columns(pl.String, "kind severity message advice"),
    },
    "parameters": {**columns(pl.Int64, "reading_id segment_id"), **columns(pl.String, "name value")},
    "evidence": {
        **columns(pl.Int64, "reading_id segment_id line"),
        **columns(pl.String, "figure basis text"),
        "number": pl.Float64,
        "moment": TIME,
        "is_inferred": pl.Boolean,
    },
    "jobs": {"reading_id": pl.Int64, **schema_of(Job)},
    "bill_lines": {"reading_id": pl.Int64, **BILL_LINE},
}
# Their rows belong to a reading, and to none of its segments.
SPEND_TABLES = [table for table, schema in SHARD_TABLES.items() if "segment_id" not in schema]

CATALOG_TABLES: dict[str, Schema] = {
    "sources": {
        **columns(pl.String, "source_id location root path stamp content_hash reader format status message settings"),
        **columns(pl.String, "archive trimmed_opening"),
        **columns(pl.Int64, "version size reading_id seen_in changed_in gone_in"),
        "modified_at": pl.Float64,
        "is_inferred": pl.Boolean,
        "forgotten": pl.List(pl.Int64),
    },
    "assignments": {**columns(pl.String, "source_id opening_hash run_id"), **columns(pl.Int64, "ordinal born_in")},
    "aliases": columns(pl.String, "old_run_id run_id"),
    "annotations": {**columns(pl.String, "run_id tag notes"), "is_removed": pl.Boolean, "statement_no": pl.Int64},
    "forgotten": {
        **columns(pl.List(pl.String), "proofs openings statements"),
        "folder": pl.String,
        **columns(TIME, "first_at last_at"),
    },
    "builds": {
        "build_id": pl.Int64,
        "started_at": TIME,
        "seconds": pl.Float64,
        **columns(pl.String, "outcome message"),
        **columns(pl.Int64, "files_seen files_read files_new files_changed files_gone runs_modelled"),
    },
}
