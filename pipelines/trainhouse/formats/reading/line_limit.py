"""Refuse a text with an overlong line, as soon as the line shows."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from trainhouse import limits
from trainhouse.errors import RejectedFile

MAX_CHARACTER_BYTES = 4


def within_line_limit(blocks: Callable[[], Iterable[str]]) -> Iterator[str]:
    """The same blocks. A line is measured in UTF-8, between line ends or carriage returns."""
    piece_chars = limits.MAX_LINE_BYTES // MAX_CHARACTER_BYTES  # so no line inside one piece can be too long
    line_bytes = 0
    for index, block in enumerate(blocks()):
        for start in range(0, len(block), piece_chars):
            piece = block[start : start + piece_chars]
            line_bytes += _size(piece[: piece.find("\n") + 1 or None].partition("\r")[0].removesuffix("\n"))
            if line_bytes > limits.MAX_LINE_BYTES:
                raise RejectedFile(
                    f"this line is longer than {limits.MAX_LINE_BYTES // limits.MIB} MiB, the limit for one line. "
                    "Remove it, or exclude the file in trainhouse.toml.",
                    1 + sum(text.count("\n") for text in islice(blocks(), index)) + block.count("\n", 0, start),
                )
            if last_start := max(piece.rfind("\n"), piece.rfind("\r")) + 1:
                line_bytes = _size(piece[last_start:])
        yield block


def _size(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode())
