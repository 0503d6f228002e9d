import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from samples import curve, read_text
from trainhouse.formats.inferred.columns import read_records
from trainhouse.interpret.statements import Context
from trainhouse.records import Timer


def launches(text, location="/logs/file"):
    name, reading = read_text(text, location)
    assert name == "inferred_table"
    return reading.segments


def only(text, label, **traits):
    (segment,) = launches(text)
    return curve(segment, label, **traits)


@pytest.mark.parametrize(
    ("text", "epochs"),
    [
        ("Epoch,train_loss\n0,0.9\n1,0.8\n", [1, 2]),
        ("Epoch,train_loss\n1,0.9\n2,0.8\n", [1, 2]),
        ("Epoch,train_loss\n1/5,0.9\n2/5,0.8\n", [1, 2]),
        ("Epoch,train_loss,val_loss\n0,,2.3\n1,0.9,1.0\n2,0.8,0.9\n", [1, 2]),
        ("epoch,train_loss\n0.5,0.9\n1.0,0.8\n", [0.5, 1]),
        ("epoch,train_loss\n1,0.9\n1,0.8\n2,0.7\n2,0.6\n", [0.5, 1, 1.5, 2]),
        ("epoch,step,train_loss\n1,50,9\n1,100,8\n2,150,7\n2,200,6\n3,250,5\n", [0.5, 1, 1.5, 2, 2.5]),
        ("train_loss,val_loss\n0.9,1.0\n0.8,0.9\n0.7,0.8\n", [1, 2, 3]),
    ],
)
def test_epochs_are_epochs_completed(text, epochs):
    assert only(text, "train_loss").at.epochs.tolist() == epochs


def test_batches_counted_within_the_epoch_become_global_steps_only_if_its_length_is_known():
    known = only("epoch,batch,loss\n1,100/250,9\n1,200/250,8\n2,100/250,7\n", "loss")
    unknown = only("epoch,batch,loss\n1,100,9\n1,200,8\n2,100,7\n2,200,6\n", "loss")

    assert known.at.steps.tolist() == [100, 200, 350]
    assert unknown.at.steps is None


@pytest.mark.parametrize(
    ("label", "cells", "timer"),
    [
        ("time", [61, 59, 62, 60], Timer("total", "interval")),
        ("time", [61, 120, 182, 242], Timer("total", "cumulative")),
        ("epoch_time", [61, 120, 182, 242], Timer("total", "cumulative")),
        ("Elapsed (min)", [1.1, 0.9, 1.0, 1.2], Timer("total", "interval", 60)),
        ("train_time_ms", [900, 880, 910, 890], Timer("train", "interval", 0.001)),
        ("total_time", [242.5, 242.5, 242.5, 242.5], None),
        ("time", [8000, 8060, 8120, 8180, 8240, 8300], None),
        ("inference_time", [3, 4, 3, 4], None),
    ],
)
def test_the_values_decide_what_a_time_column_measures(label, cells, timer):
    text = f"epoch,train_loss,{label}\n" + "".join(f"{n},{1 / n},{cell}\n" for n, cell in enumerate(cells, 1))

    assert only(text, label).timer == timer


def test_the_time_of_every_tenth_epoch_is_not_taken_for_that_of_all_ten():
    assert only("epoch,train_loss,time\n10,0.9,61\n20,0.8,59\n30,0.7,60\n", "time").timer is None


@pytest.mark.parametrize("cells", [("1m 3s", "59s"), ("0:01:03", "0:00:59"), ("63.0s", "59.0s")])
def test_durations_are_read_as_seconds(cells):
    assert only("epoch,train_loss,time\n1,0.9,{}\n2,0.8,{}\n".format(*cells), "time").values.tolist() == [63, 59]


@pytest.mark.parametrize(
    "cells",
    [("2026-03-01 23:59:50", "2026-03-02 00:00:20"), ("1772409590", "1772409620"), ("23:59:50", "00:00:20")],
)
def test_a_column_of_moments_is_the_clock(cells):
    start, end = only("time,epoch,train_loss\n{},1,0.9\n{},2,0.8\n".format(*cells), "train_loss").at.timestamps

    assert end - start == 30


def test_a_phase_column_gives_the_split_and_a_closing_test_is_a_result():
    (segment,) = launches("epoch,phase,loss\n1,Train,0.9\n1,val,0.8\n2,train,0.7\n2,val,0.6\n2,test,0.65\n")

    assert [(c.split, c.grain, c.values.tolist()) for c in segment.curves] == [
        ("train", "epoch", [0.9, 0.7]),
        ("validation", "epoch", [0.8, 0.6]),
        ("test", "run", [0.65]),
    ]


def test_one_row_for_each_number_gives_one_curve_for_each_name():
    (segment,) = launches("step,metric,value\n10,loss,2\n20,loss,1\n10,lr,0.1\n20,lr,0.05\n")

    assert {c.label: c.values.tolist() for c in segment.curves} == {"loss": [2, 1], "lr": [0.1, 0.05]}


