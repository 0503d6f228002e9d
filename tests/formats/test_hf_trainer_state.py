import json
import math

import pytest

from samples import curve, read_text
from trainhouse.formats.json_files.indented_records import read_indented_records


def read_state(history, max_steps=100, epochs=1, indent=2):
    state = {
        "global_step": history[-1]["step"],
        "log_history": history,
        "max_steps": max_steps,
        "num_train_epochs": epochs,
    }
    name, reading = read_text(json.dumps(state, indent=indent))
    assert name == "hf_trainer_state"
    return reading.segments


def losses(last_step, steps_per_epoch=100, loss=1.0):
    return [{"epoch": step / steps_per_epoch, "loss": loss, "step": step} for step in range(10, last_step + 1, 10)]


def summary(step, epoch, runtime, samples, steps, loss=1.0):
    """As the Trainer computes it from the samples and steps that it counts."""
    rates = {
        "train_samples_per_second": round(samples / runtime, 3),
        "train_steps_per_second": round(steps / runtime, 3),
    }
    return {"epoch": epoch, "step": step, "total_flos": 1e12, "train_loss": loss, "train_runtime": runtime, **rates}


def kinds(segment):
    return [finding.kind for finding in segment.findings]


def test_a_true_rate_raises_no_finding():
    (segment,) = read_state([*losses(100), summary(100, 1.0, 50.0, samples=3200, steps=100)])

    assert (segment.facts.samples_done, segment.facts.train_samples, segment.facts.batch_size) == (3200, 3200, 32)
    assert (segment.facts.status, segment.facts.wall_seconds, kinds(segment)) == ("finished", 50, [])


def test_an_early_stop_counts_only_the_samples_trained_on():
    (segment,) = read_state([*losses(200), summary(200, 2.0, 100.0, samples=16000, steps=500)], max_steps=500, epochs=5)

    assert (segment.facts.samples_done, segment.facts.reported_samples_per_second) == (6400, 160)
    assert kinds(segment) == ["reported_rate_wrong"]


def test_batches_that_fill_no_whole_step_are_not_counted():
    # 27 batches of 32 an epoch, four to a step: 18 steps cover 72 batches, not the 81 planned.
    (segment,) = read_state([summary(18, 72 / 27, 10.0, samples=3 * 864, steps=18)], max_steps=18, epochs=3)

    assert (segment.facts.samples_done, segment.facts.train_samples) == (pytest.approx(72 * 32), 864)


def test_a_plan_in_steps_counts_whole_batches():
    history = [*losses(250), summary(250, 2.5, 100.0, samples=250 * 8, steps=250)]

    (segment,) = read_state(history, max_steps=250, epochs=3)

    assert (segment.facts.samples_done, segment.facts.train_samples, kinds(segment)) == (2000, 800, [])


def test_a_resume_shows_in_the_closing_loss():
    # Resumed at step 60, the Trainer sums 40 losses of 1.0 and divides by 100.
    (segment,) = read_state([*losses(100), summary(100, 1.0, 20.0, samples=3200, steps=100, loss=0.4)])

    assert (segment.facts.clock_is_partial, segment.facts.steps_done, segment.facts.samples_done) == (True, 40, 1280)
    assert kinds(segment) == ["reported_rate_wrong"]


def test_recent_versions_count_only_the_last_session():
    (segment,) = read_state([*losses(100), summary(100, 1.0, 20.0, samples=1280, steps=40)])

    assert (segment.facts.clock_is_partial, segment.facts.samples_done, kinds(segment)) == (True, 1280, [])


def test_the_rate_of_early_2021_is_steps_and_gives_no_samples():
    closing = {"epoch": 1.0, "step": 100, "total_flos": 1e12, "train_runtime": 50.0, "train_samples_per_second": 2.0}

    (segment,) = read_state([*losses(100), closing])

    assert (segment.facts.samples_done, segment.facts.steps_done, kinds(segment)) == (
        None,
        100,
        ["reported_rate_wrong"],
    )


def test_the_summary_and_an_evaluation_after_it_are_not_points_of_a_curve():
    evaluation = {"epoch": 1.0, "eval_loss": 0.9, "step": 100}

    (segment,) = read_state(
        [*losses(100), evaluation, summary(100, 1.0, 50.0, 3200, 100), evaluation | {"eval_loss": 0.7}]
    )

    assert curve(segment, "eval_loss", grain="step").values.tolist() == [0.9]
    assert curve(segment, "eval_loss", grain="run").values.tolist() == [0.7]
    assert curve(segment, "train_loss").grain == "run"


