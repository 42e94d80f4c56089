"""The leaderboard: who is best, and who cannot be told from the best."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bakeoff.model.learners.models import BLEND, find_model
from bakeoff.search.folds import SPLITS
from bakeoff.search.trials import ALPHA, Predictions, Scorer, Status, Trial, p_value

_DOUBT = 5  # blocks of rows do not show how a model varies with its training rows


@dataclass(frozen=True)
class LeaderboardRow:
    model: str
    mean: float | None
    std: float | None
    folds: int
    seconds: float
    tied: bool
    behind: float | None  # the best model's lead, on the folds that both ran
    p_value: float | None
    status: Status
    note: str
    params: dict[str, Any]


def _row(
    trial: Trial, best: Trial, scorer: Scorer, predictions: dict[str, Predictions]
) -> LeaderboardRow:
    scores, lead = list(trial.scored.values()), scorer.lead(best, trial)
    mean, std = (float(np.mean(scores)), float(np.std(scores))) if scores else (None, None)
    behind, chance = (
        (float(lead.mean()), p_value(lead, scorer.overlap)) if len(lead) else (None, None)
    )
    rival = trial is not best and trial.status == "finished"
    if predictions and rival and len(lead) < SPLITS and (chance or 0) >= ALPHA:
        by_rows = scorer.chance_by_rows(predictions[best.name], predictions[trial.name])
        chance = min(chance or 1, _DOUBT * by_rows)
    if trial.sample:
        mean, behind = trial.sample.score, trial.sample.behind
    if trial.status == "failed":
        mean = std = behind = chance = None
    alike = chance is None or chance >= ALPHA or (behind or 0) <= 0
    # The best of many settings is flattered by the very folds that show its lead over the blend.
    alike |= trial.name == BLEND and best.candidate.tuned_from is not None
    tied = trial is best or (trial.status == "finished" and bool(scores) and alike)
    seconds = round(trial.seconds, 3)
    params = trial.candidate.params
    return LeaderboardRow(
        trial.name, mean, std, len(trial.scores), seconds, tied, behind, chance,
        trial.status, trial.note, params,
    )  # fmt: skip


def leaderboard(
    trials: list[Trial], scorer: Scorer, predictions: dict[str, Predictions]
) -> list[LeaderboardRow]:
    """Best first. A dropped model may have had easier folds, so the order is by `behind`.

    Few folds would call nearly any two models tied, so any `predictions` are then tested too.
    """
    best = scorer.ranked([trial for trial in trials if trial.contends])[0]

    def place(row: LeaderboardRow) -> tuple[bool, float, bool]:
        behind = row.behind or 0
        behind = behind if row.status == "finished" else max(behind, 0)
        return row.mean is None and row.model != best.name, behind, row.model != best.name

    return sorted((_row(trial, best, scorer, predictions) for trial in trials), key=place)


def picks(rows: list[LeaderboardRow], trials: list[Trial]) -> dict[str, str]:
    """The best model, and the simplest and the fastest of those tied with it."""
    candidates = {trial.name: trial.candidate for trial in trials if trial.contends}
    tied = [row for row in rows if row.tied and row.model in candidates]
    # Among equally simple models the better one wins: a choice must not depend on the clock.
    simplest = min(tied, key=lambda row: find_model(candidates[row.model].model).complexity)
    fastest = min(tied, key=lambda row: row.seconds / max(row.folds, 1))
    # A blend that the folds cannot tell from the leader is the safer of the two on new rows.
    best = min(tied, key=lambda row: (row.model != BLEND, bool(row.behind)))
    return {"best": best.model, "simplest": simplest.model, "fastest": fastest.model}
