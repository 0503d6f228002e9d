"""Describe curves and segments in a row each: where they begin and end, and what identifies them."""

import math
from dataclasses import asdict
from itertools import islice, pairwise
from typing import Any

import numpy as np

from trainhouse import limits
from trainhouse.lake.sketch import TAIL_POINTS, printed_decimals, sketch
from trainhouse.lake.sources import short_id
from trainhouse.records import DEVICE_ROLES, NO_ROLE, Curve, Floats, Positions, Segment, Sidecar
from trainhouse.vocabulary import counter_word, understand

Row = dict[str, Any]
SKETCHED_CURVES = 8
UNLOGGED_START = 0.002  # of a run, before its first point; no checkpoint is saved this early
IDENTIFYING_QUANTITIES = ("loss", "accuracy", "error", "perplexity", "score", "top5_accuracy")


def span(at: Positions) -> Row:
    row: Row = {}
    for axis, counter in (("step", at.steps), ("epoch", at.epochs), ("timestamp", at.timestamps)):
        if counter is None:
            continue
        first, last = float(counter.min()), float(counter.max())
        if not max(abs(first), abs(last)) <= limits.MAX_POSITION:
            counter = counter[np.abs(counter) <= limits.MAX_POSITION]
            if not len(counter):
                continue
            first, last = float(counter.min()), float(counter.max())
        row[f"first_{axis}"], row[f"last_{axis}"] = first, last
        if last > first:
            row[f"{axis}_interval"] = _interval(counter)
    return row


