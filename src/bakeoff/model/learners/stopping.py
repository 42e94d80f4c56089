"""Stop a booster or a net early without flattering it.

The fold's check rows are halved. Each half is predicted at the round that was best for the
other half, so no row has a say in its own score.
"""

import math
import time

import numpy as np

_LEAST_GAIN = 1e-4  # in log loss; on a separable table the loss never quite stops falling
_MANY_ROWS, _SHARE = 50_000, 0.25  # of its rounds so far, a fit on more rows waits for a gain
_SHORTEST_FIT = 0.5  # seconds, from the end of the first round


class Timer:
    """Whether a fit has time for another round. A late one still gets to learn a little."""

    def __init__(self, deadline: float) -> None:
        self.deadline, self.started = deadline, math.inf

    def __call__(self, *_: object) -> bool:
        self.started = min(self.started, time.time())
        return time.time() < max(self.deadline, self.started + _SHORTEST_FIT)


class Stopper:
    def __init__(
        self, patience: int, deadline: float, *, relative: bool = False, rows: int = 0
    ) -> None:
        self.patience, self.share = patience, _SHARE if rows > _MANY_ROWS and not relative else 0
        self.has_time, self.relative = Timer(deadline), relative
        self.best = [1, 1]
        self.lowest = [np.inf, np.inf]

    def _waits(self, best: int) -> float:
        """On many rows a fit keeps gaining, but too slowly for a few rounds to show it.

        Amounts have lower rates and wait longer anyway; more gives them little for much time.
        """
        return max(self.patience, self.share * best)

    def goes_on(self, rounds: int, losses: list[float]) -> bool:
        """A half whose patience has run out is settled, however long the other goes on."""
        for half, loss in enumerate(losses):
            least = _LEAST_GAIN * (abs(loss) if self.relative else 1)
            in_time = rounds - self.best[half] <= self._waits(self.best[half])
            if in_time and loss < self.lowest[half] - least:
                self.best[half], self.lowest[half] = rounds, loss
        return rounds - max(self.best) < self._waits(max(self.best)) and self.has_time()
