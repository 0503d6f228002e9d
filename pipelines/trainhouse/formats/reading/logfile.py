"""One input file, as readers see it: decompressed, decoded, and within the limits."""

from __future__ import annotations

import bz2
import codecs
import copy
import gzip
import io
import lzma
import posixpath
import re
import zlib
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import dropwhile, islice
from pathlib import Path
from typing import IO, Any, TypeVar, cast

import webencodings
import zstandard

from trainhouse import limits
from trainhouse.errors import RejectedFile
from trainhouse.formats.reading.console_text import Console
from trainhouse.formats.reading.holes import HOLE, HOLES, without_holes
from trainhouse.formats.reading.kept import Kept
from trainhouse.formats.reading.line_limit import within_line_limit

CONTROL = re.compile(r"[\x00-\x07\x0e-\x1a]")
HEAD_BYTES = 64 * 1024
BLOCK_BYTES = 4 * limits.MIB
DECOMPRESSORS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": lambda stored: gzip.GzipFile(fileobj=stored),
    b"BZh": bz2.BZ2File,
    b"\xfd7zXZ\x00": lzma.LZMAFile,
    b"\x28\xb5\x2f\xfd": lambda stored: zstandard.ZstdDecompressor().stream_reader(stored, read_across_frames=True),
}
COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz", ".zst")
Parsed = TypeVar("Parsed")


