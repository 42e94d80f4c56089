"""Decide whether a new run takes over from the live one."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from bakeoff.decision.classifier import Classifier, Intake
from bakeoff.decision.intervals import Bootstrap, Forecast, clusters_of
from bakeoff.errors import InputError
from bakeoff.measure.metrics import METRICS, Truth
from bakeoff.table.labels import Classes

FEWEST_ROWS = 100
FEWEST_OF_A_CLASS = 10


@dataclass(frozen=True)
class LiveRun:
    id: str
    load: Callable[[str], Any]  # one of its datasets, by name


@dataclass(frozen=True)
class Past:
    """What a new run takes from the earlier ones in its folder."""

    classes: Classes | None
    live: LiveRun | None


@dataclass(frozen=True)
class Promotion:
    promoted: bool
    live: str  # the run that scoring uses from now on
    reason: str


def fingerprints(typed: pd.DataFrame) -> np.ndarray:
    return pd.util.hash_pandas_object(typed, index=False).to_numpy()


def _unseen_forecast(
    live: LiveRun, model: Classifier, rows: pd.DataFrame, now: Intake
) -> tuple[np.ndarray, Forecast] | None:
    """The live model's forecast for those held-out rows that it was not trained on."""
    old = model.intake
    if (old.classes.keys, old.classes.positive) != (now.classes.keys, now.classes.positive):
        return None
    if old.timeline.derive == now.timeline.derive:  # its own history ends before these rows
        old = replace(old, timeline=now.timeline)
    try:
        typed = old.typed(old.derive(old.named(rows))[0])
    except InputError:  # the table no longer has what it needs
        return None
    unseen = np.flatnonzero(~np.isin(fingerprints(typed), live.load("trained_rows")["fingerprint"]))
    return unseen, Forecast(model.probabilities(typed.iloc[unseen]), model.threshold)


def judge_promotion(
    live: LiveRun,
    intake: Intake,
    forecast: Forecast,
    *,
    rows: pd.DataFrame,
    outcomes: pd.DataFrame,
    truth: Truth,
    metric: str,
    figure: dict[str, float | None] | None,
    beats_baseline: bool,
) -> tuple[bool, str]:
    """`rows` are the held-out rows, raw; `figure` is the new model's score on them."""
    try:
        model: Classifier = live.load("model")
    except InputError:
        return True, f"run {live.id} cannot score under the library versions now installed"
    if figure is None or figure["value"] is None:
        return (False, "it has no held-out score to judge it by")
    measured = METRICS[metric]
    unseen, theirs = _unseen_forecast(live, model, rows, intake) or (np.arange(0), None)
    second = np.sort(np.bincount(truth.labels[unseen], minlength=2))[-2]
    if theirs and len(unseen) >= FEWEST_ROWS and second >= FEWEST_OF_A_CLASS:
        bootstrap = Bootstrap(truth.take(unseen), clusters_of(outcomes.iloc[unseen]))
        ours = Forecast(forecast.scores[unseen], forecast.threshold)
        low, high = bootstrap.lead([ours, theirs], measured, measured.sign)
        return (
            bool(high >= 0),
            f"it is {'not ' if high >= 0 else ''}clearly worse than run {live.id} on "
            f"{len(unseen):,} rows that neither was trained on "
            f"(lead in {measured.label}: {low:+.3f} to {high:+.3f})",
        )
    few = "too few rows are new to both models, and it"
    few = few if theirs else "the live model does not fit this table's columns or classes, and it"
    if not beats_baseline:
        return (False, f"{few} does not beat the baseline")
    promised = ((live.load("summary")["test"] or {}).get(metric) or {}).get("value")
    if promised is None:
        return (True, f"{few} beats the baseline")
    best = figure["high" if measured.sign > 0 else "low"] or 0
    holds = measured.sign * (best - promised) >= 0
    standing = "beats the baseline and is not" if holds else "is"
    return (
        holds,
        f"{few} {standing} clearly short of the {measured.label} of run {live.id} "
        f"({figure['value']:.3f} against {promised:.3f})",
    )
