"""Put files in place so that a crash leaves the old content or the new, never a part."""

import os
from pathlib import Path


def sync(path: Path) -> None:
    """Flush a file, or a folder's entries, to disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def move_into_place(finished: Path, target: Path) -> None:
    sync(finished)
    finished.replace(target)
    sync(target.parent)


def write_durably(target: Path, content: bytes) -> None:
    draft = target.with_name(f"{target.name}.tmp")
    draft.write_bytes(content)
    move_into_place(draft, target)
