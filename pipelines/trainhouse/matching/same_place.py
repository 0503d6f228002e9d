"""Join files that share no numbers but lie together, or in the folder that a log names."""

from datetime import timedelta
from itertools import chain, combinations

from trainhouse.matching.conflicts import same_times, times_apart
from trainhouse.matching.launches import Launches
from trainhouse.matching.partition import grouped
from trainhouse.matching.paths import folders_above, is_descriptive, own_words
from trainhouse.matching.places import folders_meant, folders_over_tracker, metric_words, place_of
from trainhouse.matching.resumes import starts_mid_run
from trainhouse.matching.segments import StoredSegment
from trainhouse.matching.side_by_side import MOST_LAUNCHES, Launch, may_be_one, run_alongside
from trainhouse.vocabulary import split_of
from trainhouse.vocabulary.file_names import date_in

START_UP = timedelta(minutes=2)  # from opening the console's file to opening the history's
MONITOR = "gym_monitor"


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
                if may_be_one(ours, launches.members(files[0]))
                and (len(consoles) == len(there) == 1 or run_alongside(ours, files))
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
    if {one.format for one in ours} & {one.format for one in theirs} or not may_be_one(ours, theirs):
        return False
    is_named = is_descriptive(tracker.group.removeprefix(log.folder))
    is_open = same_times(log, tracker) is None and starts_mid_run(ours) == starts_mid_run(theirs)
    return run_alongside(ours, theirs) or (is_open and not is_named)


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


def _launch_in_file(segment: StoredSegment) -> tuple[int, int | None]:
    """Counted from the end: a file may have been overwritten, or an early launch have died before it evaluated."""
    return segment.launches_in_file - segment["ordinal"], segment.source.gone_in


def _join_all(files: list[StoredSegment], launches: Launches) -> None:
    found = _distinct(files, launches)
    if not 1 < len(found) <= MOST_LAUNCHES:
        return
    whole = [launches.members(files[0]) for files in found]
    if all(may_be_one(*pair) for pair in combinations(whole, 2)):
        for one, other in combinations(found, 2):
            if run_alongside(one, other) or _complete_each_other(one, other):
                launches.join(one[0], other[0])


def _distinct(files: list[StoredSegment], launches: Launches) -> list[Launch]:
    return list(grouped(files, lambda segment: id(launches.members(segment))).values())


def _complete_each_other(ours: Launch, theirs: Launch) -> bool:
    """One is only a part, or named after a held-out split or its metric, and has nothing that the other has."""
    kinds = [{kind for segment in launch for kind in segment.by_kind} for launch in (ours, theirs)]
    return kinds[0].isdisjoint(kinds[1]) and any(
        metric_words(segment)
        or segment["is_part"]
        or split_of("/".join(segment.source.path.split("/")[-2:])) in ("validation", "test")
        for segment in (*ours, *theirs)
    )
