"""Which numbers of a record count progress: by their names, or else by how they move."""

import re
from dataclasses import dataclass, field, replace

import numpy as np

from trainhouse import limits
from trainhouse.interpret.motion import counts_evenly, is_constant, is_whole, mostly, rises, stride
from trainhouse.interpret.statements import Field, Mark, Statement
from trainhouse.records import Floats
from trainhouse.vocabulary import kinds, understand, words

# Batch sizes are multiples of this, and logging intervals (10, 50, 500) are not.
SAMPLES_STRIDE = 32
WORK_SEEN = re.compile(r"(?i)samples|examples|images|tokens")
FEWEST_EPOCHS_IN_STEP = 10  # below it, an epoch's number may equal its count of batches by chance


@dataclass
class Counters:
    found: dict[str, Field] = field(default_factory=dict)
    """Under the names of a statement's columns: epoch, step, batch, run, rank."""
    marks: Mark = Mark.NONE
    others: list[Field] = field(default_factory=list)
    """The fields that are left, which may be figures."""

    @property
    def columns(self) -> dict[str, Floats]:
        totals = {f"{name}_total": one.total for name, one in self.found.items() if one.total is not None}
        return {name: one.values for name, one in self.found.items()} | totals


def find_counters(fields: list[Field], by_motion: bool = True) -> Counters:
    """A field's gaps are NaN. `by_motion` also lets numbers count that no word names as counters."""
    counters, unnamed = Counters(), []
    named: dict[str, list[Field]] = {"epoch": [], "step": [], "run": []}
    figure: Field | None = None
    for one in fields:
        kind = one.definition.counter or (one.counter and one.counter.kind)
        if kind and figure and not one.definition.counter and _dates_a_record(one, figure):
            continue
        if kind and (one.definition.counter or _can_count(one, kind)):
            is_inner = kind == "epoch" and _is_round(next(iter(named["epoch"]), one)) and not _is_round(one)
            named["step" if is_inner and not figure else kind].append(one)  # local epochs inside a round
        elif by_motion and _is_rank(one):
            counters.found["rank"] = one
        elif by_motion and not one.counter and _may_count(one, figure):
            unnamed.append(one)
        else:
            counters.others.append(one)
            figure = one if one.is_figure else figure
    counters.found |= {kind: max(found, key=_surety) for kind, found in named.items() if found}
    _add_unnamed(counters, unnamed)
    if of_epochs := _bar_over_epochs(counters):
        counters.found["epoch"] = replace(of_epochs, counter=counters.found["epoch"].counter)
        counters.found["bar_done"] = counters.found.pop("step")
        counters.marks &= ~Mark.UNNAMED_STEP
    if _repeats_the_epoch(counters.found):
        del counters.found["step"]
    step = counters.found.get("step")
    batches = (one for one in (*named["step"], *unnamed) if one.total is not None and step and one is not step)
    if batch := next((one for one in batches if one is not counters.found.get("epoch")), None):
        counters.found["batch"] = batch
    counters.marks |= _marks(counters.found)
    # Such as the samples seen, beside a step.
    spare = {one for one in unnamed if one.label and one.total is None} - {*counters.found.values()}
    left = spare.union(counters.others)
    counters.others = [one for one in fields if one in left]
    if step and Mark.SAMPLES in counters.marks:
        counters.found["step"] = _by_its_share(step)
    return counters


def _repeats_the_epoch(found: dict[str, Field]) -> bool:
    epoch, step = found.get("epoch"), found.get("step")
    if not (epoch and step and len(step.values) > 2 and step.total is None):
        return False
    return np.array_equal(epoch.values, step.values) and rises(step.values)


def _logged(one: Field) -> Floats:
    return one.values[~np.isnan(one.values)]


def _is_round(one: Field) -> bool:
    return one.counter is not None and one.counter.text.startswith("round")


