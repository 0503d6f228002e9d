"""Deal the lake's files into groups that are matched each on its own, so that a change costs only its own group.

Files are tied by their keys, and by curves that prove alike. Keys, verdicts and groups are each known by a hash of all
that they were made from: what an earlier build made under that hash still holds, and nothing else is ever used.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from trainhouse.lake.catalog import Lake, sources_of
from trainhouse.lake.schema import frame_of
from trainhouse.matching.agreement import FEWEST_DECIMALS
from trainhouse.matching.keys import KEYS, hashed, keys_row
from trainhouse.matching.lookalikes import lookalikes
from trainhouse.matching.partition import grouped
from trainhouse.matching.paths import folders_above
from trainhouse.matching.run_settings import SHARED_SECTIONS, settings_among
from trainhouse.matching.same_values import Crowds, Surroundings, crowd_digits, may_be_alike
from trainhouse.matching.segments import StoredSegment, load_segments

VERDICTS = {"pair": pl.UInt64, "is_alike": pl.Boolean}
BYTES_PER_FILE = 40_000  # as Python's objects, with a few curves


@dataclass(frozen=True)
class Group:
    state: int
    segments: list[StoredSegment]
    surroundings: Surroundings


class Groups:
    """`keys` and `verdicts` are worth keeping for the next build."""

    def __init__(
        self,
        lake: Lake,
        sources: pl.DataFrame,
        memory_bytes: int,
        keys: pl.DataFrame | None = None,
        verdicts: pl.DataFrame | None = None,
    ) -> None:
        self._lake = lake
        self._at_once = max(memory_bytes // BYTES_PER_FILE, 2)
        self._loaded: Mapping[int, list[StoredSegment]] = {}
        self.tree = settings_among(sources)
        self._sources, self._segments = _numbered(lake, sources)
        settings = [(f.location, f.is_present, f.settings.model_dump(exclude=SHARED_SECTIONS)) for f in self.tree.files]
        files = self._sources.select("file", state=pl.struct("state", pl.lit(hashed((settings,)), pl.UInt64)).hash())
        self.keys = self._keys(files, pl.DataFrame(schema=KEYS) if keys is None else keys)
        keys = files.join(self.keys, on="state")
        ties = _ties(keys)
        self.verdicts, self._pairs = self._judged(ties, pl.DataFrame(schema=VERDICTS) if verdicts is None else verdicts)
        ties = np.concatenate([ties, self._pairs.select("file", "other_file").to_numpy()])
        self._files = files.with_columns(group=_components(len(files), ties))
        folders = self._folders(keys)
        self._crowds: dict[tuple[int, str], int] = {
            (folder, format_): digits
            for folder, format_, digits in folders.select("folder", "format", "digits").unique().rows()
        }
        self._states = self._group_states(folders)

    @property
    def states(self) -> pl.Series:
        return self._states["state"]

    def batches(self, done: Collection[int] = ()) -> Iterator[list[Group]]:
        """The groups whose states are not among `done`, as many at a time as fit in memory."""
        due = self._states.filter(~pl.col("state").is_in(pl.Series(done, dtype=pl.UInt64).implode()))
        due = due.join(self._files.group_by("group").agg("file"), on="group").sort("group")
        sizes = pl.col("file").list.len()
        for batch in due.with_columns(batch=(sizes.cum_sum() - sizes) // self._at_once).partition_by("batch"):
            wanted = batch["file"].explode()
            loaded, pairs = self._load(wanted), defaultdict(list)
            for file, other_file, ours, theirs in self._pairs.filter(pl.col("file").is_in(wanted.implode())).rows():
                pairs[file].append((loaded[file][ours], loaded[other_file][theirs]))
            groups = []
            for state, files in batch.select("state", "file").rows():
                segments = [segment for file in files for segment in loaded[file]]
                alike = [pair for file in files for pair in pairs.get(file, ())]
                groups.append(Group(state, segments, Surroundings(alike, self._crowds_around(segments))))
            yield groups

    def _load(self, files: pl.Series) -> Mapping[int, list[StoredSegment]]:
        """Each file's segments. A small lake is loaded once for all steps."""
        kept = {file: self._loaded[file] for file in files.unique() if file in self._loaded}
        if len(missing := self._sources[[file for file in files.unique() if file not in kept]]):
            self._loaded = self._loaded if len(self._loaded) + len(missing) <= self._at_once else kept
            numbers = dict(missing.select("reading_id", "file").rows())
            segments = load_segments(self._lake, sources_of(missing))
            self._loaded = {**self._loaded, **grouped(segments, lambda one: numbers[one["reading_id"]])}
        return self._loaded

    def _keys(self, files: pl.DataFrame, known: pl.DataFrame) -> pl.DataFrame:
        keys = [known.join(files, on="state", how="semi")]
        for batch in files.join(known, on="state", how="anti", maintain_order="left").iter_slices(self._at_once):
            loaded = self._load(batch["file"])
            rows = (keys_row(loaded[file], self.tree) | {"state": state} for file, state in batch.rows())
            keys.append(frame_of(rows, KEYS))
        return pl.concat(keys)

    def _judged(self, ties: NDArray[np.int64], known: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The verdicts on lookalikes that no key ties, and the pairs to put before the rules."""
        is_result = (pl.col("grain") == "run") & (pl.col("point_count") == 1) & (pl.col("decimals") > FEWEST_DECIMALS)
        curves = self._lake.scan("curves", self._sources["reading_id"]).filter(
            is_result | (pl.col("sketch").list.len() > 0)
        )
        logs = self._segments.lazy().select("segment_id", "segment", "format", "from_start")
        curves = curves.select("segment_id", "curve_id", "split", "point_count", "last_value", "sketch")
        pairs = lookalikes(curves.join(logs, on="segment_id").collect())
        places = self._segments.select("file", "place", "state")
        one, other = places[pairs["one"]], places[pairs["other"]].select(pl.all().name.prefix("other_"))
        tied = pl.Series(_components(len(self._sources), ties))
        pairs = one.hstack(other).with_columns(
            pair=pl.struct("state", "place", "other_state", "other_place").hash(),
            is_tied=tied[one["file"]] == tied[other["other_file"]],
        )
        apart = pairs.filter(is_tied=False)
        verdicts = [known.join(apart, on="pair", how="semi")]
        # By blocks of files, so that a file is loaded a few times and not for each of its pairs.
        block = pl.col("file", "other_file") // (self._at_once // 2)
        due = apart.join(known, on="pair", how="anti").with_columns(block=pl.struct(block))
        for batch in due.sort("block").partition_by("block"):
            loaded = self._load(pl.concat([batch["file"], batch["other_file"]]))
            is_alike = [
                may_be_alike(loaded[file][ours], loaded[other_file][theirs])
                for file, ours, other_file, theirs in batch.select("file", "place", "other_file", "other_place").rows()
            ]
            verdicts.append(batch.select("pair", is_alike=pl.Series(is_alike)))
        judged = pl.concat(verdicts)
        wanted = pairs.filter(pl.col("is_tied") | pl.col("pair").is_in(judged.filter("is_alike")["pair"].implode()))
        return judged, wanted.select("file", "other_file", "place", "other_place")

    def _folders(self, keys: pl.DataFrame) -> pl.DataFrame:
        """For each file, the crowded folders that it lies in."""
        logs = keys.select("file", "logs").explode("logs").drop_nulls().unnest("logs")
        logs = logs.with_columns(format=self._sources["format"][logs["file"]]).rename({"folders": "folder"})
        counts = logs.sort("file").unique("log", keep="last").explode("folder").group_by("folder", "format").len()
        crowds = counts.select("folder", "format", digits=crowd_digits(pl.col("len"))).filter(pl.col("digits") > 0)
        shared = self._files.filter(pl.col("group").is_duplicated()).select("file")
        return logs.join(shared, on="file").select("file", "folder").explode("folder").join(crowds, on="folder")

    def _crowds_around(self, segments: list[StoredSegment]) -> Crowds:
        if len(segments) == 1:
            return Counter()
        folders = {folder for one in segments for folder in folders_above(one.group, one.source.root)}
        places = ((folder, format_) for folder in folders for format_ in {one.format for one in segments})
        return Counter({place: self._crowds.get((hashed(place[0]), place[1]), 0) for place in places})

    def _group_states(self, folders: pl.DataFrame) -> pl.DataFrame:
        """Of a group's files, pairs and crowds."""
        states, groups = self._files["state"], self._files["group"]
        pairs = self._pairs.with_columns(other_file=states[self._pairs["other_file"]])
        parts = pl.concat(
            rows.select(group=groups[rows["file"]], state=rows.with_columns(file=states[rows["file"]]).hash_rows())
            for rows in (self._files.select("file"), pairs, folders)
        )
        return parts.unique().group_by("group").agg(pl.col("state").bitwise_xor())


def _numbered(lake: Lake, sources: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The sources that hold segments and those segments, each numbered in the order of `load_segments`."""
    sources = sources.drop_nulls("reading_id").sort("location", "version")
    sources = sources.with_columns(state=sources.drop("stamp").hash_rows())
    segments = (
        lake.scan("segments", sources["reading_id"])
        .select("reading_id", "segment_id", "ordinal", "from_start")
        .join(sources.lazy().select("reading_id", "forgotten", "format", "state"), on="reading_id")
        .filter(~pl.col("forgotten").list.contains(pl.col("ordinal")))
        .collect()
    )
    sources = sources.join(segments, on="reading_id", how="semi", maintain_order="left").with_row_index("file")
    segments = segments.join(sources.select("reading_id", "file"), on="reading_id").sort("file", "ordinal")
    segments = segments.with_row_index("segment")
    return sources, segments.with_columns(place=pl.col("segment") - pl.col("segment").min().over("file"))


def _ties(keys: pl.DataFrame) -> NDArray[np.int64]:
    """Pairs of files: each with the first that seeks one of its keys."""
    sought, held = (keys.select("file", key=name).explode("key").drop_nulls() for name in ("sought", "held"))
    seekers = sought.group_by("key").agg(seeker=pl.col("file").min())
    ties = pl.concat([sought, held]).join(seekers, on="key").filter(pl.col("file") != pl.col("seeker"))
    return ties.select("file", "seeker").to_numpy().astype(np.int64)


def _components(count: int, ties: NDArray[np.int64]) -> NDArray[np.int64]:
    """For each of so many nodes, the lowest that it is tied to. Importing SciPy for this would slow every build."""
    lowest = np.arange(count)
    while (apart := np.ptp(ends := lowest[ties], axis=1) > 0).any():
        np.minimum.at(lowest, ends[apart].max(axis=1), ends[apart].min(axis=1))
        while (lowest != (further := lowest[lowest])).any():
            lowest = further
    return lowest
