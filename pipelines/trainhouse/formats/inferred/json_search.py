"""Search a JSON value for training histories, and distinguish the parts of one run from separate runs."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any

from trainhouse.formats.inferred.json_evidence import (
    MOST_USUAL_FOLDS,
    by_length,
    is_history,
    is_measure,
    runs_over_something_else,
)
from trainhouse.formats.inferred.json_shapes import (
    NUMBERED_KEY,
    Path,
    Series,
    Table,
    columns_and_data,
    counts_progress,
    flat_record,
    in_a_row,
    is_curve_for_each_run,
    is_list_of,
    is_number_list,
    is_quantity,
    labelled,
    mostly_rises,
    names_runs,
    numbered,
    pairs,
)
from trainhouse.formats.json_files.record_columns import as_number
from trainhouse.formats.reading.record_blocks import RecordBlocks
from trainhouse.interpret.tables import may_be_a_history
from trainhouse.vocabulary import clean_label, counter_of, kinds, split_of, understand, words

CROSS_VALIDATION = re.compile(r"(?:cv|k_?fold|cross_val[a-z]*|folds?)(?:_(?:results|scores|metrics))?")
OWN_COUNTER = re.compile(r"(?P<curve>.+)_(?:T|x|steps?|iters?|iterations?|epochs?)")
CONTAINER_WORDS = {
    "log",
    "logs",
    "stats",
    "results",
    "curve",
    "curves",
    "records",
    "data",
    "per",
    "by",
    "histories",
    "updates",
}
SETTINGS_WORDS = {"config", "configs", "args", "params", "hparams", "hyperparameters", "settings"}
MOST_FOLDS = 30
MOST_DEPTH = 8


@dataclass
class History:
    """The curves of one run, and what stands around them."""

    lists: list[Series] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    names: list[str] = field(default_factory=list)  # the keys on the way to it that other runs do not share
    own: list[tuple[Path, dict[str, Any]]] = field(default_factory=list)  # objects about this run, the nearest first
    shared: list[dict[str, Any]] = field(default_factory=list)  # objects about several runs

    @property
    def is_evident(self) -> bool:
        """False for what are curves only beside others, such as learning rates."""
        return any(may_be_a_history(list(table.labels)) for table in self.tables) or any(
            map(is_history, by_length(self.lists))
        )

    @property
    def quantities(self) -> set[str]:
        labels = {series.label for series in self.lists}.union(*(table.labels for table in self.tables))
        return set(filter(is_quantity, labels))


def find_histories(value: Any, path: Path = (), prefix: str = "") -> list[History]:
    return [history for history in _search(value, path, prefix) if history.is_evident]


def _search(value: Any, path: Path, prefix: str) -> list[History]:
    if len(path) > MOST_DEPTH:
        return []
    if isinstance(value, dict):
        table = columns_and_data(value, path, prefix)
        return _as_history(table) if table else _in_object(value, path, prefix)
    return _in_list(value, path, prefix) if isinstance(value, list | RecordBlocks) else []


def _in_list(items: list[Any] | RecordBlocks, path: Path, prefix: str) -> list[History]:
    if isinstance(items, RecordBlocks):
        table = Table(items, path, prefix, slice(None))
    else:
        members = [index for index, item in enumerate(items) if isinstance(item, dict)]
        table = Table([items[index] for index in members], path, prefix, members)
    if table.rows and counts_progress(table.rows) and not _each_holds_its_epochs(table):
        return _as_history(table)
    runs = []
    for index, item in enumerate(items):
        if _may_hold_curves(item):
            for history in _search(item, (*path, index), prefix):
                if history.is_evident:
                    history.names.insert(0, f"#{index + 1}")
                    runs.append(history)
    return runs or (_as_history(table) if table.rows else [])


def _may_hold_curves(item: Any) -> bool:
    children = item.values() if isinstance(item, dict) else item if isinstance(item, list) else ()
    return any(isinstance(child, list | dict) for child in children)


def _each_holds_its_epochs(table: Table) -> bool:
    """Runs numbered `iteration` or `round`, each with a history of its own."""
    first = table.rows[0]
    if any(counter_of(key) == "epoch" and "round" not in key.lower() for key in first) or not _may_hold_curves(first):
        return False
    has_own_loss = any(understand(key).quantity == "loss" and as_number(value) for key, value in first.items())
    inner = [] if has_own_loss else find_histories(first, (*table.path, 0))
    return any(split_of(label) for history in inner for label in history.quantities)


def _as_history(table: Table) -> list[History]:
    return (
        [History(tables=[table])] if any(map(is_quantity, table.labels)) or may_be_a_history(list(table.labels)) else []
    )


def _in_object(members: dict[str, Any], path: Path, prefix: str) -> list[History]:
    own, rest = _numbered_members(members, path, prefix)
    parts: list[tuple[str, History]] = []
    runs: list[History] = []
    folds: list[tuple[str, str]] = []
    by_run: dict[str, list[Series]] = defaultdict(list)
    about = {}
    counters = _own_counters(rest)
    for key, value in rest.items():
        label, child = labelled(prefix, key), (*path, key)
        if runs_over_something_else(key) and not _holds_runs(key, value):
            continue
        if key in counters.values():
            continue
        if key in counters:
            counter = counter_of(counters[key].removeprefix(key)) or "step", rest[counters[key]]
            own.lists.append(Series(label, value, child, counter))
        elif is_number_list(value) or (kinds(key, "time") and is_list_of(str, value)):
            is_counter = counter_of(key) in ("epoch", "step") and is_list_of(int, value)
            own.lists.append(Series(key if is_counter else label, value, child))
        elif series := pairs(label, value, child):
            own.lists += [series] * is_measure(label)
        elif is_list_of(list, value) and all(map(is_number_list, value)):
            folds.append((key, label))
        elif is_quantity(key) and is_curve_for_each_run(value):
            for name, values in value.items():
                by_run[name].append(Series(label, values, (*child, name)))
        elif not _is_settings(key) and (found := _search(value, child, _prefix_below(prefix, key, rest))):
            if len(found) == 1 and not found[0].names:
                parts.append((key, found[0]))
            else:
                runs += _named(found, key, rest)
            if not any(history.is_evident for history in found):
                about[key] = value
        else:
            about[key] = value
    if any(is_list_of(str, value) and _is_axis_of(value, own) for value in about.values()):
        own.lists.clear()
    elif path and CROSS_VALIDATION.fullmatch(clean_label(str(path[-1]))):
        own.lists = [series for series in own.lists if len(series.values) > MOST_USUAL_FOLDS]
    if not own.is_evident:
        runs += _folds(folds, rest, path, own)
    runs += [History([*_counters(own), *lists], names=[name]) for name, lists in by_run.items()]
    runs += _join_parts(own, _with_epochs_in_a_row(parts))
    if own.is_evident or (not runs and own.lists):
        runs.insert(0, own)
    for history in runs:
        if len(runs) == 1 or history is own:
            history.own.append((path, about))
        else:
            history.shared.append(about)
            history.own += _about_the_run(history, about, path)
    return runs


def _own_counters(members: dict[str, Any]) -> dict[str, str]:
    """The keys of the lists that count one other list alone: `loss_steps`, or PyMARL's `loss_T`, by `loss`."""
    named = ((found["curve"], key) for key in members if (found := OWN_COUNTER.fullmatch(key)))
    return {
        curve: key
        for curve, key in named
        if is_list_of(int, counts := members[key]) and mostly_rises(counts) and is_number_list(members.get(curve))
        if len(counts) == len(members[curve])
    }


