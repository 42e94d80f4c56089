"""The report: one offline HTML file that holds no raw rows."""

import base64
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from bakeoff.audit.columns import Audit
from bakeoff.decision.drivers import Drivers
from bakeoff.decision.evidence import Evidence, by_prediction
from bakeoff.decision.summary import Summary
from bakeoff.decision.verdict import headline, questions
from bakeoff.findings import CHECKS
from bakeoff.model.libraries import installed
from bakeoff.recipe import AMOUNT_METRICS
from bakeoff.report.curves import curve
from bakeoff.report.facts import RunFacts
from bakeoff.report.tables import ranks_table, values_table
from bakeoff.report.templates import shown_number, templates
from bakeoff.task.metrics import METRICS, Truth
from bakeoff.task.threshold import threshold_curve

MAIN_METRICS = ["roc_auc", "average_precision", "accuracy", "balanced_accuracy", "precision"]
MAIN_METRICS += ["recall", "f1", "mcc", "log_loss", "gain", *AMOUNT_METRICS]


def slider(evidence: Evidence, by_gain: bool = False) -> dict[str, Any] | None:
    """The counts at up to 200 thresholds, dense where the scores are."""
    truth, chosen = evidence.truth, evidence.threshold
    if chosen is None:
        return None
    scores = evidence.deciding
    quantiles = [float(f"{q:.3g}") for q in np.quantile(scores, np.linspace(0, 1, 101))]
    cuts = np.unique([*(() if by_gain else np.linspace(0, 1, 101).round(2)), *quantiles, chosen])
    levels = np.unique(scores)
    places = len(levels) - np.searchsorted(levels, cuts, "right")
    counts = threshold_curve(Truth(truth.labels, truth.task, weights=truth.weights), scores)[1]
    real = threshold_curve(truth, scores)[1]
    series = {name: getattr(counts, name) for name in ("tn", "fp", "fn", "tp")}
    series["flagged"] = (real.tp + real.fp) / real.rows
    for name in ("precision", "recall", "f1", *(["gain"] if truth.gains is not None else [])):
        of_counts = METRICS[name].of_counts
        assert of_counts is not None
        series[name] = of_counts(real)
    return {
        "start": int(np.searchsorted(cuts, chosen)),
        "thresholds": [f"{cut:.3g}" for cut in cuts],
        "cells": {
            name: [
                f"{v:,.0f}"
                if name in ("tn", "fp", "fn", "tp")
                else f"{v:.1%}"
                if name == "flagged"
                else shown_number(v)
                for v in values[places]
            ]
            for name, values in series.items()
        },
    }


def _with_ranks(title: str, table: pd.DataFrame) -> dict[str, Any]:
    names = [name for name in table.columns[1:] if name not in METRICS]
    names += [name for name in MAIN_METRICS if name in table]
    values, ranks = (t.set_index("model")[names] for t in (table, ranks_table(table)))
    rows = {
        model: list(zip(values.loc[model], ranks.loc[model].fillna(0), strict=True))
        for model in values.index
    }
    return {"title": title, "metrics": names, "rows": rows}


def _metric_tables(summary: Summary, metrics: pd.DataFrame) -> list[dict[str, Any]]:
    tested = [row for row in summary["leaderboard"] if "test" in row]
    where = "held-out rows" if tested else "the folds that all of these models ran"
    own = "" if summary["task"] != "binary" else ", each model at its own threshold"
    tables = [_with_ranks(f"On {where}{own}", metrics)]
    for cut in summary["test_at"] if tested else ():
        at_cut = values_table({row["model"]: row["test_at"][cut] for row in tested})
        tables.append(_with_ranks(f"On held-out rows as sampled, own scores cut at {cut}", at_cut))
    return tables


def _render(name: str, summary: Summary, plots: dict[str, bytes], **values: Any) -> str:
    images = {name: base64.b64encode(image).decode() for name, image in plots.items()}
    metric = METRICS[summary["metric"]].label
    values |= {"metrics": METRICS, "checks": CHECKS, "curve": curve}
    return templates().get_template(name).render(s=summary, metric=metric, plots=images, **values)


def search_section(summary: Summary, metrics: pd.DataFrame, plots: dict[str, bytes]) -> str:
    tried = Counter((row["model"], name) for row in summary["tuning"] for name in row["params"])
    return _render(
        "sections/models.html",
        summary,
        plots,
        metric_tables=_metric_tables(summary, metrics),
        has_tuning_curve=max(tried.values(), default=0) > 2,
    )


def model_section(summary: Summary, evidence: Evidence, plots: dict[str, bytes]) -> str:
    if (classes := summary["classes"]) is None:
        return _render(
            "sections/performance.html", summary, plots, thirds=by_prediction(evidence, 3)
        )
    table, cuts = evidence.confusion(), slider(evidence, "least_gain" in summary)
    by_class = zip(classes, table.sum(axis=1), table.sum(axis=0), np.diag(table), strict=True)
    return _render("sections/performance.html", summary, plots, slider=cuts, by_class=by_class)


def whole_page(
    summary: Summary,
    facts: RunFacts,
    seed: int,
    audit: Audit,
    drivers: Drivers,
    sections: dict[str, str],
) -> str:
    """`sections` are those that are rendered already."""
    asked = questions(summary)
    return _render(
        "page.html",
        summary,
        {},
        facts=facts,
        seed=seed,
        libraries=installed(),
        audit=audit,
        drivers=drivers,
        sections=sections,
        headline=headline(summary),
        questions=asked,
        details=summary["verdict"].split("\n")[len(asked) + 1 :],
    )
