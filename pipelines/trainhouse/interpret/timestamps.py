"""Which timestamps make a clock, and where they show that a launch lay idle: a resume that left no other trace."""

from dataclasses import replace
from datetime import UTC, datetime
from itertools import pairwise

import numpy as np

from trainhouse.interpret.motion import Mask
from trainhouse.records import Curve, Finding, Floats, Positions, Segment

# Far longer than an evaluation or a checkpoint takes, both outright and against the log's own pace.
PAUSE_SECONDS = 4 * 3600
PAUSE_OVER_USUAL_GAP = 50
EDGE_SECONDS = 600  # points this close to either end of a pause belong to that end
STRAY_SECONDS = 300  # ranks and corrected clocks are less out of order
LATE_SECONDS, LATE_OVER_ANY_GAP, FEWEST_TO_SET_A_PACE = 3000, 20, 6

DAY = 86400
UNDATED_YEAR = 1901  # before 1970, so that times with no year make a clock but never pass for a date
UNDATED_MIDNIGHT = datetime(UNDATED_YEAR, 1, 1, tzinfo=UTC).timestamp()
UNIX_SECONDS = (1e9, 4e9)


def unix_seconds(values: Floats) -> Floats | None:
    """If these are Unix times, in seconds or a thousandth part of them."""
    first = values[np.argmax(~np.isnan(values))]
    return next(
        (values / unit for unit in (1, 1e3, 1e6, 1e9) if UNIX_SECONDS[0] < first / unit < UNIX_SECONDS[1]), None
    )


def of_times_of_day(seconds: Floats) -> Floats:
    midnights = np.cumsum(np.diff(seconds, prepend=np.nan) < -DAY / 2)
    return np.asarray(seconds + midnights * DAY + UNDATED_MIDNIGHT)


def drop_stray_times(segment: Segment) -> None:
    """Without its last time, the timestamps no longer cover a launch."""
    by_place: dict[int, Positions] = {}
    strays: list[tuple[Positions, int]] = []
    for curve, at in [(curve, curve.at) for curve in segment.curves]:
        if id(at) not in by_place and at.timestamps is not None and (is_stray := _are_strays(at.timestamps)).any():
            by_place[id(at)] = replace(at, timestamps=np.where(is_stray, np.nan, at.timestamps))
            strays.append((at, int(is_stray.argmax())))
            is_timed = segment.facts.wall_seconds or any(curve.timer for curve in segment.curves)
            segment.facts.offer(clock_is_partial=True if is_stray[-1] and not is_timed else None)
        curve.at = by_place.get(id(at), at)
    for at, row in strays[:1]:
        line = int(at.lines[row]) if at.lines is not None and np.isfinite(at.lines[row]) else None
        segment.findings.append(
            Finding("stray_timestamp", "A point's time does not fit those around it, and was not used.", line)
        )


def _are_strays(times: Floats) -> Mask:
    """Lone wrong readings: out of order with both neighbours, or far from all the others."""
    is_stray = np.zeros(len(times), bool)
    span = np.fmax.reduce(times) - np.fmin.reduce(times) if len(times) > 2 else 0
    if not span > STRAY_SECONDS:
        return is_stray
    gaps = np.diff(times)
    around = gaps[:-1] + gaps[1:]
    is_stray[1:-1] = (around >= 0) & (np.minimum(gaps[:-1], gaps[1:]) < -STRAY_SECONDS - around)
    is_stray[0] = gaps[0] < -STRAY_SECONDS and not is_stray[1]
    is_late = len(times) >= FEWEST_TO_SET_A_PACE and gaps[-1] > max(LATE_SECONDS, LATE_OVER_ANY_GAP * gaps[:-1].max())
    is_stray[-1] = (gaps[-1] < -STRAY_SECONDS and not is_stray[-2]) or is_late
    if span > DAY:
        ordered = np.sort(times[~np.isnan(times)])
        limit = max(DAY, PAUSE_OVER_USUAL_GAP * (ordered[-2:][0] - ordered[:2][-1]))
        is_stray |= (times < ordered[:2][-1] - limit) | (times > ordered[-2:][0] + limit)
    return is_stray


def split_at_pauses(segment: Segment) -> list[Segment]:
    """A log that times itself is left whole, since its timer already leaves the pause out."""
    curves = [curve for curve in segment.curves if curve.grain != "run"]
    timers = [curve.timer for curve in curves if curve.timer and curve.timer.phase == "total"]
    # Timestamps overrule a timer that was only inferred, so they must not run through the pause.
    if not curves or segment.facts.wall_seconds or any(t.kind == "cumulative" or not t.is_inferred for t in timers):
        return [segment]
    stamps = [curve.at.timestamps for curve in curves if curve.at.timestamps is not None]
    if segment.has_banner or len(stamps) < len(curves):
        return [segment]
    times = max(stamps, key=len)
    if len(times) < 5 or not times[-1] - times[0] > PAUSE_SECONDS:
        return [segment]
    gaps = np.diff(times)
    usual = np.nanmedian(gaps[gaps > 0])
    # Sparser curves, such as an evaluation, may have gone on meanwhile.
    resumes = [
        times[row + 1]
        for row in np.flatnonzero(gaps > max(PAUSE_SECONDS, PAUSE_OVER_USUAL_GAP * usual))
        if not any(
            ((other > times[row] + EDGE_SECONDS) & (other < times[row + 1] - EDGE_SECONDS)).any() for other in stamps
        )
    ]
    if not resumes or len(resumes) > len(times) / 20 + 1:
        return [segment]
    edges = [-np.inf, *(resume - EDGE_SECONDS for resume in resumes), np.inf]
    parts = [_part(segment, curves, start, end) for start, end in pairwise(edges)]
    parts[-1].curves += [curve for curve in segment.curves if curve.grain == "run"]
    parts[0].findings = segment.findings
    return parts


def _part(segment: Segment, curves: list[Curve], start: float, end: float) -> Segment:
    def within(curve: Curve) -> slice:
        latest = np.fmax.accumulate(np.nan_to_num(np.asarray(curve.at.timestamps), nan=-np.inf))
        return slice(*np.searchsorted(latest, [start, end]))

    rows = [(curve, within(curve)) for curve in curves]
    kept = [
        replace(curve, values=curve.values[row], at=curve.at.take(row)) for curve, row in rows if row.stop > row.start
    ]
    facts = segment.facts.without("samples_done", "steps_done", "tokens_done")
    if start > -np.inf:
        facts = facts.without("started_at", "resumed")
        facts.resumed = True
    if end < np.inf:
        facts = facts.without("ended_at", "status")
    events = [
        event
        for event in segment.events
        if (start <= event.occurred_at.replace(tzinfo=UTC).timestamp() < end if event.occurred_at else end == np.inf)
    ]
    return replace(segment, curves=kept, facts=facts, events=events, findings=[])
