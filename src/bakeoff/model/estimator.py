"""A candidate's estimator: fitted by its library, then stored as data."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field
from sklearn.utils.class_weight import compute_sample_weight

from bakeoff.bundle import Array
from bakeoff.model.design import Candidate
from bakeoff.model.learners.base import Halves, Learner
from bakeoff.model.learners.catboost import CatBoostTrees
from bakeoff.model.learners.forest import Forest
from bakeoff.model.learners.lightgbm import LightGBMTrees
from bakeoff.model.learners.models import find_model, make_estimator
from bakeoff.model.learners.pickled import Pickled, pickled
from bakeoff.model.learners.scikit import Layers
from bakeoff.model.learners.stopping import Stopper
from bakeoff.model.learners.xgboost import XGBoostTrees

Predictor = Annotated[
    Layers | Forest | LightGBMTrees | CatBoostTrees | XGBoostTrees | Pickled,
    Field(discriminator="form"),
]
_PROBES = 32


def _widened(scores: np.ndarray, present: Sequence[int], outputs: int) -> np.ndarray:
    """A class that the training rows lacked scores 0."""
    if not np.isfinite(scores).all():
        raise ValueError("its scores are not finite")
    if len(present) == outputs:
        return np.asarray(scores, dtype=float)
    wide = np.zeros((len(scores), outputs))
    wide[:, present] = scores
    return wide


@dataclass(frozen=True, eq=False)
class Weights:
    """The estimator's own account of its inputs."""

    kind: Literal["coefficients", "importances"]
    values: Array


@dataclass(frozen=True, eq=False)
class StoredEstimator:
    name: str
    encoding: str
    predictor: Predictor
    present: list[int]  # the classes that its training rows held
    outputs: int
    weights: Weights | None

    def scores(self, rows: np.ndarray) -> np.ndarray:
        return _widened(self.predictor(rows), self.present, self.outputs)


@dataclass(frozen=True, eq=False)
class FittedEstimator:
    candidate: Candidate
    estimator: Any
    present: list[int]
    outputs: int

    @property
    def _learner(self) -> Learner:
        return find_model(self.candidate.model).learner

    def scores(self, rows: np.ndarray) -> np.ndarray:
        return _widened(self._learner.scores(self.estimator, rows), self.present, self.outputs)

    def scores_at(self, rows: np.ndarray, rounds: Sequence[int]) -> list[np.ndarray]:
        found = self._learner.scores_at(self.estimator, rows, rounds)
        return [_widened(scores, self.present, self.outputs) for scores in found]

    def stored(self, width: int) -> StoredEstimator:
        predictor = self._learner.as_data(self.estimator)
        if predictor is None or not self._agrees(predictor, width):
            predictor = pickled(self.estimator)
        name, encoding = self.candidate.name, self.candidate.encoded_as
        return StoredEstimator(
            name, encoding, predictor, self.present, self.outputs, self._weights()
        )

    def _agrees(self, predictor: Predictor, width: int) -> bool:
        """An unusual parameter, such as another loss, may change how an estimator predicts."""
        probes = np.random.default_rng(0).normal(size=(_PROBES, width))
        expected = self._learner.scores(self.estimator, probes)
        try:
            found = predictor(probes)
        except ValueError:
            return False
        return found.shape == expected.shape and np.allclose(found, expected, rtol=0, atol=1e-9)

    def _weights(self) -> Weights | None:
        if (slopes := getattr(self.estimator, "coef_", None)) is not None:
            slopes = np.atleast_2d(slopes)
            return Weights(
                "coefficients", slopes[0] if len(slopes) == 1 else np.abs(slopes).mean(0)
            )
        gains = getattr(self.estimator, "feature_importances_", None)
        return None if gains is None else Weights("importances", np.asarray(gains, dtype=float))


def fit_estimator(
    candidate: Candidate,
    rows: np.ndarray,
    labels: np.ndarray,
    *,
    categorical: list[int],
    outputs: int,
    seed: int,
    stop: tuple[Stopper, Halves] | None = None,
    deadline: float = math.inf,
) -> FittedEstimator:
    learner = find_model(candidate.model).learner
    present, numbered = np.unique(labels, return_inverse=True)
    params, options = dict(candidate.params), learner.fit_options(categorical, deadline)
    weights = params.pop("class_weight", None)
    if isinstance(weights, list):
        weights = {at: weights[label] for at, label in enumerate(present)}
    estimator = make_estimator(candidate.model, params, seed)
    if weights and "class_weight" in learner.parameters(type(estimator)):
        estimator.set_params(class_weight=weights)
    elif weights:
        options["sample_weight"] = compute_sample_weight(weights, numbered)
    if stop:
        known = [(x[np.isin(y, present)], y[np.isin(y, present)]) for x, y in stop[1]]
        options |= learner.stop_options(
            stop[0], [(x, np.searchsorted(present, y)) for x, y in known]
        )
    estimator.fit(rows, numbered, **options)
    return FittedEstimator(candidate, estimator, present.tolist(), outputs)
