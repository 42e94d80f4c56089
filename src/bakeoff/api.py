"""The Python interface. Importing it loads no ML library; the first run does."""

from __future__ import annotations

import copy
import html
import os
import time
import warnings
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bakeoff.access import access_of
from bakeoff.errors import InputError, NotLiveError, quote, suggest
from bakeoff.keywords import with_keywords
from bakeoff.options import apply_options, default_folder, section
from bakeoff.runs.folder import Folder, folder_at
from bakeoff.runs.own_files import as_options
from bakeoff.runs.stored import StoredRun
from bakeoff.urls import is_url, location

if TYPE_CHECKING:
    import pandas as pd

    from bakeoff.decision.summary import Summary
    from bakeoff.model.classifier import Classifier
    from bakeoff.model.regressor import Regressor
    from bakeoff.runs.study import Study

PathLike = str | os.PathLike[str]
RecipeLike = PathLike | Mapping[str, Any] | None


class Result:
    """A finished run. A notebook shows it as its report."""

    def __init__(self, run: StoredRun, indexes: Mapping[str, pd.Index] | None = None) -> None:
        self._run, self._indexes = run, indexes or {}
        self.out: Path = run.folder.path
        self.report: Path = run.path("html_report")
        self.summary: Summary = run.summary

    @property
    def status(self) -> str:
        return self.summary["status"]

    @property
    def verdict(self) -> str:
        return self.summary["verdict"]

    @property
    def leaderboard(self) -> pd.DataFrame:
        from bakeoff.report.tables import leaderboard_table

        return leaderboard_table(self.summary)

    @cached_property
    def model(self) -> Classifier | Regressor:
        from bakeoff.model.wrapper import TableModel

        return TableModel.of(self._run.model)

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """For the held-out rows and, out of fold, for the training rows."""
        from bakeoff.runs.predictions import own_predictions

        return own_predictions(self._run, self._indexes)

    def __repr__(self) -> str:
        return self.verdict

    def _repr_html_(self) -> str:
        page = html.escape(self.report.read_text(encoding="utf-8"))
        style = "width:100%;height:720px;border:0"
        return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{page}"></iframe>'


def _local(place: PathLike, what: str) -> Path:
    if is_url(text := location(place)):
        raise InputError(f"{what} is a local path, not a URL such as {text}.")
    return Path(text).expanduser()


def _settings(recipe: RecipeLike) -> dict[str, Any]:
    if recipe is None or isinstance(recipe, Mapping):
        return copy.deepcopy(dict(recipe or {}))
    from bakeoff.recipe.files import read_settings

    return read_settings(_local(recipe, "A recipe"))


def _place(table: Any, dataset: str, part: dict[str, Any], key: str) -> dict[str, Any]:
    """Put a path into the recipe, or return a frame under its dataset's name."""
    if isinstance(table, str | os.PathLike):
        part[key] = location(table)
    elif table is not None:
        from bakeoff.table.read.places import as_origin

        part.pop(key, None)
        return {dataset: as_origin(table)}
    return {}


def _study(settings: dict[str, Any], folder: Folder, recipe: RecipeLike, **request: Any) -> Study:
    from bakeoff.recipe import parse_recipe

    parsed = parse_recipe(settings)  # before the slow imports, so that a slip is told at once
    from bakeoff.recipe.files import anchored, read_credentials
    from bakeoff.runs.direct import own_entries
    from bakeoff.runs.study import Study

    is_file = recipe is not None and not isinstance(recipe, Mapping)
    credentials = read_credentials(_local(recipe, "A recipe")) if is_file else {}  # type: ignore[arg-type]
    return Study(
        anchored(parsed, Path.cwd()),
        folder,
        copy.deepcopy(own_entries()),
        credentials.copy,
        **request,
    )


def run(
    table: PathLike | pd.DataFrame | None = None,
    target: str | None = None,
    *,
    recipe: RecipeLike = None,
    test: PathLike | pd.DataFrame | None = None,
    started: float | None = None,
    **options: Any,
) -> Result:
    """Compare, tune, test and store a model. The keywords are the command's options.

    `models` may hold your own estimators, as a list or by name, and `metric` may be a function of
    (actual, predicted). `recipe` is a path or a dict.
    `started` is the `time.time()` from which a budget counts.
    """
    started, settings = started or time.time(), _settings(recipe)
    own = options.pop("models", None), options.pop("metric", None)
    apply_options(settings, options | {"target": target})
    source = section(settings, "table")
    frames = _place(table, "source", source, "path") | _place(test, "test_source", source, "test")
    if table is not None:
        source.pop("dataset", None)
    name = str(section(settings, "target").get("column", ""))
    usual = default_folder(str(source.get("path") or "table"), name)
    folder = folder_at(str(section(settings, "run").get("out") or usual))
    apply_options(settings, as_options(*own, frames.get("source"), folder.path))
    study = _study(settings, folder, recipe, frames=frames, started=started)
    from bakeoff.runs.direct import run_directly, study_training
    from bakeoff.runs.training import Training

    stored = StoredRun(folder, folder.find(run_directly(Training, study, study_training())[0]))
    result = Result(stored, {name: frame.index for name, frame in frames.items()})
    if study.recipe.ship.require_live and not result.summary["promotion"]["promoted"]:
        raise NotLiveError(result.summary)
    return result


