"""Cut a label into words, and look each up in words.toml."""

import re
import tomllib
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from importlib.resources import files
from typing import NamedTuple

LONGEST_PHRASE = 4
LONGEST_GLUED = 40
UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"  # scripts whose words are found inside a run of letters
PIECE = re.compile(rf"[{UNSPACED}]+|\d+|[^\W\d_{UNSPACED}]+")
CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
SHORT_GLUED_WORDS = ("lr", "tr", "te")


class Word(NamedTuple):
    text: str
    group: str | None = None
    kind: str | None = None


def _without_accents(text: str) -> str:
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text)))


def entries() -> Iterator[Word]:
    groups = tomllib.loads(files(__package__).joinpath("words.toml").read_text("utf-8"))
    for group, kinds in groups.items():
        for kind, listed in kinds.items():
            yield from (Word(_without_accents(word).replace("_", ""), group, kind) for word in listed.split())


LEXICON = {word.text: word for word in entries()}
BEGINNINGS = {text[:end].lower() for text in LEXICON for end in range(len(text))}
UNSPACED_WORD = re.compile(
    "(" + "|".join(sorted((word for word in LEXICON if re.match(f"[{UNSPACED}]", word)), key=len, reverse=True)) + ")"
)


@lru_cache(maxsize=65536)
def words(label: str) -> tuple[Word, ...]:
    """In order. The longest known phrase wins; an unknown word has no group."""
    pieces = [piece for run in PIECE.findall(_without_accents(label)) for piece in _pieces(run)]
    found, start = [], 0
    while start < len(pieces):
        longest = LONGEST_PHRASE if pieces[start].lower() in BEGINNINGS else 1
        for end in range(min(len(pieces), start + longest), start, -1):
            phrase = "".join(pieces[start:end])
            is_false_plural = end - start > 1 and pieces[end - 1] == "s"  # `time (s)` is not `times`
            are_two_letters = end - start == len(phrase) == 2 and phrase.isascii() and phrase.isalpha()  # `V / A`
            if (
                word := None
                if is_false_plural or are_two_letters
                else LEXICON.get(phrase) or LEXICON.get(phrase.lower())
            ):
                break
        found.append(word or Word(phrase.lower()))
        start = end
    return tuple(found)


@lru_cache(maxsize=65536)
def kinds(label: str, group: str) -> list[str]:
    """The kinds of one group that a label names, in order: `kinds("best val", "mark") == ["best"]`."""
    return [word.kind for word in words(label) if word.group == group and word.kind]


def words_of(*groups: str) -> list[str]:
    """Every word of these groups or kinds, a phrase without its spaces."""
    return [word.text for word in LEXICON.values() if word.group in groups or word.kind in groups]


@lru_cache(maxsize=65536)
def _pieces(run: str) -> list[str]:
    if run.lower() in LEXICON:
        return [run]
    if re.match(f"[{UNSPACED}]", run):
        return [piece for piece in UNSPACED_WORD.split(run) if piece]
    humps = CAMEL_HUMP.split(run)
    return [piece for hump in humps for piece in _unglued(hump.lower()) or _before_a_metric(hump.lower()) or [hump]]


@lru_cache(maxsize=4096)
def _unglued(run: str) -> tuple[str, ...]:
    """`trainloss` as its words, or nothing unless all are known."""
    if run in LEXICON:
        return (run,)
    for cut in range(len(run) - 2, 1, -1) if len(run) <= LONGEST_GLUED else ():
        head, tail = run[:cut], run[cut:]
        if _may_be_glued(head) and (rest := _unglued(tail)) and all(map(_may_be_glued, rest)):
            return (head, *rest)
    return ()


def _before_a_metric(run: str) -> tuple[str, ...]:
    """`focalloss` and `lfwacc`. A shorter front, as in `vloss` or `gloss`, may be a split or make another word."""
    found = re.fullmatch(r"([a-z]{3,})(loss|acc|accuracy)", run)
    return found.groups() if found else ()


def _may_be_glued(word: str) -> bool:
    return word in LEXICON and (len(word) > 2 or word in SHORT_GLUED_WORDS)
