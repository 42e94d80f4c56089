"""Decide each row by its own worth."""

import numpy as np

from bakeoff.recipe import Goal
from bakeoff.task.metrics import METRICS


def decides_by_gain(goal: Goal) -> bool:
    """Where gains differ by row, and no other rule or metric asks for a cut of the probability."""
    ruled = goal.stated("threshold", "min_precision", "min_recall")
    rivalled = goal.metric != "gain" and METRICS[goal.metric].of_counts and not goal.capacity
    return bool(goal.gain and goal.gain.columns and not ruled and not rivalled)


def with_gain(
    scores: np.ndarray, stakes: np.ndarray, positive: int, *, decides: bool
) -> np.ndarray:
    """The forecast, whose last column is the one to cut.

    `stakes` has, per row and class, what acting gains over not acting if the row is of that class.
    """
    expected = (scores * stakes).sum(axis=1)
    return np.column_stack([scores, expected, *([] if decides else [scores[:, positive]])])


def deciding(forecast: np.ndarray, positive: int) -> np.ndarray:
    """With two classes, the score that is cut."""
    return forecast[:, positive if forecast.shape[1] == 2 else -1]


def least_gain(expected: np.ndarray, weights: np.ndarray, capacity: float | None) -> float:
    """Zero, or what the best rows that fill the capacity gain."""
    if capacity is None:
        return 0.0
    cut = np.quantile(expected, 1 - capacity, weights=weights, method="inverted_cdf")
    return max(float(cut), 0.0)
