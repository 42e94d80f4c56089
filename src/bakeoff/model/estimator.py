"""A candidate's estimator: fitted by its library, then stored as data."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field
from sklearn.utils.class_weight import compute_sample_weight

from bakeoff.bundle import Array
from bakeoff.cores import by_block, is_worth_spreading
from bakeoff.model.design import Candidate
from bakeoff.model.learners.base import Halves, Learner
from bakeoff.model.learners.catboost import CatBoostTrees
from bakeoff.model.learners.forest import Forest
from bakeoff.model.learners.kernel import Kernel
from bakeoff.model.learners.lightgbm import LightGBMTrees
from bakeoff.model.learners.models import find_model, make_estimator
from bakeoff.model.learners.own import RAW, make_own
from bakeoff.model.learners.pickled import Pickled, pickled
from bakeoff.model.learners.scikit import Layers
from bakeoff.model.learners.stopping import Stopper
from bakeoff.model.learners.xgboost import XGBoostTrees
from bakeoff.model.monotone import check_monotone, drop_wrong_signs
from bakeoff.model.scale import Scale, fit_scale
from bakeoff.task.base import Task
from bakeoff.task.observations import Observations
from bakeoff.task.regression import Regression

Predictor = Annotated[
    Layers | Kernel | Forest | LightGBMTrees | CatBoostTrees | XGBoostTrees | Pickled,
    Field(discriminator="form"),
]
_PROBES, _SUMMED_ROWS = 32, 10_000
_LOSS_KEYS = {"objective", "loss", "loss_function", "power"}


def _restored(own: "StoredEstimator | FittedEstimator", scores: np.ndarray) -> np.ndarray:
    """An amount gets its own scale back. A class that the training rows lacked scores 0."""
    scores, present, outputs = (
        own.scale.restored(scores) if own.scale else scores,
        own.present,
        own.outputs,
    )
    if not np.isfinite(scores).all():
        raise ValueError("its scores are not finite")
    if len(present) == outputs:
        return np.asarray(scores, dtype=float)
    wide = np.zeros((len(scores), outputs))
    wide[:, present] = scores
    return wide


@dataclass(frozen=True, eq=False)
class Weights:
    """The estimator's own account of its inputs."""

    kind: Literal["coefficients", "importances"]
    values: Array


@dataclass(frozen=True, eq=False)
class StoredEstimator:
    name: str
    encoding: str
    predictor: Predictor
    present: list[int]  # the classes that its training rows held
    outputs: int
    weights: Weights | None
    scale: Scale | None = None  # of an amount

    def scores(self, rows: np.ndarray) -> np.ndarray:
        # The user's code may change the frame that it is given.
        return _restored(self, self.predictor(rows.copy() if self.encoding == RAW else rows))


@dataclass(frozen=True, eq=False)
class FittedEstimator:
    candidate: Candidate
    estimator: Any
    present: list[int]
    outputs: int
    scale: Scale | None = None

    @property
    def _learner(self) -> Learner:
        return find_model(self.candidate.model).learner

    def _own(self, rows: np.ndarray) -> np.ndarray:
        return (self._learner.amounts if self.scale else self._learner.scores)(self.estimator, rows)

    def _by_block(self, work: Callable[[np.ndarray], np.ndarray], rows: np.ndarray) -> np.ndarray:
        """Not for a library that predicts on its own threads, or code that may not bear ours."""
        if (
            self._learner.spins
            or self.candidate.sets_its_own_threads
            or "." in self.candidate.model
        ):
            return work(rows)
        return by_block(lambda some: work(rows[some]), len(rows))

    def scores(self, rows: np.ndarray) -> np.ndarray:
        return _restored(self, self._by_block(self._own, rows))

    def scores_at(self, rows: np.ndarray, rounds: Sequence[int]) -> list[np.ndarray]:
        def staged(some: np.ndarray) -> np.ndarray:
            if not self.scale:
                return np.stack(self._learner.scores_at(self.estimator, some, rounds), axis=1)
            return np.stack([self._learner.amounts_at(self.estimator, some, n) for n in rounds], 1)

        found = self._by_block(staged, rows)
        return [_restored(self, np.ascontiguousarray(found[:, at])) for at in range(len(rounds))]

    def stored(self, width: int) -> StoredEstimator:
        predictor = self._learner.as_data(self.estimator, bool(self.scale))
        if predictor is None or not self._agrees(predictor, width):
            predictor = pickled(self.estimator, bool(self.scale))
        about = self.candidate.name, self.candidate.encoded_as, predictor
        return StoredEstimator(*about, self.present, self.outputs, self._weights(), self.scale)

    def _agrees(self, predictor: Predictor, width: int) -> bool:
        """An unusual parameter, such as another loss, may change how an estimator predicts."""
        probes = np.random.default_rng(0).normal(size=(_PROBES, width))
        expected = self._own(probes)
        try:
            found = predictor(probes)
        except ValueError:
            return False
        return found.shape == expected.shape and np.allclose(found, expected, rtol=1e-9, atol=1e-9)

    def _weights(self) -> Weights | None:
        if self.candidate.source:
            return None
        if (slopes := getattr(self.estimator, "coef_", None)) is not None:
            slopes = np.atleast_2d(slopes) * (self.scale.spread if self.scale else 1)
            return Weights(
                "coefficients", slopes[0] if len(slopes) == 1 else np.abs(slopes).mean(0)
            )
        gains = getattr(self.estimator, "feature_importances_", None)
        return None if gains is None else Weights("importances", np.asarray(gains, dtype=float))


