"""Stop a booster early without flattering it.

The fold's check rows are halved. Each half is predicted at the round that was best for the
other half, so no row has a say in its own score.
"""

import time
from typing import Any

import numpy as np

_LEAST_GAIN = 1e-4  # in log loss; on a separable table the loss never quite stops falling


class Timer:
    """Ends a CatBoost fit at a deadline. A sample of the rows would hardly shorten it."""

    def __init__(self, deadline: float) -> None:
        self.deadline = max(deadline, time.time() + 0.3)

    def after_iteration(self, info: Any) -> bool:
        return time.time() < self.deadline


class Stopper:
    def __init__(self, learning_rate: float, deadline: float) -> None:
        self.patience = max(round(2 / learning_rate), 10)
        self.deadline = deadline
        self.best = [1, 1]
        self.lowest = [np.inf, np.inf]

    def goes_on(self, rounds: int, losses: list[float]) -> bool:
        """A half whose patience has run out is settled, however long the other goes on."""
        for half, loss in enumerate(losses):
            if rounds - self.best[half] <= self.patience and loss < self.lowest[half] - _LEAST_GAIN:
                self.best[half], self.lowest[half] = rounds, loss
        return rounds - max(self.best) < self.patience and time.time() < self.deadline

    def __call__(self, env: Any) -> None:
        """LightGBM's callback."""
        from lightgbm.callback import EarlyStopException

        results = env.evaluation_result_list
        if not self.goes_on(env.iteration + 1, [result[2] for result in results]):
            raise EarlyStopException(env.iteration, results)

    def after_iteration(self, info: Any) -> bool:
        """CatBoost's callback."""
        curves = (next(iter(info.metrics[f"validation_{half}"].values())) for half in (0, 1))
        return self.goes_on(info.iteration, [curve[-1] for curve in curves])

    def fit_arguments(
        self, model: str, halves: list[tuple[np.ndarray, np.ndarray]]
    ) -> dict[str, Any]:
        if model == "catboost":
            return {"eval_set": halves, "use_best_model": False, "callbacks": [self]}
        features, labels = zip(*halves, strict=True)
        return {"eval_X": features, "eval_y": labels, "callbacks": [self]}
