"""What tasks with two classes and with more have in common."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from bakeoff.errors import InputError, quote
from bakeoff.recipe import Goal
from bakeoff.task.base import Task
from bakeoff.task.classes import UNLABELLED, Classes
from bakeoff.task.metrics import DESCRIPTIVE, METRICS, Scored, Truth, score
from bakeoff.task.pooling import FLOOR, Pooling, fit_pooling


@dataclass(frozen=True)
class Classification(Task):
    classes: Classes
    usual_metric: ClassVar[str] = "roc_auc"
    skill: ClassVar[tuple[str, float]] = "roc_auc", 0.5
    label_metric: ClassVar[str]  # the usual one for predicted labels

    @property
    def target(self) -> Classes:
        return self.classes

    @property
    def outputs(self) -> int:
        return len(self.classes.labels)

    def check_goal(self, goal: Goal) -> None:
        if goal.of_amounts:
            raise InputError(
                f"{quote(self.classes.column)} is taken as classes, so it has no "
                f"{METRICS[goal.metric].label}. Choose another metric, or pass --task regression."
            )

    def metrics(self, scored: Scored) -> list[str]:
        own = [
            name
            for name, metric in METRICS.items()
            if not metric.of_amounts and name not in DESCRIPTIVE
        ]
        return [name for name in own if name != "gain" or scored.truth.gains is not None]

    def baseline(self, trained: Truth) -> np.ndarray:
        counts = np.bincount(trained.labels, trained.weights, minlength=self.outputs)
        return counts / counts.sum()

    def repeated(self, previous: np.ndarray, otherwise: np.ndarray) -> np.ndarray:
        same = previous[:, None] == np.arange(self.outputs)
        return np.where(same.any(axis=1, keepdims=True), same, otherwise)

    def losses(self, labels: np.ndarray, scores: np.ndarray) -> np.ndarray:
        return np.asarray(-np.log(scores[np.arange(len(labels)), labels] + FLOOR))

    def moved(self, scores: np.ndarray, by: np.ndarray) -> np.ndarray:
        """No class falls below a tenth of its chance, so that unlikely rows keep their order."""
        chances = np.maximum(scores + by, scores / 10)
        return np.asarray(chances / chances.sum(axis=1, keepdims=True))

    def fit_pooling(self, scores: Sequence[np.ndarray], truth: Truth, least: float = 0) -> Pooling:
        return fit_pooling(scores, truth.labels, least, truth.weights)

    def calibration(self, truth: Truth, own: np.ndarray) -> Pooling | None:
        fitted, plain = self.fit_pooling([own], truth, 0.01), replace(truth, prevalence=None)
        before, after = (
            METRICS["log_loss"](score(plain, s, None))[0] for s in (own, fitted([own]))
        )
        return fitted if (before - after) * plain.weigh().sum() > 1.5 * self.outputs else None

    def rival_metric(self, goal: Goal) -> str:
        if goal.stated("min_precision", "min_recall", "capacity"):
            return "roc_auc"  # the threshold serves another aim
        own = (
            goal.metric
            if METRICS[goal.metric].of_counts or self.decides_for_own
            else self.label_metric
        )
        return "gain" if goal.gain else own

    def output_name(self, output: int) -> str:
        return f"probability of {quote(self.classes.labels[output])}"

    def errors(self, labels: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        return np.asarray(labels != predicted, dtype=float)

    def pooling(self, weights: list[float], biases: list[float]) -> Pooling:
        return Pooling(weights, biases, FLOOR)

    @abstractmethod
    def confusion(self, table: np.ndarray) -> Any:
        """A table of true by predicted classes, as the summary holds it."""

    def details(self, scored: Scored) -> dict[str, Any]:
        return {"confusion": self.confusion(scored.confusion[0].round())}

    def match(self, other: "Classification") -> np.ndarray:
        """For each of another task's classes, the number of the same class here, or -1."""
        return pd.Index(self.classes.keys).get_indexer(other.classes.keys)

    def relabel(self, other: Task, labels: np.ndarray) -> np.ndarray:
        if not isinstance(other, Classification):
            return np.full(len(labels), UNLABELLED)
        return np.asarray(self.match(other)[labels])

    def shown(self, labels: np.ndarray, *, as_text: bool = False) -> pd.Series:
        as_text = as_text or self.classes.native == "str"
        values = pd.array(self.classes.labels, dtype="str") if as_text else self.classes.values
        return pd.Series(values[labels])

    def columns(
        self, forecast: np.ndarray, threshold: float | None, *, as_text: bool = False
    ) -> dict[str, pd.Series]:
        names = [*(f"probability_{label}" for label in self.classes.labels), "expected_gain"]
        scores = {name: pd.Series(each) for name, each in zip(names, forecast.T, strict=False)}
        return {
            "prediction": self.shown(self.decide(forecast, threshold), as_text=as_text)
        } | scores
