"""All that one file says."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Literal

import polars as pl

from trainhouse.records.bills import NO_BILL_LINES
from trainhouse.records.curves import Curve
from trainhouse.records.facts import RunFacts, Status
from trainhouse.records.jobs import Job


@dataclass(frozen=True, slots=True)
class Event:
    kind: str
    line: int | None
    message: str
    occurred_at: datetime | None = None
    rank: int | None = None
    epoch: float | None = None
    step: int | None = None
    ends_run_as: Status | None = None  # set when nothing was trained after it


@dataclass(frozen=True, slots=True)
class Finding:
    """Something only the reader can see, such as a header that names the wrong column."""

    kind: str
    message: str
    line: int | None = None
    severity: Literal["info", "warning", "error"] = "warning"
    advice: str | None = None


@dataclass(slots=True)
class Segment:
    """One launch of one run, as one file records it. Counters never go back inside a segment."""

    curves: list[Curve] = field(default_factory=list)
    facts: RunFacts = field(default_factory=RunFacts)
    parameters: dict[str, str] = field(default_factory=dict)
    events: list[Event] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    first_line: int | None = None  # of its start banner where that is known, else of its first point
    last_line: int | None = None  # of its last point
    key: str | None = None  # a tracker's own run id: segments with one key are one run, wherever they lie
    group: str | None = None  # the folder in which to look for its other launches; default: the file's own
    owns: str | None = None  # a folder whose every log is of this launch, as a W&B run folder does
    is_part: bool = False  # holds only some series; files of its group written at the same time hold the rest
    has_banner: bool = False  # its program announces each start, so a silence alone is no restart


@dataclass(slots=True)
class Sidecar:
    """Facts and hyperparameters from a file with no history, for the runs it lies beside or names."""

    facts: RunFacts = field(default_factory=RunFacts)
    parameters: dict[str, str] = field(default_factory=dict)
    folder: str | None = None  # applies to the run whose file is in this folder
    recursive: bool = False  # applies to every run at or below `folder`
    key: str | None = None  # applies to the run with this `Segment.key`
    curves: list[Curve] = field(default_factory=list)  # closing results, of grain `run`, for a run that lacks them


@dataclass(slots=True)
class Reading:
    """All that one file says."""

    segments: list[Segment] = field(default_factory=list)
    sidecars: list[Sidecar] = field(default_factory=list)
    jobs: list[Job] = field(default_factory=list)
    bill_lines: pl.DataFrame = field(default_factory=NO_BILL_LINES.clone)  # the columns of BILL_LINE
    partial: bool = False  # cut inside a record, or some records were unreadable
    is_inferred: bool = False  # by a reader that is not of the INFERRED tier itself
    message: str | None = None  # for dim_source: what was passed over, and why

    def also(self, note: str | None) -> Reading:
        """With a further sentence in its message."""
        return replace(self, message=" Also, ".join(filter(None, (self.message, note))) or None)

    def __bool__(self) -> bool:
        return bool(self.segments or self.sidecars or self.jobs or len(self.bill_lines))
