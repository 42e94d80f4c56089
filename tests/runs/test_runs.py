import errno
import json
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest
import yaml
from kit import customers, invoke, kedro, numbers_of, saved, stored

import bakeoff
from bakeoff import InputError
from bakeoff.pipeline_registry import register_pipelines
from bakeoff.recipe import parse_recipe
from bakeoff.report import page
from bakeoff.runs.folder import Folder
from bakeoff.runs.lineage import inherited_files
from bakeoff.runs.prune import claim, prune


def scored_by(out, **options):
    return bakeoff.score(out, customers(20).drop(columns="renewed"), **options).attrs["run"]


def files(folder):
    return sorted(path for path in Path(folder).rglob("*") if path.is_file())


def test_the_search_has_no_held_out_row_as_input_and_every_output_is_versioned(request):
    pipelines = register_pipelines()
    whole = {"raw_table", "derived_columns", "observations", "timeline", "source", "test_source"}
    inputs = (pipelines["model_comparison"] + pipelines["tuning"]).inputs()
    assert not [name for name in inputs if name.startswith("test_") or name in whole]
    catalog = yaml.safe_load((request.config.rootpath / "conf/base/catalog.yml").read_text())
    for name in (pipelines["__default__"] + pipelines["scoring"]).all_outputs():
        assert catalog[name]["versioned"]
        assert catalog[name]["metadata"]["kedro-viz"]["layer"]
    assert "predictions" not in pipelines["__default__"].all_outputs()


def test_listing_promoting_pinning_and_pruning(train, tmp_path):
    out = tmp_path / "runs"
    first, second, third = (train(customers(seed=n), out=out).summary["run"] for n in range(3))
    assert scored_by(out) == third
    assert scored_by(out, run=second) == second
    invoke("promote", out, first[-12:])
    assert scored_by(out) == first
    listed = json.loads(invoke("runs", out, "--json"))["runs"]
    assert [(run["run"], run["live"]) for run in listed] == [
        (first, True),
        (second, False),
        (third, False),
    ]
    invoke("prune", out, "--keep", 1)
    assert not [path for path in files(out) if second in str(path)]
    assert (scored_by(out), scored_by(out, run=third)) == (first, third)
    assert train(customers(), out=out).summary["run"] == scored_by(out)


def test_pruning_spares_a_run_in_progress_and_clears_a_dead_one(train):
    folder = Folder(train(customers()).out)
    run = "2099-01-01T00.00.00.000Z-abcd"
    half = folder.path / f"06_search/choice.json/{run}/choice.json"
    lock = claim(folder, run, [half.relative_to(folder.path).as_posix()])
    half.parent.mkdir()
    half.write_bytes(b"half")
    prune(folder, keep=1)
    assert half.exists()
    lock.release()
    prune(folder, keep=1)
    assert not list(folder.path.rglob(run))


def test_pruning_and_a_failed_run_delete_only_what_bakeoff_wrote(train, tmp_path, monkeypatch):
    out = tmp_path / "study"
    old = train(customers(), out=out).summary["run"]
    like_ours = "2020-01-01T00.00.00.000Z-abcd"
    mine = [
        *("runs/first try/manifest.json", "runs/notes.txt", f"runs/{like_ours}/recipe.yml"),
        *("01_raw/shop/2023/shop", f"01_raw/raw_table.parquet/{like_ours}/raw_table.parquet"),
        *(f"runs/{old}/notes.md", f"09_reporting/report.html/{old}/report.pdf"),
        *(f"11_mine/slides/{old}/slides", "10_scoring/batch_report.json/2019/batch_report.json"),
    ]
    for name in mine:
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        (out / name).write_text("mine")
    shutil.copytree(out / "runs" / old, out / "runs" / "backup")
    backup = files(out / "runs" / "backup")
    new = train(customers(seed=1), out=out).summary["run"]

    def fails(*_):
        (running,) = {p.name for p in out.glob("runs/202[6-9]*")} - {old, new}
        mine.append(f"runs/{running}/why.txt")
        (out / mine[-1]).write_text("mine")
        raise InputError("planted")

    monkeypatch.setattr(page, "whole_page", fails)
    with pytest.raises(InputError, match="planted"):
        train(customers(), out=out)
    assert "Removed 1 run " in invoke("prune", out, "--keep", 1)
    left = [
        path
        for path in files(out)
        if new not in str(path) and path.name not in ("prune.lock", "history.html")
    ]
    assert left == sorted([*(out / name for name in mine), *backup])


