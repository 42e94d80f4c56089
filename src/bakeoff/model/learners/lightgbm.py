"""LightGBM, stored in its own text format."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Literal

import numpy as np

from bakeoff.bundle import file_of
from bakeoff.model.learners.base import Halves, Learner, both_classes
from bakeoff.model.learners.stopping import Stopper


@dataclass(frozen=True, eq=False)
class LightGBMTrees:
    file: Annotated[bytes, *file_of("txt")]
    form: Literal["lightgbm"] = "lightgbm"

    @cached_property
    def _booster(self) -> Any:
        import lightgbm

        return lightgbm.Booster(model_str=self.file.decode())

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        return both_classes(self._booster.predict(rows, num_threads=1))


class LightGBM(Learner):
    def parameters(self, kind: Any) -> set[str]:
        # It ignores a misspelt keyword, and only this private table lists the right ones.
        from lightgbm.basic import _ConfigAliases

        return super().parameters(kind).union(*_ConfigAliases._get_all_param_aliases().values())

    def fit_options(self, categorical: list[int], deadline: float) -> dict[str, Any]:
        return {"categorical_feature": categorical} if categorical else {}

    def stop_options(self, stopper: Stopper, halves: Halves) -> dict[str, Any]:
        from lightgbm.callback import EarlyStopException

        def after_round(env: Any) -> None:
            results = env.evaluation_result_list
            if not stopper.goes_on(env.iteration + 1, [result[2] for result in results]):
                raise EarlyStopException(env.iteration, results)

        rows, labels = zip(*halves, strict=True)
        return {"eval_X": rows, "eval_y": labels, "callbacks": [after_round]}

    def scores_at(
        self, estimator: Any, rows: np.ndarray, rounds: Sequence[int]
    ) -> list[np.ndarray]:
        return [estimator.predict_proba(rows, num_iteration=number) for number in rounds]

    def as_data(self, estimator: Any) -> LightGBMTrees:
        return LightGBMTrees(estimator.booster_.model_to_string().encode())
