"""A model as a scikit-learn classifier, from raw columns to the user's labels."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import column_or_1d

from bakeoff.errors import InputError, listing
from bakeoff.model.spec import Model
from bakeoff.model.wrapper import TableModel
from bakeoff.table.values import cells
from bakeoff.task.classes import Classes


class Classifier(ClassifierMixin, TableModel):
    @property
    def _classes(self) -> Classes:
        classes = self._blueprint.task.target
        assert isinstance(classes, Classes)
        return classes

    def _hold(self, model: Model) -> None:
        super()._hold(model)
        self.classes_, self._order = np.sort(self._classes.values), np.argsort(self._classes.values)

    @property
    def threshold(self) -> float | None:
        """On the probability. None with more classes, or where each row's gain decides."""
        rule = self._blueprint.design.rule
        return None if rule.by_gain else rule.threshold

    def fit(self, X: Any, y: Any) -> Self:
        classes = self._classes
        given, order = column_or_1d(y, warn=True), np.argsort(classes.values)
        labels = classes.encode(cells.as_cells(pd.Series(given)))
        # scikit-learn's ensembles pass each label's position among the sorted labels.
        numbered = (labels < 0).any() and given.dtype.kind in "iu" and set(given) <= set(order)
        labels = order[given] if numbered else labels
        if (labels < 0).any():
            raise InputError(f"Every label must be one of {listing(classes.labels)}.")
        self._fit(X, labels)
        self.classes_ = np.arange(len(order)) if numbered else self.classes_
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        return self._forecast(X, whole=False)[:, self._order]

    def predict(self, X: Any) -> np.ndarray:
        forecast = self._forecast(X, whole=True)
        return self.classes_[np.argsort(self._order)[self.model_.decide(forecast)]]
