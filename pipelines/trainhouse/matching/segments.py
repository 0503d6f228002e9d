"""The lake's segments and curves as matching sees them: summaries, never points."""

from __future__ import annotations

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from functools import cache, cached_property, lru_cache
from typing import Any, NamedTuple

import polars as pl

from trainhouse.interpret.roles import SPLIT_QUANTITIES
from trainhouse.lake.catalog import Lake
from trainhouse.lake.sources import Source
from trainhouse.matching.paths import job_of_output
from trainhouse.records import NO_ROLE
from trainhouse.vocabulary import understand, words

CHECKPOINT_FOLDER = re.compile(r"/(?:checkpoint|ckpt|global_step|step)[-_]?\d+$|/last[-_]checkpoint$", re.IGNORECASE)
ARTIFACT = re.compile(r"/([0-9a-f]{32})/artifacts/")  # of the MLflow run with that id, in any of its stores


class Kind(NamedTuple):
    """What a curve measures, whatever file holds it."""

    quantity: str | None
    split: str
    detail: str  # the words that tell `box_loss` from `cls_loss`, or mAP from recall


@dataclass(slots=True, eq=False)
class CurveSummary:
    curve_id: int
    label: str
    grain: str
    split: str | None
    role: str | None
    priority: int
    scale: str | None
    higher_is_better: bool | None
    mislabelled: bool
    timer_phase: str | None
    timer_kind: str | None
    point_count: int
    decimals: int
    first_value: float
    last_value: float
    min_value: float | None
    max_value: float | None
    first_step: float | None
    last_step: float | None
    step_interval: float | None
    first_epoch: float | None
    last_epoch: float | None
    first_timestamp: float | None
    last_timestamp: float | None
    sketch: list[float] | None
    tail: list[float] | None

    @property
    def name(self) -> tuple[str, str | None, str]:
        """Unique in a segment, and the same in every file of one format."""
        return self.label, self.split, self.grain

    @property
    def kind(self) -> Kind:
        return _kind(self.label, self.split, self.role)

    @property
    def is_held_out(self) -> bool:
        return self.kind.split != "train"

    @property
    def axes(self) -> list[tuple[float, float] | None]:
        """Its first and last step, and epoch."""
        spans = (self.first_step, self.last_step), (self.first_epoch, self.last_epoch)
        return [None if first is None or last is None else (first, last) for first, last in spans]


@lru_cache(maxsize=65536)
def _kind(label: str, split: str | None, role: str | None) -> Kind:
    has_role = role not in (None, NO_ROLE)
    meaning = understand(role if role and has_role else label)
    is_plain = meaning.quantity in SPLIT_QUANTITIES and not meaning.extra_words
    narrowing = (word.text for word in words(label) if word.group != "split" and word.kind != "filler")
    return Kind(meaning.quantity, split or meaning.split or "train", "" if is_plain else " ".join(narrowing))


@dataclass(eq=False)
class StoredSegment:
    """A segment or a sidecar. `row` is its row of the lake's `segments` table."""

    source: Source
    row: dict[str, Any]
    curves: list[CurveSummary] = field(default_factory=list)
    launches_in_file: int = 1
    is_broken_off: bool = False  # by an incident that ends a run
    is_artifact: bool = False  # its key is that of the tracker's run that it was saved with
    run_folder: str | None = None  # that a tracker made for one launch, where only a sidecar shows it
    parameters_of: Callable[[int], dict[str, str]] = lambda _: {}
    configurations: list[StoredSegment] = field(default_factory=list)  # the settings files of its launch's own folder

    def __getitem__(self, column: str) -> Any:
        return self.row[column]

    @property
    def format(self) -> str:
        return self.source.format or ""

    @property
    def order(self) -> tuple[str, int, int]:
        return self.source.location, self.source.version, self["ordinal"]

    @cached_property
    def folder(self) -> str:
        return posixpath.dirname(self.source.location)

    @cached_property
    def group(self) -> str:
        return CHECKPOINT_FOLDER.sub("", self["group"] or self.folder)

    @cached_property
    def stem(self) -> str:
        """The file's name without its extensions."""
        return re.sub(r"(?:\.[A-Za-z][A-Za-z0-9]{0,5})+$", "", posixpath.basename(self.source.location))

    @cached_property
    def point_count(self) -> int:
        return sum(curve.point_count for curve in self.curves)

    @cached_property
    def by_name(self) -> dict[tuple[str, str | None, str], CurveSummary]:
        return {curve.name: curve for curve in self.curves}

    @cached_property
    def sketched(self) -> list[CurveSummary]:
        return [curve for curve in self.curves if curve.sketch]

    @cached_property
    def by_kind(self) -> dict[Kind, CurveSummary]:
        """The curves that tell how training went: no timers, schedules or closing figures."""
        curves = (curve for curve in self.curves if not curve.timer_phase and curve.grain != "run")
        measured = [curve for curve in curves if curve.kind.quantity not in (None, "learning_rate", "grad_norm")]
        return {curve.kind: curve for curve in (*measured, *self.sketched)}

    @cached_property
    def parameters(self) -> dict[str, str]:
        return self.parameters_of(self["segment_id"])

    @cached_property
    def evaluates(self) -> bool:
        """Its reader found every curve to be of held-out data."""
        return all(curve.split in ("validation", "test") for curve in self.curves)

    @cached_property
    def only_split(self) -> str | None:
        """Validation or test, if it measures nothing else."""
        splits = {kind.split for kind in self.by_kind}
        return splits.pop() if len(splits) == 1 and "train" not in splits else None

    @cached_property
    def job(self) -> str | None:
        """The job whose output it is, by the file's name."""
        return job_of_output(posixpath.basename(self.source.location))


def load_segments(lake: Lake, sources: list[Source]) -> list[StoredSegment]:
    """In the order of their files, so that every decision is the same however the lake came about."""
    by_reading = {source.reading_id: source for source in sources}
    curves = defaultdict(list)
    columns = [column.name for column in fields(CurveSummary)]
    for segment_id, *values in lake.rows("curves", by_reading).sort("curve_id").select("segment_id", *columns).rows():
        curves[segment_id].append(CurveSummary(*values))
    rows = lake.rows("segments", by_reading).rows(named=True)
    launches = Counter(row["reading_id"] for row in rows if not row["is_sidecar"])
    ended = set(lake.scan("events", by_reading).drop_nulls("ends_run_as").select("segment_id").collect()["segment_id"])

    @cache
    def parameters() -> pl.DataFrame:  # only a resume asks for them
        return lake.rows("parameters", by_reading)

    def parameters_of(segment_id: int) -> dict[str, str]:
        return dict(parameters().filter(segment_id=segment_id).select("name", "value").rows())

    segments = [
        StoredSegment(
            by_reading[row["reading_id"]],
            row,
            curves[row["segment_id"]],
            launches[row["reading_id"]],
            is_broken_off=row["segment_id"] in ended,
            parameters_of=parameters_of,
        )
        for row in rows
    ]
    for segment in segments:
        # The earlier launches in a log that was appended to are other runs.
        is_last = segment["is_sidecar"] or segment["ordinal"] == segment.launches_in_file - 1
        if is_last and not segment["key"] and (found := ARTIFACT.search(segment.source.location)):
            segment.row["key"], segment.is_artifact = found[1], True
    return sorted(
        (segment for segment in segments if segment["ordinal"] not in segment.source.forgotten),
        key=lambda segment: segment.order,
    )
