"""What the names of files and folders tell."""

import posixpath
import re
from functools import lru_cache
from itertools import takewhile

from trainhouse.matching.job_names import Evidence, job_ids_in
from trainhouse.vocabulary import words

RANK_IN_PATH = re.compile(
    r"[._-]?(?:(?:local|global|node)[_-]?)?(?:rank|workerlog)[._-]?(\d+)|(?<=/attempt_\d)/(\d+)(?=/)", re.IGNORECASE
)
STREAM = re.compile(r"(?<![a-z])(?:std)?(?:out|err)(?![a-z])|(?<=\.)[oe](?=\d+$)")  # the last as PBS names them
# Words that any project's files and folders have. The vocabulary adds the words for splits.
COMMON_WORDS = frozenset(
    re.findall(
        r"\w+",
        """log logs logdir logger logging logfile output outputs out result results run runs raw file files metric
        metrics history hist checkpoint checkpoints ckpt ckpts tb tfevents event events wandb mlruns mlflow lightning
        work workdir dir dirs vis data save saves saved experiment experiments exp exps multirun nohup stdout stderr
        main summary summaries status trainer state slurm job jobs version console progress stats statistics scalars
        curve curves record records csv json jsonl txt epoch epochs step steps iter batch per models info learn
        validations tag all res""",
    )
)
REPEAT_WORDS = ("fold", "seed", "rank", "attempt", "trial", "split")
RANDOM_ID = re.compile(r"(?<![0-9a-z])([0-9a-f]{8})(?:(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{24,})(?![0-9a-z])")
WANDB_FOLDER = re.compile(r"(?:offline-|dry)?run-\d{8}_\d{6}-(.+)|latest-run")
TENSORBOARD_FOLDER = re.compile(r"[A-Z][a-z]{2}\d\d_\d\d-\d\d-\d\d.*")
RESUMED = r"[-_](?:resumed?|cont|continued?)[-_]?\d*"  # added to the name of the folder that a launch continues
# Folders that a framework makes anew at each launch.
LAUNCH_FOLDER = re.compile(
    r"(?:/(?:(?:job|slurm|run|exp)[-_]?\d+|logs?"
    r"|version_\d+|v\d+-[\d-]+|[\d_.:T-]{8,}|vis_data|files|(?:offline-)?run-[^/]+|[A-Z][a-z]{2}\d\d_[^/]+)"
    rf"|{RESUMED})+$"
)


@lru_cache(maxsize=65536)
def is_descriptive(name: str) -> bool:
    """Whether someone chose it, rather than a framework, a counter or a clock."""
    if WANDB_FOLDER.fullmatch(name) or TENSORBOARD_FOLDER.fullmatch(name):
        return False
    chosen = own_words(RANDOM_ID.sub("", re.sub(r"(?<=\d)T(?=\d)", "", name)))
    return any(not word.isdigit() and word not in REPEAT_WORDS for word in chosen)


@lru_cache(maxsize=65536)
def own_words(path: str) -> tuple[str, ...]:
    """Its words and numbers, without those that say only what kind of file it is."""
    return tuple(
        word.text
        for word in words(re.sub("(?i)tensorboard", "tb", path))
        if word.text not in COMMON_WORDS and not (word.group == "split" and len(word.text) > 2)
    )


def without_launch_folder(folder: str) -> str:
    """Hugging Face's Trainer puts a launch's events in `runs/<time>_<host>`, below all else that it writes."""
    parent, name = posixpath.split(folder)
    return parent if TENSORBOARD_FOLDER.fullmatch(name) and parent.endswith("/runs") else folder


def folders_above(folder: str, root: str) -> list[str]:
    """The folder itself, and each above it up to the root."""
    folders = [folder]
    while len(folders[-1]) > len(root) and (parent := posixpath.dirname(folders[-1])) != folders[-1]:
        folders.append(parent)
    return folders


def folders_apart(one: str, other: str) -> tuple[int, int]:
    """How many levels each lies below the folder that holds both."""
    ours, theirs = one.split("/"), other.split("/")
    shared = sum(takewhile(bool, map(str.__eq__, ours, theirs)))
    return len(ours) - shared, len(theirs) - shared


def job_of_output(name: str) -> str | None:
    """Elsewhere than in a console log's name, a long number is as likely a step."""
    surest = Evidence.LIKELY if name.endswith((".out", ".err", ".log")) else Evidence.CERTAIN
    return next((job for job, evidence in job_ids_in(name) if evidence <= surest), None)


def name_words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", name.lower())
