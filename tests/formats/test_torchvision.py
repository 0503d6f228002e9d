import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from samples import curve, read_text


def train(epoch, batch, loss=2.0, mean=2.5, batches=100):
    return f"Epoch: [{epoch}][{batch}/{batches}]\tTime 0.100 (0.200)\tLoss {loss:.4f} ({mean:.4f})\tPrec@1 50.000 (40.000)\n"


def evaluation(top1, last_batch=9, head="Test:"):
    lines = (
        f"{head} [{batch}/10]\tTime 0.1 (0.3)\tLoss 9.0 (1.5)\tPrec@1 99.000 (77.000)\n" for batch in (0, last_batch)
    )
    return "".join(lines) + f" * Prec@1 {top1:.3f}\n"


def epoch(number, top1):
    return train(number, 0) + train(number, 90, loss=1.0) + evaluation(top1)


def only_segment(text):
    name, reading = read_text(text)
    assert name == "torchvision_console"
    (segment,) = reading.segments
    return segment


def validation(segment, label="Prec@1"):
    return curve(segment, label, split="validation")


def test_summary_line_is_the_epochs_result_and_batches_are_steps():
    segment = only_segment(epoch(0, 30) + epoch(1, 45))
    steps, result = curve(segment, "Loss", grain="step"), validation(segment)

    assert (list(steps.values), list(steps.at.steps)) == ([2, 1, 2, 1], [1, 91, 101, 191])
    assert (list(result.values), list(result.at.epochs), list(result.at.steps)) == ([30, 45], [1, 2], [100, 200])
    assert list(curve(segment, "Loss", grain="epoch", split="train").values) == [2.5, 2.5]
    assert list(curve(segment, "pass time", split="train").values) == [20, 20]


@pytest.mark.parametrize(
    ("opening", "number", "completed"),
    [("", 0, 1), ("", 1, 1), ("=> loaded checkpoint 'last.pth' (epoch 1)\n", 1, 2), ("", 7, 8)],
)
def test_epochs_completed_whatever_the_first_is_called(opening, number, completed):
    assert list(validation(only_segment(opening + epoch(number, 30))).at.epochs) == [completed]


def test_mean_of_an_evaluations_first_batches_is_no_result():
    segment = only_segment(train(0, 0) + train(0, 90) + evaluation(30, last_batch=3))

    assert [c.label for c in segment.curves if c.split == "validation"] == ["Prec@1"]


def test_mean_that_misses_the_last_batch_is_kept_with_a_finding():
    segment = only_segment(train(0, 0) + train(0, 90) + evaluation(30, last_batch=8))

    assert list(validation(segment, "Loss").values) == [1.5]
    assert [finding.kind for finding in segment.findings] == ["partial_mean"]


def test_second_evaluation_of_each_epoch_is_a_lesser_curve():
    segment = only_segment(epoch(0, 30) + evaluation(3) + epoch(1, 45) + evaluation(4))
    second = validation(segment, "Prec@1 (pass 2)")

    assert (list(validation(segment).values), list(second.values)) == ([30, 45], [3, 4])
    assert second.priority < validation(segment).priority


def test_closing_evaluation_is_not_another_epoch():
    segment = only_segment(epoch(0, 30) + epoch(1, 45) + evaluation(44.5))

    assert list(curve(segment, "Prec@1", grain="epoch", split="validation").values) == [30, 45]
    assert list(curve(segment, "Prec@1", grain="run").values) == [44.5]


def test_validation_and_test_passes_keep_their_splits():
    segment = only_segment("".join(train(n, 0) + evaluation(30 + n, head="Val:") + evaluation(20 + n) for n in (0, 1)))

    assert (list(validation(segment).values), list(curve(segment, "Prec@1", split="test").values)) == (
        [30, 31],
        [20, 21],
    )


def test_scripts_own_result_line_is_read_and_its_best_value_is_not():
    segment = only_segment("".join(train(n, 0) + f"iter 9 | val_acc {n + 60}.5 | best_acc 99.0\n" for n in (0, 1)))

    assert {c.label: list(c.values) for c in segment.curves if c.grain == "epoch"} == {"val_acc": [60.5, 61.5]}


def test_rate_announced_above_an_epoch_is_that_epochs():
    segment = only_segment("current lr 1.0e-01\n" + epoch(0, 30) + "current lr 1.0e-02\n" + epoch(1, 45))
    rate = curve(segment, "current lr")

    assert (list(rate.values), list(rate.at.epochs)) == ([0.1, 0.01], [1, 2])


def test_first_batch_alone_gives_no_clock():
    assert not any(c.timer for c in only_segment(train(0, 0) + train(1, 0)).curves)


def test_restart_from_an_earlier_epoch_is_another_launch():
    segments = read_text(epoch(0, 30) + epoch(1, 45) + epoch(2, 50) + epoch(1, 46))[1].segments

    assert [list(validation(segment).at.epochs) for segment in segments] == [[1, 2, 3], [2]]


def test_evaluation_after_a_banner_opens_the_next_launch():
    resumed = "=> creating model 'resnet18'\n" + evaluation(45) + epoch(2, 50)
    segments = read_text(epoch(0, 30) + epoch(1, 45) + resumed)[1].segments

    assert [list(validation(segment).at.epochs) for segment in segments] == [[1, 2], [2, 3]]
    assert [segment.facts.model for segment in segments] == [None, "resnet18"]


