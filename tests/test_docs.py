"""The examples in the README and the recipe reference work as they are written."""

import pickle
import re
import shlex
import tomllib
from typing import get_args

import numpy as np
import pandas as pd
import yaml
from kit import ROOT, customers, invoke, saved
from sklearn import compose, linear_model, pipeline, preprocessing

import bakeoff
from bakeoff.model.learners.models import MODELS, REGRESSORS
from bakeoff.recipe import Part, Recipe
from bakeoff.task.metrics import DESCRIPTIVE, METRICS

TABLE = customers(400).rename(columns={"renewed": "churned"})


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.S)


def test_the_readmes_examples(tmp_path):
    saved(TABLE, tmp_path / "customers.csv")
    saved(TABLE.drop(columns="churned").head(25), tmp_path / "new.csv")
    saved(TABLE.rename(columns={"balance": "price"}), tmp_path / "houses.csv")
    (commands,) = [block for block in blocks("README.md", "sh") if block.startswith("bakeoff")]
    for line in commands.splitlines():
        invoke(*shlex.split(line)[1:])
    assert len(pd.read_csv("predictions.csv")) == 25
    names = {}
    exec(blocks("README.md", "python")[0], names)
    assert names["probabilities"].shape == (25, 2)


def test_the_examples_of_the_loop():
    names = {"bakeoff": bakeoff, "np": np, "table": TABLE}
    for module in (compose, linear_model, pipeline, preprocessing):
        names |= vars(module)
    for example in blocks("docs/loop.md", "python"):
        exec(example, names)
    assert (names["found"]["metric"], names["found"]["rows"]) == ("profit", 80)


def test_the_example_recipe(tmp_path):
    saved(TABLE.assign(margin=TABLE["age"]), tmp_path / "customers.csv")
    recipe = yaml.safe_load(blocks("docs/recipe.md", "yaml")[0]) | {"folds": {"splits": 2}}
    summary = bakeoff.run(recipe=recipe).summary
    assert (summary["metric"], len(summary["tuning"])) == ("gain", 5)


def settings_of(part, path=()):
    for key, field in part.model_fields.items():
        kinds = [field.annotation]
        for kind in kinds:
            kinds += get_args(kind)
        inner = next((k for k in kinds if isinstance(k, type) and issubclass(k, Part)), None)
        yield from [(*path, key)] if path or not inner else []
        yield from settings_of(inner, (*path, key)) if inner else []


def test_the_reference_gives_every_setting_model_and_metric_as_code_in_its_section():
    page = re.sub(
        "```.*?```", "", (ROOT / "docs/recipe.md").read_text(encoding="utf-8"), flags=re.S
    )
    intro, *parts = page.split("\n## ")
    code = {"seed": intro} | {
        name: part for part in parts for name in re.findall(r"\w+", part.partition("\n")[0])
    }
    code["scoring"] += code["table"]  # it takes those keys for reading
    wanted = [(path[0], path[-1]) for path in settings_of(Recipe)]
    wanted += [("goal", name) for name in METRICS if name not in DESCRIPTIVE]
    wanted += [("search", name) for name, model in MODELS.items() if model.path]
    wanted += [("search", name) for name in REGRESSORS if ":" not in name]
    named = {
        s: set(re.findall(r"\w+", " ".join(text.split("`")[1::2]))) for s, text in code.items()
    }
    assert [(section, key) for section, key in wanted if key not in named[section]] == []


def test_the_examples_for_a_stored_model(trained):
    for out in ("shipped", "model.pkl"):
        invoke("export", trained.out, "--out", out)
    for example in blocks("docs/models.md", "python"):
        names = {"bakeoff": bakeoff, "pickle": pickle}
        exec(example, names)
        assert names["model"].threshold == trained.summary["threshold"]


def test_the_architecture_page_has_the_enforced_layers():
    contracts = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]
    table = (ROOT / "docs/architecture.md").read_text(encoding="utf-8").split("\n\n")[2]
    rows = [re.findall(r"`(\w+)", row.split("|")[1]) for row in table.splitlines()[2:]]
    assert rows == [layer.split(" | ") for layer in contracts["contracts"][0]["layers"]]
