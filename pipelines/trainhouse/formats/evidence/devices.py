"""Which accelerators a launch ran on, and how many. A GPU that is merely visible is not counted."""

import re
from collections.abc import Mapping, Sequence

from trainhouse.formats.evidence.excerpt import Line, text_of
from trainhouse.formats.evidence.statements import Found, stated_counts
from trainhouse.hardware import canonical_accelerator, describe_machines, is_slice
from trainhouse.records import RunFacts

# A script's own words. These count only for a model that the product knows.
BRANDED = re.compile(r"(?:NVIDIA|Tesla|GeForce|Quadro|TITAN|GRID|AMD Instinct|AMD Radeon|Apple) [\w .-]{1,50}")
DEVICE_WORDS = re.compile(r"gpu|device|cuda|accelerator|hardware|graphics|using|running on|training on|显卡|设备")
LABELLED = re.compile(
    r"(?i)\b(?:gpus?|tpu|device|accelerator|hardware|graphics card)(?:[ _](?:name|type|model|used|\d+))?"
    r"['\"]? {0,30}[:=|] {0,30}"
    r"""['"]?(?:\d{1,4} ?[x×] ?)?((?:[a-z]+[ -]){0,3}[a-z]*\d[\w .-]{0,40})(?![\w/\\])"""
)
NOT_A_STATEMENT = re.compile(
    r"(?i)warn|support|recommend|requir|http|e\.g\.|if you|^#|^note\b|^(?!gpu: ).*(?:flops|mfu)"
)
ON_CPU = re.compile(
    r"(?i)GPU available: \w+(?: \(\w+\))?, used: False|CUDA available: False|is_available\(\) == False"
    r"|(?:^|using |on )device ?[:=]? +cpu$|torch-\S+ CPU\b"
)
IN_A_SLICE = re.compile(
    r"(?m)^MIG \dg\.\d+gb +Device|^\| MIG devices: +\|\n(?![\s\S]{0,800}No MIG)|VISIBLE_DEVICES\W{1,4}MIG-"
)
SMI_ROW = re.compile(r"(?m)^\| +(\d+) .* O(?:n|ff) +\| +[\dA-Fa-f]+:.*\n\|.*?(?:(\d+)MiB / +\d+MiB.*)?$")
SMI_PROCESS = re.compile(r"(?m)^\| +(\d+) +(?:\S+ +\S+ +)?(\d{1,9}) +C +\S+")
SIBLING_ID_SPREAD = 8  # processes that one launcher starts have nearly consecutive ids
BUSY_MIB = 400  # about one CUDA context
MAX_SENTENCE_CHARS = 300
COUNTED_MODEL = re.compile(r"(?<!\d)(?:\d{1,4}x){1,2}[A-Za-z]{1,3}\d{1,4}[A-Za-z]?")
ONLY_PRESENT = re.compile(r"(?i)found|detected|available|visible")
MACHINE_LINE = re.compile(r"(?i)(?:hardware|machines?|instance(?:[ _]type)?|gpus?|accelerators?) *[:=] *(.{1,200})")
REQUEST = re.compile(
    r"(?i)(?:, in queue <|^(?:slurm_job_)?partition ?[:=] ?|^#SBATCH .*(?:--partition[= ]|-p |--gres=gpu:))"
    r"([a-z][\w-]{2,})(?![\w,-])"
)
REQUESTED_COUNT = re.compile(r"^#BSUB -gpu \W?num=(\d{1,4})")


def runs_on_cpu(lines: Sequence[Line]) -> bool:
    return any(
        ON_CPU.search(line.text) for line in lines if line.text.endswith(("cpu", "False")) or " CPU" in line.text
    )


def device_facts(lines: Sequence[Line], found: Found, is_distributed: bool = False) -> RunFacts:
    """`is_distributed` says that the log holds the source of a program that runs one process on each GPU."""
    facts, text = stated_counts(found), text_of(lines)
    suffix = " MIG" if "MIG" in text and IN_A_SLICE.search(text) else ""
    for basis, name, line in _names(lines, found):
        name = name.strip() if name.endswith("...") else name.strip(" .")
        name = name if is_slice(name) else name + suffix
        is_inferred = basis == "device named"
        facts.note(basis, line.number, is_inferred=is_inferred, accelerator=canonical_accelerator(name) or name)
    if table := next((line for line in lines if "NVIDIA-SMI" in line.text), None):
        busy = _gpus_at_work(text, is_distributed)
        facts.note("busy devices in nvidia-smi", table.number, is_inferred=True, devices_seen=busy)
    return facts


