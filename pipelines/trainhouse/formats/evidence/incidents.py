"""Incidents as events: once per rank and incident, each given to the launch that it befell."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np
import polars as pl

from trainhouse import limits
from trainhouse.formats.evidence import messages
from trainhouse.formats.evidence.excerpt import Line
from trainhouse.formats.evidence.launch import Launch
from trainhouse.formats.evidence.messages import Message
from trainhouse.formats.reading.console_text import rank
from trainhouse.formats.reading.curves import moment
from trainhouse.formats.reading.prefixes import HOST
from trainhouse.records import Event, Finding

QUOTED = re.compile(r"""[#"'`>|]|//|[-*] |(?:print|raise|logger\.\w+|logging\.\w+)[ (]""")
RANK_TAG = re.compile(r"\[rank\d+\]")
WARNING_PREFIX = re.compile(r"\bW\d{3,4} |WARN")
# These end a run only when no likelier cause is reported.
SYMPTOMS = ("exception", "process_killed", "nccl_error")


@dataclass(frozen=True)
class Report:
    """One line that reports an incident."""

    message: Message
    line: Line
    fields: dict[str, str | None]
    prefix_rank: int | None

    @property
    def is_tagged(self) -> bool:
        """torch's own tag gives the global rank; srun's label may be a whole node's."""
        return "[rank" in self.line.prefix

    @property
    def stated_rank(self) -> int | None:
        """It may count within a process group only."""
        stated = self.fields.get("rank")
        return int(stated) if stated and len(stated) < 10 else None


def find_reports(lines: list[Line]) -> list[Report]:
    found = list(matches_in(lines))
    if not found:
        return []
    prefixes = pl.DataFrame({"prefix": [line.prefix for _, line, _ in found]})
    ranks = prefixes.select(rank()).to_series().to_list()
    return [Report(*match, prefix_rank) for match, prefix_rank in zip(found, ranks, strict=True)]


def matches_in(lines: list[Line]) -> Iterator[tuple[Message, Line, dict[str, str | None]]]:
    open_tracebacks, harmless_until = 0, -1
    for line in lines:
        if QUOTED.match(line.text):
            continue
        if line.text.startswith(messages.HARMLESS_TRACEBACK):
            harmless_until = line.number + 1
        elif line.text.endswith(f"{messages.TRACEBACK}:"):
            open_tracebacks += line.number > harmless_until and not WARNING_PREFIX.search(line.prefix)
        kinds = set()
        for message in [message for message in messages.MESSAGES if message.cue in line.text]:
            for match in () if message.kind in kinds else message.matches(line.text):
                kinds.add(message.kind)
                yield message, _with_own_tag(line, match.start()), match.groupdict()
        if open_tracebacks and (messages.EXCEPTION.matches(line.text) or "interrupted" in kinds):
            open_tracebacks -= 1
            if not kinds:
                is_launcher = messages.LAUNCHER_EXCEPTION.matches(line.text)
                yield messages.LAUNCHER_EXCEPTION if is_launcher else messages.EXCEPTION, line, {}


def _with_own_tag(line: Line, position: int) -> Line:
    """A message that follows other output on its line has its rank's tag in the text, not in the prefix."""
    tags = RANK_TAG.findall(line.text, 0, position)
    return line._replace(prefix=tags[-1]) if tags else line


def add_incidents(launches: list[Launch], reports: list[Report]) -> None:
    """A start that crashed before its first point counts to the launch after it, and ends no run."""
    ends = np.maximum.accumulate([max(launch.next_start, launch.last_point + 1) for launch in launches]).tolist()
    owned = defaultdict(list)
    for report in reports:
        owned[min(bisect_right(ends, report.line.number), len(launches) - 1)].append(report)
    for index, own in owned.items():
        launch = launches[index]
        incidents = [incident for episode in _episodes(launch, own) for incident in _distinct(episode)]
        incidents.sort(key=lambda incident: incident[0].line.number)
        ending = _ending(launch, [report for report, _ in incidents])
        launch.segment.events += [_event(launch, report, rank_, report is ending) for report, rank_ in incidents]
        launch.segment.findings += _missing_workers(own)


def _episodes(launch: Launch, reports: list[Report]) -> list[list[Report]]:
    """Reports with no training and no new start between them."""
    numbers = [report.line.number for report in reports]
    stretches = np.searchsorted(launch.point_lines, numbers, "right").tolist()
    starts = np.searchsorted([*launch.starts, launch.next_start], numbers, "right").tolist()
    episodes = defaultdict(list)
    for report, key in zip(reports, zip(stretches, starts, strict=True), strict=True):
        episodes[key].append(report)
    return list(episodes.values())


def _distinct(episode: list[Report]) -> list[tuple[Report, int | None]]:
    """The first report of each incident, with its rank."""
    sources = defaultdict(list)
    for report in episode:
        sources[report.message.kind, report.message.source].append(report)
    incidents = [incident for reports in sources.values() for incident in _once_per_rank(reports)]
    explained = {rank_ for report, rank_ in incidents if report.message.ends_as and _is_specific(report)}
    return [
        (report, rank_)
        for report, rank_ in incidents
        if report.message.kind != "exception" or not (rank_ in explained or (report.message.is_repeat and explained))
    ]


def _is_specific(report: Report) -> bool:
    return report.message.kind != "exception" and report.message.has_rank


def _once_per_rank(reports: list[Report]) -> list[tuple[Report, int | None]]:
    if reports[0].message.ends_as:
        # A launcher's summary and the C++ runtime repeat an error without the tag.
        tagged = [report for report in reports if report.is_tagged]
        reports = tagged or [report for report in reports if not report.message.is_repeat] or reports
    labels_of_stated = defaultdict(set)
    for report in reports:
        labels_of_stated[report.stated_rank].add(report.prefix_rank)
    stated_is_global = all(len(labels - {None}) <= 1 for labels in labels_of_stated.values())
    incidents: dict[object, tuple[Report, int | None]] = {}
    for index, report in enumerate(reports):
        takes_stated = report.stated_rank is not None and stated_is_global and not report.is_tagged
        rank_ = (report.stated_rank if takes_stated else report.prefix_rank) if report.message.has_rank else None
        which = None if report.is_tagged and report.message.ends_as else report.fields.get("which")
        host = re.match(HOST, report.line.prefix) if rank_ is None and report.message.has_rank else None
        state = report.fields.get("state") if rank_ is None else None
        identity = (rank_, which, host and host[0], state)
        incidents.setdefault(index if report.message.each_counts else identity, (report, rank_))
    return list(incidents.values())


def _ending(launch: Launch, reports: list[Report]) -> Report | None:
    """The first cause after the last point. With no points, that of the last start."""
    fatal = [report for report in reports if report.message.ends_as and report.line.number < launch.next_start]
    after = launch.last_point if launch.has_points else max(launch.starts, default=0)
    fatal = [report for report in fatal if report.line.number >= after]
    cause = min(fatal, key=lambda report: report.message.kind in SYMPTOMS, default=None)
    return cause if cause and not launch.is_finished_despite(cause.line.number) else None


def _event(launch: Launch, report: Report, rank_: int | None, ends_run: bool) -> Event:
    number, text, message = report.line.number, report.line.text[: limits.MAX_STORED_TEXT_CHARS], report.message
    event = Event(message.kind, number, text, _time(report), rank_, ends_run_as=message.ends_as if ends_run else None)
    if not launch.first_point <= number < launch.next_start:
        return event
    step = launch.counter_at("steps", number)
    return replace(event, step=None if step is None else int(step), epoch=launch.counter_at("epochs", number))


def _time(report: Report) -> datetime | None:
    with suppress(ValueError):
        return datetime.fromisoformat(report.fields.get("at") or "")
    return moment(report.line.time)


def _missing_workers(reports: list[Report]) -> list[Finding]:
    """The last barrier that was waited at, unless one was passed afterwards."""
    for report in reversed(reports):
        if report.message.kind == "barrier_completed":
            break
        joined, expected = (int((report.fields.get(name) or "0")[:9]) for name in ("joined", "expected"))
        if joined < expected:
            message = f"Only {joined} of {expected} workers reached the barrier; {expected - joined} did not."
            advice = "Find the ranks whose logs stop earlier, and check their machines."
            return [Finding("missing_workers", message, report.line.number, advice=advice)]
    return []
