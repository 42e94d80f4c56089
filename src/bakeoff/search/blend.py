"""A blend of the finished candidates, scored on rows that did not choose its weights."""

import numpy as np

from bakeoff.model.design import Candidate
from bakeoff.model.learners.models import BLEND
from bakeoff.search.trials import Predictions, Scorer, Trial
from bakeoff.task.metrics import Truth
from bakeoff.task.pooling import Pooling

_LEAST_SHARE = 0.05  # a smaller part does not repay its time at scoring


def blend_shares(scores: dict[str, np.ndarray], truth: Truth) -> dict[str, float]:
    weights = np.array(truth.task.fit_pooling(list(scores.values()), truth).weights)
    return dict(zip(scores, weights / max(weights.sum(), 1e-12), strict=True))


def _weigh(
    names: list[str], predictions: dict[str, Predictions], folds: list[int], scorer: Scorer
) -> tuple[list[str], Pooling]:
    truth = scorer.pooled(predictions[names[0]], folds)[0]
    scores = {name: scorer.pooled(predictions[name], folds)[1] for name in names}
    shares = blend_shares(scores, truth)
    members = [name for name in names if shares[name] >= min(_LEAST_SHARE, max(shares.values()))]
    return members, truth.task.fit_pooling([scores[name] for name in members], truth, least=0.01)


def blend(
    trials: list[Trial], predictions: dict[str, Predictions], scorer: Scorer
) -> tuple[Trial, Predictions] | None:
    """Each fold is blended with weights fitted on its siblings. None if one model is enough."""
    trials = [trial for trial in trials if trial.contends]
    most = max(len(trial.scores) for trial in trials)
    by_name = {trial.name: trial for trial in trials if len(trial.scores) == most}
    shared = set.intersection(*(set(trial.scores) for trial in by_name.values()))
    among = {fold: np.empty(0) for fold in shared}
    folds = [fold for fold in sorted(shared) if scorer.siblings(fold, among)]
    if len(by_name) < 2 or not folds:
        return None
    members, pooling = _weigh(list(by_name), predictions, folds, scorer)
    if len(members) < 2:
        return None
    blended = {}
    for fold in folds:
        names, weights = _weigh(list(by_name), predictions, scorer.siblings(fold, among), scorer)
        blended[fold] = weights([predictions[name][fold] for name in names])
    params = {"members": members, "weights": pooling.weights, "biases": pooling.biases}
    seconds = sum(by_name[name].seconds for name in members)
    scores = scorer.fold_scores(blended, folds)
    return Trial(Candidate(BLEND, BLEND, params), scores, seconds, status="finished"), blended
