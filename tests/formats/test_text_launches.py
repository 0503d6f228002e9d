"""Where one launch of a home-made script ends and the next begins."""

import numpy as np
import pytest

from samples import curve, read_text
from text_logs import launch_lengths, lines, only_segment, segment_of


def test_a_launch_within_one_epoch_is_placed_by_the_length_of_the_others():
    whole = "".join(lines(f"(epoch: {epoch}, iters: {{n}}00) loss: {{loss}}{epoch}\n") for epoch in (1, 2, 3))

    _, again = read_text(whole + lines("(epoch: 3, iters: {n}00) loss: {loss}9\n", (1, 2)))[1].segments

    assert curve(again, "loss").at.epochs.tolist() == [2.25, 2.5]


def test_records_that_each_equal_some_earlier_runs_are_no_repeated_block():
    accuracies = [[0.5 + epoch / 10 + run / 1000 for epoch in range(4)] for run in range(4)]
    accuracies.append([accuracies[epoch][epoch] for epoch in range(4)])
    text = "".join(
        f"epoch {epoch} val acc {accuracy:.3f} time {1.5 * epoch}s\n"
        for run in accuracies
        for epoch, accuracy in enumerate(run, 1)
    )

    assert [len(curve(segment, "val acc").values) for segment in read_text(text)[1].segments] == [4] * 5


def test_phases_keep_their_own_counts_and_an_outer_number_is_no_step():
    layers = "".join(lines(f"Layer {layer}, epoch {{n}}, cost {layer}{{score}}\n", (1, 2, 3)) for layer in (1, 2))
    layers = layers.replace("epoch 1", "epoch 0").replace("epoch 2", "epoch 1").replace("epoch 3", "epoch 2")

    first, _, tuning = read_text(layers + lines("epoch {n}, loss {loss}, val acc {score}\n", range(1, 7)))[1].segments

    assert (curve(first, "cost").at.epochs.tolist(), curve(first, "cost").at.steps) == ([1, 2, 3], None)
    assert curve(tuning, "loss").at.epochs.tolist() == [1, 2, 3, 4, 5, 6]


def test_a_launch_of_one_epoch_between_two_others_is_its_own():
    text = "".join(lines(f"Epoch: {{n}}, loss: {{loss}}{count}\n", range(1, count + 1)) for count in (9, 1, 8))

    assert launch_lengths(text, "loss") == [9, 1, 8]


def test_figures_of_no_known_name_are_parted_into_folds():
    epochs = lines("Epoch {n} | train={loss} | val={score}\n", (1, 3, 4, 9, 15, 18))

    text = "".join(f"{epochs}Fold {fold} | RMSE=0.{fold}1\n" for fold in (1, 2, 3))

    assert launch_lengths(text, "train") == [6, 6, 6]


def test_folds_that_print_only_their_results_make_no_curve():
    text = lines("Training Fold {n}/4\nepoch: {n}.0\neval_accuracy: {score}\n")

    assert read_text(text) == (None, None)


def test_a_wording_that_sat_out_a_launch_opens_its_own_when_it_is_back():
    old, new = "Epoch {n} loss %d{loss} acc {score}\n", "Epoch {n} loss %d{loss}\n"

    text = "".join(lines(form % launch) for launch, form in enumerate((new, old, old, new), 1))

    assert launch_lengths(text, "loss") == [4, 4, 4, 4]


def test_the_clients_of_a_federation_are_one_run():
    rows = lines("{n},a,50,{loss},\n{n},b,70,{loss}1,\n{n},server,,,{score}\n")

    assert len(curve(only_segment("round,client_id,samples,train_loss,val_acc\n" + rows), "val_acc").values) == 4


def test_results_below_their_counters_line_take_its_steps_and_launches():
    text = "".join(lines(f"epoch: 1, {{n}}0/188, lr: 0.01\n  loss: {launch}{{loss}}\n") for launch in (1, 2))

    assert [curve(one, "loss").at.steps.tolist() for one in read_text(text)[1].segments] == [[10, 20, 30, 40]] * 2


