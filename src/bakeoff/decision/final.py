"""Fit what was chosen on the training rows, test it, explain it, and make the model that ships."""

import logging
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from bakeoff.audit.columns import Audit
from bakeoff.audit.doubts import still_open
from bakeoff.decision.choice import Choice
from bakeoff.decision.drivers import Drivers, find_drivers
from bakeoff.decision.evaluation import Evaluation, evaluate
from bakeoff.decision.evidence import predictions_frame, probabilities_in
from bakeoff.decision.intervals import Bootstrap
from bakeoff.decision.profiling import make_profile
from bakeoff.decision.status import Status, caution, decide_status
from bakeoff.decision.training import fit_models
from bakeoff.findings import Finding, in_order
from bakeoff.model.learners.models import BASELINE
from bakeoff.model.schema import Schema
from bakeoff.model.spec import Blueprint, Card, Model
from bakeoff.recipe import Recipe
from bakeoff.search.baselines import baseline_scores
from bakeoff.search.clock import Clock
from bakeoff.search.pool import open_pool
from bakeoff.task.observations import Observations

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Side:
    """The training rows, or the held-out ones."""

    features: pd.DataFrame
    rows: Observations


@dataclass(frozen=True)
class Assessment:
    status: Status
    evaluation: Evaluation
    findings: list[Finding]  # of the whole run
    trained: int
    tested: int
    refit: bool


@dataclass(frozen=True)
class Final:
    run: str
    clock: Clock
    audit: Audit
    schema: Schema
    choice: Choice
    recipe: Recipe

    def fit_and_test(
        self, train: Side, test: Side, out_of_fold: pd.DataFrame
    ) -> tuple[Model, Assessment, pd.DataFrame, Drivers]:
        """The frame is the report's evidence: held-out rows, or out-of-fold ones if none."""
        models, about_fit = self._fit(train)
        if len(test.rows):
            log.info("Test on the held-out rows")
            judged, (evaluation, probabilities) = test, self._test(models, train, test)
        else:
            at, evaluation = out_of_fold["row"].to_numpy(), Evaluation()
            judged = Side(train.features.iloc[at], train.rows.take(at))
            probabilities = probabilities_in(out_of_fold)
        doubts = still_open(self.audit.findings, self.recipe)
        stages = (doubts, self.choice.findings, evaluation.findings, about_fit)
        findings = in_order(finding for stage in stages for finding in stage)
        beats = evaluation.beats.get(BASELINE, False)
        status = decide_status(findings, tested=bool(len(test.rows)), beats_baseline=beats)
        log.info("Explain the model")
        model, goal, jobs = models[0], self.recipe.goal, self.recipe.run.jobs
        truth, promised = judged.rows.truth(model.task, goal.prevalence), evaluation.tests
        with open_pool(model, jobs) as pool:
            left, alone = self.clock.seconds_left(), self.audit.alone
            drivers = find_drivers(pool, judged.features, truth, probabilities, alone, left)
            promise = promised.get(self.choice.winner)
            trained = train.features, train.rows.truth(model.task, goal.prevalence)
            profile = make_profile(pool, trained, (probabilities, truth), self.audit, goal, promise)
        if refit := self.recipe.ship.refit and bool(len(test.rows)):
            log.info("Fit on all rows")
            features = pd.concat([train.features, test.features], ignore_index=True)
            (model,), _ = fit_models([model.blueprint], features, train.rows + test.rows, jobs)
        card = Card(self.run, status, caution(self.run, status, findings), profile)
        assessment = Assessment(
            status, evaluation, findings, len(train.rows), len(test.rows), refit
        )
        predictions = predictions_frame(judged.rows, probabilities)
        return replace(model, card=card), assessment, predictions, drivers

    def _fit(self, train: Side) -> tuple[list[Model], list[Finding]]:
        task, preprocess = self.audit.task, self.recipe.preprocess
        return fit_models(
            [Blueprint(task, self.schema, preprocess, design) for design in self.choice.designs],
            train.features,
            train.rows,
            self.recipe.run.jobs,
            self.choice.fit_costs,
            self.clock.fit_ends(*train.features.shape),
        )

    def _test(self, models: list[Model], train: Side, test: Side) -> tuple[Evaluation, np.ndarray]:
        task, recipe, choice = self.audit.task, self.recipe, self.choice
        stratified = recipe.split.by_class and not self.audit.reading.given_rows
        bootstrap = Bootstrap(
            test.rows.truth(task, recipe.goal.prevalence),
            test.rows.clusters(),
            np.bincount(train.rows.label, minlength=task.outputs) if stratified else None,
        )
        with open_pool(test.features, recipe.run.jobs) as pool:
            scores = pool.map(lambda rows, model: model.own_scores(rows), models)
            own = {model.design.name: each for model, each in zip(models, scores, strict=True)}
            own |= baseline_scores(task, train.rows.label, test.rows)
            rules = {design.name: design.rule for design in choice.designs} | choice.baselines
            evaluation = evaluate(own, rules, bootstrap, recipe.goal, recipe.report.thresholds)
        return evaluation, rules[choice.winner].probabilities(scores[0])
