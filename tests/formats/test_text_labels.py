"""What the figures of home-made text are called, and which of them are results."""

import pytest

from samples import curve, read_text, role
from text_logs import BAR, lines, only_segment, segment_of


def test_early_stopping_gives_the_value_and_not_the_gain():
    text = lines("Metric val_loss improved by 0.00{n} >= min_delta = 0.0. New best score: {loss}\n")

    assert {one.label: one.values[-1] for one in only_segment(text).curves} == {"val_loss": 0.501}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (lines(BAR.format(9, "00:00") + "      Train | Valid\nEpoch | Loss | Loss\n{n} | {loss} | {score}\n"), {"train Loss": 0.501, "valid Loss": 0.75}),
        ("epoch (val_ndcg, val_hr)\n" + lines("{n}0 ({loss}, {score})\n"), {"val_ndcg": 0.501, "val_hr": 0.75}),
        (lines("batch i:{n}, loss:{loss}, D_A: {score}\n"), {"loss": 0.501, "D_A": 0.75}),
    ],
)  # fmt: skip
def test_columns_are_named_from_their_header(text, expected):
    assert {one.label: one.values[-1] for one in only_segment(text).curves if one.label != "bar time"} == expected


def test_one_row_in_a_file_of_a_split_is_that_splits():
    loss = curve(only_segment("epoch\tloss\tprec1\n42\t2.5\t52.5\n", "/logs/val.log"), "loss")

    assert (role(loss), loss.at.epochs.tolist()) == ("val_loss", [42])


def test_a_top_1_accuracy_below_one_is_in_percent_if_the_top_5_beside_it_is():
    segment = only_segment(lines("Epoch {n} val Acc@1 {score} Acc@5 2.{n}5 loss {loss}\n"))

    assert curve(segment, "val Acc@1").scale == "percent"


def test_python_2_tuples_read_as_labelled_numbers():
    loss = curve(only_segment(lines("('Epoch: ', {n})\n('Loss: ', {loss})\n")), "Loss")

    assert (loss.at.epochs[-1], loss.values[-1]) == (4, 0.501)


@pytest.mark.parametrize(("name", "is_a_run"), [("training.log", True), ("evaluation.log", False)])
def test_returns_are_a_training_unless_the_file_is_an_evaluations(name, is_a_run):
    text = lines("Num steps: {n}000   Return: {loss}\n", range(1, 11))

    assert (read_text(text, f"/logs/{name}")[0] is not None) == is_a_run


def test_a_table_in_a_console_keeps_marked_cells_and_what_is_said_above_it():
    rows = "".join(f"{n} | 0.{9 - n}5 | 4{n % 3}.5s{' ← best' * (n % 2)}\n" for n in range(1, 7))

    segment = only_segment("Starting\nGPU: NVIDIA L4\nseed 1\n\nEpoch | TrainLoss | Time\n" + rows)

    assert (curve(segment, "Time").values.sum(), segment.facts.accelerator) == (249, "L4")


def test_a_table_may_have_a_row_for_each_metric():
    table = "Epoch {n} is done.\nMETRIC | TRAIN | VALIDATION\nLoss | {loss} | {loss}5\nAccuracy | {score} | 0.{n}5\n"

    last = {role(one): one.values[-1] for one in only_segment(lines(table)).curves}

    assert last == {"train_loss": 0.501, "val_loss": 0.5015, "train_accuracy": 0.75, "val_accuracy": 0.45}


def test_a_dump_of_settings_is_no_run():
    assert read_text("trainer: epochs=3, iou=0.7, lr0=0.01, box=7.5, cls=0.5, dfl=1.5, momentum=0.9\n") == (None, None)


def test_a_score_that_is_always_nan_is_kept_where_the_evaluation_ran():
    text = "epoch,loss,val_ap,val_ap_small\n1,0.9,0.2,nan\n2,0.8,0.3,nan\n3,0.7,0.4,nan\n"

    assert [one.label for one in read_text(text)[1].segments[0].curves] == ["loss", "val_ap", "val_ap_small"]


