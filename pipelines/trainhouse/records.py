"""What a reader returns: the one vocabulary between the formats and the rest of the product.

A reader says what the file says. It does not join restarts, sum timers, divide percentages or compute rates.
"""

from __future__ import annotations

from dataclasses import dataclass, field, fields
from datetime import UTC, datetime
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

Floats = NDArray[np.float64]
Grain = Literal["step", "epoch", "run"]
Split = Literal["train", "validation", "test"]
Status = Literal["finished", "paused", "cancelled", "failed", "incomplete", "unknown"]
NO_ROLE = "none"
"""As `Curve.role`: the label looks like a role but is not one."""


def _without_zone(moment: datetime) -> datetime:
    return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment


Moment = Annotated[datetime, AfterValidator(_without_zone)]
"""UTC where the log names its zone or gives Unix time, else the time as written."""
Count = Annotated[int, Field(gt=0, le=10**15)]
Devices = Annotated[int, Field(gt=0, le=10**7)]
Seconds = Annotated[float, Field(ge=1e-6, le=1e9)]
Amount = Annotated[float, Field(ge=1e-6, le=1e18, allow_inf_nan=False)]
Dollars = Annotated[float, Field(ge=0, le=1e12, allow_inf_nan=False)]


class RunFacts(BaseModel):
    """What a file states about a run as a whole. Fill it with `offer`."""

    model_config = ConfigDict(extra="forbid", validate_assignment=True, coerce_numbers_to_str=True)

    name: str | None = None
    experiment: str | None = None
    owner: str | None = None
    dataset: str | None = None
    model: str | None = None
    status: Status | None = None  # leave unset to have it derived from progress and incidents
    precision: str | None = None  # fp32, tf32, fp16, bf16, fp8, fp64, or amp for mixed precision of unstated type
    accelerator: str | None = None  # as spelled in the log
    accelerator_count: Devices | None = None  # used by the run, on all machines
    world_size: Devices | None = None
    node_count: Devices | None = None
    instance_type: str | None = None
    usd_per_hour: Dollars | None = None  # all machines
    parameter_count: Count | None = None
    planned_epochs: Amount | None = None
    planned_steps: Count | None = None
    started_at: Moment | None = None  # of this launch, on the same clock as the points' timestamps
    ended_at: Moment | None = None
    dated_at: Moment | None = None  # roughly when it ran, as from a folder's name; never used as a clock
    wall_seconds: Seconds | None = None  # of this launch, where the log states it
    clock_is_partial: bool | None = None  # the stated time covers an unknown part of the points
    resumed: bool | None = None  # the log says so; unset means judge by the counters
    train_samples: Amount | None = None  # per epoch
    batch_size: Amount | None = None  # samples per optimiser step, on all devices together
    tokens_per_step: Amount | None = None  # on all devices together
    samples_done: Amount | None = None  # these three: work really done by this launch, where the log states it
    steps_done: Amount | None = None
    tokens_done: Amount | None = None
    reported_samples_per_second: Amount | None = None
    peak_memory_bytes: Count | None = None  # allocated, not reserved
    seed: str | None = None
    rank: int | None = Field(default=None, ge=0, lt=2**31)  # only when the file is one rank's own
    job_id: str | None = None
    cluster: str | None = None

    def offer(self, **facts: Any) -> None:
        """Fill gaps only. None, empty text and placeholders (0, -1, NaN, text for a number) are passed over."""
        for name, value in facts.items():
            if getattr(self, name) is None and value is not None and value != "":
                try:
                    setattr(self, name, value)
                except ValidationError:
                    continue


@dataclass(frozen=True, slots=True)
class Timer:
    """Marks a curve as a measure of time.

    kind: `cumulative` since the start (it may be reset); `interval` the time of the stretch that this point closes;
    `per_step` the mean per step since the previous point; `sampled_step` the time of this one step alone.
    A curve of grain `run` with one point states a phase's total for the whole launch.
    """

    phase: str = "total"  # total, train, forward_backward, optimizer, data, validation, checkpoint, ...
    kind: Literal["cumulative", "interval", "per_step", "sampled_step"] = "interval"
    unit_seconds: float = 1.0
    clock: Literal["wall", "device"] = "wall"


