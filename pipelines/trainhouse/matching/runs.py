"""From tellings to runs, each a list of attempts."""

from dataclasses import dataclass, field
from functools import cached_property

from trainhouse.matching.partition import Partition, grouped
from trainhouse.matching.resumes import join_resumes, start_of, starts_mid_run
from trainhouse.matching.same_launch import join_companions, join_incident_files, join_owned, join_ranks
from trainhouse.matching.same_values import join_same_start, same_end
from trainhouse.matching.tellings import Told


@dataclass(eq=False)
class Run:
    attempts: list[list[Told]]
    sidecars: list[Told] = field(default_factory=list)
    run_id: str = ""

    @cached_property
    def tellings(self) -> list[Told]:
        return [told for attempt in self.attempts for told in attempt]

    @cached_property
    def main(self) -> Told:
        """The telling that the run is named after."""
        return self.attempts[0][0]


def match_runs(tellings: list[Told]) -> list[Run]:
    launches = Partition(tellings)
    join_ranks(tellings, launches)
    join_companions(tellings, launches)
    join_owned(tellings, launches)
    join_same_start(tellings, launches)
    join_incident_files(tellings, launches)

    runs = Partition(tellings)
    for launch in (*launches.sets(), *grouped(tellings, lambda told: told["key"]).values()):
        runs.join(*launch)
    join_resumes(tellings, launches, runs)
    for one, other in same_end(tellings):
        if not runs.together(one, other):
            later, whole = sorted((one, other), key=lambda told: told["from_start"] is not False)
            # A saved history tells all attempts at once; it stands for the first one unless that has its own log.
            if len(runs.members(later)) == len(launches.members(later)):
                launches.join(later, whole)
            runs.join(one, other)

    launch_of = {told: launch for launch in launches.sets() for told in launch}
    return [
        Run(_in_order(list({id(launch_of[told]): launch_of[told] for told in run}.values()))) for run in runs.sets()
    ]


def _in_order(launches: list[list[Told]]) -> list[list[Told]]:
    """Attempts by time where all have one, else by their place in one file, else by where they start."""
    for launch in launches:
        launch.sort(key=_preference)
    if len(launches) == 1:
        return launches
    for format_ in sorted({told.format for told in launches[0]}):
        times = [[told["first_timestamp"] or 0 for told in launch if told.format == format_] for launch in launches]
        if all(found and min(found) > 0 for found in times):
            return [launches[index] for index in sorted(range(len(launches)), key=lambda index: min(times[index]))]
    file_starts: dict[str, tuple[bool, tuple[float, float]]] = {}
    for launch in sorted(launches, key=lambda launch: launch[0]["ordinal"]):
        file_starts.setdefault(launch[0].source.source_id, (starts_mid_run(launch), start_of(launch[0])))
    return sorted(
        launches,
        key=lambda launch: (file_starts[launch[0].source.source_id], launch[0].source.location, launch[0]["ordinal"]),
    )


def _preference(told: Told) -> tuple[object, ...]:
    """The fullest telling first; of equals, one that still exists and is not a checkpoint or a deeper copy."""
    longest = max((curve.point_count for curve in told.curves), default=0)
    source = told.source
    return (
        -longest,
        source.is_inferred,
        -told.point_count,
        not source.is_present,
        source.location.count("/"),
        len(source.location),
    )
