"""Train under the pinned libraries, then score under the lowest that pyproject.toml allows.

Also runs the tests of reading, models and scoring there, and then both doors beside kedro-mlflow.
Run it with the pinned environment's Python, after environments.py.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from environments import LOWEST, ROOT

import bakeoff
from bakeoff.search.portfolio import entries

SECRET = "s3same-0pen"

sys.path.insert(0, str(ROOT / "tests" / "formats"))
from make_fixtures import members, parcels  # noqa: E402


def call(program: str, *arguments: object, **options: object) -> None:
    subprocess.run([LOWEST / "bin" / program, *map(str, arguments)], check=True, **options)


def compare_scores(folder: Path) -> None:
    """Every kind of estimator in the portfolio is scored, whichever would have won."""
    names = sorted({entry["model"] for entry in entries(amounts=False)} | {"xgboost"})
    studies = [(members, "left", None), (parcels, "service", None)]
    studies += [(members, "left", [name]) for name in names]
    studies += [(parcels, "weight", [name]) for name in ("extra_trees", "catboost", "mlp")]
    for at, (make, target, models) in enumerate(studies):
        out, batch, scores = folder / str(at), folder / "batch.csv", folder / "scores.csv"
        quick = {"folds": {"splits": 2}}
        result = bakeoff.run(make(600, 0), target, out=out, models=models, recipe=quick)
        make(300, 1).drop(columns=target).to_csv(batch, index=False)
        call("bakeoff", "score", out, batch, "--out", scores, capture_output=True)
        both = bakeoff.score(out, batch), pd.read_csv(scores)
        ours, theirs = (each.filter(regex="probability|prediction_") for each in both)
        gap = np.abs(ours - theirs).max().max()
        print(f"{result.summary['winner']}: scores differ by at most {gap:.1e}")
        assert gap <= 1e-6


def beside_mlflow(folder: Path) -> None:
    call("pip", "install", "-q", "--no-compile", "kedro-mlflow==2.0.3")
    clone = folder / "clone"
    shutil.copytree(ROOT / "conf", clone / "conf")
    shutil.copytree(ROOT / "src", clone / "src")
    for name in ("pyproject.toml", ".telemetry"):
        shutil.copy(ROOT / name, clone)
    members(300, 0).to_csv(clone / "t.csv", index=False)
    (clone / "conf/studies/private").mkdir()
    (clone / "conf/studies/private/parameters.yml").write_text(
        f"table: {{path: t.csv, download: 'https://me:{SECRET}@host.example/t.csv'}}\n"
        "target: {column: left}\nsearch: {models: [lda]}"
    )
    there = {"cwd": clone, "env": os.environ | {"MLFLOW_DISABLE_TELEMETRY": "true"}}
    call("bakeoff", "run", "t.csv", "--target", "left", "--models", "lda", **there)
    call("kedro", "run", "--env", "studies/private", **there)
    assert not list(clone.glob("ml*")), "a run was tracked unasked"
    store = f"server: {{mlflow_tracking_uri: 'sqlite:///{clone}/mlflow.db'}}"
    (clone / "conf/base/mlflow.yml").write_text(store)
    call("kedro", "run", "--env", "studies/private", **there)
    call("kedro", "run", "--env", "studies/private", "--pipelines", "scoring", **there)
    tracked = [file for path in clone.glob("ml*") for file in (path, *path.rglob("*"))]
    logged = b"".join(file.read_bytes() for file in tracked if file.is_file())
    assert b"host.example" in logged, "kedro-mlflow tracked nothing"
    assert SECRET.encode() not in logged


if __name__ == "__main__":
    call("pip", "install", "-q", "--no-compile", "-e", ROOT)
    with tempfile.TemporaryDirectory() as scratch:
        compare_scores(Path(scratch))
        call("pytest", "-q", "-n", 2, "tests/table", "tests/model", "tests/batch", cwd=ROOT)
        beside_mlflow(Path(scratch))
