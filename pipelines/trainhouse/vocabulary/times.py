"""What a label says about a measure of time."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from trainhouse.vocabulary.labels import split_of
from trainhouse.vocabulary.lexicon import kinds, words

UNIT_SECONDS = {"microsecond": 1e-6, "millisecond": 1e-3, "second": 1.0, "minute": 60.0, "hour": 3600.0, "day": 86400.0}


@dataclass(frozen=True)
class TimeMeaning:
    phase: str | None
    """A `Timer.phase`, or None for a part of the work that has no known name, as in `augment_time`."""
    unit_seconds: float | None
    per: str | None
    """`epoch` or `step`, where the label says whose time it is."""
    sounds_cumulative: bool
    """`elapsed` or `total`. People use both for one epoch's time too, so look at the values."""


def unit_seconds(word: str) -> float | None:
    """Seconds in a unit of time such as `ms`, `min` or `秒`."""
    found = words(word)
    return UNIT_SECONDS[found[0].kind or ""] if len(found) == 1 and found[0].group == "unit" else None


@lru_cache(maxsize=65536)
def understand_time(label: str) -> TimeMeaning | None:
    """None unless the label names time spent: not for `eta`, `timestamp`, `samples/sec` or `loss`."""
    named, marks, all_words = kinds(label, "time"), kinds(label, "mark"), words(label)
    units = [word for word in all_words if word.group == "unit"]
    if {"remaining", "moment"} & set(named) or kinds(label, "quantity") or _is_rate(label):
        return None
    is_per_unit_of_work = bool(units and kinds(label, "counter")) and "/" in label  # s/epoch
    if not (named or is_per_unit_of_work or any(len(unit.text) > 1 and unit.text != "min" for unit in units)):
        return None
    split = split_of(label)
    is_narrowed = any(word.group is None for word in all_words) or "best" in marks
    whole = None if is_narrowed else "total" if split is None else "train" if split == "train" else "validation"
    return TimeMeaning(
        phase=next(iter(kinds(label, "phase")), whole),
        unit_seconds=unit_seconds(units[-1].text) if units else None,
        per=next((kind for kind in reversed(kinds(label, "counter")) if kind != "run"), None),
        sounds_cumulative="elapsed" in named or "total" in marks,
    )


def _is_rate(label: str) -> bool:
    """Work over time, as `it/s`, and not time over work, as `ms/batch`."""
    spelled = words(label.replace("/", " per "))
    is_over_time = any(word.text == "per" and divisor.group == "unit" for word, divisor in pairwise(spelled))
    return is_over_time or any(word.kind == "rate" and word.text != "per" for word in spelled)
