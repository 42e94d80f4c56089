import subprocess
import sys
import threading
import time

import numpy as np
import pandas as pd
import pytest
from kit import customers, fit, numbers_of, shared, task
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.svm import SVC

from bakeoff import InputError
from bakeoff.model.learners import models
from bakeoff.model.learners.stopping import Stopper
from bakeoff.search import evaluator, race
from bakeoff.search.pool import open_pool
from bakeoff.search.portfolio import portfolio
from bakeoff.search.trials import p_value
from bakeoff.table.values.columns import Column
from bakeoff.task.observations import Observations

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
def test_every_model_learns(classes):
    table = customers(400, signal=2)
    if classes == 3:
        table.loc[table["age"] > 55, "renewed"] = "retired"
    names = [name for name, model in models.MODELS.items() if model.path]
    entries = [{"model": n, "params": {"iterations": 50} if n == "catboost" else {}} for n in names]
    recipe = {"folds": {"splits": 2}}
    found = board(
        fit(
            table,
            models=[*entries, "sklearn.linear_model.RidgeClassifier"],
            exhaustive=True,
            recipe=recipe,
        )
    )
    assert set(found.index) == {*names, "RidgeClassifier", "baseline"}
    assert found["mean"].drop("baseline").min() > 0.7
    assert found.loc["baseline", "mean"] == 0.5


def test_a_margin_model_is_scored_by_its_margins():
    table = customers()
    found = board(fit(table, models="svc", recipe=literal()))
    assert found.loc["svc", "mean"] == pytest.approx(plain_score(SVC(), table))


@pytest.mark.parametrize(
    "model", ["logistic_regression", "gradient_boosting", "xgboost", "catboost"]
)
def test_class_weights_go_by_the_users_labels(model):
    def recall(weights):
        params = {"class_weight": weights} | ({"iterations": 30} if model == "catboost" else {})
        result = fit(customers(), models=[{"model": model, "params": params}], threshold=0.5)
        return result.summary["test"]["recall"]["value"]

    assert recall({"yes": 20}) > recall({"no": 20}) + 0.1


def test_a_failing_model_is_listed_and_the_run_goes_on():
    broken = {"model": "knn", "params": {"n_neighbors": 5_000}}
    result = fit(customers(), models=[broken, "lda"])
    assert (result.summary["winner"], board(result).loc["knn", "status"]) == ("lda", "failed")
    assert "n_neighbors" in board(result).loc["knn", "note"]
    with pytest.raises(InputError, match="No model could be fitted"):
        fit(customers(), models=[broken])


def test_a_model_that_cannot_scale_is_left_out_with_a_finding():
    summary = fit(customers(80_000), models="svc,lda").summary
    assert any("svc was left out" in finding["message"] for finding in summary["findings"])


def test_a_large_table_is_raced_on_samples_first():
    stump = {"model": "decision_tree", "params": {"max_depth": 1}}
    found = board(fit(customers(65_000), models=[stump, "lda"]))
    assert "sample of 10,000" in found.loc["decision_tree", "note"]
    assert list(found["folds"][["lda", "decision_tree"]]) == [5, 0]


def test_racing_drops_the_weak_and_the_survivor_predicts_every_row():
    options = {"models": "logistic_regression,decision_tree", "recipe": {"folds": {"repeats": 4}}}
    result = fit(customers(1_500), **options)
    assert list(board(result)["folds"][:2]) == [5, 3]
    assert sorted(result.chosen_predictions["row"]) == list(range(1_200))
    shared_folds = result.fold_scores.dropna()
    lead = (shared_folds["logistic_regression"] - shared_folds["decision_tree"]).mean()
    assert board(result).loc["decision_tree", "behind"] == pytest.approx(lead)
    assert set(board(fit(customers(1_500), exhaustive=True, **options))["folds"]) == {20}


def test_boosting_rounds_are_read_off_one_fit(monkeypatch):
    table, fitted, plain_fit = customers(), [], GradientBoostingClassifier.fit
    expected = [
        plain_score(GradientBoostingClassifier(n_estimators=n, random_state=0), table)
        for n in (5, 20, 40)
    ]

    def counted(self, X, y, sample_weight=None):
        fitted.append((self.n_estimators, len(X)))
        return plain_fit(self, X, y)

    monkeypatch.setattr(GradientBoostingClassifier, "fit", counted)
    space = {"model": "gradient_boosting", "grid": {"n_estimators": [5, 20, 40]}}
    recipe = literal(search={"models": ["lda"]}, tuning={"spaces": [space]})
    result = fit(table, models=None, exhaustive=True, recipe=recipe)
    assert [row["mean"] for row in result.summary["tuning"]] == pytest.approx(expected)
    assert [rounds for rounds, rows in fitted if rows < len(table)] == [40] * 4


