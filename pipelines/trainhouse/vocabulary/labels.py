"""Read a label's quantity and split from its words."""

import re
import tomllib
from dataclasses import dataclass
from functools import lru_cache
from importlib.resources import files
from typing import cast

from trainhouse.records import Split

WORDS = tomllib.loads(files(__package__).joinpath("words.toml").read_text("utf-8"))


@dataclass(frozen=True)
class Meaning:
    quantity: str | None
    """loss, accuracy, top5_accuracy, learning_rate, grad_norm, perplexity, error, score, or None."""
    split: Split | None
    higher_is_better: bool | None
    extra_words: int
    """Words that narrow the quantity, as `box` in `train/box_loss`. The plainest label is the main one."""


def clean_label(label: str) -> str:
    """A label as a lower-case name that needs no quoting."""
    return re.sub(r"[\W_]+", "_", label).strip("_").lower() or "value"


@lru_cache(maxsize=65536)
def understand(label: str) -> Meaning:
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", label)
    text = f" {clean_label(spaced).replace('_', ' ')} "
    split = quantity = None
    for name, words in WORDS["split"].items():
        text, found = _without(text, words)
        split = name if found else split
    if not _without(text, WORDS["other"]["cancels"])[1]:
        for name, entry in WORDS["quantity"].items():
            text, found = _without(text, entry["words"])
            quantity = quantity or (name if found else None)
    direction = WORDS["quantity"][quantity].get("higher_is_better") if quantity else None
    return Meaning(
        quantity, cast(Split | None, split), direction, len(_without(text, WORDS["other"]["filler"])[0].split())
    )


def _without(text: str, words: list[str]) -> tuple[str, bool]:
    rest = text
    for word in words:
        rest = rest.replace(f" {word} " if word.isascii() else word, " ")
    return rest, rest != text
