"""Error and whole-command time of each effort on the suite's tables, beside AutoGluon.

Error is 1 - ROC AUC, log loss with more classes, or RMSE. Each measurement is added to --log as
it is made, and one that is there already is not made again.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from flights import FLIGHTS
from harness import BAKEOFF, measure
from sklearn import metrics
from sklearn.model_selection import train_test_split
from tables import SHARED
from texts import TEXTS

# Most rows of maternal_health are copies, so a random split would reward memory.
SUITE = pd.read_csv(SHARED / "suite" / "index.csv", index_col="name").drop("maternal_health")
MORE = TEXTS | FLIGHTS
ALL = pd.DataFrame({name: (task, "y") for name, (task, _) in MORE.items()}, ["task", "target"]).T
ALL = pd.concat([SUITE[ALL.columns], ALL])
METRICS = {"binary": "roc_auc", "multiclass": "log_loss", "regression": "rmse"}
EFFORTS, PEERS = ["quick", "normal", "high"], ["default", "best_v150"]
PEER = ["torch==2.13.0", "autogluon.tabular[lightgbm,catboost,xgboost,fastai]==1.6.3"]


def peer_python(work: Path) -> Path:
    """In an environment of its own, which needs Python 3.11."""
    python = work / "autogluon" / "bin" / "python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", python.parents[1]], check=True)
        subprocess.run([python, "-m", "pip", "install", "-q", *PEER], check=True)
    return python


def split(name: str, seed: int) -> list[pd.DataFrame]:
    task, target = ALL.loc[name]
    table = MORE[name][1]() if name in MORE else pd.read_csv(SHARED / "suite" / f"{name}.csv.gz")
    table = table.dropna(subset=target)
    strata = None if task == "regression" else table[target]
    return train_test_split(table, test_size=0.3, random_state=seed, stratify=strata)


def ours(effort: str, train: Path, test: Path, task: str, target: str) -> dict:
    import bakeoff

    out, metric = train.with_name(effort), METRICS[task]
    options = ["--target", target, "--metric", metric, "--effort", effort, "--json"]
    took = measure(*BAKEOFF, "run", train, "--test", test, "--out", out, *options)
    value = took.json["test"][metric]["value"]
    figures = {"error": 1 - value if task == "binary" else value, "seconds": took.seconds}
    if task != "regression":
        return figures
    found = bakeoff.load(out).predictions.query("part == 'test'")
    held = found["actual"].between(found["prediction_low"], found["prediction_high"])
    thirds = held.groupby(pd.qcut(found["prediction"].rank(method="first"), 3, labels=False)).mean()
    return figures | {"held": held.mean(), "least": thirds.min(), "most": thirds.max()}


def autogluon(preset: str, train: Path, test: Path, task: str, target: str, work: Path) -> dict:
    script, out = Path(__file__).resolve().with_name("peer_fit.py"), train.with_name("said.csv")
    took = measure(peer_python(work), script, preset, train, test, target, out, task)
    said = pd.read_csv(out)
    if task == "regression":
        error = metrics.root_mean_squared_error(pd.read_csv(test)[target], said[target])
    else:
        actual = pd.get_dummies(pd.read_csv(test)[target].astype(str))[said.columns]
        by_rank = task == "binary"
        error = (
            1 - metrics.roc_auc_score(actual, said) if by_rank else metrics.log_loss(actual, said)
        )
    return {"error": error, "seconds": took.seconds}


def show(results: pd.DataFrame) -> None:
    wide = results.pivot(index="table", columns="tool")
    for figure in ("error", "seconds", "held", "least", "most"):
        if figure in wide:
            print(figure, wide[figure].dropna(how="all").round(4).to_string(), "", sep="\n")
    kind = np.where(ALL["task"][wide.index] == "regression", "amounts", "classes")
    tools = set(results["tool"])
    for effort, peer in ((e, p) for e in EFFORTS for p in PEERS if {e, p} <= tools):
        logs = np.log(
            pd.DataFrame({f: wide[f, effort] / wide[f, peer] for f in ("error", "seconds")})
        )
        ratios = np.exp(logs.groupby(kind).mean().T.assign(all=logs.mean()))
        print(f"{effort} over {peer}", ratios.round(3).to_string(), "", sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, required=True, help="holds the peer's environment")
    parser.add_argument("--log", type=Path, required=True, help="one JSON line per measurement")
    parser.add_argument("--tools", nargs="+", default=EFFORTS + PEERS, choices=EFFORTS + PEERS)
    parser.add_argument("--tables", nargs="+", default=list(SUITE.index), choices=ALL.index)
    parser.add_argument("--seed", type=int, default=0, help="seed of the 70/30 split")
    options = parser.parse_args()
    options.log.touch()
    lines = [json.loads(line) for line in options.log.read_text().splitlines()]
    lines = [line for line in lines if line["seed"] == options.seed]
    for name in options.tables:
        with tempfile.TemporaryDirectory() as folder:
            paths = Path(folder, "train.csv"), Path(folder, "test.csv")
            for part, path in zip(split(name, options.seed), paths, strict=True):
                part.to_csv(path, index=False)
            for tool in options.tools:
                if any((line["table"], line["tool"]) == (name, tool) for line in lines):
                    continue
                if tool in EFFORTS:
                    found = ours(tool, *paths, *ALL.loc[name])
                else:
                    found = autogluon(tool, *paths, *ALL.loc[name], options.work.resolve())
                lines.append({"table": name, "tool": tool, "seed": options.seed} | found)
                with options.log.open("a") as log:
                    print(json.dumps(lines[-1]), file=log)
                print(lines[-1], file=sys.stderr, flush=True)
    show(pd.DataFrame(lines))


if __name__ == "__main__":
    main()
