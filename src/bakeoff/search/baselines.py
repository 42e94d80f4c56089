"""What doing nothing scores. A baseline is always shown and never ships."""

import numpy as np

from bakeoff.model.learners.models import BASELINE, PERSISTENCE
from bakeoff.task.base import Task
from bakeoff.task.observations import Observations


def baseline_scores(task: Task, trained: np.ndarray, rows: Observations) -> dict[str, np.ndarray]:
    """The training shares for every row and, in time order, each row's previous label."""
    shares = np.tile(task.baseline(trained), (len(rows), 1))
    if rows.previous is None:
        return {BASELINE: shares}
    same = rows.previous[:, None] == np.arange(task.outputs)
    return {BASELINE: shares, PERSISTENCE: np.where(same.any(axis=1, keepdims=True), same, shares)}
