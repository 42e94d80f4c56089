"""CatBoost, stored in its own binary format."""

import math
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from types import SimpleNamespace
from typing import Annotated, Any, Literal

import numpy as np

from bakeoff.bundle import file_of
from bakeoff.model.learners.base import Halves, Learner, amounts_of
from bakeoff.model.learners.stopping import Stopper
from bakeoff.task.losses import Loss

_SHORTEST_FIT = 0.3  # seconds


@dataclass(frozen=True, eq=False)
class CatBoostTrees:
    file: Annotated[bytes, *file_of("cbm")]
    form: Literal["catboost"] = "catboost"
    amounts: bool = False

    @cached_property
    def _model(self) -> Any:
        import catboost

        kind = catboost.CatBoostRegressor if self.amounts else catboost.CatBoostClassifier
        return kind().load_model(blob=self.file)

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        if self.amounts:
            return amounts_of(self._model.predict(rows, thread_count=1))
        return np.asarray(self._model.predict_proba(rows, thread_count=1))


class CatBoost(Learner):
    keeps_time = True  # a sample of the rows would hardly shorten its fit

    def fit_options(self, categorical: list[int], deadline: float) -> dict[str, Any]:
        if deadline == math.inf:
            return {}
        ends = max(deadline, time.time() + _SHORTEST_FIT)
        return {"callbacks": [SimpleNamespace(after_iteration=lambda _: time.time() < ends)]}

    def stop_options(self, stopper: Stopper, halves: Halves) -> dict[str, Any]:
        from catboost import Pool

        def after_round(info: Any) -> bool:
            curves = (next(iter(info.metrics[f"validation_{half}"].values())) for half in (0, 1))
            return stopper.goes_on(info.iteration, [curve[-1] for curve in curves])

        callbacks = [SimpleNamespace(after_iteration=after_round)]
        pools = [Pool(x, y, weight=weights, thread_count=1) for x, y, weights in halves]
        return {"eval_set": pools, "use_best_model": False, "callbacks": callbacks}

    def loss_params(self, name: str, loss: Loss) -> dict[str, Any]:
        if loss.power:  # it has no gamma loss, but Tweedie's comes as near as one likes
            tweedie = f"Tweedie:variance_power={min(loss.power, 1.99)}"
            return {"loss_function": "Poisson" if loss.power == 1 else tweedie}
        return {"loss_function": f"Quantile:alpha={loss.share}"} if loss.share else {}

    def amounts(self, estimator: Any, rows: np.ndarray) -> np.ndarray:
        return amounts_of(estimator.predict(rows, thread_count=1))

    def amounts_at(self, estimator: Any, rows: np.ndarray, rounds: int) -> np.ndarray:
        end = min(rounds, estimator.tree_count_)
        return amounts_of(estimator.predict(rows, ntree_end=end, thread_count=1))

    def shares_fit(self, params: Mapping[str, Any]) -> bool:
        """It derives an unstated learning rate from the number of rounds."""
        return "learning_rate" in params

    def scores(self, estimator: Any, rows: np.ndarray) -> np.ndarray:
        return np.asarray(estimator.predict_proba(rows, thread_count=1))

    def scores_at(
        self, estimator: Any, rows: np.ndarray, rounds: Sequence[int]
    ) -> list[np.ndarray]:
        ends = (min(number, estimator.tree_count_) for number in rounds)
        return [estimator.predict_proba(rows, ntree_end=end, thread_count=1) for end in ends]

    def as_data(self, estimator: Any, amounts: bool) -> CatBoostTrees:
        with tempfile.TemporaryDirectory() as folder:  # it saves only to a path
            estimator.save_model(path := str(Path(folder, "model.cbm")))
            return CatBoostTrees(Path(path).read_bytes(), amounts=amounts)
