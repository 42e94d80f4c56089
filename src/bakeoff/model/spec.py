"""A fitted model. It is data: `bundle.pack` turns it into files that any later version reads."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from bakeoff import bundle
from bakeoff.errors import InputError
from bakeoff.model.design import Candidate, Design
from bakeoff.model.estimator import StoredEstimator, fit_estimator
from bakeoff.model.features.encodings import Encoding, extra_role, fit_encoding
from bakeoff.model.features.fitting import EXTRAS, fit_features
from bakeoff.model.features.operations import Features, Typed, in_parts
from bakeoff.model.features.space import Cloud
from bakeoff.model.learners.models import import_libraries
from bakeoff.model.learners.own import RAW, raw_frame
from bakeoff.model.learners.pickled import Pickled
from bakeoff.model.learners.scikit import Layers
from bakeoff.model.libraries import check_versions
from bakeoff.model.memory import Memory
from bakeoff.model.profile import Profile
from bakeoff.model.ranges import Ranges
from bakeoff.model.recall import Recall
from bakeoff.model.schema import Schema
from bakeoff.model.stakes import Stakes
from bakeoff.recipe import Preprocess
from bakeoff.table.names import match_columns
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
    recall: Recall | None = field(default=None, kw_only=True)


@dataclass(frozen=True, eq=False)
class Card:
    """What the run that made a model knows of it."""

    run: str
    status: str
    caution: str | None  # why it was not cleared to ship
    profile: Profile
    memory: Memory | None = None


@dataclass(frozen=True, eq=False)
class Model(Blueprint):
    features: Features
    encodings: dict[str, Encoding]
    estimators: list[StoredEstimator]
    card: Card | None = None
    misses: Cloud | None = None  # of the training rows, if it recalls them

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
        return self.recalled(typed, self.scores_if_new(typed))[0]

    def recalled(
        self, typed: Typed | pd.DataFrame, scores: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray | float]:
        """The corrected scores, and the share of the folds' error that each row still has."""
        if not (self.recall and self.misses):
            return scores, 1
        by, left = self.recall(self.misses, typed)
        return self.task.moved(scores, by), left

    def remembering(self, typed: pd.DataFrame, known: Observations, scores: np.ndarray) -> Self:
        """Given its training rows, and its scores of them."""
        assert self.recall is not None
        return replace(self, misses=self.recall.misses(typed, known.truth(self.task), scores))

    def scores_if_new(self, typed: Typed | pd.DataFrame) -> np.ndarray:
        """The own scores of rows with no relative among the training rows."""
        if not len(typed[self.schema.columns[0].name]):
            return np.empty((0, self.task.outputs))
        return np.vstack([self._own_scores(part) for part in in_parts(typed, self.features)])

    def encoded(self, typed: Typed) -> dict[str, np.ndarray]:
        matrix = self.features.transform(typed)
        found: dict[str, Any] = {
            name: each.transform(matrix) for name, each in self.encodings.items()
        }
        for own in [c for c in self.design.candidates if c.encoded_as == RAW][:1]:
            found[RAW] = raw_frame(typed, self.schema.columns, own.held)
        return found

    @cached_property
    def members(self) -> list[list[StoredEstimator]]:
        """Per candidate, the fits whose mean it is."""
        return [list(fits) for _, fits in itertools.groupby(self.estimators, lambda e: e.name)]

    def _own_scores(self, typed: Typed) -> np.ndarray:
        encoded = self.encoded(typed)
        scores = [
            np.mean([e.scores(encoded[e.encoding]) for e in fits], 0) for fits in self.members
        ]
        return np.asarray(self.design.blend(scores) if self.design.blend else scores[0])

    def probabilities(self, typed: Typed | pd.DataFrame) -> np.ndarray:
        return self.design.rule.probabilities(self.own_scores(typed))

    def with_range(
        self, typed: Typed | pd.DataFrame, forecast: np.ndarray, left: np.ndarray | float = 1
    ) -> np.ndarray:
        return self.ranges(typed, forecast[:, 0], left) if self.ranges else forecast

    def forecast(self, typed: Typed | pd.DataFrame) -> np.ndarray:
        own, left = self.recalled(typed, self.scores_if_new(typed))
        return self.with_range(typed, self.ruled(typed, own), left)

    def without_range(self, typed: Typed | pd.DataFrame) -> np.ndarray:
        return self.ruled(typed, self.own_scores(typed))

    def ruled(self, typed: Typed | pd.DataFrame, own: np.ndarray) -> np.ndarray:
        """From own scores to a forecast, but for its range."""
        stakes = self.stakes(typed, len(own)) if self.stakes else None
        return self.design.rule.forecast(own, self.task, stakes)

    def decide(self, forecast: np.ndarray) -> np.ndarray:
        return self.task.decide(forecast, self.threshold)

    def scored(self, raw: pd.DataFrame, made: dict[str, pd.Series]) -> dict[str, pd.Series]:
        """The columns of a scored file: the ids of these rows, then those that were made."""
        ids = self.card.profile.ids if self.card else []
        found = match_columns([*ids, *self.schema.inputs], raw.columns)
        own = [found[name] for name in ids if name in found]
        return {f"input_{name}" if name in made else name: raw[name] for name in own} | made

    def __deepcopy__(self, memo: object) -> Self:
        return self  # it never changes

    def __reduce__(self) -> tuple[Any, ...]:
        return _from_files, (bundle.pack(self),)


