"""A blend of several models, or one's calibration.

Amounts are summed with weights, and probabilities get a weighted geometric mean.
With one model and two classes this is Platt scaling on the logit. The general form is the
logarithmic opinion pool of Genest and Zidek (1986).
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

FLOOR = 3e-4  # a forest's 0 means "rare", not "impossible"
_MOST_CELLS = 60_000


@dataclass(frozen=True)
class Pooling:
    weights: list[float]
    biases: list[float]
    floor: float | None
    linear: bool = False

    def __call__(self, scores: Sequence[np.ndarray]) -> np.ndarray:
        if self.linear:
            total = np.tensordot(self.weights, np.array(scores), 1) + self.biases
            return np.asarray(total if self.floor is None else np.maximum(total, self.floor))
        mixed = sum(
            w * np.log(s + (self.floor or 0)) for w, s in zip(self.weights, scores, strict=True)
        )
        # NumPy is slow along a short last axis.
        by_class = np.ascontiguousarray(np.transpose(mixed + np.array(self.biases)))
        return np.ascontiguousarray(softmax(by_class, axis=0).T)


def fit_pooling(
    scores: Sequence[np.ndarray], labels: np.ndarray, least: float, weights: np.ndarray | None
) -> Pooling:
    """Minimise log loss over weights of at least `least`, and one bias per class."""
    models, classes = len(scores), scores[0].shape[1]
    rarer = len(labels) - np.bincount(labels).max()
    some = slice(None, None, min(len(labels) * classes // _MOST_CELLS, rarer // 2_000) + 1)
    labels = labels[some]
    counts = np.ones(len(labels)) if weights is None else weights[some]
    logs = np.stack([np.log(each[some].T + FLOOR).ravel() for each in scores])
    wanted = np.eye(classes)[labels].T
    even = np.append(np.full(models, 1 / models), np.zeros(classes))
    # A pull toward equal weights, worth a few rows, steadies small tables.
    pull = np.append(np.full(models, 10.0 * (models > 1) + 0.5), np.full(classes, 0.5))

    def loss(x: np.ndarray) -> tuple[float, np.ndarray]:
        logged = log_softmax((x[:models] @ logs).reshape(classes, -1) + x[models:, None], axis=0)
        errors = (np.exp(logged) - wanted) * counts
        slope = np.append(logs @ errors.ravel(), errors.sum(axis=1)) + pull * (x - even)
        total = pull @ (x - even) ** 2 / 2 - (logged * wanted * counts).sum()
        return total / counts.sum(), slope / counts.sum()

    bounds = [(least, None)] * models + [(None, None)] * classes
    found = minimize(loss, even, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-6).x
    return Pooling(found[:models].tolist(), found[models:].tolist(), FLOOR)


def scale_odds(scores: np.ndarray, factors: list[float] | None) -> np.ndarray:
    if factors is None:
        return scores
    scaled = scores * factors
    return scaled / scaled.sum(axis=1, keepdims=True)
