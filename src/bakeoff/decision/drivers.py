"""What drives the model and where it does worst, by the user's own columns."""

import math
import time
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bakeoff.model.estimator import StoredEstimator
from bakeoff.model.features.operations import Feature
from bakeoff.model.spec import Model
from bakeoff.search.evaluator import sample_rows
from bakeoff.search.pool import Pool
from bakeoff.table.values.columns import Column
from bakeoff.task.base import Task
from bakeoff.task.classes import Classes
from bakeoff.task.metrics import METRICS, Truth, score
from bakeoff.task.observations import strata_of

MOST_COLUMNS = 40
_SHUFFLED_ROWS = 24_000  # over all columns
_EFFECTS = 6
_EFFECT_ROWS = 100
_SEGMENT_ROWS = 30


@dataclass(frozen=True)
class Effect:
    """The mean probability of a class when every row is given each of some values."""

    column: str
    label: str
    direction: str
    points: list[tuple[str, float]]


@dataclass(frozen=True)
class Segment:
    column: str
    value: str
    rows: int
    wrong: float
    roc_auc: float | None  # with classes
    bias: float | None = None  # of an amount


@dataclass(frozen=True)
class Weights:
    model: str
    kind: str  # coefficients or importances
    values: list[tuple[str, float]]


@dataclass(frozen=True)
class Drivers:
    importance: dict[str, float]  # the fall in ROC AUC or R² when the column is shuffled
    effects: list[Effect]
    weights: list[Weights]
    segments: list[Segment]
    wrong: float


def _inputs(model: Model, estimator: StoredEstimator) -> list[Feature]:
    return model.encodings[estimator.encoding].outputs(model.features.outputs)


def _by_source(inputs: list[Feature], values: np.ndarray) -> pd.Series:
    sizes = pd.Series(np.abs(values)).groupby([feature.source for feature in inputs]).sum()
    return sizes / max(sizes.sum(), 1e-12)


def main_columns(model: Model, alone: dict[str, float]) -> list[str]:
    """Every column or, in a wide table, those that the estimators themselves weigh most."""
    if len(alone) <= MOST_COLUMNS:
        return list(alone)
    weight = pd.Series(alone) * 1e-3
    for estimator in model.estimators:
        if own := estimator.weights:
            weight = weight.add(_by_source(_inputs(model, estimator), own.values), fill_value=0)
    return list(weight.nlargest(MOST_COLUMNS).index)


