import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from samples import curve, read_text
from trainhouse.formats.inferred import json_history
from trainhouse.formats.reading.logfile import LogFile
from trainhouse.vocabulary import understand


def runs(value, indent=1):
    name, reading = read_text(value if isinstance(value, str) else json.dumps(value, indent=indent))
    assert name == "inferred_json"
    return reading.segments


def rows(**columns):
    return [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]


def numbered(values, key="{}"):
    return {key.format(number): value for number, value in enumerate(values, 1)}


def epochs(values):
    return list(range(1, len(values) + 1))


SHAPES = {
    "lists": lambda t, v: {"train_losses": t, "val_losses": v},
    "keras": lambda t, v: {"history": {"loss": t, "val_loss": v}, "params": {"epochs": 50}},
    "lists from epoch 0": lambda t, v: {"epoch": list(range(len(t))), "train_loss": t, "valid_loss": v},
    "records": lambda t, v: rows(epoch=epochs(t), train_loss=t, val_loss=v),
    "records without a counter": lambda t, v: rows(train_loss=t, val_loss=v),
    "nested records": lambda t, v: rows(epoch=epochs(t), train=rows(loss=t), val=rows(loss=v)),
    "split above metric": lambda t, v: {"train": {"loss": t}, "val": {"loss": v}},
    "metric above split": lambda t, v: {"loss": {"train": t, "val": v}},
    "records by split": lambda t, v: {
        "train_log": rows(epoch=epochs(t), loss=t),
        "val_log": rows(epoch=epochs(t), loss=v),
    },
    "keyed by number": lambda t, v: numbered(rows(train_loss=t, val_loss=v)),
    "keyed by epoch": lambda t, v: numbered(rows(train_loss=t, val_loss=v), "epoch_{}"),
    "pandas": lambda t, v: {"loss": numbered(t), "val_loss": numbered(v)},
    "pairs": lambda t, v: {"train_loss": list(enumerate(t, 1)), "val_loss": list(enumerate(v, 1))},
    "lists beside records": lambda t, v: {"train_loss": t, "val_metrics": rows(loss=v)},
}
GROUPINGS = {
    "by name": lambda histories: {f"resnet{18 * (index + 1)}": history for index, history in enumerate(histories)},
    "trials": lambda histories: [
        {"lr": 0.1 / (index + 1), "history": history} for index, history in enumerate(histories)
    ],
    "folds": lambda histories: {"seed": 3, "folds": numbered(histories, "fold_{}")},
}


@pytest.mark.parametrize("shape", SHAPES)
@settings(derandomize=True, deadline=None, max_examples=6)
@given(
    st.sampled_from(list(GROUPINGS)), st.lists(st.integers(3, 12), min_size=1, max_size=3), st.sampled_from([None, 2])
)
def test_known_runs_come_back_from_any_shape(shape, grouping, lengths, indent):
    known = [
        {
            "train": [(2.1 + run) / n for n in range(1, length + 1)],
            "validation": [(2.7 + run) / n for n in range(1, length + 1)],
        }
        for run, length in enumerate(lengths)
    ]
    histories = [SHAPES[shape](run["train"], run["validation"]) for run in known]
    text = json.dumps(GROUPINGS[grouping](histories) if len(known) > 1 else histories[0], indent=indent)

    segments = runs(text)

    assert [{c.split or understand(c.label).split: c.values.tolist() for c in t.curves} for t in segments] == known
    for found in (c for segment in segments for c in segment.curves):
        assert (found.grain, found.at.epochs.tolist()) == ("epoch", epochs(found.values))
        if shape != "pairs":  # whose line is the pair's first
            assert repr(float(found.values[-1])) in text.split("\n")[int(found.at.lines[-1]) - 1]


def test_lists_of_lists_are_folds():
    segments = runs({"loss": [[0.9, 0.6, 0.5], [0.8, 0.7]], "val_loss": [[1.0, 0.8, 0.7], [0.9, 0.85]]})

    assert [curve(segment, "val_loss").values.tolist() for segment in segments] == [[1.0, 0.8, 0.7], [0.9, 0.85]]


