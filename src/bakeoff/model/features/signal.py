"""How well one column alone predicts the class, judged on rows that did not teach it."""

import numpy as np
import pandas as pd

from bakeoff.task.observations import Observations, numbered

PARTS = 5
_BINS = 24
MAIN_CLASSES = 10


def parts_of(units: np.ndarray, parts: int = PARTS) -> np.ndarray:
    """Deal whole units into a few parts, for cross-fitting. A lone unit is dealt row by row."""
    numbers = numbered(units)
    numbers = numbers if numbers.any() else np.arange(len(units))
    return np.random.default_rng(0).permutation(numbers.max() + 1)[numbers] % parts


def main_classes(labels: np.ndarray, most: int = MAIN_CLASSES) -> np.ndarray:
    """Renumber the classes from 0, with all but the commonest few as one."""
    counts = np.bincount(labels)
    if np.count_nonzero(counts) > most:
        return np.argsort(np.argsort(-counts, kind="stable"))[labels].clip(max=most - 1)
    return np.asarray(np.cumsum(counts > 0)[labels] - 1)


def tamed(amounts: np.ndarray) -> np.ndarray:
    """Standardised, with the few wildest pulled in."""
    clipped = amounts.clip(*np.quantile(amounts, [0.002, 0.998]))
    clipped = clipped if clipped.std() else amounts
    return np.asarray((clipped - clipped.mean()) / (clipped.std() or 1))


def wanted(known: Observations, classes: int = MAIN_CLASSES) -> np.ndarray:
    """What features learn from: so many of the classes, or tamed amounts."""
    return main_classes(known.label, classes) if known.amount is None else tamed(known.amount)


def by_value(values: np.ndarray) -> np.ndarray:
    return pd.factorize(values, use_na_sentinel=False)[0]


def by_range(values: np.ndarray, bins: int = _BINS) -> np.ndarray:
    """Quantile bins, with 0 for a gap. A value that many rows share gets a bin of its own."""
    filled = np.sort(values[~np.isnan(values)])
    edges = np.unique(filled[np.arange(1, bins) * len(filled) // bins]) if len(filled) else filled
    codes = np.searchsorted(edges, values, "left") + np.searchsorted(edges, values, "right")
    return np.where(np.isnan(values), 0, codes + 1)


def lifts(codes: np.ndarray, labels: np.ndarray, parts: np.ndarray) -> np.ndarray:
    """Per row and class: how much likelier its code makes the class, going by the other parts."""
    shape = (PARTS, codes.max() + 1, labels.max() + 1)
    cells = np.ravel_multi_index((parts, codes, labels), shape)
    counts = np.bincount(cells, minlength=int(np.prod(shape))).reshape(shape)
    others = (counts.sum(axis=0) - counts)[parts, codes]
    shares = np.bincount(labels) / len(labels)
    return (others / shares + 1) / (others.sum(axis=1, keepdims=True) + 1)


def auc(labels: np.ndarray, scores: np.ndarray) -> float:
    """ROC AUC as the share of pairs won, averaged over the classes."""
    each = []
    for label in [1] if scores.shape[1] == 2 else range(scores.shape[1]):
        own, other = (np.sort(scores[(labels == label) == side, label]) for side in (True, False))
        wins = sum(np.searchsorted(other, own, side).sum() for side in ("left", "right")) / 2
        each.append(wins / max(len(own) * len(other), 1))
    return float(np.mean(each))


def by_chance(labels: np.ndarray) -> float:
    """The ROC AUC that noise reaches about once in a thousand columns."""
    rarer = max(len(labels) - np.bincount(labels).max(), 1)
    return float(0.5 + max(1.3 / np.sqrt(rarer), 0.02))


def acts_as_code(values: np.ndarray, labels: np.ndarray, parts: np.ndarray) -> bool:
    """Whole numbers whose exact values say more than their size does, as ids of things do."""
    if np.any(values > np.floor(values)):
        return False
    codes = by_value(values)
    if not _BINS < codes.max() < len(values) / 2:
        return False
    exact, rough = (auc(labels, lifts(c, labels, parts)) for c in (codes, by_range(values)))
    return exact > max(rough, 0.5) + 1 / np.sqrt(len(labels) - np.bincount(labels).max()) / 2