def test_ranges_are_drawn_within_their_bounds():
    ranges = {
        "max_depth": {"low": 2, "high": 6},
        "ccp_alpha": {"low": 1e-4, "high": 1e-2, "log": True},
    }
    recipe = {"tuning": {"spaces": [{"model": "decision_tree", "ranges": ranges, "draws": 6}]}}
    drawn = pd.DataFrame(
        row["params"]
        for row in fit(customers(), models="decision_tree", recipe=recipe).summary["tuning"]
    )
    assert len(drawn) == 6
    assert drawn["max_depth"].isin(range(2, 7)).all()
    assert drawn["ccp_alpha"].between(1e-4, 1e-2).all()


def test_a_stated_list_gets_no_blend_tuning_or_early_stopping():
    result = fit(customers(), models="lightgbm,decision_tree")
    assert (set(board(result).index), result.summary["tuning"]) == (
        {"lightgbm", "decision_tree", "baseline"},
        [],
    )
    assert result.model.model_.estimators[0].predictor.file.count(b"\nTree=") == 100


def test_the_encodings_are_fitted_once_per_fold_on_its_own_rows(monkeypatch):
    sizes, plain = [], evaluator.fit_features
    monkeypatch.setattr(
        evaluator, "fit_features", lambda x, *rest: sizes.append(len(x)) or plain(x, *rest)
    )
    fit(customers(), models="lda,knn,decision_tree", exhaustive=True, recipe=literal())
    assert sizes == [450] * 4


def test_the_portfolio_is_sized_to_the_table():
    def params(rows, columns, trees, effort="normal"):
        known, numbers = Observations.of(np.zeros(rows, int)), [Column("x", "number")] * columns
        found = portfolio(known, numbers, task(max(trees, 2)), effort)
        return {candidate.name: candidate.params for candidate in found}

    small, large, wide = params(100, 5, 1), params(50_000, 20, 3), params(6_000, 301, 1)
    assert [each["lightgbm"]["min_child_samples"] for each in (small, large)] == [4, 20]
    assert [each["lightgbm_shallow"]["learning_rate"] for each in (small, large)] == [0.09, 0.225]
    assert ("kernel" in small, "kernel" in large, large["net"]["max_iter"]) == (True, False, 8)
    assert ("max_bin" in small["lightgbm"], wide["lightgbm"]["max_bin"]) == (False, 31)
    slow = {"spline_regression", "catboost", "net", "lightgbm_generated", "lightgbm_nearby"}
    assert set(large) - set(wide) == slow
    assert set(params(100, 5, 1, "quick")) < set(small) < set(params(100, 5, 1, "high"))


def test_the_numbers_are_the_same_at_any_jobs():
    first, second = (fit(customers(500), models=None, jobs=jobs) for jobs in (1, 3))
    assert numbers_of(first.summary) == numbers_of(second.summary)


def test_on_noise_no_score_is_flattered_and_nothing_is_learned():
    once = {"folds": {"repeats": 1}, "tuning": {"spaces": []}}
    summaries = [
        fit(customers(1_000, seed, signal=0), models=None, exhaustive=True, recipe=once).summary
        for seed in range(3)
    ]
    rows = pd.DataFrame([row for summary in summaries for row in summary["leaderboard"]])
    assert rows.loc[rows["model"].str.contains("gbm|catboost|blend"), "mean"].mean() < 0.52
    assert all("nothing was learned" in s["verdict"] and not s["beats_baseline"] for s in summaries)
    assert "baseline" not in [summary["winner"] for summary in summaries]


def test_one_halfs_best_round_ignores_the_other_half():
    own = [5, 4, 3] + [3.5] * 30 + [1] * 30

    def best(other):
        stopper = Stopper(patience=10, deadline=np.inf)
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


def test_a_spent_budget_still_gives_a_tested_model():
    summary = fit(customers(), models=None, budget=0.01).summary
    assert summary["beats_baseline"]
    assert "budget" in [finding["check"] for finding in summary["findings"]]
    assert max(row["folds"] for row in summary["leaderboard"]) == 1


def test_a_model_too_slow_for_the_budget_is_fitted_on_a_sample(monkeypatch):
    monkeypatch.setattr(race, "affordable_rows", lambda arena, task: 100)
    result = fit(customers(), models="lda", budget=1_000)
    assert result.compared.trials[0].fit_rows == 100
    assert "budget" in [finding["check"] for finding in result.summary["findings"]]


def test_a_generous_budget_changes_nothing():
    free, bounded = (fit(customers(2_000), models="lda,knn", budget=b) for b in (None, 10_000))
    assert numbers_of(free.summary) == numbers_of(bounded.summary)


def test_no_library_is_first_imported_in_a_worker_thread():
    script = (
        "import sys, threading, bakeoff; from bakeoff.table.synthetic import marketing_list;"
        "late = []; main = threading.main_thread();"
        "sys.addaudithook(lambda event, a: event == 'import' and threading.current_thread() != main"
        " and '.' not in a[0] and a[0] not in sys.stdlib_module_names and late.append(a[0]));"
        "recipe = {'folds': {'splits': 2}, 'tuning': {'spaces': []}};"
        "bakeoff.run(marketing_list(300), 'subscribed', recipe=recipe); sys.exit(late or 0)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-300:]
