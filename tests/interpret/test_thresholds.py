"""Each named threshold, with an input just on either side of it."""

from itertools import islice, product

import numpy as np
import pytest

from logs import losses
from samples import read_text
from trainhouse.formats.declared.reader import declared_format
from trainhouse.formats.reading.format import Tier
from trainhouse.formats.reading.logfile import LogFile
from trainhouse.formats.registry import read_log
from trainhouse.formats.text.labels import label_before
from trainhouse.interpret.motion import nearly_all
from trainhouse.interpret.scale import mark_outvoted_scale
from trainhouse.interpret.timers import are_times_of_day, motion_of
from trainhouse.interpret.timestamps import unix_seconds
from trainhouse.records import Curve, Positions
from trainhouse.settings.formats import DeclaredFormat
from trainhouse.vocabulary import understand_time

LOSS = losses(1, 2100)
ANIMALS = "cat dog fox owl elk hen yak emu ape bee cod eel gnu".split()  # noqa: SIM905


def segments(text):
    _, reading = read_text(text)
    return reading.segments if reading else []


def curves(text):
    return {curve.label: curve for segment in segments(text) for curve in segment.curves}


def each(line, numbers):
    """The line for each number `n`, with a loss."""
    return "".join(line.format(n=n, loss=LOSS[index]) + "\n" for index, n in enumerate(numbers))


def epochs(count, below=""):
    return each("epoch {n} loss {loss}" + below, range(1, count + 1))


def animals(count):
    return " ".join(ANIMALS[:count])


def names(count):
    return ["".join(pair) for pair in islice(product(ANIMALS, repeat=2), count)]


def motion(seconds):
    return motion_of(np.array(seconds, float), None, understand_time("time"))


def scale(values):
    curve = Curve("accuracy", "epoch", np.array(values), Positions())
    mark_outvoted_scale(curve)
    return curve.scale


def launches_of_stamps(usual, pause):
    times = 1_772_400_000 + np.cumsum([usual] * 5 + [pause] + [usual] * 5)
    return len(segments("epoch,loss,timestamp\n" + "".join(f"{n},{LOSS[n]},{t}\n" for n, t in enumerate(times))))


def launches_with_a_tail_shown_again(count):
    return len(segments(epochs(20) + "".join(epochs(20).splitlines(keepends=True)[4 : 4 + count])))


def launches_with_a_like_opening(count):
    lines = [f"epoch {n} loss {LOSS[n]} time {30 + n % 3}s\n" for n in range(1, 9)]
    others = [f"epoch {n} loss {LOSS[n + 9]} time {30 + n % 3}s\n" for n in range(count + 1, 9)]
    return len(curves("".join(lines + lines[:count] + others))["loss"].values)


def last_epoch(steps):
    rows = (f"epoch {n} step {step} loss {LOSS[n]}\n" for n, step in enumerate([100, 200, 300, 300 + steps], 1))
    return curves("".join(rows))["loss"].at.epochs[-1]


def pass_results(share, split):
    """The series of grain `epoch`, where each pass shows only this share of its 100 batches."""
    train = "Epoch {n}/3 Train [{b}/100] Loss {loss} (1.{n}{b})\n"
    other = "Epoch {n}/3 Val [{b}/100] Loss {loss} (2.{n}{b})\n"
    ends = {"train": (share, 0), "validation": (100, share)}[split]
    text = "".join(
        line.format(n=n, b=b, loss=LOSS[n * b])
        for n in (1, 2, 3)
        for line, end in zip((train, other), ends, strict=True)
        for b in range(1, end + 1)
    )
    return any(c.grain == "epoch" and c.split == split for segment in segments(text) for c in segment.curves)


def evaluations_in_a_row(count):
    rows = ("".join(f"val loss {LOSS[10 * n + turn]}\n" for turn in range(count)) for n in range(3))
    text = "".join(f"epoch {n} loss {LOSS[n]}\n{block}" for n, block in enumerate(rows, 1))
    return "val loss (pass 2)" in curves(text)


def is_an_aside(sentence):
    lines = epochs(8).splitlines(keepends=True)
    return len(curves("".join([*lines[:4], sentence + "\n", *lines[4:]]))) == 1


def split_below_a_heading(words):
    found = curves(epochs(4, f"\nvalidation {animals(words - 1)}\nf1 0.{{n}}5"))
    return found["f1"].split == "validation"


