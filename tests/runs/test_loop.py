"""One's own model and metric, named runs, and comparing them."""

import json
import shlex

import numpy as np
import pandas as pd
import pytest
from kit import QUICK, command, customers, dataset, invoke, saved, stored
from sklearn import metrics
from sklearn.base import clone
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

import bakeoff
from bakeoff import InputError


def pipeline(last=None, kinds="category"):
    columns = make_column_transformer(
        (make_pipeline(FunctionTransformer(lambda x: x / 2), StandardScaler()), ["balance", "age"]),
        (OneHotEncoder(handle_unknown="ignore"), make_column_selector(dtype_include=kinds)),
    )
    return make_pipeline(columns, last or LogisticRegression())


def test_a_pipeline_competes_on_the_same_folds_wins_and_scores_in_another_process(train, tmp_path):
    table = customers().astype({"region": "category"})
    recipe = {"split": {"test_size": 0}, "folds": {"splits": 4, "seed": 3}}
    models = {"mine": pipeline(), "tree": "decision_tree"}
    result = train(table, models=models, recipe=recipe)
    rows, labels = table.drop(columns="renewed"), table["renewed"]
    folds = StratifiedKFold(4, shuffle=True, random_state=3)
    plain = cross_val_score(pipeline(), rows, labels, cv=folds, scoring="roc_auc").mean()
    assert (result.summary["winner"], result.leaderboard["mean"][0]) == (
        "mine",
        pytest.approx(plain),
    )
    new = customers(50, 1).replace({"east": "west"})
    done = command(
        "score",
        result.out,
        saved(new, tmp_path / "new.csv"),
        "--out",
        "p.csv",
        "--explain",
        "--force",
    )
    assert done.returncode == 0, done.stderr
    own = pipeline().fit(rows, labels).predict_proba(new)
    expected = result.model.model_.design.rule.probabilities(own)
    assert np.allclose(pd.read_csv("p.csv")["probability_yes"], expected[:, 1])
    assert np.allclose(clone(result.model).fit(rows, labels).predict_proba(new), expected)
    again = json.loads(
        invoke(*shlex.split(stored(result).folder.command(stored(result).id))[1:], "--json")
    )
    assert again["leaderboard"][0]["mean"] == pytest.approx(plain)


def test_a_pipeline_sees_new_labels_dates_and_gaps_as_they_are(train):
    def features(rows):
        made = {"n": rows["region"].str.len().fillna(0), "m": rows["joined"].dt.month}
        return pd.DataFrame(made)

    table = customers().assign(
        joined=pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(600) * 7 % 300, "D")
    )
    table["balance"] = 100 * table["region"].str.len() + table["joined"].dt.month
    mine = make_pipeline(FunctionTransformer(features), LinearRegression())
    result = train(table, "balance", models=[mine], task="regression", keep=["region", "joined"])
    new = table.head(2).assign(region=["midlands", None])
    assert result.model.predict(new) == pytest.approx([801, 1], abs=0.01)


def test_a_bare_estimator_gets_an_encoding_and_weights_reach_a_pipelines_last_step(train):
    result = train(customers(), models=[LogisticRegression()])
    assert result.summary["test"]["roc_auc"]["value"] > 0.75
    assert any("got them encoded" in f["message"] for f in result.summary["findings"])
    table = customers().assign(w=lambda t: np.where(t["renewed"] == "yes", 9, 1))
    weighed = train(table, models=[pipeline(kinds="str")], weight="w")
    assert weighed.model.model_.own_scores(dataset(weighed, "test_features"))[:, 1].mean() > 0.65


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"models": {"mine": LinearRegression()}}, "mine predicts an amount"),
        ({"models": {"mine": len}}, "not a scikit-learn estimator"),
        ({"models": [pipeline()], "drop": "age"}, "gets only the features"),
        ({"metric": metrics.zero_one_loss}, "higher must be better"),
        ({"metric": lambda actual: 1}, "fails on the actual and the predicted"),
    ],
)
def test_own_code_that_cannot_work_is_refused(train, options, message):
    with pytest.raises(InputError, match=message):
        train(customers(), **options)


def profit(actual, predicted):
    return float(np.mean((predicted == "yes") * np.where(actual == "yes", 9, -1)))


def test_a_metric_of_labels_ranks_the_models_and_sets_the_threshold(train):
    result = train(customers(3_000), metric=profit, models="logistic_regression,decision_tree")
    rows, figure = result.predictions.query("part == 'test'"), result.summary["test"]["profit"]
    assert (
        figure["low"] < figure["value"] == pytest.approx(profit(rows["actual"], rows["prediction"]))
    )
    assert (result.summary["metric"], result.summary["winner"]) == ("profit", QUICK)
    assert result.summary["threshold"] == pytest.approx(0.1, abs=0.06)
    assert "profit" in result.verdict
    assert bakeoff.score(result.out, customers(seed=4)).attrs["performance"]["metric"] == "profit"


