"""Which code decides how a file is read, so that an upgrade reads again only the files that it can affect.

A file goes to the first format that finds something in it. So its reading depends on that format's own modules, on
those of the formats asked before it, and on the code that all share.
"""

import inspect
import re
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path

from trainhouse.fingerprint import PACKAGE, fingerprint, source_files
from trainhouse.formats.reading.format import Format
from trainhouse.formats.registry import all_formats, coded_formats, plugged_in
from trainhouse.hardware.machines import listed_instances
from trainhouse.lake.sources import short_id

ReaderVersions = Mapping[str | None, str]
"""By a format's name. That of None covers all code, and holds for a file that no format has."""

READING_CODE = ("formats", "interpret", "vocabulary", "hardware", "settings", "ingest", "lake", "records")
IMPORT = re.compile(r"from trainhouse\.(formats[\w.]*) import (\([^)]*|.*)")


@cache
def reader_versions() -> ReaderVersions:
    # Of the lists of prices and peaks, readers see only what each instance type holds.
    code = {path for path in source_files(PACKAGE / name for name in READING_CODE) if path.suffix != ".csv"}
    own = {format_: _with_imports([Path(inspect.getfile(module))]) for module, format_ in coded_formats().items()}
    not_shared = set().union(*own.values())
    shared = _with_imports(code - not_shared) | {PACKAGE / "limits.py", PACKAGE / "redaction.py"}
    own |= {format_: _plugin_code(format_) for format_ in plugged_in()}
    # Binary files and text are offered to different formats.
    so_far = dict.fromkeys((True, False), short_id(fingerprint(sorted(shared)), listed_instances()))
    versions: dict[str | None, str] = {}
    for format_ in all_formats():
        its_own = fingerprint(sorted(own.get(format_, set()) - shared))
        so_far[format_.binary] = short_id(so_far[format_.binary], format_.name, its_own)
        versions[format_.name] = short_id(versions.get(format_.name), so_far[format_.binary])
    return versions | {None: short_id(so_far)}


def reader_fingerprint() -> str:
    """Of all the code that reads logs."""
    return reader_versions()[None]


def _plugin_code(format_: Format) -> set[Path]:
    source = inspect.getsourcefile(format_.read) if inspect.isroutine(format_.read) else None
    return _with_imports([Path(source)]) if source and Path(source).is_file() else set()


def _with_imports(paths: Iterable[Path]) -> set[Path]:
    """These files, and the modules of `formats` that they import, however indirectly."""
    found = new = set(paths)
    while new := {imported for path in new for imported in _imports(path)} - found:
        found = found | new
    return found


@cache
def _imports(path: Path) -> list[Path]:
    imports = IMPORT.findall(path.read_text("utf-8", "replace")) if path.suffix == ".py" else []
    return [file for module, names in imports for file in _files_of(module, names)]


@cache
def _files_of(module: str, names: str) -> list[Path]:
    place = PACKAGE.joinpath(*module.split("."))
    modules = [place / name for name in ("__init__", *re.findall(r"\w+", names))] if place.is_dir() else [place]
    return [file for one in modules if (file := one.with_suffix(".py")).exists()]
