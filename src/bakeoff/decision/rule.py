"""How a model's own scores become probabilities and a decision. Out-of-fold rows choose it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from bakeoff.findings import Finding
from bakeoff.measure.metrics import METRICS, Truth, score
from bakeoff.measure.pooling import Pooling, fit_pooling, scale_odds
from bakeoff.measure.threshold import choose_threshold
from bakeoff.recipe import Goal
from bakeoff.search.trials import Judge, Predictions


@dataclass(frozen=True)
class Rule:
    positive: int | None
    calibration: Pooling | None
    odds: float  # corrects for oversampling
    threshold: float | None  # on the probabilities

    def probabilities(self, own: np.ndarray) -> np.ndarray:
        calibrated = self.calibration([own]) if self.calibration else own
        return scale_odds(calibrated, self.positive, self.odds)


def _calibration(truth: Truth, own: np.ndarray) -> Pooling | None:
    """Keep it if it gains clearly more likelihood than its few parameters would by chance."""
    fitted = fit_pooling([own], truth.labels, least=0.01)
    plain = Truth(truth.labels, truth.classes, truth.positive)
    before, after = (METRICS["log_loss"](score(plain, s, None))[0] for s in (own, fitted([own])))
    return fitted if (before - after) * len(own) > 1.5 * truth.classes else None


def _first_round(predictions: Predictions, judge: Judge) -> list[int]:
    """The folds of one repeat, in which no row comes twice."""
    first = min(predictions)
    return [first, *judge.siblings(first, predictions)]


def out_of_fold(predictions: Predictions, judge: Judge) -> tuple[Truth, np.ndarray]:
    return judge.pooled(predictions, _first_round(predictions, judge))


def choose_rule(predictions: Predictions, judge: Judge, *, calibrate: bool = True) -> Rule:
    truth, own = out_of_fold(predictions, judge)
    positive, fixed = truth.positive, judge.goal.threshold
    if fixed is not None:
        # A stated threshold cuts the model's own scores, so it moves with the odds.
        cut = fixed * judge.odds / (fixed * judge.odds + 1 - fixed) if judge.odds != 1 else fixed
        return Rule(positive, None, judge.odds, cut)
    rule = Rule(positive, _calibration(truth, own) if calibrate else None, judge.odds, None)
    threshold = choose_threshold(truth, rule.probabilities(own), judge.goal)
    return Rule(positive, rule.calibration, rule.odds, threshold)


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


def out_of_fold_frame(predictions: Predictions, judge: Judge, rule: Rule) -> pd.DataFrame:
    """Training rows by number, with probabilities from fits that did not see them."""
    rows = np.concatenate([judge.folds[fold].check for fold in _first_round(predictions, judge)])
    return probabilities_frame(rows, rule.probabilities(out_of_fold(predictions, judge)[1]))


def probabilities_frame(rows: np.ndarray, probabilities: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame({"row": rows} | {f"class_{at}": p for at, p in enumerate(probabilities.T)})
