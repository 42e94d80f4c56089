"""CatBoost, stored in its own binary format."""

import math
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from types import SimpleNamespace
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd

from bakeoff.bundle import file_of
from bakeoff.model.learners.base import Halves, Learner, amounts_of
from bakeoff.model.learners.parts import Asked, Explainer, Parts, of_library
from bakeoff.model.learners.stopping import Stopper, Timer
from bakeoff.task.losses import Loss

_FEW_ROUNDS = 200  # below this it settles its leaves in fewer steps, unless told how many
_RESCALING = {"model_shrink_rate", "langevin", "posterior_sampling", "monotone_constraints"}


def _with_codes(rows: np.ndarray, categorical: Sequence[int]) -> Any:
    """It takes categories only as whole numbers or text."""
    return pd.DataFrame(rows).astype(dict.fromkeys(categorical, int)) if categorical else rows


def _predicted(model: Any, rows: np.ndarray, *, amounts: bool, rounds: int = 0) -> np.ndarray:
    """With no `rounds`, by all of its trees."""
    predict = model.predict if amounts else model.predict_proba
    inputs = _with_codes(rows, model.get_cat_feature_indices())
    found = predict(inputs, ntree_end=min(rounds, model.tree_count_), thread_count=1)
    return amounts_of(found) if amounts else np.asarray(found)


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
        return _predicted(self._model, rows, amounts=self.amounts)

    def explainer(self, asked: Asked) -> Explainer:
        from catboost import Pool

        coded = self._model.get_cat_feature_indices()

        def parts(rows: np.ndarray) -> Parts:
            pool = Pool(_with_codes(rows, coded), cat_features=coded or None, thread_count=1)
            shap = self._model.get_feature_importance(
                pool, "ShapValues", thread_count=1, shap_calc_type="Approximate"
            )
            return of_library(shap, asked, self(rows[:1]) if self.amounts else None)

        return parts


class CatBoost(Learner):
    keeps_time = True  # a sample of the rows would hardly shorten its fit

    def fit_options(self, categorical: list[int], deadline: float) -> dict[str, Any]:
        options: dict[str, Any] = {"cat_features": categorical}
        if deadline == math.inf:
            return options
        return options | {"callbacks": [SimpleNamespace(after_iteration=Timer(deadline))]}

    def stop_options(self, stopper: Stopper, halves: Halves) -> dict[str, Any]:
        def after_round(info: Any) -> bool:
            curves = (next(iter(info.metrics[f"validation_{half}"].values())) for half in (0, 1))
            return stopper.goes_on(info.iteration, [curve[-1] for curve in curves])

        callbacks = [SimpleNamespace(after_iteration=after_round)]
        return {"eval_set": halves, "use_best_model": False, "callbacks": callbacks}

    def fit(self, estimator: Any, rows: np.ndarray, wanted: np.ndarray, **options: Any) -> Any:
        from catboost import Pool

        coded = options.pop("cat_features")

        def pool(x: np.ndarray, y: np.ndarray, weights: np.ndarray | None) -> Any:
            return Pool(_with_codes(x, coded), y, coded or None, weight=weights, thread_count=1)

        if "eval_set" in options:
            options["eval_set"] = [pool(*half) for half in options["eval_set"]]
        return estimator.fit(pool(rows, wanted, options.pop("sample_weight", None)), **options)

    def monotone_params(self, name: str, signs: list[int]) -> dict[str, Any] | None:
        """It would combine a number with a category, and the constraint misses such features."""
        return {"monotone_constraints": signs, "model_shrink_rate": 0, "max_ctr_complexity": 1}

    def loss_params(self, name: str, loss: Loss) -> dict[str, Any]:
        if loss.power:  # it has no gamma loss, but Tweedie's comes as near as one likes
            tweedie = f"Tweedie:variance_power={min(loss.power, 1.99)}"
            return {"loss_function": "Poisson" if loss.power == 1 else tweedie}
        return {"loss_function": f"Quantile:alpha={loss.share}"} if loss.share else {}

    def amounts(self, estimator: Any, rows: np.ndarray) -> np.ndarray:
        return _predicted(estimator, rows, amounts=True)

    def amounts_at(self, estimator: Any, rows: np.ndarray, rounds: int) -> np.ndarray:
        return _predicted(estimator, rows, amounts=True, rounds=rounds)

    def shares_fit(self, params: Mapping[str, Any]) -> bool:
        """It derives unstated parameters from the rounds, and some rescale its earlier trees."""
        steps = "leaf_estimation_iterations" in params
        steps = steps or params.get("iterations", _FEW_ROUNDS) >= _FEW_ROUNDS
        return "learning_rate" in params and steps and not any(map(params.get, _RESCALING))

    def thread_params(self, kind: Any, threads: int) -> dict[str, Any]:
        return {"thread_count": threads}

    def scores(self, estimator: Any, rows: np.ndarray) -> np.ndarray:
        return _predicted(estimator, rows, amounts=False)

    def scores_at(
        self, estimator: Any, rows: np.ndarray, rounds: Sequence[int]
    ) -> list[np.ndarray]:
        return [_predicted(estimator, rows, amounts=False, rounds=each) for each in rounds]

    def as_data(self, estimator: Any, amounts: bool) -> CatBoostTrees:
        with tempfile.TemporaryDirectory() as folder:  # it saves only to a path
            estimator.save_model(path := str(Path(folder, "model.cbm")))
            return CatBoostTrees(Path(path).read_bytes(), amounts=amounts)
