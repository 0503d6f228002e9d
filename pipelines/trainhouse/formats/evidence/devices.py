"""Which accelerators a launch ran on, and how many. A GPU that is merely visible is not counted."""

import re
from collections.abc import Mapping

from trainhouse.formats.evidence.cues import cued_matches
from trainhouse.hardware import accelerator_family, canonical_accelerator, describe_machines
from trainhouse.records import RunFacts

NAME = r"([A-Za-z][\w .-]{1,60})"
BRANDED = r"((?:NVIDIA|Tesla|GeForce|Quadro|TITAN|AMD Instinct|AMD Radeon) [\w .-]{1,50})"
# A program says that it uses this device. Each pattern is tried only on text that holds its cue.
IN_USE = {
    "Created ": rf"Created (?:TensorFlow )?device .{{0,200}}?device: \d+, name: {NAME}",
    "CUDA:": rf"\bCUDA:\d+ \({NAME}",  # ultralytics
    "a CUDA device": rf"You are using a CUDA device \('{NAME}",  # Lightning
    "capabilities =": rf"capabilities = .{{0,60}}; name = {NAME}",  # fairseq
    " capacity: ": rf"(?:CUDA|GPU) capacity: {NAME}(?: \(\d+\))? with ",  # torchtitan
    "device_kind": rf"""device_kind['"]?[=:] ?['"]?{NAME}""",  # JAX
}
# A listing of the machine's devices.
SMI_ROW = re.compile(rf"^\| +(\d+) +{NAME}(?<! ) +O(?:n|ff) +\| +[\dA-Fa-f]+:.*\n\|.*?(?:(\d+)MiB / +\d+MiB.*)?$", re.M)
LISTED = {
    "GPU ": rf"^(?:GPU models and configuration: )?GPU \d[\d,]*: +{BRANDED}",  # collect_env, mmengine, nvidia-smi -L
    "name: ": rf"\bname: {NAME}(?= major: | computeCapability: )",  # TensorFlow
    "StreamExecutor": rf"StreamExecutor device \(\d+\): (?!Host){NAME}",
    "DeviceProperties": rf"_CudaDeviceProperties\(name='{NAME}",
    "Product Name": rf"^Product Name +: {BRANDED}",  # nvidia-smi -q
}
# A script's own words. These count only for a model that the product knows.
BRANDED_NAME = re.compile(BRANDED)
DEVICE_WORDS = re.compile(r"gpu|device|cuda|accelerator|hardware|using|running on|training on|显卡|设备")
LABELLED = re.compile(
    r"(?i)\b(?:gpus?|tpu|device|accelerator|hardware)(?:[ _](?:name|type|model|used|\d+))?['\"]? {0,30}[:=|] {0,30}"
    r"""['"]?(?:\d{1,4} ?[x×] ?)?((?:[a-z]+[ -]){0,3}[a-z]*\d[\w .-]{0,40})(?![\w/\\])"""
)
NOT_A_STATEMENT = re.compile(r"(?i)warn|support|recommend|requir|flops|mfu|http|e\.g\.|^#")
ON_CPU = re.compile(
    r"(?im)GPU available: \w+(?: \(\w+\))?, used: False|CUDA available: False"
    r"|(?:^|using |on )device ?[:=]? +cpu$|torch-\S+ CPU\b"
)
SMI_PROCESS = re.compile(r"^\| +(\d+) +(?:\S+ +\S+ +)?(\d{1,9}) +C +(\S+)", re.M)
SIBLING_ID_SPREAD = 8  # processes that one launcher starts have nearly consecutive ids
BUSY_MIB = 400  # about one CUDA context
MAX_TITLE_CHARS = 200
COUNTED_MODEL = re.compile(r"(?<!\d)(?:\d{1,4}x){1,2}[A-Za-z]{1,3}\d{1,4}[A-Za-z]?")
MACHINE_LINE = re.compile(r"(?im)^(?:hardware|machines?|instance(?:[ _]type)?|gpus?|accelerators?) *[:=] *(.{1,200})$")

EQUALS = r"""['"]?(?: ?[:=] ?| \.{2,99} | is | )"""
# Subgroups, and defaults printed before the start, are smaller than the truth, so the largest statement counts.
PROCESSES = {
    "world": rf"(?<!\w)(?:dist_|distributed_|global_)?world[ _]?size{EQUALS}(\d+)\b(?![.,]\d)",
    "store-based": r"completed store-based barrier for \S+ with (\d+) nodes",
    "nranks": r"nccl info .{0,80}\bnranks (\d+)",
    "processes registered": r"processes registered\. starting with (\d+) processes",  # Lightning
    "distributed mode": r"distributed mode with .{0,80}process \d+, total (\d+)",  # timm
    "num processes": r"^num processes: (\d+)",  # accelerate
    "number of devices": r"^number of devices: (\d+)$",  # tf.distribute
}
DEVICES = {
    "training on": r"training on (\d+) (?:devices|gpus)",
    "training with a single": r"training with a single process on (1) (?:gpu|device \(cuda)",  # timm
    "gpu number": r"^gpu number: (\d+)$",  # mmengine
    " gpus": r"(?:^|let's )(?:use|using) (\d+) gpus\b(?! per)",
    "n_gpu": r"n_gpu: (\d+),? ?distributed training: false",  # transformers
}
NODES = {"nnodes": r"\bnnodes=(\d+), num_local_procs", "slurm_": r"\bslurm_(?:nnodes|job_num_nodes) ?[=:] ?(\d+)"}
DEVICE_INDEXES = {"cuda:": r"\bcuda:(\d+) \([^)\n]{1,70}mi?b\)", "for training": r"^use gpu: (\d+) for training"}


