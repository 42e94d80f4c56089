"""Time whole commands, and make tables of any size."""

import json
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pyarrow as pa
import pyarrow.csv
from scipy.special import expit

ROOT = Path(__file__).resolve().parents[1]
BAKEOFF = [sys.executable, "-m", "bakeoff"]


@dataclass(frozen=True)
class Measured:
    seconds: float
    megabytes: float  # the peak of resident memory, summed over all its processes
    output: str

    @property
    def json(self) -> dict:
        return json.loads(self.output)


def measure(*command: object, cwd: Path | None = None) -> Measured:
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        started, peak = time.perf_counter(), 0
        process = psutil.Popen([str(part) for part in command], stdout=out, stderr=err, cwd=cwd)
        while True:
            try:
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(each.memory_info().rss for each in family))
                code = process.wait(0.1)
                break
            except (psutil.TimeoutExpired, psutil.NoSuchProcess, subprocess.TimeoutExpired):
                continue
        seconds = time.perf_counter() - started
        out.seek(0), err.seek(0)
        if code:
            raise RuntimeError(f"{command} ended with {code}:\n{err.read()[-3000:]}")
        return Measured(seconds, peak / 1e6, out.read())


def in_memory(table: object, recipe: dict, *outputs: str, done: dict | None = None) -> dict:
    """The product's own nodes as far as these datasets, with no folder. `done` is a start."""
    from bakeoff.pipelines import training_pipeline

    data = done or {"table": table, "params:recipe": recipe}
    for node in training_pipeline("table").to_outputs(*outputs).nodes:
        if not set(node.outputs) <= set(data):
            data |= node.run({name: data[name] for name in node.inputs})
    return data


def mixed_table(rows: int, columns: int = 20, seed: int = 0) -> pd.DataFrame:
    """Three numbers to each category, with curves, an interaction, gaps and noise."""
    random = np.random.default_rng(seed)
    categories = columns // 4
    x = random.normal(size=(rows, columns - categories))
    codes = [random.integers(0, 4 * 3 ** (at % 5), rows) for at in range(categories)]
    odds = (
        x[:, 0]
        - 0.7 * x[:, 1]
        + 0.8 * x[:, 2] * x[:, 3]
        + np.sin(2 * x[:, 4])
        + 0.5 * np.abs(x[:, 5])
    )
    odds += 0.7 * np.cos(codes[0]) + 0.5 * np.cos(codes[-1]) - 2
    table = {f"x{at}": (100 + 20 * values).round(3) for at, values in enumerate(x.T)}
    table["x1"] = np.where(random.random(rows) < 0.05, np.nan, table["x1"])
    for at, values in enumerate(codes):
        table[f"c{at}"] = pd.Categorical.from_codes(
            values, [f"k{n}" for n in range(values.max() + 1)]
        )
    return pd.DataFrame(table).assign(y=np.where(random.random(rows) < expit(odds), "yes", "no"))


def write_csv(table: pd.DataFrame, path: Path) -> Path:
    pyarrow.csv.write_csv(pa.Table.from_pandas(table, preserve_index=False), path)
    return path
