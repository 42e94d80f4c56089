"""Fit the features: the recipe's steps in their order, then sensible ones for the columns left."""

import itertools
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from bakeoff.model.features import operations as ops
from bakeoff.model.features import signal
from bakeoff.model.features.encodings import OWN_LEVELS
from bakeoff.model.features.gaps import fit_middles, has_few_gaps
from bakeoff.model.features.generated import with_generated, with_sifted
from bakeoff.model.features.nearby import with_nearby
from bakeoff.model.features.operations import Feature, Features, Operation
from bakeoff.model.features.rates import CrossFitted, fit_rates, has_few_levels, wanting_rates
from bakeoff.model.features.steps import fit_fill, fit_step, keeps_gaps
from bakeoff.model.features.words import fit_words
from bakeoff.recipe import Preprocess
from bakeoff.table.names import match_columns
from bakeoff.table.values.columns import Column
from bakeoff.task.observations import Observations

_EVERY_CLASS_CELLS = 5_000_000  # rows times classes, up to which words are read for each class

Fitted = tuple[Operation, list[Feature]]

# By role, what adds the features that only some encodings take.
EXTRAS = {"generated": with_generated, "sifted": with_sifted, "nearby": with_nearby}


def fit_features(
    frame: pd.DataFrame, known: Observations, columns: list[Column], recipe: Preprocess
) -> tuple[Features, np.ndarray]:
    """Also gives these rows' matrix, in which all that learns from labels is cross-fitted."""
    if known.weight is not None:
        rows = np.asarray(known.repeats())
        repeated = replace(known.take(rows), weight=None)
        found, matrix = fit_features(frame.iloc[rows], repeated, columns, recipe)
        return found, matrix[np.unique(rows, return_index=True)[1]]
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
    rated = list(wanting_rates(typed, [column for column in rest if not column.monotone], known))
    settled = {*fills, *(column.name for column in rated)}
    fills |= fit_middles(typed, [column for column in rest if column.name not in settled])
    typed = ops.filled(typed, fills)
    plain = [fit_step(step, column, typed[column.name]) for step, column in steps]
    plain += [each for column in rest for each in _plain(column, typed[column.name])]
    fitted: list[CrossFitted] = [
        (op, [replace(f, monotone=by_name[f.source].monotone) for f in features], op(typed))
        for op, features in plain
    ]
    fitted += fit_rates(typed, rated, known)
    classes = max(_EVERY_CLASS_CELLS // len(known), signal.MAIN_CLASSES)
    for name in (column.name for column in rest if column.kind == "text"):
        words, scores = fit_words(
            typed[name], signal.wanted(known, classes), signal.parts_of(known.unit)
        )
        fitted.append((words, [Feature(name, f"{name} (words)", "rate")] * len(scores.T), scores.T))
    operations, features, blocks = zip(*fitted, strict=True)
    outputs = list(itertools.chain.from_iterable(features))
    return Features(fills, list(operations), outputs), ops.as_matrix(list(blocks))


def _plain(column: Column, values: np.ndarray) -> Iterator[Fitted]:
    """The features of one column that need no labels."""
    name, levels = column.name, len(column.levels)

    def numbers(*suffixes: str) -> list[Feature]:
        return [Feature(name, f"{name} ({suffix})", "number") for suffix in suffixes]

    if column.monotone:  # any other feature of it could undo the constraint
        yield ops.Number(name), [Feature(name, name, "number")]
        return
    if column.kind == "text":
        yield ops.Length(name), numbers("length")
    elif has_few_levels(column):
        feature = Feature(name, name, "level", (*column.labels, "(empty)"))
        places = np.arange(levels + 1.0)
        # Boosters take two levels as a number, and would put a gap or a new one with the second.
        if 0 < levels < OWN_LEVELS and has_few_gaps(values):
            places[-1] = np.sum(values == 1) > np.sum(values == 0)
        yield ops.Lookup(name, places), [feature]
    elif column.has_levels:
        counts = np.bincount(values[values >= 0].astype(int), minlength=levels + 1)
        yield ops.Lookup(name, np.log(counts.clip(1))), numbers("rows")
        yield ops.Lookup(name, np.arange(levels + 1.0)), [Feature(name, name, "code")]
    else:
        yield ops.Number(name), [Feature(name, name, "number")]
    if column.kind == "date":
        yield ops.DateParts(name, ["month", "day_of_week"]), numbers("month", "weekday")
        if (np.nan_to_num(values) % 1).any():
            yield ops.DateParts(name, ["hour"]), numbers("hour")
