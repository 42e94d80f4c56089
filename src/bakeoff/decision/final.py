"""Fit what was chosen on the training rows, test it, explain it, and make the model that ships."""

import logging
import time
from dataclasses import dataclass, field, replace

import pandas as pd

from bakeoff.audit.columns import Audit
from bakeoff.audit.doubts import still_open
from bakeoff.decision.attempts import Attempt, count_attempts, marks_of
from bakeoff.decision.blindness import with_blind_ranges
from bakeoff.decision.choice import Choice
from bakeoff.decision.drivers import Drivers, find_drivers
from bakeoff.decision.evaluation import Evaluation
from bakeoff.decision.evidence import predictions_frame, probabilities_in
from bakeoff.decision.held_out import Side, judge_held_out
from bakeoff.decision.probing import probe
from bakeoff.decision.profiling import make_profile
from bakeoff.decision.recalling import may_recall, recall_findings, recall_for
from bakeoff.decision.status import Status, caution, decide_status
from bakeoff.decision.training import fit_models
from bakeoff.findings import Finding, in_order
from bakeoff.model.learners.models import BASELINE
from bakeoff.model.memory import Memory
from bakeoff.model.ranges import fit_ranges
from bakeoff.model.schema import Schema
from bakeoff.model.spec import Blueprint, Card, Model
from bakeoff.recipe import Recipe
from bakeoff.search.clock import Clock, part_of
from bakeoff.search.pool import open_pool
from bakeoff.search.stakes import stakes_of
from bakeoff.task.regression import Regression

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Assessment:
    status: Status
    evaluation: Evaluation
    findings: list[Finding]  # of the whole run
    trained: int
    tested: int
    refit: bool
    attempts: int = 0
    marks: list[int] = field(default_factory=list)  # of the held-out rows


@dataclass(frozen=True)
class Final:
    run: str
    clock: Clock
    audit: Audit
    schema: Schema
    choice: Choice
    recipe: Recipe
    earlier: list[Attempt]

    def fit_and_test(
        self, train: Side, test: Side, out_of_fold: pd.DataFrame
    ) -> tuple[Model, Assessment, pd.DataFrame, Drivers]:
        """The frame is the report's evidence: held-out rows, or out-of-fold ones if none."""
        refit = self.recipe.ship.refit and bool(len(test.rows))
        ends = self.clock.fit_ends(*train.features.shape)
        models, about_fit = self._fit(train, out_of_fold, part_of(ends, 1 / (1 + refit)))
        jobs, alone = self.recipe.run.jobs, self.audit.alone
        with open_pool(models[0], jobs) as pool:
            probed = probe(pool, train.features, alone)
        models[0] = with_blind_ranges(models[0], train.features, probed)
        shipped, about_refit = (
            self._refit(models[0], train, test, ends) if refit else (models[0], [])
        )
        if len(test.rows):
            log.info("Test on the held-out rows")
            study = self.audit, self.choice, self.recipe
            judged, (evaluation, probabilities) = test, judge_held_out(models, train, test, *study)
        else:
            at, evaluation = out_of_fold["row"].to_numpy(), Evaluation()
            judged = Side(train.features.iloc[at], train.rows.take(at), train.marks[at])
            probabilities = models[0].with_range(judged.features, probabilities_in(out_of_fold))
        refit = shipped is not models[0]
        rule = models[0].design.rule
        figure = evaluation.tests.get(self.choice.winner, {}).get(self.recipe.goal.metric, {})
        this = Attempt(
            marks_of(train.rows, test.rows),
            (figure.get("value"), None if rule.by_gain else rule.threshold),
        )
        attempts, worn = count_attempts(this, self.earlier)
        doubts = still_open(self.audit.findings, self.recipe)
        about_fit += recall_findings(shipped)
        stages = (doubts, self.choice.findings, evaluation.findings, about_fit, about_refit, worn)
        findings = in_order(finding for stage in stages for finding in stage)
        beats = evaluation.beats.get(BASELINE, False)
        status = decide_status(findings, tested=bool(len(test.rows)), beats_baseline=beats)
        log.info("Explain the model")
        model, goal = models[0], self.recipe.goal
        truth, promised = judged.rows.truth(model.task, goal.prevalence), evaluation.tests
        with open_pool(model, jobs) as pool:
            unseen, left = (judged.features, truth, probabilities), self.clock.seconds_left()
            drivers = find_drivers(pool, train.features, unseen, goal.metric, alone, left)
        promise = promised.get(self.choice.winner)
        trained = train.features, train.rows.truth(model.task, goal.prevalence)
        profile = make_profile(
            model, probed, trained, (probabilities, truth), self.audit, self.recipe, promise
        )
        card = Card(
            self.run,
            status,
            caution(self.run, status, findings),
            profile,
            Memory.of(train.marks, test.marks, refit=refit),
        )
        assessment = Assessment(
            status,
            evaluation,
            findings,
            len(train.rows),
            len(test.rows),
            refit,
            attempts,
            this.marks,
        )
        predictions = predictions_frame(judged.rows, probabilities)
        return replace(shipped, card=card), assessment, predictions, drivers

    def _refit(
        self, model: Model, train: Side, test: Side, ends: float
    ) -> tuple[Model, list[Finding]]:
        log.info("Fit on all rows")
        features = pd.concat([train.features, test.features], ignore_index=True, join="inner")
        limits = self.recipe.run.jobs, self.choice.fit_costs, ends
        (whole,), cut = fit_models([model.blueprint], features, train.rows + test.rows, *limits)
        if cut or time.time() > ends:  # a hurried fit could be worse than the one that was tested
            message = "The budget left no time to refit on all rows, so the tested model is stored."
            return model, [Finding("budget", [], message)]
        return whole, []

    def _fit(
        self, train: Side, out_of_fold: pd.DataFrame, ends: float
    ) -> tuple[list[Model], list[Finding]]:
        audit, task, ranges = self.audit, self.audit.task, None
        if isinstance(task, Regression):
            at, said = out_of_fold["row"].to_numpy(), probabilities_in(out_of_fold)[:, 0]
            inputs = train.features.iloc[at], audit.strongest, train.rows.take(at)
            ranges = fit_ranges(*inputs, said, task.floor)
        stakes = stakes_of(train.features, train.rows, audit, self.recipe.goal.gain)
        parts = task, self.schema, self.recipe.preprocess
        first, *others = (
            Blueprint(*parts, each, ranges=ranges, stakes=stakes) for each in self.choice.designs
        )
        if time.time() < ends and may_recall(self.recipe, audit, len(train.rows)):
            known = train.features, train.rows
            first = replace(first, recall=recall_for(first.design, audit, *known, out_of_fold))
        jobs = self.recipe.run.jobs
        return fit_models(
            [first, *others], train.features, train.rows, jobs, self.choice.fit_costs, ends
        )
