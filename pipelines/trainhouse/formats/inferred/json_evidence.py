"""Whether lists of numbers in JSON are a training's curves, or run over classes, folds, samples or settings."""

import re
from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from trainhouse.formats.inferred.json_shapes import Series
from trainhouse.formats.json_files.record_columns import as_number
from trainhouse.records import Floats
from trainhouse.vocabulary import clean_label, counter_of, kinds, understand, understand_time

ACCURACIES = ("accuracy", "top5_accuracy")
OVER_SOMETHING_ELSE = re.compile(
    r"(?:^|_)(?:class|classes|classwise|confusion|predictions?|preds?|probs|probabilities|labels|support|thresholds?"
    r"|fpr|tpr|per_(?:sample|image|layer|task|client|seed|run|fold)|(?:sample|fold|cv|seed)_[a-z]{3,}s"
    r"|grid|search_space|param_grid|histogram|bins)(?:_|$)"
)
MONEY_OR_GAMES = re.compile(r"(?:^|_)(?:profits?|pnl|prices?|wins?|packet|stop|revenue|gains?)(?:_|$)")


def numbers(series: Series) -> Floats:
    return np.array([as_number(value) for value in series.values], np.float64)


def runs_over_something_else(label: str) -> bool:
    """`class_loss` is a part of a loss, and `label_accuracy` a curve."""
    name = clean_label(label)
    return bool(OVER_SOMETHING_ELSE.search(name)) and (understand(label).quantity != "loss" or "per_" in name)


def is_measure(label: str) -> bool:
    meaning = understand(label)
    return bool(meaning.quantity or meaning.is_best or understand_time(label) or "moment" in kinds(label, "time"))


def by_length(lists: Iterable[Series]) -> list[list[Series]]:
    """Lists that can be the columns of one table."""
    groups: dict[object, list[Series]] = defaultdict(list)
    for series in lists:
        groups[len(series.values), series.counter and tuple(series.counter[1])].append(series)
    return list(groups.values())


def has_counter(group: list[Series]) -> bool:
    return any(counter_of(series.label) in ("epoch", "step") and _rises(series) for series in group)


def is_history(group: list[Series]) -> bool:
    """Of lists of one length. The less the labels say, the more must agree."""
    length = len(group[0].values)
    meanings = [understand(series.label) for series in group]
    measures = [meaning for meaning in meanings if meaning.quantity not in (None, "learning_rate")]
    has_loss = any("loss" in kinds(series.label, "quantity") and understand(series.label).quantity for series in group)
    trains = any(meaning.split == "train" for meaning in measures)
    has_reward = any(re.search("reward|return", series.label.lower()) for series in group)
    if any(counter_of(series.label) == "run" and _rises(series) for series in group) and not has_counter(group):
        return False
    if not trains and not has_reward and any(MONEY_OR_GAMES.search(clean_label(series.label)) for series in group):
        return False
    if has_counter(group):
        by_epoch = any(counter_of(series.label) == "epoch" for series in group)
        names_a_split = any(m.split and not counter_of(s.label) for m, s in zip(meanings, group, strict=True))
        return has_loss or has_reward or (bool(measures) and by_epoch) or names_a_split
    if not (has_loss and trains) and any(_is_an_axis(series) for series in group) and not has_reward:
        return False
    splits = {meaning.split for meaning in meanings if meaning.split}
    if has_loss:
        only_tested = all(meaning.split == "test" for meaning in measures)
        return (
            (length > 1 and not only_tested)
            or (trains and len(splits) > 1)
            or (len(measures) > 1 and "validation" in splits)
        )
    if length < 3:
        return False
    is_split_accuracy = any(m.quantity in ACCURACIES and m.split in ("train", "validation") for m in measures)
    return is_split_accuracy or (trains and len(splits) > 1) or (has_reward and length >= 10)


def _rises(series: Series) -> bool:
    counts = numbers(series)
    advances = np.diff(counts)
    return bool(counts[0] <= 1) if len(counts) == 1 else bool((advances >= 0).mean() > 0.7 and (advances > 0).any())


def _is_an_axis(series: Series) -> bool:
    """Round numbers in order, as `noise_levels` or `train_sizes`: the other lists are results at these settings."""
    if is_measure(series.label) and understand(series.label).quantity != "learning_rate":
        return False
    values = numbers(series)
    advances = np.diff(values)
    is_round = bool(np.all(np.abs(values) < 1e15) and np.all(np.round(values, 5) == values))
    return len(values) > 1 and is_round and bool((advances > 0).all() or (advances < 0).all())
