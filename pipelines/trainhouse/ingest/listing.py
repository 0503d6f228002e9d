"""List the files below a root. A listing that fails is an error, never an empty folder."""

import os
import posixpath
import stat
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

from trainhouse.errors import TrainhouseError, UsageError
from trainhouse.lake.store import OBJECT_STORES, as_os_errors, is_url, location_of, open_filesystem
from trainhouse.settings import FILE_NAME

SKIPPED_FOLDERS = frozenset(
    {".git", ".hg", ".svn", ".tox", ".mypy_cache", ".ruff_cache", "__pycache__", "node_modules", "site-packages"}
)
# A folder that holds one of these is a virtual environment or a warehouse.
FOLDER_MARKERS = frozenset({"pyvenv.cfg", "conda-meta", ".trainhouse"})
# What the stores call the things that change with a file's content.
CHANGE_MARKS = ("ETag", "etag", "generation", "mtime", "created")
NAME = attrgetter("name")


class ListedFile(NamedTuple):
    location: str
    root: str
    size: int = 0
    stamp: str | None = None
    modified_at: float | None = None
    problem: str | None = None  # why it cannot be opened
    is_error: bool = False
    archive: str | None = None

    @property
    def path(self) -> str:
        return self.location[len(self.root) :].lstrip("/")


@dataclass
class Listing:
    files: dict[str, ListedFile] = field(default_factory=dict)
    covered: set[str] = field(default_factory=set)  # what is missing at or below these is gone
    unreadable: set[str] = field(default_factory=set)  # but of what is below these, nothing is known

    def shows_gone(self, location: str) -> bool:
        return location not in self.files and _within(location, self.covered) and not _within(location, self.unreadable)


def _within(location: str, places: Collection[str]) -> bool:
    while location and location not in places:
        location = location.rpartition("/")[0]
    return bool(location) or "/" in places


def list_paths(paths: list[str], never_read: list[str]) -> Listing:
    """`never_read` are the warehouse's own folders."""
    listing = Listing()
    for path in paths:
        location = location_of(path)
        if _within(location, never_read):
            raise UsageError(f"{path} is inside the warehouse. Keep logs and --warehouse in different folders.")
        lister = _list_remote if is_url(location) else _list_local
        for file in lister(path, location, never_read, listing):
            listing.files.setdefault(file.location, file)
        listing.covered.add(location)
    return listing


def _list_local(given: str, location: str, never_read: list[str], listing: Listing) -> Iterator[ListedFile]:
    path = Path(location)
    if not path.is_dir():
        settings = path.with_name(FILE_NAME)
        listing.covered.add(settings.as_posix())
        yield from (_stat(file.as_posix(), path.parent.as_posix()) for file in (path, settings) if file.exists())
        return
    visited, folders = {location}, [(location, location)]  # each with its real path
    links: list[str] = []
    own_folders = tuple(f"{folder.rstrip('/')}/" for folder in never_read)
    # Links wait until the real folders are done, so that a file is known by its real place where it has one.
    while folders or links:
        if not folders:
            link = links.pop(0)
            target = os.path.realpath(link)
            is_loop = f"{location}/".startswith(f"{target.rstrip('/')}/")
            folders = [] if target in visited or is_loop else [(link, target)]
            continue
        folder, real = folders.pop()
        if (real in visited and folder != location) or f"{real}/".startswith(own_folders):
            continue
        visited.add(real)
        try:
            entries = sorted(os.scandir(folder), key=NAME)
        except OSError as error:
            if folder == location:
                raise TrainhouseError(f"{given}: cannot list this folder: {error.strerror}.") from error
            listing.unreadable.add(folder)
            yield ListedFile(folder, location, problem=unreadable(error), is_error=True)
            continue
        if folder != location and not FOLDER_MARKERS.isdisjoint(map(NAME, entries)):
            continue
        for entry in entries:
            if not (os.path.isdir(entry) if entry.is_symlink() else entry.is_dir()):  # noqa: PTH112
                yield _stat(entry.path, location)
            elif entry.name in SKIPPED_FOLDERS:
                continue
            elif entry.is_symlink():
                links.append(entry.path)
            else:
                folders.append((entry.path, f"{real.rstrip('/')}/{entry.name}"))


def unreadable(error: OSError) -> str:
    return f"it cannot be opened: {error.strerror or error}. Mend its permissions or its link, or exclude it."


def _stat(location: str, root: str) -> ListedFile:
    if not location.isascii() and (storable := location.encode("utf-8", "backslashreplace").decode()) != location:
        return ListedFile(storable, root, problem="its name is not valid UTF-8. Rename it.", is_error=True)
    try:
        status = os.stat(location)  # noqa: PTH116
    except OSError as error:
        return ListedFile(location, root, problem=unreadable(error), is_error=not isinstance(error, FileNotFoundError))
    if not stat.S_ISREG(status.st_mode):
        return ListedFile(location, root, problem="it is a pipe, socket or device, not a regular file.")
    return ListedFile(location, root, status.st_size, f"{status.st_mtime_ns}:{status.st_ctime_ns}", status.st_mtime)


def _list_remote(given: str, location: str, never_read: list[str], listing: Listing) -> Iterator[ListedFile]:
    try:
        with as_os_errors():
            filesystem = open_filesystem(location)
            root, found = _remote_files(filesystem, location, listing)
    except FileNotFoundError:
        raise UsageError(f"{given}: no such file or folder. Check the address and your credentials.") from None
    except OSError as error:
        raise TrainhouseError(
            f"{given}: the listing failed ({error}). The last warehouse stays.\nCheck the store and your credentials."
        ) from None
    marked = {
        place.partition(f"/{mark}")[0] for place in found for mark in FOLDER_MARKERS if f"/{mark}/" in f"{place}/"
    }
    skipped = {*never_read, *(folder for folder in marked if len(folder) > len(root))}
    for place, info in found.items():
        if not _within(place, skipped) and SKIPPED_FOLDERS.isdisjoint(place.removeprefix(root).split("/")):
            stamp = ":".join(str(info[key]) for key in CHANGE_MARKS if key in info) or filesystem.ukey(place)
            modified = info.get("LastModified", info.get("mtime"))
            seconds = modified.timestamp() if isinstance(modified, datetime) else None
            yield ListedFile(place, root, info["size"], stamp, seconds)


def _remote_files(filesystem: Any, location: str, listing: Listing) -> tuple[str, dict[str, dict[str, Any]]]:
    """The root, and the store's description of each file by its URL."""
    info = filesystem.info(location)
    if info["type"] == "file":
        root, found = posixpath.dirname(location), {location: info}
        listing.covered.add(settings := f"{root}/{FILE_NAME}")
        with suppress(FileNotFoundError):
            found[settings] = filesystem.info(settings)
        return root, found
    base = filesystem._strip_protocol(location)
    is_flat = location.startswith(OBJECT_STORES)
    entries = filesystem.find(location, detail=True).values() if is_flat else _walk(filesystem, base)
    # A key that ends in a slash is a console's stand-in for a folder.
    files = (entry for entry in entries if entry["type"] == "file" and not entry["name"].endswith("/"))
    return location, {location + entry["name"].removeprefix(base): entry for entry in files}


def _walk(filesystem: Any, folder: str) -> Iterator[dict[str, Any]]:
    """fsspec's own walk passes over a folder that fails to list, which would look like deleted logs."""
    for entry in filesystem.ls(folder, detail=True):
        if entry["type"] != "directory":
            yield entry
        elif entry["name"].rstrip("/") != folder.rstrip("/"):
            yield from _walk(filesystem, entry["name"])