def test_a_count_that_jumps_about_starts_no_launch():
    segment = segment_of("Generated episode: 9{n}{n}/1082\nGenerated episode: 1{n}7/1082\nloss: {loss}\n")

    assert (len(curve(segment, "loss").values), curve(segment, "loss").at.steps) == (4, None)


def test_the_files_first_line_again_opens_a_launch_at_the_same_place():
    launch = "Namespace(batch_size=32, lr=0.1)\n{}"
    steps = "epoch 1 iter {n}00 loss {loss}"
    text = "".join(launch.format(lines(f"{steps}{count}\n", range(1, count + 1))) for count in (1, 1, 5))

    assert launch_lengths(text, "loss") == [1, 1, 5]


def test_a_first_line_that_recurs_while_training_goes_on_opens_none():
    text = "".join(f"Validating the model\n{lines('step {n}00 loss {loss}' + chr(10), (n, n + 1))}" for n in (1, 3, 5))

    assert launch_lengths(text, "loss") == [6]


def test_folds_of_one_epoch_stay_apart_when_the_script_is_run_again():
    text = "".join(f"Fold {n % 2 + 1}/2\nEpoch 1/1 - Loss: 0.{71 + n}\n" for n in range(4))

    assert launch_lengths(text, "Loss") == [1, 1, 1, 1]


def test_a_dump_of_settings_with_an_epoch_among_them_is_no_record():
    dump = (
        "CfgNode("
        + ", ".join(f"KEY_{a}{b}: {ord(a)}" for a in "ABCDE" for b in "FGHIJ")
        + ", MAX_EPOCH: 4, TEST_ACC: 1)\n"
    )

    assert [one.label for one in only_segment(dump + lines("epoch {n} loss {loss}\n")).curves] == ["loss"]


@pytest.mark.parametrize(("minutes", "lengths"), [(4, [12]), (40, [7, 5])])
def test_the_first_line_again_after_a_silence_opens_a_resume(minutes, lengths):
    def launch(epochs, minute):
        return f"2026-03-01 10:{minute:02}:00 Loading the training set\n" + lines(
            f"2026-03-01 10:{minute:02}:{{n:02}} epoch {{n}} loss {{loss}}\n", epochs
        )

    assert launch_lengths(launch(range(1, 8), 0) + launch(range(8, 13), minutes), "loss") == lengths


def test_a_loggers_line_number_is_no_step():
    def launch(source_line):
        return "".join(f"fit - {source_line} - epoch:0 {n}/900 loss:{source_line / (n + 70):.4f}\n" for n in range(20))

    assert launch_lengths(launch(58) + launch(61), "loss") == [20, 20]


def test_lines_that_only_a_later_run_prints_twice_count_once():
    def launch(copies, scale):
        return "".join(f"Epoch {n // 4} test loss {scale / (n + 3):.5f}\n" * copies for n in range(20))

    assert launch_lengths(launch(1, 2) + launch(2, 3), "test loss") == [20, 20]


def test_the_summary_of_a_search_is_no_training():
    trials = "".join(f"Trial summary\nsearch/round: {n // 3}\nScore: 0.{n + 11}\n" for n in range(9))

    assert read_text(trials) == (None, None)


def test_a_first_line_that_comes_again_minutes_later_is_the_start():
    starts = "".join(f"2026-03-01 10:{minute}:00 Loading the data sets\n" for minute in (10, 15))

    segment = only_segment(starts + lines("2026-03-01 10:16:0{n} epoch {n} loss {loss}\n"))

    assert segment.facts.started_at.minute == 15


