"""Collect one launch's figures into curves."""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np

from trainhouse.formats.inferred.text.shapes import BAR_TIME, is_constant, is_whole
from trainhouse.formats.inferred.text.statements import Mark, Measure, Statement
from trainhouse.formats.inferred.text.templates import file_order, stacked
from trainhouse.records import NO_ROLE, Curve, Floats, Positions
from trainhouse.vocabulary import kinds, understand

LONGEST_NAME_WORDS = 4  # more, and it is a sentence that mentions a metric
POSITIONS = ("line", "at_step", "at_epoch", "logged_epoch", "timestamp")


@dataclass(eq=False)
class Series:
    curve: Curve
    measure: Measure
    statement: Statement


def series_of(statements: list[Statement]) -> list[Series]:
    """Statements that take turns to print a label make one curve. Those that print it side by side make two."""
    first_row = min((statement.rows[0] for statement in statements if statement.grain != "run"), default=np.inf)
    alike: dict[tuple[str, str | None, str], list[list[tuple[Statement, Measure]]]] = defaultdict(list)
    for statement in statements:
        if statement.grain == "run":
            if statement.rows[-1] < first_row:
                continue
            statement = statement.take(slice(-1, None))
        for measure in statement.measures:
            if _is_worth_keeping(statement, measure):
                groups = alike[_label(statement, measure), measure.split, statement.grain]
                group = next((group for group in groups if not any(_collide(statement, s) for s, _ in group)), None)
                groups.append([(statement, measure)]) if group is None else group.append((statement, measure))
    found: list[Series] = []
    for (label, *_), groups in alike.items():
        rivals: list[Series] = []
        for group in sorted(groups, key=lambda group: (_is_last_batch(group[0][0]), -sum(len(s) for s, _ in group))):
            series = _series(label, group)
            is_setting = not (series.measure.quantity or series.measure.is_time) and series.curve.grain != "run"
            if is_setting and is_constant(series.curve.values):
                continue
            if not any(np.array_equal(series.curve.values, rival.curve.values, equal_nan=True) for rival in rivals):
                if rivals:
                    series.curve = replace(series.curve, label=f"{label} #{len(rivals) + 1}", role=NO_ROLE)
                rivals.append(series)
        found += rivals
    return found


def _is_worth_keeping(statement: Statement, measure: Measure) -> bool:
    values = statement.measures[measure]
    if statement.grain == "run":
        meaning = understand(measure.label)
        if is_whole(values) and not measure.is_percent:
            return False
        return (
            meaning.higher_is_better is not None
            and meaning.extra_words <= LONGEST_NAME_WORDS
            and not measure.unit_seconds
        )
    if measure.label == BAR_TIME:
        return statement.has_results or statement.split is not None
    if "remaining" in kinds(measure.label, "time"):
        return False
    if measure.quantity in ("accuracy", "top5_accuracy"):
        return not (values < 0).all()  # a placeholder for a split that is not evaluated
    is_beside_progress = statement.has_results or "epoch" in statement or "step" in statement
    is_measured = measure.unit_seconds or (not is_whole(values) and (measure.is_time or len(values) > 2))
    return bool(measure.quantity or is_beside_progress or is_measured)


def _label(statement: Statement, measure: Measure) -> str:
    if statement.is_partial:
        return f"{measure.label} (running)"
    is_unmarked_echo = statement.is_echo and not understand(measure.label).is_best
    return f"{measure.label} (echoed)" if is_unmarked_echo else measure.label


def _is_last_batch(statement: Statement) -> bool:
    """Where a progress line ends each epoch, its figures may be those of one batch; a summary is surer."""
    return statement.grain == "epoch" and "step_total" in statement and Mark.GLOBAL_STEP not in statement.marks


def _priority(statement: Statement, measure: Measure) -> int:
    """Of `0.31 (0.35)` at the end of an epoch, the mean is the epoch's figure."""
    is_summary = statement.grain == "epoch" or not ("step" in statement or "at_step" in statement)
    is_mean = measure.has_running_mean and is_summary and "average" in kinds(measure.label, "mark")
    return is_mean - 2 * _is_last_batch(statement)


def _places(statement: Statement) -> Floats | None:
    order = ("at_epoch",) if statement.grain == "epoch" else ("at_step", "at_epoch")
    return next((statement[name] for name in order if name in statement), None)


def _collide(one: Statement, other: Statement) -> bool:
    places, other_places = _places(one), _places(other)
    if places is None or other_places is None or (("at_step" in one) != ("at_step" in other) and one.grain == "step"):
        return True
    return bool(np.isin(places, other_places).sum() > 0.5 * min(len(one), len(other)))


def _series(label: str, group: list[tuple[Statement, Measure]]) -> Series:
    statement, measure = max(group, key=lambda member: len(member[0]))
    parts = [
        {"value": s.measures[m], "row": s.rows, **{name: s[name] for name in POSITIONS if name in s}} for s, m in group
    ]
    columns = stacked(parts) if len(parts) > 1 else parts[0]
    order = file_order(columns["row"])
    for name in columns.keys() & {"at_step", "at_epoch"}:
        if np.isinf(columns[name]).any():
            columns[name] = np.where(np.isinf(columns[name]), np.nan, columns[name])
    curve = Curve(
        label,
        statement.grain,
        columns["value"][order],
        Positions(*(columns[name][order] if name in columns else None for name in POSITIONS)),
        split=measure.split,
        role=NO_ROLE if statement.is_partial or statement.is_echo or measure.unit_seconds else None,
        priority=_priority(statement, measure),
        scale="percent" if measure.is_percent and measure.quantity in ("accuracy", "top5_accuracy") else None,
    )
    return Series(curve, measure, statement)