def test_a_frames_copy_stays_while_a_later_run_trains_from_it(train):
    first = train(customers())
    again = bakeoff.run(
        recipe=first.out / "runs" / first.summary["run"] / "recipe.yml", out=first.out
    )
    invoke("prune", first.out, "--keep", 1)
    third = bakeoff.run(
        recipe=first.out / "runs" / again.summary["run"] / "recipe.yml", out=first.out
    )
    assert numbers_of(third.summary) == numbers_of(first.summary)
    train(customers(), out=first.out)
    invoke("prune", first.out, "--keep", 1)
    assert not list(first.out.rglob(first.summary["run"]))


def test_a_folder_holds_one_target(train):
    with pytest.raises(InputError, match='holds runs for the target "renewed"'):
        train(customers(), "region", out=train(customers()).out)


def test_a_pickle_from_other_library_versions_is_refused_with_a_command_that_works(train):
    table = customers().rename(columns={"visits": "${visits}"})
    result = train(table, models="knn", drop="${visits}", seed=5)
    assert len(stored(result).manifest.table_sha256) == 64
    path = next(result.out.glob("*/model/*/model/spec.json"))
    path.write_text(path.read_text().replace('"scikit-learn": "', '"scikit-learn": "0.'))
    with pytest.raises(InputError, match=r"scikit-learn 0\.1") as refusal:
        scored_by(result.out)
    assert "scikit-learn" in invoke("promote", result.out, result.summary["run"], code=2)
    assert bakeoff.load(result.out).summary == result.summary
    again = json.loads(invoke(*shlex.split(str(refusal.value).split("with: ")[1])[1:], "--json"))
    assert numbers_of(again) == numbers_of(result.summary)
    assert scored_by(result.out) == again["run"]


def test_a_full_disk_is_a_clear_error_and_loses_nothing(train, monkeypatch):
    first = train(customers())
    before, write = files(first.out), Path.write_bytes

    def full_at_the_plots(path, content):
        if path.suffix == ".png":
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(path, content)

    monkeypatch.setattr(Path, "write_bytes", full_at_the_plots)
    with pytest.raises(InputError, match="disk is full"):
        train(customers(seed=1), out=first.out)
    assert files(first.out) == before


def test_partial_runs_build_on_one_finished_run(tmp_path):
    out, path = tmp_path / "runs", saved(customers(), tmp_path / "t.csv")

    def run(*stages, more=""):
        settings = f"table.path={path},target.column=renewed,run.out={out},search.models=[lda]"
        stages = ["--pipelines", ",".join(stages)] if stages else []
        return kedro("run", "--env", "base", "--params", settings + more, *stages)

    assert "earlier stages first" in run("tuning").stderr
    assert run().returncode == 0
    first = bakeoff.load(out)
    changed = run("tuning", more=",split.seed=9")
    assert (changed.returncode, '"split"' in changed.stderr) == (2, True)

    saved(customers(seed=1), path)
    assert run("data_processing", "model_comparison", "tuning").returncode == 0
    assert "model" not in Folder(out).manifests()[-1].files
    assert scored_by(out) == first.summary["run"]
    assert run("reporting").returncode == 0
    second = bakeoff.load(out)
    assert numbers_of(second.summary) == numbers_of(
        bakeoff.run(path, "renewed", models="lda").summary
    )

    invoke("promote", out, first.summary["run"])
    assert "reports again" in run("reporting", more=",ship.promote=always").stdout
    assert scored_by(out) == first.summary["run"]
    invoke("promote", out, second.summary["run"])
    prune(Folder(out), keep=1)
    assert run("scoring").returncode == 0
    predictions = pd.read_csv(next(out.glob("*/predictions.csv/*/*")))
    assert list(predictions["prediction"]) == list(second.model.predict(customers(seed=1)))


def test_a_recipe_that_json_cannot_hold_as_it_is_does_not_count_as_changed(train):
    params = {"C": float("inf"), "class_weight": {1: 2}}
    models = [{"model": "logistic_regression", "params": params}]
    parent = Folder(train(customers().replace({"yes": 1, "no": 0}), models=models).out).find(None)
    recipe = parse_recipe({"target": {"column": "renewed"}, "search": {"models": models}})
    pipelines = register_pipelines()
    files = inherited_files(parent, pipelines["reporting"], recipe)
    assert "choice" in files
