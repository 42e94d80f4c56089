"""Open a finished run's results without a Kedro session."""

from __future__ import annotations

import json
import pickle
import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bakeoff.access import access_of
from bakeoff.decision.status import MEANINGS, Status, decide_status
from bakeoff.errors import InputError
from bakeoff.findings import MISSED, QUESTIONS, Finding
from bakeoff.runs.folder import Folder, Manifest, write_whole
from bakeoff.runs.libraries import check_libraries, needed

if TYPE_CHECKING:
    from bakeoff.batch.profile import Profile
    from bakeoff.recipe import Recipe
    from bakeoff.table.labels import Classes


@dataclass(frozen=True)
class StoredRun:
    folder: Folder
    manifest: Manifest

    @property
    def id(self) -> str:
        return self.manifest.run

    def path(self, dataset: str) -> Path:
        return self.folder.path / self.manifest.files[dataset]

    def load(self, dataset: str, columns: list[str] | None = None) -> Any:
        path = self.path(dataset)
        if path.suffix == ".pkl":
            check_libraries(self.folder, self.manifest)
            return pickle.loads(path.read_bytes())
        if path.suffix == ".parquet":
            import pandas as pd

            with path.open("rb") as file:
                return pd.read_parquet(file, columns=columns)
        return json.loads(path.read_bytes())

    def columns(self, dataset: str) -> list[str]:
        import pyarrow.parquet

        with self.path(dataset).open("rb") as file:
            return list(pyarrow.parquet.read_schema(file).names)

    @cached_property
    def summary(self) -> dict[str, Any]:
        summary: dict[str, Any] = self.load("summary")
        return summary if "status" in summary else summary | {"status": self._old_status(summary)}

    def _old_status(self, summary: dict[str, Any]) -> Status:
        """Release 0.1.0 stored no status. Its figures show the clear misses of an aim."""
        findings, test = [Finding(**f) for f in summary["findings"]], summary["test"] or {}
        goal = self.manifest.recipe.get("goal", {})
        aims = {"precision": goal.get("min_precision"), "recall": goal.get("min_recall")}
        aims["gain"] = summary["gains"].get("no_one", {}).get("value")
        for name, aim in aims.items() if test else ():
            if aim is not None and test[name]["high"] is not None and test[name]["high"] < aim:
                findings.append(Finding(MISSED, [], name))
        return decide_status(findings, tested=bool(test), beats_baseline=summary["beats_baseline"])

    @property
    def status(self) -> Status:
        status: Status = (self.manifest.result or {}).get("status") or self.summary["status"]
        return status

    @property
    def findings(self) -> list[Finding]:
        return [Finding(**finding) for finding in self.summary["findings"]]

    @property
    def questions(self) -> list[Finding]:
        """With those that release 0.1.0 did not ask, where its figures leave them open."""
        if "status" in (self.manifest.result or {}) or not self.summary["test"]:
            return self.findings
        summary = self.summary
        rivals = [figure["value"] for figure in summary["gains"].values()]
        unasked = {
            "gain": rivals and summary["test"]["gain"]["low"] <= max(rivals),
            "last_period": not all(each["beaten"] for each in summary["baselines"].values()),
        }
        return self.findings + [Finding(check, [], "") for check, holds in unasked.items() if holds]

    @property
    def caution(self) -> str | None:
        """What whoever scores with this run should know."""
        if self.status == "ship":
            return None
        causes = [f.message for f in self.findings if f.check in (MISSED, *QUESTIONS)]
        said = f"Run {self.id} was not cleared to ship: {MEANINGS[self.status]}."
        return " ".join([said, *causes[:1]])

    @cached_property
    def recipe(self) -> Recipe:
        from bakeoff.recipe import parse_recipe

        return parse_recipe(self.manifest.recipe)

    @cached_property
    def classes(self) -> Classes:
        from bakeoff.table.labels import Classes

        return Classes(**self.load("labels")["classes"])

    @cached_property
    def profile(self) -> Profile:
        from pydantic import TypeAdapter

        from bakeoff.batch.profile import Profile

        return TypeAdapter(Profile).validate_python(self.load("profile"))


def export(run: StoredRun, out: Path) -> Path:
    """Write the model with the code that it runs, and return the path of its requirements."""
    from importlib import metadata

    import cloudpickle

    if out.suffix not in (".pkl", ".pickle", ".joblib"):
        raise InputError(f"The model is written as a .pkl file, not as {out.name}.")
    model, package = run.load("model"), sys.modules["bakeoff"]
    cloudpickle.register_pickle_by_value(package)
    try:
        content = cloudpickle.dumps(model)
    finally:
        cloudpickle.unregister_pickle_by_value(package)
    pins = needed(run.manifest) | {
        n: metadata.version(n) for n in ("pyarrow", "pydantic", "click", "cloudpickle")
    }
    lines = [f"# Load with pickle, on Python {sys.version_info.major}.{sys.version_info.minor}."]
    lines += [f"{name}=={version}" for name, version in sorted(pins.items())]
    requirements = out.with_suffix(".requirements.txt")
    write_whole(out, content, access_of(run.path("model"), out))
    write_whole(requirements, "\n".join([*lines, ""]).encode())
    return requirements