def test_a_table_by_split_may_have_a_blank_corner_and_gaps():
    segment = only_segment(
        lines("Epoch {n}/9\n       Training |  Validation\nloss   | {loss} | {score}\nf1     | N/A | {score}1\n")
    )

    assert {(one.label, one.values[0]) for one in segment.curves} == {
        ("Training loss", 2.001),
        ("Validation loss", 0.5625),
        ("Validation f1", 0.56251),
    }


def test_a_closing_table_does_not_name_the_progress_lines_of_the_next_run():
    run = lines("Epoch {n}/4\nBatch 1,050 of 1,832. Elapsed: 0:06:5{n}.\ntrain loss: %d{loss}\n")
    table = "epoch  lr  val_loss  val_acc  train_time  val_time\n"

    segments = read_text(run.replace("%d", "1") + table + run.replace("%d", "2"))[1].segments

    assert [one.label for segment in segments for one in segment.curves if "val" in one.label] == []


def test_the_accuracy_of_a_classification_report_is_not_trainings():
    segment = only_segment(lines("Epoch {n} loss {loss} test acc {score}\n    accuracy     0.8{n}      1000\n"))

    assert [(one.label, one.split) for one in segment.curves if "acc" in one.label] == [
        ("test acc", "test"),
        ("report accuracy", None),
    ]


def test_a_label_that_ends_a_sentence_is_read():
    segment = only_segment(
        lines("epoch {n}: loss {loss}\nThe result of the Wide_Res_Net_B with Adam is test acc: {score}\n")
    )

    assert curve(segment, "test acc").at.epochs.tolist() == [1, 2, 3, 4]


def test_each_bare_loss_takes_the_split_of_the_accuracy_before_it():
    segment = only_segment(lines("epoch {n}: train acc: {score}, loss: {loss}\ntest acc: {score}1, loss: {loss}1\n"))

    assert [one.split for one in segment.curves if one.label == "loss"] == ["train", "test"]


def test_a_plus_sign_belongs_to_its_number():
    text = "".join(f"Epoch {n} reward: {n - 2.5:+.2f}\n" for n in range(1, 5))

    assert curve(only_segment(text), "reward").values.tolist() == [-1.5, -0.5, 0.5, 1.5]


def test_an_average_score_every_so_many_episodes_is_a_training():
    assert len(curve(only_segment(lines("Episode {n}00\tAverage Score: {score}\n")), "Average Score").values) == 4


def test_the_main_accuracy_is_the_plain_one():
    segment = only_segment(lines("epoch {n} validation/main/loss {loss} main/accuracy {score} val/main/acc {score}1\n"))

    assert curve(segment, "main/accuracy").split == "train"


def test_a_figure_named_only_by_its_split_lends_that_to_no_loss():
    assert curve(segment_of("[Epoch {n}] train={score} val={score}1 loss={loss}\n"), "loss").split is None


def test_the_size_of_the_test_set_is_not_its_loss():
    segment = segment_of("Eval epoch: {n}\nMean test loss of 796 batches: {loss}.\n")

    assert curve(segment, "Mean test loss").values[0] == 2.001


def test_top_1_and_top_5_on_lines_of_their_own_are_two_curves():
    segment = segment_of("epoch {n} loss {loss}\nTop1: 5{n}.5%\nTop5: 8{n}.5%\n")

    assert [curve(segment, label).values[0] for label in ("Top1", "Top5")] == [51.5, 81.5]


@pytest.mark.parametrize(("title", "is_run"), [("", True), ("Testing: ", False)])
def test_one_bar_with_a_loss_is_a_training(title, is_run):
    name, _ = read_text(f"{title}100%|###| 9000/9000 [1:02:03<00:00, 2.41it/s, loss=0.0312]\n")

    assert (name is not None) == is_run


