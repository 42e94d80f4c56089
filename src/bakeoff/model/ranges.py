"""A 90% range around each predicted amount, calibrated on out-of-fold errors.

A sketch learns how large the error is apt to be. Errors in units of that size give the range's ends
(normalised conformal prediction: Papadopoulos and others, 2002), for each band of predictions.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from bakeoff.model.features.operations import Typed
from bakeoff.model.features.signal import parts_of
from bakeoff.model.sketch import Sketch, fit_sketch
from bakeoff.table.values.columns import UNSEEN, Column
from bakeoff.task.observations import Observations

COVERAGE, _ALLOWANCE = 0.9, 0.009
_ROWS, _ROWS_PER_BAND, _BANDS = 30_000, 400, 6


@dataclass(frozen=True, eq=False)
class Ranges:
    size: Sketch
    knots: list[float]  # predictions
    lows: list[float]  # there, in sizes
    highs: list[float]
    floor: float | None
    # By column, how far a prediction may be off for a gap, or a new level, that the folds lacked.
    for_gaps: dict[str, float] = field(default_factory=dict)
    for_new: dict[str, float] = field(default_factory=dict)

    def __call__(
        self, typed: Typed | pd.DataFrame, said: np.ndarray, left: np.ndarray | float = 1
    ) -> np.ndarray:
        """The forecast: each prediction, then its low and its high end.

        `left` is the share of the folds' error that a row still has.
        """
        sizes = left * self.size(typed, said) if len(said) else said
        blind = sum(np.isnan(np.asarray(typed[n])) * far**2 for n, far in self.for_gaps.items())
        blind += sum((np.asarray(typed[n]) == UNSEEN) * far**2 for n, far in self.for_new.items())
        below, above = (
            np.hypot(sizes * np.interp(said, self.knots, ends), np.sqrt(blind))
            for ends in (self.lows, self.highs)
        )
        low, high = said - below, said + above
        low = low if self.floor is None else np.maximum(low, self.floor)
        return np.column_stack([said, low, high])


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
    least = None if floor is None else 0.0
    # The final fit has a quarter more rows than a fold's, and errs a little less.
    aim = min(COVERAGE - _ALLOWANCE + 1 / (len(bands[0]) + 1), 1)

    def ends(rows: np.ndarray) -> tuple[float, float]:
        """Equal tails, but for an end that stops at the prediction itself."""
        scaled, tails = (errors / sizes)[rows], np.linspace(1 - aim, 0, 101)
        lows, highs = (
            np.quantile(scaled, shares, weights=weights[rows], method="inverted_cdf")[:, None]
            for shares in (tails, 1 - tails)
        )
        lows, highs = lows.clip(max=0), highs.clip(0)
        holds = ((lows <= scaled) & (scaled <= highs)) @ weights[rows] / weights[rows].sum()
        at = int(np.argmax(holds >= aim - 1e-9))
        return float(lows[at, 0]), float(highs[at, 0])

    lows, highs = zip(*map(ends, bands), strict=True)
    return Ranges(sketch(parts >= 0), knots, list(lows), list(highs), least)