def test_batches_above_a_restart_stay_with_their_own_launch():
    def epoch(number, level, is_closed=True):
        batches = "".join(f"train {n}/30 | loss={level / (number * 30 + n):.4f}\n" for n in (10, 20, 30))
        return batches + is_closed * f"Epoch {number}/9 | val loss={level / number / 50:.4f}\n"

    broken_off = "".join(epoch(number, 60, is_closed=number < 4) for number in range(1, 5))

    assert launch_lengths(broken_off + epoch(1, 70) + epoch(2, 70), "loss") == [12, 6]


def test_a_bare_date_above_each_start_ends_no_launch():
    text = "".join(
        f"2026-03-0{day} 10:00:00\n" + lines(f"epoch {{n}} loss {{loss}}{day}\n", range(1, 9)) for day in (1, 2)
    )

    assert [segment.facts.wall_seconds for segment in read_text(text)[1].segments] == [None, None]


def test_midnight_is_a_day_of_the_data():
    assert only_segment("2017-08-15 00:00:00 rows: 9\n" + lines("epoch {n} loss {loss}\n")).facts.dated_at is None


def test_a_log_that_is_named_like_settings_is_a_log():
    format_, _ = read_text("lr: 0.1\nseed: 1\nbatch_size: 4\n" + lines("epoch {n} loss {loss}\n"), "params.txt")

    assert format_ == "home_made_text"


def test_a_log_that_was_pasted_twice_with_its_first_line_is_one_launch():
    epochs = (f"2026-03-01 08:{5 * n:02d}:00 Epoch {n}/6 train_loss: {1 / n:.4f}\n" for n in range(1, 7))

    _, reading = read_text(2 * ("2026-03-01 08:00:00 starting the training\n" + "".join(epochs)))

    assert [curve(segment, "train_loss").at.lines.tolist() for segment in reading.segments] == [[2, 3, 4, 5, 6, 7]]


def test_trials_that_the_steps_go_on_through_open_no_launch():
    text = lines("trial 1/9 to fill a batch\ntrial 2/9 to fill a batch\nstep {n} loss {loss}\n")

    assert launch_lengths(text, "loss") == [4]


@pytest.mark.parametrize(("minute", "lengths"), [(4, [12]), (40, [7, 5])])
def test_a_line_that_speaks_of_resuming_after_a_silence_opens_a_resume(minute, lengths):
    first = lines("2026-03-01 10:00:{n:02} epoch {n} loss {loss}\n", range(1, 8))
    later = lines(f"2026-03-01 10:{minute:02}:{{n:02}} epoch {{n}} loss {{loss}}\n", range(8, 13))

    assert launch_lengths(f"{first}2026-03-01 10:{minute:02}:00 Resuming from last.pt\n{later}", "loss") == lengths


@pytest.mark.parametrize(
    ("epoch", "time", "is_stray"),
    [(4, "13:04", True), (4, "09:04", True), (4, "10:09", False), (1, "13:01", True), (8, "13:08", True), (8, "10:50", False)],
)  # fmt: skip
def test_one_time_out_of_order_or_far_behind_the_rest_is_dropped(epoch, time, is_stray):
    text = lines("2026-03-01 10:0{n}:00 epoch {n} loss {loss}\n", range(1, 9)).replace(f"10:0{epoch}", time)

    segment = only_segment(text)

    assert [finding.line for finding in segment.findings] == [epoch] * is_stray
    assert np.isnan(curve(segment, "loss").at.timestamps).sum() == is_stray
    assert bool(segment.facts.clock_is_partial) == (is_stray and epoch == 8)


def test_records_of_an_epochs_start_and_end_are_one_run():
    text = lines('{{"event": "start", "epoch": {n}, "lr": 0.{n}}}\n{{"event": "end", "epoch": {n}, "loss": {loss}}}\n')

    assert launch_lengths(text, "loss") == [4]


def test_a_date_in_a_ruling_ends_no_launch():
    text = "==[2026-03-01 10:00:00]==\n" + lines("epoch {n} loss {loss}\n") + "==[2026-03-02 10:00:00]==\n"

    assert only_segment(text).facts.wall_seconds is None


