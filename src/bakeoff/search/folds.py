"""Cut the training rows into folds, stored as one column of roles per fold."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.model_selection import RepeatedKFold, RepeatedStratifiedKFold, TimeSeriesSplit

from bakeoff.audit.split import Sides, apart_by_group, rows_of, unit_strata
from bakeoff.errors import InputError, count
from bakeoff.recipe import Folds, Search, Split
from bakeoff.task.observations import Observations

SPLITS, _FEW_SPLITS = 5, 3
_TINY, _LARGE = 400, 3_000  # rows; three folds take half the time of five, for as good a blend
_SMALL = 1_500  # rows below which one round of folds is too noisy to rank by
_FIT, _CHECK = 1, 2


@dataclass(frozen=True)
class Fold:
    repeat: int
    fit: np.ndarray
    check: np.ndarray


def make_folds(
    rows: Observations, recipe: Folds, split: Split, search: Search, seed: int
) -> pd.DataFrame:
    seed = seed if recipe.seed is None else recipe.seed
    if rows.time is not None:
        cuts = list(_by_time(rows, rows.time, recipe, split.gap, seed))
        splits = len(cuts)
    elif recipe.window:
        raise InputError("folds.window needs a time column. Pass --time.")
    else:
        splits, cuts = _at_random(rows, recipe, split, seed, _usual(len(rows), search))
    roles = np.zeros((len(cuts), len(rows)), dtype=np.int8)
    for role, (fit, check) in zip(roles, cuts, strict=True):
        role[fit], role[check] = _FIT, _CHECK
    return pd.DataFrame(
        roles.T, columns=[f"{at // splits}.{at % splits}" for at in range(len(cuts))]
    )


def read_folds(roles: pd.DataFrame) -> list[Fold]:
    return [
        Fold(
            int(str(name).split(".")[0]),
            np.flatnonzero(role == _FIT),
            np.flatnonzero(role == _CHECK),
        )
        for name, role in roles.filter(like=".").items()
    ]


def _usual(rows: int, search: Search) -> tuple[int, int]:
    """The splits and repeats. The portfolio ships a blend, so its ranks matter less."""
    if search.models or search.effort == "high":
        return SPLITS, 1 + (rows < _SMALL)
    few = rows >= _LARGE or (search.effort == "quick" and rows >= _TINY)
    return _FEW_SPLITS if few else SPLITS, 1 + (rows < _TINY)


def _at_random(
    rows: Observations, recipe: Folds, split: Split, seed: int, usual: tuple[int, int]
) -> tuple[int, list[Sides]]:
    units = np.arange(len(rows)) if recipe.is_literal(split) else rows.unit
    stated = recipe.stated("splits", "repeats", "seed") and rows.group is None
    numbers, strata = unit_strata(units, rows.label)
    second = int(np.sort(np.bincount(strata, minlength=2))[-2])
    if len(strata) < 2:
        raise InputError("The training rows are all of one group, so nothing can be validated.")
    splits, repeats = (SPLITS, 1) if stated else usual
    splits = min(recipe.splits or splits, second if second > 1 else len(strata))
    repeats = recipe.repeats or repeats
    kind = RepeatedStratifiedKFold if second > 1 else RepeatedKFold
    cuts = kind(n_splits=splits, n_repeats=repeats, random_state=seed).split(strata, strata)
    # A class with fewer rows than folds has a finding of its own.
    with warnings.catch_warnings(action="ignore"):
        return splits, [(rows_of(fit, numbers), rows_of(check, numbers)) for fit, check in cuts]


def _by_time(
    rows: Observations, time: np.ndarray, recipe: Folds, gap: int, seed: int
) -> Iterator[Sides]:
    """Windows over whole timestamps: expanding, or rolling if the recipe gives their length."""
    if (recipe.repeats or 1) > 1:
        raise InputError("Folds in time order are always the same, so folds.repeats must be 1.")
    moments, period = np.unique(time, return_inverse=True)
    labels, usable = rows.outcome, 0
    for splits in range(min(recipe.splits or SPLITS, len(moments) - 1), 0, -1):
        if len(moments) - gap <= len(moments) // (splits + 1) * splits:
            continue
        cutter = TimeSeriesSplit(max(splits, 2), max_train_size=recipe.window, gap=gap)
        last = np.arange(len(moments))
        for early, late in cutter.split(moments) if splits > 1 else [(last[: -1 - gap], last[-1:])]:
            fit, check = (np.flatnonzero(np.isin(period, side)) for side in (early, late))
            if rows.group is not None:
                fit, check = apart_by_group(fit, check, rows.group, seed)
            if len(np.unique(labels[fit])) > 1 and len(check):
                usable += 1
                yield fit, check
        break
    if not usable:
        raise InputError(
            f"The training rows' {count(len(moments), 'timestamp')} leave no window with two "
            "outcomes to learn from and later rows to check. Use a finer time or a smaller gap."
        )
