"""Find related rows, with or without an id: one customer's visits, snapshots, near-copies.

Among unrelated rows, the k-th likeliest relative of a row is only a little likelier than the next,
however the columns hang together. Relatives stand apart from all other rows by a gap. A few rows
are searched for such gaps, and what they show then links the whole table.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from bakeoff.audit.closeness import Binned, binned, nearest, unrestated, weigh_pairs
from bakeoff.audit.ids import names_an_entity
from bakeoff.cores import spread
from bakeoff.table.values import cells
from bakeoff.table.values.columns import Notation

_FEWEST_ROWS, _LARGE = 60, 200_000
_MOST_COLUMNS = 40
_PROBED = 128  # rows
_NEIGHBOURS = 220  # of each: groups of up to half as many rows are found
_GAP, _WIDE_GAP = 4, 7  # in usual gaps. About 3% and 0.3% of unrelated rows have one.
_SPIKE = 1.7  # the mean gap after one rank, in those after the next ranks
_FAR, _CHAIN = 12, 60
_ROUNDS, _WINDOW, _STEPS = 12, 3, 8


@dataclass(frozen=True)
class Kin:
    units: np.ndarray  # relatives share a number
    key: str | None
    one_case: bool  # else it is unclear whether the rows to come will have relatives here
    faint: bool = False


@dataclass(frozen=True)
class Probe:
    rows: np.ndarray
    others: np.ndarray  # of each row, the likeliest first
    weights: np.ndarray
    relatives: np.ndarray  # how many of them stand apart
    gaps: np.ndarray  # by how much
    clear: bool  # more than chance gives

    @property
    def is_relative(self) -> np.ndarray:
        return np.arange(self.others.shape[1]) < self.relatives[:, None]

    @property
    def pairs(self) -> tuple[np.ndarray, np.ndarray]:
        return np.repeat(self.rows, self.relatives), self.others[self.is_relative]


def _probe(columns: Sequence[Binned], rows: np.ndarray) -> Probe:
    size = len(columns[0].bins)
    others, weights = nearest(columns, rows, min(_NEIGHBOURS, size // 3))
    half = others.shape[1] // 2
    ranks, steps = np.arange(1, half + 1), -np.diff(weights)[:, :half]
    steps = np.where(weights[:, :half] > np.log(size) + 1, steps, 0)  # else chance explains them
    usual = (weights[:, half] - weights[:, -1]) / np.log(2)
    usual = np.maximum((usual + np.median(usual)) / 2, 1)
    each = np.where(steps >= 2, steps * np.sqrt(ranks) / usual[:, None], 0)
    gaps = each.max(axis=1)
    relatives = np.where(gaps >= _GAP, each.argmax(axis=1) + 1, 0)
    clear = np.mean(gaps >= _GAP) >= 0.2 or np.mean(gaps >= _WIDE_GAP) >= 0.05
    # Narrow gaps count too, if all rows have theirs after the same rank.
    means = -np.diff(weights).mean(axis=0) * np.arange(1, others.shape[1])
    after = np.array([np.median(means[rank : rank + 6]) for rank in ranks])
    spikes = steps.mean(axis=0) * ranks / np.maximum(after, 1)
    if spikes.max() >= _SPIKE and np.median(steps[:, at := int(spikes.argmax())]) >= 1:
        relatives, clear = np.where((relatives == 0) & (steps[:, at] > 0), at + 1, relatives), True
    return Probe(rows, others, weights, relatives, gaps, bool(clear))


def _taught(columns: list[Binned], probe: Probe, rank: int = 0) -> list[Binned]:
    """By the rows with the widest gaps: by a middling relative, or else the neighbour of a rank."""
    best = np.argsort(-probe.gaps - 0.01 * probe.weights[:, 0])
    best = best[: max(np.count_nonzero(probe.relatives), 16)]
    middling = probe.others[best, np.maximum(probe.relatives[best] // 2, rank)]
    return [column.taught_by(probe.rows[best], middling) for column in columns]


def _order(columns: Sequence[Binned], probe: Probe, random: np.random.Generator) -> np.ndarray:
    """Sorted first by what relatives most surely share, per bit, so that they come side by side."""
    (first, second), choices = probe.pairs, []
    for column in columns:
        for grid in column.coarsened(random):
            bits = -np.log2(np.square(np.bincount(grid, column.mass)).sum())
            split = np.mean(grid[column.bins[first]] != grid[column.bins[second]])
            cost = (0.02 - np.log(1 - 0.98 * split)) / max(bits, 1e-3)
            choices.append((cost * random.lognormal(0, 0.7), column, grid))
    key, room, used = np.zeros(len(columns[0].bins), dtype=np.int64), 2**62, set()
    for _, column, grid in sorted(choices, key=lambda choice: choice[0]):
        if (count := int(grid.max()) + 1) <= room and column.name not in used:
            key, room = key * count + grid[column.bins], room // count
            used.add(column.name)
    return np.argsort(key, kind="stable")


def joined(units: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The units, once those of each pair of rows are one."""
    size, ends = int(units.max()) + 1, (units[first], units[second])
    links = sparse.coo_array((np.ones(len(first), dtype=bool), ends), shape=(size, size))
    return np.asarray(connected_components(links, directed=False)[1][units])


