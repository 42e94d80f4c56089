"""Three classes or more. The likeliest is predicted, and a metric is the mean over the classes."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from bakeoff.errors import InputError, quote
from bakeoff.recipe import Goal
from bakeoff.task.base import Task
from bakeoff.task.metrics import METRICS, Metric, Scored, Truth


@dataclass(frozen=True)
class Multiclass(Task):
    kind: Literal["multiclass"] = "multiclass"

    @property
    def positive_label(self) -> None:
        return None

    @property
    def work(self) -> int:
        return self.outputs

    def check_goal(self, goal: Goal) -> None:
        if stated := goal.stated(*(key for key in Goal.model_fields if key != "metric")):
            raise InputError(
                f"goal.{stated[0]} needs two classes, but {quote(self.classes.column)} has more."
            )

    def choose_threshold(self, truth: Truth, scores: np.ndarray, goal: Goal) -> None:
        return None

    def decide(self, scores: np.ndarray, threshold: float | None) -> np.ndarray:
        return scores.argmax(axis=1)

    def judged(self, labels: np.ndarray) -> list[int]:
        return np.unique(labels).tolist()

    def measure(self, metric: Metric, scored: Scored) -> np.ndarray:
        if metric.of_rows:
            return metric.of_rows(scored)
        assert metric.of_counts is not None
        return np.nan_to_num(metric.of_counts(scored.counts)).mean(axis=1)

    @property
    def label_metric(self) -> str:
        return "accuracy"

    def focus(self, scores: np.ndarray) -> np.ndarray:
        return scores.argmax(axis=1)

    def confusion(self, table: np.ndarray) -> list[list[int]]:
        return table.astype(int).tolist()

    def shares(self, scored: Scored) -> dict[str, float]:
        return {"right": float(METRICS["accuracy"](scored)[0])}

    def match(self, other: Task) -> np.ndarray:
        return pd.Index(self.classes.keys).get_indexer(other.classes.keys)
