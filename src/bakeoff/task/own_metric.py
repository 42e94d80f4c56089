"""A metric that is the user's own function of (actual, predicted), for which higher is better."""

import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.ndimage import gaussian_filter1d

from bakeoff import own
from bakeoff.errors import InputError

if TYPE_CHECKING:
    from bakeoff.task.base import Task
    from bakeoff.task.metrics import Scored, Truth

_CUTS, _CUT_ROWS = 40, 10_000
_PROBED_ROWS = 500


def _resampled(weights: np.ndarray) -> np.ndarray:
    """Each row about as often as it weighs, since the function takes no weights."""
    ends = np.floor(np.cumsum(weights) / weights.mean() + 0.5).astype(int)
    return np.repeat(np.arange(len(weights)), np.diff(ends, prepend=0))


@dataclass(frozen=True)
class OwnMetric:
    name: str
    source: str
    of_scores: bool  # it gets probabilities, not predicted labels

    def call(self, task: "Task", labels: np.ndarray, scores: np.ndarray, said: np.ndarray) -> float:
        actual, predicted = (task.shown(each).to_numpy() for each in (labels, said))
        if self.of_scores and task.outputs == 2:
            predicted = scores[:, task.judged(labels)[0]]
            actual = (labels == task.judged(labels)[0]).astype(int)
        elif self.of_scores:
            predicted = scores[:, np.argsort(task.shown(np.arange(task.outputs)).to_numpy())]
        return float(own.from_text(self.source)(actual, predicted))

    def _value(self, task: "Task", *rows: np.ndarray) -> float:
        try:
            return self.call(task, *rows)
        except (ValueError, ZeroDivisionError):  # such as on rows of one class
            return np.nan

    def __call__(self, scored: "Scored") -> np.ndarray:
        truth, inputs = scored.truth, (scored.truth.labels, scored.scores, scored.predicted)
        samples = map(_resampled, scored.weights)
        return np.array([self._value(truth.task, *(x[rows] for x in inputs)) for rows in samples])

    def best_threshold(self, truth: "Truth", scores: np.ndarray) -> float:
        rows = _resampled(truth.weigh()[0])[:: len(scores) // _CUT_ROWS + 1]
        labels, scores, task = truth.labels[rows], scores[rows], truth.task
        own_scores = scores[:, truth.acted_on]
        # Dense toward both ends, where the best cut lies for a rare or a common class.
        shares = (1 - np.cos(np.linspace(0, np.pi, _CUTS))) / 2
        cuts = np.unique(np.quantile(own_scores, shares))
        values = np.array([self._value(task, labels, scores, task.decide(scores, c)) for c in cuts])
        if len(cuts) > _CUTS / 2 and not np.isnan(values).any():
            values = gaussian_filter1d(values, 1, mode="nearest")
        return float(cuts[np.nan_to_num(values, nan=-np.inf).argmax()])


def _asks_for_scores(function: Callable[..., Any]) -> bool:
    try:
        names = list(inspect.signature(function).parameters)
    except ValueError:
        return False
    return bool(names[1:] and re.search("score|prob", names[1]))


def own_metric(place: str, task: "Task", labels: np.ndarray, taken: set[str]) -> OwnMetric:
    """Tried on some training rows, with predictions that are good and that are shuffled."""
    if not callable(function := own.find(place)):
        raise InputError(f"The metric {place} is no function.")
    name = getattr(getattr(function, "func", function), "__name__", "")
    name = "own_metric" if not name.isidentifier() else f"own_{name}" if name in taken else name
    random, of_classes = np.random.default_rng(0), task.outputs > 1
    some = random.permutation(len(labels))[:_PROBED_ROWS]
    labels = np.append(labels[some], np.unique(labels) if of_classes else labels[:1])

    def scores(said: np.ndarray, noise: float = 0.5) -> np.ndarray:
        if not of_classes:
            return said[:, None]
        raw = np.eye(task.outputs)[said] + noise * random.random((len(said), task.outputs))
        return np.asarray(raw / raw.sum(axis=1, keepdims=True))

    metric = OwnMetric(name, own.as_text(function), of_classes and _asks_for_scores(function))
    if task.outputs == 2 and _only_ranks(
        replace(metric, of_scores=True), task, labels, scores(labels, 3)
    ):
        metric = replace(metric, of_scores=True)
    try:
        good, bad = (
            metric.call(task, labels, scores(s), s) for s in (labels, random.permutation(labels))
        )
    except Exception as error:
        raise InputError(
            f"The metric {name} fails on the actual and the predicted values of the training rows: "
            f"{error}. It must be a plain function of your own labels or, if its second "
            "parameter is called y_score, of probabilities."
        ) from error
    if good < bad:
        raise InputError(
            f"The metric {name} gives right predictions {good:.4g} and shuffled ones {bad:.4g}, "
            "but higher must be better. Negate it."
        )
    return metric


def _only_ranks(metric: OwnMetric, task: "Task", labels: np.ndarray, scores: np.ndarray) -> bool:
    """Whether it heeds the order of the probabilities and nothing else, as ROC AUC does."""
    try:
        plain, bent, turned = (
            metric.call(task, labels, s, labels) for s in (scores, scores**3, 1 - scores)
        )
    except Exception:
        return False
    return bool(np.isclose(plain, bent) and not np.isclose(plain, turned))
