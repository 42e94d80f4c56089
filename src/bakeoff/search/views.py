"""The encodings that models want, each made from the preprocessor's matrix.

gaps      numbers with their gaps, and categories as class rates: for boosters
levels    the same, with small categories as level numbers that LightGBM splits itself
filled    means in the gaps, and the smallest categories one-hot: for trees
scaled    standardised numbers and one-hot categories: for linear and distance models
normal    the same, with each number's ranks made normal: for neural nets
splines   the same, with a few smooth curves per number

What a recipe has encoded passes through every view unchanged.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import special
from sklearn.preprocessing import QuantileTransformer, SplineTransformer

from bakeoff.table.preprocess import Feature

_SAMPLE = 20_000
_FARTHEST = 8  # standard deviations; one wild cell must not decide a linear model's score


def _takes(view: str, feature: Feature) -> bool:
    """A category of few levels comes either as its level or as its class rate."""
    most_levels = {"gaps": 3, "filled": 8}.get(view, np.inf)
    if feature.role in ("level", "level_rate"):
        return (feature.role == "level") == (len(feature.levels) <= most_levels)
    return True


class View:
    def __init__(self, name: str, features: list[Feature]) -> None:
        self.name = name
        self.taken = [at for at, feature in enumerate(features) if _takes(name, feature)]
        self.features = [features[at] for at in self.taken]

    def _with_role(self, *roles: str) -> list[int]:
        return [at for at, feature in enumerate(self.features) if feature.role in roles]

    @property
    def categorical(self) -> list[int]:
        levels = self._with_role("level") if self.name == "levels" else []
        return [at for at in levels if len(self.features[at].levels) > 3]

    def fit_transform(self, matrix: np.ndarray) -> np.ndarray:
        if self.name not in ("gaps", "levels"):
            self.numbers_ = self._with_role("number", "rate", "level_rate")
            numbers = matrix[:, [self.taken[at] for at in self.numbers_]]
            # A tree finds the filled-in mean by itself, and a marker would use up its splits.
            marked = np.isnan(numbers).any(axis=0) & (self.name != "filled")
            self.gappy_ = np.flatnonzero(marked)
            self._fit_numbers(numbers[:: len(numbers) // _SAMPLE + 1], numbers)
        return self.transform(matrix)

    def _fit_numbers(self, sample: np.ndarray, numbers: np.ndarray) -> None:
        middle = np.nanmean if self.name == "filled" else np.nanmedian
        self.fills_ = np.nan_to_num(middle(sample, axis=0)) if sample.size else np.zeros(0)
        sample = self._filled(sample)
        if self.name == "scaled":
            numbers = self._filled(numbers)
            self.centres_, spreads = numbers.mean(axis=0), numbers.std(axis=0)
            self.spreads_ = np.where(spreads > 1e-12 * np.abs(self.centres_), spreads, 1)
            self.limits_ = np.maximum(_FARTHEST, 1 / self.spreads_.clip(0.02))
        elif self.name != "filled" and sample.size:
            self.ranks_ = QuantileTransformer(n_quantiles=min(100, len(sample)), subsample=None)
            self.ranks_.fit(sample)
            self.curved_ = np.flatnonzero([len(np.unique(q)) > 3 for q in self.ranks_.quantiles_.T])
            self.curves_: Any = SplineTransformer(n_knots=5, degree=2, include_bias=False)
            self.curves_.fit(np.array([[0.0], [1.0]]))

    def _filled(self, numbers: np.ndarray) -> np.ndarray:
        return np.where(np.isnan(numbers), self.fills_, numbers)

    def transform(self, matrix: np.ndarray) -> np.ndarray:
        matrix = matrix if len(self.taken) == matrix.shape[1] else matrix[:, self.taken]
        if self.name in ("gaps", "levels"):
            return matrix
        numbers = matrix[:, self.numbers_]
        blocks = [matrix[:, self._with_role("ready")], self._shaped(self._filled(numbers))]
        blocks.append(np.isnan(numbers[:, self.gappy_]))
        for at in self._with_role("level"):
            levels = np.arange(len(self.features[at].levels))
            blocks.append(matrix[:, [at]] == levels)
        return np.hstack(blocks, dtype=float)

    def _shaped(self, numbers: np.ndarray) -> np.ndarray:
        if self.name == "filled" or not numbers.size:
            return numbers
        if self.name == "scaled":
            return ((numbers - self.centres_) / self.spreads_).clip(-self.limits_, self.limits_)
        ranks = self.ranks_.transform(numbers)
        normal = special.ndtri(ranks.clip(0.02, 0.98))
        if self.name == "normal" or not len(self.curved_):
            return normal
        # Reading the curves off a fine grid is many times faster than evaluating them per cell.
        grid = self.curves_.transform(np.linspace(0, 1, 1001)[:, None])
        curves = grid[np.rint(ranks[:, self.curved_] * 1000).astype(int)]
        return np.hstack([normal, curves.reshape(len(ranks), -1)])

    def outputs(self) -> list[Feature]:
        """What each column of the result stands for."""
        if self.name in ("gaps", "levels"):
            return self.features
        numbers = [self.features[at] for at in self.numbers_]
        made = [self.features[at] for at in self._with_role("ready")] + numbers
        if self.name == "splines" and numbers:
            curves = range(1, self.curves_.n_features_out_ + 1)
            bent = [numbers[at] for at in self.curved_]
            made += [replace(f, name=f"{f.name} (curve {n})") for f in bent for n in curves]
        made += [replace(numbers[at], name=f"{numbers[at].name} is empty") for at in self.gappy_]
        for feature in (self.features[at] for at in self._with_role("level")):
            made += [replace(feature, name=f"{feature.name} = {level}") for level in feature.levels]
        return made
