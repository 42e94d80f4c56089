"""A scoring: one finished run's model, and a place for the predictions."""

import os
import tempfile
from pathlib import Path
from typing import Any

from kedro.io import CatalogProtocol, MemoryDataset

from bakeoff.access import ANYONE, OWNER, access_of
from bakeoff.batch.score import ScoringRequest
from bakeoff.batch.write import Destination
from bakeoff.errors import InputError
from bakeoff.runs.readers import readers_of
from bakeoff.runs.remote import UploadDataset, check_destination
from bakeoff.runs.run import Run, give
from bakeoff.runs.stored import StoredRun
from bakeoff.urls import is_url


class Scoring(Run):
    report: dict[str, Any]

    def finish(self, catalog: CatalogProtocol) -> None:
        self.report = catalog.load("batch_report")

    @property
    def out(self) -> str:
        return self.study.recipe.scoring.out or (
            str(self.path("predictions")) if self.study.has("predictions") else "its dataset"
        )

    def _provide(self, catalog: CatalogProtocol) -> None:
        study, folder, settings = self.study, self.study.folder, self.study.recipe.scoring
        run = StoredRun(folder, folder.find(settings.run))
        self._read_from(run, catalog)
        from_file = "batch" in self.pipeline.inputs() and "batch" not in study.frames
        if from_file and study.entries.get("batch", {}).get("location", "") is None:
            raise InputError(
                "There is no table to score. Set scoring.path, or name the pipeline that outputs "
                "batch as well: --pipelines NAME,scoring."
            )
        self.access = readers_of(study.batch, folder.path) if from_file else OWNER
        self.access &= access_of(run.path("model"), folder.path)
        self.writes.discard("predictions")  # they have permissions of their own
        destination = None
        if study.in_memory:
            catalog["predictions"] = MemoryDataset(copy_mode="assign")
        elif study.has("predictions"):
            destination = self._destination(catalog, run)
        if not os.access(folder.path, os.W_OK):
            catalog["batch_report"] = MemoryDataset()
            self.writes.discard("batch_report")
        give(catalog, scoring_request=ScoringRequest(settings, destination, study.in_memory))

    def _destination(self, catalog: CatalogProtocol, run: StoredRun) -> Destination:
        batch, table = self.study.entries.get("batch", {}), run.recipe.table
        source = batch.get("location") or batch.get("filepath") or ""
        trained_on = [table.path, table.test, (table.dataset or {}).get("filepath")]
        check_destination(self.out, [source, *trained_on])
        if is_url(self.out):
            catalog["predictions"] = UploadDataset(self.out)
            name = "predictions" + Path(self.out.split("?")[0]).suffix
            return Destination(Path(tempfile.gettempdir(), name), OWNER)
        out, local = Path(self.out), source and not is_url(source) and Path(source).exists()
        return Destination(out, access_of(Path(source), out) if local else ANYONE)
