"""Hyperparameters as text, and the facts about a run that their usual names state."""

import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

from trainhouse import limits
from trainhouse.hardware import canonical_accelerator
from trainhouse.records import RunFacts

MAX_VALUES = 5000  # visited in one file; YAML aliases can make a few lines stand for billions
MAX_LIST_ITEMS = 50
Names = tuple[str, ...]

# Each fact with its spellings, the surest first.
TEXT_FACTS = {
    "model": (
        "model_name_or_path", "pretrained_model_name_or_path", "base_model", "model_name", "model_id", "model", "arch",
        "architecture", "model_arch", "model_type", "backbone",
    ),
    "dataset": ("dataset_name", "dataset", "data_set", "data_name"),
    "seed": ("seed", "random_seed", "manual_seed"),
}  # fmt: skip
NUMBER_FACTS = {
    "planned_epochs": (
        "num_train_epochs", "max_epochs", "num_epochs", "n_epochs", "epochs", "max_epoch", "nb_epochs", "train_epochs",
    ),
    "planned_steps": (
        "max_steps", "max_train_steps", "train_iters", "train_steps", "max_iters", "max_iter", "max_update",
        "num_train_steps", "num_training_steps", "total_steps",
    ),
    "reported_samples_per_second": ("train_samples_per_second",),
    "node_count": ("num_nodes", "nnodes", "n_nodes"),
    "parameter_count": (
        "n_parameters", "num_parameters", "total_parameters", "total_params", "num_params", "n_params", "param_count",
        "parameter_count", "params",
    ),
    "train_samples": ("train_samples", "num_train_samples", "n_train_samples", "train_cases", "num_train_examples"),
}  # fmt: skip
WORLD_SIZE = ("world_size", "global_world_size", "distributed_world_size")
# Each may be one machine's or one process's, so they are the least that worked.
GPU_COUNT = ("num_gpus", "n_gpus", "ngpus", "n_gpu", "ngpu", "num_gpu", "gpu_num")
GPUS_PER_NODE = ("n_gpus_per_node", "ngpus_per_node", "gpus_per_node", "num_gpus_per_node", "nproc_per_node")
GPU_NAME = ("gpu_name", "gpu_type", "gpu_model", "gpu", "device_name")
GPU_LIST = ("gpu_ids", "device_ids", "gpus", "devices", "device")
MULTI_GPU_SWITCHES = ("use_multi_gpu", "multi_gpu", "multigpu", "distributed", "ddp", "use_ddp", "use_gpu", "use_cuda")
GLOBAL_BATCH = ("global_batch_size", "total_train_batch_size", "effective_batch_size", "ims_per_batch")
DEVICE_BATCH = ("per_device_train_batch_size", "per_gpu_train_batch_size")
ACCUMULATION = (
    "gradient_accumulation_steps", "accumulate_grad_batches", "grad_accum_steps", "accum_iter", "accumulation_steps",
    "gradient_accumulation", "grad_accum", "accum_steps", "update_freq", "grad_acc_steps", "iter_size",
)  # fmt: skip
SEQUENCE_LENGTH = ("max_seq_len", "seq_len", "sequence_length", "sequence_length_t", "block_size")
MODEL_PARALLELISM = ("tensor_model_parallel_size", "pipeline_model_parallel_size", "sequence_parallel_size", "tp_size")
PRECISION_SWITCHES = {
    "fp8": ("fp8", "use_fp8", "fp8_format", "fp8_hybrid", "fp8_e4m3"),
    "bf16": ("bf16", "use_bf16", "pure_bf16", "bfloat16", "use_bfloat16", "bfloat16_enabled"),
    "fp16": ("fp16", "use_fp16", "float16", "use_float16", "fp16_enabled", "fp16_run"),
}
PRECISION_NAMES = ("precision", "mixed_precision", "mixed_precision_param", "compute_dtype", "dtype")
AMP_SWITCHES = (
    "amp", "use_amp", "native_amp", "apex_amp", "enable_amp", "amp_enable", "amp_enabled", "autocast",
    "mixed_precision", "use_mixed_precision",
)  # fmt: skip
SWITCHED_ON = {"true", "1", "yes", "hybrid", "e4m3"}  # the last two are Megatron's FP8 formats
PRECISIONS = {
    "bf16": r"bf16|bfloat16",
    "fp8": r"fp8|float8",
    "fp16": r"fp16|float16|^half$|^16(?=-|$)",
    "tf32": r"tf32",
    "fp32": r"fp32|float32|^single$|^32(?=-|$)",
    "fp64": r"fp64|float64|^double$|^64(?=-|$)",
    "amp": r"amp|autocast",
}
# Settings under these describe something else than the training: `lr_scheduler.max_epochs`, `teacher.model`.
OTHER_SECTION = re.compile(r"sched|warmup|eval|val|test|teacher|tokenizer|quant|callback|generat|infer|export|logg")
INDEXES = re.compile(r"[\[(]\d+(?:, ?\d+)*,?[\])]|\d+(?:, ?\d+)+")
RANGE = re.compile(r"range\((?:0, ?)?(\d{1,4})\)")  # OpenMMLab's gpu_ids
TOKEN_UNIT = re.compile(r"token|word|frame|bin|numel|length")  # a batch of these holds an unknown number of samples
UNSET = {"", "none", "null", "false", "true", "auto", "[]", "{}"}


