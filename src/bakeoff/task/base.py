"""All that differs between kinds of target. Other code asks the task, and never which one it is.

Labels are class numbers, or amounts. Scores have one row per case and one column per output. A
*forecast* is those scores followed by any columns that a model adds: an amount's range, or the
expected gain of acting.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

from bakeoff.task.own_metric import OwnMetric

if TYPE_CHECKING:
    from bakeoff.recipe import Goal
    from bakeoff.task.amounts import Amounts
    from bakeoff.task.classes import Classes
    from bakeoff.task.metrics import Metric, Scored, Truth
    from bakeoff.task.pooling import Pooling


@dataclass(frozen=True)
class Task(ABC):
    own: OwnMetric | None = field(default=None, kw_only=True)
    usual_metric: ClassVar[str]
    useful_share: ClassVar[float] = 0.15  # of the blend, which keeps a model in the race
    # A metric that is 1 at best, whatever the target, and its value for a model that knows nothing.
    skill: ClassVar[tuple[str, float]]

    @property
    @abstractmethod
    def target(self) -> Classes | Amounts: ...

    @property
    @abstractmethod
    def outputs(self) -> int: ...

    @property
    def positive_label(self) -> str | None:
        return None

    @property
    def work(self) -> int:
        """How many trees a booster grows in a round."""
        return 1

    def completed(self, goal: Goal) -> Goal:
        metric = self.own.name if self.own else goal.metric or self.usual_metric
        return goal.model_copy(update={"metric": metric})

    @property
    def decides_for_own(self) -> bool:
        """Whether the user's own metric judges predicted labels."""
        return bool(self.own and self.outputs > 1 and not self.own.of_scores)

    @abstractmethod
    def check_goal(self, goal: Goal) -> None:
        """Refuse a goal that this target does not allow."""

    @abstractmethod
    def metrics(self, scored: Scored) -> list[str]:
        """Those that apply."""

    @abstractmethod
    def baseline(self, trained: Truth) -> np.ndarray:
        """The scores of a model that knows only the training labels."""

    @abstractmethod
    def repeated(self, previous: np.ndarray, otherwise: np.ndarray) -> np.ndarray:
        """The scores of repeating the last period's label, where there is one."""

    @abstractmethod
    def losses(self, labels: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """Per row, what the models minimise."""

    @abstractmethod
    def moved(self, scores: np.ndarray, by: np.ndarray) -> np.ndarray:
        """By so much, as far as they stay possible."""

    @abstractmethod
    def fit_pooling(self, scores: Sequence[np.ndarray], truth: Truth, least: float = 0) -> Pooling:
        """A blend whose weights are at least so large."""

    @abstractmethod
    def pooling(self, weights: list[float], biases: list[float]) -> Pooling: ...

    @abstractmethod
    def calibration(self, truth: Truth, own: np.ndarray) -> Pooling | None:
        """None unless it gains clearly more than its few parameters would by chance."""

    def choose_threshold(self, truth: Truth, scores: np.ndarray, goal: Goal) -> float | None:
        return None

    @abstractmethod
    def decide(self, scores: np.ndarray, threshold: float | None) -> np.ndarray: ...

    def odds(self, trained: Truth) -> list[float] | None:
        """Per class, the factor that corrects the scores of a model trained on these rows."""
        return None

    def reweigh(self, truth: Truth, weights: np.ndarray) -> np.ndarray:
        """Rescale weightings of the rows to the real shares of the classes."""
        return weights

    @abstractmethod
    def judged(self, labels: np.ndarray) -> list[int]:
        """The outputs that a metric is about; for classes, each against the rest."""

    def measure(self, metric: Metric, scored: Scored) -> np.ndarray:
        assert metric.of_rows is not None
        return metric.of_rows(scored)

    @abstractmethod
    def rival_metric(self, goal: Goal) -> str:
        """By which a model meets the last period's label, which comes with no scores."""

    @abstractmethod
    def focus(self, scores: np.ndarray) -> np.ndarray:
        """Per row, the output that explanations and checks are about."""

    def main_score(self, scores: np.ndarray) -> np.ndarray:
        return scores[np.arange(len(scores)), self.focus(scores)]

    def ranking(self, forecast: np.ndarray) -> np.ndarray:
        """By which the rows to act on come first."""
        return self.main_score(forecast)

    @abstractmethod
    def output_name(self, output: int) -> str:
        """As in "that raises the ..."."""

    @abstractmethod
    def errors(self, labels: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        """Per row: whether it is wrong, or by how much."""

    @abstractmethod
    def details(self, scored: Scored) -> dict[str, Any]:
        """What a test holds besides its metrics."""

    def shares(self, scored: Scored) -> dict[str, float]:
        """The share of the rows with each kind of result."""
        return {}

    @abstractmethod
    def relabel(self, other: Task, labels: np.ndarray) -> np.ndarray:
        """Another task's labels as this one has them, with no label where it has no such one."""

    @abstractmethod
    def shown(self, labels: np.ndarray, *, as_text: bool = False) -> pd.Series:
        """In the type that the table's labels had."""

    @abstractmethod
    def columns(
        self, forecast: np.ndarray, threshold: float | None, *, as_text: bool = False
    ) -> dict[str, pd.Series]:
        """Those of a scored file."""
