"""The training rows as the pool's workers see them, and the one job that they run."""

import threading
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from bakeoff.cores import on_cores
from bakeoff.errors import InputError
from bakeoff.model.design import Candidate
from bakeoff.model.estimator import FittedEstimator, fit_estimator
from bakeoff.model.features.encodings import extra_role, fit_encoding
from bakeoff.model.features.fitting import EXTRAS, fit_features
from bakeoff.model.features.signal import parts_of
from bakeoff.model.learners.models import find_model
from bakeoff.model.learners.own import RAW, raw_frame
from bakeoff.model.learners.stopping import Stopper
from bakeoff.recipe import Preprocess
from bakeoff.search.folds import Fold
from bakeoff.table.values.cells import taken
from bakeoff.table.values.columns import Column
from bakeoff.task.base import Task
from bakeoff.task.observations import Observations

HUGE = 300_000  # training rows, beyond which the portfolio ships a single model
_CACHE_BYTES = 400_000_000
_FIRST_TRIAL_ROWS = 500
_STOP_ROWS = 20_000  # per half; more would take longer to predict than a round takes to fit


@dataclass(frozen=True)
class FoldSample:
    """A fold, or a sample of it."""

    fold: int
    fit_rows: int | None = None
    check_rows: int | None = None

    def at_most(self, rows: int | None) -> "FoldSample":
        return replace(self, fit_rows=min(rows, self.fit_rows or rows)) if rows else self


@dataclass(frozen=True)
class Job:
    candidates: tuple[Candidate, ...]  # several, if they differ only in boosting rounds
    sample: FoldSample
    deadline: float
    threads: int = 1

    @property
    def allowed(self) -> float:
        """The seconds that one fit may take: a third of the time left."""
        return (self.deadline - time.time()) / 3


@dataclass(frozen=True)
class FoldResult:
    scores: list[np.ndarray] = field(default_factory=list)
    seconds: float = 0
    rounds: float | None = None
    error: str | None = None


def sample_rows(rows: np.ndarray, labels: np.ndarray, most: int | None) -> np.ndarray:
    """A stratified sample that holds every smaller one."""
    if most is None or len(rows) <= most:
        return rows
    shuffled = np.random.default_rng(0).permutation(rows)
    classes, share = pd.factorize(labels[shuffled])[0], np.empty(len(rows))
    small = classes.astype(np.min_scalar_type(classes.max()))  # for a radix sort
    share[np.argsort(small, kind="stable")] = np.concatenate(
        [(np.arange(size) - 1) / size for size in np.bincount(classes)]
    )
    near = np.flatnonzero(share <= np.partition(share, most)[most])
    return np.sort(shuffled[near[np.argsort(share[near], kind="stable")[:most]]])


@dataclass(eq=False, repr=False)
class FoldData:
    """Fits each encoding once per fold, on that fold's fitting rows, for all models to share."""

    frame: pd.DataFrame
    known: Observations
    folds: list[Fold]
    columns: list[Column]
    preprocess: Preprocess
    task: Task
    seed: int

    def __post_init__(self) -> None:
        self.__setstate__({})

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if not key.startswith("_")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._guard = threading.Lock()
        self._locks: dict[Hashable, threading.Lock] = {}
        self._cache: dict[Hashable, tuple[Any, ...]] = {}

    def _once(self, key: Hashable, make: Callable[[], tuple[Any, ...]]) -> tuple[Any, ...]:
        with self._locks.setdefault(key, threading.Lock()):
            made = self._cache.get(key) or make()
            with self._guard:
                self._cache.pop(key, None)
                self._cache[key] = made
                while len(self._cache) > 2 and self._cached_bytes() > _CACHE_BYTES:
                    del self._cache[next(iter(self._cache))]
            return made

    def forget(self) -> None:
        with self._guard:
            self._cache.clear()

    def _cached_bytes(self) -> int:
        arrays = {id(x): getattr(x, "nbytes", 0) for made in self._cache.values() for x in made}
        return sum(arrays.values())

    def rows(self, sample: FoldSample) -> tuple[np.ndarray, ...]:
        fold = self.folds[sample.fold]
        sides = ((fold.fit, sample.fit_rows), (fold.check, sample.check_rows))
        return self._once(
            sample, lambda: tuple(sample_rows(r, self.known.label, most) for r, most in sides)
        )

    def _prepared(self, sample: FoldSample) -> tuple[Any, ...]:
        fit, check = self.rows(sample)
        frame, checked = (taken(self.frame, rows) for rows in (fit, check))
        features, matrix = fit_features(frame, self.known.take(fit), self.columns, self.preprocess)
        return features, matrix, features.transform(checked)

    def _extended(self, sample: FoldSample, role: str) -> tuple[Any, ...]:
        (fit, check), plain = self.rows(sample), self._features(sample, None)
        inputs = self.frame.iloc[fit], self.known.take(fit), self.columns
        features, matrix = EXTRAS[role](plain[0], plain[1], *inputs)
        return features, matrix, features.transform(self.frame.iloc[check])

    def _features(self, sample: FoldSample, role: str | None) -> tuple[Any, ...]:
        return self._once(
            (sample, "features", role),
            lambda: self._extended(sample, role) if role else self._prepared(sample),
        )

    def encoded(self, sample: FoldSample, candidate: Candidate) -> tuple[Any, ...]:
        """What to tell the learner of its columns, and the fold's fitting and check rows."""
        name = candidate.encoded_as
        if name == RAW:  # never cached, since a user's code may change it
            sides = (self.frame.iloc[rows] for rows in self.rows(sample))
            return {"categorical": []}, *(raw_frame(x, self.columns, candidate.held) for x in sides)

        def make() -> tuple[Any, ...]:
            features, fit, check = self._features(sample, extra_role(name))
            encoding = fit_encoding(
                name, features.outputs, fit[self.known.take(self.rows(sample)[0]).repeats()]
            )
            return (
                encoding.about(features.outputs),
                encoding.transform(fit),
                encoding.transform(check),
            )

        return self._once((sample, name), make)


