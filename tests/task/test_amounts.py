import json
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from kit import Prepared, fit, invoke, saved
from sklearn import metrics
from sklearn.base import clone, is_regressor

import bakeoff
from bakeoff import BrokenBatchError, InputError
from bakeoff.model.learners.models import REGRESSORS
from bakeoff.task.losses import Loss
from bakeoff.task.metrics import METRICS, Truth, score
from bakeoff.task.regression import Regression

LINEAR, TWO_FOLDS = "linear_regression", {"folds": {"splits": 2}}
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def houses(rows=600, seed=0, noise=0.2):
    """`age` says nothing of the price, but of how far it strays."""
    random = np.random.default_rng(seed)
    area, age = random.uniform(40, 200, rows).round(), random.integers(0, 80, rows)
    town = random.choice(["north", "south", "east"], rows)
    usual = 500 * (area + 100) * np.where(town == "north", 1.4, 1)
    price = usual * np.exp(noise * (0.3 + age / 60) * random.normal(size=rows))
    return pd.DataFrame({"area": area, "age": age, "town": town, "price": price.round()})


def run(table, **options):
    return fit(table, "price", **{"models": LINEAR} | options)


FRESH, RANDOM = houses(6_000, seed=1), np.random.default_rng(0)


@pytest.mark.parametrize("model", ["lightgbm", LINEAR])
def test_ranges_hold_for_gaps_and_levels_that_training_never_had(model):
    fitted = run(houses(2_000, noise=0.05), models=model).model
    fresh = houses(6_000, seed=1, noise=0.05)

    def held(**change):
        low, high = np.asarray(fitted.predict_range(fresh.assign(**change))).T
        return fresh["price"].between(low, high).mean()

    assert min(held(area=np.nan), held(town=None), held(town="west")) > 0.88
    assert 0.82 < held(age=np.nan) < 0.95 and 0.86 < held() < 0.94


@given(st.integers(0, 999))
def test_each_metric_is_scikit_learns(seed):
    actual, said, weights = np.random.default_rng(seed).gamma(2, size=(3, 30))
    task = Regression(None, Loss("rmse", 0.8, 1.3), 0)
    scored = score(Truth(actual, task, weights=weights), said[:, None], None)
    for name, (function, options) in {
        "rmse": (metrics.root_mean_squared_error, {}),
        "mae": (metrics.mean_absolute_error, {}),
        "r2": (metrics.r2_score, {}),
        "rmsle": (metrics.root_mean_squared_log_error, {}),
        "mape": (metrics.mean_absolute_percentage_error, {}),
        "pinball": (metrics.mean_pinball_loss, {"alpha": 0.8}),
        "poisson_deviance": (metrics.mean_poisson_deviance, {}),
        "gamma_deviance": (metrics.mean_gamma_deviance, {}),
        "tweedie_deviance": (metrics.mean_tweedie_deviance, {"power": 1.3}),
    }.items():
        expected = function(actual, said, sample_weight=weights, **options)
        assert METRICS[name](scored)[0] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("values", "options", "kind"),
    [
        (FRESH["price"].map("${:,.0f}".format), {}, "regression"),
        (RANDOM.poisson(6, 6_000), {}, "regression"),
        (RANDOM.normal(14, 2.5, 6_000).round() * RANDOM.integers(2, size=6_000), {}, "regression"),
        (RANDOM.binomial(6, 0.5, 6_000) + 3, {}, "multiclass"),
        (RANDOM.integers(25, size=6_000), {}, "multiclass"),
        (RANDOM.integers(5, size=6_000), {"metric": "mae"}, "regression"),
        (RANDOM.integers(5, size=6_000), {"task": "regression"}, "regression"),
        (RANDOM.poisson(6, 6_000), {"metric": "accuracy"}, "multiclass"),
    ],
)
def test_the_task_is_found_and_told(values, options, kind):
    found = Prepared(FRESH.assign(price=values), "price", **options)
    assert found.task.kind == kind
    assert "--task" in found.found("task")[0].message


