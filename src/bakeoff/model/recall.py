"""Correct a prediction by what the model missed on the row's relatives among the training rows.

The folds choose a model for new cases, which does not try to remember one. Where the rows to score
may be of known cases, this adds that memory, and leaves a row with no near relative as it is.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from bakeoff.model.features.distance import Distance, Meeting, learn_distance
from bakeoff.model.features.operations import Typed
from bakeoff.model.features.space import Cloud, space_of
from bakeoff.table.values.columns import Column
from bakeoff.task.metrics import Truth

MOST_ROWS = 100_000
_COLUMNS = 40
_ASKING = 1_500  # rows that teach the distance
_JUDGING = 4_000  # per fold
_WILD = 0.995  # a miss beyond this quantile may be a slip in the label
_CAUTION = 0.5  # ranges narrowed in full held as little as 86% of new rows on public tables
_WORTH, _SURE = 0.015, 3  # the share of the loss to save, and by how many standard errors


@dataclass(frozen=True, eq=False)
class Recall:
    distance: Distance
    largest: float  # of a miss that counts
    narrowing: float = 0  # the share of its error that a row loses if its case is surely known

    def __call__(self, misses: Cloud, typed: Typed | pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """Per row, the correction, and the share of the usual error that is left after it."""
        by, known = self.distance.foretold(misses, self.distance.space(typed))
        return by, 1 - self.narrowing * known**2

    def misses(self, typed: pd.DataFrame, truth: Truth, scores: np.ndarray) -> Cloud:
        missed = _missed(truth, scores).clip(-self.largest, self.largest).astype(np.float32)
        weights = truth.weigh()[0]
        return Cloud(self.distance.space(typed), missed, weights / weights.mean())


def _missed(truth: Truth, scores: np.ndarray) -> np.ndarray:
    return np.asarray(truth.task.repeated(truth.labels, scores) - scores)


def fit_recall(
    typed: pd.DataFrame,
    columns: Sequence[Column],
    truth: Truth,
    scores: np.ndarray,
    folds: np.ndarray,
) -> Recall | None:
    """From out-of-fold scores, and each one's fold. None unless it clearly helps.

    Rows of one fold were equally new to its fit, so they show how far a miss carries over. Those
    of other folds are strangers, whose misses must count for nothing.
    """
    space, task = space_of(typed, columns[:_COLUMNS]), truth.task
    random = np.random.default_rng(0)
    parts = [random.permutation(np.flatnonzero(folds == fold)) for fold in np.unique(folds)]
    if not space.axes or len(parts) < 2:
        return None
    largest = float(np.quantile(np.abs(_missed(truth, scores)), _WILD, method="lower"))
    cloud = Recall(Distance(space, 1), largest).misses(typed, truth, scores)

    def learned(taught: list[np.ndarray]) -> Distance:
        meetings: list[Meeting] = []
        for rows in taught:
            asking, strangers = rows[: _ASKING // len(parts)], folds != folds[rows[0]]
            meetings += [(asking, rows), (asking, np.flatnonzero(strangers))]
        return learn_distance(space, cloud, meetings)

    # Each fold is judged by a distance that other folds taught.
    by, known, halves = np.zeros_like(scores), np.zeros(len(scores)), [parts[::2], parts[1::2]]
    for judged, distance in zip(halves, map(learned, halves[::-1]), strict=True):
        for rows in judged:
            own = replace(cloud.of(rows), points=distance.space(typed.iloc[rows]))
            some = rows[:_JUDGING]
            by[some], known[some] = distance.foretold(own, own.points[:_JUDGING], among_them=True)
    some = np.concatenate([rows[:_JUDGING] for rows in parts])
    truth, both = truth.take(some), (scores[some], task.moved(scores, by)[some])
    before, after = (task.losses(truth.labels, each) * cloud.weights[some] for each in both)
    gain = before - after
    if gain.mean() <= max(_WORTH * before.mean(), _SURE * gain.std() / np.sqrt(len(gain))):
        return None
    before, after = (np.abs(_missed(truth, each)).sum(axis=1) for each in both)
    sure = known[some] ** 2
    narrowing = sure @ (before - after) / (sure**2 @ before)
    return Recall(learned(parts), largest, _CAUTION * float(np.clip(narrowing, 0, 1)))
