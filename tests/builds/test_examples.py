"""The answers that the README shows for raw/."""

from pathlib import Path

import pytest

from building import query


def one(warehouse, columns, table, name):
    (row,) = query(
        warehouse,
        f"select {columns} from {table} where run_id = (select run_id from dim_run where run_name like ?)",
        name,
    )
    return row


def test_the_cost_of_93_percent_top5(example_warehouse):
    # 0.512011628888889 h on eight machines at $24.48 an hour each.
    assert one(
        example_warehouse, "seconds_to_target, cost_usd", "cost_to_target('val_top5_accuracy', 0.93)", "imagenet%"
    ) == pytest.approx((1843.2419, 100.2724))


def test_a_header_that_names_the_wrong_column_is_reported_and_cannot_be_asked_for(example_warehouse):
    assert one(example_warehouse, "count(*)", "cost_to_target('top1Accuracy', 0.93)", "imagenet%") == (0,)
    assert one(example_warehouse, "bool_or(kind = 'label_mismatch')", "finding", "imagenet%") == (True,)


def test_the_true_rate_stands_beside_the_claimed_one(example_warehouse):
    assert one(
        example_warehouse, "samples_per_second, reported_samples_per_second", "throughput", "resnet18"
    ) == pytest.approx((18 * 128 / 15.5478, 166.712))


def test_total_flos_gives_no_mfu(example_warehouse):
    assert one(example_warehouse, "mfu", "throughput", "resnet18") == (None,)


def test_arms_are_compared_at_the_last_epoch_both_completed(example_warehouse):
    assert one(example_warehouse, "matched_epoch, round(slowdown, 2)", "precision_comparison", "%fp64") == (6, 15.53)


def test_a_run_with_no_clock_has_a_reason_instead_of_a_rate(example_warehouse):
    rate, reason = one(example_warehouse, "steps_per_second, missing_reason", "throughput", "finetune")

    assert rate is None
    assert "wall_seconds" in reason


def test_every_point_names_a_line_that_holds_it(example_warehouse):
    points = query(
        example_warehouse,
        "select root || '/' || path, source_line, label from fact_metric join dim_source using (source_id) join dim_series using (series_id) where format = 'hf_trainer_state'",
    )
    lines = {path: Path(path).read_text("utf-8").splitlines() for path, _, _ in points}

    assert len(points) > 100
    assert [point for point in points if point[2] not in lines[point[0]][point[1] - 1]] == []
