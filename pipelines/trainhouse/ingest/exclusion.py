"""Hide what `exclude` names. The lake keeps it, so it returns when the glob is removed."""

from dataclasses import replace
from posixpath import dirname

import polars as pl

from trainhouse.ingest.moves import former_places, moved_roots
from trainhouse.ingest.update import EXCLUDED
from trainhouse.lake.catalog import Lake, source_frame
from trainhouse.lake.sources import Source
from trainhouse.matching.run_settings import settings_among, settings_tree
from trainhouse.settings.scope import SettingsTree


def shown_and_hidden(lake: Lake) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The sources as the warehouse sees them, where an excluded one has no reading; and the excluded as they are."""
    rows = lake.catalog("sources")
    now = settings_among(rows)
    if not now.has_exclusions:
        return rows, rows.clear()
    sources = lake.sources()
    left_behind = _vanished_with_logs(sources)
    present, moved = (
        {source.location for source in sources if source.is_present},
        _handed_over(sources) | moved_roots(sources),
    )

    def is_excluded(source: Source) -> bool:
        if source.root in moved:
            return now.excludes(f"{moved[source.root]}/{source.path}")
        return now.excludes(source.location) or (
            source.location not in present and left_behind.excludes(source.location)
        )

    hidden = {source.source_id: source for source in sources if source.reading_id and is_excluded(source)}
    if hidden:
        former = former_places(lake, sources, list(hidden.values()))
        hidden |= {source.source_id: source for source in sources if source.source_id in former}
    shown = [
        replace(source, reading_id=None, status="ignored", message=EXCLUDED, format=None, is_inferred=False)
        if source.source_id in hidden
        else source
        for source in sources
    ]
    return source_frame(shown), source_frame(hidden.values())


def _handed_over(sources: list[Source]) -> dict[str, str]:
    """Folders that went whole as files came to one with a settings file at the same path: enough to hide by."""
    here = {source.root for source in sources if source.is_present}
    arrivals = {(source.root, source.seen_in) for source in sources}
    settings = [source for source in sources if source.settings is not None]
    return {
        old.root: new.root
        for old in settings
        if old.root not in here
        for new in settings
        if new.is_present and new.path == old.path and (new.root, old.gone_in) in arrivals
    }


def _vanished_with_logs(sources: list[Source]) -> SettingsTree:
    """A folder that is deleted or unmounted whole keeps its globs."""
    return settings_tree(
        [
            replace(settings, gone_in=None)
            for settings in sources
            if settings.settings is not None and settings.gone_in
            if any(
                log.reading_id
                and log.gone_in == settings.gone_in
                and log.location.startswith(f"{dirname(settings.location)}/")
                for log in sources
            )
        ]
    )