def copies_kept(count):
    lines = epochs(6).splitlines(keepends=True)
    text = "".join(line * (1 + (index < count)) for index, line in enumerate(lines))
    return sum(len(segment.curves[0].values) for segment in segments(text)) > 6


def named_from_above(distance):
    text = "".join(f"Model: {name}\n" + "-\n" * (distance - 1) + epochs(n) for name, n in (("wide", 4), ("deep", 5)))
    return segments(text)[0].facts.name


def uncounted_rows(count):
    return "loss,lr\n" + each("{loss},0.1", range(count))


def closing_total(unknown):
    return segments(epochs(4) + f"{animals(unknown)} total time: 90s\n")[0].facts.wall_seconds


def is_read_beside_code(lines):
    return bool(segments("".join(f"import {name}\n" for name in ANIMALS[:lines]).join(["-\n" * 20, epochs(4)])))


def launches_as(declared, text):
    entry = DeclaredFormat.model_validate({"name": "own", "records": ["^epoch"], **declared})
    return len(read_log(LogFile.from_bytes(text.encode()), [declared_format([entry], Tier.DECLARED)])[1].segments)


def launches_with_a_clock_set_back(seconds):
    text = "".join(f"epoch {n} loss {LOSS[n]} clock {t}\n" for n, t in enumerate([50, 100, seconds, 150], 1))
    return launches_as({"fields": {"clock": {"timer": "cumulative"}}}, text)


def launches_with_a_step_again(steps, lines_between):
    first, rest = each("step {n} loss {loss}", range(1, 51)), each("step {n} loss 1{loss}", range(50, steps))
    return len(segments(first + "-\n" * lines_between + rest))


def launches_in_many_wordings(count):
    lines = (f"epoch {{n}} loss {index + 1}{{loss}} {name} {{loss}}" for index, name in enumerate(names(count)))
    return len(segments("".join(each(line, (1, 2, 3)) for line in lines)))


def has_a_curve_for_each_model(count):
    rows = enumerate(product((1, 2, 3), names(count)))
    return len(curves("".join(f"[{model}] step {n} loss {LOSS[row]}\n" for row, (n, model) in rows))) == count


def points_of_two_ranks(rows_apart):
    line = "epoch 1 step {n} loss {loss}\n" + "-\n" * (rows_apart - 1) + "epoch 1 step {n} loss 1{loss}"
    return len(curves(each(line, range(1, 9)))["loss"].values)


def norms_kept(rows_below):
    text = each("step {n} loss {loss}\ngrad norm 1{loss}", range(1, 9)) + "step 9 loss 0.5\n"
    return len(curves(text + "-\n" * (rows_below - 1) + "grad norm 9.5\n")["grad norm"].values)


def split_of_a_summary(accuracy):
    batches = "".join(f"Epoch {{n}}/3 batch {b}/4 Loss {{loss}} (1.{{n}}{b}) Acc 4{b}.5 (50.0)\n" for b in range(1, 5))
    (segment,) = segments(each(batches + f"Acc {accuracy}{{n}}", (1, 2, 3)))
    return any(curve.split == "validation" for curve in segment.curves)


def has_a_split_column(count):
    words = ["train", "val", "test", "dev", "valid", "training", "validation", "testing", "eval"][:count]
    rows = "".join(f"{n},{word},{LOSS[row]}\n" for row, (n, word) in enumerate(product((1, 2, 3), words)))
    return any(curve.split == "test" for segment in segments("epoch,mode,loss\n" + rows) for curve in segment.curves)


def runs_by_a_last_column(columns):
    rows = (f"{n},{LOSS[row]},{'x,' * (columns - 1)}{run}\n" for row, (n, run) in enumerate(product((1, 2, 3), "ab")))
    found = segments(f"epoch,loss,{','.join(names(columns))}\n" + "".join(rows))
    return [segment.facts.name for segment in found] == ["a", "b"]


def launches_with_an_evaluation_in_the_pause(seconds):
    times = 1_772_400_000 + np.cumsum([60] * 5 + [50_000] + [60] * 5)
    rows = [f"{n},{LOSS[n]},,{t}\n" for n, t in enumerate(times)]
    rows[5:5] = [f"4,,0.5,{times[4] + seconds}\n"]
    return len(segments("step,loss,val_loss,timestamp\n" + "".join(rows) + f"10,,0.4,{times[-1]}\n"))


