"""Features of several columns: ratios and differences, crossed categories, and group means.

Trees are slow to find these by themselves. They are made of the columns that a small booster leans
on most, going by the fitting rows alone.
"""

import itertools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from bakeoff.cores import cores_for
from bakeoff.model.features import operations as ops
from bakeoff.model.features import signal
from bakeoff.model.features.encodings import fit_encoding
from bakeoff.model.features.operations import Feature, Features, Typed
from bakeoff.model.features.rates import CrossFitted, cross_fit
from bakeoff.table.values.columns import Column
from bakeoff.task.observations import Observations

_SAMPLE = 5_000
_PROBE = {"num_leaves": 12, "learning_rate": 0.15, "max_bin": 31, "feature_fraction": 0.6}
_PROBE |= {"force_col_wise": True, "deterministic": True, "verbose": -1}
_NUMBERS, _PAIRS = 12, 36
_CATEGORIES, _IN_TRIPLES, _CROSSES = 10, 6, 30
_GROUPS, _MEANS = 4, 5
_FEW_VALUES = 6  # a number with no more is no quantity
_BASE = 20_011  # its cube is still an exact float
_ALIKE = 3  # numbers whose spreads are within this factor may be in one unit
_ONE_GROUP = 0.99
_SIFTED, _SIFTING_ROWS = 24, 40_000

Keep = Callable[[str], bool]  # by a feature's name


def _gains(rows: np.ndarray, wanted: np.ndarray, **settings: float) -> np.ndarray:
    """What each input gives a small booster."""
    import lightgbm

    many = wanted.dtype.kind != "f" and wanted.max() > 1
    targets = [wanted == label for label in range(wanted.max() + 1)] if many else [wanted]
    fits = (lightgbm.train(_PROBE | settings, lightgbm.Dataset(rows, 1.0 * y), 40) for y in targets)
    return np.asarray(sum(fit.feature_importance("gain") for fit in fits))