def _interval(counter: Floats) -> float:
    """The usual gap between the first few points."""
    start = counter[:8].tolist()
    gaps = sorted(later - earlier for earlier, later in pairwise(start) if later > earlier)
    return float(gaps[len(gaps) // 2] if gaps else np.ptp(counter) / (len(counter) - 1))


def curve_rows(curves: list[Curve]) -> list[Row]:
    spans: dict[int, Row] = {}
    sketched = {id(curve) for curve in identifying(curves)}
    rows = []
    for curve in curves:
        if id(curve.at) not in spans:
            spans[id(curve.at)] = {} if curve.role in DEVICE_ROLES else span(curve.at)
        values, timer = curve.values, curve.timer
        low, high = values.min(), values.max()
        if not (math.isfinite(low) and math.isfinite(high)):
            finite = values[np.isfinite(values)]
            low, high = (finite.min(), finite.max()) if len(finite) else (None, None)
        row = {
            **{name: getattr(curve, name) for name in ("label", "grain", "split", "role", "scale", "priority")},
            **spans[id(curve.at)],
            "higher_is_better": curve.higher_is_better,
            "mislabelled": curve.mislabelled,
            "point_count": len(values),
            "decimals": printed_decimals(values[:16]),
            "first_value": values[0],
            "last_value": values[-1],
            "min_value": low,
            "max_value": high,
        }
        if timer:
            row |= {f"timer_{name}": value for name, value in asdict(timer).items()}
        if id(curve) in sketched:
            row |= {"sketch": sketch(values).tolist(), "tail": values[-TAIL_POINTS:].tolist()}
        rows.append(row)
    return rows


def identifying(curves: list[Curve]) -> list[Curve]:
    """The curves that best tell one training from another: the main one of each kind, since another file may have
    any one of them alone. A schedule or a counter tells nothing, as runs share those.
    """
    kinds: dict[tuple[object, ...], Curve] = {}
    others = []
    measured = (curve for curve in curves if not curve.timer and curve.grain != "run")
    for curve in sorted(measured, key=lambda curve: (-curve.priority, understand(curve.label).extra_words)):
        meaning = understand(curve.label if curve.role in (None, NO_ROLE) else curve.role)
        if meaning.quantity in IDENTIFYING_QUANTITIES:
            order = IDENTIFYING_QUANTITIES.index(meaning.quantity)
            kinds.setdefault((order, curve.grain, curve.split or meaning.split or ""), curve)
        elif meaning.quantity != "learning_rate":
            others.append(curve)
    main = [kinds[kind] for kind in sorted(kinds)][:SKETCHED_CURVES]
    return main or list(islice(filter(_wanders, others), 2))


def _wanders(curve: Curve) -> bool:
    """A counter or a constant changes by the same amount each time."""
    start = curve.values[:16]
    changes = np.diff(start[np.isfinite(start)])
    return len(changes) > 1 and bool(np.ptp(changes) > 1e-3 * np.abs(changes).max())


def segment_row(segment: Segment, curves: list[Row]) -> Row:
    row: Row = {name: getattr(segment, name) for name in ("key", "group", "owns", "is_part", "first_line", "last_line")}
    progress = _on_one_count([curve for curve in curves if curve["grain"] != "run"])
    starts = []
    for axis, slack in (("step", 1.0), ("epoch", 0.011), ("timestamp", None)):
        first, last, interval = f"first_{axis}", f"last_{axis}", f"{axis}_interval"
        having = [curve for curve in (progress if slack else curves) if first in curve]
        if not having:
            continue
        row[first], row[last] = min(curve[first] for curve in having), max(curve[last] for curve in having)
        if slack is None:
            continue
        if segment.facts.status == "finished":  # its closing summary may stand past its last logged point
            row[last] = max(curve[last] for curve in curves if last in curve)
        # A logged epoch comes with every other series, and so more often than any of them.
        measured = [curve for curve in having if interval in curve and not counter_word(curve["label"])]
        lead = min(measured, key=lambda c: (c[first], c[interval]), default={})
        row[interval] = lead.get(interval)
        if (row[first] <= 1 and (axis == "step" or not lead)) or row[first] <= UNLOGGED_START * row[last]:
            starts.append(True)
        elif lead:
            # A sparse curve may begin at the first epoch's end; a dense one begins at once.
            starts.append(lead[first] <= 1.5 * lead[interval] + slack or row[first] <= (1 if axis == "epoch" else 0))
    resumed = segment.facts.resumed
    from_start = all(starts) if starts else None
    # "Resumed" with counters at the start means that weights were loaded for a new training.
    row["from_start"] = True if resumed is False else False if resumed and not from_start else from_start
    row["opening_hash"] = opening_hash(segment, curves)
    return row | vars(segment.facts)


def _on_one_count(curves: list[Row]) -> list[Row]:
    """A tracker has one axis. Evaluations that end on it before the training begins are numbered by epoch."""
    begins = max(curves, key=lambda curve: curve["point_count"], default={}).get("first_step", 0)
    return [
        curve
        for curve in curves
        if curve["split"] in (None, "train") or curve["point_count"] == 1 or curve.get("last_step", begins) >= begins
    ]


def sidecar_row(sidecar: Sidecar, curves: list[Row]) -> Row:
    """Its results may be all that is left of a run."""
    row = {"key": sidecar.key, "group": sidecar.folder, "recursive": sidecar.recursive, **vars(sidecar.facts)}
    for curve in curves[:1]:
        row |= {name: curve.get(name) for name in ("last_step", "last_epoch", "last_timestamp")}
        row["opening_hash"] = short_id(sidecar.key or (sidecar.facts.wall_seconds, repr(float(curve["last_value"]))))
    return row


def opening_hash(segment: Segment, curves: list[Row]) -> str:
    """Made of what a log says first, so it stays as the log grows or moves."""
    if segment.key and "/" not in segment.key:
        return short_id(segment.key)
    progress = [curve for curve in curves if curve["grain"] != "run"] or curves
    if not progress:
        return short_id([(event.kind, event.message, event.occurred_at) for event in segment.events[:1]])

    def start(curve: Row) -> tuple[float, ...]:
        return tuple(curve.get(f"first_{axis}", math.inf) for axis in ("timestamp", "step", "epoch"))

    earliest = min(map(start, progress))
    opening = sorted(
        (curve["label"], repr(float(curve["first_value"]))) for curve in progress if start(curve) == earliest
    )
    return short_id(earliest, opening)
