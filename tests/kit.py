"""Tables with a known answer, and shortcuts through the product's doors."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy.special import expit

from bakeoff.command import bakeoff as cli
from bakeoff.options import apply_options
from bakeoff.pipelines.data_processing import nodes
from bakeoff.recipe import parse_recipe
from bakeoff.runs.folder import Folder
from bakeoff.runs.stored import StoredRun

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


def saved(table, path, **options):
    table.to_csv(path, index=False, **options)
    return path


class Prepared:
    """The data_processing nodes up to the typed features, in memory."""

    def __init__(self, source, target="renewed", recipe=None, test=None, **options):
        settings = dict(recipe or {})
        apply_options(settings, {"target": target, **options})
        r = self.recipe = parse_recipe(settings)
        source, test = (str(x) if isinstance(x, Path) else x for x in (source, test))
        self.table, self.reading = nodes.read_table(source, test, r.table, r.target, r.derive)
        self.derived, outcomes, self.timeline, labels = nodes.encode_labels(
            self.table, self.reading, r.table, r.target, r.columns, r.derive, r.split
        )
        rows, self.train, test_rows, self.test, labels = nodes.split_table(
            *(self.table, self.derived, outcomes, labels, self.reading, None),
            *(r.target, r.columns, r.split, r.goal.gain, r.seed),
        )
        self.audit, self.features, self.intake = nodes.audit_columns(
            rows, self.train, labels, self.reading, self.timeline, r.table, r.columns, r.preprocess
        )
        self.test_features = nodes.type_test_rows(test_rows, self.intake)
        self.classes = labels.classes
        self.findings = [*self.reading.findings, *labels.findings, *self.audit.findings]
        self.kinds = {column.name: column.kind for column in self.audit.columns}

    def found(self, check):
        return [finding for finding in self.findings if finding.check == check]

    def column(self, name):
        """One typed column, over all rows in the table's order."""
        values = pd.concat([self.features[name], self.test_features[name]])
        return values.set_axis([*self.train["row"], *self.test["row"]]).sort_index()


def dataset(result, name):
    folder = Folder(result.out)
    return StoredRun(folder, folder.find(result.summary["run"])).load(name)


def command(*arguments, **options):
    words = [*BAKEOFF, *map(str, arguments)]
    return subprocess.run(words, capture_output=True, text=True, check=False, **options)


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


def kedro(*arguments):
    words = [sys.executable, "-m", "kedro", *map(str, arguments)]
    return subprocess.run(words, capture_output=True, text=True, check=False, cwd=ROOT)


def numbers_of(summary):
    """What must be the same when a run is repeated."""
    board = [
        {key: row[key] for key in ("model", "mean", "folds")} for row in summary["leaderboard"]
    ]
    return board, *(summary[key] for key in ("winner", "threshold", "test", "tuning"))