def _dates_a_record(one: Field, figure: Field) -> bool:
    """As `epoch 7` in `best acc 0.9 at epoch 7`."""
    return bool(one.before) and (
        understand(figure.label).is_best or bool({"best", "action"} & {*kinds(one.before, "mark")})
    )


def _can_count(one: Field, kind: str) -> bool:
    values = _logged(one)
    if not len(values) or values.min() < -1 or values.max() > limits.MAX_POSITION:
        return False
    return kind == "epoch" or bool((values == np.floor(values)).all())


def _surety(one: Field) -> tuple[bool, bool, bool, float]:
    """Of several for one thing: the defined one, one that moves, the finest, and the furthest, as a global step is."""
    values = _logged(one)
    moves = np.diff(values)
    is_fine = mostly(moves > 0) or not is_whole(np.abs(values))
    is_epoch = (one.definition.counter or (one.counter and one.counter.kind)) == "epoch"
    reach = 0 if is_epoch or not len(values) else values.max()
    return one.definition.counter is not None, bool((moves > 0).any()) and rises(values), is_fine, reach


def _is_rank(one: Field) -> bool:
    return [word.kind for word in words(one.label)][-1:] == ["rank"] and is_whole(one.values) and one.values.min() == 0


def _may_count(one: Field, figure: Field | None) -> bool:
    if one.is_figure or one.is_percent or one.unit_seconds or not is_whole(one.values):
        return False
    if not one.label:
        return True
    if figure or "correct" in one.label.lower():
        return False
    return one.total is not None or (len(one.values) > 3 and not kinds(one.label, "mark") and _counts(one))


def _counts(one: Field) -> bool:
    if one.total is not None:
        return bool((one.values <= one.total).all())
    return counts_evenly(one.values) or np.count_nonzero(np.diff(one.values)) == (np.diff(one.values) > 0).sum() <= 1


def _add_unnamed(counters: Counters, unnamed: list[Field]) -> None:
    """`[3, 200]` and `[3/10][200/500]` are an epoch and a step; a lone rising number is a step."""
    found, counting = counters.found, list(filter(_counts, unnamed))
    if "epoch" not in found and (outer := found.get("step")) and outer.total is None and counting:
        batches = counting[0]
        if not batches.label and _is_outer(outer.values, batches.values):
            found["epoch"] = replace(found.pop("step"), counter=None)  # `Iter: [3][50/391]`
    if "epoch" in found:  # the number of a task or a layer, around its epochs, is no step
        counting = [
            one for one in counting if not _is_outer(one.values, found["epoch"].values) or is_constant(one.values)
        ]
    inner = found.get("step") or next(iter(counting[1:]), None)
    if counting and inner and "epoch" not in found:
        outer = counting[0]
        is_in_front = (
            not outer.label and outer.total is None and inner.total is not None and (np.diff(outer.values) <= 1).all()
        )
        is_setting = outer.label and outer.total is None and is_constant(outer.values)
        if (is_in_front and "step" not in found) or (_is_outer(outer.values, inner.values) and not is_setting):
            found["epoch"] = counting.pop(0)
            counters.marks |= Mark.UNNAMED_EPOCH
    moving = (one for one in counting if one.total is not None or not is_constant(one.values))
    step = max(moving, key=lambda one: mostly(np.diff(one.values) != 0), default=None)
    if step and "step" not in found:
        found["step"] = step
        counters.marks |= Mark.UNNAMED_STEP
        # `[20000/300000]` goes through the whole run once, and samples go round in each epoch.
        is_of_a_pass = "epoch" in found or (np.diff(step.values) < 0).any() or stride(step.values) % 1000
        is_in_batches = stride(step.values) % SAMPLES_STRIDE == 0 and is_of_a_pass
        if WORK_SEEN.search(step.label) or (step.total is not None and (step.mean is not None or is_in_batches)):
            counters.marks |= Mark.SAMPLES  # [12800/45000 (28%)]


