"""A model as a scikit-learn regressor, from raw columns to an amount."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import RegressorMixin
from sklearn.utils.validation import column_or_1d

from bakeoff.errors import InputError
from bakeoff.model.wrapper import TableModel
from bakeoff.table.values import cells


class Regressor(RegressorMixin, TableModel):
    def fit(self, X: Any, y: Any) -> Self:
        given = cells.as_cells(pd.Series(column_or_1d(y, warn=True)))
        amounts = self._blueprint.task.target.encode(given)
        if np.isnan(amounts).any():
            raise InputError("Every label must be a finite amount.")
        self._fit(X, amounts)
        return self

    def predict(self, X: Any) -> np.ndarray:
        return self._forecast(X, whole=False)[:, 0]

    def predict_range(self, X: Any) -> np.ndarray:
        """Per row, the low and the high end of a range that holds 90% of the amounts."""
        return self._forecast(X, whole=True)[:, 1:]
