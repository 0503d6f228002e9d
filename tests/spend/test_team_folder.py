"""One made-up team's folder, built once. Each subfolder is a case; an A100 costs $2 an hour and an H100 $4."""

from datetime import date, datetime

import pytest

from building import build, public_rows, query, write_files

HEADER = "JobID|JobIDRaw|JobName|User|Cluster|State|Start|End|Elapsed|AllocTRES\n"
EARLY_EXPORT = HEADER + (
    "48101|48101|resnet|user1|north|RUNNING|2026-03-31T20:00:00|Unknown|01:00:00|gres/gpu:a100=4,gres/gpu=4,node=1\n"
)
EXPORT = HEADER + (
    "48101|48101|resnet|user1|north|COMPLETED|2026-03-31T20:00:00|2026-04-01T04:00:00|08:00:00|gres/gpu:a100=4,gres/gpu=4,node=1\n"
    "48110|48110|pair|user1|north|COMPLETED|2026-04-02T00:00:00|2026-04-02T05:00:00|05:00:00|gres/gpu:a100=2,gres/gpu=2,node=1\n"
    "48120|48120|long|user2|north|TIMEOUT|2026-04-03T00:00:00|2026-04-03T02:00:00|02:00:00|gres/gpu:h100=1,gres/gpu=1,node=1\n"
    "48121|48121|long|user2|north|COMPLETED|2026-04-04T00:00:00|2026-04-04T03:00:00|03:00:00|gres/gpu:h100=1,gres/gpu=1,node=1\n"
    "48130|48130|quiet|user2|north|OUT_OF_MEMORY|2026-04-05T00:00:00|2026-04-05T01:00:00|01:00:00|gres/gpu=2,node=1\n"
    "48140|48140|twin|user1|north|COMPLETED|2026-04-06T00:00:00|2026-04-06T01:00:00|01:00:00|gres/gpu:a100=1,gres/gpu=1,node=1\n"
    "48140|48140|twin|user2|south|COMPLETED|2026-04-07T00:00:00|2026-04-07T01:00:00|01:00:00|gres/gpu:h100=1,gres/gpu=1,node=1\n"
    "48150|48150|cloud|user1|north|COMPLETED|2026-04-08T00:00:00|2026-04-08T01:00:00|01:00:00|gres/gpu:a100=1,gres/gpu=1,node=1\n"
    "48160|48160|trees|user2|north|COMPLETED|2026-04-09T00:00:00|2026-04-09T01:00:00|01:00:00|cpu=64,node=1\n"
    "48170_3|48174|sweep|user1|north|COMPLETED|2026-04-10T00:00:00|2026-04-10T01:00:00|01:00:00|gres/gpu:a100=1,gres/gpu=1,node=1\n"
    "48180|48180|new|user1|north|COMPLETED|2026-04-11T00:00:00|2026-04-11T01:00:00|01:00:00|gres/gpu:a100=1,gres/gpu=1,node=1\n"
    "48190|48190|cheap|user1|north|COMPLETED|2026-04-12T00:00:00|2026-04-12T01:00:00|01:00:00|gres/gpu:a100=2,gres/gpu=2,node=1\n"
    "48195|48195|named|user2|north|COMPLETED|2026-04-13T00:00:00|2026-04-13T01:00:00|01:00:00|gres/gpu:h100=2,gres/gpu=2,node=1\n"
    "50|50|other|user2|north|COMPLETED|2026-04-14T00:00:00|2026-04-14T09:00:00|09:00:00|gres/gpu:a100=1,gres/gpu=1,node=1\n"
)
SETTINGS = """
[defaults]
accelerator = "a100"

[[price]]
accelerator = "a100"
usd_per_accelerator_hour = 2.0

[[price]]
accelerator = "h100"
usd_per_accelerator_hour = 4.0
"""


def history(first_loss, epoch_seconds=None, epochs=range(1, 5), prefix=""):
    time = f" time: {epoch_seconds}s" if epoch_seconds else ""
    return "".join(f"{prefix.format(n)}Epoch {n} train_loss: {first_loss / n:.4f} val_loss: {first_loss / n**0.5:.4f}{time}\n" for n in epochs)  # fmt: skip


LOGS = {
    "trainhouse.toml": SETTINGS,
    "runs.csv": "match,job_id,owner\nby_hand/*,48195,user3\n",
    "alone/slurm-48101.out": history(2.01, 7000),
    "shared/48110/short.log": history(2.12, 900),
    "shared/48110/long.log": history(2.23, 2700),
    "resumed/slurm-48120.out": history(2.34, 1700),
    "resumed/slurm-48121.out": "Resuming from checkpoint last.pt\n" + history(2.34, 1700, range(5, 9)),
    "clockless/quiet-48130.out": history(2.45),
    "ambiguous/slurm-48140.out": history(2.56, 800),
    "settled/slurm-48140.out": history(2.67, 810),
    "settled/trainhouse.toml": '[[run]]\ncluster = "south"\n',
    "billed/48150.err": history(2.78, 820),
    "cpu/slurm-48160.out": history(2.89, 830),
    "array/train.log": "SLURM_JOB_ID=48174\n" + history(2.91, 840),
    "unexported/slurm-48170_5.out": history(3.46, 900),
    "old/slurm-48180.out": history(3.02, 900, prefix="2024-01-05 1{}:00:00 "),
    "discount/slurm-48190.out": history(3.13, 850),
    "discount/trainhouse.toml": "[[price]]\nusd_per_accelerator_hour = 0.5\n",
    "by_hand/train.log": history(3.24, 860),
    "no_job/resnet-50.log": history(3.35, 900),
}
EXPORTS = {"accounting/sacct.txt": EXPORT, "accounting/bill.csv": "job_id,cost_usd\n48150,7.25\n48140,3.00\n"}
RUNS_IN = "select run_id from bridge_run_source join dim_source using (source_id) where starts_with(path, ? || '/')"


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    """Built twice, as under cron: the export that showed a job running is overwritten."""
    folder = tmp_path_factory.mktemp("team")
    build(write_files(folder / "logs", LOGS | {"accounting/sacct.txt": EARLY_EXPORT}), folder / "warehouse")
    build(write_files(folder / "logs", EXPORTS), folder / "warehouse")
    return folder / "warehouse"


