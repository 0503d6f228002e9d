"""From a file's statements to its segments. The questions are asked in this order, the same for every syntax."""

import re

import numpy as np

from trainhouse.interpret.counters import drop_idle_counters, drop_steps_of_evaluations, drop_stray_numbering
from trainhouse.interpret.curves import curves_of, rough_means
from trainhouse.interpret.epochs import assign_epochs, count_through_resumes
from trainhouse.interpret.interleaving import one_after_another
from trainhouse.interpret.launches import by_launch, with_launches
from trainhouse.interpret.measurements import (
    presume_results,
    shows_training,
    validated_by_steps,
    without_fillers,
    without_free_text,
)
from trainhouse.interpret.passes import with_passes, without_first_batches
from trainhouse.interpret.positions import with_positions, without_opened_epoch, without_start_up
from trainhouse.interpret.repeats import mark_restatements, name_by_mentions, without_copies
from trainhouse.interpret.splits import settle_bare_figures, with_splits
from trainhouse.interpret.statements import Context, Mark, Statement
from trainhouse.interpret.timers import mark_timers
from trainhouse.interpret.totals import date_by_times_of_day, drop_shared_total, lend_timestamps, note_totals
from trainhouse.records import Segment
from trainhouse.vocabulary import words


@np.errstate(all="ignore")  # logs hold NaN, inf and zero totals; they are data, and comparisons with them are false
def interpret(statements: list[Statement], context: Context) -> list[Segment]:
    """One segment for each launch; none if the statements are not those of a training."""
    is_training = context.is_training or context.format is not None
    if context.format and not context.format.evaluations_have_steps:
        drop_steps_of_evaluations(statements)
    date_by_times_of_day(statements)
    statements, context = one_after_another(statements, context)
    name_by_mentions(statements)
    statements = without_free_text(list(map(without_copies, statements)))
    lend_timestamps(statements)
    mark_restatements(statements)
    statements = without_first_batches(statements)
    drop_idle_counters(statements)
    if assign_epochs(statements, context):
        presume_results(statements)
    if not any(statement.has_results for statement in statements):
        validated = {measure for statement in statements for measure in validated_by_steps(statement)}
        for statement in statements:
            if statement.measures and (is_training or not validated.isdisjoint(statement.measures)):
                statement.marks |= Mark.PRESUMED
    if not any(statement.has_results for statement in statements):
        return []
    drop_stray_numbering(statements)
    statements = with_launches(with_passes(with_splits(statements, context)), context)
    figures = with_positions(statements, context)
    headings = [statement for statement in statements if not statement.measures and "epoch" in statement]
    count_through_resumes(figures)
    settle_bare_figures(figures, context)
    if not is_training and not any(map(shows_training, figures)):
        return []
    launches = by_launch([*(part for statement in figures for part in without_fillers(statement)), *headings])
    launches = [
        launch
        for launch in launches
        if any(s.measures and (is_training or (s.grain != "run" and s.has_results)) for s in launch)
    ]
    names = _launch_names(launches, statements)
    segments = [segment for launch, name in zip(launches, names, strict=True) if (segment := _segment(launch, name))]
    drop_shared_total(segments)
    return segments


def _segment(launch: list[Statement], name: str | None) -> Segment | None:
    launch = without_opened_epoch(without_start_up(launch))
    if not (found := curves_of([statement for statement in launch if statement.measures])):
        return None
    mark_timers(found)
    counted = [s for s in launch if s.grain != "run" or not s.measures] or launch
    segment = Segment([one.curve for one in found], findings=rough_means(found))
    if "line" in counted[0]:
        segment.first_line = int(min(statement["line"][0] for statement in counted))
        segment.last_line = int(max(statement["line"][-1] for statement in counted))
    segment.facts.offer(name=name)
    _note_plan(segment, counted)
    if "line" in counted[0] and any(s.grain != "run" and s.has_results for s in launch):
        note_totals(segment, launch)
    return segment


def _note_plan(segment: Segment, statements: list[Statement]) -> None:
    """From `3/100`. Counted from 0, the total may be the last epoch's number (`0/24`) or the count (`0/25`)."""
    for statement in statements:
        if "epoch_total" in statement and "epoch" in statement:
            total, epochs = float(statement["epoch_total"][-1]), statement["epoch"]
            from_zero = statement["in_epoch"][0] > np.ceil(epochs[0])
            segment.facts.offer(planned_epochs=total + bool(from_zero and (epochs.max() == total or total % 5 == 4)))
        if "step_total" in statement and statement.grain == "step":
            if Mark.SAMPLES in statement.marks and "in_epoch" in statement:
                segment.facts.offer(train_samples=float(statement["step_total"][0]))
            elif "at_step" in statement and ("in_epoch" not in statement or Mark.GLOBAL_STEP in statement.marks):
                segment.facts.offer(planned_steps=float(statement["step_total"][-1]))


def _launch_names(launches: list[list[Statement]], statements: list[Statement]) -> list[str | None]:
    """What distinguishes the runs of one file: a fold's number, or a name that opens each line."""
    for name_of in (_numbered_name, _leading_name) if len(launches) > 1 else ():
        names = [
            name_of([s for s in launch if s.grain != "run" and s.measures] or launch, statements) for launch in launches
        ]
        if len(set(names)) == len(names):
            return names
    return [None] * len(launches)


def _numbered_name(launch: list[Statement], statements: list[Statement]) -> str | None:
    """From the record above it, or below it where each is announced when it has finished."""
    for statement in statements:
        if "run" in statement:
            is_closing = Mark.FINAL in statement.marks or not (
                statement.rows[0] <= min(s.rows[0] for s in statements if s.trains or s is statement)
            )
            index = np.searchsorted(statement.rows, min(s.rows[0] for s in launch), "right") - (not is_closing)
            if 0 <= index < len(statement):
                return f"{statement.run_word} {statement['run'][index]:.0f}"
    return None


def _leading_name(launch: list[Statement], _: list[Statement]) -> str | None:
    main = max(launch, key=lambda statement: (statement.has_results, len(statement)))
    lead = main.leads[int(main["lead"][0]) if "lead" in main and len(main.leads) > 1 else 0]
    pieces = [piece for piece in re.split(r"[\s\[\]:|,]+", lead) if any(word.group is None for word in words(piece))]
    return " ".join(pieces) or None
