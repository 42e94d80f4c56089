"""The studies give the published figures, or plain scikit-learn's where those have drifted.

Two of them run fewer folds here than in full, as `benchmarks/studies.py` runs them.
"""

import json

import pandas as pd
import pytest
from kit import ROOT, InMemory, shared

import bakeoff
from bakeoff.recipe.files import read_settings

NAMES = {"Nearest Neighbor": "knn", "K-Nearest Neighbors": "knn"}


def study(name, changes=None, **options):
    reference = json.loads(shared(f"reference/{name}.json").read_text())
    recipe = read_settings(ROOT / "conf" / "studies" / name / "parameters.yml") | (changes or {})
    result = InMemory(shared(f"data/{reference['data']['file']}"), None, recipe, **options)
    return result, {row["model"]: row for row in result.summary["leaderboard"]}, reference


def ours(title):
    return NAMES.get(title, title.lower().replace(" ", "_"))


def cells(figures):
    return {name: figures[name] for name in ("tn", "fp", "fn", "tp")}


def test_bank_course():
    result, rows, reference = study("bank_course")
    assert rows["tree"]["test"]["confusion"] == {"tn": 683, "fp": 16, "fn": 67, "tp": 20}
    scores = [
        round(rows[name]["test"]["balanced_accuracy"]["value"], 4) for name in ("tree", "forest")
    ]
    assert scores == [0.6035, 0.5927]
    tuned = reference["depth_chosen_without_the_test_rows"]
    by_depth = {str(row["params"]["max_depth"]): row["mean"] for row in result.summary["tuning"]}
    assert by_depth == pytest.approx(tuned["cv_balanced_accuracy_by_depth"], abs=1e-6)
    assert result.summary["test"]["confusion"] == cells(tuned["test"])


def test_bank_lineup_raced_has_the_references_score_on_each_fold_and_its_winner():
    result, rows, _ = study("bank_lineup")
    expected = pd.read_csv(shared("reference/bank_lineup_folds.csv")).rename(columns=ours)
    found = result.fold_scores.set_index("(fold)").drop(columns="baseline")
    assert found.shape[1] == 11 and found.count().min() >= 3
    assert (found - expected[found.columns]).abs().max().max() < 5e-4
    assert (result.winner, result.status) == ("gradient_boosting", "untested")
    assert sum(row["folds"] for row in rows.values()) < 110


def test_german_credit():
    result, rows, reference = study("german_credit")
    assert result.positive == "1"
    for title, expected in reference["own_reference_run"]["results"].items():
        assert rows[ours(title)]["mean"] == pytest.approx(expected["cv_roc_auc"], abs=1e-6)
        assert rows[ours(title)]["test"]["confusion"] == cells(expected["test"])


def test_house_prices():
    summary = study("house_prices")[0].summary
    assert summary["test"]["confusion"] == {"tn": 120, "fp": 11, "fn": 15, "tp": 50}
    assert summary["test_at"]["0.3"]["confusion"] == {"tn": 109, "fp": 22, "fn": 8, "tp": 57}
    assert summary["baselines"]["same_as_last_period"]["test"]["f1"]["value"] == pytest.approx(0.8)
    assert summary["status"] == "settle_first"


def test_donors():
    space = {"model": "xgboost", "grid": {"n_estimators": [300], "max_depth": [2]}}
    space["grid"]["learning_rate"] = [0.1]
    changes = {"folds": {"splits": 2, "seed": 42}, "tuning": {"spaces": [space]}}
    result, rows, reference = study("donors", changes)
    for title, expected in reference["computed"]["random_70_30_seed_42"]["defaults"].items():
        assert rows[ours(title)]["test_at"]["0.5"]["confusion"] == cells(expected)
    accuracy = rows["xgboost_tuned"]["test_at"]["0.5"]["accuracy"]["value"]
    assert accuracy == pytest.approx(0.9134, abs=0.007)
    assert result.summary["test"]["gain"]["low"] > 0 > result.gains["everyone"]["high"]


def test_credit_review():
    recipe = read_settings(ROOT / "conf" / "studies" / "credit_review" / "parameters.yml")
    table = shared("tables/hmeq.csv")
    result = bakeoff.run(table, recipe=recipe, effort="quick", out="runs")
    summary, loans = result.summary, pd.read_csv(table).drop(columns="BAD").head(300)
    assert summary["status"] == "ship" and summary["monotone"]["cost"]["value"] < 0.03
    for name in summary["monotone"]["columns"]:
        low, high = (result.model.predict_proba(loans.assign(**{name: x}))[:, 1] for x in (1, 60))
        assert (high >= low).all() == (summary["monotone"]["columns"][name] == "up")
    jobs = [segment for segment in summary["segments"] if segment["column"] == "JOB"]
    assert sum(segment["rows"] for segment in jobs) == summary["rows"]["test"]
    assert "JOB" not in summary["features"]
    declined = bakeoff.score(result.out, loans, recipe=recipe).query("prediction == 1")
    assert declined["reason_1"].str.contains(r"\(\+").all()