def test_a_time_that_step_lines_have_too_is_only_the_evaluations_on_its_line():
    steps = "".join(f"epoch {{n}}, iter {{n}}{n}0, spent 2{n}.{{n}} s, loss {{loss}}\n" for n in (3, 6, 9))

    segment = segment_of(steps.replace("spent 26", "spent 13") + "test acc {score}, spent 7.{n} s\n")

    assert [one.timer.phase for one in segment.curves if one.timer] == ["validation"]


def test_a_start_and_an_end_around_each_epoch_do_not_time_the_launch():
    text = lines("Start time: 10:0{n}:00\nepoch {n} loss {loss}\nEnd time: 10:0{n}:50\n")

    assert only_segment(text).facts.wall_seconds is None


def test_the_opening_line_parts_launches_whose_training_lines_name_no_epoch():
    def launch(epochs):
        return "Training set has 36 images\n" + lines("Epoch {n}\nTrain accuracy is {score}\n", epochs)

    assert launch_lengths(launch([1]) + launch(range(1, 5)), "Train accuracy") == [1, 4]


@pytest.mark.parametrize(
    ("layout", "epochs", "last"),
    [("Epoch {n}", range(34, 40), 40), ("Epoch {n}", range(31, 40), 39), ("Epoch {n}/50", range(34, 40), 39)],
)
def test_a_resume_that_ends_one_short_of_a_round_number_counts_from_zero(layout, epochs, last):
    assert curve(only_segment(lines(layout + " loss {loss}\n", epochs)), "loss").at.epochs[-1] == last


def test_closing_tests_under_the_first_epochs_number_open_no_launch():
    text = lines("epoch {n} loss {loss}\nepoch {n} recall {score}\n") + "epoch 1 recall 0.71\nepoch 1 recall 0.72\n"

    segment = only_segment(text, "/logs/model-for-eval.txt")

    assert len(curve(segment, "recall", grain="epoch").values) == 4
    assert curve(segment, "loss").split == "train"


@pytest.mark.parametrize(
    "layout", ["epoch {n} loss {loss:.4f} time {seconds}s\n", "step {n}00 loss {loss:.4f}\nval acc 0.{seconds}{n}\n"]
)
def test_trainings_that_append_to_one_file_at_once_are_parted(layout):
    records = sorted((start + n * pace, n, pace) for start, pace in ((0, 60), (200, 45)) for n in range(1, 41))
    text = "".join(layout.format(n=n, loss=pace**3 / 1e4 / n, seconds=pace) for _, n, pace in records)

    losses = [curve(segment, "loss").values.tolist() for segment in read_text(text)[1].segments]

    assert losses == [[round(pace**3 / 1e4 / n, 4) for n in range(1, 41)] for pace in (60, 45)]


def test_lines_that_leave_their_buffer_after_the_bar_has_ended_are_of_its_launch():
    bar = lines("\r{n}0%|#| {n}00/400 [00:{n}0<00:10, 10.0it/s, loss={loss}]")

    assert len(read_text(bar + "\n" + lines("iter {n}00 smooth loss {loss}\n"))[1].segments) == 1


def test_the_next_launchs_number_does_not_make_closing_lines_those_of_an_epoch():
    epochs = lines("epoch {n} loss {loss}{{n}} time 3{score}s\n")
    text = lines("== itr {n} ==\n" + epochs + "Time per epoch: 31.{n} s\n")

    assert [[c.label for c in segment.curves if c.timer] for segment in read_text(text)[1].segments] == [["time"]] * 4


