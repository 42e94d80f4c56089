import json
import subprocess
import sys

import pytest
from click.testing import CliRunner
from kit import command, customers, kedro, saved

from bakeoff.command import bakeoff as cli
from bakeoff.search import race


def test_json_is_one_object_with_the_promised_keys_and_no_warning_is_printed(tmp_path):
    done = command(
        "run", saved(customers(), tmp_path / "crm.csv"), "--target", "renewed", "--json", plots=True
    )
    summary = json.loads(done.stdout, parse_constant=pytest.fail)
    promised = "run target classes positive metric rows features findings leaderboard tuning winner"
    assert {*promised.split(), "threshold", "beats_baseline", "test", "verdict", "report"} <= set(
        summary
    )
    assert {"model", "mean", "std", "folds", "seconds", "tied"} <= set(summary["leaderboard"][0])
    assert summary["rows"] == {"read": 600, "train": 480, "test": 120}
    assert (
        json.loads(next(tmp_path.glob("bakeoff-runs/crm-renewed/*/summary.json/*/*")).read_text())
        == summary
    )
    assert all(line[:4].isdigit() for line in done.stderr.splitlines())


@pytest.mark.parametrize(
    ("options", "recipe", "named"),
    [
        ("nowhere.csv --target renewed", "", "nowhere.csv"),
        ("t.csv", "", "--target"),
        ("t.csv --target renwed", "", 'Did you mean "renewed"'),
        ("t.csv --target renewed --drop agee", "", "agee"),
        ("t.csv --target renewed --group shop", "", "shop"),
        ("t.csv --target renewed --time region", "", "region"),
        ("t.csv --target renewed --positive maybe", "", "maybe"),
        ("t.csv --target renewed --models lightgmb", "", 'Did you mean "lightgbm"'),
        ("t.csv --target renewed --models baseline", "", "needs one that learns"),
        ("t.csv --target renewed --models sklearn.svm.Nope", "", "Nope"),
        ("t.csv --target renewed --metric auc_roc", "", "auc_roc"),
        ("t.csv --target renewed --gain tp:1", "", "tp:1"),
        ("t.csv --target renewed --gain win=1", "", "win"),
        ("t.csv --target renewed --out t.csv", "", "t.csv"),
        ("t.csv --target region --threshold 0.3", "", "two classes"),
        ("t.csv --target renewed", "spilt: {seed: 1}", 'Did you mean "split"'),
        ("t.csv --target renewed", "split: {test_sise: 0.3}", "split.test_sise"),
        ("t.csv --target renewed", "split: {test_size: 30}", "split.test_size"),
        ("t.csv --target renewed", "split: [", "not valid"),
        (
            "t.csv --target renewed",
            "search: {models: [{model: lightgbm, params: {max_dept: 2}}]}",
            "max_dept",
        ),
        ("t.csv --target renewed", "tuning: {spaces: [{model: svc, grid: {depth: [1]}}]}", "depth"),
        (
            "t.csv --target renewed",
            "preprocess: {steps: [{encode: one_hot, columns: [town]}]}",
            "town",
        ),
    ],
)
def test_a_mistake_exits_2_and_is_named_before_any_fitting(
    tmp_path, monkeypatch, options, recipe, named
):
    saved(customers(), tmp_path / "t.csv")
    (tmp_path / "r.yml").write_text(recipe)
    monkeypatch.setattr(race, "evaluate", lambda *_: pytest.fail("a model was fitted"))
    done = CliRunner().invoke(cli, ["run", *options.split(), "--recipe", "r.yml"])
    assert (done.exit_code, done.stdout) == (2, "")
    assert named in done.stderr


def test_help_loads_no_ml_library():
    words = [sys.executable, "-X", "importtime", "-m", "bakeoff", "run", "--help"]
    done = subprocess.run(words, capture_output=True, text=True, check=True)
    loaded = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "click" in loaded
    assert not loaded & {"numpy", "pandas", "sklearn", "kedro"}


def test_plain_kedro_run_shows_every_stage_of_the_sample(tmp_path):
    done = kedro("run", "--params", f"run.out={tmp_path},table.synthetic=2000,folds.splits=2")
    assert done.returncode == 0, done.stderr
    assert "synthetic" in done.stdout
    summary = json.loads(next(tmp_path.glob("*/summary.json/*/*")).read_text())
    assert [row["params"]["max_depth"] for row in summary["tuning"]] == [5, 10, 15, 20, 25]
    assert summary["beats_baseline"]
    confusion = summary["test"]["confusion"]
    assert (confusion["tp"] + confusion["fn"]) / summary["rows"]["test"] == pytest.approx(
        0.11, abs=0.015
    )


def test_a_study_without_its_table_says_where_to_get_it(tmp_path):
    settings = f"run.out={tmp_path},table.path={tmp_path}/bank.csv"
    done = kedro("run", "--env", "studies/bank_lineup", "--params", settings)
    assert done.returncode == 2
    assert "archive.ics.uci.edu" in done.stderr
    assert f"{tmp_path}/bank.csv" in done.stderr
    assert "Traceback" not in done.stderr + done.stdout
