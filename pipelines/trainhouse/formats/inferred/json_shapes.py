"""The shapes in which people put a curve into JSON, each recognised on its own."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from trainhouse.formats.json_files.record_columns import as_number
from trainhouse.formats.reading.cells import WRAPPED
from trainhouse.formats.reading.json_document import Key
from trainhouse.formats.reading.record_blocks import by_block
from trainhouse.records import Floats
from trainhouse.vocabulary import counter_of, kinds, split_of, understand

Path = tuple[Key, ...]
NUMBERED_KEY = re.compile(r"(?P<word>\D{0,20}?)[ _:=-]*(?P<number>\d{1,12})(?:\.0)?")
RUN_NAME = re.compile(
    r"(?i)(?<![a-z])(?:cnn|rnn|lstm|gru|mlp|vgg|vit|bert|gpt|gcn|transformer|[a-z]+net|sgd|adamw?|adagrad|rmsprop"
    r"|baseline|model|run|fold|seed|lr)(?![a-z])|="
)
MOST_RECORD_DEPTH = 3
USUAL_SHARE = 0.7  # of a counter's advances; restarts make up the rest


@dataclass
class Series:
    """The items of one list, or the values of one numbered object."""

    label: str
    values: list[Any]
    path: Path
    counter: tuple[str, list[float]] | None = None  # its own, as in `[[step, value], ...]`
    members: list[int] | None = None  # the order in which a numbered object's values are taken


@dataclass
class Table:
    """Records: the items of a list, or some members of an object."""

    rows: Sequence[dict[str, Any]]
    path: Path
    prefix: str
    members: list[int] | slice  # which children of the container they are
    counter: tuple[str, list[float]] | None = None  # from their keys
    further: tuple["Table", ...] = ()  # whose rows follow its members in `rows`

    def label(self, key: str) -> str:
        """A counter is one at any depth: `state/epoch`."""
        return key.rpartition("/")[2] if counter_of(key) in ("epoch", "step") else labelled(self.prefix, key)

    @cached_property
    def labels(self) -> set[str]:
        """Of the first records and the last."""
        keys = {key for row in (*self.rows[:50], *self.rows[-50:]) for key in flat_record(row)}
        return {*map(self.label, keys), *([self.counter[0]] if self.counter else [])}


def is_quantity(label: str) -> bool:
    return understand(label).quantity is not None


def names_runs(key: str) -> bool:
    """`folds` and `seed_results` hold several runs; `fold_2` is one."""
    return "run" in kinds(key, "counter") and not any(map(str.isdigit, key))


def labelled(prefix: str, key: str) -> str:
    """`train` above `loss` belongs to the label; above `val_loss` or `epoch` it says nothing."""
    is_overruled = split_of(key) and not is_quantity(prefix)
    is_counter = counter_of(key) in ("epoch", "step") and not is_quantity(prefix)
    return key if not prefix or is_overruled or is_counter else f"{prefix}/{key}"


def is_number_list(value: Any) -> bool:
    """Gaps are allowed, and so are numbers written as text."""
    if not isinstance(value, list) or not value:
        return False
    types = set(map(type, value)) - {type(None)}
    if types <= {int, float}:
        return bool(types)
    bare = (re.sub(WRAPPED, r"\1\2", item).rstrip("%") if isinstance(item, str) else item for item in value)
    return all(as_number(item) is not None for item in bare if item is not None)


def is_list_of(kind: type, value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, kind) for item in value)


def pairs(label: str, value: Any, path: Path) -> Series | None:
    """`[[step, value], ...]`, or with a Unix time in front as TensorBoard exports it."""
    if not is_list_of(list, value) or len(value) < 2 or set(map(len, value)) not in ({2}, {3}):
        return None
    counts = [item[-2] for item in value]
    if len(value[0]) == 3 and not (as_number(value[0][0]) or 0) > 1e9:
        return None
    if not is_list_of(int, counts) or not is_number_list(values := [item[-1] for item in value]):
        return None
    advances = np.diff([as_number(count) or 0 for count in counts])
    return Series(label, values, path, (_counter_name("", advances), counts)) if (advances > 0).all() else None


def columns_and_data(members: dict[str, Any], path: Path, prefix: str) -> Table | None:
    """A data frame saved with `orient="split"`."""
    names, data = members.get("columns", []), members.get("data", [])
    if not is_list_of(str, names) or not is_list_of(list, data) or set(map(len, data)) != {len(set(names))}:
        return None
    return Table([dict(zip(names, row, strict=False)) for row in data], (*path, "data"), prefix, list(range(len(data))))


def is_curve_for_each_run(value: Any) -> bool:
    """`{"cnn": [...], "rnn": [...]}` under a metric's name, and not the parts of one loss."""
    if not isinstance(value, dict) or len(value) < 2 or not all(map(is_number_list, value.values())):
        return False
    if any(split_of(key) or is_quantity(key) for key in value):
        return False
    return sum(bool(RUN_NAME.search(key)) for key in value) >= len(value) / 2


