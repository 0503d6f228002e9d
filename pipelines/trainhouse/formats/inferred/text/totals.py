"""Find the duration that a closing line gives for a whole launch, as in `Training complete in 12m 3s`."""

import numpy as np

from trainhouse.formats.inferred.text.series import Series
from trainhouse.formats.inferred.text.shapes import BAR_TIME
from trainhouse.formats.inferred.text.statements import Measure, Statement
from trainhouse.vocabulary import kinds, split_of, understand_time


def stated_total(statements: list[Statement], found: list[Series]) -> float | None:
    """One that names training beats one of the whole program. None may be shorter than the launch's own clock."""
    last_row = max(statement.rows[-1] for statement in statements if statement.grain != "run" and statement.has_results)
    closing = [s.take(s.rows > last_row) for s in statements if s.grain == "run" and s.rows[-1] > last_row]
    first_test = min((s.rows[0] for s in closing if s.has_results and s.is_held_out and not s.is_echo), default=np.inf)
    least = 0.8 * max(map(_seconds_covered, found))
    totals = []
    for statement in closing:
        # With no clock to check it against, a bare time below a test is likely that test's.
        trusts_bare_time = least > 0 or statement.rows[0] < first_test
        for measure, values in statement.measures.items():
            # In `Best val acc 0.9, total time 61s` the opening words are about the figure.
            stands_alone = statement.is_echo and "total" in kinds(measure.label, "mark")
            if statement.is_held_out and not stands_alone:
                continue
            text = measure.label if stands_alone else f"{statement.leads[0]} {measure.label}"
            is_whole = _says_whole(text) or (trusts_bare_time and _is_plain_time(measure.label))
            if measure.is_time and is_whole and not _is_of_a_part(measure, text):
                seconds = float(values[0]) * (measure.unit_seconds or 1.0)
                totals.append((split_of(text) != "train", statement.rows[0], seconds))
    stated = next((seconds for *_, seconds in sorted(totals) if seconds >= least), None)
    return stated if stated is not None or least > 0 else _of_bar_over_epochs(statements, last_row)


def _of_bar_over_epochs(statements: list[Statement], last_row: float) -> float | None:
    """The closing time of a bar that is as long as the launch has epochs."""
    epochs = max((s["at_epoch"][-1] for s in statements if s.has_results and "at_epoch" in s), default=0)
    for bar in statements:
        times = next((values for measure, values in bar.measures.items() if measure.label == BAR_TIME), None)
        if times is None or "step_total" not in bar or bar.is_held_out or bar.rows[-1] < last_row - 1:
            continue
        if bar["step_total"][-1] == np.ceil(epochs) > 1 and (len(bar) == 1 or times[-1] > 2 * times[0]):
            return float(times[-1])
    return None


def _says_whole(text: str) -> bool:
    is_from_the_shell = set(text.split()) == {"real"}
    return bool({"total", "final"} & set(kinds(text, "mark"))) or split_of(text) == "train" or is_from_the_shell


def _is_of_a_part(measure: Measure, text: str) -> bool:
    is_per_unit = "/" in measure.label or bool({"average", "best", "rate"} & set(kinds(text, "mark")))
    is_other_work = bool(kinds(text, "phase")) or split_of(measure.label) not in (None, "train")
    return is_per_unit or is_other_work or "cpu" in text.lower()


def _seconds_covered(series: Series) -> float:
    """The least that the launch can have taken, going by one curve."""
    curve, timer = series.curve, series.curve.timer
    if timer and timer.kind in ("cumulative", "interval"):
        return float(np.ptp(curve.values) if timer.kind == "cumulative" else curve.values.sum()) * timer.unit_seconds
    stamps = curve.at.timestamps
    return float(np.nan_to_num(stamps[-1] - stamps[0])) if stamps is not None else 0.0


def _is_plain_time(label: str) -> bool:
    meaning = understand_time(label)
    return meaning is not None and meaning.phase == "total" and meaning.per is None
