import pytest

from sql_rows import model_rows


def scores(*runs, benchmark="resnet", **parameters):
    """Each run is (minutes, converged), or (minutes, converged, round)."""
    dim_run = [
        {"run_id": str(n), "wall_seconds": 60.0 * run[0], "accelerator": "H100", "accelerator_count": 8}
        for n, run in enumerate(runs)
    ]
    run_parameter = [
        {"run_id": str(n), "name": f"mlperf.{name}", "value": str(value).lower()}
        for n, (_, *stated) in enumerate(runs)
        for name, value in {
            "benchmark": benchmark,
            **dict(zip(("converged", "round"), stated, strict=False)),
            **parameters,
        }.items()
    ]
    columns = "run_count, failed_count, score_minutes, missing_reason"
    return model_rows("mlperf_score", columns, dim_run=dim_run, run_parameter=run_parameter)


def converged(*minutes):
    return [(one, True) for one in minutes]


def test_the_fastest_and_the_slowest_are_dropped():
    assert scores(*converged(30, 1, 11, 10, 15)) == [(5, 0, 12, None)]


def test_a_failed_run_counts_as_the_slowest_whatever_its_clock_says():
    assert scores(*converged(1, 10, 11, 30), (2, False)) == [(5, 1, 17, None)]


def test_the_scaling_factor_multiplies_the_mean():
    assert scores(*converged(1, 10, 30), scaling_factor=1.5) == [(3, 0, 15, None)]


def test_unet3d_drops_four_at_each_end_and_may_fail_four_times():
    assert scores(*converged(1, 2, 3, 4, 10, 20), *[(5, False)] * 4, benchmark="unet3d") == [(10, 4, 15, None)]


def test_rounds_are_scored_apart():
    runs = [
        (minutes, True, round_)
        for round_, all_minutes in (("v1", (1, 2, 3)), ("v2", (4, 5, 6)))
        for minutes in all_minutes
    ]

    assert scores(*runs) == [(3, 0, 2, None), (3, 0, 5, None)]


@pytest.mark.parametrize(
    ("runs", "expected"),
    [
        (
            [*converged(1, 2, 3), (4, False), (5, False)],
            (5, 2, None, "2 runs did not converge, and the rules allow 1."),
        ),
        (converged(1, 2), (2, 0, None, "A score needs at least 3 runs. Add the other result files.")),
    ],
)
def test_without_a_score_the_row_stays_and_says_why(runs, expected):
    assert scores(*runs) == [expected]
