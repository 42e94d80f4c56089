"""Monotone columns, segments and the score in use."""

import re

import numpy as np
import pandas as pd
import pytest
from kit import customers, fit, invoke, saved
from scipy.special import expit
from sklearn import metrics

from bakeoff import InputError

ONCE = {"folds": {"splits": 2}}


def wavy(rows=900, seed=0):
    """The truth rises with `debt` overall, but dips, and falls with `age`."""
    random = np.random.default_rng(seed)
    debt, age, other = random.uniform(0, 6, (3, rows))
    odds = 0.5 * debt + 1.5 * np.sin(3 * debt) - 0.5 * age + 0.2 * debt * (other - 3)
    table = pd.DataFrame(
        {"debt": debt, "age": age, "other": other, "shop": random.choice(list("abcde"), rows)}
    )
    table.loc[::15, "debt"] = np.nan
    return table.assign(
        amount=np.exp(odds / 3 + random.normal(0, 0.2, rows)),
        renewed=random.random(rows) < expit(odds),
    )


def steps(model, column, positive=1):
    rows, grid = wavy(60, 1), np.linspace(-2, 9, 40)
    many = pd.concat([rows.assign(**{column: value}) for value in grid])
    said = (
        model.predict_proba(many)[:, positive]
        if hasattr(model, "predict_proba")
        else model.predict(many)
    )
    return np.diff(said.reshape(len(grid), -1), axis=0)


@pytest.mark.parametrize(
    ("target", "options"),
    [
        ("renewed", {}),
        ("renewed", {"positive": False}),
        ("amount", {}),
        ("amount", {"metric": "mae"}),
    ],
)
def test_the_shipped_portfolio_obeys_in_every_row(target, options):
    other = "amount" if target == "renewed" else "renewed"
    sign = -1 if options.get("positive") is False else 1
    ways = {"debt": "up", "age": "down"} if sign > 0 else {"debt": "down", "age": "up"}
    result = fit(wavy(), target, models=None, drop=other, monotone=ways, recipe=ONCE, **options)
    assert steps(result.model, "debt").min() >= -1e-12 and steps(result.model, "debt").max() > 0
    assert steps(result.model, "age").max() <= 1e-12
    notes = result.leaderboard.set_index("model")["note"]
    assert notes["net"] == notes["kernel"] == notes["spline_regression"] == "it cannot be monotone"
    assert result.monotone["cost"]["value"] > 0.01
    assert "that costs" in result.terms["monotone"]
    assert "monotone" not in [finding["check"] for finding in result.findings]


@pytest.mark.parametrize("positive", [True, False, None])
def test_a_direction_that_the_rows_go_against_is_named(positive):
    table = wavy().assign(young=lambda rows: np.where(rows["age"] < 3, "yes", "no"))
    table["born"] = pd.Timestamp("2020") - pd.to_timedelta((365 * table["age"]).round(), "D")
    target, drop = ("amount", "renewed") if positive is None else ("renewed", "amount")
    up, down = ("down", "up") if positive is False else ("up", "down")
    ways = {"debt": up, "age": up, "young": down, "other": up, "born": down}
    result = fit(table, target, models="lightgbm", drop=drop, monotone=ways, positive=positive)
    named = [finding["columns"] for finding in result.findings if finding["check"] == "monotone"]
    assert named == [["age"], ["young"], ["born"]]
    assert "weekday" not in str(result.findings)


@pytest.mark.parametrize(
    "model",
    [
        "logistic_regression",
        "lda",
        "xgboost",
        "catboost",
        "random_forest",
        "hist_gradient_boosting",
    ],
)
def test_each_model_obeys_also_against_the_evidence(model):
    entry = {"model": model, "params": {"iterations": 40} if model == "catboost" else {}}
    result = fit(wavy(), models=[entry], drop="amount", monotone=["age=up", "debt=up"], recipe=ONCE)
    assert min(steps(result.model, name).min() for name in ("age", "debt")) >= -1e-12


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"monotone": "region=up"}, "its values have no order"),
        ({"monotone": "age=rising"}, "COLUMN=up or COLUMN=down"),
        ({"monotone": "aeg=up"}, 'Did you mean "age"'),
        ({"monotone": "age=up", "drop": "age"}, "it is no feature"),
        ({"monotone": "age=up", "models": "knn"}, "it cannot be monotone"),
        ({"segment": "regio"}, 'Did you mean "region"'),
        ({"baseline": "renewed"}, "cannot also be the baseline"),
    ],
)
def test_what_cannot_be_done_is_refused_with_the_cause(options, message):
    with pytest.raises(InputError, match=message):
        fit(customers(), **options)


def test_segments_have_scikit_learns_figures_also_for_a_dropped_column(train):
    table = customers(2_000)
    table.loc[::9, "region"] = None
    result = train(table, segment=["region", "balance"], drop="region")
    rows = table.join(result.predictions).query("part == 'test'").fillna({"region": "(empty)"})
    found = {s["value"]: s for s in result.summary["segments"] if s["column"] == "region"}
    assert set(found) == set(rows["region"])
    for value, own in rows.groupby("region"):
        yes, test = own["actual"] == "yes", found[value]["test"]
        expected = {
            "roc_auc": metrics.roc_auc_score(yes, own["probability_yes"]),
            "flagged": (own["prediction"] == "yes").mean(),
            "fnr": 1 - metrics.recall_score(yes, own["prediction"] == "yes"),
            "calibration": own["probability_yes"].mean() - yes.mean(),
        }
        assert {name: test[name]["value"] for name in expected} == pytest.approx(expected)
        assert found[value]["rows"] == len(own)
    assert (
        found["north"]["test"]["calibration"]["high"] < 0
    )  # the model cannot know that it is higher
    quarters = [s["rows"] for s in result.summary["segments"] if s["column"] == "balance"]
    assert quarters == [100] * 4


