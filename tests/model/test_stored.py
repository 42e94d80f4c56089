"""A model is data: it is stored once, holds no pickle, and depends on no constant of the code."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from kit import customers, fit, invoke, saved, task, without_bakeoff
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge
from sklearn.model_selection import PredefinedSplit
from sklearn.preprocessing import QuantileTransformer, TargetEncoder

import bakeoff
from bakeoff import InputError, bundle
from bakeoff.model.design import Candidate
from bakeoff.model.estimator import StoredEstimator, fit_estimator
from bakeoff.model.features import encodings, rates, words
from bakeoff.model.learners.models import MODELS
from bakeoff.model.learners.pickled import Pickled
from bakeoff.runs.formats import format1_model
from bakeoff.search.portfolio import portfolio
from bakeoff.table.values import cells, columns
from bakeoff.task.observations import Observations

QUICKLY = {"catboost": {"iterations": 10}, "mlp": {"max_iter": 5}}
WHOLE = portfolio(Observations.of(np.zeros(10_000, int)), [], task(), "high", whole=True)
AS_DATA = {candidate.model for candidate in WHOLE}
AS_DATA |= {"mlp", "lda", "sgd", "perceptron", "decision_tree", "random_forest", "xgboost"}


def rich(rows=300, seed=0):
    random, table = np.random.default_rng(seed), customers(rows, seed)
    notes = [" ".join(random.choice(list("abcdefgh"), 4)).replace(" ", "x ") for _ in range(rows)]
    joined = pd.Timestamp("2022-01-01") + pd.to_timedelta(random.integers(9_000, size=rows), "h")
    shop = [f"s{at}" for at in random.integers(60, size=rows)]
    return table.assign(notes=notes, joined=joined, shop=shop, age=table["age"].astype(str))


def stored_and_loaded(candidate, classes, seed=0):
    random = np.random.default_rng(seed)
    rows, labels = random.normal(size=(120, 4)).round(1), np.arange(120) % classes
    known = Observations.of(labels)
    fitted = fit_estimator(
        candidate, rows + labels[:, None], known, task(4), categorical=[], seed=0
    )
    files = bundle.pack(fitted.stored(4))
    loaded = bundle.unpack(StoredEstimator, files.__getitem__, "It")
    for new in (rows[:1], rows + 0.05, rows * 3):  # some lie exactly on a tree's cuts
        np.testing.assert_allclose(loaded.scores(new), fitted.scores(new), atol=1e-12)
    return loaded


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("classes", [2, 3])
def test_every_stored_estimator_scores_as_its_library_does(classes):
    for name in (name for name, kind in MODELS.items() if kind.path):
        loaded = stored_and_loaded(Candidate(name, name, QUICKLY.get(name, {})), classes)
        assert isinstance(loaded.predictor, Pickled) == (name not in AS_DATA), name


@pytest.mark.parametrize(
    ("model", "params"),
    [
        ("sgd", {"loss": "modified_huber"}),
        ("svc", {"kernel": "linear"}),
        ("xgboost", {"missing": 0}),
    ],
)
def test_a_parameter_that_changes_how_a_model_predicts_is_kept(model, params):
    assert isinstance(stored_and_loaded(Candidate(model, model, params), 3).predictor, Pickled)


def test_a_pickle_names_the_libraries_of_the_estimators_inside_it():
    params = {"estimator": {"model": "lightgbm"}, "n_estimators": 2}
    loaded = stored_and_loaded(Candidate("bag", "sklearn.ensemble.BaggingClassifier", params), 2)
    assert {"scikit-learn", "lightgbm"} <= set(loaded.predictor.libraries)
    assert b"bakeoff" not in loaded.predictor.file


@given(st.integers(0, 99), st.sampled_from([2, 3]))
def test_operations_compute_what_scikit_learn_fitted(seed, classes):
    random = np.random.default_rng(seed)
    old, new = np.where(
        random.random((2, 60, 1)) < 0.1, np.nan, random.integers(9, size=(2, 60, 1))
    )
    labels, new = np.arange(60) % classes, new + (seed % 2)
    parts = random.permutation(60) % 5
    for wanted, smooth in ((labels, 10.0), (random.normal(size=60), "auto"), (labels / 2, "auto")):
        kind = "continuous" if smooth == "auto" else "auto"
        encoder = TargetEncoder(target_type=kind, smooth=smooth, cv=PredefinedSplit(parts))
        ((made, crossed),) = rates.cross_fit({"x": old[:, 0]}, [["x"]], wanted, parts, smooth)
        np.testing.assert_allclose(crossed.T, encoder.fit_transform(old, wanted), atol=1e-9)
        np.testing.assert_allclose(made({"x": new[:, 0]}).T, encoder.transform(new), atol=1e-9)
    old, new = np.nan_to_num(old), np.nan_to_num(new) * 1.1
    ranks = QuantileTransformer(n_quantiles=60).fit(old).transform(new).clip(0.02, 0.98)
    normal = encodings._ranks(old, curves=False)(new)
    np.testing.assert_allclose(encodings.special.ndtr(normal), ranks)
    text = pd.Series([" ".join(random.choice(["Ab", "cd", "é1", "x"], 5)) for _ in range(60)])
    tfidf = TfidfVectorizer(sublinear_tf=True).fit(text)
    ridge = Ridge().fit(tfidf.transform(text), labels)
    text[0] = ""
    found = format1_model.words_of("x", tfidf, ridge)({"x": text})[0]
    np.testing.assert_allclose(found, ridge.predict(tfidf.transform(text)))


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """The default portfolio, on every kind of column."""
    quick = {"folds": {"splits": 2}, "tuning": {"spaces": []}}
    return bakeoff.run(rich(), "renewed", out=tmp_path_factory.mktemp("rich"), recipe=quick)


def test_a_default_run_holds_one_model_and_no_pickle(study):
    files = [path for path in study.out.rglob("*") if path.is_file()]
    assert not [path for path in files if path.read_bytes()[:1] == pickle.PROTO]
    specs = [json.loads(path.read_bytes()) for path in files if path.name == "spec.json"]
    assert sum("estimators" in spec for spec in specs) == 1
    assert study.summary["format"] == 2


def test_no_constant_of_the_code_reaches_a_stored_model(study, monkeypatch):
    batch = rich(80, seed=1).assign(region=["n/a", "north"] * 40, balance=[1e35, 5_000.0] * 40)
    before = study.model.predict_proba(batch)
    for module, name, value in [
        (rates, "FEW_LEVELS", 2),
        (rates, "_PAIR_BASE", 7),
        (encodings, "_TAIL", 0.3),
        (encodings, "OWN_LEVELS", 50),
        (words, "_LONGEST", 3),
        (cells, "GAP_WORDS", frozenset()),
        (columns, "VOCABULARY", None),
    ]:
        monkeypatch.setattr(module, name, value)
    assert (bakeoff.load(study.out).model.predict_proba(batch) == before).all()


def test_an_exported_folder_loads_and_replaces_only_an_earlier_model(study, trained):
    Path("shipped").mkdir()
    Path("shipped/notes.txt").write_text("mine")
    for result in (study, trained):
        invoke("export", result.out, "--out", "shipped")
        found = bakeoff.load_model("shipped").predict_proba(rich(20))
        assert (found == result.model.predict_proba(rich(20))).all()
    files = {path.name for path in Path("shipped").rglob("*.*")}
    assert files == {"spec.json", "arrays.npz", "notes.txt"}
    Path("shipped/spec.json").write_text("{}")
    assert "no model's" in invoke("export", study.out, "--out", "shipped", code=2)


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("spec.json", lambda old: old.replace(b'"format": 2', b'"format": 3'), "newer bakeoff"),
        ("spec.json", lambda old: old[:200], "damaged"),
        ("arrays.npz", lambda old: old[:-1], "arrays.npz is not the file"),
        ("arrays.npz", None, "lacks"),
        ("spec.json", None, "no exported model"),
    ],
)
def test_a_newer_or_damaged_model_is_refused(trained, name, change, message):
    path = bakeoff.export(trained.out, "shipped") / name
    path.write_bytes(change(path.read_bytes())) if change else path.unlink()
    with pytest.raises(InputError, match=message):
        bakeoff.load_model("shipped")


def test_a_study_of_a_newer_format_is_refused(train):
    path = next(train(customers()).out.glob("runs/*/manifest.json"))
    path.write_text(path.read_text().replace('"format": 2', '"format": 3'))
    assert "newer bakeoff" in invoke("runs", path.parents[2], code=2)


def test_an_exported_pickle_needs_no_bakeoff_and_harms_none(study):
    requirements = bakeoff.export(study.out, "model.pkl")
    assert "scikit-learn==" in requirements.read_text()
    table = pd.read_csv(saved(rich(40, seed=1), Path("t.csv")))
    expected, loaded = (
        study.model.predict_proba(table),
        pickle.loads(Path("model.pkl").read_bytes()),
    )
    assert (loaded.predict_proba(table) == expected).all()
    assert fit(customers()).status == "ship"
    Path("again.pkl").write_bytes(pickle.dumps(loaded))
    np.testing.assert_allclose(without_bakeoff("again.pkl", "t.csv"), expected)
