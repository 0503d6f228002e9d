"""One batch of runs through the per-run models and their checks, in the build's session or on a Dask worker."""

import glob
import io
from collections.abc import Collection, Hashable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import pyarrow as pa

from trainhouse.lake.store import Store
from trainhouse.modeling.checks import load_checks
from trainhouse.modeling.models import Model, with_upstream
from trainhouse.modeling.session import expose_points, open_session
from trainhouse.modeling.statements import Done, Statement, Statements, checking, run_statements
from trainhouse.modeling.stored import stored_models

ROW_GROUP_ROWS = 122_880  # DuckDB's; pieces of another size would be written twice, to merge what is left over


@dataclass(frozen=True)
class Batch:
    names: Collection[str]
    """The models to make."""
    lake_url: str
    point_files: dict[int | None, list[str]]
    """Blocks under the id of their curve, and the other files under None."""
    point_count: int
    memory_bytes: int


@dataclass(frozen=True)
class BatchRows:
    tables: dict[str, bytes]
    """Of the models that are stored."""
    finished: dict[Hashable, Done]


def prepare(connection: duckdb.DuckDBPyConnection, batch: Batch) -> Statements:
    """They work out, from the inputs in `memory.batch`, all that the models and their checks read."""
    is_local = not Store(batch.lake_url).remote
    escaped = {curve_id: list(map(glob.escape, files)) for curve_id, files in batch.point_files.items()}
    expose_points(connection, escaped if is_local else batch.point_files)
    checks = [check for check in load_checks() if check.model in batch.names]
    needed = with_upstream([*batch.names, *(name for check in checks for name in check.models_read)])
    return {model.name: _in_batch(model) for model in needed if model.scope == "run"} | checking(checks)


def _in_batch(model: Model) -> Statement:
    sql = f"create {model.materialized} memory.batch.{model.name} as {model.sql}"
    return Statement(model.name, sql, model.depends_on)


def model_on_worker(task: tuple[Batch, dict[str, bytes]]) -> BatchRows:
    """With one thread, as Dask expects of a task."""
    batch, inputs = task
    with TemporaryDirectory() as spill, open_session(None, Path(spill), batch.memory_bytes) as connection:
        connection.execute("set threads = 1")
        if remote := Store(batch.lake_url).remote:
            connection.register_filesystem(remote)
        for name, table in inputs.items():
            connection.from_arrow(unpacked(table)).create(f"memory.batch.{name}")
        finished = run_statements(connection, prepare(connection, batch), batch.point_count)
        kept = [name for name, model in stored_models().items() if name in batch.names and model.stored == "table"]
        return BatchRows(packed(connection, kept), finished)


def packed(connection: duckdb.DuckDBPyConnection, names: Collection[str]) -> dict[str, bytes]:
    """Tables of the batch, to send to another process. Compressed, since Dask passes them on through its scheduler."""
    connection.execute("set arrow_lossless_conversion = true")
    tables = {}
    for name in names:
        rows, sink = connection.table(f"memory.batch.{name}").to_arrow_reader(ROW_GROUP_ROWS), io.BytesIO()
        with pa.ipc.new_stream(sink, rows.schema, options=pa.ipc.IpcWriteOptions(compression="lz4")) as stream:
            for part in rows:
                stream.write_batch(part)
        tables[name] = sink.getvalue()
    connection.execute("reset arrow_lossless_conversion")
    return tables


def unpacked(table: bytes) -> pa.Table:
    return pa.ipc.open_stream(table).read_all()
