"""Are the intervals, ties, thresholds and verdicts right? Tested on tables with a known truth.

Each table goes through the product's own nodes, in memory. The truth about a fitted model comes
from 100,000 fresh rows, weighted by their known probabilities and scored by scikit-learn.
"""

import argparse
from dataclasses import replace

import numpy as np
import pandas as pd
from harness import in_memory
from joblib import Parallel, delayed
from scipy import special
from sklearn.metrics import roc_auc_score

from bakeoff.decision.training import fit_models
from bakeoff.model.classifier import Classifier

MODELS = ["logistic_regression", "naive_bayes"]
MODELS += [{"model": "decision_tree", "params": {"max_depth": 5, "min_samples_leaf": 20}}]
MODELS += [{"model": "lightgbm", "params": {"n_estimators": 40, "num_leaves": 6}}]


def train(table: pd.DataFrame, worth: float, seed: int) -> dict:
    recipe = {
        "target": {"column": "y"},
        "goal": {"gain": {"tp": worth, "fp": -1}},
        "search": {"models": MODELS},
        "report": {"every_model": True},
        "run": {"jobs": 1},
        "seed": seed,
    }
    return in_memory(table, recipe, "summary")


def every_model(run: dict) -> dict[str, Classifier]:
    blueprints = [replace(run["model"].blueprint, design=each) for each in run["choice"].designs]
    models, _ = fit_models(blueprints, run["train_features"], run["train_observations"], 1)
    return {model.design.name: Classifier.of(model) for model in models}


def one_table(seed: int, noise: bool) -> dict:
    random = np.random.default_rng([seed, noise])
    rows = [500, 1_000, 2_000, 5_000][seed % 4]
    slopes, bend = random.normal(0, 0.7, 5), random.choice([0, 0.5, 1.2])
    base, worth = random.uniform(-2.2, 0), random.uniform(1, 5)

    def draw(size: int) -> tuple[pd.DataFrame, np.ndarray]:
        x = random.normal(size=(size, 5))
        odds = base + (0 if noise else 1) * (x @ slopes + bend * x[:, 0] * x[:, 1])
        return pd.DataFrame(x, columns=list("abcde")), special.expit(odds)

    table, chances = draw(rows)
    run = train(table.assign(y=(random.random(rows) < chances).astype(int)), worth, seed)
    if noise:
        return {"noise called useful": run["summary"]["beats_baseline"]}
    fresh, chances = draw(100_000)

    def true_auc(scores: np.ndarray) -> float:
        labels, weights = (
            np.repeat([1, 0], len(scores)),
            np.append(chances[: len(scores)], 1 - chances[: len(scores)]),
        )
        return roc_auc_score(labels, np.tile(scores, 2), sample_weight=weights)

    model = run["model"]
    scores = model.predict_proba(fresh)[:, 1]
    acted, gains = scores > model.threshold, chances * worth - (1 - chances)
    truth = {
        "roc_auc": true_auc(scores),
        "f1": 2 * chances[acted].sum() / (chances.sum() + acted.sum()),
        "gain": gains[acted].sum() / len(fresh),
    }
    test = run["summary"]["test"]
    found = {
        f"{name} interval holds": test[name]["low"] <= value <= test[name]["high"]
        for name, value in truth.items()
    }
    aucs = {
        name: true_auc(m.predict_proba(fresh.head(20_000))[:, 1])
        for name, m in every_model(run).items()
    }
    tied = [row.model for row in run["choice"].leaderboard if row.tied]
    found["best model is tied"] = max(aucs, key=aucs.get) in tied
    if rows == 5_000:
        best = pd.Series(gains).groupby(-scores).sum().cumsum().max() / len(fresh)
        found["share of the best gain at 5,000 rows"] = truth["gain"] / best
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--tables", type=int, default=1_000, help="with signal; half as many are noise"
    )
    parser.add_argument("--first-seed", type=int, default=0)
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.tables)
    cases = [(seed, False) for seed in seeds] + [(seed, True) for seed in seeds[: len(seeds) // 2]]
    results = pd.DataFrame(Parallel(-1)(delayed(one_table)(*case) for case in cases), dtype=float)
    print(results.agg(["mean", "count"]).T.round(4).to_string())


if __name__ == "__main__":
    main()