def test_a_history_stored_twice_is_one_run_and_parallel_lists_describe_each():
    base, wide = {"loss": [0.9, 0.5]}, {"loss": [0.9, 0.4]}
    sweeps = {
        "width": {"labels": ["narrow", "wide"], "configs": [{"seed": 1}, {"seed": 2}], "histories": [base, wide]},
        "depth": {"labels": ["shallow"], "histories": [base]},
    }

    assert [(t.facts.name, t.facts.seed) for t in runs(sweeps)] == [("width narrow", "1"), ("width wide", "2")]


def test_a_history_dumped_again_after_each_epoch_is_one_run():
    history = rows(epoch=[1, 2, 3], train_loss=[0.9, 0.6, 0.5])

    (segment,) = runs("".join(json.dumps(history[:count], indent=1) for count in (1, 2, 3)))

    assert curve(segment, "train_loss").values.tolist() == [0.9, 0.6, 0.5]


def test_a_loss_for_each_batch_is_not_counted_in_epochs():
    (segment,) = runs({"train_loss": [0.9, 0.8, 0.7, 0.6, 0.5, 0.4], "val_loss": [0.8, 0.6]})

    assert curve(segment, "train_loss", grain="step").at.epochs.tolist() == pytest.approx([n / 3 for n in range(1, 7)])
    assert curve(segment, "val_loss", grain="epoch").at.epochs.tolist() == [1, 2]


def test_what_stands_beside_the_curves_gives_settings_time_and_the_closing_test():
    beside = {"config": {"model": "unet", "num_epochs": 9}, "training_time_minutes": 2, "inference_time": 0.3}
    results = {"best_val_loss": 0.5, "test": {"accuracy": 0.8}, "per_class_accuracy": [0.7, 0.9]}

    (segment,) = runs({"train_loss": [0.9, 0.5], **beside, **results})

    assert (segment.facts.model, segment.facts.planned_epochs, segment.facts.wall_seconds) == ("unet", 9, 120)
    assert [(c.label, c.grain) for c in segment.curves] == [("train_loss", "epoch"), ("test/accuracy", "run")]


def test_json_lines_may_open_with_the_settings():
    records = [
        {"lr": 0.1, "epochs": 5},
        *rows(epoch=[1, 1, 2, 2], phase=["train", "val"] * 2, loss=[0.9, 1.0, 0.5, 0.7]),
    ]

    (segment,) = runs("\n".join(map(json.dumps, records)))

    assert curve(segment, "loss", split="validation").at.lines.tolist() == [3, 5]
    assert (len(segment.curves), segment.facts.planned_epochs) == (2, 5)


NO_LOGS = {
    "search grid": {"lr": [0.1, 0.01, 0.001], "epochs": [10, 20, 30]},
    "one row a trial": rows(lr=[0.1, 0.01, 0.1], epochs=[10, 10, 20], val_loss=[0.9, 0.7, 0.6]),
    "one row a fold": rows(fold=[1, 2, 3], train_loss=[0.5, 0.4, 0.3], val_loss=[0.9, 0.7, 0.6]),
    "one number a fold": {"cv_results": {"train_loss": [0.5, 0.4, 0.3], "val_loss": [0.9, 0.7, 0.6]}},
    "scikit-learn": {
        "fit_time": [1.21, 1.1, 1.3],
        "train_accuracy": [0.9, 0.91, 0.9],
        "test_accuracy": [0.8, 0.82, 0.8],
    },
    "robustness": {"noise": [0.1, 0.2, 0.3], "loss": [0.31, 0.52, 0.9]},
    "models compared": {"model": ["svm", "knn", "mlp"], "train_acc": [0.9, 0.8, 0.7], "val_acc": [0.8, 0.7, 0.6]},
    "class report": numbered(rows(precision=[0.5, 0.6], recall=[0.4, 0.7], support=[9, 8])),
    "predictions": rows(id=[1, 2, 3], text=["a", "b", "c"], loss=[0.9, 0.5, 0.2]),
    "last epoch only": {"epoch": 10, "train_loss": 0.3, "val_loss": 0.4},
    "vocabulary": {"the": 0, "loss": 1, "epoch": 2},
    "recipe": {"steps": rows(step=[1, 2, 3], text=["cut", "fry", "eat"], cost=[1, 2, 3])},
    "trading": {"profit": [3.5, 1.25, 4.0], "loss": [1.5, 0.25, 2.0]},
}


