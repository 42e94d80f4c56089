"""What a stored model does to typed columns. Each operation carries all of its own constants.

Stored models rely on these: change what one computes, and every model that holds it changes. Add
a new operation instead.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from bakeoff.bundle import Array
from bakeoff.cores import spread
from bakeoff.model.features.space import Cloud, Space
from bakeoff.model.features.terms import Terms, weighed
from bakeoff.table.values.columns import Column
from bakeoff.table.values.dates import as_moments

_CELLS_AT_ONCE = 1_000_000
_ROWS_AT_ONCE = 2_000  # at least, or a wide table's time goes into calling its operations

Typed = Mapping[str, Any]  # by column: floats, or a Series of free text
Values = Sequence[np.ndarray] | np.ndarray  # one array per feature

# ready: encoded as the recipe states.   level: a category's number.
# rate: a class's share among like rows.  level_rate: the same, where `level` says as much.
# code: a large category's number.       generated: made of several columns, for some trees alone.
# sifted: the best few generated ones.   nearby: from the outcomes of the nearest rows.
Role = Literal[
    "ready", "number", "level", "level_rate", "rate", "code", "generated", "sifted", "nearby"
]


@dataclass(frozen=True)
class Feature:
    source: str
    name: str
    role: Role
    levels: tuple[str, ...] = ()
    others: tuple[str, ...] = ()  # the further columns that it is made of
    monotone: int = 0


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
    """Class rates by a column's value, or by several. The last row serves new ones."""

    columns: list[str]
    base: int  # a pair's key is the first value times this, plus the second
    keys: Array
    rates: Array
    op: Literal["rates"] = "rates"

    def __call__(self, typed: Typed) -> Values:
        return self.rates[_places(self.keys, rate_key(typed, self.columns, self.base))].T


def rate_key(typed: Typed, columns: list[str], base: int) -> np.ndarray:
    return reduce(lambda key, more: key * base + more, (typed[name] for name in columns))


@dataclass(frozen=True, eq=False)
class Groups:
    """A group's size and its means of some numbers, then how far the row is from those means."""

    table: Rates
    columns: list[str]
    op: Literal["groups"] = "groups"

    def __call__(self, typed: Typed) -> Values:
        size, *means = self.table(typed)
        return [size, *means, *(typed[n] - m for n, m in zip(self.columns, means, strict=True))]


@dataclass(frozen=True, eq=False)
class Pairs:
    """For x on the left and y on the right: x / (y + b), x * y, or a * x + b * y."""

    left: list[str]
    right: list[str]
    kinds: Array
    a: Array
    b: Array
    largest: float = 1e30  # scikit-learn's trees work in single precision
    op: Literal["pairs"] = "pairs"

    def __call__(self, typed: Typed) -> Values:
        x, y = (np.array([typed[name] for name in side]) for side in (self.left, self.right))
        over, times, plus = (self.kinds == kind for kind in "/*+")
        with np.errstate(all="ignore"):
            x[over] /= y[over] + self.b[over, None]
            x[times] *= y[times]
            x[plus] = self.a[plus, None] * x[plus] + self.b[plus, None] * y[plus]
        return x.clip(-self.largest, self.largest, out=x)


@dataclass(frozen=True, eq=False)
class Words:
    """A linear model on the TF-IDF of words, and of pairs of them."""

    column: str
    longest: int  # characters read per cell
    ending: str  # added to every cell
    pattern: str  # of a word, in lower case
    words: list[str]
    idf: Array
    slopes: Array  # terms by outputs
    intercepts: Array
    pairs: Array | None = None  # as `Terms` numbers them
    op: Literal["words"] = "words"

    @cached_property
    def _terms(self) -> Terms:
        pairs = pd.Index([] if self.pairs is None else self.pairs, dtype="int64")
        return Terms(self.pattern, pd.Index(self.words, dtype=object), pairs)

    def __call__(self, typed: Typed) -> Values:
        positions, different = pd.factorize(typed[self.column])
        texts = [text[: self.longest] + self.ending for text in different]
        weights = weighed(self._terms.counts(texts), self.idf)
        return (weights @ self.slopes + self.intercepts)[positions].T


