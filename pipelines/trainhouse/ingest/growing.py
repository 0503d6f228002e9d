"""Which logs have their parsed chunks kept, and for how long: the large ones, until they have rested for a week."""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import polars as pl

from trainhouse import limits
from trainhouse.formats.reading.kept import Kept
from trainhouse.ingest.listing import ListedFile
from trainhouse.lake.sources import short_id

SMALLEST_KEPT_BYTES = 32 * limits.MIB  # parsed in half a second
KEPT_SECONDS = 7 * 86400


@contextmanager
def kept_chunks(folder: Path | None, file: ListedFile, code: str) -> Iterator[Kept | None]:
    """For one reading of the file, by this version of the readers."""
    if not folder or file.size < SMALLEST_KEPT_BYTES or (file.modified_at or 0) < time.time() - KEPT_SECONDS:
        yield None
        return
    kept = Kept(folder / short_id(file.location)).under(code, pl.__version__, np.__version__)
    yield kept
    if kept.used:
        kept.drop_unused()
        with suppress(OSError):
            os.utime(kept.folder)


def drop_rested(folder: Path) -> None:
    with suppress(OSError):
        for of_one_log in folder.iterdir():
            if of_one_log.stat().st_mtime < time.time() - KEPT_SECONDS:
                shutil.rmtree(of_one_log)


def drop_kept(folder: Path | None, location: str) -> None:
    if folder:
        shutil.rmtree(folder / short_id(location), ignore_errors=True)
