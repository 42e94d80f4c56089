"""Predict the held-out rows by the fitted models and the baselines, and judge them there."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from bakeoff.audit.columns import Audit
from bakeoff.decision.choice import Choice
from bakeoff.decision.evaluation import Evaluation, evaluate
from bakeoff.decision.in_use import judge_in_use
from bakeoff.decision.intervals import Bootstrap, Forecast
from bakeoff.decision.recalling import if_new_findings
from bakeoff.decision.training import scores_if_new
from bakeoff.model.spec import Model
from bakeoff.recipe import Recipe
from bakeoff.search.baselines import baseline_scores
from bakeoff.task.observations import Observations


@dataclass(frozen=True)
class Side:
    """The training rows, or the held-out ones."""

    features: pd.DataFrame
    rows: Observations
    marks: np.ndarray


def _bootstrap(train: Side, test: Side, audit: Audit, recipe: Recipe) -> Bootstrap:
    stratified = recipe.split.by_class and not audit.reading.given_rows
    counts = np.bincount(train.rows.label, train.rows.weight, minlength=audit.task.outputs)
    return Bootstrap(
        test.rows.truth(audit.task, recipe.goal.prevalence),
        test.rows.clusters(),
        counts if stratified and train.rows.amount is None else None,
    )


def judge_held_out(
    models: list[Model], train: Side, test: Side, audit: Audit, choice: Choice, recipe: Recipe
) -> tuple[Evaluation, np.ndarray]:
    """Also gives the forecast of the winner, which is the first of the models."""
    task, winner, best = audit.task, choice.winner, models[0]
    bootstrap = _bootstrap(train, test, audit, recipe)
    scores = [scores_if_new(model, test.features, recipe.run.jobs) for model in models]
    own = {model.design.name: each for model, each in zip(models, scores, strict=True)}
    own[winner], left = best.recalled(test.features, scores[0])
    own |= baseline_scores(train.rows.truth(task), test.rows)
    rules = {design.name: design.rule for design in choice.designs} | choice.baselines
    stakes = best.stakes(test.features, len(test.rows)) if best.stakes else None
    said = {name: rules[name].forecast(each, task, stakes) for name, each in own.items()}
    said[winner] = best.with_range(test.features, said[winner], left)
    forecasts = {name: Forecast(each, rules[name].threshold) for name, each in said.items()}
    evaluation = evaluate(own, forecasts, bootstrap, recipe.goal, recipe.report.thresholds)
    findings, in_use = list(evaluation.findings), None
    if best.misses:
        plain = Forecast(rules[winner].forecast(scores[0], task, stakes), best.threshold)
        figures = evaluation.tests[winner]
        findings += if_new_findings(figures, bootstrap.truth, plain, recipe, audit.findings)
    if audit.in_use:
        sides = train.rows, test.rows
        in_use, found = judge_in_use(audit.in_use, sides, forecasts[winner], task, recipe.goal)
        findings += found
    return replace(evaluation, findings=findings, in_use=in_use), said[winner]
