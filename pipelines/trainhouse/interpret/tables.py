"""Records with named values, as in a table or JSON: which are one run, and which columns were written together."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from trainhouse.interpret.counters import Counters, find_counters
from trainhouse.interpret.fields import defined, measures_of
from trainhouse.interpret.motion import Mask, counts_evenly, is_constant, mostly, stride
from trainhouse.interpret.roles import SPLIT_QUANTITIES
from trainhouse.interpret.segments import interpret
from trainhouse.interpret.statements import Context, Field, Mark, Statement
from trainhouse.records import Floats, Segment, Split
from trainhouse.vocabulary import clean_label, counter_of, counter_word, kinds, split_of, understand, understand_time

METRIC_NAME = re.compile(r"(?:metrics?|tag|key|variable|measure|scalar|name|type)(?:_name|_type)?")
METRIC_VALUE = re.compile(r"(?:metric_|scalar_)?(?:values?|val|score|result)")
STAGE = re.compile(r"(?:train(?:ing)?_)?(?:stage|phase)")
COUNTED_STAGE = re.compile(r"(?:task|session)(?:_id|_idx|_index|_num)?")  # of continual learning
PARTICIPANT = re.compile(r"(?:client|collaborator|participant)(?:_id|_name|_idx)?|cid")  # of one federated training
FACTS = {
    "name": re.compile(r"(?:run|exp|experiment)_(?:name|id)|run|name"),
    "model": re.compile(r"(?:model|arch|architecture|backbone|network|net)(?:_name|_type)?"),
    "dataset": re.compile(r"data_?set(?:_name)?"),
    "seed": re.compile(r"(?:random_)?seed"),
    "rank": re.compile(r"(?:global_)?rank"),
}
# Columns of predictions, per-class reports and ledgers, which may well have an `epoch` or a `loss` too.
FOREIGN_COLUMN = re.compile(
    r"(?:y_)?(?:pred|preds|prediction|predicted|true|actual|ground_truth)(?:_label|_class)?"
    r"|(?:class|label|category|layer|image|img|sample|patient)(?:_name|_id|_idx|_index|_path)?"
    r"|support|profit|pnl|price|wins?|packet_loss|stop_loss"
)
PLANNED_COUNT = re.compile(r"(?:num|n|total|no)_.*|.*(?:epochs|iterations|iters|rounds)")
REWARD = re.compile(r"(?i)reward|episode_return")
MOST_SPLITS, MOST_KEYS = 8, 40
FEWEST_UNEVEN_COUNTS = 20  # no sweep tries this many lengths in rising order
MOST_UNCOUNTED_EPOCHS = 2000  # more records with no counter and no evaluation are of steps
FEWEST_ROWS_OF_A_BARE_LOSS = 8  # fewer, with no counter and no split, may be the results of a few models


@dataclass
class Table:
    fields: list[Field]
    """With NaN where a record has none."""
    columns: dict[str, Floats]
    """row, and where known: line, timestamp, `line of LABEL`."""
    logged: dict[str, Mask] = field(default_factory=dict)
    """By label, of the fields that have gaps. A NaN that was logged is a value."""
    texts: dict[str, pl.Series] = field(default_factory=dict)
    closing: Mask = None
    """The rows with a word such as `final` in place of their counter."""
    rows_may_be_epochs: bool = True


def may_be_a_history(labels: list[str]) -> bool:
    """A first look, at the names alone."""
    if not _has_training_loss(labels) and any(FOREIGN_COLUMN.fullmatch(clean_label(name)) for name in labels):
        return False
    if any(counter_of(name) in ("epoch", "step") for name in labels):
        names = list(map(clean_label, labels))
        return "epoch" in names or any(map(_is_a_measure, labels)) or any(map(METRIC_NAME.fullmatch, names))
    return any(understand(name).quantity in SPLIT_QUANTITIES or REWARD.search(name) for name in labels)


def _has_training_loss(labels: list[str]) -> bool:
    """A bare `loss` is one beside `val_loss`."""
    splits = {understand(name).split for name in labels if understand(name).quantity == "loss"}
    return "train" in splits or {None, "validation"} <= splits


def _is_a_measure(label: str) -> bool:
    meaning = understand(label)
    return meaning.quantity is not None or (meaning.split is not None and counter_of(label) is None)


def _may_be_setting(label: str) -> bool:
    meaning = understand(label)
    return meaning.quantity in (None, "learning_rate") and not (meaning.is_best or understand_time(label))


def _names_a_run(label: str) -> bool:
    return counter_of(label) == "run" or any(pattern.fullmatch(clean_label(label)) for pattern in FACTS.values())


def interpret_table(table: Table, context: Context) -> list[Segment]:
    """One segment per launch of each run; none if the records are no training's."""
    is_training = context.is_training or context.format is not None
    counters = find_counters(_with_frames_as_steps(defined(table.fields, context.format)), by_motion=False)
    counters.others += [counters.found.pop("run")] if "run" in counters.found else []
    cells = {
        one.label: pl.Series(one.values, nan_to_null=True) for one in counters.others if _may_be_setting(one.label)
    }
    cells = {name: column for name, column in (table.texts | cells).items() if column.count()}
    foreign = {name for name in cells if FOREIGN_COLUMN.fullmatch(clean_label(name)) and cells[name].n_unique() > 1}
    if _has_training_loss([one.label for one in table.fields]):  # a data frame's index may bear any name
        foreign -= {one.label for one in table.fields[:1] if _is_index(one)}
    if foreign and not is_training:
        return []
    kind_columns = {name: cells.pop(name) for name in (_split_column(table), _metric_column(table)) if name}
    if not counters.found:
        if not is_training and not _is_history_without_counter(table, counters, cells | kind_columns):
            return []
        _count_rows(table, counters, list(kind_columns.values()))
    _count_through_stages(counters, cells)
    is_federated = any(PARTICIPANT.fullmatch(clean_label(name)) for name in cells)
    of_runs = {name: column for name, column in cells.items() if not is_federated or _names_a_run(name)}
    keys = [] if context.format else _run_keys(counters, list(kind_columns.values()), of_runs)
    keys = [key for key in keys if _names_a_run(key) or _shares_a_figure(cells[key], table, counters)]
    runs = _groups([cells[key] for key in keys], np.arange(len(table.columns["row"])))
    if not is_training and counters.found and not _counts_progress(counters, runs, table, context):
        return []
    segments = []
    for rows in runs:
        settings = {} if context.format else _settings(cells, rows, keys)
        figures = [one for one in counters.others if counter_of(one.label) != "run"]
        figures = [one for one in figures if one.label not in settings or _is_a_measure(one.label)]
        statements = [s for part in _parts(table, figures, rows) for s in _statements(table, counters, *part, context)]
        launches = interpret(sorted(statements, key=lambda statement: statement.rows[0]), context)
        for segment in launches:
            _describe(segment, settings, keys)
        if keys and launches:
            launches[0].facts.resumed = False
        segments += launches
    return segments


