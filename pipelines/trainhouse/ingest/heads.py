"""Give a log back the points that were trimmed off its head, from what the lake read of it before.

The proof is that the file begins in the middle of a stored curve, and goes on with the very same values and times. A
job that resumes from a checkpoint may repeat its losses, but not its clock.
"""

from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np
import polars as pl

from trainhouse.ingest.shard_writer import POSITION_OF_COLUMN
from trainhouse.ingest.summaries import Row, identifying
from trainhouse.lake.catalog import Lake
from trainhouse.lake.compaction import read_points
from trainhouse.records import Curve, Floats, Positions, Segment, Timer

# Fewer equal values than this may be chance, unless they stand at the same step of the same file.
PROVING_VALUES = 3
MOST_CANDIDATES = 8
# A reader works these out from the first lines that it sees.
FROM_THE_START = ("started_at", "samples_done", "steps_done", "tokens_done", "resumed")
COUNTERS = ("steps", "epochs", "lines")


def stored_curves(lake: Lake, own: Iterable[int | None], movable: set[int]) -> pl.DataFrame:
    """The main curves of the files' own last readings, and of readings whose files may turn up in any place."""
    return (
        lake.rows("curves", [*own, *movable])
        .filter(pl.col("sketch").is_not_null())
        .select(
            "reading_id",
            "segment_id",
            "curve_id",
            "label",
            "grain",
            pl.col("^(first|last|min|max)_(value|step|epoch)$"),
            is_movable=pl.col("reading_id").is_in(list(movable)),
        )
    )


@dataclass(frozen=True)
class StoredCurve:
    row: Row
    values: Floats
    at: Positions


class Heads:
    def __init__(self, lake_url: str, curves: pl.DataFrame) -> None:
        self._lake_url = lake_url
        self._curves = curves

    @cached_property
    def _lake(self) -> Lake:
        return Lake(self._lake_url)

    def restored(self, segment: Segment, own_reading_id: int | None) -> Segment | None:
        """None if the segment is not the rest of a stored one."""
        main = identifying([curve for curve in segment.curves if len(curve.values)]) if len(self._curves) else []
        if not main:
            return None
        lead = max(main, key=lambda curve: len(curve.values))
        for candidate in self._candidates(lead, own_reading_id).iter_rows(named=True):
            stored = self._load(candidate)
            shift = _shift(stored[candidate["curve_id"]], lead, candidate["is_own"])
            if shift is not None and (curves := _joined(list(stored.values()), segment.curves, shift)):
                return replace(segment, curves=curves, facts=segment.facts.without(*FROM_THE_START))
        return None

    def _candidates(self, lead: Curve, own_reading_id: int | None) -> pl.DataFrame:
        value = float(lead.values[0])
        axis, counter = ("step", lead.at.steps) if lead.at.steps is not None else ("epoch", lead.at.epochs)
        start = float(counter[0]) if counter is not None else None
        starts_inside = (pl.col(f"first_{axis}") < pl.lit(start)) & (pl.col(f"last_{axis}") >= pl.lit(start))
        return (
            self._curves.with_columns(is_own=pl.col("reading_id").eq_missing(own_reading_id))
            .filter(
                pl.col("is_own") | (pl.col("is_movable") & starts_inside & (pl.col("label") == lead.label)),
                (pl.col("first_value") != value) | starts_inside,
                (pl.col("min_value") <= value) & (pl.col("max_value") >= value),
                grain=lead.grain,
            )
            .sort("is_own", pl.col("label") == lead.label, "curve_id", descending=True)
            .head(MOST_CANDIDATES)
        )

    def _load(self, candidate: Row) -> dict[int, StoredCurve]:
        rows = self._lake.rows("curves", [candidate["reading_id"]]).filter(segment_id=candidate["segment_id"])
        ids = rows["curve_id"]
        points = pl.concat(
            read_points(self._lake.store, file).filter(pl.col("curve_id").is_in(ids.implode()))
            for shard in self._lake.shards
            for file in shard.points
            if ids.is_between(file.first_curve_id, file.last_curve_id).any()
        )
        by_curve = points.sort("point_index").partition_by("curve_id", as_dict=True)
        return {row["curve_id"]: _stored(row, by_curve[row["curve_id"],]) for row in rows.iter_rows(named=True)}


