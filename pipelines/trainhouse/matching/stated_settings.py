"""How the settings of two launches differ, by their logs, their configuration files and their names."""

import re
from functools import lru_cache

from trainhouse.matching.paths import folders_above, own_words
from trainhouse.matching.segments import StoredSegment

# A checkpoint fits one model, and goes on with the same data.
FIXED = re.compile(
    r"(?:model|arch|architecture|backbone|net|network|dataset|env)(?:_name|_type|_id)?|fold|depth|width"
    r"|(?:n|num)_(?:hidden_)?(?:layers?|heads?|classes|blocks)|(?:hidden|embed|embedding|latent)_(?:size|dim)|d_model"
)
# These may be changed at a resume, but more often tell the arms of a sweep apart.
TUNED = re.compile(r"lr|learning_rate|bs|batch(?:_size)?|wd|weight_decay|momentum|dropout|optim(?:izer)?|seed")
OUTPUT_FOLDERS = ("output_dir", "out_dir", "save_dir", "work_dir")
LOADS = re.compile(r"(?i)resum|load|restore|continue|ckpt|checkpoint")
MOST_IN_A_NAME = 2  # settings; more are harder to read than a number
OPTIMIZER = re.compile(r"(?<![a-z])(?:sgd|[nr]?adam(?:w|ax)?|adagrad|adadelta|rmsprop|lion|lamb|muon)(?![a-z])")
IN_NAME = re.compile(r"(?<![a-z])(fold|seed|depth|width|lr|bs|batch|wd|dropout)[-_=]?(\d+(?:\.\d+)?(?:e-?\d+)?)")
# A resume may give its checkpoint as the model, and an object is printed with its address.
NO_SETTING = re.compile(r"[/\\<]|\.[a-z]\w{1,10}$|checkpoint|ckpt|^(?:none|null|)$")


def differing_settings(one: StoredSegment, other: StoredSegment) -> set[str]:
    ours, theirs = _settings(one), _settings(other)
    return {name.rpartition(".")[2] for name, value in ours.items() if theirs.get(name, value) != value}


def trains_another_model(one: StoredSegment, other: StoredSegment) -> bool:
    return any(map(FIXED.fullmatch, differing_settings(one, other)))


def telling_settings(launches: list[StoredSegment]) -> dict[StoredSegment, list[str]]:
    """For the launches of one file, the few settings that part them: `vit`, `lr=0.1`. The model comes first."""
    told: dict[StoredSegment, list[str]] = {launch: [] for launch in launches}
    stated = [_settings(launch) for launch in launches] if len(launches) > 1 else []
    names = {name for settings in stated for name in settings}
    for name in sorted(names, key=lambda name: (name != "model", not FIXED.fullmatch(name), name != "dataset", name)):
        if len({settings[name] for settings in stated if name in settings}) == 1:
            continue
        longer = {
            launch: [*told[launch], _spelled(launch, name, settings[name])] if name in settings else told[launch]
            for launch, settings in zip(launches, stated, strict=True)
        }
        parts_more = len(set(map(tuple, longer.values()))) > len(set(map(tuple, told.values())))
        told = longer if parts_more and max(map(len, longer.values())) <= MOST_IN_A_NAME else told
    return told


def _spelled(launch: StoredSegment, name: str, value: str | float) -> str:
    if name in ("model", "dataset") and launch[name]:
        return str(launch[name])
    return f"{name.rpartition('.')[2]}={value:.15g}" if isinstance(value, float) else value


def named_apart(one: StoredSegment, other: StoredSegment) -> bool:
    """Arms of a sweep that did not learn may agree in every value."""
    ours, theirs = _in_name(one.stem), _in_name(other.stem)
    return any(_comparable(theirs.get(name, value)) != _comparable(value) for name, value in ours.items())


@lru_cache(maxsize=4096)
def _in_name(stem: str) -> dict[str, str]:
    optimizer = OPTIMIZER.search(stem.lower())
    return dict(IN_NAME.findall(stem.lower())) | ({"optimizer": optimizer[0]} if optimizer else {})


def checkpoint_folders(segment: StoredSegment) -> list[str]:
    """The folders beside its own in which the checkpoint that it loads may lie, the innermost first."""
    paths = (value for name, value in segment.parameters.items() if LOADS.search(name))
    parts = [part for path in paths for part in reversed(re.split(r"[/\\]", path.strip("'\""))[:-1]) if own_words(part)]
    above = folders_above(segment.group, segment.source.root)[1:3]
    return [f"{folder}/{part}" for part in parts for folder in above]


def writes_elsewhere(one: StoredSegment, other: StoredSegment) -> bool:
    return any(len({segment.parameters.get(name) for segment in (one, other)} - {None}) > 1 for name in OUTPUT_FOLDERS)


@lru_cache(maxsize=4096)
def _settings(segment: StoredSegment) -> dict[str, str | float]:
    stated = dict(_in_name(segment.stem))
    for one in (*segment.configurations, segment):
        stated |= {re.sub("[- ]", "_", name.lower()): value for name, value in one.parameters.items()}
        stated |= {fact: one[fact] for fact in ("model", "dataset") if one[fact]}
    return {
        name: _comparable(value)
        for name, value in stated.items()
        if FIXED.fullmatch(last := name.rpartition(".")[2]) or TUNED.fullmatch(last)
        if not NO_SETTING.search(value.lower())
    }


def _comparable(value: str) -> str | float:
    """`1e-3` is `0.001`."""
    return float(value) if re.fullmatch(r"\d+\.?\d*(?:e-?\d+)?", value) else value.lower().strip("'\" ")