def runs_on_cpu(text: str) -> bool:
    return ("cpu" in text or "CPU" in text or ": False" in text) and any(
        ON_CPU.search(line) for line in text.split("\n") if line.endswith(("cpu", "False")) or " CPU" in line
    )


def visible_gpu_count(text: str) -> int:
    listed = re.findall(r"^GPU (\d[\d,]*): ", text, re.MULTILINE) if "GPU " in text else []
    return len({*(row[0] for row in _smi_rows(text)), *(index for row in listed for index in row.split(","))})


def accelerator_named(text: str) -> str | None:
    """None when the statements of the best kind name different models."""
    names = (
        list(cued_matches(IN_USE, text))
        or [name for _, name, _ in _smi_rows(text)] + list(cued_matches(LISTED, text))
        or _in_own_words(text)
    )
    known = {canonical_accelerator(name) or name.strip(" .") for name in names if not _is_cut_too_short(name)}
    if len({accelerator_family(name) for name in known}) != 1:
        return None
    return max(sorted(known), key=len)


def _is_cut_too_short(name: str) -> bool:
    """nvidia-smi shortens long names. What is left of a GeForce's may lack its "Ti" or "Laptop"."""
    return name.endswith("...") and ("GeForce" in name or not canonical_accelerator(name))


def _in_own_words(text: str) -> list[str]:
    names = []
    lines = [line for line in dict.fromkeys(text.split("\n")) if len(line) < 300]
    for line in lines:
        if BRANDED_NAME.fullmatch(line):
            names.append(line)
        elif DEVICE_WORDS.search(line.lower()) and not NOT_A_STATEMENT.search(line):
            names += BRANDED_NAME.findall(line) or LABELLED.findall(line)
    return [name for name in names if canonical_accelerator(name)]


def _smi_rows(text: str) -> list[tuple[str, str, str]]:
    return SMI_ROW.findall(text) if "NVIDIA-SMI" in text else []


def device_facts(text: str, is_distributed: bool) -> RunFacts:
    """`is_distributed` says that the log holds the source of a program that runs one process on each GPU."""
    facts = RunFacts()
    if runs_on_cpu(text):
        return facts
    lower = text.lower()
    processes = _largest(PROCESSES, lower) or _ranks_announced(lower)
    indexes = len(set(cued_matches(DEVICE_INDEXES, lower)))
    devices = max(_largest(DEVICES, lower), indexes) or (0 if processes else _gpus_at_work(text, is_distributed))
    facts.offer(accelerator=accelerator_named(text), world_size=processes, node_count=_largest(NODES, lower))
    facts.offer(accelerator_count=devices if devices >= processes else None)
    return facts


def _largest(patterns: dict[str, str], lower: str) -> int:
    return max((int(count) for count in cued_matches(patterns, lower) if len(count) < 8), default=0)


def _ranks_announced(lower: str) -> int:
    """Each process of torchvision's reference scripts and their descendants prints its rank."""
    ranks = {int(rank) for rank in cued_matches({"distributed init": r"distributed init \(rank (\d{1,7})\)"}, lower)}
    return len(ranks) if ranks == set(range(len(ranks))) else 0


def _gpus_at_work(text: str, is_distributed: bool) -> int:
    """All the GPUs of an nvidia-smi table when one launch holds them all, else 0: other users' jobs show there too."""
    rows = _smi_rows(text)
    gpus = {index for index, _, _ in rows}
    processes = SMI_PROCESS.findall(text) if rows else []
    if not processes:  # a container hides them
        all_busy = all(used_mib and int(used_mib[:9]) > BUSY_MIB for _, _, used_mib in rows)
        return len(gpus) if is_distributed and all_busy else 0
    ids = {int(process_id) for _, process_id, _ in processes}
    are_siblings = len(ids) == len(gpus) and max(ids) - min(ids) < SIBLING_ID_SPREAD * len(ids)
    return len(gpus) if are_siblings and len(gpus) > 1 and {index for index, _, _ in processes} == gpus else 0


def accelerator_in_run_name(parameters: Mapping[str, str], world_size: int | None) -> str | None:
    """A name such as `base-2x8xA100` may be left over from another run, so its count must be the world size."""
    names = " ".join(value for name, value in parameters.items() if name.endswith("name"))
    described = map(describe_machines, COUNTED_MODEL.findall(names) if world_size else ())
    return next((facts.accelerator for facts in described if facts.accelerator_count == world_size), None)


def machines_named(title: list[str], text: str) -> RunFacts:
    """From the opening lines, or one such as `Hardware: 4 x A100`. Words that are paths or settings are passed over."""
    titles = [re.sub(r"\S*[/\\=_]\S*", "", line) for line in title if len(line) <= MAX_TITLE_CHARS]
    for line in [*titles, *MACHINE_LINE.findall(text)]:
        if not NOT_A_STATEMENT.search(line) and re.search(r"\d", line):
            facts = describe_machines(line)
            if facts.accelerator and facts.accelerator_count:
                return facts
    return RunFacts()
