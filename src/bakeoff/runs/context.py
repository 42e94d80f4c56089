"""Bind the catalog to one study: its recipe, its tables and its folder."""

import contextlib
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from kedro.config import MissingConfigException
from kedro.framework.context import KedroContext
from kedro.io import CatalogProtocol

from bakeoff.errors import InputError
from bakeoff.recipe import Recipe, Source, parse_recipe
from bakeoff.runs.folder import folder_at
from bakeoff.runs.hooks import RunHooks
from bakeoff.runs.lineage import pin
from bakeoff.runs.recipes import UNREADABLE, anchored
from bakeoff.runs.secrets import Redaction
from bakeoff.urls import is_url


@dataclass(repr=False)
class Request:
    """A run asked for by the command or from Python, in place of a study under `conf`."""

    recipe: Recipe
    frames: dict[str, Any] = field(default_factory=dict)  # by dataset
    credentials: dict[str, Any] = field(default_factory=dict)
    in_memory: bool = False  # return the predictions and write no file
    started: float = field(default_factory=time.time)

    def __repr__(self) -> str:
        return "Request()"  # plugins log a session's parameters, and these hold credentials

    def __deepcopy__(self, memo: object) -> Self:
        return self  # Kedro copies its parameters, and the frames may be large


class StudyContext(KedroContext):
    def __init__(self, **arguments: Any) -> None:
        super().__init__(**arguments)
        request = (arguments["runtime_params"] or {}).get("request")
        if request:
            self.config_loader["credentials"] = request.credentials
        self.request: Request = request or Request(self._study_recipe())
        self.recipe = anchored(self.request.recipe, Path.cwd() if request else self.project_path)
        study = (self.env or self.config_loader.default_run_env).removeprefix("studies/")  # type: ignore[attr-defined]
        self.folder = folder_at(self.recipe.run.out or self.project_path / "data" / "runs" / study)
        self.entries = self._catalog_entries()
        self.config_loader["catalog"] = self.entries
        hooks = RunHooks(self.recipe, self.folder, self.entries, self.request)
        self._hook_manager.unregister(name="bakeoff-run")
        self._hook_manager.register(hooks, name="bakeoff-run")

    def _study_recipe(self) -> Recipe:
        try:
            return parse_recipe(self.config_loader["parameters"])
        except MissingConfigException:
            studies = sorted(
                path.name for path in (self.project_path / "conf" / "studies").iterdir()
            )
            raise InputError(
                f"There is no study {self.env}. Pass --env studies/NAME, with one of "
                f"{', '.join(studies)}."
            ) from None
        except UNREADABLE as error:
            raise InputError(f"The recipe is not valid: {' '.join(str(error).split())}") from None

    def _catalog_entries(self) -> dict[str, dict[str, Any]]:
        entries: dict[str, dict[str, Any]] = self.config_loader["catalog"]
        for entry in entries.values():
            if entry.get("versioned"):
                entry["filepath"] = (self.folder.path / entry["filepath"]).as_posix()
        table, scoring = self.recipe.table, self.recipe.scoring
        own: dict[str, Any] = {
            "location": table.path,
            "download": Redaction(dict(table)).safe["download"],
        }
        if table.synthetic and not table.path:
            path = self.folder.path / "synthetic_marketing_list.csv"
            own = {"location": str(path), "synthetic": table.synthetic}

        def bound(name: str, source: Source, location: dict[str, Any]) -> dict[str, Any]:
            if source.dataset and not source.path:
                return {"metadata": entries[name]["metadata"], **source.dataset}
            return entries[name] | location

        batch = (
            (scoring, {"location": scoring.path})
            if scoring.path or scoring.dataset
            else (table, own)
        )
        entries |= {"source": bound("source", table, own), "batch": bound("batch", *batch)}
        entries["test_source"]["location"] = table.test
        if scoring.out and not is_url(scoring.out):
            entries["predictions"] |= {"filepath": Path(scoring.out).as_posix(), "versioned": False}
        return entries

    def secrets(self) -> list[Any]:
        """All that no message may show."""
        sources = (self.recipe.table, self.recipe.scoring)
        found = [Redaction(source.model_dump()).left_out for source in sources]
        with contextlib.suppress(MissingConfigException, *UNREADABLE):
            found.append(self.config_loader["credentials"])
        return found

    @property
    def params(self) -> dict[str, Any]:
        return dict(self.recipe)

    @property
    def catalog(self) -> CatalogProtocol:
        """For kedro-viz and notebooks, which run no hooks: the last finished run, whole."""
        catalog, manifests = super().catalog, self.folder.tested() or self.folder.manifests()
        finished = (
            {name: manifests[-1].version(name) for name in manifests[-1].files} if manifests else {}
        )
        for name, entry in self.entries.items():
            if entry.get("versioned") and name not in ("predictions", "batch_report"):
                pin(catalog, name, finished.get(name, "no finished run"))
        return catalog
