"""The encoders and imputers that a recipe states, fitted by scikit-learn."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn import preprocessing
from sklearn.impute import SimpleImputer

from bakeoff.errors import InputError, quote
from bakeoff.model.features.operations import (
    Bins,
    Feature,
    Lookup,
    Number,
    OneHot,
    Operation,
    Scale,
)
from bakeoff.recipe import Preprocess, Step
from bakeoff.table.names import match_columns
from bakeoff.table.values import cells
from bakeoff.table.values.columns import Column


def check_steps(recipe: Preprocess, columns: list[Column]) -> None:
    by_name = {column.name: column for column in columns}
    for step in recipe.steps:
        for name in match_columns(step.columns, by_name).values():
            column = by_name[name]
            by_level = step.encode in ("one_hot", "ordinal")
            if column.kind == "text" or (column.kind == "category" and not by_level):
                raise InputError(
                    f"{quote(name)} is {column.kind}, which {step.encode} cannot encode. "
                    "Choose another step, or set its type in columns.types."
                )
            if step.encode == "one_hot" and len(column.levels) > 5_000:
                raise InputError(f"{quote(name)} has too many values for one_hot. Remove the step.")
            if left := [
                x for x, at in zip(column.labels, _ranks(step, column), strict=True) if at < 0
            ]:
                raise InputError(
                    f"The order given for {quote(name)} lacks {quote(left[0])}. Add it."
                )


def _ranks(step: Step, column: Column) -> np.ndarray:
    """Each level's place in the step's order."""
    if step.order is None:
        return np.arange(len(column.levels))
    labels, ranks = pd.Series(column.labels, dtype="str"), np.full(len(column.levels), -1)
    for at, label in enumerate(step.order):
        ranks[cells.holds(labels, [label])] = at
    return ranks


def fit_fill(values: np.ndarray, column: Column, strategy: str) -> float:
    if column.has_levels and strategy != "constant":
        strategy = "most_frequent"
    fill = -1 if column.has_levels else 0
    imputer = SimpleImputer(strategy=strategy, fill_value=fill, keep_empty_features=True)
    return float(imputer.fit(values[:, None]).statistics_[0])


def keeps_gaps(step: Step, column: Column) -> bool:
    """To an encoder of levels, a gap is one more level."""
    return column.has_levels and step.encode in ("one_hot", "ordinal")


def operation_of(name: str, encoder: Any) -> Operation:
    """What a fitted encoder of scikit-learn's does."""
    match encoder:
        case preprocessing.OneHotEncoder():
            return OneHot(name, encoder.categories_[0])
        case preprocessing.KBinsDiscretizer():
            return Bins(name, encoder.bin_edges_[0][1:-1])
        case preprocessing.StandardScaler():
            return Scale(name, centre=float(encoder.mean_[0]), spread=float(encoder.scale_[0]))
        case preprocessing.MinMaxScaler():
            return Scale(name, times=float(encoder.scale_[0]), plus=float(encoder.min_[0]))
    return Number(name)


def fit_step(step: Step, column: Column, values: np.ndarray) -> tuple[Operation, list[Feature]]:
    name, table, encoder = column.name, values[:, None], None
    labels = [name]
    match step.encode:
        case "ordinal" if column.has_levels:
            order = np.argsort(_ranks(step, column), kind="stable")
            return Lookup(name, np.append(np.argsort(order), -1.0)), [Feature(name, name, "ready")]
        case "one_hot":
            encoder = preprocessing.OneHotEncoder().fit(table)
            labels = [f"{name} = {column.show(value)}" for value in encoder.categories_[0]]
        case "uniform_bins" | "quantile_bins":
            strategy = step.encode.removesuffix("_bins")
            binner = preprocessing.KBinsDiscretizer(step.bins, strategy=strategy, subsample=None)
            encoder = binner.fit(table)
            labels = [f"{name} from {column.show(edge)}" for edge in encoder.bin_edges_[0][:-1]]
        case "standard":
            encoder = preprocessing.StandardScaler().fit(table)
        case "min_max":
            encoder = preprocessing.MinMaxScaler().fit(table)
    return operation_of(name, encoder), [Feature(name, label, "ready") for label in labels]
