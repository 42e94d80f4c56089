"""A category as its class rates or mean amount. Cross-fitted, but for large levels."""

import itertools
from collections.abc import Iterator

import numpy as np
from sklearn.model_selection import PredefinedSplit
from sklearn.preprocessing import TargetEncoder

from bakeoff.cores import is_worth_spreading, spread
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

CrossFitted = tuple[Operation, list[Feature], Values]


def has_few_levels(column: Column) -> bool:
    return column.has_levels and len(column.levels) <= FEW_LEVELS


def rates_of(encoder: TargetEncoder, sources: list[list[str]], base: int) -> list[ops.Rates]:
    """What a fitted encoder does to each of its columns."""
    means = np.atleast_1d(encoder.target_mean_)
    rates = []
    for at, (columns, keys) in enumerate(zip(sources, encoder.categories_, strict=True)):
        known = np.column_stack(encoder.encodings_[at * len(means) : (at + 1) * len(means)])
        rates.append(ops.Rates(columns, base, keys, np.vstack([known, means])))
    return rates


def cross_fit(
    typed: Typed,
    sources: list[list[str]],
    wanted: np.ndarray,
    parts: np.ndarray,
    smooth: float | str,
    base: int = _PAIR_BASE,
) -> list[tuple[ops.Rates, np.ndarray]]:
    """Per source: its operation, and each row's rates by the rows of the other parts."""
    if not sources:
        return []
    kind = "continuous" if wanted.dtype.kind == "f" or wanted.max() < 2 else "multiclass"

    def fitted(some: list[list[str]]) -> list[tuple[ops.Rates, np.ndarray]]:
        encoder = TargetEncoder(target_type=kind, smooth=smooth, cv=PredefinedSplit(parts))
        keys = np.column_stack([ops.rate_key(typed, columns, base) for columns in some])
        blocks = np.split(np.asarray(encoder.fit_transform(keys, wanted)).T, len(some))
        return list(zip(rates_of(encoder, some, base), blocks, strict=True))

    batches = [[each] for each in sources] if is_worth_spreading(len(parts)) else [sources]
    return [each for batch in spread(fitted, batches, len(parts)) for each in batch]


def _screened(known: Observations) -> slice:
    return slice(None, None, len(known) // _SCREENED_ROWS + 1)


def _wants_rates(typed: Typed, column: Column, known: Observations, parts: np.ndarray) -> bool:
    if column.kind != "number":
        return column.kind == "category" and len(column.levels) > 2
    some = _screened(known)
    labels = signal.main_classes(known.label[some])
    return signal.acts_as_code(typed[column.name][some], labels, parts[some])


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
    rated = {c.name: c for c in columns if _wants_rates(typed, c, known, parts)}
    of_amounts, full = known.amount is not None, _telling(typed, list(rated.values()), known, parts)
    many = [name for name, column in rated.items() if not has_few_levels(column)]
    paired = (of_amounts or wanted.max() < 2) and len(known) <= _PAIRED_ROWS
    pairs = [list(pair) for pair in itertools.combinations(many[:_PAIRED], 2) if paired]
    # A level often all but fixes an amount, as a job title does a salary.
    what, smooth = ("mean", "auto") if of_amounts else ("class rate", 10.0)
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
