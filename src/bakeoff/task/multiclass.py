"""Three classes or more. The likeliest is predicted, and a metric is the mean over the classes."""

from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from bakeoff.errors import InputError, quote
from bakeoff.recipe import Goal
from bakeoff.task.classification import Classification
from bakeoff.task.metrics import METRICS, Metric, Scored


@dataclass(frozen=True)
class Multiclass(Classification):
    kind: Literal["multiclass"] = "multiclass"
    label_metric: ClassVar[str] = "accuracy"

    @property
    def work(self) -> int:
        return self.outputs

    def check_goal(self, goal: Goal) -> None:
        super().check_goal(goal)
        if stated := goal.stated(*(key for key in Goal.model_fields if key != "metric")):
            raise InputError(
                f"goal.{stated[0]} needs two classes, but {quote(self.classes.column)} has more."
            )

    def decide(self, scores: np.ndarray, threshold: float | None) -> np.ndarray:
        return scores.argmax(axis=1)

    def judged(self, labels: np.ndarray) -> list[int]:
        return np.unique(labels).tolist()

    def measure(self, metric: Metric, scored: Scored) -> np.ndarray:
        if metric.of_rows:
            return metric.of_rows(scored)
        assert metric.of_counts is not None
        return np.nan_to_num(metric.of_counts(scored.counts)).mean(axis=1)

    def focus(self, scores: np.ndarray) -> np.ndarray:
        return scores.argmax(axis=1)

    def confusion(self, table: np.ndarray) -> list[list[int]]:
        return table.astype(int).tolist()

    def shares(self, scored: Scored) -> dict[str, float]:
        return {"right": float(METRICS["accuracy"](scored)[0])}
