"""How much likelier two rows' cells are if the rows are related (Fellegi and Sunter, 1969).

In each column, a relative's cell is the same, or near in rank, or as any other row's. The shares of
those ways are learned from the table. No label is read.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from bakeoff.cores import spread
from bakeoff.errors import InputError
from bakeoff.table.values import cells
from bakeoff.table.values.columns import Notation, read_column
from bakeoff.table.values.describe import describe_columns, guess_kind
from bakeoff.table.values.numbers import plain_numbers, read_numbers

_BINS = 1_024
_WIDTHS = (1 / 256, 1 / 64, 1 / 16, 1 / 4)  # in shares of the rows, to either side
_PRIOR = (0.3, 0.25, 0.1, 0.1, 0.1, 0.15)  # as any other row's, the same, and within each width
_BLOCK = 16_384


@dataclass(frozen=True, eq=False)
class Binned:
    """One column."""

    name: str
    bins: np.ndarray  # of each row
    ordered: bool  # then the last bin holds the gaps
    ways: np.ndarray

    @cached_property
    def mass(self) -> np.ndarray:
        return np.bincount(self.bins, minlength=self.bins.max() + 1).clip(1) / len(self.bins)

    @cached_property
    def middles(self) -> np.ndarray:
        return np.cumsum(self.mass) - self.mass / 2

    @cached_property
    def _inside(self) -> np.ndarray:
        """By way and bin: the share of all rows that agree with that bin in that way."""
        before, middles = np.append(0, np.cumsum(self.mass)), self.middles
        near = [
            before[middles.searchsorted(middles + width, "right")]
            - before[middles.searchsorted(middles - width)]
            for width in _WIDTHS
        ]
        return np.array([np.ones(len(middles)), self.mass, *(near if self.ordered else [])])

    def _agreement(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """In how many ways, past the first, two bins do not agree."""
        apart = np.abs(self.middles[first] - self.middles[second])
        widths = (0, *_WIDTHS) if self.ordered else (0,)
        return sum((apart > width).view(np.int8) for width in widths)  # type: ignore[return-value]

    @cached_property
    def _weights(self) -> np.ndarray:
        parts = self.ways[:, None] / self._inside
        ratios = np.vstack([np.cumsum(parts[:0:-1], axis=0)[::-1], 0 * parts[:1]]) + parts[0]
        return np.log(ratios).astype(np.float32)

    def weigh(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """The log of the likelihood ratio, for pairs of bins."""
        return self._weights[self._agreement(first, second), first]

    @property
    def is_measured_again(self) -> bool:
        """Whether relatives mostly have nearly, but not quite, the same value."""
        return len(self.mass) > 50 and self.ways[2:5].sum() > 0.5

    def coarsened(self, random: np.random.Generator) -> Iterator[np.ndarray]:
        """Each bin's cell, in several grids."""
        yield np.arange(len(self.mass))
        for count in (64, 16, 4, 2) if self.ordered else ():
            yield (self.middles * count + random.random()).astype(np.int64)

    def taught_by(self, rows: np.ndarray, relatives: np.ndarray) -> Self:
        first, ways = self.bins[rows], self.ways
        agrees = np.arange(len(ways))[:, None] > self._agreement(first, self.bins[relatives])
        agrees[0] = True
        for _ in range(8):
            parts = ways[:, None] * agrees / self._inside[:, first]
            ways = 0.94 * (parts / parts.sum(axis=0)).mean(axis=1) + 0.06 * _prior(self.ordered)
        return replace(self, ways=ways)


def _prior(ordered: bool) -> np.ndarray:
    return np.array(_PRIOR if ordered else (_PRIOR[0], 1 - _PRIOR[0]))


def _numbers(column: pd.Series, notation: Notation) -> np.ndarray | None:
    if column.dtype.kind in "iuf":
        return read_numbers(column)
    if cells.is_text(column) and (plain := plain_numbers(column)) is not None:
        return plain
    if (kind := guess_kind(cells.spaced(column, 500))) not in ("number", "date"):
        return None
    try:
        (described,) = describe_columns(column.to_frame(), {}, notation, {str(column.name): kind})
    except InputError:  # the audit says so if the column is used
        return None
    return np.asarray(read_column(column, described), float)


