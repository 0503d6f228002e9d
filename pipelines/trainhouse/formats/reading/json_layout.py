"""Where each value stands in a JSON text, which no parser reports. Found from its punctuation."""

import numpy as np
from numpy.typing import NDArray

from trainhouse.records import Floats

Places = NDArray[np.intp]
"""Values of a document, each as the number of the bracket or comma before it."""

ROOT = -1
_NESTING = np.zeros(256, np.int8)
_NESTING[list(b"[{")], _NESTING[list(b"]}")] = 1, -1
_IS_MARK = bytes(byte in b'[]{},"' for byte in range(256))


class Layout:
    def __init__(self, text: str) -> None:
        # Blanks go, so that a value begins right after its mark. Escapes go, so that every quote is a real one.
        spaced = text.encode().replace(b"\\\\", b"").replace(b'\\"', b"").translate(None, b" \t\r")
        line_ends = np.flatnonzero(np.frombuffer(spaced, np.uint8) == ord("\n"))
        line_starts = line_ends - np.arange(len(line_ends))
        packed = spaced.replace(b"\n", b"")
        offsets = np.flatnonzero(np.frombuffer(packed.translate(_IS_MARK), np.bool_))
        marks = np.frombuffer(packed, np.uint8)[offsets]
        is_quote = marks == ord('"')
        outside_text = ~(np.logical_xor.accumulate(is_quote) | is_quote)
        offsets, self._marks = offsets[outside_text], marks[outside_text]
        starts = np.append(offsets + 1, 0)  # the last is the root's
        self._lines = (np.searchsorted(line_starts, starts, side="right") + 1).astype(np.float64)
        nesting = _NESTING[self._marks]
        self._depths = np.cumsum(nesting, dtype=np.int32) + (nesting < 0)
        # Sorted by depth, a container's bracket and its commas stand side by side.
        self._by_depth = np.argsort(self._depths.astype(np.int16), kind="stable")
        self._rank = np.empty_like(self._by_depth)
        self._rank[self._by_depth] = np.arange(len(self._rank))

    @property
    def depth(self) -> int:
        return int(self._depths.max(initial=0))

    def children(self, containers: Places | int, index: Places | int) -> Places:
        """Item or member number `index` of each container."""
        return np.asarray(self._by_depth.take(self._rank.take(containers + 1, mode="clip") + index, mode="clip"))

    def lines(self, places: Places) -> Floats:
        return self._lines[places]

    def open_containers(self) -> list[tuple[bool, int]]:
        """For a text that stops early, from the outside in: is it a list, and how many of its children are whole?"""
        nesting = _NESTING[self._marks]
        containers = []
        for depth in range(1, int(nesting.sum()) + 1):
            bracket = np.flatnonzero((self._depths == depth) & (nesting > 0))[-1]
            whole = np.count_nonzero(self._depths[bracket + 1 :] == depth)
            last_is_closed = nesting[-1] < 0 and self._depths[-1] == depth + 1
            containers.append((bool(self._marks[bracket] == ord("[")), int(whole + last_is_closed)))
        return containers
