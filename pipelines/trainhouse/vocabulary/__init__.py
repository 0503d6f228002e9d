"""What a metric's label means, for every format. The words are data, in words.toml."""

from trainhouse.vocabulary.labels import (
    Meaning,
    clean_label,
    counter_of,
    counter_word,
    is_only_a_split,
    split_of,
    understand,
)
from trainhouse.vocabulary.lexicon import Word, kinds, words, words_of
from trainhouse.vocabulary.times import TimeMeaning, understand_time, unit_seconds

__all__ = [
    "Meaning",
    "TimeMeaning",
    "Word",
    "clean_label",
    "counter_of",
    "counter_word",
    "is_only_a_split",
    "kinds",
    "split_of",
    "understand",
    "understand_time",
    "unit_seconds",
    "words",
    "words_of",
]