@pytest.mark.parametrize("name", NO_LOGS)
def test_other_json_gives_no_run(name):
    assert not json_history.read(LogFile.from_bytes(json.dumps(NO_LOGS[name]).encode()))


def test_a_data_frame_saved_as_columns_and_data_is_a_history():
    frame = {"columns": ["loss", "val_loss"], "index": [0, 1, 2], "data": [[0.9, 1.0], [0.7, 0.8], [0.6, 0.75]]}

    (segment,) = runs(frame)

    assert curve(segment, "val_loss").values.tolist() == [1.0, 0.8, 0.75]


@pytest.mark.parametrize(("keys", "names"), [(("cnn", "rnn"), ["cnn", "rnn"]), (("recon", "kl"), [None])])
def test_lists_under_a_metric_are_runs_if_they_are_named_like_models(keys, names):
    losses = dict(zip(keys, ([0.9, 0.7, 0.6], [1.5, 1.2, 1.1]), strict=True))

    assert [segment.facts.name for segment in runs({"loss": losses})] == names


def test_printed_tensors_are_numbers():
    (segment,) = runs({"loss": [0.9, 0.7], "val_acc": ["tensor(0.5000, device='cuda:0')", "tensor(0.7500)"]})

    assert curve(segment, "val_acc").values.tolist() == [0.5, 0.75]


def test_a_count_with_a_first_and_last_value_is_no_curve():
    assert read_text(json.dumps({"train_loss": [120, 2.31, 0.45], "val_loss": [12, 2.2, 0.6]})) == (None, None)


def test_results_under_a_runs_name_elsewhere_give_its_time():
    results = {"full": {"training_time_seconds": 176.5}, "lora": {"training_time_seconds": 129.25}}
    history = {"full": {"train_loss": [0.9, 0.7, 0.6]}, "lora": {"train_loss": [1.1, 0.8, 0.75]}}

    assert [t.facts.wall_seconds for t in runs({"results": results, "history": history})] == [176.5, 129.25]


def test_a_list_may_have_a_counter_of_its_own():
    pickled = [{"py/object": "numpy.float64", "value": value} for value in (0.5, 0.25)]
    history = {"loss": [0.9, 0.7, 0.6], "loss_T": [40, 85, 120], "val_loss": pickled, "val_loss_steps": [60, 120]}
    (segment,) = read_text(json.dumps(history))[1].segments

    assert {one.label: one.at.steps.tolist() for one in segment.curves} == {
        "loss": [40, 85, 120],
        "val_loss": [60, 120],
    }


@pytest.mark.parametrize("written", ["20260302_101500", "2026-03-02T10:15:00", "2026-03-02_10-15-00", 1772446500])
def test_a_history_is_dated_by_its_timestamp(written):
    (segment,) = read_text(json.dumps({"timestamp": written, "train_loss": [0.9, 0.7, 0.6]}))[1].segments

    assert str(segment.facts.dated_at) == "2026-03-02 10:15:00"


def test_the_training_time_may_stand_in_an_object_of_times():
    history = {"losses": [0.9, 0.7, 0.6], "times": {"evaluation": 2.5, "training": 40.5}}

    assert read_text(json.dumps(history))[1].segments[0].facts.wall_seconds == 40.5


def test_records_under_a_key_for_each_epoch_are_one_run():
    epochs = {str(e): [{"global_step": 10 * (3 * e + n), "loss": 1 / (3 * e + n)} for n in (1, 2, 3)] for e in (0, 1)}
    (segment,) = read_text(json.dumps({"updates": epochs}, indent=1))[1].segments

    assert [one.at.steps.tolist() for one in segment.curves] == [[10, 20, 30, 40, 50, 60]]


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(
            {
                "trees": [
                    {
                        "loss_changes": [9.5, 2.5, 0.5],
                        **{name: [2, 0, 1] for name in ("left", "right", "parents", "kinds")},
                    }
                ]
            }
        ),
        json.dumps({"model": {"vocab": {"loss": 812, "epoch": 4410, "step": 97, "accuracy": 5120}}}),
        '{\n  "epochs": 10, // at least\n  "lr": 0.1\n}',
        '{\n  "epochs": $epochs$,\n  "lr": 0.1\n}',
    ],
)
def test_saved_models_and_templates_are_neither_runs_nor_broken(text):
    _, reading = read_text(text, "/logs/file.json")

    assert not (reading and reading.segments)
