"""Stop a booster early without flattering it.

The fold's check rows are halved. Each half is predicted at the round that was best for the
other half, so no row has a say in its own score.
"""

import time

import numpy as np

_LEAST_GAIN = 1e-4  # in log loss; on a separable table the loss never quite stops falling


class Stopper:
    def __init__(self, learning_rate: float, deadline: float, *, relative: bool = False) -> None:
        self.patience = max(round(2 / learning_rate), 10)
        self.deadline, self.relative = deadline, relative
        self.best = [1, 1]
        self.lowest = [np.inf, np.inf]

    def goes_on(self, rounds: int, losses: list[float]) -> bool:
        """A half whose patience has run out is settled, however long the other goes on."""
        for half, loss in enumerate(losses):
            least = _LEAST_GAIN * (abs(loss) if self.relative else 1)
            if rounds - self.best[half] <= self.patience and loss < self.lowest[half] - least:
                self.best[half], self.lowest[half] = rounds, loss
        return rounds - max(self.best) < self.patience and time.time() < self.deadline
