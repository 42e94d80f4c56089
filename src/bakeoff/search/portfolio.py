"""Size the default candidates, which `portfolio.yml` lists, to a table."""

import math
from dataclasses import replace
from functools import cache
from importlib import resources
from typing import Any

import numpy as np
import yaml
from scipy import stats

from bakeoff.model.design import Candidate
from bakeoff.model.features.encodings import OWN_LEVELS
from bakeoff.model.learners.models import AMOUNTS, model_for
from bakeoff.recipe import EFFORTS, Effort, Range
from bakeoff.table.values.columns import Column
from bakeoff.task.base import Task
from bakeoff.task.observations import Observations
from bakeoff.task.regression import Regression


def suited(candidate: Candidate, task: Task) -> Candidate:
    """With its model in the form that the target needs."""
    model = model_for(candidate.model, amounts=isinstance(task, Regression))
    plain = model == "linear_regression" and not candidate.on_logs
    if plain and isinstance(task, Regression) and task.loss.power:
        return replace(candidate, model="tweedie_regression", params={})
    return replace(candidate, model=model)


@cache
def _listed() -> dict[str, Any]:
    text = resources.files(__package__).joinpath("portfolio.yml").read_text(encoding="utf-8")
    return dict(yaml.safe_load(text))


def entries(*, amounts: bool) -> list[dict[str, Any]]:
    return list(_listed()["amounts" if amounts else "classes"])


def space(model: str) -> dict[str, Range]:
    spaces = _listed()["spaces"]
    found = spaces.get(model, spaces.get(model.removesuffix(AMOUNTS), {}))
    return {name: Range(**bounds) for name, bounds in found.items()}


def _sized(value: Any, sizes: dict[str, int]) -> Any:
    if isinstance(value, list):
        return [_sized(each, sizes) for each in value]
    if not isinstance(value, dict):
        return value
    if "by" in value:
        start = max(start for start in value["from"] if start <= sizes[value["by"]])
        step = _sized(value["from"][start], sizes)
        return round(step * value["times"], 6) if "times" in value else step
    if "divide" in value:
        above, below = (sizes.get(part, part) for part in value["divide"])
        whole = above // below + value.get("plus", 0)
        return max(value.get("least", 0), min(value.get("most", math.inf), whole))
    return {key: found for key in value if (found := _sized(value[key], sizes)) is not None}


def _skew(amounts: np.ndarray) -> float:
    """0 unless the amounts could have a logarithm."""
    return max(float(stats.skew(amounts)), 0) if amounts.min() >= 0 else 0


def portfolio(
    known: Observations, columns: list[Column], task: Task, effort: Effort, *, whole: bool = False
) -> list[Candidate]:
    """The `whole` one also has those that do not suit this table or effort."""
    rows, amounts = len(known), isinstance(task, Regression)
    sizes = {"rows": rows, "columns": len(columns), "effort": EFFORTS.index(effort)}
    sizes |= {"trees": task.work, "work": rows * max(len(columns), 10) * task.work}
    sizes["categories"] = sum(len(column.levels) > OWN_LEVELS for column in columns)
    sizes["skew"] = int(10 * _skew(known.outcome)) if amounts else 0
    candidates: dict[str, Candidate] = {}
    for entry in _sized(entries(amounts=amounts), sizes):
        limits = entry.pop("when", {}).items()
        if whole or all(low <= sizes[size] <= high for size, (low, high) in limits):
            candidates.setdefault(entry["name"], suited(Candidate(**entry), task))
    return list(candidates.values())
