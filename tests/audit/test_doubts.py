"""The interval holds the truth, or the verdict asks about the right cause, and only then."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from kit import Prepared, customers, fit, saved
from scipy.special import expit
from sklearn.metrics import roc_auc_score

import bakeoff
from bakeoff.audit.kin import find_kin
from bakeoff.findings import QUESTIONS
from bakeoff.table.values.columns import Notation

COLUMNS = list("abcde")


def plain(rows, seed=0, weights=(0.4,) * 5, bias=-0.8):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.normal(size=(rows, 5)).round(3), columns=COLUMNS)
    return table.assign(renewed=1 * (random.random(rows) < expit(bias + table @ np.array(weights))))


def noise(table, seed=9):
    return np.random.default_rng(seed).normal(size=len(table))


def visits(cases, each, seed=0):
    table = plain(cases, seed).loc[np.repeat(range(cases), each)].sample(frac=1, random_state=0)
    return table.assign(cost=noise(table).round(2))


def questions(table, **options):
    return [f for f in Prepared(table, **options).findings if f.check in QUESTIONS]


TABLE = plain(2_500)
YES = TABLE["renewed"] == 1


@settings(max_examples=15)
@given(st.integers(0, 99), st.integers(2, 20), st.sampled_from([0, 0.003]), st.integers(1, 6))
def test_relatives_are_found_and_strangers_are_left_alone(seed, each, jitter, changing):
    table = visits(1_200 // each, each, seed).drop(columns="renewed")
    table = table.assign(
        **{name: table[name] + jitter * noise(table, ord(name) * 7) for name in COLUMNS}
    )
    table = table.assign(**{f"x{at}": noise(table, 100 + at) for at in range(changing)})
    units = pd.Series(find_kin(table, Notation()).units, table.index)
    assert (units.groupby(level=0).nunique() == 1).mean() > 0.9
    assert units.nunique() > 0.9 * table.index.nunique()
    strangers = find_kin(plain(1_200, seed).assign(twice=lambda t: 2 * t["a"]), Notation())
    assert strangers is None or strangers.faint


def test_related_rows_stay_together_so_that_the_claim_holds():
    table, fresh = visits(400, 6), visits(4_000, 1, seed=1)
    run = fit(table, models="lightgbm", recipe={"folds": {"splits": 3}})
    truth = roc_auc_score(fresh["renewed"], run.model.predict_proba(fresh)[:, 1])
    claim = run.summary["test"]["roc_auc"]
    assert claim["low"] < truth < claim["high"] < 0.85
    assert run.leaderboard["mean"].max() < 0.8
    assert "Related rows were kept together" in run.verdict
    assert fit(table, models="lightgbm", related="mixed").summary["test"]["roc_auc"]["value"] > 0.95


@pytest.mark.parametrize("stated", ["split", "folds", "test"])
def test_a_stated_split_of_related_rows_is_questioned_until_answered(stated):
    table = visits(400, 4)
    options = {"recipe": {stated: {"seed": 1}}}
    if stated == "test":
        table, options = table.iloc[:1_400], {"test": table.iloc[1_400:]}
    asked = fit(table, **options)
    assert asked.status != "ship"
    assert "--related together" in asked.verdict
    for answer in ("together", "mixed"):
        assert "--related together" not in fit(table, related=answer, **options).verdict
    found = Prepared(table, related="together", **options)
    assert found.features.merge(found.test_features, on=COLUMNS).empty


def test_snapshots_that_drift_apart_flatter_no_verdict_and_make_no_id():
    cases, months, random = plain(100), 36, np.random.default_rng(0)
    walks = cases[COLUMNS].to_numpy() + random.normal(0, 0.06, (months, 100, 5)).cumsum(axis=0)
    table = pd.DataFrame(walks.reshape(-1, 5), columns=COLUMNS).assign(
        a=lambda t: (600 + 60 * t["a"]).astype(int), renewed=np.tile(cases["renewed"], months)
    )
    run = fit(table, models="lightgbm", recipe={"folds": {"splits": 2}})
    assert run.features == COLUMNS
    assert run.summary["test"]["roc_auc"]["low"] < 0.7 or "--related together" in run.verdict


def test_the_question_names_the_column_to_group_by():
    table = visits(400, 4).rename_axis("who").reset_index().astype({"who": str})
    (asked,) = questions(table.assign(who="K" + table["who"]), recipe={"split": {"seed": 1}})
    assert "--group who" in asked.message


@pytest.mark.parametrize("options", [{}, {"drop": "ward"}])
def test_a_few_large_groups_are_questioned_if_they_matter(options):
    ward = np.arange(len(TABLE)) % 30
    own = np.random.default_rng(5).normal(size=(30, 6))[ward]
    table = TABLE.assign(ward=[f"W{at}" for at in ward])
    assert questions(table, **options) == []
    table[COLUMNS] += 2 * own[:, :5]
    table["renewed"] = 1 * (2 * own[:, 5] + noise(table) > 0)
    (asked,) = questions(table, **options)
    assert "--group ward" in asked.message
    assert (
        questions(table, group="ward", **options) == questions(table, mix="ward", **options) == []
    )


def test_copied_and_interpolated_rows_are_questioned():
    table = plain(2_500, bias=-2.8)
    real = table[table["renewed"] == 1]
    copied = pd.concat([table, real, real])
    assert "--prevalence" in fit(copied).verdict
    assert fit(copied, prevalence=0.08).status == "ship"
    points = real[COLUMNS].to_numpy()
    near = np.square(points[:, None] - points).sum(axis=2).argsort(axis=1)
    between = [
        points + share * (points[near[:, at]] - points) for at, share in ((1, 0.3), (2, 0.6))
    ]
    made = pd.DataFrame(np.vstack(between).round(3), columns=COLUMNS).assign(renewed=1)
    assert "oversampled" in fit(pd.concat([table, made]), prevalence=0.08).verdict
    assert questions(pd.concat([table, made]), real_rows=True) == []


SOME, HALF = YES & (TABLE.index % 3 == 0), TABLE.index % 2 == 0
DUE = (200 * np.exp(noise(TABLE) / 2)).round(2)
DAY = pd.Timestamp("2024") + pd.to_timedelta((noise(TABLE) * 90).round(), "D")


@pytest.mark.parametrize(
    "leaks",
    [
        {"why": np.where(SOME, "moved", "")},
        {"stage": np.where(SOME, "gone", np.where(HALF, "new", "old"))},
        {"thanks": np.where(~YES & HALF, DUE, 0)},
        {"score": np.where(SOME, -1, DUE)},
        {"limit": np.where(SOME, -DUE, DUE)},
        {"why": np.where(YES & HALF, "moved", ""), "fee": np.where(YES & ~HALF, DUE, 0)},
        {"due": DUE, "got": np.where(SOME, 0.9 * DUE, DUE)},
        {"sent": DAY, "seen": DAY + pd.to_timedelta(TABLE.index % 7 + 9 * YES.to_numpy(), "D")},
    ],
    ids=lambda leaks: " ".join(leaks),
)
def test_a_leak_in_some_rows_or_between_columns_is_named_whole(leaks):
    (asked,) = questions(TABLE.assign(**leaks))
    assert (asked.check, set(asked.columns)) == ("leak", set(leaks))
    assert all(f"--{how} {name}" in asked.message for how in ("keep", "drop") for name in leaks)
    assert questions(TABLE.assign(**leaks), keep=list(leaks), mix=list(leaks)) == []


def test_keeping_one_column_leaves_the_question_about_the_next():
    table = TABLE.assign(first=3 * YES + noise(TABLE, 1), second=2 * YES + noise(TABLE, 2))
    assert [asked.columns for asked in questions(table, keep="first")] == [["second"]]


@pytest.mark.parametrize("weight", [1.5, 2.5, 3.5])
def test_a_strong_honest_column_is_no_leak(weight):
    assert questions(plain(3_000, weights=(weight, 0.4, 0.4, 0.4, 0.4))) == []


def test_the_text_in_a_table_of_texts_is_no_leak():
    words = np.random.default_rng(0).choice(["we", "met", "on", "the", "day", "of"], (2_500, 7))
    notes = [" ".join([*w, "glad" if y else "sad"]) for w, y in zip(words, YES, strict=True)]
    found = Prepared(TABLE[["a", "renewed"]].assign(note=notes))
    assert "note" in found.kinds
    assert not found.found("leak")


@pytest.mark.parametrize(
    ("name", "form"),
    [
        ("at", lambda t: pd.Timestamp("2023") + pd.to_timedelta(t * 700, "D")),
        ("x", lambda t: (1.7e9 + t * 5e7).astype(int)),
        ("week", lambda t: (t * 50).astype(int)),
        ("line", lambda t: np.arange(len(t))),
    ],
)
def test_time_in_any_form_is_questioned_if_it_matters(name, form):
    time = np.linspace(0, 1, len(TABLE))
    table = TABLE.assign(**{name: form(time)})
    assert questions(table) == []
    odds = 2 * (np.cos(2.5 * time) * table["a"] + np.sin(2.5 * time) * table["b"])
    table["renewed"] = 1 * (odds + noise(table) > 0)
    (asked,) = questions(table)
    assert f"--time {name}" in asked.message
    assert questions(table, time=name) == questions(table, mix=name) == []


def test_the_held_out_rows_do_not_depend_on_the_features():
    table = pd.DataFrame(np.random.default_rng(0).integers(4, size=(2_000, 7))).add_prefix("q")
    table = pd.concat([table, table.head(500)], ignore_index=True).assign(renewed=YES)
    whole = set(Prepared(table).test["row"])
    assert set(Prepared(table, drop="q6").test["row"]) == whole
    assert len(set(Prepared(table.drop(columns="q6")).test["row"]) & whole) > 0.7 * len(whole)


def test_no_doubt_reads_a_held_out_label():
    table, test = visits(300, 4).assign(why=""), plain(400, 1).assign(cost=0.5, why="")
    told = test.assign(why=np.where(test["renewed"], "moved", ""))
    flipped = told.assign(renewed=1 - told["renewed"])
    assert Prepared(table, test=told).findings == Prepared(table, test=flipped).findings


def test_a_result_has_its_own_predictions_under_the_frames_index(train, tmp_path):
    table = customers(400).assign(ref=[f"R{at}" for at in range(400)])
    table = table.set_axis([f"row {at}" for at in range(400)])
    table.loc["row 7", "renewed"] = None
    result = train(table)
    found = result.predictions
    assert list(found.index) == list(table.index.drop("row 7"))
    assert list(found["actual"]) == list(table["renewed"].dropna())
    held_out = found.query("part == 'test'").drop(columns=["part", "actual"])
    pd.testing.assert_frame_equal(held_out, bakeoff.score(result.out, table.loc[held_out.index]))
    trained = found.query("part == 'train'")
    assert roc_auc_score(trained["actual"], trained["probability_yes"]) > 0.75
    from_file = train(saved(table, tmp_path / "t.csv")).predictions
    assert list(from_file.index) == [at for at in range(400) if at != 7]
