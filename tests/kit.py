"""Tables with a known answer, and shortcuts through the product's doors."""

import copy
import functools
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from processes import Process
from scipy.special import expit

import bakeoff
from bakeoff.command import bakeoff as cli
from bakeoff.options import apply_options
from bakeoff.pipelines import training_pipeline
from bakeoff.recipe import parse_recipe
from bakeoff.runs.folder import Folder
from bakeoff.runs.stored import StoredRun
from bakeoff.task.binary import Binary
from bakeoff.task.classes import Classes
from bakeoff.task.multiclass import Multiclass

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"
QUICK = "logistic_regression"
BAKEOFF = [sys.executable, "-m", "bakeoff"]


def shared(path):
    if not (SHARED / path).exists():
        pytest.skip(f"the public data is not at ../shared/{path}")
    return SHARED / path


def customers(rows=600, seed=0, signal=1.0):
    """Three columns share the signal; `visits` has none."""
    random = np.random.default_rng(seed)
    balance, age = random.normal(size=(2, rows))
    region = random.choice(["north", "south", "east"], rows)
    odds = signal * (balance - age + 2 * (region == "north") - 0.7) - 0.6
    return pd.DataFrame(
        {
            "balance": (5_000 + 1_500 * balance).round(2),
            "age": (45 + 9 * age).round().astype(int),
            "visits": random.poisson(4, rows),
            "region": region,
            "renewed": np.where(random.random(rows) < expit(odds), "yes", "no"),
        }
    )


def batch(rows=1_000, seed=7):
    return customers(rows, seed).drop(columns="renewed")


def checks(result, table, **options):
    findings = bakeoff.score(result.out, table, **options).attrs["findings"]
    return [
        (finding["check"], *finding["columns"])
        for finding in findings
        if finding["check"] != "status"
    ]


def saved(table, path, **options):
    table.to_csv(path, index=False, **options)
    return path


TRAINING = training_pipeline("table", "study", test="test")


@functools.cache
def _nodes_for(*outputs):
    return TRAINING.to_outputs(*(f"study.{name}" for name in outputs)).nodes


class InMemory:
    """The training pipeline as far as the summary, with no folder, plots or page."""

    outputs = ("summary",)

    def __init__(self, source, target="renewed", recipe=None, test=None, **options):
        settings = copy.deepcopy(recipe or {})
        apply_options(settings, {"target": target, **options})
        self.recipe = parse_recipe(settings)
        data = {"table": source, "test": test, "params:study": settings}
        for node in _nodes_for(*self.outputs):
            data |= node.run({name: data[name] for name in node.inputs})
        self.data = {name.removeprefix("study."): value for name, value in data.items()}

    def __getattr__(self, name):
        summary = self.data.get("summary", {})
        return self.data[name] if name in self.data else summary[name]


def fit(table, target="renewed", **options):
    return InMemory(table, target, **{"models": QUICK} | options)


class Prepared(InMemory):
    """The same, as far as the typed features."""

    outputs = ("train_features", "test_features")

    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self.train, self.test = (
            self.data[f"{s}_observations"].to_frame() for s in ("train", "test")
        )
        self.features, self.derived = self.train_features, self.derived_columns
        self.task, self.findings = self.audit.task, self.audit.findings
        self.kinds = {column.name: column.kind for column in self.audit.columns}

    def found(self, check):
        return [finding for finding in self.findings if finding.check == check]

    def column(self, name):
        """One typed column, over all rows in the table's order."""
        values = pd.concat([self.features[name], self.test_features[name]])
        return values.set_axis([*self.train["row"], *self.test["row"]]).sort_index()


def stored(result):
    folder = Folder(result.out)
    return StoredRun(folder, folder.find(result.summary["run"]))


def dataset(result, name):
    return stored(result).load(name)


def task(classes=2, positive=1):
    labels = Classes("y", *[[str(at) for at in range(classes)]] * 2, [])
    return Binary(labels, positive) if classes == 2 else Multiclass(labels)


def command(*arguments, **options):
    return Process("bakeoff", *arguments, **options).wait()


def invoke(*arguments, code=0):
    """The command, in this process. Gives its output or, if it is to fail, its message."""
    done = CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == code, done.output
    return done.stderr if code else done.stdout


def without_bakeoff(model, table):
    """An exported pickle's probabilities, from a process that cannot import bakeoff."""
    script = (
        "import sys; sys.modules['bakeoff'] = sys.modules['kedro'] = None; import pickle, pandas;"
        "model = pickle.load(open(sys.argv[1], 'rb'));"
        "print(model.predict_proba(pandas.read_csv(sys.argv[2])).tolist())"
    )
    words = [sys.executable, "-c", script, str(model), str(table)]
    done = subprocess.run(words, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def kedro(*arguments, cwd=ROOT, **options):
    return Process("kedro", *arguments, cwd=cwd, **options).wait()


def numbers_of(summary):
    """What must be the same when a run is repeated."""
    board = [
        {key: row[key] for key in ("model", "mean", "folds")} for row in summary["leaderboard"]
    ]
    return board, *(summary[key] for key in ("winner", "threshold", "test", "tuning"))