@dataclass(frozen=True, slots=True)
class Positions:
    """Where each point of a curve stands. An array is None when the log never gives it; NaN marks a gap."""

    lines: Floats | None = None
    steps: Floats | None = None  # global, never restarting each epoch
    epochs: Floats | None = None  # completed: 1 after the first, fractional mid-epoch
    logged_epochs: Floats | None = None  # the counter as printed
    timestamps: Floats | None = None  # Unix seconds

    def take(self, rows: Any) -> Positions:
        arrays = (getattr(self, column.name) for column in fields(self))
        return Positions(*(None if array is None else array[rows] for array in arrays))


@dataclass(slots=True)
class Curve:
    """One logged quantity, in the order it was logged. Values are as logged; NaN and inf are data."""

    label: str
    grain: Grain
    values: Floats
    at: Positions
    split: Split | None = None  # where the context tells; else the vocabulary reads it from the label
    role: str | None = None  # where the format knows better than the vocabulary; see NO_ROLE
    priority: int = 0  # of several curves with one role and grain, the highest is the main one
    higher_is_better: bool | None = None
    scale: Literal["percent", "fraction"] | None = None  # of an accuracy, where the log or format says
    timer: Timer | None = None
    mislabelled: bool = False  # the label names another quantity, so nobody may look the curve up by it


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
class Telling:
    """One launch of one run, as one file tells it. Counters never go back inside a telling."""

    curves: list[Curve] = field(default_factory=list)
    facts: RunFacts = field(default_factory=RunFacts)
    parameters: dict[str, str] = field(default_factory=dict)
    events: list[Event] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    first_line: int | None = None  # of its start banner where that is known, else of its first point
    last_line: int | None = None  # of its last point
    key: str | None = None  # a tracker's own run id: tellings with one key are one run, wherever they lie
    group: str | None = None  # the folder in which to look for its other launches; default: the file's own
    owns: str | None = None  # a folder whose every log tells of this launch, as a W&B run folder does
    companion: bool = False  # holds only some series; files of its group written at the same time hold the rest


@dataclass(slots=True)
class Sidecar:
    """Facts and hyperparameters from a file with no curves, for the runs it lies beside or names."""

    facts: RunFacts = field(default_factory=RunFacts)
    parameters: dict[str, str] = field(default_factory=dict)
    folder: str | None = None  # applies to the run whose file is in this folder
    recursive: bool = False  # applies to every run at or below `folder`
    key: str | None = None  # applies to the run with this `Telling.key`


class Job(BaseModel):
    """One allocation as a scheduler or a bill states it. Job steps and jobs that never started are not jobs."""

    model_config = ConfigDict(extra="forbid")

    line: int | None = None
    job_id: str  # as users see it: 48203_1 for an array task
    raw_job_id: str | None = None
    job_name: str | None = None
    cluster: str | None = None
    owner: str | None = None
    experiment: str | None = None
    state: str | None = None  # upper case, without "by 1002"
    submitted_at: Moment | None = None
    started_at: Moment | None = None
    ended_at: Moment | None = None
    elapsed_seconds: float | None = Field(default=None, ge=0, allow_inf_nan=False)
    node_count: int | None = Field(default=None, ge=0, lt=2**31)
    instance_type: str | None = None
    accelerator: str | None = None
    accelerator_count: int | None = Field(default=None, ge=0, lt=2**31)  # 0 for a job known to have none
    billed_usd: float | None = Field(default=None, allow_inf_nan=False)
    work_dir: str | None = None


@dataclass(slots=True)
class Reading:
    """All that one file says."""

    tellings: list[Telling] = field(default_factory=list)
    sidecars: list[Sidecar] = field(default_factory=list)
    jobs: list[Job] = field(default_factory=list)
    partial: bool = False  # cut inside a record, or some records were unreadable
    is_inferred: bool = False  # by a reader that is not of the INFERRED tier itself
    message: str | None = None  # for dim_source: what was passed over, and why

    def __bool__(self) -> bool:
        return bool(self.tellings or self.sidecars or self.jobs)
