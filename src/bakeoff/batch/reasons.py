"""Each row's main reasons: how its score would move if one value were the typical one."""

import numpy as np
import pandas as pd

from bakeoff.errors import number
from bakeoff.model.profile import Profile
from bakeoff.model.spec import Model

REASONS = 3
_TRIED = 15  # columns; each costs one more prediction of every row


def signed(move: float, model: Model) -> str:
    shown = number(abs(move)) if model.task.outputs == 1 else f"{abs(move):.3f}"
    return f"{'-' if move < 0 else '+'}{shown}"


def reasons(
    model: Model, profile: Profile, typed: pd.DataFrame, probabilities: np.ndarray
) -> dict[str, pd.Series]:
    """The sign refers to the positive class or, with more classes, to the predicted one."""
    columns = sorted(model.schema.columns, key=lambda c: -profile.columns[c.name].weight)[:_TRIED]
    rows, label = np.arange(len(typed)), model.task.focus(probabilities)
    moves = np.zeros((len(typed), max(len(columns), REASONS)))
    for at, column in enumerate(columns):
        typical = profile.columns[column.name].typical
        value = "" if column.kind == "text" else np.nan if typical is None else typical
        without = model.probabilities(typed.assign(**{column.name: value}))
        moves[:, at] = probabilities[rows, label] - without[rows, label]
    order, found = np.argsort(-np.abs(moves), axis=1, kind="stable"), {}
    for rank in range(REASONS):
        texts = np.full(len(typed), "", dtype=object)
        for at, column in enumerate(columns):
            chosen = np.flatnonzero((order[:, rank] == at) & (moves[:, at] != 0))
            pairs = zip(typed[column.name].iloc[chosen], moves[chosen, at], strict=True)
            texts[chosen] = [
                f"{column.name} = {column.show(v)} ({signed(move, model)})" for v, move in pairs
            ]
        found[f"reason_{rank + 1}"] = pd.Series(texts, dtype="str")
    return found
