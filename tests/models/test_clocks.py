"""From curves and points to attempts, elapsed time and timings."""

import pytest

from attempts import START, START_SECONDS, attempt, rows


@pytest.mark.parametrize(
    "timer",
    [("total", "cumulative", [10, 30, 60]), ("total", "interval", [10, 20, 30])],
    ids=["cumulative", "per epoch"],
)
def test_either_way_of_timing_gives_the_same_epochs(timer):
    log = attempt([1, 2, 3], {"val_accuracy": [50, 93.1, 90], "time": timer}, train_samples=600)

    assert rows("fact_epoch", "epoch, epoch_seconds, elapsed_seconds, samples_per_second, val_accuracy", log) == [
        (1, 10, 10, 60, 0.5),
        (2, 20, 30, 30, 0.931),
        (3, 30, 60, 20, 0.9),
    ]


def test_a_cumulative_timer_that_resets_is_joined():
    log = attempt([1, 2, 3, 4], {"time": ("total", "cumulative", [10, 20, 5, 15])})

    assert rows("int_attempts", "wall_seconds", log) == [(35,)]


def test_a_mean_step_time_covers_all_steps_since_the_last_line():
    log = attempt([10, 20, 30], {"train_loss": [3, 2, 1], "time": ("train", "per_step", [2, 1, 1])}, "step")

    assert rows("fact_step", "step, step_seconds, elapsed_seconds, train_loss", log) == [
        (10, 2, 20, 3),
        (20, 1, 30, 2),
        (30, 1, 40, 1),
    ]


def test_the_time_of_every_tenth_step_is_no_clock():
    log = attempt([10, 20], {"time": ("total", "sampled_step", [9, 1])}, "step")

    assert rows("int_run_facts", "wall_seconds, time_coverage", log) == [(None, "none")]


def test_training_and_validation_timers_together_make_the_clock():
    log = attempt(
        [1, 2], {"train": ("train", "interval", [10, 10]), "val": ("validation", "interval", [2, 3])}, wall_seconds=30
    )

    assert rows("fact_timing", "phase, epoch, parent_phase, seconds", log) == [
        ("total", 1, None, 12),
        ("total", 2, None, 13),
        ("total", None, None, 5),
        ("train", 1, "total", 10),
        ("train", 2, "total", 10),
        ("validation", 1, "total", 2),
        ("validation", 2, "total", 3),
    ]


def test_timestamps_count_from_the_start_of_the_launch():
    log = attempt(
        [1, 2], {"train_loss": [2, 1]}, timestamps=[START_SECONDS + 70, START_SECONDS + 130], started_at=START
    )

    assert rows("fact_metric", "epoch, elapsed_seconds", log) == [(1, 70), (2, 130)]
    assert rows("int_run_facts", "wall_seconds, time_coverage", log) == [(130, "whole")]


def test_timestamps_that_miss_the_first_epoch_are_a_partial_clock_with_a_right_rate():
    log = attempt(
        [1, 2, 3], {"train_loss": [3, 2, 1]}, timestamps=[START_SECONDS + 60 * n for n in range(3)], train_samples=600
    )

    assert rows("int_run_facts", "wall_seconds, time_coverage", log) == [(120, "partial")]
    assert rows("int_run_work", "samples", log) == [(1200,)]


def test_a_stated_duration_times_the_last_point_alone():
    log = attempt([10, 20], {"train_loss": [2, 1]}, "step", wall_seconds=50)

    assert rows("fact_metric", "step, elapsed_seconds", log) == [(10, None), (20, 50)]
    assert rows("fact_timing", "epoch, step, seconds", log) == [(None, None, 50)]


def test_a_runtime_of_the_last_session_only_gives_no_rate():
    log = attempt([10, 20], {"train_loss": [2, 1]}, "step", wall_seconds=5, clock_is_partial=True, batch_size=8)

    assert rows("int_run_facts", "time_coverage", log) == [("partial",)]
    assert rows("int_run_work", "steps, samples", log) == [(None, None)]


def test_a_timer_that_goes_on_after_a_resume_is_not_counted_twice():
    first = attempt([1, 2, 3, 4], {"time": ("total", "cumulative", [10, 20, 30, 40])})
    second = attempt([5, 6, 7], {"time": ("total", "cumulative", [50, 60, 70])}, number=2)

    assert rows("int_run_facts", "wall_seconds", first, second) == [(70,)]


