"""The encodings that estimators want, each made from the features' matrix.

gaps      numbers with their gaps, and categories as class rates: for boosters
levels    the same, with small categories as level numbers that LightGBM splits itself
codes     the same, with large ones too, for CatBoost
filled    means in the gaps, and the smallest categories one-hot: for trees
scaled    standardised numbers and one-hot categories: for linear and distance models
normal    the same, with each number's ranks made normal: for neural nets
splines   the same, with a few smooth curves per number
smooth    halfway between `scaled` and `normal`: for kernels
ramps     the same, with a few ramps per number: for the portfolio's net

`generated` and `generated_filled` are `gaps` and `filled` with the generated features.
`sifted` is `gaps` with the best few of those, and `nearby` with the outcomes of the nearest rows.
What a recipe has encoded passes through every encoding unchanged.
"""

import itertools
from dataclasses import dataclass, replace
from functools import cache
from typing import Annotated, Literal

import numpy as np
from pydantic import Field
from scipy import special
from sklearn.preprocessing import QuantileTransformer, SplineTransformer

from bakeoff.bundle import Array
from bakeoff.cores import by_block
from bakeoff.model.features.operations import Feature

_SAMPLE = 20_000
_FARTHEST = 8  # standard deviations; one wild cell must not decide a linear model's score
_TAIL = 0.02  # ranks beyond this count as this
OWN_LEVELS = 3  # up to so many, a booster splits a category as it does a number
_RAMPS, _ALL_RAMPS = 8, 120  # per number, and in all
# Those that add features of a role to another encoding.
_EXTENDED = {
    "generated": ("gaps", "generated"),
    "generated_filled": ("filled", "generated"),
    "sifted": ("gaps", "sifted"),
    "nearby": ("gaps", "nearby"),
}


@dataclass(frozen=True, eq=False)
class Standard:
    centres: Array
    spreads: Array
    limits: Array
    shape: Literal["standard"] = "standard"

    def __call__(self, numbers: np.ndarray) -> np.ndarray:
        return ((numbers - self.centres) / self.spreads).clip(-self.limits, self.limits)


@dataclass(frozen=True, eq=False)
class Ranks:
    """Each number's rank, made normal, and for some numbers the curves' values at that rank."""

    quantiles: Array  # shares by numbers
    shares: Array
    tail: float
    curved: list[int]
    curves: Array  # on an even grid of ranks, which is many times faster than evaluating them
    shape: Literal["ranks"] = "ranks"

    def __call__(self, numbers: np.ndarray) -> np.ndarray:
        ranks = np.empty_like(numbers)
        for at, (values, steps) in enumerate(zip(numbers.T, self.quantiles.T, strict=True)):
            # From both ends, so that a value which fills several quantiles gets their middle.
            down = np.interp(-values, -steps[::-1], -self.shares[::-1])
            ranks[:, at] = 0.5 * (np.interp(values, steps, self.shares) - down)
        ranks[numbers == self.quantiles[-1]] = 1
        ranks[numbers == self.quantiles[0]] = 0
        normal = special.ndtri(ranks.clip(self.tail, 1 - self.tail))
        if not self.curved:
            return normal
        curves = self.curves[np.rint(ranks[:, self.curved] * (len(self.curves) - 1)).astype(int)]
        return np.hstack([normal, curves.reshape(len(ranks), -1)])


@dataclass(frozen=True, eq=False)
class Smooth:
    """Gorishniy and others (2022), On embeddings for numerical features."""

    standard: Standard
    ranks: Ranks
    ramped: list[int]  # per ramp, its number
    starts: Array
    widths: Array
    shape: Literal["smooth"] = "smooth"

    def __call__(self, numbers: np.ndarray) -> np.ndarray:
        standard = self.standard(numbers)
        smooth = (standard / np.sqrt(1 + np.square(standard / 4)) + self.ranks(numbers)) / 2
        ramps = ((smooth[:, self.ramped] - self.starts) / self.widths).clip(0, 1) - 0.5
        return np.hstack([smooth, ramps])


@dataclass(frozen=True, eq=False)
class Encoding:
    """Columns are given by their places in the matrix, and come out in the order of the fields."""

    plain: list[int]  # passed through
    numbers: list[int]
    fills: Array
    shaper: Annotated[Standard | Ranks | Smooth, Field(discriminator="shape")] | None
    gappy: list[int]  # the numbers, by their own places, that get a marker for their gaps
    one_hot: list[tuple[int, int]]  # with their numbers of levels
    categorical: list[int]  # the outputs that are level numbers

    def transform(self, matrix: np.ndarray) -> np.ndarray:
        if not self.numbers and not self.one_hot:
            return matrix if len(self.plain) == matrix.shape[1] else matrix[:, self.plain]
        return by_block(lambda rows: self._encoded(matrix[rows]), len(matrix))

    def _encoded(self, matrix: np.ndarray) -> np.ndarray:
        numbers = matrix[:, self.numbers]
        gaps = np.isnan(numbers)
        numbers = np.where(gaps, self.fills, numbers)
        blocks = [matrix[:, self.plain], self.shaper(numbers) if self.shaper else numbers]
        blocks.append(gaps[:, self.gappy])
        blocks += [matrix[:, [at]] == np.arange(levels) for at, levels in self.one_hot]
        return np.hstack(blocks, dtype=float)

    def about(self, features: list[Feature]) -> dict[str, list[int]]:
        """What a learner must be told of the result's columns."""
        signs = (
            [each.monotone for each in self.outputs(features)]
            if any(f.monotone for f in features)
            else []
        )
        return {"categorical": self.categorical, "signs": signs}

    def outputs(self, features: list[Feature]) -> list[Feature]:
        """What each column of the result stands for."""
        numbers = [features[at] for at in self.numbers]
        made = [features[at] for at in self.plain] + numbers
        if isinstance(self.shaper, Ranks):
            curves = range(1, self.shaper.curves.shape[1] + 1)
            bent = [numbers[at] for at in self.shaper.curved]
            made += [replace(f, name=f"{f.name} (curve {n})") for f in bent for n in curves]
        if isinstance(self.shaper, Smooth):
            made += [
                replace(numbers[at], name=f"{numbers[at].name} (ramp)") for at in self.shaper.ramped
            ]
        made += [
            replace(numbers[at], name=f"{numbers[at].name} is empty", monotone=0)
            for at in self.gappy
        ]
        for feature in (features[at] for at, _ in self.one_hot):
            made += [replace(feature, name=f"{feature.name} = {level}") for level in feature.levels]
        return made


