"""Name each run as its owner would, and uniquely."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator

from trainhouse.matching.partition import Key, grouped
from trainhouse.matching.paths import (
    RANDOM_ID,
    RANK_IN_PATH,
    TENSORBOARD_FOLDER,
    WANDB_FOLDER,
    is_descriptive,
    own_words,
)
from trainhouse.matching.places import metric_words
from trainhouse.matching.runs import Run
from trainhouse.matching.segments import StoredSegment
from trainhouse.matching.stated_settings import telling_settings
from trainhouse.redaction import redact_path
from trainhouse.vocabulary import words

# Ultralytics and YOLOv5 number their runs `train`, `train2` or `exp`, `exp2`, and their users call them so.
NUMBERED_RUN = re.compile(r"/(?:train|exp)[-_]?\d+$|/runs/[^/]+/(?:train|exp)$")
REPEAT_NAME = re.compile(r"(?i)(?:seed|fold|trial|run|split|repeat) \d+")  # tells only the launches of one file apart


def run_names(runs: list[Run]) -> dict[Run, str]:
    gone = {run for run in runs if not run.main.source.is_present}
    return unique_names(name_candidates(runs), gone, lambda run: run.run_id or run.main["segment_id"])


def name_candidates(runs: list[Run]) -> dict[Run, Iterator[str]]:
    """The shortest first."""
    named_after = {run: naming_segment(run) for run in runs}
    sharing = grouped(named_after.values(), lambda segment: segment.source.source_id)
    settings = {segment: told for launches in sharing.values() for segment, told in telling_settings(launches).items()}
    return {
        run: map(redact_path, _candidates(run, segment, len(sharing[segment.source.source_id]) > 1, settings[segment]))
        for run, segment in named_after.items()
    }


def unique_names(candidates: dict[Key, Iterator[str]], gone: set[Key], id_of: Callable[[Key], str]) -> dict[Key, str]:
    """Each run takes the first of its candidate names that no other run has."""
    names = {run: next(found) for run, found in candidates.items()}
    while shared := {name for name, count in Counter(names.values()).items() if count > 1}:
        holders = defaultdict(list)
        for run in [run for run, name in names.items() if name in shared]:
            holders[names[run]].append(run)
        for clash in holders.values():
            # An overwritten or deleted run gives way to the one that is there now.
            for run in gone.intersection(clash) or clash:
                names[run] = next(candidates[run], f"{names[run]}~{id_of(run)}")
    return names


def naming_segment(run: Run) -> StoredSegment:
    """The fullest, unless a log of another kind says more: `bert_large.log` beside `out/trainer_state.json`."""
    others = [segment for segment in run.attempts[0] if segment.format != run.main.format and segment.curves]
    known = _parts(run, run.main)[1] if others else []
    for segment in others:
        chosen = _parts(run, segment)[1]
        if len(chosen) > len(known) and chosen[: len(known)] == known and not segment.job:
            return segment
    return run.main


def _parts(run: Run, segment: StoredSegment) -> tuple[list[str], list[str]]:
    """The names along its path below the root, and those of them that someone chose."""
    folders = f"{segment.group}/".removeprefix(segment.source.root).strip("/")
    parts = [part for part in folders.split("/") if part]
    numbered = [bool(NUMBERED_RUN.search("/" + "/".join(parts[:end]))) for end in range(1, len(parts) + 1)]
    chosen = [part for part, is_run in zip(parts, numbered, strict=True) if is_run or is_descriptive(part)]
    if not (segment["is_part"] or segment["owns"] or segment["recursive"]):
        stem = _shared_stem(run, segment)
        parts += [stem] if parts[-1:] != [stem] or is_descriptive(stem) else []
        is_about_content = set(own_words(stem)) <= metric_words(segment)
        chosen += [stem] if is_descriptive(stem) and not is_about_content else []
    return parts, chosen


def _shared_stem(run: Run, segment: StoredSegment) -> str:
    """`resnet` for `resnet_train.csv` and `resnet_val.csv`, or for `resnet_rank0.log` and the other ranks."""
    stems = {other.stem for other in run.attempts[0] if other.format == segment.format}
    if len(stems) == 1:
        return segment.stem
    varying = metric_words(segment)
    kept = [
        piece
        for piece in re.findall(r"[^\W_]+[\W_]*", RANK_IN_PATH.sub("", segment.stem))
        if not all(word.group == "split" or word.text in varying for word in words(piece))
    ]
    return "".join(kept).strip("-_. ") or segment.stem


def _own_name(run: Run) -> str | None:
    """What its log or tracker calls it. A tracker that was given no name may put the run's id there."""
    stated = (segment["name"] for segment in (*run.segments, *run.sidecars))
    keys = {segment["key"] for segment in run.segments}
    return next((name for name in stated if name and name not in keys and not RANDOM_ID.fullmatch(name)), None)


