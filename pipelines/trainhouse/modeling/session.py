"""A DuckDB connection set up for building."""

from pathlib import Path

import duckdb
import polars as pl

from trainhouse.lake.schema import POINTS as POINT_SCHEMA
from trainhouse.lake.schema import conform
from trainhouse.modeling.checks import quoted
from trainhouse.modeling.inputs import POINTS
from trainhouse.modeling.models import macro_definitions

# So that the DuckDB 1.x inside BI drivers opens the file.
STORAGE_VERSION = "v1.0.0"
STAGE_BLOCK_BYTES = 16384  # the least; most of its tables are small
# They take a tenth of a small build's SQL to find nothing that matters in these models.
IDLE_OPTIMIZERS = """aggregate_reuse common_aggregate common_subplan duplicate_groups grouping_sets join_elimination
    outer_join_simplification partial_aggregate_pushdown projection_placement projection_pullup self_join_aggregate
    top_n_window_elimination window_self_join"""
# Of each cursor. Names are looked up in the batch, then the stage, then the warehouse that is being built.
SETTINGS = """
    set enable_progress_bar = false;
    set search_path = 'memory.batch,memory.main,stage.main,draft.main,draft.internal'
"""


def open_session(
    draft: Path | None, scratch: Path, memory_bytes: int, stage: Path | None = None
) -> duckdb.DuckDBPyConnection:
    connection = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "memory_limit": f"{memory_bytes}B",
            "temp_directory": str(scratch),
            "python_enable_replacements": False,
        }
    )
    connection.execute(f"""
        set enable_progress_bar = false;
        set checkpoint_threshold = '1TB';
        set disabled_compression_methods = 'fsst,alprd,chimp,patas'; -- slow to try, and they never win on this data
        attach {_target("draft", draft, f"storage_version '{STORAGE_VERSION}'")};
        attach {_target("stage", stage, f"block_size {STAGE_BLOCK_BYTES}")};
        create schema if not exists draft.internal;
        {macro_definitions()}
    """)
    known = {name for (name,) in connection.execute("from duckdb_optimizers()").fetchall()}
    connection.execute(f"set disabled_optimizers = '{','.join(known.intersection(IDLE_OPTIMIZERS.split()))}'")
    empty_batch(connection)
    return connection


def _target(name: str, file: Path | None, option: str) -> str:
    return f"{quoted(str(file))} as {name} ({option}, recovery_mode no_wal_writes)" if file else f"':memory:' as {name}"


def close_files(connection: duckdb.DuckDBPyConnection) -> None:
    connection.execute("""
        checkpoint draft;
        set force_compression = 'uncompressed'; -- the stage is written far more often than read
        checkpoint stage
    """)
    connection.close()


def empty_batch(connection: duckdb.DuckDBPyConnection) -> None:
    connection.execute(
        f"reset search_path; drop schema if exists memory.batch cascade; create schema memory.batch; {SETTINGS}"
    )


def load_frame(connection: duckdb.DuckDBPyConnection, table: str, frame: pl.DataFrame) -> None:
    connection.register("arriving", frame.to_arrow())
    connection.execute(f"create or replace table {table} as from arriving")
    connection.unregister("arriving")


def fetch_frame(connection: duckdb.DuckDBPyConnection, query: str) -> pl.DataFrame:
    """As a relation's `pl`, which imports pyarrow.compute."""
    return pl.DataFrame(connection.sql(query))


def expose_points(connection: duckdb.DuckDBPyConnection, files: dict[int | None, list[str]]) -> None:
    if not files:
        load_frame(connection, "memory.main.no_points", conform(pl.DataFrame(), POINT_SCHEMA).clear())
    scans = (
        f"select {'' if curve_id is None else f'{curve_id}::bigint as curve_id,'} * "
        f"from read_parquet([{', '.join(map(quoted, names))}], hive_partitioning = false)"
        for curve_id, names in files.items()
    )
    connection.execute(
        f"create or replace view memory.batch.{POINTS} as {' union all '.join(scans) or 'from no_points'}"
    )