def with_each(
    pool: Pool, frame: pd.DataFrame, changes: list[tuple[str, object]]
) -> list[np.ndarray]:
    """The probabilities of the frame under each change of one column, in a few large calls."""
    model: Model = pool.shared
    size = max(min(6_000_000 // frame.size, -(-len(changes) // 2)), 1)

    def scored(_: Model, start: int) -> list[np.ndarray]:
        copies = [frame.assign(**{name: values}) for name, values in changes[start : start + size]]
        return np.split(model.probabilities(pd.concat(copies, ignore_index=True)), len(copies))

    return [each for part in pool.map(scored, range(0, len(changes), size)) for each in part]


def shuffled(
    pool: Pool, frame: pd.DataFrame, names: list[str]
) -> tuple[np.ndarray, list[np.ndarray]]:
    """The frame's probabilities as it is, and with each column shuffled in turn."""
    order = np.random.default_rng(0).permutation(len(frame))
    changes: list[tuple[str, object]] = [(names[0], frame[names[0]].array)]
    changes += [(name, frame[name].array[order]) for name in names]
    plain, *others = with_each(pool, frame, changes)
    return plain, others


def _grid(values: pd.Series, column: Column) -> list[float]:
    if column.has_levels:
        return list(values[values >= 0].value_counts().index[:6])
    shares = [0.03, 0.2, 0.4, 0.6, 0.8, 0.97]
    return sorted(set(values.dropna().quantile(shares, interpolation="nearest").dropna()))


def _words(task: Task, output: int) -> tuple[str, tuple[str, str, str]]:
    if isinstance(target := task.target, Classes):
        return target.labels[output], ("likeliest", "likelier", "rarer")
    return target.column, ("highest", "higher", "lower")


def _effects(pool: Pool, frame: pd.DataFrame, columns: list[Column]) -> list[Effect]:
    task = pool.shared.task
    judged = task.judged(np.arange(task.outputs))
    grids = {c.name: _grid(frame[c.name], c) for c in columns if c.kind != "text"}
    grids = {name: grid for name, grid in grids.items() if len(grid) > 1}
    changes: list[tuple[str, object]] = [
        (name, value) for name, grid in grids.items() for value in grid
    ]
    some = frame.iloc[:: len(frame) // _EFFECT_ROWS + 1]
    means = iter([scores.mean(axis=0) for scores in with_each(pool, some, changes)])
    effects = []
    for column in (column for column in columns if column.name in grids):
        curve = np.array([next(means) for _ in grids[column.name]])
        label = judged[int(np.ptp(curve[:, judged], axis=0).argmax())]
        shown = [column.show(value) for value in grids[column.name]]
        chances = curve[:, label]
        name, (most, more, less) = _words(task, label)
        direction = f"is {most} at {shown[chances.argmax()]}"
        if not column.has_levels and abs(chances[-1] - chances[0]) > 0.8 * np.ptp(chances):
            direction = f"gets {more if chances[-1] > chances[0] else less} as it rises"
        points = list(zip(shown, chances.tolist(), strict=True))
        effects.append(Effect(column.name, name, direction, points))
    return effects


def _weights(model: Model) -> list[Weights]:
    found: dict[str, Weights] = {}
    shares = model.design.blend.weights if model.design.blend else [1]
    for at in np.argsort(shares)[::-1]:
        estimator = model.members[at][0]
        own = estimator.weights
        if own is None or own.kind in found or estimator.encoding == "splines":
            continue
        inputs = _inputs(model, estimator)
        if own.kind == "importances":
            named = _by_source(inputs, own.values)
        else:  # with two classes, coefficients point toward the second
            sign = -1 if model.task.outputs == 2 and model.task.judged(np.arange(2)) == [0] else 1
            named = pd.Series(sign * own.values, [feature.name for feature in inputs])
        top = named.iloc[np.argsort(-named.abs().to_numpy(), kind="stable")[:12]]
        values = [(str(name), float(value)) for name, value in top.items()]
        found[own.kind] = Weights(estimator.name, own.kind, values)
    return list(found.values())


def _segments(
    frame: pd.DataFrame, columns: list[Column], truth: Truth, scores: np.ndarray, wrong: np.ndarray
) -> list[Segment]:
    """Per column, the value or quarter whose errors stand out most from chance."""
    weights = np.ones(len(wrong)) if truth.weights is None else truth.weights
    found, overall = [], np.average(wrong, weights=weights)
    for column in (column for column in columns if column.kind != "text"):
        values = frame[column.name].to_numpy()
        parts = values
        if not column.has_levels and frame[column.name].nunique() > 6:
            edges = np.unique(np.nanquantile(values, [0.25, 0.5, 0.75], method="nearest"))
            parts = np.where(np.isnan(values), np.nan, np.searchsorted(edges, values))
        codes = pd.factorize(parts, use_na_sentinel=False)[0]
        sizes = np.bincount(codes)
        means = np.bincount(codes, wrong * weights) / np.bincount(codes, weights)
        excess = (means - overall) * np.sqrt(sizes) * (sizes >= _SEGMENT_ROWS)
        if excess.max() <= 2 * wrong.std():
            continue
        rows = np.flatnonzero(codes == excess.argmax())
        span = " to ".join(
            dict.fromkeys(map(column.show, (values[rows].min(), values[rows].max())))
        )
        own, mean = score(truth.take(rows), scores[rows], None), float(means[excess.argmax()])
        if isinstance(truth.task.target, Classes):
            auc = float(METRICS["roc_auc"](own)[0])
            found.append(
                Segment(column.name, span, len(rows), mean, None if np.isnan(auc) else auc)
            )
        else:
            bias = float(own.mean(own.predicted - own.truth.labels)[0])
            found.append(Segment(column.name, span, len(rows), mean, None, bias))
    return sorted(found, key=lambda segment: -segment.wrong)[:6]


def find_drivers(
    pool: Pool,
    frame: pd.DataFrame,
    truth: Truth,
    scores: np.ndarray,
    alone: dict[str, float],
    seconds_left: float,
) -> Drivers:
    model: Model = pool.shared
    names = main_columns(model, alone)
    most = int(min(_SHUFFLED_ROWS / len(names), 3_000, 500_000 / frame.shape[1]))
    if seconds_left < math.inf:
        started = time.time()
        tried = len(model.probabilities(frame.head(500)))
        per_row = (time.time() - started + 1e-6) / tried
        most = int(min(most, (seconds_left - 1) / per_row / len(names) / 2))
    most = max(most, 100)
    # Up to half of the sample goes to the rarer classes; ROC AUC does not depend on their shares.
    strata = strata_of(truth.labels)
    common = (strata == np.bincount(strata).argmax()) & isinstance(truth.task.target, Classes)
    rows = sample_rows(np.flatnonzero(~common), strata, max(most // 2, most - int(common.sum())))
    rows = np.append(rows, sample_rows(np.flatnonzero(common), strata, most - len(rows)))
    plain, others = shuffled(pool, frame.iloc[rows], names)
    skill = METRICS[truth.task.skill[0]]
    aucs = [skill(score(truth.take(rows), s, None))[0] for s in (plain, *others)]
    falls = pd.Series(np.nan_to_num(aucs[0] - np.array(aucs[1:])), names)
    falls = falls.sort_values(ascending=False, kind="stable")
    by_name = {column.name: column for column in model.schema.columns}
    columns = [by_name[name] for name in falls.index]
    wrong = truth.task.errors(truth.labels, model.decide(scores))
    return Drivers(
        {str(name): float(fall) for name, fall in falls.items()},
        _effects(pool, frame, [c for c in columns[:_EFFECTS] if falls[c.name] > 0]),
        _weights(model),
        _segments(frame, columns, truth, scores, wrong),
        float(np.average(wrong, weights=truth.weights)),
    )
