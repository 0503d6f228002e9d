"""What readers hand to the interpreter: the fields of records, and the statements that they make.

A statement is one logging call of the training script, with all that it wrote: the lines of one `print`, the columns
that a table's rows fill together, or the series that a tracker got at the same steps.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from enum import Flag, auto
from functools import cached_property
from typing import Any

import numpy as np

from trainhouse.interpret.motion import Mask, is_whole
from trainhouse.records import Floats, Grain, Split
from trainhouse.settings.formats import UNDEFINED, DeclaredFormat, FieldDefinition
from trainhouse.vocabulary import Word, kinds, understand, understand_time

HELD_OUT = ("validation", "test")
BAR_TIME = "bar time"
"""The label of the time that a progress bar has run."""


@dataclass(frozen=True)
class Context:
    """What is known of a file beside its records."""

    format: DeclaredFormat | None = None
    is_training: bool = False
    """The reader knows that the records are a training's, as a format does."""
    split: Split | None = None
    """The one that its path names."""
    start_rows: Sequence[float] = ()
    """Those that only a program's start prints."""
    opening_rows: Sequence[float] = ()
    """Those that read like the file's first line, which may or may not be such a line."""
    resume_rows: Sequence[float] = ()
    stages: Statement | None = None
    """The rows that name a numbered `stage` of one model's training, such as a task of continual learning."""
    says_resumed: bool = False
    is_one_launch: bool = False
    """Its format says where a launch begins and ends, whatever the counters do."""


@dataclass(frozen=True, eq=False)
class Field:
    """One number of each record, as written."""

    label: str
    values: Floats
    total: Floats | None = None  # the 10 of `3/10`
    mean: Floats | None = None  # the 0.35 of `0.31 (0.35)`
    counter: Word | None = None  # the word that names it as one
    before: str = ""  # the text that leads up to it
    split: Split | None = None  # the last one that the record has named
    split_is_borrowed: bool = False  # from an earlier label, as `Loss` in `Val Acc: 0.9, Loss: 0.3`
    split_is_stated: bool = False  # for the whole record, by its format, its folder or a column
    is_percent: bool = False
    unit_seconds: float | None = None
    definition: FieldDefinition = UNDEFINED
    mean_word: str = "avg"

    @property
    def is_figure(self) -> bool:
        """Plainly a measurement, where a labelled whole number may be a setting or a count."""
        if self.counter or self.definition.counter or not self.label:
            return False
        return bool(self.unit_seconds or is_metric(self.label) or self.definition is not UNDEFINED) or not is_whole(
            self.values
        )


def is_metric(label: str) -> bool:
    return bool(understand(label).quantity or understand_time(label))


class Mark(Flag):
    """What kind of record a statement writes."""

    NONE = 0
    BEST = auto()  # gives the best value so far
    ACTION = auto()  # says what was done about a value, such as saving the model
    FINAL = auto()
    BAR = auto()  # a progress bar
    PROSE = auto()  # a sentence, mostly about other things than its figures
    KEYED = auto()  # its figures have keys or columns, and take nothing from the records around them
    PASS_MEAN = auto()  # the running means that a pass over a data set ended on
    PRESUMED = auto()  # its figures are taken as the results, though their names are unknown
    ROUND = auto()  # its epoch is called a round
    PLURAL = auto()  # says `epochs`, as a setting does
    UNPRINTED_EPOCH = auto()  # its epochs were worked out
    UNNAMED_EPOCH = auto()  # its epoch has no word beside it
    UNNAMED_STEP = auto()  # its step has no word beside it
    BATCH = auto()  # its step is called a batch
    GLOBAL_STEP = auto()  # its step goes on across epochs
    SAMPLES = auto()  # its step counts samples


@dataclass(frozen=True)
class Measure:
    label: str
    split: Split | None = None
    is_percent: bool = False
    unit_seconds: float | None = None
    split_is_borrowed: bool = False
    has_mean: bool = False  # a running mean is printed beside it
    mean_of: str | None = None  # it is the running mean of this label
    definition: FieldDefinition = field(default=UNDEFINED, compare=False)

    @cached_property
    def quantity(self) -> str | None:
        role = self.definition.role
        return None if self.unit_seconds else understand(role if role and role != "none" else self.label).quantity

    @cached_property
    def is_result(self) -> bool:
        """Says how good the model is."""
        return self.quantity not in (None, "learning_rate", "grad_norm") or self.definition.higher_is_better is not None

    @property
    def is_time(self) -> bool:
        return self.unit_seconds is not None or understand_time(self.label) is not None

    @property
    def is_open_to_a_split(self) -> bool:
        """Times and the optimiser's figures belong to no split, whatever stands before them."""
        return self.split is None and not self.is_time and self.quantity not in ("learning_rate", "grad_norm")


