"""Find the formats, and give a file to the first that can read it."""

import importlib
import pkgutil
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.metadata import entry_points

import numpy as np

from trainhouse import formats
from trainhouse.errors import TrainhouseError
from trainhouse.formats.reading.annotate import annotate
from trainhouse.formats.reading.format import Format, Tier
from trainhouse.formats.reading.logfile import LogFile
from trainhouse.formats.reading.pauses import split_at_pauses
from trainhouse.formats.reading.writers import of_one_writer
from trainhouse.records import Reading

ENTRY_POINT_GROUP = "trainhouse.formats"


@cache
def all_formats() -> tuple[Format, ...]:
    """In the order they are asked: by tier, and within one, other packages' formats first."""
    modules = pkgutil.walk_packages(formats.__path__, f"{formats.__name__}.")
    shipped = [getattr(importlib.import_module(module.name), "FORMAT", None) for module in modules]
    return tuple(sorted([*plugged_in(), *filter(None, shipped)], key=lambda format_: format_.tier))


def plugged_in() -> Iterator[Format]:
    for entry in entry_points(group=ENTRY_POINT_GROUP):
        try:
            format_ = entry.load()
        except Exception as error:
            raise TrainhouseError(
                f"The reader plug-in {entry.value} failed to load ({error}). Upgrade or uninstall its package."
            ) from error
        if not isinstance(format_, Format):
            raise TrainhouseError(f"The reader plug-in {entry.value} is not a Format. Point it at the module's FORMAT.")
        yield format_


@np.errstate(all="ignore")  # a log may hold infinity anywhere, also as a counter
def read_log(log: LogFile, declared: Iterable[Format] = ()) -> tuple[Format, Reading] | None:
    """None when the file is no log. Raises `RejectedFile` for a log that cannot be read."""
    for format_ in (*declared, *all_formats()):
        if format_.binary != log.is_text and format_.recognises(log) and (reading := _read(format_, log)):
            if format_.console_text or format_.tier in (Tier.CONSOLE, Tier.INCIDENTS):
                annotate(log.console, reading)
            reading.tellings = [part for telling in reading.tellings for part in split_at_pauses(telling)]
            reading.partial |= log.cut_short
            return format_, reading
    log.check_compression()
    return None


def _read(format_: Format, log: LogFile) -> Reading:
    return format_.read(log.with_console(of_one_writer(log.console, format_.progress)) if format_.progress else log)
