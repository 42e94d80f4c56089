"""What bakeoff needs of a learning library. An adapter overrides what its own does otherwise."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy.special import softmax

from bakeoff.model.learners.stopping import Stopper
from bakeoff.task.losses import Loss

Halves = list[tuple[np.ndarray, np.ndarray, np.ndarray | None]]  # to stop by: rows, labels, weights


def from_margins(margins: np.ndarray) -> np.ndarray:
    """Margins squeezed into 0 to 1, with 0.5 at the boundary."""
    if margins.ndim == 2:
        return softmax(np.arcsinh(margins), axis=1)
    # Unlike the logistic function, this never rounds two large margins to one score.
    return both_classes(0.5 + 0.5 * margins / (1 + np.abs(margins)))


def both_classes(scores: np.ndarray) -> np.ndarray:
    """With two classes, libraries give the second one's probability alone."""
    return scores if scores.ndim == 2 else np.column_stack([1 - scores, scores])


def amounts_of(predicted: Any) -> np.ndarray:
    return np.asarray(predicted, dtype=float).reshape(-1, 1)


def scores_of(estimator: Any, rows: np.ndarray) -> np.ndarray:
    if hasattr(estimator, "predict_proba"):
        return np.asarray(estimator.predict_proba(rows))
    if not hasattr(estimator, "decision_function"):
        raise TypeError("it gives neither probabilities nor margins")
    return from_margins(np.asarray(estimator.decision_function(rows)))


class Learner(ABC):
    keeps_time = False  # whether a fit can be ended at a deadline
    spins = False  # whether its threads wait busily, so that a small fit crawls on a busy machine

    def parameters(self, kind: Any) -> set[str]:
        """A constructor that takes any keyword hands it to its parents."""
        own = inspect.signature(kind).parameters
        parents = kind.__mro__ if "kwargs" in own else ()
        inherited = (name for c in parents for name in inspect.signature(c.__init__).parameters)
        return {*own, *inherited} - {"self", "args", "kwargs"}

    def fit_options(self, categorical: list[int], deadline: float) -> dict[str, Any]:
        return {}

    def thread_params(self, kind: Any, threads: int) -> dict[str, Any]:
        """Those by which a fit uses so many cores, and comes out as it does on one."""
        return {}

    def fit(self, estimator: Any, rows: np.ndarray, wanted: np.ndarray, **options: Any) -> Any:
        """Gives what the other methods take as the estimator."""
        estimator.fit(rows, wanted, **options)
        return estimator

    def patience(self, params: Mapping[str, Any]) -> int:
        """The rounds without a gain after which a fit stops early."""
        return max(round(2 / float(params["learning_rate"])), 10)

    def monotone_params(self, name: str, signs: list[int]) -> dict[str, Any] | None:
        """Those by which the class of this name obeys a sign per input. None if it cannot."""
        return None

    def loss_params(self, name: str, loss: Loss) -> dict[str, Any]:
        """Those by which the class of this name trains for a loss. None are needed for squares."""
        return {}

    def stop_options(self, stopper: Stopper, halves: Halves) -> dict[str, Any]:
        raise TypeError("it cannot stop early")

    def shares_fit(self, params: Mapping[str, Any]) -> bool:
        """Whether the first rounds of a long fit are a shorter fit with these parameters."""
        return True

    def scores(self, estimator: Any, rows: np.ndarray) -> np.ndarray:
        return scores_of(estimator, rows)

    @abstractmethod
    def scores_at(
        self, estimator: Any, rows: np.ndarray, rounds: Sequence[int]
    ) -> list[np.ndarray]:
        """A booster's scores after each of these numbers of rounds."""

    def amounts(self, estimator: Any, rows: np.ndarray) -> np.ndarray:
        return amounts_of(estimator.predict(rows))

    @abstractmethod
    def amounts_at(self, estimator: Any, rows: np.ndarray, rounds: int) -> np.ndarray: ...

    @abstractmethod
    def as_data(self, estimator: Any, amounts: bool) -> Any:
        """A predictor that holds no pickle, or None if the estimator has no such form."""
