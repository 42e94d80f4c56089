"""Held-out ROC AUC and whole-command wall time of bakeoff and its peers, side by side.

Each peer is installed from PyPI into an environment of its own under --work (Python 3.11).
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
from sklearn.metrics import roc_auc_score
from tables import TABLES, write_split

ENVIRONMENTS = {
    "autogluon": ["torch==2.13.0", "autogluon.tabular[lightgbm,catboost,xgboost,fastai]==1.6.3"],
    "flaml": ["flaml[automl]==2.8.0", "pyarrow"],
    "pycaret": ["pycaret==3.3.2", "six"],
}
TOOLS = ["bakeoff", "autogluon_default", "autogluon_best_v150", "flaml", "pycaret"]


def peer_python(tool: str, work: Path) -> Path:
    name = tool.split("_")[0]
    python = work / name / "bin" / "python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", work / name], check=True)
        subprocess.run([python, "-m", "pip", "install", "-q", *ENVIRONMENTS[name]], check=True)
    return python


def measure(tool: str, train: Path, test: Path, target: str, work: Path) -> tuple[float, float]:
    """Return the held-out ROC AUC (macro one-vs-rest beyond two classes) and the seconds."""
    out = train.with_name("probabilities.csv")
    if tool == "bakeoff":
        command = [sys.executable, "-m", "bakeoff", "run", train, "--target", target]
        command += ["--test", test, "--json"]
    else:
        script = Path(__file__).resolve().with_name("peer_fit.py")
        command = [peer_python(tool, work), script, tool, train, test, target, out]
    started = time.perf_counter()
    done = subprocess.run(command, cwd=train.parent, capture_output=True, text=True)
    seconds = time.perf_counter() - started
    if done.returncode:
        print(done.stderr[-2000:], file=sys.stderr)
        return float("nan"), seconds
    if tool == "bakeoff":
        return json.loads(done.stdout)["test"]["roc_auc"]["value"], seconds
    truth = pd.read_csv(test, dtype=str)[target]
    scores = pd.read_csv(out)
    each = [roc_auc_score(truth == label, scores[label]) for label in truth.unique()]
    return sum(each) / len(each), seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, required=True, help="holds the peers' environments")
    parser.add_argument("--tools", nargs="+", default=TOOLS, choices=TOOLS)
    parser.add_argument("--tables", nargs="+", default=list(TABLES), choices=list(TABLES))
    parser.add_argument("--seed", type=int, default=0, help="seed of the 70/30 split")
    options = parser.parse_args()
    rows = []
    for name in options.tables:
        with tempfile.TemporaryDirectory() as folder:
            split = write_split(name, Path(folder), options.seed)
            for tool in options.tools:
                auc, seconds = measure(tool, *split, options.work.resolve())
                rows.append({"table": name, "tool": tool, "auc": auc, "seconds": seconds})
                print(f"{name} {tool} {auc:.4f} {seconds:.1f} s", file=sys.stderr, flush=True)
    results = pd.DataFrame(rows).pivot_table(index="table", columns="tool", sort=False)
    aucs, times = results["auc"].copy(), results["seconds"].copy()
    aucs.loc["mean"], times.loc["total"] = aucs.mean(skipna=False), times.sum()
    print(aucs.round(4).to_string(), times.round(1).to_string(), sep="\n\n")


if __name__ == "__main__":
    main()
