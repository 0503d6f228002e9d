"""Which times in home-made text make a clock."""

import pytest

from samples import curve, read_text
from text_logs import BAR, launch_lengths, lines, only_segment, segment_of
from trainhouse.records import Timer


def test_a_running_total_beyond_the_passes_is_the_whole_clock():
    text = "".join(
        f"Epoch {n} train loss 0.{9 - n} time 10{n % 2}s\nEpoch {n} val loss 0.{8 - n} time 20s\nTraining time 0:0{2 * n}:01\n"
        for n in range(1, 5)
    )

    assert curve(only_segment(text), "Training time").timer == Timer("total", "cumulative")


def test_each_epochs_bare_bar_times_its_training():
    text = "Loading checkpoint from /home/train/epoch/last.pt\n" + lines(
        BAR.format(99, "01:0{n}") + "epoch {n} loss {loss}\n", (1, 2, 3)
    )

    timed = curve(only_segment(text), "bar time")

    assert (timed.values.tolist(), timed.timer.phase) == ([61, 62, 63], "train")


@pytest.mark.parametrize(
    "closing", ["Self CUDA time total: 237.3ms\n", "finished, saving took 2.5 seconds\n", "Total decoding time: 4s\n"]
)
def test_the_time_of_other_work_is_not_the_runs(closing):
    assert only_segment(lines("Epoch {n} loss {loss}\n") + closing).facts.wall_seconds is None


def test_many_rows_a_second_keep_their_clock():
    rows = "".join(f"{n},{n % 7}.5,2025-11-18 03:{n // 240:02}:{n // 4 % 60:02}\n" for n in range(1, 481))

    times = curve(only_segment("Episode,Reward,Timestamp\n" + rows), "Reward").at.timestamps

    assert times[-1] - times[0] == 120


@pytest.mark.parametrize(("epochs", "is_timer"), [((1, 2, 3, 4, 6, 7), True), ((1, 2, 3, 5, 7, 8), False)])
def test_the_times_of_only_some_epochs_are_no_timer(epochs, is_timer):
    text = "".join(f"Epoch {n} loss 0.{9 - n}5 time 4{n % 3}s\n" for n in epochs)

    assert bool(curve(only_segment(text), "time").timer) == is_timer


def test_a_bar_without_a_total_times_its_epoch():
    text = lines("30it [00:3{n},  1.00it/s]\nEpoch {n} loss {loss}\n")

    assert curve(only_segment(text), "bar time").timer.phase == "train"


@pytest.mark.parametrize(("label", "kind"), [("Training Step Time", None), ("time per step", "per_step")])
def test_an_epochs_line_times_one_step_only_if_it_says_so(label, kind):
    text = "".join(
        f"Epoch {n} [5/20] loss 0.5{n}\nEpoch {n} [15/20] loss 0.4{n}\nEpoch {n} loss 0.{9 - n}5 {label}: 2{n % 2}.5\n"
        for n in range(1, 5)
    )

    timer = curve(only_segment(text), label).timer

    assert (timer and timer.kind) == kind


def test_a_bar_that_a_warning_interrupts_still_times_its_pass():
    opening = "Epoch 1/1\ntrain:   0%|          | 0/99 [00:00<?, ?it/s]loader.py:9: UserWarning: slow\n"

    segment = only_segment(f"{opening}train: {BAR.format(99, '05:25')}Train loss=0.75\n")

    assert curve(segment, "bar time").values.tolist() == [325]


def test_start_and_end_lines_with_a_zone_time_the_run():
    edge = "{} Time: Fri Jun  5 {}:22:53 KST 2026\n"

    segment = only_segment(edge.format("Start", 10) + lines("Epoch {n} loss {loss}\n") + edge.format("End", 12))

    assert segment.facts.wall_seconds == 7200


