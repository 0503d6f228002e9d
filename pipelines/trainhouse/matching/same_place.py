"""Join files that share no numbers but lie together, or in the folder that a log names."""

import posixpath
import re
from collections.abc import Iterator
from datetime import timedelta
from functools import lru_cache
from itertools import chain, combinations

from trainhouse.formats.reading.loss_parts import parts_of_a_loss
from trainhouse.matching.agreement import agreement, ends_together
from trainhouse.matching.conflicts import conflict, same_times, stated_apart, times_apart
from trainhouse.matching.launches import Launches
from trainhouse.matching.partition import grouped
from trainhouse.matching.paths import (
    RANK_IN_PATH,
    folders_above,
    is_descriptive,
    own_words,
    without_launch_folder,
)
from trainhouse.matching.resumes import starts_mid_run
from trainhouse.matching.segments import StoredSegment
from trainhouse.vocabulary import split_of, words
from trainhouse.vocabulary.file_names import DATE, TIME, date_in

Launch = list[StoredSegment]
# No script writes more files than this for one training without a tracker to tie them together.
MOST_LAUNCHES = 32
# The last evaluation may come a little before the end, and epochs count from 0 or 1.
END_SHARE = 0.1
START_UP = timedelta(minutes=2)  # from opening the console's file to opening the history's
MONITOR = "gym_monitor"
# Its rows are the iterations that every other file of the fit counts. A later fit with no `eval_set` leaves it lying.
BY_ITERATION = "catboost_tsv"


def join_same_place(segments: list[StoredSegment], launches: Launches) -> None:
    """All the files of a place or none, since with two trainings there it is open which of them a file belongs to."""
    with_curves = [segment for segment in segments if segment.curves]
    undated = grouped(with_curves, lambda segment: place_of(segment, undated=True)).values()
    for near in (*grouped(with_curves, place_of).values(), *chain.from_iterable(map(_named_at_once, undated))):
        for files in (near, *grouped(near, lambda segment: segment.format).values()) if len(near) > 1 else ():
            for starting in grouped(files, _launch_in_file).values():
                _join_all(starting, launches)


def _named_at_once(files: list[StoredSegment]) -> list[list[StoredSegment]]:
    """Each file's name may get its own reading of the clock, or none. One with none fits only a lone launch."""
    dated = sorted(((date, one) for one in files if (date := date_in(one.stem))), key=lambda pair: pair[0])
    sets: list[list[StoredSegment]] = []
    for index, (date, segment) in enumerate(dated):
        if not index or date - dated[index - 1][0] > START_UP:
            sets.append([])
        sets[-1].append(segment)
    # Two files of one format are two launches, unless their places have told already.
    sets = [files] if len(sets) == 1 else sets
    return [near for near in sets if len({segment.format for segment in near}) == len(near)]


def join_named_folders(segments: list[StoredSegment], launches: Launches) -> None:
    """A job's output that says where it logs belongs to the one launch there that fits it."""
    naming = [segment for segment in segments if segment["log_folder"]]
    below: dict[str, Launch] = {}
    for segment in segments if naming else ():
        for folder in folders_above(segment.folder, segment.source.root)[:-1] if segment.curves else ():
            below.setdefault(folder, []).append(segment)
    for folder, consoles in grouped(naming, lambda one: next(filter(below.get, folders_meant(one)), None)).items():
        there, consoles = _distinct(below[folder], launches), [files[0] for files in _distinct(consoles, launches)]
        for console in consoles if len(there) + len(consoles) <= MOST_LAUNCHES else ():
            ours = launches.members(console)
            if any(launches.together(console, files[0]) for files in there):
                continue
            # Of several jobs that wrote to one folder, only the curves or the clocks tell whose files are still there.
            fitting = [
                files[0]
                for files in there
                if _may_be_one(ours, launches.members(files[0]))
                and (len(consoles) == len(there) == 1 or _run_alongside(ours, files))
            ]
            if len(fitting) == 1:
                launches.join(console, fitting[0])


