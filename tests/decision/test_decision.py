import pickle

import numpy as np
import pandas as pd
import pytest
from kit import customers, dataset, fit, task
from scipy.stats import beta
from sklearn.base import clone, is_classifier
from sklearn.metrics import brier_score_loss, f1_score, roc_auc_score
from sklearn.model_selection import cross_val_score

from bakeoff.decision.intervals import Bootstrap, Forecast
from bakeoff.task.metrics import Truth
from bakeoff.task.observations import Observations

FRESH = customers(5_000, seed=99)
YES = FRESH["renewed"] == "yes"


def figures(labels, scores, clusters=None):
    clusters = np.arange(len(labels)) if clusters is None else clusters
    bootstrap = Bootstrap(Truth(np.array(labels), task()), clusters)
    return bootstrap.figures(Forecast(np.column_stack([1 - scores, scores]), 0.5))


@pytest.mark.parametrize("how", ["a split", "a test file"])
def test_altering_the_held_out_rows_changes_no_fitted_parameter_and_no_choice(how):
    table, test = customers(500), customers(200, seed=1)
    given = {"test": test} if how == "a test file" else {}
    given["recipe"] = {"folds": {"splits": 3}}
    first = fit(table, models=None, **given)
    if "test" in given:
        given["test"] = test.assign(
            balance=-test["balance"], region="mars", age="old", renewed="yes"
        )
    else:
        held = table.index.isin(first.test_observations.row)
        table = table.assign(
            balance=table["balance"].mask(held, table["balance"] * -100),
            region=table["region"].mask(held, "mars"),
            age=table["age"].astype(str).mask(held, "old"),
        )
    second = fit(table, models=None, **given)
    assert first.summary["test"] != second.summary["test"]
    for key in ("winner", "threshold", "tuning", "features"):
        assert first.summary[key] == second.summary[key]
    assert first.leaderboard["mean"].equals(second.leaderboard["mean"])
    assert first.train_features.equals(second.train_features)
    assert first.choice.designs == second.choice.designs
    assert (first.model.predict_proba(FRESH) == second.model.predict_proba(FRESH)).all()


def test_the_model_that_was_tested_ships_unless_refitted():
    table, test = customers(), customers(300, seed=1)
    tested, refitted = fit(table, test=test), fit(table, test=test, refit=True)
    figures = tested.summary["test"]
    assert figures["roc_auc"]["value"] == pytest.approx(
        roc_auc_score(test["renewed"], tested.model.predict_proba(test)[:, 1])
    )
    assert figures["f1"]["value"] == pytest.approx(
        f1_score(test["renewed"], tested.model.predict(test), pos_label="yes")
    )
    assert refitted.summary["test"] == figures
    assert "earlier fit" in refitted.verdict
    both = pd.concat([table, test])
    on_all = clone(tested.model).fit(both, both["renewed"])
    np.testing.assert_allclose(
        refitted.model.predict_proba(FRESH), on_all.predict_proba(FRESH), atol=1e-6
    )


@pytest.mark.parametrize("labels", [(0, 1), (False, True), ("no", "Yes")])
def test_the_stored_model_is_a_scikit_learn_classifier_in_the_users_labels(labels):
    table = customers()
    table["renewed"] = table["renewed"].map(dict(zip(("no", "yes"), labels, strict=True)))
    model = pickle.loads(pickle.dumps(fit(table).model))
    assert is_classifier(model)
    assert list(model.classes_) == sorted(labels)
    assert model.score(table, table["renewed"]) > 0.7
    assert cross_val_score(model, table, table["renewed"], scoring="roc_auc", cv=3).min() > 0.8


@pytest.mark.parametrize(
    "model", ["svc", {"model": "logistic_regression", "params": {"class_weight": {"yes": 10}}}]
)
def test_margins_and_weighted_scores_are_calibrated(model):
    scores = fit(customers(2_000), models=[model]).model.predict_proba(FRESH)[:, 1]
    plain = fit(customers(2_000)).model.predict_proba(FRESH)[:, 1]
    assert scores.mean() == pytest.approx(YES.mean(), abs=0.03)
    assert brier_score_loss(YES, scores) < brier_score_loss(YES, plain) + 0.015


