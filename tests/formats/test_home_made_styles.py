"""Print known runs in randomly composed styles, and get the same runs back."""

import random
from dataclasses import dataclass
from datetime import datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from samples import read_text
from trainhouse.vocabulary import understand

BATCHES, BATCH_STRIDE = 30, 10
WORDS = [
    ("Train", "Val", "Loss", "Acc", " "),
    ("train", "valid", "loss", "accuracy", "_"),
    ("Training", "Test", "loss", "Acc@1", " "),
    ("train", "eval", "loss", "top1", "/"),
    ("trn", "dev", "Loss", "Accuracy", "-"),
    ("训练", "验证", "损失", "准确率", ""),
    ("Trainings", "Validierungs", "verlust", "genauigkeit", ""),
]
EPOCHS = ["Epoch {n}", "Epoch {n}/{total}", "epoch: {n:03d}", "[Epoch {n}/{total}]", "Epoch [{n}/{total}]", "ep={n}", "第{n}轮", "Época {n} of {total}"]  # fmt: skip
STEPS = ["step {n}", "Batch [{n}/{total}]", "iter: {n:4d}/{total}", "[{n}/{total}]"]
DURATIONS = ["{all}s", "{all}.0 sec", "{minutes}m {seconds}s", "0:{minutes:02d}:{seconds:02d}"]
PREFIXES = ["", "{:%Y-%m-%d %H:%M:%S},123 - INFO - ", "[{:%H:%M:%S}] ", "INFO:root:", "\x1b[32m==> \x1b[0m"]


@dataclass
class Style:
    words: tuple
    epoch: str
    step: str | None
    duration: str
    prefix: str
    layout: str
    equals: str
    separator: str
    first_epoch: int
    percent: bool
    tensors: bool
    cumulative_time: bool
    restates: bool
    closing_test: bool
    line_end: str


styles = st.builds(
    Style,
    words=st.sampled_from(WORDS),
    epoch=st.sampled_from(EPOCHS),
    step=st.sampled_from([None, *STEPS]),
    duration=st.sampled_from(DURATIONS),
    prefix=st.sampled_from(PREFIXES),
    layout=st.sampled_from(["one line", "line a split", "line a value", "epoch on each line"]),
    equals=st.sampled_from([": ", "=", " = ", " ", ":"]),
    separator=st.sampled_from([", ", " | ", "  ", "\t", " - ", "; "]),
    first_epoch=st.sampled_from([0, 1]),
    line_end=st.sampled_from(["\n", "\r\n", "\n\n"]),
)


def make_run(seed, epoch_count):
    draw = random.Random(seed)
    return [
        {
            "train_loss": round(2 / epoch + draw.random() / 10, 4),
            "val_loss": round(2.2 / epoch + draw.random() / 10, 4),
            "val_accuracy": round(0.9 - 0.5 / epoch + draw.random() / 20, 4),
            "seconds": draw.randint(55, 65),
            "batch_losses": [round(2 / epoch + draw.random(), 4) for _ in range(BATCHES // BATCH_STRIDE)],
        }
        for epoch in range(1, epoch_count + 1)
    ]


def epoch_lines(style, counter, epoch, seconds):
    train, held_out, loss, accuracy, joint = style.words

    def pair(label, value):
        return (
            label
            + style.equals
            + (f"tensor({value}, device='cuda:0')" if style.tensors and value[-1] != "%" else value)
        )

    share = f"{epoch['val_accuracy']:.2%}" if style.percent else f"{epoch['val_accuracy']:.4f}"
    training = pair(train + joint + loss, f"{epoch['train_loss']:.4f}")
    evaluation = [pair(held_out + joint + loss, f"{epoch['val_loss']:.4f}"), pair(held_out + joint + accuracy, share)]
    time = "time" + style.equals + style.duration.format(all=seconds, minutes=seconds // 60, seconds=seconds % 60)
    batches = [
        [style.step.format(n=BATCH_STRIDE * number, total=BATCHES), pair(loss, f"{value:.4f}")]
        for number, value in enumerate(epoch["batch_losses"] if style.step else [], start=1)
    ]
    return {
        "one line": [*batches, [counter, training, *evaluation, time]],
        "line a split": [[counter], *batches, [training], [*evaluation, time]],
        "line a value": [[counter], *batches, [training], *([pair] for pair in evaluation), [time]],
        "epoch on each line": [
            *([counter, *batch] for batch in batches),
            [counter, training],
            [counter, *evaluation, time],
        ],
    }[style.layout]


def printed(style, runs):
    lines = []
    for run in runs:
        lines += [["Using device: cuda:0"], [f"epochs: {len(run)}", "lr: 0.001", "batch size: 64"]]
        elapsed = 0
        for index, epoch in enumerate(run):
            elapsed += epoch["seconds"]
            counter = style.epoch.format(n=index + style.first_epoch, total=len(run))
            lines += epoch_lines(style, counter, epoch, elapsed if style.cumulative_time else epoch["seconds"])
            if style.restates and index % 2 == 0:
                lines.append([f"Saved new best model (val_loss={epoch['val_loss']:.4f})"])
        if style.closing_test:
            lines.append(["Final test loss: 0.1234", "Final test acc: 0.9876"])
    start = datetime(2025, 3, 1, 9)
    stamped = (
        style.prefix.format(start + timedelta(seconds=n)) + style.separator.join(line) for n, line in enumerate(lines)
    )
    return "".join(line + style.line_end for line in stamped)


def recovered(segment, percent):
    def values(quantity, is_training, grain="epoch"):
        return [
            value
            for curve in segment.curves
            if (understand(curve.label).quantity, curve.split == "train", curve.grain) == (quantity, is_training, grain)
            for value in curve.values
        ]

    (timer,) = (curve for curve in segment.curves if curve.timer)
    return {
        "epochs": list(timer.at.epochs),
        "train_loss": values("loss", True),
        "val_loss": values("loss", False),
        "val_accuracy": [value / (100 if percent else 1) for value in values("accuracy", False)],
        "batch_losses": values("loss", True, "step"),
        "seconds": [timer.values[-1] if timer.timer.kind == "cumulative" else timer.values.sum()],
    }


@settings(derandomize=True, deadline=None, max_examples=60)
@given(styles, st.lists(st.integers(2, 9), min_size=1, max_size=3), st.integers(0, 999))
def test_runs_come_back_whatever_the_style(style, epoch_counts, seed):
    runs = [make_run(seed + number, count) for number, count in enumerate(epoch_counts)]

    name, reading = read_text(printed(style, runs))

    assert (name, len(reading.segments)) == ("home_made_text", len(runs))
    for run, segment in zip(runs, reading.segments, strict=True):
        known = {
            "epochs": list(range(1, len(run) + 1)),
            **{key: [epoch[key] for epoch in run] for key in ("train_loss", "val_loss", "val_accuracy")},
            "batch_losses": [loss for epoch in run for loss in epoch["batch_losses"] if style.step],
            "seconds": [sum(epoch["seconds"] for epoch in run)],
        }
        assert recovered(segment, style.percent) == {key: pytest.approx(values) for key, values in known.items()}
