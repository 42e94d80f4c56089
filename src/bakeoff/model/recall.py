"""Correct a prediction by what the model missed on the row's relatives among the training rows.

The folds choose a model for new cases, which does not try to remember one. Where the rows to score
may be of known cases, this adds that memory, and leaves a row with no near relative as it is.
"""

import itertools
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
_JUDGING = 10_000
_WILD = 0.995  # a miss beyond this quantile may be a slip in the label
_CAUTION = 0.5  # ranges narrowed in full held as little as 86% of new rows on public tables
_HARM = 0.5  # of that to a new case counts, since the final fit misses its own rows by less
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

    def meetings(rows: np.ndarray, most: int) -> list[Meeting]:
        return [(rows[:most], rows), (rows[:most], np.flatnonzero(folds != folds[rows[0]]))]

    def learned(taught: list[np.ndarray]) -> Distance:
        each = (meetings(rows, _ASKING // len(parts)) for rows in taught)
        return learn_distance(space, cloud, list(itertools.chain.from_iterable(each)))

    # Each fold is judged by a distance that other folds taught.
    found, halves = [], [parts[::2], parts[1::2]]
    for judged, distance in zip(halves, map(learned, halves[::-1]), strict=True):
        placed = replace(cloud, points=distance.space(typed))
        for rows in judged:
            (asking, own), (_, others) = meetings(rows, _JUDGING // len(parts))
            points = placed.points[asking]
            if_known = distance.foretold(placed.of(own), points, among_them=True)
            found.append((asking, *if_known, distance.foretold(placed.of(others), points)[0]))
    some, by, known, by_strangers = map(np.concatenate, zip(*found, strict=True))
    truth, plain, weights = truth.take(some), scores[some], cloud.weights[some]
    recalled, misled = task.moved(plain, by), task.moved(plain, by_strangers)
    before, after, wronged = (
        task.losses(truth.labels, each) * weights for each in (plain, recalled, misled)
    )
    gain = before - after - _HARM * (wronged - before)
    if not gain.mean() > max(_WORTH * before.mean(), _SURE * gain.std() / np.sqrt(len(gain))):
        return None
    missed, left = (np.abs(_missed(truth, each)).sum(axis=1) for each in (plain, recalled))
    narrowing = known**2 @ (missed - left) / (known**4 @ missed)
    return Recall(learned(parts), largest, _CAUTION * float(np.clip(narrowing, 0, 1)))
