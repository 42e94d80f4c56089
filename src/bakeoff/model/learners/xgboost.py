"""XGBoost, stored in its own binary JSON."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Literal

import numpy as np

from bakeoff.bundle import file_of
from bakeoff.model.learners.base import Learner, both_classes


@dataclass(frozen=True, eq=False)
class XGBoostTrees:
    file: Annotated[bytes, *file_of("ubj")]
    form: Literal["xgboost"] = "xgboost"

    @cached_property
    def _booster(self) -> Any:
        import xgboost

        return xgboost.Booster({"nthread": 1}, model_file=bytearray(self.file))

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        return both_classes(self._booster.inplace_predict(rows))


class XGBoost(Learner):
    def scores_at(
        self, estimator: Any, rows: np.ndarray, rounds: Sequence[int]
    ) -> list[np.ndarray]:
        return [estimator.predict_proba(rows, iteration_range=(0, number)) for number in rounds]

    def as_data(self, estimator: Any) -> XGBoostTrees | None:
        if estimator.missing == estimator.missing:  # a stated marker is no part of the file
            return None
        return XGBoostTrees(bytes(estimator.get_booster().save_raw("ubj")))
