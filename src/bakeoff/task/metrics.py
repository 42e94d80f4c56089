"""The table of metrics. Each is computed for many weightings of the rows at once.

One weighting gives a score, and many give a bootstrap. With more than two classes, a metric is
the mean over the classes that occur, each against the rest.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from bakeoff.errors import InputError, quote, suggest
from bakeoff.task.base import Task
from bakeoff.task.losses import Loss


@dataclass(frozen=True)
class Truth:
    """What really happened to some rows."""

    labels: np.ndarray
    task: Task
    gains: np.ndarray | None = None  # per row: if passed over, if acted on
    prevalence: float | None = None
    weights: np.ndarray | None = None
    stakes: np.ndarray | None = None  # as they could be known in advance; see worth.with_gain

    def take(self, rows: np.ndarray) -> "Truth":
        arrays = {name: x[rows] for name, x in vars(self).items() if isinstance(x, np.ndarray)}
        return replace(self, **arrays)

    @property
    def acted_on(self) -> int:
        """The class that gains and thresholds are about, where there is just one."""
        (label,) = self.task.judged(self.labels)
        return label

    def weigh(self, weights: np.ndarray | None = None) -> np.ndarray:
        """Weightings of the rows, by default one even one, with the classes' real shares."""
        weights = np.ones((1, len(self.labels))) if weights is None else weights
        return self.task.reweigh(self, weights if self.weights is None else weights * self.weights)


@dataclass(frozen=True)
class Counts:
    tp: np.ndarray
    fp: np.ndarray
    fn: np.ndarray
    tn: np.ndarray
    gain: np.ndarray | float = np.nan

    @property
    def rows(self) -> np.ndarray:
        return self.tp + self.fp + self.fn + self.tn


@dataclass(frozen=True)
class Scored:
    truth: Truth
    scores: np.ndarray  # rows by classes
    predicted: np.ndarray
    weights: np.ndarray  # weightings by rows

    @cached_property
    def confusion(self) -> np.ndarray:
        """Weightings by true class by predicted class."""
        k, rows = self.truth.task.outputs, len(self.predicted)
        cells = (np.ones(rows), (self.truth.labels * k + self.predicted, np.arange(rows)))
        return (sparse.csr_array(cells, shape=(k * k, rows)) @ self.weights.T).T.reshape(-1, k, k)

    @cached_property
    def judged(self) -> list[int]:
        return self.truth.task.judged(self.truth.labels)

    @cached_property
    def counts(self) -> Counts:
        """Weightings by judged classes."""
        table, gains = self.confusion, self.truth.gains
        tp = np.diagonal(table, axis1=1, axis2=2)
        fp, fn = table.sum(axis=1) - tp, table.sum(axis=2) - tp
        tn = table.sum(axis=(1, 2))[:, None] - tp - fp - fn
        gain: np.ndarray | float = np.nan
        if gains is not None:
            acted = self.predicted == self.truth.acted_on
            gain = (self.weights @ np.where(acted, gains[:, 1], gains[:, 0]))[:, None]
        return Counts(
            tp[:, self.judged], fp[:, self.judged], fn[:, self.judged], tn[:, self.judged], gain
        )

    @cached_property
    def areas(self) -> np.ndarray:
        """ROC AUC and average precision per weighting."""
        each = []
        for label in self.judged:
            _, tp, fp = sweep(self.scores[:, label], self.truth.labels == label, self.weights)
            gained = np.diff(tp, axis=1)
            passed = fp[:, -1:] - (fp[:, 1:] + fp[:, :-1]) / 2
            auc = ratio((gained * passed).sum(axis=1), tp[:, -1] * fp[:, -1])
            precision = tp[:, 1:] / (tp[:, 1:] + fp[:, 1:])
            each.append((auc, ratio((gained * precision).sum(axis=1), tp[:, -1])))
        return np.mean(each, axis=0)

    def mean(self, per_row: np.ndarray) -> np.ndarray:
        return self.weights @ per_row / self.weights.sum(axis=1)


