"""The columns in which the model may only rise, or only fall."""

from dataclasses import replace

from bakeoff.errors import InputError, quote
from bakeoff.recipe import Derive, Preprocess
from bakeoff.table.names import match_columns
from bakeoff.table.values.columns import Column
from bakeoff.task.base import Task
from bakeoff.task.binary import Binary

_KEEP_THE_ORDER = ("none", "standard", "min_max", "ordinal")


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
