import gzip
import json
import struct

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from samples import SAMPLES, curve, read_text
from tracker_files import event_file, field, scalar, summary_event, tensor, tf_record, varint


def only_segment(content, location="/logs/run/events"):
    name, reading = read_text(content, location)
    assert name == "tensorboard"
    (segment,) = reading.segments
    return segment


def losses(count):
    return event_file(*((10 * step, {"loss": step}) for step in range(count)))


@settings(derandomize=True, deadline=None, max_examples=40)
@given(
    st.lists(
        st.tuples(st.sampled_from(["a", "train/loss", "train/loss2", "损失" * 30]), st.floats(width=32)), min_size=1
    )
)
def test_every_value_comes_back_under_its_tag(points):
    segment = only_segment(
        event_file(*((300 * (row + 1) ** 3, {tag: value}) for row, (tag, value) in enumerate(points)))
    )

    assert {c.label for c in segment.curves} == {tag for tag, _ in points}
    for found in segment.curves:
        rows = [row for row, (tag, _) in enumerate(points) if tag == found.label]
        np.testing.assert_array_equal(found.values, [points[row][1] for row in rows])
        assert found.at.steps.tolist() == [300 * (row + 1) ** 3 for row in rows]
        assert found.at.timestamps.tolist() == [1.7e9 + row + 1 for row in rows]


def test_tensors_of_one_number_are_scalars_and_larger_ones_are_not():
    values = [
        tensor("content", 1, 4, struct.pack("<f", 0.5)),
        tensor("double", 2, 4, struct.pack("<d", 0.1)),
        tensor("count", 9, 4, struct.pack("<q", 7)),
        tensor("listed", 1, 5, struct.pack("<f", 0.25)),
        tensor("int64", 9, 10, varint(300)),
        tensor("half", 19, 13, varint(0x3E00)),
        tensor("two integers", 3, 7, varint(1) + varint(2)),
        tensor("two floats", 1, 4, struct.pack("<2f", 1, 2)),
        tensor("text", 7, 8, b"four"),
    ]

    found = {c.label: c.values.tolist() for c in only_segment(summary_event(5, values)).curves}

    assert found == {"content": [0.5], "double": [0.1], "count": [7], "listed": [0.25], "int64": [300], "half": [1.5]}


@pytest.mark.parametrize("stored", [bytes, gzip.compress])
def test_records_larger_than_a_block_do_not_hide_the_scalars_around_them(stored):
    image = summary_event(5, [field(1, "image") + field(4, losses(2) + bytes(5_000_000))])

    _, reading = read_text(stored(losses(1) + image + summary_event(10, [scalar("loss", 1)])))

    assert (reading.segments[0].curves[0].values.tolist(), reading.partial) == ([0, 1], False)


@pytest.mark.parametrize("cut", [1, 4, 20, 35])
def test_a_cut_file_gives_its_whole_records(cut):
    _, reading = read_text(losses(3)[:-cut])

    assert (reading.segments[0].curves[0].values.tolist(), reading.partial) == ([0, 1], True)


def test_damage_to_any_byte_of_a_record_loses_that_record_alone():
    for offset in range(len(losses(2)), len(losses(3))):
        content = bytearray(losses(4))
        content[offset] ^= 0x40

        _, reading = read_text(bytes(content))

        assert (reading.segments[0].curves[0].values.tolist(), reading.partial) == ([0, 1, 3], True)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.binary(max_size=40))
def test_a_sound_record_with_a_malformed_message_is_no_error(garbage):
    content = losses(2) + tf_record(field(1, 1.7e9) + field(5, field(1, garbage)) + garbage)

    assert curve(only_segment(content), "loss").values.tolist() == [0, 1]


def test_a_data_set_in_the_same_framing_is_no_log():
    assert read_text(tf_record(field(1, field(1, "image")))) == (None, None)


def test_lightnings_placeholder_alone_is_no_run():
    assert read_text(event_file((0, {"hp_metric": -1})))[1].segments == []


@pytest.mark.parametrize(
    ("folder", "tag", "expected"),
    [
        ("run/validation", "loss", ("/logs/run", "loss", "validation")),
        ("run/eval_holdout", "loss", ("/logs/run", "loss", "validation")),
        ("run/Loss_val", "Loss", ("/logs/run", "Loss/val", "validation")),
        ("run/data_loss_head1", "data/loss", ("/logs/run", "data/loss/head1", "train")),
        ("run/loss/train", "loss", ("/logs/run", "loss/train", "train")),
        ("test", "train/loss", ("/logs/test", "train/loss", "train")),
        ("loss_sweep/seed1", "loss", ("/logs/loss_sweep/seed1", "loss", "train")),
    ],
)
def test_sub_folders_belong_to_their_run(folder, tag, expected):
    segment = only_segment(event_file((0, {tag: 2}), (10, {tag: 1})), f"/logs/{folder}/events")

    assert (segment.group, segment.curves[0].label, segment.curves[0].split) == expected


def test_the_hparams_plugin_gives_parameters_to_the_run_above():
    (path,) = (SAMPLES / "tensorboard/tensorboardx/logs/digits").glob("1*/events*")

    segment = only_segment(path.read_bytes(), f"/logs/digits/{path.parent.name}/events")

    assert segment.parameters == {"lr": "0.01", "epochs": "3", "optimizer": "sgd", "amp": "true"}
    assert (segment.group, segment.curves[0].grain) == ("/logs/digits", "run")