def _stored(row: Row, points: pl.DataFrame) -> StoredCurve:
    at = {
        name: points[column].cast(pl.Float64).to_numpy()
        for column, name in POSITION_OF_COLUMN.items()
        if points[column].count()
    }
    return StoredCurve(row, points["value"].to_numpy(), Positions(**at))


def _shift(old: StoredCurve, new: Curve, is_same_file: bool) -> dict[str, float] | None:
    """What to add to the new counters: without its head, a log does not show whether they count from 0."""
    shifts = []
    for cut in np.flatnonzero(old.values[1:] == new.values[0])[:1000] + 1:
        shared = old.values[cut : cut + len(new.values)]
        if np.array_equal(shared, new.values[: len(shared)], equal_nan=True):
            pairs = {name: (getattr(old.at, name), getattr(new.at, name)) for name in COUNTERS}
            shift = {name: a[cut] - b[0] for name, (a, b) in pairs.items() if a is not None and b is not None}
            shift = {name: value for name, value in shift.items() if np.isfinite(value)}
            is_in_place = shift.get("steps", shift.get("epochs")) == 0
            if len(np.unique(shared)) >= PROVING_VALUES or (is_same_file and is_in_place):
                shifts.append((is_in_place, shift))
    return max(shifts, key=lambda found: found[0])[1] if shifts else None


def _joined(stored: list[StoredCurve], curves: list[Curve], shift: dict[str, float]) -> list[Curve] | None:
    """None if a curve disagrees with its stored self. Without its banner a log may get other labels."""
    names = {(curve.label, curve.split, curve.grain) for curve in curves}
    by_name = {(old.row["label"], old.row["split"], old.row["grain"]): old for old in stored}
    renamed = [old for name, old in by_name.items() if name not in names]
    joined = []
    for curve in curves:
        if curve.grain == "run" or not len(curve.values):
            joined.append(curve)
            continue
        moved = {name: getattr(curve.at, name) + shift[name] for name in shift if getattr(curve.at, name) is not None}
        curve = replace(curve, at=replace(curve.at, **(moved | {"lines": curve.at.lines})))
        if old := by_name.get((curve.label, curve.split, curve.grain)):
            if (cut := _cut(old, curve, moved)) is None:
                return None
        else:
            cuts = ((old, _cut(old, curve, moved)) for old in renamed if old.row["grain"] == curve.grain)
            old, cut = next(((old, cut) for old, cut in cuts if cut and cut < len(old.values)), (None, 0))
        joined.append(_with_head(old, cut, curve) if old else curve)
    return joined


def _cut(old: StoredCurve, new: Curve, counters: dict[str, Floats]) -> int | None:
    """How many stored points come before the new ones. None if those that both hold differ."""
    name = next((name for name in COUNTERS if name in counters and getattr(old.at, name) is not None), None)
    if name is None:
        return None
    cut = int((~(getattr(old.at, name) >= counters[name][0] - 1e-9)).sum())
    count = min(len(old.values) - cut, len(new.values))
    first = int(count > 1)  # the first line may be cut, or read without the one before it
    pairs = [(old.values, new.values), (old.at.timestamps, new.at.timestamps)]
    agrees = all(
        np.array_equal(a[cut + first : cut + count], b[first:count], equal_nan=True)
        for a, b in pairs
        if a is not None and b is not None
    )
    return cut if agrees else None


def _with_head(old: StoredCurve, cut: int, new: Curve) -> Curve:
    def joined(head: Floats | None, rest: Floats | None) -> Floats | None:
        if rest is None:
            return None
        return np.concatenate([np.full(cut, np.nan) if head is None else head[:cut], rest])

    head = replace(old.at, lines=None)  # the file no longer has these lines
    at = Positions(*(joined(getattr(head, one.name), getattr(new.at, one.name)) for one in fields(Positions)))
    values = np.concatenate([old.values[: cut + 1], new.values[int(cut < len(old.values)) :]])
    # Only its first readings show whether a timer is cumulative.
    timer = {one.name: value for one in fields(Timer) if (value := old.row[f"timer_{one.name}"]) is not None}
    return replace(new, values=values, at=at, timer=Timer(**timer) if "phase" in timer else new.timer)
