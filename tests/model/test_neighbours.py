"""What a model learns from the nearest training rows, and when it may recall relatives."""

import functools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from kit import Prepared, customers, fit, numbers_of
from scipy.special import expit
from sklearn.base import clone
from sklearn.metrics import log_loss, root_mean_squared_error

from bakeoff import bundle
from bakeoff.decision import recalling
from bakeoff.model.contributions import Contributions
from bakeoff.model.features.fitting import fit_features
from bakeoff.model.features.nearby import with_nearby
from bakeoff.recipe import Preprocess

PORTFOLIO = {"models": None, "effort": "quick"}


def homes(rows, seed=0):
    """The price follows a fine pattern on the map, and four columns say nothing."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.random((rows, 6)), columns=["north", "east", *"abcd"])
    north, east = 9 * table["north"], 9 * table["east"]
    wave = np.sin(2 * north + np.sin(2 * east)) * np.cos(north - 2 * east)
    return table.assign(price=wave + north / 9 - east / 9 + random.normal(0, 0.1, rows))


def visits(cases, seed, first=0):
    """Six visits of each case, which has an effect of its own that no column explains."""
    own = [np.random.default_rng(case).normal(size=6) for case in range(first, first + cases)]
    own, random = np.repeat(own, 6, axis=0), np.random.default_rng(seed)
    table = pd.DataFrame(own[:, :5].round(2), columns=["height", "weight", "pulse", "iron", "salt"])
    table["dose"] = random.normal(size=len(table))
    level = table["dose"] + table["height"] + 1.5 * own[:, 5]
    return table.assign(level=level + random.normal(0, 0.4, len(table)))


def as_classes(table, classes=2):
    cuts = [[0], [-1, 1]][classes - 2]
    return table.assign(level=np.array(["a", "b", "c"])[np.digitize(table["level"], cuts)])


def found(result, check):
    return [each["message"] for each in result.summary["findings"] if each["check"] == check]


def stored_again(model):
    files = bundle.pack(model.model_)
    return model.of(bundle.unpack(type(model.model_), files.__getitem__, ""))


@functools.cache
def with_test_file():
    return fit(visits(150, 0), "level", test=visits(150, 1)[::3], **PORTFOLIO)


def test_a_pattern_on_a_map_is_found():
    result, fresh = fit(homes(3_000), "price", exhaustive=True, **PORTFOLIO), homes(500, 1)
    means = result.leaderboard.set_index("model")["mean"]
    assert means["lightgbm_nearby"] < 0.7 * means["lightgbm"]
    assert set(list(result.drivers.importance)[:2]) == {"north", "east"}
    said = result.model.predict(fresh)
    assert np.array_equal(stored_again(result.model).predict(fresh), said)
    assert np.allclose(result.model.predict(fresh[7:8]), said[7])


@functools.cache
def _noise():
    return Prepared(customers(300, signal=0), related="mixed")


@settings(max_examples=10)
@given(st.integers(0, 1_000))
def test_neither_a_row_nor_its_copy_is_among_its_neighbours(seed):
    data = _noise()
    twice = np.repeat(np.random.default_rng(seed).permutation(len(data.features)), 2)
    inputs = data.features.iloc[twice], data.train_observations.take(twice), data.audit.columns
    features, matrix = with_nearby(*fit_features(*inputs, Preprocess()), *inputs)
    nearby = [at for at, feature in enumerate(features.outputs) if feature.role == "nearby"]
    assert max(abs(np.corrcoef(matrix[:, at], inputs[1].label)[0, 1]) for at in nearby) < 0.3


def test_known_cases_are_recalled_and_new_ones_lose_little():
    result = with_test_file()
    model, known, new = result.model, visits(150, 2), visits(300, 3, first=1_000)

    def errors(table):
        typed = model.model_.schema.read(table).frame
        both = model.model_.own_scores(typed), model.model_.scores_if_new(typed)
        return [root_mean_squared_error(table["level"], each) for each in both]

    assert errors(known)[0] < 0.6 * errors(known)[1]
    assert errors(new)[0] < 1.03 * errors(new)[1]
    ranges = [model.predict_range(table) for table in (known, new)]
    assert np.ptp(ranges[0], axis=1).mean() < 0.8 * np.ptp(ranges[1], axis=1).mean()
    for table, ends in zip((known, new), ranges, strict=True):
        assert table["level"].between(*ends.T).mean() > 0.84
    assert result.status == "settle_first" and len(found(result, "recall")) == 2


def test_what_ships_is_what_was_tested_and_survives_storing_and_fitting_again():
    result, test = with_test_file(), visits(150, 1)[::3]
    said = stored_again(result.model).predict(test)
    assert root_mean_squared_error(test["level"], said) == pytest.approx(
        result.summary["test"]["rmse"]["value"]
    )
    assert np.allclose(result.model.predict(test[3:4]), said[3])
    assert result.model.predict(test[:0]).shape == (0,)
    others, later = visits(150, 4, first=500), visits(150, 5, first=500)
    assert clone(result.model).fit(others, others["level"]).score(later, later["level"]) > 0.85


def test_reasons_count_what_is_recalled():
    model = with_test_file().model.model_
    typed = model.schema.read(visits(20, 6)).frame
    forecast = model.forecast(typed)
    parts = Contributions(model, model.card.profile)(typed, forecast)
    assert np.std(forecast[:, 0] - parts.sum(axis=1)) < 0.02


def test_the_test_file_has_no_say_in_what_is_recalled():
    strangers = fit(visits(150, 0), "level", test=visits(50, 1, first=900), **PORTFOLIO)
    assert numbers_of(strangers.summary)[0] == numbers_of(with_test_file().summary)[0]
    fresh = visits(150, 2)
    assert np.array_equal(strangers.model.predict(fresh), with_test_file().model.predict(fresh))


@pytest.mark.parametrize("classes", [2, 3])
def test_classes_are_recalled(classes):
    train, test = (as_classes(visits(200, seed), classes) for seed in (0, 1))
    model = fit(train, "level", test=test, **PORTFOLIO).model.model_
    typed = model.schema.read(test).frame
    recalled, plain = model.own_scores(typed), model.scores_if_new(typed)
    assert np.allclose(recalled.sum(axis=1), 1) and recalled.min() > 0
    assert log_loss(test["level"], recalled) < 0.85 * log_loss(test["level"], plain)


def test_a_score_that_rests_on_recall_is_asked_about_even_if_the_audit_is_silent():
    result = with_test_file()
    model, test = result.model.model_, result.test_observations.truth(result.audit.task)
    plain = recalling.Forecast(model.scores_if_new(result.test_features), None)
    recipe = result.recipe.model_copy(update={"goal": model.task.completed(result.recipe.goal)})
    (asked,) = recalling.if_new_findings(result.summary["test"], test, plain, recipe, [])
    assert asked.check == "repeated_entity" and "--related together" in asked.message


@pytest.mark.parametrize(
    "options",
    [
        {"test": None},
        {"related": "together"},
        {"models": "lightgbm"},
        {"choose": "simplest"},
        {"monotone": {"dose": "up"}},
        {"metric": "pinball"},
    ],
    ids=str,
)
def test_nothing_is_recalled_for_new_cases_or_against_the_users_wish(options):
    ready = Prepared(visits(60, 0), "level", **{"test": visits(9, 1, first=900)} | options)
    assert not recalling.may_recall(ready.recipe, ready.audit, len(ready.train))


def test_a_test_file_that_leaves_few_rows_to_learn_from_is_asked_about():
    options = {"models": "linear_regression", "related": "together"}
    most, some = (fit(visits(150, 0), "level", test=visits(n, 1), **options) for n in (135, 50))
    assert most.status == "settle_first" and "without --test" in found(most, "few_rows")[0]
    assert some.status == "ship"


def test_unrelated_rows_are_not_recalled():
    table = customers(1_500)
    table["renewed"] = np.random.default_rng(0).random(1_500) < expit(table["age"] / 9 - 5)
    result = fit(table, related="mixed", **PORTFOLIO)
    assert recalling.may_recall(result.recipe, result.audit, 1_500)
    assert result.model.model_.recall is None and not found(result, "recall")
