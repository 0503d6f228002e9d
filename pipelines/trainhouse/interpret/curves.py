"""Collect one launch's figures into curves."""

import re
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from trainhouse.interpret.measurements import is_measurement, is_setting, keeps_step
from trainhouse.interpret.motion import is_blank
from trainhouse.interpret.scale import has_percent_beside
from trainhouse.interpret.splits import ACCURACIES
from trainhouse.interpret.statements import BAR_TIME, HELD_OUT, Mark, Measure, Statement, file_order, stacked
from trainhouse.records import NO_ROLE, Curve, Finding, Floats, Positions
from trainhouse.vocabulary import clean_label, understand

POSITIONS = ("line", "at_step", "at_epoch", "logged_epoch", "timestamp")
RATE = re.compile(
    r"(?:(?:train|perf|throughput|speed|avg|running|curr)_?)*"
    r"(?:(?:(?P<tokens>tok(?:en)?)|sample|im(?:g|age)|example|instance)s?(?:_s|_?per_?s|_?s(?=ec))(?:ec|econd)?|ips)"
)
Member = tuple[Statement, Measure]


@dataclass(eq=False)
class Logged:
    """A curve, with the statement that wrote most of it."""

    curve: Curve
    measure: Measure
    statement: Statement


def curves_of(statements: list[Statement]) -> list[Logged]:
    """Statements that take turns to write a label make one curve. Those that write it side by side make two."""
    first_row = min((statement.rows[0] for statement in statements if statement.grain != "run"), default=0)
    alike: dict[tuple[str, str | None, str], list[list[Member]]] = defaultdict(list)
    for statement in sorted(statements, key=lambda s: (bool(s.variant), _is_lesser(s), s.is_held_out, -len(s))):
        is_own_label = Mark.KEYED in statement.marks or statement.defined_grain
        if statement.grain == "run" and not is_own_label:
            if statement.rows[-1] < first_row:
                continue
            statement = statement.take(slice(-1, None))
        is_regular = statement.grain == "run" or keeps_step(statement)
        for measure in statement.measures:
            if is_measurement(statement, measure, is_regular):
                groups = alike[_label(statement, measure), measure.split, measure.definition.grain or statement.grain]
                group = next((group for group in groups if not any(_collide(statement, s) for s, _ in group)), None)
                groups.append([(statement, measure)]) if group is None else group.append((statement, measure))
    found: list[Logged] = []
    for (label, *_), groups in alike.items():
        rivals: list[Logged] = []
        for one in (_logged(label, group) for group in groups):
            is_copy = any(np.array_equal(one.curve.values, rival.curve.values, equal_nan=True) for rival in rivals)
            if is_setting(one.statement, one.measure, one.curve.values):
                continue
            if rivals and (is_copy or label == BAR_TIME or Mark.PASS_MEAN in one.statement.marks):
                continue
            if rivals and one.statement.is_held_out and one.curve.split not in HELD_OUT and len(rivals) == 1:
                one.curve.split, one.curve.role = "validation", NO_ROLE  # as the evaluation's line has it
            elif rivals:
                one.curve.label, one.curve.role = f"{label} #{len(rivals) + 1}", NO_ROLE
            rivals.append(one)
        found += rivals
    order = {id(m): index for index, m in enumerate(m for s in statements for m in s.measures)}
    return sorted(found, key=lambda one: order[id(one.measure)])


def _label(statement: Statement, measure: Measure) -> str:
    if statement.variant:
        return f"{measure.label} ({statement.variant})"
    return (
        f"{measure.label} (restated)"
        if statement.is_restated and not understand(measure.label).is_best
        else measure.label
    )


def _is_lesser(statement: Statement) -> bool:
    """Where a progress line ends each epoch, its figures may be those of one batch; a summary is surer."""
    is_last_batch = (
        "step_total" in statement or Mark.BAR in statement.marks
    ) and Mark.GLOBAL_STEP not in statement.marks
    return statement.grain == "epoch" and (is_last_batch or Mark.PASS_MEAN in statement.marks)


def _priority(statement: Statement, measure: Measure) -> int:
    """Of `0.31 (0.35)` the first is a step's figure, and the mean an epoch's."""
    is_summary = statement.grain == "epoch" or not ("step" in statement or "at_step" in statement)
    of_mean = (1 if is_summary else -1) if measure.mean_of else 0
    return (measure.definition.priority or 0) + of_mean - 2 * _is_lesser(statement) - 4 * bool(statement.variant)


def _places(statement: Statement) -> Floats | None:
    order = ("at_epoch",) if statement.grain == "epoch" else ("at_step", "at_epoch")
    return next((statement[name] for name in order if name in statement), None)


def _collide(one: Statement, other: Statement) -> bool:
    places, other_places = _places(one), _places(other)
    if one.grain == "run" or places is None or other_places is None:
        return True
    if ("at_step" in one) != ("at_step" in other) and one.grain == "step":
        return True
    return bool(np.isin(places, other_places).sum() > min(len(one), len(other)) / 2)


def _logged(label: str, group: list[Member]) -> Logged:
    statement, measure = group[0]
    parts = [{"value": s.measures[m], "row": s.rows, **_positions(s, m)} for s, m in group]
    columns, definition = stacked(parts), measure.definition
    order = file_order(columns["row"]) if len(parts) > 1 else slice(None)
    at = (columns[name][order] if name in columns and not is_blank(columns[name]) else None for name in POSITIONS)
    is_percent = measure.quantity in ACCURACIES and (measure.is_percent or has_percent_beside(statement, measure))
    curve = Curve(
        label,
        definition.grain or statement.grain,
        columns["value"][order],
        Positions(*at),
        split=measure.split,
        role=_role(statement, measure),
        priority=_priority(statement, measure),
        higher_is_better=definition.higher_is_better,
        scale=definition.scale or ("percent" if is_percent else None),
    )
    return Logged(curve, measure, statement)


def _positions(statement: Statement, measure: Measure) -> dict[str, Floats]:
    """A reader may give a figure a line or a timestamp of its own."""
    columns = statement.columns
    return {name: columns.get(f"{name} of {measure.label}", columns[name]) for name in POSITIONS if name in columns}


def _role(statement: Statement, measure: Measure) -> str | None:
    """Only where the label alone would give another. The speed of an evaluation is not the run's."""
    if statement.is_restated or measure.unit_seconds:
        return NO_ROLE
    role = measure.definition.role
    if role is None and (rate := RATE.fullmatch(clean_label(measure.label))):
        role = "tokens_per_second" if rate["tokens"] else "samples_per_second"
    is_of_evaluation = (measure.split in HELD_OUT and statement.is_held_out) or statement.grain == "run"
    return NO_ROLE if role and role.endswith("_per_second") and is_of_evaluation else role


def rough_means(found: list[Logged]) -> list[Finding]:
    """An evaluation's result that is only the running mean of most of its batches."""
    rough = [
        one for one in found if "share" in one.statement and one.measure.is_result and one.measure.split in HELD_OUT
    ]
    if not (rough := [one for one in rough if one.statement["share"].max() < 1]):
        return []
    labels = ", ".join(one.curve.label for one in rough)
    message = f"The evaluation's {labels} is the running mean on its last progress line, which misses the last batches."
    return [Finding("partial_mean", message, int(rough[0].statement["line"][0]), "info")]
