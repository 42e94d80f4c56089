import threading
import time

import numpy as np
import pandas as pd
import pytest
from kit import customers, dataset, numbers_of, shared
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.svm import SVC

from bakeoff import InputError
from bakeoff.search import models, race
from bakeoff.search.pool import open_pool
from bakeoff.search.stopping import Stopper
from bakeoff.search.trials import p_value
from bakeoff.table.preprocess import Preprocessor

NUMBERS = ["balance", "age", "visits"]


def board(result):
    return result.leaderboard.set_index("model")


def literal(**more):
    """A recipe that plain scikit-learn can follow."""
    return {
        "columns": {"use": NUMBERS},
        "split": {"test_size": 0},
        "preprocess": {"steps": [{"encode": "none", "columns": NUMBERS}]},
        "folds": {"splits": 4, "seed": 3},
    } | more


def plain_score(model, table):
    folds = StratifiedKFold(4, shuffle=True, random_state=3)
    return cross_val_score(
        model, table[NUMBERS], table["renewed"], cv=folds, scoring="roc_auc"
    ).mean()


@pytest.mark.parametrize("classes", [2, 3])
def test_every_model_learns(train, classes):
    table = customers(400, signal=2)
    if classes == 3:
        table.loc[table["age"] > 55, "renewed"] = "retired"
    names = [name for name, model in models.MODELS.items() if model.path]
    entries = [{"model": n, "params": {"iterations": 50} if n == "catboost" else {}} for n in names]
    recipe = {"folds": {"splits": 2}}
    found = board(
        train(
            table,
            models=[*entries, "sklearn.linear_model.RidgeClassifier"],
            exhaustive=True,
            recipe=recipe,
        )
    )
    assert set(found.index) == {*names, "RidgeClassifier", "baseline"}
    assert found["mean"].drop("baseline").min() > 0.7
    assert found.loc["baseline", "mean"] == 0.5


def test_a_margin_model_is_scored_by_its_margins(train):
    table = customers()
    found = board(train(table, models="svc", recipe=literal()))
    assert found.loc["svc", "mean"] == pytest.approx(plain_score(SVC(), table))


@pytest.mark.parametrize(
    "model", ["logistic_regression", "gradient_boosting", "xgboost", "catboost"]
)
def test_class_weights_go_by_the_users_labels(train, model):
    def recall(weights):
        params = {"class_weight": weights} | ({"iterations": 30} if model == "catboost" else {})
        result = train(customers(), models=[{"model": model, "params": params}], threshold=0.5)
        return result.summary["test"]["recall"]["value"]

    assert recall({"yes": 20}) > recall({"no": 20}) + 0.1


def test_a_failing_model_is_listed_and_the_run_goes_on(train):
    broken = {"model": "knn", "params": {"n_neighbors": 5_000}}
    result = train(customers(), models=[broken, "lda"])
    assert (result.summary["winner"], board(result).loc["knn", "status"]) == ("lda", "failed")
    assert "n_neighbors" in board(result).loc["knn", "note"]
    with pytest.raises(InputError, match="No model could be fitted"):
        train(customers(), models=[broken])


def test_a_model_that_cannot_scale_is_left_out_with_a_finding(train):
    summary = train(customers(80_000), models="svc,lda").summary
    assert any("svc was left out" in finding["message"] for finding in summary["findings"])


def test_a_large_table_is_raced_on_samples_first(train):
    stump = {"model": "decision_tree", "params": {"max_depth": 1}}
    found = board(train(customers(65_000), models=[stump, "lda"]))
    assert "sample of 10,000" in found.loc["decision_tree", "note"]
    assert list(found["folds"][["lda", "decision_tree"]]) == [5, 0]


def test_racing_drops_the_weak_and_the_survivor_predicts_every_row(train):
    options = {"models": "logistic_regression,decision_tree", "recipe": {"folds": {"repeats": 4}}}
    result = train(customers(1_500), **options)
    assert list(board(result)["folds"][:2]) == [5, 3]
    assert sorted(dataset(result, "chosen_predictions")["row"]) == list(range(1_200))
    scores = result.out.glob("*/fold_scores.csv/*/*")
    shared_folds = pd.read_csv(next(scores)).dropna()
    lead = (shared_folds["logistic_regression"] - shared_folds["decision_tree"]).mean()
    assert board(result).loc["decision_tree", "behind"] == pytest.approx(lead)
    assert set(board(train(customers(1_500), exhaustive=True, **options))["folds"]) == {20}


def test_boosting_rounds_are_read_off_one_fit(train, monkeypatch):
    table, fitted, fit = customers(), [], GradientBoostingClassifier.fit
    expected = [
        plain_score(GradientBoostingClassifier(n_estimators=n, random_state=0), table)
        for n in (5, 20, 40)
    ]

    def counted(self, X, y, sample_weight=None):
        fitted.append((self.n_estimators, len(X)))
        return fit(self, X, y)

    monkeypatch.setattr(GradientBoostingClassifier, "fit", counted)
    space = {"model": "gradient_boosting", "grid": {"n_estimators": [5, 20, 40]}}
    recipe = literal(search={"models": ["lda"]}, tuning={"spaces": [space]})
    result = train(table, models=None, exhaustive=True, recipe=recipe)
    assert [row["mean"] for row in result.summary["tuning"]] == pytest.approx(expected)
    assert [rounds for rounds, rows in fitted if rows < len(table)] == [40] * 4