@pytest.mark.parametrize(
    "metric",
    [
        metrics.roc_auc_score,
        "sklearn.metrics.roc_auc_score",
        lambda a, p: metrics.roc_auc_score(a, p),
    ],
)
def test_a_metric_of_scores_gets_the_positive_classs_probability(train, metric):
    summary = train(customers(), metric=metric, positive="no").summary
    own, ours = summary["test"][summary["metric"]], summary["test"]["roc_auc"]
    assert own["value"] == pytest.approx(ours["value"])
    assert own["low"] == pytest.approx(ours["low"], abs=0.03)


def test_a_metric_of_amounts(train):
    def within_ten(actual, predicted):
        return np.mean(np.abs(actual - predicted) < 10)

    table = customers().assign(age=lambda t: t["age"] + t["balance"] / 50)
    result = train(table, "age", models="linear_regression", metric=within_ten)
    rows = result.predictions.query("part == 'test'")
    assert result.summary["test"]["within_ten"]["value"] == within_ten(
        rows["actual"], rows["prediction"]
    )
    assert result.status == "ship"


def test_a_name_stands_for_the_id_in_every_command(train, tmp_path):
    table, out = customers(1_500), tmp_path / "runs"
    first = train(table, out=out, name="no region", drop="region")
    second = train(table, out=out, name="2")
    invoke("promote", out, "no region")
    listed = json.loads(invoke("runs", out, "--json"))
    assert [(run["name"], run["live"]) for run in listed["runs"]] == [
        ("no region", True),
        ("2", False),
    ]
    assert bakeoff.score(out, customers(seed=3), run="2").attrs["run"] == second.summary["run"]
    found = json.loads(invoke("compare", out, "no region", "2", "--json"))
    aucs = [each.summary["test"]["roc_auc"]["value"] for each in (first, second)]
    assert (found["metric"], found["rows"]) == ("roc_auc", 300)
    assert 0 < found["lead"]["low"] < found["lead"]["value"] == pytest.approx(aucs[1] - aucs[0])
    assert (found["folds"]["rows"], found["folds"]["lead"]["low"] > 0) == (1_200, True)
    assert found["changed"] == {
        "columns.drop": [["region"], []],
        "features": {"added": ["region"], "removed": []},
    }
    assert "clearly better" in invoke("compare", out, "no region", "2")
    assert 'Did you mean "no region"' in invoke("compare", out, "no regio n", "2", code=2)


def test_runs_on_changed_tables_are_compared_on_the_rows_that_both_held_out(train, tmp_path):
    table = customers(2_000).assign(code=np.random.default_rng(0).random(2_000))
    changed = table.assign(balance=np.log(table["balance"].clip(1)), more=table["age"] ** 2)
    changed = changed.iloc[:1_900].sample(frac=1, random_state=0)
    first = train(saved(table, tmp_path / "t.csv"), metric="log_loss")
    second = train(changed, metric="log_loss", drop="region")
    earlier, later = (each.predictions.query("part == 'test'") for each in (first, second))
    both = earlier.index.intersection(later.index)
    losses = [
        metrics.log_loss(p["actual"][both], p["probability_yes"][both]) for p in (earlier, later)
    ]
    found = bakeoff.compare(first, second)
    assert (found["rows"], found["lead"]["value"]) == (
        len(both),
        pytest.approx(losses[0] - losses[1]),
    )
    with pytest.raises(InputError, match="share too few rows"):
        bakeoff.compare(first, train(customers(2_000, seed=9)))


def test_many_attempts_on_the_same_rows_are_counted_and_told(train, tmp_path):
    def attempt(table, strength):
        models = [{"model": QUICK, "params": {"C": strength}}]
        return train(
            table, out=tmp_path / "runs", models=models, metric="log_loss", promote="never"
        )

    counts = [attempt(customers(), each).summary["attempts"] for each in (1, 1, 0.1, 0.01, 0.03)]
    last = attempt(customers().assign(more=np.arange(600) % 5), 3)
    assert (counts, "tested 5 attempts" in last.verdict, last.status) == (
        [1, 1, 2, 3, 4],
        True,
        "ship",
    )
    assert attempt(customers(seed=1), 1).summary["attempts"] == 1


def test_runs_that_answer_different_questions_are_not_to_be_chosen_between(train):
    plain, mixed = train(customers()), train(customers(), related="mixed")
    assert "different questions" in bakeoff.compare(plain, mixed)["verdict"]
    assert "Choose by the folds" in bakeoff.compare(plain, plain)["verdict"]


def test_snapshots_with_other_outcomes_are_not_compared(train):
    january, february = (
        customers(seed=s).assign(shop=np.arange(600) % 7, code=np.arange(600) % 11) for s in (0, 1)
    )
    with pytest.raises(InputError, match="another outcome"):
        bakeoff.compare(train(january), train(february))


def test_a_row_that_ones_own_model_cannot_take_gets_a_message(train):
    result = train(customers(), models=[pipeline(kinds="str")])
    with pytest.raises(InputError, match="cannot take these rows"):
        result.model.predict_proba(customers(20).assign(age=None))
