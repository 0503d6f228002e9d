"""Read a label's quantity and split from its words."""

import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Literal, cast

from trainhouse.records import Split
from trainhouse.vocabulary.lexicon import LEXICON, Word, kinds, words

QUANTITIES = tuple(dict.fromkeys(word.kind for word in LEXICON.values() if word.group == "quantity"))
HIGHER_IS_BETTER = {
    **dict.fromkeys(("accuracy", "top5_accuracy", "top_k_accuracy", "score"), True),
    **dict.fromkeys(("loss", "perplexity", "error"), False),
}
SETS = ("set", "dataset")
PLAIN_MARKS = ("filler", "total", "average")
Counter = Literal["epoch", "step", "run"]


@dataclass(frozen=True)
class Meaning:
    quantity: str | None
    """A kind under `[quantity]` in words.toml: loss, accuracy, top5_accuracy, learning_rate, error, score, ..."""
    split: Split | None
    higher_is_better: bool | None
    extra_words: int
    """Words that narrow the quantity, as `box` in `train/box_loss`. The plainest label is the main one."""
    is_best: bool = False
    """The best value so far, as `best_acc`. It has a direction but no quantity."""


@lru_cache(maxsize=65536)
def clean_label(label: str) -> str:
    """A label as a lower-case name that needs no quoting."""
    return re.sub(r"[\W_]+", "_", label).strip("_").lower() or "value"


@lru_cache(maxsize=65536)
def understand(label: str) -> Meaning:
    marks = kinds(label, "mark")
    quantity = None if "cancels" in marks or set(kinds(label, "time")) - {"elapsed"} else _quantity(label)
    # `min` is a unit too, but not beside a quantity.
    is_best = "best" in marks or (quantity is not None and any(word.text == "min" for word in words(label)))
    extra_words = sum(not _is_plain(word, quantity) for word in words(label))
    direction = HIGHER_IS_BETTER.get(quantity or "")
    return Meaning(None if is_best else quantity, split_of(label), direction, extra_words, is_best)


@lru_cache(maxsize=65536)
def split_of(text: str) -> Split | None:
    """The last split that a text names."""
    named = kinds(text, "split")
    of_a_set = [word.kind for word, after in pairwise(words(text)) if word.group == "split" and after.text in SETS]
    if len(of_a_set) == 1 and words(text)[-1].group != "quantity" and "testing" in text.lower():
        named = [kind for kind in of_a_set if kind]  # `Train set testing`
    exact = [split for split in named if split != "evaluation"]
    return cast(Split, exact[-1]) if exact else "validation" if named else None


def is_only_a_split(label: str) -> bool:
    return split_of(label) is not None and all(word.group == "split" or word.kind == "filler" for word in words(label))


def counter_of(label: str) -> Counter | None:
    """What a label counts when it does nothing else: `Epoch`, `global_step`, `train/iter`, `fold`; not `epoch_loss`."""
    word = counter_word(label)
    return cast("Counter | None", word and word.kind)


@lru_cache(maxsize=65536)
def counter_word(label: str) -> Word | None:
    """A counter is one in any section that is no measure's: `trainer/global_step`, `time/total_timesteps`."""
    section, _, last = label.rpartition("/")
    is_own = kinds(section, "quantity") or kinds(section, "unit") or "timing" in section or last != last.strip()
    said = [
        word
        for word in words(label if is_own else last)
        if word.group != "split" and word.kind not in ("filler", "total")
    ]
    return said[-1] if said and all((word.group, word.kind) == ("counter", said[0].kind) for word in said) else None


def _quantity(label: str) -> str | None:
    named = kinds(label, "quantity") or kinds(label, "synonym")
    return min(named, key=QUANTITIES.index, default=None)


def _is_plain(word: Word, quantity: str | None) -> bool:
    if word.group == "quantity":
        return word.kind == quantity or (word.kind, quantity) == ("accuracy", "top5_accuracy")
    return word.group == "split" or word.kind in ("epoch", "step", *PLAIN_MARKS)
