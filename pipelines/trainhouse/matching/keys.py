"""What ties a file to the others that a rule may join it with. Files that nothing ties are never matched together.

So a rule that reaches out of a file's folder needs a key here. A key too many only costs time.
"""

from collections.abc import Iterator

import polars as pl
import xxhash

from trainhouse.lake.schema import columns
from trainhouse.matching.configurations import home_folders
from trainhouse.matching.file_history import opening_sought, openings_held
from trainhouse.matching.paths import LAUNCH_FOLDER, folders_above
from trainhouse.matching.places import folders_meant, folders_over_tracker, place_of
from trainhouse.matching.same_launch import without_rank
from trainhouse.matching.same_place import MONITOR
from trainhouse.matching.segments import StoredSegment
from trainhouse.matching.stated_settings import checkpoint_folders
from trainhouse.settings.scope import SettingsTree, matches

Key = tuple[object, ...]
KEYS = {
    "state": pl.UInt64,
    # A key ties all files that hold or seek it, once one seeks it.
    **columns(pl.List(pl.UInt64), "held sought"),
    # Its logs, where a log's checkpoints are one, and the folders above each; see `same_values.Crowds`.
    "logs": pl.List(pl.Struct({"log": pl.UInt64, "folders": pl.List(pl.UInt64)})),
}


def keys_row(segments: list[StoredSegment], tree: SettingsTree) -> dict[str, object]:
    """Of one version of one file."""
    logs = [
        {
            "log": hashed((one.group, one.stem, one["ordinal"], one.format)),
            "folders": list(map(hashed, folders_above(one.group, one.source.root))),
        }
        for one in segments
        if one.sketched and not one["is_sidecar"]
    ]
    return {
        "held": list({hashed(key) for segment in segments for key in _held(segment)}),
        "sought": list({hashed(key) for segment in segments for key in _sought(segment, tree)}),
        "logs": logs,
    }


def hashed(key: Key | str) -> int:
    return xxhash.xxh3_64_intdigest(ascii(key).encode())


def _held(segment: StoredSegment) -> Iterator[Key]:
    if not segment["is_sidecar"]:
        yield from (("below", folder) for folder in folders_above(segment.folder, root=""))
        yield from (("home", folder) for folder in home_folders(segment))
        yield from (("over tracker", folder) for folder in folders_over_tracker(segment))
        yield from (("opening", opening) for opening in openings_held(segment))
        yield "launches", LAUNCH_FOLDER.sub("", segment.group)


def _sought(segment: StoredSegment, tree: SettingsTree) -> Iterator[Key]:
    source = segment.source
    yield "file", source.location
    yield from _stated(segment, tree)
    if segment["key"]:
        yield "key", segment["key"]
    if segment["is_sidecar"]:
        if not segment["key"]:
            yield "below" if segment["recursive"] else "home", segment["group"]
        return
    yield from (("folder", folder) for folder in (segment.folder, segment.group))
    yield "ranks", without_rank(segment)
    yield "content", source.content_hash
    if segment.curves:
        yield "place", place_of(segment, undated=True)
        yield "over tracker", segment.folder
    if not segment["from_start"]:
        yield "launches", LAUNCH_FOLDER.sub("", segment.group)
    if segment["from_start"] is False:
        yield from (("launches", folder) for folder in checkpoint_folders(segment))
    if segment["owns"]:
        yield "below", segment["owns"]
    if segment.format == MONITOR:
        yield "below", segment.folder
    if segment["log_folder"]:
        yield from (("below", folder) for folder in folders_meant(segment))
    if opening := opening_sought(segment):
        yield "opening", opening


def _stated(segment: StoredSegment, tree: SettingsTree) -> Iterator[Key]:
    """Which run bears a name depends on all runs, so a `same_run` that goes by a name ties them all."""
    if tree.joins_by_name:
        yield ("all",)
    for file, path in tree.above(segment.source.location, segment.source.is_present):
        yield from (
            ("same_run", run.same_run) for run in file.settings.run if run.same_run and matches(path, run.match)
        )
