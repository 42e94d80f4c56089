"""The report: one offline HTML file that holds no raw rows."""

import base64
from collections import Counter
from typing import Any

import jinja2
import numpy as np
import pandas as pd

from bakeoff.decision.drivers import Drivers
from bakeoff.decision.verdict import Summary, headline, questions
from bakeoff.findings import CHECKS
from bakeoff.measure.metrics import METRICS, Truth
from bakeoff.measure.threshold import threshold_curve
from bakeoff.report.evidence import Evidence
from bakeoff.report.summary import RunFacts, ranks_table, values_table
from bakeoff.table.audit import Audit

MAIN_METRICS = ["roc_auc", "average_precision", "accuracy", "balanced_accuracy", "precision"]
MAIN_METRICS += ["recall", "f1", "mcc", "log_loss", "gain"]


def slider(evidence: Evidence) -> dict[str, Any] | None:
    """The counts at up to 200 thresholds, dense where the scores are."""
    truth, chosen = evidence.truth, evidence.threshold
    if truth.positive is None or chosen is None:
        return None
    scores = evidence.probabilities[:, truth.positive]
    quantiles = [float(f"{q:.3g}") for q in np.quantile(scores, np.linspace(0, 1, 101))]
    cuts = np.unique([*np.linspace(0, 1, 101).round(2), *quantiles, chosen])
    levels = np.unique(scores)
    places = len(levels) - np.searchsorted(levels, cuts, "right")
    counts = threshold_curve(Truth(truth.labels, 2, truth.positive), scores)[1]
    real = threshold_curve(truth, scores)[1]
    series = {name: getattr(counts, name) for name in ("tn", "fp", "fn", "tp")}
    for name in ("precision", "recall", "f1", *(["gain"] if truth.gains is not None else [])):
        of_counts = METRICS[name].of_counts
        assert of_counts is not None
        series[name] = of_counts(real)
    return {
        "start": int(np.searchsorted(cuts, chosen)),
        "thresholds": [f"{cut:.3g}" for cut in cuts],
        "cells": {
            name: [
                f"{v:,.0f}" if name in vars(counts) and name != "gain" else _number(v)
                for v in values[places]
            ]
            for name, values in series.items()
        },
    }


def _number(value: float | None, digits: int = 3) -> str:
    return "\N{EN DASH}" if pd.isna(value) else f"{value:,.{digits}f}"


def _with_ranks(title: str, table: pd.DataFrame) -> dict[str, Any]:
    names = [name for name in MAIN_METRICS if name in table]
    values, ranks = (t.set_index("model")[names] for t in (table, ranks_table(table)))
    rows = {
        model: list(zip(values.loc[model], ranks.loc[model].fillna(0), strict=True))
        for model in values.index
    }
    return {"title": title, "metrics": names, "rows": rows}


def _metric_tables(summary: Summary, metrics: pd.DataFrame) -> list[dict[str, Any]]:
    tested = [row for row in summary["leaderboard"] if "test" in row]
    where = "held-out rows" if tested else "the folds that all of these models ran"
    own = "" if summary["positive"] is None else ", each model at its own threshold"
    tables = [_with_ranks(f"On {where}{own}", metrics)]
    for cut in summary["test_at"] if tested else ():
        at_cut = values_table({row["model"]: row["test_at"][cut] for row in tested})
        tables.append(_with_ranks(f"On held-out rows as sampled, own scores cut at {cut}", at_cut))
    return tables


def render_page(
    summary: Summary,
    facts: RunFacts,
    audit: Audit,
    drivers: Drivers,
    evidence: Evidence,
    metrics: pd.DataFrame,
    plots: dict[str, bytes],
) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("bakeoff", "report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"number": _number, "whole": lambda value: _number(value, 0)}
    blocking = questions(summary)
    table = evidence.confusion()
    tried = Counter((row["model"], name) for row in summary["tuning"] for name in row["params"])
    return templates.get_template("page.html").render(
        s=summary,
        facts=facts,
        audit=audit,
        drivers=drivers,
        headline=headline(summary),
        blocking=blocking,
        details=summary["verdict"].split("\n")[len(blocking) + 1 :],
        checks=CHECKS,
        metrics=METRICS,
        metric_tables=_metric_tables(summary, metrics),
        slider=slider(evidence),
        has_tuning_curve=max(tried.values(), default=0) > 2,
        corrected=evidence.truth.prevalence,
        by_class=zip(
            summary["classes"], table.sum(axis=1), table.sum(axis=0), np.diag(table), strict=True
        ),
        plots={name: base64.b64encode(image).decode() for name, image in plots.items()},
    )