@pytest.mark.parametrize(("done", "timer"), [(48, Timer("train", "interval")), (30, None)])
def test_a_wiped_bar_times_its_pass_if_it_was_nearly_full(done, timer):
    bar = f"Epoch {{n}}: 9%|#| {done}/50 [00:27<00:01, 2.1it/s, loss={{score}}]\r     \r"

    segment = only_segment(lines(bar + "Epoch {n} train loss {loss}\n"))

    assert curve(segment, "bar time").timer == timer


def test_times_of_the_next_start_up_are_not_the_last_steps():
    steps = lines("step {n}0 loss {loss}\nfetched in {score}s\n")

    first, _ = read_text(steps + "model\n" * 50 + "fetched in 9.5s\n" + lines("step {n}0 loss {loss}5\n"))[1].segments

    assert max(one.at.lines[-1] for one in first.curves) == 8


def test_a_pause_parts_launches_that_an_inferred_timer_times():
    form = "2025-03-0%d 10:{n:02}:00 Epoch {n} loss {loss} took 59.{n}s\n"

    assert launch_lengths(lines(form % 1, range(1, 9)) + lines(form % 3, range(9, 15)), "loss") == [8, 6]


def test_a_closing_table_of_the_epochs_gives_no_total():
    recap = "row  Training Loss  Training Time\n" + lines("9  0.{n}1  0:12:0{n}\n")

    assert only_segment(lines("Epoch {n}/4\ntrain loss: {loss}\n") + recap).facts.wall_seconds is None


def test_a_bare_total_below_an_evaluation_is_no_clock():
    segment = only_segment(lines("Epoch {n} loss {loss}\nval PSNR: 3{score}\nTotal: 5.{n}s\n"))

    assert [one.label for one in segment.curves if one.timer] == []


@pytest.mark.parametrize(("paces", "kind"), [((2, 4.1, 6, 8.1), "cumulative"), ((2, 2.1, 2.2, 2.1), "interval")])
def test_lightnings_bar_may_keep_one_clock_for_all_epochs(paces, kind):
    bar = "Epoch {}: 100%|##| 99/99 [03:19<00:00,  {}s/it, loss=0.{}1, v_num=6]\n"

    segment = only_segment("".join(bar.format(epoch, pace, 9 - epoch) for epoch, pace in enumerate(paces)))

    assert curve(segment, "bar time").timer.kind == kind


def test_a_bare_time_of_an_evaluation_that_is_shorter_than_training_is_its_own():
    segment = only_segment(lines("epoch {n} training time: 3{n}.5s\nTest: loss {loss}, time 2.{n}s\n"))

    assert curve(segment, "time").timer == Timer("validation", "interval")


def test_a_rate_beside_the_total_is_not_the_total():
    segment = segment_of("iter: {n}0 loss: {loss}\n", "Total training time: 0:18:06 (0.35 s / it)\n")

    assert segment.facts.wall_seconds == 1086


def test_a_bare_time_below_the_test_is_no_total():
    segment = segment_of("Iter: {n}00, Loss: {loss}, Time: 0:{n}0:00\n", "Test Acc: 94.72%\nTime usage: 0:00:35\n")

    assert segment.facts.wall_seconds is None


def test_a_count_that_ran_into_a_unit_is_no_clock():
    segment = segment_of("step {n}0 loss {loss} 9.1s/stepIter: {n}0\n")

    assert [one.label for one in segment.curves if one.timer and one.values[-1] == 40] == []


def test_one_line_for_both_splits_takes_each_from_the_timer_above():
    segment = segment_of(
        "Epoch {n}\nTraining Time: 7{n}s\nMean Loss: {loss}\nValidation Time: {n}s\nMean Loss: {score}\n"
    )

    assert [curve(segment, "Mean Loss", split=split).values[0] for split in ("train", "validation")] == [2.001, 0.5625]


@pytest.mark.parametrize(("count", "is_timed"), [(9, False), (10, True)])
def test_a_time_on_one_line_of_each_record_times_the_others(count, is_timed):
    segment = only_segment(lines("Step: {n}00\nTime: 2026-03-01 10:{n}:00\nloss: {loss}\n", range(10, 10 + count)))

    assert (curve(segment, "loss").at.timestamps is not None) == is_timed