def test_a_mean_return_by_update_is_a_training():
    assert len(curve(segment_of("update {n}00 | mean team return: -{loss}\n"), "mean team return").values) == 4


def test_a_ruled_title_is_no_row_of_the_table_above():
    segment = segment_of(
        "", "lr | epoch | val loss\n0.1 | 1 | 0.9\n0.1 | 2 | 0.8\n------ [START | 2019 | 03 ] | 29 ------\n"
    )

    assert {len(one.values) for one in segment.curves} == {2}


def test_the_batches_of_a_test_script_are_no_training():
    text = "".join(f"Batch {n}, loss = 0.{n + 1}3\n" for n in range(8)) + "Test loss: 0.4812\n"

    _, reading = read_text(text, "/logs/net_test.txt")

    assert not reading or {one.grain for one in reading.segments[0].curves} == {"run"}


def test_a_few_trainer_records_between_pages_of_text_are_found():
    pages = "".join(f"loading part {n}\n" for n in range(9000))
    records = "".join(f"{{'loss': 1.{n}, 'learning_rate': 1e-05, 'epoch': 0.{n}}}\n" for n in range(1, 4))

    assert read_text(pages + "ready\n" * 37 + records + pages)[0] == "hf_console"


def test_trainer_records_of_any_length_are_the_trainers():
    rewards = "".join(f"'rewards/r{n}/mean': 0.5, " for n in range(40))
    text = "".join(
        f"{{'loss': 0.{n}, 'grad_norm': 1.5, 'learning_rate': 1e-05, {rewards}'epoch': 0.{n}}}\n" for n in (1, 2)
    )

    assert read_text(text)[0] == "hf_console"


@pytest.mark.parametrize(
    ("layout", "expected"),
    [
        ("step {n} loss {loss} Speed: 3{n}.5 samples/sec 90{n}.5 tokens/sec\n", {"Speed samples/sec": 34.5, "tokens/sec": 904.5}),
        ("Ep. {n} : Cost {loss} : Time 9{n}.5s : 30{n}.5 words/s : L.r. 0.1{n}\n", {"Time": 94.5, "words/s": 304.5}),
        ("2026-03-01 10:0{n}:00,123 P4711 INFO Epoch {n} loss {loss}\n", {"loss": 0.501}),
        ("2026-03-01 10:0{n}:00,123\t32k\tINFO\tEpoch {n} loss {loss}\n", {"loss": 0.501}),
    ],
)  # fmt: skip
def test_a_unit_or_a_prefix_is_no_label_of_the_next_figure(layout, expected):
    assert {one.label: one.values[-1] for one in segment_of(layout).curves}.items() >= expected.items()


def test_a_cost_beside_a_loss_is_a_time_unless_each_names_its_split():
    assert (
        curve(segment_of("[Epoch {n}] Training cost: 1{score}, CrossEntropy={loss}\n"), "Training cost").timer.phase
        == "train"
    )
    assert role(curve(segment_of("Epoch {n} train cost {loss} val loss {score}\n"), "train cost")) == "train_loss"


def test_a_heading_that_names_the_data_beats_the_verb_below_it():
    layout = "Epoch {n} loss {loss}\nTrain_set testing result:\nStart testing\nAccuracy: {score}9\n"
    segment = segment_of(layout + "Test_set testing result:\nStart testing\nAccuracy: {score}\n")

    assert {one.split: one.values[-1] for one in segment.curves if "Accuracy" in one.label} == {
        "train": 0.759,
        "test": 0.75,
    }


def test_a_split_ends_at_the_next_steps_heading():
    segment = segment_of("Stats | t_env: {n}000 | Episode: {n}0\nloss: {loss}\ntest_return_mean: {score}\n")

    assert (curve(segment, "loss").split, curve(segment, "loss").at.steps.tolist()) == (
        "train",
        [1000, 2000, 3000, 4000],
    )


