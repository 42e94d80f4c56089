"""Later rows differ from earlier ones in a known way, so each aim is known to hold or fail."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from kit import customers, fit, invoke

from bakeoff.decision.status import decide_status, new_questions
from bakeoff.findings import CHECKS, Finding

TABLE, LATER = customers(2_000), customers(1_500, seed=1)
# Six of seven renewals do not happen after all.
FEWER = LATER.assign(renewed=LATER["renewed"].where(LATER.index % 7 == 0, "no"))
POORER, RICHER = (LATER.assign(balance=LATER["balance"] + by) for by in (-4_000, 2_000))


@pytest.mark.parametrize(
    ("later", "options", "status", "said"),
    [
        (LATER, {"gain": "tp=3,fp=-3"}, "ship", "Ship "),
        (LATER, {"min_precision": 0.75}, "ship", "Ship "),
        (LATER, {"min_recall": 0.8}, "ship", "Ship "),
        (LATER, {"capacity": 0.2}, "ship", "Ship "),
        (LATER, {"capacity": 0.9, "gain": "tp=1,fp=-3"}, "ship", "Ship "),
        (LATER, {"capacity": 0.1, "gain": "tp=50,fp=-1"}, "ship", "Ship "),
        (FEWER, {"gain": "tp=3,fp=-3"}, "do_not_ship", "Act on no one"),
        (POORER, {"gain": "tp=12,fp=-3"}, "do_not_ship", "Act on everyone"),
        (
            LATER,
            {"gain": "tp=400,fp=-1"},
            "settle_first",
            "not gain clearly more than acting on ev",
        ),
        (FEWER, {"min_precision": 0.75}, "do_not_ship", "no threshold gives more than"),
        (RICHER, {"min_precision": 0.75}, "do_not_ship", "75% can be had only up to a recall of"),
        (LATER.head(60), {"min_precision": 0.93}, "settle_first", "Too few rows are flagged"),
        (POORER, {"min_recall": 0.8}, "do_not_ship", "where 80% was asked"),
        (RICHER, {"capacity": 0.2}, "do_not_ship", "where 20% is the capacity"),
        (customers(500, 2, signal=0), {}, "do_not_ship", "nothing was learned"),
        (None, {"recipe": {"split": {"test_size": 0}}}, "untested", "was not tested"),
    ],
)
def test_every_reader_has_the_status_that_the_held_out_rows_show(
    train, later, options, status, said
):
    result = train(TABLE, test=later, **options)
    assert (result.summary["status"], result.status) == (status, status), result.verdict
    assert said in result.verdict
    page = result.report.read_text(encoding="utf-8")
    assert result.verdict.startswith("Ship ") == ('headline">Ship ' in page) == (status == "ship")
    assert json.loads(invoke("runs", result.out, "--json"))["runs"][0]["status"] == status


@pytest.mark.parametrize(
    ("stays", "gap", "status"), [(0.97, 0, "do_not_ship"), (0.97, 150, "ship"), (0, 0, "ship")]
)
def test_a_model_must_beat_repeating_a_label_that_persists(stays, gap, status):
    random, rows = np.random.default_rng(0), 4_000
    fresh = np.where(random.random(rows) < stays, np.nan, random.random(rows) < 0.5)
    wet = pd.Series(fresh).ffill().bfill().astype(int)
    table = pd.DataFrame(random.normal(size=(rows, 4)) + 0.6 * wet.to_numpy()[:, None])
    table = table.add_prefix("gauge").assign(day=np.arange(rows), wet=wet)
    result = fit(table, "wet", recipe={"split": {"time": "day", "gap": gap}})
    assert result.status == status, result.verdict
    assert ("clearly worse than repeating" in result.verdict) == (status == "do_not_ship")


def test_a_panels_series_are_found_without_being_named():
    random = np.random.default_rng(0)
    shut = np.logical_xor.accumulate(random.random((30, 60)) < 0.04, axis=0) ^ (np.arange(60) < 30)
    table = pd.DataFrame(random.normal(size=(1_800, 4)) + 0.6 * shut.reshape(-1, 1)).add_prefix("x")
    table = table.assign(month=np.arange(1_800) // 60, shop=np.arange(1_800) % 60, y=shut.ravel())
    summary = fit(table, "y", time="month", drop="shop").summary
    repeated = summary["baselines"]["same_as_last_period"]["test"]["accuracy"]["value"]
    assert repeated == pytest.approx((shut[24:] == shut[23:-1]).mean())
    assert summary["status"] == "do_not_ship"


FINDINGS = st.lists(
    st.builds(Finding, st.sampled_from(list(CHECKS)), st.lists(st.sampled_from("abc")), st.just(""))
)


@given(FINDINGS, FINDINGS)
def test_more_findings_never_clear_a_run_and_a_run_asks_nothing_new_of_itself(some, more):
    order = ["ship", "settle_first", "do_not_ship"]
    before, after = (
        decide_status(f, tested=True, beats_baseline=True) for f in (some, some + more)
    )
    assert order.index(after) >= order.index(before)
    assert new_questions(some, some + more) == []
    if before == "settle_first":
        assert new_questions(some, [])