def test_times_of_start_up_messages_are_not_lent_to_printed_lines():
    start_up = lines("2026-03-01 10:00:{n} INFO loading test shard {n}\n", range(10, 22))

    assert curve(only_segment(start_up + lines("epoch {n} loss {loss}\n", range(1, 13))), "loss").at.timestamps is None


def test_a_day_and_time_after_a_closing_line_is_no_duration():
    assert segment_of("epoch {n} loss {loss}\n", "Training complete. [14/05 10:11:50]\n").facts.wall_seconds is None


def test_a_large_figure_that_only_rises_is_no_time_of_a_step():
    text = "".join(f"step {n} loss {2 / n:.3f} time {91000 + n * n / 7:.3f}\n" for n in range(1, 12))

    assert curve(only_segment(text), "time").timer is None


def test_epochs_that_are_timed_on_two_kinds_of_line_make_one_clock():
    plain, evaluated = "epoch {n} loss {loss} took 5{n}s\n", "epoch {n} | fit time 5{n}s | val acc {score}\n"
    text = "".join(lines(plain if n % 3 else evaluated, [n]) for n in range(1, 8))

    (timed,) = (curve for curve in only_segment(text).curves if curve.timer)

    assert timed.values.tolist() == [51, 52, 53, 54, 55, 56, 57]


@pytest.mark.parametrize(
    "layout", ["Training: 9%|█| {n}/12 [{time}<{left}, 1.5s/it]\nstep {n} loss", "step {n} time {time} loss"]
)
def test_a_running_clock_goes_on_past_the_hour(layout):
    def clock(minutes):
        return f"{minutes // 60}:{minutes % 60:02}:00".removeprefix("0:")

    text = "".join(
        f"{layout} {2 / n:.3f}\n".format(n=n, time=clock(14 * n), left=clock(168 - 14 * n)) for n in range(1, 13)
    )

    (timed,) = (curve for curve in only_segment(text).curves if curve.timer)

    assert timed.values.tolist() == [840 * n for n in range(1, 13)]


def test_a_bar_with_a_slow_first_step_is_still_a_running_clock():
    text = lines("Train: 9%|█| {n}0/900 [00:4{n}<01:00, 9.5it/s, loss={loss}]\n", range(1, 7))

    assert curve(only_segment(text), "bar time").timer.kind == "cumulative"


def test_a_bar_that_opens_before_the_first_result_and_closes_after_the_last_times_the_run():
    def drawn(counts):
        return "".join(f"9%|█| {n}/35 [{n:02}:00<01:00, 1.5s/it]\nScored\n" for n in counts)

    text = "".join(drawn(range(10 * n, 10 * n + 10)) + f"step {n + 1}0 val loss 0.{9 - n}\n" for n in range(3))

    assert only_segment(text + drawn(range(30, 36))).facts.wall_seconds == 35 * 60


def test_the_date_above_a_device_listing_does_not_hide_the_jobs_start():
    head = "START: Sun Mar  1 10:00:00 CET 2026\nSun Mar  1 10:00:01 2026\n"

    assert (
        only_segment(head + lines("Epoch {n} loss {loss}\n") + "END: Sun Mar  1 10:30:00 CET 2026\n").facts.wall_seconds
        == 1800
    )


@pytest.mark.parametrize(("first", "seconds"), [(range(1, 5), None), (range(1, 3), 600)])
def test_a_total_below_several_trainings_is_the_lasts_only_if_the_one_before_broke_off(first, seconds):
    text = (
        lines("Epoch {n} loss {score}\n", first) + lines("Epoch {n} loss {loss}\n") + "Total training time: 0:10:00\n"
    )

    assert [segment.facts.wall_seconds for segment in read_text(text)[1].segments] == [None, seconds]
