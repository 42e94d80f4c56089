"""What is known of some rows besides their features."""

from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
import pandas as pd

from bakeoff.task.base import Task
from bakeoff.task.metrics import Truth

_FEWEST_CLUSTERS = 3
_DENSE = 20


def numbered(units: np.ndarray) -> np.ndarray:
    """Whole numbers, counted anew in order of appearance. Most tables have one row per unit."""
    if len(units) and 0 <= units.min() <= units.max() < _DENSE * len(units):
        seen = np.zeros(units.max() + 1, dtype=bool)
        seen[units] = True
        if np.count_nonzero(seen) == len(units):
            return np.arange(len(units))
    return pd.factorize(units)[0]


def strata_of(outcome: np.ndarray) -> np.ndarray:
    """Classes as they are, and amounts by fifths."""
    if outcome.dtype.kind != "f":
        return outcome
    fifths = (pd.Series(outcome).rank(pct=True).to_numpy() * 5 - 1e-9).astype(int)
    return np.unique(fifths, return_inverse=True)[1]


@dataclass(frozen=True, eq=False)
class Observations:
    row: np.ndarray  # the place in the table
    label: np.ndarray  # the class, or the band of the amount: splits and samples keep its shares
    unit: np.ndarray  # rows of one unit (relatives, or a group) stay on one side of every split
    group: np.ndarray | None = None
    time: np.ndarray | None = None
    late: np.ndarray | None = None  # after the time from which the recipe holds rows out
    previous: np.ndarray | None = None  # the label of the last period
    gain_passed: np.ndarray | None = None
    gain_acted: np.ndarray | None = None
    amount: np.ndarray | None = None
    weight: np.ndarray | None = None
    in_use: np.ndarray | None = None  # the score that is in use today
    kin: np.ndarray | None = None  # related rows, where they are not kept together as units

    def __len__(self) -> int:
        return len(self.row)

    @classmethod
    def of(cls, outcome: np.ndarray) -> Self:
        own = np.arange(len(outcome))
        amount = outcome if outcome.dtype.kind == "f" else None
        return cls(own, strata_of(outcome), own, amount=amount)

    @property
    def outcome(self) -> np.ndarray:
        return self.label if self.amount is None else self.amount

    @property
    def weights(self) -> np.ndarray:
        return np.ones(len(self)) if self.weight is None else self.weight

    def repeats(self) -> np.ndarray | slice:
        """Each row about as often as it weighs, for whatever cannot take weights."""
        if self.weight is None:
            return slice(None)
        whole = not (self.weight % 1).any() and self.weight.sum() <= max(3 * len(self), 100_000)
        times = self.weight if whole else 2 * self.weight / self.weight.mean()
        return np.repeat(np.arange(len(self)), times.round().clip(1).astype(int))

    def _arrays(self) -> dict[str, np.ndarray]:
        return {name: values for name, values in vars(self).items() if values is not None}

    def take(self, rows: Any) -> Self:
        return type(self)(**{name: values[rows] for name, values in self._arrays().items()})

    def __add__(self, other: Self) -> Self:
        pairs = self._arrays().items()
        return type(self)(**{name: np.append(own, vars(other)[name]) for name, own in pairs})

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame(self._arrays(), copy=False)

    @classmethod
    def from_frame(cls, frame: pd.DataFrame) -> Self:
        return cls(**{f.name: frame[f.name].to_numpy() for f in fields(cls) if f.name in frame})

    def truth(self, task: Task, prevalence: float | None = None) -> Truth:
        passed, acted = self.gain_passed, self.gain_acted
        gains = None if passed is None or acted is None else np.column_stack([passed, acted])
        return Truth(self.outcome, task, gains, prevalence, self.weight)

    def clusters(self) -> np.ndarray:
        """Rows that rise and fall together: a group, a block of time, or copies of one row."""
        clusters = numbered(self.unit)
        if self.time is not None and self.group is None:
            moments, period = np.unique(self.time, return_inverse=True)
            blocks = min(len(moments), max(round(len(moments) ** 0.5), 8))
            clusters = period * blocks // len(moments)
        return clusters if clusters.max() + 1 >= _FEWEST_CLUSTERS else np.arange(len(self))


def rows_per_case(labels: np.ndarray, clusters: np.ndarray) -> float:
    """So many rows tell as much as one: the mean size of the clusters, as far as labels agree."""
    clusters = numbered(clusters)
    sizes, inside = np.bincount(clusters), labels == np.bincount(labels).argmax()
    if len(sizes) == len(labels) or inside.all():
        return 1
    within = np.square(inside - (np.bincount(clusters, inside) / sizes)[clusters]).sum()
    agreement = 1 - within / (len(labels) - len(sizes)) / inside.var(ddof=1)
    return float(1 + (sizes.mean() - 1) * max(agreement, 0))
