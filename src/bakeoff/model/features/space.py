"""Rows as points, and the training rows that lie nearest to one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial import KDTree
from scipy.special import ndtri

from bakeoff.bundle import Array
from bakeoff.table.values.columns import UNSEEN, Column

_SHARES = np.linspace(0, 1, 41)
_GAP = -2.5  # just below every number
_AXES_PER_CATEGORY = 2
_LEEWAY = (
    1  # a row that is found may be twice as far as one that is missed, for much less searching
)
_MAIN = 0.8  # of the spread


@dataclass(frozen=True, eq=False)
class Axis:
    column: str
    knots: Array
    places: Array  # per knot, and last that of a gap

    def __call__(self, typed: Mapping[str, Any]) -> np.ndarray:
        values = np.asarray(typed[self.column])
        known = np.interp(values, self.knots, self.places[:-1])
        return np.where(np.isnan(values), self.places[-1], known)


@dataclass(frozen=True, eq=False)
class Space:
    axes: list[Axis]

    def __call__(self, typed: Mapping[str, Any] | pd.DataFrame) -> np.ndarray:
        return np.column_stack([axis(typed) for axis in self.axes]).astype(np.float32)

    def stretched(self, factors: np.ndarray) -> "Space":
        """Without the axes whose factor is zero."""
        pairs = zip(self.axes, factors, strict=True)
        return Space([replace(a, places=a.places * factor) for a, factor in pairs if factor])

    @property
    def main_columns(self) -> list[str]:
        """Those that decide most of a distance, and so answer for it in a prediction's reasons."""
        spreads = pd.Series([axis.places[:-1].var() for axis in self.axes])
        spreads = spreads.groupby([axis.column for axis in self.axes]).sum()
        spreads = spreads.sort_values(ascending=False, kind="stable")
        return list(spreads.index[spreads.cumsum() - spreads <= _MAIN * spreads.sum()])


@dataclass(frozen=True, eq=False)
class Cloud:
    """Training rows, each with some numbers and a weight."""

    points: Array
    values: Array
    weights: Array

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(self.points, balanced_tree=False)

    def of(self, rows: np.ndarray) -> "Cloud":
        return Cloud(self.points[rows], self.values[rows], self.weights[rows])

    def nearest(
        self, points: np.ndarray, count: int, within: float = np.inf
    ) -> tuple[np.ndarray, np.ndarray]:
        """Their distances and numbers, nearest first. A lacking row is infinitely far."""
        ranks = np.arange(1, count + 1)
        distances, rows = self._tree.query(points, ranks, _LEEWAY, distance_upper_bound=within)
        return distances, rows.clip(max=len(self.points) - 1)

    def mean(self, rows: np.ndarray, nearness: np.ndarray, slack: float = 0) -> np.ndarray:
        """Of each line's rows. The slack counts as one more row, whose values are zero."""
        weights = nearness * self.weights[rows]
        total = np.einsum("ij,ijk->ik", weights, self.values[rows])
        return np.asarray(total / (weights.sum(axis=1, keepdims=True) + slack))


def _axes(column: Column, values: np.ndarray, random: np.random.Generator) -> list[Axis]:
    """Levels lie anywhere. A number lies halfway between its standard score and its rank's."""
    if column.has_levels:
        knots = np.arange(UNSEEN, len(column.levels))
        if len(column.levels) <= 2:
            return [Axis(column.name, knots, np.append(2 * knots - 1, 0))]
        places = random.normal(size=(_AXES_PER_CATEGORY, len(knots) + 1))
        places /= places[:, 1:-1].std(axis=1, keepdims=True) * np.sqrt(len(places))
        return [Axis(column.name, knots, each) for each in places]
    filled = values[~np.isnan(values)]
    if not len(filled) or not np.ptp(filled):
        return []
    ranks = pd.Series(_SHARES).groupby(np.quantile(filled, _SHARES)).mean()
    knots = ranks.index.to_numpy()
    standard = ((knots - filled.mean()) / (filled.std() or 1)).clip(-4, 4)
    places = (ndtri(ranks.to_numpy()).clip(-2, 2) + standard) / 2
    return [Axis(column.name, knots, np.append(places, _GAP))]


def space_of(frame: pd.DataFrame, columns: Sequence[Column]) -> Space:
    """Every column but free text counts about alike. No label has a say."""
    random, usable = np.random.default_rng(0), [c for c in columns if c.kind != "text"]
    return Space([axis for c in usable for axis in _axes(c, frame[c.name].to_numpy(), random)])