def _with_frames_as_steps(fields: list[Field]) -> list[Field]:
    """An agent's steps are the frames that it has seen. Beside no reward, they are those of a video."""
    if any(one.counter for one in fields) or not any(REWARD.search(one.label) for one in fields):
        return fields
    return [replace(one, counter=counter_word("step")) if "frame" in one.label.lower() else one for one in fields]


def _groups(columns: list[pl.Series], rows: Mask) -> list[Mask]:
    """The given rows, by their values in these columns."""
    if not columns:
        return [rows]
    frame = pl.DataFrame({str(index): column[rows] for index, column in enumerate(columns)})
    grouped = frame.with_columns(rows=rows).group_by(frame.columns, maintain_order=True).agg("rows")
    return [group.to_numpy() for group in grouped["rows"]]


def _split_column(table: Table) -> str | None:
    for name, cells in table.texts.items():
        found = cells.drop_nulls().unique().head(MOST_SPLITS + 1).to_list()
        splits = {word: split for word in found if (split := split_of(word))}
        are_splits = 0 < len(found) <= min(MOST_SPLITS, 2 * len(splits))
        # `resnet_test` alone would be a run's name.
        is_a_name = len(set(splits.values())) == 1 and any(understand(word).extra_words for word in splits)
        if are_splits and not is_a_name and not any(understand(word).quantity for word in found):
            return name
    return None


