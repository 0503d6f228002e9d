from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotated import STEPS, annotated, facts_of
from samples import read_text
from trainhouse.formats.evidence.messages import MESSAGES
from trainhouse.formats.evidence.statements import STATEMENTS

SMI_GPU = "|   {0}  NVIDIA H100 80GB HBM3      On  | 00000000:6{0}:00.0 Off |     0 |\n| N/A  30C  P0  113W / 700W |  {1}MiB / 81559MiB |  5%  Default |\n"
SMI_PROCESS = "|    {}   N/A  N/A     {}      C   /usr/bin/python3       5776MiB |\n"
SMI = "| NVIDIA-SMI 535.129.03   Driver Version: 535.129.03 |\n" + SMI_GPU.format(0, 5789) + SMI_GPU.format(1, 5789)
SOURCE = (
    "import torch\ndef main():\n    world_size = 64  # NVIDIA A100 GPUs\nclass Model:\n    dist.init_process_group()\n"
    + "=" * 40
)

SAMPLES = [(entry.figure, line, value) for entry in STATEMENTS for line, value in entry.samples.items()]
OWN_WORDS = [
    ("Training logs for 2 machines - p3.8xlarge.", {"accelerator": "V100-SXM2-16GB", "accelerator_count": 8, "node_count": 2, "instance_type": "p3.8xlarge"}),
    ("lr = 0.1\nmomentum = 0.9\ngpu_ids = range(0, 4)", {"devices_seen": 4}),
    ("Device : A100-SXM4-40GB", {"accelerator": "A100-SXM4-40GB"}),
    ("Using GPU: NVIDIA GeForce GTX 1080 Ti", {"accelerator": "GTX 1080 Ti"}),
    ("Using device: cuda (NVIDIA GeForce RTX 4090)", {"accelerator": "RTX 4090"}),
    ("GPU: NVIDIA L4 | Peak FLOPS (BF16): 1.2e+14", {"accelerator": "L4"}),
    ("GPU: GRID V100D-16Q", {"accelerator": "GRID V100D-16Q"}),
    ("GPU 0: NVIDIA A30 (UUID: GPU-1)\n  MIG 1g.6gb  Device  0: (UUID: MIG-2)", {"accelerator": "NVIDIA A30 MIG", "devices_listed": 1}),
    (SMI.replace("H100 80GB HBM3", "GeForce RTX 4060 ..."), {"accelerator": "NVIDIA GeForce RTX 4060 ...", "devices_listed": 2}),
]  # fmt: skip


@pytest.mark.parametrize(("figure", "line", "value"), SAMPLES)
def test_each_listed_statement_reads_its_samples(figure, line, value):
    assert facts_of(line).get(figure) == value


@pytest.mark.parametrize(("head", "facts"), OWN_WORDS)
def test_a_scripts_own_words_name_its_machine(head, facts):
    assert facts_of(head) == facts


def test_each_candidate_is_kept_with_its_line():
    (segment,) = annotated(f"Loading\nworld_size: 8\nUsing 4 GPUs\nlr: 0.1\nepochs: 3\nfp16: True\n{STEPS}")

    assert sorted((one.line, one.figure, one.value, one.is_inferred) for one in segment.facts.evidence) == [
        (2, "world_size", 8, False),
        (3, "accelerator_count", 4, True),
        (6, "precision", "fp16", True),
    ]


@pytest.mark.parametrize(
    ("line", "moment"),
    [
        ("START TIME: Tue Aug 18 03:11:02 CEST 2026", "2026-08-18 03:11:02"),
        ("Tue 18 Aug 2026 03:11:02 PM UTC", "2026-08-18 15:11:02"),
        ("Tue 18 Aug 03:11:02 BST 2026", "2026-08-18 03:11:02"),
        ("==== Loss (Tue Aug 18 03:11:02 2026) ====", "2026-08-18 03:11:02"),
        ("Job started on 18/08/2026 03:11", "2026-08-18 03:11:00"),
        ("Started: 03.08.2026 03:11:02", "2026-08-03 03:11:02"),
        ("Job finished at 2026-08-18 03:11:02", "2026-08-18 03:11:02"),
        ("Date: August 18, 2026", "2026-08-18 00:00:00"),
        ("wandb: Run data is saved locally in /a/wandb/run-20260818_031102-abc", "2026-08-18 03:11:02"),
        ("Logging to out/2026_08_18_03_11_wide", "2026-08-18 03:11:00"),
        ("Loading out/20260818-031102/last.pt", "None"),
        ("Timestamp: 20260818_031102", "2026-08-18 03:11:02"),
        ("2026-08-18-03-11-02", "2026-08-18 03:11:02"),
        ("2026年 08月 18日 星期二 03:11:02 CST", "2026-08-18 03:11:02"),
        ("Training log - 2026-08-18 03:11:02", "2026-08-18 03:11:02"),
        ("Starting from out/20260818-031102", "None"),
        ("Namespace(lr=0.1, seed=1, log_file='out/a-Aug-18-2026_03-11-02.txt')", "2026-08-18 03:11:02"),
        ("Fitter: wide | 2026-08-18_03-11-02 | cuda", "2026-08-18 03:11:02"),
        ("Last login: Tue Aug 18 03:11:02 2026", "None"),
        ("Job started on 03/08/2026 03:11", "None"),
        ("start_date: 2021-01-01 00:00:00", "None"),
        ("Data up to 2021-01-01", "None"),
    ],
)
def test_a_date_counts_when_it_is_the_present_and_can_be_read_one_way(line, moment):
    assert str(facts_of(line).get("dated_at")) == moment


