"""The general reader of console text that no named format knows."""

from collections import defaultdict

import numpy as np

from trainhouse.formats.inferred.text import facts
from trainhouse.formats.inferred.text.documents import is_a_document, may_be_a_log
from trainhouse.formats.inferred.text.epochs import assign_epochs, counts_evenly
from trainhouse.formats.inferred.text.launches import with_launches
from trainhouse.formats.inferred.text.lists import listed_history
from trainhouse.formats.inferred.text.parsing import parse
from trainhouse.formats.inferred.text.progress import with_grains
from trainhouse.formats.inferred.text.series import series_of
from trainhouse.formats.inferred.text.shapes import is_constant, is_whole, tidied
from trainhouse.formats.inferred.text.splits import settle_bare_figures, with_splits
from trainhouse.formats.inferred.text.statements import Measure, Statement, drop_idle_counters, merged
from trainhouse.formats.inferred.text.tables import with_column_names
from trainhouse.formats.inferred.text.templates import Template, scan
from trainhouse.formats.inferred.text.timers import mark_timers, stated_total
from trainhouse.formats.reading.format import Format, Tier
from trainhouse.formats.reading.logfile import LogFile
from trainhouse.records import Floats, Reading, Telling

MOST_ANNOUNCED_RUNS = 200
LATEST_EPOCH = 1e7  # a larger `epoch` is Unix time


def read(log: LogFile) -> Reading:
    scanned = scan(log.console)
    # Logs hold NaN, inf and zero totals; they are data, and comparisons with them are simply false.
    with np.errstate(all="ignore"):
        tellings = _running_log(scanned.templates) or listed_history(scanned.templates)
    if not tellings or is_a_document(log.console.sample, tellings, scanned.row_count):
        return Reading()
    if 1 < len(tellings) <= MOST_ANNOUNCED_RUNS and not tellings[0].facts.name:
        for telling, name in zip(tellings, facts.announced_names(log.console, tellings), strict=True):
            telling.facts.offer(name=name)
    return Reading(tellings, partial=scanned.ends_inside_a_record)


def _running_log(templates: list[Template]) -> list[Telling]:
    statements = _statements(templates)
    drop_idle_counters(statements)
    if assign_epochs(statements):
        _presume_results(statements)
    if not any(statement.has_results for statement in statements):
        return []
    statements = with_launches(with_splits(statements))
    figures = with_grains(statements)
    settle_bare_figures(figures)
    return _tellings(figures, statements) if any(map(_shows_training, figures)) else []


def _statements(templates: list[Template]) -> list[Statement]:
    parsed = (parse(tidy) for template in with_column_names(templates) for tidy in tidied(template))
    return merged(s for s in parsed if s.measures or s.split or any(name in s for name in ("epoch", "step", "run")))


def _presume_results(statements: list[Statement]) -> None:
    """Where no known metric recurs, fractions that change from epoch to epoch are the results, whatever their name."""
    if not any(statement.has_results and len(statement) > 1 for statement in statements):
        for statement in statements:
            figures = (values for measure, values in statement.measures.items() if not measure.is_time)
            changes = any(not is_whole(values) and not is_constant(values) for values in figures)
            epochs = statement["in_epoch"]
            if changes and counts_evenly(epochs) and epochs.max() < LATEST_EPOCH:
                statement.marks |= {"presumed"}


def _shows_training(statement: Statement) -> bool:
    """A result against a named counter, or a loss that falls. `errors: 3` beside a request's number is neither."""
    if statement.grain == "run" or statement.is_partial:
        return False
    if "presumed" in statement.marks:
        return True
    results = {measure: values for measure, values in statement.measures.items() if measure.is_result}
    is_counted = "logged_epoch" in statement or ("at_step" in statement and "unnamed_step" not in statement.marks)
    for measure, values in results.items():
        is_measured = (
            bool((values != np.floor(values)).any())
            or measure.is_percent
            or (measure.quantity == "score" and len(values) >= 10)
        )
        if is_counted and is_measured and (measure.quantity != "error" or len(values) > 2):
            return True
        is_telling = measure.quantity == "loss" or measure.split == "train"
        if is_telling and is_measured and len(values) > 2 and not is_constant(values) and _improves(measure, values):
            return True
    return False


def _improves(measure: Measure, values: Floats) -> bool:
    half = len(values) // 2
    falls = np.nanmean(values[-half:]) < np.nanmean(values[:half])
    return bool(falls != (measure.quantity in ("accuracy", "score")))


def _tellings(figures: list[Statement], statements: list[Statement]) -> list[Telling]:
    by_launch, headings = _by_launch(figures), _by_launch([s for s in statements if not s.measures and "epoch" in s])
    launches = {
        number: launch
        for number, launch in sorted(by_launch.items())
        if any(s.grain != "run" and s.has_results and not s.is_partial for s in launch)
    }
    names = facts.launch_names(list(launches.values()), statements)
    tellings = []
    for (number, launch), name in zip(launches.items(), names, strict=True):
        found = series_of(launch)
        mark_timers(found)
        counted = [statement for statement in launch if statement.grain != "run"] + headings[number]
        telling = Telling(
            [series.curve for series in found],
            first_line=int(min(statement["line"][0] for statement in counted)),
            last_line=int(max(statement["line"][-1] for statement in counted)),
        )
        telling.facts.offer(
            name=name,
            wall_seconds=stated_total(launch),
            planned_epochs=facts.planned_epochs(counted),
            planned_steps=facts.planned_steps(counted),
        )
        tellings.append(telling)
    return tellings


def _by_launch(statements: list[Statement]) -> dict[float, list[Statement]]:
    launches = defaultdict(list)
    for statement in statements:
        numbers, starts = np.unique(statement["launch"], return_index=True)
        for number, start, end in zip(numbers, starts, [*starts[1:], None], strict=True):
            launches[number].append(statement.take(slice(start, end)))
    return launches


FORMAT = Format("home_made_text", Tier.INFERRED, may_be_a_log, read, console_text=True)
