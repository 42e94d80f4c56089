"""A 90% range around each predicted amount, calibrated on out-of-fold errors.

A sketch learns how large the error is apt to be. Errors in units of that size give the range's ends
(normalised conformal prediction: Papadopoulos and others, 2002), for each band of predictions.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from bakeoff.model.features.operations import Typed
from bakeoff.model.features.signal import parts_of
from bakeoff.model.sketch import Sketch, fit_sketch
from bakeoff.table.values.columns import Column
from bakeoff.task.losses import quantile
from bakeoff.task.observations import Observations

COVERAGE = 0.9
_ROWS, _ROWS_PER_BAND, _BANDS = 30_000, 400, 6


@dataclass(frozen=True, eq=False)
class Ranges:
    size: Sketch
    knots: list[float]  # predictions
    lows: list[float]  # there, in sizes
    highs: list[float]
    floor: float | None

    def __call__(self, typed: Typed | pd.DataFrame, said: np.ndarray) -> np.ndarray:
        """The forecast: each prediction, then its low and its high end."""
        sizes = self.size(typed, said) if len(said) else said
        return np.column_stack([said, *self.ends(said, sizes)])

    def ends(self, said: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        low, high = (said + sizes * np.interp(said, self.knots, e) for e in (self.lows, self.highs))
        return low if self.floor is None else np.maximum(low, self.floor), high


def fit_ranges(
    typed: pd.DataFrame,
    columns: Sequence[Column],
    known: Observations,
    said: np.ndarray,
    floor: float | None,
) -> Ranges:
    """`said` holds the out-of-fold predictions for these rows."""
    some = slice(None, None, len(said) // _ROWS + 1)
    typed, known, said = typed.iloc[some], known.take(some), said[some]
    errors, weights = known.outcome - said, known.weights
    wanted = np.abs(errors).clip(max=np.quantile(np.abs(errors), 0.99))

    def sketch(rows: np.ndarray) -> Sketch:
        inputs = typed[rows], columns, said[rows]
        return fit_sketch(*inputs, wanted[rows], weights[rows], sizes=True)

    sizes, parts = np.empty(len(said)), parts_of(known.unit, 3)
    for inside in (parts == part for part in np.unique(parts)):
        sizes[inside] = sketch(~inside if len(said) > 2 else inside)(typed[inside], said[inside])
    count = int(np.clip(len(said) // _ROWS_PER_BAND, 1, _BANDS))
    bands = np.array_split(np.argsort(said, kind="stable"), count)
    knots = [float(np.median(said[rows])) for rows in bands]
    whole = Ranges(sketch(parts >= 0), knots, [], [], None if floor is None else 0.0)

    def with_tails(tail: float) -> Ranges:
        lows, highs = (
            [quantile((errors / sizes)[rows], share, weights[rows]) for rows in bands]
            for share in (tail, 1 - tail)
        )
        return replace(
            whole, lows=np.minimum(lows, 0).tolist(), highs=np.maximum(highs, 0).tolist()
        )

    # An end at zero, or at the prediction itself, holds more than its share, so the tails can grow.
    aim = min(COVERAGE * (1 + count / len(said)), 1)
    for tail in np.linspace(1 - COVERAGE, 0, 26):
        low, high = (found := with_tails(tail)).ends(said, sizes)
        if np.average((low <= known.outcome) & (known.outcome <= high), weights=weights) >= aim:
            break
    return found
