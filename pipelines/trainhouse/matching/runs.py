"""From segments to runs, each a list of attempts."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from math import inf

from trainhouse.interpret.roles import PLAIN_ROLES
from trainhouse.interpret.splits import split_of_path
from trainhouse.matching.file_history import join_moved, join_rotated, without_rotations
from trainhouse.matching.launches import Launches
from trainhouse.matching.partition import Partition, grouped
from trainhouse.matching.paths import own_words
from trainhouse.matching.resumes import join_resumes, start_of, starts_mid_run
from trainhouse.matching.same_launch import (
    join_artifacts,
    join_incident_files,
    join_other_launches,
    join_owned,
    join_parts,
    join_ranks,
    join_streams,
)
from trainhouse.matching.same_place import join_lone_pairs, join_monitors, join_named_folders, join_same_place
from trainhouse.matching.same_values import Surroundings, join_same_values
from trainhouse.matching.segments import CurveSummary, StoredSegment
from trainhouse.records import DEVICE_ROLES
from trainhouse.vocabulary import clean_label

MEAN_NAME = re.compile(r"agg|aggregated?|mean|avg|averaged?")
TRAINERS_EVALUATION = "eval/runtime"  # Hugging Face's Trainer opens an event file for `evaluate` alone too


@dataclass(eq=False)
class Run:
    attempts: list[list[StoredSegment]]
    sidecars: list[StoredSegment] = field(default_factory=list)
    run_id: str = ""

    @cached_property
    def segments(self) -> list[StoredSegment]:
        return [segment for attempt in self.attempts for segment in attempt]

    @cached_property
    def main(self) -> StoredSegment:
        """The segment that the run is named after."""
        return self.attempts[0][0]


def match_runs(segments: list[StoredSegment], around: Surroundings) -> list[Run]:
    segments = [segment for segment in segments if not _is_an_empty_start(segment)]
    if len(segments) <= 1:
        return [Run([segments])] if segments and _is_a_training(segments) else []
    launches = Launches(segments)
    join_ranks(segments, launches)
    join_parts(segments, launches)
    join_owned(segments, launches)
    endings = join_same_values(segments, launches, around)
    join_artifacts(segments, launches)
    join_moved(segments, launches)
    join_other_launches(segments, launches)
    join_streams(segments, launches)
    join_same_place(segments, launches)
    join_lone_pairs(segments, launches)
    join_named_folders(segments, launches)
    join_monitors(segments, launches)
    join_incident_files(segments, launches)

    runs = Partition(segments)
    for launch in (*launches.sets(), *grouped(segments, lambda segment: segment["key"]).values()):
        runs.join(*launch)
    join_resumes(segments, launches, runs, placed=join_rotated(segments, launches, runs))
    for later, whole in endings:
        if not runs.together(later, whole):
            # A saved history tells all attempts at once; it stands for the first one unless that has its own log.
            if len(runs.members(later)) == len(launches.members(later)):
                launches.join(later, whole)
            runs.join(later, whole)

    launch_of = {segment: launch for launch in launches.sets() for segment in launch}
    return [
        Run(without_rotations(in_order(list({id(launch_of[one]): launch_of[one] for one in run}.values()))))
        for run in runs.sets()
        if _is_a_training(run)
    ]


def _is_an_empty_start(segment: StoredSegment) -> bool:
    """An event file with the first learning rate and no more."""
    quantities = {(curve.kind.quantity, curve.point_count) for curve in segment.curves}
    return segment.format == "tensorboard" and quantities == {("learning_rate", 1)}


def _is_a_training(run: list[StoredSegment]) -> bool:
    """Not a machine's samples alone, nor a script that only tested a saved model. A tracker's run may log no more."""
    curves = [curve for segment in run for curve in segment.curves]
    if {curve.role in DEVICE_ROLES for curve in curves} == {True}:
        return False
    if curves and (all(map(_is_a_saved_state, run)) or any(map(_is_a_mean_of_runs, run))):
        return False
    results = {curve.is_held_out for curve in curves if curve.kind.quantity not in (None, *PLAIN_ROLES)}
    is_evaluation = results == {True} and all(_is_a_closing_score(curve, one) for one in run for curve in one.curves)
    is_a_test = all(curve.kind.split == "test" for curve in curves if curve.kind.quantity)
    is_a_test |= any(curve.label == TRAINERS_EVALUATION for curve in curves)
    return not is_evaluation or any(s["key"] or (s["is_part"] and not is_a_test) or s.is_broken_off for s in run)


def _is_a_mean_of_runs(segment: StoredSegment) -> bool:
    """It is named so and nothing else, and gives the spread of what it measures."""
    labels = {clean_label(curve.label) for curve in segment.curves}
    has_spread = any(label.endswith("_std") and {label[:-4], f"{label[:-4]}_mean"} & labels for label in labels)
    return has_spread and any(
        MEAN_NAME.fullmatch(" ".join(own_words(name)))
        for name in (segment.stem, *segment.source.path.split("/")[-3:-1])
    )


def _is_a_saved_state(segment: StoredSegment) -> bool:
    """YAML with one epoch's figures describes a checkpoint, and with figures that nothing counts, several models."""
    is_counted = any(curve.point_count > 1 and any(curve.axes) for curve in segment.curves)
    return segment.source.location.endswith((".yaml", ".yml")) and not is_counted


def _is_a_closing_score(curve: CurveSummary, segment: StoredSegment) -> bool:
    """Also one of a late epoch alone, or one for each of some checkpoints in a file that is named for a test."""
    if curve.grain == "run" or (curve.first_epoch == curve.last_epoch not in (None, 0, 1)):
        return True
    if curve.point_count == 1 and curve.last_step == 0 and not (segment["planned_steps"] or segment["planned_epochs"]):
        return True  # of a model that was loaded, and that nothing was to train
    return not any(curve.axes) and split_of_path(segment.source.location) == "test"


def in_order(launches: list[list[StoredSegment]]) -> list[list[StoredSegment]]:
    """Attempts by time where all have one, else by their place in one file, else by where they start."""
    for launch in launches:
        launch.sort(key=_preference)
    if len(launches) == 1:
        return launches
    for format_ in sorted({segment.format for segment in launches[0]}):
        times = [
            [segment["first_timestamp"] or 0 for segment in launch if segment.format == format_] for launch in launches
        ]
        if all(found and min(found) > 0 for found in times):
            return [launches[index] for index in sorted(range(len(launches)), key=lambda index: min(times[index]))]
    file_starts: dict[str, tuple[bool, tuple[float, float]]] = {}
    for launch in sorted(launches, key=lambda launch: launch[0]["ordinal"]):
        file_starts.setdefault(launch[0].source.source_id, (starts_mid_run(launch), start_of(launch[0])))
    return sorted(
        launches,
        key=lambda launch: (file_starts[launch[0].source.source_id], launch[0].source.location, launch[0]["ordinal"]),
    )


def _preference(segment: StoredSegment) -> tuple[object, ...]:
    """The fullest segment first; of equals, the one that was there last, and is not a checkpoint or a deeper copy."""
    longest = max((curve.point_count for curve in segment.curves), default=0)
    source = segment.source
    return (
        -longest,
        source.is_inferred,
        -segment.point_count,
        -(source.gone_in or inf),
        source.location.count("/"),
        len(source.location),
    )
