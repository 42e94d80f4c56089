"""Late labels meet the predictions that were issued."""

import json
import re
import shutil

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from kit import QUICK, customers, invoke, saved
from sklearn import metrics

import bakeoff
from bakeoff import InputError


def night(first, rows=400, seed=1, signal=1.0):
    return customers(rows, seed, signal).assign(
        customer=[f"N{n:05}" for n in range(first, first + rows)]
    )


def labels(table):
    return table[["customer", "renewed"]]


@pytest.fixture
def out(trained, tmp_path):
    return shutil.copytree(
        trained.out, tmp_path / "runs", ignore=shutil.ignore_patterns("10_scoring")
    )


def score(out, table, **options):
    return bakeoff.score(out, table.drop(columns="renewed"), **options)


def test_the_figures_are_those_of_the_issued_file_also_after_retraining_and_pruning(
    out, trained, tmp_path
):
    table = night(0, 1_000)
    invoke(
        "score",
        out,
        saved(table.drop(columns="renewed"), tmp_path / "monday.csv"),
        "--out",
        "p.csv",
    )
    bakeoff.run(table, "renewed", out=out, models="extra_trees", promote="always")
    invoke("prune", out, "--keep", 1)
    late = saved(labels(table).sample(frac=1, random_state=0), tmp_path / "late.csv")
    (found,) = json.loads(invoke("outcomes", out, late, "--json"))["batches"]
    issued, yes = pd.read_csv("p.csv"), table["renewed"] == "yes"
    flagged = issued["prediction"] == "yes"
    expected = {
        "roc_auc": metrics.roc_auc_score(yes, issued["probability_yes"]),
        "precision": metrics.precision_score(yes, flagged),
        "gain": np.mean(flagged * np.where(yes, 5, -2)),
        "calibration": issued["probability_yes"].mean() - yes.mean(),
    }
    assert {name: found["realised"][name]["value"] for name in expected} == pytest.approx(expected)
    assert (found["run"], found["promised"]) == (trained.summary["run"], trained.summary["test"])
    assert (found["rows"], found["labelled"], found["worse"]) == (1_000, 1_000, False)


def test_a_decay_raises_the_alarm_and_the_history_shows_it(out):
    nights = [night(0), night(400, seed=2, signal=0.1)]
    for table in nights:
        score(out, table.assign(region="<b>west</b>") if table is nights[0] else table, force=True)
    found = bakeoff.outcomes(out, labels(nights[1]))
    assert [batch["worse"] for batch in found["batches"]] == [None, True]
    invoke("promote", out, found["batches"][0]["run"])
    page = (out / "history.html").read_text()
    assert all(
        words in page for words in ("did clearly worse", "no run was live yet", "by hand", "<svg")
    )
    assert "&lt;b&gt;west" in page and "<b>west" not in page
    assert not re.search(r"N00\d{3}|https?:", page)


@settings(max_examples=4)
@given(st.permutations(range(3)))
def test_labels_may_come_in_parts_in_any_order(trained, tmp_path_factory, order):
    out = shutil.copytree(
        trained.out, tmp_path_factory.mktemp("x") / "r", ignore=shutil.ignore_patterns("10_*")
    )
    table = night(0, 300)
    said = score(out, table)["probability_yes"]
    for at in (*order, order[0]):
        (found,) = bakeoff.outcomes(out, labels(table).iloc[at::3])["batches"]
    assert found["labelled"] == 300
    assert found["realised"]["roc_auc"]["value"] == pytest.approx(
        metrics.roc_auc_score(table["renewed"], said)
    )


def test_it_says_how_many_labels_did_not_match(out):
    table = night(0)
    score(out, table)
    late = pd.concat([labels(table), labels(night(900, 7))], ignore_index=True)
    late.loc[:2, "renewed"] = None
    counts = bakeoff.outcomes(out, late)["labels"]
    assert [counts[key] for key in ("rows", "matched", "unmatched", "empty")] == [407, 397, 7, 3]
    flipped = labels(table).tail(2).replace({"yes": "no", "no": "yes"})
    assert bakeoff.outcomes(out, flipped)["labels"]["corrected"] == 2


