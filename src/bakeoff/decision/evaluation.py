"""Test the chosen model on the held-out rows, once."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from bakeoff.decision.aims import aim_findings, persistence_findings, persistence_metric
from bakeoff.decision.intervals import Bootstrap, Forecast, clusters_of
from bakeoff.decision.rule import Rule
from bakeoff.findings import Finding
from bakeoff.measure.metrics import METRICS, Scored, Truth, predict, score
from bakeoff.recipe import Goal
from bakeoff.search.models import BASELINE

Test = dict[str, Any]  # per metric its value and interval, and "confusion"


@dataclass(frozen=True)
class Evaluation:
    tests: dict[str, Test]  # by model, baselines included
    tests_at: dict[str, dict[str, Test]]  # by model, then by a further threshold
    beats: dict[str, bool]  # by baseline
    per_thousand: dict[str, float]
    gains: dict[str, dict[str, float | None]]  # of acting on everyone, and on no one
    findings: list[Finding]


def _confusion(truth: Truth, forecast: Forecast) -> dict[str, int] | list[list[int]]:
    predicted = predict(forecast.scores, truth.positive, forecast.threshold)
    scored = Scored(truth, forecast.scores, predicted, np.ones((1, len(predicted))))
    if truth.positive is None:
        return scored.confusion[0].astype(int).tolist()
    return {name: int(getattr(scored.counts, name)[0, 0]) for name in ("tn", "fp", "fn", "tp")}


def held_out_figures(bootstrap: Bootstrap, forecast: Forecast) -> Test:
    return {**bootstrap.figures(forecast), "confusion": _confusion(bootstrap.truth, forecast)}


def evaluate(
    own: dict[str, np.ndarray],
    rules: dict[str, Rule],
    truth: Truth,
    outcomes: pd.DataFrame,
    *,
    goal: Goal,
    baselines: list[str],
    thresholds: list[float],
    others: np.ndarray | None,
) -> Evaluation:
    """`own` holds each model's uncalibrated scores, the winner's first."""
    clusters = clusters_of(outcomes)
    bootstrap, winner = Bootstrap(truth, clusters, others), next(iter(own))
    forecasts = {n: Forecast(rules[n].probabilities(s), rules[n].threshold) for n, s in own.items()}
    tests = {name: held_out_figures(bootstrap, forecast) for name, forecast in forecasts.items()}
    as_sampled = Bootstrap(replace(truth, prevalence=None), clusters, others)
    tests_at = {
        name: {
            f"{cut:g}": held_out_figures(as_sampled, Forecast(scores, cut)) for cut in thresholds
        }
        for name, scores in own.items()
        if thresholds and truth.positive is not None
    }
    ranks = (tests[winner]["roc_auc"]["low"] or 0) > 0.5
    beats, findings = dict.fromkeys(baselines, ranks), []
    for name in baselines if ranks else ():
        fair = goal.metric if name == BASELINE else persistence_metric(goal, truth.positive)
        if name == BASELINE and fair == "roc_auc":
            continue
        lead = bootstrap.lead(
            [forecasts[winner], forecasts[name]], METRICS[fair], METRICS[fair].sign
        )
        beats[name] = lead[0] > 0
        # Where labels do not persist, repeating them is only one more way to guess.
        if name != BASELINE and (tests[name]["roc_auc"]["low"] or 0) > 0.5:
            findings += persistence_findings(lead, fair)
    scored, gains = score(truth, forecasts[winner].scores, forecasts[winner].threshold), {}
    if truth.positive is None:
        cells = {"right": float(METRICS["accuracy"](scored)[0])}
    else:
        counts = scored.counts
        cells = {
            n: float((getattr(counts, n) / counts.rows)[0, 0]) for n in ("tp", "fp", "fn", "tn")
        }
    if truth.gains is not None:
        flat = forecasts[BASELINE].scores
        for name, cut in (("everyone", -1.0), ("no_one", 2.0)):
            gains[name] = bootstrap.figures(Forecast(flat, cut))["gain"]
    if truth.positive is not None and ranks:
        findings += aim_findings(bootstrap, forecasts[winner], goal)
    per_thousand = {name: 1000 * share for name, share in cells.items()}
    return Evaluation(tests, tests_at, beats, per_thousand, gains, findings)