def sweep(scores: np.ndarray, first: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, ...]:
    """Lower a threshold through the distinct scores.

    Returns those scores, highest first, and running sums (from 0) of the weights times `first`
    and times `1 - first`.
    """
    order = np.argsort(-scores)
    steps = np.diff(scores[order]) != 0
    ends = np.flatnonzero(np.append(steps, True))
    if len(ends) < len(order):  # ties in the order of their rows, quicker than by a stable sort
        order = np.sort(np.append(0, steps.cumsum()) * len(order) + order) % len(order)
    ordered = np.take(weights, order, axis=1)
    inside = ordered * first[order]
    sums = np.zeros((2, len(weights), len(ends) + 1))
    for side, values in enumerate((inside, ordered - inside)):
        sums[side, :, 1:] = np.take(values.cumsum(axis=1), ends, axis=1)
    return scores[order][ends], sums[0], sums[1]


def ratio(part: np.ndarray | float, whole: np.ndarray) -> np.ndarray:
    """NaN where there is nothing to divide by."""
    return part / np.where(whole > 1e-12, whole, np.nan)


def _two_class_mcc(c: Counts) -> np.ndarray:
    spread = (c.tp + c.fp) * (c.tp + c.fn) * (c.tn + c.fp) * (c.tn + c.fn)
    return np.nan_to_num(ratio(c.tp * c.tn - c.fp * c.fn, np.sqrt(spread.clip(0))))


def _mcc(scored: Scored) -> np.ndarray:
    """Gorodkin (2004), Comparing two K-category assignments by a K-category correlation."""
    table = scored.confusion / scored.confusion.sum(axis=(1, 2), keepdims=True)
    true, said = table.sum(axis=2), table.sum(axis=1)
    spread = (1 - (true**2).sum(axis=1)) * (1 - (said**2).sum(axis=1))
    agreement = np.trace(table, axis1=1, axis2=2) - (true * said).sum(axis=1)
    return np.nan_to_num(ratio(agreement, np.sqrt(spread.clip(0)) * (spread > 1e-12)))


def _log_loss(scored: Scored) -> np.ndarray:
    right = scored.scores[np.arange(len(scored.scores)), scored.truth.labels]
    return scored.mean(-np.log(right.clip(np.finfo(float).eps)))


def _brier(scored: Scored) -> np.ndarray:
    classes = scored.truth.task.outputs
    errors = ((scored.scores[:, :classes] - np.eye(classes)[scored.truth.labels]) ** 2).sum(axis=1)
    return scored.mean(errors / 2 if classes == 2 else errors)


@dataclass(frozen=True)
class Metric:
    label: str
    of_counts: Callable[[Counts], np.ndarray] | None = None  # set if it depends on a threshold
    of_rows: Callable[[Scored], np.ndarray] | None = None  # for more classes, or no threshold
    sign: int = 1  # -1 where lower is better
    of_amounts: bool = False
    bounds: tuple[float, float] = (0, 1)

    def __call__(self, scored: Scored) -> np.ndarray:
        return scored.truth.task.measure(self, scored)


def _mean_loss(name: str, scored: Scored) -> np.ndarray:
    asked: Loss = vars(scored.truth.task)["loss"]
    return scored.mean(replace(asked, metric=name).of(scored.truth.labels, scored.predicted))


def _loss(name: str, label: str, power: float = 1) -> Metric:
    return Metric(label, None, lambda s: _mean_loss(name, s) ** power, -1, True, (0, np.inf))


def _r2(scored: Scored) -> np.ndarray:
    apart = scored.truth.labels - scored.truth.labels.mean()
    variance = scored.mean(apart**2) - scored.mean(apart) ** 2
    return 1 - _mean_loss("rmse", scored) / np.where(variance > 0, variance, np.nan)


def _coverage(scored: Scored) -> np.ndarray:
    (_, low, high), actual = scored.scores.T, scored.truth.labels
    return scored.mean((low <= actual) & (actual <= high))


def _calibration(scored: Scored) -> np.ndarray:
    """The mean prediction less the mean outcome. With more classes, of the predicted class."""
    task, labels = scored.truth.task, scored.truth.labels
    happened = labels if task.outputs == 1 else labels == task.focus(scored.scores)
    return scored.mean(task.main_score(scored.scores) - happened)


def _recall(c: Counts) -> np.ndarray:
    return ratio(c.tp, c.tp + c.fn)


def _specificity(c: Counts) -> np.ndarray:
    return ratio(c.tn, c.tn + c.fp)


