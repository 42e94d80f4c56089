"""Widen an amount's range for a row with a gap or a level that the folds could not learn from."""

from dataclasses import replace

import numpy as np
import pandas as pd

from bakeoff.decision.probing import main_columns, shuffled, some_rows
from bakeoff.model.ranges import COVERAGE
from bakeoff.model.spec import Model
from bakeoff.search.pool import open_pool

_RARE = 0.02  # of the training rows


def with_blind_ranges(
    model: Model, trained: pd.DataFrame, alone: dict[str, float], jobs: int | None
) -> Model:
    """By what shuffling the column does to nine in ten predictions, which errs on the wide side.

    To empty it would be more exact, but a user's own model may refuse a gap.
    """
    if model.ranges is None:
        return model
    columns = {c.name: c for c in model.schema.columns if c.kind != "text"}
    if not (names := [name for name in main_columns(model, alone) if name in columns]):
        return model
    with open_pool(model, jobs) as pool:
        plain, others = shuffled(pool, some_rows(trained, len(names)), names)
    for_gaps, for_new = {}, {}
    for name, other in zip(names, others, strict=True):
        far, values = float(np.quantile(np.abs(other - plain)[:, 0], COVERAGE)), trained[name]
        if values.isna().mean() < _RARE:
            for_gaps[name] = far
        # Levels that were seen once tell how many new ones the folds met (Good and Turing).
        if columns[name].has_levels and (values.value_counts() == 1).sum() < _RARE * len(values):
            for_new[name] = far
    return replace(model, ranges=replace(model.ranges, for_gaps=for_gaps, for_new=for_new))
