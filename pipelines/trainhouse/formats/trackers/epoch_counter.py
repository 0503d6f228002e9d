"""Work out what a tracker's one counter counts, and so the steps and epochs of each point."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from trainhouse.formats.reading.curves import floats
from trainhouse.formats.trackers.series import Series
from trainhouse.records import Floats, Split
from trainhouse.vocabulary import counter_of, kinds, split_of, understand

LONE_EPOCH_BELOW = 50  # a launch that logged once; scripts that count steps seldom evaluate so early
Span = tuple[int, int]
# A counter that stands below its earlier height in more of its points starts again each epoch or fold.
MOST_POINTS_BEHIND = 0.25


def counted_by(label: str) -> str | None:
    return counter_of(label.removeprefix("trainer/"))  # Lightning's section


def logged_counter(series: dict[str, Series], kind: str) -> tuple[str, Series] | None:
    """The series that counts steps or epochs through the whole launch, without the points where it fell back."""
    candidates = [label for label in series if counted_by(label) == kind]
    for label in sorted(candidates, key=lambda label: ("global" not in label, -len(series[label].values))):
        one = series[label]
        in_order = np.isfinite(one.counter) & np.isfinite(one.values) & (one.values >= np.fmax.accumulate(one.values))
        kept = one.take(in_order)
        if in_order.mean() >= 1 - MOST_POINTS_BEHIND and kept.values[0] < kept.values[-1]:
            return label, kept
    return None


@dataclass(frozen=True)
class EpochCounter:
    """A series such as `epoch`, which gives its epochs to the others."""

    logged: Series
    from_zero: bool

    @classmethod
    def find(cls, series: dict[str, Series], from_zero: bool) -> EpochCounter | None:
        found = logged_counter(series, "epoch")
        return cls(found[1], from_zero or found[1].values[0] == 0) if found else None

    @cached_property
    def is_fractional(self) -> bool:
        return bool((self.logged.values % 1).any())

    def completed(self, counter: Floats) -> Floats:
        """For points inside an epoch: by their place between the last points of two epochs."""
        values = self.logged.values
        is_last = np.append(np.diff(values) > 0, True)
        ends, epochs = self.logged.counter[is_last], values[is_last] + self.from_zero
        if len(ends) > 2:
            # The last epoch may be unfinished, so it is taken to be no shorter than the one before.
            ends[-1] = max(ends[-1], ends[-2] + 0.9 * (ends[-2] - ends[-3]) * (epochs[-1] - epochs[-2]))
        start = -1.0 if epochs[0] == 1 else min(2 * ends[0] - ends[1], self.logged.counter[0] - 1)
        return floats(np.interp(counter, [start, *ends], [epochs[0] - 1, *epochs], left=np.nan, right=np.nan))


def counted_in_epochs(series: dict[str, Series], split: Split | None) -> set[str]:
    """The labels whose counter is the epoch, when no series says so.

    It goes up by one, and either the label says `epoch` or the model is both trained and evaluated at every count.
    """
    if any(counted_by(label) == "epoch" for label in series):
        return set()
    spans = {label: span for label, one in series.items() if (span := _unbroken_span(one.counter))}
    named = {label for label in spans if "epoch" in kinds(label, "counter") and understand(label).quantity}
    spans = {label: span for label, span in spans.items() if label in named or "step" not in kinds(label, "counter")}
    if any(len(one.values) > 2 for one in series.values()):
        spans = {label: span for label, span in spans.items() if span[0] < span[1]}
        named &= spans.keys()
    evaluated = {label for label in spans if (split_of(label) or split) in ("validation", "test")}
    trained = {span for label, span in spans.items() if label not in evaluated}
    epochs = {spans[label] for label in evaluated if _near(spans[label]) & trained} | {spans[label] for label in named}
    return {label for label, span in spans.items() if _near(span) & epochs}


def _unbroken_span(counter: Floats) -> Span | None:
    """The first and last count, if none is skipped. The last may be repeated by a closing evaluation."""
    gaps = np.diff(counter)
    if len(gaps):
        is_unbroken = gaps[0] == 1 and (gaps[:-1] == 1).all() and gaps[-1] in (0, 1)
    else:
        is_unbroken = 0 <= counter[0] < LONE_EPOCH_BELOW
    return (int(counter[0]), int(counter[-1])) if is_unbroken else None


def _near(span: Span) -> set[Span]:
    """A run can stop between an epoch's training and its evaluation."""
    return {(span[0], span[1] + more) for more in (-1, 0, 1)}
