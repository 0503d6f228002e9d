"""A status file of an experiment with several arms: for each arm a list of epoch records with cumulative timers.

The top level describes the experiment and the arm that is running, so its timers and memory belong to that arm alone.
"""

import posixpath
import re
from typing import Any

import numpy as np

from trainhouse.formats.json_files.record_columns import Records, as_number
from trainhouse.formats.reading.curves import moment
from trainhouse.formats.reading.json_document import JsonDocument, json_format
from trainhouse.formats.reading.logfile import LogFile
from trainhouse.formats.reading.parameters import facts_from_parameters, flatten_parameters, precision_named
from trainhouse.interpret.segments import interpret
from trainhouse.interpret.statements import Context
from trainhouse.interpret.timers import motion_of
from trainhouse.records import Curve, Positions, Reading, RunFacts, Segment, Status, Timer
from trainhouse.settings.formats import UNDEFINED
from trainhouse.vocabulary import clean_label, counter_of, kinds, split_of, understand_time

ARM_OF_RECORDS = re.compile(r'":\s*\{\s*"[^"\n]{1,200}":\s*\[\s*\{')
DEVICE_CLOCK = re.compile(r"(?:^|_)(?:gpu|cuda|device|kernel)(?:_|$)")
NOT_SPENT_RUNNING = re.compile(r"wait|idle|paus|queue|budget|limit|timeout|interval")
WHOLE_TIME = re.compile(r"(?:^|_)(?:active|running|run)(?=_|$)")
STATUS_WORDS: dict[Status, str] = {
    "paused": "paus|suspend",
    "cancelled": "cancel|abort|interrupt|stopped",
    "failed": "fail|error|crash",
    "incomplete": "incomplete|unfinished|running|training|progress|waiting",
    "finished": "finish|complete|done|succe",
}
# Facts of the whole experiment, and of the current arm, by the pattern of their key.
EXPERIMENT_KEYS = {
    "experiment": r"(experiment|study|method)(_name)?|name",
    "accelerator": r"execution|hardware|(gpu|device|accelerator)(_name|_type|_model)?",
    "parameter_count": r"parameters|params",
    "planned_epochs": r"(planned|target|total)_epochs|epochs_(each|per_arm|planned|total)",
    "train_samples": r"(n_|num_)?train(ing)?_(cases|samples|examples|images|size)",
}
CURRENT_ARM_KEYS = {
    "peak_memory_bytes": r"(peak|max)_\w*(allocated|memory)_bytes",
    "steps_done": r"optimizer_(updates|steps)|global_step",
    "samples_done": r"\w*(case|sample|example)_passes|\w*(cases|samples|examples)_(seen|done|processed)",
}


def recognises(log: LogFile) -> bool:
    return '"epoch' in log.head_text and bool(ARM_OF_RECORDS.search(log.head_text))


def read(document: JsonDocument, log: LogFile) -> Reading:
    for key, arms in document.members.items():
        if _holds_arms(arms):
            segments = {arm: _arm(Records.from_json(document, key, arm)) for arm in arms}
            overview = {name: value for name, value in document.members.items() if name != key}
            if _is_status(overview, segments):
                return Reading(_described(segments, overview, document, log))
    return Reading()


def _holds_arms(arms: Any) -> bool:
    return isinstance(arms, dict) and all(isinstance(arms[arm], list) and not split_of(arm) for arm in arms)


def _is_status(overview: dict[str, Any], segments: dict[str, Segment]) -> bool:
    timers = [curve.timer for segment in segments.values() for curve in segment.curves if curve.timer]
    has_progress = _named_current(overview, segments) or _stated_status(overview)
    is_cumulative = any(timer.kind == "cumulative" for timer in timers)
    return is_cumulative and bool(has_progress or all(map(_precision_of, segments)))


def _arm(records: Records) -> Segment:
    counters = {kind: key for key in reversed(records.columns) if (kind := counter_of(key)) in ("epoch", "step")}
    if "epoch" not in counters:
        return Segment()
    at = {str(kind): records.counter(key) for kind, key in counters.items()}
    statements = records.without(*counters.values()).statements(at, lambda _: UNDEFINED, "epoch")
    (segment,) = interpret(statements, Context(is_training=True, is_one_launch=True)) or [Segment()]
    for curve in segment.curves:
        if meaning := understand_time(curve.label):
            is_named_so = "cumul" in curve.label.lower() or (len(curve.values) == 1 and meaning.per is None)
            curve.timer = _timer(curve.label, is_named_so or motion_of(curve.values, None, meaning) == "total")
    return segment


