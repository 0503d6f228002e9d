import json

import numpy as np
import pytest

from samples import curve, read_text

RESULT = "/logs/v9.0/Acme/results/box8/resnet/result_0.txt"


def record(seconds, key, value=None, **metadata):
    body = {"time_ms": 1700000000000 + 1000 * seconds, "key": key, "value": value, "metadata": metadata}
    return f":::MLLOG {json.dumps(body)}\n"


def run(benchmark, *records, start=0, status="success"):
    opening = record(start, "submission_benchmark", benchmark) + record(start, "global_batch_size", 8)
    return opening + record(start + 5, "run_start") + "".join(records) + record(start + 65, "run_stop", status=status)


def segments(text):
    name, reading = read_text(text, RESULT)
    assert name == "mlperf"
    return reading.segments


@pytest.mark.parametrize(
    "text",
    [
        run("resnet", record(60, "eval_accuracy", 0.76, epoch_num=4)),
        ':::MLL 1700000005.000 run_start: {"value": null, "metadata": {}}\n'
        ':::MLL 1700000060.000 eval_accuracy: {"value": 0.76, "metadata": {"epoch_num": 4}}\n'
        ':::MLL 1700000065.000 run_stop: {"value": null, "metadata": {"status": "success"}}\n',
        ":::MLPv0.5.0 resnet 1700000005.0 (train.py:1) run_start\n"
        ':::MLPv0.5.0 resnet 1700000060.0 (train.py:2) eval_accuracy: {"epoch": 4, "value": 0.76}\n'
        ':::MLPv0.5.0 resnet 1700000065.0 (train.py:3) run_stop: {"success": true}\n',
    ],
    ids=["v0.7 on", "v0.6", "v0.5"],
)
def test_every_version_gives_the_same_run(text):
    (segment,) = segments(text)

    accuracy = curve(segment, "eval_accuracy")
    assert (accuracy.values.tolist(), accuracy.at.epochs.tolist(), segment.facts.wall_seconds) == ([0.76], [4], 60)
    assert {name: value for name, value in segment.parameters.items() if name.startswith("mlperf.")} == {
        "mlperf.round": "v9.0",
        "mlperf.submitter": "Acme",
        "mlperf.system": "box8",
        "mlperf.benchmark": "resnet",
        "mlperf.converged": "true",
    }


def test_a_language_models_accuracy_is_a_loss_and_its_samples_give_steps():
    (segment,) = segments(run("llama2_70b_lora", record(60, "eval_accuracy", 0.92, samples_count=80)))

    quality = curve(segment, "eval_accuracy")
    assert (quality.role, quality.mislabelled, quality.at.steps.tolist()) == ("val_loss", True, [10])
    assert [(finding.kind, finding.line) for finding in segment.findings] == [("label_mismatch", 4)]


def test_berts_epoch_number_counts_samples():
    (quality,) = segments(run("bert", record(60, "eval_accuracy", 0.72, epoch_num=1600)))[0].curves

    assert (quality.at.steps.tolist(), quality.at.epochs) == ([200], None)


def test_metrics_that_share_the_key_are_separate_curves():
    fid, clip = (record(60, "eval_accuracy", value, metric=name) for name, value in (("FID", 88), ("CLIP", 0.15)))

    (segment,) = segments(run("stable_diffusion", fid, clip))

    assert [(c.label, c.higher_is_better) for c in segment.curves] == [("FID", False), ("CLIP", True)]


def test_records_repeated_by_each_rank_count_once():
    lines = run("resnet", record(60, "eval_accuracy", 0.76, epoch_num=4)).splitlines(keepends=True)

    (segment,) = segments("".join(f"{rank}: {line}" for line in lines for rank in range(2)))

    assert segment.curves[0].values.tolist() == [0.76]


def test_runs_in_one_file_stay_apart_also_without_a_metric():
    found = segments(run("resnet", status="aborted") + run("resnet", start=100))

    assert [(t.facts.status, t.parameters["mlperf.converged"]) for t in found] == [
        ("failed", "false"),
        ("finished", "true"),
    ]


def test_a_log_cut_in_its_last_record_is_partial_and_has_not_converged():
    _, reading = read_text(run("resnet", record(60, "eval_accuracy", 0.76, epoch_num=4))[:-10], RESULT)

    (segment,) = reading.segments
    assert (reading.partial, segment.facts.wall_seconds, segment.parameters["mlperf.converged"]) == (
        True,
        None,
        "false",
    )


def test_a_system_file_describes_the_results_that_bear_its_name():
    system = (
        '{"system_name": "Box", "number_of_nodes": "2", "accelerators_per_node": 4, "accelerator_model_name": "H100"}'
    )

    (sidecar,) = read_text(system, "/logs/Acme/systems/box8.json")[1].sidecars

    assert (sidecar.folder, sidecar.recursive, sidecar.facts.accelerator_count) == ("/logs/Acme/results/box8", True, 8)


@pytest.mark.parametrize(
    "scores", [[0.38, 0.34], {"BBOX": 0.38, "SEGM": 0.34}, {"accuracy": {"BBOX": 0.38, "SEGM": 0.34}}]
)
def test_mask_rcnn_has_two_scores_however_they_are_written(scores):
    (segment,) = segments(run("maskrcnn", record(60, "eval_accuracy", scores, epoch_num=0)))

    assert [(c.label, c.values[0], c.at.epochs[0]) for c in segment.curves] == [("BBOX", 0.38, 1), ("SEGM", 0.34, 1)]


def test_a_header_added_afterwards_with_no_time_is_read():
    header = ':::MLL 0.0 submission_benchmark: {"value": "gnmt", "metadata": {}}\n'

    (segment,) = segments(header + record(5, "run_start"))

    assert segment.parameters["mlperf.benchmark"] == "gnmt"


def test_points_before_the_start_or_after_the_stop_are_off_the_clock():
    (segment,) = segments(
        run("resnet", *(record(second, "tracked_stats", {"loss": 1 / second}) for second in (1, 30, 90)))
    )

    np.testing.assert_array_equal(curve(segment, "loss").at.timestamps, [np.nan, 1700000030, np.nan])


def test_outside_a_submission_the_platform_names_the_hardware():
    text = run("resnet", *[record(6, "cache_size", 1)] * 20, record(7, "submission_platform", "2xNVIDIA DGX H100"))

    (loose,) = read_text(text, "/logs/result_0.txt")[1].segments
    (submitted,) = segments(text)

    assert (loose.facts.accelerator, loose.facts.accelerator_count) == ("H100", 16)
    assert submitted.facts.accelerator is None


def test_a_time_in_front_of_the_records_does_not_hide_them():
    record = '2024-01-02 10:00:00 :::MLLOG {{"time_ms": {}, "key": "{}", "value": null, "metadata": {{}}}}\n'.format

    name, reading = read_text(record(1700000000000, "run_start") + record(1700000090000, "run_stop"))

    assert (name, reading.segments[0].facts.wall_seconds) == ("mlperf", 90)
