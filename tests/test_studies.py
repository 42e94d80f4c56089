"""The studies give the published figures, or plain scikit-learn's where those have drifted."""

import json

import pytest
from kit import ROOT, shared

import bakeoff

NAMES = {"Nearest Neighbor": "knn", "K-Nearest Neighbors": "knn"}


def study(name, **options):
    reference = json.loads(shared(f"reference/{name}.json").read_text())
    recipe = ROOT / "conf" / "studies" / name / "parameters.yml"
    summary = bakeoff.run(
        shared(f"data/{reference['data']['file']}"), recipe=recipe, **options
    ).summary
    return summary, {row["model"]: row for row in summary["leaderboard"]}, reference


def ours(title):
    return NAMES.get(title, title.lower().replace(" ", "_"))


def cells(figures):
    return {name: figures[name] for name in ("tn", "fp", "fn", "tp")}


def test_bank_course():
    summary, rows, reference = study("bank_course")
    assert rows["tree"]["test"]["confusion"] == {"tn": 683, "fp": 16, "fn": 67, "tp": 20}
    scores = [
        round(rows[name]["test"]["balanced_accuracy"]["value"], 4) for name in ("tree", "forest")
    ]
    assert scores == [0.6035, 0.5927]
    tuned = reference["depth_chosen_without_the_test_rows"]
    by_depth = {str(row["params"]["max_depth"]): row["mean"] for row in summary["tuning"]}
    assert by_depth == pytest.approx(tuned["cv_balanced_accuracy_by_depth"], abs=1e-6)
    assert summary["test"]["confusion"] == cells(tuned["test"])


def test_bank_lineup():
    summary, rows, reference = study("bank_lineup", exhaustive=True)
    expected = {ours(title): figures["mean"] for title, figures in reference["computed"].items()}
    assert {name: rows[name]["mean"] for name in expected} == pytest.approx(expected, abs=5e-4)
    assert (summary["winner"], round(summary["leaderboard"][0]["mean"], 3)) == (
        "gradient_boosting",
        0.756,
    )
    assert summary["test"] is None


def test_bank_lineup_raced_finds_the_same_winner_in_a_fifth_of_the_fits():
    summary, rows, _ = study("bank_lineup")
    assert summary["leaderboard"][0]["model"] == "gradient_boosting"
    assert sum(row["folds"] for row in rows.values()) < 110


def test_german_credit():
    summary, rows, reference = study("german_credit")
    assert summary["positive"] == "1"
    for title, expected in reference["own_reference_run"]["results"].items():
        assert rows[ours(title)]["mean"] == pytest.approx(expected["cv_roc_auc"], abs=1e-6)
        assert rows[ours(title)]["test"]["confusion"] == cells(expected["test"])


def test_house_prices():
    summary, _, _ = study("house_prices")
    assert summary["test"]["confusion"] == {"tn": 120, "fp": 11, "fn": 15, "tp": 50}
    assert summary["test_at"]["0.3"]["confusion"] == {"tn": 109, "fp": 22, "fn": 8, "tp": 57}
    assert summary["baselines"]["same_as_last_period"]["test"]["f1"]["value"] == pytest.approx(0.8)


def test_donors():
    summary, rows, reference = study("donors")
    for title, expected in reference["computed"]["random_70_30_seed_42"]["defaults"].items():
        assert rows[ours(title)]["test_at"]["0.5"]["confusion"] == cells(expected)
    assert summary["test_at"]["0.5"]["accuracy"]["value"] == pytest.approx(0.9134, abs=0.007)
    assert summary["test"]["gain"]["low"] > 0 > summary["gains"]["everyone"]["high"]
