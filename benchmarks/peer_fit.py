"""Fit one peer and write its probabilities or amounts. Runs in that peer's own environment.

Usage: python peer_fit.py TOOL TRAIN TEST TARGET OUT
"""

import sys
import tempfile

import pandas as pd


def autogluon(train, test, target, **settings):
    from autogluon.tabular import TabularPredictor

    binary = train[target].nunique() == 2
    predictor = TabularPredictor(
        label=target,
        problem_type="binary" if binary else "multiclass",
        eval_metric="roc_auc" if binary else "log_loss",
        learner_kwargs={"label_count_threshold": 1},
        verbosity=0,
    )
    return predictor.fit(train, **settings).predict_proba(test)


def autogluon_best(train, test, target):
    return autogluon(train, test, target, presets="best_quality", time_limit=120)


def autogluon_amounts(train, test, target):
    from autogluon.tabular import TabularPredictor

    with tempfile.TemporaryDirectory() as folder:
        predictor = TabularPredictor(target, "regression", "rmse", path=folder, verbosity=0)
        return predictor.fit(train, time_limit=120).predict(test).to_frame()


def flaml(train, test, target):
    from flaml import AutoML

    search = AutoML()
    search.fit(
        train.drop(columns=target),
        train[target],
        task="classification",
        metric="roc_auc" if train[target].nunique() == 2 else "log_loss",
        time_budget=60,
        seed=0,
        verbose=0,
    )
    return pd.DataFrame(search.predict_proba(test), columns=search.classes_)


def pycaret(train, test, target):
    from pycaret.classification import compare_models, finalize_model, models, setup

    setup(train, target=target, session_id=0, verbose=False, html=False)
    margin_only = [name for name in ("svm", "ridge") if name in models().index]
    best = finalize_model(compare_models(sort="AUC", exclude=margin_only, verbose=False))
    return pd.DataFrame(best.predict_proba(test), columns=sorted(train[target].unique()))


if __name__ == "__main__":
    tool, train_path, test_path, target, out = sys.argv[1:]
    peers = (autogluon, autogluon_best, autogluon_amounts, flaml, pycaret)
    fit = {peer.__name__: peer for peer in peers}[tool]
    rows = pd.read_csv(test_path).drop(columns=target)
    fit(pd.read_csv(train_path), rows, target).to_csv(out, index=False)
