from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from trainhouse import limits
from trainhouse.errors import RejectedFile
from trainhouse.formats.reading import console_text
from trainhouse.formats.reading.console_text import Console, rank, timestamp
from trainhouse.formats.reading.curves import moment

MESSAGE = "Epoch 3 | loss: 0.25"
NOON = datetime(2024, 3, 15, 12, 30, 45, tzinfo=UTC).timestamp()


def rows(text):
    return Console.from_text(text).scan(lambda chunk: chunk.with_columns(time=timestamp(), rank=rank()))


@pytest.mark.parametrize(
    ("prefix", "fraction"),
    [
        ("2024-03-15 12:30:45,250 - trainer - INFO - ", 0.25),
        ("2024-03-15 12:30:45,250 INFO: ", 0.25),
        ("2024-03-15 12:30:45,250:INFO:", 0.25),
        ("2024-03-15 12:30:45,250-INFO-", 0.25),
        ("2024-03-15 12:30:45,250 [INFO] ", 0.25),
        ("2024-03-15 12:30:45,250 INFO [train.py:88] ", 0.25),
        ("2024-03-15 12:30:45,250 - train.py[line:88] - INFO: ", 0.25),
        ("2024-03-15 12:30:45.250 | INFO     | __main__:train:88 - ", 0.25),
        ("INFO     | 2024-03-15 12:30:45 | lab.common:on_log:88 - ", 0),
        ("2024-03-15T12:30:45.250000000Z ", 0.25),
        ("2024/03/15 12:30:45 - mmengine - INFO - ", 0),
        ("[2024-03-15 12:30:45,250][__main__][INFO] - ", 0.25),
        ("[2024-03-15 12:30:45,250] [INFO] [logging.py:96:log_dist] ", 0.25),
        ("[2024-03-15 12:30:45 swin_tiny] (main.py 221): INFO ", 0),
        ("[INFO|trainer.py:12] 2024-03-15 12:30:45,250 >> ", 0.25),
        ("[INFO|2024-03-15 12:30:45] logging.py:143 >> ", 0),
        ("[NeMo I 2024-03-15 12:30:45 model:88] ", 0),
        ("[rank0]:[titan] 2024-03-15 12:30:45,250 - root - INFO - ", 0.25),
        ("03/15/2024 12:30:45 - INFO - __main__ - ", 0),
        ("03/15/2024 12:30:45 PM ", 0),
        ("2024-03-15, 12:30:45 ", 0),
        ("15.03.2024 12:30:45 ", 0),
        ("15-03-24 12:30:45 ", 0),
        ("15.03.24 12:30:45 ", 0),
        ("24-03-15 12:30:45.250 - INFO: ", 0.25),
        ("Fri, 15 Mar 2024 12:30:45 train.py INFO ", 0),
        ("[Fri Mar 15 12:30:45 CET 2024] ", 0),
    ],
)
def test_dated_prefix_is_taken_off_and_gives_the_time(prefix, fraction):
    assert rows(f"{prefix}{MESSAGE}\n").select("text", "time").rows() == [(MESSAGE, NOON + fraction)]


@pytest.mark.parametrize(
    ("prefix", "expected_rank"),
    [
        ("[rank3]: ", 3),
        (" 3: ", 3),
        ("1: [rank3]:", 3),
        ("[1,3]<stdout>:", 3),
        ("[default0]:", None),
        ("host1: ", None),
        ("10.0.0.7: ", None),
        ("trainer-1  | ", None),
        ("\x1b[36m(RayTrainWorker pid=71, ip=10.0.0.7)\x1b[0m ", None),
        ("[fit.py] => ", None),
        ("INFO:root:", None),
        ("INFO:lab.train:", None),
        ("[INFO] ", None),
        ("3: I0315 12:30:45.250000 1401 train.py:88] ", 3),
        ("[03/15 12:30:45 d2.utils.events]: ", None),
        ("[03/15 12:30:45] d2.utils.events INFO: ", None),
    ],
)
def test_launcher_prefix_is_taken_off(prefix, expected_rank):
    assert rows(f"{prefix}{MESSAGE}\n").select("text", "rank").rows() == [(MESSAGE, expected_rank)]


@pytest.mark.parametrize(
    "lines",
    [
        ["loss1: 0.5 loss2: 0.7", "loss1: 0.4 loss2: 0.6"],
        ["epoch3: loss 0.5", "epoch4: loss 0.4"],
        ["f1: 0.5", "f1: 0.6"],
        ["1: loss 0.5", "2: loss 0.4", "3: loss 0.3"],
        ["10/100 0:01:02 loss 0.5"],
        ["INFORMATION gain 0.5"],
    ],
)
@pytest.mark.parametrize("prefix", ["", "2024-03-15 12:30:45 - INFO - "])
def test_labels_and_counters_are_not_prefixes(lines, prefix):
    assert rows("".join(f"{prefix}{line}\n" for line in lines))["text"].to_list() == lines


@pytest.mark.parametrize("message", ["[3/10] loss 0.5", "[train] loss 0.5", "valid | loss 0.5", "-0.5 reward"])
@pytest.mark.parametrize("prefix", ["[2024-03-15 12:30:45] ", "2024-03-15 12:30:45 | INFO | "])
def test_the_start_of_a_message_is_not_a_logger_name(prefix, message):
    assert rows(f"{prefix}{message}\n")["text"].to_list() == [message]