def _about_the_run(history: History, about: dict[str, Any], path: Path) -> list[tuple[Path, dict[str, Any]]]:
    """`{"results": {"lora": {...}}, "history": {"lora": {...}}}` describes one run in two places."""
    name = history.names[-1] if history.names else ""
    entries = {key: value.get(name) for key, value in about.items() if isinstance(value, dict)}
    return [((*path, key, name), entry) for key, entry in entries.items() if isinstance(entry, dict)]


def _holds_runs(key: str, value: Any) -> bool:
    """`fold_results` may hold a history for each fold, where `fold_accuracies` holds a number for each."""
    return not is_number_list(value) and any(word.kind == "run" or word.text == "cv" for word in words(key))


def _is_settings(key: str) -> bool:
    return words(key)[-1].text in SETTINGS_WORDS if words(key) else False


def _is_axis_of(names: list[str], history: History) -> bool:
    """Names of models or classes, with one result for each."""
    trains = any(
        understand(series.label).split == "train" and understand(series.label).quantity == "loss"
        for series in history.lists
    )
    return not trains and any(len(series.values) == len(names) for series in history.lists)


def _numbered_members(members: dict[str, Any], path: Path, prefix: str) -> tuple[History, dict[str, Any]]:
    """The history in members keyed by epoch or step, and the other members."""
    parent = path[-1] if path and isinstance(path[-1], str) else ""
    found = None if names_runs(parent) else numbered(members, parent)
    if not found:
        return History(), members
    indexes, counter, is_named = found
    keys = list(members)
    values = [members[keys[index]] for index in indexes]
    history = History()
    if is_number_list(values) and (label := prefix or parent) and len(values) == len(members):
        history.lists.append(Series(label, values, path, counter, indexes))
    elif is_list_of(dict, values) and (is_named or not find_histories(values[0], (*path, 0))):
        has_loss = any(understand(labelled(prefix, key)).quantity == "loss" for key in flat_record(values[-1]))
        if is_named or has_loss or counter_of(parent):
            history = next(iter(_as_history(Table(values, path, prefix, indexes, counter))), history)
    if not history.lists and not history.tables:
        return history, members
    taken = set(indexes)
    return history, {key: members[key] for index, key in enumerate(keys) if index not in taken}


