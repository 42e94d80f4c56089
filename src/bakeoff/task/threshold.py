"""Choose the threshold that serves a goal."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from bakeoff.recipe import Goal
from bakeoff.task.metrics import METRICS, Counts, Truth, ratio, sweep

_SMOOTHED = 200  # distinct scores from which the objective's jitter is worth smoothing out


def threshold_curve(truth: Truth, scores: np.ndarray) -> tuple[np.ndarray, Counts]:
    """Every distinct way to cut the positive class's scores, from acting on no one to everyone."""
    weights = truth.weigh()
    levels, tp, fp = sweep(scores, truth.labels == truth.acted_on, weights)
    gain: np.ndarray | float = np.nan
    if truth.gains is not None:
        passed, acted = truth.gains.T
        gain = weights[0] @ passed + sweep(scores, acted - passed, weights)[1][0]
    # Halfway between neighbours; never on the upper one, since a score must be above it.
    between = np.minimum((levels[1:] + levels[:-1]) / 2, np.nextafter(levels[:-1], -1))
    lowest = 0.0 if levels[-1] > 0 else -1e-9
    thresholds = np.concatenate([[1.0], between, [lowest]])
    return thresholds, Counts(tp[0], fp[0], tp[0, -1] - tp[0], fp[0, -1] - fp[0], gain)


def objective(goal: Goal) -> str:
    """The metric that the threshold maximises, where no other rule sets it."""
    if goal.metric and METRICS[goal.metric].of_counts:
        return goal.metric
    return "gain" if goal.gain else "f1"


def _values(name: str, counts: Counts) -> np.ndarray:
    metric = METRICS[name]
    assert metric.of_counts is not None
    return metric.sign * metric.of_counts(counts)


def best_threshold(truth: Truth, scores: np.ndarray, goal: Goal) -> float:
    """`scores` are the positive class's."""
    thresholds, counts = threshold_curve(truth, scores)
    precision, recall = _values("precision", counts), _values("recall", counts)
    acted = ratio(counts.tp + counts.fp, counts.rows)
    if goal.min_precision is not None:
        allowed = precision >= min(goal.min_precision, np.nanmax(precision))
        wanted = recall
    elif goal.min_recall is not None:
        allowed, wanted = ~(recall < goal.min_recall), -acted
    elif goal.capacity is not None:
        allowed, wanted = acted <= goal.capacity + 1e-9, acted
    else:
        allowed, wanted = np.ones(len(thresholds), dtype=bool), None
    if wanted is None or goal.gain:
        wanted = _smooth(_values("gain" if wanted is not None else objective(goal), counts), counts)
    wanted = np.where(allowed & ~np.isnan(wanted), wanted, -np.inf)
    best = np.flatnonzero(wanted >= wanted.max() - 1e-12)
    return float(thresholds[best[np.nan_to_num(_values("f1", counts)[best]).argmax()]])


def _smooth(values: np.ndarray, counts: Counts) -> np.ndarray:
    """Among cuts within noise of the best, prefer the middle of the plateau to a lucky spike."""
    if len(values) < _SMOOTHED or np.isnan(values).any():
        return values
    at = int(values.argmax())
    width = 0.12 * min(at, len(values) - 1 - at, counts.fp[at] + counts.fn[at])
    if width < 1:
        return values
    coarse = max(int(width / 50), 1)  # keeps the filter short on long curves
    blurred = gaussian_filter1d(values[::coarse], width / coarse, mode="nearest")
    return np.interp(np.arange(len(values)), np.arange(0, len(values), coarse), blurred)
