"""What the training rows looked like, in counts that a batch of any length can be held against."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from bakeoff.recipe import Gain
from bakeoff.table.values.columns import UNSEEN, Column

_SAMPLE = 50_000
_LEVELS, _STEPS = 30, 20


@dataclass(frozen=True)
class Scale:
    """The cuts at which values are counted: a number's quantiles, or a category's main levels."""

    ordered: bool
    cuts: list[float]
    low: float = 0
    high: float = 0
    smallest: float = 0  # the least size but zero


@dataclass(frozen=True)
class Tally:
    rows: int
    gaps: int
    unseen: int
    at_cuts: list[int]  # rows at or below each cut, or of each level
    far: int  # rows well outside the training range
    nonzero: int
    magnitude: float  # the sum of log10 of their sizes

    @property
    def filled(self) -> int:
        return self.rows - self.gaps


@dataclass(frozen=True)
class ColumnProfile:
    scale: Scale
    tally: Tally
    novelty: float = 0  # the share of new levels to expect (Good and Turing's estimate)
    weight: float = 0  # its share of what moves the model's scores
    typical: float | None = None


@dataclass(frozen=True)
class Profile:
    columns: dict[str, ColumnProfile]
    scores: ColumnProfile
    ids: list[str]
    metric: str
    promised: dict[str, Any] | None
    weight: str | None = None  # the column by which the promised figures count rows
    remembers: bool = False  # relatives of its training rows score otherwise than the test did
    padded: list[str] = field(default_factory=list)  # the ids with leading zeros
    gain: Gain | None = None
    group: str | None = None


def like_training(profile: Profile, columns: list[Column], rows: int = 200) -> pd.DataFrame:
    """Made-up rows in which each column, by itself, is spread as in training."""
    random, made = np.random.default_rng(0), dict[str, Any]()
    for column in columns:
        scale, counted = profile.columns[column.name].scale, profile.columns[column.name].tally
        below = np.array(counted.at_cuts, float) if scale.ordered else np.cumsum(counted.at_cuts)
        cuts = np.array(scale.cuts)
        # Within a step between two quantiles, its middle. The ends are too far out for that.
        middles = (
            np.concatenate([cuts[:2], (cuts[1:-2] + cuts[2:-1]) / 2, cuts[-2:-1]])
            if scale.ordered and len(cuts) > _STEPS
            else cuts
        )
        shares = (random.permutation(rows) + 0.5) / rows * (below[-1:].sum() + counted.gaps)
        values = np.append(middles, np.nan)[np.searchsorted(below, shares)]
        made[column.name] = pd.Series([""] * rows, dtype="str") if column.kind == "text" else values
    return pd.DataFrame(made)


def countable(typed: pd.Series, column: Column) -> np.ndarray:
    """Of free text, only whether it is there."""
    return np.where(typed == "", np.nan, 0.0) if column.kind == "text" else typed.to_numpy()


def tally(values: np.ndarray, scale: Scale) -> Tally:
    filled = np.sort(values[~np.isnan(values)])
    rows, gaps = len(values), len(values) - len(filled)
    at_cuts = np.searchsorted(filled, scale.cuts, "right")
    if not scale.ordered:
        at_cuts -= np.searchsorted(filled, scale.cuts, "left")
        return Tally(rows, gaps, int(np.sum(filled == UNSEEN)), at_cuts.tolist(), 0, 0, 0.0)
    margin = (scale.high - scale.low) / 4
    far = int(np.sum((filled < scale.low - margin) | (filled > scale.high + margin)))
    sizes = np.abs(filled[filled != 0])
    return Tally(rows, gaps, 0, at_cuts.tolist(), far, len(sizes), float(np.log10(sizes).sum()))


def profile_of(values: np.ndarray, usual: np.ndarray, *, ordered: bool) -> ColumnProfile:
    """`usual` picks rows that have the classes in their real shares."""
    filled, values = values[~np.isnan(values)], values[usual]
    if not len(filled):
        return ColumnProfile(Scale(ordered, []), tally(values, Scale(ordered, [])))
    if ordered:
        some = filled[:: len(filled) // _SAMPLE + 1]
        cuts = np.quantile(some, np.linspace(0, 1, 21), method="nearest")
        # A cut just below a common value as well, to see rows move down from it.
        below = [np.nextafter(cut, -np.inf) for cut in cuts[1:][np.diff(cuts) == 0]]
        scale = Scale(
            True,
            sorted({*cuts.tolist(), *map(float, below)}),
            float(filled.min()),
            float(filled.max()),
            float(np.abs(filled[filled != 0]).min()) if filled.any() else 0,
        )
        return ColumnProfile(scale, tally(values, scale), typical=float(cuts[10]))
    counts = np.bincount(filled.astype(int) + 1)[1:]
    scale = Scale(False, np.argsort(-counts, kind="stable")[:_LEVELS].astype(float).tolist())
    novelty = float(np.sum(counts == 1) / len(filled))
    return ColumnProfile(scale, tally(values, scale), novelty, typical=next(iter(scale.cuts), None))
