"""What is wrong with a recipe, in its writer's terms."""

from collections.abc import Mapping
from typing import Any, get_args

from bakeoff.errors import quote, suggest
from bakeoff.recipe import Part, Recipe


def _keys_at(steps: list[str]) -> list[str]:
    """The keys of the part of a recipe that these steps lead to."""
    part: type[Part] = Recipe
    for step in steps:
        kinds = [part.model_fields[step].annotation] if step in part.model_fields else []
        for kind in kinds:
            kinds += get_args(kind)
        part = next((k for k in kinds if isinstance(k, type) and issubclass(k, Part)), part)
    return list(part.model_fields)


def describe(problem: Mapping[str, Any]) -> str:
    # Pydantic names the branch of a union in the path; users never wrote it.
    steps = [str(step) for step in problem["loc"]]
    path = ".".join(
        s for s in steps if "[" not in s and s not in ("float", "bool", "int", "Amount")
    )
    if problem["type"] == "extra_forbidden":
        return (
            f"The recipe has no setting {quote(path)}. {suggest(steps[-1], _keys_at(steps[:-1]))}"
        )
    if problem["type"] == "missing":
        hint = "Pass --target." if path.startswith("target") else "Add it."
        return f"The recipe lacks {quote(path)}. {hint}"
    if problem["type"] == "value_error":
        return f"In the setting {quote(path)}, {problem['ctx']['error']}."
    if problem["type"] == "model_type":
        return f"The setting {quote(path)} takes keys such as {', '.join(_keys_at(steps))}."
    # A section or a source may hold secrets, so only a plain value is quoted.
    value = problem["input"]
    plain = not isinstance(value, dict | list) and "dataset" not in steps
    shown = quote(value) if plain else f"this {type(value).__name__}"
    return f"The setting {quote(path)} cannot be {shown}. {problem['msg']}."
