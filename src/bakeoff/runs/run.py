"""One pass of a pipeline over a study's folder.

Kedro's own versioning loads each dataset's newest file, which mixes runs after a crash or an
overlap. So every output is pinned to this run, and every input to one finished run.
"""

from pathlib import Path
from typing import Any

from kedro.io import CatalogProtocol, MemoryDataset, Version
from kedro.pipeline import Pipeline

from bakeoff.access import ANYONE, Access
from bakeoff.errors import InputError
from bakeoff.model.wrapper import TableModel
from bakeoff.runs.stored import StoredRun
from bakeoff.runs.study import Study


def pin(catalog: CatalogProtocol, name: str, load: str, save: str | None = None) -> None:
    catalog[name] = catalog.get(name, version=Version(load, save))  # type: ignore[call-arg]


def give(catalog: CatalogProtocol, **values: Any) -> None:
    for name, value in values.items():
        catalog[name] = MemoryDataset(value, copy_mode="assign")


class Run:
    """As it is, this serves a user's own pipeline, which at most reads the live run's datasets."""

    def __init__(self, study: Study, run_id: str, pipeline: Pipeline) -> None:
        self.study, self.id, self.pipeline = study, run_id, pipeline
        self.access: Access = ANYONE
        self.needs = {name for name in pipeline.inputs() if study.has(name)}
        outputs = {name for name in pipeline.all_outputs() if study.has(name)}
        self.writes = {name for name in outputs if study.entries[name].get("versioned")}

    def path(self, dataset: str) -> Path:
        entry = self.study.entries[dataset]
        path = Path(entry["filepath"])
        return path / self.id / path.name if entry.get("versioned") else path

    def start(self, catalog: CatalogProtocol) -> None:
        give(catalog, **self.study.frames)
        for name in self.pipeline.all_outputs():
            if self.study.has(name, "source"):  # a node of the user's makes the table
                catalog[name] = MemoryDataset(copy_mode="assign")
        for name in self.writes:
            pin(catalog, name, self.id, self.id)
        self._provide(catalog)

    def _provide(self, catalog: CatalogProtocol) -> None:
        if self.needs:
            self._read_from(StoredRun(self.study.folder, self.study.folder.find(None)), catalog)

    def _read_from(self, run: StoredRun, catalog: CatalogProtocol) -> None:
        for name in self.needs:
            if name == "model":
                give(catalog, model=TableModel.of(run.remembering))
            elif name == "summary":
                give(catalog, summary=run.summary)
            elif name in run.manifest.files:
                pin(catalog, name, run.manifest.version(name))
            else:
                raise InputError(f"Run {run.id} holds no {name}. Run the stage that makes it too.")

    def before_saving(self, dataset: str) -> None:
        if dataset in self.writes:
            self.access.make_folder(self.path(dataset).parent)

    def after_saving(self, dataset: str) -> None:
        if dataset in self.writes:
            self.access.limit(self.path(dataset))

    def finish(self, catalog: CatalogProtocol) -> None:
        """Once every node has run."""

    def close(self) -> None:
        """However the run ended."""
