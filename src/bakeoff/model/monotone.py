"""Make a linear model obey monotone columns, and check that any estimator does."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

_ROWS, _STEPS = 60, 25
_ROUNDING = 1e-6


def drop_wrong_signs(
    linear: Any, signs: np.ndarray, rows: np.ndarray, fit: Callable[[np.ndarray], Any]
) -> None:
    """Fit again without each input whose slope has the wrong sign, until none has."""
    used = np.ones(len(signs), dtype=bool)
    while (wrong := used & (signs * np.ravel(linear.coef_) < 0)).any():
        used &= ~wrong
        fit(rows * used)
    linear.coef_ = linear.coef_ * used


def check_monotone(
    scores: Callable[[np.ndarray], np.ndarray], rows: np.ndarray, signs: Sequence[int]
) -> None:
    """Some parameters undo a library's constraint without a word."""
    for at in np.flatnonzero(signs).tolist():
        some = rows[:: len(rows) // _ROWS + 1]
        tried = np.tile(some, (_STEPS, 1))
        tried[:, at] = np.repeat(np.nanquantile(rows[:, at], np.linspace(0, 1, _STEPS)), len(some))
        said = scores(tried)[:, -1].reshape(_STEPS, -1)
        if (signs[at] * np.diff(said, axis=0)).min() < -_ROUNDING * np.abs(said).max():
            raise ValueError("with these parameters it is not monotone")
