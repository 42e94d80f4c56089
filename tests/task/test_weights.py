"""Rows that count for more than others: by a weight, or by what each is worth."""

import numpy as np
import pytest
from kit import customers, fit

import bakeoff
from bakeoff import InputError

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def weighted(rows, seed):
    return customers(rows, seed).assign(times=np.random.default_rng(seed).integers(0, 4, rows))


def repeated(table):
    return table.loc[table.index.repeat(table["times"])].drop(columns="times")


@pytest.mark.parametrize(
    ("target", "model"), [("renewed", "logistic_regression"), ("balance", "linear_regression")]
)
def test_whole_weights_give_the_figures_of_repeated_rows(target, model):
    table, test = weighted(500, 0), weighted(300, 1)
    options = {"models": model, "recipe": {"folds": {"splits": 3}}}
    ours = fit(table, target, test=test, weight="times", **options).summary
    theirs = fit(repeated(table), target, test=repeated(test), **options).summary
    assert ours["features"] == theirs["features"]
    assert ours["threshold"] == pytest.approx(theirs["threshold"], abs=1e-3)
    assert ours["test"].pop("confusion", None) == theirs["test"].pop("confusion", None)
    for name in ours["test"].keys() - {"coverage"}:
        figure, other = ours["test"][name], theirs["test"][name]
        assert figure["value"] == pytest.approx(other["value"], rel=1e-3)
        # Without the balance, repeats cannot be told from coincidences, and count as more rows.
        widths = [each["high"] - each["low"] for each in (figure, other)]
        assert target == "balance" or widths[0] == pytest.approx(widths[1], rel=0.2)


def test_the_heavy_rows_steer_the_portfolio():
    table = customers(800, signal=2)
    other = table.assign(renewed=table["renewed"].map({"yes": "no", "no": "yes"}))
    table = table.where(table.index.to_series() % 3 == 0, other).assign(
        share=np.where(table.index % 3 == 0, 90.5, 0.5)
    )
    run = fit(table, weight="share", models=None, recipe={"folds": {"splits": 2}})
    fresh = customers(1_000, 1, signal=2)
    assert np.mean(run.model.predict(fresh) == fresh["renewed"]) > 0.75
    assert not [row for row in run.summary["leaderboard"] if row["status"] == "failed"]


@pytest.mark.parametrize(
    ("weights", "cause"),
    [([1, -1], "is negative"), ([1, None], "is empty"), ([0], "is 0 in every"), (["a"], "no num")],
)
def test_a_bad_weight_is_refused(weights, cause):
    with pytest.raises(InputError, match=cause):
        fit(customers().assign(times=weights * (600 // len(weights))), weight="times")


def test_a_model_that_takes_no_weights_is_left_out():
    summary = fit(weighted(300, 0), weight="times", models="knn,logistic_regression").summary
    assert "knn was left out: it cannot take weights" in str(summary["findings"])


def priced(rows, seed):
    return customers(rows, seed).assign(fee=np.random.default_rng(seed + 9).gamma(1, 10, rows))


GAIN = {"goal": {"gain": {"tp": {"column": "fee", "plus": -3}, "fp": -3}, "metric": "gain"}}
FRESH = priced(5_000, 1)


def earned(scored, table=FRESH):
    acted = scored["prediction"] == "yes"
    return (acted * (table["fee"] * (table["renewed"] == "yes") - 3)).mean()


def test_each_row_is_judged_by_its_own_amount(train):
    result = train(priced(2_000, 0), recipe=GAIN)
    scored = bakeoff.score(result.out, FRESH)
    np.testing.assert_allclose(
        scored["expected_gain"], scored["probability_yes"] * FRESH["fee"] - 3
    )
    assert list(scored["prediction"] == "yes") == list(scored["expected_gain"] > 0)
    assert list(scored["prediction"]) == list(result.model.predict(FRESH))
    at_one_cut = bakeoff.score(train(priced(2_000, 0), recipe=GAIN, threshold=0.3).out, FRESH)
    assert list(at_one_cut["prediction"] == "yes") == list(at_one_cut["probability_yes"] > 0.3)
    assert earned(scored) > 1.1 * earned(at_one_cut)
    with pytest.raises(bakeoff.BrokenBatchError, match="fee"):
        bakeoff.score(result.out, FRESH.assign(fee=FRESH["fee"] * 100))
    lacking = bakeoff.score(result.out, FRESH.drop(columns="fee"))
    assert "rests on an estimate" in str(lacking.attrs["findings"])
    assert earned(lacking) > 0.9 * earned(at_one_cut)


def test_a_capacity_takes_the_rows_that_gain_most(train):
    scored = bakeoff.score(train(priced(2_000, 0), recipe=GAIN, capacity=0.1).out, FRESH)
    acted = scored["prediction"] == "yes"
    assert acted.mean() == pytest.approx(0.1, abs=0.02)
    assert scored["expected_gain"][acted].min() > scored["expected_gain"][~acted].max()


def test_an_amount_that_comes_afterwards_is_estimated_and_never_read(train):
    def gifts(table):
        return table.assign(fee=(table["visits"] ** 2 + 1) * (table["renewed"] == "yes"))

    result, fresh = train(gifts(priced(2_000, 0)), recipe=GAIN), gifts(FRESH)
    scored = bakeoff.score(result.out, fresh.drop(columns=["fee", "renewed"]))
    assert "fee" not in result.summary["features"]
    assert scored.attrs["findings"] == []
    assert scored.equals(bakeoff.score(result.out, fresh))
    truth = scored["probability_yes"] * (fresh["visits"] ** 2 + 1) - 3
    assert scored["expected_gain"].corr(truth) > 0.9
    claim = result.summary["test"]["gain"]
    assert claim["low"] < earned(scored, fresh) < claim["high"]
