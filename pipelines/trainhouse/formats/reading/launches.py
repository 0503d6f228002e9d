"""Cut curves into launches, for a reader whose format says where each point stands."""

from collections.abc import Collection, Iterable
from dataclasses import replace

import numpy as np

from trainhouse.interpret.launches import Progress, restart_rows
from trainhouse.interpret.motion import stretches
from trainhouse.records import Curve, Floats, Segment


def split_launches(curves: list[Curve], banner_lines: Iterable[int] = ()) -> list[Segment]:
    """One segment per launch that logged a point. Every curve needs `at.lines`.

    Whether a later launch resumes the run or starts a new one is decided from its counters when runs are matched;
    set `facts.resumed` where the log says. `banner_lines` are lines that only a program's start prints.
    """
    curves = [curve for curve in curves if len(curve.values)]
    banners = np.array(sorted(banner_lines), dtype=np.float64)
    cuts = restart_rows([progress for curve in curves if (progress := _progress(curve))], banners)
    launches: dict[int, list[Curve]] = {}
    for curve in curves:
        launch_of_point = np.searchsorted(cuts, _lines(curve), side="right")
        for rows in stretches(launch_of_point):
            part = replace(curve, values=curve.values[rows], at=curve.at.take(rows))
            launches.setdefault(int(launch_of_point[rows.start]), []).append(part)

    segments = []
    for _, parts in sorted(launches.items()):
        first, last = min(_lines(part)[0] for part in parts), max(_lines(part)[-1] for part in parts)
        segments.append(Segment(parts, first_line=int(first), last_line=int(last)))
    return from_their_banners(segments, banners.astype(int).tolist())


def from_their_banners(segments: list[Segment], banner_lines: Collection[int]) -> list[Segment]:
    """A launch begins at the last banner between the previous one's points and its own."""
    for end, segment in zip([0, *(segment.last_line or 0 for segment in segments)], segments, strict=False):
        own = [line for line in banner_lines if end < line <= (segment.first_line or 0)]
        segment.first_line, segment.has_banner = max(own, default=segment.first_line), bool(own)
    return segments


def _lines(curve: Curve) -> Floats:
    if curve.at.lines is None:
        raise ValueError(f"curve {curve.label!r} has no line numbers to split by")
    return curve.at.lines


def _progress(curve: Curve) -> Progress | None:
    axes = {"run": (), "epoch": ("epochs", "steps"), "step": ("steps", "epochs")}[curve.grain]
    counters = ((axis, getattr(curve.at, axis)) for axis in axes)
    return next((Progress(_lines(curve), counter, axis) for axis, counter in counters if counter is not None), None)