def _parts(blueprint: Blueprint) -> dict[str, Any]:
    return {part.name: getattr(blueprint, part.name) for part in fields(Blueprint)}


def read_model(read: Callable[[str], bytes], where: str) -> Model:
    model = bundle.unpack(Model, read, where)
    check_versions(model.pickled_under)
    pairs = zip(model.design.candidates, (fits[0] for fits in model.members), strict=True)
    import_libraries(["lightgbm"] * bool(model.ranges or model.stakes))
    import_libraries(c.model for c, own in pairs if not isinstance(own.predictor, Layers | Pickled))
    return model


def _from_files(files: bundle.Files) -> Model:
    return read_model(files.__getitem__, "The pickled model")


Fit = tuple[Encoding | None, StoredEstimator]


class FinalRows:
    """The rows of a final fit, with the features that its candidates need."""

    def __init__(
        self,
        blueprint: Blueprint,
        candidates: Sequence[Candidate],
        typed: pd.DataFrame,
        known: Observations,
    ) -> None:
        columns = blueprint.schema.columns
        made = fit_features(typed, known, columns, blueprint.preprocess)
        for role, extend in EXTRAS.items():
            if any(extra_role(candidate.encoded_as) == role for candidate in candidates):
                made = extend(*made, typed, known, columns)
        self.blueprint, self.typed, self.known = blueprint, typed, known
        self.features, self.matrix = made

    def fit(
        self, candidate: Candidate, number: int, deadline: float = math.inf, threads: int = 1
    ) -> Callable[[], Fit]:
        """`number` counts a candidate's fits.

        Storing a fit calls its library on one thread, so that is left until no other fit runs.
        """
        known, blueprint, encoding = self.known, self.blueprint, None
        settings: dict[str, Any] = {"deadline": deadline, "threads": threads, "categorical": []}
        settings["seed"] = (blueprint.design.seed + number) % 2**31
        if candidate.encoded_as == RAW:
            rows: Any = raw_frame(self.typed, blueprint.schema.columns, candidate.held)
        else:
            outputs = self.features.outputs
            encoding = fit_encoding(candidate.encoded_as, outputs, self.matrix[known.repeats()])
            rows, settings = encoding.transform(self.matrix), settings | encoding.about(outputs)
        with _blamed(candidate):
            fitted = fit_estimator(candidate, rows, known, blueprint.task, **settings)
        width = rows.shape[1]

        def stored() -> Fit:
            with _blamed(candidate):
                return encoding, fitted.stored(width)

        return stored


@contextmanager
def _blamed(candidate: Candidate) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise InputError(f"{candidate.name} failed on all training rows: {error}") from error


def fits_of(candidates: Sequence[Candidate]) -> list[tuple[Candidate, int]]:
    return [(candidate, number) for candidate in candidates for number in range(candidate.fits)]


def assemble(blueprint: Blueprint, features: Features, fits: Sequence[Fit]) -> Model:
    encodings = {estimator.encoding: encoding for encoding, estimator in fits if encoding}
    estimators = [estimator for _, estimator in fits]
    return Model(**_parts(blueprint), features=features, encodings=encodings, estimators=estimators)
