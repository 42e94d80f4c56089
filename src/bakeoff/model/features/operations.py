"""What a stored model does to typed columns. Each operation carries all of its own constants.

Stored models rely on these: change what one computes, and every model that holds it changes. Add
a new operation instead.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field
from sklearn.feature_extraction.text import CountVectorizer

from bakeoff.bundle import Array
from bakeoff.table.values.dates import as_moments

Typed = Mapping[str, Any]  # by column: floats, or a Series of free text
Values = Sequence[np.ndarray] | np.ndarray  # one array per feature

# ready: encoded as the recipe states.   level: a category's number.
# rate: a class's share among like rows.  level_rate: the same, where `level` says as much.
Role = Literal["ready", "number", "level", "level_rate", "rate"]


@dataclass(frozen=True)
class Feature:
    source: str
    name: str
    role: Role
    levels: tuple[str, ...] = ()


def _places(keys: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Each value's place among sorted keys, or -1. A gap is a key like any other."""
    at = np.searchsorted(keys, values).clip(max=len(keys) - 1)
    found = keys[at]
    return np.where((found == values) | (np.isnan(found) & np.isnan(values)), at, -1)


@dataclass(frozen=True, eq=False)
class Number:
    column: str
    op: Literal["number"] = "number"

    def __call__(self, typed: Typed) -> Values:
        return [typed[self.column]]


@dataclass(frozen=True, eq=False)
class Scale:
    column: str
    centre: float = 0
    spread: float = 1
    times: float = 1
    plus: float = 0
    op: Literal["scale"] = "scale"

    def __call__(self, typed: Typed) -> Values:
        return [(typed[self.column] - self.centre) / self.spread * self.times + self.plus]


@dataclass(frozen=True, eq=False)
class OneHot:
    column: str
    values: Array
    op: Literal["one_hot"] = "one_hot"

    def __call__(self, typed: Typed) -> Values:
        return np.arange(len(self.values))[:, None] == _places(self.values, typed[self.column])


@dataclass(frozen=True, eq=False)
class Bins:
    column: str
    edges: Array  # between the bins
    op: Literal["bins"] = "bins"

    def __call__(self, typed: Typed) -> Values:
        found = np.searchsorted(self.edges, typed[self.column], side="right")
        return np.arange(len(self.edges) + 1)[:, None] == found


@dataclass(frozen=True, eq=False)
class Lookup:
    """A number per level. The last one serves gaps and unseen levels."""

    column: str
    table: Array
    op: Literal["lookup"] = "lookup"

    def __call__(self, typed: Typed) -> Values:
        codes = typed[self.column]
        return [self.table[np.where(codes >= 0, codes, -1).astype(int)]]


@dataclass(frozen=True, eq=False)
class DateParts:
    column: str
    parts: list[Literal["month", "day_of_week", "hour"]]
    op: Literal["date_parts"] = "date_parts"

    def __call__(self, typed: Typed) -> Values:
        moments = as_moments(typed[self.column])
        return [getattr(moments, part).to_numpy() for part in self.parts]


@dataclass(frozen=True, eq=False)
class Length:
    column: str
    op: Literal["log_length"] = "log_length"

    def __call__(self, typed: Typed) -> Values:
        return [np.log1p(typed[self.column].str.len().to_numpy(dtype=float))]


@dataclass(frozen=True, eq=False)
class Rates:
    """Class rates by a column's value, or by a pair of values. The last row serves new ones."""

    columns: list[str]
    base: int  # a pair's key is the first value times this, plus the second
    keys: Array
    rates: Array
    op: Literal["rates"] = "rates"

    def __call__(self, typed: Typed) -> Values:
        return self.rates[_places(self.keys, rate_key(typed, self.columns, self.base))].T


def rate_key(typed: Typed, columns: list[str], base: int) -> np.ndarray:
    first, *others = (typed[name] for name in columns)
    return first * base + others[0] if others else first


@dataclass(frozen=True, eq=False)
class Words:
    """A linear model on TF-IDF, with logarithmic counts and rows of length 1."""

    column: str
    longest: int  # characters read per cell
    ending: str  # added to every cell
    pattern: str  # of a word, in lower case
    words: list[str]
    idf: Array
    slopes: Array  # words by outputs
    intercepts: Array
    op: Literal["words"] = "words"

    @cached_property
    def _counter(self) -> CountVectorizer:
        counter = CountVectorizer(token_pattern=self.pattern, vocabulary=self.words, dtype=float)
        return counter.fit([])

    def __call__(self, typed: Typed) -> Values:
        positions, different = pd.factorize(typed[self.column])
        weights = self._counter.transform([t[: self.longest] + self.ending for t in different])
        weights.data = (np.log(weights.data) + 1) * self.idf[weights.indices]
        rows = np.repeat(np.arange(len(different)), np.diff(weights.indptr))
        weights.data /= np.sqrt(np.bincount(rows, weights.data**2))[rows]
        return (weights @ self.slopes + self.intercepts)[positions].T


Operation = Annotated[
    Number | Scale | OneHot | Bins | Lookup | DateParts | Length | Rates | Words,
    Field(discriminator="op"),
]


@dataclass(frozen=True, eq=False)
class Features:
    """From typed columns to the one matrix of numbers that every estimator starts from."""

    fills: dict[str, float]  # for the gaps of these columns, before any operation
    operations: list[Operation]
    outputs: list[Feature]

    def transform(self, typed: Typed | pd.DataFrame) -> np.ndarray:
        columns = filled(typed, self.fills)
        return as_matrix([operation(columns) for operation in self.operations])


def filled(typed: Typed | pd.DataFrame, fills: dict[str, float]) -> dict[str, Any]:
    columns = {
        name: values if values.dtype.kind == "O" else np.asarray(values)
        for name, values in typed.items()
    }
    return columns | {n: np.where(np.isnan(columns[n]), x, columns[n]) for n, x in fills.items()}


def as_matrix(blocks: list[Values]) -> np.ndarray:
    return np.array([values for block in blocks for values in block], dtype=float).T
