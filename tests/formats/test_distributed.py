from datetime import datetime

import pytest

from samples import SAMPLES, read_text

LOGS_PAGE = (SAMPLES.parents[1] / "raw" / "pretrain_12b" / "logs_page.txt").read_text("utf-8")
LISTING = (SAMPLES / "machine_listing" / "nvidia_smi" / "logs" / "gpus.txt").read_text("utf-8")
OOM = "RuntimeError: CUDA out of memory. Tried to allocate 2.00 GiB (GPU 0; 15.78 GiB total capacity)\n"


def test_a_pasted_logs_page_is_one_run_that_misses_workers():
    name, reading = read_text(LOGS_PAGE)

    (segment,) = reading.segments
    (wait,) = (event for event in segment.events if event.kind == "barrier_wait")
    assert (name, len(segment.events), segment.facts.world_size) == ("distributed_console", 8 + 7 + 1 + 2, 256)
    assert (wait.rank, wait.occurred_at) == (224, datetime(2023, 2, 24, 14, 40, 57))
    assert [finding.message for finding in segment.findings] == [
        "Only 252 of 256 workers reached the barrier; 4 did not."
    ]


def test_workers_that_arrive_late_are_not_missing():
    passed = "Rank 224: Completed store-based barrier for key:store_based_barrier_key:326 with 256 nodes.\n"

    assert read_text(LOGS_PAGE + passed)[1].segments[0].findings == []


def test_a_log_that_opens_with_its_incident_counts_each_rank_once():
    (segment,) = read_text((SAMPLES / "distributed_console/watchdog_then_cancelled/logs/slurm-4100.err").read_bytes())[
        1
    ].segments

    assert [(event.kind, event.rank, event.ends_run_as) for event in segment.events] == [
        ("nccl_timeout", 0, "failed"),
        ("nccl_timeout", 1, None),
        ("job_cancelled", None, None),
    ]
    assert segment.facts.job_id == "4100"


def test_the_time_of_a_closing_error_dates_the_run_but_is_no_clock():
    log = "[2026-03-01T10:00:00.019] error: *** JOB 41 ON host1 CANCELLED AT 2026-03-01T10:00:00 ***\n"

    facts = read_text(log)[1].segments[0].facts

    assert (facts.started_at, facts.ended_at, facts.dated_at.date()) == (None, None, datetime(2026, 3, 1).date())


@pytest.mark.parametrize(
    "text",
    [
        f"# Troubleshooting\n\nIf you see this, lower the batch size:\n\n    {OOM}",
        f"Known errors\n\n```\n{OOM}```\n",
        f'import torch\n\ndef a():\n    """\n    {OOM}    """\n\ndef b():\n    pass\n',
        f'INFO:     Started server process [7]\nINFO:     "POST /generate HTTP/1.1" 500\n{OOM}',
        'Traceback (most recent call last):\n  File "backup.py", line 3, in <module>\nKeyError: 3\n',
    ],
)
def test_documents_code_and_other_programs_that_mention_errors_are_no_runs(text):
    assert read_text(text) == (None, None)


def test_saved_nvidia_smi_output_names_the_accelerator_of_its_folder():
    (sidecar,) = read_text(LISTING, "/logs/run1/gpus.txt")[1].sidecars

    assert (sidecar.folder, sidecar.facts.model_dump(exclude_none=True)) == (
        "/logs/run1",
        {"accelerator": "A100-SXM4-80GB", "devices_listed": 2},
    )


def test_a_log_that_opens_with_nvidia_smi_output_is_a_run():
    name, reading = read_text(LISTING + OOM)

    assert (name, reading.segments[0].facts.accelerator) == ("distributed_console", "A100-SXM4-80GB")


def test_an_incident_deep_inside_other_output_is_found():
    noise = "".join(f"loading shard {number}\n" for number in range(5013))

    (segment,) = read_text(noise + OOM + noise)[1].segments

    assert [(event.kind, event.line) for event in segment.events] == [("out_of_memory", 5014)]


def test_a_jobs_stream_without_metrics_gives_its_facts_and_no_run():
    name, reading = read_text("2026-03-01 10:00:00 Using GPU: Tesla T4\n2026-03-01 10:00:05 Ready\n", "/logs/fit.out")

    (sidecar,) = reading.sidecars
    assert (name, reading.segments) == ("job_output", [])
    assert sidecar.facts.model_dump(exclude_none=True) == {"accelerator": "T4", "dated_at": datetime(2026, 3, 1, 10)}


def test_a_job_report_in_a_file_of_its_own_dates_the_start():
    report = "Resource Usage on 2026-03-02 01:00:00:\nWalltime requested: 06:00:00    Walltime Used: 02:00:00\n"

    facts = read_text(report, "/logs/fit.sh.o4100")[1].sidecars[0].facts

    assert (facts.dated_at, facts.wall_seconds) == (datetime(2026, 3, 1, 23), 7200)


@pytest.mark.parametrize(("script", "name"), [("run_inference", None), ("train_and_eval", "distributed_console")])
def test_a_crash_is_no_run_if_its_script_does_not_train(script, name):
    frames = f'  File "/a/{script}.py", line 9, in <module>\n  File "/a/torch/nn/module.py", line 5, in train\n'

    assert read_text(f"Traceback (most recent call last):\n{frames}ValueError: wrong shape\n")[0] == name


def test_a_list_of_words_is_no_run():
    assert read_text("".join(f"word{n}\n" for n in range(50)) + "OutOfMemoryError\nKilled\n") == (None, None)


@pytest.mark.parametrize(
    "line", ["Collecting wheel{}\n", "part{}.bin: 4%|█| 2.0G/50G [00:40<16:00, 50.0MB/s]\nnext: 0%|| [?B/s]\n"]
)
def test_a_cancelled_installation_or_upload_is_no_run(line):
    text = "".join(map(line.format, range(5))) + "*** JOB 4100 ON n1 CANCELLED AT 2026-03-01T10:00:00 ***\n"

    assert read_text(text) == (None, None)


def test_an_evaluation_that_runs_out_of_gpu_memory_is_a_failed_run():
    text = 'File "/a/evaluate.py", line 9, in <module>\nRuntimeError: CUDA out of memory. Tried to allocate 2.00 GiB\n'

    assert read_text(text)[0] == "distributed_console"