def test_an_evaluation_on_the_training_set_is_not_the_summary():
    on_train = {"train_accuracy": 0.8, "train_loss": 0.5, "train_runtime": 3.0, "train_samples_per_second": 9.0}

    (segment,) = read_state([*losses(10), {"epoch": 0.1, "step": 10, **on_train}])

    assert (segment.facts.wall_seconds, curve(segment, "train_accuracy").grain) == (None, "step")


def test_a_runtime_in_every_record_is_the_clock():
    (segment,) = read_state([record | {"train_runtime": record["step"] / 2} for record in losses(30)])

    assert (curve(segment, "train_runtime").timer.kind, segment.facts.status) == ("cumulative", None)


def test_training_on_after_a_summary_is_a_second_launch():
    history = [*losses(20), summary(20, 0.2, 10.0, 640, 20), *losses(40)[2:]]

    assert [curve(segment, "loss").at.steps.tolist() for segment in read_state(history)] == [[10, 20], [30, 40]]


def test_a_step_that_goes_back_is_a_second_launch_also_with_no_summary():
    history = [*losses(30), *losses(40, loss=0.5)[1:]]

    assert [curve(one, "loss").at.epochs.tolist() for one in read_state(history)] == [[0.1, 0.2, 0.3], [0.2, 0.3, 0.4]]


def test_whole_epochs_are_completed_ones_and_a_last_evaluation_stays_on_its_curve():
    evaluations = [{"epoch": float(epoch), "eval_loss": 1 / (1 + epoch), "step": 8 * epoch} for epoch in range(4)]

    (segment,) = read_state([*evaluations[:2], {"epoch": 1.25, "loss": 2.0, "step": 10}, *evaluations[2:]])

    assert curve(segment, "eval_loss", grain="step").at.epochs.tolist() == [0, 1, 2, 3]


def test_a_data_set_without_a_length_has_no_epochs():
    (segment,) = read_state(losses(20), epochs=2**63 - 1)

    assert (segment.facts.planned_epochs, curve(segment, "loss").at.epochs) == (None, None)


def test_peak_memory_is_what_was_allocated():
    memory = {"memory/max_allocated (GiB)": 2.0, "memory/device_reserved (GiB)": 3.0}

    (segment,) = read_state([record | memory for record in losses(20)])

    assert segment.facts.peak_memory_bytes == 2 * 2**30


@pytest.mark.parametrize("odd_value", [0.5, math.nan, None, {"f1": 0.5}], ids=["flat", "nan", "null", "nested"])
def test_a_long_history_has_each_value_on_its_line(odd_value):
    history = [{"epoch": step / 5000, "loss": 1 / step, "step": step} for step in range(1, 5001)]
    history.insert(1, {"epoch": 0.0002, "eval_score": odd_value, "step": 1})
    state = {"global_step": 5000, "log_history": history, "max_steps": 5000}
    lines = json.dumps(state, indent=2).split("\n")

    loss = curve(read_text("\n".join(lines))[1].segments[0], "loss")

    assert loss.values.tolist() == [1 / step for step in range(1, 5001)]
    assert loss.at.steps.tolist() == list(range(1, 5001))
    assert loss.at.lines.tolist() == [number for number, line in enumerate(lines, 1) if '"loss"' in line]


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
def test_indented_records_are_read_without_the_json_parser(line_end):
    content = line_end.join(
        [b"[", b" {", b'  "a, b": 1,', b'  "c": 2', b" },", b" {", b'  "c": -Infinity', b" }", b"]"]
    )

    records = read_indented_records(content, content.index(b" {"), content.index(b"]"))

    assert {key: (c.rows.tolist(), c.values.tolist(), c.lines.tolist()) for key, c in records.columns.items()} == {
        "a, b": ([0], [1], [3]),
        "c": ([0, 1], [2, -math.inf], [4, 7]),
    }


def test_the_first_of_several_evaluation_sets_is_the_main_one():
    evaluations = [
        {"epoch": 0.1, f"eval_{name}_loss": 1.0, f"eval_{name}_runtime": 2.0, "step": 10} for name in ("wiki", "code")
    ]

    (segment,) = read_state([*losses(10), *evaluations])

    assert curve(segment, "eval_wiki_loss").priority > curve(segment, "eval_code_loss").priority


def test_the_last_checkpoint_is_finished_though_its_last_steps_are_not_logged():
    state = {"global_step": 24, "log_history": losses(20), "max_steps": 24}

    assert read_text(json.dumps(state))[1].segments[0].facts.status == "finished"


def test_each_summary_counts_the_samples_of_its_own_launch():
    first, second = summary(100, 1.0, 40.0, samples=800, steps=100), summary(200, 2.0, 50.0, 1600, 200, loss=0.5)

    segments = read_state([*losses(100), first, *losses(200)[10:], second], max_steps=200, epochs=2)

    assert [(t.facts.samples_done, t.facts.clock_is_partial) for t in segments] == [(800, None), (800, None)]