def test_ranges_are_drawn_within_their_bounds(train):
    ranges = {
        "max_depth": {"low": 2, "high": 6},
        "ccp_alpha": {"low": 1e-4, "high": 1e-2, "log": True},
    }
    recipe = {"tuning": {"spaces": [{"model": "decision_tree", "ranges": ranges, "draws": 6}]}}
    drawn = pd.DataFrame(
        row["params"]
        for row in train(customers(), models="decision_tree", recipe=recipe).summary["tuning"]
    )
    assert len(drawn) == 6
    assert drawn["max_depth"].isin(range(2, 7)).all()
    assert drawn["ccp_alpha"].between(1e-4, 1e-2).all()


def test_a_stated_list_gets_no_blend_tuning_or_early_stopping(train):
    result = train(
        customers(), models="lightgbm,logistic_regression", recipe={"report": {"every_model": True}}
    )
    assert (set(board(result).index), result.summary["tuning"]) == (
        {"lightgbm", "logistic_regression", "baseline"},
        [],
    )
    fitted = {
        model.design.name: model.members_[0].estimator
        for model in dataset(result, "trained_models")
    }
    assert fitted["lightgbm"].booster_.num_trees() == 100


def test_the_encodings_are_fitted_once_per_fold_on_its_own_rows(train, monkeypatch):
    sizes, fit = [], Preprocessor.fit_transform
    monkeypatch.setattr(
        Preprocessor,
        "fit_transform",
        lambda self, x, *rest: sizes.append(len(x)) or fit(self, x, *rest),
    )
    train(customers(), models="lda,knn,decision_tree", exhaustive=True, recipe=literal())
    assert sorted(sizes) == [450] * 4 + [600]


def test_the_numbers_are_the_same_at_any_jobs(train):
    first, second = (train(customers(1_600), models=None, jobs=jobs) for jobs in (1, 3))
    assert numbers_of(first.summary) == numbers_of(second.summary)


def test_on_noise_no_score_is_flattered_and_nothing_is_learned(train):
    summaries = [
        train(customers(1_000, seed, signal=0), models=None, exhaustive=True).summary
        for seed in range(3)
    ]
    rows = pd.DataFrame([row for summary in summaries for row in summary["leaderboard"]])
    assert rows.loc[rows["model"].str.contains("gbm|catboost|blend"), "mean"].mean() < 0.52
    assert all("nothing was learned" in s["verdict"] and not s["beats_baseline"] for s in summaries)
    assert "baseline" not in [summary["winner"] for summary in summaries]


def test_one_halfs_best_round_ignores_the_other_half():
    own = [5, 4, 3] + [3.5] * 30 + [1] * 30

    def best(other):
        stopper = Stopper(learning_rate=0.2, deadline=np.inf)
        next(
            (
                at
                for at, pair in enumerate(zip(own, other, strict=True), 1)
                if not stopper.goes_on(at, list(pair))
            ),
            None,
        )
        return stopper.best[0]

    assert best([1] * 63) == best(list(range(63, 0, -1))) == 3


def test_the_corrected_t_test_gives_the_reference_figure():
    folds = pd.read_csv(shared("reference/bank_lineup_folds.csv"))
    lead = (folds["Gradient Boosting"] - folds["Random Forest"]).to_numpy()
    assert p_value(lead, overlap=1 / 4) == pytest.approx(0.0124, abs=5e-5)


def test_the_pool_walks_away_from_a_task_at_the_deadline():
    gate = threading.Event()
    with open_pool(gate, jobs=2) as pool:
        done = list(
            pool.run(
                lambda event, blocks: blocks and event.wait(60), [True, False], time.time() + 1
            )
        )
    gate.set()
    assert done == [(False, False)]


def test_a_spent_budget_still_gives_a_tested_model(train):
    summary = train(customers(), models=None, budget=0.01).summary
    assert summary["beats_baseline"]
    assert "budget" in [finding["check"] for finding in summary["findings"]]
    assert max(row["folds"] for row in summary["leaderboard"]) == 1


def test_a_model_too_slow_for_the_budget_is_fitted_on_a_sample(train, monkeypatch):
    monkeypatch.setattr(race, "affordable_rows", lambda arena, task: 100)
    result = train(customers(), models="lda", budget=1_000)
    assert dataset(result, "compared")["trials"][0]["fit_rows"] == 100
    assert "budget" in [finding["check"] for finding in result.summary["findings"]]


def test_a_generous_budget_changes_nothing(train):
    free, bounded = (train(customers(2_000), models="lda,knn", budget=b) for b in (None, 10_000))
    assert numbers_of(free.summary) == numbers_of(bounded.summary)
