"""Notice that the code changed, so that an upgrade re-derives what it affects."""

import os
from collections.abc import Iterable
from importlib.resources import files
from pathlib import Path

import xxhash

PACKAGE = Path(__file__).parent
SQL_FOLDER = Path(str(files("trainhouse.sql")))
PLUGIN_GROUP = "trainhouse.formats"  # the entry points of other packages' readers


def source_files(places: Iterable[Path]) -> list[Path]:
    """The code and data in these files and folders."""
    paths = (path for place in places for path in (_files_below(place) if place.is_dir() else [str(place)]))
    return [Path(path) for path in paths if path.endswith((".py", ".sql", ".yaml", ".toml", ".csv"))]


def _files_below(place: Path) -> list[str]:
    """As text, since `rglob` takes five times as long."""
    return sorted(f"{folder}/{name}" for folder, _, names in os.walk(place) for name in names)


def fingerprint(places: Iterable[Path]) -> str:
    digest = xxhash.xxh3_64()
    for path in source_files(places):
        digest.update(path.read_bytes())
    return digest.hexdigest()
