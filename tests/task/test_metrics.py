import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from kit import task
from sklearn import metrics as sk

from bakeoff.recipe import Goal
from bakeoff.task.metrics import Scored, Truth, measure, score


def forecast(seed, classes=2, rows=60):
    random = np.random.default_rng(seed)
    labels = random.permutation(np.resize(range(classes), rows))
    votes = random.integers(1, 5, (rows, classes)) + 2 * np.eye(classes)[labels]  # with ties
    return labels, votes / votes.sum(axis=1, keepdims=True)


@given(seed=st.integers(0, 999), classes=st.integers(2, 4), positive=st.integers(0, 1))
def test_weighted_metrics_are_scikit_learns(seed, classes, positive):
    labels, scores = forecast(seed, classes)
    weights, said = np.random.default_rng(seed).exponential(size=60), scores.argmax(axis=1)
    truth = Truth(labels, task(classes, positive))
    found = measure(Scored(truth, scores, said, weights[None]))
    w, judged = {"sample_weight": weights}, [positive] if classes == 2 else list(range(classes))
    macro = {"labels": judged, "average": "macro", "zero_division": 0, **w}
    expected = {
        "roc_auc": np.mean([sk.roc_auc_score(labels == c, scores[:, c], **w) for c in judged]),
        "average_precision": np.mean(
            [sk.average_precision_score(labels == c, scores[:, c], **w) for c in judged]
        ),
        "accuracy": sk.accuracy_score(labels, said, **w),
        "balanced_accuracy": sk.balanced_accuracy_score(labels, said, **w),
        "precision": sk.precision_score(labels, said, **macro),
        "recall": sk.recall_score(labels, said, **macro),
        "f1": sk.f1_score(labels, said, **macro),
        "threat_score": sk.jaccard_score(labels, said, **macro),
        "mcc": sk.matthews_corrcoef(labels, said, **w),
        "log_loss": sk.log_loss(labels, scores, **w),
        "brier": sk.brier_score_loss(labels, scores, **w),
    }
    assert {name: found[name][0] for name in expected} == pytest.approx(expected)


def test_the_published_worked_example_of_100_credit_customers():
    labels = np.array([0] * 40 + [1] * 60)
    said = np.array([0] * 22 + [1] * 18 + [1] * 40 + [0] * 20)
    found = measure(score(Truth(labels, task()), np.eye(2)[said], 0.5))
    published = {"specificity": 0.55, "recall": 0.67, "precision": 0.69, "npv": 0.52}
    published |= {"fpr": 0.45, "fnr": 0.33, "accuracy": 0.62, "f1": 0.68}
    assert {name: round(found[name][0], 2) for name in published} == published
    assert (found["fdr"][0], found["for"][0]) == pytest.approx((18 / 58, 20 / 42))


def test_prevalence_corrects_precision_and_gain_but_not_recall():
    labels, said = (
        np.repeat([1, 1, 0, 0], [40, 10, 5, 45]),
        np.repeat([1, 0, 1, 0], [40, 10, 5, 45]),
    )
    gains = np.column_stack([np.zeros(100), np.where(labels, 10, -2)])
    found = measure(score(Truth(labels, task(), gains, prevalence=0.1), np.eye(2)[said], 0.5))
    expected = [0.08 / (0.08 + 0.09), 0.08 * 10 - 0.09 * 2, 0.8]
    assert [found[name][0] for name in ("precision", "gain", "recall")] == pytest.approx(expected)


@given(seed=st.integers(0, 999), bound=st.floats(0.55, 0.9))
def test_each_rule_finds_the_best_cut_that_it_allows(seed, bound):
    labels, scores = forecast(seed)
    p = scores[:, 1]
    cuts = [p >= level for level in np.unique(p)] + [p > 1]

    def flagged(**goal):
        return p > task().choose_threshold(Truth(labels, task()), scores, Goal(**goal))

    def f1(cut):
        return 2 * labels[cut].sum() / (cut.sum() + labels.sum())

    assert f1(flagged()) == pytest.approx(max(map(f1, cuts)))
    assert flagged(capacity=bound).sum() == max(c.sum() for c in cuts if c.mean() <= bound + 1e-9)
    enough = [c.sum() for c in cuts if labels[c].sum() / labels.sum() >= bound]
    assert flagged(min_recall=bound).sum() == min(enough)
    precise = [labels[c].sum() for c in cuts if c.any() and labels[c].mean() >= bound]
    assert not precise or labels[flagged(min_precision=bound)].sum() == max(precise)


def test_the_threshold_for_gains_is_near_the_break_even_probability():
    random = np.random.default_rng(0)
    p = random.random(40_000)
    labels = (random.random(40_000) < p).astype(int)
    truth = Truth(labels, task(), np.column_stack([0 * p, np.where(labels, 8, -2)]))
    goal = Goal(gain={"tp": 8, "fp": -2})
    assert task().choose_threshold(truth, np.column_stack([1 - p, p]), goal) == pytest.approx(
        0.2, abs=0.02
    )
