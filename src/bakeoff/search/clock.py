"""Share a time budget between the search, the final fit and the report."""

import math
import time
import timeit
from dataclasses import dataclass
from functools import cache

# What follows the search takes about this long: once, per training row, and per column.
_SECONDS = 2.2
_SECONDS_PER_ROW = 6e-6
_SECONDS_PER_COLUMN = 1.5e-3
_LOOP, _LOOP_SECONDS = "sum(n * n for n in range(100_000))", 0.009  # on a machine that keeps them


@cache
def slowness() -> float:
    """How many times as long this machine takes. Most of what follows the search is Python."""
    return min(max(min(timeit.repeat(_LOOP, number=1, repeat=3)) / _LOOP_SECONDS, 1), 3)


@dataclass(frozen=True)
class Clock:
    """Without a budget no deadline ever comes, so no result depends on the time."""

    started: float
    budget: float | None = None
    fits: int = 1  # on all training rows: the final fit, and any refit

    def seconds_left(self) -> float:
        return math.inf if self.budget is None else self.started + self.budget - time.time()

    def fit_ends(self, rows: int, columns: int) -> float:
        if self.budget is None:
            return math.inf
        report = _SECONDS + rows * _SECONDS_PER_ROW + columns * _SECONDS_PER_COLUMN
        return self.started + self.budget - report * slowness()

    def search_ends(self, rows: int, columns: int, *, again: bool = False) -> float:
        """Leave each final fit a third as much time as the search has.

        A race that comes `again`, after the first, may not take a share of what that one left.
        """
        ends, share = self.fit_ends(rows, columns), 3 / (3 + self.fits)
        return self.started + share * (ends - self.started) if again else part_of(ends, share)


def part_of(deadline: float, share: float) -> float:
    """The moment when this share of the time that is left has passed."""
    return min(deadline, time.time() + share * (deadline - time.time()))
