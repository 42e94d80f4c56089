"""RMSE, time and the ranges' coverage on tables of amounts, beside AutoGluon's default."""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from harness import BAKEOFF, measure
from peers import peer_python
from sklearn.model_selection import train_test_split
from tables import SHARED

import bakeoff

SUITE = pd.read_csv(SHARED / "suite" / "index.csv").query("task == 'regression'")
TARGETS = dict(zip(SUITE["name"], SUITE["target"], strict=True))


def rmse(actual: pd.Series, predicted: pd.Series) -> float:
    return float(np.sqrt(np.mean(np.square(actual.to_numpy() - predicted.to_numpy()))))


def ours(train: Path, test: Path, target: str, _: Path) -> dict:
    out = train.with_name("runs")
    took = measure(*BAKEOFF, "run", train, "--target", target, "--test", test, "--out", out)
    found = bakeoff.load(out).predictions.query("part == 'test'")
    held = found["actual"].between(found["prediction_low"], found["prediction_high"])
    thirds = held.groupby(pd.qcut(found["prediction"].rank(method="first"), 3, labels=False)).mean()
    figures = {"rmse": rmse(found["actual"], found["prediction"]), "seconds": took.seconds}
    return (
        figures | {"held": held.mean()} | dict(zip(("low", "middle", "high"), thirds, strict=True))
    )


def autogluon(train: Path, test: Path, target: str, work: Path) -> dict:
    script, out = Path(__file__).resolve().with_name("peer_fit.py"), train.with_name("said.csv")
    python = peer_python("autogluon", work)
    took = measure(python, script, "autogluon_amounts", train, test, target, out)
    error = rmse(pd.read_csv(test)[target], pd.read_csv(out)[target])
    return {"their rmse": error, "their seconds": took.seconds}


def main() -> None:
    tools = {"bakeoff": ours, "autogluon": autogluon}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, required=True, help="holds the peer's environment")
    parser.add_argument("--tools", nargs="+", default=list(tools), choices=tools)
    parser.add_argument("--tables", nargs="+", default=list(TARGETS), choices=TARGETS)
    parser.add_argument("--seed", type=int, default=0, help="seed of the 70/30 split")
    options, rows = parser.parse_args(), {}
    for name in options.tables:
        table = pd.read_csv(SHARED / "suite" / f"{name}.csv.gz").dropna(subset=TARGETS[name])
        with tempfile.TemporaryDirectory() as folder:
            paths = Path(folder, "train.csv"), Path(folder, "test.csv")
            parts = train_test_split(table, test_size=0.3, random_state=options.seed)
            for part, path in zip(parts, paths, strict=True):
                part.to_csv(path, index=False)
            rows[name] = {}
            for tool in options.tools:
                rows[name] |= tools[tool](*paths, TARGETS[name], options.work.resolve())
        print(name, rows[name], file=sys.stderr, flush=True)
    found = pd.DataFrame(rows).T
    print(found.round(4).to_string())
    for name in ("rmse", "seconds") if len(options.tools) > 1 else ():
        ratio = np.exp(np.log(found[name] / found[f"their {name}"]).mean())
        print(f"{name}: {ratio:.3f} of AutoGluon's, as a geometric mean")


if __name__ == "__main__":
    main()
