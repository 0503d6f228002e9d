"""Whether lists of numbers in JSON are a training's curves, or run over classes, folds, samples or settings."""

import re
from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from trainhouse.formats.inferred.json_shapes import Series, mostly_rises
from trainhouse.formats.json_files.record_columns import as_number
from trainhouse.interpret.splits import ACCURACIES
from trainhouse.interpret.tables import REWARD
from trainhouse.records import Floats
from trainhouse.vocabulary import clean_label, counter_of, kinds, split_of, understand, understand_time

OVER_SOMETHING_ELSE = re.compile(
    r"(?:^|_)(?:class|classes|classwise|confusion|predictions?|preds?|probs|probabilities|labels|support|thresholds?"
    r"|fpr|tpr|per_(?:sample|image|layer|task|client|seed|run|fold)|(?:sample|fold|cv|seed)_[a-z]{3,}s"
    r"|grid|search_space|param_grid|histogram|bins)(?:_|$)"
)
MOST_USUAL_FOLDS = 10
LEAST_SHARE_MEASURED = 0.25  # of lists with no counter, split or plainly named measure
CROSS_VALIDATION_TIMES = ("fit_time", "score_time")  # scikit-learn's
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
    counters = (numbers(series) for series in group if counter_of(series.label) in ("epoch", "step"))
    return any(counts[0] <= 1 if len(counts) == 1 else mostly_rises(counts) for counts in counters)


def is_history(group: list[Series]) -> bool:
    """Of lists of one length. The less the labels say, the more must agree."""
    labels, length = [series.label for series in group], len(group[0].values)
    measures = [meaning for meaning in map(understand, labels) if meaning.quantity not in (None, "learning_rate")]
    splits = {meaning.split for meaning in measures if meaning.split}
    # `cost` and `objective` are losses only beside a split.
    has_loss = any(understand(label).quantity == "loss" and (splits or kinds(label, "quantity")) for label in labels)
    has_reward = any(REWARD.search(label) for label in labels)
    if "train" not in splits and not has_reward and any(MONEY_OR_GAMES.search(clean_label(label)) for label in labels):
        return False
    if has_counter(group):
        by_epoch = any(counter_of(label) == "epoch" for label in labels)
        names_a_split = any(split_of(label) and not counter_of(label) for label in labels)
        return has_loss or has_reward or (bool(measures) and by_epoch) or names_a_split
    if all(map(_is_count_and_figures, group)):
        return False
    is_plain = splits or any(not meaning.extra_words for meaning in measures)
    if not is_plain and len(measures) < LEAST_SHARE_MEASURED * len(group):
        return False  # such as the nodes of a saved tree, each with the change of loss at its split
    if any(counter_of(series.label) == "run" or series.label in CROSS_VALIDATION_TIMES for series in group):
        return False
    if not (has_loss and "train" in splits) and not has_reward and any(map(_is_an_axis, group)):
        return False
    if has_loss and length == 1:
        return len(measures) > 1 and bool(splits - {"test"})
    if has_loss:
        return splits != {"test"} or length > MOST_USUAL_FOLDS
    has_accuracy = any(
        meaning.quantity in ACCURACIES and meaning.split in ("train", "validation") for meaning in measures
    )
    if has_accuracy or ("train" in splits and len(splits) > 1):
        return length > 2
    return length > MOST_USUAL_FOLDS and (has_reward or bool(splits - {"test"}))


def _is_count_and_figures(series: Series) -> bool:
    """`[120, 2.31, 0.45]` sums a curve up, and is none."""
    count, *figures = series.values
    return type(count) is int and count > 0 and len(figures) == 2 and int not in map(type, figures)


def _is_an_axis(series: Series) -> bool:
    """Round numbers in order, as `noise_levels` or `train_sizes`: the other lists are results at these settings."""
    if is_measure(series.label) and understand(series.label).quantity != "learning_rate":
        return False
    values = numbers(series)
    advances = np.diff(values)
    is_round = bool(np.all(np.abs(values) < 1e15) and np.all(np.round(values, 5) == values))
    return len(values) > 1 and is_round and bool((advances > 0).all() or (advances < 0).all())
