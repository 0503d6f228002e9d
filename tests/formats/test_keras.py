import numpy as np
import pytest

from samples import curve, read_text

BAR2, BAR3 = "[==============================] -", "━" * 20


def epoch(number, planned, loss, total=100):
    return f"Epoch {number}/{planned}\n{total}/{total} {BAR2} 20s 200ms/step - loss: {loss:.4f} - val_loss: 0.9000\n"


def losses(text):
    return [list(curve(segment, "loss").values) for segment in read_text(text)[1].segments]


@pytest.mark.parametrize(
    ("line", "steps"),
    [
        (f"5000/5000 {BAR2} 12s - loss: 0.5000 - val_loss: 0.7500", None),
        ("12s - loss: 0.5000 - val_loss: 0.7500", None),
        (" - 12s - loss: 0.5000 - val_loss: 0.7500", None),
        (f"50/50 {BAR2} 12s 240ms/step - loss: 0.5000 - val_loss: 0.7500", [50]),
        ("50/50 - 12s - loss: 0.5000 - val_loss: 0.7500 - 12s/epoch - 240ms/step", [50]),
        (
            f"\x1b[1m50/50\x1b[0m \x1b[32m{BAR3}\x1b[0m \x1b[1m12s\x1b[0m 240ms/step - loss: 0.5000 - val_loss: 0.7500",
            [50],
        ),
        (f"50/50 {BAR3.encode().decode('cp437')} 12s 240ms/step - loss: 0.5000 - val_loss: 0.7500", [50]),
        ("50/50 - 12s - 240ms/step - loss: 5.0000e-01 - val_loss: 0.7500", [50]),
    ],
)
def test_every_version_and_verbosity_gives_the_same_epoch(line, steps):
    name, reading = read_text(f"Epoch 1/4\n{line}\n")
    (segment,) = reading.segments
    loss = curve(segment, "loss")

    assert name == "keras_console"
    assert [curve(segment, label).values[0] for label in ("loss", "val_loss", "epoch time")] == [0.5, 0.75, 12]
    assert (loss.at.steps if steps is None else list(loss.at.steps)) == steps
    assert segment.facts.planned_epochs == 4


def test_bar_that_counts_samples_gives_no_steps():
    text = "Train on 6000 samples, validate on 100 samples\n" + epoch(1, 2, 0.5, total=6000)
    (segment,) = read_text(text)[1].segments

    assert (curve(segment, "loss").at.steps, segment.facts.train_samples) == (None, 6000)


def test_bars_of_validation_and_evaluate_are_not_epochs():
    (segment,) = read_text(
        "Epoch 1/2\n"
        f"20/20 {BAR2} 1s 50ms/step - loss: 0.9000\n"
        f"80/80 {BAR2} 20s 250ms/step - loss: 0.6000 - val_loss: 0.9000\n"
        f"500/500 {BAR2} 25s 50ms/step - loss: 0.8000\n"
    )[1].segments

    assert list(curve(segment, "loss").values) == [0.6]
    assert list(curve(segment, "evaluate loss", grain="run").values) == [0.8]


def test_keras3_bar_drawn_full_twice_gives_its_second_drawing():
    text = f"Epoch 1/2\n30/30 {BAR3} 0s 400ms/step - loss: 0.7100\n30/30 {BAR3} 12s 400ms/step - loss: 0.7000\n"

    assert losses(text) == [[0.7]]


def test_log_that_ends_before_validation_has_no_last_epoch():
    text = (
        f"Epoch 1/2\n30/30 {BAR3} 12s 400ms/step - loss: 0.7000 - val_loss: 0.8000\n"
        f"Epoch 2/2\n30/30 {BAR3} 0s 400ms/step - loss: 0.6000\n"
    )

    assert losses(text) == [[0.7]]


def test_each_fit_is_a_launch():
    assert losses(epoch(1, 2, 0.9) + epoch(2, 2, 0.8) + epoch(1, 2, 0.7) + epoch(2, 2, 0.6)) == [[0.9, 0.8], [0.7, 0.6]]


def test_fine_tuning_from_an_initial_epoch_keeps_its_numbers():
    segments = read_text(epoch(1, 2, 0.9) + epoch(2, 2, 0.8) + epoch(3, 5, 0.7))[1].segments

    assert [list(curve(segment, "loss").at.epochs) for segment in segments] == [[1, 2], [3]]


@pytest.mark.parametrize("header", ["Epoch 1/1\n", ""])
def test_loop_around_fits_of_one_epoch_is_one_training(header):
    text = "".join(f"{header}9/9 {BAR2} 18s 2s/step - loss: {loss} - val_loss: 0.9\n" for loss in (0.8, 0.7, 0.6))
    (segment,) = read_text(text)[1].segments

    assert list(curve(segment, "loss").at.epochs) == [1, 2, 3]


@pytest.mark.parametrize(("between", "total"), [("Total params: 610\n", 100), ("", 80)], ids=["model", "data"])
def test_a_loop_of_fits_ends_at_another_model_or_other_data(between, total):
    text = epoch(1, 1, 0.9) + epoch(1, 1, 0.8) + between + epoch(1, 1, 0.7, total) + epoch(1, 1, 0.6, total)

    assert [curve(s, "loss").at.steps.tolist() for s in read_text(text)[1].segments] == [[100, 200], [total, 2 * total]]


def test_a_loop_that_raises_the_first_and_the_last_epoch_is_one_training():
    (segment,) = read_text(epoch(1, 1, 0.9) + epoch(2, 2, 0.8) + epoch(3, 3, 0.7))[1].segments

    assert (curve(segment, "loss").at.epochs.tolist(), segment.facts.planned_epochs) == ([1, 2, 3], 3)


