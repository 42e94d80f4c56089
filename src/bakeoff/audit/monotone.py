"""The columns in which the model may only rise, or only fall."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from bakeoff.errors import InputError, quote
from bakeoff.findings import Finding
from bakeoff.recipe import Derive, Preprocess
from bakeoff.table.names import match_columns
from bakeoff.table.values.columns import Column
from bakeoff.task.base import Task
from bakeoff.task.binary import Binary

_KEEP_THE_ORDER = ("none", "standard", "min_max", "ordinal")
_CLEARLY = 4  # standard errors of a rank correlation


def check_derived(stated: dict[str, str], derive: Derive, features: list[str]) -> None:
    """A change or a comparison moves with its source, and could undo the constraint."""
    for step in (s for s in derive.columns if s.name in features and s.name not in derive.lagged):
        for name in match_columns(step.sources, stated).values():
            raise InputError(
                f"{quote(name)} cannot be monotone while {quote(step.name)} is derived from it. "
                "Drop that feature."
            )


def with_monotone(
    columns: list[Column],
    stated: dict[str, str],
    aside: dict[str, str],
    steps: Preprocess,
    task: Task,
) -> list[Column]:
    """`stated` has the table's own names. Signs point toward the second class, or the amount."""
    if stated and task.outputs > 2:
        raise InputError(
            f"--monotone needs two classes or an amount, but {quote(task.target.column)} has more."
        )
    by_name = {column.name: column for column in columns}
    encoded = {n: s.encode for s in steps.steps for n in match_columns(s.columns, by_name).values()}
    for name, direction in stated.items():
        if name in aside:
            raise InputError(
                f"{quote(name)} cannot be monotone, since it is no feature: {aside[name]}."
            )
        column, step = by_name[name], encoded.get(name)
        ordered = column.kind in ("number", "date", "boolean") or step == "ordinal"
        if not ordered or step not in (None, *_KEEP_THE_ORDER):
            raise InputError(
                f"{quote(name)} cannot be monotone: as {step or column.kind}, its values have no "
                "order. Give them one with an ordinal step in preprocess, or use a number."
            )
        toward_second = not isinstance(task, Binary) or task.positive == 1
        by_name[name] = replace(column, monotone=1 if (direction == "up") == toward_second else -1)
    return list(by_name.values())


def against_the_rows(
    columns: list[Column], typed: pd.DataFrame, outcome: np.ndarray
) -> Iterator[Finding]:
    """A slip of direction leaves a model that ignores the column, and nothing else shows it."""
    for column in (c for c in columns if c.monotone and c.kind != "category"):
        pairs = pd.DataFrame({"x": typed[column.name].to_numpy(), "y": outcome}).dropna()
        if column.monotone * pairs.corr("spearman")["x"]["y"] * len(pairs) ** 0.5 < -_CLEARLY:
            message = (
                f"In the training rows, {quote(column.name)} by itself clearly goes against its "
                "monotone direction, so the model may get nothing from it. Check the direction."
            )
            yield Finding("monotone", [column.name], message)
