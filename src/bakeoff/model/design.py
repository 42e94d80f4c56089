"""All that the search chooses: enough to fit the same model on other rows."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from bakeoff.model.features.encodings import extra_role
from bakeoff.model.learners.models import BASELINE, PERSISTENCE, find_model, takes_weights
from bakeoff.model.learners.own import own_takes_weights
from bakeoff.task.base import Task
from bakeoff.task.pooling import Pooling, scale_odds
from bakeoff.task.worth import with_gain


@dataclass(frozen=True)
class Candidate:
    name: str
    model: str
    params: dict[str, Any] = field(default_factory=dict)
    encoding: str | None = None  # in place of the model's usual one
    stops_early: bool = False
    tuned_from: str | None = None
    tuned: dict[str, Any] = field(default_factory=dict)
    on_logs: bool = False  # it learns the logarithm of an amount
    fits: int = 1  # the final fit is the mean of so many, with other seeds
    source: str | None = None  # the user's own estimator
    held: dict[str, str] = field(default_factory=dict)  # how the user's frame held each column

    def threads(self, offered: int, *, undisturbed: bool) -> int:
        """LightGBM keeps one count for the whole process, which no call may change mid-fit."""
        return offered if undisturbed or find_model(self.model).library != "lightgbm" else 1

    @property
    def sets_its_own_threads(self) -> bool:
        """The user's code or parameters may call LightGBM with another count than ours."""
        nested = any(isinstance(value, dict) and "model" in value for value in self.params.values())
        stated = "n_jobs" in find_model(self.model).overlaid({}, self.params)
        return bool(self.source) or nested or stated

    @property
    def probes_on_one_thread(self) -> bool:
        """Whether making its features calls LightGBM so. Sifting takes as many as the fit."""
        return extra_role(self.encoded_as) not in (None, "sifted")

    @property
    def takes_weights(self) -> bool:
        return own_takes_weights(self.source) if self.source else takes_weights(self.model)

    @property
    def can_be_monotone(self) -> bool:
        return find_model(self.model).monotone_params([]) is not None and not self.params.get(
            "linear_tree"
        )

    @property
    def is_baseline(self) -> bool:
        return self.model in (BASELINE, PERSISTENCE)

    @property
    def encoded_as(self) -> str:
        return self.encoding or find_model(self.model).encoding


@dataclass(frozen=True)
class Rule:
    """How a model's own scores become probabilities and a decision."""

    calibration: Pooling | None
    odds: list[float] | None  # per class; corrects for oversampling
    threshold: float | None  # on the probabilities, or else:
    by_gain: bool = False  # on each row's expected gain

    def probabilities(self, own: np.ndarray) -> np.ndarray:
        return scale_odds(self.calibration([own]) if self.calibration else own, self.odds)

    def forecast(self, own: np.ndarray, task: Task, stakes: np.ndarray | None) -> np.ndarray:
        scores = self.probabilities(own)
        if stakes is None:
            return scores
        return with_gain(scores, stakes, task.judged(np.arange(2))[0], decides=self.by_gain)


@dataclass(frozen=True)
class Design:
    name: str
    candidates: list[Candidate]
    blend: Pooling | None
    rule: Rule
    seed: int
