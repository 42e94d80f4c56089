"""One column of a batch, beside what training saw of it."""

import re
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from bakeoff.model.profile import ColumnProfile, Tally, countable, tally
from bakeoff.table.values.columns import Column
from bakeoff.table.values.days import COMPACT

BY_CHANCE = 1e-4  # per column: a refusal stops someone's night
SHIFT = 0.12  # the share of rows that must move; half a standard deviation moves about 0.2
# Any row may be odd once in twenty times, whatever training saw. So it takes four rows that are
# all odd in one way to refuse a batch.
_ODD_ROW = 0.05


def more_than(found: int, rows: int, share: float, effect: float, alpha: float) -> bool:
    return found > 0 and found / rows >= share + effect and bdtrc(found - 1, rows, share) < alpha


def beyond_chance(found: int, rows: int, seen: int, trained: int) -> bool:
    """Whether so many of the rows are odd that training's share of such rows cannot explain it."""
    return more_than(found, rows, max((seen + 1) / (trained + 2), _ODD_ROW), 0, BY_CHANCE)


@dataclass(frozen=True, eq=False)
class Compared:
    column: Column
    profile: ColumnProfile
    values: np.ndarray

    @classmethod
    def of(cls, column: Column, profile: ColumnProfile, typed: pd.Series) -> "Compared":
        return cls(column, profile, countable(typed, column))

    def holding(self, values: np.ndarray) -> "Compared":
        return replace(self, values=values)

    @property
    def before(self) -> Tally:
        return self.profile.tally

    @cached_property
    def now(self) -> Tally:
        return tally(self.values, self.profile.scale)

    @cached_property
    def filled(self) -> np.ndarray:
        return self.values[~np.isnan(self.values)]

    @cached_property
    def cuts(self) -> np.ndarray:
        return np.array(self.profile.scale.cuts)

    @cached_property
    def shares(self) -> np.ndarray:
        """Of training's rows: at or below each cut, or of each level."""
        return np.array(self.before.at_cuts) / max(self.before.filled, 1)

    @cached_property
    def moves(self) -> np.ndarray:
        return np.array(self.now.at_cuts) / max(self.now.filled, 1) - self.shares

    @property
    def distance(self) -> float:
        """The largest change in a share of the rows: Kolmogorov and Smirnov's, at the cuts."""
        return float(np.abs(self.moves).max(initial=0)) if self.now.filled else 0

    def chance(self, alpha: float) -> float:
        sizes = 1 / max(self.now.filled, 1) + 1 / max(self.before.filled, 1)
        return float(np.sqrt(-np.log(alpha / 2) / 2 * sizes))

    def shift(self, alpha: float) -> float:
        """The distance, if it is both large and real. Time moves on, and that is no shift."""
        real = self.distance >= max(SHIFT, self.chance(alpha))
        return self.distance if real and not self.follows_the_calendar else 0

    @property
    def as_in_training(self) -> bool:
        return self.distance < max(SHIFT, self.chance(0.01))

    @cached_property
    def whole(self) -> bool:
        return bool(np.allclose(self.cuts, self.cuts.round(), rtol=0, atol=1e-9))

    @cached_property
    def follows_the_calendar(self) -> bool:
        """Dates, and numbers that stand for years, or for weeks, months or quarters of a year."""
        if self.column.kind != "number" or not self.whole or not len(self.filled):
            return self.column.kind == "date"
        ends = [
            *self.cuts[[0, -1]].round(),
            *np.quantile(self.filled, [0.02, 0.98], method="nearest"),
        ]
        periods = (r"(19|20)\d\d", r"(19|20)\d\d[1-4]", r"(19|20)\d\d[0-5]\d", COMPACT, r"1\d{9}")
        return any(all(re.fullmatch(form, f"{end:.0f}") for end in ends) for form in periods)

    def share_up_to(self, value: float) -> float:
        return float(np.interp(value, self.cuts, self.shares, left=0))

    def training_quantile(self, share: float | np.ndarray) -> np.ndarray:
        return np.interp(np.clip(share, 0.05, 0.95), self.shares, self.cuts)

    def mended(self) -> np.ndarray:
        """The column spread as in training, with as few rows changed as can be."""
        random, values = np.random.default_rng(0), self.values.copy()
        if not len(self.cuts):
            return np.full(len(values), np.nan)
        gaps, usual = np.isnan(values), self.before.gaps / self.before.rows
        refill = gaps & (random.random(len(values)) * gaps.mean() > usual)
        if self.profile.scale.ordered:
            if not self.follows_the_calendar:
                ranks = np.lexsort((random.random(len(self.filled)), self.filled)).argsort()
                values[~gaps] = self.training_quantile((ranks + 0.5) / max(len(ranks), 1))
            values[refill] = self.training_quantile(random.random(refill.sum()))
            return values
        surplus = dict(zip(self.cuts, self.moves / (self.moves + self.shares + 1e-12), strict=True))
        odds = np.array([surplus.get(value, value < 0) for value in values], dtype=float)
        redo = refill | (random.random(len(values)) < odds)
        lacking = np.maximum(-self.moves, 0) + 1e-3 * self.shares + 1e-12
        values[redo] = random.choice(self.cuts, redo.sum(), p=lacking / lacking.sum())
        return values