def test_the_terminal_shows_the_segments_and_the_constraint():
    options = ["--segment", "shop", "--monotone", "debt=up", "--models", "linear_regression"]
    table = saved(wavy()[["debt", "age", "shop", "amount"]], "t.csv")
    shown = invoke("run", table, "--target", "amount", *options)
    rows = re.findall(r"^shop +[a-e] +(\d+) +[\d.]+ +[\d.]+ to [\d.]+", shown, re.MULTILINE)
    assert (len(rows), sum(map(int, rows))) == (5, 180)
    assert 'never falls with a rise in "debt"' in shown


def test_a_segment_of_one_row_or_of_amounts_has_what_figures_it_can(train):
    table = (
        customers()
        .assign(shop=np.arange(600) % 70)
        .astype({"shop": str})
        .assign(shop=lambda t: "shop " + t["shop"] + "x")
    )
    segments = train(
        table, "balance", models="linear_regression", segment="shop", drop="shop"
    ).summary["segments"]
    assert sum(segment["rows"] for segment in segments) == 120
    assert all(segment["test"]["mae"]["value"] > 0 for segment in segments)


def test_dates_are_segmented_by_quarters():
    table = customers().assign(day=pd.date_range("2024-01-01", periods=600))
    assert [each["rows"] for each in fit(table, segment="day", drop="day").segments] == [30] * 4


def with_scores(rows=3_000):
    table = customers(rows)
    odds = (
        (table["balance"] - 5_000) / 1_500
        - (table["age"] - 45) / 9
        + 2 * (table["region"] == "north")
    )
    weak = odds + np.random.default_rng(1).normal(0, 3, rows)
    grades = pd.qcut(weak, 4, labels=list("DCBA")).astype(str)
    scores = {
        "weak": expit(weak),
        "points": 600 - 20 * weak,
        "grade": grades,
        "true": expit(odds - 1.3),
    }
    return table, scores | {
        "flag": (weak > 1).astype(int),
        "partly": weak.where(table.index % 2 == 0),
    }


@pytest.mark.parametrize("kind", ["weak", "points", "grade", "flag", "partly"])
def test_a_weaker_score_in_use_is_beaten_however_it_is_written(train, kind):
    table, scores = with_scores()
    result = train(table.assign(today=scores[kind]), baseline="today")
    found = result.summary["baselines"]["today"]
    assert (found["beaten"], result.status, "today" in result.summary["features"]) == (
        True,
        "ship",
        False,
    )
    rows = result.predictions.assign(today=scores[kind]).query("part == 'test'").dropna()
    today = (
        rows["today"].map({"A": 4, "B": 3, "C": 2, "D": 1}) if kind == "grade" else rows["today"]
    )
    auc = metrics.roc_auc_score(rows["actual"], today)
    assert (found["rows"], found["test"]["roc_auc"]["value"]) == (
        len(rows),
        pytest.approx(max(auc, 1 - auc)),
    )
    assert "today" not in result.summary["inputs"]


def test_a_score_in_use_that_is_as_good_or_better_stops_the_launch():
    table, scores = with_scores()
    table = table.assign(today=scores["true"])
    assert fit(table, baseline="today").status == "settle_first"
    assert fit(table, baseline="today", drop="region").status == "do_not_ship"


def test_an_amount_in_use_is_taken_as_it_is():
    table = wavy().drop(columns="renewed").assign(baseline=lambda t: t["amount"] + 0.1)
    result = fit(table, "amount", models="linear_regression", baseline="baseline")
    assert result.baselines["baseline (column)"]["test"]["rmse"]["value"] == pytest.approx(0.1)
    assert result.status == "do_not_ship" and result.baselines["baseline"]["beaten"]


def test_a_class_in_use_is_met_on_its_own_decisions(train):
    table = customers(2_000)
    table.loc[table["age"] > 60, "renewed"] = "retired"
    table["today"] = np.where(table["age"] > 48, "retired", "no")
    result = train(table, baseline="today", keep="age")
    rows = result.predictions.assign(today=table["today"]).query("part == 'test'")
    accuracy = result.summary["baselines"]["today"]["test"]["accuracy"]["value"]
    assert accuracy == pytest.approx((rows["today"] == rows["actual"]).mean())


def test_a_small_segment_with_no_positive_is_not_called_miscalibrated():
    table = customers(1_000)
    table["few"] = (table["renewed"] == "no") & (table["age"] > 56) & (table["region"] != "north")
    (few,) = (s for s in fit(table, segment="few", drop="few").segments if s["value"] == "True")
    assert (
        few["rows"] < 20
        and few["test"]["calibration"]["low"] < 0 < few["test"]["calibration"]["value"]
    )
