"""Seconds per stage and per door, on tables of several shapes and at ten times the size."""

import json
import logging
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from harness import BAKEOFF, ROOT, measure, mixed_table, write_csv
from tables import SHARED

STAGES = {
    "read": ["Read table"],
    "derive, split": ["Encode labels", "Split table"],
    "audit": ["Audit columns", "Type test rows"],
    "search": ["Make folds", "Compare models", "Tune models", "Fit and test"],
    "decision": ["Choose model", "Test on the held-out rows"],
    "report": ["Explain the model", "Summarise run", "Draw plots", "Report search"],
}
STAGES["report"] += ["Report model", "Write report"]
LAGS = [{"name": "before", "lag": "x0"}, {"name": "trend", "change": "x2", "periods": 3}]
LAGS += [{"name": "usual", "mean": "x3", "periods": 6}]


def with_text(rows: int) -> pd.DataFrame:
    random, table = np.random.default_rng(0), mixed_table(rows, 8)
    words = np.char.add("w", (random.zipf(1.3, (rows, 30)) % 20_000).astype(str))
    return table.assign(notes=[" ".join(row) for row in words])


def with_series(rows: int) -> pd.DataFrame:
    order = np.arange(rows)
    days = (np.datetime64("2020-01-01") + order % 200).astype(str)
    return mixed_table(rows, 8).assign(shop=order // 200, day=days)


SHAPES = {
    "small": (lambda n: mixed_table(n, 20), 1_000),
    "large": (lambda n: mixed_table(n, 20), 30_000),
    "wide": (lambda n: mixed_table(1_000, n), 100),
    "text": (with_text, 3_000),
    "lags": (with_series, 10_000),
}


def in_python(table: str, recipe: str, out: str) -> None:
    """Print the seconds of each stage of one run, from the product's own progress messages."""
    import bakeoff

    marks = [("start", time.perf_counter())]
    listener = logging.Handler(logging.INFO)
    listener.emit = lambda record: marks.append((record.getMessage(), time.perf_counter()))
    logging.getLogger("bakeoff").addHandler(listener)
    bakeoff.run(table, recipe=recipe, out=out)
    names, times = zip(*marks, strict=True)
    spent = dict(zip(names, np.diff([*times, time.perf_counter()]), strict=True))
    print(
        json.dumps({stage: sum(spent[name] for name in names) for stage, names in STAGES.items()})
    )


def one_table(table: pd.DataFrame, folder: Path) -> dict[str, float]:
    path, out, recipe = (
        write_csv(table, folder / "t.csv"),
        folder / "runs",
        folder / "conf/base/parameters.yml",
    )
    settings = {"table": {"path": str(path)}, "target": {"column": "y"}, "run": {"out": str(out)}}
    if "shop" in table:
        settings |= {"derive": {"per": "shop", "columns": LAGS}, "split": {"time": "day"}}
    recipe.parent.mkdir(parents=True)
    recipe.write_text(json.dumps(settings))
    recipe.with_name("catalog.yml").write_text((ROOT / "conf/base/catalog.yml").read_text())
    python = measure(sys.executable, __file__, path, recipe, out)
    found = python.json | {"Python": python.seconds}
    found["command"] = measure(*BAKEOFF, "run", "--recipe", recipe).seconds
    kedro = [sys.executable, "-m", "kedro", "run", "--env", "base"]
    found["kedro run"] = measure(*kedro, "--conf-source", folder / "conf", cwd=ROOT).seconds
    score = [*BAKEOFF, "score", out, path, "--out", folder / "p.csv"]
    found |= {"score": measure(*score).seconds, "explain": measure(*score, "--explain").seconds}
    return found | {"runs": measure(*BAKEOFF, "runs", out).seconds}


def formats(folder: Path) -> pd.DataFrame:
    from bakeoff.recipe import Source
    from bakeoff.table.read.files import read_table
    from bakeoff.table.read.request import Request

    found = {}
    for rows in (3_000, 30_000):
        table = mixed_table(rows)
        for suffix in ("csv", "csv.gz", "parquet", "xlsx"):
            path = folder / f"t.{suffix}"
            getattr(table, f"to_{suffix.removesuffix('.gz').replace('xlsx', 'excel')}")(
                path, index=False
            )
            started = time.perf_counter()
            read_table(str(path), Request(path.name, Source(), ["y"]))
            found.setdefault(f"{rows:,} x 20", {})[suffix] = time.perf_counter() - started
    return pd.DataFrame(found).T


def main() -> None:
    rows = {}
    for name, (make, size) in SHAPES.items():
        for factor in (1, 10):
            table = make(size * factor)
            with tempfile.TemporaryDirectory() as folder:
                label = f"{name}, {len(table):,} x {table.shape[1] - 1:,}"
                rows[label] = one_table(table, Path(folder))
    print(pd.DataFrame(rows).T.round(1).to_string())
    with tempfile.TemporaryDirectory() as folder:
        print(formats(Path(folder)).round(2).to_string())
    with tempfile.TemporaryDirectory() as folder:
        recipe = Path(folder) / "recipe.yml"
        recipe.write_text("target: {column: income}")
        run = measure(sys.executable, __file__, SHARED / "tables" / "adult.csv", recipe, folder)
        share = (run.json["decision"] + run.json["report"]) / run.seconds
        print(f"adult.csv {run.seconds:.1f} s, of which decision and report {share:.0%}")
    print(f"bakeoff --help {measure(*BAKEOFF, '--help').seconds:.2f}")


if __name__ == "__main__":
    in_python(*sys.argv[1:]) if sys.argv[1:] else main()
