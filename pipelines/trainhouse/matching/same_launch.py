"""Join the files that one launch wrote side by side, by where and when they were written."""

import math
import posixpath
import re
from itertools import islice

from trainhouse.matching.conflicts import SAME_MOMENT_SECONDS, is_left_over, times_apart
from trainhouse.matching.launches import Launches
from trainhouse.matching.partition import grouped
from trainhouse.matching.paths import RANK_IN_PATH, STREAM
from trainhouse.matching.segments import StoredSegment

BARS_AN_EPOCH = 3  # training, validation and test


def join_ranks(segments: list[StoredSegment], launches: Launches) -> None:
    """Files whose paths differ only in a rank. The ranks must count up from 0: LoRA's rank8 and rank16 do not."""

    def rank(segment: StoredSegment) -> int:
        found = RANK_IN_PATH.findall(segment.source.location)
        return int("".join(found[-1])[:9]) if found else segment["rank"] or 0

    for files in grouped(segments, without_rank).values():
        ranks = sorted(map(rank, files)) if len(files) > 1 else []
        if ranks and ranks == list(range(len(ranks))):
            launches.join(*files)


def without_rank(segment: StoredSegment) -> tuple[str, int, int | None]:
    place = RANK_IN_PATH.sub("", segment.source.location)
    if segment["rank"] is not None and place == segment.source.location:
        place = re.sub(rf"(?<!\d)0*{segment['rank']}(?=\D*$)", "", place)
    return place, segment["ordinal"], segment.source.gone_in


def join_parts(segments: list[StoredSegment], launches: Launches) -> None:
    """A tracker's files hold different series of one launch, until a training series starts again."""
    for files in grouped(
        segments, lambda segment: (segment["key"] or segment.group) if segment["is_part"] else None
    ).values():
        launch: list[StoredSegment] = []
        first_times: dict[object, float | None] = {}
        trains = False
        for segment in sorted(files, key=lambda segment: segment["first_timestamp"] or math.inf):
            repeated = [c for c in segment.curves if first_times.get(c.name, c.first_timestamp) != c.first_timestamp]
            is_later_fit = not trains and bool(launch) and is_left_over(launch[-1], segment)
            if is_later_fit or (repeated and (not segment.evaluates or (segment["from_start"] and not trains))):
                launch, first_times, trains = [], {}, False
            launch.append(segment)
            launches.join(launch[0], segment)
            trains |= not segment.evaluates
            first_times = {curve.name: curve.first_timestamp for curve in segment.curves} | first_times


def join_artifacts(segments: list[StoredSegment], launches: Launches) -> None:
    """A log among a tracker's artifacts is of its last launch, unless its values have placed it."""
    for files in grouped(segments, lambda segment: segment["key"]).values():
        tracked = [segment for segment in files if not segment.is_artifact] or files
        last = max(tracked, key=lambda segment: segment["last_timestamp"] or 0)
        for artifact in (segment for segment in files if segment.is_artifact):
            if not any(launches.together(artifact, segment) for segment in tracked if not segment.is_artifact):
                launches.join(last, artifact)


def join_owned(segments: list[StoredSegment], launches: Launches) -> None:
    owners = grouped(segments, lambda segment: segment["owns"] or segment.run_folder)
    for segment in segments if owners else ():
        folder = segment.folder
        while folder not in owners and folder != (parent := posixpath.dirname(folder)):
            folder = parent
        # A console log with several launches in it cannot be placed by its folder alone.
        if folder in owners and segment["ordinal"] == 0:
            launches.join(owners[folder][0], segment)


def join_other_launches(segments: list[StoredSegment], launches: Launches) -> None:
    """Once a launch in a log is known to be a tracker's, the clocks pair the log's others with those in its folder.

    Short launches share too few values for that, and a console's stamps may lack their zone and year.
    """
    stamped = [segment for segment in segments if segment["first_timestamp"] is not None]
    trackers = grouped(stamped, lambda segment: segment.group if segment["is_part"] else None)
    appended = grouped(stamped, lambda segment: segment.source.source_id if segment.launches_in_file > 1 else None)
    for log in appended.values():
        known = ((ours, theirs) for ours in log for theirs in launches.members(ours) if theirs.format != ours.format)
        for ours, theirs in islice((pair for pair in known if pair[1] in trackers.get(pair[1].group, ())), 1):
            offset = theirs["first_timestamp"] - ours["first_timestamp"]
            for launch in log:
                gaps = {
                    one: abs(one["first_timestamp"] - launch["first_timestamp"] - offset)
                    for one in trackers[theirs.group]
                }
                nearest = min(gaps, key=gaps.__getitem__)
                if gaps[nearest] < SAME_MOMENT_SECONDS and launches.may_join(launch, nearest):
                    launches.join(launch, nearest)


def join_streams(segments: list[StoredSegment], launches: Launches) -> None:
    """A process prints its bars to one stream and its results to the other, and their figures need not agree."""

    def process(segment: StoredSegment) -> tuple[object, ...] | None:
        name, streams = STREAM.subn("", posixpath.basename(segment.source.location))
        return (segment.folder, name, segment.source.gone_in) if streams and segment.curves else None

    for streams in grouped(segments, process).values():
        files = grouped(streams, lambda segment: "e" in STREAM.findall(segment.source.location)[-1])
        output, errors = files.get(False, []), files.get(True, [])
        if len({segment.source.source_id for segment in streams}) != 2:
            continue
        if len(output) == 1 and _are_bars_of(errors, output[0]):
            output = output * len(errors)
        for pair in zip(output, errors, strict=True) if len(output) == len(errors) else ():
            if not times_apart(*pair):
                launches.join(*pair)


def _are_bars_of(errors: list[StoredSegment], output: StoredSegment) -> bool:
    """With no epochs printed between them, each bar that counts from its start passes for a launch."""
    most = BARS_AN_EPOCH * ((output["last_epoch"] or 0) + 1)
    return len(errors) <= most and all(segment["last_epoch"] is None for segment in errors)


def join_incident_files(segments: list[StoredSegment], launches: Launches) -> None:
    """A file with incidents only, as `job.err`, belongs to the last launch in `job.out` or in a file of its job."""

    def marks(segment: StoredSegment) -> list[tuple[str, str]]:
        numbers = {
            *re.findall(r"(?<![\d.])\d{5,}(?:_\d+)?", segment.stem),
            segment["job_id"] or segment.stem,
            segment.stem,
        }
        return [(segment.folder, mark) for mark in sorted(numbers, key=lambda mark: (mark != segment.stem, mark))]

    lonely = [segment for segment in segments if not segment.curves]
    folders = {segment.folder for segment in lonely}
    last_in_file = {
        segment.source.source_id: segment for segment in segments if segment.curves and segment.folder in folders
    }
    marked: dict[tuple[str, str], list[StoredSegment]] = {}
    for segment in last_in_file.values():
        for mark in marks(segment):
            marked.setdefault(mark, []).append(segment)
    for segment in lonely:
        owners = next((marked[mark] for mark in marks(segment) if mark in marked), [])
        if owners and all(launches.together(owners[0], owner) for owner in owners):
            launches.join(owners[0], segment)
    for streams in grouped(lonely, lambda segment: (segment.folder, segment.stem, segment.source.version)).values():
        launches.join(*streams)
    # Two runs may die with the same words, so only copies that found no run are joined for being equal.
    unowned = [segment for segment in lonely if not any(member.curves for member in launches.members(segment))]
    for first, *copies in grouped(unowned, lambda segment: (segment.source.content_hash, segment["ordinal"])).values():
        for copy in copies:
            if launches.may_join(first, copy):
                launches.join(first, copy)
