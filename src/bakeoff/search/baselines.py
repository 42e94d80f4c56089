"""What doing nothing scores. A baseline is always shown and never ships."""

import numpy as np
import pandas as pd

from bakeoff.search.models import BASELINE, PERSISTENCE


def baseline_scores(trained: np.ndarray, rows: pd.DataFrame, classes: int) -> dict[str, np.ndarray]:
    """The training shares for every row and, in time order, each row's previous label."""
    shares = np.tile(np.bincount(trained, minlength=classes) / len(trained), (len(rows), 1))
    if "previous" not in rows:
        return {BASELINE: shares}
    same = rows["previous"].to_numpy()[:, None] == np.arange(classes)
    return {BASELINE: shares, PERSISTENCE: np.where(same.any(axis=1, keepdims=True), same, shares)}
