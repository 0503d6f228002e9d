"""Which lines time a whole launch: `Training complete in 12m 3s`, or a bar over its epochs.

Each is only a candidate. The SQL models hold it against the launch's other clocks.
"""

import re
from collections.abc import Iterator

import numpy as np

from trainhouse.interpret.motion import nearly_all
from trainhouse.interpret.statements import BAR_TIME, Mark, Measure, Statement, timeline
from trainhouse.interpret.timestamps import of_times_of_day
from trainhouse.records import Floats, Segment
from trainhouse.vocabulary import kinds, split_of, understand_time, words

# A line that gives a total says little else. One with more unknown words than this is prose.
MOST_UNKNOWN_WORDS = 3
# With fewer, a time that heads each epoch would miss too much of the run: its last epoch.
FEWEST_LENT_TIMES = 10
OTHER_WORK = re.compile(  # or a profiler's sum
    r"(?i)cpu|cuda|infer|predict|generat|export|load|preprocess|plot|compil|(?:sav|writ|dump)ing(?!.*(?:total|train))"
    r"|\b(?:sampling|decod(?:e|ing)|render\w*|attack|extraction|wait\w*)\b(?!.*train)|(?:last|this|each) epoch"
)
CLOSING = "closing total"
A_WHOLE = re.compile(r"script|program|code|job|process|pipeline|main|optimi[sz]ation|model|fit(?:ting)?|successfully")


def date_by_times_of_day(statements: list[Statement]) -> None:
    """Results that say when they were printed, as in `loss 0.5 time: 14:30:05`."""
    if timed := [s for s in statements if "time_of_day" in s and "timestamp" not in s and s.has_results]:
        times = timeline(timed, "time_of_day")
        moments = of_times_of_day(times["time_of_day"])
        for statement in timed:
            statement.columns["timestamp"] = moments[np.searchsorted(times.rows, statement.rows)]


def lend_timestamps(statements: list[Statement]) -> None:
    """A record of several lines has its time on one of them. That holds where each record has a new such line."""
    stamped = [s for s in statements if "timestamp" in s and len(s) >= FEWEST_LENT_TIMES and Mark.KEYED not in s.marks]
    if not stamped:
        return
    known = timeline(stamped, "timestamp")
    for statement in statements:
        if "timestamp" not in statement and statement.measures and len(statement) >= FEWEST_LENT_TIMES:
            above = np.searchsorted(known.rows, statement.rows) - 1
            if above[0] >= 0 and nearly_all(np.diff(known["timestamp"][above]) > 0):
                statement.columns["timestamp"] = known["timestamp"][above]


def note_totals(segment: Segment, launch: list[Statement]) -> None:
    last_row = max(s.rows[-1] for s in launch if s.grain != "run" and s.has_results)
    closing = [
        part for s in launch if s.grain == "run" and Mark.BAR not in s.marks for part in s.where(s.rows > last_row)
    ]
    note_closing_total(segment, closing)
    for line, seconds in _whole_bars(launch, last_row):
        segment.facts.note("finished progress bar", int(line), is_inferred=True, wall_seconds=seconds)


def drop_shared_total(segments: list[Segment]) -> None:
    """A total below several folds is that of them all. The launch before the last would have its own, had it ended."""
    if len(segments) < 2 or not _has_closing_total(segments[-1]) or _has_closing_total(segments[-2]):
        return
    before, last = (max(len(curve.values) for curve in segment.curves) for segment in segments[-2:])
    if before >= last or segments[-1].facts.name:
        others = [one for one in segments[-1].facts.evidence if one.figure == "wall_seconds" and one.basis != CLOSING]
        facts = segments[-1].facts = segments[-1].facts.without("wall_seconds")
        for one in others:
            facts.note(one.basis, one.line, is_inferred=True, wall_seconds=one.value)


def _has_closing_total(segment: Segment) -> bool:
    return any(candidate.basis == CLOSING for candidate in segment.facts.evidence)


