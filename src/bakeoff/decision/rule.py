"""How a model's own scores become probabilities and a decision. Out-of-fold rows choose it."""

import numpy as np
import pandas as pd

from bakeoff.decision.evidence import probabilities_frame
from bakeoff.findings import Finding
from bakeoff.model.design import Rule
from bakeoff.recipe import Goal
from bakeoff.search.trials import Predictions, Scorer
from bakeoff.task.metrics import METRICS, Truth, score
from bakeoff.task.pooling import Pooling, fit_pooling


def _calibration(truth: Truth, own: np.ndarray) -> Pooling | None:
    """Keep it if it gains clearly more likelihood than its few parameters would by chance."""
    fitted = fit_pooling([own], truth.labels, least=0.01)
    plain = Truth(truth.labels, truth.task)
    before, after = (METRICS["log_loss"](score(plain, s, None))[0] for s in (own, fitted([own])))
    return fitted if (before - after) * len(own) > 1.5 * truth.task.outputs else None


def _first_round(predictions: Predictions, scorer: Scorer) -> list[int]:
    """The folds of one repeat, in which no row comes twice."""
    first = min(predictions)
    return [first, *scorer.siblings(first, predictions)]


def out_of_fold(predictions: Predictions, scorer: Scorer) -> tuple[Truth, np.ndarray]:
    return scorer.pooled(predictions, _first_round(predictions, scorer))


def choose_rule(predictions: Predictions, scorer: Scorer, *, calibrate: bool = True) -> Rule:
    truth, own = out_of_fold(predictions, scorer)
    odds, fixed = scorer.odds, scorer.goal.threshold
    if fixed is not None:
        # A stated threshold cuts the model's own scores, so it moves with the odds.
        factor = odds[truth.acted_on] if odds else None
        return Rule(None, odds, fixed * factor / (fixed * factor + 1 - fixed) if factor else fixed)
    rule = Rule(_calibration(truth, own) if calibrate else None, odds, None)
    threshold = truth.task.choose_threshold(truth, rule.probabilities(own), scorer.goal)
    return Rule(rule.calibration, odds, threshold)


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
    rows = np.concatenate([scorer.folds[fold].check for fold in _first_round(predictions, scorer)])
    return probabilities_frame(rows, rule.probabilities(out_of_fold(predictions, scorer)[1]))
