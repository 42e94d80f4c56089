"""Checks for columns that make a model look better than it will be. They see training rows only."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.tree import DecisionTreeClassifier

from bakeoff.audit.ids import named_like_id
from bakeoff.errors import listing, option, quote
from bakeoff.findings import Finding
from bakeoff.model.features import signal
from bakeoff.model.features.fitting import fit_features
from bakeoff.model.features.words import fit_words
from bakeoff.recipe import Preprocess
from bakeoff.table.values.columns import Column
from bakeoff.task.observations import Observations

_ENOUGH = 5  # rows of a class before its errors count
_FITTED_ROWS = 5_000
_FITTED_COLUMNS = 60


@dataclass(frozen=True)
class Sample:
    frame: pd.DataFrame
    labels: np.ndarray
    units: np.ndarray
    parts: np.ndarray
    places: np.ndarray  # in the file


def draw_sample(frame: pd.DataFrame, known: Observations, most: int = 20_000) -> Sample:
    rows = np.random.default_rng(0).permutation(len(frame))[:most]
    labels, units, places = known.label[rows], known.unit[rows], known.row[rows]
    frame = frame.iloc[rows].reset_index(drop=True)
    return Sample(frame, signal.main_classes(labels), units, signal.parts_of(units), places)


def _codes(sample: Sample, column: Column) -> np.ndarray:
    if column.kind == "text":
        return signal.by_value(sample.frame[column.name].array)
    values = sample.frame[column.name].to_numpy()
    return signal.by_value(values) if column.has_levels else signal.by_range(values)


def column_scores(sample: Sample, column: Column) -> np.ndarray:
    """Held-out scores per class from this column alone."""
    codes = _codes(sample, column)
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


def how_given_away(sample: Sample, column: Column, scores: np.ndarray, alone: float) -> str | None:
    """How the column gives the target away almost exactly, if it does.

    A measurement can honestly be 99% right, so numbers get the strictest bar.
    """
    typed = sample.frame[column.name]
    empty = (typed == "" if column.kind == "text" else typed.isna()).to_numpy()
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


def _explained_share(codes: np.ndarray, by: np.ndarray) -> float:
    """The share of one column's entropy that another accounts for (Theil's U)."""

    def entropy(values: np.ndarray) -> float:
        shares = np.unique(values, return_counts=True)[1] / len(values)
        return float(-(shares * np.log(shares)).sum())

    left = entropy(codes * (by.max() + 1) + by) - entropy(by)
    return 1 - left / max(entropy(codes), 1e-9)


def _twins(sample: Sample, suspect: Column, others: list[Column]) -> list[Column]:
    """Columns that restate the suspect, and would hide how much rests on it."""
    codes, found = _codes(sample, suspect), []
    for other in others:
        if suspect.kind == other.kind == "number":
            pair = sample.frame[[suspect.name, other.name]].head(_FITTED_ROWS)
            if abs(pair.corr("spearman").iloc[0, 1]) >= 0.85:
                found.append(other)
                continue
        if codes.max() < len(codes) / 20 and _explained_share(_codes(sample, other), codes) >= 0.9:
            found.append(other)
    return found


def _joint_auc(sample: Sample, columns: list[Column]) -> float:
    from lightgbm import LGBMClassifier  # most audits and all scoring do without it

    if not columns:
        return 0.5
    frame, units = (
        sample.frame[[c.name for c in columns]].head(_FITTED_ROWS),
        sample.units[:_FITTED_ROWS],
    )
    labels = signal.main_classes(sample.labels[:_FITTED_ROWS])
    third = signal.parts_of(units, 3)
    scores = np.zeros((len(labels), labels.max() + 1))
    for part in np.unique(third):
        inside = third == part
        if len(np.unique(labels[~inside])) < 2:
            continue
        fitting = frame[~inside], labels[~inside], units[~inside]
        features, matrix = fit_features(*fitting, columns, Preprocess())
        model = LGBMClassifier(
            n_estimators=40, learning_rate=0.15, num_leaves=8, min_child_samples=10, max_bin=63,
            reg_lambda=1, force_row_wise=True, n_jobs=1, verbose=-1,
        ).fit(matrix, labels[~inside])  # fmt: skip
        found = model.predict_proba(features.transform(frame[inside]))
        scores[np.ix_(inside, model.classes_)] = found
    return signal.auc(labels, scores)


def find_leak(sample: Sample, columns: list[Column], alone: dict[str, float]) -> Finding | None:
    """Flag the strongest column if it stands out and all the others together do no better."""
    suspect, *others = sorted(columns, key=lambda column: -alone[column.name])
    own = alone[suspect.name]
    if own < 0.7 or not others:
        return None
    others = others[:_FITTED_COLUMNS]
    peers = [column for column in others[:2] if alone[column.name] >= max(0.9, own - 0.05)]
    twins = peers + _twins(sample, suspect, [column for column in others if column not in peers])
    others = [column for column in others if column not in twins]
    rarer = len(sample.labels) - np.bincount(sample.labels).max()
    if others and own - alone[others[0].name] < max(0.05, 0.02 + 0.8 / np.sqrt(rarer)):
        return None
    without = _joint_auc(sample, others)
    if own < without - 0.03:
        return None
    whole = _joint_auc(sample, [suspect, *twins, *others])
    if whole - without < (0.005 if own >= 0.98 else 0.05) or 1 - whole > 0.7 * (1 - without):
        return None
    names = [column.name for column in (suspect, *twins)]
    also = f" and those like it ({listing(names[1:])})" if twins else ""
    digits = 3 if without > 0.95 else 2
    drops = " ".join(option("--drop", name) for name in names)
    return Finding(
        "leak",
        names,
        f"Is {quote(suspect.name)} known at the moment of prediction? It carries the model: a "
        f"quick check scores ROC AUC {whole:.{digits}f} with it, {without:.{digits}f} without "
        f"it{also}, and {own:.{digits}f} on it alone. If it is known only afterwards, run again "
        f"with {drops}",
    )


def find_entity(sample: Sample, columns: list[Column]) -> Finding | None:
    """A column with many values of a few rows each, named like an id or telling of the label."""
    found = {}
    for column in columns:
        if column.kind not in ("category", "number"):
            continue
        values = sample.frame[column.name].to_numpy()
        codes = signal.by_value(values)
        many = max(20, len(codes) / 200) <= codes.max() < 0.9 * len(np.unique(sample.units))
        if not many or np.any(values % 1 > 0):
            continue
        exact = signal.auc(sample.labels, signal.lifts(codes, sample.labels, sample.parts))
        telling = column.has_levels or signal.acts_as_code(values, sample.labels, sample.parts)
        if named_like_id(column.name) or (
            telling and exact >= 0.7 and codes.max() > len(codes) / 50
        ):
            found[column.name] = exact + named_like_id(column.name)
    if not found:
        return None
    name = max(found, key=lambda name: found[name])
    return Finding(
        "repeated_entity",
        [name],
        f"The same values of {quote(name)} recur in several rows, on both sides of the split. If "
        f"the model must work for new ones, run again with {option('--group', name)}",
    )


def find_time_order(
    sample: Sample, columns: list[Column], alone: dict[str, float]
) -> Finding | None:
    noise = 1 / np.sqrt(len(sample.labels) - np.bincount(sample.labels).max() + 1)
    for column in columns:
        if column.kind != "date" or sample.frame[column.name].nunique() < 3:
            continue
        order = sample.frame[column.name].corr(pd.Series(sample.places), method="spearman")
        if abs(order) > 0.95 or alone[column.name] > 0.53 + noise:
            reason = "The rows are in order of" if abs(order) > 0.95 else "The outcome shifts with"
            return Finding(
                "time_order",
                [column.name],
                f"{reason} {quote(column.name)}, but the split mixes earlier and later rows. If "
                "the model will predict later rows, run again with "
                f"{option('--time', column.name)}",
            )
    return None