def _short(part: str) -> str:
    found = WANDB_FOLDER.fullmatch(part)
    return (found[1] or part) if found else RANDOM_ID.sub(r"\1", part)


def _candidates(run: Run, segment: StoredSegment, shares_file: bool, settings: list[str]) -> Iterator[str]:
    source, own = segment.source, _own_name(run)
    is_a_repeat = bool(own and REPEAT_NAME.fullmatch(own))
    own = None if is_a_repeat and not shares_file else own
    parts, chosen = _parts(run, segment)
    # What tells namesakes apart is most often a seed, a version or an id below the name.
    below = parts[len(parts) - parts[::-1].index(chosen[-1]) :] if chosen else parts
    numbered = [_short(part) for part in below if re.search(r"\d", part) or WANDB_FOLDER.fullmatch(part)]
    numbered = [segment["key"][:8]] if segment["key"] and (shares_file or segment["is_part"]) else numbered
    suffix = f"#{segment['ordinal'] + 1}" if shares_file and not segment["key"] else ""
    folders = [[*map(_short, chosen[-depth:])] for depth in range(1, len(chosen) + 1)]
    if own:
        # A fold's number is no name by itself.
        bases = [[own]] * bool(re.search(r"[^\W\d_]{2}", own) and not (is_a_repeat and folders)) + [
            [*path, own] for path in folders
        ]
        names = ["/".join(path) for base in bases or [[*parts, own]] for path in (base, [*base, *numbered[-1:]])]
    elif folders:
        names = ["/".join(path) + suffix for base in folders for path in (base, [*base, *numbered])]
    else:
        names = [name + suffix for name in _unchosen_names(run, segment, parts, numbered)]
    if suffix and settings and not own:
        told = ["/".join([names[0].removesuffix(suffix), *settings[:count]]) for count in range(1, len(settings) + 1)]
        names = [*told, *(f"{name.removesuffix(suffix)}/{settings[0]}{suffix}" for name in names)]
    yield names[0]
    if not source.is_present:
        yield f"{names[0]}@{source.version}"
    yield from list(dict.fromkeys(names))[1:]
    path = [*map(_short, source.path.split("/"))]
    tails = ("/".join(path[-depth:]) for depth in range(2, len(path)))
    for name in (*tails, source.path, f"{posixpath.basename(source.root)}/{source.path}"):
        yield name + (f"#{segment['ordinal'] + 1}" if shares_file else "")


def _unchosen_names(run: Run, segment: StoredSegment, parts: list[str], numbered: list[str]) -> list[str]:
    """Where nobody chose a word of its path: its number, or else its project's name."""
    above = reversed(segment.source.root.split("/"))
    experiment = next((found["experiment"] for found in (*run.segments, *run.sidecars) if found["experiment"]), None)
    project = experiment or next(filter(is_descriptive, filter(None, above)), "run")
    if not numbered:
        return ["/".join(parts) if len(parts) == 1 and not segment["is_part"] else project, "/".join(parts) or project]
    is_readable = not segment["key"] and any(re.match(r"[^\W\d_]{3}", part) for part in numbered)
    is_clock = all(map(TENSORBOARD_FOLDER.fullmatch, numbered))
    return [project] * is_clock + [
        "/".join(numbered if is_readable else [project, *numbered]),
        "/".join(map(_short, parts)),
    ]
