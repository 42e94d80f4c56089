"""What doing nothing scores. A baseline is always shown and never ships."""

import numpy as np

from bakeoff.model.learners.models import BASELINE, PERSISTENCE
from bakeoff.task.metrics import Truth
from bakeoff.task.observations import Observations


def baseline_scores(trained: Truth, rows: Observations) -> dict[str, np.ndarray]:
    """The best single guess for every row and, in time order, each row's previous label."""
    usual = np.tile(trained.task.baseline(trained), (len(rows), 1))
    if rows.previous is None:
        return {BASELINE: usual}
    return {BASELINE: usual, PERSISTENCE: trained.task.repeated(rows.previous, usual)}
