"""Read a file as a declared format says."""

import re
import tomllib
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
import polars as pl

from trainhouse.formats.declared.facts import add_facts, remark_pattern
from trainhouse.formats.inferred.columns import read_records
from trainhouse.formats.json_files.record_columns import as_frame
from trainhouse.formats.reading.console_text import timestamp
from trainhouse.formats.reading.curves import LINE
from trainhouse.formats.reading.delimited import read_table
from trainhouse.formats.reading.format import Format, Tier
from trainhouse.formats.reading.json_document import first_keys, json_document, looks_like_json
from trainhouse.formats.reading.last_record import WholeRows
from trainhouse.formats.reading.launches import from_their_banners
from trainhouse.formats.reading.logfile import COMPRESSED_SUFFIXES, LogFile
from trainhouse.formats.reading.remarks import Remark, Remarks, around, remarks_in
from trainhouse.formats.reading.table_head import table_head
from trainhouse.formats.text.parsing import statements_of
from trainhouse.formats.text.templates import Template, Templates, pieces_of
from trainhouse.interpret.fields import merged
from trainhouse.interpret.segments import interpret
from trainhouse.interpret.statements import Context
from trainhouse.records import Reading, Segment
from trainhouse.settings.formats import DeclaredFormat, is_named
from trainhouse.settings.patterns import SHIPPED, group_names

RESUMES = r"(?i)\bresum(?:e|ed|ing)\b.*(?:checkpoint|epoch:? [0-9])|loaded checkpoint"
Amend = Callable[[Segment, Remarks], None]
"""Adds to a launch what only code can decide."""


@cache
def shipped() -> dict[str, list[DeclaredFormat]]:
    """By name. A format whose versions differ has an entry for each, the first that fits counting."""
    found: dict[str, list[DeclaredFormat]] = {}
    for file in sorted(files(__package__).iterdir(), key=lambda file: file.name):
        for entry in tomllib.loads(file.read_text("utf-8"))["format"] if file.name.endswith(".toml") else ():
            found.setdefault(entry["name"], []).append(DeclaredFormat.model_validate(entry, context=SHIPPED))
    return found


def declared_format(versions: Sequence[DeclaredFormat], tier: Tier | None = None, amend: Amend | None = None) -> Format:
    first = versions[0]

    def fitting(log: LogFile) -> DeclaredFormat | None:
        # A user's `match` is a path, which has been applied by now.
        name = log.name.rpartition(".")[0] if log.name.lower().endswith(COMPRESSED_SUFFIXES) else log.name
        named = (version for version in versions if tier == Tier.DECLARED or is_named(name, version.match))
        return next((version for version in named if fits(version, log)), None)

    def read(log: LogFile) -> Reading:
        version = fitting(log) or first
        return read_columns(version, log) if version.columns else read_lines(version, log, amend)

    tier = tier if tier is not None else Tier.STRUCTURED if first.columns else Tier.CONSOLE
    return Format(
        first.name, tier, lambda log: bool(fitting(log)), read, console_text=not first.columns, progress=first.progress
    )


def fits(format_: DeclaredFormat, log: LogFile) -> bool:
    if format_.columns and not has_columns(format_, log.parsed(_column_names)):
        return False
    if not format_.signature:
        return True
    text = log.head_text if format_.columns else log.console.sample
    return any(format_.find(format_.signature, text)) and not any(format_.find(filter(None, [format_.unless]), text))


def has_columns(format_: DeclaredFormat, labels: Sequence[str]) -> bool:
    return all(any(is_named(label, names) for label in labels) for names in format_.columns)


def _column_names(log: LogFile) -> list[str]:
    if looks_like_json(log):
        return log.parsed(first_keys)
    head = table_head(log)
    return head.names if head else []


def read_columns(format_: DeclaredFormat, log: LogFile) -> Reading:
    if not looks_like_json(log):
        table = read_table(log)
        context = Context(format_, start_rows=_rows_below(table.header_lines, table.cells))
        segments = [] if table.is_mostly_text else read_records(table.cells, context, table.decimal_mark)
        reading = table.report_faults(Reading(segments)) if segments else Reading()
    elif (document := json_document(log)) and "\n" not in document.text.strip():  # JSON lines keep no text
        records = as_frame(document.objects, format_).hstack([pl.Series(LINE, document.lines_of_records)])
        reading = document.reading(Reading(read_records(records, Context(format_), ".")))
    else:
        return Reading()
    return with_facts(format_, log, reading)