def join_lone_pairs(segments: list[StoredSegment], launches: Launches) -> None:
    """The only log of a folder and the only tracker in or below it are one, launch by launch, unless they differ.

    So are a folder's only two logs, if they end together and one's name says nothing of its own.
    """
    with_curves = [segment for segment in segments if segment.curves]
    trackers: dict[str, Launch] = {}
    for segment in with_curves:
        for folder in folders_over_tracker(segment):
            trackers.setdefault(folder, []).append(segment)
    for folder, logs in grouped(with_curves, lambda one: None if one["is_part"] else one.folder).items():
        ours = _distinct(logs, launches)
        if len(ours) == 2 and any(not own_words(log.stem) for log in logs):
            _join_all(logs, launches)
            ours = _distinct(logs, launches)
        theirs = _distinct(sorted(trackers.get(folder, ()), key=lambda one: one["first_timestamp"] or 0), launches)
        is_one_log = len(ours) == 1 or len({files[0].source.source_id for files in ours}) == 1
        if is_one_log and len(ours) == len(theirs) <= MOST_LAUNCHES:
            pairs = [(log[0], tracker[0]) for log, tracker in zip(ours, theirs, strict=True)]
            if all(launches.together(*pair) or _may_track(*pair, launches) for pair in pairs):
                for pair in pairs:
                    launches.join(*pair)


def _may_track(log: StoredSegment, tracker: StoredSegment, launches: Launches) -> bool:
    """In a folder with a name of its own it may be another training's, and must end with the log."""
    ours, theirs = launches.members(log), launches.members(tracker)
    if {one.format for one in ours} & {one.format for one in theirs} or not _may_be_one(ours, theirs):
        return False
    is_named = is_descriptive(tracker.group.removeprefix(log.folder))
    is_open = same_times(log, tracker) is None and starts_mid_run(ours) == starts_mid_run(theirs)
    return _run_alongside(ours, theirs) or (is_open and not is_named)


def folders_over_tracker(segment: StoredSegment) -> set[str]:
    """The one that a tracker's file is in, and those above as far as the next with a chosen name."""
    if not segment["is_part"]:
        return set()
    above = folders_above(segment.group, segment.source.root)[1:]
    named = next((index for index, folder in enumerate(above) if own_words(posixpath.basename(folder))), len(above))
    return {segment.group, *above[: named + 1]}


def join_monitors(segments: list[StoredSegment], launches: Launches) -> None:
    """An environment's monitor belongs to the one training in or below its folder that began and ended with it."""
    others = [segment for segment in segments if segment.curves and segment.format != MONITOR]
    for monitor in (segment for segment in segments if segment.format == MONITOR):
        below = (one for one in others if f"{one.folder}/".startswith(f"{monitor.folder}/"))
        found = _distinct(
            [one for one in below if same_times(monitor, one) and not times_apart(monitor, one)], launches
        )
        if len(found) == 1:
            launches.join(monitor, found[0][0])


@lru_cache(maxsize=4096)
def place_of(segment: StoredSegment, undated: bool = False) -> tuple[str, ...]:
    """The words of its path that tell one training from another: `resnet/val/loss.csv` is at `resnet`."""
    root = segment.source.root
    folder = without_launch_folder(segment.group).removeprefix(root)
    stem = "" if segment["is_part"] or segment["owns"] else segment.stem
    own = own_words(RANK_IN_PATH.sub("", f"{folder}/"))
    if segment.job:
        stem = stem.replace(segment.job, "")
    stem = re.sub(DATE + TIME, "", stem) if undated else stem
    metric = metric_words(segment)
    return root, *(word for word in (*own, *own_words(RANK_IN_PATH.sub("", stem))) if word not in metric)


def metric_words(segment: StoredSegment) -> set[str]:
    """`acc.csv` is named after all that it holds; `mse.csv`, with losses and accuracies in it, after a setting.

    No setting is called `loss`.
    """
    measured = [{word.kind for word in words(curve.label)} for curve in segment.by_kind.values() or segment.curves]
    held = set().union(*measured)
    folder = words(posixpath.basename(segment.folder))
    said = (*words(segment.stem), *(folder if all(word.group for word in folder) else ()))
    named = {word for word in said if word.group in ("quantity", "synonym") and word.kind in held}
    kinds = {word.kind for word in named}
    is_named = named and all(kinds & own for own in measured)
    parts = set(parts_of_a_loss(segment.stem)) & {part for one in segment.curves for part in parts_of_a_loss(one.label)}
    return {word.text for word in named if is_named or word.text == "loss"} | parts


def _launch_in_file(segment: StoredSegment) -> tuple[int, int | None]:
    """Counted from the end: a file may have been overwritten, or an early launch have died before it evaluated."""
    return segment.launches_in_file - segment["ordinal"], segment.source.gone_in


def _join_all(files: list[StoredSegment], launches: Launches) -> None:
    found = _distinct(files, launches)
    if not 1 < len(found) <= MOST_LAUNCHES:
        return
    whole = [launches.members(files[0]) for files in found]
    if all(_may_be_one(*pair) for pair in combinations(whole, 2)):
        for one, other in combinations(found, 2):
            if _run_alongside(one, other) or _complete_each_other(one, other):
                launches.join(one[0], other[0])