def _by_size(values: np.ndarray) -> np.ndarray:
    """Bins of equal shares, and a last one for the gaps. One sort is quicker than a search each."""
    rows = np.flatnonzero(~np.isnan(values))
    rows = rows[np.argsort(values[rows])]
    filled = values[rows]
    starts = np.flatnonzero(filled != np.append(np.nan, filled[:-1]))
    if len(starts) > _BINS:
        starts = np.unique(filled.searchsorted(filled[np.arange(_BINS) * len(filled) // _BINS]))
    bins = np.full(len(values), len(starts), dtype=np.int16)
    bins[rows] = np.repeat(
        np.arange(len(starts), dtype=np.int16), np.diff(starts, append=len(rows))
    )
    return bins


def binned(column: pd.Series, notation: Notation) -> Binned | None:
    """None for a column that cannot tell: a constant, or a code that no two rows share."""
    if (values := _numbers(column, notation)) is not None:
        bins = _by_size(values)
    else:
        codes, keys = cells.keyed(column)
        if len(keys) == len(codes):
            return None
        bins = np.argsort(np.argsort(-np.bincount(codes), kind="stable"))[codes]
        bins = np.where(bins < _BINS, bins, _BINS + bins % _BINS)
    ordered = values is not None
    found = Binned(str(column.name), bins.astype(np.int16), ordered, _prior(ordered))
    return found if found.mass.max() < 0.995 else None


def unrestated(columns: Sequence[Binned]) -> list[Binned]:
    """Without those that rank the rows as an earlier one does, and so count its evidence twice."""
    ordered = [column for column in columns if column.ordered]
    if len(ordered) < 2:
        return list(columns)
    ranks = np.array([c.middles[c.bins[:: len(c.bins) // 2_000 + 1]] for c in ordered])
    with np.errstate(all="ignore"):
        again = (np.tril(np.abs(np.corrcoef(ranks)), -1) > 0.995).any(axis=1)
    restated = [column for column, found in zip(ordered, again, strict=True) if found]
    return [column for column in columns if column not in restated]


def weigh_pairs(columns: Sequence[Binned], first: np.ndarray, second: np.ndarray) -> np.ndarray:
    total = np.zeros(len(first), dtype=np.float32)
    for column in columns:
        total += column.weigh(column.bins[first], column.bins[second])
    return total


def nearest(
    columns: Sequence[Binned], rows: np.ndarray, most: int
) -> tuple[np.ndarray, np.ndarray]:
    """For each of a few rows, the likeliest relatives in the whole table, and their weights."""
    weights = np.vstack(
        [c.weigh(c.bins[rows][None], np.arange(len(c.mass))[:, None]) for c in columns]
    )
    starts = np.cumsum([0, *(len(column.mass) for column in columns[:-1])])

    def likelier(at: int, least: np.ndarray | None) -> tuple[np.ndarray, ...]:
        places = np.column_stack([c.bins[at : at + _BLOCK] for c in columns]) + starts
        ends = np.arange(len(places) + 1) * len(columns)
        holds = (np.ones(places.size, np.float32), places.ravel(), ends)
        block = sparse.csr_array(holds, shape=(len(places), len(weights))) @ weights
        own = (rows >= at) & (rows < at + _BLOCK)
        block[rows[own] - at, own] = -np.inf
        if least is not None:
            other, row = np.divmod(np.flatnonzero(block > least), len(rows))
        else:
            best = np.argpartition(np.ascontiguousarray(block.T), -most)[:, -most:]
            other, row = best.ravel(), np.repeat(np.arange(len(rows)), most)
        return row.astype(np.int16), other + at, block[other, row]  # for a radix sort

    first, size = likelier(0, None), len(columns[0].bins)
    least = first[2].reshape(-1, most).min(axis=1)
    found = [first, *spread(lambda at: likelier(at, least), range(_BLOCK, size, _BLOCK), size)]
    row, other, weight = map(np.concatenate, zip(*found, strict=True))
    by_row = np.split(np.argsort(row, kind="stable"), np.cumsum(np.bincount(row))[:-1])
    kept = np.array(
        spread(lambda own: own[np.argsort(-weight[own], kind="stable")[:most]], by_row, size)
    )
    return other[kept], weight[kept]
