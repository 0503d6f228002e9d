"""Every release must open tests/fixtures/lake_v1. Never write it anew: it stands for the lakes that users have.

It was built from /data/logs, with the writers in logs.py:
- resnet/history.csv, five one-minute epochs at lr 0.1, then overwritten by ten at lr 0.5; $12 an hour in the settings
- gpt/part3.log, part1.log and part2.log in that order, ten two-second steps each; part3 ends out of memory
- vit.csv, thirty one-minute epochs, with the tenth loss unreadable
- sacct.txt, one job of three hours on two A100s, at $2 an accelerator hour in the settings
- smoke.csv, forgotten
"""

import shutil

import pytest

from building import REPOSITORY, build, query
from logs import losses

OLD_RESNET, RESNET, GPT, VIT = "3dtgb488acq2", "nsswpd5m0kjc", "ts9db9104my2", "65tna3zb645p"


@pytest.fixture(scope="module")
def ask(tmp_path_factory):
    warehouse = tmp_path_factory.mktemp("version_1")
    shutil.copytree(REPOSITORY / "tests/fixtures/lake_v1", warehouse / "lake")
    build([], warehouse)
    return lambda sql: query(warehouse, sql)


def test_runs_keep_their_ids_and_points(ask):
    curves = ask(
        "select run_id, list(value order by sequence) from fact_metric where metric = 'train_loss' group by all"
    )

    assert dict(curves) == {
        OLD_RESNET: losses(1, 5),
        RESNET: losses(3, 10),
        GPT: losses(2, 30),
        VIT: losses(6, 30)[:9] + losses(6, 30)[10:],
    }
    assert ask("select old_run_id, run_id from run_alias") == [("vy3qmx0fn9e8", GPT)]


def test_times_settings_and_jobs_give_the_same_costs(ask):
    runs = ask("select run_id, wall_seconds, cost_usd from dim_run order by wall_seconds")

    assert runs == [(GPT, 60.0, None), (OLD_RESNET, 300.0, 1.0), (RESNET, 600.0, 2.0), (VIT, 1800.0, None)]
    assert ask("select job_id, accelerator_hours, cost_usd from fact_job") == [("7001", 6.0, 12.0)]


def test_parameters_events_findings_and_builds_are_all_there(ask):
    assert dict(ask("select run_id, value from run_parameter where name = 'lr'")) == {OLD_RESNET: "0.1", RESNET: "0.5"}
    assert ask("select run_id, kind, source_line from fact_event") == [(GPT, "out_of_memory", 11)]
    assert ask("select run_id, source_line from finding where kind = 'unreadable_value'") == [(VIT, 11)]
    assert ask("select count(*) from fact_build") == [(5,)]
