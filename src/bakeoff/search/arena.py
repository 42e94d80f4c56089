"""The training rows as the pool's workers see them, and the one task that they run."""

import threading
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from bakeoff.errors import InputError
from bakeoff.recipe import Preprocess
from bakeoff.search.candidates import Candidate
from bakeoff.search.folds import Fold
from bakeoff.search.member import fit_member
from bakeoff.search.models import find_model
from bakeoff.search.stopping import Stopper
from bakeoff.search.views import View
from bakeoff.table.preprocess import Preprocessor
from bakeoff.table.schema import Column
from bakeoff.table.signal import parts_of

_CACHE_BYTES = 700_000_000
_FIRST_TRIAL_ROWS = 500


@dataclass(frozen=True)
class Cut:
    """A fold, or a sample of it."""

    fold: int
    fit_rows: int | None = None
    check_rows: int | None = None

    def at_most(self, rows: int | None) -> "Cut":
        return replace(self, fit_rows=min(rows, self.fit_rows or rows)) if rows else self


@dataclass(frozen=True)
class Task:
    candidates: tuple[Candidate, ...]  # several, if they differ only in boosting rounds
    cut: Cut
    deadline: float

    @property
    def allowed(self) -> float:
        """The seconds that one fit may take: a third of the time left."""
        return (self.deadline - time.time()) / 3


@dataclass(frozen=True)
class Outcome:
    scores: list[np.ndarray] = field(default_factory=list)
    seconds: float = 0
    rounds: float | None = None
    error: str | None = None


def sample_rows(rows: np.ndarray, labels: np.ndarray, most: int | None) -> np.ndarray:
    """A stratified sample that holds every smaller one."""
    if most is None or len(rows) <= most:
        return rows
    shuffled = np.random.default_rng(0).permutation(rows)
    classes = pd.Series(labels[shuffled]).groupby(labels[shuffled])
    share = (classes.cumcount() - 1) / classes.transform("size")
    return np.sort(shuffled[np.argsort(share.to_numpy(), kind="stable")[:most]])


class Arena:
    """Fits each encoding once per fold, on that fold's fitting rows, for all models to share."""

    def __init__(
        self,
        frame: pd.DataFrame,
        outcomes: pd.DataFrame,
        folds: list[Fold],
        preprocessor: tuple[list[Column], Preprocess],
        classes: int,
        seed: int,
    ) -> None:
        self.frame, self.folds, self.preprocessor = frame, folds, preprocessor
        self.labels, self.units = outcomes["label"].to_numpy(), outcomes["unit"].to_numpy()
        self.classes, self.seed = classes, seed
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

    def _cached_bytes(self) -> int:
        arrays = {id(x): getattr(x, "nbytes", 0) for made in self._cache.values() for x in made}
        return sum(arrays.values())

    def rows(self, cut: Cut) -> tuple[np.ndarray, ...]:
        fold = self.folds[cut.fold]
        sides = ((fold.fit, cut.fit_rows), (fold.check, cut.check_rows))
        return self._once(
            cut, lambda: tuple(sample_rows(r, self.labels, most) for r, most in sides)
        )

    def _prepared(self, cut: Cut) -> tuple[Any, ...]:
        fit, check = self.rows(cut)
        preprocessor = Preprocessor(*self.preprocessor)
        matrix = preprocessor.fit_transform(self.frame.iloc[fit], self.labels[fit], self.units[fit])
        return preprocessor.features_, matrix, preprocessor.transform(self.frame.iloc[check])

    def viewed(self, cut: Cut, name: str) -> tuple[Any, ...]:
        """The fitted view, and the fold's fitting and check rows in it."""

        def make() -> tuple[Any, ...]:
            features, fit, check = self._once((cut, None), lambda: self._prepared(cut))
            view = View(name, features)
            return view, view.fit_transform(fit), view.transform(check)

        return self._once((cut, name), make)


def evaluate(arena: Arena, task: Task) -> Outcome:
    """Fit on the fold and predict its check rows. A model's failure is a result, not an error."""
    view, fit, check = arena.viewed(task.cut, task.candidates[0].encoding)
    started = time.thread_time()
    try:
        outcome = _fit_and_predict(arena, task, view, fit, check)
    except InputError:
        raise
    except Exception as error:
        reason = " ".join(str(error).split())[:300]
        outcome = Outcome(error=f"{type(error).__name__}: {reason}")
    return replace(outcome, seconds=time.thread_time() - started)


def affordable_rows(arena: Arena, task: Task) -> int | None:
    """How many rows one fit has time for, going by fits on growing samples."""
    allowed, size = task.allowed, _FIRST_TRIAL_ROWS
    rows = len(arena.folds[task.cut.fold].fit)
    while size < rows and task.candidates[0].model != "catboost":  # a Timer bounds that
        outcome = evaluate(arena, replace(task, cut=Cut(task.cut.fold, size, size // 4)))
        # Most learners' time grows a little faster than their rows.
        reach = size * (allowed / max(outcome.seconds, 1e-3)) ** 0.7
        if outcome.error or reach >= rows:
            break
        if reach < 16 * size:
            return int(max(reach, size))
        size *= 4
    return None


def _fit_and_predict(
    arena: Arena, task: Task, view: View, fit: np.ndarray, check: np.ndarray
) -> Outcome:
    fit_rows, check_rows = arena.rows(task.cut)
    candidate, labels = task.candidates[-1], arena.labels[fit_rows]
    shared: dict[str, Any] = {"classes": arena.classes, "seed": arena.seed}
    if not candidate.stops_early:
        member = fit_member(
            candidate, view, fit, labels, deadline=time.time() + task.allowed, **shared
        )
        if len(task.candidates) == 1:
            return Outcome([member.scores(check)])
        name = str(find_model(candidate.model).rounds)
        return Outcome(member.scores_at(check, [each.params[name] for each in task.candidates]))
    first = parts_of(arena.units[check_rows], 2) == 0
    halves = [(check[half], arena.labels[check_rows][half]) for half in (first, ~first)]
    stopper = Stopper(candidate.params["learning_rate"], task.deadline)
    member = fit_member(candidate, view, fit, labels, stop=(stopper, halves), **shared)
    scores = np.empty((len(check), arena.classes))
    scores[first] = member.scores(halves[0][0], stopper.best[1])
    scores[~first] = member.scores(halves[1][0], stopper.best[0])
    return Outcome([scores], rounds=float(np.mean(stopper.best)))