def _distinct(files: list[StoredSegment], launches: Launches) -> list[Launch]:
    return list(grouped(files, lambda segment: id(launches.members(segment))).values())


def _fullest(launch: Launch) -> Launch:
    return sorted(launch, key=lambda segment: -segment.point_count)[:MOST_LAUNCHES]


def _may_be_one(ours: Launch, theirs: Launch) -> bool:
    # Each rank has losses of its own, and the console that merges them yet others.
    merges_ranks = _has_ranks(ours) != _has_ranks(theirs)
    for one in _fullest(ours):
        for other in _fullest(theirs):
            if times_apart(one, other) or stated_apart(one, other, ("planned_epochs", "planned_steps")):
                return False
            if _end_apart(one, other) or (not merges_ranks and (conflict(one, other) or _disagree(one, other))):
                return False
    return True


def _has_ranks(launch: Launch) -> bool:
    return len({found[0] for segment in launch if (found := RANK_IN_PATH.search(segment.source.path))}) > 1


def _disagree(one: StoredSegment, other: StoredSegment) -> bool:
    """Both measured one thing and got other values. A mean over the epoch is not the same thing as its batches."""
    shared = [(curve, other.by_kind[kind]) for kind, curve in one.by_kind.items() if kind in other.by_kind]
    comparable = [
        (ours, theirs)
        for ours, theirs in shared
        if ours.point_count == theirs.point_count
        or (ours.is_held_out and (ours.grain == theirs.grain or ends_together(ours, theirs)))
        or (one.format == other.format and ours.grain == theirs.grain)
    ]
    return bool(comparable) and not any(agreement(*pair).points for pair in comparable)


def _ends(one: StoredSegment, other: StoredSegment, axis: str) -> bool | None:
    """Whether they end at about the same place. None unless both have the axis."""
    ours, theirs = one[f"last_{axis}"], other[f"last_{axis}"]
    if ours is None or theirs is None:
        return None
    interval = max(one[f"{axis}_interval"] or 1, other[f"{axis}_interval"] or 1)
    return bool(abs(ours - theirs) <= min(interval, max(1, END_SHARE * max(ours, theirs))))


def _end_apart(one: StoredSegment, other: StoredSegment) -> bool:
    """Steps count different things in different files. Epochs do not."""
    axis = "step" if BY_ITERATION in (one.format, other.format) else "epoch"
    ours, theirs = one[f"last_{axis}"], other[f"last_{axis}"]
    interval = max(one[f"{axis}_interval"] or 1, other[f"{axis}_interval"] or 1)
    return ours is not None and theirs is not None and abs(ours - theirs) > interval


def _run_alongside(ours: Launch, theirs: Launch) -> bool:
    def alongside(one: StoredSegment, other: StoredSegment) -> bool:
        if (timed := same_times(one, other)) is not None:
            return timed
        is_counted = _has_a_point_each_epoch(one, other) or _has_a_point_each_epoch(other, one)
        return bool(_ends(one, other, "epoch") or _ends(one, other, "step") or is_counted)

    return any(alongside(one, other) for one in _fullest(ours) for other in _fullest(theirs))


def _has_a_point_each_epoch(tracker: StoredSegment, log: StoredSegment) -> bool:
    """Its one axis may hold steps for the training curves and epochs for the others."""
    counts = {curve.point_count for curve in tracker.by_kind.values() if curve.last_epoch is None}
    return bool(tracker["is_part"]) and log["last_epoch"] in counts - {1}


def _complete_each_other(ours: Launch, theirs: Launch) -> bool:
    """One is only a part, or named after a held-out split or its metric, and has nothing that the other has."""
    kinds = [{kind for segment in launch for kind in segment.by_kind} for launch in (ours, theirs)]
    return kinds[0].isdisjoint(kinds[1]) and any(
        metric_words(segment)
        or segment["is_part"]
        or split_of("/".join(segment.source.path.split("/")[-2:])) in ("validation", "test")
        for segment in (*ours, *theirs)
    )


def folders_meant(segment: StoredSegment) -> Iterator[str]:
    """Where the folder that a log names may be now: ever shorter ends of its path, below ever higher folders."""
    parts = [part for part in segment["log_folder"].replace("\\", "/").split("/") if part.strip(".")]
    for start in range(len(parts)):
        for folder in folders_above(segment.folder, segment.source.root):
            yield "/".join([folder, *parts[start:]])
