"""Fit AutoGluon and write its probabilities or amounts. Runs in its own environment.

Usage: python peer_fit.py default|best_v150 TRAIN TEST TARGET OUT TASK
"""

import sys
import tempfile

import pandas as pd
from autogluon.tabular import TabularPredictor

METRICS = {"binary": "roc_auc", "multiclass": "log_loss", "regression": "rmse"}
WITHOUT_RAY = {"fold_fitting_strategy": "sequential_local"}
PRESETS = {
    "default": {},
    "best_v150": {
        "presets": "best_v150",
        "ag_args_ensemble": WITHOUT_RAY,
        "dynamic_stacking": False,
    },
}

if __name__ == "__main__":
    preset, train, test, target, out, task = sys.argv[1:]
    rare = {"learner_kwargs": {"label_count_threshold": 1}}
    with tempfile.TemporaryDirectory() as folder:
        predictor = TabularPredictor(target, task, METRICS[task], path=folder, verbosity=0, **rare)
        predictor.fit(pd.read_csv(train), time_limit=120, **PRESETS[preset])
        predict = predictor.predict if task == "regression" else predictor.predict_proba
        predict(pd.read_csv(test).drop(columns=target)).to_csv(out, index=False)
