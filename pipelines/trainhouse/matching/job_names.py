"""Job ids that a log's path may hold. Whether there is such a job is settled in SQL, against the exports."""

import re
from enum import IntEnum

from trainhouse.vocabulary.file_names import STREAM_SUFFIX


class Evidence(IntEnum):
    """How far a number in a path can be trusted to be a job id. 0 and 1 are ids that the settings or the log state."""

    CERTAIN = 2  # slurm-48101.out
    LIKELY = 3  # train-48101.out: believed unless the job's time speaks against it
    POSSIBLE = 4  # train-48.log: believed only if the job bears the file's name, or ran when the log was written


ID = r"(?P<job>[1-9]\d{0,9})(?:[_.-](?P<task>\d{1,7}))?(?![^\W_])"
SLURM_NAME = re.compile(rf"(?<![a-z])slurm[-_.]?{ID}", re.IGNORECASE)
PBS_NAME = re.compile(r"\.[oe](?P<job>[1-9]\d{2,9})(?:[.-](?P<task>\d{1,7}))?$")
# A lookahead, so that `resnet_50_48101` offers both of its numbers.
NUMBER = re.compile(rf"(?<![^\W_])(?<!\d\.)(?=(?:job|j)?{ID})", re.IGNORECASE)
# Lightning names its version folder after the Slurm job, and submitit its own.
JOB_FOLDER = re.compile(rf"(?:(?:job|slurm|version)[-_]?)?{ID}", re.IGNORECASE)
OTHER_QUANTITY = re.compile(
    r"(?:seed|steps?|iters?|epochs?|checkpoint|ckpt|rank|fold|pid|port|bs|batch|lr|dim|size|len)[-_=]$", re.IGNORECASE
)
DATE = re.compile(r"20\d\d(?:(?:0[1-9]|1[0-2])[0-3]\d)?")
COMPRESSION = re.compile(r"\.(?:gz|bz2|xz|zst)$")
LONG_ID_DIGITS = 5


def job_ids_in(path: str) -> list[tuple[str, Evidence]]:
    """The likeliest first. `48203_1` is an array task or else rank 1 of job 48203, so both are offered."""
    *folders, name = COMPRESSION.sub("", path).split("/")
    if found := SLURM_NAME.search(name) or PBS_NAME.search(name):
        return _spellings(found, Evidence.CERTAIN)
    candidates = []
    if "tfevents" not in name:  # its numbers are a time and a process id
        for found in reversed(list(NUMBER.finditer(name))):
            if not OTHER_QUANTITY.search(name, 0, found.start()):
                candidates += _spellings(found, _evidence(found["job"], bool(STREAM_SUFFIX.search(name))))
    for folder in reversed(folders):
        if found := JOB_FOLDER.fullmatch(folder):
            candidates += _spellings(found, _evidence(found["job"], is_console=False))
    return sorted(dict.fromkeys(candidates), key=lambda candidate: candidate[1])


def _evidence(digits: str, is_console: bool) -> Evidence:
    is_long = len(digits) >= LONG_ID_DIGITS - is_console
    return Evidence.LIKELY if is_long and not DATE.fullmatch(digits) else Evidence.POSSIBLE


def _spellings(found: re.Match[str], evidence: Evidence) -> list[tuple[str, Evidence]]:
    tasks = [f"{found['job']}_{int(found['task'])}"] if found["task"] else []
    return [(job_id, evidence) for job_id in (*tasks, found["job"])]
