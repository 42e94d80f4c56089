"""The examples in the README and the recipe reference work as they are written."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import yaml
from kit import ROOT, customers, saved

import bakeoff
from bakeoff.measure.metrics import METRICS
from bakeoff.recipe import Part, Source
from bakeoff.search.models import MODELS

TABLE = customers(400).rename(columns={"renewed": "churned"})


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.S)


def test_the_readmes_examples(tmp_path):
    saved(TABLE, tmp_path / "customers.csv")
    saved(TABLE.drop(columns="churned").head(25), tmp_path / "new.csv")
    (commands,) = [block for block in blocks("README.md", "sh") if block.startswith("bakeoff")]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    subprocess.run(["sh", "-ec", commands], check=True, env=os.environ | {"PATH": path})
    assert len(pd.read_csv("predictions.csv")) == 25
    names = {}
    exec(blocks("README.md", "python")[0], names)
    assert names["probabilities"].shape == (25, 2)


def test_the_example_recipe(tmp_path):
    saved(TABLE.assign(margin=TABLE["age"]), tmp_path / "customers.csv")
    summary = bakeoff.run(recipe=yaml.safe_load(blocks("docs/recipe.md", "yaml")[0])).summary
    assert (summary["metric"], len(summary["tuning"])) == ("gain", 5)


def test_the_reference_names_every_setting_model_and_metric():
    words = set(re.findall(r"\w+", (ROOT / "docs/recipe.md").read_text(encoding="utf-8")))
    keys = {
        key for part in Part.__subclasses__() + Source.__subclasses__() for key in part.model_fields
    }
    assert {*keys, *METRICS, *(name for name, model in MODELS.items() if model.path)} <= words
