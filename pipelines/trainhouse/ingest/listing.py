"""List the files below a root. A listing that fails is an error, never an empty folder."""

import os
import posixpath
import stat
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from trainhouse.errors import TrainhouseError, UsageError
from trainhouse.lake.store import is_url, open_filesystem
from trainhouse.settings.parsing import FILE_NAME

SKIPPED_FOLDERS = frozenset(
    {".git", ".hg", ".svn", ".tox", ".mypy_cache", ".ruff_cache", "__pycache__", "node_modules", "site-packages"}
)
# A folder that holds one of these is a virtual environment or a warehouse.
FOLDER_MARKERS = frozenset({"pyvenv.cfg", "conda-meta", ".trainhouse"})


@dataclass(frozen=True, slots=True)
class ListedFile:
    location: str
    root: str
    size: int = 0
    stamp: str | None = None
    modified_at: float | None = None
    problem: str | None = None  # why it cannot be opened
    is_error: bool = False

    @property
    def path(self) -> str:
        return self.location[len(self.root) :].lstrip("/")


@dataclass
class Listing:
    files: dict[str, ListedFile] = field(default_factory=dict)
    covered: list[str] = field(default_factory=list)  # what is missing at or below these is gone
    unreadable: list[str] = field(default_factory=list)  # but of what is below these, nothing is known

    def shows_gone(self, location: str) -> bool:
        def within(places: list[str]) -> bool:
            return any(location == place or location.startswith(f"{place.rstrip('/')}/") for place in places)

        return location not in self.files and within(self.covered) and not within(self.unreadable)


def list_paths(paths: list[str], never_read: list[str]) -> Listing:
    """`never_read` are the warehouse's own folders."""
    listing = Listing()
    for path in paths:
        location = path.rstrip("/") if is_url(path) else Path(path).resolve().as_posix()
        if any(location == own or location.startswith(f"{own}/") for own in never_read):
            raise UsageError(f"{path} is inside the warehouse. Keep logs and --warehouse in different folders.")
        lister = _list_remote if is_url(path) else _list_local
        for file in lister(path, location, never_read, listing):
            listing.files.setdefault(file.location, file)
        listing.covered.append(location)
    return listing


def _list_local(given: str, location: str, never_read: list[str], listing: Listing) -> Iterator[ListedFile]:
    path = Path(location)
    if not path.is_dir():
        settings = path.with_name(FILE_NAME)
        listing.covered.append(settings.as_posix())
        yield from (_stat(file.as_posix(), path.parent.as_posix()) for file in (path, settings) if file.exists())
        return
    visited, folders = {location}, [location]
    links: list[str] = []
    # Links wait until the real folders are done, so that a file is known by its real place where it has one.
    while folders or links:
        if not folders:
            link = links.pop(0)
            target = os.path.realpath(link)
            is_loop = f"{location}/".startswith(f"{target.rstrip('/')}/")
            folders = [] if target in visited or is_loop else [link]
            continue
        folder = folders.pop()
        real = os.path.realpath(folder)
        if (real in visited and folder != location) or real in never_read:
            continue
        visited.add(real)
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except OSError as error:
            if folder == location:
                raise TrainhouseError(f"{given}: cannot list this folder: {error.strerror}.") from error
            listing.unreadable.append(folder)
            yield ListedFile(folder, location, problem=unreadable(error), is_error=True)
            continue
        if folder != location and any(entry.name in FOLDER_MARKERS for entry in entries):
            continue
        for entry in entries:
            if not (os.path.isdir(entry) if entry.is_symlink() else entry.is_dir()):  # noqa: PTH112
                yield _stat(entry.path, location)
            elif entry.name not in SKIPPED_FOLDERS:
                (links if entry.is_symlink() else folders).append(entry.path)


def unreadable(error: OSError) -> str:
    return f"it cannot be opened: {error.strerror or error}. Mend its permissions or its link, or exclude it."


def _stat(location: str, root: str) -> ListedFile:
    storable = location.encode("utf-8", "backslashreplace").decode()
    if storable != location:
        return ListedFile(storable, root, problem="its name is not valid UTF-8. Rename it.", is_error=True)
    try:
        status = os.stat(location)  # noqa: PTH116
    except OSError as error:
        return ListedFile(location, root, problem=unreadable(error), is_error=not isinstance(error, FileNotFoundError))
    if not stat.S_ISREG(status.st_mode):
        return ListedFile(location, root, problem="it is a pipe, socket or device, not a regular file.")
    return ListedFile(location, root, status.st_size, f"{status.st_mtime_ns}:{status.st_ctime_ns}", status.st_mtime)


def _list_remote(given: str, location: str, never_read: list[str], listing: Listing) -> Iterator[ListedFile]:
    filesystem = open_filesystem(location)
    try:
        is_file = filesystem.info(location)["type"] == "file"
        found: dict[str, dict[str, Any]] = filesystem.find(location, detail=True)
    except FileNotFoundError as error:
        raise UsageError(f"{given}: no such file or folder. Check the address and your credentials.") from error
    except Exception as error:  # each store has its own exceptions
        raise TrainhouseError(
            f"{given}: the listing failed ({error}). Nothing was changed.\nCheck the store and your credentials."
        ) from error
    base = filesystem._strip_protocol(location)
    root = posixpath.dirname(location) if is_file else location
    places = {location + name.removeprefix(base): info for name, info in found.items() if info["type"] == "file"}
    marked = [posixpath.dirname(place) for place in places if posixpath.basename(place) in FOLDER_MARKERS]
    skipped = tuple(f"{folder}/" for folder in (*never_read, *marked) if folder != location)
    for place, info in places.items():
        if not place.startswith(skipped) and SKIPPED_FOLDERS.isdisjoint(place.removeprefix(root).split("/")):
            marks = [str(info[key]) for key in ("ETag", "etag", "generation", "mtime", "created") if key in info]
            modified = info.get("LastModified")
            stamp = ":".join(marks) or filesystem.ukey(place)
            yield ListedFile(place, root, info["size"], stamp, modified.timestamp() if modified else None)
