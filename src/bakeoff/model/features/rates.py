"""A category as its class rates or mean amount. Cross-fitted, but for large levels."""

import itertools
from collections.abc import Iterator
from typing import Literal

import numpy as np
import pandas as pd

from bakeoff.cores import spread
from bakeoff.model.features import operations as ops
from bakeoff.model.features import signal
from bakeoff.model.features.operations import Feature, Operation, Typed, Values
from bakeoff.model.features.words import fit_label_words
from bakeoff.table.values.columns import FEW_LEVELS, Column
from bakeoff.task.observations import Observations

_PAIRED, _PAIRED_ROWS = 8, 200_000  # so many columns get rates by pair, up to so many rows
_PAIR_BASE = 1_000_003
_ROWS_PER_LEVEL, _FEW_ROWS = 50, 10  # on average, and in the level itself
_SCREENED_ROWS = 30_000
# With many classes, so many telling columns get a rate for each, as far as these cells allow.
_FULL_COLUMNS, _FULL_CELLS = 8, 40_000_000
_TELLING = 0.55  # ROC AUC alone

Smoothing = float | Literal["auto"]  # the rows of the overall mean that each level is given
CrossFitted = tuple[Operation, list[Feature], Values]


def has_few_levels(column: Column) -> bool:
    return column.has_levels and len(column.levels) <= FEW_LEVELS


def _shrunk(
    codes: np.ndarray, outcome: np.ndarray, parts: np.ndarray, smooth: Smoothing
) -> tuple[np.ndarray, np.ndarray]:
    """Each level's mean, then that of a new one; and each row's by the other parts.

    Micci-Barreca (2001), with the values of scikit-learn's TargetEncoder. That reads the column
    anew for each part, and takes several times as long.
    """
    count, levels = parts.max() + 1, codes.max() + 1
    taught_by = np.vstack([1 - np.eye(count), np.ones(count)])

    def summed(values: np.ndarray | None) -> np.ndarray:
        sums = np.bincount(parts * levels + codes, values, count * levels)
        return np.asarray(taught_by @ sums.reshape(count, levels))

    def mean(sums: np.ndarray) -> np.ndarray:
        return np.asarray(sums.sum(axis=1, keepdims=True) / rows.sum(axis=1, keepdims=True))

    rows, total = summed(None), summed(outcome)
    overall = mean(total)
    with np.errstate(all="ignore"):
        if smooth != "auto":
            prior = np.asarray(smooth)
        else:  # a level's variance over that of all rows
            squares = summed(outcome**2)
            within = (squares / rows - (total / rows) ** 2).clip(0)
            prior = within / (mean(squares) - overall**2)
        means = (total + prior * overall) / (rows + prior)
    means = np.where(np.isfinite(means), means, overall)
    return np.append(means[-1], overall[-1]), means[parts, codes]


def cross_fit(
    typed: Typed,
    sources: list[list[str]],
    wanted: np.ndarray,
    parts: np.ndarray,
    smooth: Smoothing,
    base: int = _PAIR_BASE,
) -> list[tuple[ops.Rates, np.ndarray]]:
    """Per source: its operation, and each row's rates by the rows of the other parts."""
    many = sources and wanted.dtype.kind != "f" and wanted.max() > 1
    outcomes = [wanted == label for label in np.unique(wanted)] if many else [wanted]

    def fitted(columns: list[str]) -> tuple[ops.Rates, np.ndarray]:
        codes, keys = pd.factorize(
            ops.rate_key(typed, columns, base), sort=True, use_na_sentinel=False
        )
        table, block = zip(*(_shrunk(codes, each, parts, smooth) for each in outcomes), strict=True)
        return ops.Rates(columns, base, keys, np.column_stack(table)), np.array(block)

    return spread(fitted, sources, len(parts))


def _screened(known: Observations) -> slice:
    return slice(None, None, len(known) // _SCREENED_ROWS + 1)


def wanting_rates(typed: Typed, columns: list[Column], known: Observations) -> Iterator[Column]:
    """Categories, and numbers that act as codes."""
    some = _screened(known)
    labels, parts = signal.main_classes(known.label[some]), signal.parts_of(known.unit[some])
    for column in columns:
        if column.kind == "number":
            if signal.acts_as_code(typed[column.name][some], labels, parts):
                yield column
        elif column.kind == "category" and len(column.levels) > 2:
            yield column


def _telling(
    typed: Typed, rated: list[Column], known: Observations, parts: np.ndarray
) -> list[str]:
    """The columns that deserve a rate for every class, and not just for the commonest."""
    classes, some = len(np.unique(known.label)), _screened(known)
    if classes <= signal.MAIN_CLASSES:
        return []
    labels, alone = signal.main_classes(known.label[some], classes), {}
    for name in (column.name for column in rated):
        lifts = signal.lifts(signal.by_value(typed[name][some]), labels, parts[some])
        alone[name] = signal.auc(labels, lifts)
    most = int(np.clip(_FULL_CELLS // (len(known) * classes), 1, _FULL_COLUMNS))
    return [n for n in sorted(alone, key=lambda name: -alone[name])[:most] if alone[n] > _TELLING]


def fit_rates(typed: Typed, columns: list[Column], known: Observations) -> Iterator[CrossFitted]:
    """Of single columns and, with two classes or an amount, of each pair of many-valued ones."""
    wanted, parts = signal.wanted(known), signal.parts_of(known.unit)
    rated = {c.name: c for c in columns}
    of_amounts, full = known.amount is not None, _telling(typed, list(rated.values()), known, parts)
    many = [name for name, column in rated.items() if not has_few_levels(column)]
    paired = (of_amounts or wanted.max() < 2) and len(known) <= _PAIRED_ROWS
    pairs = [list(pair) for pair in itertools.combinations(many[:_PAIRED], 2) if paired]
    # A level often all but fixes an amount, as a job title does a salary.
    smooth: Smoothing = "auto" if of_amounts else 10.0
    what = "mean" if of_amounts else "class rate"
    sources = [[name] for name in rated if name not in full] + pairs
    found = cross_fit(typed, sources, wanted, parts, smooth)
    found += cross_fit(typed, [[name] for name in full], known.label, parts, smooth)
    for rates, block in found:
        (first, *others), name = rates.columns, f"{' with '.join(rates.columns)} ({what})"
        feature = Feature(first, name, "rate", others=tuple(others))
        if has_few_levels(rated[first]):
            feature = Feature(first, name, "level_rate", (*rated[first].labels, "(empty)"))
        # Cross-fitting would blur levels whose means are close, and a large level cannot overfit.
        if of_amounts and feature.levels and len(known) >= _ROWS_PER_LEVEL * len(feature.levels):
            sizes = np.bincount(codes := signal.by_value(typed[first]))[codes]
            block = np.where(sizes >= _FEW_ROWS, rates(typed), block)
        yield rates, [feature] * len(block), block
    for name in [name for name in many if rated[name].is_wordy][:_PAIRED]:
        words, block = fit_label_words(rated[name], typed[name], wanted, parts)
        yield words, [Feature(name, f"{name} (words)", "rate")] * len(block), block
