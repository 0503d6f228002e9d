from datetime import date

import pytest

from sql_rows import model_rows
from trainhouse.errors import TrainhouseError
from trainhouse.settings.parsing import parse_settings

RUN = {
    "request_id": "run",
    "location": "/logs/vision/train.log",
    "is_present": True,
    "accelerator": "A100-SXM4-80GB",
    "accelerator_family": "A100",
    "accelerator_count": 2,
    "cluster": "north",
    "day": date(2026, 3, 15),
}
NAMES = [
    {"spelling": name, "accelerator": name, "family": name[:4]} for name in ("A100", "A100-80GB", "A100-40GB", "H100")
]


def price(usd, **stated):
    return {"usd_per_accelerator_hour": usd, "folder": "/logs/", "is_present": True} | stated


def listed(provider, usd, as_of, instance="box"):
    return {
        "provider": provider,
        "instance_type": instance,
        "accelerator": "A100-SXM4-80GB",
        "family": "A100",
        "usd_per_hour": usd * 8,
        "usd_per_accelerator_hour": usd,
        "as_of": as_of,
    }


def priced(prices=(), list_prices=(), **run):
    return model_rows(
        "int_prices",
        "usd_per_hour, price_basis",
        int_price_requests=[RUN | run],
        user_prices=[entry | {"strength": strength} for strength, entry in enumerate(prices)],
        stg_list_prices=list_prices,
        accelerator_names=NAMES,
    )


def test_the_users_price_beats_the_logs_which_beats_the_default_and_the_lists():
    lists = [listed("cloud1", 5, None)]
    run = {"instance_type": "box", "default_usd_per_hour": 7, "logged_usd_per_hour": 6}

    assert priced([price(2)], lists, **run, set_usd_per_hour=1) == [(1, "config")]
    assert priced([price(2)], lists, **run) == [(4, "config")]
    assert priced([], lists, **run) == [(6, "log")]
    assert priced([], lists, instance_type="box", default_usd_per_hour=7) == [(7, "config")]
    assert priced([], lists, instance_type="box", node_count=2) == [(80, "instance_list_price")]
    assert priced([], lists) == [(10, "accelerator_estimate")]


@pytest.mark.parametrize(
    ("narrowed", "holds"),
    [
        ({"accelerator": "A100"}, True),
        ({"accelerator": "A100-80GB"}, True),
        ({"accelerator": "A100-40GB"}, False),
        ({"accelerator": "H100"}, False),
        ({"cluster": "North"}, True),
        ({"cluster": "south"}, False),
        ({"folder": "/logs/vision/"}, True),
        ({"folder": "/logs/vis/"}, False),
        ({"valid_from": date(2026, 3, 15), "until": date(2026, 3, 15)}, True),
        ({"valid_from": date(2026, 3, 16)}, False),
        ({"until": date(2026, 3, 14)}, False),
        ({"is_present": False}, False),
    ],
)
def test_a_later_entry_wins_where_it_holds(narrowed, holds):
    assert priced([price(1), price(3, **narrowed)]) == [(6 if holds else 2, "config")]


def test_dated_prices_go_by_their_dates_and_an_undated_run_takes_the_newest():
    prices = [
        price(3, valid_from=date(2026, 4, 1)),
        price(2, valid_from=date(2026, 1, 1)),
        price(1, until=date(2025, 12, 31)),
    ]

    assert priced(prices) == [(4, "config")]
    assert priced(prices, day=None) == [(6, "config")]


def test_an_estimate_is_the_median_over_providers_not_over_instances():
    many = [listed("cloud1", 9, None, instance) for instance in "abcd"]

    assert priced([], [*many, listed("cloud2", 2, None), listed("cloud3", 1, None)]) == [(4, "accelerator_estimate")]


@pytest.mark.parametrize("day", [date(2020, 1, 1), date(2026, 3, 15)])
def test_a_list_price_dated_later_changes_no_earlier_estimate(day):
    known, later = (
        [listed("cloud1", 3, date(2025, 1, 1))],
        [listed(name, 9, date(2026, 4, 1)) for name in ("cloud1", "cloud2")],
    )

    assert priced([], known + later, day=day) == [(6, "accelerator_estimate")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[[price]]\naccelerator = "a100"', "give either usd_per_accelerator_hour or usd_per_node_hour"),
        ("[[price]]\nusd_per_node_hour = 1\nfrom = 2026-04-01\nuntil = 2026-03-01", "`until` is before `from`"),
        ("[defaults]\njob_id = 48101", "job_id belongs in"),
    ],
)
def test_settings_that_could_not_take_effect_are_refused(text, cause):
    with pytest.raises(TrainhouseError, match=f"^trainhouse.toml:1: .*{cause}"):
        parse_settings(text, "trainhouse.toml")
