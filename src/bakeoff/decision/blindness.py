"""Widen an amount's range for a row with a gap or a level that the folds could not learn from."""

from dataclasses import replace

import numpy as np
import pandas as pd

from bakeoff.decision.probing import Shuffles
from bakeoff.model.ranges import COVERAGE
from bakeoff.model.spec import Model

_RARE = 0.02  # of the training rows


def with_blind_ranges(model: Model, trained: pd.DataFrame, probed: Shuffles) -> Model:
    """By what shuffling the column does to nine in ten predictions, which errs on the wide side.

    To empty it would be more exact, but a user's own model may refuse a gap.
    """
    if model.ranges is None:
        return model
    for_gaps, for_new = {}, {}
    for column in model.schema.columns:
        if column.kind == "text" or (name := column.name) not in probed.others:
            continue
        moved, values = np.abs(probed.others[name] - probed.plain)[:, 0], trained[name]
        far = float(np.quantile(moved, COVERAGE))
        if values.isna().mean() < _RARE:
            for_gaps[name] = far
        # Levels that were seen once tell how many new ones the folds met (Good and Turing).
        if column.has_levels and (values.value_counts() == 1).sum() < _RARE * len(values):
            for_new[name] = far
    return replace(model, ranges=replace(model.ranges, for_gaps=for_gaps, for_new=for_new))