@dataclass(eq=False)
class Statement:
    columns: dict[str, Floats]
    """As written: row (its order in the file), line, timestamp, rank, run, epoch, step, batch (within the epoch, beside
    a global step), their totals as step_total and so on, and `lead`, an index into `leads`.
    `epoch_steps` is the length of the epoch that a record closes.
    Worked out: launch, block (which epoch of the file), in_epoch (from 1), at_epoch, at_step. A format that states the
    epochs completed gives them as `at_epoch`, and no `epoch`."""
    measures: dict[Measure, Floats] = field(default_factory=dict)
    leads: list[str] = field(default_factory=lambda: [""])
    """The words that open its lines, such as a model's name."""
    split: Split | None = None
    """The last one that its records name."""
    marks: Mark = Mark.NONE
    run_word: str = ""
    variant: str = ""
    """What distinguishes it from a statement that gives the same figures at the same places: `EMA`, `pass 2`."""
    defined_grain: Grain | None = None
    grain: Grain = "run"
    is_partial: bool = False
    """Figures of single batches from inside an evaluation."""

    def __len__(self) -> int:
        return len(self.rows)

    def __contains__(self, column: str) -> bool:
        return column in self.columns

    def __getitem__(self, column: str) -> Floats:
        return self.columns[column]

    @property
    def rows(self) -> Floats:
        return self.columns["row"]

    @property
    def is_restated(self) -> bool:
        """It mentions figures that another statement gives."""
        return Mark.BEST in self.marks or Mark.ACTION in self.marks

    @property
    def counts_steps(self) -> bool:
        return "step" in self and bool((self["step"][1:] > self["step"][:-1]).any())

    @property
    def names_its_steps(self) -> bool:
        """By a word, or by the epoch before them. A bar's count may be of anything."""
        return Mark.UNNAMED_STEP not in self.marks or ("epoch" in self and Mark.BAR not in self.marks)

    @property
    def has_results(self) -> bool:
        return self._names_a_result or Mark.PRESUMED in self.marks

    @cached_property
    def _names_a_result(self) -> bool:
        return any(measure.is_result for measure in self.measures)

    @property
    def has_loss(self) -> bool:
        return any(measure.quantity == "loss" for measure in self.measures)

    @property
    def is_held_out(self) -> bool:
        splits = {measure.split for measure in self.measures if measure.is_result} or {self.split}
        return splits.issubset(HELD_OUT)

    @property
    def trains(self) -> bool:
        return self.has_results and not (self.is_held_out or self.is_restated)

    @property
    def is_training_bar(self) -> bool:
        """Only its last drawing is kept, and that alone shows a training."""
        has_loss = any("loss" in kinds(measure.label, "quantity") for measure in self.measures)
        return Mark.BAR in self.marks and "step_total" in self and has_loss and self.trains

    def same_as_previous(self, *columns: str) -> Mask:
        """For each row after the first, in those of these columns that it has."""
        same = np.ones(len(self) - 1, bool)
        for name in self.columns.keys() & columns:
            same &= self[name][1:] == self[name][:-1]
        return same

    def take(self, rows: Any) -> Statement:
        return replace(
            self,
            columns={name: column[rows] for name, column in self.columns.items()},
            measures={measure: values[rows] for measure, values in self.measures.items()},
        )

    def where(self, keep: Mask) -> list[Statement]:
        """Itself with these rows, unless there are none."""
        return [self] if keep.all() else [self.take(keep)] if keep.any() else []

    def under(self, split: Split | None) -> Statement:
        measures = {
            replace(measure, split=split) if measure.is_open_to_a_split else measure: values
            for measure, values in self.measures.items()
        }
        return replace(self, measures=measures, split=split)


def rows_of(statements: Iterable[Statement]) -> Floats:
    return np.sort(np.concatenate([np.empty(0), *(statement.rows for statement in statements)]), kind="stable")


def timeline(statements: Sequence[Statement], *names: str) -> Statement:
    """These columns of several statements, in file order."""
    joined = Statement(stacked([{name: s[name] for name in ("row", *names) if name in s} for s in statements]))
    order = file_order(joined.rows)
    for name in joined.columns:  # one at a time, since a long log's take much of the memory
        joined.columns[name] = joined[name][order]
    return joined


def stacked(parts: list[dict[Any, Floats]]) -> dict[Any, Floats]:
    """Tables of columns, one below the other. A column that a part lacks is NaN there."""
    if len(parts) == 1:
        return parts[0]
    sizes = [len(next(iter(part.values()), ())) for part in parts]
    return {
        name: np.concatenate(
            [part[name] if name in part else np.full(size, np.nan) for part, size in zip(parts, sizes, strict=True)]
        )
        for name in dict.fromkeys(name for part in parts for name in part)
    }


def file_order(rows: Floats) -> Any:
    return slice(None) if (rows[1:] >= rows[:-1]).all() else np.argsort(rows, kind="stable")
