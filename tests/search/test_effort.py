"""What the portfolio finds, on tables where the answer is known."""

import functools
import time

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from kit import Prepared, customers, fit, numbers_of, task
from scipy.special import expit
from sklearn.base import clone
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.model_selection import KFold, cross_val_score
from sklearn.naive_bayes import GaussianNB

from bakeoff import bundle
from bakeoff.audit.crowding import crowded_out
from bakeoff.decision import final
from bakeoff.model.design import Candidate
from bakeoff.model.estimator import fit_estimator
from bakeoff.model.features.fitting import fit_features
from bakeoff.model.features.generated import with_generated
from bakeoff.model.learners.forest import forest_of
from bakeoff.model.learners.pickled import Pickled
from bakeoff.recipe import Goal, Preprocess
from bakeoff.search import clock, explore, race
from bakeoff.search.clock import Clock
from bakeoff.search.folds import Fold
from bakeoff.search.leaderboard import leaderboard
from bakeoff.search.trials import Scorer, Trial
from bakeoff.table.values.columns import Notation
from bakeoff.task.metrics import Truth
from bakeoff.task.observations import Observations


def means(result):
    return result.leaderboard.set_index("model")["mean"]


def loans(rows, seed=0):
    """The price follows a ratio of two wide-ranging amounts."""
    random = np.random.default_rng(seed)
    debt, income = np.exp(random.uniform(0, 5, (2, rows)))
    price = np.sin(3 * np.log(debt / income)) + random.normal(0, 0.1, rows)
    return pd.DataFrame(
        {"debt": debt, "income": income, "age": random.random(rows), "price": price}
    )


def test_a_ratio_is_found_and_effects_stay_in_the_users_columns():
    result = fit(loans(900), "price", models=None, effort="quick", exhaustive=True)
    assert means(result)["lightgbm_generated"] < 0.7 * means(result)["lightgbm"]
    assert list(result.drivers.importance)[-1] == "age"
    assert set(result.drivers.importance) == {"debt", "income", "age"}
    model, fresh = result.model, loans(500, 1)
    stored = bundle.unpack(type(model.model_), bundle.pack(model.model_).__getitem__, "")
    assert np.array_equal(model.of(stored).predict(fresh), model.predict(fresh))
    assert not any(isinstance(each.predictor, Pickled) for each in stored.estimators)
    again = clone(model).fit(loans(900, 2), loans(900, 2)["price"])
    assert min(model.score(fresh, fresh["price"]), again.score(fresh, fresh["price"])) > 0.9


