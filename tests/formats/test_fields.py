import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from trainhouse.formats.reading.console_text import Console, clean
from trainhouse.formats.reading.fields import labelled_numbers, with_plain_labels
from trainhouse.formats.reading.transcript import Transcript


def table(lines):
    return with_plain_labels(labelled_numbers(clean("\n".join(lines))))[0].to_dicts()


@pytest.mark.parametrize("copies", [1, 40])
def test_each_shape_of_field_is_read_and_other_text_is_passed_over(copies):
    lines = [
        f"step {n}/90 | lm loss: 2.5E-01 | lr=1e-4 | 35.5 ms | {n}% MFU | eta: 0:{n}:00 | ok" for n in range(copies)
    ]

    assert table(lines) == [
        {"_line": n + 1, "step": n, "_total": 90, "lm loss": 0.25, "lr": 0.0001, "ms": 35.5, "MFU": n}
        for n in range(copies)
    ]


def test_one_label_in_two_units_is_not_one_series():
    assert table(["rate: 950GFLOPS", "rate: 1.5TFLOPS"]) == [
        {"_line": 1, "rate [GFLOPS]": 950, "rate [TFLOPS]": None},
        {"_line": 2, "rate [GFLOPS]": None, "rate [TFLOPS]": 1.5},
    ]


def test_nan_is_a_value_and_an_absent_field_is_none():
    rows = table(["a: 1 | b: 2"] * 20 + ["a: nan | b: N/A"])

    assert math.isnan(rows[-1]["a"])
    assert rows[-1]["b"] is None


RECORDS = st.dictionaries(st.sampled_from(["loss", "loss scale", "lr"]), st.integers(-5, 5), min_size=1)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(RECORDS, min_size=14, max_size=60))
def test_any_mixture_of_layouts_gives_back_what_was_printed(records):
    lines = [" | ".join(f"{label}: {value}" for label, value in record.items()) for record in records]

    found = [{key: value for key, value in row.items() if value is not None} for row in table(lines)]

    assert found == [{"_line": line, **record} for line, record in enumerate(records, start=1)]


@pytest.mark.parametrize(
    ("last", "is_whole"),
    [("s 2 | loss 2.345", True), ("s 2 | loss 2.3", False), ("s 2 | loss 2", False), ("s 2 | lo", False)],
)
def test_a_last_line_with_no_line_end_counts_only_when_whole(last, is_whole):
    console = Console.from_text(f"s 1 | loss 12.125\n{last}")

    transcript = Transcript.scan(console, {"steps": ("^s ", labelled_numbers)}, "^remark")

    assert transcript.tables["steps"]["loss"].to_list() == ([12.125, 2.345] if is_whole else [12.125])
    assert transcript.reading([]).partial is not is_whole


def test_records_of_all_chunks_come_in_order():
    filler = "x" * (1 << 20)
    blocks = [f"\ns {n} | loss 1.5\n{filler}" for n in range(4)]

    transcript = Transcript.scan(Console(lambda: iter(blocks)), {"steps": ("^s ", labelled_numbers)}, "^remark")

    assert transcript.tables["steps"].select("_line", "s").rows() == [(2, 0), (4, 1), (6, 2), (8, 3)]
