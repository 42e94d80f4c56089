"""The candidates that a recipe lists."""

import contextlib
from pathlib import Path
from typing import Any

from sklearn.base import is_classifier, is_regressor

from bakeoff import own
from bakeoff.errors import InputError, listing, quote, suggest
from bakeoff.model.design import Candidate
from bakeoff.model.learners.models import (
    AMOUNTS,
    BASELINE,
    BLEND,
    MODELS,
    OWN,
    PERSISTENCE,
    REGRESSORS,
    check_params,
    find_model,
)
from bakeoff.model.learners.own import unfitted
from bakeoff.recipe import ModelEntry, Recipe, Search
from bakeoff.search import portfolio
from bakeoff.task.base import Task
from bakeoff.task.classes import Classes
from bakeoff.task.metrics import find_metric


def entry_name(entry: ModelEntry) -> str:
    return entry.name or (
        Path(entry.model).stem
        if entry.model.endswith(own.SUFFIX)
        else entry.model.rpartition(".")[2]
    )


def _own_candidate(entry: ModelEntry, task: Task) -> Candidate:
    """Its file holds an estimator, or one with how a frame held its columns."""
    found, name = own.find(entry.model), entry_name(entry)
    found = found if isinstance(found, dict) else {"estimator": found, "held": {}}
    estimator = unfitted(found.get("estimator"), f"The model {name}")
    if (is_classifier if task.outputs == 1 else is_regressor)(estimator):
        kinds = ("classes", "an amount") if task.outputs == 1 else ("an amount", "classes")
        raise InputError(
            f"{name} predicts {kinds[0]}, but the target is taken as {kinds[1]}. Pass --task."
        )
    return Candidate(name, OWN, entry.params, source=own.as_text(estimator), held=found["held"])


def stated_candidates(entries: list[ModelEntry], task: Task) -> list[Candidate]:
    candidates = []
    for entry in entries:
        model = find_model(entry.model)
        if model.path == OWN:
            candidates.append(_own_candidate(entry, task))
        elif model.path:
            params = model.overlaid({}, with_class_numbers(entry.params, task))
            candidate = portfolio.suited(Candidate(entry_name(entry), entry.model, params), task)
            check_params(candidate.model, candidate.params)
            candidates.append(candidate)
    return candidates


def with_class_numbers(params: dict[str, Any], task: Task) -> dict[str, Any]:
    """A recipe weighs classes by their labels; models know them by number."""
    weights, classes = params.get("class_weight"), task.target
    if not isinstance(weights, dict) or not isinstance(classes, Classes):
        return params
    by_number = {classes.find(label): weight for label, weight in weights.items()}
    return params | {"class_weight": [by_number.get(at, 1) for at in range(len(classes.labels))]}


def wants_blend(search: Search) -> bool:
    return search.models is None or any(entry.model == BLEND for entry in search.models)


def _check_either_form(name: str, params: dict[str, Any]) -> None:
    """It is not known yet whether the target is an amount."""
    if name + AMOUNTS in REGRESSORS:
        with contextlib.suppress(InputError):
            return check_params(name + AMOUNTS, params)
    return check_params(name, params)


def check_recipe(recipe: Recipe) -> None:
    """Refuse a wrong metric, model, name or parameter before anything is fitted."""
    search, tuning = recipe.search, recipe.tuning
    if recipe.goal.metric and not recipe.goal.function:
        find_metric(recipe.goal.metric)
    entries = [entry for entry in search.models or [] if find_model(entry.model).path]
    if search.models and not entries:
        raise InputError("The list of models needs one that learns, such as logistic_regression.")
    names = [entry_name(entry) for entry in entries]
    taken = [n for at, n in enumerate(names) if n in [*names[:at], BASELINE, PERSISTENCE, BLEND]]
    if taken:
        raise InputError(
            f"The model name {listing(taken)} is in use. Give each model its own name."
        )
    for entry in entries:
        _check_either_form(entry.model, entry.params)
    models = {name: name for name, model in (MODELS | REGRESSORS).items() if model.path}
    usual = [*portfolio.entries(amounts=False), *portfolio.entries(amounts=True)]
    models |= {e["name"]: e["model"] for e in usual} if search.models is None else {}
    models |= {entry_name(entry): entry.model for entry in entries}
    for space in tuning.spaces or []:
        if space.model not in models:
            raise InputError(
                f"There is no model {quote(space.model)} to tune. {suggest(space.model, models)}"
            )
        if not space.grid and not space.ranges:
            raise InputError(f"Tuning {space.model} needs a grid or ranges.")
        _check_either_form(models[space.model], space.grid | space.ranges)
