"""XGBoost, stored in its own binary JSON."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Literal

import numpy as np

from bakeoff.bundle import file_of
from bakeoff.model.learners.base import Learner, amounts_of, both_classes
from bakeoff.model.learners.parts import Asked, Explainer, Parts, of_library
from bakeoff.task.losses import Loss


@dataclass(frozen=True, eq=False)
class XGBoostTrees:
    file: Annotated[bytes, *file_of("ubj")]
    form: Literal["xgboost"] = "xgboost"
    amounts: bool = False

    @cached_property
    def _booster(self) -> Any:
        import xgboost

        return xgboost.Booster({"nthread": 1}, model_file=bytearray(self.file))

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        return (amounts_of if self.amounts else both_classes)(self._booster.inplace_predict(rows))

    def explainer(self, asked: Asked) -> Explainer:
        import xgboost

        def parts(rows: np.ndarray) -> Parts:
            shap = self._booster.predict(
                xgboost.DMatrix(rows, nthread=1), pred_contribs=True, approx_contribs=True
            )
            return of_library(shap, asked, self(rows[:1]) if self.amounts else None)

        return parts


class XGBoost(Learner):
    spins = True

    def thread_params(self, kind: Any, threads: int) -> dict[str, Any]:
        return {"n_jobs": threads}

    def shares_fit(self, params: Mapping[str, Any]) -> bool:
        """Dropout rescales the earlier trees, and a linear booster keeps no rounds."""
        drops = params.get("rate_drop") or params.get("one_drop")
        return params.get("booster") in (None, "gbtree") and not drops

    def scores_at(
        self, estimator: Any, rows: np.ndarray, rounds: Sequence[int]
    ) -> list[np.ndarray]:
        return [estimator.predict_proba(rows, iteration_range=(0, number)) for number in rounds]

    def monotone_params(self, name: str, signs: list[int]) -> dict[str, Any] | None:
        return {"monotone_constraints": tuple(signs), "booster": "gbtree"}

    def loss_params(self, name: str, loss: Loss) -> dict[str, Any]:
        if loss.metric == "tweedie_deviance":
            return {"objective": "reg:tweedie", "tweedie_variance_power": loss.power}
        if loss.power:
            return {"objective": "count:poisson" if loss.power == 1 else "reg:gamma"}
        return (
            {"objective": "reg:quantileerror", "quantile_alpha": loss.share} if loss.share else {}
        )

    def amounts_at(self, estimator: Any, rows: np.ndarray, rounds: int) -> np.ndarray:
        return amounts_of(estimator.predict(rows, iteration_range=(0, rounds)))

    def as_data(self, estimator: Any, amounts: bool) -> XGBoostTrees | None:
        if estimator.missing == estimator.missing:  # a stated marker is no part of the file
            return None
        return XGBoostTrees(bytes(estimator.get_booster().save_raw("ubj")), amounts=amounts)