def _aimed(
    candidate: Candidate, known: Observations, task: Regression, *, monotone: bool
) -> tuple[dict[str, Any], Scale, np.ndarray | None]:
    """The parameters, scale and weights by which a model trains for the task's loss."""
    model, loss, amounts = find_model(candidate.model), task.loss, known.outcome
    stated = candidate.params.keys() & _LOSS_KEYS
    on_logs = (candidate.on_logs or loss.metric == "rmsle") and not (stated or candidate.source)
    own = model.learner.loss_params(model.path.rpartition(".")[2], loss)
    # Boosters refit their leaves for a quantile, whatever the constraint.
    own = {} if stated or (on_logs and loss.power) or (monotone and loss.share) else own
    shift = None
    if on_logs:
        usual = 0.0 if amounts.min() > 0 else float(np.quantile(amounts[amounts > 0], 0.25))
        shift = 1.0 if loss.metric == "rmsle" else usual
    scale = Scale()  # a model from outside the table gets the amounts as they are
    if on_logs or "." not in candidate.model:
        linked = bool(stated or (own and loss.power))  # it may want no negative amount
        scale = fit_scale(amounts, known.weight, shift, centred=not linked)
    weights = known.weight
    if loss.metric == "mape" and not on_logs and candidate.takes_weights:
        weights = known.weights / amounts / np.mean(1 / amounts)
    return own | candidate.params, replace(scale, floor=task.floor), weights


def _unbiased(fitted: FittedEstimator, rows: np.ndarray, known: Observations) -> FittedEstimator:
    """A model of logarithms is scaled until its predictions add up to the amounts."""
    assert fitted.scale is not None
    some = slice(None, None, len(rows) // _SUMMED_ROWS + 1)
    actual, said = (
        known.weights[some] @ x for x in (known.outcome[some], fitted.scores(rows[some])[:, 0])
    )
    return replace(fitted, scale=replace(fitted.scale, factor=float(actual / said) if said else 1))


def fit_estimator(
    candidate: Candidate,
    rows: np.ndarray,
    known: Observations,
    task: Task,
    *,
    categorical: list[int],
    seed: int,
    signs: Sequence[int] = (),
    stop: tuple[Stopper, list[tuple[np.ndarray, Observations]]] | None = None,
    deadline: float = math.inf,
    threads: int = 1,
) -> FittedEstimator:
    """`signs` says, per input, whether the model may only rise (1) or fall (-1) with it."""
    model = find_model(candidate.model)
    learner, scale = model.learner, None
    params, weights, present = dict(candidate.params), known.weight, np.unique(known.label)
    if isinstance(task, Regression):
        known = replace(known, amount=task.loss.tamed(known.outcome))
        (params, scale, weights), present = (
            _aimed(candidate, known, task, monotone=any(signs)),
            np.array([0]),
        )

    def wanted(some: Observations) -> np.ndarray:
        return scale.learned(some.outcome) if scale else np.searchsorted(present, some.label)

    options, by_class = learner.fit_options(categorical, deadline), params.pop("class_weight", None)
    if isinstance(by_class, list):
        by_class = {at: by_class[label] for at, label in enumerate(present)}
    params |= (model.monotone_params(list(signs)) or {}) if any(signs) else {}
    if candidate.source:
        estimator = make_own(candidate.source, params, seed)
    else:
        threads = 1 if learner.spins and not is_worth_spreading(len(rows)) else threads
        estimator = make_estimator(candidate.model, params, seed, threads)
    if by_class and "class_weight" in learner.parameters(type(estimator)):
        estimator.set_params(class_weight=by_class)
    elif by_class:
        weights = known.weights * compute_sample_weight(by_class, wanted(known))
    options |= {} if weights is None else {"sample_weight": weights}
    if stop:
        halves: Halves = []
        for x, some in stop[1]:
            seen = np.isin(some.label, present) | bool(scale)
            halves.append((x[seen], wanted(some := some.take(seen)), some.weight))
        options |= learner.stop_options(stop[0], halves)
    estimator = learner.fit(estimator, rows, wanted(known), **options)
    if any(signs) and model.is_linear:
        drop_wrong_signs(
            estimator,
            np.array(signs),
            rows,
            lambda x: learner.fit(estimator, x, wanted(known), **options),
        )
    fitted = FittedEstimator(candidate, estimator, present.tolist(), task.outputs, scale)
    check_monotone(fitted.scores, rows, signs)
    for_the_mean = isinstance(task, Regression) and (task.loss.is_squared or task.loss.power)
    return _unbiased(fitted, rows, known) if candidate.on_logs and for_the_mean else fitted
