"""A small booster on the typed columns themselves, for what a model says besides its scores."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from bakeoff.model.features.gaps import fit_middles
from bakeoff.model.features.operations import Typed, filled
from bakeoff.model.learners.lightgbm import LightGBMTrees
from bakeoff.table.values.columns import Column

_ROWS, _COLUMNS, _LEVELS = 30_000, 30, 100
_SETTINGS = {"num_leaves": 8, "learning_rate": 0.1, "max_bin": 63, "lambda_l2": 5}
_SETTINGS |= {"feature_fraction": 0.7, "force_col_wise": True, "num_threads": 1, "verbose": -1}


@dataclass(frozen=True, eq=False)
class Sketch:
    columns: list[str]
    trees: LightGBMTrees
    scale: float
    fills: dict[str, float] = field(default_factory=dict)

    def __call__(self, typed: Typed | pd.DataFrame, first: np.ndarray) -> np.ndarray:
        matrix = _matrix(typed, self.columns, self.fills, first)
        return np.asarray(self.trees(matrix)[:, 0] * self.scale)


def _matrix(
    typed: Typed | pd.DataFrame, names: Sequence[str], fills: dict[str, float], first: np.ndarray
) -> np.ndarray:
    return np.column_stack([first, *filled({name: typed[name] for name in names}, fills).values()])


def fit_sketch(
    typed: pd.DataFrame,
    columns: Sequence[Column],
    first: np.ndarray,
    wanted: np.ndarray,
    weights: np.ndarray | None,
    *,
    sizes: bool = False,
) -> Sketch:
    """`columns` come strongest first. `first` is one more input. `sizes` are never negative."""
    import lightgbm

    used = [c for c in columns if c.kind != "text" and len(c.levels) <= _LEVELS][:_COLUMNS]
    names, some = [column.name for column in used], slice(None, None, len(wanted) // _ROWS + 1)
    scale = float(np.abs(wanted).mean()) or 1.0
    fills = fit_middles(filled(typed[names], {}), used)
    data = lightgbm.Dataset(
        _matrix(typed.iloc[some], names, fills, first[some]),
        wanted[some] / scale + 1e-6 * sizes,
        weight=None if weights is None else weights[some],
        categorical_feature=[at + 1 for at, column in enumerate(used) if column.has_levels],
    )
    rows = len(wanted[some])
    settings = _SETTINGS | {"objective": "gamma" if sizes else "l2"}
    settings |= {"min_data_in_leaf": int(np.clip(rows // 25, 15, 100)), "feature_pre_filter": False}
    booster = lightgbm.train(settings, data, int(np.clip(rows**0.5, 15, 80)))
    trees = LightGBMTrees(booster.model_to_string().encode(), amounts=True)
    return Sketch(names, trees, scale, fills)