def _timer(label: str, is_cumulative: bool) -> Timer | None:
    name = clean_label(label)
    plain = WHOLE_TIME.sub("", DEVICE_CLOCK.sub("_", name))
    meaning = understand_time(plain)
    if not meaning or meaning.per == "step" or NOT_SPENT_RUNNING.search(name):
        return None
    is_device = bool(DEVICE_CLOCK.search(name))
    own_name = "_".join(word for word in plain.split("_") if word and not understand_time(word))
    phase = meaning.phase or own_name
    unit = meaning.unit_seconds or 1.0
    return Timer(phase, "cumulative" if is_cumulative else "interval", unit, "device" if is_device else "wall")


def _described(
    segments: dict[str, Segment], overview: dict[str, Any], document: JsonDocument, log: LogFile
) -> list[Segment]:
    parameters = flatten_parameters(overview)
    shared = _facts(overview, EXPERIMENT_KEYS)
    shared.offer(experiment=posixpath.splitext(log.name)[0])
    shared.offer(**facts_from_parameters(parameters).model_dump(exclude={"precision"}))
    current = _named_current(overview, segments) or [arm for arm, segment in segments.items() if segment.curves][-1]
    for arm, segment in segments.items():
        segment.facts = shared.model_copy()
        precision = _precision_of(arm) or _precision_in_records(document, overview, arm)
        segment.facts.offer(name=f"{shared.experiment}-{arm}", precision=precision)
        segment.parameters = {"arm": arm} | {
            name: text for name, text in parameters.items() if "." not in name and not _is_progress(name)
        }
    _add_progress(segments[current], overview, document)
    return [segment for segment in segments.values() if segment.curves]


def _facts(overview: dict[str, Any], patterns: dict[str, str]) -> RunFacts:
    facts = RunFacts()
    for fact, pattern in patterns.items():
        for key, value in overview.items():
            if re.fullmatch(pattern, clean_label(key)) and not isinstance(value, bool):
                facts.offer(**{fact: value})
    return facts


def _is_progress(key: str) -> bool:
    name = clean_label(key)
    changes = re.search(r"current|completed|finished|cursor|updated|^(phase|status|state)$", name)
    is_time = kinds(name, "time") or understand_time(name)
    return bool(changes or is_time or any(re.fullmatch(pattern, name) for pattern in CURRENT_ARM_KEYS.values()))


def _named_current(overview: dict[str, Any], arms: dict[str, Segment]) -> str | None:
    named = {str(value).lower() for key, value in overview.items() if re.search("current|active|running", key.lower())}
    return next((arm for arm in arms if arm.lower() in named), None)


def _stated_status(overview: dict[str, Any]) -> Status | None:
    stated = " ".join(str(overview.get(key, "")) for key in ("status", "phase", "state")).lower()
    return next((status for status, words in STATUS_WORDS.items() if re.search(words, stated)), None)


def _precision_of(arm: str) -> str | None:
    return None if arm.isdigit() else precision_named(arm)  # an arm `32` may be a batch size


def _precision_in_records(document: JsonDocument, overview: dict[str, Any], arm: str) -> str | None:
    (arms,) = (value for key, value in document.value.items() if key not in overview)
    first = next((record for record in arms[arm] if isinstance(record, dict)), {})
    return facts_from_parameters(flatten_parameters(first)).precision


def _add_progress(segment: Segment, overview: dict[str, Any], document: JsonDocument) -> None:
    """The top-level timers, which run on past the arm's last whole epoch."""
    paths: list[tuple[str, ...]] = [(key,) for key in overview]
    groups = {key: group for key, group in overview.items() if "tim" in key.lower() and isinstance(group, dict)}
    paths += [(key, inner) for key, group in groups.items() for inner in group]
    for path in paths:
        seconds, timer = as_number(document.at(*path)), _timer(path[-1], is_cumulative=True)
        if seconds and timer and not any(curve.timer == timer and curve.grain == "run" for curve in segment.curves):
            at = Positions(lines=np.array([document.line(*path)], np.float64))
            segment.curves.append(Curve(path[-1], "run", np.array([seconds]), at, timer=timer))
            if (timer.phase, timer.clock) == ("total", "wall"):
                segment.facts.offer(wall_seconds=seconds * timer.unit_seconds)
    updated = next((as_number(value) for key, value in overview.items() if "updated" in key.lower()), None)
    segment.facts.offer(status=_stated_status(overview), dated_at=moment(updated))
    segment.facts.offer(**_facts(overview, CURRENT_ARM_KEYS).model_dump())


FORMAT = json_format("experiment_status", recognises, read)
