import itertools
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from kit import QUICK, ROOT, customers, invoke, saved

import bakeoff
from bakeoff.report import page

WEAK = [{"model": "decision_tree", "params": {"max_depth": 2}}]
STUMP = [{"model": "decision_tree", "params": {"max_depth": 1}}]
FOREST = [{"model": "extra_trees", "params": {"n_estimators": 25}}]
GROWN = customers(2_400)
FIRST, ADDED = GROWN.head(2_000), GROWN.index >= 2_000
OTHER = {"yes": "no", "no": "yes"}


def told(table, by=3.2, seed=5):
    """A column that is known only afterwards."""
    noise = np.random.default_rng(seed).normal(size=len(table))
    return (noise + by * (table["renewed"] == "yes")).round(2)


@pytest.fixture
def live_on(train, tmp_path_factory, tmp_path):
    """A folder of one's own with a run on this table, which is trained only once."""

    def copy(name, table):
        first = tmp_path_factory.getbasetemp() / f"live-{name}"
        if not first.exists():
            train(table, out=first)
        return bakeoff.load(shutil.copytree(first, tmp_path / name))

    return copy


def fate(train, live, table, **options):
    summary = train(table, out=live.out, **options).summary
    promotion = summary["promotion"]
    expected = (summary if promotion["promoted"] else live.summary)["run"]
    assert bakeoff.load(live.out).summary["run"] == promotion["live"] == expected
    return promotion["promoted"], promotion["reason"]


def relabelled(rows, labels):
    return GROWN.assign(renewed=GROWN["renewed"].mask(rows, labels))


