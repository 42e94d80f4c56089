"""What drives the model and where it does worst, by the user's own columns."""

import math
import time
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from bakeoff.cores import spread
from bakeoff.decision.effects import Effect, find_effects
from bakeoff.decision.probing import by_source, inputs_of, main_columns, shuffled
from bakeoff.model.spec import Model
from bakeoff.search.evaluator import sample_rows
from bakeoff.search.pool import Pool
from bakeoff.table.values.columns import Column
from bakeoff.task.classes import Classes
from bakeoff.task.metrics import METRICS, Metric, Scored, Truth, score
from bakeoff.task.observations import strata_of

_SHUFFLED_ROWS = 24_000  # over all columns
_EFFECTS, _EFFECT_ROWS = 6, 120
_DRAWS, _PER_CLASS = 60, 24
_SEGMENT_ROWS = 30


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
    importance: dict[str, float]  # what the run's metric loses when the column is shuffled
    intervals: dict[str, tuple[float, float]]
    rows: int
    effects: list[Effect]
    weights: list[Weights]
    segments: list[Segment]
    wrong: float


def _weights(model: Model) -> list[Weights]:
    found: dict[str, Weights] = {}
    shares = model.design.blend.weights if model.design.blend else [1]
    for at in np.argsort(shares)[::-1]:
        estimator = model.members[at][0]
        own = estimator.weights
        if own is None or own.kind in found or estimator.encoding in ("splines", "ramps"):
            continue
        inputs = inputs_of(model, estimator)
        if own.kind == "importances":
            named = by_source(inputs, own.values)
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
    overall = np.average(wrong, weights=weights)

    def worst(column: Column) -> Segment | None:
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
            return None
        rows = np.flatnonzero(codes == excess.argmax())
        span = " to ".join(
            dict.fromkeys(map(column.show, (values[rows].min(), values[rows].max())))
        )
        own, mean = score(truth.take(rows), scores[rows], None), float(means[excess.argmax()])
        if isinstance(truth.task.target, Classes):
            auc = float(METRICS["roc_auc"](own)[0])
            return Segment(column.name, span, len(rows), mean, None if np.isnan(auc) else auc)
        bias = float(own.mean(own.predicted - own.truth.labels)[0])
        return Segment(column.name, span, len(rows), mean, None, bias)

    found = spread(worst, (column for column in columns if column.kind != "text"), len(frame))
    return sorted(filter(None, found), key=lambda segment: -segment.wrong)[:6]


def _sample(truth: Truth, most: int) -> tuple[np.ndarray, Truth]:
    """Up to half of it goes to the rarer classes, and weights give them their shares back."""
    strata = strata_of(truth.labels)
    common = (strata == np.bincount(strata).argmax()) & isinstance(truth.task.target, Classes)
    rows = sample_rows(np.flatnonzero(~common), strata, max(most // 2, most - int(common.sum())))
    rows = np.append(rows, sample_rows(np.flatnonzero(common), strata, most - len(rows)))
    # A class of a few rows counts as much as any other, so those are shuffled several times each.
    sizes = np.bincount(strata[rows])[strata[rows]]
    rows = np.repeat(rows, np.maximum(_PER_CLASS // sizes, 1))
    back = np.bincount(strata)[strata[rows]] / np.bincount(strata[rows])[strata[rows]]
    weights = back * (1 if truth.weights is None else truth.weights[rows])
    return rows, replace(truth.take(rows), weights=weights / weights.mean())


def _affordable(
    model: Model, frame: pd.DataFrame, columns: int, seconds_left: float, slow: int
) -> int:
    """The rows to shuffle in each column."""
    most = int(min(_SHUFFLED_ROWS / columns, 3_000, 500_000 / frame.shape[1]) / slow)
    if seconds_left < math.inf:
        started = time.time()
        tried = len(model.probabilities(frame.head(500)))
        per_row = (time.time() - started + 1e-6) / tried
        most = int(min(most, (seconds_left - 1) / per_row / columns / 3))
    return max(most, 100)


def _losses(
    truth: Truth, rows: np.ndarray, forecasts: list[np.ndarray], cut: float | None, metric: Metric
) -> np.ndarray:
    """Per forecast after the first: what the metric loses, and the ends of its interval."""
    size, distinct = _DRAWS // (1 + 2 * bool(truth.task.own)), pd.factorize(rows)[0]
    draws = np.random.default_rng(0).standard_exponential((size, distinct.max() + 1))[:, distinct]
    weights = truth.weigh(np.vstack([np.ones(len(rows)), draws]))
    before, *after = (
        metric(Scored(truth, s, truth.task.decide(s, cut), weights)) for s in forecasts
    )
    lost = np.nan_to_num(metric.sign * (before - np.array(after)))
    return np.asarray(lost[:, :1] + 2 * lost[:, 1:].std(axis=1, ddof=1)[:, None] * [0, -1, 1])


def find_drivers(
    pool: Pool,
    trained: pd.DataFrame,
    judged: tuple[pd.DataFrame, Truth, np.ndarray],
    metric: str,
    alone: dict[str, float],
    seconds_left: float,
) -> Drivers:
    """`judged` holds some rows that the model did not see, what happened, and its forecast."""
    model: Model = pool.shared
    (frame, truth, scores), names = judged, main_columns(model, alone)
    slow = 1 + (len(model.estimators) > 2)  # a blend takes long to predict, so gets half the rows
    most = _affordable(model, frame, len(names), seconds_left, slow)
    rows, sampled = _sample(truth, most)
    probed = shuffled(pool, frame.iloc[rows], names)
    forecasts = [probed.plain, *probed.others.values()]
    lost = pd.DataFrame(_losses(sampled, rows, forecasts, model.threshold, METRICS[metric]), names)
    lost = lost.sort_values(0, ascending=False, kind="stable")
    moved, by_name = probed.moves(model), {c.name: c for c in model.schema.columns}
    strongest = [by_name[name] for name in moved[moved > 0].nlargest(_EFFECTS).index]
    wrong = truth.task.errors(truth.labels, model.decide(scores))
    return Drivers(
        {str(name): float(loss) for name, loss in lost[0].items()},
        {str(name): (float(low), float(high)) for name, _, low, high in lost.itertuples()},
        len(np.unique(rows)),
        find_effects(pool, trained, strongest, min(most // 4, _EFFECT_ROWS // slow)),
        _weights(model),
        _segments(frame, [by_name[name] for name in lost.index], truth, scores, wrong),
        float(np.average(wrong, weights=truth.weights)),
    )
