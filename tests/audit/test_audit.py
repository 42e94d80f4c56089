import numpy as np
import pytest
from kit import Prepared, customers, fit

from bakeoff import InputError

ROWS = 2_000
TABLE = customers(ROWS)
YES = (TABLE["renewed"] == "yes").to_numpy()


def noise(seed=1):
    return np.random.default_rng(seed).normal(size=ROWS)


@pytest.mark.parametrize(
    ("values", "check"),
    [
        (YES.argsort().argsort() + 500, "id"),
        ([f"K-{n * 7919 % 100_003}" for n in range(ROWS)], "id"),
        (np.arange(ROWS) * 40 + 3, "id"),
        ("EUR", "constant"),
        (np.nan, "constant"),
        (np.where(YES, 5 + np.abs(noise()), 0), "giveaway"),
        (np.where(YES, "paid", np.where(noise() > 0, "gone", "silent")), "giveaway"),
        (np.where(YES, noise(), np.nan), "giveaway"),
    ],
)
def test_a_useless_or_leaking_column_is_set_aside_unless_kept(values, check):
    table = TABLE.assign(extra=values)
    found = Prepared(table)
    assert list(found.kinds) == ["balance", "age", "visits", "region"]
    assert found.found(check)[0].columns == ["extra"]
    assert "extra" in Prepared(table, keep="extra").kinds


def test_honest_columns_stay():
    nearly = (YES ^ (np.arange(ROWS) % 90 == 0)) * 400 + noise() * 20
    income = np.random.default_rng(0).lognormal(14, 1, ROWS).astype(int)
    assert {"light", "income"} <= set(Prepared(TABLE.assign(light=nearly, income=income)).kinds)


def test_a_column_that_carries_the_model_stays_in_and_opens_the_verdict():
    summary = fit(TABLE.assign(**{"call length": 2 * YES + noise()})).summary
    assert "call length" in summary["features"]
    assert summary["findings"][0]["check"] == "leak"
    assert summary["verdict"].startswith('Is "call length" known')
    assert "--drop 'call length'" in summary["verdict"]


def test_a_copy_of_a_leak_does_not_hide_it():
    seconds = 2 * YES + noise()
    (leak,) = Prepared(TABLE.assign(seconds=seconds, minutes=seconds / 60)).found("leak")
    assert set(leak.columns) == {"seconds", "minutes"}


def test_spread_signal_raises_no_doubt_whatever_the_names():
    assert Prepared(TABLE.rename(columns={"balance": "duration", "age": "leak"})).findings == []


def test_a_table_with_nothing_left_says_why():
    with pytest.raises(InputError, match="gives the target away"):
        Prepared(TABLE[["renewed"]].assign(copy=YES))


@pytest.mark.parametrize("scale", [1, 1_000])
def test_an_amount_is_no_id_even_in_a_table_sorted_by_it(scale):
    salary = np.random.default_rng(0).integers(20_000 * scale, 90_000 * scale, 400)
    assert "salary" in Prepared(customers(400).assign(salary=np.sort(salary))).kinds


def test_two_leaks_do_not_hide_each_other():
    (leak,) = Prepared(TABLE.assign(a=2.5 * YES + noise(1), b=2.5 * YES + noise(2))).found("leak")
    assert set(leak.columns) == {"a", "b"}


def test_two_honest_columns_in_a_small_table_are_seldom_flagged():
    tables = (customers(300, seed).drop(columns="region") for seed in range(10))
    assert sum(bool(Prepared(table).found("leak")) for table in tables) <= 1


def test_a_dropped_column_leaves_the_recipes_steps():
    recipe = {"preprocess": {"steps": [{"encode": "standard", "columns": ["age", "balance"]}]}}
    assert "age" not in fit(TABLE, recipe=recipe, drop="age").summary["features"]
