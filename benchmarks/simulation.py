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
from scipy.signal import lfilter
from sklearn.metrics import roc_auc_score

from bakeoff.decision.training import fit_models
from bakeoff.model.classifier import Classifier

MODELS = ["logistic_regression", "naive_bayes"]
MODELS += [{"model": "decision_tree", "params": {"max_depth": 5, "min_samples_leaf": 20}}]
MODELS += [{"model": "lightgbm", "params": {"n_estimators": 40, "num_leaves": 6}}]


def train(table: pd.DataFrame, worth: float, seed: int, split: dict, search: dict) -> dict:
    recipe = {
        "target": {"column": "y"},
        "goal": {"gain": {"tp": worth, "fp": -1}},
        "split": split,
        "search": search,
        "report": {"every_model": "models" in search},
        "run": {"jobs": 1},
        "seed": seed,
    }
    return in_memory(table, recipe, "summary")


def every_model(run: dict) -> dict[str, Classifier]:
    blueprints = [replace(run["model"].blueprint, design=each) for each in run["choice"].designs]
    models, _ = fit_models(
        blueprints,
        run["train_features"],
        run["train_observations"],
        1,
        run["choice"].fit_costs,
        np.inf,
    )
    return {model.design.name: Classifier.of(model) for model in models}


def true_auc(scores: np.ndarray, chances: np.ndarray) -> float:
    labels, weights = np.repeat([1, 0], len(scores)), np.append(chances, 1 - chances)
    return roc_auc_score(labels, np.tile(scores, 2), sample_weight=weights)


def holds(run: dict, fresh: pd.DataFrame, chances: np.ndarray, worth: float) -> dict:
    model, test = run["model"], run["summary"]["test"]
    scores = model.predict_proba(fresh)[:, 1]
    acted, gains = scores > model.threshold, chances * worth - (1 - chances)
    truth = {
        "roc_auc": true_auc(scores, chances),
        "f1": 2 * chances[acted].sum() / (chances.sum() + acted.sum()),
        "gain": gains[acted].sum() / len(fresh),
    }
    return {
        f"{name} interval holds": test[name]["low"] <= value <= test[name]["high"]
        for name, value in truth.items()
        if test[name]["value"] is not None
    }


def one_table(seed: int, noise: bool, search: dict | None) -> dict:
    random = np.random.default_rng([seed, noise])
    rows = [500, 1_000, 2_000, 5_000][seed % 4]
    slopes, bend = random.normal(0, 0.7, 5), random.choice([0, 0.5, 1.2])
    base, worth = random.uniform(-2.2, 0), random.uniform(1, 5)

    def draw(size: int) -> tuple[pd.DataFrame, np.ndarray]:
        x = random.normal(size=(size, 5))
        odds = base + (0 if noise else 1) * (x @ slopes + bend * x[:, 0] * x[:, 1])
        return pd.DataFrame(x, columns=list("abcde")), special.expit(odds)

    table, chances = draw(rows)
    run = train(
        table.assign(y=(random.random(rows) < chances).astype(int)),
        worth,
        seed,
        {},
        search or {"models": MODELS},
    )
    if noise:
        return {"noise called useful": run["summary"]["beats_baseline"]}
    fresh, chances = draw(30_000 if search else 100_000)
    found = holds(run, fresh, chances, worth)
    if search:
        folds = run["summary"]["leaderboard"][0]["mean"]
        scores = run["model"].predict_proba(fresh.head(20_000))[:, 1]
        return found | {
            "the folds' best less the truth": folds - true_auc(scores, chances[:20_000])
        }
    aucs = {
        name: true_auc(m.predict_proba(fresh.head(20_000))[:, 1], chances[:20_000])
        for name, m in every_model(run).items()
    }
    tied = [row.model for row in run["choice"].leaderboard if row.tied]
    found["best model is tied"] = max(aucs, key=aucs.get) in tied
    if rows == 5_000:
        model, gains = run["model"], chances * worth - (1 - chances)
        scores = model.predict_proba(fresh)[:, 1]
        best = pd.Series(gains).groupby(-scores).sum().cumsum().max()
        found["share of the best gain at 5,000 rows"] = gains[scores > model.threshold].sum() / best
    return found


