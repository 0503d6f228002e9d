import pytest

from samples import curve, read_text

SUMMARY = (
    "{'train_runtime': 50.0, 'train_samples_per_second': 64.0, 'train_steps_per_second': 8.0, 'train_loss': 2.0, "
    "'epoch': 2.0}\n"
)


def loss(epoch, value=2.0):
    return f"{{'loss': {value}, 'grad_norm': 1.5, 'learning_rate': 5e-05, 'epoch': {epoch}}}\n"


def bar(done, total=400):
    return f"\r {100 * done // total}%|██  | {done}/{total} [00:{done // 8:02d}<00:10,  8.00it/s]"


def segments(*parts):
    name, reading = read_text("".join(parts))
    assert name == "hf_console"
    return reading.segments


@pytest.mark.parametrize(
    "line",
    [
        "{'loss': 2.5, 'learning_rate': 5e-05, 'epoch': 0.5}",
        "{'loss': '2.5', 'learning_rate': '5e-05', 'epoch': '0.5'}",
        '06/07/2020 10:00:00 - INFO - transformers.trainer -   {"loss": 2.5, "learning_rate": 5e-05, "epoch": 0.5}',
        "{'loss': tensor(2.5000, device='cuda:0'), 'grad_norm': None, 'learning_rate': np.float64(5e-05), 'epoch': 0.5}",
        "saving...{'loss': 2.5, 'learning_rate': 5e-05, 'epoch': 0.5, 'eta': '3m 2s', 'shape': [2, 3]}",
    ],
)
def test_every_version_spells_the_same_record(line):
    (segment,) = segments(line, "\n")

    assert {c.label: (*c.values, *c.at.epochs) for c in segment.curves} == {
        "loss": (2.5, 0.5),
        "learning_rate": (5e-05, 0.5),
    }


def test_a_nested_metric_keeps_its_path():
    (segment,) = segments("{'eval_loss': 1.5, 'eval_f1': {'f1': 0.75}, 'eval_runtime': 2.0, 'epoch': 1.0}\n")

    assert [(c.label, *c.values) for c in segment.curves] == [
        ("eval_loss", 1.5),
        ("eval_f1/f1", 0.75),
        ("eval_runtime", 2),
    ]


@pytest.mark.parametrize("lag", [0, 1])
def test_steps_and_time_come_from_a_bar_that_keeps_pace(lag):
    (segment,) = segments(*(bar(step - lag) + loss(step / 200) for step in (50, 100, 150)))

    assert curve(segment, "loss").at.steps.tolist() == [50, 100, 150]
    assert curve(segment, "elapsed_time").values.tolist() == [6, 12, 18]
    assert (segment.facts.planned_steps, segment.facts.wall_seconds) == (400, 18)


def test_an_evaluation_bar_is_not_the_training_bar():
    evaluation = "{'eval_loss': 1.5, 'eval_runtime': 1.0, 'epoch': 0.5}\n"
    (segment,) = segments(bar(100), loss(0.5), bar(9, total=9), "\n", evaluation, bar(200), loss(1.0))

    assert curve(segment, "eval_loss").at.steps.tolist() == [100]


def test_a_bar_ahead_of_buffered_records_gives_no_steps():
    (segment,) = segments(bar(190), loss(0.25), loss(0.5), loss(0.75))

    assert curve(segment, "loss").at.steps is None
    assert segment.facts.wall_seconds is None


def test_buffered_records_get_their_steps_from_a_finished_run():
    (segment,) = segments(bar(400), *map(loss, (0.5, 1.0, 1.5, 2.0)), SUMMARY)

    assert curve(segment, "loss").at.steps.tolist() == [100, 200, 300, 400]
    assert (segment.facts.wall_seconds, segment.facts.batch_size, segment.facts.status) == (50, 8, "finished")


@pytest.mark.parametrize(("last", "steps"), [(2.5, [80, 160, 240, 320, 400]), (1.25, None)])
def test_a_run_that_ends_inside_an_epoch_gives_steps_if_its_rounding_allows(last, steps):
    losses = (loss(last * fifth / 5) for fifth in range(1, 6))

    (segment,) = segments(bar(400), *losses, SUMMARY.replace("'epoch': 2.0", f"'epoch': {last}"))

    found = curve(segment, "loss").at.steps
    assert (found if found is None else found.tolist()) == steps


def test_the_banner_gives_the_plan_and_the_steps():
    (segment,) = segments(
        "***** Running training *****\n  Num examples = 1,600\n  Num Epochs = 2\n",
        "  Total train batch size (w. parallel, distributed & accumulation) = 8\n  Total optimization steps = 400\n",
        loss(0.25),
        loss(0.5),
    )

    assert curve(segment, "loss").at.steps.tolist() == [50, 100]
    assert (segment.facts.train_samples, segment.facts.planned_epochs, segment.first_line) == (1600, 2, 1)


