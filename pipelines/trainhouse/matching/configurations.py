"""Which of the runs in its folder a file of settings or results is about."""

import posixpath
import re
from collections import defaultdict

from trainhouse.lake.sources import Source
from trainhouse.matching.conflicts import stated_apart
from trainhouse.matching.partition import grouped
from trainhouse.matching.paths import LAUNCH_FOLDER, STREAM, folders_above, own_words
from trainhouse.matching.runs import Run
from trainhouse.matching.segments import StoredSegment
from trainhouse.vocabulary import words

Placed = list[tuple[Run, StoredSegment]]
CONFIGURATION_NAME = re.compile(
    r"arg(?:ument)?s|conf(?:ig(?:uration)?s?)?|cfg|(?:h|hyper)?param(?:eter)?s|hyper|hyp|opts?|options|settings|flags"
    r"|input|model|default|base|ds|deepspeed|adapter|nvidia|smi|env"
)
PLAN = ("planned_epochs", "planned_steps", "seed", "precision", "batch_size", "parameter_count")
OF_ONE_LAUNCH = ("name", "status", "started_at", "wall_seconds", "steps_done", "samples_done", "job_id", "dated_at")
REPORT_NAME = re.compile(r"(?i)result|metric|summary|stat(?:e|s|us)|progress|score|report|best")
SEED_IN_NAME = re.compile(r"(?i)(?<![a-z])seed[-_=]?0*(\d+)")
# Above this, a folder's runs are looked up by the rarest word of a file's name.
CROWD = 64


class Residents:
    """The runs of each folder. Those in its `logs/` or `train/` are its own too."""

    def __init__(self) -> None:
        self._by_word: dict[tuple[str, str | None], Placed] = defaultdict(list)

    def add(self, run: Run, segment: StoredSegment) -> None:
        for folder in home_folders(segment):
            for word in (None, *set(own_words(segment.stem))):
                self._by_word[folder, word].append((run, segment))

    def near(self, sidecar: StoredSegment) -> Placed:
        everyone = self._by_word.get((sidecar["group"], None), [])
        if len(everyone) <= CROWD:
            return everyone
        namesakes = (self._by_word.get((sidecar["group"], word)) for word in _name_words(sidecar))
        return min(filter(None, namesakes), key=len, default=everyone)


def home_folders(segment: StoredSegment) -> set[str]:
    folders = {segment.folder}
    for folder in folders_above(segment.group, segment.source.root):
        folders.add(folder)
        if own_words(posixpath.basename(folder)):
            break
    return folders


def is_configuration(source: Source) -> bool:
    """Written for a launch to come, unlike a file that reports how one went."""
    return source.format == "hyperparameters" and not REPORT_NAME.search(posixpath.basename(source.location))


def note_own_folders(logs: list[StoredSegment], sidecars: list[StoredSegment]) -> None:
    """Before runs are known, only the settings in a folder that was made for one launch are surely a log's own."""
    run_folders = {sidecar["group"] for sidecar in sidecars if sidecar.format == "sacred"}
    present = (sidecar for sidecar in sidecars if sidecar.source.is_present and is_configuration(sidecar.source))
    by_folder = grouped(present, lambda sidecar: sidecar["group"])
    for log in logs:
        log.run_folder = log.folder if log.folder in run_folders else None
        own = sorted(filter(LAUNCH_FOLDER.search, home_folders(log))) if by_folder else []
        log.configurations = [one for folder in own for one in by_folder.get(folder, ())]


def served_by(sidecar: StoredSegment, placed: Placed) -> list[Run]:
    """`args_resnet.yaml` goes with `summary_resnet.csv`, and `args.yaml` with every run that it fits."""
    if sidecar.format == "job_output":
        return _run_of_other_stream(sidecar, placed)
    inside = [(run, segment) for run, segment in placed if sidecar["group"] in (segment.folder, segment.group)]
    beside = [(run, segment) for run, segment in inside if segment.folder == sidecar.folder]
    if len(runs := dict(beside or inside)) == 1:
        # `svm_results.json` is not about the one network whose log lies beside it.
        own = {word for run in runs for segment in run.segments for word in own_words(segment.source.path)}
        others = {word for word in _name_words(sidecar) - own if not (REPORT_NAME.search(word) or words(word)[0].group)}
        return [] if sidecar.source.is_inferred and others else list(runs)
    placed = beside or inside or placed
    named = _name_words(sidecar)
    wanted = named or set(own_words(sidecar["model"] or ""))
    shared = [(len(wanted.intersection(own_words(segment.stem))), run) for run, segment in placed]
    most = max((count for count, _ in shared), default=0)
    best = list(dict.fromkeys(run for count, run in shared if count == most))
    if most and len(best) == 1:
        return best
    # Each word of its name must be theirs too: `args_seed3` is not for `seed1` and `seed2`.
    if most < len(named) or (len(best) > 1 and any(sidecar[fact] is not None for fact in OF_ONE_LAUNCH)):
        return []
    return [run for run in best if _fits(sidecar, run)]


def _run_of_other_stream(sidecar: StoredSegment, placed: Placed) -> list[Run]:
    """A job's time is no one run's if it trained several."""

    def is_of_its_job(log: StoredSegment) -> bool:
        is_namesake = (log.folder, STREAM.sub("", log.stem)) == (sidecar.folder, STREAM.sub("", sidecar.stem))
        return is_namesake or (sidecar.job is not None and sidecar.job in (log.job, log["job_id"]))

    runs = list({run: None for run, segment in placed if is_of_its_job(segment)})
    return runs if len(runs) == 1 else []


def _name_words(sidecar: StoredSegment) -> set[str]:
    return {word for word in own_words(sidecar.stem) if not CONFIGURATION_NAME.fullmatch(word)}


def _fits(sidecar: StoredSegment, run: Run) -> bool:
    for segment in run.segments:
        seeds = SEED_IN_NAME.findall(segment.source.path)
        if stated_apart(sidecar, segment, PLAN) or (seeds and sidecar["seed"] not in (None, seeds[-1])):
            return False
        # One more is allowed, as a closing evaluation may count as an epoch.
        if sidecar["planned_epochs"] and (segment["last_epoch"] or 0) > sidecar["planned_epochs"] + 1:
            return False
    return True
