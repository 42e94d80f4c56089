"""The user's own estimator or pipeline. It gets the table's columns, not our encoding of them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from bakeoff import own
from bakeoff.errors import InputError, quote, suggest
from bakeoff.model.learners.scikit import Scikit
from bakeoff.table.values.columns import AS_WRITTEN, Column
from bakeoff.table.values.dates import as_moments

RAW = "raw"  # in place of an encoding's name
_NEW = "(new)"


def _labels(typed: Any, column: Column) -> pd.Series:
    codes, labels = np.asarray(typed[column.name]), np.array([*column.labels, _NEW, None])
    found = labels[np.where(np.isnan(codes), -1, np.where(codes < 0, -2, codes)).astype(int)]
    if (name := column.name + AS_WRITTEN) in typed:
        found = np.where(codes < 0, np.asarray(typed[name]), found)
    return pd.Series(found, dtype="str")


def _raw(typed: Any, column: Column, held: str | None) -> pd.Series:
    if column.kind == "text":
        return pd.Series(
            np.asarray(typed[column.name]), dtype=object if held == "object" else "str"
        )
    if column.kind == "date":
        return pd.Series(as_moments(np.asarray(typed[column.name])))
    values = pd.Series(np.asarray(typed[column.name]))
    if column.kind == "number" or held == "bool":
        whole = held in ("int", "bool") and not (values.isna().any() or (values % 1).any())
        return values.astype(held) if whole else values
    labels = _labels(typed, column)
    if held == "category":
        return labels.where(labels.isin(column.labels)).astype(pd.CategoricalDtype(column.labels))
    if held in ("int", "float"):
        return pd.to_numeric(labels, errors="coerce")
    return labels.astype(object) if held == "object" else labels


def raw_frame(typed: Any, columns: Sequence[Column], held: Mapping[str, str]) -> pd.DataFrame:
    """Numbers, labels, dates and text, each `held` as in the user's frame if there was one."""
    return pd.DataFrame({c.name: _raw(typed, c, held.get(c.name)) for c in columns}, copy=False)


def how_held(frame: pd.DataFrame) -> dict[str, str]:
    kinds = {"i": "int", "u": "int", "f": "float", "b": "bool"}
    return {
        str(name).strip(): kinds.get(each.kind, each.name) for name, each in frame.dtypes.items()
    }


def unfitted(estimator: Any, what: str) -> Any:
    try:
        if all(hasattr(estimator, name) for name in ("fit", "predict", "__sklearn_tags__")):
            return clone(estimator)
    except (TypeError, RuntimeError) as error:
        raise InputError(f"{what} cannot be cloned for each fold: {error}") from None
    raise InputError(f"{what} is not a scikit-learn estimator, but a {type(estimator).__name__}.")


def _last_step(estimator: Any) -> tuple[str, Any]:
    """With the prefix by which a pipeline passes options to it."""
    if not isinstance(estimator, Pipeline):
        return "", estimator
    prefix, last = _last_step(estimator[-1])
    return f"{estimator.steps[-1][0]}__{prefix}", last


def own_takes_weights(source: str) -> bool:
    return bool(has_fit_parameter(_last_step(own.from_text(source))[1], "sample_weight"))


def make_own(source: str, params: Mapping[str, Any], seed: int) -> Any:
    """Whatever it leaves to chance gets the run's seed."""
    estimator = clone(own.from_text(source))
    known = estimator.get_params()
    if wrong := [name for name in params if name not in known]:
        raise InputError(
            f"Your model has no parameter {quote(wrong[0])}. {suggest(wrong[0], known)}"
        )
    unseeded = (n for n, value in known.items() if n.endswith("random_state") and value is None)
    return estimator.set_params(**dict.fromkeys(unseeded, seed) | dict(params))


class Own(Scikit):
    def fit(self, estimator: Any, rows: np.ndarray, wanted: np.ndarray, **options: Any) -> Any:
        prefix = _last_step(estimator)[0]
        estimator.fit(rows, wanted, **{prefix + name: value for name, value in options.items()})
        return estimator

    def as_data(self, estimator: Any, amounts: bool) -> None:
        return None