def test_a_copy_that_lacks_the_first_header_is_one_fit():
    (segment,) = read_text((epoch(1, 3, 0.9) + epoch(2, 3, 0.8)).partition("\n")[2])[1].segments

    assert (curve(segment, "loss").values.tolist(), segment.facts.planned_epochs) == ([0.9, 0.8], 3)


def test_a_fit_that_broke_off_after_its_first_epoch_is_a_launch():
    assert losses(epoch(1, 5, 0.9) + epoch(1, 5, 0.8) + epoch(2, 5, 0.7)) == [[0.9], [0.8, 0.7]]


def test_epochs_that_only_carriage_returns_part_are_all_read():
    assert losses((epoch(1, 2, 0.9) + epoch(2, 2, 0.8)).replace("\n", "\r") + "\n") == [[0.9, 0.8]]


def test_short_epoch_is_timed_by_its_steps():
    (segment,) = read_text(f"Epoch 1/2\n40/40 {BAR2} 0s 5ms/step - loss: 0.5000\n")[1].segments

    assert curve(segment, "epoch time").values[0] == pytest.approx(0.2)


def test_nan_loss_is_a_point():
    assert np.isnan(losses(epoch(1, 2, 0.5) + epoch(2, 2, float("nan")))[0][1])


def test_early_stopping_is_a_finish():
    (segment,) = read_text(epoch(1, 9, 0.5) + "Epoch 1: early stopping\n")[1].segments

    assert segment.facts.status == "finished"


@pytest.mark.parametrize(("cut", "epochs", "partial"), [(1, 2, False), (3, 1, True), (20, 1, True)])
def test_last_line_without_an_end_counts_only_when_whole(cut, epochs, partial):
    reading = read_text((epoch(1, 3, 0.9) + epoch(2, 3, 0.8))[:-cut])[1]

    assert (len(curve(reading.segments[0], "loss").values), reading.partial) == (epochs, partial)


def test_home_made_epoch_lines_are_not_claimed():
    assert (
        read_text("Epoch 1/2 - loss: 0.50 - val_loss: 0.70\nEpoch 2/2 - loss: 0.40 - val_loss: 0.60\n")[0]
        != "keras_console"
    )


def test_closing_evaluate_is_a_result():
    reading = read_text(epoch(1, 1, 0.9) + f"20/20 {BAR2} 1s 50ms/step - loss: 0.8000\n")[1]

    assert (list(curve(reading.segments[0], "evaluate loss").values), reading.partial) == ([0.8], False)


def test_the_header_that_tensorflow_1_repeats_for_validation_starts_no_fit():
    validation = f"Epoch 1/3\n10/10 {BAR2} 1s 9ms/step - loss: 0.9000\n"
    text = "".join(epoch(number, 3, loss).replace("\n", f"\n{validation}", 1) for number, loss in [(1, 0.7), (2, 0.6)])

    assert losses(text) == [[0.7, 0.6]]


@pytest.mark.parametrize(
    ("between", "closing", "seconds"),
    [
        ("", "training time:  45.5 seconds\n10/10 - 1s - loss: 0.8000\n", 45.5),
        ("", "Total time: 45.5\n", 45.5),
        ("", "--- Training completed in 1m 2s ---\n", 62),
        ("", "Total training time: 0:01:02\n", 62),
        ("Training time: 20.5\n", "Training time: 20.4\n", None),
    ],
)
def test_a_closing_line_gives_the_wall_time_unless_every_epoch_has_one(between, closing, seconds):
    (segment,) = read_text(epoch(1, 2, 0.7) + between + epoch(2, 2, 0.6) + closing)[1].segments

    assert segment.facts.wall_seconds == seconds


def test_one_total_after_several_fits_is_the_time_of_none():
    _, reading = read_text(2 * (epoch(1, 2, 0.7) + epoch(2, 2, 0.6)) + "Total time: 90.5\n")

    assert [segment.facts.wall_seconds for segment in reading.segments] == [None, None]


@pytest.mark.parametrize(
    "figures",
    [
        "loss: 0.5000 - acc: 0.6000 -\nval_loss: 0.7500 - val_acc: 0.4000",
        "loss: 0.5000 - acc: 0.6000\n - val_loss: 0.7500 - val_acc: 0.4000",
        "loss: 0.5000\n- acc: 0.6000 - val_loss: 0.7500 -\nval_acc: 0.4000",
    ],
)
def test_an_epochs_line_that_was_wrapped_is_read_whole(figures):
    (segment,) = read_text(f"Epoch 1/1\n50/50 {BAR2} 12s 240ms/step - {figures}\n")[1].segments

    values = [curve(segment, label).values.tolist() for label in ("loss", "acc", "val_loss", "val_acc")]
    assert values == [[0.5], [0.6], [0.75], [0.4]]


def test_ranks_that_close_each_epoch_in_turn_give_one_curve():
    text = "Epoch 1/3\n" * 3
    for epoch, rank in ((epoch, rank) for epoch in (1, 2, 3) for rank in range(3)):
        text += f"50/50 - 2{epoch}s - loss: 0.{9 - epoch}{rank} - val_loss: 0.9{rank}\n"
        text += f"Epoch {epoch + 1}/3\n" * (epoch < 3)

    (segment,) = read_text(text)[1].segments

    assert {one.label: one.values.tolist() for one in segment.curves} == {
        "loss": [0.8, 0.7, 0.6],
        "val_loss": [0.9, 0.9, 0.9],
        "epoch time": [21, 22, 23],
    }
