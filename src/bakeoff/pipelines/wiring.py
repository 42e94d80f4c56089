"""Declare a node by its function and its outputs."""

import inspect
from collections.abc import Callable
from typing import Any

from kedro.pipeline import Node

from bakeoff.recipe import Recipe


def node(
    function: Callable[..., Any], outputs: str | list[str] | dict[str, str], **renamed: str
) -> Node:
    """Each argument is the dataset of that name, or the recipe's section of that name."""
    inputs = {
        name: renamed.get(name) or (f"params:{name}" if name in Recipe.model_fields else name)
        for name, parameter in inspect.signature(function).parameters.items()
        if parameter.kind is not parameter.VAR_KEYWORD
    }
    return Node(function, inputs | renamed, outputs, name=function.__name__)