def test_interleaved_settings_are_separate_runs():
    segments = launches(
        "epoch,model,lr,val_acc\n1,a,0.1,50\n1,a,0.01,40\n1,b,0.1,55\n2,a,0.1,60\n2,a,0.01,45\n2,b,0.1,65\n"
    )

    assert [(t.facts.name, curve(t, "val_acc").values.tolist()) for t in segments] == [
        ("a lr 0.1", [50, 60]),
        ("a lr 0.01", [40, 45]),
        ("b lr 0.1", [55, 65]),
    ]


def test_a_stage_that_only_moves_on_does_not_split_the_run():
    text = "stage,epoch,train_loss\nfrozen,1,0.9\nfrozen,2,0.8\ntuned,3,0.5\ntuned,4,0.4\n"

    assert only(text, "train_loss").values.tolist() == [0.9, 0.8, 0.5, 0.4]


def test_a_script_started_again_gives_a_new_launch():
    segments = launches("epoch,train_loss\n1,0.9\n1,0.8\n2,0.7\n3,0.6\n3,0.65\n4,0.5\n")

    assert [curve(t, "train_loss").at.epochs.tolist() for t in segments] == [[1], [1, 2, 3], [3, 4]]


@pytest.mark.parametrize("filler", ["0", "nan", "-1"])
def test_fillers_between_evaluations_are_no_points(filler):
    text = f"step,train_loss,val_loss\n1,3,{filler}\n2,2.5,2.6\n3,2.2,{filler}\n4,2,2.1\n"

    assert only(text, "val_loss").values.tolist() == [2.6, 2.1]


def test_a_closing_row_is_no_point_of_the_curve():
    text = "epoch,val_acc\n1,50%\n2,70%\n3,60%\nbest,70%\n"

    assert only(text, "val_acc", grain="epoch", scale="percent").values.tolist() == [50, 70, 60]


def test_a_cell_that_is_no_number_is_reported():
    (segment,) = launches("epoch,train_loss\n1,0.9\n2,#REF!\n3,0.7\n")

    assert [(finding.kind, finding.line) for finding in segment.findings] == [("unreadable_value", 3)]


@pytest.mark.parametrize(
    ("header", "split"),
    [("loss,acc,val_acc", "train"), ("train_loss,val_loss,acc", "validation"), ("train_loss,acc,lr", None)],
)
def test_a_bare_accuracy_gets_a_split_only_from_the_columns_around_it(header, split):
    assert only(f"epoch,{header}\n1,0.9,0.5,0.4\n2,0.8,0.6,0.5\n", "acc").split == split


def test_a_saved_trainer_history_keeps_its_closing_average_off_the_curve():
    (segment,) = launches(",loss,epoch,step,train_runtime,train_loss\n0,2,0.5,10,,\n1,1,1.0,20,,\n2,,1.0,20,99.5,1.5\n")

    assert curve(segment, "loss").values.tolist() == [2, 1]
    assert (curve(segment, "train_loss").grain, segment.facts.wall_seconds) == ("run", 99.5)


def test_charts_downloaded_from_trackers():
    (board,) = launches("Wall time,Step,Value\n1772409590.5,10,2\n1772409620.5,20,1\n", "/logs/run-a-tag-val_loss.csv")
    runs = launches("Step,a - loss,a - loss__MIN,b - loss,b - loss__MIN\n0,2,2,3,3\n1,1,1,2.5,2.5\n")

    assert curve(board, "val_loss").values.tolist() == [2, 1]
    assert {t.facts.name: curve(t, "loss").values.tolist() for t in runs} == {"a": [2, 1], "b": [3, 2.5]}


NO_LOGS = {
    "predictions": "epoch,label,pred,loss\n1,cat,dog,2.1\n2,cat,cat,0.1\n",
    "per-class report": "class,precision,recall,accuracy\ncat,0.9,0.8,0.9\ndog,0.7,0.6,0.8\nfox,0.5,0.4,0.7\n",
    "epochs as a setting": "model,epochs,val_loss\na,10,0.5\na,20,0.4\nb,10,0.6\nb,20,0.3\n",
    "best epoch of each model": "model,epoch,val_acc\na,12,0.8\nb,17,0.7\nc,30,0.9\n",
    "best epoch of each trial": "lr,epoch,val_loss\n0.1,14,0.5\n0.01,3,0.6\n0.03,9,0.4\n0.002,22,0.7\n0.004,5,0.7\n",
    "batch as a setting": "batch,accuracy,loss\n16,0.8,0.5\n32,0.82,0.4\n64,0.85,0.45\n",
    "result of each fold": "fold,train_loss,val_loss\n1,0.5,0.6\n2,0.4,0.5\n3,0.3,0.7\n",
    "solver": "iteration,error,x\n1,0.5,1\n2,0.25,1.4\n3,0.1,1.41\n",
    "time series": "step,temperature\n1,20.5\n2,20.7\n3,20.6\n",
    "ledger": "round,profit,loss\n1,10,3\n2,12,2\n3,9,1\n",
}


