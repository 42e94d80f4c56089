"""What a wrong amount costs under each metric."""

from dataclasses import dataclass

import numpy as np
from scipy.special import xlogy

_TINY = 1e-12
_POWERS = {"poisson_deviance": 1.0, "gamma_deviance": 2.0}


@dataclass(frozen=True)
class Loss:
    metric: str = "rmse"
    quantile: float = 0.5  # of the pinball loss
    tweedie_power: float = 1.5

    @property
    def power(self) -> float | None:
        """Of a deviance."""
        return self.tweedie_power if self.metric == "tweedie_deviance" else _POWERS.get(self.metric)

    @property
    def share(self) -> float | None:
        """Of the amounts below the best prediction, where that is a quantile."""
        return {"pinball": self.quantile, "mae": 0.5, "mape": 0.5}.get(self.metric)

    @property
    def is_squared(self) -> bool:
        return self.metric in ("rmse", "r2")

    @property
    def is_relative(self) -> bool:
        return self.power is not None or self.metric in ("rmsle", "mape")

    @property
    def needs(self) -> str:
        return "above zero" if self.metric in ("mape", "gamma_deviance") else "zero or more"

    def allows(self, least: float) -> bool:
        return not self.is_relative or least > 0 or (least == 0 and self.needs != "above zero")

    @property
    def guess(self) -> str:
        """The name of the best single guess."""
        if self.metric == "pinball" and self.quantile != 0.5:
            return f"{self.quantile:g} quantile"
        names = {"mae": "median", "pinball": "median", "rmsle": "geometric mean"}
        return "best single amount" if self.metric == "mape" else names.get(self.metric, "mean")

    def of(self, actual: np.ndarray, said: np.ndarray) -> np.ndarray:
        if self.power is not None:
            return _deviance(actual, said.clip(_TINY), self.power)
        error = actual - said
        match self.metric:
            case "mae":
                return np.abs(error)
            case "mape":
                return np.abs(error) / actual
            case "pinball":
                return np.maximum(self.quantile * error, (self.quantile - 1) * error)
            case "rmsle":
                return np.square(np.log1p(actual) - np.log1p(said.clip(0)))
        return np.square(error)

    def tamed(self, actual: np.ndarray) -> np.ndarray:
        """Pulling in the wildest moves no quantile, and spares a model that squares them."""
        if self.share is None:
            return actual
        tamed = actual.clip(*np.quantile(actual, [self.share / 100, 1 - (1 - self.share) / 100]))
        return tamed if np.ptp(tamed) else actual

    def best_guess(self, actual: np.ndarray, weights: np.ndarray | None = None) -> float:
        weights = np.ones(len(actual)) if weights is None else weights
        if self.metric == "rmsle":
            return float(np.expm1(np.average(np.log1p(actual), weights=weights)))
        if self.share is None:
            return float(np.average(actual, weights=weights))
        return quantile(actual, self.share, weights / actual if self.metric == "mape" else weights)


def quantile(values: np.ndarray, share: float, weights: np.ndarray) -> float:
    return float(np.quantile(values, share, weights=weights, method="inverted_cdf"))


def _deviance(actual: np.ndarray, said: np.ndarray, power: float) -> np.ndarray:
    """Tweedie's (1984), from Poisson's at a power of 1 to the gamma's at 2."""
    if power == 1:
        return np.asarray(2 * (xlogy(actual, actual / said) - actual + said))
    if power == 2:
        return np.asarray(2 * (np.log(said / actual) + actual / said - 1))
    a, b = 1 - power, 2 - power
    return np.asarray(2 * (actual**b / (a * b) - actual * said**a / a + said**b / b))
