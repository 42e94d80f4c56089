"""What the model says over a column's whole range, if all else stays as it is."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from bakeoff.cores import spread
from bakeoff.decision.probing import with_each
from bakeoff.search.pool import Pool
from bakeoff.table.values.columns import Column
from bakeoff.task.base import Task
from bakeoff.task.classes import Classes

_STEPS = 9  # of each kind: by rows, by distinct values, and by distance
_FEW_VALUES, _MOST_LEVELS = 20, 42
_SLACK = 0.1  # of a curve's whole rise: a smaller dip is no turn, and a value so near the top ties
_FLAT = 0.002  # of a probability, or of the predictions' spread


@dataclass(frozen=True)
class Point:
    shown: str
    value: float | None  # None for an empty cell
    score: float
    rows: int  # the training rows that have this value, or lie nearest to it


@dataclass(frozen=True)
class Effect:
    column: str
    label: str  # the class, or the amount
    ordered: bool
    sentence: str
    points: list[Point]


def _grid(values: pd.Series, column: Column) -> pd.Series:
    """The rows by value, with any gaps last."""
    filled = values[values >= 0] if column.has_levels else values.dropna()
    counts = filled.value_counts()
    if column.has_levels:
        counts = counts.head(_MOST_LEVELS)
    elif len(counts) > _FEW_VALUES:
        distinct, shares = np.sort(counts.index), np.linspace(0, 1, _STEPS)
        even = distinct[
            np.searchsorted(distinct, np.linspace(distinct[0], distinct[-1], _STEPS)).clip(
                max=len(distinct) - 1
            )
        ]
        ranked = (
            np.quantile(each, s, method="nearest")
            for each, s in ((filled, [0.02, *shares, 0.98]), (distinct, shares[::2]))
        )
        grid = np.unique(np.concatenate([even, *ranked]))
        nearest = np.searchsorted((grid[1:] + grid[:-1]) / 2, counts.index)
        counts = counts.groupby(grid[nearest]).sum()
    gaps = pd.Series([int(values.isna().sum())], [np.nan])
    return pd.concat([counts if column.has_levels else counts.sort_index(), gaps[gaps > 0]])


def _at(points: list[Point], scores: np.ndarray, ordered: bool) -> str:
    """Where the scores are highest."""
    order = np.argsort(-scores, kind="stable")
    tied = [
        points[at].shown for at in order if scores[at] >= scores.max() - _SLACK * np.ptp(scores)
    ]
    if ordered or len(tied) == 1:
        return tied[0]
    return (
        f"{', '.join(tied[:3])} and {len(tied) - 3} more"
        if len(tied) > 3
        else f"{', '.join(tied[:-1])} and {tied[-1]}"
    )


def describe(points: list[Point], words: tuple[str, ...], *, ordered: bool, flat: float) -> str:
    """A direction only where the curve has one."""
    (most, least, more, less), filled = words, [p for p in points if p.value is not None]
    scores, gap = (
        np.array([p.score for p in filled]),
        next((p for p in points if p.value is None), None),
    )
    slack = _SLACK * np.ptp(scores)
    if np.ptp(scores) <= flat:
        said = "hardly changes with its value"
    elif ordered and (np.maximum.accumulate(scores) - scores).max() <= slack:
        said = f"gets {more} as it rises"
    elif ordered and (scores - np.minimum.accumulate(scores)).max() <= slack:
        said = f"gets {less} as it rises"
    else:
        top, bottom = (_at(filled, sign * scores, ordered) for sign in (1, -1))
        said = f"is {most} at {top}, and {least} at {bottom}"
        said = f"goes up and down with it: it {said}" if ordered else said
    if gap and not scores.min() - slack - flat <= gap.score <= scores.max() + slack + flat:
        way = more if gap.score > scores.max() else less
        said += f". An empty cell makes it {way} than any value does"
    return said


def _words(task: Task, output: int) -> tuple[str, tuple[str, ...]]:
    if isinstance(target := task.target, Classes):
        return target.labels[output], ("likeliest", "rarest", "likelier", "rarer")
    return target.column, ("highest", "lowest", "higher", "lower")


def find_effects(
    pool: Pool, trained: pd.DataFrame, columns: list[Column], most: int
) -> list[Effect]:
    task = pool.shared.task
    judged = task.judged(np.arange(task.outputs))
    plain = [(trained[c.name], c) for c in columns if c.kind != "text"]
    found = spread(lambda each: _grid(*each), plain, len(trained))
    grids = {c.name: grid for (_, c), grid in zip(plain, found, strict=True) if len(grid) > 1}
    changes: list[tuple[str, object]] = [
        (name, x) for name, grid in grids.items() for x in grid.index
    ]
    some = trained.sample(min(len(trained), most), random_state=0)
    forecasts, effects = with_each(pool, some, changes), []
    means = iter([forecast.mean(axis=0) for forecast in forecasts])
    for column in (column for column in columns if column.name in grids):
        grid = grids[column.name]
        curve = np.array([next(means) for _ in grid])
        output = judged[int(np.ptp(curve[:, judged], axis=0).argmax())]
        points = [
            Point(column.show(x), None if np.isnan(x) else float(x), float(score), int(rows))
            for x, rows, score in zip(grid.index, grid, curve[:, output], strict=True)
        ]
        ordered = not column.has_levels and grid.index.notna().sum() > 2
        flat = _FLAT * (float(np.vstack(forecasts)[:, 0].std()) if task.outputs == 1 else 1)
        label, words = _words(task, output)
        sentence = describe(points, words, ordered=ordered, flat=flat)
        if len(column.levels) > _MOST_LEVELS:
            sentence += (
                f". Only its {_MOST_LEVELS} commonest of {len(column.levels):,} values were tried"
            )
        effects.append(Effect(column.name, label, bool(ordered), f"{sentence}.", points))
    return effects