@pytest.mark.parametrize("text", NO_LOGS.values(), ids=NO_LOGS)
def test_other_tables_give_no_run(text):
    assert read_text(text) == (None, None)


def test_records_without_lines_or_counter_are_a_history_if_the_caller_says_so():
    records = pl.DataFrame({"agreement": [0.1, 0.4]})

    (segment,) = read_records(records, Context(is_training=True))

    assert read_records(records, Context()) == []
    assert (segment.curves[0].at.epochs.tolist(), segment.curves[0].at.lines) == ([1, 2], None)


@settings(derandomize=True, deadline=None, max_examples=30)
@given(
    runs=st.lists(st.lists(st.integers(1, 9999), min_size=3, max_size=5), min_size=1, max_size=3),
    first_epoch=st.sampled_from([0, 1]),
    names=st.sampled_from([("epoch", "train_loss"), ("Epoch", "Training Loss"), ("轮次", "训练损失")]),
    separator=st.sampled_from([",", ", ", "\t", ";", " | "]),
    title=st.sampled_from(["", "Results\n\n", "# seed 1\n"]),
    names_folds=st.booleans(),
)
def test_known_runs_come_back_from_any_style(runs, first_epoch, names, separator, title, names_folds):
    rows = [("fold", *names)]
    for fold, losses in enumerate(runs):
        rows += [(fold, first_epoch + n, f"{loss / 1e4:.4f}") for n, loss in enumerate(losses)]
    text = title + "".join(separator.join(map(str, row[not names_folds :])) + "\n" for row in rows)

    found = [curve(t, names[1]) for t in launches(text.replace(".", ",") if separator == ";" else text)]

    assert [c.values.tolist() for c in found] == [[loss / 1e4 for loss in losses] for losses in runs]
    assert [c.at.epochs.tolist() for c in found] == [list(range(1, len(losses) + 1)) for losses in runs]


def test_unknown_measures_are_kept_if_there_is_a_row_for_each_epoch():
    assert only("epoch,G,D\n1,3.1,0.7\n2,2.8,0.9\n3,2.6,1.0\n", "G").values.tolist() == [3.1, 2.8, 2.6]


def test_one_time_in_two_units_is_one_timer():
    (segment,) = launches("epoch,train_loss,time_s,time_min\n1,0.9,90,1.5\n2,0.8,60,1\n")

    assert [c.label for c in segment.curves if c.timer] == ["time_s"]


def test_a_count_in_a_section_called_time_is_no_timer():
    text = "step,train/loss,time/iterations\n100,0.9,1\n200,0.8,2\n300,0.7,3\n400,0.6,4\n"

    (segment,) = launches(text)

    assert not any(one.timer for one in segment.curves)


@pytest.mark.parametrize("second_stage", [(0.5, 0.4), (1.1, 0.8)])
def test_stages_that_each_count_from_one_are_one_run_whatever_the_loss_does(second_stage):
    text = "stage,epoch,train_loss\nfrozen,1,0.9\nfrozen,2,0.6\nfull,1,{}\nfull,2,{}\n".format(*second_stage)

    assert [curve(segment, "train_loss").at.epochs.tolist() for segment in launches(text)] == [[1, 2, 3, 4]]


def test_a_column_of_per_class_reports_hides_a_training_only_if_it_varies():
    text = "epoch,train_loss,support\n1,0.9,400\n2,0.8,400\n3,0.7,{}\n".format

    assert only(text(400), "train_loss").values.tolist() == [0.9, 0.8, 0.7]
    assert read_text(text(35))[0] != "inferred_table"


def test_frames_beside_a_reward_are_steps_and_those_of_a_video_are_not():
    rows = "".join(f"{640 * n},0.{n}7\n" for n in range(1, 6))

    (segment,) = read_text(f"frame,episode_reward\n{rows}")[1].segments

    assert segment.curves[0].at.steps.tolist() == [640, 1280, 1920, 2560, 3200]
    assert read_text(f"frame,psnr\n{rows}") == (None, None)


def test_an_index_may_bear_the_name_of_a_column_of_predictions():
    assert only("True,loss,val_loss\n0,0.9,1.0\n1,0.8,0.9\n2,0.7,0.8\n", "loss").at.epochs.tolist() == [1, 2, 3]


@pytest.mark.parametrize(("counter", "first", "axis"), [("epoch", 0, "epochs"), ("step", 1, "steps")])
def test_counted_tasks_are_one_run(counter, first, axis):
    rows = "".join(f"{task},{first + n},{0.9 - n / 5 + task / 50}\n" for task in (0, 1) for n in range(3))

    assert getattr(only(f"task,{counter},train_loss\n{rows}", "train_loss").at, axis).tolist() == [1, 2, 3, 4, 5, 6]
