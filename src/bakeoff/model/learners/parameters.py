"""One name for each of a library's parameters, so that a stated value always beats ours."""

import re
from collections.abc import Mapping
from functools import cache
from typing import Any

from bakeoff.errors import InputError, quote
from bakeoff.model.learners.names import EITHER, NAMES


@cache
def main_names(library: str) -> dict[str, str]:
    """By each name that is listed for the library."""
    groups = (each.split("=") for each in re.sub(r"\s+=", "=", NAMES.get(library, "")).split())
    return {name: group[0] for group in groups for name in group}


def renamed(library: str, params: Mapping[str, Any]) -> dict[str, Any]:
    given: dict[str, str] = {}
    for name in params:
        first = given.setdefault(main_names(library).get(name, name), name)
        if params[first] != params[name] and first != name:
            raise InputError(
                f"{quote(first)} and {quote(name)} are one parameter of {library}. Keep one."
            )
    return {main: params[name] for main, name in given.items()}


def overlaid(library: str, ours: Mapping[str, Any], stated: Mapping[str, Any]) -> dict[str, Any]:
    stated = renamed(library, stated)
    either = EITHER.get(library, set())
    displaced = either if either & stated.keys() else set()
    return {k: v for k, v in renamed(library, ours).items() if k not in displaced} | stated