def of(warehouse, case, columns, table="dim_run"):
    return query(warehouse, f"select {columns} from {table} where run_id in ({RUNS_IN}) order by all", case)


def test_a_job_gives_its_run_owner_date_hardware_and_cost_but_not_its_clock(team):
    columns = "owner, cluster, started_at, started_at_basis, accelerator, accelerator_count, status"

    assert of(team, "alone", columns) == [("user1", "north", datetime(2026, 3, 31, 20), "job", "A100", 4, "finished")]
    assert of(team, "alone", "wall_seconds, accelerator_hours, usd_per_hour, cost_usd") == [(28000, 32, 8, 64)]


def test_spend_is_split_at_midnight(team):
    assert of(team, "alone", "day, cost_usd", "fact_spend") == [(date(2026, 3, 31), 32), (date(2026, 4, 1), 32)]


def test_runs_in_one_job_share_it_by_their_time(team):
    assert of(team, "shared", "wall_seconds, accelerator_hours, usd_per_hour, cost_usd") == [
        (3600, 2.5, 4, 5),
        (10800, 7.5, 4, 15),
    ]


def test_a_run_over_two_jobs_costs_both(team):
    assert of(team, "resumed", "attempt, job_id", "fact_attempt") == [(1, "48120"), (2, "48121")]
    assert of(team, "resumed", "accelerator, status, cost_usd") == [("H100", "finished", 20)]


def test_a_log_without_a_clock_takes_time_and_outcome_from_its_job(team):
    assert of(team, "clockless", "wall_seconds, time_coverage, status, cost_usd") == [(3600, "whole", "failed", 4)]


def test_an_id_that_fits_two_jobs_gives_a_finding_and_no_cost(team):
    assert of(team, "ambiguous", "owner, cost_usd, missing_reason") == [
        (None, None, "Several jobs have its id. Set cluster, started_at or job_id in [[run]].")
    ]
    assert of(team, "ambiguous", "kind, message", "finding") == [
        (
            "ambiguous_job",
            "The id 48140 fits 2 jobs, so the run is joined to none: 48140 on north of 2026-04-06 "
            "(accounting/sacct.txt:7), 48140 on south of 2026-04-07 (accounting/sacct.txt:8).",
        )
    ]


def test_naming_the_cluster_settles_which_job_it_was(team):
    assert of(team, "settled", "owner, cost_usd") == [("user2", 4)]


def test_a_bill_beats_the_price_of_a_job_that_sacct_also_lists(team):
    assert of(team, "billed", "price_basis, accelerator_hours, cost_usd") == [("billed", 1, 7.25)]


def test_a_row_of_a_bill_that_fits_two_jobs_is_named_and_not_counted(team):
    assert query(team, "select path, source_line from finding join dim_source using (source_id) where run_id is null") == [("accounting/bill.csv", 3)]  # fmt: skip
    assert query(team, "select cost_usd from fact_job where job_id = '48140' order by all") == [(2,), (4,)]


def test_a_job_without_gpus_is_not_given_the_default_accelerator(team):
    assert of(team, "cpu", "accelerator, accelerator_count, accelerator_hours, cost_usd") == [(None, 0, 0, None)]


def test_an_array_task_is_found_by_the_raw_id_that_its_log_prints(team):
    assert of(team, "array", "job_id", "fact_attempt") == [("48170_3",)]


def test_a_task_that_no_export_lists_is_not_joined_to_another_of_its_array(team):
    assert of(team, "unexported", "job_count, cost_usd") == [(0, 2)]
    assert of(team, "unexported", "job_id", "fact_attempt") == [("48170_5",)]


def test_a_log_from_another_year_is_not_joined_to_the_job_that_reuses_its_id(team):
    assert of(team, "old", "job_count, year(started_at)") == [(0, 2024)]
    assert ("job_mismatch",) in of(team, "old", "kind", "finding")


def test_a_price_beside_the_log_holds_for_its_job(team):
    assert of(team, "discount", "cost_usd") == [(1,)]


def test_runs_csv_joins_a_run_to_its_job(team):
    assert of(team, "by_hand", "job_id, owner, cost_usd", "fact_spend") == [("48195", "user3", 8)]


def test_a_small_number_in_a_name_is_not_taken_for_a_job_id(team):
    assert of(team, "no_job", "day, job_id, cost_usd", "fact_spend") == [(None, None, 2)]


def test_a_job_with_no_log_still_counts(team):
    assert query(team, "select run_id, owner, cost_usd from fact_spend where job_id = '50'") == [(None, "user2", 18)]


def test_a_fresh_build_gives_the_same_spend(team, tmp_path):
    build(team.parent / "logs", tmp_path)

    fresh, grown = public_rows(tmp_path), public_rows(team)
    for table in ("fact_spend", "bridge_run_job", "dim_run"):
        assert fresh[table] == grown[table]
