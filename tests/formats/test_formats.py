"""Studies that earlier releases stored open with every command, and predict as they did."""

import json
import pickle
import tarfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from kit import invoke

import bakeoff
from bakeoff.bundle import adapter
from bakeoff.decision.summary import Summary

ARCHIVES = sorted(Path(__file__).parent.glob("format*/*.tar.xz"))


class Study:
    def __init__(self, archive):
        with tarfile.open(archive) as opened:
            opened.extractall(".", filter="data")
        name = archive.name.removesuffix(".tar.xz")
        self.format = archive.parent.name
        self.batch = archive.with_name(f"{name}-batch.csv")
        self.expected = pd.read_csv(archive.with_name(f"{name}-predictions.csv"))
        self.probabilities = self.expected.filter(like="probability_").to_numpy()
        self.amounts = None if self.probabilities.size else self.expected["prediction"]

    def assert_predicts_as_it_did(self, model):
        batch = pd.read_csv(self.batch)
        if self.amounts is None:
            np.testing.assert_allclose(model.predict_proba(batch), self.probabilities, atol=1e-7)
        else:
            np.testing.assert_allclose(model.predict(batch), self.amounts, atol=1e-7)

    def assert_scores_as_it_did(self, *options):
        invoke("score", "out", self.batch, "--out", "scores.csv", "--explain", *options)
        # Reasons are worked out at scoring, and are no part of what was stored.
        found, expected = (
            t.filter(regex="^(?!reason_)") for t in (pd.read_csv("scores.csv"), self.expected)
        )
        pd.testing.assert_frame_equal(found, expected, atol=1e-7, rtol=0)
        assert pd.read_csv("scores.csv")["reason_1"].str.contains(" = ").mean() > 0.7


@pytest.fixture(params=ARCHIVES, ids=lambda path: f"{path.parent.name}-{path.name[:-7]}")
def study(request):
    return Study(request.param)


def test_every_command_works_in_a_stored_study(study):
    old = json.loads(invoke("runs", "out", "--json"))["live"]
    study.assert_scores_as_it_did()
    answer = ["--mix", "joined"] * ("joined" in pd.read_csv("table.csv"))
    words = ["run", "table.csv", "--recipe", "recipe.yml", "--out", "out", "--json", *answer]
    new = json.loads(invoke(*words))
    assert new["promotion"]["live"] == new["run"]
    study.assert_scores_as_it_did("--run", old)
    invoke("promote", "out", old)
    invoke("prune", "out", "--keep", 1)
    assert [run["run"] for run in json.loads(invoke("runs", "out", "--json"))["runs"]] == [
        old,
        new["run"],
    ]
    study.assert_scores_as_it_did()
    invoke("promote", "out", new["run"])
    invoke("prune", "out", "--keep", 1)
    assert not list(Path("out").rglob(old))


def test_a_stored_study_opens_in_python_and_exports(study):
    result = bakeoff.load("out")
    assert result.summary["winner"] in result.verdict
    held_out = result.predictions.query("part == 'test'")
    accuracy = (held_out["actual"] == held_out["prediction"]).mean()
    if result.summary["prevalence"] is None and study.amounts is None:
        assert accuracy == pytest.approx(result.summary["test"]["accuracy"]["value"])
    assert result.summary["winner"] in list(result.leaderboard["model"])
    assert result.summary["run"] in result.report.read_text(encoding="utf-8")
    study.assert_predicts_as_it_did(result.model)
    for out in ("model.pkl", "model"):
        invoke("export", "out", "--out", out)
    for model in (pickle.loads(Path("model.pkl").read_bytes()), bakeoff.load_model("model")):
        study.assert_predicts_as_it_did(model)
    assert adapter(Summary).validate_python(result.summary)["format"] == int(study.format[-1])


def pretend_an_upgrade():
    for path in Path("out").glob("runs/*/manifest.json"):
        path.write_text(path.read_text().replace('"numpy": "', '"numpy": "0.'))


def test_a_converted_model_outlives_an_upgrade_and_the_old_files_stay():
    study = Study(ARCHIVES[0])
    before = {path: path.read_bytes() for path in Path("out").rglob("*") if path.is_file()}
    assert "Converted 1 model" in invoke("convert", "out")
    assert {path: path.read_bytes() for path in before} == before
    pickled = bakeoff.load_model(next(Path("out").glob("*/model.pkl/*/*")))
    np.testing.assert_allclose(pickled.predict_proba(pd.read_csv(study.batch)), study.probabilities)
    pretend_an_upgrade()
    study.assert_scores_as_it_did()


def test_a_model_that_was_not_converted_in_time_is_refused_and_can_be_replaced():
    study = Study(ARCHIVES[1])
    old = bakeoff.load("out").summary["run"]
    pretend_an_upgrade()
    assert "numpy 0." in invoke("score", "out", study.batch, "--out", "scores.csv", code=2)
    assert "Restore those versions" in invoke("convert", "out", code=2)
    invoke("run", "table.csv", "--recipe", "recipe.yml", "--out", "out")
    invoke("prune", "out", "--keep", 1)
    study.assert_scores_as_it_did()
    assert not list(Path("out").rglob(old))
