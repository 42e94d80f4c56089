"""The kinds of task, and which one a target is."""

from typing import Annotated

import numpy as np
from pydantic import Field

from bakeoff.errors import InputError, listing, quote
from bakeoff.findings import Finding
from bakeoff.recipe import Label
from bakeoff.task.binary import Binary
from bakeoff.task.classes import Classes
from bakeoff.task.multiclass import Multiclass

AnyTask = Annotated[Binary | Multiclass, Field(discriminator="kind")]


def find_task(
    classes: Classes, training: np.ndarray, stated: Label | None, before: Binary | None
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
    elif before and (key := before.classes.keys[before.positive]) in classes.keys:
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