def test_keras_counts_epochs_from_zero_also_when_it_resumes():
    content = b"".join(summary_event(epoch, [tensor("epoch_loss", 1, 4, bytes(4))]) for epoch in (1, 2))

    loss = curve(only_segment(content, "/logs/run/train/events"), "epoch_loss")

    assert (loss.grain, loss.at.epochs.tolist(), loss.at.steps) == ("epoch", [2, 3], None)


@pytest.mark.parametrize(("first", "epochs"), [(0, [1, 2, 3]), (1, [1, 2, 3]), (3, [4, 5, 6])])
def test_a_counter_with_training_and_validation_at_every_count_is_the_epoch(first, epochs):
    segment = only_segment(event_file(*((first + n, {"Loss/train": 1, "Loss/val": 2}) for n in range(3))))

    assert [(c.grain, c.at.epochs.tolist()) for c in segment.curves] == [("epoch", epochs)] * 2


def test_a_counter_with_training_alone_stays_a_step():
    loss = curve(only_segment(event_file(*((step, {"loss": 1}) for step in range(3)))), "loss")

    assert (loss.grain, loss.at.steps.tolist(), loss.at.epochs) == ("step", [0, 1, 2], None)


def test_lightnings_epoch_tag_places_the_other_tags():
    content = event_file(
        (49, {"loss": 4, "epoch": 0}),
        (99, {"loss": 3, "val_loss": 3, "epoch": 0}),
        (149, {"loss": 2, "epoch": 1}),
        (199, {"loss": 1, "val_loss": 2, "epoch": 1}),
    )

    segment = only_segment(content)

    assert (curve(segment, "loss", grain="step").at.epochs.tolist()) == [0.5, 1, 1.5, 2]
    assert (curve(segment, "val_loss", grain="epoch").at.epochs.tolist()) == [1, 2]


def test_the_trainers_arguments_and_summary_are_not_points_of_its_curves():
    arguments = json.dumps({"num_train_epochs": 2, "bf16": True})
    content = summary_event(0, [tensor("args/text_summary", 7, 8, arguments)]) + event_file(
        (10, {"train/loss": 2, "train/learning_rate": 0.5, "train/epoch": 1}),
        (20, {"train/loss": 1, "train/learning_rate": 0.25, "train/epoch": 2}),
        (20, {"train/train_runtime": 40, "train/train_loss": 1.5, "train/epoch": 2}),
    )

    segment = only_segment(content)

    assert curve(segment, "train/loss").at.epochs.tolist() == [1, 2]
    assert curve(segment, "train/train_loss").grain == "run"
    assert (segment.facts.wall_seconds, segment.facts.precision, segment.facts.status) == (40, "bf16", "finished")


def test_the_file_of_a_resumed_trainer_counts_only_its_own_steps():
    losses = ((step, {"train/loss": 1, "train/learning_rate": 0.5, "train/epoch": step / 40}) for step in (70, 80))
    rates = {"train/train_samples_per_second": 32, "train/train_steps_per_second": 8}  # of all 80 steps

    segment = only_segment(event_file(*losses, (80, {"train/train_runtime": 10, **rates, "train/epoch": 2})))

    assert (segment.facts.steps_done, segment.facts.samples_done) == (20, 80)
    assert [finding.kind for finding in segment.findings] == ["reported_rate_wrong"]


def test_training_twice_with_one_writer_is_two_launches():
    _, reading = read_text(event_file(*((step, {"loss": 10 / step, "lr": 2}) for step in (10, 20, 30, 40, 50, 10, 20))))

    assert [curve(segment, "lr").at.steps.tolist() for segment in reading.segments] == [[10, 20, 30, 40, 50], [10, 20]]


def test_a_batch_index_that_starts_again_each_epoch_is_no_step_and_no_restart():
    epoch = [(0, {"loss": 2}), (5, {"loss": 1})]

    segment = only_segment(event_file(*epoch, (0, {"val_acc": 0.5}), *epoch, (1, {"val_acc": 0.75})))

    assert (curve(segment, "loss").values.tolist(), curve(segment, "loss").at.steps) == ([2, 1, 2, 1], None)


def test_a_launch_of_one_epoch_has_the_grain_of_the_launches_around_it():
    segment = only_segment(event_file((10, {"Loss/train": 1, "Loss/val": 2})))

    assert [(c.grain, c.at.epochs.tolist()) for c in segment.curves] == [("epoch", [11])] * 2


@pytest.mark.parametrize(
    "values", [{"eval/loss": 1, "eval/runtime": 2, "train/epoch": 3}, {"test_loss": 1, "test_acc": 0.5}]
)
def test_a_file_with_only_a_closing_evaluation_adds_no_point_to_a_curve(values):
    assert {(c.grain, c.at.timestamps) for c in only_segment(event_file((300, values))).curves} == {("run", None)}


def test_lightnings_evaluation_batches_are_no_series():
    trained = [(49 + 50 * n, {"train_loss": 2 / (n + 1)}) for n in range(4)]
    tested = [(n, {"test_acc_step": n / 8}) for n in range(5)]

    assert [one.label for one in only_segment(event_file(*trained, *tested)).curves] == ["train_loss"]


def test_a_tag_that_two_callers_count_differently_starts_no_launch():
    points = [(n, {"train/loss": 9 / n} | ({"critic_loss": n} if n % 5 == 0 else {})) for n in range(1, 31)]
    points[7:7], points[19:19] = [(1000, {"critic_loss": 0.5})], [(2000, {"critic_loss": 0.25})]

    assert len(curve(only_segment(event_file(*points)), "train/loss").values) == 30
