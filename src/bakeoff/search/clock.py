"""Share a time budget between the search, the final fit and the report."""

import math
import time
from dataclasses import dataclass

_REPORT_SECONDS = 1.8
_REPORT_SECONDS_PER_ROW = 6e-6


@dataclass(frozen=True)
class Clock:
    """Without a budget no deadline ever comes, so no result depends on the time."""

    started: float
    budget: float | None = None

    def fit_ends(self, rows: int) -> float:
        if self.budget is None:
            return math.inf
        return self.started + 0.97 * self.budget - _REPORT_SECONDS - rows * _REPORT_SECONDS_PER_ROW

    def search_ends(self, rows: int) -> float:
        """Leave the final fit a part of the time that remains."""
        ends = self.fit_ends(rows)
        return ends if self.budget is None else ends - 0.25 * max(ends - time.time(), 0)
