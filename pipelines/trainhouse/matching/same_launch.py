"""Join the files that one launch wrote side by side, by where and when they were written."""

import math
import posixpath
import re

from trainhouse.matching.partition import Partition, grouped
from trainhouse.matching.tellings import Told

RANK_IN_PATH = re.compile(
    r"[._-]?(?:(?:local|global|node)[_-]?)?(?:rank|workerlog)[._-]?(\d+)|(?<=/attempt_\d)/(\d+)(?=/)", re.IGNORECASE
)


def join_ranks(tellings: list[Told], launches: Partition) -> None:
    """Files whose paths differ only in a rank. The ranks must count up from 0: LoRA's rank8 and rank16 do not."""

    def rank(told: Told) -> int:
        found = RANK_IN_PATH.findall(told.source.location)
        return int("".join(found[-1])[:9]) if found else told["rank"] or 0

    def without_rank(told: Told) -> tuple[str, int, int | None]:
        place = RANK_IN_PATH.sub("", told.source.location)
        if told["rank"] is not None and place == told.source.location:
            place = re.sub(rf"(?<!\d)0*{told['rank']}(?=\D*$)", "", place)
        return place, told["ordinal"], told.source.gone_in

    for files in grouped(tellings, without_rank).values():
        ranks = sorted(map(rank, files)) if len(files) > 1 else []
        if ranks and ranks == list(range(len(ranks))):
            launches.join(*files)


def join_companions(tellings: list[Told], launches: Partition) -> None:
    """A tracker's files hold different series of one launch, until a training series starts again."""
    for files in grouped(tellings, lambda told: (told["key"] or told.group) if told["companion"] else None).values():
        launch: list[Told] = []
        first_times: dict[object, float | None] = {}
        trains = False
        for told in sorted(files, key=lambda told: told["first_timestamp"] or math.inf):
            repeated = [c for c in told.curves if first_times.get(c.name, c.first_timestamp) != c.first_timestamp]
            evaluates = all(curve.split in ("validation", "test") for curve in told.curves)
            if repeated and (not evaluates or (told["from_start"] and not trains)):
                launch, first_times, trains = [], {}, False
            launch.append(told)
            launches.join(launch[0], told)
            trains |= not evaluates
            first_times = {curve.name: curve.first_timestamp for curve in told.curves} | first_times


def join_owned(tellings: list[Told], launches: Partition) -> None:
    owners = grouped(tellings, lambda told: told["owns"])
    for told in tellings if owners else ():
        folder = told.folder
        while folder not in owners and folder != (parent := posixpath.dirname(folder)):
            folder = parent
        # A console log with several launches in it cannot be placed by its folder alone.
        if folder in owners and told["ordinal"] == 0:
            launches.join(owners[folder][0], told)


def join_incident_files(tellings: list[Told], launches: Partition) -> None:
    """A file with incidents only, as `job.err`, belongs to the last launch in `job.out` or in a file of its job."""

    def marks(told: Told) -> list[tuple[str, str]]:
        numbers = {*re.findall(r"(?<![\d.])\d{5,}(?:_\d+)?", told.stem), told["job_id"] or told.stem, told.stem}
        return [(told.folder, mark) for mark in sorted(numbers, key=lambda mark: (mark != told.stem, mark))]

    lonely = [told for told in tellings if not told.curves]
    folders = {told.folder for told in lonely}
    last_in_file = {told.source.source_id: told for told in tellings if told.curves and told.folder in folders}
    marked: dict[tuple[str, str], list[Told]] = {}
    for told in last_in_file.values():
        for mark in marks(told):
            marked.setdefault(mark, []).append(told)
    for told in lonely:
        owners = next((marked[mark] for mark in marks(told) if mark in marked), [])
        if owners and all(launches.together(owners[0], owner) for owner in owners):
            launches.join(owners[0], told)
    for streams in grouped(lonely, lambda told: (told.folder, told.stem, told.source.version)).values():
        launches.join(*streams)
