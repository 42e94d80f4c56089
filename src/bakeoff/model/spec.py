"""A fitted model. It is data: `bundle.pack` turns it into files that any later version reads."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Self

import numpy as np
import pandas as pd

from bakeoff import bundle
from bakeoff.errors import InputError
from bakeoff.model.design import Candidate, Design
from bakeoff.model.estimator import StoredEstimator, fit_estimator
from bakeoff.model.features.encodings import Encoding, fit_encoding
from bakeoff.model.features.operations import Features, Typed
from bakeoff.model.learners.models import import_libraries
from bakeoff.model.learners.pickled import Pickled
from bakeoff.model.learners.scikit import Layers
from bakeoff.model.libraries import check_versions
from bakeoff.model.profile import Profile
from bakeoff.model.ranges import Ranges
from bakeoff.model.schema import Schema
from bakeoff.model.stakes import Stakes
from bakeoff.recipe import Preprocess
from bakeoff.table.values.columns import Column
from bakeoff.task.kinds import AnyTask
from bakeoff.task.observations import Observations


@dataclass(frozen=True, eq=False)
class Blueprint:
    """A model before it is fitted."""

    task: AnyTask
    schema: Schema
    preprocess: Preprocess
    design: Design
    ranges: Ranges | None = field(default=None, kw_only=True)
    stakes: Stakes | None = field(default=None, kw_only=True)


@dataclass(frozen=True, eq=False)
class Card:
    """What the run that made a model knows of it."""

    run: str
    status: str
    caution: str | None  # why it was not cleared to ship
    profile: Profile


@dataclass(frozen=True, eq=False)
class Model(Blueprint):
    features: Features
    encodings: dict[str, Encoding]
    estimators: list[StoredEstimator]
    card: Card | None = None

    @property
    def blueprint(self) -> Blueprint:
        return Blueprint(**_parts(self))

    @property
    def threshold(self) -> float | None:
        return self.design.rule.threshold

    @property
    def watched(self) -> list[Column]:
        """The features, and the amounts that its decisions rest on."""
        amounts = {term.column for term in self.stakes.terms} if self.stakes else set()
        amounts -= {column.name for column in self.schema.columns}
        return [*self.schema.columns, *(c for c in self.schema.optional if c.name in amounts)]

    @property
    def pickled_under(self) -> dict[str, str]:
        """The library versions that it is tied to: none, unless an estimator is a pickle."""
        pickles = [e.predictor for e in self.estimators if isinstance(e.predictor, Pickled)]
        return {name: version for each in pickles for name, version in each.libraries.items()}

    def own_scores(self, typed: Typed | pd.DataFrame) -> np.ndarray:
        """Before calibration, by class number."""
        if not len(typed[self.schema.columns[0].name]):
            return np.empty((0, self.task.outputs))
        matrix = self.features.transform(typed)
        encoded = {name: encoding.transform(matrix) for name, encoding in self.encodings.items()}
        scores = [estimator.scores(encoded[estimator.encoding]) for estimator in self.estimators]
        return self.design.blend(scores) if self.design.blend else scores[0]

    def probabilities(self, typed: Typed | pd.DataFrame) -> np.ndarray:
        return self.design.rule.probabilities(self.own_scores(typed))

    def with_range(self, typed: Typed | pd.DataFrame, forecast: np.ndarray) -> np.ndarray:
        return self.ranges(typed, forecast[:, 0]) if self.ranges else forecast

    def forecast(self, typed: Typed | pd.DataFrame) -> np.ndarray:
        own = self.own_scores(typed)
        stakes = self.stakes(typed, len(own)) if self.stakes else None
        return self.with_range(typed, self.design.rule.forecast(own, self.task, stakes))

    def decide(self, forecast: np.ndarray) -> np.ndarray:
        return self.task.decide(forecast, self.threshold)

    def __deepcopy__(self, memo: object) -> Self:
        return self  # it never changes

    def __reduce__(self) -> tuple[Any, ...]:
        return _from_files, (bundle.pack(self),)


def _parts(blueprint: Blueprint) -> dict[str, Any]:
    return {part.name: getattr(blueprint, part.name) for part in fields(Blueprint)}


def read_model(read: Callable[[str], bytes], where: str) -> Model:
    model = bundle.unpack(Model, read, where)
    check_versions(model.pickled_under)
    pairs = zip(model.design.candidates, model.estimators, strict=True)
    import_libraries(["lightgbm"] * bool(model.ranges or model.stakes))
    import_libraries(c.model for c, own in pairs if not isinstance(own.predictor, Layers | Pickled))
    return model


def _from_files(files: bundle.Files) -> Model:
    return read_model(files.__getitem__, "The pickled model")


Fit = tuple[Encoding, StoredEstimator]


def fit_candidate(
    blueprint: Blueprint,
    candidate: Candidate,
    features: Features,
    matrix: np.ndarray,
    known: Observations,
    deadline: float = math.inf,
) -> Fit:
    encoding = fit_encoding(candidate.encoded_as, features.outputs, matrix[known.repeats()])
    rows = encoding.transform(matrix)
    try:
        fitted = fit_estimator(
            candidate,
            rows,
            known,
            blueprint.task,
            categorical=encoding.categorical,
            seed=blueprint.design.seed,
            deadline=deadline,
        )
        return encoding, fitted.stored(rows.shape[1])
    except Exception as error:
        raise InputError(f"{candidate.name} failed on all training rows: {error}") from error


def assemble(blueprint: Blueprint, features: Features, fits: Sequence[Fit]) -> Model:
    encodings = {estimator.encoding: encoding for encoding, estimator in fits}
    estimators = [estimator for _, estimator in fits]
    return Model(**_parts(blueprint), features=features, encodings=encodings, estimators=estimators)
