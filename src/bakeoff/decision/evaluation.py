"""Test the chosen model on the held-out rows, once."""

from dataclasses import dataclass, field, replace

import numpy as np

from bakeoff.decision.aims import aim_findings, fit_findings, persistence_findings
from bakeoff.decision.intervals import Bootstrap, Forecast
from bakeoff.decision.summary import Baseline, Figure, Test
from bakeoff.findings import Finding
from bakeoff.model.learners.models import BASELINE, PERSISTENCE
from bakeoff.recipe import Goal
from bakeoff.task.metrics import METRICS, score


@dataclass(frozen=True)
class Evaluation:
    """Empty if no rows were held out."""

    tests: dict[str, Test] = field(default_factory=dict)  # by model, baselines included
    tests_at: dict[str, dict[str, Test]] = field(default_factory=dict)  # then by further threshold
    beats: dict[str, bool] = field(default_factory=dict)  # by baseline
    per_thousand: dict[str, float] = field(default_factory=dict)
    gains: dict[str, Figure] = field(default_factory=dict)  # of acting on everyone, and on no one
    findings: list[Finding] = field(default_factory=list)
    in_use: Baseline | None = None


def held_out_figures(bootstrap: Bootstrap, forecast: Forecast) -> Test:
    as_sampled = replace(bootstrap.truth, prevalence=None)
    details = as_sampled.task.details(score(as_sampled, forecast.scores, forecast.threshold))
    return bootstrap.figures(forecast) | details


def _ranks(test: Test) -> bool:
    """An amount has no such test: its lead over the baseline says all."""
    return "roc_auc" not in test or bool((test["roc_auc"]["low"] or 0) > 0.5)


def _persists(tests: dict[str, Test], of_amounts: bool) -> bool:
    """The last amount may be a worse guess than the mean."""
    return not of_amounts or bool(
        tests[PERSISTENCE]["mae"]["value"] < tests[BASELINE]["mae"]["value"]
    )


def evaluate(
    own: dict[str, np.ndarray],
    forecasts: dict[str, Forecast],
    bootstrap: Bootstrap,
    goal: Goal,
    thresholds: list[float],
) -> Evaluation:
    """`own` holds each model's uncalibrated scores, the winner's first."""
    truth, winner = bootstrap.truth, next(iter(own))
    chosen = forecasts[winner]
    tests = {name: held_out_figures(bootstrap, forecast) for name, forecast in forecasts.items()}
    as_sampled = Bootstrap(replace(truth, prevalence=None), bootstrap.clusters, bootstrap.others)
    tests_at = {
        name: {f"{cut:g}": held_out_figures(as_sampled, Forecast(s, cut)) for cut in thresholds}
        for name, s in own.items()
        if thresholds and chosen.threshold is not None
    }
    rivals = {BASELINE: goal.metric, PERSISTENCE: truth.task.rival_metric(goal)}
    beats, findings = {name: _ranks(tests[winner]) for name in rivals if name in own}, []
    for name in [name for name, ranks in beats.items() if ranks]:
        if (name, rivals[name]) == (BASELINE, "roc_auc"):
            continue
        metric = METRICS[rivals[name]]
        lead = bootstrap.lead([chosen, forecasts[name]], metric, metric.sign)
        beats[name] = lead[0] > 0
        # Where labels do not persist, repeating them is only one more way to guess.
        if name == PERSISTENCE and _ranks(tests[name]) and _persists(tests, metric.of_amounts):
            findings += persistence_findings(lead, rivals[name])
    if chosen.threshold is not None and _ranks(tests[winner]):
        findings += aim_findings(bootstrap, chosen, goal)
    if beats[BASELINE] and "coverage" in tests[winner]:
        findings += fit_findings(tests[winner], goal.metric)
    cuts = {"everyone": -1.0, "no_one": 2.0} if truth.gains is not None else {}
    flat = own[BASELINE]
    gains = {name: bootstrap.figures(Forecast(flat, cut))["gain"] for name, cut in cuts.items()}
    shares = truth.task.shares(score(truth, chosen.scores, chosen.threshold))
    per_thousand = {name: 1000 * share for name, share in shares.items()}
    return Evaluation(tests, tests_at, beats, per_thousand, gains, findings)