def note_closing_total(segment: Segment, closing: list[Statement]) -> None:
    """Of the lines below its last point. One that names training beats one of the whole program."""
    for _, line, seconds in sorted(_closing_totals(closing))[:1]:
        segment.facts.note(CLOSING, int(line), is_inferred=True, wall_seconds=seconds)


def _closing_totals(closing: list[Statement]) -> Iterator[tuple[bool, float, float]]:
    first_test = min(
        (s.rows[0] for s in closing if s.has_results and s.is_held_out and not s.is_restated), default=np.inf
    )
    for statement in (s for s in closing if len(s) == 1 or len(s.measures) == 1):  # not a table of the epochs
        trusts_bare_time = statement.rows[0] < first_test  # below a test it is likely that test's
        for measure, values in statement.measures.items():
            # In `Best val acc 0.9, total time 61s` the opening words are about the figure.
            stands_alone = statement.is_restated and "total" in kinds(measure.label, "mark")
            text = measure.label if stands_alone else f"{statement.leads[0]} {measure.label}"
            is_whole = _says_whole(text) or (
                trusts_bare_time and _is_plain_time(measure.label) and "final" not in kinds(text, "mark")
            )
            if (
                measure.is_time
                and not (measure.definition.timer or measure.is_percent)
                and is_whole
                and (stands_alone or not statement.is_held_out)
                and not _is_of_a_part(measure, text)
            ):
                yield split_of(text) != "train", statement["line"][0], float(values[0]) * (measure.unit_seconds or 1.0)


def _says_whole(text: str) -> bool:
    is_from_the_shell = set(text.split()) == {"real"}
    marks, unknown = kinds(text, "mark"), {word.text for word in words(text) if not word.group}
    if "total" in marks or split_of(text) == "train":
        return len(unknown) <= MOST_UNKNOWN_WORDS
    return is_from_the_shell or ("final" in marks and all(map(A_WHOLE.fullmatch, unknown)))


def _is_of_a_part(measure: Measure, text: str) -> bool:
    is_per_unit = (
        "/" in measure.label or " per " in measure.label or bool({"average", "best", "rate"} & set(kinds(text, "mark")))
    )
    is_other_work = bool(kinds(text, "phase")) or split_of(measure.label) not in (None, "train")
    return is_per_unit or is_other_work or "remaining" in kinds(text, "time") or bool(OTHER_WORK.search(text))


def _is_plain_time(label: str) -> bool:
    meaning = understand_time(label)
    return meaning is not None and meaning.phase == "total" and meaning.per is None


def _whole_bars(launch: list[Statement], last_row: float) -> Iterator[tuple[float, float]]:
    """The closing time of a bar that has counted the launch's epochs or steps, or that ran all the while."""
    ends = {np.ceil(s[name][-1]) for s in launch for name in ("at_epoch", "at_step") if s.has_results and name in s}
    for bar in launch:
        times = next((values for measure, values in bar.measures.items() if measure.label == BAR_TIME), None)
        if times is None or "bar_done" not in bar or bar.is_held_out or bar.rows[-1] < last_row - 1:
            continue
        done = bar["bar_done"][-1]
        is_as_long = done > 1 and (done in ends or (done - 1 in ends and done > 2))
        if (is_as_long and (len(bar) == 1 or times[-1] > 2 * times[0])) or _encloses(bar, times, launch):
            yield bar["line"][-1], float(times[-1])
            return


def _encloses(bar: Statement, times: Floats, launch: list[Statement]) -> bool:
    """Whether its last drawing is of a bar that opened before the first result. Inner bars have other totals."""
    if "step_total" not in bar:
        return False
    own = bar["step_total"] == bar["step_total"][-1]
    first_result = min(s.rows[0] for s in launch if s.grain != "run" and s.has_results)
    never_restarts = (np.diff(bar["bar_done"][own]) >= 0).all() and (np.diff(times[own]) >= 0).all()
    return bool(bar.rows[own][0] < first_result and times[own][0] == 0 and never_restarts)
