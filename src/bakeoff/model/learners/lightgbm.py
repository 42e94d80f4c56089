"""LightGBM, stored in its own text format."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Literal

import numpy as np

from bakeoff.bundle import file_of
from bakeoff.model.learners.base import Halves, Learner, amounts_of, both_classes
from bakeoff.model.learners.stopping import Stopper, Timer
from bakeoff.task.losses import Loss


@dataclass(frozen=True, eq=False)
class LightGBMTrees:
    file: Annotated[bytes, *file_of("txt")]
    form: Literal["lightgbm"] = "lightgbm"
    amounts: bool = False

    @cached_property
    def _booster(self) -> Any:
        import lightgbm

        return lightgbm.Booster(model_str=self.file.decode())

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        found = self._booster.predict(rows, num_threads=1) if len(rows) else np.empty(0)
        return amounts_of(found) if self.amounts else both_classes(found)


def _until(goes_on: Callable[[Any], bool]) -> Callable[[Any], None]:
    from lightgbm.callback import EarlyStopException

    def after_round(env: Any) -> None:
        if not goes_on(env):
            raise EarlyStopException(env.iteration, env.evaluation_result_list)

    return after_round


class LightGBM(Learner):
    def thread_params(self, kind: Any, threads: int) -> dict[str, Any]:
        return {"n_jobs": threads, "deterministic": True}

    def shares_fit(self, params: Mapping[str, Any]) -> bool:
        """DART's later rounds rescale its earlier trees."""
        return params.get("boosting_type") != "dart"

    def fit_options(self, categorical: list[int], deadline: float) -> dict[str, Any]:
        options: dict[str, Any] = {"categorical_feature": categorical} if categorical else {}
        if deadline < math.inf:
            options["callbacks"] = [_until(Timer(deadline))]
        return options

    def stop_options(self, stopper: Stopper, halves: Halves) -> dict[str, Any]:
        after_round = _until(
            lambda env: stopper.goes_on(
                env.iteration + 1, [r[2] for r in env.evaluation_result_list]
            )
        )
        rows, labels, weights = zip(*halves, strict=True)
        weighted = {} if weights[0] is None else {"eval_sample_weight": list(weights)}
        return {"eval_X": rows, "eval_y": labels, "callbacks": [after_round], **weighted}

    def loss_params(self, name: str, loss: Loss) -> dict[str, Any]:
        if loss.metric == "tweedie_deviance":
            return {"objective": "tweedie", "tweedie_variance_power": loss.power}
        if loss.power:
            return {"objective": loss.metric.removesuffix("_deviance")}
        return {"objective": "quantile", "alpha": loss.share} if loss.share else {}

    def amounts_at(self, estimator: Any, rows: np.ndarray, rounds: int) -> np.ndarray:
        return amounts_of(estimator.predict(rows, num_iteration=rounds))

    def scores_at(
        self, estimator: Any, rows: np.ndarray, rounds: Sequence[int]
    ) -> list[np.ndarray]:
        return [estimator.predict_proba(rows, num_iteration=number) for number in rounds]

    def as_data(self, estimator: Any, amounts: bool) -> LightGBMTrees:
        return LightGBMTrees(estimator.booster_.model_to_string().encode(), amounts=amounts)
