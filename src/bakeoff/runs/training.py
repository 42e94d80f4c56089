"""A training run, whole or partial. It claims its place first, and writes its manifest last."""

import json
import logging
import shlex
from dataclasses import asdict
from pathlib import Path
from typing import Any

from filelock import BaseFileLock
from kedro.io import CatalogProtocol

from bakeoff.access import OWNER, access_of
from bakeoff.bundle import jsonable
from bakeoff.decision.attempts import Attempt
from bakeoff.errors import InputError, listing, quote
from bakeoff.files import FORMAT, write_whole
from bakeoff.model.libraries import installed
from bakeoff.recipe.files import as_yaml, recorded
from bakeoff.report.facts import RunFacts
from bakeoff.runs import promotion
from bakeoff.runs.folder import Manifest
from bakeoff.runs.history import write_history
from bakeoff.runs.lineage import find_parent, inherited_files
from bakeoff.runs.prune import claim, discard
from bakeoff.runs.readers import STATED, readers_of
from bakeoff.runs.run import Run, give, pin
from bakeoff.runs.stored import StoredRun
from bakeoff.runs.tracking import require_mlflow, track
from bakeoff.search.candidates import check_recipe
from bakeoff.table.names import name_key
from bakeoff.table.values.cells import from_frame
from bakeoff.task.binary import Binary
from bakeoff.task.kinds import AnyTask
from bakeoff.task.multiclass import Multiclass

log = logging.getLogger(__name__)

_WHOLE = ("reading", "model", "summary", "html_report")
_RESULT = ("status", "winner", "metric", "threshold", "beats_baseline", "rows", "learners")


