"""Studies that earlier releases stored open with every command, and predict as they did."""

import json
import tarfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from kit import invoke, without_bakeoff

import bakeoff

ARCHIVES = sorted(Path(__file__).parent.glob("format*/*.tar.xz"))


class Study:
    def __init__(self, archive):
        with tarfile.open(archive) as opened:
            opened.extractall(".", filter="data")
        name = archive.name.removesuffix(".tar.xz")
        self.batch = archive.with_name(f"{name}-batch.csv")
        self.expected = pd.read_csv(archive.with_name(f"{name}-predictions.csv"))
        self.probabilities = self.expected.filter(like="probability_").to_numpy()

    def assert_scores_as_it_did(self, *options):
        invoke("score", "out", self.batch, "--out", "scores.csv", "--explain", *options)
        pd.testing.assert_frame_equal(pd.read_csv("scores.csv"), self.expected, atol=1e-7, rtol=0)


@pytest.fixture(params=ARCHIVES, ids=lambda path: f"{path.parent.name}-{path.name[:-7]}")
def study(request):
    return Study(request.param)


def test_every_command_works_in_a_stored_study(study):
    old = json.loads(invoke("runs", "out", "--json"))["live"]
    study.assert_scores_as_it_did()
    new = json.loads(invoke("run", "table.csv", "--recipe", "recipe.yml", "--out", "out", "--json"))
    assert new["promotion"]["live"] == new["run"]
    study.assert_scores_as_it_did("--run", old)
    invoke("promote", "out", old)
    invoke("prune", "out", "--keep", 1)
    assert [run["run"] for run in json.loads(invoke("runs", "out", "--json"))["runs"]] == [
        old,
        new["run"],
    ]
    study.assert_scores_as_it_did()


def test_a_stored_study_opens_in_python_and_exports(study):
    result, batch = bakeoff.load("out"), pd.read_csv(study.batch)
    assert result.summary["winner"] in result.verdict
    assert result.summary["winner"] in list(result.leaderboard["model"])
    assert result.summary["run"] in result.report.read_text(encoding="utf-8")
    np.testing.assert_allclose(result.model.predict_proba(batch), study.probabilities, atol=1e-7)
    invoke("export", "out", "--out", "model.pkl")
    np.testing.assert_allclose(
        without_bakeoff("model.pkl", study.batch), study.probabilities, atol=1e-7
    )
