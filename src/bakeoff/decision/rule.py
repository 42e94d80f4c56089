"""How a model's own scores become probabilities and a decision. Out-of-fold rows choose it."""

import numpy as np
import pandas as pd

from bakeoff.decision.evidence import probabilities_frame
from bakeoff.findings import Finding
from bakeoff.model.design import Rule
from bakeoff.recipe import Goal
from bakeoff.search.trials import Predictions, Scorer
from bakeoff.task.metrics import METRICS, Truth, score


def _first_round(predictions: Predictions, scorer: Scorer) -> list[int]:
    """The folds of one repeat, in which no row comes twice."""
    first = min(predictions)
    return [first, *scorer.siblings(first, predictions)]


def out_of_fold(predictions: Predictions, scorer: Scorer) -> tuple[Truth, np.ndarray]:
    return scorer.pooled(predictions, _first_round(predictions, scorer))


def choose_rule(predictions: Predictions, scorer: Scorer, *, calibrate: bool = True) -> Rule:
    return scorer.rule(*out_of_fold(predictions, scorer), calibrate=calibrate)


def rule_findings(rule: Rule, truth: Truth, own: np.ndarray, goal: Goal) -> list[Finding]:
    if goal.min_precision is None:
        return []
    precision = METRICS["precision"](score(truth, rule.probabilities(own), rule.threshold))[0]
    if precision >= goal.min_precision - 1e-9:
        return []
    message = (
        f"No threshold reaches a precision of {goal.min_precision:.0%} on the training folds. "
        f"The one chosen comes closest, at {precision:.0%}."
    )
    return [Finding("threshold", [], message)]


def out_of_fold_frame(predictions: Predictions, scorer: Scorer, rule: Rule) -> pd.DataFrame:
    """Training rows by number, with probabilities from fits that did not see them."""
    folds = _first_round(predictions, scorer)
    rows, (truth, own) = [scorer.folds[f].check for f in folds], scorer.pooled(predictions, folds)
    frame = probabilities_frame(np.concatenate(rows), rule.forecast(own, truth.task, truth.stakes))
    return frame.assign(fold=np.repeat(folds, list(map(len, rows))))
