"""Which files have moved. The lake holds such a file under its old path too, as one that is gone."""

import math
from collections import defaultdict
from dataclasses import replace
from posixpath import basename

import polars as pl

from trainhouse.lake.catalog import Lake, source_frame, sources_of
from trainhouse.lake.sources import Source


def moved_roots(sources: list[Source]) -> dict[str, str]:
    """Where each folder that is gone whole lies now, as a file with the same path and content shows."""
    here = {source.root for source in sources if source.is_present}
    read = [source for source in sources if source.content_hash]
    roots = {(source.path, source.content_hash): source.root for source in read if source.root in here}
    gone = (source for source in read if source.root not in here)
    return {source.root: root for source in gone if (root := roots.get((source.path, source.content_hash)))}


def former_places(lake: Lake, sources: list[Source], wanted: list[Source]) -> dict[str, Source]:
    """For each source that one of `wanted` moved from, by id, that one. It went in the build that saw it arrive."""
    first = lake.rows("segments", (source.reading_id for source in sources)).filter(ordinal=0, is_sidecar=False)
    openings = dict(first.select("reading_id", "opening_hash").rows())

    def signs(source: Source, build_id: int | None) -> list[object]:
        opening = openings.get(source.reading_id)
        return [(build_id, source.content_hash), *([(build_id, basename(source.location), opening)] if opening else [])]

    gone = defaultdict(list)
    for source in sources:
        for sign in signs(source, source.gone_in) if source.gone_in and source.reading_id else ():
            gone[sign].append(source)
    found: dict[str, Source] = {}
    trail = [(source, source) for source in wanted]
    while trail:
        later, last = trail.pop()
        for earlier in (source for sign in signs(later, later.seen_in) for source in gone.pop(sign, [])):
            found[earlier.source_id] = last
            trail.append((earlier, last))
    return found


def with_bills_moved(lake: Lake, rows: pl.DataFrame) -> pl.DataFrame:
    """The versions of a bill or export in all its places as versions of one file, so that a correction reaches them."""
    spending = lake.with_spend(rows)
    latest = rows.join(spending, on="location", how="semi").sort("location", "version").unique("location", keep="last")
    if not (left := sources_of(latest.drop_nulls("gone_in"))):
        return rows
    sources, bills = sources_of(rows), sources_of(spending)
    roots = moved_roots(sources)
    heirs = former_places(lake, bills, sorted(bills, key=lambda bill: (_went_in(bill), bill.location)))
    places = {old.location: heirs[old.source_id].location for old in left if old.source_id in heirs}
    places |= {old.location: f"{roots[old.root]}/{old.path}" for old in left if old.root in roots}
    versions = defaultdict(list)
    for source in sorted(sources, key=lambda source: (_went_in(source), source.seen_in, source.version)):
        versions[places.get(source.location, source.location)].append(source)
    moved = {
        source.source_id: replace(source, location=place, version=version)
        for place in places.values()
        for version, source in enumerate(versions[place], start=1)
    }
    return source_frame(moved.get(source.source_id, source) for source in sources)


def _went_in(source: Source) -> float:
    return source.gone_in or math.inf
