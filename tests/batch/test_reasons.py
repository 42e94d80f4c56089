"""Reasons add up, and the list of the highest rows is the head of the sorted whole."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from kit import batch, customers, fit, invoke, saved
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import bakeoff
from bakeoff.batch import top
from bakeoff.model.contributions import Contributions

ONCE = {"folds": {"splits": 2}}
MODELS = [
    "lightgbm",
    "xgboost",
    "catboost",
    "extra_trees",
    "net",
    "kernel",
    "spline_regression",
    "knn",
]


def parts_of(result):
    model, rows = result.model.model_, result.test_features
    forecast = model.forecast(rows)
    parts = Contributions(model, model.card.profile)(rows, forecast)
    return pd.DataFrame(parts, columns=result.features), model.task.main_score(forecast), rows


@pytest.mark.parametrize("model", [*MODELS, None])
@pytest.mark.parametrize("target", ["renewed", "spend"])
def test_the_parts_add_up_to_the_prediction_and_follow_the_true_effects(model, target):
    table = customers(700, signal=2)
    spend = np.exp(
        table["balance"] / 3_000 - table["age"] / 20 + np.random.default_rng(0).normal(0, 0.1, 700)
    )
    table = table.assign(spend=spend).drop(columns="spend" if target == "renewed" else "renewed")
    params = {"catboost": {"iterations": 60}, "knn": {"n_neighbors": 40}}.get(model, {})
    models = model and [{"model": model, "params": params}]
    result = fit(
        table,
        target,
        models=models,
        recipe=ONCE,
        **({"positive": "no"} if target == "renewed" else {}),
    )
    parts, said, rows = parts_of(result)
    assert np.ptp((said - parts.sum(axis=1))[said > 0]) < 0.005 * np.ptp(said)
    sign = -1 if target == "renewed" else 1
    assert sign * parts["balance"].corr(rows["balance"]) > 0.6
    assert sign * parts["age"].corr(rows["age"]) < -0.6
    assert parts["visits"].abs().mean() < parts["balance"].abs().mean() / (
        1.5 if model == "knn" else 2
    )


@pytest.mark.parametrize("model", ["lightgbm", "xgboost", "catboost", "extra_trees", "net"])
def test_with_more_classes_the_parts_speak_for_the_predicted_one(model):
    table = customers(900)
    table.loc[table["age"] > 52, "renewed"] = "retired"
    params = {"iterations": 60} if model == "catboost" else {}
    parts, _, rows = parts_of(
        fit(table, models=[{"model": model, "params": params}], recipe=ONCE, keep="age")
    )
    old = parts[rows["age"] > 56]
    assert (old.idxmax(axis=1) == "age").all() and (old["age"] > 0).all()


@pytest.mark.parametrize("model", ["lightgbm", "xgboost", "catboost", "tweedie_regression"])
def test_the_parts_add_up_under_a_logarithmic_link(model):
    table = customers(500).assign(
        calls=lambda t: np.random.default_rng(0).poisson(np.exp(t["age"] / 15))
    )
    params = {"iterations": 60} if model == "catboost" else {}
    parts, said, _ = parts_of(
        fit(
            table,
            "calls",
            models=[{"model": model, "params": params}],
            metric="poisson",
            recipe=ONCE,
        )
    )
    assert np.ptp(said - parts.sum(axis=1)) < 1e-3 * np.ptp(said)


def test_a_flagged_row_lists_only_what_pushed_it_toward_the_flag(trained):
    found = bakeoff.score(trained.out, batch(), explain=True)
    told = found.filter(like="reason").sum(axis=1)
    flagged = found["prediction"] == "yes"
    assert not told[flagged].str.contains("(-", regex=False).any()
    assert told[~flagged].str.contains("(-", regex=False).all()
    # The commonest value counts too, if it raises the probability.
    assert (
        told[flagged & (batch()["region"] == "north")]
        .str.contains("region = north (+", regex=False)
        .all()
    )


def test_a_rows_reasons_are_its_own_at_any_jobs(trained):
    whole = bakeoff.score(trained.out, batch(5_000), explain=True, jobs=2)
    part = bakeoff.score(trained.out, batch(5_000).iloc[4_000:4_100], explain=True, jobs=1)
    pd.testing.assert_frame_equal(whole.iloc[4_000:4_100], part)


@pytest.mark.parametrize(("asked", "rows"), [("50", 50), ("10%", 100), ("5000", 1_000)])
def test_the_top_rows_come_best_first_with_their_rank(trained, tmp_path, asked, rows):
    table = batch().assign(customer=[f"N{n}" for n in range(1_000)])
    invoke(
        "score", trained.out, saved(table, tmp_path / "b.csv"), "--out", "top.csv", "--top", asked
    )
    found, whole = pd.read_csv("top.csv"), bakeoff.score(trained.out, table)
    expected = whole.nlargest(rows, "probability_yes")
    assert list(found["rank"]) == list(range(1, rows + 1))
    assert (list(found["customer"]), list(found["row"])) == (
        list(expected["customer"]),
        list(expected.index),
    )
    indexed = bakeoff.score(trained.out, table.set_axis(table.index + 7), top=asked)
    assert list(indexed.index) == list(expected.index + 7)


@pytest.mark.parametrize("asked", ["0", "-3", "0.1", "120%", "many"])
def test_a_top_that_is_no_number_or_share_is_refused(trained, asked):
    with pytest.raises(bakeoff.InputError, match="such as 500, or a share such as 10%"):
        bakeoff.score(trained.out, batch(), top=asked)


@given(st.lists(st.integers(0, 5), max_size=40), st.integers(1, 45), st.integers(1, 9))
def test_the_list_is_right_whatever_the_ties_and_the_sizes_of_its_parts(scores, wanted, size):
    whole = pd.DataFrame({top.RANKED_BY: np.array(scores, float), top.ROW: np.arange(len(scores))})
    chunks = (whole.iloc[at : at + 7] for at in range(0, max(len(whole), 1), 7))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(top, "_AT_ONCE", size)
        found = pd.concat(top.highest(chunks, wanted))
    assert list(found[top.ROW]) == sorted(range(len(scores)), key=lambda at: -scores[at])[:wanted]


def test_a_text_of_noise_is_no_main_reason():
    random, words = np.random.default_rng(1), [f"{letter}word" for letter in "abcdefghi"]
    table = customers(800).assign(note=[" ".join(random.choice(words, 8)) for _ in range(800)])
    sizes = parts_of(fit(table))[0].abs().mean()
    assert sizes["note"] < sizes["balance"] / 2


def test_a_pipelines_parts_are_in_the_proportions_of_its_slopes(train):
    columns = make_column_transformer((StandardScaler(), ["balance", "age"]))
    out = train(customers(2_000), models=[make_pipeline(columns, LogisticRegression())]).out
    far = pd.DataFrame({"balance": [9_500], "age": 18, "visits": 4, "region": "east"})
    told = bakeoff.score(out, far, explain=True).iloc[0]
    first, second = (float(told[f"reason_{at}"].split("(")[1][:-1]) for at in (1, 2))
    assert second > 0.7 * first