class Training(Run):
    lock: BaseFileLock | None = None

    @property
    def _reads_recipes_table(self) -> bool:
        """Else a node or a catalog entry of the user's gives the table, or an earlier run does."""
        readers = {node.name for node in self.pipeline.nodes if "source" in node.inputs}
        free = "source" in self.pipeline.inputs() and self.study.has("source", "source")
        return free and "data_processing.read_table" in readers

    def _provide(self, catalog: CatalogProtocol) -> None:
        self._forget_unread_table()
        study, recipe, folder = self.study, self.study.recipe, self.study.folder
        manifests = folder.manifests()
        self._check(manifests)
        from_file = self._reads_recipes_table and not study.frames
        self.access, self.files = readers_of(recipe.table, folder.path) if from_file else OWNER, {}
        if self.needs:
            parent = find_parent(folder, self.needs)
            self.files = inherited_files(parent, self.pipeline, recipe)
            for name in self.needs:
                pin(catalog, name, parent.version(name))
            self.access = access_of(folder.path / parent.files["raw_table"], folder.path)
        self.access = STATED.get(recipe.run.readers or "", self.access)
        self.files |= {n: self.path(n).relative_to(folder.path).as_posix() for n in self.writes}
        # The table may be the copy that an earlier run kept of a frame.
        tables = [Path(path) for path in (recipe.table.path, recipe.table.test) if path]
        copies = [p.relative_to(folder.path) for p in tables if p.is_relative_to(folder.path)]
        self.lock = claim(folder, self.id, [*self.files.values(), *(p.as_posix() for p in copies)])
        text = as_yaml(self._repeatable_recipe())
        write_whole(folder.home(self.id) / "recipe.yml", text.encode())
        command = folder.command(self.id)
        if study.env and not (self._reads_recipes_table or self.needs):
            command = shlex.join(["kedro", "run", "--env", study.env])
        report, last = str(self.path("html_report")), self._last_task(manifests)
        results = (manifest.result for manifest in manifests if manifest.result)
        attempts = [
            Attempt(each.get("marks", []), (each["value"], each["threshold"])) for each in results
        ]
        give(
            catalog,
            run_facts=RunFacts(self.id, study.started, text, report, command, last, attempts),
        )

    def _forget_unread_table(self) -> None:
        recipe = self.study.recipe
        if "source" in self.pipeline.all_outputs() and (recipe.table.path or recipe.table.dataset):
            log.warning("The recipe's table is not read: a node of yours outputs source.")
            table = recipe.table.model_copy(update={"path": None, "dataset": None})
            self.study.recipe = recipe.model_copy(update={"table": table})

    def _check(self, manifests: list[Manifest]) -> None:
        study, target = self.study, self.study.recipe.target.column
        nowhere = self._reads_recipes_table and study.entries["source"].get("location", "") is None
        if nowhere and "source" not in study.frames:
            raise InputError(
                "There is no table to read. Give one, or set table.path in the recipe."
            )
        check_recipe(study.recipe)
        if study.recipe.run.mlflow:
            require_mlflow()
        if lost := [name for name in _WHOLE if not study.has(name)]:
            raise InputError(
                f"A study's folder needs bakeoff's own catalog entry for {listing(lost)}. Restore "
                "it in conf/base, and put yours in the study's catalog, where it gets a copy."
            )
        if manifests and name_key(manifests[-1].target) != name_key(target):
            raise InputError(
                f"{study.folder.path} holds runs for the target {quote(manifests[-1].target)}, not "
                f"{quote(target)}. Choose another folder with --out."
            )

    def _last_task(self, manifests: list[Manifest]) -> AnyTask | None:
        """Its kind carries over, and so does the last positive class."""
        tasks = (StoredRun(self.study.folder, m).task for m in reversed(manifests) if m.result)
        last = next(tasks, None)
        if not isinstance(last, Multiclass) or all(
            m.result and m.result["threshold"] is None for m in manifests
        ):
            return last
        return next((task for task in tasks if isinstance(task, Binary)), last)

    def _repeatable_recipe(self) -> dict[str, Any]:
        """A frame has no path, so the run keeps a copy of it."""
        settings = recorded(self.study.recipe)
        for name, key in (("source", "path"), ("test_source", "test")):
            if name in self.study.frames:
                path = self.study.folder.home(self.id) / f"{name}.parquet"
                with self.access.create(path) as file:
                    from_frame(self.study.frames[name]).to_parquet(file)
                settings["table"] = settings.get("table", {}) | {key: str(path)}
        return settings

    def finish(self, catalog: CatalogProtocol) -> None:
        # A result needs a model, its test and its report, all of one lineage.
        complete = {"model", "html_report"} <= set(self.files) and "summary" in self.writes
        reading = json.loads((self.study.folder.path / self.files["reading"]).read_bytes())
        draft = Manifest(
            format=FORMAT,
            run=self.id,
            finished="",
            target=self.study.recipe.target.column,
            files=dict(sorted(self.files.items())),
            recipe=jsonable(recorded(self.study.recipe)),
            libraries=installed(),
            table_sha256=reading["sha256"],
            result=_result(catalog.load("summary"), catalog.load("assessment").marks)
            if complete
            else None,
        )
        promotion.finish(self.study.folder, draft)
        if draft.result:
            self._track(StoredRun(self.study.folder, draft))
            write_history(self.study.folder)

    def _track(self, run: StoredRun) -> None:
        if (uri := self.study.recipe.run.mlflow) and (failed := track(run, uri)):
            summary = {**run.summary, "findings": [*run.summary["findings"], asdict(failed)]}
            write_whole(run.path("summary"), json.dumps(summary, indent=1).encode())

    def close(self) -> None:
        """An unfinished run takes its files with it."""
        if self.lock is not None:
            self.lock.release()
            if not (self.study.folder.home(self.id) / "manifest.json").exists():
                discard(self.study.folder, self.id)


def _result(summary: dict[str, Any], marks: list[int]) -> dict[str, Any]:
    figure = (summary["test"] or {}).get(summary["metric"], dict.fromkeys(("value", "low", "high")))
    return {key: summary[key] for key in _RESULT} | figure | {"marks": marks}
