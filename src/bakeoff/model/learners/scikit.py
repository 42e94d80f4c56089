"""scikit-learn, whose linear models, nets and forests are stored as arrays."""

import itertools
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy.special import expit, softmax

from bakeoff.bundle import Array
from bakeoff.model.learners.base import Learner, amounts_of, both_classes, from_margins
from bakeoff.model.learners.forest import Forest, forest_of
from bakeoff.model.learners.parts import Asked, Explainer, Link, Parts, secant, toward
from bakeoff.task.losses import Loss

_ACTIVATIONS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "identity": lambda x: x,
    "relu": lambda x: np.maximum(x, 0),
    "tanh": np.tanh,
    "logistic": expit,
}
_FORESTS = ("RandomForest", "ExtraTrees", "DecisionTree")


@dataclass(frozen=True, eq=False)
class Layers:
    """A net or, with one layer, a linear model."""

    slopes: list[Array]
    intercepts: list[Array]
    activation: Literal["identity", "relu", "tanh", "logistic"] = "identity"
    output: Literal["logits", "margins", "amount", "logarithm"] = "logits"
    form: Literal["layers"] = "layers"

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        for at, (slopes, intercepts) in enumerate(zip(self.slopes, self.intercepts, strict=True)):
            rows = (_ACTIVATIONS[self.activation](rows) if at else rows) @ slopes + intercepts
        if self.output in ("amount", "logarithm"):
            return rows if self.output == "amount" else np.exp(rows.clip(max=300))
        if self.output == "margins":
            return from_margins(rows if rows.shape[1] > 1 else rows[:, 0])
        return softmax(rows, axis=1) if rows.shape[1] > 1 else both_classes(expit(rows[:, 0]))

    def toward(self, output: int | None) -> np.ndarray:
        return toward(output, len(self.intercepts[-1]))

    @property
    def link(self) -> Link:
        return (
            "identity"
            if self.output == "amount"
            else "log"
            if self.output == "logarithm"
            else "logit"
        )

    def explainer(self, asked: Asked) -> Explainer:
        """DeepLIFT's rescale rule (Shrikumar and others, 2017). With one layer, that is SHAP."""
        activate, margin = _ACTIVATIONS[self.activation], self.toward(asked.output)

        def parts(rows: np.ndarray) -> Parts:
            now, usual, gains = rows, asked.usual, []
            for slopes, intercepts in zip(self.slopes[:-1], self.intercepts, strict=False):
                now, usual = now @ slopes + intercepts, usual @ slopes + intercepts
                gains.append(secant(activate(now) - activate(usual), now - usual))
                now, usual = activate(now), activate(usual)
            base, pull = (
                (usual @ self.slopes[-1] + self.intercepts[-1]) @ margin,
                self.slopes[-1] @ margin,
            )
            for slopes, gain in zip(self.slopes[-2::-1], gains[::-1], strict=True):
                pull = (pull * gain) @ slopes.T
            return Parts(pull * (rows - asked.usual) @ asked.onto, float(base), self.link)

        return parts


class Scikit(Learner):
    """Also serves any estimator that follows scikit-learn's conventions."""

    def scores_at(
        self, estimator: Any, rows: np.ndarray, rounds: Sequence[int]
    ) -> list[np.ndarray]:
        found: dict[int, np.ndarray] = {}
        for number, staged in enumerate(estimator.staged_predict_proba(rows), start=1):
            found |= {number: staged} if number in rounds else {}
        return [found.get(number, staged) for number in rounds]

    def thread_params(self, kind: Any, threads: int) -> dict[str, Any]:
        is_forest = kind.__module__.startswith("sklearn.ensemble") and kind.__name__.startswith(
            _FORESTS
        )
        return {"n_jobs": threads} if is_forest else {}

    def fit(self, estimator: Any, rows: np.ndarray, wanted: np.ndarray, **options: Any) -> Any:
        estimator.fit(rows, wanted, **options)
        if "n_jobs" in self.thread_params(type(estimator), 1):
            estimator.n_jobs = 1  # or it would add its trees up in the order that they finish
        return estimator

    def monotone_params(self, name: str, signs: list[int]) -> dict[str, Any] | None:
        return {"monotonic_cst": signs} if name.startswith((*_FORESTS, "HistGradient")) else None

    def loss_params(self, name: str, loss: Loss) -> dict[str, Any]:
        boosts = {"HistGradientBoostingRegressor": "quantile", "GradientBoostingRegressor": "alpha"}
        if loss.share and name in boosts:
            return {"loss": "quantile", boosts[name]: loss.share}
        if loss.power and name == "HistGradientBoostingRegressor":
            return {"loss": "gamma" if loss.power == 2 else "poisson"}
        return {"power": loss.power, "link": "log"} if loss.power and "Tweedie" in name else {}

    def amounts_at(self, estimator: Any, rows: np.ndarray, rounds: int) -> np.ndarray:
        return amounts_of(deque(itertools.islice(estimator.staged_predict(rows), rounds), 1)[0])

    def as_data(self, estimator: Any, amounts: bool) -> Layers | Forest | None:
        kind = type(estimator)
        if not kind.__module__.startswith("sklearn."):
            return None
        if kind.__name__.startswith(_FORESTS):
            return forest_of(
                [each.tree_ for each in getattr(estimator, "estimators_", [estimator])]
            )
        if kind.__name__.startswith("MLP"):
            layers = estimator.coefs_, estimator.intercepts_, estimator.activation
            return Layers(*layers, output="amount" if amounts else "logits")
        if not hasattr(estimator, "coef_") or not hasattr(estimator, "intercept_"):
            return None
        slopes, intercepts = np.atleast_2d(estimator.coef_).T, np.atleast_1d(estimator.intercept_)
        if amounts:
            on_logs = getattr(estimator, "link", None) == "log"
            return Layers([slopes], [intercepts], output="logarithm" if on_logs else "amount")
        logits = hasattr(estimator, "predict_proba")
        return Layers([slopes], [intercepts], output="logits" if logits else "margins")
