"""Curves are summarised as the lake does it, and then compared."""

from dataclasses import fields

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from logs import losses
from trainhouse.ingest.summaries import curve_rows
from trainhouse.matching.agreement import agreement
from trainhouse.matching.lookalikes import lookalikes
from trainhouse.matching.segments import CurveSummary
from trainhouse.records import Curve, Positions


def summary(values):
    (row,) = curve_rows([Curve("loss", "step", np.array(values, np.float64), Positions())])
    row |= {"first_value": float(row["first_value"]), "last_value": float(row["last_value"])}
    return CurveSummary(**{column.name: row.get(column.name) for column in fields(CurveSummary)})


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    seed=st.integers(0, 1000),
    count=st.integers(5, 300),
    more=st.integers(0, 300),
    style=st.sampled_from([".2f", ".4f", ".4g", ".3e"]),
)
def test_a_printed_start_or_end_agrees_and_another_seed_does_not(seed, count, more, style):
    def printed(values):
        return summary([float(format(value, style)) for value in values])

    whole = [3 * loss for loss in losses(seed, count + more)]

    assert agreement(printed(whole[:count]), summary(whole)).points >= 5
    assert agreement(printed(whole[more:]), summary(whole)).points >= 5
    assert agreement(printed([3 * loss for loss in losses(seed + 1, count)]), summary(whole)).points <= 1


@pytest.mark.parametrize(
    ("count", "strays", "points"),
    [(5, [1], 4), (4, [1], 0), (10, [1, 5], 8), (9, [1, 5], 0), (10, [4, 5], 0), (10, [9], 0)],
)
def test_one_point_in_five_may_stray_but_not_two_in_a_row_nor_the_last(count, strays, points):
    values = losses(1, count)
    edited = [value + (index in strays) for index, value in enumerate(values)]

    assert agreement(summary(values), summary(edited)).points == points


def test_runs_that_begin_alike_are_each_compared_with_a_few():
    curves = [summary(losses(0, 10) + losses(seed, 5)) for seed in range(300)]
    columns = {name: [getattr(curve, name) for curve in curves] for name in ("point_count", "last_value", "sketch")}
    rows = pl.DataFrame(
        columns | {"format": "table", "from_start": True, "curve_id": 0, "split": "train"}
    ).with_row_index("segment")

    assert 300 <= len(lookalikes(rows)) <= 3 * 300


def test_a_slow_curve_shares_few_digits_with_another_that_passes_its_values():
    slow, quick = [0.0029, 0.0028, 0.0027, 0.0026, 0.0025], [0.91, 0.52, 0.27, 0.13, 0.066]

    assert [agreement(summary(values), summary(values)).digits for values in (slow, quick)] == [6, 10]


def test_going_to_and_fro_between_two_values_counts():
    assert [agreement(summary([0.1, 0.5] * n), summary([0.1, 0.5] * n)).digits for n in (2, 8)] == [2, 5]


def test_values_below_the_last_printed_decimal_do_not_agree_with_any_as_small():
    printed = [round(3 / n, 4) for n in range(1, 400)] + [3.1234e-06, 3.0871e-06, 2.9912e-06, 2.8123e-06, 2.7345e-06]
    other = [1.2345678e-06 * 1.3**n for n in range(9, 0, -1)]

    assert agreement(summary(printed), summary(other)).points == 0