@pytest.mark.parametrize(
    "head",
    [
        "dtype: float64",
        "Mixed precision (FP16): False",
        "Rank-1: 69.8%\nlora rank: 8",
        "[rank 0] ready",
        "Using 4 GPUs per node",
        "Device: cpu\nGPU 0: Tesla T4",
        "FlashAttention only supports NVIDIA A100 GPUs or newer",
        "output device: /runs/a100/latest",
        "Number of trainable parameters = 4,194",
        "Number of parameters: 11.17",
        "Number of parameters: 5000\nNumber of parameters: 7000",
        "Built on Tue Aug 15 22:02:13 PDT 2023",
        SOURCE,
    ],
)
def test_what_is_doubtful_or_about_something_else_gives_no_fact(head):
    assert facts_of(head) == {}


def test_gpus_that_other_jobs_may_hold_are_only_listed():
    head = SMI + SMI_PROCESS.format(0, 812) + SMI_PROCESS.format(1, 40107)

    assert facts_of(head) == {"accelerator": "H100-SXM5-80GB", "devices_listed": 2}


@pytest.mark.parametrize("head", [SMI + SMI_PROCESS.format(0, 812) + SMI_PROCESS.format(1, 813), f"{SOURCE}\n{SMI}"])
def test_gpus_that_one_launch_holds_are_counted(head):
    assert facts_of(head) == {"accelerator": "H100-SXM5-80GB", "devices_listed": 2, "devices_seen": 2}


@pytest.mark.parametrize(("world_size", "accelerator"), [(16, "A100"), (4, None)])
def test_a_runs_name_gives_the_accelerator_only_when_its_count_is_the_world_size(world_size, accelerator):
    (segment,) = annotated(f"Namespace(run_name='base-2x8xA100', lr=0.1, seed=1)\n{STEPS}", world_size=world_size)

    assert segment.facts.accelerator == accelerator


@pytest.mark.parametrize(
    ("head", "accelerator"),
    [
        ("Job was executed on host(s) <n1>, in queue <gpua100>, as user <u>", "A100"),
        ("Partition: gpu-l40s-long", "L40S"),
        ("Partition: v100,a100", None),
        ("Partition: p4", None),
        ("Partition: gpu", None),
        ("Partition: a100\nDevice: cpu", None),
        ("Partition: a100\nGPU: Tesla T4", "T4"),
    ],
)
def test_a_queue_names_the_accelerator_when_nothing_else_does(head, accelerator):
    assert facts_of(head).get("accelerator") == accelerator


def test_a_job_report_below_the_output_says_what_was_requested():
    (segment,) = annotated(f'{STEPS}Job was executed on host(s) <n1>, in queue <gpuh100>\n#BSUB -gpu "num=2"\n')

    assert (segment.facts.accelerator, segment.facts.devices_listed) == ("H100", 2)


def test_later_runs_of_one_program_keep_its_machine():
    assert [segment.facts.accelerator for segment in annotated(f"Device: Tesla T4\n{STEPS}{STEPS}")] == ["T4", "T4"]


@pytest.mark.parametrize(
    "dump",
    [
        "Namespace(batch_size=32, lr=0.1, name='a, b', steps=[3, 6])",
        "args: {'batch_size': 32, 'lr': 0.1, 'name': 'a, b', 'steps': [3, 6]}",
        "  batch_size ...... 32\n  lr .............. 0.1\n  name ............ a, b\n  steps ........... [3, 6]",
        "  batch_size .. 32.......updated\n  lr .... 0.1......default\n  name ... a, b...default\n  steps ... [3, 6]...default",
        "batch_size: 32\nlr: 0.1\nname: a, b\nsteps: [3, 6]",
        "TrainConfig(\n    batch_size=32,\n    lr=0.1,\n    name='a, b',\n    steps=[3, 6],\n)",
        "{'batch_size': 32,\n 'lr': 0.1,\n 'name': 'a, b',\n 'steps': [3, 6]}",
        "+---+---+\n| batch_size | 32 |\n| lr | 0.1 |\n+---+---+\n| name | a, b |\n| steps | [3, 6] |\n+---+---+",
        "│ batch_size │ 32 │\n│ lr │ 0.1 │\n│ name │ a, b │\n│ steps │ [3, 6] │",
        "DATA:\n  batch_size: 32\n  name: a, b\nSOLVER:\n  lr: 0.1\n  steps: [3, 6]",
    ],
)
def test_each_way_of_printing_arguments_gives_the_same_parameters(dump):
    (segment,) = annotated(f"{dump}\n{STEPS}")

    assert segment.parameters == {"batch_size": "32", "lr": "0.1", "name": "a, b", "steps": "[3, 6]"}