def test_the_closing_evaluation_is_not_a_point_of_the_curve():
    evaluation = "{'eval_loss': 1.5, 'eval_runtime': 1.0, 'epoch': 2.0}\n"
    (segment,) = segments(loss(2.0), evaluation, SUMMARY, "***** eval metrics *****\n  eval_loss     =     1.25\n")

    assert curve(segment, "eval_loss", grain="step").values.tolist() == [1.5]
    assert curve(segment, "eval_loss", grain="run").values.tolist() == [1.25]


def test_runs_in_one_file_are_parted_after_a_summary_or_where_the_epoch_goes_back():
    found = segments(loss(2.0, 1), SUMMARY, loss(2.0, 2), loss(0.5, 3))

    assert [curve(segment, "loss").values.tolist() for segment in found] == [[1], [2], [3]]


def test_what_a_script_prints_again_is_not_a_second_run():
    history = "{'loss': 2.0, 'learning_rate': 5e-05, 'epoch': 1.0, 'step': 200}"
    (segment,) = segments(
        loss(1.0), SUMMARY, f"TrainOutput(metrics={SUMMARY.strip()})\n{history}\n[{history}, {history}]\n"
    )

    assert curve(segment, "loss").values.tolist() == [2]


def test_two_machines_print_one_curve_but_a_stuck_run_keeps_its_repeats():
    (two_machines,) = segments(loss(0.1, 3), loss(0.1, 3), loss(0.2, 2), loss(0.2, 2))
    (stuck,) = segments(loss(0.1, 3), loss(0.1, 0), loss(0.1, 0))

    assert curve(two_machines, "loss").values.tolist() == [3, 2]
    assert curve(stuck, "loss").values.tolist() == [3, 0, 0]


def test_a_block_printed_twice_counts_once_but_a_resume_that_repeats_it_is_a_launch():
    records = [f"{bar(done)}\n{loss(done / 200, 500 - done)}" for done in range(50, 401, 50)]

    (doubled,) = segments(*records[:4], *records[2:], SUMMARY)
    resumed = segments(*records[:4], "Loading the checkpoint\n", *records[2:], SUMMARY)

    assert curve(doubled, "loss").at.steps.tolist() == [50, 100, 150, 200, 250, 300, 350, 400]
    assert len(resumed) == 2


def test_ms_swift_states_its_step_and_time():
    (segment,) = segments(loss("0.1, 'global_step/max_steps': '5/50', 'elapsed_time': '1h 2m 3s'"))

    clock = curve(segment, "elapsed_time")
    assert (*clock.values, *clock.at.steps, segment.facts.planned_steps) == (3723, 5, 50)


def test_a_cut_record_is_left_out():
    _, reading = read_text(loss(0.1, 3.5) + loss(0.2, 2.25)[:12])

    assert curve(reading.segments[0], "loss").values.tolist() == [3.5]
    assert reading.partial


def test_an_evaluation_before_the_banner_belongs_to_the_run():
    (segment,) = segments("{'eval_loss': 4.5, 'eval_runtime': 1.0}\n***** Running training *****\n", loss(0.5))

    assert curve(segment, "eval_loss").at.epochs.tolist() == [0]


def test_a_restart_within_one_rounded_epoch_shows_in_the_bar():
    found = segments(*(bar(step, total=90_000) + loss(0.0, value) for step, value in ((10, 4), (20, 3), (10, 5))))

    assert [curve(segment, "loss").values.tolist() for segment in found] == [[4, 3], [5]]


def test_machines_that_print_the_same_records_in_blocks_give_one_launch():
    blocks = [[loss(0.5, 3.0), loss(1.0, 2.5)], [loss(1.5, 2.0), SUMMARY]]

    (segment,) = segments(*(f"{host}: {line}" for block in blocks for host in ("host1", "host2") for line in block))

    assert curve(segment, "loss").at.lines.tolist() == [1, 2, 5]


def test_a_repeated_summary_with_another_machines_runtime_is_no_second_launch():
    (segment,) = segments(*[loss(1.0, 2.5)] * 2, *[loss(2.0)] * 2, SUMMARY, SUMMARY.replace("50.0", "50.9"))

    assert (curve(segment, "loss").values.tolist(), segment.facts.wall_seconds) == ([2.5, 2], 50)


def test_a_loss_logged_again_in_short_counts_once():
    short = "[INFO|2025-01-02 10:00:00] logging.py:157 >> {{'loss': {}, 'learning_rate': 5.0000e-05, 'epoch': {}}}\n"

    (segment,) = segments(short.format("2.5000", "0.50"), loss(0.5, 2.5), short.format("2.0000", "1.00"), loss(1.0))

    assert curve(segment, "loss").at.lines.tolist() == [2, 4]