def test_a_fixed_threshold_cuts_the_models_own_scores():
    weighted = {"model": "logistic_regression", "params": {"class_weight": {"yes": 10}}}
    model = fit(customers(), models=[weighted], threshold=0.4).model
    scores = model.predict_proba(FRESH)[:, 1]
    assert scores.mean() > YES.mean() + 0.2
    assert ((model.predict(FRESH) == "yes") == (scores > 0.4)).all()


def test_a_capacity_holds_on_new_rows():
    flagged = fit(customers(3_000), capacity=0.1).model.predict(FRESH) == "yes"
    assert flagged.mean() == pytest.approx(0.1, abs=0.02)


def test_an_oversampled_table_is_corrected_to_the_real_share():
    table = customers(9_000)
    table = table[(table["renewed"] == "yes") | (table.index % 4 == 0)]
    result = fit(table, prevalence=YES.mean())
    real_precision = YES[result.model.predict(FRESH) == "yes"].mean()
    assert result.model.predict_proba(FRESH)[:, 1].mean() == pytest.approx(YES.mean(), abs=0.02)
    assert result.summary["test"]["precision"]["value"] == pytest.approx(real_precision, abs=0.06)


def test_gains_from_a_column_which_is_then_no_feature():
    table, test = (customers(800, seed).assign(gift=np.arange(800) % 7 + 3.0) for seed in (0, 1))
    goal = {"metric": "gain", "gain": {"tp": {"column": "gift", "plus": -2}, "fp": -2}}
    result = fit(table, test=test, recipe={"goal": goal})
    worth = np.where(test["renewed"] == "yes", test["gift"], 0) - 2
    assert "gift" not in result.summary["features"]
    assert result.summary["test"]["gain"]["value"] == pytest.approx(
        (worth * (result.model.predict(test) == "yes")).mean()
    )
    assert result.summary["gains"]["everyone"]["value"] == pytest.approx(worth.mean())


def test_the_simplest_tied_model_can_ship():
    entries = [{"model": "logistic_regression", "params": {"C": 0.001}}, "lda"]
    summary = fit(customers(300), models=entries, choose="simplest", exhaustive=True).summary
    assert [row["model"] for row in summary["leaderboard"] if row["tied"]] == [
        "lda",
        "logistic_regression",
    ]
    assert summary["winner"] == "logistic_regression"


def test_a_rates_interval_is_jeffreys():
    found = figures([1] * 40 + [0] * 60, np.repeat([0.9, 0.1], [30, 70]))["recall"]
    assert [found["low"], found["high"]] == pytest.approx(
        beta(30.5, 10.5).ppf([0.025, 0.975]), abs=0.012
    )


def test_a_perfect_score_on_few_rows_has_a_wide_interval():
    found = figures([0, 0, 0, 1, 1], np.array([0, 0, 0, 1.0, 1.0]))
    assert all(figure["high"] - figure["low"] > 0.2 for figure in found.values())


def test_groups_widen_the_interval():
    random = np.random.default_rng(0)
    groups = np.repeat(np.arange(40), 20)
    labels, scores = (np.arange(40) % 2)[groups], random.random(40)[groups]
    by_group = figures(labels, scores, Observations(groups, labels, groups).clusters())["roc_auc"]
    by_row = figures(labels, scores)["roc_auc"]
    assert by_group["high"] - by_group["low"] > 3 * (by_row["high"] - by_row["low"])


def test_the_drivers_are_the_columns_that_made_the_target(trained):
    drivers = dataset(trained, "drivers")
    assert list(drivers["importance"])[-1] == "visits"
    directions = {effect["column"]: effect["sentence"] for effect in drivers["effects"]}
    assert ("likelier" in directions["balance"], "rarer" in directions["age"]) == (True, True)
    assert directions["region"].startswith("is likeliest at north,")
    coefficients = dict(drivers["weights"][0]["values"])
    assert coefficients["balance"] > 0 > coefficients["age"]


def test_a_capacity_that_equal_scores_cannot_meet_stops_the_launch():
    summary = fit(customers(3_000)[["region", "renewed"]], capacity=0.15).summary
    assert "threshold" in [finding["check"] for finding in summary["findings"]]
    assert "Once that is settled" in summary["verdict"]