def extra_role(name: str) -> str | None:
    """Of the features that are made only for encodings such as this one."""
    return _EXTENDED.get(name, (name, None))[1]


def _plain_name(name: str) -> str:
    return _EXTENDED.get(name, (name, None))[0]


def _takes(name: str, feature: Feature) -> bool:
    """A category of few levels comes either as its level or as its class rate."""
    most_levels = {"gaps": OWN_LEVELS, "filled": 8}.get(_plain_name(name), np.inf)
    if feature.role in ("code", "generated", "sifted", "nearby"):
        return name == "codes" if feature.role == "code" else feature.role == extra_role(name)
    if feature.role in ("level", "level_rate"):
        return (feature.role == "level") == (len(feature.levels) <= most_levels)
    return True


@cache
def _curves() -> np.ndarray:
    splines = SplineTransformer(n_knots=5, degree=2, include_bias=False).fit([[0.0], [1.0]])
    return np.asarray(splines.transform(np.linspace(0, 1, 1001)[:, None]))


def _standard(numbers: np.ndarray) -> Standard:
    centres, spreads = numbers.mean(axis=0), numbers.std(axis=0)
    spreads = np.where(spreads > 1e-12 * np.abs(centres), spreads, 1)
    rare_flags = np.where(np.isin(numbers[:_SAMPLE], (0, 1)).all(axis=0), 1 / spreads.clip(0.02), 0)
    return Standard(centres, spreads, np.maximum(_FARTHEST, rare_flags))


def _ranks(sample: np.ndarray, *, curves: bool) -> Ranks:
    fitted = QuantileTransformer(n_quantiles=min(100, len(sample)), subsample=None).fit(sample)
    varied = [at for at, steps in enumerate(fitted.quantiles_.T) if len(np.unique(steps)) > 3]
    return Ranks(fitted.quantiles_, fitted.references_, _TAIL, varied if curves else [], _curves())


def _smooth(numbers: np.ndarray, sample: np.ndarray, *, ramps: bool) -> Smooth:
    plain = Smooth(_standard(numbers), _ranks(sample, curves=False), [], np.zeros(0), np.zeros(0))
    values = plain(sample).T
    varied = [at for at, each in enumerate(values) if ramps and len(np.unique(each)) > 3]
    count = min(_ALL_RAMPS // max(len(varied), 1), _RAMPS)
    if count < 2 or not varied:
        return plain
    knots = {at: np.unique(np.quantile(values[at], np.linspace(0, 1, count + 1))) for at in varied}
    made = [(at, low, high - low) for at in varied for low, high in itertools.pairwise(knots[at])]
    ramped, starts, widths = zip(*made, strict=True)
    return replace(plain, ramped=list(ramped), starts=np.array(starts), widths=np.array(widths))


def fit_encoding(name: str, features: list[Feature], matrix: np.ndarray) -> Encoding:
    taken = {at: feature for at, feature in enumerate(features) if _takes(name, feature)}

    def with_role(*roles: str) -> list[int]:
        return [at for at, feature in taken.items() if feature.role in roles]

    name = _plain_name(name)
    if name in ("gaps", "levels", "codes"):
        own = [
            f.role == "code" or (f.role == "level" and len(f.levels) > OWN_LEVELS)
            for f in taken.values()
        ]
        return Encoding(list(taken), [], np.zeros(0), None, [], [], np.flatnonzero(own).tolist())
    places = with_role("number", "rate", "level_rate", "generated")
    numbers = matrix[:, places]
    gaps, some = np.isnan(numbers), slice(None, None, len(numbers) // _SAMPLE + 1)
    middle = np.nanmean if name == "filled" else np.nanmedian
    fills = np.nan_to_num(middle(numbers[some], axis=0)) if places else np.zeros(0)
    shaper: Standard | Ranks | Smooth | None = None
    if places and name == "scaled":
        shaper = _standard(np.where(gaps, fills, numbers))
    elif places and name in ("smooth", "ramps"):
        whole = np.where(gaps, fills, numbers)
        shaper = _smooth(whole, whole[some], ramps=name == "ramps")
    elif places and name != "filled":
        shaper = _ranks(np.where(gaps[some], fills, numbers[some]), curves=name == "splines")
    # A tree finds the filled-in mean by itself, and a marker would use up its splits.
    gappy = [] if name == "filled" else np.flatnonzero(gaps.any(axis=0)).tolist()
    one_hot = [(at, len(features[at].levels)) for at in with_role("level")]
    return Encoding(with_role("ready"), places, fills, shaper, gappy, one_hot, [])