def test_an_accuracy_by_batch_alone_is_an_evaluation():
    assert read_text(lines("Batch {n}0, Current Accuracy: {score}\n")) == (None, None)


def test_a_label_in_a_cell_of_its_own_names_the_next_cell():
    assert (
        curve(segment_of("Epoch {n}\n| val loss | {loss} |\nAccuracy (%) | 5{n}.5\n"), "Accuracy (%)").values[-1]
        == 54.5
    )


@pytest.mark.parametrize(("accuracy", "losses"), [(1.0, [0.9, 0, 0.1]), (0.0, [0.9, 0.1])])
def test_a_held_out_loss_of_zero_is_measured_only_of_a_perfect_model(accuracy, losses):
    rows = zip((1, 2, 3), (0.9, 0.0, 0.1), (0.5, accuracy, 0.75), strict=True)

    segment = only_segment(
        "".join(f"epoch {n} loss 0.{9 - n} val loss {loss} val acc {acc}\n" for n, loss, acc in rows)
    )

    assert curve(segment, "val loss").values.tolist() == losses


def test_minutes_and_seconds_in_brackets_are_no_step():
    assert curve(segment_of("Epoch {n}: loss {loss} [00:1{n}]\n"), "loss").at.steps is None


def test_a_long_list_gives_no_curves():
    segment = segment_of("Epoch {n} loss {loss} class acc: [" + ", ".join(["{score}"] * 9) + "]\n")

    assert [one.label for one in segment.curves] == ["loss"]


def test_an_epoch_zero_that_is_only_evaluated_shifts_nothing():
    segment = only_segment("Epoch 0 val_loss: 2.9\n" + lines("Epoch {n} train_loss: {loss} val_loss: {loss}1\n"))

    assert curve(segment, "train_loss").at.epochs.tolist() == [1, 2, 3, 4]


@pytest.mark.parametrize("count", ["samples_seen={n}000", "tokens={n}000", "step={n}"])
def test_a_count_of_samples_or_epochs_is_no_step(count):
    assert curve(segment_of(f"epoch={{n}} {count} loss={{loss}}\n"), "loss").at.steps is None


def test_an_overlap_is_part_of_a_scores_name():
    assert curve(segment_of("Epoch {n} loss {loss} AP@IoU=0.50: 0.{n}1\n"), "AP@0.5").values[-1] == 0.41


def test_generated_text_in_every_epoch_gives_no_curve():
    segment = segment_of("Epoch {n} loss {loss}\nGenerated: The firm reported a loss of {n}.5 million\n")

    assert [one.label for one in segment.curves] == ["loss"]


def test_a_heading_of_epoch_zero_above_an_evaluation_shifts_nothing():
    segment = only_segment("epoch: 0\nval_loss: 2.9\n" + lines("epoch: {n}\ntrain_loss: {loss}\nval_loss: {loss}1\n"))

    assert curve(segment, "train_loss").at.epochs.tolist() == [1, 2, 3, 4]


def test_a_long_table_of_layers_above_the_training_hides_nothing():
    layers = "| Module | Parameters |\n" + "".join(f"| block.{n}.weight | {n}00 |\n" for n in range(1, 80))

    assert len(curve(only_segment(layers + lines("Epoch: {n}, loss: {loss}\n")), "loss").values) == 4


def test_the_first_batch_of_each_evaluation_is_not_its_result():
    segment = segment_of(
        "epoch {n} train step 0 loss {loss}\nepoch {n} train step 50 loss {loss}1\n"
        "epoch {n} val step 0 acc: 0.25\nepoch {n} val acc_avg: {score}\n"
    )

    assert [c.label for c in segment.curves if c.split == "validation"] == ["val acc_avg"]


def test_using_time_is_the_whole_time():
    assert curve(segment_of("epoch {n}: loss {loss}, using time 3{loss}s\n"), "using time").timer.phase == "total"


