"""Open a finished run, of any format. Nothing here loads an ML library until it is needed."""

from __future__ import annotations

import contextlib
import json
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bakeoff.access import access_of
from bakeoff.decision.status import Status, caution
from bakeoff.errors import InputError
from bakeoff.findings import Finding
from bakeoff.runs.folder import Folder, Manifest
from bakeoff.runs.formats import format1

if TYPE_CHECKING:
    from bakeoff.decision.summary import Summary
    from bakeoff.model.spec import Model
    from bakeoff.recipe import Recipe
    from bakeoff.task.kinds import AnyTask


@dataclass(frozen=True)
class StoredRun:
    folder: Folder
    manifest: Manifest

    @property
    def id(self) -> str:
        return self.manifest.run

    @property
    def is_old(self) -> bool:
        return self.manifest.format == 1

    def path(self, dataset: str) -> Path:
        name = format1.DATASETS.get(dataset, dataset) if self.is_old else dataset
        return self.folder.path / self.manifest.files[name]

    def load(self, dataset: str, columns: list[str] | None = None) -> Any:
        """A JSON record as it is stored, or a table."""
        path = self.path(dataset)
        if path.suffix != ".parquet":
            return json.loads(path.read_bytes())
        import pandas as pd

        with path.open("rb") as file:
            return pd.read_parquet(file, columns=columns)

    def columns(self, dataset: str) -> list[str]:
        import pyarrow.parquet

        with self.path(dataset).open("rb") as file:
            return list(pyarrow.parquet.read_schema(file).names)

    @cached_property
    def summary(self) -> Summary:
        stored = self.load("summary")
        summary: Any = format1.summary_of(stored, self.manifest.recipe) if self.is_old else stored
        return summary

    @property
    def status(self) -> Status:
        status: Status = (self.manifest.result or {}).get("status") or self.summary["status"]
        return status

    @property
    def findings(self) -> list[Finding]:
        return [Finding(**finding) for finding in self.summary["findings"]]

    @property
    def questions(self) -> list[Finding]:
        return self.findings + (
            format1.unasked_questions(dict(self.summary)) if self.is_old else []
        )

    @property
    def caution(self) -> str | None:
        return caution(self.id, self.status, self.findings)

    @cached_property
    def recipe(self) -> Recipe:
        from bakeoff.recipe import parse_recipe

        return parse_recipe(self.manifest.recipe)

    @cached_property
    def task(self) -> AnyTask:
        from bakeoff.audit.rows import Problem
        from bakeoff.bundle import adapter
        from bakeoff.runs.formats.format1_model import task_of

        if self.is_old:
            return task_of(self.load("labels")["classes"])
        problem: Problem = adapter(Problem).validate_python(self.load("problem"))
        return problem.task

    @property
    def model_folder(self) -> Path:
        """An older model's conversion lies in its run's own folder."""
        return self.folder.home(self.id) / "model" if self.is_old else self.path("model")

    @property
    def is_converted(self) -> bool:
        return (self.model_folder / "spec.json").exists()

    @cached_property
    def model(self) -> Model:
        from bakeoff.model.libraries import LibrariesChangedError
        from bakeoff.runs.export import load_folder

        try:
            if self.is_old and not self.is_converted:
                return self._converted()
            return load_folder(self.model_folder)
        except LibrariesChangedError as error:
            again = (
                f"Restore those versions, or train it again with: {self.folder.command(self.id)}"
            )
            raise LibrariesChangedError(f"Run {self.id}: {error.message} {again}") from None

    @cached_property
    def remembering(self) -> Model:
        """The model, with its rows' marks. For one that was stored without, they are made here."""
        from bakeoff.model.memory import Memory, row_marks

        model = self.model
        if model.card is None or model.card.memory:
            return model
        marks = (
            row_marks(self.load(f"{side}_features"), model.schema.columns, [])
            for side in ("train", "test")
        )
        memory = Memory.of(*marks, refit=self.summary["refit"])
        return replace(model, card=replace(model.card, memory=memory))

    def _converted(self) -> Model:
        """The conversion is saved where that is allowed, so that the model outlives an upgrade."""
        from bakeoff.bundle import adapter
        from bakeoff.model.libraries import check_versions
        from bakeoff.model.profile import Profile
        from bakeoff.model.spec import Card
        from bakeoff.runs.export import save_folder
        from bakeoff.runs.formats.format1_model import convert

        check_versions(format1.pickled_under(self.manifest.libraries, self.summary["learners"]))
        terms = {"gain": self.recipe.goal.gain, "group": self.recipe.split.group}
        profile = adapter(Profile).validate_python(self.load("profile") | terms)
        card = Card(self.id, self.status, self.caution, profile)
        model = replace(convert(self.path("model").read_bytes()), card=card)
        with contextlib.suppress(OSError, InputError):
            save_folder(model, self.model_folder, access_of(self.path("model"), self.model_folder))
        return model
