"""Find the formats, and give a file to the first that can read it."""

import importlib
import pkgutil
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.metadata import entry_points
from types import ModuleType

import numpy as np

from trainhouse import formats
from trainhouse.errors import TrainhouseError
from trainhouse.fingerprint import PLUGIN_GROUP
from trainhouse.formats.declared.reader import declared_format
from trainhouse.formats.declared.reader import shipped as declared
from trainhouse.formats.reading.annotate import annotate
from trainhouse.formats.reading.format import Format, Tier
from trainhouse.formats.reading.json_document import is_only_json
from trainhouse.formats.reading.logfile import LogFile
from trainhouse.formats.reading.writers import of_one_writer
from trainhouse.formats.text.documents import quotes_a_log
from trainhouse.interpret.scale import mark_outvoted_scale
from trainhouse.interpret.timestamps import drop_stray_times, split_at_pauses
from trainhouse.records import Reading


@cache
def all_formats() -> tuple[Format, ...]:
    """In the order they are asked: by tier, and within one, other packages' formats first."""
    coded = coded_formats().values()
    names = {format_.name for format_ in coded}
    as_data = [declared_format(versions) for name, versions in declared().items() if name not in names]
    return tuple(sorted([*plugged_in(), *coded, *as_data], key=lambda format_: format_.tier))


def coded_formats() -> dict[ModuleType, Format]:
    found = pkgutil.walk_packages(formats.__path__, f"{formats.__name__}.")
    modules = (importlib.import_module(module.name) for module in found)
    return {module: module.FORMAT for module in modules if hasattr(module, "FORMAT")}


def plugged_in() -> Iterator[Format]:
    for entry in entry_points(group=PLUGIN_GROUP):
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
        if format_.is_console and log.parsed(is_only_json):
            continue
        if format_.binary != log.is_text and format_.recognises(log) and (reading := _read(format_, log)):
            for segment in reading.segments:
                drop_stray_times(segment)
                for curve in segment.curves:
                    mark_outvoted_scale(curve)
            if format_.is_console:
                if format_.tier != Tier.DECLARED and quotes_a_log(log, reading.segments):
                    return None
                annotate(log.console, reading)
            reading.segments = [part for segment in reading.segments for part in split_at_pauses(segment)]
            reading.partial |= log.cut_short
            return format_, reading
    log.check_compression()
    return None


def _read(format_: Format, log: LogFile) -> Reading:
    return format_.read(log.with_console(of_one_writer(log.console, format_.progress)) if format_.progress else log)