@settings(derandomize=True, deadline=None, max_examples=12)
@given(ranks=st.integers(1, 4), results=st.lists(st.integers(1, 99), min_size=1, max_size=4))
def test_lines_that_every_rank_prints_count_once(ranks, results):
    lines = "".join(epoch(number, top1) for number, top1 in enumerate(results)).splitlines(keepends=True)
    segment = only_segment("".join(line * ranks for line in lines))

    assert list(validation(segment).values) == results
    assert len(curve(segment, "Loss", grain="step").values) == 2 * len(results)


def test_evaluation_under_the_training_heading_is_not_training():
    text = "".join(train(n, 0) + train(n, 90) + train(n, 0, batches=10) for n in range(3))

    assert list(curve(only_segment(text), "Loss", grain="step").at.steps) == [1, 91, 101, 191, 201, 291]


def test_detection_reference_gives_coco_scores_and_pass_times():
    segment = only_segment(
        "Epoch: [0]  [59/60]  eta: 0:00:00  lr: 0.005000  loss: 0.3000 (0.9000)  time: 0.5000  data: 0.0100  max mem: 2048\n"
        "Epoch: [0] Total time: 0:00:30 (0.5100 s / it)\n"
        "IoU metric: bbox\n"
        " Average Precision  (AP) @[ IoU=0.50:0.95 | area=   all | maxDets=100 ] = 0.612\n"
        " Average Precision  (AP) @[ IoU=0.50:0.95 | area= small | maxDets=100 ] = -1.000\n"
        "Epoch: [1]  [59/60]  eta: 0:00:00  lr: 0.005000  loss: 0.2000 (0.8000)  time: 0.5000  data: 0.0100  max mem: 2048\n"
        "Training time 0:01:11\n"
    )

    assert {c.label: c.values[0] for c in segment.curves if c.split == "validation"} == {"mAP@0.5:0.95": 0.612}
    assert curve(segment, "pass time").values[0] == 30
    assert (segment.facts.wall_seconds, segment.facts.peak_memory_bytes) == (71, 2**31)


def test_mnist_example_counts_samples_and_gives_the_exact_accuracy():
    segment = only_segment(
        "Train Epoch: 1 [0/50000 (0%)]\tLoss: 2.300000\n"
        "Train Epoch: 1 [48640/50000 (97%)]\tLoss: 0.400000\n"
        "Train Epoch: 1 [31200/50000 (100%)]\tLoss: 0.300000\n\n"
        "Test set: Average loss: 0.2500, Accuracy: 9851/10000 (99%)\n"
    )
    loss = curve(segment, "Loss")

    assert (list(loss.at.epochs), loss.at.steps, segment.facts.train_samples) == ([0, 0.9728, 1], None, 50000)
    assert [validation(segment, label).values[0] for label in ("Average loss", "Accuracy")] == pytest.approx(
        [0.25, 98.51]
    )


def test_a_starred_line_is_a_result_whatever_it_measures():
    segment = only_segment(
        "".join(epoch(number, error) for number, error in enumerate([9.5, 7.25])).replace("* Prec@1", "* MAE")
    )

    assert validation(segment, "MAE").values.tolist() == [9.5, 7.25]


def test_the_error_in_parentheses_on_a_starred_line_is_not_the_result():
    segment = only_segment(epoch(0, 80.5).replace("80.500", "80.500 (19.500)"))

    assert validation(segment).values.tolist() == [80.5]


def test_starred_lines_that_repeat_the_heading_are_the_results_of_their_passes():
    segment = only_segment(
        train(0, 0)
        + train(0, 90)
        + "* Epoch: [0/300]\t Top 1-err 88.100  Top 5-err 60.100\t Train Loss 2.400\n"
        + "Test (on val set): [0/300][0/79]\t Time 0.1 (0.1)\t Loss 3.1 (3.1)\n"
        + "* Epoch: [0/300]\t Top 1-err 80.500  Top 5-err 50.100\t Test Loss 2.200\n"
    )

    assert validation(segment, "Top 1-err").values.tolist() == [80.5]
    assert curve(segment, "Top 1-err", split="train").values.tolist() == [88.1]


@pytest.mark.parametrize("line", ["Epoch: [{}] finished, time consumed: {}", "Epoch {} took {} seconds"])
def test_a_scripts_own_line_times_the_epoch(line):
    segment = only_segment("".join(f"{epoch(n, 60 + n)}{line.format(n, 41.5 - n)}\n" for n in range(2)))

    assert [one.values.tolist() for one in segment.curves if one.timer and one.timer.phase == "total"] == [[41.5, 40.5]]


def test_figures_beside_a_known_result_are_kept():
    results = "Rank-1: 2{0}.75% | mAP: 2{0}.60% | queries 300\nWaited: 2.5\n"
    segment = only_segment(epoch(0, 60) + results.format(6) + epoch(1, 61) + results.format(7))

    assert curve(segment, "Rank-1").values.tolist() == [26.75, 27.75]
    assert not {"queries", "Waited"} & {found.label for found in segment.curves}


def test_a_summary_that_counts_from_one_keeps_its_own_count():
    text = "".join(
        f"Epoch: [{epoch}][{batch}/20]\tTime 0.2 (0.21)\tLoss 0.{9 - epoch}1 (0.{9 - epoch}5)\n"
        + (f"Epoch {epoch + 1} | validation loss 0.{8 - epoch}7\n" if batch else "")
        for epoch in range(3)
        for batch in (0, 10)
    )

    (segment,) = read_text(text)[1].segments

    assert curve(segment, "validation loss").at.epochs.tolist() == [1, 2, 3]