def test_a_name_with_two_values_is_told_apart_by_its_heading():
    (segment,) = annotated(f"train:\n  size: 32\n  lr: 0.1\n  seed: 1\ntest:\n  size: 8\n{STEPS}")

    assert segment.parameters == {"train.size": "32", "lr": "0.1", "seed": "1", "test.size": "8"}


def test_a_bracket_that_never_closes_hides_no_later_arguments():
    (segment,) = annotated(f"{{'a': 1,\nLoading the data\nNamespace(batch_size=32, lr=0.1)\n{STEPS}")

    assert segment.parameters == {"batch_size": "32", "lr": "0.1"}


def test_source_lines_quoted_under_warnings_do_not_hide_the_arguments():
    warning = "layers.py:250: FutureWarning: deprecated\n  def forward(ctx):\n"

    assert annotated(f"{warning * 3}Namespace(batch_size=32, lr=0.1)\n{STEPS}")[0].parameters == {
        "batch_size": "32",
        "lr": "0.1",
    }


def test_the_settings_of_a_relaunch_beat_those_of_the_start_that_crashed():
    oom = "RuntimeError: CUDA out of memory. Tried to allocate 2.00 GiB\n"

    (segment,) = annotated(f"Namespace(batch_size=64, epochs=9)\n{oom}Namespace(batch_size=32, epochs=5)\n{STEPS}")

    assert (segment.parameters["batch_size"], segment.facts.planned_epochs) == ("32", 5)


def test_a_resume_counts_only_when_the_counters_bear_it_out():
    message = "Resuming from checkpoint at step 100\n"

    assert [annotated(message + steps)[0].facts.resumed for steps in ("step 110 loss 1.0\n", STEPS)] == [True, None]


def spans(*lines):
    log = "".join(f"2026-03-01 {line}\n" for line in lines)
    return [(f"{t.facts.started_at:%H:%M}", f"{t.facts.ended_at:%H:%M}") for t in annotated(log)]


def test_a_launch_does_not_reach_into_the_tail_of_the_one_before():
    assert spans(
        "10:00:00 Loading the data set",
        "10:01:00 step 1 loss 2.0",
        "10:02:00 step 2 loss 1.5",
        "10:03:00 Saving the model",
        "10:08:00 Loading the data set",
        "10:09:00 step 1 loss 2.1",
        "10:10:00 step 2 loss 1.6",
    ) == [("10:00", "10:03"), ("10:08", "10:10")]


def test_a_launch_does_not_reach_across_an_idle_gap():
    assert spans(
        "06:00:00 Preparing the corpus",
        "10:00:00 Loading the data set",
        "10:01:00 step 1 loss 2.0",
        "10:02:00 step 2 loss 1.5",
        "18:00:00 Exporting the model",
    ) == [("10:00", "10:02")]


@pytest.mark.parametrize("wrong", range(3))
def test_a_wrongly_dated_line_is_neither_start_nor_end(wrong):
    days = ["1970-01-01" if index == wrong else "2026-03-01" for index in range(3)]
    lines = [f"{day} 10:0{index}:00 Loading part {index}\n" for index, day in enumerate(days)]

    (segment,) = annotated("".join(lines) + STEPS)

    assert segment.facts.started_at == datetime(2026, 3, 1, 10, 1 if wrong == 0 else 0)


def test_a_first_step_as_long_as_the_others_is_no_idle_gap():
    lines = ("06:00:00 Loading the data set", "08:00:00 step 1 loss 2.0", "10:00:00 step 2 loss 1.5")

    assert spans(*lines) == [("06:00", "10:00")]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(st.sampled_from([STEPS, SMI, *(line for _, line, _ in SAMPLES), *(m.sample for m in MESSAGES)])),
    st.sampled_from(["0", "9" * 30, "²", "1.5"]),
)
def test_in_any_mix_of_lines_a_launch_ends_at_most_once_and_after_its_points(lines, digits):
    damaged = [line if line == STEPS else line.replace("4", digits) for line in lines]

    for segment in annotated("\n".join([STEPS, *damaged, ""])):
        endings = [event.line for event in segment.events if event.ends_run_as]

        assert len(endings) <= 1
        assert all(line > segment.last_line for line in endings)


