"""A tracker's series as statements, and what the frameworks that log to trackers mean by their names."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np

from trainhouse.formats.declared.reader import has_columns, shipped
from trainhouse.formats.json_files.trainer_records import TRAINER
from trainhouse.formats.json_files.trainer_summary import apply_summary
from trainhouse.formats.reading.parameters import facts_from_parameters
from trainhouse.formats.trackers.series import Series
from trainhouse.interpret.counters import find_counters
from trainhouse.interpret.fields import defined, measures_of
from trainhouse.interpret.motion import nearly_all
from trainhouse.interpret.segments import interpret
from trainhouse.interpret.statements import Context, Field, Mark, Statement
from trainhouse.records import NO_ROLE, Floats, Segment, Split, Timer
from trainhouse.settings.formats import DeclaredFormat
from trainhouse.vocabulary import counter_word, split_of

(KERAS,) = shipped()["tensorboard"]
(LIGHTNING,) = shipped()["lightning_csv"]
SCORES = "metrics/map*|metrics/accuracy_top?|metrics/precision*[bmp]*|metrics/recall*[bmp]*"
ULTRALYTICS = shipped()["ultralytics_csv"][1].model_copy(update={"columns": [SCORES], "grain": None})
DATA_AXES = ("samples", "tokens")  # Megatron writes each curve again, against the data seen
OTHER_WORK = re.compile(r"(?i)sample|token|image|example|frame|time|flop")  # an axis may count these, and no steps
# A script logs a few times an epoch, or once every so many steps. A counter that gains less counts its calls.
MOST_CALLS_AN_EPOCH = 3


@dataclass(frozen=True)
class Source:
    """What a reader knows about the series it hands over."""

    split: Split | None = None
    has_lines: bool = False
    in_rows: bool = False  # one counter serves all series, and counts calls unless the script set it
    keras: bool = False
    axes: frozenset[str] = frozenset()  # labels that the script declared to be its counters


def tracker_segments(series: dict[str, Series], source: Source, parameters: dict[str, str]) -> list[Segment]:
    left_out = {f"{label} vs {axis}" for label in series for axis in DATA_AXES}
    left_out |= {label for label, one in series.items() if _is_of_evaluation_batches(label, one)}
    series = {label: one for label, one in series.items() if label not in left_out}
    writers = (TRAINER, LIGHTNING, ULTRALYTICS, *[KERAS] * source.keras)
    writer = next((writer for writer in writers if has_columns(writer, list(series))), None)
    context = Context(writer, is_training=True, says_resumed=writer in (KERAS, LIGHTNING))
    segments = interpret(_statements(series, source, writer), context) if series else []
    for segment in segments:
        segment.parameters = dict(parameters)
        segment.facts.merge(facts_from_parameters(parameters))
        if writer is TRAINER:
            _as_the_trainer_means(segment)
        if not source.in_rows and all(curve.grain == "run" or counter_word(curve.label) for curve in segment.curves):
            # It may have been written days after the training, and must not stretch the run's clock.
            for curve in filter(lambda curve: len(curve.values) == 1, segment.curves):
                curve.grain, curve.at = "run", replace(curve.at, timestamps=None)
    return segments


def _is_of_evaluation_batches(label: str, series: Series) -> bool:
    """Lightning numbers them on their own, and does not always write the tags that it is known by."""
    is_named = LIGHTNING.definition(label).ignore and label.endswith("_step")
    return is_named and series.counter[0] == 0 and bool((np.diff(series.counter) == 1).all())


def _statements(series: dict[str, Series], source: Source, writer: DeclaredFormat | None) -> list[Statement]:
    declared = {label: counter_word("step") for label in source.axes if not OTHER_WORK.search(label)}
    named = (
        Field(label, one.values, counter=counter_word(label) or declared.get(label)) for label, one in series.items()
    )
    fields = defined(named, writer)
    found = find_counters(fields, by_motion=False).found
    counters = {name: series[one.label] for name, one in found.items() if name != "run"}
    if not source.in_rows or ("step" in counters and not nearly_all(np.diff(counters["step"].values) >= 0)):
        counters.pop("step", None)
    together: dict[tuple[object, ...], list[Field]] = defaultdict(list)
    for one in fields:
        own = series[one.label]
        if own is not counters.get("step"):
            definition = one.definition.model_copy(update={"role": NO_ROLE}) if one.counter else one.definition
            is_epoch = own is counters.get("epoch")
            # Series that were logged at the same counts, and not one after the other as in a closing test.
            key = own.counter.tobytes(), is_epoch, definition.grain, len(own.values) == 1 and split_of(one.label)
            together[key].append(
                replace(one, counter=None, split=source.split, split_is_stated=True, definition=definition)
            )
    statements = [_statement(group, series, counters, source, writer) for group in together.values()]
    return sorted(statements, key=lambda statement: statement.rows[0])


def _statement(
    fields: list[Field],
    series: dict[str, Series],
    counters: dict[str, Series],
    source: Source,
    writer: DeclaredFormat | None,
) -> Statement:
    first = series[fields[0].label]
    columns = {"row": first.order, "timestamp": first.timestamps} | ({"line": first.order} if source.has_lines else {})
    columns |= {f"timestamp of {one.label}": series[one.label].timestamps for one in fields[1:]}
    columns |= {name: values for name, one in counters.items() if (values := _logged_with(first, one)) is not None}
    marks, grain = Mark.KEYED, fields[0].definition.grain
    if "step" not in columns and _counts_work(first, columns.get("epoch"), source) and "step" not in counters:
        columns["step"] = first.counter
        marks |= Mark.NONE if writer and writer.steps else Mark.UNNAMED_STEP
    if len(first.values) == 1 and (split_of(fields[0].label) == "test" or fields[0].definition.timer == "none"):
        grain = "run"
    grain = grain or (writer.grain if writer else None)
    return Statement(columns, measures_of(fields), marks=marks, split=source.split, defined_grain=grain)


def _logged_with(series: Series, counter: Series) -> Floats | None:
    """The counter's value at each point: of its record next to the point's, at the same count."""
    if np.array_equal(series.counter, counter.counter):
        return counter.values
    after = np.searchsorted(counter.order, series.order).clip(0, len(counter.order) - 1)
    nearest = np.where(counter.counter[after] == series.counter, after, (after - 1).clip(0))
    return counter.values[nearest] if (counter.counter[nearest] == series.counter).all() else None


def _counts_work(series: Series, epochs: Floats | None, source: Source) -> bool:
    counter = series.counter
    if len(counter) > 1 and not counter.any():
        return False  # logged without a step
    if epochs is None or not np.ptp(epochs) or (epochs % 1).any():
        return True
    return bool(np.ptp(counter) > (MOST_CALLS_AN_EPOCH if source.in_rows else 1) * np.ptp(epochs))


def _as_the_trainer_means(segment: Segment) -> None:
    # `evaluate` after training starts a file of its own, often for the best checkpoint rather than the last.
    is_closing = all(counter_word(curve.label) or not curve.label.startswith("train/") for curve in segment.curves)
    for curve in segment.curves:
        if is_closing and len(curve.values) == 1:
            curve.grain = "run"
        elif curve.label == "train/train_runtime" and curve.grain != "run":
            curve.timer = Timer("total", "cumulative")  # in every record when tokens are counted
    apply_summary(segment)
