"""Saved output of nvidia-smi or torch's collect_env: the accelerator of the runs in its folder."""

import re

from trainhouse.formats.evidence.devices import accelerator_named
from trainhouse.formats.evidence.excerpt import ANY_CUE
from trainhouse.formats.reading.format import Format, Tier
from trainhouse.formats.reading.logfile import LogFile
from trainhouse.records import Reading, RunFacts, Sidecar

MAX_BYTES = 60_000
OPENING_CHARS = 400
OPENING = re.compile(r"\| NVIDIA-SMI \d|=NVSMI LOG=|^PyTorch version: \d|^GPU 0: .*\(UUID: ", re.MULTILINE)
# A training log often opens with the same listing.
SCRIPT_OUTPUT = re.compile(rf"(?i:\b(?:loss|epoch|step|iter)\b)|{ANY_CUE}|^```", re.MULTILINE)


def recognises(log: LogFile) -> bool:
    text = log.head_text
    return len(text) < MAX_BYTES and bool(OPENING.search(text, 0, OPENING_CHARS)) and not SCRIPT_OUTPUT.search(text)


def read(log: LogFile) -> Reading:
    """No count: the listing shows what the machine has, not what a run used."""
    accelerator = accelerator_named(log.console.sample)
    return Reading(sidecars=[Sidecar(RunFacts(accelerator=accelerator), folder=log.folder)] if accelerator else [])


FORMAT = Format("machine_listing", Tier.SIDECAR, recognises, read)
