"""The general reader of console text that no named format knows."""

import re
from dataclasses import replace

import polars as pl

from trainhouse import limits
from trainhouse.formats.evidence.boundaries import opening_words
from trainhouse.formats.reading.durations import SLOT
from trainhouse.formats.reading.format import Format, Tier
from trainhouse.formats.reading.last_record import WholeRows
from trainhouse.formats.reading.logfile import LogFile
from trainhouse.formats.text.documents import may_be_a_log
from trainhouse.formats.text.headings import announced_names
from trainhouse.formats.text.lists import listed_history
from trainhouse.formats.text.parsing import statements_of
from trainhouse.formats.text.templates import Template, Templates, pieces_of
from trainhouse.interpret.fields import merged
from trainhouse.interpret.motion import is_constant
from trainhouse.interpret.segments import interpret
from trainhouse.interpret.splits import split_of_path
from trainhouse.interpret.statements import Context, Statement, timeline
from trainhouse.records import Reading, Segment

OPENING_BYTES = 6 * limits.MIB  # of clean text, so redrawn bars do not count
MOST_ANNOUNCED_RUNS = 200
MOST_FIXED_LINES = 900
MOST_STARTS = 2000
STAGE = re.compile(rf"(?i)(?<![\w/.-])(?:task|session|stage|phase)[ :#\[]*({SLOT})(?![\w.-])")
PROGRESS = (
    r"(?i)^[^0-9]*(?:epoch|step|iter[a-z]*)[^0-9a-z]{0,3}([0-9]+)"
    r"(?:[^.]*?(?:step|iter[a-z]*|batch)[^0-9a-z]{0,3}([0-9]+))?.*loss"
)


def read(log: LogFile) -> Reading:
    """A long file is read on only if its opening gives a run, so that a data set is not read through."""
    whole, templates = WholeRows(log.console), Templates()
    context = Context(split=split_of_path(log.location))
    sample, untested = log.console.sample, OPENING_BYTES
    commas = "," in sample and len(re.findall(r"[:= ](?:0,\d\d|\d+,\d{4})", sample))
    has_decimal_commas = commas and commas > len(re.findall(r"\d\.\d", sample))
    for size, pieces in whole.parsed(_parsed, bool(has_decimal_commas)):
        if untested <= 0:
            if not _amid_free_text(templates.joined(), context):
                return Reading()
            untested = limits.MAX_FILE_BYTES
        untested -= size
        templates.add(pieces)
    segments = _amid_free_text(templates.joined(), context)
    if 1 < len(segments) <= MOST_ANNOUNCED_RUNS and not segments[0].facts.name:
        for segment, name in zip(segments, announced_names(log.console, segments), strict=True):
            segment.facts.offer(name=name)
    return whole.reading(segments)


def _parsed(rows: pl.DataFrame, has_decimal_commas: bool) -> tuple[int, list[Template]]:
    size = int(rows["text"].str.len_bytes().sum())
    if has_decimal_commas:
        rows = rows.with_columns(pl.col("text").str.replace_all(r"(\d),(\d)", "$1.$2"))
    return size, pieces_of(rows, needs_cue=True)


def _amid_free_text(templates: list[Template], context: Context) -> list[Segment]:
    """Of many lines whose numbers never change, the first, last and commonest are read. They alone make no run."""
    changing: list[Template] = []
    fixed: list[Template] = []
    for template in templates:
        (fixed if all(map(is_constant, template.numbers)) else changing).append(template)
    if len(fixed) <= MOST_FIXED_LINES:
        return _runs(templates, context)
    third = MOST_FIXED_LINES // 3
    fixed.sort(key=lambda template: template.columns["row"][0])
    commonest = sorted(fixed[third:-third], key=lambda template: -len(template.columns["row"]))[:third]
    kept = fixed[:third] + commonest + fixed[-third:]
    headings = [template for template in kept if not template.numbers]
    return _runs(changing + headings, context) and _runs(changing + kept, context)


def _runs(templates: list[Template], context: Context) -> list[Segment]:
    resumes = [row for t in templates if "resum" in t.shape.lower() for row in t.columns["row"][:MOST_STARTS]]
    context = replace(context, opening_rows=_opening_rows(templates), resume_rows=resumes, stages=_stages(templates))
    return interpret(merged(statements_of(templates)), context) or listed_history(templates)


def _stages(templates: list[Template]) -> Statement | None:
    named = ((t, STAGE.search(t.shape)) for t in templates)
    found = [Statement({"row": t.columns["row"], "stage": t[stage[1]]}) for t, stage in named if stage]
    return timeline(found, "stage") if found else None


def _opening_rows(templates: list[Template]) -> list[float]:
    """Those that begin with the same words as the first line that has words."""
    worded = [(words, t.columns["row"]) for t in templates if (words := opening_words(t.shape))]
    first, _ = min(worded, key=lambda line: line[1][0], default=("", None))
    return sorted(row for words, rows in worded if words == first and len(rows) <= MOST_STARTS for row in rows)


FORMAT = Format("home_made_text", Tier.INFERRED, may_be_a_log, read, console_text=True, progress=PROGRESS)
