"""Fit one peer and write its probabilities or amounts. Runs in that peer's own environment.

Usage: python peer_fit.py TOOL TRAIN TEST TARGET OUT [TASK]
"""

import sys
import tempfile

import pandas as pd


def autogluon_default(train, test, target, task=None, **settings):
    from autogluon.tabular import TabularPredictor

    task = task or ("binary" if train[target].nunique() == 2 else "multiclass")
    metric = {"binary": "roc_auc", "multiclass": "log_loss", "regression": "rmse"}[task]
    rare = {"learner_kwargs": {"label_count_threshold": 1}}
    with tempfile.TemporaryDirectory() as folder:
        predictor = TabularPredictor(target, task, metric, path=folder, verbosity=0, **rare)
        predictor.fit(train, time_limit=120, **settings)
        if task == "regression":
            return predictor.predict(test).to_frame()
        return predictor.predict_proba(test)


def autogluon_best_v150(train, test, target, task=None):
    without_ray = {"fold_fitting_strategy": "sequential_local"}
    settings = {"presets": "best_v150", "ag_args_ensemble": without_ray, "dynamic_stacking": False}
    return autogluon_default(train, test, target, task, **settings)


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
    tool, train_path, test_path, target, out, *task = sys.argv[1:]
    peers = (autogluon_default, autogluon_best_v150, flaml, pycaret)
    fit = {peer.__name__: peer for peer in peers}[tool]
    rows = pd.read_csv(test_path).drop(columns=target)
    fit(pd.read_csv(train_path), rows, target, *task).to_csv(out, index=False)
