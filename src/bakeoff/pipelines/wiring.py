"""Declare a node by its function, its outputs, and the settings that it reads."""

import functools
import inspect
from collections.abc import Callable, Iterable, Mapping
from types import MethodType, SimpleNamespace
from typing import Any, cast

import pandas as pd
from kedro.pipeline import Node, Pipeline

from bakeoff.cores import on_cores
from bakeoff.recipe import Recipe, parse_recipe
from bakeoff.search.pool import one_quiet_thread
from bakeoff.spare import release_memory

RECIPE = "params:recipe"
HINT = "?"  # after a setting that may change without making the node's datasets stale


def setting(recipe: Any, name: str) -> Any:
    return functools.reduce(getattr, name.split("."), recipe)


class Step:
    """A node's function. Its `recipe` holds only the settings that the node declares.

    A partial run can therefore tell which stored datasets a changed setting has made stale.
    """

    def __init__(self, function: Callable[..., Any], reads: Iterable[str], **fixed: Any) -> None:
        self.function, self.reads, self.fixed = function, tuple(reads), fixed

    def __getattr__(self, name: str) -> MethodType:
        """The step as a method of its function's name.

        ParallelRunner can pickle that, and kedro-viz finds the function's code behind it.
        """
        if "function" not in vars(self) or name != self.function.__name__:
            raise AttributeError(name)

        def method(step: Step, **inputs: Any) -> Any:
            return step(**inputs)

        # Without its annotations, from which Kedro would build the parameters its own way.
        copied = ("__module__", "__name__", "__qualname__", "__doc__")
        return MethodType(functools.update_wrapper(method, self.function, copied), self)

    def _declared(self, recipe: Recipe) -> SimpleNamespace:
        declared = SimpleNamespace()
        for name in (name.removesuffix(HINT) for name in self.reads):
            section, _, key = name.rpartition(".")
            home = vars(declared).setdefault(section, SimpleNamespace()) if section else declared
            setattr(home, key, setting(recipe, name))
        return declared

    def __call__(self, **inputs: Any) -> Any:
        whole = parse_recipe(inputs["recipe"]) if self.reads else None
        if whole:
            recipe = inputs["recipe"] = self._declared(whole)
            if "goal" in self.reads and "audit" in inputs:
                recipe.goal = inputs["audit"].task.completed(recipe.goal)
        release_memory(
            max((len(x) for x in inputs.values() if isinstance(x, pd.DataFrame)), default=0)
        )
        with one_quiet_thread(), on_cores(whole.run.jobs if whole else 1):
            return self.function(**inputs, **self.fixed)


def node(
    function: Callable[..., Any],
    outputs: str | list[str] | dict[str, str],
    reads: Iterable[str] = (),
    *,
    more: Mapping[str, str] | None = None,
    **fixed: Any,
) -> Node:
    """Each argument is the dataset of that name, unless it is fixed. `more` fills its keywords."""
    inputs = {
        name: RECIPE if name == "recipe" else name
        for name, parameter in inspect.signature(function).parameters.items()
        if parameter.kind is not parameter.VAR_KEYWORD and name not in fixed
    }
    step = getattr(Step(function, reads, **fixed), function.__name__)
    return Node(step, inputs | dict(more or {}), outputs, name=function.__name__)


def step_of(made: Node) -> Step:
    return cast(Step, cast(MethodType, made.func).__self__)


def stage(name: str, nodes: list[Node]) -> Pipeline:
    """A namespace for the nodes, by which kedro-viz folds them. Datasets keep their names."""
    return Pipeline(nodes, namespace=name, prefix_datasets_with_namespace=False)


def without_inputs(pipeline: Pipeline, optional: str) -> Pipeline:
    """The nodes get None in place of this dataset."""

    def rewired(old: Node) -> Node:
        if optional not in old.inputs:
            return old
        step = step_of(old)
        new = node(step.function, old.outputs, step.reads, **step.fixed, **{optional: None})
        return stage(str(old.namespace), [new]).nodes[0]

    return Pipeline(map(rewired, pipeline.nodes))
