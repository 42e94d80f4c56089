"""The examples of docs/kedro.md, in a stock Kedro project and in a clone of this one."""

import json
import pickle
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest
from kedro.framework import project
from kedro.pipeline import Node, Pipeline
from kit import ROOT, customers, fit, kedro, numbers_of, saved

import bakeoff
from bakeoff.pipeline_registry import register_pipelines
from bakeoff.pipelines import scoring_pipeline, training_pipeline

PAGE = (ROOT / "docs/kedro.md").read_text(encoding="utf-8")
TABLE = customers().assign(region=lambda t: t["region"].mask(t.index % 50 == 0, "test"))
TABLE["upgraded"] = customers(seed=1)["renewed"]


def follow(section, root):
    """Add each of the section's examples to the file that its first line names."""
    text = PAGE.split(f"## {section}\n")[1].split("\n## ")[0]
    examples = re.findall(r"```(?:python|yaml)\n# (\S+)\n(.*?)```", text, re.S)
    assert examples
    for name, content in examples:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        with (root / name).open("a") as file:
            file.write(content)
    (root / "data").mkdir()
    saved(TABLE, root / "data/customers.csv")
    saved(TABLE.head(30).drop(columns="renewed"), root / "data/new.csv")


def ran(root, *arguments, **options):
    done = kedro("run", *arguments, cwd=root, PYTHONPATH=str(root / "src"), **options)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done


@pytest.fixture
def stock(tmp_path):
    settings = 'package_name = "shop"\nproject_name = "shop"\nkedro_init_version = "1.7.0"'
    (tmp_path / "pyproject.toml").write_text(f"[tool.kedro]\n{settings}")
    (tmp_path / ".telemetry").write_text("consent: false")
    (tmp_path / "conf/local").mkdir(parents=True)
    follow("In your own project", tmp_path)
    for name in ("__init__.py", "settings.py"):
        (tmp_path / "src/shop" / name).touch()
    return tmp_path


def test_two_studies_run_in_a_stock_project_behind_its_own_node(stock):
    ran(stock)
    assert pickle.loads(pickle.dumps(training_pipeline("table", "a").nodes[0].func))  # for workers
    summary = json.loads((stock / "data/churn.json").read_text())
    expected = fit(
        TABLE[TABLE["region"] != "test"], drop="upgraded", models="logistic_regression,lda"
    )
    assert numbers_of(summary) == numbers_of(expected.summary)
    assert "“upgraded”" in (stock / "data/upsell.html").read_text(encoding="utf-8")
    ran(stock, "--pipelines", "scoring")
    (version,) = (stock / "data/churn_model").iterdir()
    model, found = bakeoff.load_model(version / "churn_model"), pd.read_csv("data/scores.csv")
    assert list(found["prediction"]) == list(model.predict(TABLE.head(30)))


def test_a_run_from_a_node_leaves_its_project_as_it_was(stock):
    (stock / "src/shop/pipeline_registry.py").write_text(
        """
import logging, os
import bakeoff
from kedro.framework import project
from kedro.pipeline import Node, Pipeline
from omegaconf import OmegaConf

def state():
    loggers = [logging.getLogger(name) for name in ("", "kedro", "kedro.pipeline.node", "bakeoff")]
    return (
        project.PACKAGE_NAME, list(project.pipelines), project.settings.CONTEXT_CLASS,
        [(each.level, each.propagate, each.handlers[:], each.filters[:]) for each in loggers],
        OmegaConf.has_resolver("oc.env"), {k: v for k, v in os.environ.items() if "KEDRO" in k},
    )

def train(table):
    before = state()
    bakeoff.run(table, "renewed", recipe="own/recipe.yml", out="study")
    bakeoff.score("study", table)
    assert state() == before
    return "done"

def register_pipelines():
    return {"__default__": Pipeline([Node(train, "customers", "done")])}
"""
    )
    Path("own").mkdir()
    Path("own/recipe.yml").write_text("search: {models: ['${oc.env:MODEL}']}")
    Path("own/credentials.yml").write_text("crm: {con: '${oc.env:MODEL}'}")
    done = ran(stock, MODEL="lda")
    assert bakeoff.load("study").summary["winner"] == "lda"
    assert "raw_table" not in done.stdout


def test_what_feeds_or_follows_scoring_at_any_remove_is_no_part_of_training(monkeypatch):
    links = {
        "clean": ("customers", "source"),
        "notes": ("summary", "note"),
        "fetch": ("customers", "fresh"),
        "before": ("fresh", "batch"),
        "after": ("predictions", "top"),
        "mail": ("top", "sent"),
    }
    own = {name: Pipeline([Node(lambda x: x, *link, name=name)]) for name, link in links.items()}
    monkeypatch.setattr(project, "PACKAGE_NAME", "bakeoff")
    monkeypatch.setattr(project, "find_pipelines", lambda raise_errors: own)
    default = {node.name for node in register_pipelines()["__default__"].nodes}
    assert default & set(links) == {"clean", "notes"}


def test_a_scoring_node_keeps_the_batchs_index(trained):
    batch, (node,) = TABLE.head(30).iloc[::-3], scoring_pipeline("batch").nodes
    found = node.run({"batch": batch, "model": trained.model})["predictions"]
    assert list(batch.join(found)["prediction"]) == list(trained.model.predict(batch))


def test_a_clone_takes_the_usual_additions(tmp_path):
    for name in ("src", "conf"):
        shutil.copytree(ROOT / name, tmp_path / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", ".telemetry"):
        shutil.copy(ROOT / name, tmp_path)
    follow("In a clone of this project", tmp_path)
    study = ["--env", "studies/churn"]
    with Path("conf/studies/churn/catalog.yml").open("a") as file:
        file.write("html_report: {type: text.TextDataset, filepath: data/copy.html}")
    assert "\nShip " in ran(tmp_path, *study, "--params", "table.path=data/new.csv").stdout
    result, note = bakeoff.load("data/runs/churn"), tmp_path / "data/note.txt"
    assert result.summary["rows"]["read"] == (TABLE["region"] != "test").sum()
    assert note.read_text() == f"Sales: {result.verdict}"
    assert "kedro run --env studies/churn" in result.report.read_text()
    assert "new.csv" not in result.report.read_text()
    assert Path("data/copy.html").read_text() == result.report.read_text()
    ran(tmp_path, *study, "--pipelines", "notes", "--params", "team=Risk")
    assert note.read_text() == f"Risk: {result.verdict}"
    assert len(list(result.out.glob("runs/*/manifest.json"))) == 1
    slip = kedro("run", *study, "--params", "spilt.seed=1", cwd=tmp_path)
    assert (slip.returncode, 'Did you mean "split"' in slip.stderr) == (2, True)
