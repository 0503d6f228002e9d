import pytest

from building import build, query, write_files
from samples import curve, read_text
from trainhouse.errors import TrainhouseError
from trainhouse.formats.declared.reader import declared_format
from trainhouse.formats.reading.logfile import LogFile
from trainhouse.settings.formats import DeclaredFormat
from trainhouse.settings.parsing import parse_settings


def read(text, *patterns):
    return declared_format([DeclaredFormat(name="mine", patterns=list(patterns))]).read(
        LogFile.from_bytes(text.encode())
    )


def points(reading, counter):
    """Each curve as its counter and value at every point."""
    return {
        curve.label: list(zip(getattr(curve.at, counter), curve.values, strict=True))
        for segment in reading.segments
        for curve in segment.curves
    }


def test_a_line_of_counters_heads_the_lines_below_it():
    reading = read(
        "== 0 ==\nL 0.9\nA 50%\n== 1 ==\nL 0.7\nA 60%\n", r"== (?<epoch>\d+)", r"L (?<loss>\S+)", r"A (?<acc>\S+)"
    )

    assert points(reading, "epochs") == {"loss": [(1, 0.9), (2, 0.7)], "acc": [(1, 50), (2, 60)]}


def test_a_line_without_counters_stands_where_the_line_above_does():
    reading = read("10 L=0.9\n20 L=0.8\nV=0.85\n30 L=0.7\n", r"(?<step>\d+) L=(?<loss>\S+)", r"V=(?<val_loss>\S+)")

    assert points(reading, "steps")["val_loss"] == [(20, 0.85)]


def test_two_patterns_may_read_one_line():
    reading = read("e1 a=2 b=3\ne2 a=4 b=5\n", r"e(?<epoch>\d+) a=(?<a>\d+)", r"b=(?<b>\d+)")

    assert points(reading, "epochs") == {"a": [(1, 2), (2, 4)], "b": [(1, 3), (2, 5)]}


def test_lines_without_any_counter_are_not_taken_for_epochs():
    ((curve,),) = (segment.curves for segment in read("L=0,91\nL=0,75\n", r"L=(?<loss>\S+)").segments)

    assert (list(curve.values), curve.at.epochs, curve.at.steps) == ([0.91, 0.75], None, None)


@pytest.mark.parametrize("start", ["^", r"^\S+ \S+ INFO "])
def test_a_pattern_may_include_the_prefix_or_not_and_its_time_is_kept(start):
    text = "2026-03-01 10:00:00 INFO e1 L=0.9\n2026-03-01 10:05:00 INFO e2 L=0.7\n"

    (first, _), (second, _) = points(read(text, start + r"e(?<epoch>\d+) L=(?<loss>\S+)"), "timestamps")["loss"]

    assert second - first == 300


def test_a_figure_that_is_still_being_written_is_left_out():
    reading = read("e1 L=0.912\ne2 L=0.734\ne3 L=0.", r"e(?<epoch>\d+) L=(?<loss>\S+)")

    assert (points(reading, "epochs"), reading.partial) == ({"loss": [(1, 0.912), (2, 0.734)]}, True)


def test_a_pattern_that_would_backtrack_for_ever_ends_and_finds_nothing():
    assert not read(("a" * 5000 + "!\n") * 20, r"^(?<loss>(a+)+)$")


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        (r"loss (?<loss>\S+", "unclosed group"),
        (r"loss (\S+)", "it has no named group"),
        (r"(?<=loss )(?<loss>\S+)", "look-around"),
        (r"(?<loss>(\w{1000}){1000})", "exceeds size limit"),
        (r"(?<_line>\S+)", "must start with a letter"),
        (r"epoch (?<epoch>\d+)", "capture no metric"),
    ],
)
def test_a_wrong_pattern_is_told_with_its_line(pattern, message):
    with pytest.raises(TrainhouseError, match=f"trainhouse.toml:3: .*{message}"):
        parse_settings(f"[[format]]\nname = 'mine'\npatterns = ['{pattern}']", "trainhouse.toml")


def test_settings_take_effect_at_the_next_build_though_no_log_changed(tmp_path):
    logs, warehouse = tmp_path / "logs", tmp_path / "warehouse"
    files = {
        "plain.csv": "epoch,train_loss,zork,gap\n1,0.9,0.4,5\n2,0.8,0.9,3\n3,0.7,0.8,4\n",
        "smoke/test.csv": "epoch,train_loss\n1,5.5\n2,5.1\n3,4.9\n",
        "rig.log": "<1> zq=0.91 [30]\n<2> zq=0.71 [50]\n<3> zq=0.61 [40]\n",
    }
    settings = r"""
        exclude = ["smoke"]
        [[metric]]
        label = "zork"
        role = "val_accuracy"
        scale = "percent"
        [[metric]]
        label = "gap"
        name = "energy_gap"
        higher_is_better = false
        [[format]]
        name = "rig"
        match = "*.log"
        patterns = ['<(?<epoch>\d+)> zq=(?<val_loss>\S+) \[(?<epoch_minutes>\d+)\]']
    """
    best = "select metric, best_value from metric_summary where best_value is not null order by all"
    build(write_files(logs, files), warehouse)
    assert query(warehouse, best) == [("train_loss", 0.7), ("train_loss", 4.9)]

    build(write_files(logs, {"trainhouse.toml": settings}), warehouse)

    assert query(warehouse, best) == [
        ("energy_gap", 3),
        ("train_loss", 0.7),
        ("val_accuracy", pytest.approx(0.009)),
        ("val_loss", 0.61),
    ]
    assert query(warehouse, "select wall_seconds from dim_run where format = 'rig'") == [(7200,)]


def test_a_log_resumed_in_its_second_epoch_still_counts_from_zero():
    record = "[sr_x4..][epoch:  {}, iter:     {}, lr:(2.000e-04,)] l_pix: 0.0{}\n"
    text = "Resuming training from epoch: 1, iter: 200.\n"
    text += "".join(record.format((n - 1) // 2, 100 * n, 9 - n) for n in range(3, 7))

    assert curve(read_text(text)[1].segments[0], "l_pix").at.epochs[-1] == 3