@pytest.mark.parametrize(
    ("above", "below", "seconds"),
    [
        ("Sun May 14 10:00:00 UTC 2023", "Sun May 14 11:30:00 UTC 2023", 5400),
        ("Job 41 started at 2023-05-14 23:00:00.25", "Job 41 finished at 2023-05-15 00:30:00.25", 5400),
        ("Job finished at 2023-05-14 10:00:00", "2023-05-14 11:30:00", None),
        ("2023-05-14 10:00:00", "Job started at 2023-05-14 11:30:00", None),
        ("Thu Feb 13 10:00:00 UTC 2025", "Thu Feb 13 11:30:00 UTC 2025", 5400),
        ("Start: 2025-03-30T01:50:00+01:00", "End: 2025-03-30T03:10:00+02:00", 1200),
        ("Start: Sun Mar 30 01:50:00 CET 2025", "End: Sun Mar 30 03:10:00 CEST 2025", None),
        ("Started at 2023-05-14 10:00:00", "Finished at 2023-05-13 10:00:00", None),
        ("", "Script done in 42.5s", 42.5),
        ("", "--- 42.5 seconds ---", 42.5),
        ("", "Conversion done in 42.5s", None),
        ("", "Total inference time: 42.5 s", None),
        ("", "Sample: the training took 2 days", None),
        ("", "90.1user 1.3system 1:30:00elapsed 168%CPU", 5400),
        ("Run time : 60 sec.\nRun time : 5400 sec.", "", None),
    ],
)
def test_the_text_around_a_launch_times_it(above, below, seconds):
    epochs = "".join(f"epoch {n} loss {1 / n:.3f}\n" for n in range(1, 9))

    (segment,) = read_text(f"{above}\n{epochs}{below}\n")[1].segments

    assert segment.facts.wall_seconds == seconds


@pytest.mark.parametrize(
    ("text", "facts"),
    [
        ("num_gpus: 4", {"devices_seen": 4}),
        ("gpu_ids: [0, 1]", {"devices_seen": 2}),
        ("nnodes: 2\nnproc_per_node: 4", {"devices_seen": 8, "node_count": 2}),
        ("num_gpus: 4\nnum_gpus: 2", {}),
        ("Using 1 GPU\nbatch size: 16\niter_size: 4", {"accelerator_count": 1, "device_batch_size": 64}),
        ("Note: tuned on 8 A100 GPUs", {}),
        ("amp_dtype: bfloat16", {}),
    ],
)
def test_a_setting_outside_any_list(text, facts):
    assert facts_of(text) == facts


@pytest.mark.parametrize(("last", "end"), [("Saved the model", datetime(2026, 3, 1, 12)), ("Loading the data", None)])
def test_a_dated_closing_line_ends_a_launch_whose_points_have_no_time(last, end):
    (segment,) = annotated(f"2026-03-01 10:00:00 Building the model\n{STEPS}2026-03-01 12:00:00 {last}\n")

    assert segment.facts.ended_at == end


@pytest.mark.parametrize(("batch_size", "count"), [(6, 4), (12, None)])
def test_listed_devices_count_when_the_global_batch_is_one_batch_on_each(batch_size, count):
    head = f"CUDA_VISIBLE_DEVICES=0,1,2,3\nGlobal batch size: 24\nNamespace(batch_size={batch_size}, lr=0.1)"

    assert facts_of(head).get("devices_seen") == count


def test_gpus_that_a_title_only_finds_are_not_counted():
    assert facts_of("Found 4 GPUs, first is a Tesla T4") == {"accelerator": "T4", "devices_listed": 4}


def test_the_batch_of_a_validation_section_is_not_the_trainings():
    section = "{}_dataloader = dict(\nbatch_size={},\nnum_workers=2,\ndrop_last=False,\nsizes=[\n(1, 2)])\n"

    assert (
        facts_of("world_size: 1\n" + section.format("train", 24) + section.format("val", 1))["device_batch_size"] == 24
    )


@pytest.mark.parametrize(
    ("unit", "size"), [("batch_type='sentence'", 512), ("batch_type='token'", None), ("max_tokens=900", None)]
)
def test_a_batch_of_tokens_is_no_batch_of_samples(unit, size):
    assert facts_of(f"Namespace(batch_size=512, lr=0.1, world_size=1, {unit})").get("device_batch_size") == size


def test_a_stated_global_batch_of_tokens_is_not_one_of_samples():
    assert "batch_size" not in facts_of(
        "Namespace(batch_size=512, lr=0.1, batch_type='token')\nEffective batch size: 512"
    )