LEAK = np.random.default_rng(0).gamma(4, 50, len(GROWN)).round(2)
BROKEN = {
    "shuffled": (relabelled(GROWN.index >= 0, np.roll(GROWN["renewed"], 1)), "Do not ship"),
    "flipped": (GROWN.replace({"renewed": OTHER}), "collapses"),
    "flipped tonight": (relabelled(ADDED, GROWN["renewed"].map(OTHER)), "400 new rows"),
    "renamed and flipped": (
        GROWN.replace({"renewed": {"no": "true", "yes": "false"}}),
        "collapses",
    ),
    "old rows flipped": (
        relabelled(GROWN.index < 400, GROWN["renewed"].map(OTHER)),
        "another label",
    ),
    "all yes tonight": (relabelled(ADDED, "yes"), 'all have the label "yes"'),
    "renewals lost": (GROWN[(GROWN["renewed"] == "no") | (GROWN.index % 5 == 0)], "has gone from"),
    "swapped": (
        GROWN.assign(age=GROWN["visits"] * 4 + 40, visits=(GROWN["age"] - 20) // 6),
        "shifted",
    ),
    "columns lost": (GROWN[["balance", "renewed"]], "lost most"),
    "mostly shuffled": (
        relabelled(GROWN.index % 3 > 0, np.roll(GROWN["renewed"], 1)),
        "the live model",
    ),
    "recoded": (GROWN.replace({"renewed": {"no": "yes", "yes": "twice"}}), "collapses"),
    "a stray class": (relabelled(GROWN.index % 50 == 0, "pending"), "decides between two"),
    "zeroed": (GROWN.assign(age=0), '"age" is 0'),
    "emptied tonight": (GROWN.assign(age=GROWN["age"].mask(ADDED)), '"age" is empty'),
    "in cents": (GROWN.assign(balance=GROWN["balance"] * 100), "times as large"),
    "overwritten": (
        GROWN.assign(region=GROWN["renewed"].map({"yes": "east", "no": "south"})),
        "aside",
    ),
    "cut short": (GROWN.head(350), "cut short"),
    "a leak": (GROWN.assign(refund=told(GROWN)), "new question"),
    "a leak of two": (GROWN.assign(due=LEAK, paid=LEAK - 30 * (GROWN["renewed"] == "no")), '"due"'),
    "a hidden leak": (
        GROWN.assign(due=LEAK, owed=30 * (GROWN["renewed"] == "no") - LEAK),
        "leaps",
    ),
}


def test_no_broken_night_goes_live_and_the_next_sound_one_does(train):
    live, policies = train(FIRST), itertools.cycle(["if-sound", "if-better"])
    for (name, (table, reason)), policy in zip(BROKEN.items(), policies, strict=False):
        promoted, said = fate(train, live, table, promote=policy)
        assert (promoted, reason in said) == (False, True), (name, said)
    assert fate(train, live, GROWN, promote="if-better")[0]


@pytest.mark.parametrize(
    ("table", "options", "promoted", "reason"),
    [
        (customers(2_000, seed=1), {}, True, "neither was trained on"),
        (customers(2_000, seed=1), {"models": WEAK}, False, "neither was trained on"),
        (customers(2_000, seed=1), {"models": WEAK, "drop": "visits"}, False, 'without "visits"'),
        (customers(2_000).head(500), {"seed": 4}, True, "too few"),
        (
            customers(2_000).head(500),
            {"seed": 4, "models": STUMP, "threshold": 0.5},
            False,
            "too few",
        ),
        (customers(2_000), {"recipe": {"split": {"test_size": 0}}}, False, "not tested"),
    ],
)
def test_if_better_keeps_a_clearly_worse_run_out(train, live_on, table, options, promoted, reason):
    found = fate(train, live_on("plain", customers(2_000)), table, promote="if-better", **options)
    assert (found[0], reason in found[1]) == (promoted, True), found


@pytest.mark.parametrize(
    ("mend", "options"),
    [
        (lambda table: table, {}),
        (lambda table: table, {"keep": "refund"}),
        (lambda table: table, {"drop": "refund"}),
        (lambda table: table.drop(columns="refund"), {}),
        (lambda table: table.assign(refund=np.nan), {}),
        (lambda table: table.assign(refund=told(table, by=0)), {}),
    ],
    ids=["lived with", "vouched for", "dropped", "removed", "emptied", "mended"],
)
def test_a_doubted_column_neither_freezes_the_model_nor_blocks_its_fix(
    train, live_on, mend, options
):
    leaky = GROWN.assign(refund=told(GROWN))
    live = live_on("leaky", leaky.head(2_000))
    assert live.status == "settle_first"
    promoted, reason = fate(train, live, mend(leaky), promote="if-better", **options)
    assert promoted, reason


@pytest.mark.parametrize("key", ["group", "id"])
def test_a_model_that_remembers_customers_is_not_judged_on_them(train, key):
    people = customers(1_500 if key == "id" else 300).assign(
        customer=lambda t: "C" + t.index.astype(str)
    )

    def seen_again(seed):
        rows = pd.concat([people] * (1 if key == "id" else 6), ignore_index=True)
        return rows.assign(balance=rows["balance"] + np.random.default_rng(seed).random(len(rows)))

    options = {"models": FOREST} | ({"group": "customer"} if key == "group" else {})
    live = train(seen_again(0), **options)
    promoted, reason = fate(train, live, seen_again(1), promote="if-better", seed=1, **options)
    assert promoted, reason


def test_a_flattered_run_does_not_block_the_table_without_its_copies(train):
    table = customers(700, signal=0.35)
    copies = pd.concat([table.assign(balance=table["balance"] + n / 100) for n in range(4)])
    live = train(copies, models=FOREST, recipe={"split": {"seed": 0}})
    assert live.summary["test"]["roc_auc"]["value"] > 0.95
    promoted, reason = fate(train, live, table)
    assert promoted, reason


def test_a_library_upgrade_lets_only_a_sound_run_through(train):
    live = train(FIRST, models="naive_bayes")
    path = next(live.out.glob("*/model/*/model/spec.json"))
    path.write_text(path.read_text().replace('"scikit-learn": "', '"scikit-learn": "0.'))
    assert not fate(train, live, BROKEN["shuffled"][0], promote="if-better")[0]
    assert fate(train, live, GROWN, promote="if-better", models=WEAK)[0]


def test_the_first_run_goes_live_and_scoring_says_that_it_was_not_cleared(train):
    live = train(customers(signal=0))
    with pytest.warns(UserWarning, match='not cleared to ship: its verdict is "Do not ship"'):
        bakeoff.score(live.out, customers(5).drop(columns="renewed"))
    assert fate(train, live, customers(signal=0, seed=1), promote="always")[0]


def test_never_leaves_a_folder_without_a_live_run_until_one_is_promoted(train):
    result = train(customers(), promote="never")
    assert json.loads(invoke("runs", result.out, "--json"))["live"] is None
    with pytest.raises(bakeoff.InputError, match="bakeoff promote"):
        bakeoff.load(result.out)
    invoke("promote", result.out, result.summary["run"])
    with pytest.raises(bakeoff.NotLiveError, match="never"):
        train(customers(), out=result.out, promote="never", require_live=True)
    assert bakeoff.load(result.out).summary == result.summary


def test_a_run_is_judged_against_the_run_that_is_live_when_it_ends(train, monkeypatch):
    strong = train(customers(2_000))
    train(customers(2_000), out=strong.out, models=WEAK)
    render = page.whole_page

    def roll_back_meanwhile(*arguments):
        invoke("promote", strong.out, strong.summary["run"])
        return render(*arguments)

    monkeypatch.setattr(page, "whole_page", roll_back_meanwhile)
    promoted, reason = fate(train, strong, customers(2_000, 1), models=WEAK, promote="if-better")
    assert (promoted, strong.summary["run"] in reason) == (False, True)


def test_the_cron_line_reports_a_run_that_did_not_go_live_and_still_scores(train, tmp_path):
    line = (ROOT / "scheduling/crontab").read_text().splitlines()[-1].split(maxsplit=5)[5]
    assert "%" not in line  # cron would end the command there
    live = train(FIRST, models=QUICK)
    saved(FIRST.head(30).drop(columns="renewed"), tmp_path / "batch.csv")
    names = {"TABLE": "t.csv", "TARGET": "renewed", "RUNS": str(live.out), "LOG": "night.log"}
    names |= {"BATCH": "batch.csv", "PREDICTIONS": "out.csv"}
    settings = {f"BAKEOFF_{name}": value for name, value in names.items()}
    settings["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"

    def night(table):
        saved(table.head(600), tmp_path / "t.csv")
        Path("out.csv").unlink(missing_ok=True)
        done = subprocess.run(["sh", "-c", line], env=settings, capture_output=True, text=True)
        assert len(pd.read_csv("out.csv")) == 30
        return done.returncode, done.stdout + done.stderr

    code, mail = night(BROKEN["flipped"][0])
    assert (code, "did not go live: the table looks broken" in mail) == (4, True), mail
    assert f"with run {live.summary['run']}" in mail
    assert night(GROWN) == (0, "")
