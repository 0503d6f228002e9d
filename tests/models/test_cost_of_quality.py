import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sql_rows import model_rows

# $36 an hour is a cent a second.
RUN = {"run_id": "a", "experiment": "e", "wall_seconds": 1000.0, "usd_per_hour": 36.0, "logged_time_coverage": "whole"}


def series(metric="val_accuracy", **more):
    described = {"role": metric, "label": "acc", "split": "validation", "grain": "epoch", "higher_is_better": True}
    return {"series_id": metric, "run_id": "a", "metric": metric, "is_mislabelled": False, **described, **more}


def curve(*points):
    """The tables of one run whose accuracy set these (seconds, value) records."""
    key = {"series_id": "val_accuracy", "run_id": "a", "metric": "val_accuracy"}
    return {
        "dim_run": [RUN],
        "dim_series": [series()],
        "metric_summary": [key | {"best_value": points[-1][1], "best_elapsed_seconds": points[-1][0]}],
        "best_so_far": [
            key | {"sequence": n, "elapsed_seconds": seconds, "value": value}
            for n, (seconds, value) in enumerate(points, 1)
        ],
    }


def test_the_best_value_splits_the_cost_in_two():
    select = "cost_to_best_usd, usd_per_point, cost_after_best_usd"

    assert model_rows("cost_per_accuracy", select, through=["run_quality"], **curve((400, 0.8))) == [(4.0, 0.05, 6.0)]


def test_a_run_whose_log_starts_at_a_resume_has_no_cost_to_its_best():
    tables = curve((400, 0.8)) | {"dim_run": [RUN | {"logged_time_coverage": "partial"}]}

    assert model_rows(
        "run_quality", "cost_to_best_usd, cost_after_best_usd, missing_reason like '%part%'", **tables
    ) == [(None, None, True)]


def test_only_held_out_metrics_tell_quality_and_accuracy_leads():
    found = [
        series("val_loss", higher_is_better=False),
        series("val_accuracy"),
        series("train_accuracy", split="train"),
        series("f1", role=None, split=None),
        series("loss", role=None, split=None, higher_is_better=False),
        series("top1", role="val_top5_accuracy", is_mislabelled=True),
    ]
    summaries = [{"series_id": one["series_id"], "best_value": 0.5} for one in found]

    assert model_rows("run_quality", "metric, is_main", dim_run=[RUN], dim_series=found, metric_summary=summaries) == [
        ("f1", False),
        ("val_accuracy", True),
        ("val_loss", False),
    ]


@pytest.mark.parametrize(
    ("headline", "traits", "rival"),
    [
        ("train_mean_reward", {"split": "train"}, "episode_rew_x"),
        ("eer", {"split": None, "higher_is_better": False}, "acc"),
        ("val_coco_ap", {}, "val_auc"),
    ],
)
def test_a_tasks_own_score_beats_its_parts_and_stand_ins(headline, traits, rival):
    found = [
        series(headline, role=None) | {"higher_is_better": True} | traits,
        series(rival, role=None) | {"higher_is_better": True, "split": None},
    ]
    summaries = [{"series_id": one["series_id"], "best_value": 0.5} for one in found]
    rows = model_rows("run_quality", "metric, is_main", dim_run=[RUN], dim_series=found, metric_summary=summaries)

    assert dict(rows) == {headline: True, rival: False}


def test_the_headline_is_the_tasks_own_metric_and_never_a_batch():
    def run(name, *metrics, **more):
        return [series(metric, series_id=name + metric, run_id=name, role=None, **more) for metric in metrics]

    found = [
        *run("detector", "val_loss", "val_accuracy", "val_precision_b", "val_map50_b", "val_map50_95_b"),
        *run("segmenter", "val_accuracy", "val_miou", "val_dice_loss"),
        *run("regression", "val_loss", "val_mae"),
        *run("language", "val_loss", "val_perplexity", "val_dice_loss"),
        *run("batches", "loss", "acc", split=None, grain="step"),
        *run("agent", "loss", "rollout_ep_rew_mean", split=None, grain="step"),
        *run("sparse", "loss", "dice", split=None, grain="step"),
    ]
    found = [one | {"higher_is_better": "loss" not in one["metric"]} for one in found]
    summaries = [
        {"series_id": one["series_id"], "best_value": 0.5, "point_count": 89 if one["metric"] == "dice" else 100}
        for one in found
    ]
    runs = [RUN | {"run_id": run_id} for run_id in {one["run_id"] for one in found}]

    rows = model_rows(
        "run_quality", "run_id, metric, is_main", dim_run=runs, dim_series=found, metric_summary=summaries
    )

    assert {run_id: metric for run_id, metric, is_main in rows if is_main} == {
        "detector": "val_map50_95_b",
        "segmenter": "val_miou",
        "regression": "val_mae",
        "language": "val_loss",
        "agent": "rollout_ep_rew_mean",
        "sparse": "dice",
    }


