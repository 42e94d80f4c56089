"""A study, bound to the catalog: its recipe, its tables and its folder."""

import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from bakeoff.bundle import jsonable
from bakeoff.recipe import Recipe, Source
from bakeoff.recipe.files import recorded
from bakeoff.recipe.secrets import Redaction
from bakeoff.runs.folder import Folder
from bakeoff.urls import is_url

Entries = dict[str, dict[str, Any]]


def role_of(entry: Any) -> str | None:
    """`stored` or `source` for a catalog entry that is marked as ours."""
    metadata = entry.get("metadata") if isinstance(entry, dict) else None
    return metadata.get("bakeoff") if isinstance(metadata, dict) else None


def _exact(dataset: dict[str, Any]) -> dict[str, Any]:
    """Left to itself, pandas makes floats of a query's long ids once one is missing."""
    if not re.search(r"pandas\..*SQL(Query|Table)Dataset$", str(dataset.get("type"))):
        return dataset
    whole = {"dtype_backend": "numpy_nullable", "coerce_float": False}
    return dataset | {"load_args": whole | (dataset.get("load_args") or {})}


@dataclass(repr=False)  # it holds secrets
class Study:
    recipe: Recipe  # with absolute paths
    folder: Folder
    entries: Entries
    credentials: Callable[[], dict[str, Any]]
    frames: dict[str, Any] = field(default_factory=dict)  # tables given from Python, by dataset
    in_memory: bool = False  # return the predictions and write no file
    started: float = field(default_factory=time.time)
    env: str | None = None  # under `kedro run`
    copies: dict[str, str] = field(default_factory=dict)  # the user's entry that gets a copy

    def __post_init__(self) -> None:
        self.entries = {name: self._bound(name, entry) for name, entry in self.entries.items()}

    def has(self, dataset: str, role: str = "stored") -> bool:
        return role_of(self.entries.get(dataset)) == role

    @property
    def batch(self) -> Source:
        scoring = self.recipe.scoring
        return scoring if scoring.path or scoring.dataset else self.recipe.table

    def _bound(self, name: str, entry: dict[str, Any]) -> dict[str, Any]:
        out = self.recipe.scoring.out
        if role_of(entry) == "source":
            return self._source(name, entry)
        if role_of(entry) != "stored":
            return entry
        if name == "predictions" and out and not is_url(out):
            return entry | {"filepath": Path(out).as_posix(), "versioned": False}
        return entry | {"filepath": (self.folder.path / entry["filepath"]).as_posix()}

    def _source(self, name: str, entry: dict[str, Any]) -> dict[str, Any]:
        table = self.recipe.table
        if name == "test_source":
            return entry | {"location": table.test}
        source = self.batch if name == "batch" else table
        if source.dataset and not source.path:
            return _exact(source.dataset) | {"metadata": entry["metadata"]}
        if source is not table:
            return entry | {"location": source.path}
        if table.synthetic and not table.path:
            path = self.folder.path / "synthetic_marketing_list.csv"
            return entry | {"location": str(path), "synthetic": table.synthetic}
        return entry | {"location": table.path, "download": Redaction(dict(table)).safe["download"]}

    def settings(self) -> dict[str, Any]:
        """The recipe as the nodes get it. Plugins log a node's parameters, so it has no secret."""
        run = self.recipe.run.model_dump(exclude_defaults=True, exclude={"out", "mlflow"})
        return dict(jsonable(recorded(self.recipe) | {"run": run}))

    def secrets(self) -> list[Any]:
        """All that no message may show."""
        sources = (self.recipe.table, self.recipe.scoring)
        return [
            *(Redaction(source.model_dump()).left_out for source in sources),
            self.credentials(),
        ]
