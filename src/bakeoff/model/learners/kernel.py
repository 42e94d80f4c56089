"""A linear model on how near a row is to some training rows, by a distance that is learned.

The kernel is Matérn's, by Nyström's method. The distance stretches the directions in which a first
fit changes most: Radhakrishnan and others (2024), Mechanism for feature learning.
"""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from scipy import linalg
from sklearn.base import is_regressor

from bakeoff.bundle import Array
from bakeoff.model.learners.parts import Asked, Explainer, Parts, secant
from bakeoff.model.learners.scikit import Layers, Scikit

_LANDMARKS = 600
_ROUNDS = 3
_REACH = 0.85  # of the root mean square distance between rows
_AT_ONCE = 200  # rows


def distances(rows: np.ndarray, others: np.ndarray) -> np.ndarray:
    squares = np.square(rows).sum(axis=1)[:, None] + np.square(others).sum(axis=1)
    return np.asarray(np.sqrt((squares - 2 * rows @ others.T).clip(0)))


def nearness(apart: np.ndarray) -> np.ndarray:
    return np.asarray((1 + apart) * np.exp(-apart))


@dataclass(frozen=True, eq=False)
class Kernel:
    stretch: Array
    landmarks: Array  # stretched
    linear: Layers
    form: Literal["kernel"] = "kernel"

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        parts = np.array_split(rows @ self.stretch, len(rows) // _AT_ONCE + 1)
        return np.vstack([self.linear(nearness(distances(part, self.landmarks))) for part in parts])

    def explainer(self, asked: Asked) -> Explainer:
        """The rescale rule again: a squared distance is a sum over the inputs."""
        toward, usual = self.linear.toward(asked.output), asked.usual @ self.stretch
        slopes, before = self.linear.slopes[0] @ toward, distances(usual[None], self.landmarks)
        base = float(nearness(before)[0] @ slopes + self.linear.intercepts[0] @ toward)

        def pull(now: np.ndarray) -> np.ndarray:
            apart = distances(now, self.landmarks)
            gains = slopes * secant(nearness(apart) - nearness(before), apart**2 - before**2)
            return np.asarray(
                gains.sum(axis=1)[:, None] * (now + usual) - 2 * gains @ self.landmarks
            )

        def parts(rows: np.ndarray) -> Parts:
            pulls = np.vstack(
                list(map(pull, np.array_split(rows @ self.stretch, len(rows) // _AT_ONCE + 1)))
            )
            return Parts(
                (rows - asked.usual) * (pulls @ self.stretch.T) @ asked.onto, base, self.linear.link
            )

        return parts


def _spread(rows: np.ndarray) -> float:
    return float(np.sqrt(2 * rows.var(axis=0).sum())) or 1.0


def _stretch(rows: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    total = np.eye(rows.shape[1])
    for _ in range(_ROUNDS):
        now = rows @ total / (3 * _spread(rows @ total))
        apart = distances(now, now)
        near = np.exp(-apart)
        slopes = linalg.solve(near + 0.03 * np.eye(len(now)), wanted, assume_a="pos")
        pulls = np.where(apart > 1e-6, near / (apart + 1e-12), 0)
        gradients = np.vstack([(pulls * s) @ now - now * (pulls @ s)[:, None] for s in slopes.T])
        sizes, directions = np.linalg.eigh(gradients.T @ gradients)
        if sizes.max() > 0:
            total = total @ (directions * (sizes.clip(0) / sizes.max()) ** 0.25) @ directions.T
    return total / (_REACH * _spread(rows @ total))


class Kernels(Scikit):
    def fit(self, estimator: Any, rows: np.ndarray, wanted: np.ndarray, **options: Any) -> Kernel:
        amounts = is_regressor(estimator)
        some = np.random.default_rng(0).permutation(len(rows))[:_LANDMARKS]
        aims = wanted[some, None] if amounts else np.eye(wanted.max() + 1)[wanted[some]]
        aims = aims[:, -1:] if aims.shape[1] == 2 else aims
        stretch = _stretch(rows[some], aims - aims.mean(axis=0))
        landmarks = rows[some] @ stretch
        among = nearness(distances(landmarks, landmarks)) + 1e-6 * np.eye(len(some))
        whiten = linalg.solve_triangular(linalg.cholesky(among), np.eye(len(some)))
        estimator.fit(nearness(distances(rows @ stretch, landmarks)) @ whiten, wanted, **options)
        linear = super().as_data(estimator, amounts)
        assert isinstance(linear, Layers)
        return Kernel(stretch, landmarks, replace(linear, slopes=[whiten @ linear.slopes[0]]))

    def scores(self, estimator: Any, rows: np.ndarray) -> np.ndarray:
        return np.asarray(estimator(rows))

    amounts = scores

    def as_data(self, estimator: Any, amounts: bool) -> Any:
        return estimator
