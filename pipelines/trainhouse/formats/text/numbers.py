"""Part lines into their numbers and the text around them, in a few passes over all their bytes.

A regular expression that finds every number takes three times as long.
"""

import re
from functools import lru_cache

import numpy as np
import polars as pl
from numpy.typing import NDArray

from trainhouse.formats.reading.byte_pieces import pieces
from trainhouse.records import Floats

MARK = "\x01"
"""Stands for each number in a line's shape."""
PADDING = pl.Series([""] * 4)  # so that a look to either side of a number stays inside the bytes
BLOCK_BYTES = 1_200_000  # the arrays for more would each get fresh memory from the system
IS_WORD = np.array([chr(byte).isalnum() or byte == ord("_") for byte in range(128)] + [False] * 128)
# `nan` and `inf` as values, and not as words, as in `number of nan iterations`.
NOT_FINITE = r"(?:(?<![\w\x01])-)?(?<![\w\x01])(?:(?<!of )|(?!... ))(?:nan|NaN|NAN|Nan|inf|Inf)(?![\w\x01])"
ANY_NUMBER = re.compile(f"{MARK}|{NOT_FINITE}", re.ASCII)
Places = NDArray[np.intp]


def shapes_and_numbers(text: pl.Series) -> tuple[pl.Series, Floats]:
    """Each line with MARK for its finite numbers, and all these in order."""
    if len(text) > 1 and text.str.len_bytes().sum() > BLOCK_BYTES:
        shapes, numbers = zip(*map(shapes_and_numbers, (text[: len(text) // 2], text[len(text) // 2 :])), strict=True)
        return pl.concat(shapes), np.concatenate(numbers)
    content = pl.concat([PADDING, text, PADDING]).str.join("\n").cast(pl.Binary).item()
    data = np.frombuffer(content.replace(MARK.encode(), b" "), np.uint8)
    starts, ends = _finite(data)
    # A minus after a letter or digit is a hyphen, as in `top-1` and `2024-01-31`.
    signed = np.flatnonzero(((before := data.take(starts - 1)) == ord("-")) | (before == ord("+")))
    starts[signed] -= ~IS_WORD[data[starts[signed] - 2]]
    found, between = pieces(data, starts, ends)
    lines = pl.first().cast(pl.String).str.join(MARK).str.split("\n").explode()
    padded = between.to_frame().select_seq(lines).to_series()
    return padded[len(PADDING) : -len(PADDING)], found.cast(pl.String).cast(pl.Float64, strict=False).to_numpy()


def with_not_finite(shape: str, finite: Floats) -> tuple[str, list[Floats]]:
    """`finite` has a row for each mark. Looking for the words once in a shape is far cheaper than in every line."""
    if "nan" not in (lower := shape.lower()) and "inf" not in lower:
        return shape, list(finite)
    marked = iter(finite)
    shape, found = _with_words_marked(shape)
    numbers = [next(marked) if n == MARK else np.full(finite.shape[1], float(n)) for n in found]
    return shape, numbers


@lru_cache(maxsize=256)
def _with_words_marked(shape: str) -> tuple[str, list[str]]:
    return ANY_NUMBER.sub(MARK, shape), ANY_NUMBER.findall(shape)


def _finite(data: NDArray[np.uint8]) -> tuple[Places, Places]:
    """Runs of digits, joined across one decimal point and one exponent."""
    is_digit = data - ord("0") < 10
    edges = np.flatnonzero(is_digit[1:] != is_digit[:-1])
    edges += 1
    starts, ends = edges[::2], edges[1::2]
    if not len(starts):
        return starts, ends
    gaps, joints = starts[1:] - ends[:-1], data.take(ends[:-1])
    is_point, is_exponent = (gaps == 1) & (joints == ord(".")), (gaps <= 2) & (joints | 32 == ord("e"))
    marked = np.flatnonzero(is_exponent)
    signs = data[starts[marked + 1] - 1]
    is_exponent[marked] = (gaps[marked] == 1) | (signs == ord("-")) | (signs == ord("+"))
    is_point[1:] &= ~(is_point[:-1] | is_exponent[:-1])
    is_exponent[1:] &= ~is_exponent[:-1]
    is_apart = np.concatenate([[True], ~(is_point | is_exponent), [True]])
    starts, ends = starts.compress(is_apart[:-1]), ends.compress(is_apart[1:])
    after_point = np.flatnonzero(data.take(starts - 1) == ord("."))
    before = data[starts[after_point] - 2]
    starts[after_point] -= ~IS_WORD[before] & (before != ord("."))
    return starts, ends