def evaluate(data: FoldData, job: Job) -> FoldResult:
    """Fit on the fold and predict its check rows. A model's failure is a result, not an error."""
    clock = time.thread_time if job.threads == 1 else time.perf_counter
    started = clock()
    try:
        with on_cores(job.threads):
            about, fit, check = data.encoded(job.sample, job.candidates[0])
            started = clock()
            result = _fit_and_predict(data, job, about, fit, check)
    except InputError:
        raise
    except Exception as error:
        reason = " ".join(str(error).split())[:300]
        result = FoldResult(error=f"{type(error).__name__}: {reason}")
    return replace(result, seconds=(clock() - started) * job.threads)


def affordable_rows(data: FoldData, job: Job) -> int | None:
    """How many rows one fit has time for, going by fits on growing samples."""
    allowed, size = job.allowed, _FIRST_TRIAL_ROWS
    rows = len(data.folds[job.sample.fold].fit)
    while size < rows and not find_model(job.candidates[0].model).learner.keeps_time:
        result = evaluate(data, replace(job, sample=FoldSample(job.sample.fold, size, size // 4)))
        # Most learners' time grows a little faster than their rows.
        reach = size * (allowed / max(result.seconds, 1e-3)) ** 0.7
        if result.error or reach >= rows:
            break
        if reach < 16 * size:
            return int(max(reach, size))
        size *= 4
    return None


def _fit_and_predict(
    data: FoldData, job: Job, about: dict[str, Any], fit: np.ndarray, check: np.ndarray
) -> FoldResult:
    (fitting, checking), candidate = map(data.known.take, data.rows(job.sample)), job.candidates[-1]

    def fitted(**limits: Any) -> FittedEstimator:
        settings = {"seed": data.seed, "threads": job.threads, **about, **limits}
        return fit_estimator(candidate, fit, fitting, data.task, **settings)

    if not candidate.stops_early:
        estimator = fitted(deadline=time.time() + job.allowed)
        if len(job.candidates) == 1:
            return FoldResult([estimator.scores(check)])
        name = str(find_model(candidate.model).rounds)
        return FoldResult(estimator.scores_at(check, [c.params[name] for c in job.candidates]))
    first = parts_of(checking.unit, 2) == 0
    watched = (sample_rows(np.flatnonzero(h), checking.label, _STOP_ROWS) for h in (first, ~first))
    halves = [(check[rows], checking.take(rows)) for rows in watched]
    patience = find_model(candidate.model).learner.patience(candidate.params)
    size = len(fit) if len(data.known) <= HUGE else 0  # beyond, the final fit would take too long
    stopper = Stopper(patience, job.deadline, relative=fitting.amount is not None, rows=size)
    estimator, scores = fitted(stop=(stopper, halves)), np.empty((len(check), data.task.outputs))
    for half, rounds in zip((first, ~first), reversed(stopper.best), strict=True):
        (scores[half],) = estimator.scores_at(check[half], [rounds])
    return FoldResult([scores], rounds=float(np.mean(stopper.best)))
