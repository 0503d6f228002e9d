from collections import Counter

import pytest

from trainhouse.vocabulary import TimeMeaning, counter_of, understand, understand_time
from trainhouse.vocabulary.lexicon import entries


@pytest.mark.parametrize(
    ("label", "quantity", "split"),
    [
        ("trainloss", "loss", "train"),
        ("valAcc", "accuracy", "validation"),
        ("TESTACC", "accuracy", "test"),
        ("Loss/train", "loss", "train"),
        ("eval/train_loss", "loss", "train"),
        ("test_acc1", "accuracy", "test"),
        ("Prec@5", "top5_accuracy", None),
        ("val_top_5_accuracy", "top5_accuracy", "validation"),
        ("top3_acc", "top_k_accuracy", None),
        ("top5 error", "error", None),
        ("dice_loss", "loss", None),
        ("metrics/mAP50-95(B)", "score", None),
        ("mIoU", "score", None),
        ("LearningRate", "learning_rate", None),
        ("lr/pg0", "learning_rate", None),
        ("Val PER", "error", "validation"),
        ("验证集上的损失", "loss", "validation"),
        ("训练Loss", "loss", "train"),
        ("Pérdida de validación", "loss", "validation"),
        ("Trainingsverlust", "loss", "train"),
        ("검증 정확도", "accuracy", "validation"),
        ("loss scale", None, None),
        ("best_acc", None, None),
        ("min_val_loss", None, "validation"),
        ("mixed precision", None, None),
        ("time cost", None, None),
        ("lr_decay", None, None),
        ("interval", None, None),
        ("latest", None, None),
    ],
)
def test_label_gives_its_quantity_and_split(label, quantity, split):
    meaning = understand(label)

    assert (meaning.quantity, meaning.split) == (quantity, split)


def test_total_loss_is_plainer_than_its_parts():
    labels = ["train/total_loss", "train/box_loss", "nll", "mse_loss"]

    assert [understand(label).extra_words for label in labels] == [0, 1, 1, 1]


def test_counter_is_a_label_that_only_counts():
    labels = ["Epoch", "global_step", "train/iter", "轮次", "fold", "epoch_loss", "batch_size", "steps_per_epoch"]

    assert [counter_of(label) for label in labels] == ["epoch", "step", "step", "epoch", "run", None, None, None]


@pytest.mark.parametrize(
    ("label", "meaning"),
    [
        ("epoch_time(s)", TimeMeaning("total", 1.0, "epoch", False)),
        ("total_elapsed_min", TimeMeaning("total", 60.0, None, True)),
        ("ms/batch", TimeMeaning("total", 0.001, "step", False)),
        ("Testing_time", TimeMeaning("validation", None, None, False)),
        ("data_time", TimeMeaning("data", None, None, False)),
        ("augment_time", TimeMeaning(None, None, None, False)),
        ("samples_per_second", None),
        ("it/sec", None),
        ("train_steps_per_sec_epoch", None),
        ("time left", None),
        ("timestamp", None),
    ],
)
def test_label_of_a_timer_gives_its_phase_and_unit(label, meaning):
    assert understand_time(label) == meaning


def test_no_word_has_two_meanings():
    listed = Counter(word.text for word in set(entries()))

    assert [word for word, count in listed.items() if count > 1] == []


@pytest.mark.parametrize(("label", "quantity"), [("FOCALLOSS", "loss"), ("pixelacc", "accuracy"), ("gloss", None)])
def test_a_metric_may_be_glued_to_an_unknown_word(label, quantity):
    assert understand(label).quantity == quantity
