"""Seconds to score 200,000 rows with the default run's model, beside another checkout's.

python benchmarks/scoring_cost.py OTHER/src
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from harness import BAKEOFF, ROOT, measure
from suite import SUITE, split

TABLES = ["bank_churn", "cells", "coupon", "crash_deaths", "hpc_jobs", "lending_club"]
ROWS = 200_000


def seconds(source: object, name: str, folder: Path) -> float:
    command, out = ["env", f"PYTHONPATH={source}", *BAKEOFF], tempfile.mkdtemp(dir=folder)
    options = ["--target", SUITE["target"][name], "--test", "test.csv", "--out", out]
    measure(*command, "run", "train.csv", *options, cwd=folder)
    return measure(*command, "score", out, "batch.csv", "--out", "out.csv", cwd=folder).seconds


def main() -> None:
    ratios = []
    for name in TABLES:
        with tempfile.TemporaryDirectory() as scratch:
            folder, (train, test) = Path(scratch), split(name, 0)
            batch = test.sample(ROWS, replace=True, random_state=0)
            batch = batch.drop(columns=SUITE["target"][name])
            for file, rows in {"train": train, "test": test, "batch": batch}.items():
                rows.to_csv(folder / f"{file}.csv", index=False)
            ours, theirs = (seconds(each, name, folder) for each in (ROOT / "src", sys.argv[1]))
        ratios.append(ours / theirs)
        print(f"{name:<14} {ours:5.1f} s against {theirs:5.1f} s: {ratios[-1]:.2f}", flush=True)
    print(f"geometric mean {np.exp(np.log(ratios).mean()):.2f}")


if __name__ == "__main__":
    main()
