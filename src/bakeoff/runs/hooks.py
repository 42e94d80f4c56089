"""Pin each input to one finished run and each output to this one; then write the manifest."""

import json
import logging
import os
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from filelock import BaseFileLock
from kedro.framework.hooks import hook_impl
from kedro.framework.project import pipelines
from kedro.io import DataCatalog, MemoryDataset
from kedro.pipeline import Node, Pipeline
from pydantic import TypeAdapter

from bakeoff.batch.write import check_destination
from bakeoff.decision.promotion import LiveRun, Past
from bakeoff.errors import InputError, quote
from bakeoff.measure.metrics import find_metric
from bakeoff.recipe import Recipe
from bakeoff.report.summary import RunFacts, jsonable
from bakeoff.runs import stored
from bakeoff.runs.folder import FORMAT, Folder, Manifest, now, write_whole
from bakeoff.runs.libraries import check_libraries, installed
from bakeoff.runs.lineage import find_parent, inherited_files, pin
from bakeoff.runs.prune import claim, discard
from bakeoff.runs.recipes import as_yaml, recorded
from bakeoff.search.candidates import check_models
from bakeoff.search.clock import Clock
from bakeoff.table.cells import from_frame
from bakeoff.table.labels import Classes
from bakeoff.table.names import name_key

if TYPE_CHECKING:
    from bakeoff.runs.context import Request

log = logging.getLogger(__name__)


def _give(catalog: DataCatalog, **values: Any) -> None:
    for name, value in values.items():
        catalog[name] = MemoryDataset(value, copy_mode="assign")


