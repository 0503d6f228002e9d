"""Put one file through a build's own reading and matching, in a lake that is thrown away."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from trainhouse.errors import UsageError
from trainhouse.formats.reading.logfile import LogFile
from trainhouse.formats.registry import all_formats
from trainhouse.ingest.listing import list_paths
from trainhouse.ingest.update import EXCLUDED, update_lake
from trainhouse.inspection.lines import Shape, excerpts, numeric_shapes
from trainhouse.lake.catalog import Lake
from trainhouse.lake.compaction import read_points
from trainhouse.lake.sources import Source
from trainhouse.matching.run_settings import settings_tree
from trainhouse.matching.runs import Run
from trainhouse.matching.series import Series, name_series
from trainhouse.matching.whole_lake import match_lake
from trainhouse.records import RunFacts
from trainhouse.settings import FILE_NAME
from trainhouse.settings.scope import SettingsTree, matches


@dataclass(frozen=True)
class InspectedSeries:
    series: Series
    point_count: int
    first_value: float
    last_value: float
    is_percent: bool
    timer_phase: str | None
    line: int | None


@dataclass(frozen=True)
class InspectedRun:
    name: str
    attempt_count: int
    facts: dict[str, object]
    series: list[InspectedSeries]


@dataclass(frozen=True)
class Inspection:
    source: Source
    settings_files: list[Path]
    """Those above the file, the nearest last."""
    declared_formats: list[str]
    """Those whose `match` covers the file, whether or not their patterns do."""
    runs: list[InspectedRun]
    other_contents: dict[str, int]
    examples: dict[tuple[int, str], str]
    """By a series' line and label."""
    shapes: list[Shape]
    """Empty unless the file is console text."""


def inspect_file(file: Path) -> Inspection:
    if not file.exists() or file.is_dir():
        cause = "this is a folder" if file.is_dir() else "no such file"
        raise UsageError(f"{file}: {cause}. Give one log file.")
    file = file.resolve()
    settings_files = [path for folder in reversed(file.parents) if (path := folder / FILE_NAME).is_file()]
    with TemporaryDirectory(prefix="trainhouse-") as scratch:
        lake = Lake(scratch)
        listing = list_paths([str(path) for path in (file, *settings_files)], never_read=[])
        update_lake(lake, listing, build_id=1, workers=1, scheduler=None, on_progress=lambda done, total: None)
        sources = lake.sources()
        source = next(source for source in sources if source.location == next(iter(listing.files)))
        tree = settings_tree(sources)
        first_lines, used_lines = _lines_read(lake, source)
        names = match_lake(lake, lake.catalog("sources"), build_id=1).names
        runs = [_inspected(run, name, tree, first_lines) for run, name in names.items()]
        tables = ("parameters", "events", "jobs", "bill_lines")
        others = {table.replace("_", " "): len(lake.rows(table, [source.reading_id])) for table in tables}
    log = LogFile.from_path(file) if source.status != "rejected" and source.size else None
    if log is None or source.message == EXCLUDED or not log.is_text:
        examples, shapes = {}, []
    else:
        examples = excerpts(
            log.console, {(one.line, one.series.label) for run in runs for one in run.series if one.line}
        )
        shapes = numeric_shapes(log.console, used_lines) if _is_console_text(source) else []
    return Inspection(source, settings_files, _declared(source, tree), runs, others, examples, shapes)


def _lines_read(lake: Lake, source: Source) -> tuple[dict[int, int], pl.Series]:
    """The first line of each curve, and every line that gave a point or an event."""
    first_lines: dict[int, int] = {}
    used = [lake.rows("events", [source.reading_id])["line"].cast(pl.Int64)]
    for point_file in (file for shard in lake.shards for file in shard.points):
        points = read_points(lake.store, point_file)
        first_lines |= points.filter(point_index=0).select("curve_id", "line").rows()
        used.append(points["line"].unique())
    return first_lines, pl.concat(used).drop_nulls().unique()


def _inspected(run: Run, name: str, tree: SettingsTree, first_lines: dict[int, int]) -> InspectedRun:
    facts = {
        fact: value
        for fact in RunFacts.model_fields
        if fact != "name" and (value := next((segment[fact] for segment in run.segments if segment[fact]), None))
    }
    inspected = []
    for series in name_series(run, tree):
        pieces = [piece for piece in series.pieces if piece.is_chosen]
        first, last = pieces[0], pieces[-1]
        inspected.append(
            InspectedSeries(
                series,
                point_count=sum(piece.curve.point_count for piece in pieces),
                first_value=first.curve.first_value / first.divisor,
                last_value=last.curve.last_value / last.divisor,
                is_percent=first.divisor > 1,
                timer_phase=first.curve.timer_phase,
                line=first_lines.get(first.curve.curve_id),
            )
        )
    inspected.sort(key=lambda one: (one.series.role is None, one.line or 0))
    return InspectedRun(name, len(run.attempts), facts, inspected)


def _declared(source: Source, tree: SettingsTree) -> list[str]:
    above = tree.above(source.location)
    return [entry.name for file, path in above for entry in file.settings.format if matches(path, entry.match)]


def _is_console_text(source: Source) -> bool:
    """Elsewhere a record may span lines, so a line without a point of its own says nothing."""
    shipped = next((format_ for format_ in all_formats() if format_.name == source.format), None)
    return source.settings is None and (shipped is None or shipped.is_console)
