"""Each kind of sentence in the report, held against the model on tables with known effects."""

import functools
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from kit import customers, fit
from scipy.special import expit

from bakeoff.decision.effects import Point, describe
from bakeoff.decision.verdict import verdict_lines

BOOSTER = [{"model": "lightgbm", "params": {"num_leaves": 4, "n_estimators": 150}}]
WORDS = ("likeliest", "rarest", "likelier", "rarer")


@functools.cache
def known():
    random, rows = np.random.default_rng(0), 12_000
    months = random.choice(list("abcdefghijkl"), rows, p=[0.16] * 6 + [0.04 / 6] * 6)
    table = pd.DataFrame(
        {
            "month": months,
            "rises": random.normal(size=rows),
            "days": np.where(random.random(rows) < 0.8, -1, random.integers(1, 400, rows)),
            "debt": np.where(random.random(rows) < 0.2, np.nan, random.gamma(20, 1.6, rows)),
            "falls": random.random(rows),
            "noise": random.random(rows),
        }
    )
    odds = 4 * (months == "k") + table["rises"] - 2 * table["falls"] - 0.5
    odds += np.select([table["days"] > 300, table["days"] > 0], [3, -2.5])
    odds += 2 * (table["debt"] > 46) + 4 * table["debt"].isna()
    table["renewed"] = random.random(rows) < expit(odds)
    result = fit(
        table, models=BOOSTER, metric="log_loss", keep="debt", recipe={"folds": {"splits": 2}}
    )
    return table, result, {effect.column: effect for effect in result.drivers.effects}


def test_a_rare_level_is_named_if_the_model_is_highest_there():
    table, _, effects = known()
    assert effects["month"].sentence.startswith("is likeliest at k,")
    assert {point.shown for point in effects["month"].points} == set(table["month"])


def test_a_direction_is_stated_only_where_the_model_has_one():
    effects = known()[2]
    assert effects["rises"].sentence == "gets likelier as it rises."
    assert effects["falls"].sentence == "gets rarer as it rises."
    found = re.match(
        r"goes up and down.*likeliest at (\d+), and rarest at (\d+)", effects["days"].sentence
    )
    assert int(found[1]) > 300 > int(found[2]) > 0


def test_an_effect_spans_the_whole_column_with_its_gaps_and_is_the_models_own():
    table, result, effects = known()
    (*filled, gap), trained = effects["debt"].points, result.train_features["debt"]
    assert (filled[0].value, filled[-1].value) == (trained.min(), trained.max())
    assert (gap.rows, sum(p.rows for p in filled)) == (trained.isna().sum(), trained.count())
    assert effects["debt"].sentence.endswith("An empty cell makes it likelier than any value does.")
    for point in (filled[0], filled[-1], gap):
        mean = result.model.predict_proba(table.head(3_000).assign(debt=point.value))[:, 1].mean()
        assert point.score == pytest.approx(mean, abs=0.07)


def test_importance_is_in_the_runs_metric_and_its_interval_tells_noise():
    result = known()[1]
    drivers, rows = result.drivers, result.test_features
    assert drivers.intervals["noise"][0] <= 0 < drivers.intervals["rises"][0]

    def log_loss(frame):
        said = result.model.model_.probabilities(frame)
        return -np.log(said[np.arange(len(said)), result.test_observations.label]).mean()

    shuffled = rows.assign(rises=np.random.default_rng(5).permutation(rows["rises"]))
    low, high = drivers.intervals["rises"]
    assert low - 0.01 < log_loss(shuffled) - log_loss(rows) < high + 0.01


@given(st.lists(st.integers(0, 100), min_size=3, max_size=12))
def test_any_sentence_is_true_of_its_curve(heights):
    points = [Point(str(at), at, height / 100, 1) for at, height in enumerate(heights)]
    said, slack = describe(points, WORDS, ordered=True, flat=0.002), np.ptp(heights) / 10 + 1e-6
    steps = [b - a for at, a in enumerate(heights) for b in heights[at:]]
    if "as it rises" in said:
        assert min(steps) >= -slack if "likelier" in said else max(steps) <= slack
    elif "hardly" in said:
        assert len(set(heights)) == 1
    else:
        top, bottom = map(int, re.findall(r"\d+", said))
        assert (heights[top], heights[bottom]) == (max(heights), min(heights))


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({}, ["480 rows for training and 120 held out, drawn at random", "best F1", "None were"]),
        ({"gain": "tp=5,fp=-2"}, ["+5 for a right flag, -2 for a wrong flag", "best Gain per row"]),
        ({"capacity": 0.1}, ["flag at most 10% of the rows"]),
        ({"threshold": 0.3}, ['of "yes" is above 0.3. You stated']),
        ({"time": "day"}, ['the latest by "day"']),
        ({"group": "day"}, ['No "day" is on both sides']),
    ],
)
def test_the_first_screen_has_the_split_the_rule_and_the_gains(train, options, words):
    result = train(customers().assign(day=np.arange(600) // 10), **options)
    said = " ".join(result.summary["terms"].values())
    assert [each for each in words if each not in said] == []
    assert result.report.read_text().count("<dd>") == 3


def test_a_blend_is_told_by_its_shares():
    result = fit(customers(700, 3), models=None, effort="quick")
    design = result.model.model_.design
    told = {name: int(share) for share, name in re.findall(r"(\d+)% (\w+)", result.terms["blend"])}
    shares = 100 * np.array(design.blend.weights) / sum(design.blend.weights)
    assert [told[c.name] for c in design.candidates] == pytest.approx(shares, abs=0.5)
    for first in (True, False):
        rows = sorted(result.summary["leaderboard"], key=lambda r: (r["model"] == "blend") != first)
        said = " ".join(verdict_lines(result.summary | {"leaderboard": rows}))
        assert ("A blend that ties" in said) != first


def test_two_figures_that_differ_are_explained():
    drifted = fit(customers(2_000, signal=2), test=customers(2_000, seed=1, signal=0.5))
    assert "The held-out rows are your own" in drifted.verdict
    assert "gap" not in fit(customers(6_000)).terms
    table = customers(1_500, signal=3)
    table.loc[:9, "renewed"] = "rare"
    gaps = [fit(table, seed=seed).terms.get("gap", "") for seed in range(3)]
    assert any('"rare" has only 2 held-out rows' in gap for gap in gaps)
