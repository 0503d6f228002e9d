"""Keep the catalog's versions of each file: growth updates a version, other content starts a new one.

What was once read is never lost: a new reading takes the place of the last only if it holds all of it.
"""

from bisect import bisect_left
from collections import defaultdict
from enum import Enum, auto
from posixpath import dirname

from trainhouse.ingest.holdings import Holdings, holds_less, is_saved_again, load_holdings
from trainhouse.ingest.listing import ListedFile
from trainhouse.ingest.requests import Outcome, Request
from trainhouse.ingest.summaries import Row
from trainhouse.lake.catalog import Lake
from trainhouse.lake.sources import Source, short_id
from trainhouse.matching.configurations import is_configuration

Results = list[tuple[Request, Outcome]]


class Fate(Enum):
    """Of a file's last reading."""

    REPLACED = auto()
    STANDS = auto()  # and the new one is dropped
    OLD_VERSION = auto()  # and the new one is the next version


class Versions:
    def __init__(self, lake: Lake, build_id: int) -> None:
        self._lake = lake
        self.build_id = build_id
        self.all = lake.sources()
        self.latest = {source.location: source for source in self.all}

    def current(self, file: ListedFile) -> Source:
        """The file's latest version, marked present."""
        source = self.latest.get(file.location) or self._add(file, 1)
        source.gone_in, source.archive = None, file.archive
        if len(file.root) < len(source.root):  # as a fresh build of the wider folder would have it
            source.root, source.path = file.root, file.path
        return source

    def members(self) -> dict[str, dict[str, Source]]:
        """By archive, then by location."""
        members: dict[str, dict[str, Source]] = defaultdict(dict)
        for source in self.latest.values():
            if source.archive:
                members[source.archive][source.location] = source
        return members

    def mark_gone(self, gone: list[Source]) -> None:
        for source in gone:
            source.gone_in = self.build_id
        for source in gone:
            if source.settings is not None and self._went_alone(source):
                source.settings = None

    def _went_alone(self, settings: Source) -> bool:
        """Settings that vanish with their logs still hold for them. Deleted alone, they must not revive later."""
        folder = f"{dirname(settings.location)}/"
        return all(source.is_present for source in self.all if source.reading_id and source.location.startswith(folder))

    def _add(self, file: ListedFile, version: int) -> Source:
        source = Source(short_id(file.location, version), file.location, file.root, file.path, version, self.build_id)
        self.all.append(source)
        self.latest[file.location] = source
        return source

    def record(self, results: Results) -> list[Source]:
        """The sources that got a new reading."""
        fates = self._fates(results)
        arrived = []
        for request, outcome in results:
            file, fate = request.file, fates.get(request.file.location)
            if fate == Fate.OLD_VERSION:
                earlier = self.latest[file.location]
                earlier.gone_in = earlier.gone_in or self.build_id
                self._add(file, earlier.version + 1).forgotten = earlier.forgotten
            source = self.current(file)
            if outcome.try_again and source.reading_id:
                # What was read before still stands; only its latest state is unknown.
                source.status, source.message, source.stamp, source.reader = "partial", outcome.message, None, None
                continue
            source.stamp = None if outcome.try_again else file.stamp
            if outcome.is_unchanged:
                continue
            if source.content_hash != outcome.content_hash:
                source.changed_in = self.build_id
            source.size, source.content_hash = file.size, outcome.content_hash
            source.modified_at = file.modified_at
            source.reader = request.reader_of(source.format if fate == Fate.STANDS else outcome.format)
            if fate == Fate.STANDS:
                cause = outcome.message or "no training metrics were found in it."
                source.status, source.message = "partial", f"what was read from it earlier stands. This time, {cause}"
                continue
            if outcome.reading_id and (not source.reading_id or (source.forgotten and not outcome.extends_earlier)):
                source.seen_in = self.build_id
            for name in ("status", "message", "format", "is_inferred", "reading_id", "trimmed_opening", "settings"):
                setattr(source, name, getattr(outcome, name))
            if outcome.reading_id:
                source.forgotten = source.forgotten if outcome.extends_earlier else []
                arrived.append(source)
        return arrived

    def _fates(self, results: Results) -> dict[str, Fate]:
        """By location, for each file that had a reading and was read again."""
        again = [
            (source, request, outcome)
            for request, outcome in results
            if (source := self.latest.get(request.file.location)) and source.reading_id
            if not (outcome.try_again or outcome.is_unchanged)
        ]
        if not again:
            return {}
        readings = [(source.reading_id, outcome.reading_id) for source, _, outcome in again]
        compared = [pair for pair, one in zip(readings, again, strict=True) if not _is_correction(*one)]
        held = load_holdings(self._lake, *({i for pair in pairs for i in pair if i} for pairs in (readings, compared)))
        fates = {
            source.location: _fate(source, request, outcome, held[source.reading_id], held[outcome.reading_id])
            for source, request, outcome in again
        }
        sidecars = [
            (source, held[source.reading_id].sidecars)
            for source, _, outcome in again
            if not outcome.extends_earlier and held[source.reading_id].sidecars
        ]
        changed = {s.source_id: fates[s.location] for s, _, outcome in again if s.content_hash != outcome.content_hash}
        return fates | dict.fromkeys(self._still_needed(sidecars, changed) if sidecars else (), Fate.OLD_VERSION)

    def _still_needed(self, rewritten: list[tuple[Source, list[Row]]], changed: dict[str, Fate]) -> list[str]:
        """The sidecars whose old content may be the last word on a run: one that is gone, or has stopped growing.

        A configuration is that also for a run that goes on, and the results of a finished run may be its only trace.
        """
        segments = self._lake.rows("segments", (source.reading_id for source in self.all))
        with_runs = set(segments.filter(is_sidecar=False)["reading_id"])
        logs = sorted((s for s in self.all if s.reading_id in with_runs), key=lambda source: source.location)

        def below(folder: str) -> list[Source]:
            start, end = (bisect_left(logs, folder + after, key=lambda log: log.location) for after in "/0")
            return logs[start:end]  # "0" sorts right after "/"

        def needs(log: Source, sidecar: Source) -> bool:
            if log.gone_in:
                return sidecar.seen_in < log.gone_in
            if is_configuration(sidecar):
                return True
            if log.source_id in changed:
                return changed[log.source_id] == Fate.OLD_VERSION
            return sidecar.seen_in <= log.last_changed_in

        return [
            source.location
            for source, rows in rewritten
            if any(row["status"] == "finished" and row["curves"] and not row["key"] for row in rows)
            or any(needs(log, source) for row in rows for log in below(row["group"] or dirname(source.location)))
        ]


def _is_correction(source: Source, request: Request, outcome: Outcome) -> bool:
    """Other code or patterns read the same bytes, and may rightly find less in them."""
    is_other_reader = source.reader not in (None, request.reader) or source.size == request.file.size
    return outcome.extends_earlier and is_other_reader and not (source.trimmed_opening and not outcome.trimmed_opening)


def _fate(source: Source, request: Request, outcome: Outcome, old: Holdings, new: Holdings) -> Fate:
    if not outcome.extends_earlier:
        is_lost = old.spend_rows or (old.segments and not is_saved_again(old, new))
        return Fate.OLD_VERSION if is_lost else Fate.REPLACED
    is_correction = _is_correction(source, request, outcome)
    if not outcome.reading_id or (old.has_figures and not new.has_figures and not (is_correction and new.sidecars)):
        return Fate.STANDS
    return Fate.OLD_VERSION if not is_correction and holds_less(old, new, source.is_inferred) else Fate.REPLACED
