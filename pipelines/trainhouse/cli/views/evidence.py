"""A run's figures, each with its candidates."""

from duckdb import DuckDBPyConnection

from trainhouse.cli.display import duration, print_text
from trainhouse.cli.views.records import Record, Records, fetch, place
from trainhouse.errors import UsageError

FIGURES = ("wall_seconds", "started_at", "accelerator", "accelerator_count", "precision", "batch_size")
OTHER_NAMES = {
    "duration": ("wall_seconds",),
    "time": ("wall_seconds",),
    "start": ("started_at",),
    "count": ("accelerator_count",),
    "hardware": ("accelerator", "accelerator_count"),
    "cost": ("wall_seconds", "accelerator", "accelerator_count"),
    "cost_usd": ("wall_seconds", "accelerator", "accelerator_count"),
}


def figures_named(name: str | None) -> tuple[str, ...]:
    if name is None:
        return FIGURES
    column = name.lower().replace("-", "_").replace(" ", "_")
    if column not in (*FIGURES, *OTHER_NAMES):
        raise UsageError(f"No evidence is kept for `{name}`. Name one of: {', '.join(FIGURES)}.")
    return OTHER_NAMES.get(column, (column,))


def fetch_evidence(connection: DuckDBPyConnection, run_id: str, figures: tuple[str, ...]) -> Records:
    query = """
        select run_evidence.*, path
        from run_evidence
        left join dim_source using (source_id)
        where run_id = $run_id and list_contains($figures, figure)
        order by list_position($figures, figure), attempt, is_used desc, is_disputed desc, path, source_line, value
    """
    return fetch(connection, query, run_id=run_id, figures=list(figures))


def print_evidence(run: Record, evidence: Records, figures: tuple[str, ...]) -> None:
    print_text(run["run_name"])
    for figure in figures:
        candidates = [row for row in evidence if row["figure"] == figure]
        print()
        print_text(f"{figure}: {_heading(run, figure)}")
        for row in candidates:
            _print_candidate(row, has_attempts=run["attempt_count"] > 1)
        if run[figure] is None:
            print_text(
                f"{'' if candidates else 'Nothing states it beyond doubt. '}Set {figure} in trainhouse.toml.", "  "
            )


def _heading(run: Record, figure: str) -> str:
    if run[figure] is None:
        return "unknown"
    if figure == "wall_seconds":
        return duration(run[figure]) + (
            ", which is only a part of the run" if run["time_coverage"] == "partial" else ""
        )
    return f"{run[figure]:.12g}" if isinstance(run[figure], float) else str(run[figure])


def _print_candidate(row: Record, has_attempts: bool) -> None:
    value = duration(float(row["value"])) if row["figure"] == "wall_seconds" else row["value"]
    attempt = f"attempt {row['attempt']}" if has_attempts and row["attempt"] else ""
    verdict = "used" if row["is_used"] else "agrees" if row["reason"].startswith("Agrees") else "set aside"
    print_text(f"{verdict:<11}{value} ({', '.join(filter(None, (row['basis'], attempt)))})", "  ", " " * 11)
    for detail in filter(None, (place(row), verdict == "set aside" and row["reason"])):
        print_text(str(detail), " " * 13)