def _own(scored: Scored) -> np.ndarray:
    assert scored.truth.task.own is not None
    return scored.truth.task.own(scored)


class _Metrics(dict[str, Metric]):
    def __missing__(self, name: str) -> Metric:
        """Any other name is that of the user's function, which the task carries."""
        return Metric(name, of_rows=_own, bounds=(-np.inf, np.inf))


METRICS = _Metrics(
    {
        "roc_auc": Metric("ROC AUC", of_rows=lambda s: s.areas[0]),
        "average_precision": Metric("Average precision", of_rows=lambda s: s.areas[1]),
        "accuracy": Metric(
            "Accuracy",
            lambda c: (c.tp + c.tn) / c.rows,
            lambda s: s.mean(s.predicted == s.truth.labels),
        ),
        "balanced_accuracy": Metric(
            "Balanced accuracy",
            lambda c: (_recall(c) + _specificity(c)) / 2,
            lambda s: _recall(s.counts).mean(axis=1),
        ),
        "precision": Metric("Precision", lambda c: ratio(c.tp, c.tp + c.fp)),
        "recall": Metric("Recall", _recall),
        "f1": Metric("F1", lambda c: ratio(2 * c.tp, 2 * c.tp + c.fp + c.fn)),
        "specificity": Metric("Specificity", _specificity),
        "npv": Metric("Negative predictive value", lambda c: ratio(c.tn, c.tn + c.fn)),
        "fpr": Metric("False positive rate", lambda c: ratio(c.fp, c.fp + c.tn), sign=-1),
        "fnr": Metric("False negative rate", lambda c: ratio(c.fn, c.fn + c.tp), sign=-1),
        "fdr": Metric("False discovery rate", lambda c: ratio(c.fp, c.fp + c.tp), sign=-1),
        "for": Metric("False omission rate", lambda c: ratio(c.fn, c.fn + c.tn), sign=-1),
        "threat_score": Metric("Threat score", lambda c: ratio(c.tp, c.tp + c.fn + c.fp)),
        "mcc": Metric("MCC", _two_class_mcc, _mcc, bounds=(-1, 1)),
        "log_loss": Metric("Log loss", of_rows=_log_loss, sign=-1, bounds=(0, np.inf)),
        "brier": Metric("Brier score", of_rows=_brier, sign=-1, bounds=(0, 2)),
        "gain": Metric("Gain per row", lambda c: ratio(c.gain, c.rows), bounds=(-np.inf, np.inf)),
        "rmse": _loss("rmse", "RMSE", 0.5),
        "mae": _loss("mae", "MAE"),
        "r2": Metric("R²", of_rows=_r2, of_amounts=True, bounds=(-np.inf, 1)),
        "rmsle": _loss("rmsle", "RMSLE", 0.5),
        "mape": _loss("mape", "MAPE"),
        "poisson_deviance": _loss("poisson_deviance", "Poisson deviance"),
        "gamma_deviance": _loss("gamma_deviance", "Gamma deviance"),
        "tweedie_deviance": _loss("tweedie_deviance", "Tweedie deviance"),
        "pinball": _loss("pinball", "Pinball loss"),
        "calibration": Metric(
            "Predicted less actual", of_rows=_calibration, bounds=(-np.inf, np.inf)
        ),
        "coverage": Metric("Coverage of the 90% range", of_rows=_coverage, of_amounts=True),
    }
)


DESCRIPTIVE = ("coverage", "calibration")


def find_metric(name: str) -> Metric:
    if name in DESCRIPTIVE:
        raise InputError(
            f"{name.capitalize()} describes a model, and cannot rank it. Choose another."
        )
    if name not in METRICS:
        raise InputError(f"There is no metric {quote(name)}. {suggest(name, METRICS)}")
    return METRICS[name]


def score(truth: Truth, scores: np.ndarray, threshold: float | None) -> Scored:
    return Scored(truth, scores, truth.task.decide(scores, threshold), truth.weigh())


def measure(scored: Scored) -> dict[str, np.ndarray]:
    """Every metric that applies."""
    task = scored.truth.task
    names = [*task.metrics(scored), *([task.own.name] if task.own else [])]
    return {name: METRICS[name](scored) for name in names}