def test_an_id_that_was_scored_on_many_nights(out):
    first, second = night(0), night(0, seed=2)
    for table, day in ((first, "2026-01-01"), (second, "2026-02-01")):
        score(out, table)
        facts = sorted(out.glob("10_scoring/issued/*/batch.json"))[-1]
        facts.write_text(
            json.dumps(json.loads(facts.read_text()) | {"scored": f"{day}T02:30:00+00:00"})
        )
    both = pd.concat(
        [labels(first).assign(on="2026-01-20"), labels(second).assign(on="2026-02-01")]
    )
    with pytest.raises(InputError, match=r"different labels.*date= or batch="):
        bakeoff.outcomes(out, both)
    assert not list(out.glob("10_scoring/issued/*/labels.parquet"))
    found = bakeoff.outcomes(out, both, date="on")
    assert [(b["labelled"], b["worse"]) for b in found["batches"]] == [(400, False)] * 2
    with pytest.raises(InputError, match="already has another label"):
        bakeoff.outcomes(out, labels(first))
    assert (
        bakeoff.outcomes(out, labels(first), batch=found["batches"][0]["batch"])["labels"][
            "corrected"
        ]
        == 0
    )


def test_one_label_goes_to_every_night_of_its_id(out):
    for _ in range(2):
        score(out, night(0))
    found = bakeoff.outcomes(out, labels(night(0)))
    assert found["labels"]["in_several_batches"] == 400 and "every batch" in found["verdict"]
    assert [batch["labelled"] for batch in found["batches"]] == [400, 400]


def test_a_join_that_cannot_be_made_names_the_fix(out, train):
    table = night(0)
    with pytest.raises(InputError, match="Score one first"):
        bakeoff.outcomes(out, labels(table))
    score(out, table)
    for late, message in (
        (table.drop(columns="customer"), 'Add "customer"'),
        (labels(table).replace({"yes": "maybe"}), '"maybe", where the model knows'),
        (labels(table).drop(columns="renewed").assign(x=1), 'no column "renewed"'),
    ):
        with pytest.raises(InputError, match=message):
            bakeoff.outcomes(out, late)
    score(out, table.assign(customer="N00001"))
    with pytest.raises(InputError, match="several rows have"):
        bakeoff.outcomes(out, labels(table))
    without = train(customers()).out
    score(without, customers(seed=1))
    assert "train again with --id" in invoke(
        "outcomes", without, saved(labels(table), "late.csv"), code=2
    )


@pytest.mark.parametrize("ids", [True, False])
@pytest.mark.parametrize("refit", [True, False])
def test_a_model_is_not_judged_on_its_own_table(train, ids, refit):
    old, new = (
        each if ids else each.drop(columns="customer")
        for each in (night(0, 1_000), night(1_000, seed=2))
    )
    out = train(old, refit=refit, models="extra_trees").out
    report = bakeoff.score(out, saved(old, "old.csv")).attrs
    assert report["performance"] is None
    assert any("was trained on" in finding["message"] for finding in report["findings"])
    alone, grown = (
        bakeoff.score(out, t).attrs["performance"] for t in (new, pd.concat([old, new]))
    )
    assert (grown["rows"], grown["real"]["roc_auc"]) == (400, alone["real"]["roc_auc"])
    if ids:
        found = bakeoff.outcomes(out, labels(pd.concat([old, new])))["batches"]
        assert [(b["trained_on"], bool(b["realised"])) for b in found] == [
            (1_000, False),
            (0, True),
            (1_000, True),
        ]


def test_new_rows_that_equal_training_rows_by_chance_are_judged(train):
    coarse = [customers(2_000, seed)[["region", "visits", "renewed"]] for seed in (0, 1)]
    assert bakeoff.score(train(coarse[0]).out, coarse[1]).attrs["performance"]["rows"] == 2_000


def test_amounts_get_their_error_and_coverage(train):
    old, new = (
        each.assign(spend=lambda t: t["age"] * 20 + t["balance"] / 9 + t["visits"] ** 2)
        for each in (night(0, 900), night(900, seed=2))
    )
    out = train(
        old, "spend", models="linear_regression", drop="visits", keep=["age", "balance"]
    ).out
    said = bakeoff.score(out, new.drop(columns="spend"))
    late = new[["customer"]].assign(spend=new["spend"].map("${:,.4f}".format))
    (found,) = bakeoff.outcomes(out, late)["batches"]
    held = new["spend"].between(said["prediction_low"], said["prediction_high"]).mean()
    assert found["realised"]["coverage"]["value"] == pytest.approx(held)
    assert found["realised"]["rmse"]["value"] == pytest.approx(
        metrics.root_mean_squared_error(new["spend"], said["prediction"]), 1e-4
    )


