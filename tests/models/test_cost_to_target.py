from sql_rows import model_rows

RUN = {"run_id": "a", "logged_time_coverage": "whole", "usd_per_hour": 36.0, "accelerator_count": 4}
ANSWER = "reached, epoch, seconds_to_target, accelerator_hours, cost_usd"


def series(series_id="s", metric="val_accuracy", grain="epoch", **more):
    return {
        "series_id": series_id,
        "run_id": "a",
        "metric": metric,
        "label": "acc",
        "grain": grain,
        "higher_is_better": True,
        "is_mislabelled": False,
        **more,
    }


def records(*values, series_id="s"):
    return [
        {"series_id": series_id, "sequence": n, "epoch": n, "elapsed_seconds": 900.0 * n, "value": value}
        for n, value in enumerate(values, 1)
    ]


def answer(arguments, select=ANSWER, run=RUN, **tables):
    return model_rows("cost_to_target", select, arguments, dim_run=[run], **{"dim_series": [series()], **tables})


def test_the_first_point_at_the_target_is_priced():
    assert answer("'val_accuracy', 0.94", best_so_far=records(0.9, 0.94, 0.95)) == [(True, 2.0, 1800.0, 2.0, 18.0)]


def test_what_came_after_the_target_is_priced_too():
    run, found = RUN | {"wall_seconds": 3000.0}, records(0.9, 0.94, 0.95)

    assert answer("'val_accuracy', 0.94", "cost_after_target_usd", run, best_so_far=found) == [(12.0,)]
    assert answer("'val_accuracy', 0.99", "cost_after_target_usd", run, best_so_far=found) == [(None,)]


def test_a_float32_that_stands_for_the_target_reaches_it():
    assert answer("'val_accuracy', 0.94", "epoch", best_so_far=records(0.93999, 0.9399999976158142)) == [(2.0,)]


def test_a_loss_reaches_its_target_from_above():
    loss = series(metric="val_loss", higher_is_better=False)

    assert answer("'val_loss', 0.5", "epoch", dim_series=[loss], best_so_far=records(0.9, 0.6, 0.4)) == [(3.0,)]


def test_a_target_never_reached_has_no_cost():
    assert answer("'val_accuracy', 0.99", best_so_far=records(0.9)) == [(False, None, None, None, None)]


def test_a_partly_timed_run_cannot_win_as_the_cheapest():
    rows = answer(
        "'val_accuracy', 0.5",
        "reached, cost_usd, missing_reason like '%part%'",
        RUN | {"logged_time_coverage": "partial"},
        best_so_far=records(0.9),
    )

    assert rows == [(True, None, True)]


def test_epoch_grain_beats_step_grain():
    both = [series("by_step", grain="step"), series("by_epoch")]

    assert answer("'acc', 0.5", "series_id", dim_series=both) == [("by_epoch",)]


def test_a_label_that_two_series_share_gives_a_reason():
    both = [series("one"), series("two", metric="train_accuracy")]

    assert answer(
        "'acc', 0.5",
        "reached, missing_reason like 'Several%'",
        dim_series=both,
        best_so_far=records(0.9, series_id="one"),
    ) == [(None, True)]


def test_a_wrong_label_finds_nothing():
    assert answer("'acc', 0.5", dim_series=[series(is_mislabelled=True)], best_so_far=records(0.9)) == []
