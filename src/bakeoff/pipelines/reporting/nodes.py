import copy
from dataclasses import replace

import numpy as np
import pandas as pd

from bakeoff import recipe
from bakeoff.batch.profile import Profile, make_profile
from bakeoff.decision.choice import Choice
from bakeoff.decision.classifier import Classifier
from bakeoff.decision.drivers import Drivers, find_drivers
from bakeoff.decision.evaluation import Evaluation, evaluate
from bakeoff.decision.rule import probabilities_frame
from bakeoff.decision.training import refitted
from bakeoff.decision.verdict import Summary
from bakeoff.findings import Finding
from bakeoff.report import summary as summaries
from bakeoff.report.evidence import Evidence
from bakeoff.report.page import render_page
from bakeoff.report.summary import RunFacts
from bakeoff.search.baselines import baseline_scores
from bakeoff.search.clock import Clock
from bakeoff.search.compare import Heat
from bakeoff.search.pool import open_pool
from bakeoff.search.trials import truth_of
from bakeoff.table.audit import Audit
from bakeoff.table.derive import Timeline
from bakeoff.table.rows import Labelling
from bakeoff.table.source import Reading


def evaluate_on_test_rows(
    trained_models: list[Classifier],
    choice: Choice,
    test_features: pd.DataFrame,
    test_outcomes: pd.DataFrame,
    train_outcomes: pd.DataFrame,
    chosen_predictions: pd.DataFrame,
    reading: Reading,
    split: recipe.Split,
    goal: recipe.Goal,
    report: recipe.Report,
    run: recipe.Run,
) -> tuple[Evaluation, pd.DataFrame]:
    """The second output is the report's evidence: held-out rows, or out-of-fold ones if none."""
    if test_outcomes.empty:
        judged = train_outcomes.iloc[chosen_predictions["row"]].drop(columns="row")
        return Evaluation({}, {}, {}, {}, {}, []), chosen_predictions.join(
            judged.reset_index(drop=True)
        )
    truth = truth_of(test_outcomes, trained_models[0].intake.classes, goal)
    counts = np.bincount(train_outcomes["label"], minlength=truth.classes)
    with open_pool(test_features, run.jobs) as pool:
        scores = pool.map(lambda rows, model: model.own_scores(rows), trained_models)
        own = {model.design.name: each for model, each in zip(trained_models, scores, strict=True)}
        own |= baseline_scores(train_outcomes["label"].to_numpy(), test_outcomes, truth.classes)
        rules = {design.name: design.rule for design in choice.designs} | choice.baselines
        evaluation = evaluate(
            own,
            rules,
            truth,
            test_outcomes,
            goal=goal,
            baselines=list(choice.baselines),
            thresholds=report.thresholds,
            others=counts if split.by_class and not reading.given_rows else None,
        )
    found = probabilities_frame(
        np.arange(len(test_outcomes)), rules[choice.winner].probabilities(scores[0])
    )
    return evaluation, found.join(test_outcomes.drop(columns="row"))


def _evidence(
    test_predictions: pd.DataFrame, labels: Labelling, choice: Choice, goal: recipe.Goal
) -> Evidence:
    truth = truth_of(test_predictions, labels.classes, goal)
    probabilities = test_predictions.filter(like="class_").to_numpy()
    return Evidence(truth, probabilities, choice.designs[0].rule.threshold, labels.classes.labels)


def explain_model(
    trained_models: list[Classifier],
    test_predictions: pd.DataFrame,
    test_features: pd.DataFrame,
    train_features: pd.DataFrame,
    audit: Audit,
    labels: Labelling,
    choice: Choice,
    evaluation: Evaluation,
    clock: Clock,
    goal: recipe.Goal,
    run: recipe.Run,
) -> tuple[Drivers, Profile]:
    evidence = _evidence(test_predictions, labels, choice, goal)
    rows = (train_features if test_features.empty else test_features).iloc[test_predictions["row"]]
    with open_pool(trained_models[0], run.jobs) as pool:
        drivers = find_drivers(
            pool, rows, evidence.truth, evidence.probabilities, audit.alone, clock.seconds_left()
        )
        profile = make_profile(
            pool,
            train_features,
            evidence.probabilities,
            alone=audit.alone,
            ids=audit.ids,
            goal=goal,
            promised=evaluation.tests.get(choice.winner),
        )
    return drivers, profile


def ship_model(
    trained_models: list[Classifier],
    timeline: Timeline,
    train_features: pd.DataFrame,
    train_outcomes: pd.DataFrame,
    test_features: pd.DataFrame,
    test_outcomes: pd.DataFrame,
    ship: recipe.Ship,
    run: recipe.Run,
) -> Classifier:
    model = copy.copy(trained_models[0])
    model.intake = replace(model.intake, timeline=timeline)
    if ship.refit:
        seen = pd.concat([train_features, test_features], ignore_index=True)
        model = refitted(model, seen, pd.concat([train_outcomes, test_outcomes]), run.jobs)
    return model


def summarise_run(
    facts: RunFacts,
    model: Classifier,
    choice: Choice,
    evaluation: Evaluation,
    reading: Reading,
    labels: Labelling,
    audit: Audit,
    compared: Heat,
    tuned: Heat,
    fit_findings: list[Finding],
    train_outcomes: pd.DataFrame,
    test_outcomes: pd.DataFrame,
    goal: recipe.Goal,
    report: recipe.Report,
    ship: recipe.Ship,
) -> tuple[Summary, pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    stages = (reading, labels, audit, compared, tuned, choice, evaluation)
    summary = summaries.summarise(
        facts,
        model,
        choice,
        evaluation,
        goal=goal,
        rows={"read": reading.rows, "train": len(train_outcomes), "test": len(test_outcomes)},
        table={"name": reading.name, "sha256": reading.sha256},
        findings=[finding for stage in stages for finding in stage.findings] + fit_findings,
        tuned=tuned.trials,
        every_model=report.every_model,
        refit=ship.refit and not test_outcomes.empty,
    )
    metrics = summaries.metrics_table(summary, choice)
    return summary, summaries.leaderboard_table(summary), metrics, summaries.ranks_table(metrics)


def draw_plots(
    summary: Summary,
    fold_scores: pd.DataFrame,
    test_predictions: pd.DataFrame,
    labels: Labelling,
    choice: Choice,
    goal: recipe.Goal,
) -> dict[str, bytes]:
    from bakeoff.report import plots  # scoring should not pay for importing matplotlib

    return plots.draw_plots(summary, fold_scores, _evidence(test_predictions, labels, choice, goal))


def write_report(
    summary: Summary,
    facts: RunFacts,
    audit: Audit,
    drivers: Drivers,
    metrics_table: pd.DataFrame,
    test_predictions: pd.DataFrame,
    labels: Labelling,
    choice: Choice,
    goal: recipe.Goal,
    **plots: bytes,
) -> str:
    evidence = _evidence(test_predictions, labels, choice, goal)
    return render_page(summary, facts, audit, drivers, evidence, metrics_table, plots)
