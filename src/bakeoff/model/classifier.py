"""A model as a scikit-learn classifier, from raw columns to the user's labels."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags
from sklearn.utils.validation import column_or_1d

from bakeoff.errors import InputError, count, listing, quote
from bakeoff.model.features.fitting import fit_features
from bakeoff.model.schema import TypedRows
from bakeoff.model.spec import Blueprint, Model, assemble, fit_candidate
from bakeoff.table.values import cells


class Classifier(ClassifierMixin, BaseEstimator):
    """Takes the table's own columns, as text or typed, in any order.

    Rows come as a pandas or polars frame, or as a list of records. Predicting changes nothing, so
    several threads may do it at once.
    """

    def __init__(self, blueprint: Blueprint | None = None) -> None:
        self.blueprint = blueprint

    @classmethod
    def of(cls, model: Model) -> Self:
        return cls(model.blueprint)._holding(model)

    def _holding(self, model: Model) -> Self:
        self.model_ = model
        self.classes_ = np.sort(model.task.classes.values)
        self.feature_names_in_ = np.array(model.schema.inputs, dtype=object)
        self.n_features_in_ = len(self.feature_names_in_)
        self._order = np.argsort(model.task.classes.values)
        return self

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        if not isinstance(self.blueprint, Blueprint):
            return "Classifier()"
        return f"Classifier({self.blueprint.design.name}, threshold={self.threshold})"

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        inputs = tags.input_tags
        inputs.two_d_array = False  # columns go by name
        inputs.dict = inputs.string = inputs.categorical = inputs.allow_nan = True
        return tags

    def __getstate__(self) -> dict[str, Any]:
        """A fitted model travels as its stored files, which later versions read too."""
        state = dict(vars(self))
        own = "model_" in state and getattr(self.blueprint, "design", None) is self.model_.design
        return {"model_": self.model_, "classes_": self.classes_} if own else state

    def __setstate__(self, state: dict[str, Any]) -> None:
        derived = {} if "blueprint" in state else vars(self.of(state["model_"]))
        self.__dict__.update({**derived, **state})

    @property
    def threshold(self) -> float | None:
        return self._blueprint.design.rule.threshold

    @property
    def _blueprint(self) -> Blueprint:
        if not isinstance(self.blueprint, Blueprint):
            raise AttributeError("A classifier gets its blueprint from a run: use result.model.")
        return self.blueprint

    def fit(self, X: Any, y: Any) -> Self:
        """Fit the same choice again. Types, parameters, calibration and threshold stay."""
        blueprint, table = self._blueprint, _as_frame(X)
        classes = blueprint.task.classes
        given, order = column_or_1d(y, warn=True), np.argsort(classes.values)
        labels = classes.encode(cells.as_cells(pd.Series(given)))
        # scikit-learn's ensembles pass each label's position among the sorted labels.
        numbered = (labels < 0).any() and given.dtype.kind in "iu" and set(given) <= set(order)
        labels = order[given] if numbered else labels
        if len(labels) != len(table):
            raise InputError(f"There are {count(len(table), 'row')} but {len(labels):,} labels.")
        if (labels < 0).any():
            raise InputError(f"Every label must be one of {listing(classes.labels)}.")
        typed = _warned(blueprint.schema.read(table)).frame
        units, columns = np.arange(len(labels)), blueprint.schema.columns
        features, matrix = fit_features(typed, labels, units, columns, blueprint.preprocess)
        candidates = blueprint.design.candidates
        fits = [fit_candidate(blueprint, each, features, matrix, labels) for each in candidates]
        self._holding(assemble(blueprint, features, fits))
        self.classes_ = np.arange(len(order)) if numbered else self.classes_
        return self

    def _probabilities(self, X: Any) -> np.ndarray:
        if not hasattr(self, "model_"):
            raise NotFittedError("This classifier is not fitted yet. Call fit first.")
        table = _as_frame(X)
        if not len(table.columns):  # an empty list of records
            table = pd.DataFrame(columns=self.feature_names_in_)
        return self.model_.probabilities(_warned(self.model_.schema.read(table)).values)

    def predict_proba(self, X: Any) -> np.ndarray:
        return self._probabilities(X)[:, self._order]

    def predict(self, X: Any) -> np.ndarray:
        probabilities = self._probabilities(X)
        return self.classes_[np.argsort(self._order)[self.model_.decide(probabilities)]]


def _as_frame(table: Any) -> pd.DataFrame:
    if isinstance(table, pd.DataFrame):
        return table
    if hasattr(table, "to_dicts") and len(table) == 1:  # polars converts slower than we predict
        table = table.to_dicts()
    if hasattr(table, "to_pandas"):
        return table.to_pandas()
    if isinstance(table, Sequence) and all(isinstance(row, Mapping) for row in table):
        return pd.DataFrame(list(table), dtype=object)
    raise InputError(
        "The model takes a pandas or polars DataFrame or a list of records, with the table's "
        f"column names, not a {type(table).__name__}."
    )


def _warned(rows: TypedRows) -> TypedRows:
    """A new category is a value like any other, and only a batch can show that there are many."""
    for departure in rows.departures.values():
        warnings.warn(departure.message, stacklevel=4)
    for column in rows.schema.columns:
        if column.kind in ("number", "date", "boolean") and len(strays := rows.strays(column)):
            warnings.warn(
                f"In {quote(column.name)}, {count(len(strays), 'cell')} could not be read as a "
                f"{column.kind} and counted as empty: {listing(list(strays.unique()))}.",
                stacklevel=4,
            )
    return rows