def _metric_column(table: Table) -> str | None:
    """Of a table with one row for each number."""
    if any(METRIC_VALUE.fullmatch(clean_label(one.label)) for one in table.fields):
        for name, cells in table.texts.items():
            is_named = METRIC_NAME.fullmatch(clean_label(name))
            if is_named and any(
                understand(label).quantity for label in cells.drop_nulls().unique(maintain_order=True).head(500)
            ):
                return name
    return None


def _is_history_without_counter(table: Table, counters: Counters, cells: dict[str, pl.Series]) -> bool:
    """As `DataFrame(history).to_csv()` leaves it: a loss, other measures, and nothing that describes a trial."""
    varying = [one for one in counters.others if not is_constant(np.nan_to_num(one.values))]
    indexes = {one.label for one in varying[:1] if _is_index(one)}
    if any(column.n_unique() > 1 and not _is_a_measure(name) and name not in indexes for name, column in cells.items()):
        return False
    losses = [one for one in varying if understand(one.label).quantity == "loss"]
    names_a_split = any(understand(one.label).split for one in varying)
    return bool(losses) and len(table.columns["row"]) >= (3 if names_a_split else FEWEST_ROWS_OF_A_BARE_LOSS)


def _is_index(one: Field) -> bool:
    return one.values[0] in (0, 1) and bool((np.diff(one.values) == 1).all()) and not _is_a_measure(one.label)


def _count_rows(table: Table, counters: Counters, kind_columns: list[pl.Series]) -> None:
    count = len(table.columns["row"])
    is_evaluated = any(understand(one.label).split in ("validation", "test") for one in counters.others)
    if table.rows_may_be_epochs and (count <= MOST_UNCOUNTED_EPOCHS or is_evaluated):
        numbers = np.empty(count)
        for rows in _groups(kind_columns, np.arange(count)):
            numbers[rows] = np.arange(1, len(rows) + 1)
        counters.found["epoch"] = Field("", numbers)
        counters.marks |= Mark.UNPRINTED_EPOCH
    counters.others = [one for index, one in enumerate(counters.others) if index or not _is_index(one)]


def _count_through_stages(counters: Counters, cells: dict[str, pl.Series]) -> None:
    """Stages such as `frozen` and `unfrozen` may each count from the start, and one model goes through them."""
    name = next((name for name, column in cells.items() if _names_stages(name, column)), None)
    axis = "epoch" if "epoch" in counters.found else "step"
    if name is None or axis not in counters.found:
        return
    stage, counter = cells[name], counters.found[axis]
    begins = np.flatnonzero(stage.ne_missing(stage.shift()).to_numpy())
    if stage.n_unique() != len(begins) or len(begins) < 2:
        return
    firsts, lasts = counter.values[begins], np.fmax.reduceat(counter.values, begins)
    if (firsts[1:] < lasts[:-1]).all():
        # Epochs go on from the next. Steps may be logged every hundred, and go on from the last.
        lengths = lasts[:-1] + (1 - firsts[1:] if axis == "epoch" else firsts[1:] == 0)
        done_before = np.repeat(np.append(0, lengths.cumsum()), np.diff(begins, append=len(stage)))
        counters.found[axis] = Field("" if axis == "epoch" else counter.label, counter.values + done_before)
        del cells[name]


def _names_stages(name: str, column: pl.Series) -> bool:
    """Tasks that are named, and not counted up, each have a model of their own."""
    if STAGE.fullmatch(clean_label(name)):
        return True
    is_numbered = column.dtype.is_numeric() and COUNTED_STAGE.fullmatch(clean_label(name))
    return bool(is_numbered and column.diff().drop_nulls().is_in([0.0, 1.0]).all())