def read_assembled(format_: DeclaredFormat, log: LogFile, records: list[dict[str, Any]]) -> Reading:
    """Records that a reader has put together from several lines of a console, each with its line under `LINE`."""
    if not records:
        return Reading()
    frame = pl.DataFrame(records, infer_schema_length=None)
    starts = log.console.matching(format_.start)["line"] if format_.start else ()
    context = Context(format_, start_rows=_rows_below(starts, frame), says_resumed=True)
    return with_facts(format_, log, Reading(read_records(frame, context, ".")))


def _rows_below(lines: Iterable[int], records: pl.DataFrame) -> list[float]:
    return list(np.searchsorted(records[LINE], list(lines)) + 1.0)


def with_facts(format_: DeclaredFormat, log: LogFile, reading: Reading) -> Reading:
    remarks = remarks_in(log.console.matching(pattern), pattern) if (pattern := remark_pattern(format_)) else []
    for segment, said in around(reading.segments, remarks):
        add_facts(format_, segment, said)
    return reading


def read_lines(format_: DeclaredFormat, log: LogFile, amend: Amend | None = None) -> Reading:
    whole, remarks, starts = WholeRows(log.console), list[Remark](), dict[int, int]()
    templates, captured = [Templates() for _ in format_.records], []
    for its_starts, its_captured, pieces_by_kind, its_remarks in whole.parsed(_parsed, format_):
        starts |= its_starts
        captured += its_captured
        remarks += its_remarks
        for collected, pieces in zip(templates, pieces_by_kind, strict=True):
            collected.add(pieces)
    says_resumed = any(re.search(RESUMES, text) and "Namespace" not in text for _, text in remarks[:100])
    if format_.patterns:
        records = pl.concat(captured)
        context = Context(format_, start_rows=_rows_below(starts, records), says_resumed=says_resumed)
        segments = read_records(records, context, rows_may_be_epochs=False)
    else:
        found = zip(format_.records, templates, strict=True)
        statements = merged(s for kind, collected in found for s in statements_of(collected.joined(), format_, kind))
        segments = interpret(statements, Context(format_, start_rows=list(starts.values()), says_resumed=says_resumed))
    for segment, said in around(from_their_banners(segments, starts), remarks):
        add_facts(format_, segment, said)
        if amend:
            amend(segment, said)
    return whole.reading([segment for segment in segments if segment.curves])


def _parsed(
    rows: pl.DataFrame, format_: DeclaredFormat
) -> tuple[dict[int, int], list[pl.DataFrame], list[list[Template]], list[Remark]]:
    """A chunk's rows that start a launch by line, what patterns capture, each kind's templates, and its remarks."""
    starts: dict[int, int] = {}
    if format_.start and (is_start := rows["text"].str.contains(format_.start)).any():
        starts |= zip(rows["line"].filter(is_start), rows["row"].filter(is_start), strict=True)
    captured = [_captured(rows, format_.patterns)] if format_.patterns else []
    pieces_by_kind: list[list[Template]] = [[] for _ in format_.records]
    for kind, pieces in zip(format_.records, pieces_by_kind, strict=True):
        if rows.is_empty() or not (is_record := rows["text"].str.contains(kind.match)).any():
            continue
        if not kind.ignore:
            records = _rewritten(rows.filter(is_record), [*kind.rewrite, *format_.rewrite])
            pieces += pieces_of(records, needs_cue=not kind.match)
        rows = rows.filter(~is_record) if kind.match else rows
    return starts, captured, pieces_by_kind, remarks_in(rows, remark_pattern(format_, RESUMES))


def _rewritten(rows: pl.DataFrame, rewrites: list[tuple[str, str]]) -> pl.DataFrame:
    text = rows["text"]
    for pattern, replacement in rewrites:
        text = text.str.replace_all(pattern, replacement)
    rows = rows.with_columns(text)
    # A replacement with a line end parts two records.
    return rows.with_columns(text.str.split("\n")).explode("text") if any("\n" in new for _, new in rewrites) else rows


def _captured(rows: pl.DataFrame, patterns: Sequence[str]) -> pl.DataFrame:
    """A pattern is tried on the message, then on the whole line with the time, rank or logger name in front."""
    text, whole = pl.col("text"), pl.concat_str("prefix", "text", ignore_nulls=True)
    captures: dict[str, list[pl.Expr]] = {}
    for pattern in patterns:
        groups = pl.when(text.str.contains(pattern)).then(text).otherwise(whole).str.extract_groups(pattern)
        for name in group_names(pattern):
            captures.setdefault(name, []).append(groups.struct[name].str.strip_chars().replace("", None))
    named = {name: pl.coalesce(found) for name, found in captures.items()}
    records = rows.lazy().select(pl.col("line").alias(LINE), timestamp().alias("_timestamp"), **named)
    return records.filter(pl.any_horizontal(pl.col(*captures).is_not_null())).collect()