class LogFile:
    """`location` is absolute or a URL, with `/`. It places a file among its neighbours and never decides a format."""

    def __init__(self, location: str, size: int, open_stored: Callable[[], IO[bytes]]) -> None:
        self.location = location
        self.size = size
        self.cut_short = False  # a compressed stream that ends early
        self.open_stored = open_stored
        self.expanded_bytes = 0  # the most that a pass has decompressed
        self.kept: Kept | None = None  # where what is parsed of its console outlasts the build
        self._parsed: dict[Callable[[LogFile], Any], Any] = {}

    @classmethod
    def from_path(cls, path: Path) -> LogFile:
        return cls(path.absolute().as_posix(), path.stat().st_size, lambda: path.open("rb"))

    @classmethod
    def from_bytes(cls, content: bytes, location: str = "/logs/file") -> LogFile:
        return cls(location, len(content), lambda: io.BytesIO(content))

    @property
    def folder(self) -> str:
        return posixpath.dirname(self.location)

    @property
    def name(self) -> str:
        return posixpath.basename(self.location)

    @property
    def is_document(self) -> bool:
        """By its name, something that a person wrote for others to read."""
        return self.name.lower().endswith((".md", ".markdown", ".rst", ".tex"))

    def blocks(self, block_bytes: int = BLOCK_BYTES) -> Iterator[bytes]:
        """The decompressed content, a block at a time. Text comes without the NULs that a crash leaves in it."""
        is_all_read = len(self._raw_head) == self.size < HEAD_BYTES
        blocks = iter([self._raw_head]) if is_all_read else self.raw_blocks(block_bytes)
        return without_holes(blocks) if self.is_text and not self._is_utf16 else blocks

    def raw_blocks(self, block_bytes: int = BLOCK_BYTES) -> Iterator[bytes]:
        if self.size > limits.MAX_FILE_BYTES:
            raise _too_large(limits.MAX_FILE_BYTES)
        with self.open_stored() as stored:
            magic = stored.read(6)
            stored.seek(0)
            decompress = next((opener for start, opener in DECOMPRESSORS.items() if magic.startswith(start)), None)
            if decompress:
                yield from self._decompressed(stored, decompress(stored), block_bytes)
                return
            # Stop at the listed size: a job may be writing, and every pass must see the same bytes.
            left = self.size
            while block := stored.read(min(block_bytes, left)):
                left -= len(block)
                yield block

    def _decompressed(self, stored: IO[bytes], stream: io.BufferedIOBase, block_bytes: int) -> Iterator[bytes]:
        total, block = 0, bytearray()
        try:
            while piece := stream.read1(min(block_bytes, limits.MIB)):
                total += len(piece)
                self.expanded_bytes = max(self.expanded_bytes, total)
                if total > limits.MAX_FILE_BYTES:
                    raise _too_large(limits.MAX_FILE_BYTES)
                if total > limits.FREE_EXPANSION_BYTES and total > limits.MAX_COMPRESSION_RATIO * stored.tell():
                    raise RejectedFile(
                        f"it expands more than {limits.MAX_COMPRESSION_RATIO} times, the limit for a compressed log. "
                        "If it is a log, decompress it."
                    )
                block += piece
                if len(block) >= block_bytes:
                    yield bytes(block)
                    block.clear()
        except EOFError as error:
            if not total:
                raise _damaged("it ends before any content") from error
            self.cut_short = True
        except (OSError, zlib.error, lzma.LZMAError, zstandard.ZstdError) as error:
            raise _damaged(str(error)) from error
        yield bytes(block)

    @cached_property
    def _raw_head(self) -> bytes:
        return next(self.raw_blocks(HEAD_BYTES), b"")[:HEAD_BYTES]

    @property
    def _is_utf16(self) -> bool:
        return self._raw_head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))

    @cached_property
    def head(self) -> bytes:
        """The first 64 KiB."""
        if b"\0" not in self._raw_head or self._is_utf16 or not self.is_text:
            return self._raw_head
        head = b""
        for block in self.blocks(HEAD_BYTES):
            if len(head := head + block) >= HEAD_BYTES:
                break
        return head[:HEAD_BYTES]

    @cached_property
    def head_text(self) -> str:
        return cast(str, webencodings.decode(self.head, "utf-8")[0])

    @cached_property
    def is_text(self) -> bool:
        """Holes and stray bytes occur in real logs; a tenth of stray bytes, or a NUL at the start, does not.

        Words in another encoding are stray bytes too, but come with no control characters.
        """
        start = self._after_leading_hole() if self._raw_head.startswith(HOLE) else self._raw_head
        if (self._raw_head and not start) or (b"\0" in start[:16].strip(b"\0") and not self._is_utf16):
            return False
        text = webencodings.decode(start, "utf-8")[0]
        text = HOLES.sub("", text) if "\0" * len(HOLE) in text else text
        strays = text.count("\0") + (text.count("\ufffd") if "\ufffd" in text and CONTROL.search(text) else 0)
        return not self.is_tar and "\0" not in text.strip("\0")[:16] and strays <= len(text) / 10

    def _after_leading_hole(self) -> bytes:
        """A log that is emptied under its writer goes on at its old offset."""
        zeros = bytes(HEAD_BYTES)
        blocks = islice(self.raw_blocks(HEAD_BYTES), limits.MAX_DOCUMENT_BYTES // HEAD_BYTES)
        return b"".join(islice(dropwhile(zeros.startswith, blocks), 2)).lstrip(b"\0")

    @property
    def is_tar(self) -> bool:
        return self._raw_head[257:263] in (b"ustar\0", b"ustar ") and b"\0" in self._raw_head[:257]

    def text_blocks(self) -> Iterator[str]:
        """UTF-8, or what a byte order mark says."""
        return cast(Iterator[str], webencodings.iter_decode(self.blocks(), "utf-8")[0])

    def content(self) -> bytes:
        """The whole file, for formats that cannot be read in pieces."""
        if self.size > limits.MAX_DOCUMENT_BYTES:
            raise _too_large(limits.MAX_DOCUMENT_BYTES)
        blocks, total = [], 0
        for block in self.blocks(max(self.size, HEAD_BYTES)):
            total += len(block)
            if total > limits.MAX_DOCUMENT_BYTES:
                raise _too_large(limits.MAX_DOCUMENT_BYTES)
            blocks.append(block)
        return b"".join(blocks)

    def text(self) -> str:
        text = cast(str, webencodings.decode(self.content(), "utf-8")[0])
        is_one_line = text.find("\n") in (-1, len(text) - 1)  # as dumped JSON is; the document's limit holds for it
        return text if is_one_line else next(within_line_limit(lambda: [text]))

    @cached_property
    def console(self) -> Console:
        return Console(self.text_blocks, self.kept)

    def with_console(self, console: Console) -> LogFile:
        """The same file, showing other rows."""
        view = copy.copy(self)
        view.console = console
        return view

    def check_compression(self) -> None:
        """Reject a binary file that is named as compressed and does not begin so."""
        if self.name.lower().endswith(COMPRESSED_SUFFIXES) and not self.is_text:
            with self.open_stored() as stored:
                if not stored.read(6).startswith(tuple(DECOMPRESSORS)):
                    raise _damaged("its header is not that of a compressed file")

    def parsed(self, parse: Callable[[LogFile], Parsed]) -> Parsed:
        """`parse(self)`, computed once however many formats ask."""
        if parse not in self._parsed:
            self._parsed[parse] = parse(self)
        return cast(Parsed, self._parsed[parse])


def _damaged(cause: str) -> RejectedFile:
    return RejectedFile(f"the compressed data is damaged ({cause}). Compress the original again.")


def _too_large(limit: int) -> RejectedFile:
    return RejectedFile(
        f"it holds more than {limit // limits.GIB} GiB, the limit for such a file. "
        "Split it, or exclude it in trainhouse.toml."
    )
