"""Add what any console log may state beside its metrics."""

from trainhouse.formats.evidence.boundaries import gaps_between, share_out
from trainhouse.formats.evidence.excerpt import MAX_CUED_LINES, take_excerpt
from trainhouse.formats.evidence.facts import add_facts
from trainhouse.formats.evidence.incidents import add_incidents, find_reports
from trainhouse.formats.evidence.launch import launches_of
from trainhouse.formats.evidence.lengths import add_lengths
from trainhouse.formats.reading.console_text import Console
from trainhouse.records import Finding, Reading


def annotate(console: Console, reading: Reading) -> None:
    """Add each segment's incidents, and fill the gaps in its facts and parameters from the text around its points."""
    launches = launches_of(reading.segments)
    if not launches:
        return
    excerpt = take_excerpt(console, gaps_between(launches))
    reports = find_reports(excerpt.cued)
    share_out(excerpt.margins, launches, [report.line.number for report in reports if report.message.ends_as])
    for previous, launch in zip([None, *launches], launches, strict=False):
        add_facts(launch, previous)
    add_lengths(launches, excerpt.margins)
    add_incidents(launches, reports)
    if excerpt.first_line_left_out and reports:
        message = f"One message recurs more than {MAX_CUED_LINES:,} times. Only its first and last lines became events."
        launches[-1].segment.findings.append(Finding("events_left_out", message, excerpt.first_line_left_out, "info"))