def grouped_table(seed: int, timed: bool, search: dict | None) -> dict:
    """Rows that share an unseen effect: with their group, or with the rows of about their time."""
    random = np.random.default_rng([seed, 2 + timed])
    rows, size = [1_000, 2_000, 5_000][seed % 3], [4, 10, 25, 50][seed % 4]
    slopes, base = random.normal(0, 0.7, 5), random.uniform(-2.2, 0)
    strength, worth = random.choice([0.3, 0.8, 1.5]) / (1 + timed), random.uniform(1, 5)

    def draw(count: int) -> tuple[pd.DataFrame, np.ndarray]:
        group = np.arange(count) // size
        own = random.normal(size=(group.max() + 1, 7))
        if timed:  # each period carries over a part of the last one's
            own = lfilter([np.sqrt(1 - 0.3**2)], [1, -0.3], own, axis=0)
        x = 0.6 * own[group, :5] + 0.8 * random.normal(size=(count, 5))
        odds = base + x @ slopes + strength * (own[group, 5] + 0.5 * own[group, 6] * x[:, 0])
        return pd.DataFrame(x, columns=list("abcde")).assign(key=group), special.expit(odds)

    table, chances = draw(rows)
    table["y"] = (random.random(rows) < chances).astype(int)
    run = train(
        table, worth, seed, {"time" if timed else "group": "key"}, search or {"models": MODELS[:1]}
    )
    found = holds(run, *draw(100_000), worth)
    return {f"by {'time' if timed else 'group'}: {name}": value for name, value in found.items()}


def amounts_table(seed: int, noise: bool, search: dict | None) -> dict:
    """Errors that are normal, that grow with a column, or that are skewed."""
    random = np.random.default_rng([seed, 4 + noise])
    rows, shape = [500, 1_000, 2_000, 5_000][seed % 4], seed % 3
    slopes, bend = random.normal(0, 0.7, 5), random.choice([0, 0.5])

    def draw(size: int) -> pd.DataFrame:
        x, error = random.normal(size=(size, 5)), random.normal(size=size)
        mean = (0 if noise else 1) * (x @ slopes + bend * x[:, 0] * x[:, 1])
        shapes = mean + error, mean + error * np.exp(0.3 * x[:, 2]), np.exp(mean / 4 + error / 2)
        return pd.DataFrame(x, columns=list("abcde")).assign(y=shapes[shape])

    recipe = {"search": search or {"models": ["linear_regression", MODELS[-1]]}, "run": {"jobs": 1}}
    run = in_memory(draw(rows), recipe | {"target": {"column": "y"}, "seed": seed}, "summary")
    if noise:
        return {"noise called useful": run["summary"]["beats_baseline"]}
    fresh, test = draw(30_000), run["summary"]["test"]
    errors, (low, high) = (
        run["model"].predict(fresh) - fresh["y"],
        run["model"].predict_range(fresh).T,
    )
    truth = {"rmse": np.sqrt(np.mean(errors**2)), "mae": errors.abs().mean()}
    truth |= {"r2": 1 - truth["rmse"] ** 2 / fresh["y"].var()}
    truth |= {"coverage": fresh["y"].between(low, high).mean()}
    found = {
        f"{n} interval holds": test[n]["low"] <= x <= test[n]["high"] for n, x in truth.items()
    }
    return found | {"share within the 90% range": truth["coverage"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--tables", type=int, default=1_000, help="with signal; half as many are noise"
    )
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--grouped", action="store_true", help="split by group, and by time")
    parser.add_argument("--amounts", action="store_true", help="predict an amount")
    parser.add_argument("--effort", help="of the portfolio, in place of a few quick models")
    options = parser.parse_args()
    search = options.effort and {"effort": options.effort}
    seeds = range(options.first_seed, options.first_seed + options.tables)
    cases = [(seed, False) for seed in seeds] + [(seed, True) for seed in seeds[: len(seeds) // 2]]
    if options.grouped:
        cases = [(seed, timed) for seed in seeds for timed in (False, True)]
    job = grouped_table if options.grouped else amounts_table if options.amounts else one_table
    results = pd.DataFrame(Parallel(-1)(delayed(job)(*case, search) for case in cases), dtype=float)
    print(results.agg(["mean", "count"]).T.round(4).to_string())


if __name__ == "__main__":
    main()
