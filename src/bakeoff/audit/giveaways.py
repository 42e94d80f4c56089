"""What each column says of the target alone, and whether it gives the target away."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.tree import DecisionTreeClassifier

from bakeoff.model.features import signal
from bakeoff.model.features.words import fit_words
from bakeoff.table.values.columns import Column, is_empty
from bakeoff.task.observations import Observations

_FEWEST, _RESTATES = 30, 0.9995  # rows, and their rank correlation
_ENOUGH = 5  # rows of a class before its errors count


@dataclass(frozen=True)
class Sample:
    frame: pd.DataFrame
    labels: np.ndarray
    parts: np.ndarray
    amounts: np.ndarray | None


def draw_sample(frame: pd.DataFrame, known: Observations, most: int = 20_000) -> Sample:
    rows = np.random.default_rng(0).permutation(len(frame))[:most]
    labels, units = known.label[rows], known.unit[rows]
    frame = frame.iloc[rows].reset_index(drop=True)
    amounts = None if known.amount is None else known.amount[rows]
    return Sample(frame, signal.main_classes(labels), signal.parts_of(units), amounts)


def codes_of(frame: pd.DataFrame, column: Column) -> np.ndarray:
    if column.kind == "text":
        return signal.by_value(frame[column.name].array)
    values = frame[column.name].to_numpy()
    return signal.by_value(values) if column.has_levels else signal.by_range(values)


def column_scores(sample: Sample, column: Column) -> np.ndarray:
    """Held-out scores per class from this column alone."""
    codes = codes_of(sample.frame, column)
    if column.kind == "text" and sample.parts.any() and sample.labels.any():
        _, words = fit_words(sample.frame[column.name], sample.labels, sample.parts)
        codes = signal.by_range(words[:, 0]) if words.shape[1] == 1 else words.argmax(axis=1)
    return signal.lifts(codes, sample.labels, sample.parts)


def _agreement(labels: np.ndarray, guesses: np.ndarray) -> float:
    """Balanced accuracy, or 0 where the errors are many beside the rows of the smaller classes."""
    counts = np.bincount(labels)
    judged = counts >= _ENOUGH
    wrong = np.bincount(labels, guesses != labels)[judged]
    if judged.sum() < 2 or wrong.sum() > 0.1 * (len(labels) - counts.max()):
        return 0.0
    return float(1 - np.mean(wrong / counts[judged]))


def rank_correlation(values: np.ndarray, amounts: np.ndarray) -> float:
    filled = np.isfinite(values)
    if filled.sum() < max(_FEWEST, 0.1 * len(values)) or len(np.unique(amounts[filled])) < 8:
        return 0
    # Shared zeros alone would correlate.
    filled &= amounts != 0
    found = pd.Series(values[filled]).corr(pd.Series(amounts[filled]), "spearman")
    return float(np.nan_to_num(abs(found)))


def _how_restated(typed: pd.Series, column: Column, amounts: np.ndarray) -> str | None:
    """In other units, as its logarithm or rank, or cut into bands."""
    if column.kind in ("text", "date") or len(amounts) < _FEWEST:
        return None
    values = typed.to_numpy()
    if column.kind == "number" and rank_correlation(values, amounts) >= _RESTATES:
        return "since the two rise and fall together"
    order = np.argsort(amounts, kind="stable")
    ordered = values[order][np.isfinite(values[order])]
    changes = np.count_nonzero(np.diff(ordered))
    if not 2 <= changes < len(ordered) / 10 or len(np.unique(ordered)) != changes + 1:
        return None
    # Honest groups may lie apart too, but then with room between them.
    steps = np.diff(amounts[order][np.isfinite(values[order])])
    room = np.median(steps[np.diff(ordered) != 0]) > 20 * np.ptp(amounts) / len(amounts)
    return None if room else "as bands of it"


def splits_at_zero(labels: np.ndarray, amounts: np.ndarray) -> bool:
    """Then whatever gives away the labels says whether there is an amount at all."""
    return np.array_equal(labels, amounts != 0)


def how_given_away(sample: Sample, column: Column, scores: np.ndarray, alone: float) -> str | None:
    """How the column gives the target away almost exactly, if it does.

    A measurement can honestly be 99% right, so numbers get the strictest bar.
    """
    typed = sample.frame[column.name]
    if sample.amounts is not None:
        how = _how_restated(typed, column, sample.amounts)
        if how or not splits_at_zero(sample.labels, sample.amounts):
            return how
    empty = is_empty(typed, column)
    for label in range(sample.labels.max() + 1) if empty.any() else ():
        inside = (sample.labels == label).astype(int)
        if max(_agreement(inside, empty), _agreement(inside, ~empty)) >= 0.98:
            return "by where it is empty"
    if alone < 0.9:
        return None
    guesses, bar = scores.argmax(axis=1), 0.99
    if column.kind in ("number", "date"):
        tree = DecisionTreeClassifier(max_leaf_nodes=2 * scores.shape[1] + 2, random_state=0)
        ranks = typed.rank(method="dense").fillna(0).to_frame().to_numpy()
        guesses = cross_val_predict(tree, ranks, sample.labels, cv=PredefinedSplit(sample.parts))
        bar = 0.995
    return "by its values" if _agreement(sample.labels, guesses) >= bar else None
