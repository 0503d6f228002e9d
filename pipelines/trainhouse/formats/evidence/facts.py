"""Add to a launch's facts what the text around its points states."""

import re
from collections.abc import Sequence

from trainhouse.formats.evidence import devices
from trainhouse.formats.evidence.arguments import lone_settings, printed_arguments
from trainhouse.formats.evidence.dates import date_in_name, date_stated
from trainhouse.formats.evidence.excerpt import Line, text_of
from trainhouse.formats.evidence.launch import Launch
from trainhouse.formats.evidence.statements import COUNTS, find_statements, stated_training
from trainhouse.formats.reading.curves import moment
from trainhouse.formats.reading.log_folders import log_folder
from trainhouse.formats.reading.parameters import facts_from_parameters, has_batches_of_tokens
from trainhouse.interpret.timestamps import DAY
from trainhouse.records import RunFacts, Segment

TITLE_LINES = 3
OWN_NAMES = ("log_file", "log_path", "run_name", "exp_name", "save", "save_path")
MACHINE_FACTS = {"accelerator", "instance_type", *COUNTS}
# Under a warning or a traceback's frame, Python quotes a line of source. That makes no listing.
DEFINITION = re.compile(r'^(?!File "|.*Warning: ).*\n(?:def|class) \w+.*:$', re.MULTILINE)
RULE = re.compile(r"^={20,}$", re.MULTILINE)
RESUME = re.compile(
    r"(?:resum(?<!\wresum)(?:ing|ed)\b|continuing training from|loaded checkpoint)"
    r".{0,300}?\b(?:epoch|step|iter|iteration|global_step)[ :=]{1,3}(\d{1,12})"
)


def add_facts(launch: Launch, previous: Launch | None) -> None:
    """A start prints its settings again, so earlier text counts only for what the launch's own head leaves open."""
    segment, facts = launch.segment, launch.segment.facts
    head = _without_source_code(launch.head)
    is_distributed = len(head) < len(launch.head) and "init_process_group" in text_of(launch.head)
    facts.merge(_stated(segment, head, launch.early, is_distributed))
    if launch.earlier:
        _fill(facts, _stated(segment, _without_source_code(launch.earlier), [], is_distributed=False))
    if previous is None:
        facts.merge(devices.machines_named([*launch.earlier, *launch.head][:TITLE_LINES], head))
    elif not devices.runs_on_cpu(head):
        # One program that trains many times names its machine once.
        _fill(facts, previous.segment.facts.without(*RunFacts.model_fields.keys() - MACHINE_FACTS))
    if not facts.accelerator and not devices.runs_on_cpu(head):
        facts.merge(devices.devices_requested([*head, *launch.tail]))
    if not facts.accelerator:
        named = devices.accelerator_in_run_name(segment.parameters, facts.world_size)
        facts.note("run name", None, is_inferred=True, accelerator=named)
    job_ids = {job for _, jobs in find_statements([*head, *launch.tail], "job_id")["job_id"] for job in jobs}
    facts.offer(job_id=job_ids.pop() if len(job_ids) == 1 else None)
    facts.offer(log_folder=log_folder((line.text for line in launch.head), segment.parameters))
    _add_times(launch, head if previous else [*head, *reversed(launch.earlier)])
    position = min(filter(None, map(int, RESUME.findall(text_of(head).lower()))), default=None)
    if position and any((launch.counter_at(name, launch.first_point) or 0) >= position for name in ("steps", "epochs")):
        facts.offer(resumed=True)


def _stated(segment: Segment, head: Sequence[Line], early: Sequence[Line], is_distributed: bool) -> RunFacts:
    lines = [*head, *early]
    found = find_statements(lines)
    facts = stated_training(found)
    facts.merge(devices.device_facts(lines, found, is_distributed))
    texts = [line.text for line in head]
    if parameters := printed_arguments(texts) or lone_settings(texts):
        segment.parameters = parameters | segment.parameters
        counted = (segment.facts.world_size, segment.facts.accelerator_count, facts.world_size, facts.accelerator_count)
        argued = facts_from_parameters(parameters, [line[:2] for line in head], max(count or 0 for count in counted))
        # Arguments are often printed before the processes have met, with a world size of 1.
        facts.merge(argued.without("world_size") if any(counted) or argued.world_size == 1 else argued)
        facts = facts.without("batch_size", "device_batch_size") if has_batches_of_tokens(parameters) else facts
        _count_by_batches(facts, parameters.get("batch_size"))
    # Matching compares this one value between files, so it is the most specific.
    precisions = {candidate.value for candidate in facts.evidence if candidate.figure == "precision"}
    facts.precision = next((name for name in ("fp8", "bf16", "fp16", "amp") if name in precisions), facts.precision)
    return facts.without(*MACHINE_FACTS) if devices.runs_on_cpu(lines) else facts


def _count_by_batches(facts: RunFacts, batch_size: str | None) -> None:
    """Devices that are only listed were used if the global batch is one batch on each."""
    for listed in [candidate for candidate in facts.evidence if candidate.figure == "devices_listed"]:
        if facts.batch_size and isinstance(listed.value, int) and batch_size == f"{facts.batch_size / listed.value:g}":
            facts.note("a batch on each listed device", listed.line, is_inferred=True, devices_seen=listed.value)


def _fill(facts: RunFacts, other: RunFacts) -> None:
    """The counts go together: one that is known leaves no room for another launch's."""
    known = facts.model_dump(exclude_none=True).keys()
    facts.merge(other.without(*known, *(COUNTS if known & {"accelerator_count", "world_size", "devices_seen"} else ())))


def _add_times(launch: Launch, head: Sequence[Line]) -> None:
    facts, lines = launch.segment.facts, [*launch.early, *launch.tail, *launch.head]
    edges = (("started_at", "first line", launch.started_at()), ("ended_at", "last line", launch.ended_at()))
    for figure, basis, time in edges:
        if time and getattr(facts, figure) is None:
            number = min((line.number for line in lines if line.time == time), default=None)
            facts.note(f"timestamp of the {basis}", number, is_inferred=False, **{figure: moment(time)})
    if facts.started_at:
        return
    # Midnight to the second is a day of the data.
    if stamped := next((line for line in lines if moment(line.time) and (line.time or 0) % DAY), None):
        facts.note("timestamp of a line", stamped.number, dated_at=moment(stamped.time))
    elif point := launch.first_dated_point():
        facts.note("timestamp of a line", int(point[0]), dated_at=moment(point[1]))
    elif stated := date_stated([*head, *launch.tail]):
        facts.note("date in the text", stated[1].number, is_inferred=True, dated_at=stated[0])
    else:
        names = filter(None, [facts.log_folder, *map(launch.segment.parameters.get, OWN_NAMES)])
        if name := next(filter(date_in_name, names), None):
            number = next((line.number for line in head if name in line.text), None)
            facts.note("name of its output", number, is_inferred=True, dated_at=date_in_name(name))


def is_source_code(text: str) -> bool:
    return ("\ndef " in text or "\nclass " in text) and len(DEFINITION.findall(text)) > 1


def _without_source_code(lines: list[Line]) -> list[Line]:
    """Some scripts log their own source, closed by a rule. Its defaults and comments are not facts of the run."""
    text = text_of(lines)
    if not is_source_code(text):
        return lines
    *_, last_definition = DEFINITION.finditer(text)
    rule = RULE.search(text, last_definition.end())
    return lines[text.count("\n", 0, rule.end()) + 1 :] if rule else []
