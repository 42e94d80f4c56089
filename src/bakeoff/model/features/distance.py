"""Learn how much each column counts in a distance, so that near rows foretell each other.

Weinberger and Tesauro (2007), Metric learning for kernel regression.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.optimize import minimize

from bakeoff.model.features.space import Cloud, Space

NEIGHBOURS = 16
_ROUNDS, _STEPS = 3, 15
_START = 20  # the squared stretches add up to this at first
_PULL = 0.3  # toward that start
_LEAST = 0.01  # of the largest squared stretch; a smaller one only slows the search for neighbours
_BOUNDS = -8, 8  # of the logarithms

Meeting = tuple[np.ndarray, np.ndarray]  # some rows, and those among which they seek neighbours


@dataclass(frozen=True, eq=False)
class Distance:
    """A row at the distance d counts exp(-d), beside the slack."""

    space: Space
    slack: float

    def foretold(
        self, cloud: Cloud, points: np.ndarray, *, among_them: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """The neighbours' mean values, and how far the nearest outweighs the slack, from 0 to 1.

        If the points are the cloud's first, `among_them` keeps each from counting itself.
        """
        distances, rows = cloud.nearest(points, NEIGHBOURS, max(-np.log(self.slack / 100), 1))
        nearness = np.exp(-distances) * ~(among_them & (rows == np.arange(len(rows))[:, None]))
        nearest = nearness.max(axis=1)
        return cloud.mean(rows, nearness, self.slack), nearest / (nearest + self.slack)


def _neighbours(cloud: Cloud, stretch: np.ndarray, meeting: Meeting) -> tuple[np.ndarray, ...]:
    """Each asking row's neighbours, and their weights. A row is not its own."""
    (asking, among), cloud = meeting, replace(cloud, points=cloud.points * stretch)
    distances, found = cloud.of(among).nearest(cloud.points[asking], NEIGHBOURS)
    rows = among[found]
    return rows, cloud.weights[rows] * (np.isfinite(distances) & (rows != asking[:, None]))


def learn_distance(space: Space, cloud: Cloud, meetings: Sequence[Meeting]) -> Distance:
    """The cloud's values are to be foretold, and lie around zero."""
    of_axis = pd.factorize(np.array([axis.column for axis in space.axes]))[0]
    asking, by_column = np.concatenate([rows for rows, _ in meetings]), np.eye(of_axis.max() + 1)
    values = cloud.values / (np.sqrt(np.square(cloud.values).sum(axis=1).mean()) or 1)
    logs = start = np.append(np.full(len(by_column), np.log(_START / len(by_column))), 0)
    counts = cloud.weights[asking] / cloud.weights.mean()

    def error(
        x: np.ndarray, squares: np.ndarray, theirs: np.ndarray, weights: np.ndarray
    ) -> tuple[float, np.ndarray]:
        factors, slack = np.exp(x[:-1]), np.exp(x[-1])
        distances = np.sqrt(squares @ factors + 1e-6)
        nearness = weights * np.exp(-distances)
        total = slack + nearness.sum(axis=1)
        said = np.einsum("ij,ijk->ik", nearness, theirs) / total[:, None]
        misses = said - values[asking]
        pull = misses * (counts / total)[:, None]
        own = (pull * said).sum(axis=1)
        by_square = (
            (own[:, None] - np.einsum("ik,ijk->ij", pull, theirs)) * nearness / distances / 2
        )
        slope = np.append(np.tensordot(by_square, squares) * factors, -own.sum() * slack)
        loss = counts @ np.square(misses).sum(axis=1) / 2 + _PULL * np.square(x - start).sum()
        return loss, slope + 2 * _PULL * (x - start)

    for _ in range(_ROUNDS):
        found = [_neighbours(cloud, np.exp(logs[of_axis] / 2), each) for each in meetings]
        rows, weights = map(np.vstack, zip(*found, strict=True))
        squares = np.square(cloud.points[asking, None] - cloud.points[rows]) @ by_column[of_axis]
        limits = {"bounds": [_BOUNDS] * len(logs), "options": {"maxiter": _STEPS}}
        logs = minimize(error, logs, (squares, values[rows], weights), jac=True, **limits).x
    factors = np.exp(logs[of_axis])
    factors = np.where(factors >= _LEAST * min(factors.max(), _START), np.sqrt(factors), 0)
    return Distance(space.stretched(factors), float(np.exp(logs[-1])))
