import pytest

from building import build, query, write_files

HOME_MADE = """\
Epoch 1 train loss 0.90 val acc 71.5 wobble 3.1
disk queue 17 of 64
Epoch 2 train loss 0.70 val acc 80.5 wobble 2.4
disk queue 3 of 64
Epoch 3 train loss 0.60 val acc 84.0 wobble 2.2
"""
CRYPTIC = """\
rig 7 is up
<1> it's zq=0.91 (wib 41.5%) took 1m 30s
<2> it's zq=0.71 (wib 55.5%) took 1m 0s
<10> it's zq=1e-3 (wib  9.0%) took 2m 0s
"""


def words(text):
    return [" ".join(line.split()) for line in text.splitlines()]


def entry(text):
    return text[text.index("\n[[") :]


def test_it_shows_series_roles_example_lines_and_unused_lines(command, tmp_path):
    log = write_files(tmp_path, {"train.log": HOME_MADE}) / "train.log"

    assert {
        "format home_made_text, inferred from its structure",
        "train loss train_loss epoch 3 0.9 0.6 1",
        "val acc val_accuracy epoch 3 0.715 0.84 1",
        "wobble no role epoch 3 3.1 2.2 1",
        "Read as percent and divided by 100: val acc",
        "line 1: Epoch 1 train loss 0.90 val acc 71.5 wobble 3.1",
    } <= set(words(command("inspect", log).out))
    assert list(tmp_path.iterdir()) == [log]


def test_unused_lines_are_grouped_by_shape_and_redacted(command, tmp_path):
    log = write_files(tmp_path, {"a.log": CRYPTIC + "try 2 with api_key=abcd1234 \x07\n"}) / "a.log"

    assert {
        "status ignored: no training metrics were found in it.",
        "3 like line 2: <1> it's zq=0.91 (wib 41.5%) took 1m 30s",
        "1 like line 1: rig 7 is up",
        r"1 like line 5: try 2 with api_key=[redacted] \x07",
    } <= set(words(command("inspect", log).out))


def test_it_obeys_settings_in_folders_above(command, tmp_path):
    settings = 'exclude = ["old"]\n[[metric]]\nlabel = "wobble"\nrole = "val_loss"\n'
    write_files(tmp_path, {"trainhouse.toml": settings, "a/b/train.log": HOME_MADE, "old/train.log": HOME_MADE})

    assert "wobble val_loss epoch 3 3.1 2.2 1" in words(command("inspect", tmp_path / "a/b/train.log").out)
    assert "status ignored: it is excluded in trainhouse.toml." in words(
        command("inspect", tmp_path / "old/train.log").out
    )


def test_it_says_when_a_declared_format_fits_no_line(command, tmp_path):
    settings = "[[format]]\nname = 'mine'\npatterns = ['cost=(?<train_loss>.+)']"
    write_files(tmp_path, {"trainhouse.toml": settings, "train.log": HOME_MADE})

    assert "declared the patterns of mine gave no number" in words(command("inspect", tmp_path / "train.log").out)


def test_its_entries_work_in_a_build_when_pasted_and_edited(command, tmp_path):
    logs = write_files(tmp_path / "logs", {"trainhouse.toml": "", "a/train[1].log": HOME_MADE, "b/rig.log": CRYPTIC})
    metric = entry(command("inspect", logs / "a/train[1].log").out).replace('# name = "val_wobble"', 'name = "drift"')
    patterns = entry(command("inspect", logs / "b/rig.log").out).replace("<value>", "<step>")
    (logs / "trainhouse.toml").write_text(metric + patterns)

    build(logs, tmp_path / "warehouse")

    points = "select metric, list(value order by sequence) from fact_metric where metric in ? group by all order by all"
    assert query(tmp_path / "warehouse", points, ["drift", "zq", "wib", "took"]) == [
        ("drift", [3.1, 2.4, 2.2]),
        ("took", [90, 60, 120]),
        ("wib", [41.5, 55.5, 9]),
        ("zq", [0.91, 0.71, 0.001]),
    ]


def test_patterns_name_counters_and_keep_the_splits_apart(command, tmp_path):
    text = "".join(f"Epoch {n}/3\nTrain: loss 0.{9 - n}\nTest: loss 0.{9 - n}5\n" for n in (1, 2, 3))
    log = write_files(tmp_path, {"train.log": text}) / "train.log"
    (tmp_path / "trainhouse.toml").write_text(entry(command("inspect", log, "--patterns").out))

    assert {
        "format my_log",
        "train_loss train_loss epoch 3 0.8 0.6 2",
        "test_loss val_loss epoch 3 0.85 0.65 3",
    } <= set(words(command("inspect", log).out))


@pytest.mark.parametrize(
    ("content", "status"),
    [
        (b"", "ignored: it is empty"),
        (b"\0\1\2" * 50, "ignored: it is binary"),
        (b"\x1f\x8b\x08" + bytes(7) + b"\xff" * 9, "rejected"),
    ],
    ids=["empty", "binary", "damaged"],
)
def test_a_file_that_is_no_log_gets_its_reason(command, tmp_path, content, status):
    result = command("inspect", write_files(tmp_path, {"file": content}) / "file")

    assert (result.code, f"status  {status}" in result.out) == (0, True)


def test_a_folder_or_missing_file_is_a_wrong_call(command, tmp_path):
    assert [command("inspect", path).code for path in (tmp_path, tmp_path / "none.log")] == [2, 2]
