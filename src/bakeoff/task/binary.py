"""Two classes, one of which is acted on."""

from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from bakeoff.errors import InputError, listing, quote
from bakeoff.recipe import Goal
from bakeoff.task.classification import Classification
from bakeoff.task.metrics import Metric, Scored, Truth
from bakeoff.task.threshold import best_threshold
from bakeoff.task.worth import deciding


@dataclass(frozen=True)
class Binary(Classification):
    positive: int
    guessed: bool = False  # taken to be the rarer class
    kind: Literal["binary"] = "binary"
    label_metric: ClassVar[str] = "f1"

    @property
    def positive_label(self) -> str:
        return self.classes.labels[self.positive]

    def check_goal(self, goal: Goal) -> None:
        super().check_goal(goal)
        if goal.gain and self.guessed:
            raise InputError(
                f"Gains depend on which class of {quote(self.classes.column)} is the positive one. "
                f"Pass --positive with one of {listing(self.classes.labels)}."
            )
        if goal.prevalence and self.guessed:
            raise InputError("goal.prevalence is the share of the positive class. Pass --positive.")

    def choose_threshold(self, truth: Truth, scores: np.ndarray, goal: Goal) -> float:
        if goal.threshold is not None:
            return goal.threshold
        ruled = goal.stated("min_precision", "min_recall", "capacity")
        if self.own and self.decides_for_own and not ruled:
            return self.own.best_threshold(truth, scores)
        return best_threshold(truth, scores[:, self.positive], goal)

    def decide(self, scores: np.ndarray, threshold: float | None) -> np.ndarray:
        if threshold is None:
            return scores[:, :2].argmax(axis=1)
        cut = deciding(scores, self.positive)
        return np.where(cut > threshold, self.positive, 1 - self.positive)

    def odds(self, trained: Truth) -> list[float] | None:
        """Elkan (2001), The foundations of cost-sensitive learning."""
        if (prevalence := trained.prevalence) is None:
            return None
        share = float(self.baseline(trained)[self.positive])
        factor = prevalence / (1 - prevalence) * (1 - share) / share
        return [factor if label == self.positive else 1.0 for label in (0, 1)]

    def reweigh(self, truth: Truth, weights: np.ndarray) -> np.ndarray:
        inside, real = truth.labels == self.positive, truth.prevalence
        if real is None or inside.all() or not inside.any():
            return weights
        share = weights[:, inside].sum(axis=1, keepdims=True) / weights.sum(axis=1, keepdims=True)
        return weights * np.where(inside, real / share, (1 - real) / (1 - share))

    def judged(self, labels: np.ndarray) -> list[int]:
        return [self.positive]

    def measure(self, metric: Metric, scored: Scored) -> np.ndarray:
        if metric.of_counts:
            return metric.of_counts(scored.counts)[:, 0]
        assert metric.of_rows is not None
        return metric.of_rows(scored)

    def focus(self, scores: np.ndarray) -> np.ndarray:
        return np.full(len(scores), self.positive)

    def ranking(self, forecast: np.ndarray) -> np.ndarray:
        return deciding(forecast, self.positive)

    def confusion(self, table: np.ndarray) -> dict[str, int]:
        order = [1 - self.positive, self.positive]
        cells = table[np.ix_(order, order)].ravel().astype(int).tolist()
        return dict(zip(("tn", "fp", "fn", "tp"), cells, strict=True))

    def shares(self, scored: Scored) -> dict[str, float]:
        counts = scored.counts
        return {
            n: float((getattr(counts, n) / counts.rows)[0, 0]) for n in ("tp", "fp", "fn", "tn")
        }

    def match(self, other: Classification) -> np.ndarray:
        """Two classes match up under other names too: by one that stays, or by the positive."""
        places = super().match(other)
        if isinstance(other, Binary):
            stays = np.flatnonzero(places >= 0)
            at, here = (
                (stays[0], places[stays[0]]) if len(stays) else (other.positive, self.positive)
            )
            places[[at, 1 - at]] = here, 1 - here
        return places
