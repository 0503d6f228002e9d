"""Home-made JSON and JSON lines: whatever `json.dump` made of a training's history."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from trainhouse import limits
from trainhouse.formats.inferred.file_labels import label_of_file, labels_by_file
from trainhouse.formats.inferred.json_curves import history_segments
from trainhouse.formats.inferred.json_search import History, find_histories
from trainhouse.formats.inferred.json_shapes import Path
from trainhouse.formats.json_files.record_columns import as_number
from trainhouse.formats.json_files.stated_dates import SAVED_AT, date_of, moment_of
from trainhouse.formats.reading.durations import duration_seconds
from trainhouse.formats.reading.format import Format, Tier
from trainhouse.formats.reading.json_document import (
    JsonDocument,
    first_keys,
    json_document,
    long_json_lines,
    looks_like_json,
)
from trainhouse.formats.reading.logfile import LogFile
from trainhouse.formats.reading.parameters import facts_from_parameters, flatten_parameters
from trainhouse.interpret.splits import split_of_path
from trainhouse.records import Curve, Floats, Positions, Reading, Segment, Split
from trainhouse.vocabulary import clean_label, counter_of, kinds, understand, understand_time

COLUMN_NAMES = re.compile(r'"columns"\s*:\s*\[')
NUMBERED_VALUES = re.compile(r'\{(?:\s*"\d+": ?[-\d.e]+,){5}')
LARGE_BYTES = 4 * limits.MIB
NAME_KEYS = ("run_name", "name", "experiment_name", "exp_name", "label", "run_id", "model_name", "model")
START_OR_END = re.compile(r"(?:\w+_)?(?:(?P<start>start|started)|end|ended|finished|completed)_(?:time|at|timestamp)")
TIMES = re.compile(r"(?i)times?|timings?|durations?|runtimes?")
PLAIN_TIME_WORDS = re.compile(r"(?:^|_)(?:wall_?clock|clock|execution|run|fit|formatted|str|human)(?=_|$)")
Progress = dict[tuple[int, str, str | None], Floats]


def recognises(log: LogFile) -> bool:
    if not looks_like_json(log):
        return False
    keys = log.parsed(first_keys)
    if COLUMN_NAMES.search(log.head_text) or any(map(_is_of_training, keys)) or _label_by_name(log):
        return True
    # A data set has scores too, so a large file must show a history in its first records.
    names_a_measure = any(understand(key).quantity for key in keys)
    return names_a_measure and (log.size < LARGE_BYTES or bool(_read(LogFile.from_bytes(log.head))))


def _label_by_name(log: LogFile) -> str:
    """What `losses.json` holds, if its keys are only splits or counts."""
    keys = log.parsed(first_keys)
    label = label_of_file(log.location) or ""
    is_unnamed = labels_by_file(keys, log.location) or (label and NUMBERED_VALUES.match(log.head_text))
    return label if is_unnamed else ""


def _is_of_training(key: str) -> bool:
    return understand(key).quantity in ("loss", "learning_rate") or counter_of(key) in ("epoch", "step")


def read(log: LogFile) -> Reading:
    return log.parsed(_read)  # the hyperparameter reader asks first, to leave histories alone


def _read(log: LogFile) -> Reading:
    document = long_json_lines(log) or json_document(log)
    if not document:
        return Reading()
    histories = find_histories(document.value, prefix=_label_by_name(log))
    found = (_launches(history, document, len(histories) > 1, split_of_path(log.location)) for history in histories)
    runs = _without_repeats(list(filter(None, found)))
    for before, launches in pairwise(runs):
        if not _continues(launches[0], before[-1]):
            launches[0].facts.resumed = False
    return document.reading(Reading([segment for launches in runs for segment in launches]))


def _continues(segment: Segment, before: Segment) -> bool:
    """Two phases of one training number their epochs on."""
    later, earlier = ([c.at.epochs for c in part.curves if c.at.epochs is not None] for part in (segment, before))
    return bool(later and earlier and 0 < later[0][0] - earlier[0][-1] <= 1)


def _launches(history: History, document: JsonDocument, has_rivals: bool, split: Split | None) -> list[Segment]:
    parameters: dict[str, str] = {}
    for about in (*(about for _, about in history.own), *history.shared):
        parameters = {name: text for name, text in flatten_parameters(about).items() if _is_setting(name)} | parameters
    segments = history_segments(history, document, facts_from_parameters(parameters).planned_epochs, split)
    for segment in segments:
        segment.parameters = parameters | segment.parameters
        if has_rivals:
            segment.facts.name = " ".join(filter(None, (_name(history), segment.facts.name))) or None
        segment.facts.merge(facts_from_parameters(segment.parameters))
    if len(segments) == 1:
        _add_closing_figures(segments[0], history, document)
    return segments


def _is_setting(name: str) -> bool:
    meaning = understand(name)
    is_result = meaning.is_best or (meaning.quantity not in (None, "learning_rate") and meaning.split)
    return not is_result


def _name(history: History) -> str:
    """The keys that lead to a run. A place in a list gives way to the run's own name."""
    stated = (about.get(key) for _, about in history.own for key in NAME_KEYS)
    own_name = next((name for name in stated if isinstance(name, str) and name), None)
    return " ".join(own_name or name[1:] if name.startswith("#") else name for name in history.names)


