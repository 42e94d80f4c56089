"""The stored model: a scikit-learn classifier from raw columns to the user's labels."""

import warnings
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin

from bakeoff.decision.rule import Rule
from bakeoff.errors import InputError, listing
from bakeoff.measure.metrics import predict
from bakeoff.measure.pooling import Pooling
from bakeoff.recipe import Preprocess
from bakeoff.search.candidates import Candidate
from bakeoff.search.member import Member, fit_member
from bakeoff.search.views import View
from bakeoff.table import cells, schema
from bakeoff.table.derive import Timeline, derive_columns, require_past_labels
from bakeoff.table.labels import Classes
from bakeoff.table.names import match_columns
from bakeoff.table.preprocess import Preprocessor

_AS_TRAINED = schema.Notation()


@dataclass(frozen=True)
class Intake:
    """How raw rows become typed features."""

    columns: list[schema.Column]
    classes: Classes
    missing: cells.Markers
    timeline: Timeline

    @property
    def derived(self) -> list[str]:
        wanted = {column.name for column in self.columns}
        return [step.name for step in self.timeline.derive.columns if step.name in wanted]

    @property
    def inputs(self) -> list[str]:
        """The columns that a table to score must have."""
        derived = self.derived
        names = [column.name for column in self.columns if column.name not in derived]
        names += self.timeline.inputs if derived else []
        return [name for name in dict.fromkeys(names) if name != self.classes.column]

    def named(self, raw: pd.DataFrame, where: str = "The table") -> pd.DataFrame:
        """The rows under the names of training, with the recipe's missing markers emptied."""
        inputs = self.inputs
        found = match_columns([*inputs, *self.timeline.inputs, self.classes.column], raw.columns)
        if lacking := [name for name in inputs if name not in found]:
            raise InputError(f"{where} lacks {listing(lacking, 20)}, which the model needs.")
        chosen = raw[list(found.values())].set_axis(list(found), axis=1)
        return cells.blank(cells.from_frame(chosen), self.missing)

    def derive(self, named: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray]:
        """Add the derived columns, and say which rows had the past that those need."""
        named = named.reset_index(drop=True)
        lacking = [name for name in self.timeline.inputs if name not in named]
        if not self.timeline.derive.columns or (lacking and not self.derived):
            return named, np.ones(len(named), dtype=bool)
        filled = named.assign(**dict.fromkeys(lacking, ""))
        derived, ready = derive_columns(filled, self.timeline)
        require_past_labels(
            filled, derived[self.derived][ready], self.timeline, self.classes.column
        )
        return pd.concat(
            [named.drop(columns=derived.columns, errors="ignore"), derived], axis=1
        ), ready

    def typed(self, rows: pd.DataFrame, notation: schema.Notation = _AS_TRAINED) -> pd.DataFrame:
        return schema.read_columns(rows, schema.in_notation_of(rows, self.columns, notation))


@dataclass(frozen=True)
class Design:
    """All that was chosen: enough to fit the same model on other rows."""

    name: str
    members: list[Candidate]
    blend: Pooling | None
    rule: Rule
    seed: int


class Classifier(ClassifierMixin, BaseEstimator):
    """Takes a DataFrame with the table's own columns, as text or typed, in any order."""

    preprocessor_: Preprocessor
    members_: list[Member]

    def __init__(self, intake: Intake, preprocess: Preprocess, design: Design) -> None:
        self.intake = intake
        self.preprocess = preprocess
        self.design = design

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        return f"Classifier({self.design.name}, threshold={self.threshold})"

    @property
    def classes_(self) -> np.ndarray:
        return np.sort(self.intake.classes.values)

    @property
    def feature_names_in_(self) -> np.ndarray:
        return np.array(self.intake.inputs, dtype=object)

    @property
    def threshold(self) -> float | None:
        return self.design.rule.threshold

    def fit(self, X: pd.DataFrame, y: Any) -> Self:
        """Fit the same choice again. Types, parameters, calibration and threshold stay."""
        labels = self.intake.classes.encode(cells.from_frame(pd.DataFrame({"y": np.ravel(y)}))["y"])
        if (labels < 0).any():
            raise InputError(f"Every label must be one of {listing(self.intake.classes.labels)}.")
        self.preprocessor_ = Preprocessor(self.intake.columns, self.preprocess)
        matrix = self.preprocessor_.fit_transform(self._typed(X), labels, np.arange(len(labels)))
        self.members_ = [self.fit_one(member, matrix, labels) for member in self.design.members]
        return self

    def fit_one(
        self, candidate: Candidate, matrix: np.ndarray, labels: np.ndarray, deadline: float = np.inf
    ) -> Member:
        view, classes = View(candidate.encoding, self.preprocessor_.features_), len(self.classes_)
        viewed = view.fit_transform(matrix)
        return fit_member(
            candidate,
            view,
            viewed,
            labels,
            classes=classes,
            seed=self.design.seed,
            deadline=deadline,
        )

    def _typed(self, X: pd.DataFrame) -> pd.DataFrame:
        if not isinstance(X, pd.DataFrame):
            raise InputError("The model takes a pandas DataFrame with the table's column names.")
        return self.intake.typed(self.intake.derive(self.intake.named(cells.with_names(X)))[0])

    def own_scores(self, typed: pd.DataFrame) -> np.ndarray:
        """Before calibration, by class number."""
        if not len(typed):
            return np.empty((0, len(self.classes_)))
        with warnings.catch_warnings(action="ignore"):
            matrix = self.preprocessor_.transform(typed)
            views = {member.view.name: member.view for member in self.members_}
            viewed = {name: view.transform(matrix) for name, view in views.items()}
            scores = [member.scores(viewed[member.view.name]) for member in self.members_]
        return self.design.blend(scores) if self.design.blend else scores[0]

    def probabilities(self, typed: pd.DataFrame) -> np.ndarray:
        return self.design.rule.probabilities(self.own_scores(typed))

    def decide(self, probabilities: np.ndarray) -> np.ndarray:
        return predict(probabilities, self.design.rule.positive, self.threshold)

    def predict_proba(self, X: pd.DataFrame) -> np.ndarray:
        return self.probabilities(self._typed(X))[:, np.argsort(self.intake.classes.values)]

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        return self.intake.classes.values[self.decide(self.probabilities(self._typed(X)))]
