"""What the user's settings say about one run."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Any, NamedTuple

import polars as pl

from trainhouse.lake.catalog import sources_of
from trainhouse.lake.sources import Source
from trainhouse.matching.partition import Key
from trainhouse.matching.runs import Run
from trainhouse.matching.segments import StoredSegment
from trainhouse.redaction import redact_path
from trainhouse.settings.schema import RunEntry, Settings
from trainhouse.settings.scope import SettingsFile, SettingsTree, folder_fields, matches

Values = dict[str, Any]
HOURLY_RATES = ("usd_per_hour", "usd_per_accelerator_hour")
SHARED_SECTIONS = {"price", "exchange_rate", "budget", "check", "target"}  # only the models read these


class RunFile(NamedTuple):
    """All that the settings go by of a run's segment."""

    location: str
    stem: str
    name: str | None
    is_present: bool
    is_sidecar: bool
    has_moved: bool
    ordinal: int


def run_files(run: Run) -> list[RunFile]:
    here = set(where_they_are_now(parts := [*run.segments, *run.sidecars]))
    return [
        RunFile(s.source.location, s.stem, s["name"], s.source.is_present, s["is_sidecar"], s not in here, s["ordinal"])
        for s in parts
    ]


def settings_tree(sources: list[Source]) -> SettingsTree:
    return SettingsTree(
        SettingsFile(source.location, _parsed(source.settings), source.is_present)
        for source in sources
        if source.settings is not None
    )


def settings_among(sources: pl.DataFrame) -> SettingsTree:
    """As `settings_tree`, for rows of the catalog."""
    return settings_tree(sources_of(sources.drop_nulls("settings")))


@lru_cache(maxsize=4096)
def _parsed(settings: str) -> Settings:
    """Each stage of a build asks for them."""
    return Settings.model_validate_json(settings)


def runs_called(
    names: Mapping[Key, str], files: Mapping[Key, list[RunFile]], tree: SettingsTree
) -> dict[Key, set[str]]:
    """For each run, the `name`s of the settings that mean it. One that is no run's name is tried as parts of a path."""
    by_name = {name: run for run, name in names.items()}
    called = defaultdict(set)
    for wanted in tree.run_names:
        is_glob = bool(re.search(r"[*?[]", wanted))
        runs = {run for name, run in by_name.items() if fnmatchcase(name, wanted)} if is_glob else set()
        runs |= {by_name[wanted]} if wanted in by_name else set()
        if not runs:
            runs = {run for run in names if _has_path(files[run], wanted)}
            runs = runs if is_glob or len(runs) == 1 else set()
        for run in runs:
            called[run].add(wanted)
    return dict(called)


def _has_path(files: list[RunFile], wanted: str) -> bool:
    """`resnet/metrics` and `train#2`: these folders and this file, in order, and that launch of the file."""
    path, _, number = wanted.partition("#")
    for file in (file for file in files if not file.is_sidecar):
        parts = iter([*file.location.split("/"), file.stem, file.name or ""])
        if number in ("", "*", str(file.ordinal + 1)) and all(
            any(fnmatchcase(part, glob) for part in parts) for glob in path.split("/")
        ):
            return True
    return False


def is_meant(entry: RunEntry, paths: list[str], called: set[str]) -> bool:
    return (entry.name is None or entry.name in called) and any(matches(path, entry.match) for path in paths)


def settings_for(own: list[RunFile], called: set[str], tree: SettingsTree) -> tuple[Values, Values]:
    """The values that beat the log, and those that only fill its gaps."""
    paths: dict[int, list[str]] = {}
    files = {}
    for one in (one for one in own if not one.has_moved):
        for file, path in tree.above(one.location, one.is_present):
            files[id(file)] = file
            paths.setdefault(id(file), []).append(path)
    overrides: Values = {}
    weakest_first = sorted(files.values(), key=tree.strength)
    for file in weakest_first:
        settings, below = file.settings, paths[id(file)]
        if settings.folders:
            overrides |= folder_fields(settings.folders, redact_path(below[0]).rpartition("/")[0] + "/")
        for entry in settings.run:
            if is_meant(entry, below, called):
                _update(overrides, entry.model_dump(exclude_none=True, exclude={"match", "name", "same_run"}))
    return overrides, defaults_of(weakest_first)


def where_they_are_now(segments: list[StoredSegment]) -> list[StoredSegment]:
    """Without the old places of moved files, whose vanished settings would beat the ones the user can edit."""
    present = {(segment.stem, segment["opening_hash"]) for segment in segments if segment.source.is_present}
    return [
        segment
        for segment in segments
        if segment.source.is_present or (segment.stem, segment["opening_hash"]) not in present
    ]


def defaults_of(weakest_first: Iterable[SettingsFile]) -> Values:
    defaults: Values = {}
    for file in weakest_first:
        _update(defaults, file.settings.defaults.model_dump(exclude_none=True))
        if file.settings.use_file_times is not None:
            defaults["use_file_times"] = file.settings.use_file_times
    return defaults


def _update(values: Values, later: Values) -> None:
    """A later price replaces an earlier one, also when it is stated in the other unit. Tags add up."""
    if any(rate in later for rate in HOURLY_RATES):
        for rate in HOURLY_RATES:
            values.pop(rate, None)
    values |= later | ({"tags": [*values.get("tags", ()), *later["tags"]]} if "tags" in later else {})
