"""What the training rows looked like, in counts that a batch of any length can be held against."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from bakeoff.decision.classifier import Classifier
from bakeoff.decision.drivers import main_columns, shuffled
from bakeoff.recipe import Goal
from bakeoff.search.pool import Pool
from bakeoff.table.schema import UNSEEN, Column

_SAMPLE = 50_000
_LEVELS = 30
_PROBED_ROWS = 4_000  # over all columns


@dataclass(frozen=True)
class Scale:
    """The cuts at which values are counted: a number's quantiles, or a category's main levels."""

    ordered: bool
    cuts: list[float]
    low: float = 0
    high: float = 0


@dataclass(frozen=True)
class Tally:
    rows: int
    gaps: int
    unseen: int
    at_cuts: list[int]  # rows at or below each cut, or of each level
    far: int  # rows well outside the training range
    nonzero: int
    magnitude: float  # the sum of log10 of their sizes

    def __add__(self, other: "Tally") -> "Tally":
        sums: dict[str, Any] = {
            n: np.add(v, getattr(other, n)).tolist() for n, v in vars(self).items()
        }
        return Tally(**sums)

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
    gains: list[list[float]] | None  # constant gains, as [[tn, fp], [fn, tp]]
    promised: dict[str, Any] | None


def countable(typed: pd.Series, column: Column) -> np.ndarray:
    """Of free text, only whether it is there."""
    return np.where(typed == "", np.nan, 0.0) if column.kind == "text" else typed.to_numpy()


def main_score(probabilities: np.ndarray, positive: int | None) -> np.ndarray:
    return probabilities.max(axis=1) if positive is None else probabilities[:, positive]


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


def _profile(values: np.ndarray, *, ordered: bool) -> ColumnProfile:
    filled = values[~np.isnan(values)]
    if not len(filled):
        return ColumnProfile(Scale(ordered, []), tally(values, Scale(ordered, [])))
    if ordered:
        some = filled[:: len(filled) // _SAMPLE + 1]
        cuts = np.quantile(some, np.linspace(0, 1, 21), method="nearest")
        # A cut just below a common value as well, to see rows move down from it.
        below = [np.nextafter(cut, -np.inf) for cut in cuts[1:][np.diff(cuts) == 0]]
        scale = Scale(
            True, sorted({*cuts.tolist(), *map(float, below)}), filled.min(), filled.max()
        )
        return ColumnProfile(scale, tally(values, scale), typical=float(cuts[10]))
    counts = np.bincount(filled.astype(int) + 1)[1:]
    scale = Scale(False, np.argsort(-counts, kind="stable")[:_LEVELS].astype(float).tolist())
    novelty = float(np.sum(counts == 1) / len(filled))
    return ColumnProfile(scale, tally(values, scale), novelty, typical=next(iter(scale.cuts), None))


def make_profile(
    pool: Pool,
    features: pd.DataFrame,
    probabilities: np.ndarray,
    *,
    alone: dict[str, float],
    ids: list[str],
    goal: Goal,
    promised: dict[str, Any] | None,
) -> Profile:
    """`probabilities` are for rows that the model did not see, as a batch's will be."""
    model: Classifier = pool.shared
    names = main_columns(model, alone)
    probed = features.sample(min(len(features), _PROBED_ROWS // len(names), 500), random_state=0)
    plain, others = shuffled(pool, probed, names)
    moves = pd.Series([np.abs(other - plain).mean() for other in others], names)
    weights = moves / max(moves.sum(), 1e-12)
    columns = {
        column.name: replace(
            _profile(countable(features[column.name], column), ordered=not column.has_levels),
            weight=float(weights.get(column.name, 0)),
        )
        for column in model.intake.columns
    }
    scores = _profile(main_score(probabilities, model.intake.classes.positive), ordered=True)
    gain = goal.gain
    gains: Any = [[gain.tn, gain.fp], [gain.fn, gain.tp]] if gain and not gain.columns else None
    return Profile(columns, scores, ids, goal.metric, gains, promised)
