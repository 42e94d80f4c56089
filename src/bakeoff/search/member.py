"""One fitted estimator, and its scores for every class."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn.utils.class_weight import compute_sample_weight

from bakeoff.search.candidates import Candidate
from bakeoff.search.models import find_model, make_estimator, parameter_names
from bakeoff.search.stopping import Stopper, Timer
from bakeoff.search.views import View


@dataclass(frozen=True)
class Member:
    candidate: Candidate
    view: View
    estimator: Any
    present: np.ndarray  # the classes that its training rows held
    classes: int

    def scores(self, viewed: np.ndarray, rounds: int | None = None) -> np.ndarray:
        """Probabilities, or margins squeezed into 0 to 1 with 0.5 at the boundary."""
        model, estimator = find_model(self.candidate.model), self.estimator
        rounds = rounds and min(rounds, getattr(estimator, "tree_count_", rounds))
        options = model.at_round(rounds) if rounds and model.at_round else {}
        options |= {"thread_count": 1} if "thread_count" in model.defaults else {}
        if hasattr(estimator, "predict_proba"):
            return self._widened(estimator.predict_proba(viewed, **options))
        if not hasattr(estimator, "decision_function"):
            raise TypeError("it gives neither probabilities nor margins")
        margins = estimator.decision_function(viewed)
        if margins.ndim == 2:
            return self._widened(softmax(np.arcsinh(margins), axis=1))
        # Unlike the logistic function, this never rounds two large margins to one score.
        second = 0.5 + 0.5 * margins / (1 + np.abs(margins))
        return self._widened(np.column_stack([1 - second, second]))

    def scores_at(self, viewed: np.ndarray, rounds: Sequence[int]) -> list[np.ndarray]:
        """A booster's scores after each of these numbers of rounds, from the one fit."""
        if find_model(self.candidate.model).at_round:
            return [self.scores(viewed, number) for number in rounds]
        found: dict[int, np.ndarray] = {}
        for number, staged in enumerate(self.estimator.staged_predict_proba(viewed), start=1):
            found |= {number: staged} if number in rounds else {}
        return [self._widened(found.get(number, staged)) for number in rounds]

    def _widened(self, scores: np.ndarray) -> np.ndarray:
        if not np.isfinite(scores).all():
            raise ValueError("its scores are not finite")
        if len(self.present) == self.classes:
            return np.asarray(scores, dtype=float)
        wide = np.zeros((len(scores), self.classes))
        wide[:, self.present] = scores
        return wide


def fit_member(
    candidate: Candidate,
    view: View,
    viewed: np.ndarray,
    labels: np.ndarray,
    *,
    classes: int,
    seed: int,
    stop: tuple[Stopper, list[tuple[np.ndarray, np.ndarray]]] | None = None,
    deadline: float = math.inf,
) -> Member:
    present, numbered = np.unique(labels, return_inverse=True)
    params, options = dict(candidate.params), dict[str, Any]()
    weights = params.pop("class_weight", None)
    if isinstance(weights, list):
        weights = {at: weights[label] for at, label in enumerate(present)}
    estimator = make_estimator(candidate.model, params, seed)
    if weights and "class_weight" in parameter_names(type(estimator)):
        estimator.set_params(class_weight=weights)
    elif weights:
        options["sample_weight"] = compute_sample_weight(weights, numbered)
    if view.categorical:
        options["categorical_feature"] = view.categorical
    if stop:
        known = [(x[np.isin(y, present)], y[np.isin(y, present)]) for x, y in stop[1]]
        halves = [(x, np.searchsorted(present, y)) for x, y in known]
        options |= stop[0].fit_arguments(candidate.model, halves)
    elif deadline < math.inf and candidate.model == "catboost":
        options["callbacks"] = [Timer(deadline)]
    estimator.fit(viewed, numbered, **options)
    return Member(candidate, view, estimator, present, classes)