class RunHooks:
    def __init__(
        self, recipe: Recipe, folder: Folder, entries: dict[str, dict[str, Any]], request: "Request"
    ) -> None:
        self.recipe, self.folder, self.entries, self.request = recipe, folder, entries, request
        self.run = ""
        self.files: dict[str, str] = {}
        self.lock: BaseFileLock | None = None
        self.destination: Path | None = None

    def _path(self, dataset: str) -> Path:
        path = Path(self.entries[dataset]["filepath"])
        return path / self.run / path.name if self.entries[dataset]["versioned"] else path

    def _versioned(self, names: set[str]) -> set[str]:
        return {name for name in names if self.entries.get(name, {}).get("versioned")}

    @hook_impl
    def before_pipeline_run(
        self, run_params: dict[str, Any], pipeline: Pipeline, catalog: DataCatalog
    ) -> None:
        if run_params["load_versions"] or run_params["only_missing_outputs"]:
            raise InputError(
                "--load-versions and --only-missing-outputs would mix runs. Use --pipelines to "
                "build on the last finished run, or scoring.run to score with an earlier one."
            )
        if "ParallelRunner" in run_params["runner"]:
            raise InputError("The fits already use every core, so use Kedro's default runner.")
        self.run = run_params["run_id"]
        _give(catalog, **self.request.frames)
        for name in self._versioned(pipeline.all_outputs()):
            pin(catalog, name, self.run, self.run)
        if "predictions" not in pipeline.all_outputs():
            self._start_training(pipeline, catalog)
        elif len(pipeline.nodes) == 1:
            self._start_scoring(pipeline, catalog)
        else:
            raise InputError("Scoring uses a finished run, so run it after training, by itself.")

    def _start_scoring(self, pipeline: Pipeline, catalog: DataCatalog) -> None:
        scoring = self.recipe.scoring
        manifest = self.folder.find(scoring.run)
        check_libraries(self.folder, manifest)
        for name in self._versioned(pipeline.inputs()):
            pin(catalog, name, manifest.version(name))
        if self.request.in_memory:
            catalog["predictions"] = MemoryDataset(copy_mode="assign")
        else:
            self.destination = self._path("predictions")
            trained_on = manifest.recipe.get("table", {})
            batch = self.entries["batch"]
            inputs = [
                batch.get("location"),
                batch.get("filepath"),
                trained_on.get("path"),
                trained_on.get("test"),
            ]
            check_destination(self.destination, inputs)
        if not os.access(self.folder.path, os.W_OK):
            catalog["batch_report"] = MemoryDataset()
        _give(catalog, destination=self.destination)
        catalog["params:scoring"] = scoring.model_copy(update={"run": manifest.run})

    def _start_training(self, pipeline: Pipeline, catalog: DataCatalog) -> None:
        recipe, folder, manifests = self.recipe, self.folder, self.folder.manifests()
        source = self.entries["source"]
        if "source" not in self.request.frames and source.get("location", "") is None:
            raise InputError(
                "There is no table to read. Give one, or set table.path in the recipe."
            )
        find_metric(recipe.goal.metric)
        check_models(recipe.search, recipe.tuning)
        if manifests and name_key(manifests[-1].target) != name_key(recipe.target.column):
            raise InputError(
                f"{folder.path} holds runs for the target {quote(manifests[-1].target)}, not "
                f"{quote(recipe.target.column)}. Choose another folder with --out."
            )
        if needed := self._versioned(pipeline.inputs()):
            parent = find_parent(folder, needed)
            check_libraries(folder, parent)
            self.files = inherited_files(parent, pipeline, pipelines["__default__"], recipe)
            for name in needed:
                pin(catalog, name, parent.version(name))
        self.lock = claim(folder, self.run, self.files)
        for name in self._versioned(pipeline.all_outputs()):
            self.files[name] = self._path(name).relative_to(folder.path).as_posix()
        text = as_yaml(self._repeatable_recipe())
        write_whole(folder.home(self.run) / "recipe.yml", text.encode())
        facts = RunFacts(
            self.run,
            str(self._path("html_report")),
            text,
            folder.command(self.run),
            installed(),
            recipe.seed,
        )
        _give(
            catalog,
            facts=facts,
            past=self._past(),
            clock=Clock(self.request.started, recipe.run.budget),
        )

    def _repeatable_recipe(self) -> dict[str, Any]:
        """A frame has no path, so the run keeps a copy of it."""
        settings = recorded(self.recipe)
        for name, key in (("source", "path"), ("test_source", "test")):
            if name in self.request.frames:
                path = self.folder.home(self.run) / f"{name}.parquet"
                from_frame(self.request.frames[name]).to_parquet(path)
                settings["table"] = settings.get("table", {}) | {key: str(path)}
        return settings

    def _past(self) -> Past:
        folder, tested, live = self.folder, self.folder.tested(), self.folder.live()
        last = stored.load(folder, tested[-1], "labels")["classes"] if tested else None
        return Past(
            TypeAdapter(Classes).validate_python(last) if last else None,
            LiveRun(live.run, partial(stored.load, folder, live)) if live else None,
        )

    @hook_impl
    def before_node_run(self, node: Node) -> None:
        log.info(node.name.replace("_", " ").capitalize())

    @hook_impl
    def after_pipeline_run(self, pipeline: Pipeline, catalog: DataCatalog) -> None:
        if self.lock is None:
            return
        # A result needs a model, its profile and its test, all of one lineage.
        complete = {"summary", "model", "profile", "html_report"} <= set(self.files)
        summary = (
            catalog.load("summary") if complete and "summary" in pipeline.all_outputs() else None
        )
        manifest = Manifest(
            format=FORMAT,
            run=self.run,
            finished=now(),
            target=self.recipe.target.column,
            files=dict(sorted(self.files.items())),
            recipe=jsonable(recorded(self.recipe)),
            libraries=installed(),
            table_sha256=json.loads((self.folder.path / self.files["reading"]).read_bytes())[
                "sha256"
            ],
            result=summary and _result(summary),
        )
        self.folder.finish(manifest)

    def close(self) -> None:
        """However the run ended. An unfinished one takes its files with it."""
        if self.lock is not None:
            self.lock.release()
            if not (self.folder.home(self.run) / "manifest.json").exists():
                discard(self.folder, self.run)


def _result(summary: dict[str, Any]) -> dict[str, Any]:
    figure = (
        summary["test"][summary["metric"]]
        if summary["test"]
        else dict.fromkeys(("value", "low", "high"))
    )
    kept = ("winner", "metric", "threshold", "beats_baseline", "rows", "learners")
    return (
        {key: summary[key] for key in kept}
        | figure
        | {"promoted": summary["promotion"]["promoted"]}
    )
