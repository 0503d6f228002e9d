"""A statement is one `print` of the training script: what its numbers mean, and their columns."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from enum import Flag, auto

import numpy as np

from trainhouse.formats.inferred.text.templates import Rows, file_order, stacked
from trainhouse.records import Floats, Grain, Split
from trainhouse.vocabulary import understand, understand_time


class Mark(Flag):
    """What kind of line a statement is."""

    NONE = 0
    BEST = auto()  # gives the best value so far
    ECHO = auto()  # tells what was done about a value, such as saving the model
    FINAL = auto()
    BAR = auto()  # a tqdm bar
    PRESUMED = auto()  # its figures are taken as the results, though their names are unknown
    ROUND = auto()  # its epoch is called a round
    PLURAL = auto()  # says `epochs`, as a setting does
    UNPRINTED_EPOCH = auto()  # its epochs were worked out
    UNNAMED_STEP = auto()  # its step has no word beside it
    GLOBAL_STEP = auto()  # its step goes on across epochs
    SAMPLES = auto()  # its step counts samples


@dataclass(frozen=True)
class Measure:
    label: str
    split: Split | None = None
    is_percent: bool = False
    unit_seconds: float | None = None
    split_is_borrowed: bool = False
    """From an earlier label on the line, as `Loss` in `Val Acc: 0.9, Loss: 0.3`."""
    has_running_mean: bool = False

    @property
    def quantity(self) -> str | None:
        return None if self.unit_seconds else understand(self.label).quantity

    @property
    def is_result(self) -> bool:
        """Says how good the model is."""
        return self.quantity not in (None, "learning_rate", "grad_norm")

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
    """As printed: row, line, timestamp, rank, run, epoch, epoch_total, step, step_total, and `lead`, an index into
    `leads`. Worked out: launch, block (which epoch of the file), in_epoch (from 1), at_epoch, at_step."""
    measures: dict[Measure, Floats] = field(default_factory=dict)
    leads: list[str] = field(default_factory=list)
    """The words that open its lines, such as a model's name."""
    split: Split | None = None
    """The last one that its lines name."""
    marks: Mark = Mark.NONE
    run_word: str = ""
    grain: Grain = "run"
    is_partial: bool = False
    """Running figures from inside an evaluation."""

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
    def is_echo(self) -> bool:
        return bool(self.marks & (Mark.BEST | Mark.ECHO))

    @property
    def counts_steps(self) -> bool:
        return "step" in self and bool((np.diff(self["step"]) > 0).any())

    @property
    def has_results(self) -> bool:
        return Mark.PRESUMED in self.marks or any(measure.is_result for measure in self.measures)

    @property
    def is_held_out(self) -> bool:
        splits = {measure.split for measure in self.measures if measure.is_result} or {self.split}
        return splits <= {"validation", "test"}

    def take(self, rows: Rows) -> Statement:
        return replace(
            self,
            columns={name: column[rows] for name, column in self.columns.items()},
            measures={measure: values[rows] for measure, values in self.measures.items()},
        )


def merged(statements: Iterable[Statement]) -> list[Statement]:
    """Join the templates of one `print`, which differ only in text that carries no number. In file order."""
    alike = defaultdict(list)
    for statement in _in_common_units(list(statements)):
        counters = tuple(name in statement for name in ("epoch", "step", "run"))
        heading = None if statement.measures else statement.leads[0]
        alike[tuple(statement.measures), counters, statement.split, statement.marks, heading].append(statement)
    return sorted((_without_repeats(_joined(group)) for group in alike.values()), key=lambda joined: joined.rows[0])


def drop_idle_counters(statements: list[Statement]) -> None:
    """`max_steps: 1000` among the settings counts nothing, unless its line is a rare form of one that does count."""
    for name in ("epoch", "step"):
        rising = [s for s in statements if name in s and (np.diff(s[name]) > 0).any()]
        counted = {measure for statement in rising for measure in statement.measures if measure.is_result}
        for statement in statements if rising else ():
            is_steady_column = len(statement) > 1 and any(other in statement for other in {"epoch", "step"} - {name})
            if (
                name in statement
                and statement not in rising
                and not (counted & set(statement.measures) or is_steady_column)
            ):
                del statement.columns[name]


def _in_common_units(statements: list[Statement]) -> Iterable[Statement]:
    """A time printed as `58s` and then as `1m 2s` is one curve, in seconds."""
    units = defaultdict(set)
    for statement in statements:
        for measure in statement.measures:
            if measure.unit_seconds and (len(statement) > 1 or "epoch" in statement or "step" in statement):
                units[measure.label].add(measure.unit_seconds)
    for statement in statements:
        measures = {}
        for measure, values in statement.measures.items():
            if (unit := measure.unit_seconds) and len(units[measure.label] | {unit}) > 1:
                measure, values = replace(measure, unit_seconds=1.0), values * unit
            measures[measure] = values
        yield replace(statement, measures=measures)


def _joined(group: list[Statement]) -> Statement:
    if len(group) == 1:
        return group[0]
    leads = list(dict.fromkeys(part.leads[0] for part in group))
    columns = stacked(
        [{**part.columns, "lead": np.full(len(part), leads.index(part.leads[0]), float)} for part in group]
    )
    joined = replace(group[0], columns=columns, measures=stacked([part.measures for part in group]), leads=leads)
    return joined.take(file_order(joined.rows))


def _without_repeats(statement: Statement) -> Statement:
    """Several ranks, or a logger with two handlers, tell each line more than once."""
    if len(statement) < 2:
        return statement
    if "rank" in statement and statement.measures and not np.isnan(statement["rank"]).any():
        statement = statement.take(statement["rank"] == statement["rank"].min())
    counters = [statement[name] for name in ("epoch", "step") if name in statement]
    # A finished bar, `25/25 [00:30]`, may read the same in every epoch.
    is_counted = "epoch" in statement or statement.counts_steps
    repeated = np.ones(len(statement) - 1, bool) if is_counted else np.diff(statement.rows) == 1
    for column in (*counters, *statement.measures.values()):
        repeated &= (column[1:] == column[:-1]) | np.isnan(column[1:])
    is_habit = statement.measures and repeated.sum() >= 0.4 * len(statement)
    return statement.take(np.append(True, ~repeated)) if is_habit else statement
