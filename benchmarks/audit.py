"""Does the audit catch what is planted, stay quiet on untouched tables, and take little time?"""

import argparse
import logging
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from harness import in_memory, mixed_table, write_csv
from joblib import Parallel, delayed
from plants import PLANTS, ROWS
from sklearn.metrics import roc_auc_score
from tables import SHARED

import bakeoff
from bakeoff.audit import columns, split
from bakeoff.findings import QUESTIONS

HOSTS = {
    "tables/telco_churn.csv": ("Churn", "Yes"),
    "tables/adult.csv": ("income", ">50K"),
    "tables/magic04.csv": ("Class", "h"),
    "suite/bank_churn.csv.gz": ("Exited", 1),
}
MODELS = [{"model": "lightgbm"}, {"model": "extra_trees", "params": {"n_estimators": 60}}]


def one_plant(file: str, plant, level: int, seed: int) -> dict:
    warnings.simplefilter("ignore")
    random, (target, positive) = np.random.default_rng([seed, level]), HOSTS[file]
    host = pd.read_csv(SHARED / file, skipinitialspace=True).sample(frac=1, random_state=random)
    host = host.assign(y=(host.pop(target) == positive).astype(int))
    host = host.drop(columns="customerID", errors="ignore")
    table, fresh, words = plant(host.head(ROWS), host.iloc[ROWS : ROWS + 8_000], level, random)
    recipe = {"target": {"column": "y"}, "search": {"models": MODELS}, "run": {"jobs": 1}}
    table = table.sample(frac=1, random_state=random).reset_index(drop=True)
    run = in_memory(table, recipe | {"folds": {"splits": 3}}, "summary")
    summary, claim = run["summary"], run["summary"]["test"]["roc_auc"]
    truth = roc_auc_score(fresh["y"], run["model"].predict_proba(fresh)[:, 1])
    asked = " ".join(f["message"] for f in summary["findings"] if f["check"] in QUESTIONS)
    holds, named = claim["low"] <= truth <= claim["high"], all(word in asked for word in words)
    about = {"table": Path(file).name, "plant": plant.__name__, "level": level}
    return about | {
        "claim": claim["value"],
        "truth": truth,
        "holds": holds,
        "named": named,
        "asked": asked[:60],
    }


def planted(seed: int) -> None:
    cases = [(file, plant, level, seed) for file in HOSTS for plant in PLANTS for level in range(3)]
    found = pd.DataFrame(Parallel(-1)(delayed(one_plant)(*case) for case in cases))
    found["either"] = found["holds"] | found["named"]
    print(found.groupby("plant", sort=False)[["holds", "named", "either"]].sum())
    print(found[~found["either"]].round(3).to_string())
    print(f"{found['either'].sum()} of {len(found)}")


def untouched(_: int) -> None:
    tables, suite = (pd.read_csv(SHARED / name / "index.csv") for name in ("tables", "suite"))
    suite = suite[suite["task"] != "regression"]
    files = [*("tables/" + tables["file"]), *("suite/" + suite["name"] + ".csv.gz")]
    for file, target in zip(files, [*tables["target"], *suite["target"]], strict=True):
        audit = in_memory(str(SHARED / file), {"target": {"column": target}}, "audit")["audit"]
        print(file, *(f"\n  {f.message}" for f in audit.findings if f.check in QUESTIONS))


def share_of_the_time(_: int) -> None:
    """Finding relatives, and typing and judging the columns, in default runs from Python."""
    spent, typing = [], []

    def timed(function, spent=spent):
        def wrapped(*arguments):
            started = time.perf_counter()
            found = function(*arguments)
            spent.append(time.perf_counter() - started)
            return found

        return wrapped

    from bakeoff.pipelines.data_processing import nodes

    split.find_ties, nodes.audit_rows = timed(split.find_ties), timed(columns.audit_rows)
    for name in ("describe_columns", "read_columns"):
        setattr(columns, name, timed(getattr(columns, name), typing))
    logging.disable()
    with tempfile.TemporaryDirectory() as folder:
        tables = {"titanic": "Survived", "hmeq": "BAD", "telco_churn": "Churn", "adult": "income"}
        cases = [(SHARED / f"tables/{name}.csv", target) for name, target in tables.items()]
        for shape in ((1_000, 20), (1_000, 1_000), (30_000, 20), (1_000_000, 20)):
            path = Path(folder) / "{}x{}.csv".format(*shape)
            cases.append((write_csv(mixed_table(*shape), path), "y"))
        for path, target in cases:
            spent.clear()
            typing.clear()
            started = time.perf_counter()
            bakeoff.run(path, target, out=Path(folder) / path.stem)
            whole = time.perf_counter() - started
            share, typed = sum(spent) / whole, sum(typing) / whole
            print(f"{path.stem:<12} {whole:.1f} s: audit {share - typed:.0%}, typing {typed:.0%}")


if __name__ == "__main__":
    jobs = {"planted": planted, "untouched": untouched, "time": share_of_the_time}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    jobs[options.job](options.seed)
