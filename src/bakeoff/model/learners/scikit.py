"""scikit-learn, whose linear models, nets and forests are stored as arrays."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy.special import expit, softmax

from bakeoff.bundle import Array
from bakeoff.model.learners.base import Learner, both_classes, from_margins
from bakeoff.model.learners.forest import Forest, forest_of

_ACTIVATIONS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "identity": lambda x: x,
    "relu": lambda x: np.maximum(x, 0),
    "tanh": np.tanh,
    "logistic": expit,
}
_FORESTS = ("RandomForestClassifier", "ExtraTreesClassifier", "DecisionTreeClassifier")


@dataclass(frozen=True, eq=False)
class Layers:
    """A net or, with one layer, a linear model."""

    slopes: list[Array]
    intercepts: list[Array]
    activation: Literal["identity", "relu", "tanh", "logistic"] = "identity"
    output: Literal["logits", "margins"] = "logits"
    form: Literal["layers"] = "layers"

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        for at, (slopes, intercepts) in enumerate(zip(self.slopes, self.intercepts, strict=True)):
            rows = (_ACTIVATIONS[self.activation](rows) if at else rows) @ slopes + intercepts
        if self.output == "margins":
            return from_margins(rows if rows.shape[1] > 1 else rows[:, 0])
        return softmax(rows, axis=1) if rows.shape[1] > 1 else both_classes(expit(rows[:, 0]))


class Scikit(Learner):
    """Also serves any estimator that follows scikit-learn's conventions."""

    def scores_at(
        self, estimator: Any, rows: np.ndarray, rounds: Sequence[int]
    ) -> list[np.ndarray]:
        found: dict[int, np.ndarray] = {}
        for number, staged in enumerate(estimator.staged_predict_proba(rows), start=1):
            found |= {number: staged} if number in rounds else {}
        return [found.get(number, staged) for number in rounds]

    def as_data(self, estimator: Any) -> Layers | Forest | None:
        kind = type(estimator)
        if not kind.__module__.startswith("sklearn."):
            return None
        if kind.__name__ in _FORESTS:
            return forest_of(
                [each.tree_ for each in getattr(estimator, "estimators_", [estimator])]
            )
        if kind.__name__ == "MLPClassifier":
            return Layers(estimator.coefs_, estimator.intercepts_, estimator.activation)
        if not hasattr(estimator, "coef_") or not hasattr(estimator, "intercept_"):
            return None
        slopes, intercepts = np.atleast_2d(estimator.coef_).T, np.atleast_1d(estimator.intercept_)
        logits = hasattr(estimator, "predict_proba")
        return Layers([slopes], [intercepts], output="logits" if logits else "margins")
