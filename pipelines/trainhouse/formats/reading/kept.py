"""What was parsed of a large log's chunks, kept on disk until it has grown. Losing any of it only costs time.

An entry is found by a hash of all that it was made from, so it is never out of date. It may quote the log, credentials
and all, so it is also scrambled with that hash: only who has the chunk can read it.
"""

from __future__ import annotations

import hashlib
import io
import pickle
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
import zstandard

Made = TypeVar("Made")
# All that an entry may be built from. Unpickling anything else could run code.
PACKAGES = ("trainhouse", "numpy", "polars")
BUILDERS = ("Cursor", "Calendar", "Template", "DataFrame", "Series", "ndarray", "dtype", "_frombuffer", "_reconstruct")


@dataclass(frozen=True)
class Kept:
    folder: Path
    key: bytes = b""
    used: set[Path] = field(default_factory=set)

    def under(self, *inputs: object) -> Kept:
        """For what also depends on these, whose `repr` must tell them apart."""
        return replace(self, key=hashlib.sha256(self.key + ascii(inputs).encode()).digest())

    def or_made(self, make: Callable[[], Made]) -> Made:
        path = self.folder / hashlib.sha256(self.key).hexdigest()[:32]
        self.used.add(path)
        with suppress(OSError, zstandard.ZstdError, pickle.UnpicklingError, EOFError):
            content = zstandard.decompress(self._scrambled(path.read_bytes()))
            return cast(Made, _Unpickler(io.BytesIO(content)).load())
        value = make()
        content = zstandard.ZstdCompressor(1, write_checksum=True).compress(pickle.dumps(value, protocol=5))
        with suppress(OSError):
            self.folder.mkdir(parents=True, exist_ok=True)
            path.write_bytes(self._scrambled(content))
        return value

    def drop_unused(self) -> None:
        with suppress(OSError):
            for path in set(self.folder.iterdir()) - self.used:
                path.unlink()

    def _scrambled(self, content: bytes) -> bytes:
        """Or unscrambled."""
        noise = hashlib.shake_128(self.key).digest(len(content))
        return (np.frombuffer(content, np.uint8) ^ np.frombuffer(noise, np.uint8)).tobytes()


def made(kept: Kept | None, parse: Callable[..., Made], rows: Callable[[], Any], *arguments: Any) -> Made:
    """`parse(rows(), *arguments)`, or what that gave before. `kept` stands for the rows, and its name for `parse`."""
    if not kept:
        return parse(rows(), *arguments)
    return kept.under(parse.__module__, parse.__qualname__, arguments).or_made(lambda: parse(rows(), *arguments))


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if module.partition(".")[0] not in PACKAGES or name not in BUILDERS:
            raise pickle.UnpicklingError(name)
        return super().find_class(module, name)
