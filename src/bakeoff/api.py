"""The Python interface. Importing it loads no ML library; the first run does."""

from __future__ import annotations

import copy
import html
import os
import re
import time
import warnings
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bakeoff.errors import InputError, NotLiveError
from bakeoff.options import apply_options, default_folder, section
from bakeoff.runs import stored
from bakeoff.runs.folder import folder_at
from bakeoff.runs.stored import StoredRun
from bakeoff.urls import is_url, location

if TYPE_CHECKING:
    import pandas as pd

    from bakeoff.decision.classifier import Classifier

PathLike = str | os.PathLike[str]
RecipeLike = PathLike | Mapping[str, Any] | None


class Result:
    """A finished run. A notebook shows it as its report."""

    def __init__(self, run: StoredRun) -> None:
        self._run = run
        self.out: Path = run.folder.path
        self.report: Path = run.path("html_report")
        self.summary: dict[str, Any] = run.summary

    @property
    def status(self) -> str:
        return self._run.status

    @property
    def verdict(self) -> str:
        return str(self.summary["verdict"])

    @property
    def leaderboard(self) -> pd.DataFrame:
        from bakeoff.report.summary import leaderboard_table

        return leaderboard_table(self.summary)

    @cached_property
    def model(self) -> Classifier:
        model: Classifier = self._run.load("model")
        return model

    def __repr__(self) -> str:
        return self.verdict

    def _repr_html_(self) -> str:
        page = html.escape(self.report.read_text(encoding="utf-8"))
        style = "width:100%;height:720px;border:0"
        return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{page}"></iframe>'


def _conf() -> Path:
    """A wheel carries `conf/base`; an editable install uses the checkout's."""
    package = Path(__file__).parent
    return package / "conf" if (package / "conf").is_dir() else package.parents[1] / "conf"


def _settings(recipe: RecipeLike) -> dict[str, Any]:
    if recipe is None or isinstance(recipe, Mapping):
        return copy.deepcopy(dict(recipe or {}))
    from bakeoff.runs.recipes import read_settings

    if is_url(place := location(recipe)):
        raise InputError(f"A recipe is a local file, not a URL such as {place}.")
    return read_settings(Path(recipe))


def _credentials(recipe: RecipeLike) -> dict[str, Any]:
    """From a credentials.yml beside the recipe, as in a study's folder."""
    from kedro.config import OmegaConfigLoader

    if (
        recipe is None
        or isinstance(recipe, Mapping)
        or not Path(recipe).with_name("credentials.yml").exists()
    ):
        return {}
    patterns = {"credentials": ["credentials.yml"], "globals": []}
    loader = OmegaConfigLoader(Path(recipe).resolve().parent, config_patterns=patterns)
    try:
        return loader["credentials"]
    except Exception as error:  # its text may quote the file
        unset = re.search(r"Environment variable '\w+' not found", str(error))
        cause = unset[0] if unset else "it is not valid YAML"
        raise InputError(f"The credentials.yml beside {recipe} cannot be read: {cause}.") from None


def _place(table: Any, dataset: str, part: dict[str, Any], key: str) -> dict[str, Any]:
    """Put a path into the recipe, or return a frame under its dataset's name."""
    if isinstance(table, str | os.PathLike):
        part[key] = location(table)
    elif table is not None:
        if not hasattr(table, "columns"):
            raise InputError(f"A table is a path or a DataFrame, not a {type(table).__name__}.")
        part.pop(key, None)
        return {dataset: table.to_pandas() if hasattr(table, "to_pandas") else table}
    return {}


def _execute(
    pipeline: str, settings: dict[str, Any], recipe: RecipeLike, **request: Any
) -> tuple[str, dict[str, Any]]:
    from bakeoff.recipe import parse_recipe

    parsed = parse_recipe(settings)
    # Kedro configures logging on import, and by default takes over the root logger.
    os.environ.setdefault("KEDRO_LOGGING_CONFIG", str(_conf() / "logging.yml"))
    from kedro.framework.project import configure_project

    from bakeoff.runs.context import Request
    from bakeoff.runs.session import StudySession

    configure_project("bakeoff", preserve_logging=True)
    asked = {"request": Request(parsed, credentials=_credentials(recipe), **request)}
    session = StudySession.create(_conf(), False, "base", asked, str(_conf()))
    with session:
        return session.session_id, session.run(pipeline_names=[pipeline])


def run(
    table: PathLike | pd.DataFrame | None = None,
    target: str | None = None,
    *,
    recipe: RecipeLike = None,
    test: PathLike | pd.DataFrame | None = None,
    started: float | None = None,
    **options: Any,
) -> Result:
    """Compare, tune, test and store a classifier. The keywords are the command's options.

    `recipe` is a path or a dict. `started` is the `time.time()` from which a budget counts.
    """
    started, settings = started or time.time(), _settings(recipe)
    apply_options(settings, options | {"target": target})
    source = section(settings, "table")
    frames = _place(table, "source", source, "path") | _place(test, "test_source", source, "test")
    if table is not None:
        source.pop("dataset", None)
    name = str(section(settings, "target").get("column", ""))
    out = section(settings, "run").get("out") or default_folder(
        str(source.get("path") or "table"), name
    )
    settings["run"]["out"] = out = str(folder_at(out).path)
    run_id, _ = _execute("__default__", settings, recipe, frames=frames, started=started)
    result = load(out, run_id)
    if result._run.recipe.ship.require_live and not result.summary["promotion"]["promoted"]:
        raise NotLiveError(result.summary)
    return result


def load(folder: PathLike, run: str | None = None) -> Result:
    """A stored run: the live one, unless another is named. Load only your own."""
    found = folder_at(folder)
    return Result(StoredRun(found, found.find(run)))


def score_table(
    folder: PathLike, table: Any, out: PathLike | None, recipe: RecipeLike, options: dict[str, Any]
) -> dict[str, Any]:
    """Run the scoring pipeline, and return its datasets."""
    found = folder_at(folder)
    scoring = section(_settings(recipe), "scoring")
    scoring |= {name: value for name, value in options.items() if value is not None}
    frames = _place(table, "batch", scoring, "path")
    if table is None and not (scoring.get("path") or scoring.get("dataset")):
        raise InputError("There is no table to score. Give one, or set scoring.path in the recipe.")
    manifest = found.find(scoring.get("run"))
    scoring |= {"run": manifest.run, "out": out and location(out)}
    settings = {
        "target": {"column": manifest.target},
        "run": {"out": str(found.path)},
        "scoring": scoring,
    }
    return _execute("scoring", settings, recipe, frames=frames, in_memory=out is None)[1]


def score(
    folder: PathLike,
    table: PathLike | pd.DataFrame | None = None,
    *,
    recipe: RecipeLike = None,
    **options: Any,
) -> pd.DataFrame:
    """Predictions, one row per input row. Findings are warnings, and are kept in `.attrs`."""
    outputs = score_table(folder, table, None, recipe, options)
    predictions: pd.DataFrame = outputs["predictions"].load()
    if table is not None and not isinstance(table, str | os.PathLike) and hasattr(table, "index"):
        predictions.index = table.index
    predictions.attrs = outputs["batch_report"].load()
    for finding in predictions.attrs["findings"]:
        warnings.warn(finding["message"], stacklevel=2)
    return predictions


def export(folder: PathLike, out: PathLike, run: str | None = None) -> Path:
    """Write the model as one pickle that needs no bakeoff. Returns its requirements file."""
    if is_url(place := location(out)):
        raise InputError(f"A model is exported to a local path, not to a URL such as {place}.")
    return stored.export(load(folder, run)._run, Path(place).expanduser())