def strengths(
    features: Features, matrix: np.ndarray, known: Observations, threads: int = 1
) -> pd.Series:
    """Each column's share of a small booster's gain, strongest first."""
    some = slice(None, None, len(matrix) // _SAMPLE + 1)
    encoding = fit_encoding("gaps", features.outputs, matrix[some])
    rows, wanted = encoding.transform(matrix[some]), signal.wanted(known, 4)[some]
    gains = _gains(rows, wanted, num_threads=threads, min_data_in_leaf=max(len(rows) // 100, 10))
    sources = [feature.source for feature in encoding.outputs(features.outputs)]
    by_column = pd.Series(gains).groupby(sources, sort=False).sum()
    return (by_column / max(by_column.sum(), 1e-12)).sort_values(ascending=False, kind="stable")


def _strongest(groups: Iterable[tuple[str, ...]], strength: pd.Series) -> list[tuple[str, ...]]:
    logs = np.log(strength + 1e-4).to_dict()
    return sorted(groups, key=lambda names: -sum(logs[name] for name in names) / len(names))


def _feature(name: str, source: str, *others: str) -> Feature:
    return Feature(source, name, "generated", others=others)


def _arithmetic(
    typed: Typed, names: list[str], strength: pd.Series, keep: Keep
) -> Iterator[CrossFitted]:
    spread = {name: float(np.nanstd(typed[name])) or 1 for name in names}
    made: list[tuple[str, str, str, float, float]] = []
    for a, b in _strongest(itertools.combinations(names, 2), strength)[:_PAIRS]:
        if min(np.nanmin(typed[a]), np.nanmin(typed[b])) >= 0:
            made += [(a, b, "/", 1, spread[b] / 1_000), (a, b, "*", 1, 1)]
            made += [(a, b, "+", 1, -1)] * (1 / _ALIKE < spread[a] / spread[b] < _ALIKE)
        else:
            made += [(a, b, "+", 1 / spread[a], sign / spread[b]) for sign in (1, -1)]
    named = [_feature(f"{a} {'-' if y < 0 else kind} {b}", a, b) for a, b, kind, _, y in made]
    if made := [each for each, feature in zip(made, named, strict=True) if keep(feature.name)]:
        left, right, kinds, first, second = map(list, zip(*made, strict=True))
        pairs = ops.Pairs(left, right, np.array(kinds), np.array(first), np.array(second))
        yield pairs, [feature for feature in named if keep(feature.name)], pairs(typed)


def _crosses(
    typed: Typed, names: list[str], strength: pd.Series, known: Observations, keep: Keep
) -> Iterator[CrossFitted]:
    wanted = signal.wanted(known)
    outputs = 1 if known.amount is not None or wanted.max() < 2 else wanted.max() + 1
    both = [*itertools.combinations(names, 2), *itertools.combinations(names[:_IN_TRIPLES], 3)]
    chosen = [list(each) for each in _strongest(both, strength)][: min(_CROSSES, 60 // outputs)]
    chosen = [each for each in chosen if keep(" with ".join(each))]
    for rates, block in cross_fit(typed, chosen, wanted, signal.parts_of(known.unit), 5.0, _BASE):
        yield rates, [_feature(" with ".join(rates.columns), *rates.columns)] * len(block), block


def _groups(typed: Typed, keys: list[str], means: list[str], keep: Keep) -> Iterator[CrossFitted]:
    for key in keys:
        names = [n for n in means if keep(f"{key} ({n})") or keep(f"{n} within {key}")]
        if not (names or keep(f"{key} (rows)")):
            continue
        numbers = pd.DataFrame({name: typed[name] for name in names}, range(len(typed[key])))
        groups = numbers.groupby(typed[key], dropna=False)
        table = np.column_stack([groups.size(), groups.mean()])
        table = np.vstack([table, [0, *numbers.mean()]])
        operation = ops.Groups(ops.Rates([key], 0, groups.size().index.to_numpy(), table), names)
        named = [_feature(f"{key} ({what})", key) for what in ("rows", *names)]
        named += [_feature(f"{name} within {key}", name, key) for name in names]
        yield operation, named, operation(typed)


def _divides(column: pd.Series) -> bool:
    """With nearly all rows in one group, its features would take the credit of other columns."""
    return bool(np.bincount(signal.by_value(column.to_numpy())).max() < _ONE_GROUP * len(column))


@dataclass(frozen=True)
class Plan:
    """The columns that features are made of, the strongest first."""

    strength: pd.Series
    numbers: list[str]
    kinds: list[str]
    keys: list[str]

    @classmethod
    def of(cls, strength: pd.Series, frame: pd.DataFrame, usable: dict[str, Column]) -> Self:
        values = {n: frame[n].nunique() for n in strength.index[: 4 * _NUMBERS] if n in usable}
        numbers = [n for n in values if not usable[n].has_levels and values[n] > _FEW_VALUES]
        few = max(2 * _FEW_VALUES, len(frame) // 100)
        kinds = [n for n in values if usable[n].has_levels or values[n] <= few]
        kinds = list(itertools.islice((n for n in kinds if _divides(frame[n])), _CATEGORIES))
        return cls(strength, numbers, kinds, [name for name in kinds if values[name] > 4][:_GROUPS])

    def made(self, typed: Typed, known: Observations, keep: Keep = bool) -> list[CrossFitted]:
        means = [name for name in self.numbers if name not in self.kinds][:_MEANS]
        return [
            *_arithmetic(typed, self.numbers[:_NUMBERS], self.strength, keep),
            *_crosses(typed, self.kinds, self.strength, known, keep),
            *_groups(typed, self.keys, means, keep),
        ]


def with_generated(
    features: Features,
    matrix: np.ndarray,
    frame: pd.DataFrame,
    known: Observations,
    columns: list[Column],
) -> tuple[Features, np.ndarray]:
    plan = Plan.of(strengths(features, matrix, known), frame, ops.combinable(features, columns))
    return features.extended(matrix, plan.made(ops.filled(frame, features.fills), known))


def with_sifted(
    features: Features,
    matrix: np.ndarray,
    frame: pd.DataFrame,
    known: Observations,
    columns: list[Column],
) -> tuple[Features, np.ndarray]:
    """For a table too large for them all: the few that serve best on a sample of its rows."""
    some = slice(None, None, (len(frame) - 1) // _SIFTING_ROWS + 1)
    sample, usable = frame.iloc[some], ops.combinable(features, columns)
    threads = cores_for(len(frame))
    plan = Plan.of(strengths(features, matrix, known, threads), sample, usable)
    tried, rows = features.extended(
        matrix[some], plan.made(ops.filled(sample, features.fills), known.take(some))
    )
    encoding = fit_encoding("generated", tried.outputs, rows)
    wanted, inputs = signal.wanted(known, 4)[some], encoding.outputs(tried.outputs)
    gains = _gains(encoding.transform(rows), wanted, num_threads=threads, feature_fraction=0.3)
    ranked = [inputs[at] for at in np.argsort(-gains, kind="stable")]
    best = {f.name for f in [f for f in ranked if f.role == "generated"][:_SIFTED]}
    made = plan.made(ops.filled(frame, features.fills), known, best.__contains__)
    return features.extended(
        matrix,
        [(op, [replace(f, role="sifted") for f in named], block) for op, named, block in made],
    )