def test_three_folds_do_not_call_a_much_worse_model_tied():
    folds = [Fold(0, *sides) for sides in KFold(3).split(range(900))]
    random, of_amounts = np.random.default_rng(0), Prepared(loans(100), "price").task
    amounts = random.normal(size=900)

    def tied(spreads, clusters):
        scorer = Scorer(Truth(amounts, of_amounts), folds, Goal(metric="rmse"), clusters)
        errors = {"lightgbm": np.full(900, 0.5), "linear_regression": spreads}
        said = {
            name: {at: (amounts + size)[fold.check, None] for at, fold in enumerate(folds)}
            for name, size in errors.items()
        }
        trials = [
            Trial(Candidate(name, name), scorer.fold_scores(own, [0, 1, 2]), status="finished")
            for name, own in said.items()
        ]
        return [leaderboard(trials, scorer, each)[1].tied for each in ({}, said)]

    by_fold, rows = np.repeat([0.6, 0.8, 1.4], 300), np.arange(900)
    assert tied(by_fold, rows) == [True, False]
    assert tied(by_fold, rows // 300) == [True, True]  # three shops are only three cases
    assert tied(random.normal(0, 0.51, 900), rows) == [True, True]


@pytest.mark.parametrize("model", ["lightgbm", "xgboost"])
def test_only_a_large_fit_gets_threads_that_spin(model):
    def threads(rows):
        known = Observations.of(np.arange(rows) % 2)
        inputs = Candidate(model, model, {"n_estimators": 1}), np.ones((rows, 1)), known, task()
        return fit_estimator(*inputs, categorical=[], seed=0, threads=2).estimator.n_jobs

    assert (threads(1_000), threads(40_000)) == (1, 2)


def test_crossed_categories_are_found():
    random = np.random.default_rng(0)
    shop, day = random.integers(14, size=(2, 2_500))
    odds = random.choice([-2, 2], (14, 14))[shop, day]
    table = pd.DataFrame({"shop": [f"s{n}" for n in shop], "day": [f"d{n}" for n in day]})
    table = table.assign(spend=random.random(2_500), renewed=random.random(2_500) < expit(odds))
    assert means(fit(table, models=None, effort="quick"))["lightgbm_generated"] > 0.83


@functools.cache
def _noise():
    table = customers(200, signal=0).assign(shop=[f"s{n % 9}" for n in range(200)])
    return Prepared(table, related="mixed")


@settings(max_examples=10)
@given(st.integers(0, 1_000))
def test_no_generated_feature_sees_its_own_rows_label(seed):
    made = _noise()
    known, frame, columns = made.train_observations, made.features, made.audit.columns

    def crossed(labels):
        rows = type(known)(known.row, labels, known.unit)
        features, matrix = with_generated(
            *fit_features(frame, rows, columns, Preprocess()), frame, rows, columns
        )
        named = ((f, values) for f, values in zip(features.outputs, matrix.T, strict=True))
        return {frozenset((f.source, *f.others)): v for f, v in named if " with " in f.name}

    row = seed % len(known)
    before, after = crossed(known.label), crossed(known.label ^ (np.arange(len(known)) == row))
    assert before and all(
        before[key][row] == after[key][row] for key in before.keys() & after.keys()
    )


def test_rare_levels_learn_from_those_that_share_their_words():
    random = np.random.default_rng(0)
    rank, field = random.integers(4, size=1_500), random.integers(300, size=1_500)
    ranks = np.array(["Aide", "Officer", "Manager", "Director"])
    titles = [f"{a} f{b % 150}" for a, b in zip(ranks[rank], field, strict=True)]
    table = pd.DataFrame({"title": titles, "pay": 30 * rank + random.normal(0, 10, 1_500)})
    recipe = {"columns": {"types": {"title": "category"}}}
    result = fit(table, "pay", models="linear_regression", related="mixed", recipe=recipe)
    assert means(result)["linear_regression"] < 11.5


@pytest.mark.parametrize("kind", ["words", "category"])
def test_a_column_that_names_one_of_forty_classes_is_used_for_all_of_them(kind):
    random = np.random.default_rng(0)
    label = random.integers(40, size=2_400)
    shown = np.where(random.random(2_400) < 0.8, label, random.integers(40, size=2_400))
    hints = [f"part{t}x{random.integers(2)}" for t in shown]
    if kind == "words":
        hints = [" ".join([*(f"w{w}" for w in random.integers(200, size=5)), h]) for h in hints]
    table = pd.DataFrame({"hint": hints, "size": random.random(2_400), "renewed": label}).astype(
        {"renewed": str}
    )
    assert fit(table, task="classification").summary["test"]["accuracy"]["value"] > 0.73


def test_a_forest_is_stored_small_and_predicts_as_it_did():
    random = np.random.default_rng(0)
    rows, labels = random.normal(size=(1_000, 5)), random.integers(30, size=1_000)
    trees = ExtraTreesClassifier(20, random_state=0).fit(rows, labels)
    forest = forest_of([each.tree_ for each in trees.estimators_])
    assert np.allclose(forest(rows + 0.1), trees.predict_proba(rows + 0.1))
    arrays = [each for each in vars(forest).values() if isinstance(each, np.ndarray)]
    assert sum(each.nbytes for each in arrays) < 10 * forest.sizes.sum()


def test_a_tied_blend_ships():
    summary = fit(customers(700, 3), models=None, effort="quick").summary
    (blend,) = (row for row in summary["leaderboard"] if row["model"] == "blend")
    assert blend["tied"] and summary["winner"] == summary["picks"]["best"] == "blend"


def test_high_tunes_and_ships_the_mean_of_several_fits_the_same_at_any_jobs(monkeypatch):
    monkeypatch.setattr(explore, "_BATCHES", {0: 1})
    recipe = {"folds": {"splits": 2}}
    first, second = (
        fit(customers(300), models=None, effort="high", jobs=jobs, recipe=recipe) for jobs in (1, 3)
    )
    assert numbers_of(first.summary) == numbers_of(second.summary)
    assert len(first.summary["tuning"]) == 4
    model = first.model.model_
    assert [len(fits) for fits in model.members] == [c.fits for c in model.design.candidates]
    several = next(fits for fits in model.members if len(fits) > 1)
    rows = model.encoded(first.test_features)[several[0].encoding]
    assert not np.allclose(several[0].scores(rows), several[1].scores(rows))


def test_high_leaves_a_stated_parameter_alone_and_fills_a_budget():
    entry = {"model": "extra_trees", "params": {"min_samples_leaf": 7, "n_estimators": 3}}
    options = {"models": [entry], "effort": "high", "recipe": {"folds": {"splits": 2}}}
    free = fit(customers(200), **options).summary["tuning"]
    assert {name for row in free for name in row["params"]} == {"max_features"}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(explore, "_MOST_BATCHES", 9)
        assert len(fit(customers(200), budget=1_000, **options).summary["tuning"]) > len(free)


def test_a_spent_budget_buys_a_booster_on_a_large_table():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(70_000, 4)), columns=list("abcd"))
    table["renewed"] = random.random(70_000) < expit(3 * table["a"] * table["b"])
    summary = fit(table, models=None, budget=0.01).summary
    assert (summary["winner"], summary["test"]["roc_auc"]["value"] > 0.8) == ("lightgbm", True)
    assert "the final fit used" not in str(summary["findings"])  # a fold fits 37,333 of the 56,000


