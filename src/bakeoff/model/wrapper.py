"""A model as a scikit-learn estimator that takes raw columns."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags

from bakeoff.errors import InputError, count, listing, quote
from bakeoff.model.schema import TypedRows
from bakeoff.model.spec import Blueprint, FinalRows, Model, assemble, fits_of
from bakeoff.task.observations import Observations
from bakeoff.task.regression import Regression


class TableModel(BaseEstimator):
    """Takes the table's own columns, as text or typed, in any order.

    Rows come as a pandas or polars frame, or as a list of records. Predicting changes nothing, so
    several threads may do it at once.
    """

    def __init__(self, blueprint: Blueprint | None = None) -> None:
        self.blueprint = blueprint

    @staticmethod
    def of(model: Model) -> Any:
        """A `Classifier` or a `Regressor`."""
        from bakeoff.model.classifier import Classifier
        from bakeoff.model.regressor import Regressor

        wrapper = (Regressor if isinstance(model.task, Regression) else Classifier)(model.blueprint)
        wrapper._hold(model)
        return wrapper

    def _hold(self, model: Model) -> None:
        self.model_ = model
        self.feature_names_in_ = np.array(model.schema.inputs, dtype=object)
        self.n_features_in_ = len(self.feature_names_in_)

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        own = self.blueprint.design.name if isinstance(self.blueprint, Blueprint) else ""
        cut = getattr(self, "threshold", None)
        return f"{type(self).__name__}({own}{'' if cut is None else f', threshold={cut}'})"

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
        return {key: state[key] for key in ("model_", "classes_") if key in state} if own else state

    def __setstate__(self, state: dict[str, Any]) -> None:
        derived = {} if "blueprint" in state else vars(self.of(state["model_"]))
        self.__dict__.update({**derived, **state})

    @property
    def _blueprint(self) -> Blueprint:
        if not isinstance(self.blueprint, Blueprint):
            raise AttributeError("A model gets its blueprint from a run: use result.model.")
        return self.blueprint

    def _fit(self, X: Any, labels: np.ndarray) -> None:
        """The same choice again. Types, parameters, calibration, threshold and ranges stay."""
        blueprint, table = self._blueprint, _as_frame(X)
        if len(labels) != len(table):
            raise InputError(f"There are {count(len(table), 'row')} but {len(labels):,} labels.")
        typed, known = _warned(blueprint.schema.read(table)).frame, Observations.of(labels)
        rows = FinalRows(blueprint, blueprint.design.candidates, typed, known)
        fits = [rows.fit(*each)() for each in fits_of(blueprint.design.candidates)]
        model = assemble(blueprint, rows.features, fits)
        if model.recall:
            model = model.remembering(typed, known, model.scores_if_new(typed))
        self._hold(model)

    def predict_table(self, X: Any) -> pd.DataFrame:
        """The columns that `bakeoff score` writes."""
        forecast, table = self._forecast(X, whole=True), _as_frame(X)
        made = self.model_.task.columns(forecast, self.model_.threshold)
        return pd.DataFrame(self.model_.scored(table.reset_index(drop=True), made)).set_axis(
            table.index
        )

    def _forecast(self, X: Any, *, whole: bool) -> np.ndarray:
        """Unless it must be `whole`, it may hold only the scores."""
        if not hasattr(self, "model_"):
            raise NotFittedError("This model is not fitted yet. Call fit first.")
        table = _as_frame(X)
        if not len(table.columns):  # an empty list of records
            table = pd.DataFrame(columns=self.feature_names_in_)
        typed = _warned(self.model_.schema.read(table)).values
        return self.model_.forecast(typed) if whole else self.model_.probabilities(typed)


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
