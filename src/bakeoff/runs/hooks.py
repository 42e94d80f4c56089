"""Pin each input to one finished run and each output to this one; then write the manifest."""

import json
import logging
import os
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

from filelock import BaseFileLock
from kedro.framework.hooks import hook_impl
from kedro.framework.project import pipelines
from kedro.io import DataCatalog, MemoryDataset
from kedro.pipeline import Node, Pipeline

from bakeoff.access import ANYONE, OWNER, Access, access_of
from bakeoff.batch.write import Destination
from bakeoff.errors import InputError, quote
from bakeoff.measure.metrics import find_metric
from bakeoff.recipe import Recipe
from bakeoff.report.summary import RunFacts, jsonable
from bakeoff.runs import promotion
from bakeoff.runs.folder import FORMAT, Folder, Manifest, write_whole
from bakeoff.runs.libraries import check_libraries, installed
from bakeoff.runs.lineage import find_parent, inherited_files, pin
from bakeoff.runs.prune import claim, discard
from bakeoff.runs.readers import STATED, readers_of
from bakeoff.runs.recipes import as_yaml, recorded
from bakeoff.runs.remote import UploadDataset, check_destination
from bakeoff.runs.stored import StoredRun
from bakeoff.search.candidates import check_models
from bakeoff.search.clock import Clock
from bakeoff.table.cells import from_frame
from bakeoff.table.names import name_key
from bakeoff.urls import is_url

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
        self.access: Access = ANYONE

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
        source = scoring if scoring.path or scoring.dataset else self.recipe.table
        batch = OWNER if "batch" in self.request.frames else readers_of(source, self.folder.path)
        run = StoredRun(self.folder, manifest)
        self.access = batch & access_of(run.path("model"), self.folder.path)
        destination = None
        if self.request.in_memory:
            catalog["predictions"] = MemoryDataset(copy_mode="assign")
        else:
            destination = self._destination(catalog, run)
        if not os.access(self.folder.path, os.W_OK):
            catalog["batch_report"] = MemoryDataset()
            self.entries["batch_report"] = {}
        _give(catalog, destination=destination, caution=run.caution)
        catalog["params:scoring"] = scoring.model_copy(update={"run": manifest.run})

    @property
    def out(self) -> str:
        return self.recipe.scoring.out or str(self._path("predictions"))

    def _destination(self, catalog: DataCatalog, run: StoredRun) -> Destination:
        batch, table = self.entries["batch"], run.recipe.table
        source = batch.get("location") or batch.get("filepath") or ""
        trained_on = [table.path, table.test, (table.dataset or {}).get("filepath")]
        check_destination(self.out, [source, *trained_on])
        if is_url(self.out):
            catalog["predictions"] = UploadDataset(self.out)
            name = "predictions" + Path(self.out.split("?")[0]).suffix
            return Destination(Path(tempfile.gettempdir(), name), OWNER)
        out, local = Path(self.out), source and not is_url(source) and Path(source).exists()
        return Destination(out, access_of(Path(source), out) if local else ANYONE)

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
        self.access = OWNER if self.request.frames else readers_of(recipe.table, folder.path)
        if needed := self._versioned(pipeline.inputs()):
            parent = find_parent(folder, needed)
            check_libraries(folder, parent)
            self.files = inherited_files(parent, pipeline, pipelines["__default__"], recipe)
            for name in needed:
                pin(catalog, name, parent.version(name))
            self.access = access_of(folder.path / parent.files["raw_table"], folder.path)
        self.access = STATED.get(recipe.run.readers or "", self.access)
        for name in self._versioned(pipeline.all_outputs()):
            self.files[name] = self._path(name).relative_to(folder.path).as_posix()
        # The table may be the copy that an earlier run kept of a frame.
        tables = [Path(path) for path in (recipe.table.path, recipe.table.test) if path]
        copies = [p.relative_to(folder.path) for p in tables if p.is_relative_to(folder.path)]
        self.lock = claim(folder, self.run, [*self.files.values(), *(p.as_posix() for p in copies)])
        text = as_yaml(self._repeatable_recipe())
        write_whole(folder.home(self.run) / "recipe.yml", text.encode())
        tested = [m for m in manifests if m.result and m.result["threshold"] is not None]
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
            past_classes=StoredRun(folder, tested[-1]).classes if tested else None,
            clock=Clock(self.request.started, recipe.run.budget),
        )

    def _repeatable_recipe(self) -> dict[str, Any]:
        """A frame has no path, so the run keeps a copy of it."""
        settings = recorded(self.recipe)
        for name, key in (("source", "path"), ("test_source", "test")):
            if name in self.request.frames:
                path = self.folder.home(self.run) / f"{name}.parquet"
                with self.access.create(path) as file:
                    from_frame(self.request.frames[name]).to_parquet(file)
                settings["table"] = settings.get("table", {}) | {key: str(path)}
        return settings

    def _is_stored(self, dataset: str) -> bool:
        """Predictions have permissions of their own."""
        return dataset != "predictions" and bool(self._versioned({dataset}))

    @hook_impl
    def before_dataset_saved(self, dataset_name: str) -> None:
        if self._is_stored(dataset_name):
            self.access.make_folder(self._path(dataset_name).parent)

    @hook_impl
    def after_dataset_saved(self, dataset_name: str) -> None:
        if self._is_stored(dataset_name):
            self.access.limit(self._path(dataset_name))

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
            finished="",
            target=self.recipe.target.column,
            files=dict(sorted(self.files.items())),
            recipe=jsonable(recorded(self.recipe)),
            libraries=installed(),
            table_sha256=json.loads((self.folder.path / self.files["reading"]).read_bytes())[
                "sha256"
            ],
            result=summary and _result(summary),
        )
        promotion.finish(self.folder, manifest)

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
    kept = ("status", "winner", "metric", "threshold", "beats_baseline", "rows", "learners")
    return {key: summary[key] for key in kept} | figure
