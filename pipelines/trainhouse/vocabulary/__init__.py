"""What a metric's label means, for every format."""

from trainhouse.vocabulary.labels import Meaning, clean_label, understand

__all__ = ["Meaning", "clean_label", "understand"]