def wide_table(rows=600, columns=300):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(rows, columns)).round(4)).add_prefix("x")
    table["plan"] = random.choice(["basic", "plus", "pro"], rows)
    table["spend"] = [f"${cents / 100:,.2f}" for cents in random.integers(10**5, 10**6, rows)]
    spend = table["spend"].str.replace("[$,]", "", regex=True).astype(float)
    odds = 2 * table["x299"] + 3 * (table["plan"] == "pro") + (spend - 7_000) / 1_500
    return table.assign(renewed=random.random(rows) < expit(odds))


def test_a_short_budget_keeps_the_telling_and_the_named_columns_of_a_wide_table():
    table = wide_table().assign(signed=[f"2024-03-{1 + 7 * n % 28:02}" for n in range(600)])
    summary = fit(table, models="lightgbm", budget=0.01, keep=["x250"]).summary
    assert {"x299", "plan", "spend", "x250", "signed"} < set(summary["features"])
    assert len(summary["features"]) == 101 and "202 of 303 columns" in str(summary["findings"])
    assert summary["test"]["roc_auc"]["value"] > 0.8
    spared = {c for f in summary["findings"] if f["check"] == "budget" for c in f["columns"]}
    assert spared == set(table) - {"renewed", *summary["features"]}


def test_a_long_budget_keeps_every_column_of_a_wide_table():
    assert len(fit(wide_table(), models="lda", budget=10_000).summary["features"]) == 302


def test_columns_are_not_picked_for_noise_that_suits_the_training_rows():
    random = np.random.default_rng(1)
    table = pd.DataFrame(random.normal(size=(400, 1_000))).add_prefix("x")
    labels = random.integers(2, size=400)
    out = crowded_out(table, Observations.of(labels), [], Notation(), 0.01)
    scores = cross_val_score(GaussianNB(), table.drop(columns=out), labels, scoring="roc_auc")
    assert len(out) == 900 and scores.mean() < 0.6  # the best tenth would score 0.85


@pytest.mark.parametrize(("took", "times"), [(0.5, 1), (2, 2), (100, 3)])
def test_a_slow_machine_keeps_more_time_for_the_report(monkeypatch, took, times):
    def kept(took):
        monkeypatch.setattr(clock.timeit, "repeat", lambda *_, **__: [took * clock._LOOP_SECONDS])
        return 100 - Clock(0, 100).fit_ends(10_000, 20)

    monkeypatch.setattr(clock, "slowness", clock.slowness.__wrapped__)
    assert kept(took) == pytest.approx(times * kept(1))


def test_a_budget_covers_the_refit(monkeypatch):
    deadlines, plain = [], final.fit_models
    monkeypatch.setattr(final, "fit_models", lambda *a: deadlines.append(a[5]) or plain(*a))
    started = time.time()
    fit(customers(), refit=True, budget=1_000)
    assert started < deadlines[0] < started + 600 < deadlines[1] < time.time() + 1_000
    hurried = fit(customers(), refit=True, budget=0.01).summary
    assert not hurried["refit"] and "no time to refit" in str(hurried["findings"])
    assert Clock(started, 1_000, fits=2).search_ends(1, 1) < Clock(started, 1_000).search_ends(1, 1)


@pytest.mark.parametrize("model", ["lightgbm", "xgboost", "extra_trees", "catboost"])
def test_a_lone_fit_takes_every_core_and_comes_out_the_same(model, monkeypatch):
    params = {"n_estimators": 10}
    threads, plain = [], race.evaluate
    monkeypatch.setattr(
        race, "evaluate", lambda d, job: threads.append(job.threads) or plain(d, job)
    )
    options = {"models": [{"model": model, "params": params}], "recipe": {"folds": {"splits": 2}}}
    one, many = (fit(customers(6_000), jobs=jobs, **options).summary for jobs in (1, 4))
    assert threads == [1, 1, 2, 2]
    assert numbers_of(one) == numbers_of(many)