def test_a_key_with_a_slash_keeps_its_numpy_value():
    assert len(curve(segment_of("step:{n} - critic/loss:np.float64({loss}) - lr:0.1\n"), "critic/loss").values) == 4


JOB_SCRIPT = "#!/bin/sh\n### queue\n#BSUB -q long\n### memory\n#BSUB -M 8G\n# make the folder\n# and train\n" * 2
SOURCE = "import torch\nimport math\ndef fit():\n    return model\ndef main():\n    print(fit())\n" * 2


@pytest.mark.parametrize(
    ("name", "printed"),
    [("job.txt", JOB_SCRIPT), ("job.out", SOURCE), ("job.o4417", SOURCE), ("job.txt", "## ---- stage ---- \n" * 12)],
)
def test_a_short_log_may_print_its_script_or_headings(name, printed):
    assert len(only_segment(lines("epoch {n} loss {loss}\n") + printed, f"/logs/{name}").curves[0].values) == 4


def test_a_digit_inside_a_label_is_no_value():
    assert curve(segment_of("iter {n}00 loss {loss} psnr3d 2{score}\n"), "psnr3d").values[0] == 20.5625


def test_a_loss_beside_both_accuracies_is_the_training_loss():
    both = lines("epoch {n} loss {loss}, train acc {score}, test acc {score}1\n", (1, 2, 4))

    segment = only_segment(both.replace("epoch 4", "epoch 3 loss 0.7, train acc 0.7\nepoch 4"))

    assert len(curve(segment, "loss", split="train").values) == 4


def test_the_letters_of_a_unit_name_no_split():
    segment = segment_of("epoch {n} loss={loss}, force rmse={loss}2 meV / A, stress rmse={loss}3\n")

    assert curve(segment, "stress rmse").split != "validation"


def test_a_log_with_many_words_in_another_encoding_is_still_text():
    text = lines("epoch {n} 这一轮已经全部做完了 loss: {loss}\n").encode("gbk")

    assert len(curve(only_segment(text), "loss").values) == 4


def test_figures_named_only_by_their_split_are_what_a_mention_calls_them():
    text = lines("Epoch {n} | Train: {loss}1 | Val: {loss}\nBest val loss so far: {loss}\n")

    segment = only_segment(text + "Epoch 5 | Train: 0.4 | Val: 0.6\nVal loss did not improve (1/5)\n")

    assert {c.label: len(c.values) for c in segment.curves if c.grain == "epoch"} == {"Train loss": 5, "Val loss": 5}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("paper.md", "We compare them on two sets.\n" * 30 + lines("step {n} psnr 2{score}\n") + "That is all.\n"),
        ("tagged.txt", lines("cost O\ncost {n}00 O\n", range(1, 12)) + "cost 2.5 O\n"),
        ("models.txt", lines("Model: net\nFinal train accuracy: {score}\n", range(1, 9))),
    ],
)
def test_a_paper_a_corpus_and_closing_scores_give_no_run(name, text):
    assert read_text(text, f"/logs/{name}") == (None, None)


def test_the_digits_of_a_tables_header_are_no_scores():
    segment = segment_of("iter {n}00 loss {loss}\nEvaluation:\n| AP | AP50 |\n| 1{score} | 2{score} |\n")

    assert curve(segment, "AP").values[0] == 10.5625


def test_a_quoted_example_that_holds_a_metrics_name_is_no_curve():
    segment = segment_of("step {n}00 loss {loss}\nTokens: ['to', 'wer', '4']\n")

    assert [c.label for c in segment.curves] == ["loss"]


def test_a_change_in_brackets_is_no_running_mean():
    losses = [2.9, 2.7, 2.8, 2.5]
    changes = [0.0, -0.2, 0.1, -0.3]
    text = "".join(f"epoch {n} val loss: {losses[n]} ({changes[n]:+})\n" for n in range(4))

    assert [c.values.tolist() for c in only_segment(text).curves] == [losses]
