"""95% intervals by the Bayesian bootstrap (Rubin, 1981), over rows, groups or blocks of time.

Each class gets half a case that the model gets right and half a case that it gets wrong. For a
rate this gives Jeffreys' interval, and it keeps a perfect score's interval from being a point. With
amounts, the row with the largest error gets that added weight instead.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtrit

from bakeoff.cores import spread
from bakeoff.decision.summary import Figure
from bakeoff.task.metrics import METRICS, Scored, Truth, measure, score
from bakeoff.task.observations import rows_per_case

_CELLS = 1_500_000
_OWN_DRAWS = 150  # each is a call of the user's function
_Z = 1.959964

Figures = dict[str, Figure]


@dataclass(frozen=True)
class Forecast:
    scores: np.ndarray
    threshold: float | None


class Interval(NamedTuple):
    value: float
    low: float
    high: float


def clearly_worse(
    now: Mapping[str, Any], then: Mapping[str, Any], metric: str, wider: float = 1
) -> bool:
    """For figures from different rows, whose errors add in squares. A hundredth is no matter."""
    sign = METRICS[metric].sign
    in_units = METRICS[metric].of_amounts and sign < 0
    best, worst = ("high", "low") if sign > 0 else ("low", "high")
    noise = wider * np.hypot(now[best] - now["value"], then["value"] - then[worst])
    least = 0.01 * (abs(then["value"]) if in_units else 1)
    return bool(sign * (then["value"] - now["value"]) > max(noise, least))


class Bootstrap:
    """The same seeded weights for every model, so that differences are paired.

    A stratified split takes its class shares from the whole table, and so knows them better than
    its own rows could. `others` then counts the table's other rows by class.
    """

    def __init__(
        self,
        truth: Truth,
        clusters: np.ndarray,
        others: np.ndarray | None = None,
        *,
        draws: int = 2_000,
    ) -> None:
        self.truth, self.clusters, self.others = truth, clusters, others
        cells = len(clusters) * truth.task.work
        self.draws = min(max(_CELLS // cells, 100), draws, _OWN_DRAWS if truth.task.own else draws)
        self.batch = max(_CELLS // 8 // len(clusters), 10)
        of_classes = truth.labels.dtype.kind != "f"
        present = np.unique(truth.labels if of_classes else np.empty(0, dtype=int))
        self.case = rows_per_case(truth.labels, clusters) if of_classes else 1

        def padded(values: np.ndarray | None) -> np.ndarray | None:
            if values is None or not of_classes:
                return values
            usual = np.array([values[truth.labels == label].mean(axis=0) for label in present])
            return np.concatenate([values, usual, usual])

        labels = np.concatenate([truth.labels, present, present])
        self.padded = Truth(
            labels, truth.task, padded(truth.gains), truth.prevalence, padded(truth.weights)
        )
        other = np.roll(present, 1) if len(present) > 1 else (present + 1) % truth.task.outputs
        self.said = np.concatenate([present, other])

    def _typical(self, scores: np.ndarray) -> np.ndarray:
        """Per class, the scores of its middling row."""
        typical = np.eye(self.truth.task.outputs, scores.shape[1])
        for label in np.intersect1d(self.said, self.truth.labels).astype(int):
            own = scores[self.truth.labels == label]
            typical[label] = own[np.argsort(own[:, label])[len(own) // 2]]
        return typical

    def _samples(
        self, forecast: Forecast, of: Callable[[Scored], dict[str, np.ndarray]]
    ) -> dict[str, np.ndarray]:
        scores = np.concatenate([forecast.scores, self._typical(forecast.scores)[self.said]])
        predicted = self.truth.task.decide(forecast.scores, forecast.threshold)
        predicted = np.concatenate([predicted, self.said])

        def drawn(done: int) -> dict[str, np.ndarray]:
            random, size = np.random.default_rng(done), min(self.batch, self.draws - done)
            real = random.standard_exponential((size, self.clusters.max() + 1))
            prior = self.case * random.gamma(0.5, size=(size, len(self.said)))
            weights = np.hstack([np.take(real, self.clusters, axis=1), prior])
            if not len(self.said):  # a sample of amounts tends to lack the largest errors
                worst = np.abs(predicted - self.truth.labels).argmax()
                weights[:, worst] += random.gamma(0.5, size=size)
            if self.others is not None:
                own = weights @ np.eye(self.truth.task.outputs)[self.padded.labels]
                whole = own + self.case * random.gamma(self.others / self.case, size=own.shape)
                scale = whole / own.clip(1e-12)
                weights *= np.take(scale, self.padded.labels, axis=1)
            weights = self.padded.weigh(weights)
            return of(Scored(self.padded, scores, predicted, weights))

        rows = 0 if self.truth.task.own else len(scores)  # a user's metric may not bear threads
        batches = spread(drawn, range(0, self.draws, self.batch), rows)
        return {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}

    def _bounds(self, value: float, draws: np.ndarray) -> tuple[float, float]:
        if len(draws) >= 400:
            low, middle, high = np.nanquantile(draws, [0.025, 0.5, 0.975])
        else:  # so many rows that the draws are normal, and their tails too few to read
            middle = np.nanmean(draws)
            low, high = middle + _Z * np.nanstd(draws, ddof=1) * np.array([-1, 1])
        count = self.clusters.max() + 1
        few = (
            stdtrit(count - 1, 0.975) / _Z * np.sqrt((count + 1) / (count - 1)) if count > 2 else 1
        )
        # The made-up rows may widen the interval, but must not drag it away from the value.
        return min(middle, value) - few * (middle - low), max(middle, value) + few * (high - middle)

    def figures(self, forecast: Forecast) -> Figures:
        def every(scored: Scored) -> dict[str, np.ndarray]:
            return measure(scored) | {"calibration": METRICS["calibration"](scored)}

        values = every(score(self.truth, forecast.scores, forecast.threshold))
        figures: Figures = {}
        for name, draws in self._samples(forecast, every).items():
            value = float(values[name][0])
            if np.isnan(value):
                figures[name] = {"value": None, "low": None, "high": None}
                continue
            least, most = METRICS[name].bounds
            low, high = np.clip(self._bounds(value, draws), least, max(most, value)).tolist()
            figures[name] = {"value": value, "low": low, "high": high}
        return figures

    def interval(self, forecast: Forecast, of: Callable[[Scored], np.ndarray]) -> Interval:
        value = float(of(score(self.truth, forecast.scores, forecast.threshold))[0])
        if np.isnan(value):
            return Interval(value, value, value)
        draws = self._samples(forecast, lambda scored: {"": of(scored)})[""]
        return Interval(value, *map(float, self._bounds(value, draws)))

    def lead(
        self, forecasts: Sequence[Forecast], metric: Callable[[Scored], np.ndarray], sign: int
    ) -> tuple[float, float]:
        """The interval of how far the first forecast is ahead of the second."""
        values = [float(metric(score(self.truth, f.scores, f.threshold))[0]) for f in forecasts]
        draws = [self._samples(f, lambda scored: {"": metric(scored)})[""] for f in forecasts]
        if np.isnan(values[0]):
            return np.nan, np.nan
        lead = values[0] - np.nan_to_num(values[1])
        low, high = self._bounds(sign * lead, sign * (draws[0] - draws[1]))
        return float(low), float(high)
