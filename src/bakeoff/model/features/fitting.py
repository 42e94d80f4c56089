"""Fit the features: the recipe's steps in their order, then sensible ones for the columns left."""

import itertools
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.model_selection import PredefinedSplit
from sklearn.preprocessing import TargetEncoder

from bakeoff.model.features import operations as ops
from bakeoff.model.features import signal
from bakeoff.model.features.operations import Feature, Features, Operation, Typed, Values
from bakeoff.model.features.steps import fit_fill, fit_step, keeps_gaps
from bakeoff.model.features.words import fit_words
from bakeoff.recipe import Preprocess
from bakeoff.table.names import match_columns
from bakeoff.table.values.columns import Column
from bakeoff.task.observations import Observations

FEW_LEVELS = 42
_PAIRED, _PAIRED_ROWS = 8, 200_000  # so many columns get rates by pair, up to so many rows
_PAIR_BASE = 1_000_003
_ROWS_PER_LEVEL = 50
_SCREENED_ROWS = 30_000

Fitted = tuple[Operation, list[Feature]]
CrossFitted = tuple[Operation, list[Feature], Values]


def fit_features(
    frame: pd.DataFrame, known: Observations, columns: list[Column], recipe: Preprocess
) -> tuple[Features, np.ndarray]:
    """Also gives these rows' matrix, in which all that learns from labels is cross-fitted."""
    if known.weight is not None:
        rows = np.asarray(known.repeats())
        repeated = replace(known.take(rows), weight=None)
        found, matrix = fit_features(frame.iloc[rows], repeated, columns, recipe)
        return found, matrix[np.unique(rows, return_index=True)[1]]
    labels, parts = signal.main_classes(known.label), signal.parts_of(known.unit)
    wanted = labels if known.amount is None else signal.tamed(known.amount)
    by_name = {column.name: column for column in columns}
    steps = [
        (s, by_name[n]) for s in recipe.steps for n in match_columns(s.columns, by_name).values()
    ]
    stated = {column.name for _, column in steps}
    rest = [column for column in columns if column.name not in stated]
    needy = [column for step, column in steps if not keeps_gaps(step, column)]
    fills = {
        column.name: fit_fill(frame[column.name].to_numpy(), column, recipe.impute or "median")
        for column in (columns if recipe.impute else needy)
        if column.kind != "text"
    }
    typed = ops.filled(frame, fills)
    plain = [fit_step(step, column, typed[column.name]) for step, column in steps]
    plain += [each for column in rest for each in _plain(column, typed[column.name])]
    fitted: list[CrossFitted] = [(op, features, op(typed)) for op, features in plain]
    fitted += _rates(
        typed, [c for c in rest if _wants_rates(typed, c, labels, parts)], wanted, parts
    )
    for name in (column.name for column in rest if column.kind == "text"):
        words, scores = fit_words(typed[name], wanted, parts)
        fitted.append((words, [Feature(name, f"{name} (words)", "rate")] * len(scores.T), scores.T))
    operations, features, blocks = zip(*fitted, strict=True)
    outputs = list(itertools.chain.from_iterable(features))
    return Features(fills, list(operations), outputs), ops.as_matrix(list(blocks))


def _has_few_levels(column: Column) -> bool:
    return column.has_levels and len(column.levels) <= FEW_LEVELS


def _plain(column: Column, values: np.ndarray) -> Iterator[Fitted]:
    """The features of one column that need no labels."""
    name, levels = column.name, len(column.levels)

    def numbers(*suffixes: str) -> list[Feature]:
        return [Feature(name, f"{name} ({suffix})", "number") for suffix in suffixes]

    if column.kind == "text":
        yield ops.Length(name), numbers("length")
    elif _has_few_levels(column):
        feature = Feature(name, name, "level", (*column.labels, "(empty)"))
        yield ops.Lookup(name, np.arange(levels + 1.0)), [feature]
    elif column.has_levels:
        counts = np.bincount(values[values >= 0].astype(int), minlength=levels + 1)
        yield ops.Lookup(name, np.log(counts.clip(1))), numbers("rows")
    else:
        yield ops.Number(name), [Feature(name, name, "number")]
    if column.kind == "date":
        yield ops.DateParts(name, ["month", "day_of_week"]), numbers("month", "weekday")
        if (np.nan_to_num(values) % 1).any():
            yield ops.DateParts(name, ["hour"]), numbers("hour")


def _wants_rates(typed: Typed, column: Column, labels: np.ndarray, parts: np.ndarray) -> bool:
    if column.kind not in ("category", "number"):
        return False
    if column.kind == "category":
        return len(column.levels) > 2
    some = slice(None, None, len(labels) // _SCREENED_ROWS + 1)
    values = typed[column.name][some]
    return signal.acts_as_code(values, signal.main_classes(labels[some]), parts[some])


def rates_of(encoder: TargetEncoder, sources: list[list[str]], base: int) -> list[ops.Rates]:
    """What a fitted encoder does to each of its columns."""
    means = np.atleast_1d(encoder.target_mean_)
    rates = []
    for at, (columns, keys) in enumerate(zip(sources, encoder.categories_, strict=True)):
        known = np.column_stack(encoder.encodings_[at * len(means) : (at + 1) * len(means)])
        rates.append(ops.Rates(columns, base, keys, np.vstack([known, means])))
    return rates


def _rates(
    typed: Typed, rated: list[Column], labels: np.ndarray, parts: np.ndarray
) -> Iterator[CrossFitted]:
    """Of each rated column and, with two classes or an amount, of each pair of many-valued ones."""
    if not rated:
        return
    many = [column.name for column in rated if not _has_few_levels(column)][:_PAIRED]
    two = labels.dtype.kind == "f" or labels.max() < 2
    what = "mean" if labels.dtype.kind == "f" else "class rate"
    pairs = list(itertools.combinations(many, 2)) if two and len(labels) <= _PAIRED_ROWS else []
    sources = [[column.name] for column in rated] + [list(pair) for pair in pairs]
    features = [_rate_feature(column, what) for column in rated]
    features += [Feature(a, f"{a} with {b} ({what})", "rate") for a, b in pairs]
    kind = "continuous" if two else "multiclass"
    # A level often all but fixes an amount, as a job title does a salary.
    smooth = "auto" if what == "mean" else 10.0
    encoder = TargetEncoder(target_type=kind, smooth=smooth, cv=PredefinedSplit(parts))
    keys = np.column_stack([ops.rate_key(typed, columns, _PAIR_BASE) for columns in sources])
    blocks = np.split(np.asarray(encoder.fit_transform(keys, labels)).T, len(sources))
    operations = rates_of(encoder, sources, _PAIR_BASE)
    for operation, feature, block in zip(operations, features, blocks, strict=True):
        # Cross-fitting would blur levels whose means are close, and a large level cannot overfit.
        large = feature.levels and len(labels) >= _ROWS_PER_LEVEL * len(feature.levels)
        block = np.array(operation(typed)) if large and what == "mean" else block
        yield operation, [feature] * len(block), block


def _rate_feature(column: Column, what: str) -> Feature:
    name = f"{column.name} ({what})"
    if _has_few_levels(column):
        return Feature(column.name, name, "level_rate", (*column.labels, "(empty)"))
    return Feature(column.name, name, "rate")
