"""Which numbers in home-made text count steps and epochs."""

import pytest

from samples import curve, read_text
from text_logs import BAR, lines, only_segment, segment_of


def test_settings_and_stray_text_do_not_close_the_only_epoch():
    steps = lines("Epoch: [0/20] Iter:[{n}0/4000], Loss: {loss}\n")

    segment = only_segment(f"output: net_w48_lr1e-3\n{steps}Error in item 87\nIt ships in 2 days\n")

    assert [(one.label, one.at.epochs[-1]) for one in segment.curves] == [("Loss", pytest.approx(0.01))]


def test_a_loggers_only_evaluation_ends_its_only_epoch():
    segment = only_segment("epoch,step,train_loss,val_loss\n0,194,,0.3\n0,194,0.2,\n")

    assert {(one.grain, *one.at.epochs) for one in segment.curves} == {("epoch", 1)}


def test_the_last_drawing_of_a_bar_over_epochs_counts_them():
    segment = only_segment("Epoch: 299, train loss: 0.5: " + BAR.format(300, "3:18:20"))

    loss = curve(segment, "train loss")
    assert (loss.at.epochs.tolist(), loss.at.steps, segment.facts.wall_seconds) == ([300], None, 11900)


@pytest.mark.parametrize(("count", "is_a_run"), [(7, False), (8, True)])
def test_a_few_uncounted_scores_are_no_training(count, is_a_run):
    text = "".join(f"train accuracy: 0.{90 + n}5\n" for n in range(count))

    assert (read_text(text)[0] is not None) == is_a_run


def test_an_epoch_that_was_only_announced_is_not_reached():
    text = lines("Epoch {n}/9\nLearning rate: 0.0{n}\nTrain Loss: {loss}\n") + "Epoch 5/9\nLearning rate: 0.05\n"

    assert {one.at.epochs[-1] for one in only_segment(text).curves} == {4}


def test_messages_and_other_counters_between_global_steps_do_not_end_the_epoch():
    steps = lines("trial batch {n}1 kept 2{n}\ntrial batch {n}0 kept 3{n}\nstep:{n} - loss:{loss} - epoch:0\n")

    segment = only_segment(steps + "Error loading the item 8.7e1\n")

    assert [(one.label, one.at.epochs[-1]) for one in segment.curves] == [("loss", 0)]


@pytest.mark.parametrize(("first", "last", "completed"), [(20, 39, 40), (21, 40, 40), (20, 37, 37), (23, 39, 40)])
def test_a_resumed_log_shows_by_round_numbers_that_it_counts_from_zero(first, last, completed):
    segment = only_segment(lines("epoch {n} loss {loss}\n", range(first, last + 1)))

    assert curve(segment, "loss").at.epochs[-1] == completed


def test_lines_that_stand_in_for_each_other_share_one_count():
    forms = ("epoch {n}: training loss {score}\n", "epoch {n}: test recall {score}\n")

    segment = only_segment("".join(forms[n % 3 == 1].format(n=n, score=0.1 + n / 64) for n in range(8)))

    assert curve(segment, "test recall").at.epochs.tolist() == [2, 5, 8]


def test_labels_may_be_cells_of_their_own_and_counters_may_name_a_split():
    segment = only_segment(lines("iter_train: {n}00, phase one, loss_train, {loss}\n"))

    assert curve(segment, "loss_train").at.steps.tolist() == [100, 200, 300, 400]


@pytest.mark.parametrize(("count", "points"), [(8, 8), (7, None)])
def test_many_losses_below_the_only_epochs_heading_are_a_curve(count, points):
    _, reading = read_text("** EPOCH 000 **\n" + lines("mean loss: {loss}\n", range(1, count + 1)))

    assert (reading and len(curve(reading.segments[0], "mean loss").values)) == points


def test_a_number_joined_to_its_counter_counts():
    segment = only_segment(lines("0-epoch ({n}0/1000): loss {loss}\n"))

    assert curve(segment, "loss").at.steps.tolist() == [10, 20, 30, 40]


@pytest.mark.parametrize(("rows", "is_run"), [(21, True), (20, False)])
def test_a_long_uneven_count_is_progress(rows, is_run):
    text = "num_episodes,loss\n" + "".join(f"{n * n},{2 / n:.3f}\n" for n in range(1, rows + 1))

    assert (read_text(text)[0] is not None) == is_run


def test_an_outer_count_is_the_epoch_whatever_it_is_called():
    text = "".join(lines(f"Iter: [{epoch}][{{n}}0/40] Loss {{loss}}{epoch}\n") for epoch in range(2))

    assert curve(only_segment(text), "Loss").at.steps.tolist() == list(range(10, 90, 10))


def test_ranks_that_print_two_lines_each_count_once_and_an_error_number_not_at_all():
    text = lines("".join(f"epoch: {{n}} step: {{n}}00, loss is {{loss}}{rank}\nready\n" for rank in range(3)))

    segment = only_segment(
        text + "Op Error Number: 4\nOp Error Number: 2\n" + lines("ep {n} Op Error: Failed to stop | Error: 0.{n}\n")
    )

    assert [(one.label, len(one.values)) for one in segment.curves] == [("loss", 4)]