def _scalars(history: History) -> Iterator[tuple[str, Any, Path]]:
    """The single values beside the curves, and in the objects beside them."""
    for path, about in history.own:
        for key, value in about.items():
            inner = value.items() if isinstance(value, dict) else ()
            yield from ((f"{key}/{name}", item, (*path, key, name)) for name, item in inner)
            yield key, value, (*path, key)


def _add_closing_figures(segment: Segment, history: History, document: JsonDocument) -> None:
    """A closing test is a curve of its own, and a total time the wall time."""
    labels = {curve.label for curve in segment.curves if curve.grain == "run"}
    times: dict[str, tuple[int, float]] = {}
    for label, value, path in _scalars(history):
        meaning, number, key = understand(label), as_number(value), str(path[-1])
        if number is not None and meaning.quantity and meaning.split == "test" and label not in labels:
            at = Positions(lines=np.array([document.line(*path)], np.float64))
            segment.curves.append(Curve(label, "run", np.array([number]), at))
            labels.add(label)
        elif not re.search("test|eval|infer|config|args|param", label.lower()) and (
            time := whole_time(_time_key(path), value)
        ):
            times.setdefault(time[0], (document.line(*path), time[1]))
        elif edge := START_OR_END.fullmatch(clean_label(label)):
            when = {"started_at" if edge["start"] else "ended_at": moment_of(value)}
            segment.facts.note(f"key {label}", document.line(*path), is_inferred=True, **when)
        elif SAVED_AT.fullmatch(clean_label(key)):
            segment.facts.note(f"key {label}", document.line(*path), is_inferred=True, dated_at=date_of(value))
    facts = segment.facts
    if total := times.get("total") or times.get("train"):
        facts.note("stated total", total[0], is_inferred=True, wall_seconds=total[1])
    if facts.started_at and facts.ended_at:
        facts.offer(wall_seconds=(facts.ended_at - facts.started_at).total_seconds())


def _time_key(path: Path) -> str:
    """`{"times": {"training": 4.0}}` says what `training_time` does."""
    is_under_time = len(path) > 1 and TIMES.fullmatch(str(path[-2])) and not understand_time(str(path[-1]))
    return f"{path[-1]}_time" if is_under_time else str(path[-1])


def whole_time(key: str, value: Any) -> tuple[str, float] | None:
    """The phase and seconds of `training_time_minutes` and the like. Not of a mean, a limit or a moment."""
    meaning = understand_time(PLAIN_TIME_WORDS.sub("", clean_label(key)))
    if not meaning or meaning.per or meaning.phase not in ("total", "train") or "average" in kinds(key, "mark"):
        return None
    number = as_number(value)
    if number is None and clean_label(key) == "time":
        return None  # `14:03:59` may be the time of day
    seconds = duration_seconds(value) if number is None else number * (meaning.unit_seconds or 1.0)
    return (meaning.phase, seconds) if seconds and seconds < 1e9 else None


def _without_repeats(runs: list[list[Segment]]) -> list[list[Segment]]:
    """A history stored twice, or dumped again each time it grew, is one run."""
    progress = [_progress(launches) for launches in runs]
    kept: dict[bytes, list[int]] = defaultdict(list)
    for index, curves in enumerate(progress):
        alike = kept[next((values[:1].tobytes() for values in curves.values()), b"")]
        if not any(_begins_with(progress[other], curves) for other in alike):
            alike[:] = [other for other in alike if not _begins_with(curves, progress[other])] + [index]
    return [runs[index] for index in sorted(index for alike in kept.values() for index in alike)]


def _progress(launches: list[Segment]) -> Progress:
    curves = ((index, curve) for index, segment in enumerate(launches) for curve in segment.curves)
    return {(index, curve.label, curve.split): curve.values for index, curve in curves if curve.grain != "run"}


def _begins_with(whole: Progress, part: Progress) -> bool:
    """A setting that is repeated in every record passes for a curve in a very short history, so it may be missing."""
    return all(
        np.array_equal(whole[key][: len(values)], values, equal_nan=True)
        if key in whole
        else len(values) < 3 and understand(key[1]).quantity in (None, "learning_rate")
        for key, values in part.items()
    ) and bool(part.keys() & whole.keys())


FORMAT = Format("inferred_json", Tier.INFERRED, recognises, read)