def test_each_gain_is_priced_by_the_time_since_the_last():
    select = "value, cost_usd, marginal_cost_usd, marginal_usd_per_point, cost_after_usd"

    assert model_rows("cost_curve", select, through=["run_quality"], **curve((100, 0.5), (300, 0.7), (900, 0.72))) == [
        (0.5, 1.0, None, None, 9.0),
        (0.7, 3.0, 2.0, 0.1, 7.0),
        (0.72, 9.0, 6.0, 3.0, 1.0),
    ]


def targets_met(*targets, **tables):
    return model_rows(
        "time_to_target",
        "target, reached, seconds_to_target, cost_usd, cost_after_target_usd",
        user_targets=[{"folder": "/logs/", "metric": "val_accuracy"} | target for target in targets],
        int_run_profiles=[{"run_id": "a", "location": "/logs/a.txt", "experiment": "e"}],
        **curve((100, 0.5), (300, 0.93), (900, 0.95)) | tables,
    )


def test_a_target_of_93_and_of_0_93_are_one():
    assert targets_met({"value": 93}, {"value": 0.93}) == [(0.93, True, 300.0, 3.0, 7.0)]


def test_a_missed_target_keeps_its_row():
    assert targets_met({"value": 0.99, "metric": "acc"}) == [(0.99, False, None, None, None)]


def test_a_target_above_one_stays_as_it_is_for_a_loss():
    loss = series(role="val_loss", higher_is_better=False)

    assert targets_met({"value": 3}, dim_series=[loss]) == [(3.0, True, 100.0, 1.0, 9.0)]


def test_a_target_holds_only_in_its_folder_and_experiment():
    assert targets_met({"value": 0.5, "folder": "/other/"}, {"value": 0.5, "experiment": "other"}) == []


def frontier(results, higher_is_better=True, datasets=None):
    """`results` maps a run to its (best value, seconds, dollars)."""
    qualities = [
        {"run_id": run, "metric": "m", "higher_is_better": higher_is_better}
        | dict(zip(("best_value", "seconds_to_best", "cost_to_best_usd"), result, strict=True))
        for run, result in results.items()
    ]
    runs = [{"run_id": run, "experiment": "e", "dataset": (datasets or {}).get(run)} for run in results]
    rows = model_rows("cost_frontier", "run_id, basis, is_on_frontier", run_quality=qualities, dim_run=runs)
    return {basis for _, basis, _ in rows}, {run: is_on for run, _, is_on in rows}


def test_a_run_is_off_the_frontier_when_another_is_as_good_for_less():
    results = {
        "cheap": (0.8, 9, 1),
        "twin": (0.8, 9, 1),
        "dear": (0.8, 1, 2),
        "best": (0.9, 9, 5),
        "worse": (0.85, 1, 5),
    }

    assert frontier(results) == ({"cost"}, {"cheap": True, "twin": True, "dear": False, "best": True, "worse": False})


@settings(max_examples=10)
@given(st.lists(st.tuples(st.integers(0, 3), st.integers(1, 4)), min_size=2, max_size=8))
def test_the_frontier_agrees_with_comparing_every_pair(pairs):
    results = {str(n): (value, 1, cost) for n, (value, cost) in enumerate(pairs)}

    def is_beaten(value, cost):
        return any(other != (value, cost) and other[0] >= value and other[1] <= cost for other in pairs)

    assert frontier(results)[1] == {str(n): not is_beaten(*pair) for n, pair in enumerate(pairs)}


def test_a_lower_loss_is_the_better_one():
    assert frontier({"a": (0.2, 1, 1), "b": (0.3, 2, 2)}, higher_is_better=False)[1] == {"a": True, "b": False}


def test_runs_without_prices_are_compared_by_time():
    results = {"quick": (0.8, 10, None), "slow": (0.8, 20, 1), "untimed": (0.9, None, None)}

    assert frontier(results) == ({"time"}, {"quick": True, "slow": False, "untimed": None})


def test_runs_on_other_data_sets_are_not_compared():
    results = {"easy": (0.99, 1, 1), "hard": (0.7, 9, 9)}

    assert frontier(results, datasets={"easy": "mnist", "hard": "imagenet"})[1] == {"easy": True, "hard": True}
