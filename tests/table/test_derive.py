import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from kit import Prepared

import bakeoff
from bakeoff import InputError

STEPS = [
    {"name": "growth", "change": "sales", "periods": 2},
    {"name": "usual", "mean": "growth"},
    {"name": "up", "compare": "growth", "above": "usual"},
    {"name": "jump", "change": "sales", "relative": False},
    {"name": "last_growth", "lag": "growth"},
    {"name": "recent_sales", "mean": "sales", "periods": 3},
    {"name": "last_up", "lag": "up"},
]


def recipe(**derive):
    return {"derive": {"per": "shop", "columns": STEPS} | derive, "split": {"time": "month"}}


def sales(seed=0):
    random, months = np.random.default_rng(seed), pd.date_range("2015-01-01", periods=80, freq="MS")
    table = pd.DataFrame({"shop": np.repeat(list("abc"), 80), "month": np.tile(months, 3)})
    table["sales"] = 100 * np.exp(random.normal(0, 0.05, 240).cumsum())
    return table.sample(frac=1, random_state=seed).reset_index(drop=True)


def test_derived_values_are_those_worked_out_by_hand():
    table = sales()
    derived = Prepared(table, "up", recipe()).derived
    rows = table[table["shop"] == "b"].sort_values("month")
    x, found = rows["sales"].to_numpy(), derived.loc[rows.index[10]]
    growth = x[2:11] / x[:9] - 1
    expected = [growth[-1], growth[:-1].mean(), x[10] - x[9], growth[-2], x[7:10].mean()]
    assert list(found[["growth", "usual", "jump", "last_growth", "recent_sales"]]) == pytest.approx(
        expected
    )
    assert found["up"] == ("Yes" if growth[-1] > growth[:-1].mean() else "No")


def test_what_the_target_is_made_from_is_a_feature_only_when_lagged():
    assert list(Prepared(sales(), "up", recipe()).kinds) == [
        "usual",
        "last_growth",
        "recent_sales",
        "last_up",
    ]
    with pytest.raises(InputError, match="cannot be a feature"):
        Prepared(sales(), "up", recipe(), keep="growth")


@settings(max_examples=12)
@given(seed=st.integers(0, 50), month=st.integers(8, 79), factor=st.floats(0.2, 5))
def test_changing_a_row_and_all_later_ones_changes_no_feature_up_to_it(seed, month, factor):
    table = sales(seed)
    cut = sorted(set(table["month"]))[month]
    changed = table.assign(
        sales=table["sales"].where(table["month"] < cut, table["sales"] * factor)
    )
    first, second = (Prepared(each, "up", recipe()) for each in (table, changed))
    features, so_far = ["last_growth", "recent_sales", "last_up"], table["month"] <= cut
    assert first.derived.loc[so_far, features].equals(second.derived.loc[so_far, features])


def test_recent_rows_score_as_in_the_full_file_and_a_hole_is_refused(train):
    table = sales()
    result = train(table[table["month"] < "2021"], "up", recipe=recipe())
    recent = table[table["month"] >= "2021"]
    whole = result.model.predict_proba(table)[recent.index, 1]
    np.testing.assert_allclose(bakeoff.score(result.out, recent)["probability_Yes"], whole)
    with pytest.raises(InputError, match="hole just before 2021-02-01"):
        bakeoff.score(result.out, table[table["month"] >= "2021-02"])
    assert "same_as_last_period" in result.summary["baselines"]


def test_a_hole_in_training_is_refused_unless_rows_are_irregular():
    table = sales().loc[lambda rows: rows["month"] != "2018-05-01"]
    with pytest.raises(InputError, match=r"derive\.irregular"):
        Prepared(table, "up", recipe())
    assert len(Prepared(table, "up", recipe(irregular=True)).train) > 150


def test_filters_choose_the_rows():
    table, where = (
        sales(),
        [{"column": "shop", "none_of": ["C"]}, {"column": "month", "at_least": "2017-01-01"}],
    )
    found = Prepared(table, "up", recipe(where=where))
    used = table.iloc[[*found.train["row"], *found.test["row"]]]
    assert (set(used["shop"]), used["month"].min()) == ({"a", "b"}, pd.Timestamp("2017-05-01"))


def test_a_lag_of_the_target_is_never_guessed(train):
    table = sales().assign(up=lambda rows: rows["sales"].rank() % 2)
    steps = [{"name": "before", "lag": "up"}]
    result = train(table[table["month"] < "2021"], "up", recipe=recipe(columns=steps))
    new = table.drop(columns="up")
    assert len(result.model.predict(new[new["month"] == "2021-01-01"])) == 3
    with pytest.raises(InputError, match='earlier values of "up" for the row of 2021-02-01'):
        result.model.predict(new[new["month"] >= "2021"])


def test_months_written_as_six_digits_have_no_hole_at_new_year():
    table = sales()
    compact = table.assign(month=table["month"].dt.strftime("%Y%m").astype(int))
    assert Prepared(compact, "up", recipe()).derived.equals(Prepared(table, "up", recipe()).derived)


def test_a_retrained_study_with_lags_meets_the_live_model_on_new_rows(train):
    random = np.random.default_rng(0)
    table = pd.DataFrame({"t": range(1_500), "x": random.normal(size=1_500)})
    table["y"] = table["x"].shift() + random.normal(size=1_500) > 0
    options = {"time": "t", "recipe": {"derive": {"columns": [{"name": "before", "lag": "x"}]}}}
    live = train(table.head(700), "y", **options)
    summary = train(table, "y", out=live.out, promote="if-better", **options).summary
    assert "300 rows that neither" in summary["promotion"]["reason"]