def _run_keys(counters: Counters, kind_columns: list[pl.Series], cells: dict[str, pl.Series]) -> list[str]:
    """The columns that separate rows at one epoch and step. `stage`, which only moves on, is not one."""
    counts = [one.values for name in ("epoch", "step") if (one := counters.found.get(name))]
    if not cells or not counts or (np.diff(counts[-1]) > 0).all():
        return []
    position = [*map(pl.Series, counts), *kind_columns]
    frame = pl.DataFrame({f" {index}": column for index, column in enumerate(position)})
    frame = frame.hstack([column.alias(f"={name}") for name, column in cells.items()]).filter(np.isfinite(counts[0]))
    places, keys = frame.columns[: len(position)], list[str]()
    distinct = frame[places].n_unique()
    for name in sorted(cells, key=lambda name: not _names_a_run(name))[:MOST_KEYS]:
        if distinct == len(frame):
            break
        with_it = [f"={key}" for key in (*keys, name)]
        runs = frame.group_by(with_it).agg(first=pl.col(" 0").min(), rows=pl.len())
        each_begins = runs["first"].n_unique() == 1 and mostly((runs["rows"] > 1).to_numpy())
        if (more := frame[places + with_it].n_unique()) > distinct and (_names_a_run(name) or each_begins):
            keys, distinct = [*keys, name], more
    return keys


def _shares_a_figure(column: pl.Series, table: Table, counters: Counters) -> bool:
    """Rows that have no figure in common are kinds of record, such as an epoch's start and its end."""
    logged = (table.logged.get(one.label) for one in counters.others)
    return any(rows is None or column.filter(rows).n_unique() > 1 for rows in logged)


def _counts_progress(counters: Counters, runs: list[Mask], table: Table, context: Context) -> bool:
    """False where the counter is a setting or a result, as in a table with one row for each trial of a sweep."""
    found, count = counters.found, len(table.columns["row"])
    counter = found.get("step") or found["epoch"]
    if any(one.total is not None for one in found.values()) or Mark.UNPRINTED_EPOCH in counters.marks:
        return True
    if count == 1:
        return bool(counter.values[0] <= 1 or context.split) and not table.texts
    counts = [values[~np.isnan(values)] for rows in runs for values in [counter.values[rows]]]
    moves = np.concatenate(list(map(np.diff, counts)))
    if len(runs) > count / 2 or not (moves > 0).any():
        is_looped = is_constant(counts[0]) and counts[0][0] <= 1 and not table.texts if len(counts[0]) else False
        return len(runs) <= count / 2 and (is_looped or ("epoch" in found and not is_constant(found["epoch"].values)))
    is_even = moves.max() == 1 or counts_evenly(np.cumsum(np.append(0, moves)))
    if PLANNED_COUNT.fullmatch(clean_label(counter.label)) or (
        Mark.BATCH in counters.marks and len(found) == 1 and not is_even
    ):
        is_long_count = len(moves) >= FEWEST_UNEVEN_COUNTS and moves.min() > 0 and not table.texts
        return moves.max() == 1 or is_long_count or (is_even and (moves == stride(counts[0])).sum() > 3)
    if any(cells.n_unique() == count for cells in table.texts.values()):  # such as the name of each trial
        return is_even or (len(moves) >= FEWEST_ROWS_OF_A_BARE_LOSS and moves.min() >= 0)
    return bool(is_even or (moves > 0).sum() > 3 * (moves < 0).sum())


def _settings(cells: dict[str, pl.Series], rows: Mask, keys: list[str]) -> dict[str, str]:
    """The columns that hold one value throughout a run, and are no measure."""
    settings = {}
    for name, column in cells.items():
        stated = column if len(rows) == len(column) else column[rows]
        stated = stated.drop_nulls() if stated.has_nulls() else stated
        is_named = name in keys or _names_a_run(name) or column.dtype == pl.String
        if (
            len(stated) > (0 if is_named else 2)
            and (is_named or not _is_a_measure(name))
            and stated.min() == stated.max()
        ):
            settings[name] = stated[0] if column.dtype == pl.String else f"{stated[0]:.15g}"
    return settings


def _describe(segment: Segment, settings: dict[str, str], keys: list[str]) -> None:
    segment.parameters.update(settings)
    key_values = [(key, settings[key]) for key in keys if key in settings and not FACTS["rank"].fullmatch(key.lower())]
    segment.facts.offer(name=" ".join(f"{key} {value}" if value[0].isdigit() else value for key, value in key_values))
    for fact, pattern in FACTS.items():
        stated = next((value for name, value in settings.items() if pattern.fullmatch(clean_label(name))), None)
        if fact != "name" or not (stated or "").isdigit():
            segment.facts.offer(**{fact: stated})


