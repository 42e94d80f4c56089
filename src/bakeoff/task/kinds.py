"""The kinds of task, and which one a target is."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field

from bakeoff.errors import InputError, listing, quote
from bakeoff.findings import Finding
from bakeoff.recipe import Label, TaskName
from bakeoff.table.values.columns import VOCABULARY, Notation
from bakeoff.task.amounts import Amounts, as_amounts, why_an_amount
from bakeoff.task.binary import Binary
from bakeoff.task.classes import Classes
from bakeoff.task.losses import Loss
from bakeoff.task.metrics import METRICS
from bakeoff.task.multiclass import Multiclass
from bakeoff.task.regression import Regression

AnyTask = Annotated[Binary | Multiclass | Regression, Field(discriminator="kind")]
_TAKEN_AS = {"classification": "classes", "regression": "an amount"}


@dataclass(frozen=True)
class Hint:
    task: TaskName
    why: str


def name_of(task: AnyTask) -> TaskName:
    return "regression" if isinstance(task, Regression) else "classification"


def find_amounts(
    column: pd.Series, notation: Notation, hint: Hint | None
) -> tuple[Amounts | None, list[Finding]]:
    """None for classes. Where the values are numbers, a finding says which it is and why."""
    name, wanted = quote(column.name), hint and hint.task == "regression"
    few = not wanted and column.head(2_000).nunique() <= 2 and column.nunique() <= 2
    try:
        amounts = None if few else as_amounts(column, notation, VOCABULARY)
    except InputError:
        if hint is None or wanted:
            raise
        amounts = None
    if amounts is None:
        if hint and wanted:
            raise InputError(
                f"{name} is to be an amount, since {hint.why}, but it holds "
                f"{listing(list(column.drop_duplicates().head(5)))}. Pass --task classification."
            )
        return None, []
    if hint is None:
        why = why_an_amount(column, amounts)
        hint = Hint("regression", why) if why else Hint("classification", "it has few values")
    other = next(task for task in _TAKEN_AS if task != hint.task)
    message = (
        f"{name} is taken as {_TAKEN_AS[hint.task]}, since {hint.why}. For {_TAKEN_AS[other]}, "
        f"pass --task {other}."
    )
    return amounts if hint.task == "regression" else None, [
        Finding("task", [str(column.name)], message)
    ]


def regression(amounts: Amounts, trained: np.ndarray, least: float, loss: Loss) -> Regression:
    """`least` is the lowest amount of all, held-out rows included."""
    if not loss.allows(least):
        raise InputError(
            f"{METRICS[loss.metric].label} needs every amount to be {loss.needs}, but "
            f"{quote(amounts.column)} goes down to {least:g}. Choose a metric such as rmse or mae."
        )
    if not np.ptp(trained):
        raise InputError(f"{quote(amounts.column)} is the same in every training row.")
    # A deviance is infinite where 0 is predicted and anything else comes.
    floor = 1e-3 * min(trained[trained > 0].min(), trained.mean()) if loss.power else 0.0
    return Regression(amounts, loss, float(floor) if trained.min() >= 0 else None)


def classification(
    classes: Classes, training: np.ndarray, stated: Label | None, before: AnyTask | None
) -> tuple[AnyTask, list[Finding]]:
    """The positive class is as stated, as in the last run, a word for yes, or the rarer one."""
    if len(classes.keys) > 2:
        if stated is not None:
            raise InputError(
                f"{quote(classes.column)} has {len(classes.keys)} classes "
                f"({listing(classes.labels)}), so none can be the positive one. Leave it out."
            )
        return Multiclass(classes), []
    yes = [at for at, key in enumerate(classes.keys) if key in ("1", "true", "yes")]
    if set(classes.keys) in ({"n", "y"}, {"f", "t"}):
        yes = [1]
    if stated is not None:
        task = Binary(classes, classes.find(stated))
    elif (
        isinstance(before, Binary) and (key := before.classes.keys[before.positive]) in classes.keys
    ):
        task = Binary(classes, classes.keys.index(key), before.guessed)
    elif len(yes) == 1:
        task = Binary(classes, yes[0])
    else:
        task = Binary(classes, int(np.sum(training == 1) <= np.sum(training == 0)), guessed=True)
    message = f"The positive class is {quote(task.positive_label)}"
    if task.guessed:
        message += ", guessed because it was the rarer one. Pass --positive to settle it."
    elif task.positive in yes:
        return task, []
    else:
        message += ": precision, recall and the threshold refer to it."
    return task, [Finding("positive", [classes.column], message)]