def _names(lines: Sequence[Line], found: Found) -> list[tuple[str, str, Line]]:
    """The device in use may be one of several models in the machine, so a listing counts only in its absence."""
    stated = [(statement.basis, *value) for statement, values in found["accelerator"] for value in values.items()]
    # nvidia-smi cuts long names short, some before their number.
    listed = [entry for entry in stated if not entry[1].endswith("...") or re.search(r"\d", entry[1])]
    if in_use := [entry for entry in stated if entry[0] == "device in use"]:
        return in_use
    named: dict[str, Line] = {}
    for line in lines:
        text = line.text
        is_about_a_device = DEVICE_WORDS.search(text[:MAX_SENTENCE_CHARS].lower()) or BRANDED.fullmatch(text)
        if len(text) < MAX_SENTENCE_CHARS and is_about_a_device and not NOT_A_STATEMENT.search(text):
            for name in BRANDED.findall(text) or LABELLED.findall(text):
                named.setdefault(canonical_accelerator(name) or name, line)
    listing_lines = {line.number for _, _, line in stated}
    return listed + [
        ("device named", name, line)
        for name, line in named.items()
        if (canonical_accelerator(name) or is_slice(name)) and line.number not in listing_lines
    ]


def _gpus_at_work(text: str, is_distributed: bool) -> int:
    """All the GPUs of an nvidia-smi table when one launch holds them all, else 0: other users' jobs show there too."""
    rows, processes = SMI_ROW.findall(text), SMI_PROCESS.findall(text)
    gpus = {index for index, _ in rows}
    if not processes:  # a container hides them
        all_busy = all(used_mib and int(used_mib[:9]) > BUSY_MIB for _, used_mib in rows)
        return len(gpus) if is_distributed and all_busy else 0
    ids = {int(process_id) for _, process_id in processes}
    are_siblings = len(ids) == len(gpus) and max(ids) - min(ids) < SIBLING_ID_SPREAD * len(ids)
    return len(gpus) if are_siblings and len(gpus) > 1 and {index for index, _ in processes} == gpus else 0


def accelerator_in_run_name(parameters: Mapping[str, str], world_size: int | None) -> str | None:
    """A name such as `base-2x8xA100` may be left over from another run, so its count must be the world size."""
    names = " ".join(value for name, value in parameters.items() if name.endswith("name"))
    described = map(describe_machines, COUNTED_MODEL.findall(names) if world_size else ())
    return next((facts.accelerator for facts in described if facts.accelerator_count == world_size), None)


def devices_requested(lines: Sequence[Line]) -> RunFacts:
    """From a queue named after its GPU. LSF's report, with the job's script, may stand below the output."""
    facts = RunFacts()
    for line in lines:
        if ("queue <" in line.text or line.text[:1] in "#PpSs") and (found := REQUEST.search(line.text)):
            name = canonical_accelerator(re.sub(r"(?i)gpus?", " ", found[1]))
            facts.note("job's request", line.number, is_inferred=True, accelerator=name)
        elif found := REQUESTED_COUNT.match(line.text):
            facts.note("job's request", line.number, devices_listed=int(found[1]))
    return facts if facts.accelerator else RunFacts()


def machines_named(title: Sequence[Line], lines: Sequence[Line]) -> RunFacts:
    """From the opening lines, or one such as `Hardware: 4 x A100`. Words that are paths or settings are passed over."""
    texts = [(re.sub(r"\S*[/\\=_]\S*", "", line.text), line) for line in title if len(line.text) < MAX_SENTENCE_CHARS]
    texts += [(labelled[1], line) for line in lines if (labelled := MACHINE_LINE.fullmatch(line.text))]
    facts = RunFacts()
    for text, line in texts:
        if not NOT_A_STATEMENT.search(text) and re.search(r"\d", text):
            described = describe_machines(text)
            if described.accelerator and described.accelerator_count:
                if ONLY_PRESENT.search(text):
                    described.devices_listed, described.accelerator_count = described.accelerator_count, None
                facts.note("machines described", line.number, is_inferred=True, **described.model_dump())
                break
    return facts