def _prefix_below(prefix: str, key: str, siblings: dict[str, Any]) -> str:
    """A key joins the labels below it if it names a quantity or a split; `training_history` alone names neither."""
    meaning = understand(key)
    if meaning.quantity or understand(prefix).quantity:
        return labelled(prefix, key)
    if not meaning.split or not _names_a_part(key):
        return prefix
    is_contrasted = any(
        split_of(name) not in (None, "train") and _may_hold_curves([siblings[name]]) for name in siblings
    )
    return key if meaning.split != "train" or is_contrasted or key.lower() == "train" else prefix


def _names_a_part(key: str) -> bool:
    """`val_metrics`, `epoch_logs` and XGBoost's `validation_0` do; `resnet` and `fold_2` name runs."""
    if is_quantity(key):
        return True
    return all(
        bool(split_of(key))
        if word.text.isdigit()
        else word.group in ("split", "time") or word.kind in ("epoch", "step", "filler") or word.text in CONTAINER_WORDS
        for word in words(key)
    )


def _with_epochs_in_a_row(parts: list[tuple[str, History]]) -> list[tuple[str, History]]:
    are_numbered = all(NUMBERED_KEY.fullmatch(key) and len(part.tables) == 1 and not part.lists for key, part in parts)
    whole = in_a_row([part.tables[0] for _, part in parts]) if len(parts) > 1 and are_numbered else None
    return [("", History(tables=[whole]))] if whole else parts


def _join_parts(own: History, parts: list[tuple[str, History]]) -> list[History]:
    """Add to `own` what belongs to it. Children that measure the same things under names of their own are runs."""
    labels = [own.quantities, *(part.quantities for _, part in parts)]
    seen = Counter(label for group in labels for label in group)
    runs = []
    for (key, part), part_labels in zip(parts, labels[1:], strict=True):
        is_rival = any(seen[label] > 1 for label in part_labels)
        if part.is_evident and is_rival and not _names_a_part(key):
            part.names.insert(0, key)
            runs.append(part)
        elif part.is_evident or _names_a_part(key):
            own.lists += part.lists
            own.tables += part.tables
            own.own += part.own
    return runs


def _named(runs: list[History], key: str, siblings: dict[str, Any]) -> list[History]:
    """Lists beside a list of runs, with as many items, hold each run's name or settings."""
    items = siblings[key]
    if isinstance(items, list) and len(items) == len(runs):
        for name, parallel in siblings.items():
            if name != key and isinstance(parallel, list) and len(parallel) == len(runs):
                for history, item in zip(runs, parallel, strict=True):
                    history.shared.append(item if isinstance(item, dict) else {name: item})
                    if isinstance(item, str) and history.names[0].startswith("#"):
                        history.names[0] = item
    for history in runs:
        history.names[:0] = [] if _names_a_part(key) else [key]
    return runs


def _folds(found: list[tuple[str, str]], members: dict[str, Any], path: Path, own: History) -> list[History]:
    """Each metric as a list of curves, one for each fold or seed. Many short lists are one epoch each instead."""
    measured = [members[key] for key, label in found if understand(label).quantity]
    if not measured or len(measured[0]) > min(MOST_FOLDS, max(map(len, measured[0])) * 2):
        return []
    count = len(measured[0])
    folds = [History(_counters(own), names=[f"fold {index + 1}"] * (count > 1)) for index in range(count)]
    for key, label in found:
        if len(members[key]) == count:
            for index, fold in enumerate(folds):
                fold.lists.append(Series(label, members[key][index], (*path, key, index)))
    return [fold for fold in folds if fold.is_evident]


def _counters(history: History) -> list[Series]:
    return [series for series in history.lists if counter_of(series.label) in ("epoch", "step")]
