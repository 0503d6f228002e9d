import pytest

from samples import curve, read_text
from text_logs import only_segment

LOSSES = [0.9, 0.7, 0.55, 0.48]


def drawing(description, count, loss, unit="it"):
    figures = "" if loss is None else f", loss={loss}"
    return f"\r{description}: {25 * count:3d}%|##  | {count}/4 [00:{10 * count:02d}<00:10,  1.0{unit}/s{figures}]"


def epochs_and_losses(text):
    (segment,) = read_text(text + "\n")[1].segments
    loss = curve(segment, "loss")
    return loss.at.epochs.tolist(), loss.values.tolist()


@pytest.mark.parametrize(("description", "unit"), [("Epochs", "it"), ("Training", "epoch")])
@pytest.mark.parametrize("updates_first", [False, True])
def test_a_bar_over_epochs_gives_each_epoch_its_own_figures(description, unit, updates_first):
    drawn = [(0, None)]
    for count, (before, loss) in enumerate(zip([None, *LOSSES], LOSSES, strict=False)):
        drawn += [(count + 1, before) if updates_first else (count, loss), (count + 1, loss)]

    text = "".join(drawing(description, *one, unit) for one in [*drawn, drawn[-1]])

    assert epochs_and_losses(text) == ([1, 2, 3, 4], LOSSES)


@pytest.mark.parametrize("updates_first", [False, True])
def test_figures_set_every_fifth_epoch_belong_to_that_epoch(updates_first):
    def drawn(count, epochs_done):
        figures = f", fit_loss={LOSSES[epochs_done // 5 - 1]}, val_mae={epochs_done // 5}.5" if epochs_done > 4 else ""
        return f"\r{5 * count:3}%|##  | {count}/20 [00:{count:02}<00:10,  1.0it/s{figures}]"

    text = "".join(
        drawn(n, n - 1) + drawn(n, n) if updates_first else drawn(n - 1, n) + drawn(n, n) for n in range(1, 21)
    )

    loss = curve(read_text(text + "\n")[1].segments[0], "fit_loss")
    counts = loss.at.steps if loss.at.epochs is None else loss.at.epochs
    assert (counts.tolist(), loss.values.tolist()) == ([5, 10, 15, 20], LOSSES)


def test_a_bar_called_epoch_that_starts_over_goes_over_batches():
    passes = ("".join(drawing("Epoch", count, loss + (4 - count) / 100) for count in range(1, 5)) for loss in LOSSES)

    assert epochs_and_losses("\n".join(passes)) == ([1, 2, 3, 4], LOSSES)


def test_a_bar_through_the_whole_run_gives_a_point_at_each_count():
    drawings = (
        f"\rSteps: {n * 25:3}%|##| {n}/4 [00:0{n}<00:01,  1.00it/s, loss={loss}]"
        for n in range(1, 5)
        for loss in (9.5, n / 8)
    )

    (segment,) = read_text("".join(drawings) + "\n")[1].segments

    assert curve(segment, "loss").values.tolist() == [0.125, 0.25, 0.375, 0.5]
    assert curve(segment, "loss").at.steps.tolist() == [1, 2, 3, 4]


def test_a_bar_keeps_the_epoch_at_which_its_clocks_gain_or_lose_their_hours():
    clocks = ["50:00<2:30:00", "1:40:00<1:40:00", "2:30:00<50:00", "3:20:00<00:00"]
    text = "".join(f"Epochs: {25 * n}%|#| {n}/4 [{c}, 3000.0s/it, loss=0.{9 - n}]\n" for n, c in enumerate(clocks, 1))

    assert curve(only_segment(text), "loss").at.epochs.tolist() == [1, 2, 3, 4]


def test_an_evaluations_bar_opens_no_epoch():
    bar = "loss: 0.{0} ||: 100%|##########| {1}/{1} [00:30<00:00,  3.14it/s]\n"

    epochs = "".join(bar.format(9 - n, 80) + 2 * bar.format(95 - n, 20) for n in range(5))

    segment = only_segment(epochs + bar.format(88, 30))

    assert curve(segment, "loss", split="validation").values.tolist() == [0.95, 0.94, 0.93, 0.92, 0.91]
    assert curve(segment, "loss", split="test").grain == "run"
    assert curve(segment, "loss", split="train").at.epochs.tolist() == [1, 2, 3, 4, 5]