def flatten_parameters(settings: Mapping[Any, Any]) -> dict[str, str]:
    """Nested names are joined with dots. Text stays as it is; other values are spelled as in JSON."""
    return {name: text for name, text in islice(_leaves(settings, "", 0), MAX_VALUES) if text is not None}


def _leaves(settings: Mapping[Any, Any], prefix: str, depth: int) -> Iterator[tuple[str, str | None]]:
    for key, value in settings.items():
        name = f"{prefix}{key}"[: limits.MAX_STORED_TEXT_CHARS]
        if isinstance(value, Mapping) and value and depth < limits.MAX_NESTING:
            yield name, None  # so that sections count towards the limit too
            yield from _leaves(value, f"{name}.", depth + 1)
        else:
            yield name, (value if isinstance(value, str) else _spelled(value))[: limits.MAX_STORED_TEXT_CHARS]


def _spelled(value: Any, depth: int = 0) -> str:
    if not isinstance(value, Mapping | list | tuple | set):
        return json.dumps(value, default=str, ensure_ascii=False)
    if depth > 1:
        return "..."
    most = MAX_LIST_ITEMS if depth == 0 else 8
    more = ["..."] * (len(value) > most)
    if isinstance(value, Mapping):
        members = [f"{_spelled(key, 2)}: {_spelled(item, depth + 1)}" for key, item in islice(value.items(), most)]
        return "{" + ", ".join(members + more) + "}"
    return "[" + ", ".join([_spelled(item, depth + 1) for item in islice(value, most)] + more) + "]"


def precision_named(text: str) -> str | None:
    """`torch.bfloat16`, `16-mixed` or `resnet_FP64` as the warehouse spells a precision."""
    patterns = ((name, rf"(?<![a-z])(?:{words})(?![a-z\d])") for name, words in PRECISIONS.items())
    return next((name for name, pattern in patterns if re.search(pattern, text.lower())), None)


def facts_from_parameters(
    parameters: Mapping[str, str], lines: Iterable[tuple[int, str]] = (), device_count: int | None = None
) -> RunFacts:
    """What flattened hyperparameters state beyond doubt. `lines` are those of their file, numbered."""
    if not parameters:
        return RunFacts()
    settings, facts = _Settings(parameters, lines), RunFacts()
    facts.offer(**{fact: settings.text(*names) for fact, names in TEXT_FACTS.items()})
    facts.offer(**{fact: settings.number(*names) for fact, names in NUMBER_FACTS.items()})
    if settings.number("max_steps") and settings.number("num_train_epochs"):
        facts.planned_epochs = None  # the Trainer ignores it when max_steps is set
    if settings.number("global_batch_size") and settings.number("seq_length"):
        facts.train_samples = None  # Megatron counts the samples of the whole run under this name
    if settings.number("imgsz"):
        facts.offer(dataset=settings.text("data"))
    devices = device_count or settings.number(*WORLD_SIZE)
    for figure, value, names in (*_devices(settings, facts.node_count or 1), *_batch_sizes(settings, devices)):
        if value:
            facts.note("hyperparameters", settings.line(*names), is_inferred=True, **{figure: value})
    if accelerator := canonical_accelerator(settings.text(*GPU_NAME) or ""):
        facts.note("device named", settings.line(*GPU_NAME), is_inferred=True, accelerator=accelerator)
    if precision := _precision(settings):
        name, names, basis = precision
        facts.note(basis, settings.line(*names), is_inferred=True, precision=name)
    return facts


