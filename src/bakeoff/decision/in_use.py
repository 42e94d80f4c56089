"""Hold the model against the score that is in use today, on the held-out rows that have one."""

from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from bakeoff.audit.describe import InUse
from bakeoff.decision.evaluation import held_out_figures
from bakeoff.decision.intervals import Bootstrap, Forecast
from bakeoff.decision.summary import Baseline
from bakeoff.errors import number, quote
from bakeoff.findings import MISSED, Finding
from bakeoff.model.learners.base import both_classes
from bakeoff.recipe import Goal
from bakeoff.task.base import Task
from bakeoff.task.metrics import METRICS, Truth
from bakeoff.task.observations import Observations


def _as_scores(trained: Truth, known: np.ndarray, values: np.ndarray, kind: str) -> np.ndarray:
    """The training rows show what a grade means, and which way a scorecard's points run."""
    task = trained.task
    if task.outputs == 1:
        return task.repeated(values, values[:, None])
    if kind == "classes":
        return np.asarray(np.eye(task.outputs)[values.astype(int)])
    if kind == "grades":
        counts = pd.DataFrame(np.eye(task.outputs)[trained.labels] * trained.weigh().T)
        counts = counts.groupby(known).sum().reindex(values, fill_value=0) + task.baseline(trained)
        return np.asarray(counts.div(counts.sum(axis=1), axis=0))
    positive, centre, spread = trained.labels == trained.acted_on, known.mean(), known.std() or 1
    linear = LogisticRegression().fit(
        (known[:, None] - centre) / spread, positive, trained.weigh()[0]
    )
    chances = linear.predict_proba((values[:, None] - centre) / spread)[:, 1]
    if known.min() >= 0 and known.max() <= 1 and linear.coef_[0, 0] > 0:
        chances = values.clip(0, 1)  # it is a probability already
    return both_classes(chances if trained.acted_on else 1 - chances)


def judge_in_use(
    in_use: InUse,
    sides: tuple[Observations, Observations],
    ours: Forecast,
    task: Task,
    goal: Goal,
) -> tuple[Baseline, list[Finding]]:
    has = [~np.isnan(np.asarray(side.in_use)) for side in sides]
    (train, test), name = (s.take(r) for s, r in zip(sides, has, strict=True)), quote(in_use.column)
    trained, known = train.truth(task, goal.prevalence), np.asarray(train.in_use)
    before, scores = (
        _as_scores(trained, known, np.asarray(s.in_use), in_use.kind) for s in (train, test)
    )
    # A flag or a label ranks nothing, so it is met on its decisions, as it makes them.
    decides = task.outputs > 1 and len(np.unique(known)) <= task.outputs
    cut = (
        float(np.unique(before[:, trained.acted_on]).mean())
        if decides and task.outputs == 2
        else None
    )
    theirs = Forecast(scores, task.choose_threshold(trained, before, goal) if cut is None else cut)
    key = task.rival_metric(goal) if decides else goal.metric
    metric, bootstrap = METRICS[key], Bootstrap(test.truth(task, goal.prevalence), test.clusters())
    low, high = bootstrap.lead(
        [replace(ours, scores=ours.scores[has[1]]), theirs], metric, metric.sign
    )
    figures = held_out_figures(bootstrap, theirs)
    found = Baseline(
        test=figures, beaten=bool(low > 0), metric=key, rows=len(test), lead=[low, high]
    )
    if low > 0:
        return found, []
    message = (
        f"The model is {'clearly worse' if high < 0 else 'not clearly better'} than {name}, the "
        f"score in use (its lead in {metric.label}: {number(low)} to {number(high)}). Keep that "
        "score, or find columns that it lacks."
    )
    return found, [Finding(MISSED if high < 0 else "in_use", [in_use.column], message)]
