"""The console output of a training job that logged no metrics: one run, with its incidents and stated facts."""

import re

from trainhouse.formats.evidence.excerpt import ANY_CUE, take_excerpt
from trainhouse.formats.evidence.facts import is_source_code
from trainhouse.formats.evidence.incidents import matches_in
from trainhouse.formats.reading.format import Format, Tier
from trainhouse.formats.reading.logfile import LogFile
from trainhouse.records import Reading, Segment

# Any program can end like this, so these make a run only beside a sign of training.
COMMON_KINDS = {"exception", "interrupted", "process_killed", "disk_full", "rate_limited"}
FRAMEWORK = re.compile(
    r"[/\\](?:torch|tensorflow|keras|jax|deepspeed|transformers|(?:pytorch_)?lightning|megatron)[/\\]"
    r"|\[rank\d+\]|NCCL|^wandb: ",
    re.MULTILINE,
)
TRAINING = re.compile(r"(?i)train|epoch|\[rank\d+\]|^wandb: ", re.MULTILINE)
DOCUMENT = re.compile(r"^(?:```|~~~|#!/|#include |<(?:!DOCTYPE|html|\?xml)|\.\. code)|\A[\[{]\s*[\"{]", re.MULTILINE)
HEADING = re.compile(r"^#{1,4} [A-Za-z].*[^#\s]$", re.MULTILINE)
LINES_PER_SPACE_OF_A_LIST = 20  # a tokenizer's vocabulary may hold any error's name, but no sentences
# A job whose output is mostly this installs packages or moves files.
SETTING_UP = re.compile(
    r"^(?:Requirement already satisfied|Collecting |Downloading |Using cached )|\d[kMG]?B/s\]|\?B/s\]", re.MULTILINE
)
ENTRY_SCRIPT = re.compile(r'^File ".*?([^/\\"]+)\.py", line \d+, in <module>', re.MULTILINE)
NO_TRAINING_SCRIPT = re.compile(
    r"(?i)(?!.*(?:train|tun[ei]))(?:.*[_-])?(?:infer|predict|eval|test|demo|serve|export|convert)"
)
SERVER = re.compile(r'"(?:GET|POST|PUT) /\S* HTTP/\d|Uvicorn running on|Serving Flask app|Started server process')


def recognises(log: LogFile) -> bool:
    sample = log.console.sample
    if not (FRAMEWORK.search(sample) or next(log.console.chunks())["text"].str.contains(ANY_CUE).any()):
        return False
    if sample.count("\n") > LINES_PER_SPACE_OF_A_LIST * (sample.count(" ") + 1):
        return False
    if len(SETTING_UP.findall(sample)) > sample.count("\n") / 2:
        return False
    return not (HEADING.match(sample) or DOCUMENT.search(sample) or is_source_code(sample) or SERVER.search(sample))


def read(log: LogFile) -> Reading:
    """The events themselves are added afterwards, as for every console log."""
    kinds = (message.kind for message, _, _ in matches_in(take_excerpt(log.console, []).cued))
    sample = log.console.sample
    is_of_other_work = (script := ENTRY_SCRIPT.search(sample)) and NO_TRAINING_SCRIPT.match(script[1])
    shows_training = FRAMEWORK.search(sample) and TRAINING.search(sample) and not is_of_other_work
    is_run = any(shows_training or kind not in COMMON_KINDS for kind in kinds)
    return Reading([Segment(first_line=1)] if is_run else [])


FORMAT = Format("distributed_console", Tier.INCIDENTS, recognises, read)