def test_a_gain_from_an_amount_that_comes_with_the_label(train):
    def gifts(table):
        return table.assign(
            gift=np.where(
                table["renewed"] == "yes", table["age"] / 5 + np.arange(len(table)) % 7, 0
            )
        )

    goal = {"gain": {"tp": {"column": "gift", "plus": -3}, "fp": -3}}
    out, new = train(gifts(night(0, 900)), recipe={"goal": goal}).out, gifts(night(900, seed=2))
    acted = score(out, new.drop(columns="gift"))["prediction"] == "yes"
    assert "gain" not in bakeoff.outcomes(out, labels(new))["batches"][0]["realised"]
    (found,) = bakeoff.outcomes(out, new[["customer", "renewed", "gift"]])["batches"]
    assert found["realised"]["gain"]["value"] == pytest.approx(np.mean(acted * (new["gift"] - 3)))


def test_a_top_list_is_judged_on_its_rows_and_raises_no_alarm(out):
    top = score(out, night(0), top=60)
    (found,) = bakeoff.outcomes(out, labels(night(0)))["batches"]
    precision = (night(0).loc[top.index, "renewed"] == "yes").mean()
    assert (found["rows"], found["worse"]) == (60, None)
    assert found["realised"]["precision"]["value"] == pytest.approx(precision)


def test_pruning_spares_batches_that_wait_and_every_figure(out):
    nights = [night(0), night(400, seed=2)]
    for table in nights:
        score(out, table)
    bakeoff.outcomes(out, labels(pd.concat([nights[0], nights[1].head(399)])))
    bakeoff.run(night(0, 600), "renewed", out=out, models=QUICK, promote="always")
    invoke("prune", out, "--keep", 1)
    assert len(list(out.glob("10_scoring/issued/*/issued.parquet"))) == 1
    assert [b["labelled"] for b in bakeoff.outcomes(out, labels(nights[1]))["batches"]] == [
        400,
        400,
    ]
    score(out, night(800))
    invoke("prune", out, "--keep", 1, "--wait", 0)
    assert not list(out.glob("10_scoring/issued/*/*.parquet"))


def test_the_record_is_as_private_as_the_batch_and_a_refused_batch_leaves_none(out, tmp_path):
    path = saved(night(0).drop(columns="renewed"), tmp_path / "b.csv")
    path.chmod(0o600)
    invoke("score", out, path, "--out", "p.csv")
    invoke("score", out, path, "--out", "p.csv", "--no-record")
    invoke("score", out, saved(night(0).assign(balance=0), "z.csv"), "--out", "p.csv", code=3)
    bakeoff.outcomes(out, labels(night(0)))
    (home,) = out.glob("10_scoring/issued/*")
    assert [p.stat().st_mode & 0o077 for p in (out / "history.html", home, *home.iterdir())] == [
        0
    ] * 6


def test_a_row_of_no_weight_does_not_silence_the_alarm(train):
    old, new = (
        t.assign(w=np.arange(len(t)) % 4) for t in (night(0, 2_000), night(2_000, seed=2, signal=0))
    )
    out = train(old, weight="w").out
    score(out, new.drop(columns="w"))
    assert bakeoff.outcomes(out, labels(new))["batches"][0]["worse"] is None
    assert bakeoff.outcomes(out, new[["customer", "renewed", "w"]])["batches"][0]["worse"]


def test_ids_that_are_written_otherwise_get_an_example(out):
    score(out, night(0))
    late = labels(night(0)).assign(customer=range(400))
    assert 'such as "N00000"' in bakeoff.outcomes(out, late)["verdict"]


def test_a_label_that_had_come_already_does_not_judge_a_later_night(out):
    for table in (night(0), night(0, seed=2)):
        score(out, table)
        found = bakeoff.outcomes(out, labels(night(0)))
    assert [(b["labelled"], b["worse"]) for b in found["batches"]] == [(400, False), (0, None)]


def test_a_panels_labels_may_write_their_time_in_another_form(train):
    def month(day, seed):
        return night(0, 200, seed).assign(month=day)

    old = pd.concat([month(f"2025-0{at}-01", at) for at in range(1, 7)], ignore_index=True)
    out, new = (
        train(old, time="month", id="customer").out,
        pd.concat([month("2025-07-01", 7), month("2025-08-01", 8)]),
    )
    score(out, new)
    late = month("01.08.2025", 8)[["customer", "month", "renewed"]]
    (found,) = bakeoff.outcomes(out, late, dates="day_first")["batches"]
    assert (found["labelled"], found["realised"]["roc_auc"]["value"] > 0.75) == (200, True)
