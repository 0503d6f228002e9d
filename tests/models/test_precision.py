from sql_rows import model_rows


def arm(name, precision, seconds_per_epoch=(), **more):
    return {"run_id": name, "precision": precision, "epoch_seconds": seconds_per_epoch, **more}


def study(*arms):
    shared = {"experiment": "e", "time_coverage": "whole", "logged_time_coverage": "whole"}
    keys = [{"run_id": one["run_id"]} for one in arms]
    return {
        "through": ["fact_precision_arm", "precision_comparison"],
        "dim_run": [
            shared | {"run_name": one["run_id"]} | {key: one[key] for key in one.keys() - {"epoch_seconds"}}
            for one in arms
        ],
        "fact_epoch": [
            {
                "run_id": one["run_id"],
                "epoch": n,
                "epoch_seconds": own,
                "elapsed_seconds": sum(one["epoch_seconds"][:n]),
            }
            for one in arms
            for n, own in enumerate(one["epoch_seconds"], 1)
        ],
        "int_run_work": keys,
        "throughput": keys,
    }


def rows(model, select, *arms, **tables):
    found = study(*arms) | tables
    return model_rows(model, select, **found | {"through": [name for name in found["through"] if name != model]})


def test_an_experiment_of_one_precision_has_no_arms():
    assert rows("fact_precision_arm", "run_id", arm("a", "bf16"), arm("b", "bf16")) == []


def test_arms_of_different_lengths_are_compared_at_their_last_common_epoch():
    full = arm("full", "fp32", [120, 80, 80, 80], usd_per_hour=1, peak_memory_bytes=800)
    half = arm("half", "fp16", [60, 40], usd_per_hour=3, peak_memory_bytes=600)

    assert rows("fact_precision_arm", "epochs_completed, seconds_per_epoch", full, half) == [(2, 50.0), (4, 90.0)]
    assert rows(
        "precision_comparison", "baseline_run_id, matched_epoch, slowdown, cost_ratio, memory_ratio", full, half
    ) == [("full", 2, 0.5, 1.5, 0.75)]


def test_an_arm_meets_the_baseline_of_its_own_model_and_seed():
    arms = [
        arm("a", "fp32", model="cnn", seed="1"),
        arm("b", "fp32", model="cnn", seed="2"),
        arm("c", "bf16", model="cnn", seed="2"),
        arm("d", "bf16", model="vit", seed="2"),
        arm("e", "fp8", model="vit", seed="1"),
    ]

    assert rows("precision_comparison", "run_id, baseline_run_id", *arms) == [("c", "b"), ("e", "d")]


LOSS = {"metric": "val_loss", "grain": "step"}
LOSS_SERIES = [LOSS | {"run_id": "b", "higher_is_better": False}]


def test_quality_is_read_at_the_matched_epoch():
    values = [
        LOSS | {"run_id": run, "epoch": n, "value": v} for run, n, v in [("a", 1, 0.5), ("a", 2, 0.1), ("b", 1, 0.7)]
    ]

    assert rows(
        "precision_quality",
        "baseline_value, value, improvement",
        arm("a", "fp32", [9, 9]),
        arm("b", "bf16", [5]),
        dim_series=LOSS_SERIES,
        int_epoch_values=values,
    ) == [(0.5, 0.7, -0.2)]


def test_arms_without_epochs_are_compared_whole_when_they_end_at_one_step():
    arms = arm("a", "bf16", last_step=500, wall_seconds=100), arm("b", "fp8", last_step=500, wall_seconds=80)
    summaries = [LOSS | {"run_id": "a", "last_value": 3.0}, LOSS | {"run_id": "b", "last_value": 3.25}]

    assert rows("precision_comparison", "matched_step, slowdown", *arms) == [(500, 0.8)]
    assert rows("precision_quality", "improvement", *arms, dim_series=LOSS_SERIES, metric_summary=summaries) == [
        (-0.25,)
    ]