class _Settings:
    """Values by the last part of their name. Of several the least nested counts, and of those one that is not 0."""

    def __init__(self, parameters: Mapping[str, str], lines: Iterable[tuple[int, str]]) -> None:
        self._lines = list(lines)
        self._values: dict[str, str] = {}
        for name in sorted(parameters, key=lambda name: (name.count(".") + name.count("/"), parameters[name] == "0")):
            *sections, last = re.split(r"[./]", name.lower().replace("-", "_").replace(" ", "_"))
            if sections and last in ("name", "enabled", "value"):
                last = sections.pop()
            if not any(OTHER_SECTION.search(section) for section in sections):
                self._values.setdefault(last.lstrip("_"), parameters[name].strip("'\" "))

    def line(self, *names: str) -> int | None:
        """Of the first of these that is set: the line with its name and value, else with its name."""
        name = next((name for name in names if self.text(name) or self.switch(name)), names[0])
        spelled = re.compile(rf"(?<!\w)_?{name.replace('_', '[_ -]')}(?![\w-])")
        word = name.partition("_")[0]
        lowered = ((number, text.lower()) for number, text in self._lines)
        named = [(number, text) for number, text in lowered if word in text and spelled.search(text)]
        value = self._values.get(name, "").lower()
        return min(named, key=lambda line: (value not in line[1], len(line[1])), default=(None,))[0]

    def indexes(self, *names: str) -> int | None:
        """How many devices a list such as `0,1` or `[0, 1]` names. A bare number may be an index or a count."""
        lists = [self._values.get(name, "") for name in names]
        if ranges := [found for text in lists if (found := RANGE.fullmatch(text))]:
            return int(ranges[0][1])
        return next((len(re.findall(r"\d+", text)) for text in lists if INDEXES.fullmatch(text)), None)

    def text(self, *names: str) -> str | None:
        values = (self._values.get(name, "") for name in names)
        lone_items = (re.sub(r"""^\[["']([^"']*)["']\]$""", r"\1", value) for value in values)
        return next((value for value in lone_items if value.lower() not in UNSET and value[0] not in "{[<"), None)

    def number(self, *names: str) -> float | None:
        for name in names:
            try:
                number = float(self._values.get(name, ""))
            except ValueError:
                continue
            if 0 < number < math.inf:
                return number
        return None

    def switch(self, *names: str) -> bool | None:
        values = {self._values.get(name, "").lower() for name in names}
        return True if values & SWITCHED_ON else False if values & {"false", "0", "no"} else None


def _precision(settings: _Settings) -> tuple[str, Names, str] | None:
    """With the settings that say so, and the basis. The SQL takes the last two bases as weak."""
    for precision, names in PRECISION_SWITCHES.items():
        if settings.switch(*names):
            return precision, names, "hyperparameters"
    weights = ("torch_dtype", "dtype") if settings.text("transformers_version") else ("torch_dtype",)
    names = tuple(
        name for name in PRECISION_NAMES if name not in weights and precision_named(settings.text(name) or "")
    )
    stated = precision_named(settings.text(*names) or "")
    amp = settings.switch(*AMP_SWITCHES)
    if amp and settings.text("device") in ("cpu", "mps"):
        return None  # many programs turn it off there without a word
    if amp and stated in (None, "fp32"):
        typed = precision_named(settings.text("amp_dtype", "autocast_dtype") or "")
        return typed or "amp", AMP_SWITCHES, "hyperparameters"
    full = "tf32" if settings.switch("tf32", "allow_tf32") else "fp32"
    if stated:
        return full if stated == "fp32" else stated, names, "hyperparameters"
    if stored := precision_named(settings.text(*weights) or ""):
        return full if stored == "fp32" else stored, weights, "type of the weights"
    # A DeepSpeed file can still turn half precision on.
    if not settings.text("deepspeed") and (amp is False or settings.switch("fp16") is settings.switch("bf16") is False):
        off = tuple(name for name in ("fp16", *AMP_SWITCHES) if settings.switch(name) is False)
        return full, off, "half precision switched off"
    return None


def _devices(settings: _Settings, nodes: int) -> Iterator[tuple[str, float | None, Names]]:
    if all(settings.switch(name) is not False for name in MULTI_GPU_SWITCHES):
        yield "world_size", settings.number(*WORLD_SIZE), WORLD_SIZE
        yield "devices_seen", settings.number(*GPU_COUNT), GPU_COUNT
        yield "devices_seen", (settings.number(*GPUS_PER_NODE) or 0) * nodes, GPUS_PER_NODE
        lightning_count = settings.number("devices") if settings.text("accelerator") in ("gpu", "cuda") else None
        yield "devices_seen", (settings.indexes(*GPU_LIST) or lightning_count or 0) * nodes, GPU_LIST
    elif settings.number(*WORLD_SIZE) == 1:
        yield "world_size", 1, WORLD_SIZE


def _batch_sizes(settings: _Settings, devices: float | None) -> Iterator[tuple[str, float | None, Names]]:
    """A bare `batch_size` may be one device's or all devices', so it counts only where those are the same."""
    if _counts_tokens(settings):
        return
    names: Names = GLOBAL_BATCH
    if settings.number("imgsz"):  # YOLO
        names += ("batch", "batch_size")
    if settings.number("train_micro_batch_size_per_gpu"):  # DeepSpeed
        names += ("train_batch_size",)
    if (settings.number("total_batch_size") or 0) % (settings.number(*SEQUENCE_LENGTH) or math.inf):
        names += ("total_batch_size",)  # some count it in tokens, a whole number of sequences
    yield "batch_size", settings.number(*names), names
    names = DEVICE_BATCH + (("batch_size",) if devices == 1 and not settings.number("max_tokens") else ())
    if not any((settings.number(name) or 1) > 1 for name in ("n_gpu", *MODEL_PARALLELISM)):
        yield "device_batch_size", (settings.number(*names) or 0) * (settings.number(*ACCUMULATION) or 1), names


def has_batches_of_tokens(parameters: Mapping[str, str]) -> bool:
    return _counts_tokens(_Settings(parameters, ()))


def _counts_tokens(settings: _Settings) -> bool:
    return bool(TOKEN_UNIT.search(settings.text("batch_type", "batch_unit") or ""))
