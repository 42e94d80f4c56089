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
from bakeoff.model.learners.models import model_for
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


def _sized(value: Any, sizes: dict[str, int]) -> Any:
    if not isinstance(value, dict):
        return value
    if "by" in value:
        step = value["from"][max(start for start in value["from"] if start <= sizes[value["by"]])]
        return step * value["times"] if "times" in value else step
    above, below = (sizes.get(part, part) for part in value["divide"])
    whole = above // below + value.get("plus", 0)
    return max(value.get("least", 0), min(value.get("most", math.inf), whole))


def _skew(amounts: np.ndarray) -> float:
    """0 unless the amounts could have a logarithm."""
    return max(float(stats.skew(amounts)), 0) if amounts.min() >= 0 else 0


def portfolio(known: Observations, columns: int, task: Task) -> list[Candidate]:
    rows, amounts = len(known), isinstance(task, Regression)
    sizes = {"rows": rows, "columns": columns, "work": rows * max(columns, 10) * task.work}
    if isinstance(task, Regression):
        sizes["skew"] = int(10 * _skew(known.outcome))
    candidates = []
    for entry in entries(amounts=amounts):
        if all(low <= sizes[size] <= high for size, (low, high) in entry.get("when", {}).items()):
            params = {name: _sized(value, sizes) for name, value in entry["params"].items()}
            stated = {name: value for name, value in params.items() if value is not None}
            plain = {key: value for key, value in entry.items() if key not in ("when", "params")}
            candidates.append(suited(Candidate(**plain, params=stated), task))
    return candidates