def _bar_over_epochs(counters: Counters) -> Field | None:
    """A count such as `300/300` that goes with the epoch beside it, as in `Epoch: 299`, counts epochs."""
    epoch, step = counters.found.get("epoch"), counters.found.get("step")
    if not (epoch and step and step.total is not None and Mark.UNNAMED_STEP in counters.marks):
        return None
    ahead = step.values - epoch.values
    is_last_drawing = len(ahead) == 1 and ahead[0] in (0, 1) and step.values[0] == step.total[0]
    return step if is_last_drawing and epoch.values[0] > FEWEST_EPOCHS_IN_STEP else None


def _by_its_share(samples: Field) -> Field:
    """Scripts print the batch's number times its size, which falls short at a smaller last batch."""
    if samples.mean is None or samples.total is None:
        return samples
    return replace(samples, values=np.where(samples.mean == 100, samples.total, samples.values))


def _is_outer(outer: Floats, inner: Floats) -> bool:
    """The outer counter stands still while the inner one rises, and then goes up by one."""
    moves = np.diff(outer)
    stands_still = moves == 0
    is_slow = stands_still.sum() >= max(1, np.count_nonzero(moves))
    return bool(is_slow and (moves <= 1).all()) and mostly(np.diff(inner)[stands_still] > 0)


def _marks(found: dict[str, Field]) -> Mark:
    epoch, step = (one.counter.text if (one := found.get(name)) and one.counter else "" for name in ("epoch", "step"))
    named = {Mark.ROUND: epoch.startswith("round"), Mark.PLURAL: epoch.endswith("s"), Mark.BATCH: "batch" in step}
    return Mark(sum(mark.value for mark, holds in named.items() if holds))


def drop_idle_counters(statements: list[Statement]) -> None:
    """`max_steps: 1000` among the settings counts nothing, unless its line is a rare form of one that does count."""
    for name in ("epoch", "step"):
        rising = [s for s in statements if name in s and (np.diff(s[name]) > 0).any()]
        counted = {measure for statement in rising for measure in statement.measures if measure.is_result}
        for statement in statements if rising else ():
            is_idle = name in statement and statement not in rising and counted.isdisjoint(statement.measures)
            if is_idle and not _is_surely_a_counter(statement, name):
                del statement.columns[name]


def _is_surely_a_counter(statement: Statement, name: str) -> bool:
    if statement.defined_grain or any(measure.mean_of for measure in statement.measures):
        return True
    if len(statement) == 1:  # a closing test is a result of the run
        is_test = any(measure.split == "test" for measure in statement.measures)
        return name == "step" and Mark.KEYED in statement.marks and statement["step"][0] > 0 and not is_test
    if name == "epoch":
        return "step" in statement
    # The size of the validation set stands where training lines have their step.
    return "epoch" in statement and ("step_total" in statement or not statement.is_held_out)


def drop_stray_numbering(statements: list[Statement]) -> None:
    """A bare or erratic number beside no result counts something else: a model's layers, or files being loaded."""
    for statement in statements:
        if "step" not in statement or "epoch" in statement or statement.has_results or Mark.KEYED in statement.marks:
            continue
        steps = statement["step"]
        jumps_about = not counts_evenly(steps) and (np.diff(steps) < 0).sum() > max(1, len(steps) / 4)
        if Mark.UNNAMED_STEP in statement.marks or jumps_about:
            statement.columns |= {"bar_done": steps} if Mark.BAR in statement.marks else {}
            del statement.columns["step"]


def drop_steps_of_evaluations(statements: list[Statement]) -> None:
    """Such a count is the size of the validation set, or else where each epoch ended, which then gives their length."""
    counts = [s.columns.pop("step") for s in statements if s.is_held_out and "step" in s]
    if counts and is_constant(ends := np.concatenate(counts)):
        for statement in (s for s in statements if s.trains and s.counts_steps and "step_total" not in s):
            steps = statement["step"]
            if (np.diff(steps) < 0).any() and 0 <= ends[0] - steps.max() < stride(steps):
                statement.columns["step_total"] = np.full(len(steps), ends[0])
