import pytest

from trainhouse.cli.display import Column, dollars, duration, number, print_table, printable


@pytest.mark.parametrize(
    ("seconds", "text"),
    [(None, "-"), (0.25, "0.25s"), (59.96, "1m 00s"), (1843, "30m 43s"), (3599.7, "1h 00m"), (183600, "2d 03h")],
)
def test_a_duration_shows_its_two_largest_units(seconds, text):
    assert duration(seconds) == text


def test_small_costs_keep_their_digits_and_estimates_are_marked():
    assert [dollars(usd) for usd in (None, 0, 0.0031, 0.024, 1234.5, 98765.4)] == [
        *("-", "$0.00", "$0.0031", "$0.024", "$1,234.50", "$98,765")
    ]
    assert dollars(5.428, is_estimate=True) == "~$5.43"


def test_a_number_keeps_four_digits_or_all_before_the_point():
    assert [number(value) for value in (0.123456, 364161.2, 2.98e16)] == ["0.1235", "364,161", "2.98e+16"]


def test_log_text_cannot_steer_the_terminal():
    assert printable("[bold]a\x1b[2J\nb\u202e") == r"[bold]a\x1b[2J b\u202e"


def test_a_narrow_table_drops_optional_columns_and_cuts_no_cell(monkeypatch, capsys):
    monkeypatch.setenv("COLUMNS", "40")
    columns = [Column("run"), Column("cost", is_number=True), Column("status", is_optional=True)]

    print_table(columns, [["a" * 38, "$1,234.50", "finished"], ["训练", None, "failed"]])

    assert capsys.readouterr().out.splitlines() == [
        "run                                 cost",
        "a" * 38,
        "                               $1,234.50",
        "训练                                   -",
    ]


def test_a_last_column_of_prose_wraps_below_itself(monkeypatch, capsys):
    monkeypatch.setenv("COLUMNS", "40")

    print_table([Column(""), Column("", wraps=True)], [["cost", "The run has no price. Set accelerator or a rate."]])

    assert capsys.readouterr().out == "cost  The run has no price. Set\n      accelerator or a rate.\n"