def numbered(members: dict[str, Any], parent: str) -> tuple[list[int], tuple[str, list[float]], bool] | None:
    """The members whose keys count epochs or steps, that counter, and whether the keys say so (`epoch_3`)."""
    found = [(index, match) for index, key in enumerate(members) if (match := NUMBERED_KEY.fullmatch(key))]
    found = [
        (index, match) for index, match in found if not match["word"] or counter_of(match["word"]) in ("epoch", "step")
    ]
    if not found or len({match["word"] for _, match in found}) > 1:
        return None
    found.sort(key=lambda entry: int(entry[1]["number"]))  # `sort_keys` puts 10 before 2
    word, numbers = found[0][1]["word"], [float(match["number"]) for _, match in found]
    advances = np.diff(numbers)
    if not word:
        is_even = len(advances) > 0 and np.mean(advances == np.median(advances)) > 0.6 and numbers[0] <= advances.max()
        if not is_even or len(found) < len(members) / 2:
            return None
    name = word or _counter_name(parent, advances)
    return [index for index, _ in found], (name, numbers), bool(word)


def _counter_name(parent: str, advances: Any) -> str:
    named = counter_of(parent)
    return named if named in ("epoch", "step") else "epoch" if np.median(advances) == 1 else "step"


def counts_progress(rows: Sequence[dict[str, Any]]) -> bool:
    """Whether records have an epoch or step counter, and not just a number of epochs each, as trials have."""
    for key in dict.fromkeys(key for row in (*rows[:20], *rows[-20:]) for key in row):
        if counter_of(key) in ("epoch", "step"):
            counts = np.concatenate(list(by_block(rows, _numbers_under, key)))
            advances = np.diff(counts)
            is_even = len(advances) > 3 and (advances == np.median(advances)).mean() > USUAL_SHARE
            if mostly_rises(counts) and (is_even or not key.lower().endswith("s")):
                return True
    return False


def _numbers_under(rows: Sequence[dict[str, Any]], key: str) -> Floats:
    return np.array([number for row in rows if (number := as_number(row.get(key))) is not None], np.float64)


def in_a_row(tables: list[Table]) -> Table | None:
    """The records of each epoch, kept under its own key, are one table if a step goes on through them."""
    first, rows = tables[0], [row for table in tables for row in table.rows]
    for key in (key for key in rows[0] if counter_of(key) == "step"):
        steps = _numbers_under(rows, key)
        if len(steps) == len(rows) and (np.diff(steps) > 0).all():
            return Table(rows, first.path, first.prefix, first.members, further=tuple(tables[1:]))
    return None


def mostly_rises(counts: ArrayLike) -> bool:
    advances = np.diff(counts)
    return bool((advances > 0).any() and (advances >= 0).mean() > USUAL_SHARE)


def flat_record(record: dict[str, Any], prefix: str = "", depth: int = 0) -> dict[str, Any]:
    """Nested keys are joined with `/`."""
    if not prefix and dict not in map(type, record.values()):
        return record
    flat: dict[str, Any] = {}
    for key, value in record.items():
        if not isinstance(value, dict):
            flat[prefix + key] = value
        elif depth < MOST_RECORD_DEPTH:
            flat |= flat_record(value, f"{prefix}{key}/", depth + 1)
    return flat
