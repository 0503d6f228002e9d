from datetime import datetime

import pytest

from samples import read_text
from trainhouse.errors import RejectedFile


def jobs(text, *fields):
    name, reading = read_text(text)
    assert name == "job_table"
    return [tuple(getattr(job, field) for field in fields) for job in reading.jobs]


@pytest.mark.parametrize(
    "text",
    [
        "job_id,started_at,ended_at,billed_usd\nj1,2026-03-31T20:00:00,2026-03-31T22:00:00,1064.5\n",
        'Job Name,Start Time,Duration (min),Cost ($)\nj1,3/31/2026 8:00 PM,120,"$1,064.50"\nTotal,,120,"$1,064.50"\n',
        "Job;Start;Hours;Amount;Currency\nj1;31.03.2026 20:00;2;1.064,50;USD\n",
        "ResourceId,ChargePeriodStart,ChargePeriodEnd,BilledCost\nj1,2026-03-31T20:00:00Z,2026-03-31T22:00:00Z,1064.5\n",
        "JobID|Start|Elapsed|AllocTRES|Cost\nj1|2026-03-31T20:00:00|02:00:00|gres/gpu=8,node=1|1064.5\n",
    ],
)
def test_usual_header_spellings_give_the_same_job(text):
    assert jobs(text, "job_id", "started_at", "elapsed_seconds", "billed_usd") == [
        ("j1", datetime(2026, 3, 31, 20), 7200, 1064.5)
    ]


def test_another_scheduler_needs_no_dollars():
    text = "job id,user,start,walltime,gpu type,gpus\n17.pbs,user1,2026-03-01 10:00,26:00:00,A100,4\n"

    assert jobs(text, "owner", "elapsed_seconds", "accelerator", "accelerator_count", "billed_usd") == [
        ("user1", 93600, "A100", 4, None)
    ]


def test_line_items_of_one_job_add_their_dollars_but_not_their_hours():
    text = (
        "job_id,item,start,hours,cost\n"
        "j1,gpu,2026-03-01,2,10\nj1,disk,2026-03-01,2,1.5\nj1,credit,2026-03-01,,-4\nj1,gpu,2026-03-01,2,10\n"
        "j1,gpu,2026-03-02,1,5\n"
    )

    assert jobs(text, "elapsed_seconds", "billed_usd") == [(7200, 7.5), (3600, 5)]
    assert read_text(text)[1].message == "1 row(s) repeat another in every cell and were counted once."


@pytest.mark.parametrize(
    ("text", "message", "line"),
    [
        ("job_id,cost (EUR)\nj1,10\n", "another currency", 1),
        ("job_id,cost\nj1,$9\nj2,€10\n", "another currency", 3),
        ("job_id,cost,currency\nj1,10,GBP\n", "another currency", 2),
        ("job_id,start,cost\nj1,01/02/2026,10\n", "day or the month first", 2),
        ("job_id,duration,cost\nj1,90,10\n", "name its unit", 2),
    ],
)
def test_a_doubtful_bill_is_refused_with_its_line(text, message, line):
    with pytest.raises(RejectedFile, match=message) as refusal:
        read_text(text)

    assert refusal.value.line == line


def test_a_data_set_with_occupations_and_amounts_is_no_bill():
    assert read_text("age,job,amount\n31,baker,1200\n45,nurse,800\n") == (None, None)
