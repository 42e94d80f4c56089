"""LightGBM, stored in its own text format."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Literal

import numpy as np

from bakeoff.bundle import file_of
from bakeoff.model.learners.base import Halves, Learner, amounts_of, both_classes
from bakeoff.model.learners.parts import Asked, Explainer, Link, Nodes, Parts, along_paths, toward
from bakeoff.model.learners.stopping import Stopper, Timer
from bakeoff.task.losses import Loss

_LEAVES_AT_ONCE = 2_000_000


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

    def explainer(self, asked: Asked) -> Explainer:
        head, *trees = self.file.decode().partition("end of trees")[0].split("\nTree=")
        classes = self._booster.num_model_per_iteration()
        shares = np.resize(toward(asked.output, classes), len(trees))
        nodes, starts = _nodes(
            trees, shares * (classes / len(trees) if "average_output" in head else 1)
        )
        of_leaves, base = along_paths(nodes, asked.onto)
        on_logs = re.search(r"objective=(poisson|gamma|tweedie)", head)
        link: Link = "log" if on_logs else "identity" if self.amounts else "logit"

        def parts(rows: np.ndarray) -> Parts:
            some = np.array_split(rows, len(rows) * len(trees) // _LEAVES_AT_ONCE + 1)
            reached = (
                self._booster.predict(x, pred_leaf=True, num_threads=1) for x in some if len(x)
            )
            return Parts(
                np.vstack([of_leaves(x.reshape(len(x), -1) + starts) for x in reached]),
                base,
                link,
            )

        return parts


def _nodes(trees: list[str], shares: np.ndarray) -> tuple[Nodes, np.ndarray]:
    """From its text format, in which a negative child is a leaf. Also each tree's first leaf."""
    made, nodes = [], 0
    for tree, share in zip(trees, shares, strict=True):
        lines = dict(line.partition("=")[::2] for line in tree.splitlines())
        split, left, right = (
            np.array(lines[k].split(), int) for k in ("split_feature", "left_child", "right_child")
        )
        values, counts = (
            np.array(lines[k].split() or ["1"], float) for k in ("leaf_value", "leaf_count")
        )
        parents = np.full(len(split) + len(values), -1)
        for children in (left, right):
            parents[np.where(children < 0, len(split) + ~children, children)] = nodes + np.arange(
                len(split)
            )
        leaves = nodes + len(split) + np.arange(len(values))
        made.append(
            (
                parents,
                np.pad(split, (0, len(values))),
                leaves,
                values * share,
                counts.clip(1),
            )
        )
        nodes += len(parents)
    sizes = np.array([len(leaves) for _, _, leaves, _, _ in made])
    return Nodes(*map(np.concatenate, zip(*made, strict=True))), np.cumsum(sizes) - sizes


def _until(goes_on: Callable[[Any], bool]) -> Callable[[Any], None]:
    from lightgbm.callback import EarlyStopException

    def after_round(env: Any) -> None:
        if not goes_on(env):
            raise EarlyStopException(env.iteration, env.evaluation_result_list)

    return after_round


class LightGBM(Learner):
    spins = True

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

    def monotone_params(self, name: str, signs: list[int]) -> dict[str, Any] | None:
        return {"monotone_constraints": signs}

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