@pytest.mark.parametrize(
    ("headings", "lengths"),
    [
        (("Task 0", "Task 1", "Task 2"), [12]),
        (("== Stage 1 ==", "== Stage 2 ==", "== Stage 1 =="), [8, 4]),
        (("Phase 1: head", "Phase 1: head", "Phase 2: all layers"), [4, 8]),
        (("Fold 1", "Fold 2", "Fold 3"), [4, 4, 4]),
    ],
)
def test_epochs_go_on_through_the_numbered_stages_of_one_training(headings, lengths):
    text = "".join(f"{heading}\n" + lines(f"epoch {{n}}/4 loss {{loss}}{i}\n") for i, heading in enumerate(headings))

    assert [curve(segment, "loss").at.epochs[-1] for segment in read_text(text)[1].segments] == lengths


def test_a_resume_that_counts_its_epochs_anew_goes_on_from_those_before_its_step():
    def launch(first, last):
        return "".join(f"epoch {n - first + 1}, iter {n}00, loss {2 / n:.3f}{first}\n" for n in range(first, last + 1))

    _, resumed = read_text(launch(1, 12) + launch(11, 15))[1].segments

    assert curve(resumed, "loss").at.epochs.tolist() == [11, 12, 13, 14, 15]


def test_starts_that_never_got_past_the_first_step_are_launches():
    tries = "".join(f"fit.py --width {n}\nstep 0 loss 7.{n}\n" for n in (1, 2, 3))

    assert launch_lengths("warming up\n" + tries + lines("step {n}0 loss {loss}\n"), "loss") == [1, 1, 5]


def test_process_ids_that_take_turns_are_no_epochs():
    ids = "".join(f"[{(2591, 2591, 2591, 2612)[n % 4]}] waiting ({n}0 times)\n" for n in range(1, 9))

    assert launch_lengths(lines(ids + "mean loss {loss}\n"), "mean loss") == [4]


def test_a_log_without_counters_starts_over_below_its_first_line():
    def launch(epochs):
        return "Training on 500 samples\n" + lines(
            f"train loss {{loss}}{epochs} val loss {{loss}}7\n", range(1, epochs + 1)
        )

    segments = read_text(launch(5) + launch(8))[1].segments

    assert [curve(segment, "train loss").at.epochs[-1] for segment in segments] == [5, 8]


def test_two_forms_of_an_epochs_line_share_one_count_in_every_launch():
    def launch(epochs):
        forms = ("epoch {n}, training loss {loss}\n", "epoch {n} | objective {loss} | recall {score}\n")
        return "".join(
            forms[n % 3 == 1].format(n=n, loss=f"{2 / (n + 1):.3f}{epochs}", score=n / 16) for n in range(epochs)
        )

    assert [curve(s, "recall").at.epochs.tolist() for s in read_text(launch(5) + launch(8))[1].segments] == [
        [2, 5],
        [2, 5, 8],
    ]


def test_the_first_epoch_announced_again_opens_a_launch():
    text = "Epoch 1\nmean loss: 2.5\n" + lines("Epoch {n}\nmean loss: {loss}\n")

    assert launch_lengths("Loading\n" + text, "mean loss") == [1, 4]


def test_a_start_that_logged_nothing_is_part_of_neither_neighbour():
    def launch(hour, epochs):
        opening = f"2024-03-01 {hour}:00:00 INFO Training set is ready\n2024-03-01 {hour}:00:01 INFO Epoch 1 lr 0.1\n"
        return opening + lines(
            f"2024-03-01 {hour}:0{{n}}:00 INFO Epoch {{n}} loss {{loss}}{hour}\n", range(1, epochs + 1)
        )

    segments = read_text(launch(10, 4) + launch(12, 0) + launch(14, 4))[1].segments

    assert [{stamp // 3600 % 24 for c in s.curves for stamp in c.at.timestamps} for s in segments] == [{10}, {14}]


def test_a_rounded_figure_that_stalls_is_no_copy():
    losses = [0.9, 0.5, 0.3] + [0.2] * 9

    assert curve(only_segment("".join(f"loss: {loss}\n" for loss in losses)), "loss").values.tolist() == losses
