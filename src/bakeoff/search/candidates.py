"""The candidates that a recipe lists."""

from typing import Any

from bakeoff.errors import InputError, listing, quote, suggest
from bakeoff.model.design import Candidate
from bakeoff.model.learners.models import (
    BASELINE,
    BLEND,
    MODELS,
    PERSISTENCE,
    check_params,
    find_model,
)
from bakeoff.recipe import ModelEntry, Recipe, Search
from bakeoff.search import portfolio
from bakeoff.task.classes import Classes
from bakeoff.task.metrics import find_metric


def entry_name(entry: ModelEntry) -> str:
    return entry.name or entry.model.rpartition(".")[2]


def stated_candidates(entries: list[ModelEntry], classes: Classes) -> list[Candidate]:
    return [
        Candidate(entry_name(entry), entry.model, with_class_numbers(entry.params, classes))
        for entry in entries
        if find_model(entry.model).path
    ]


def with_class_numbers(params: dict[str, Any], classes: Classes) -> dict[str, Any]:
    """A recipe weighs classes by their labels; models know them by number."""
    weights = params.get("class_weight")
    if not isinstance(weights, dict):
        return params
    by_number = {classes.find(label): weight for label, weight in weights.items()}
    return params | {"class_weight": [by_number.get(at, 1) for at in range(len(classes.labels))]}


def wants_blend(search: Search) -> bool:
    return search.models is None or any(entry.model == BLEND for entry in search.models)


def check_recipe(recipe: Recipe) -> None:
    """Refuse a wrong metric, model, name or parameter before anything is fitted."""
    search, tuning = recipe.search, recipe.tuning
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
        check_params(entry.model, entry.params)
    models = {name: name for name, model in MODELS.items() if model.path}
    models |= {e["name"]: e["model"] for e in portfolio.entries()} if search.models is None else {}
    models |= {entry_name(entry): entry.model for entry in entries}
    for space in tuning.spaces or []:
        if space.model not in models:
            raise InputError(
                f"There is no model {quote(space.model)} to tune. {suggest(space.model, models)}"
            )
        if not space.grid and not space.ranges:
            raise InputError(f"Tuning {space.model} needs a grid or ranges.")
        check_params(models[space.model], space.grid | space.ranges)
