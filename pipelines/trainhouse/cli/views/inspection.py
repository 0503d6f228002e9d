"""An inspected file, laid out for a person."""

from itertools import groupby
from pathlib import Path

from trainhouse.cli.display import (
    Column,
    counted,
    number,
    print_table,
    print_text,
    printable,
    shortened,
    terminal_width,
)
from trainhouse.inspection.entries import settings_path, suggested_entry
from trainhouse.inspection.reading import InspectedRun, InspectedSeries, Inspection
from trainhouse.matching.series import Series

RUNS_SHOWN = 3
SERIES_SHOWN = 20
SHAPES_SHOWN = 8
INDENT = "  "
SECOND_MARK = "*"


def print_inspection(inspection: Inspection, shows_all: bool, wants_patterns: bool) -> None:
    _print_file(inspection)
    runs = inspection.runs if shows_all else inspection.runs[:RUNS_SHOWN]
    for run in runs:
        _print_run(run, inspection.examples, None if shows_all else SERIES_SHOWN)
    _print_rest(len(inspection.runs) - len(runs), "runs", "\n")
    _print_unused(inspection, None if shows_all else SHAPES_SHOWN)
    if entry := suggested_entry(inspection, wants_patterns):
        print()
        print_text(f"To change how it is read, add this to {_as_typed(settings_path(inspection))} and edit it:")
        print("", *map(printable, entry.split("\n")), sep="\n")
    elif wants_patterns:
        print("\nNo patterns: it has no recurring lines of console text with numbers.")
    if inspection.runs and inspection.source.is_inferred and inspection.shapes and not wants_patterns:
        print("\n# If numbers were missed or misplaced, --patterns writes a [[format]] entry.")


def _as_typed(path: Path) -> str:
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def _print_file(inspection: Inspection) -> None:
    source = inspection.source
    contents = {"runs": len(inspection.runs), **inspection.other_contents}
    fruitless = [name for name in inspection.declared_formats if source.format not in inspection.declared_formats]
    facts = {
        "file": _as_typed(Path(source.location)),
        "format": source.format and source.format + (", inferred from its structure" if source.is_inferred else ""),
        "status": source.status + (f": {source.message}" if source.message else ""),
        "holds": ", ".join(counted(count, noun[:-1]) for noun, count in contents.items() if count),
        "settings": ", ".join(map(_as_typed, inspection.settings_files)),
        "declared": fruitless and f"the patterns of {', '.join(fruitless)} gave no number",
    }
    print_table([Column(""), Column("", wraps=True)], ([name, text] for name, text in facts.items() if text))


def _print_run(run: InspectedRun, examples: dict[tuple[int, str], str], most: int | None) -> None:
    print()
    print_text(f"Run {run.name}" + (f", started {run.attempt_count} times" if run.attempt_count > 1 else ""))
    if run.facts:
        stated = (
            f"{name}={f'{value:.12g}' if isinstance(value, float) else value}" for name, value in run.facts.items()
        )
        print_text(", ".join(stated), INDENT)
    shown = run.series[:most]
    if shown:
        print()
        figures = [Column(title, is_number=True) for title in ("points", "first", "last")]
        columns = [Column("label"), Column("read as"), Column("per"), *figures, Column("line", True, is_optional=True)]
        print_table(columns, map(_series_row, shown), INDENT)
    _print_rest(len(run.series) - len(shown), "series", INDENT)
    if any(_is_second(one.series) for one in shown):
        print_text(f"{SECOND_MARK} another series is the main one of this role", INDENT)
    if renamed := [one.series for one in shown if one.series.name]:
        print_text("Named by the settings: " + ", ".join(f"{one.label} as {one.metric}" for one in renamed), INDENT)
    if in_percent := [one.series.label for one in shown if one.is_percent]:
        print_text(f"Read as percent and divided by 100: {', '.join(dict.fromkeys(in_percent))}", INDENT)
    keys = sorted(
        (one.line, one.series.label) for one in shown if one.line and (one.line, one.series.label) in examples
    )
    if keys:
        print()
    for (line, example), _ in groupby((key[0], examples[key]) for key in keys):
        print_text(f"line {line}: {example}", INDENT, 2 * INDENT)


def _is_second(series: Series) -> bool:
    return series.role is not None and series.metric != series.role and not series.name


def _series_row(inspected: InspectedSeries) -> list[str | None]:
    series = inspected.series
    meaning = f"{inspected.timer_phase} time" if inspected.timer_phase else series.role or "no role"
    return [
        series.label,
        f"{meaning}{SECOND_MARK}" if _is_second(series) else meaning,
        series.grain,
        f"{inspected.point_count:,}",
        number(inspected.first_value),
        number(inspected.last_value),
        str(inspected.line) if inspected.line else None,
    ]


def _print_unused(inspection: Inspection, most: int | None) -> None:
    unused = [shape for shape in inspection.shapes if not shape.is_used]
    if unused:
        print("\nLines with numbers that gave no point (they may state counters or settings):")
        rows = (
            [f"{shape.count:,} like", f"line {shape.line}:", shortened(shape.example, 2 * terminal_width())]
            for shape in unused[:most]
        )
        print_table([Column("", is_number=True), Column(""), Column("", wraps=True)], rows, INDENT)
        _print_rest(len(unused) - len(unused[:most]), "kinds of line", INDENT)


def _print_rest(count: int, things: str, before: str) -> None:
    if count:
        print(f"{before}and {count:,} more {things}; --all shows them")
