"""Hold the chosen model to what the study is for, on the held-out rows.

A rival that needs no model must be clearly beaten, and a stated aim must not be clearly missed. A
clear miss is the finding `missed`. Where the rows cannot tell, the finding is a question.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from bakeoff.decision.intervals import Bootstrap, Forecast, Interval
from bakeoff.decision.summary import Test
from bakeoff.findings import MISSED, Finding
from bakeoff.recipe import Goal
from bakeoff.task.metrics import METRICS, Scored, Truth, score
from bakeoff.task.threshold import threshold_curve

_FEWEST_FLAGGED = 10  # a precision on fewer rows is anyone's guess
_FAR_SHORT = 0.1  # of a precision or recall: too far to pass, even where chance could explain it
_LEAST_COVERAGE = 0.85
_OVER_CAPACITY = 1.1  # the final fit flags a little more or less than the folds' fits did


def persistence_findings(lead: tuple[float, float], metric: str) -> list[Finding]:
    low, high = lead
    if low > 0:
        return []
    standing = "clearly worse" if high < 0 else "not clearly better"
    what = "amount" if METRICS[metric].of_amounts else "label"
    message = (
        f"The model is {standing} than repeating the last period's {what} (its lead in "
        f"{METRICS[metric].label}: {low:+.3f} to {high:+.3f}). Repeat that {what}, or give it to "
        "the model as a lag. If it is not known in time, set split.gap to its delay."
    )
    return [Finding(MISSED if high < 0 else "last_period", [], message)]


def fit_findings(test: Test, metric: str) -> Iterator[Finding]:
    """For an amount. A lead over the training mean says little once that mean is far off."""
    r2, held = test["r2"], test["coverage"]
    if metric not in ("mae", "mape", "pinball", "rmsle") and (r2["high"] or 0) < 0:
        message = (
            f"The model errs more than the held-out rows' own mean would (R² {r2['value']:.3g}). "
            "Their level differs from training's: add a column that tells it, such as a lag."
        )
        yield Finding("fit", [], message)
    elif held["high"] < _LEAST_COVERAGE:
        message = (
            f"The 90% ranges hold only {held['value']:.0%} of the held-out amounts, which stray "
            "more than the training rows did. Widen the ranges before you rely on them."
        )
        yield Finding("fit", [], message)


def flagged(scored: Scored) -> np.ndarray:
    return scored.mean(scored.predicted == scored.truth.acted_on)


def _shown(found: Interval) -> str:
    value, low, high = np.clip(found, 0, 1)
    return f"{value:.1%} (95% interval {low:.1%} to {high:.1%})"


def _gain(bootstrap: Bootstrap, forecast: Forecast, goal: Goal) -> Iterator[Finding]:
    """Against the better of acting on everyone and on no one."""
    truth, gain = bootstrap.truth, METRICS["gain"]
    plain = score(truth, forecast.scores, forecast.threshold)

    def always(scored: Scored, label: int) -> Scored:
        return replace(scored, predicted=np.full_like(scored.predicted, label))

    rivals = {"no one": 1 - truth.acted_on}
    precision = METRICS["precision"](always(plain, truth.acted_on))[0]
    if goal.capacity is None and precision >= (goal.min_precision or 0):
        rivals["everyone"] = truth.acted_on
    worth = {name: float(gain(always(plain, label))[0]) for name, label in rivals.items()}
    best = max(worth, key=lambda name: worth[name])
    lead = bootstrap.interval(forecast, lambda s: gain(s) - gain(always(s, rivals[best])))
    if lead.low > 0:
        return
    compared = (
        f"acting on {best}: {gain(plain)[0]:.3f} per row against {worth[best]:.3f} "
        f"(its lead: {lead.low:+.3f} to {lead.high:+.3f})"
    )
    if lead.high < 0:
        message = f"The model gains clearly less than {compared}. Act on {best} instead"
        ruled = goal.stated("threshold", "min_precision", "min_recall")
        yield Finding(MISSED, [], message + (f", or relax {ruled[0]}." if ruled else "."))
    else:
        message = f"The model does not gain clearly more than {compared}."
        yield Finding("gain", [], f"{message} Act on {best}, or test on more rows.")


def _precision_in_reach(truth: Truth, scores: np.ndarray, aim: float) -> str:
    """What any threshold would have given on these rows. It describes, and chooses nothing."""
    thresholds, counts = threshold_curve(truth, scores)
    rows = len(scores) - np.searchsorted(np.sort(scores), thresholds, "right")
    enough = rows >= min(2 * _FEWEST_FLAGGED, len(scores))
    tp, acted = counts.tp[enough], (counts.tp + counts.fp)[enough]
    if (tp >= aim * acted).any():
        recall = tp[tp >= aim * acted].max() / tp[-1]
        return f"On these rows, {aim:.0%} can be had only up to a recall of {recall:.0%}."
    return f"On these rows, no threshold gives more than {(tp / acted).max():.0%}."


def _rate(bootstrap: Bootstrap, forecast: Forecast, name: str, aim: float) -> Iterator[Finding]:
    truth = bootstrap.truth
    scores = forecast.scores[:, truth.acted_on]
    found = bootstrap.interval(forecast, METRICS[name])
    if np.isnan(found.value):  # nothing was flagged or to be found, which has its own finding
        return
    message = f"The {name} on the held-out rows is {_shown(found)}, where {aim:.0%} was asked."
    if found.high < aim:
        reach = _precision_in_reach(truth, scores, aim) if name == "precision" else ""
        yield Finding(MISSED, [], f"{message} {reach or f'Plan with {max(found.low, 0):.0%}.'}")
    elif found.value < aim - _FAR_SHORT or np.sum(scores > forecast.threshold) < _FEWEST_FLAGGED:
        advice = "Too few rows are flagged or positive to tell. Ask for less, or test on more rows."
        yield Finding("aim", [], f"{message} {advice}")


def _share(bootstrap: Bootstrap, forecast: Forecast, goal: Goal) -> Iterator[Finding]:
    """No threshold can part rows with equal scores, which only the final model's scores show."""
    found, capacity = bootstrap.interval(forecast, flagged), goal.capacity
    top = "Take the top rows by their score"
    if capacity and found.low > _OVER_CAPACITY * capacity:
        message = f"The model flags {_shown(found)} of the held-out rows, where {capacity:.0%} is"
        yield Finding(MISSED, [], f"{message} the capacity. {top}, not its predictions.")
    # With gains, leaving capacity unused may be what pays.
    elif capacity and not goal.gain and (not found.value or found.high < 0.75 * capacity):
        message = (
            f"The model flags {found.value:.0%} of the held-out rows, not {capacity:.0%}: many "
            f"rows share one score, or later rows score lower. {top}, or add columns."
        )
        yield Finding("threshold", [], message)
    elif not 1e-9 < found.value < 1 - 1e-9:
        message = (
            f"At this threshold the model flags {'every' if found.value > 0.5 else 'no'} held-out "
            "row, so it decides nothing. Check the metric, the gains or the rule for the threshold."
        )
        yield Finding("threshold", [], message)


def aim_findings(bootstrap: Bootstrap, forecast: Forecast, goal: Goal) -> list[Finding]:
    """For two classes: the share that is flagged, the gain, and a stated precision or recall."""
    findings = list(_share(bootstrap, forecast, goal))
    if bootstrap.truth.gains is not None:
        findings += _gain(bootstrap, forecast, goal)
    for name, aim in (("precision", goal.min_precision), ("recall", goal.min_recall)):
        findings += _rate(bootstrap, forecast, name, aim) if aim else []
    return findings
