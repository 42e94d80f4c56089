"""All that differs between kinds of target. Other code asks the task, and never which one it is.

Labels are class numbers, and scores have one row per case and one column per output.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from bakeoff.task.classes import Classes

if TYPE_CHECKING:
    from bakeoff.recipe import Goal
    from bakeoff.task.metrics import Metric, Scored, Truth


@dataclass(frozen=True)
class Task(ABC):
    classes: Classes

    @property
    def outputs(self) -> int:
        return len(self.classes.labels)

    @property
    @abstractmethod
    def positive_label(self) -> str | None: ...

    @property
    @abstractmethod
    def work(self) -> int:
        """How many trees a booster grows in a round."""

    @abstractmethod
    def check_goal(self, goal: Goal) -> None:
        """Refuse a goal that this target does not allow."""

    def baseline(self, trained: np.ndarray) -> np.ndarray:
        """The scores of a model that knows only the training labels."""
        return np.bincount(trained, minlength=self.outputs) / len(trained)

    @abstractmethod
    def choose_threshold(self, truth: Truth, scores: np.ndarray, goal: Goal) -> float | None: ...

    @abstractmethod
    def decide(self, scores: np.ndarray, threshold: float | None) -> np.ndarray: ...

    def odds(self, trained: np.ndarray, prevalence: float | None) -> list[float] | None:
        """Per class, the factor that corrects the scores of a model trained on these labels."""
        return None

    def reweigh(self, truth: Truth, weights: np.ndarray) -> np.ndarray:
        """Rescale weightings of the rows to the real shares of the classes."""
        return weights

    @abstractmethod
    def judged(self, labels: np.ndarray) -> list[int]:
        """The classes that a metric is about, each against the rest."""

    @abstractmethod
    def measure(self, metric: Metric, scored: Scored) -> np.ndarray: ...

    @property
    @abstractmethod
    def label_metric(self) -> str:
        """The usual metric for predicted labels."""

    @abstractmethod
    def focus(self, scores: np.ndarray) -> np.ndarray:
        """Per row, the class whose probability explanations and checks are about."""

    def main_score(self, scores: np.ndarray) -> np.ndarray:
        return scores[np.arange(len(scores)), self.focus(scores)]

    @abstractmethod
    def confusion(self, table: np.ndarray) -> Any:
        """A table of true by predicted classes, as the summary holds it."""

    @abstractmethod
    def shares(self, scored: Scored) -> dict[str, float]:
        """The share of the rows with each kind of result."""

    @abstractmethod
    def match(self, other: Task) -> np.ndarray:
        """For each of another task's classes, the number of the same class here, or -1."""

    def shown(self, labels: np.ndarray, *, as_text: bool = False) -> pd.Series:
        """In the type that the table's labels had."""
        as_text = as_text or self.classes.native == "str"
        values = pd.array(self.classes.labels, dtype="str") if as_text else self.classes.values
        return pd.Series(values[labels])

    def columns(
        self, scores: np.ndarray, threshold: float | None, *, as_text: bool = False
    ) -> dict[str, pd.Series]:
        """Those of a scored file."""
        predicted = self.shown(self.decide(scores, threshold), as_text=as_text)
        pairs = zip(self.classes.labels, scores.T, strict=True)
        return {"prediction": predicted} | {f"probability_{x}": pd.Series(p) for x, p in pairs}