@pytest.mark.parametrize(
    "stamps",
    [
        ("[23:59:50]", "[00:00:10]"),
        ("I1231 23:59:50.000000 7 a.py:1]", "I0101 00:00:10.000000 7 a.py:1]"),
        ("702.5s\t103\t", "722.5s\t104\t"),
        ("05.10.23 10:00:00", "05.10.23 10:00:20"),  # nor where the day may come first or second
        ("05-10-2023 10:00:00", "05-10-2023 10:00:20"),
        ("03/15 11:59:50 PM", "03/16 12:00:10 AM"),
    ],
)
def test_times_without_a_year_make_a_clock_across_midnight_but_no_date(stamps):
    before, after = rows("".join(f"{stamp} loss 0.5\n" for stamp in stamps))["time"]

    assert after - before == 20
    assert moment(before) is None


def test_day_and_month_are_ordered_so_that_days_follow_each_other():
    times = rows("01/03/2024 23:00:00 a\n02/03/2024 01:00:00 b\n")["time"]

    assert [moment(time) for time in times] == [datetime(2024, 3, 1, 23), datetime(2024, 3, 2, 1)]


def test_another_loggers_full_date_settles_the_order_of_day_and_month():
    times = rows("2023-05-10 09:00:00 a\n" + "05.10.23 10:00:00 b\n" * 2)["time"]

    assert moment(times[-1]) == datetime(2023, 5, 10, 10)


@pytest.mark.parametrize("space", [" ", "\xa0"])
def test_a_time_on_its_own_line_belongs_to_the_lines_below(space):
    found = rows(f"2024-03-15{space}12:30:45\nloss 0.5\n2024-03-15{space}12:30:55\nloss 0.4\n")

    assert found.select("line", "text", "time").rows() == [(2, "loss 0.5", NOON), (4, "loss 0.4", NOON + 10)]


@pytest.mark.parametrize(
    "bar",
    [
        "train: {0}0%|██  | {0}/10 [00:0{0}<00:05,  1.00it/s, loss=[0.{0}]]",
        "{0}0% {0}/10 [00:0{0}<00:05,  1.00it/s]",
        "{0}it [00:0{0},  1.00it/s]",
        "loss 0.{0}: {0}0%|#   | {0}.0M/10.0M [00:0{0}<00:05, 1.0MB/s]",
        "{0}/10 [==>...] - ETA: 1s - loss: 0.{0}",
    ],
)
@pytest.mark.parametrize("between", ["\r", "\n", "\b\b\r"])
def test_only_the_last_drawing_of_a_bar_is_kept(bar, between):
    found = rows(between.join(bar.format(done) for done in (1, 2, 3)) + "\n")

    assert found.select("text", "is_bar").rows() == [(bar.format(3), True)]


def test_bars_of_one_length_are_told_apart_by_description():
    bars = [f"{name}: 100%|█| 5/5 [00:01<00:00, 5.0it/s]" for name in ("Epoch 1", "Epoch 2", "Valid")]

    assert rows("\r".join(bars) + "\n")["text"].to_list() == bars


def test_text_glued_to_a_bar_is_a_row_of_the_same_line():
    found = rows("start\r\n 50%|█ | 1/2 [00:01<00:01, 1.0it/s]{'loss': 0.5}\r\n")

    assert found.select("line", "is_bar").rows() == [(1, False), (2, True), (2, False)]


def test_lines_and_days_are_counted_on_across_chunks():
    filler = "x" * limits.MIB
    blocks = [f"[23:59:50] a\n{filler}", f"\n[00:00:10] b\n{filler}", "x\n[00:00:30] c"]
    console = Console(lambda: iter(blocks))
    assert console.sample.startswith("a\n")

    found = console.matching("^[abc]$").select("line", timestamp() - timestamp().first())

    assert found.rows() == [(1, 0), (3, 20), (5, 40)]
    assert console.cut_line == 5


def test_a_second_pass_over_a_large_file_may_leave_chunks_out(monkeypatch):
    monkeypatch.setattr(console_text, "CACHED_CHARS", 3 * limits.MIB)
    blocks = [f"\n{word}\n{'x' * limits.MIB}" for word in ("a", "b", "c", "d")]
    console = Console(lambda: iter(blocks))
    assert console.matching("^[a-d]$")["line"].to_list() == [2, 4, 6, 8]

    again = console.chunks(lambda text, first, last: "c" in text)

    assert [chunk.row(0)[:2] for chunk in again] == [(2, "a"), (6, "c")]


def test_an_endless_line_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "MAX_LINE_BYTES", 2 * limits.MIB)

    with pytest.raises(RejectedFile, match="longer than 2 MiB"):
        list(Console(lambda: iter(["first\n", *["x" * limits.MIB] * 5])).chunks())


PIECES = ["\n", "\r", " ", "a", "3: ", "99/99 ", "12:30:45 ", "[", "]", "\x1b[0m", "5it [00:01, 1it/s]", "I0000 ", "é"]


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_any_text_gives_stripped_rows_in_order(text):
    found = rows(text)

    assert found["line"].is_sorted()
    assert all(row and row == row.strip() for row in found["text"])


@pytest.mark.parametrize(("day", "is_dated"), [(15, True), (14, False)])
def test_a_full_stamp_of_the_same_day_gives_the_year_to_stamps_without_one(day, is_dated):
    found = rows(f"2024-03-{day} 12:30:00 loading\n" + "I0315 12:30:45.000000 7 train.py:9] loss 0.5\n" * 3)

    assert (found["time"][-1] == NOON) == is_dated