# name: (what is observed, (input, outcome) on one side, (input, outcome) on the other)
THRESHOLDS = {
    "NEARLY_ALL": (lambda n: nearly_all(np.arange(100) < n), (80, True), (79, False)),
    "MAX_START_UP_STRETCHES": (lambda s: motion([s, s + 10, s + 20, s + 30]), (115, "total"), (116, "own")),
    "RISES_BEYOND_CHANCE": (lambda n: motion(10 + np.arange(n + 1) / 5), (7, "unclear"), (6, "own")),
    "EVEN_RISES": (lambda n: motion(9000 + 10 * np.arange(n + 1)), (4, "unclear"), (3, "own")),
    "HOUR": (lambda s: are_times_of_day(s + np.arange(3.0), "time"), (3602, True), (3599, False)),
    "UNIX_SECONDS low": (lambda s: unix_seconds(np.array([s])) is None, (1e9 + 1, False), (1e9, True)),
    "UNIX_SECONDS high": (lambda s: unix_seconds(np.array([s])) is None, (4e9 - 1, False), (4e9, True)),
    "PAUSE_SECONDS": (lambda s: launches_of_stamps(60, s), (14_401, 2), (14_400, 1)),
    "PAUSE_OVER_USUAL_GAP": (lambda s: launches_of_stamps(1000, s), (50_001, 2), (50_000, 1)),
    "ONE": (lambda top: scale([0.5, 0.6, top, 0.7, 0.8]), (1.00001, "fraction"), (1.0000001, None)),
    "FEWEST_VALUES_TO_OUTVOTE_ONE": (lambda n: scale([0.5, 250] + [0.6] * (n - 1)), (4, "fraction"), (3, None)),
    "MOST_RECALLED": (launches_with_a_tail_shown_again, (10, 1), (11, 2)),
    "FEWEST_BEYOND_CHANCE": (launches_with_a_like_opening, (2, 8), (3, 5)),
    "HABITUAL_COPIES": (copies_kept, (4, False), (3, True)),
    "EPOCH_SHORTFALL": (last_epoch, (90, 4), (89, 3.89)),
    "LEAST_SHARE": (lambda n: pass_results(n, "train"), (50, True), (49, False)),
    "LEAST_EVALUATED_SHARE": (lambda n: pass_results(n, "validation"), (75, True), (74, False)),
    "MOST_EVALUATIONS_IN_A_ROW": (evaluations_in_a_row, (4, True), (5, False)),
    "LONGEST_HEADING_WORDS": (split_below_a_heading, (7, True), (8, False)),
    "MOST_UNKNOWN_WORDS": (closing_total, (3, 90), (4, None)),
    "SAMPLES_STRIDE": (
        lambda n: curves(each("epoch 1 [{n}/9000] loss {loss}", range(n, 9 * n, n)))["loss"].at.steps is None,
        (64, True),
        (50, False),
    ),
    "LONE_EPOCH_BELOW": (
        lambda n: any(c.at.epochs is not None for c in curves(f"[{n}/90] loss 0.5 val loss 0.6\n").values()),
        (49, True),
        (50, False),
    ),
    "LATEST_EPOCH": (
        lambda n: bool(segments(each("epoch {n} zork {loss}", range(n - 8, n + 1)))),
        (10**7 - 1, True),
        (10**7, False),
    ),
    "FEWEST_WHOLE_SCORES": (
        lambda n: bool(segments(each("epoch {n} score 1{n}", range(1, n + 1)))),
        (10, True),
        (9, False),
    ),
    "FEWEST_UNCOUNTED_RECORDS": (lambda n: bool(segments(each("train loss: {loss}", range(n)))), (3, True), (2, False)),
    "FEWEST_ROWS_OF_A_BARE_LOSS": (lambda n: bool(segments(uncounted_rows(n))), (8, True), (7, False)),
    "MOST_UNCOUNTED_EPOCHS": (lambda n: curves(uncounted_rows(n))["loss"].grain, (2000, "epoch"), (2001, "step")),
    "LONGEST_LEAD_WORDS": (
        lambda n: "test f1" in curves(epochs(4) + f"{animals(n - 2)} | test f1: 0.75\n"),
        (12, True),
        (13, False),
    ),
    "LONGEST_NAME_WORDS": (lambda n: len(curves(epochs(4) + f"{animals(n)} accuracy: 0.75\n")), (4, 2), (5, 1)),
    "FEWEST_UNKNOWN_WORDS_OF_PROSE": (
        lambda n: is_an_aside(f"{animals(n)}, the accuracy is 0.75"),
        (4, True),
        (3, False),
    ),
    "FEWEST_LINKING_WORDS_OF_PROSE": (
        lambda s: is_an_aside(f"{animals(4)}, {s} 0.75"),
        ("the accuracy is", True),
        ("the accuracy", False),
    ),
    "LONGEST_LABEL_WORDS": (lambda n: bool(label_before(animals(n))[1]), (12, True), (13, False)),
    "LONGEST_LIST": (
        lambda n: (
            len(
                curves(each("epoch {n} loss [" + ", ".join(f"{i}{{loss}}" for i in range(1, n + 1)) + "]", range(1, 5)))
            )
            == n
        ),
        (8, True),
        (9, False),
    ),
    "FEWEST_EPOCHS": (lambda n: bool(segments(f"train losses: {LOSS[:n]}\n")), (4, True), (3, False)),
    "LONGEST_LINE": (
        lambda n: len(curves(epochs(4) + f"epoch 5 loss 0.5 {' ' * (n - 18)}x\n")["loss"].values),
        (60_000, 5),
        (60_001, 4),
    ),
    "FEWEST_EPOCHS_IN_STEP": (
        lambda n: curves(f"Epoch: {n} {n + 1}/{n + 1} loss 0.5 val loss 0.6\n")["loss"].at.steps is None,
        (11, True),
        (10, False),
    ),
    "MOST_CLOSING_FIGURES": (
        lambda n: bool(
            segments("epochs: 30, loss: 0.5, " + ", ".join(f"{name}: 0.25" for name in ANIMALS[: n - 1]) + "\n")
        ),
        (5, True),
        (6, False),
    ),
    "MOST_WORDINGS": (lambda n: launches_in_many_wordings(n) == n, (20, True), (21, False)),
    "FEWEST_EPOCHS_TO_SHOW_A_HABIT": (
        lambda n: launches_as({"start": "^Loading"}, each("Loading data\nepoch {n} loss {loss}", range(1, n + 1))),
        (4, 1),
        (3, 3),
    ),
    "RESET_BELOW": (launches_with_a_clock_set_back, (89, 2), (90, 1)),
    "RARE_ONE_IN": (lambda steps: launches_with_a_step_again(steps, 9), (200, 2), (199, 1)),
    "START_UP_LINES": (lambda lines: launches_with_a_step_again(300, lines), (5, 2), (4, 1)),
    "FEWEST_UNCOUNTED_SCORES": (lambda n: bool(segments(each("train f1: 0.{n}5", range(n)))), (8, True), (7, False)),
    "MOST_LEADS": (has_a_curve_for_each_model, (120, True), (121, False)),
    "FEWEST_BATCHES": (lambda n: bool(segments("Epoch 1/5\n" + each("loss: {loss}", range(n)))), (8, True), (7, False)),
    "MOST_ROWS_OF_A_STEP": (norms_kept, (40, 9), (41, 8)),
    "MOST_ROWS_OF_A_RANK": (points_of_two_ranks, (3, 8), (4, 16)),
    "LAST_BATCHES_SHIFT": (split_of_a_summary, (52.5, True), (52.4, False)),
    "MOST_SPLITS": (has_a_split_column, (8, True), (9, False)),
    "MOST_KEYS": (runs_by_a_last_column, (40, True), (41, False)),
    "FEWEST_UNEVEN_COUNTS": (
        lambda n: bool(segments("iterations,loss\n" + each("{n},{loss}", np.arange(2, n + 3) ** 2))),
        (20, True),
        (19, False),
    ),
    "EDGE_SECONDS": (launches_with_an_evaluation_in_the_pause, (600, 2), (601, 1)),
    "REACH_LINES": (named_from_above, (199, "wide"), (200, None)),
    "FEWEST_AUTHORED_LINES": (is_read_beside_code, (2, True), (3, False)),
}


@pytest.mark.parametrize("name", THRESHOLDS)
def test_a_threshold_parts_two_outcomes(name):
    observe, *sides = THRESHOLDS[name]

    assert [(given, observe(given)) for given, _ in sides] == sides