def test_a_folder_keeps_its_task(train):
    table = houses().assign(price=lambda t: t["price"] // 40_000)
    first = train(table, "price", task="regression", models=LINEAR)
    assert train(table, "price", out=first.out, models=LINEAR).summary["task"] == "regression"


@pytest.mark.parametrize(
    ("change", "options", "cause"),
    [
        (lambda t: t["price"].mask(t.index == 5, 0), {"metric": "mape"}, "above zero"),
        (lambda t: t["price"] - 99_000, {"metric": "poisson"}, "zero or more"),
        (lambda t: t["price"], {"task": "regression", "metric": "f1"}, "has no F1"),
        (lambda t: t["price"], {"capacity": 0.1}, "two classes"),
        (lambda t: t["price"], {"models": "logistic_regression"}, "predicts classes"),
        (lambda t: t["town"], {"task": "regression"}, "to be an amount"),
    ],
)
def test_what_an_amount_does_not_allow_is_refused(change, options, cause):
    with pytest.raises(InputError, match=cause):
        run(houses().assign(price=change), **options)


@pytest.mark.parametrize("model", [LINEAR, {"model": "lightgbm", "params": {"num_leaves": 3}}])
def test_models_train_for_the_metric(model):
    table, fresh = houses(2_000, noise=0.9), houses(6_000, 1, noise=0.9)

    def said(**goal):
        return run(table, models=[model], recipe=TWO_FOLDS, **goal).model.predict(fresh)

    assert np.mean(fresh["price"] < said(metric="mae")) == pytest.approx(0.5, abs=0.05)
    high = said(metric="pinball", quantile=0.9)
    assert np.mean(fresh["price"] < high) == pytest.approx(0.9, abs=0.05)
    assert said(metric="gamma").mean() == pytest.approx(fresh["price"].mean(), rel=0.12)
    assert said(metric="mape").mean() < said(metric="rmsle").mean() < 0.85 * fresh["price"].mean()


def test_the_portfolio_is_stored_as_data_and_logarithms_bring_no_bias():
    table = houses(900, noise=0.7)
    found = run(table, models=None, recipe=TWO_FOLDS | {"report": {"every_model": True}})
    assert not found.model.model_.pickled_under
    for name in ("linear_on_logs", "lightgbm_on_logs"):
        said = found.compared_predictions.query(f"model == '{name}'")["class_0"]
        assert said.mean() == pytest.approx(table["price"].mean(), rel=0.06)


def test_every_model_predicts_an_amount():
    names = [name.partition(":")[0] for name in REGRESSORS]
    quick = {"catboost": {"iterations": 60}, "mlp": {"max_iter": 60}}
    models = [{"model": name, "params": quick.get(name, {})} for name in names]
    recipe = TWO_FOLDS | {"search": {"models": models}, "report": {"every_model": True}}
    rows = run(houses(300, noise=0.05), models=None, recipe=recipe).summary["leaderboard"]
    assert {row["model"] for row in rows if row["test"]["r2"]["value"] > 0.7} == set(names)


def test_ranges_hold_and_are_wider_where_the_model_is_less_sure():
    model = run(houses(4_000), models="lightgbm").model
    said, (low, high) = model.predict(FRESH), model.predict_range(FRESH).T
    held, width = FRESH["price"].between(low, high), high - low
    assert np.all((low <= said) & (said <= high))
    assert 0.87 < held.mean() < 0.93
    for parts in (pd.qcut(said, 3, labels=False), FRESH["age"] // 27):
        assert held.groupby(parts).mean().between(0.83, 0.96).all()
    assert width[FRESH["age"] > 60].mean() > 2 * width[FRESH["age"] < 20].mean()


def test_noise_does_not_ship_and_the_verdict_is_in_the_targets_units():
    table = houses().assign(price=lambda t: t["price"].map("${:,.0f}".format))
    assert "RMSE $" in run(table).verdict
    assert run(table.assign(price=np.roll(table["price"], 1))).status == "do_not_ship"


def test_in_time_order_the_last_amount_must_be_beaten():
    walk = 100 + np.random.default_rng(0).normal(size=(200, 6)).cumsum(axis=0)
    table = houses(1_200).assign(week=np.arange(1_200) // 6, shop=np.arange(1_200) % 6)
    table["price"] = walk.ravel()
    table["area"] = table["price"] + 4 * np.random.default_rng(1).normal(size=1_200)
    found = run(table, time="week", keep="area")
    assert (found.status, found.beats_baseline) == ("do_not_ship", True)
    assert "last period's amount" in found.verdict


TABLE = houses(1_500)
PRICE, SHARE = TABLE["price"], RANDOM.uniform(0.1, 0.9, 1_500)


@pytest.mark.parametrize(
    ("check", "leaks"),
    [
        ("giveaway", {"thousands": (PRICE / 1_000).round(1)}),
        ("giveaway", {"logged": np.log(PRICE).round(3)}),
        ("giveaway", {"band": pd.qcut(PRICE, 5, labels=list("abcde")).astype(str)}),
        ("leak", {"asked": (PRICE * RANDOM.normal(1, 0.02, 1_500)).round()}),
        ("leak", {"land": (PRICE * SHARE).round(), "house": (PRICE * (1 - SHARE)).round()}),
        ("leak", {"per_metre": (PRICE / TABLE["area"]).round(), "area": TABLE["area"]}),
    ],
)
def test_the_audit_knows_an_amounts_leaks(check, leaks):
    (found,) = Prepared(TABLE.assign(**leaks), "price").found(check)
    assert set(found.columns) == set(leaks)


def test_honest_columns_are_no_leak_of_an_amount():
    found = Prepared(houses(1_500, noise=0.05), "price")
    assert [finding.check for finding in found.findings] == ["task"]


@pytest.mark.plots
def test_an_amount_goes_through_every_command(tmp_path):
    table, new = saved(houses(), tmp_path / "t.csv"), saved(FRESH.head(300), tmp_path / "n.csv")
    words = ["run", table, "--target", "price", "--models", LINEAR, "--out", "out", "--json"]
    summary = json.loads(invoke(*words))
    assert [summary[key] for key in ("classes", "positive", "threshold")] == [None] * 3
    assert "Predicted against actual" in bakeoff.load("out").report.read_text(encoding="utf-8")
    batch = json.loads(invoke("score", "out", new, "--out", "p.csv", "--explain", "--json"))
    assert (batch["findings"], batch["performance"]["retrain"]) == ([], False)
    scored = pd.read_csv("p.csv")
    assert list(scored)[:4] == ["prediction", "prediction_low", "prediction_high", "reason_1"]
    for out in ("model", "model.pkl"):
        invoke("export", "out", "--out", out)
    copy = pickle.loads((tmp_path / "model.pkl").read_bytes())
    for model in (bakeoff.load_model("model"), copy, pickle.loads(pickle.dumps(copy))):
        np.testing.assert_allclose(model.predict(FRESH.head(300)), scored["prediction"])
        np.testing.assert_allclose(model.predict_range(FRESH.head(300)), scored.iloc[:, 1:3])
    refitted = clone(bakeoff.load("out").model).fit(FRESH, FRESH["price"])
    assert is_regressor(refitted)
    assert refitted.score(FRESH, FRESH["price"]) > 0.4
    assert bakeoff.load("out").predictions["prediction_high"].notna().sum() == 600
    with pytest.raises(BrokenBatchError, match='raises the predicted "price"'):
        bakeoff.score("out", FRESH.assign(area=FRESH["area"] * 10.76))


@pytest.mark.parametrize(
    ("change", "promoted"),
    [
        (lambda t: t["price"], True),
        (lambda t: t["price"] * 100, False),
        (lambda t: t["price"].mask(t.index >= 1_000, 0), False),
    ],
)
def test_only_a_sound_night_of_amounts_goes_live(train, change, promoted):
    live = train(FRESH.head(1_000), "price", models=LINEAR)
    table = FRESH.head(1_100).assign(price=change)
    again = train(table, "price", models=LINEAR, out=live.out, promote="if-better")
    assert again.summary["promotion"]["promoted"] == promoted


def test_a_wild_amount_and_a_missed_level_are_questioned():
    wild = houses().assign(price=lambda t: t["price"].mask(t.index == 5, 1e10))
    assert "in row 6 " in run(wild).verdict
    assert run(wild, metric="mae").status == "ship"
    later = houses(300, 1).assign(price=lambda t: t["price"] + 50_000)
    assert "own mean" in run(houses(), test=later).verdict


def test_one_huge_amount_does_not_set_the_blends_weights():
    random = np.random.default_rng(0)
    mean = random.gamma(4, 25, 3_000)
    amounts = random.exponential(mean)
    said = [(mean + random.normal(0, 20, 3_000))[:, None] for _ in range(3)]
    amounts[0], said[0][0] = 60_000, 600  # one model happens to lean its way
    task = Prepared(pd.DataFrame({"x": mean, "y": amounts}), "y").task
    weights = task.fit_pooling(said, Truth(amounts, task)).weights
    assert weights == pytest.approx([1 / 3] * 3, abs=0.1)