@dataclass(frozen=True, eq=False)
class LabelWords:
    """Scores by level, and for a new label by its words. The last row serves gaps."""

    column: str
    table: Array
    of_new: Words
    op: Literal["label_words"] = "label_words"

    def __call__(self, typed: Typed) -> Values:
        codes, cells = typed[self.column], self.of_new.column
        found, new = self.table[np.where(codes >= 0, codes, -1).astype(int)].T, codes < 0
        if new.any() and cells in typed:
            found[:, new] = self.of_new({cells: typed[cells][new]})
        return found


@dataclass(frozen=True, eq=False)
class Nearby:
    """The mean outcomes of so many nearest rows, a mean by their nearness, and two distances."""

    space: Space
    cloud: Cloud
    counts: list[int]
    op: Literal["nearby"] = "nearby"

    def __call__(self, typed: Typed) -> Values:
        return self.at(self.space(typed))

    def at(self, points: np.ndarray) -> np.ndarray:
        apart, rows = self.cloud.nearest(points, min(self.counts[-1], len(self.cloud.points)))
        means = [self.cloud.mean(rows[:, :count], np.ones(1)) for count in self.counts]
        means.append(self.cloud.mean(rows, (apart + apart[:, -1:] / 20 + 1e-6) ** -2))
        return np.hstack([*means, apart[:, [0, -1]]]).T


Operation = Annotated[
    Number
    | Scale
    | OneHot
    | Bins
    | Lookup
    | DateParts
    | Length
    | Rates
    | Groups
    | Pairs
    | Words
    | LabelWords
    | Nearby,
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
        rows = len(next(iter(columns.values())))
        return as_matrix(spread(lambda operation: operation(columns), self.operations, rows))

    def extended(
        self, matrix: np.ndarray, made: Sequence[tuple[Operation, list[Feature], Values]]
    ) -> tuple["Features", np.ndarray]:
        """The new features come last, so that any encoding of the others still holds."""
        operations = [*self.operations, *(operation for operation, _, _ in made)]
        outputs = [*self.outputs, *(feature for _, named, _ in made for feature in named)]
        whole = as_matrix([matrix.T, *(block for _, _, block in made)])
        return Features(self.fills, operations, outputs), whole


def combinable(features: Features, columns: list[Column]) -> dict[str, Column]:
    """By name, the columns that neither the recipe nor a constraint has a claim on."""
    stated = {feature.source for feature in features.outputs if feature.role == "ready"}
    return {c.name: c for c in columns if not (c.kind == "text" or c.monotone or c.name in stated)}


def in_parts(typed: Typed | pd.DataFrame, features: Features) -> Iterator[Typed]:
    """So many rows at a time that their matrix stays small, however many there are."""
    columns = filled(typed, {})
    rows = len(next(iter(columns.values())))
    size = max(_CELLS_AT_ONCE // len(features.outputs) + 1, _ROWS_AT_ONCE)
    for start in range(0, rows, size):
        yield (
            {name: values[start : start + size] for name, values in columns.items()}
            if rows > size
            else columns
        )


def filled(typed: Typed | pd.DataFrame, fills: dict[str, float]) -> dict[str, Any]:
    columns = {
        name: values if values.dtype.kind == "O" else np.asarray(values)
        for name, values in typed.items()
    }
    for name, fill in fills.items():
        if (gaps := np.isnan(columns[name])).any():
            columns[name] = np.where(gaps, fill, columns[name])
    return columns


def as_matrix(blocks: list[Values]) -> np.ndarray:
    features = [values for block in blocks for values in block]
    matrix = np.empty((len(features), len(features[0])))
    spread(lambda at: np.copyto(matrix[at], features[at]), range(len(matrix)), matrix.shape[1])
    return matrix.T
