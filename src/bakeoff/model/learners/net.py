"""scikit-learn's net, trained an epoch at a time, with its weights averaged over the last epochs.

Izmailov and others (2018), Averaging weights leads to wider optima and better generalization.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from sklearn.base import is_regressor

from bakeoff.model.learners.base import Halves, Learner
from bakeoff.model.learners.scikit import Layers
from bakeoff.model.learners.stopping import Stopper, Timer

_RECENCY = 4  # the higher, the more the last epochs count
_TINY = 1e-5  # an idle unit's weights would decay into subnormal floats, which are very slow


def _loss(layers: Layers, rows: np.ndarray, wanted: np.ndarray, weights: Any) -> float:
    said = layers(rows)
    if layers.output == "amount":
        return float(np.average((said[:, 0] - wanted) ** 2, weights=weights))
    return float(np.average(-np.log(said[np.arange(len(said)), wanted] + 1e-6), weights=weights))


class Net(Learner):
    """A fit gives the averaged net after each epoch."""

    keeps_time = True

    def fit_options(self, categorical: list[int], deadline: float) -> dict[str, Any]:
        return {"has_time": Timer(deadline)}

    def patience(self, params: Mapping[str, Any]) -> int:
        return 4 + params.get("max_iter", 0) // 8

    def stop_options(self, stopper: Stopper, halves: Halves) -> dict[str, Any]:
        return {"stop": (stopper, halves)}

    def fit(self, estimator: Any, rows: np.ndarray, wanted: np.ndarray, **options: Any) -> Any:
        has_time, stop = options.pop("has_time"), options.pop("stop", None)
        amounts, rows = is_regressor(estimator), rows.astype(np.float32)
        options |= {} if amounts else {"classes": np.unique(wanted)}
        wanted = wanted.astype(np.float32) if amounts else wanted
        # With a plain seed, every epoch would take the rows in the same order.
        estimator.set_params(random_state=np.random.RandomState(estimator.random_state))
        epochs: list[Layers] = []
        means: Any = None
        while len(epochs) < estimator.max_iter and (not epochs or has_time()):
            estimator.partial_fit(rows, wanted, **options)
            now, share = (
                estimator.coefs_ + estimator.intercepts_,
                _RECENCY / (len(epochs) + _RECENCY),
            )
            means = [
                (1 - share) * old + share * new for old, new in zip(means or now, now, strict=True)
            ]
            for slopes in estimator.coefs_:
                slopes[np.abs(slopes) < _TINY] = _TINY
            layers = means[: len(now) // 2], means[len(now) // 2 :], estimator.activation
            epochs.append(Layers(*layers, output="amount" if amounts else "logits"))
            if stop and not stop[0].goes_on(len(epochs), [_loss(epochs[-1], *h) for h in stop[1]]):
                break
        return epochs

    def scores(self, estimator: Any, rows: np.ndarray) -> np.ndarray:
        return np.asarray(estimator[-1](rows))

    amounts = scores

    def amounts_at(self, estimator: Any, rows: np.ndarray, rounds: int) -> np.ndarray:
        return self.scores(estimator[:rounds], rows)

    def scores_at(
        self, estimator: Any, rows: np.ndarray, rounds: Sequence[int]
    ) -> list[np.ndarray]:
        return [self.scores(estimator[:each], rows) for each in rounds]

    def as_data(self, estimator: Any, amounts: bool) -> Any:
        return estimator[-1]
