"""The rows that the page shows. Each query sorts by importance, and each table takes rows until its room is full."""

from collections.abc import Iterable
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

import duckdb
import orjson

from trainhouse.errors import UsageError
from trainhouse.report.document import script_safe_json
from trainhouse.report.evidence import Place, quote_lines

# With the chart library these stay under 15 MB, whatever the warehouse holds.
ROOM_BYTES = {
    "overview": 10_000,
    "spend": 150_000,
    "runs": 4_000_000,
    "findings": 1_000_000,
    "curves": 6_000_000,
    "frontier": 1_500_000,
    "times": 800_000,
    "arms": 400_000,
    "unread_files": 100_000,
}
CURVE_POINTS = 200_000
QUOTED_FINDINGS = 500
ROW_NOUNS = {
    "runs": "runs",
    "findings": "findings",
    "curves": "curves",
    "frontier": "points of the cost frontier",
    "times": "time breakdowns",
    "arms": "precision arms",
    "unread_files": "files that were not read whole",
}

Row = dict[str, Any]


@dataclass(frozen=True)
class Table:
    columns: list[str]
    rows: list[bytes]
    total: int
    """Rows in the warehouse, those left out too."""

    def as_json(self) -> dict[str, Any]:
        return {"columns": self.columns, "rows": list(map(orjson.Fragment, self.rows)), "total": self.total}


def gather(connection: duckdb.DuckDBPyConnection, prefer: str | None) -> dict[str, Table]:
    def select(name: str, **parameters: object) -> list[Row]:
        query = (files(__package__) / "queries" / f"{name}.sql").read_text("utf-8")
        result = connection.execute(query, parameters)
        names = [column[0] for column in result.description]
        return [dict(zip(names, row, strict=True)) for row in result.fetchall()]

    select("macros")
    select("run_order", prefer=prefer)
    (overview,) = select("overview")
    if prefer and not overview["preferred_runs"]:
        raise UsageError(f"No run has {prefer!r} in its name or experiment. `trainhouse runs` lists them.")
    runs = _fitted("runs", select("runs"))

    def of_shown_runs(name: str, rows: list[Row]) -> Table:
        shown = [row for row in rows if row["run"] is None or row["run"] < len(runs.rows)]
        return _fitted(name, shown, len(rows))

    curves = select("curves", run_count=len(runs.rows), point_budget=CURVE_POINTS)
    return {
        "overview": _fitted("overview", [overview]),
        "runs": runs,
        "curves": _fitted("curves", curves, overview["curves"]),
        "findings": of_shown_runs("findings", _with_quotes(select("findings"), overview["built_at_unix"])),
        **{name: of_shown_runs(name, select(name)) for name in ("frontier", "times", "arms")},
        **{name: _fitted(name, select(name)) for name in ("spend", "unread_files")},
    }


def omissions(tables: dict[str, Table]) -> list[str]:
    return [
        f"{table.total - len(table.rows):,} of {table.total:,} {ROW_NOUNS[name]}"
        for name, table in tables.items()
        if len(table.rows) < table.total
    ]


def _fitted(name: str, rows: list[Row], total: int | None = None) -> Table:
    kept = list(_while_room((script_safe_json(list(row.values())) for row in rows), ROOM_BYTES[name]))
    return Table(list(rows[0]) if rows else [], kept, len(rows) if total is None else total)


def _while_room(rows: Iterable[bytes], room: int) -> Iterable[bytes]:
    for row in rows:
        room -= len(row) + len(",")
        if room < 0:
            return
        yield row


def _with_quotes(findings: list[Row], built_at_unix: float | None) -> list[Row]:
    """The folder that holds the logs stays out of the page: a report is passed around."""
    places = [Place(row.pop("root"), row["path"], row.pop("size_bytes"), row["line"]) for row in findings]
    quotes = quote_lines(places[:QUOTED_FINDINGS], built_at_unix or 0)
    for row, place in zip(findings, places, strict=True):
        row["quote"], row["why_no_quote"] = quotes.get(place, (None, "Only the first findings have their line quoted."))
    return findings