def _parts(table: Table, figures: list[Field], rows: Mask) -> Iterator[tuple[list[tuple[Field, Mask]], Mask]]:
    """The rows of each split and each metric's name, with the fields as they are called there."""
    split_name, metric_name = _split_column(table), _metric_column(table)
    value = next((one for one in figures if metric_name and METRIC_VALUE.fullmatch(clean_label(one.label))), None)
    words = table.texts[split_name].str.to_lowercase().str.strip_chars(" .:") if split_name else None
    splits = [split_of(word) for word in words.drop_nulls().unique()] if words is not None else []
    for part in _groups([words] if words is not None else [], rows):
        word = words[int(part[0])] if words is not None else None
        for index, some in enumerate(_groups([table.texts[metric_name]] if metric_name else [], part)):
            named = [(one, table.logged.get(one.label)) for one in figures if one is not value and not index]
            if value and metric_name and (label := table.texts[metric_name][int(some[0])]):
                named.append((replace(value, label=label), table.logged.get(value.label)))
            yield [(_in_split(one, word, splits), logged) for one, logged in named], some


def _in_split(one: Field, word: str | None, splits: list[Split | None]) -> Field:
    """The split column speaks for labels that name none. Its word joins a label that would else occur twice."""
    if word is None:
        return one
    split = split_of(word)
    is_only_word = split is not None and splits.count(split) == 1 and understand(one.label).split in (None, split)
    return replace(one, label=one.label if is_only_word else f"{word}/{one.label}", split=split, split_is_stated=True)


def _statements(
    table: Table, counters: Counters, figures: list[tuple[Field, Mask]], rows: Mask, context: Context
) -> Iterator[Statement]:
    """One for each set of columns that are filled in the same rows, among rows that have the same counters."""
    counts = counters.columns
    kind = sum(
        (np.isnan(counts[name][rows]) << bit for bit, name in enumerate(counters.found)), np.zeros(len(rows), int)
    )
    kind = kind if table.closing is None else np.where(table.closing[rows], -1, kind)
    for code in np.unique(kind) if kind.any() else [0]:
        some = rows[kind == code]
        if code < 0 and len(some) > 1 and not figures[0][0].split:
            continue  # mean, best and std would share their labels
        own = {name: column for name, column in counts.items() if code >= 0 and not np.isnan(column[some]).any()}
        together: dict[bytes, list[Field]] = {}
        is_bare = np.ones(len(some), bool)
        for one, logged in figures:
            is_filled = np.ones(len(some), bool) if logged is None else logged[some]
            together.setdefault(is_filled.tobytes(), []).append(one)
            is_bare &= ~is_filled
        together.setdefault(is_bare.tobytes(), [])  # a heading: counters alone
        for filled, fields in together.items():
            if len(chosen := some[np.frombuffer(filled, bool)]) and (fields or own):
                yield _statement(table, own, _with_borrowed_splits(fields), chosen, counters.marks, context, code < 0)


def _with_borrowed_splits(fields: list[Field]) -> list[Field]:
    """An `accuracy` right after `val_loss` may be of the same data, as on a printed line."""
    borrowed, before = [], None
    for one in fields:
        meaning = understand(one.label)
        borrows = not (one.split or meaning.split) and (meaning.quantity or "").endswith("accuracy")
        borrowed.append(replace(one, split=before, split_is_borrowed=True) if borrows and before != "train" else one)
        before = (meaning.split if "time" not in kinds(one.label, "time") else None) or before
    return borrowed


def _statement(
    table: Table,
    counts: dict[str, Floats],
    fields: list[Field],
    rows: Mask,
    marks: Mark,
    context: Context,
    closes: bool,
) -> Statement:
    which = slice(None) if len(rows) == len(table.columns["row"]) else rows
    labels = {f"line of {one.label}" for one in fields}
    columns = {
        name: column[which] for name, column in (table.columns | counts).items() if " of " not in name or name in labels
    }
    measures = measures_of([replace(one, values=one.values[which], total=None) for one in fields])
    grain = "run" if closes else context.format.grain if context.format else None
    split = next((one.split for one in fields if not one.split_is_borrowed), None)
    return Statement(columns, measures, marks=marks | Mark.KEYED, split=split, defined_grain=grain)
