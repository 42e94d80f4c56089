import inspect

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from kit import customers, fit

from bakeoff import InputError
from bakeoff.model.learners.models import make_estimator
from bakeoff.model.learners.parameters import main_names, overlaid

ONCE = {"folds": {"splits": 2}}


def mean_of(model, **params):
    entry = {"model": model, "params": params}
    summary = fit(customers(), models=[entry], metric="log_loss", recipe=ONCE).summary
    return next(row["mean"] for row in summary["leaderboard"] if row["model"] == model)


@pytest.mark.parametrize("model", ["lightgbm", "xgboost", "catboost"])
def test_a_parameter_counts_under_any_of_its_names(model):
    slow = mean_of(model, learning_rate=0.01, n_estimators=20)
    assert mean_of(model, eta=0.01, num_boost_round=20) == slow
    assert mean_of(model, n_estimators=20, eta=0.1) < slow - 0.03
    with pytest.raises(InputError, match='"eta" and "learning_rate" are one parameter'):
        mean_of(model, eta=0.1, learning_rate=0.2)


@pytest.mark.parametrize(
    ("model", "params"),
    [
        ("catboost", {"verbose": False, "random_seed": 4}),
        ("catboost", {"logging_level": "Silent"}),
        ("lightgbm", {"force_col_wise": True, "verbosity": -1, "num_threads": 1, "seed": 4}),
        ("xgboost", {"nthread": 1, "seed": 4, "lambda": 3}),
    ],
)
def test_a_stated_parameter_displaces_ours(model, params):
    assert mean_of(model, n_estimators=20, learning_rate=0.1, **params) < 0.62


def test_a_tuned_parameter_displaces_the_portfolios_under_another_name():
    space = {"model": "lightgbm_extra", "grid": {"eta": [0.5], "min_data_in_leaf": [33]}}
    result = fit(customers(), models=None, effort="quick", recipe={"tuning": {"spaces": [space]}})
    (trial,) = result.tuned.trials
    made = make_estimator("lightgbm", trial.candidate.params, 0).get_params()
    assert (made["learning_rate"], made["min_child_samples"], made["extra_trees"]) == (
        0.5,
        33,
        True,
    )
    assert not {"eta", "min_data_in_leaf"} & set(made)


@given(st.data(), st.sampled_from(["lightgbm", "xgboost", "catboost"]))
def test_whatever_the_two_names_the_stated_value_is_the_only_one(data, library):
    names = main_names(library)
    ours = data.draw(st.sampled_from(sorted(names)))
    stated = data.draw(st.sampled_from([name for name in names if names[name] == names[ours]]))
    assert overlaid(library, {ours: "ours"}, {stated: "stated"}) == {names[ours]: "stated"}


def test_the_names_of_lightgbm_are_the_librarys_own():
    import lightgbm

    ours, own = main_names("lightgbm"), inspect.signature(lightgbm.LGBMModel).parameters
    for group in lightgbm.basic._ConfigAliases._get_all_param_aliases().values():
        assert len({ours.get(name, name) for name in group}) == 1
        assert all(name in ours or name in own for name in group)


@pytest.mark.parametrize(
    ("model", "params"),
    [
        ("lightgbm", {"boosting": "dart", "num_leaves": 4}),
        ("xgboost", {"booster": "dart", "rate_drop": 0.3, "max_depth": 2}),
        ("catboost", {"learning_rate": 0.1, "depth": 2}),
    ],
)
def test_a_number_of_rounds_scores_the_same_in_a_grid_as_alone(model, params):
    longest = 210 if model == "catboost" else 60
    grid = {name: [value] for name, value in params.items()} | {"n_estimators": [20, longest]}
    recipe = ONCE | {
        "search": {"models": ["lda"]},
        "tuning": {"spaces": [{"model": model, "grid": grid}]},
    }
    result = fit(customers(), models=None, metric="log_loss", exhaustive=True, recipe=recipe)
    alone = mean_of(model, n_estimators=20, **params)
    assert np.isclose(result.summary["tuning"][0]["mean"], alone)