@pytest.mark.parametrize(("interval", "is_steps"), [(20000, True), (6400, False)])
def test_a_round_count_through_the_run_is_of_steps(interval, is_steps):
    text = "".join(f"[{n * interval}/300000] Train loss: {1 / n:.4f}\n" for n in range(2, 7))

    assert (curve(only_segment(text), "Train loss").at.steps is not None) == is_steps


@pytest.mark.parametrize(("label", "is_run"), [("Val CR", True), ("CR", False)])
def test_a_figure_of_no_known_name_is_a_result_if_it_is_validated_every_so_many_steps(label, is_run):
    assert (read_text("Huber loss\n" + lines(f"Step {{n}}000 | {label}: {{score}}\n"))[0] is not None) == is_run


def test_a_host_and_a_place_in_the_source_count_nothing():
    text = lines("[node] 2024-03-01 10:0{n}:01,123 (trainer:334) INFO: {n}epoch results: [train] loss={loss}\n")

    assert curve(only_segment(text), "loss").at.epochs.tolist() == [1, 2, 3, 4]


def test_a_label_reaches_over_two_counters():
    assert curve(segment_of("loss in epoch 1 iteration {n}: {loss}\n"), "loss").values[0] == 2.001


def test_a_labelled_constant_is_no_epoch():
    segment = segment_of("Total T: {n}000 Episode Num: {n} Episode T: 1000 Reward: {score}\n")

    assert curve(segment, "Reward").at.epochs is None


def test_figures_below_a_fraction_of_an_epoch_stand_there():
    assert curve(segment_of("", "epoch = 0.52\ntrain_loss = 10.8011\n"), "train_loss").at.epochs.tolist() == [0.52]


@pytest.mark.parametrize(
    ("text", "label", "epochs"),
    [
        (lines("Epoch {n} loss {loss}\n", (9, 19, 29)), "loss", [10, 20, 30]),
        ("".join(f"TRAIN Batch {e}/{b}00 loss 0.{9 - e}{b}1\n" for e in (0, 1) for b in (1, 2, 3, 4)), "loss", [0.25, 0.5, 0.75, 1, 1.25, 1.5, 1.75, 2]),
        ("".join(f"Epoch {n} val loss 0.{95 - n}\n" for n in range(11)), "val loss", list(range(11))),
    ],
)  # fmt: skip
def test_epochs_that_are_counted_from_zero_in_less_usual_ways(text, label, epochs):
    assert curve(only_segment(text), label).at.epochs.tolist() == epochs


def test_a_bare_count_is_the_epoch_though_a_later_launch_does_not_evaluate():
    text = lines("Train {n}, loss: {loss}\nTest {n}, loss: {score}\n") + lines(
        "Train {n}, loss: {loss}7\n", range(1, 10)
    )

    assert [curve(one, "loss", split="train").at.epochs[-1] for one in read_text(text)[1].segments] == [4, 9]


def test_a_bar_that_broke_off_completes_no_epoch():
    text = (
        lines(BAR.format(9, "01:00") + "Finished epoch {n} | loss {loss}\n")
        + " 33%|███       | 3/9 [00:20<00:40,  6.67s/it]\n"
    )

    assert max(one.at.epochs[-1] for one in only_segment(text).curves) == 4


def test_a_closing_line_that_names_an_epoch_does_not_make_it_the_only_one():
    text = lines("train loss: {loss} val loss: {loss}5\n") + "Stopped at epoch 4 with val loss 0.5015\n"

    assert curve(only_segment(text), "train loss").at.epochs.tolist() == [1, 2, 3, 4]


def test_a_list_of_numpy_scalars_is_a_history():
    text = "train_loss: [" + ", ".join(f"np.float64(0.{9 - n}5)" for n in range(5)) + "]\n"

    assert curve(only_segment(text), "train_loss").values.tolist() == [0.95, 0.85, 0.75, 0.65, 0.55]


def test_a_bare_count_with_a_finished_bar_each_time_counts_epochs():
    segment = only_segment(lines(BAR.format(90, "00:30") + "[{n}/50]\ntrain loss: {loss}\n"))

    assert (curve(segment, "train loss").at.epochs.tolist(), segment.facts.planned_epochs) == ([1, 2, 3, 4], 50)


def test_an_e_with_a_number_is_an_epoch():
    segment = segment_of("[F2] [E{n}] total_loss={loss} | val acc={score}\n")

    assert curve(segment, "total_loss").at.epochs.tolist() == [1, 2, 3, 4]


def test_an_unknown_figure_below_the_last_batch_closes_the_last_epoch():
    segment = segment_of("epoch {n} [40/90] loss {loss}\nepoch {n} [80/90] loss {loss}1\nzork={score}\n")

    assert curve(segment, "zork").at.epochs.tolist() == [1, 2, 3, 4]


def test_epochs_that_are_named_as_they_end_follow_one_that_was_announced():
    text = "watch: auc: 1, logloss: -1\nEpoch 1 start\n" + lines(
        "Train loss: {loss}\nEvaluation @epoch {n}\nauc: {score}, logloss: {loss}5\nEpoch {n} end\n", range(1, 9)
    )

    segment = only_segment(text)

    assert [curve(segment, label).at.epochs.tolist() for label in ("Train loss", "auc")] == [[*range(1, 9)]] * 2
