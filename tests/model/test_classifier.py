import pickle
import warnings
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd
import polars
import pytest
from hypothesis import given
from hypothesis import strategies as st
from kit import customers, fit
from sklearn.base import clone
from sklearn.ensemble import VotingClassifier
from sklearn.exceptions import NotFittedError
from sklearn.inspection import permutation_importance
from sklearn.utils import estimator_checks
from sklearn.utils.validation import check_is_fitted

from bakeoff import InputError
from bakeoff.model.classifier import Classifier
from bakeoff.model.design import Candidate
from bakeoff.table.values import cells
from bakeoff.table.values.columns import VOCABULARY, Column, read_column, read_familiar
from bakeoff.task.pooling import FLOOR, Pooling

TABLE = customers().assign(joined=pd.date_range("2020", periods=600), paid=[True, False] * 300)
TABLE = TABLE.assign(age=TABLE["age"].mask(TABLE.index % 7 == 0))
ROWS, LABELS = TABLE.drop(columns="renewed"), TABLE["renewed"]
# The others fit on arrays of random numbers, and this classifier's columns go by name.
CHECKS = [
    "check_estimator_cloneable",
    "check_estimator_tags_renamed",
    "check_valid_tag_types",
    "check_estimator_repr",
    "check_no_attributes_set_in_init",
    "check_estimators_unfitted",
    "check_do_not_raise_errors_in_init_or_set_params",
    "check_mixin_order",
    "check_parameters_default_constructible",
    "check_get_params_invariance",
    "check_set_params",
]


@pytest.fixture(scope="module")
def model():
    """An even blend of one estimator of each stored form."""
    params = {"catboost": {"iterations": 20}, "extra_trees": {"n_estimators": 20}}
    names = ["catboost", "extra_trees", "lightgbm", "xgboost", "spline_regression", "knn"]
    candidates = [Candidate(name, name, params.get(name, {})) for name in names]
    blend = Pooling([1 / 6] * 6, [0, 0], FLOOR)
    blueprint = fit(TABLE).model.blueprint
    design = replace(blueprint.design, candidates=candidates, blend=blend)
    return Classifier(replace(blueprint, design=design)).fit(ROWS, LABELS)


@pytest.mark.parametrize("check", CHECKS)
def test_scikit_learns_checks_hold(model, check):
    getattr(estimator_checks, check)("Classifier", model)


def test_it_keeps_scikit_learns_conventions_on_its_own_columns(model):
    fresh = clone(model)
    with pytest.raises(NotFittedError):
        check_is_fitted(fresh)
    before = ROWS.copy()
    assert fresh.fit(ROWS, LABELS) is fresh
    first = fresh.predict_proba(ROWS)
    assert (fresh.fit(ROWS, list(LABELS)).predict_proba(ROWS) == first).all()
    assert (pickle.loads(pickle.dumps(fresh)).predict_proba(ROWS) == first).all()
    assert ROWS.equals(before)
    assert (list(fresh.feature_names_in_), fresh.n_features_in_) == (list(ROWS), 6)
    found = permutation_importance(model, ROWS, LABELS, scoring="roc_auc", n_repeats=1)
    assert found.importances_mean[0] > found.importances_mean[2]
    with pytest.raises(InputError, match="599 labels"):
        fresh.fit(ROWS, LABELS[1:])


@pytest.mark.parametrize("rows", [0, 1, 5, 100])
def test_frames_and_records_give_the_same_probabilities(model, rows):
    some, expected = ROWS.head(rows), model.predict_proba(ROWS)[:rows]
    records = some.astype(object).where(some.notna(), None).to_dict("records")
    as_text = some.astype(str).fillna("").to_dict("records")
    with warnings.catch_warnings(action="error"):
        for given_as in (some, polars.from_pandas(some), records, as_text):
            np.testing.assert_allclose(model.predict_proba(given_as), expected, atol=1e-12)
    with pytest.raises(InputError, match="ndarray"):
        model.predict(some.to_numpy())


def test_a_value_that_cannot_be_read_is_warned_of(model):
    row = ROWS.head(1).to_dict("records")[0]
    with pytest.warns(UserWarning, match='"balance".*"ask Kim"') as caught:
        found = model.predict_proba([row | {"balance": "ask Kim"}])
    assert caught[0].filename == __file__
    assert (found == model.predict_proba([row | {"balance": None}])).all()


def test_threads_may_share_a_model_from_its_first_call(model):
    shared, filters = pickle.loads(pickle.dumps(model)), list(warnings.filters)
    parts = [ROWS.iloc[at : at + 1 + at % 50] for at in range(120)]
    with ThreadPoolExecutor(8) as threads:
        found = list(threads.map(shared.predict_proba, parts))
    assert all((a == model.predict_proba(b)).all() for a, b in zip(found, parts, strict=True))
    assert warnings.filters == filters


CELLS = st.sampled_from([None, "", "a", "B", " b", "7", "1.234", "-12.5", "1e3", "NA", True])
COLUMNS = [Column("x", "number"), Column("x", "number", decimal=",")]
COLUMNS += [Column("x", "category", ["7", "a", "b"], ["7", "a", "B"])]


@given(
    st.lists(CELLS | st.floats() | st.integers(-(10**9), 10**9), max_size=3),
    st.sampled_from(COLUMNS),
)
def test_the_quick_reading_of_a_few_cells_is_the_usual_one(values, column):
    raw = pd.Series(values, dtype=object)
    quick = read_familiar(raw, column, VOCABULARY)
    # Beside text, a float is read as its own text, which a decimal comma can misread.
    mixed = {type(value) for value in values} >= {float, str}
    if quick is not None and not (mixed and column.decimal == ","):
        np.testing.assert_array_equal(quick, read_column(cells.as_cells(raw), column))


@pytest.mark.parametrize("labels", [LABELS, TABLE["region"], LABELS.map({"no": 2, "yes": 1})])
def test_ensembles_that_number_the_labels_get_the_same_model(labels):
    rows = TABLE[["balance", "age"]]
    model = fit(rows.assign(y=labels), "y").model
    voting = VotingClassifier([("only", model)], voting="soft").fit(rows, labels)
    direct, numbered = clone(model).fit(rows, labels), voting.estimators_[0]
    np.testing.assert_allclose(voting.predict_proba(rows), direct.predict_proba(rows))
    assert list(direct.classes_[numbered.predict(rows)]) == list(direct.predict(rows))
    assert list(pickle.loads(pickle.dumps(numbered)).classes_) == list(range(labels.nunique()))