def test_points_past_a_restart_are_superseded_and_the_rest_renumbered():
    first = attempt([1, 2, 3], {"train_loss": [9, 8, 7], "time": ("total", "interval", [10, 10, 10])})
    second = attempt([3, 4], {"train_loss": [6, 5], "time": ("total", "interval", [20, 20])}, number=2)
    columns = "metric, sequence, attempt, epoch, elapsed_seconds, value"

    assert rows("fact_metric", columns, first, second)[4:] == [
        ("train_loss", 1, 1, 1, 10, 9),
        ("train_loss", 2, 1, 2, 20, 8),
        ("train_loss", 3, 2, 3, 50, 6),
        ("train_loss", 4, 2, 4, 70, 5),
    ]
    assert rows("fact_metric_superseded", columns, first, second)[1:] == [("train_loss", 1, 1, 3, 30, 7)]


def test_an_evaluation_counted_in_epochs_does_not_move_a_restart_back():
    first = attempt([100, 200, 300], {"train_loss": [9, 8, 7], "val_loss": [9, 8, 7]}, "step")
    second = attempt([400, 500], {"train_loss": [6, 5], "val_loss": [6]}, "step", number=2)
    second["run_curves"][1]["first_step"] = 5

    assert [row for row in rows("fact_metric_superseded", "metric", first, second) if row == ("train_loss",)] == []


def test_a_value_that_is_not_finite_is_null_and_never_the_best():
    log = attempt([1, 2, 3, 4], {"train_loss": [2, float("-inf"), 1, float("nan")]})

    assert rows("fact_metric", "epoch, value, non_finite", log) == [
        (1, 2, None),
        (2, None, "-inf"),
        (3, 1, None),
        (4, None, "nan"),
    ]
    assert rows("metric_summary", "first_value, last_value, best_value, best_epoch, non_finite_count", log) == [
        (2, None, 1, 3, 2)
    ]


def test_only_a_strictly_better_value_is_a_new_best():
    values = [5, 5, 4, *[6] * 40, 4, 3]

    assert rows("best_so_far", "sequence, value", attempt(list(range(1, 46)), {"train_loss": values})) == [
        (1, 5),
        (3, 4),
        (45, 3),
    ]


def test_an_unfinished_epoch_is_not_a_row():
    log = attempt([0.5, 1.0, 1.5], {"train_loss": [3, 2, 1]})

    assert rows("fact_epoch", "epoch, train_loss", log) == [(1, 2)]


@pytest.mark.parametrize("later", [0, 1])
def test_an_epochs_printed_number_is_the_last_of_any_series(later):
    log = attempt([0.5, 1], {"train_loss": [3, 2], "val_loss": [4, 3]})
    for point in log["lake_points"]:
        point["logged_epoch"] = point["epoch"] - (0 if point["curve_id"] == 10 + later else 0.04)

    assert rows("fact_epoch", "epoch, logged_epoch", log) == [(1, 1)]


@pytest.mark.parametrize(("facts", "status"), [({}, "unknown"), ({"planned_epochs": 2}, "finished"), ({"planned_epochs": 9}, "incomplete"), ({"planned_epochs": 9, "status": "paused"}, "paused")])  # fmt: skip
def test_the_status_follows_the_plan_unless_the_log_states_one(facts, status):
    assert rows("int_run_facts", "status", attempt([1, 2], {"train_loss": [2, 1]}, **facts)) == [(status,)]


def test_an_evaluation_before_training_and_an_opened_epoch_complete_none():
    log = attempt([0, 1, 2, 2.01], {"val_loss": [9, 3, 2, 2]})

    assert rows("fact_epoch", "epoch, val_loss", log) == [(1, 3), (2, 2)]


@pytest.mark.parametrize(("timestamps", "elapsed"), [(None, [None, None]), ([5000, 5100], [0, 100])])
def test_steps_of_another_file_that_count_epochs_are_not_read_off_the_clock(timestamps, elapsed):
    log = attempt(
        [1, 2, 3, 10], {"train_loss": [4, 3, 2, 1], "time": ("total", "cumulative", [10, 20, 30, 100])}, "step"
    )
    other = attempt([1, 2], {"val_loss": [2, 1]}, "step", number=2, timestamps=timestamps, last_epoch=2)
    for row in other["run_segments"] + other["run_curves"]:
        row |= {"attempt": 1, "format": "g", "last_epoch": 2}
    log["run_segments"][0]["last_epoch"] = 2
    log["run_series"] += other["run_series"]

    found = rows("fact_metric", "metric, step, elapsed_seconds", log, other)

    assert [seconds for metric, _, seconds in found if metric == "val_loss"] == elapsed
