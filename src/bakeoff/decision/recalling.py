"""When the model recalls related training rows, and what must then be said of its figures."""

import pandas as pd

from bakeoff.audit.columns import Audit
from bakeoff.decision.evidence import probabilities_in
from bakeoff.decision.intervals import Forecast
from bakeoff.decision.summary import Test
from bakeoff.decision.verdict import show
from bakeoff.errors import listing
from bakeoff.findings import Finding
from bakeoff.model.design import Design
from bakeoff.model.recall import MOST_ROWS, Recall, fit_recall
from bakeoff.model.spec import Model
from bakeoff.recipe import Recipe
from bakeoff.task.metrics import METRICS, Truth, score
from bakeoff.task.observations import Observations
from bakeoff.task.pooling import scale_odds


def may_recall(recipe: Recipe, audit: Audit, rows: int) -> bool:
    """Not where the split asks about new cases, nor against what the user asked of the model."""
    split = recipe.split
    open_question = split.is_literal or (bool(audit.reading.given_rows) and not split.related)
    known_cases = (open_question or split.related == "mixed") and not (split.group or split.time)
    our_choice = recipe.search.models is None and recipe.ship.choose == "best"
    bound = recipe.goal.metric == "pinball" or any(column.monotone for column in audit.columns)
    return known_cases and our_choice and not bound and rows <= MOST_ROWS


def recall_for(
    design: Design,
    audit: Audit,
    features: pd.DataFrame,
    known: Observations,
    out_of_fold: pd.DataFrame,
) -> Recall | None:
    at, odds = out_of_fold["row"].to_numpy(), design.rule.odds
    scores = probabilities_in(out_of_fold)[:, : audit.task.outputs]
    as_sampled = scale_odds(scores, odds and [1 / each for each in odds])
    truth, folds = known.take(at).truth(audit.task), out_of_fold["fold"].to_numpy()
    return fit_recall(features.iloc[at], audit.strongest, truth, as_sampled, folds)


def recall_findings(model: Model) -> list[Finding]:
    if not (model.recall and model.misses):
        return []
    columns = model.recall.distance.space.main_columns
    message = (
        "The model corrects a prediction by what it missed on related training rows, which it "
        f"knows mainly by {listing(columns)}."
    )
    return [Finding("recall", columns, message)]


def if_new_findings(
    figures: Test, truth: Truth, plain: Forecast, recipe: Recipe, audited: list[Finding]
) -> list[Finding]:
    """`plain` is the held-out rows' forecast if nothing were recalled.

    The interval must hold that score too, unless the user expects known cases.
    """
    metric, figure = METRICS[recipe.goal.metric], figures[recipe.goal.metric]
    value, low, high = figure["value"], figure["low"], figure["high"]
    if value is None or low is None or high is None:
        return []
    without = float(metric(score(truth, plain.scores, plain.threshold))[0])
    told = (
        f"The model scores {metric.label} {show(value)} as it recalls related training rows, and "
        f"{show(without)} without that."
    )
    asked = recipe.split.related or any(f.check == "repeated_entity" for f in audited)
    if asked or low <= without <= high:
        return [Finding("recall", [], told)]
    how = "If so, run again with --related together or, if not, with --related mixed"
    return [Finding("repeated_entity", [], f"Will the model score new cases? {told} {how}")]
