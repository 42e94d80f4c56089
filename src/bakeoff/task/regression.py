"""An amount. Models, blends and baselines all minimise the loss of the metric that was asked."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np
import pandas as pd
from scipy.optimize import minimize

from bakeoff.errors import InputError, quote
from bakeoff.recipe import Goal
from bakeoff.task.amounts import Amounts
from bakeoff.task.base import Task
from bakeoff.task.losses import Loss
from bakeoff.task.metrics import METRICS, Scored, Truth
from bakeoff.task.pooling import Pooling

_MOST_ROWS = 20_000


@dataclass(frozen=True)
class Regression(Task):
    amounts: Amounts
    loss: Loss
    floor: float | None  # no prediction is lower
    kind: Literal["regression"] = "regression"
    usual_metric: ClassVar[str] = "rmse"
    useful_share: ClassVar[float] = 0.07
    skill: ClassVar[tuple[str, float]] = "r2", 0.0

    @property
    def target(self) -> Amounts:
        return self.amounts

    @property
    def outputs(self) -> int:
        return 1

    def check_goal(self, goal: Goal) -> None:
        name, own = quote(self.amounts.column), ("metric", "quantile", "tweedie_power")
        if stated := goal.stated(*(key for key in Goal.model_fields if key not in own)):
            raise InputError(f"goal.{stated[0]} needs two classes, but {name} is an amount.")
        if goal.metric and not (goal.of_amounts or self.own):
            raise InputError(
                f"{name} is taken as an amount, so it has no {METRICS[goal.metric].label}. Choose "
                "a metric such as rmse or mae, or pass --task classification."
            )

    def metrics(self, scored: Scored) -> list[str]:
        least = scored.truth.labels.min(initial=np.inf)
        usual = ["rmse", "mae", "r2", *(n for n in ("rmsle", "mape") if Loss(n).allows(least))]
        asked = [self.loss.metric] if self.loss.allows(least) else []
        return list(dict.fromkeys([*usual, *asked, *["coverage"] * (scored.scores.shape[1] > 1)]))

    def bounded(self, amounts: np.ndarray) -> np.ndarray:
        return amounts if self.floor is None else np.maximum(amounts, self.floor)

    def baseline(self, trained: Truth) -> np.ndarray:
        return self.bounded(np.array([self.loss.best_guess(trained.labels, trained.weights)]))

    def repeated(self, previous: np.ndarray, otherwise: np.ndarray) -> np.ndarray:
        return self.bounded(np.where(np.isnan(previous[:, None]), otherwise, previous[:, None]))

    def losses(self, labels: np.ndarray, scores: np.ndarray) -> np.ndarray:
        return self.loss.of(labels, scores[:, 0])

    def moved(self, scores: np.ndarray, by: np.ndarray) -> np.ndarray:
        moved = np.maximum(scores + by, scores / 10) if self.loss.is_relative else scores + by
        return self.bounded(moved)

    def fit_pooling(self, scores: Sequence[np.ndarray], truth: Truth, least: float = 0) -> Pooling:
        some, models = slice(None, None, len(truth.labels) // _MOST_ROWS + 1), len(scores)
        actual, shares = self.loss.tamed(truth.labels[some]), truth.weigh()[0][some]
        parts = np.hstack([each[some] for each in scores])
        rows, shares, centre = (
            shares.sum(),
            shares / shares.sum(),
            shares @ parts.mean(1) / shares.sum(),
        )
        spread = max(float(np.sqrt(shares @ (actual - centre) ** 2)), 1e-300)
        # Where errors count in proportion, an added constant could push small amounts below zero.
        shifts = not self.loss.is_relative
        parts = np.column_stack([parts - centre * shifts, np.full(len(parts), spread * shifts)])
        even = np.append(np.full(models, 1 / models), 0)

        def losses(said: np.ndarray) -> np.ndarray:
            return self.loss.of(actual, self.bounded(said))

        at_first = losses(parts @ even + centre * shifts)
        unit = max(float(shares @ at_first), 1e-300)
        # A pull toward equal weights, worth a few rows, steadies small tables. Where a few rows
        # make most of the loss, the table is that much smaller. Normal errors give 3 here.
        rows /= max(float(shares @ np.square(at_first / unit)) / 3, 1)
        pull = np.append(np.full(models, 30.0 * (models > 1) + 0.5), 0.5) / rows

        def total(x: np.ndarray) -> tuple[float, np.ndarray]:
            said = parts @ x + centre * shifts
            step = 1e-3 * (spread if shifts else np.abs(said) + 1e-9 * spread)  # rounds off a kink
            up, down = losses(said + step), losses(said - step)
            slope = (shares * (up - down) / (2 * step)) @ parts / unit + pull * (x - even)
            return shares @ (up + down) / 2 / unit + pull @ (x - even) ** 2 / 2, slope

        bounds = [(least, None)] * models + [(None, None)]
        found = minimize(total, even, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-7).x
        bias = shifts * (found[-1] * spread + centre * (1 - found[:-1].sum()))
        return self.pooling(found[:-1].tolist(), [float(bias)])

    def pooling(self, weights: list[float], biases: list[float]) -> Pooling:
        return Pooling(weights, biases, self.floor, linear=True)

    def calibration(self, truth: Truth, own: np.ndarray) -> Pooling | None:
        fitted, weights = self.fit_pooling([own], truth, 0.01), truth.weigh()[0]
        before, after = (self.loss.of(truth.labels, each[:, 0]) for each in (own, fitted([own])))
        gains = weights * (before - after)
        errors, noise = weights * (own[:, 0] - truth.labels), np.sqrt(len(gains))
        # A bias hardly shows in the loss, but spoils every total.
        biased = self.loss.is_squared and abs(errors.sum()) > 2 * noise * errors.std()
        return fitted if biased or gains.sum() > noise * gains.std() else None

    def decide(self, scores: np.ndarray, threshold: float | None) -> np.ndarray:
        return scores[:, 0]

    def judged(self, labels: np.ndarray) -> list[int]:
        return [0]

    def rival_metric(self, goal: Goal) -> str:
        return goal.metric

    def focus(self, scores: np.ndarray) -> np.ndarray:
        return np.zeros(len(scores), dtype=int)

    def output_name(self, output: int) -> str:
        return f"predicted {quote(self.amounts.column)}"

    def errors(self, labels: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        return np.asarray(np.abs(labels - predicted))

    def details(self, scored: Scored) -> dict[str, Any]:
        return {}

    def relabel(self, other: Task, labels: np.ndarray) -> np.ndarray:
        return labels if isinstance(other, Regression) else np.full(len(labels), np.nan)

    def shown(self, labels: np.ndarray, *, as_text: bool = False) -> pd.Series:
        return pd.Series(labels)

    def columns(
        self, forecast: np.ndarray, threshold: float | None, *, as_text: bool = False
    ) -> dict[str, pd.Series]:
        names = ("prediction", "prediction_low", "prediction_high")
        return {name: pd.Series(each) for name, each in zip(names, forecast.T, strict=False)}
