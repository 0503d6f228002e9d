"""Single facts that frameworks and scripts announce: precision, sizes, job id, a resume, the date."""

import re
from contextlib import suppress
from datetime import datetime

from trainhouse.formats.evidence.cues import cued_matches
from trainhouse.formats.reading.parameters import precision_named
from trainhouse.formats.reading.prefixes import MONTH_NAME
from trainhouse.records import RunFacts

# All patterns but the dates' are for lower-case text. Each is tried on the lines that hold its cue.
TYPE = r"(?:torch\.)?(b?float\d\d|[bf][fp]\d\d)\b"
PRECISION = {
    "automatic mixed": r"using (16-?bit|bfloat16) (?:native )?automatic mixed precision",  # Lightning
    "for parameters": rf"^using {TYPE} for parameters",  # Megatron
    "mixed precision type": rf"^mixed precision type: {TYPE}",  # accelerate
    "not enabled": rf"^amp not enabled\. training in {TYPE}",  # timm
    "optimization level": r"^selected optimization level (o[123])",  # apex
    "mixed_": r"policy:? .{0,20}mixed_(b?float16)",  # Keras
    "dtype": rf"^(?:using |compute |training )?dtype ?: {TYPE}$",
    "precision": rf"^precision ?: {TYPE}$",
}
FP16_SPELLINGS = ("16bit", "16-bit", "o1", "o2", "o3")
UNTYPED_AMP = re.compile(r"training in mixed precision|using \w+ half precision backend|16-bits training: true")

AMOUNT = r"(\d[\d,]{0,20}(?:\.\d{1,20})?(?:e\+?\d\d?)? ?(?:[kmb]|million|billion)?)(?![\w.%])"
PARAMETERS = r"param(?:eter)?s"
COUNTED = r"(?:number of|num\.?|#|total|model) ?(?:total |model )?"
# The first of these that gives one figure counts. Trainable parameters alone are no model's size.
PARAMETER_COUNTS = (
    rf"\ball params: {AMOUNT}",
    rf"^total {PARAMETERS} ?[:=] *{AMOUNT}",
    rf"num\. (?:shared )?model params: {AMOUNT}",
    rf"created, param count: ?{AMOUNT}",
    rf"^{AMOUNT} +total params",
    rf"summary: \d+ layers, {AMOUNT} parameters",
    rf"{COUNTED}{PARAMETERS}(?: in(?: the)? model)? ?(?:[:=]|is)? *{AMOUNT}",
    rf"model has {AMOUNT} (?:total )?parameters",
)
MULTIPLES = {"k": 1e3, "m": 1e6, "million": 1e6, "b": 1e9, "billion": 1e9}
PART_OF_A_MODEL = re.compile(r"(?<!\|\| )(?:encoder|decoder|embedding|generator|discriminator|backbone|head|lora)")
BATCH = {"batch": r"(?:total train|effective|global) batch[ _]size(?: \([^)\n]{0,60}\))? ?[:=] ?(\d[\d,]{0,12})$"}
JOB = {
    "slurm_job": r"\bslurm_job_?id ?[=:]? ?(\d{1,12})\b",
    "slurm job": r"\bslurm job(?: id)? ?[=:]? ?(\d{1,12})\b",
    "cancelled at": r"\*\*\* (?:job|step) (\d{1,12})\b",
    "stepid=": r"\bstepid=(\d{1,12})\.",
    "slurmd/job": r"slurmd/job0*(\d{1,12})/",
    "jobid=": r"^jobid=(\d{1,12}) ",  # scontrol show job
    "job id": r"^job id ?: ?(\d{1,12})$",
}
POSITION = r".{0,300}?\b(?:epoch|step|iter|iteration|global_step)[ :=]{1,3}(\d{1,12})"
RESUME = {
    "resum": rf"\bresum(?:ing|ed)\b{POSITION}",
    "continuing training": rf"continuing training from{POSITION}",
    "loaded checkpoint": rf"loaded checkpoint{POSITION}",
}
CLOCK = r"(?P<time>\d\d:\d\d:\d\d)"
DATES = (
    re.compile(rf"\b(?P<month>{MONTH_NAME}) +(?P<day>\d\d?) {CLOCK} (?:[\w+-]{{1,6}} )?(?P<year>20\d\d)\b"),
    re.compile(rf"(?<![\w/-])(?P<year>20\d\d)-(?P<month>\d\d)-(?P<day>\d\d)[ T]{CLOCK}"),
    re.compile(r"wandb/(?:offline-)?run-(?P<year>20\d\d)(?P<month>\d\d)(?P<day>\d\d)_(?P<time>\d{6})-"),
)
DATE_LABEL = re.compile(r"(?i)\W*(?:\w{3} )?$|.*(?:start|launch|^date|^time|current|logs at|saved locally)")


def stated_facts(text: str) -> RunFacts:
    lower = text.lower()
    facts = RunFacts()
    facts.offer(precision=_precision(lower), parameter_count=_parameter_count(lower))
    facts.offer(batch_size=_the_one({size.replace(",", "") for size in cued_matches(BATCH, lower)}))
    return facts


def _the_one(values: set[str]) -> str | None:
    return values.pop() if len(values) == 1 else None


def _precision(lower: str) -> str | None:
    stated = {"fp16" if word in FP16_SPELLINGS else precision_named(word) for word in cued_matches(PRECISION, lower)}
    return _the_one(set(filter(None, stated)))


def says_mixed_precision(text: str) -> bool:
    return ("precision" in text or "16-bits" in text) and bool(UNTYPED_AMP.search(text.lower()))


def _parameter_count(lower: str) -> int | None:
    lines = [line[:300] for line in lower.split("\n") if "param" in line and not PART_OF_A_MODEL.search(line)]
    # "params (M): 86.57" becomes "params: 86.57m".
    text = re.sub(r" ?\(([mb])\) ?: ?([\d.]+)", r": \2\1", "\n".join(lines))
    for pattern in PARAMETER_COUNTS if lines else ():
        if counts := {_count(amount) for amount in re.findall(pattern, text, re.MULTILINE)}:
            return counts.pop() if len(counts) == 1 else None
    return None


def _count(amount: str) -> int | None:
    """None for a fraction with no unit, which is in millions or billions without saying which."""
    digits = amount.rstrip("abcdefghijklmnopqrstuvwxyz ")
    count = float(digits.replace(",", "")) * MULTIPLES.get(amount[len(digits) :].strip(), 1)
    return round(count) if count > 1000 or count.is_integer() else None


def job_id(text: str) -> str | None:
    return _the_one(set(cued_matches(JOB, text.lower())))


def resumed_at(text: str) -> int | None:
    """The step or epoch from which the text says that training goes on."""
    return min(filter(None, map(int, cued_matches(RESUME, text.lower()))), default=None)


def date_stated(text: str) -> datetime | None:
    """A date that opens a line or is labelled as the present. Others are those of builds and downloads."""
    for line in text.split("\n") if "20" in text else ():
        for pattern in DATES if "20" in line else ():
            if (found := pattern.search(line, 0, 300)) and DATE_LABEL.match(line[: found.start()]):
                month = found["month"] if found["month"].isdigit() else MONTH_NAME.index(found["month"]) // 4 + 1
                with suppress(ValueError):
                    return datetime.fromisoformat(f"{found['year']}-{month:0>2}-{found['day']:0>2}T{found['time']}")
    return None
