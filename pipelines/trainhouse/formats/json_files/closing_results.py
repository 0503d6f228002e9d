"""The results in a JSON object that was written when a run ended."""

from collections.abc import Iterator
from typing import Any

from trainhouse.formats.reading.curves import floats
from trainhouse.formats.reading.json_document import JsonDocument
from trainhouse.records import Curve, Positions, Split
from trainhouse.vocabulary import split_of, understand

# The Trainer's and Lightning's. A bare `epoch` may count from 0 or from 1, and need not be complete.
STEP_KEYS, EPOCH_KEYS = ("train/global_step", "trainer/global_step"), ("train/epoch",)


def closing_results(
    document: JsonDocument, epoch_keys: tuple[str, ...] = EPOCH_KEYS, split: Split | None = None
) -> list[Curve]:
    """Only figures that say how good the model is. Times and rates are left to the logs."""
    figures = {label: value for label, value in document.value.items() if type(value) in (int, float)}
    step, epoch, time = (
        next((floats([figures[key]]) for key in keys if key in figures), None)
        for keys in (STEP_KEYS, epoch_keys, ("_timestamp",))
    )
    return [
        Curve(label, "run", floats([value]), Positions(floats([document.line(*path)]), step, epoch, None, time), split)
        for path, value in _members(document.value)
        if type(value) is float and understand(label := "/".join(path)).higher_is_better is not None
    ]


def _members(results: dict[str, Any]) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Also those of an object under a split's name."""
    for key, value in results.items():
        inner = value.items() if isinstance(value, dict) and split_of(key) else ()
        yield from (((key, name), item) for name, item in inner)
        yield (key,), value
