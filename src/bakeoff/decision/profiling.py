"""Profile the training rows and the scores, for later batches to be held against."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from bakeoff.audit.columns import Audit
from bakeoff.cores import spread
from bakeoff.decision.probing import Shuffles
from bakeoff.model.profile import Profile, countable, profile_of
from bakeoff.model.spec import Model
from bakeoff.recipe import Recipe
from bakeoff.table.values.columns import Column
from bakeoff.task.metrics import Truth

_OF_AN_AMOUNT = 0.5  # it is one of the two factors of a gain


def _in_real_shares(truth: Truth) -> np.ndarray:
    """All rows or, where a class was oversampled, a due part of its rows."""
    weights = replace(truth, weights=None).weigh()[0]
    return np.random.default_rng(0).random(len(weights)) * weights.max() < weights


def make_profile(
    model: Model,
    probed: Shuffles,
    train: tuple[pd.DataFrame, Truth],
    unseen: tuple[np.ndarray, Truth],
    audit: Audit,
    recipe: Recipe,
    promised: dict[str, Any] | None,
) -> Profile:
    """`unseen` holds probabilities for rows that the model did not see, as a batch's will be."""
    features, usual = train[0], _in_real_shares(train[1])
    moved = probed.moves(model)
    weights = moved / max(moved.sum(), 1e-12)
    for column in model.watched[len(model.schema.columns) :]:
        weights[column.name] = _OF_AN_AMOUNT

    def profiled(column: Column) -> tuple[str, Any]:
        values = countable(features[column.name], column)
        found = profile_of(values, usual, ordered=not column.has_levels)
        return column.name, replace(found, weight=float(weights.get(column.name, 0)))

    columns = dict(spread(profiled, model.watched, len(features)))
    scores = profile_of(model.task.main_score(unseen[0]), _in_real_shares(unseen[1]), ordered=True)
    goal, remembers = recipe.goal, any(finding.check == "memory" for finding in audit.findings)
    return Profile(
        columns,
        scores,
        audit.ids,
        goal.metric,
        promised,
        weight=audit.weight,
        remembers=remembers,
        padded=audit.padded,
        gain=goal.gain,
        group=recipe.split.group,
    )
