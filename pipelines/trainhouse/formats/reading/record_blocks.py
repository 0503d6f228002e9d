"""The records of a long file of JSON lines. As Python objects they would take ten times its size."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import zstandard
from pydantic_core import from_json

from trainhouse.formats.reading.kept import Kept, Made, made

Record = dict[str, Any]


def packed(lines: list[str]) -> bytes:
    """A block, of lines that each hold a record."""
    block = zstandard.compress(f"[{','.join(lines)}]".encode(), 1)
    return bytes(memoryview(block))  # a copy, since the original still takes the room of the whole text


class RecordBlocks(Sequence[Record]):
    """They are held as compressed text, and parsed a block at a time. Go through them with `by_block`."""

    def __init__(self) -> None:
        self.blocks: list[tuple[bytes, Kept | None]] = []
        self.starts = [0]
        self._latest: tuple[int, list[Record]] = (-1, [])

    def add(self, block: bytes, count: int, kept: Kept | None) -> None:
        self.blocks.append((block, kept))
        self.starts.append(self.starts[-1] + count)

    def records(self, number: int) -> list[Record]:
        """Of one block."""
        if self._latest[0] != number:
            self._latest = number, from_json(zstandard.decompress(self.blocks[number][0]))
        return self._latest[1]

    def __len__(self) -> int:
        return self.starts[-1]

    def __getitem__(self, which: Any) -> Any:
        index = range(len(self))[which]
        if isinstance(index, range):
            return [self[one] for one in index]
        number = bisect_right(self.starts, index) - 1
        return self.records(number)[index - self.starts[number]]

    def __iter__(self) -> Iterator[Record]:
        return (record for number in range(len(self.blocks)) for record in self.records(number))


def by_block(rows: Sequence[Record], take: Callable[..., Made], *arguments: Any, first: int = 0) -> Iterator[Made]:
    """`take(records, *arguments)` of the rows from `first` on, as `made` gives it. A list is one block."""
    if not isinstance(rows, RecordBlocks):
        yield take(rows[first:], *arguments)
        return
    for number, (_, kept) in enumerate(rows.blocks):
        if (start := max(0, first - rows.starts[number])) < rows.starts[number + 1] - rows.starts[number]:
            yield made(kept and kept.under(start), take, lambda: rows.records(number)[start:], *arguments)  # noqa: B023
