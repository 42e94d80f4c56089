"""Size the default candidates, which `portfolio.yml` lists, to a table."""

import math
from functools import cache
from importlib import resources
from typing import Any

import yaml

from bakeoff.model.design import Candidate


@cache
def entries() -> list[dict[str, Any]]:
    text = resources.files(__package__).joinpath("portfolio.yml").read_text(encoding="utf-8")
    return list(yaml.safe_load(text)["candidates"])


def _sized(value: Any, sizes: dict[str, int]) -> Any:
    if not isinstance(value, dict):
        return value
    if "by" in value:
        step = value["from"][max(start for start in value["from"] if start <= sizes[value["by"]])]
        return step * value["times"] if "times" in value else step
    above, below = (sizes.get(part, part) for part in value["divide"])
    whole = above // below + value.get("plus", 0)
    return max(value.get("least", 0), min(value.get("most", math.inf), whole))


def portfolio(rows: int, columns: int, trees: int) -> list[Candidate]:
    sizes = {"rows": rows, "columns": columns, "work": rows * max(columns, 10) * trees}
    candidates = []
    for entry in entries():
        if all(low <= sizes[size] <= high for size, (low, high) in entry.get("when", {}).items()):
            params = {name: _sized(value, sizes) for name, value in entry["params"].items()}
            stated = {name: value for name, value in params.items() if value is not None}
            plain = {key: value for key, value in entry.items() if key not in ("when", "params")}
            candidates.append(Candidate(**plain, params=stated))
    return candidates