def load(folder: PathLike, run: str | None = None) -> Result:
    """A stored run: the live one, unless another is named."""
    found = folder_at(folder)
    return Result(StoredRun(found, found.find(run)))


class Answer(dict[str, Any]):
    """A command's JSON object, which a notebook shows as its words."""

    def __repr__(self) -> str:
        return str(self["verdict"])


def compare(first: Result, second: Result) -> Answer:
    """The second run's lead over the first, on the rows that both held out, and what changed."""
    from bakeoff.runs.comparison import compare_runs
    from bakeoff.search.pool import one_quiet_thread

    with one_quiet_thread():
        return Answer(compare_runs(first._run, second._run))


def score_table(
    folder: PathLike, table: Any, out: PathLike | None, recipe: RecipeLike, options: dict[str, Any]
) -> tuple[pd.DataFrame | None, dict[str, Any]]:
    """The predictions, unless they go to `out`, and the batch's report."""
    found = folder_at(folder)
    scoring = section(_settings(recipe), "scoring")
    scoring |= {name: value for name, value in options.items() if value not in (None, ())}
    frames = _place(table, "batch", scoring, "path")
    if table is None and not (scoring.get("path") or scoring.get("dataset")):
        raise InputError("There is no table to score. Give one, or set scoring.path in the recipe.")
    manifest = found.find(scoring.get("run"))
    scoring |= {"run": manifest.run, "out": out and location(out)}
    settings = {"target": {"column": manifest.target}, "scoring": scoring}
    study = _study(settings, found, recipe, frames=frames, in_memory=out is None)
    from bakeoff.runs.direct import run_directly, study_scoring
    from bakeoff.runs.scoring import Scoring

    catalog = run_directly(Scoring, study, study_scoring())[1]
    return None if out else catalog.load("predictions"), catalog.load("batch_report")


def score(
    folder: PathLike,
    table: PathLike | pd.DataFrame | None = None,
    *,
    recipe: RecipeLike = None,
    **options: Any,
) -> pd.DataFrame:
    """Predictions, one row per input row. Findings are warnings, and are kept in `.attrs`."""
    predictions, report = score_table(folder, table, None, recipe, options)
    assert predictions is not None
    predictions.attrs = report
    for finding in report["findings"]:
        warnings.warn(with_keywords(finding["message"]), stacklevel=3)
    return predictions


def outcomes(folder: PathLike, labels: PathLike | pd.DataFrame, **options: Any) -> Answer:
    """Join late labels to the predictions that were issued. It takes the command's options."""
    from bakeoff.recipe import Outcomes
    from bakeoff.runs.outcomes import add_outcomes
    from bakeoff.runs.readers import readers_of
    from bakeoff.search.pool import one_quiet_thread

    given = {name: value for name, value in options.items() if value is not None}
    if wrong := [name for name in given if name not in Outcomes.model_fields]:
        raise InputError(
            f"There is no option {quote(wrong[0])}. {suggest(wrong[0], Outcomes.model_fields)}"
        )
    found, frames = folder_at(folder), _place(labels, "labels", given, "path")
    settings = Outcomes(**given)
    with one_quiet_thread():
        access = readers_of(settings, found.path)
        return Answer(add_outcomes(found, frames.get("labels", settings.path), settings, access))


def export(
    folder: PathLike, out: PathLike, run: str | None = None, *, format: str | None = None
) -> Path:
    """Write the model as a folder for `load_model`, and return that folder.

    If `out` ends in .pkl, write one pickle that needs no bakeoff, and return its requirements file.
    With `format="mlflow"`, write a folder that `mlflow models serve` serves.
    """
    place, stored = _local(out, "An exported model"), load(folder, run)._run
    from bakeoff.runs.export import PICKLES, save_folder, save_pickle

    access = access_of(stored.path("model"), place)
    if format not in (None, "mlflow"):
        raise InputError(f"There is no format {quote(format)}. The only other one is mlflow.")
    if format:
        from bakeoff.runs.tracking import save_mlflow_model

        save_mlflow_model(stored.model, place, access)
        return place
    if place.suffix in PICKLES:
        return save_pickle(stored.model, place, access)
    save_folder(stored.model, place, access)
    return place


def load_model(folder: PathLike) -> Classifier | Regressor:
    """A model that `export` or a `ModelDataset` wrote."""
    from bakeoff.model.wrapper import TableModel
    from bakeoff.runs.export import load_folder
    from bakeoff.runs.formats.format1_model import convert

    place = _local(folder, "An exported model")
    if place.is_file():  # a `result.model` that was pickled in format 1
        return TableModel.of(convert(place.read_bytes()))
    return TableModel.of(load_folder(place))
