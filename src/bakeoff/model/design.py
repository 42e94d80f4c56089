"""All that the search chooses: enough to fit the same model on other rows."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from bakeoff.model.learners.models import BASELINE, PERSISTENCE, find_model
from bakeoff.task.pooling import Pooling, scale_odds


@dataclass(frozen=True)
class Candidate:
    name: str
    model: str
    params: dict[str, Any] = field(default_factory=dict)
    encoding: str | None = None  # in place of the model's usual one
    stops_early: bool = False
    tuned_from: str | None = None
    tuned: dict[str, Any] = field(default_factory=dict)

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
    threshold: float | None  # on the probabilities

    def probabilities(self, own: np.ndarray) -> np.ndarray:
        return scale_odds(self.calibration([own]) if self.calibration else own, self.odds)


@dataclass(frozen=True)
class Design:
    name: str
    candidates: list[Candidate]
    blend: Pooling | None
    rule: Rule
    seed: int
