"""One HTML file that shows a warehouse and works offline. It reads only the public tables."""

from dataclasses import dataclass
from pathlib import Path

import duckdb

from trainhouse.durable import write_durably
from trainhouse.errors import TrainhouseError, UsageError
from trainhouse.report.contents import gather, omissions
from trainhouse.report.document import render
from trainhouse.warehouse.connection import connect


@dataclass(frozen=True)
class Report:
    path: Path
    omissions: list[str]


def write_report(warehouse: Path, output: Path | None = None, prefer: str | None = None) -> Report:
    """Runs whose name or experiment contains `prefer` come first, and are the last to be left out."""
    with connect(warehouse) as connection:
        path = output or (warehouse.parent if warehouse.is_file() else warehouse) / "report.html"
        _check_output(path)
        try:
            tables = gather(connection, prefer)
        except (duckdb.CatalogException, duckdb.BinderException) as error:
            raise TrainhouseError(
                f"{warehouse}: the warehouse lacks something that the report needs. {str(error).splitlines()[0]}\n"
                "Run `trainhouse build` to bring it up to date."
            ) from error
    left_out = omissions(tables)
    page = render({"tables": {name: table.as_json() for name, table in tables.items()}, "omissions": left_out})
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_durably(path.resolve(), page)
    except OSError as error:
        raise TrainhouseError(f"{path}: cannot write the report: {error.strerror}. Pass another --output.") from error
    return Report(path, left_out)


def _check_output(path: Path) -> None:
    if path.suffix == ".duckdb" or (path.exists() and not path.is_file()):
        raise UsageError(f"{path}: a report cannot replace this. Give --output a file name, such as report.html.")