def joined_with(units: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Both ways of grouping at once, unless that would chain much of the table together."""
    first = np.unique(others, return_index=True, return_inverse=True)
    if len(first[0]) == len(others):
        return units
    merged = joined(units, np.arange(len(units)), first[1][first[2]])
    largest = max(2 * np.bincount(units).max(), 2 * np.bincount(others).max(), len(units) / 15)
    return (
        merged if np.bincount(merged).max() <= largest and merged.max() > units.max() / 3 else units
    )


def _grown(units: np.ndarray, pairs: np.ndarray, weights: np.ndarray, largest: int) -> np.ndarray:
    """The likeliest links first, and none that would chain whole neighbourhoods together."""
    for part in [None, *np.array_split(np.argsort(-weights), _STEPS)]:
        merged = joined(units, *(pairs if part is None else pairs[:, part]))
        fits = np.bincount(merged)[merged] <= largest
        units = pd.factorize(np.where(fits, merged, len(units) + units))[0]
        if part is None and fits.all():
            break
    return units


def _link(columns: Sequence[Binned], probe: Probe, room: int = 12) -> tuple[np.ndarray, bool]:
    """The units, and whether the links would have chained many of them together."""
    size, random, (rows, relatives) = len(columns[0].bins), np.random.default_rng(0), probe.pairs
    related = probe.weights[probe.is_relative]
    strangers = probe.weights[np.arange(len(probe.rows)), probe.relatives]
    low, high = np.quantile(strangers, 0.6), np.quantile(related, 0.1)
    least = max((low + high) / 2 if high > low else high, np.log(size))
    sizes = probe.relatives[probe.relatives > 0] + 1
    largest = int(min(max(3 * np.quantile(sizes, 0.9), room), size / 15))
    units = linked = np.arange(size)
    found: list[tuple[np.ndarray, np.ndarray]] = []
    for _ in range(_ROUNDS):
        order = _order(columns, probe, random)
        for step in range(1, _WINDOW + 1):
            pairs = np.array([order[:-step], order[step:]])
            pairs = pairs[:, linked[pairs[0]] != linked[pairs[1]]]
            weights = weigh_pairs(columns, *pairs)
            found.append((pairs[:, weights >= least], weights[weights >= least]))
            linked = joined(linked, *pairs[:, weights >= max(least, np.median(related))])
        all_pairs, all_weights = (np.hstack(part) for part in zip(*found, strict=True))
        reached = joined(units, *all_pairs)
        if np.mean(reached[rows] == reached[relatives]) >= 0.99:
            break
    chained = np.mean(np.bincount(reached)[reached] > largest) > 0.1
    return _grown(units, all_pairs, all_weights, largest), bool(chained)


def _is_one_case(columns: Sequence[Binned], probe: Probe, chained: bool) -> bool:
    """Rows that loosely share some codes may have no more in common than a town."""
    sharp = np.sum(probe.gaps >= _WIDE_GAP) >= 0.75 * np.sum(probe.gaps >= _GAP)
    most = np.mean(probe.gaps >= _GAP) >= 0.7
    return bool((sharp or most) and not chained) or any(c.is_measured_again for c in columns)


def _key(
    table: pd.DataFrame, columns: Sequence[Binned], units: np.ndarray
) -> tuple[str | None, np.ndarray]:
    """Any column that names each case. It also brings in the rows that were missed."""
    rows = np.arange(len(units))
    for name in (c.name for c in columns if not c.ordered or names_an_entity(c.name)):
        codes, keys = cells.keyed(table[name])
        if len(keys) > units.max() / 2:
            codes = np.where((keys == "")[codes], len(keys) + rows, codes)
            merged = joined_with(units, codes)
            if merged is not units and merged.max() > len(keys) / 2:
                return name, merged
    return None, units


def find_kin(table: pd.DataFrame, notation: Notation) -> Kin | None:
    """None if the table shows no related rows."""
    names = list(table.columns[:: table.shape[1] // _MOST_COLUMNS + 1])
    names += [name for name in table if name not in names and names_an_entity(name)][:3]
    found = spread(lambda each: binned(each, notation), (table[n] for n in names), len(table))
    columns = unrestated(list(filter(None, found)))
    if len(table) < _FEWEST_ROWS or len(columns) < 3:
        return None
    # Fresh rows each time, since what is learned from some rows would flatter their own gaps.
    random = np.random.default_rng(0)
    probed = min(_PROBED, len(table)) if len(table) < _LARGE else _PROBED // 2
    probe = _probe(columns, random.choice(len(table), probed, replace=False))
    for _ in range(2 if len(table) < _LARGE else 1):
        columns = _taught(columns, probe)
        probe = _probe(columns, random.choice(len(table), len(probe.rows), replace=False))
        if not probe.clear and np.mean(probe.gaps >= _GAP) < 0.06:
            break
    # A case's snapshots drift apart, so that only a wider look shows where they end.
    close = np.median(probe.weights[:, 0]) > np.log(len(table)) + 4
    if close and np.mean(probe.gaps >= _GAP) < 0.7:
        wider, again = columns, probe
        for _ in range(2):
            wider = _taught(wider, again, min(_FAR, probe.others.shape[1] // 4))
            again = _probe(wider, random.choice(len(table), len(probe.rows), replace=False))
        if np.mean(again.gaps >= _WIDE_GAP) >= 0.15 and np.mean(again.gaps >= _GAP) > max(
            0.4, np.mean(probe.gaps >= _GAP) + 0.1
        ):
            columns, probe = wider, again
    if not probe.clear and (not close or len(table) > _LARGE / 4):
        return None
    if not probe.clear:  # chains of nearest rows, of which only an experiment can tell
        chains = replace(probe, relatives=np.full(len(probe.rows), 2))
        return Kin(_link(columns, chains, _CHAIN)[0], None, one_case=False, faint=True)
    units, chained = _link(columns, probe)
    key, units = _key(table, columns, units)
    return Kin(units, key, _is_one_case(columns, probe, chained))
