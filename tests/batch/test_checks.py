import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from kit import QUICK, batch, checks, customers, fit, invoke, saved

import bakeoff
from bakeoff import BrokenBatchError
from bakeoff.batch.checks import broken_columns

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def test_clean_batches_stay_quiet(trained):
    sizes = np.resize([20, 100, 500, 1_000, 20_000], 40)
    assert sum(bool(checks(trained, batch(rows, 100 + at))) for at, rows in enumerate(sizes)) <= 2


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"balance": lambda t: t["balance"] + 750}, ("shift", "balance")),
        ({"age": lambda t: t["age"] - 9}, ("score_shift",)),
        ({"age": lambda t: t["age"].mask(t.index % 9 == 0)}, ("gaps", "age")),
        ({"region": lambda t: t["region"].mask(t.index % 20 == 0, "isles")}, ("unseen", "region")),
        ({"visits": lambda t: t["visits"] + 2}, ("shift", "visits")),
    ],
)
def test_a_change_is_found(trained, change, expected):
    assert expected in checks(trained, batch().assign(**change))


@pytest.mark.parametrize(
    "change",
    [
        {"balance": lambda t: t["balance"] * 100},
        {"age": lambda t: t["age"] / 12},
        {"region": lambda t: t["region"].str[0]},
        {"age": np.nan},
        {"age": 0},
        {"balance": lambda t: -t["balance"]},
    ],
)
def test_a_broken_batch_is_refused_however_small_unless_forced(trained, change):
    table = batch().assign(**change)
    with pytest.raises(BrokenBatchError, match=next(iter(change))):
        bakeoff.score(trained.out, table)
    assert ("broken", *change) in checks(trained, table, force=True)
    for rows in (99, 12):
        with pytest.raises(BrokenBatchError, match=next(iter(change))):
            bakeoff.score(trained.out, table.head(rows))
    assert len(bakeoff.score(trained.out, table.head(1))) == 1


def test_no_small_clean_batch_is_refused_however_skewed_its_columns():
    def skewed(rows, seed):
        table, random = customers(rows, seed), np.random.default_rng(seed)
        owed = np.exp((table["balance"] - 5_000) / 400).round(2) * (random.random(rows) < 0.7)
        return table.assign(balance=owed, age=table["age"].mask(random.random(rows) < 0.4))

    result = fit(skewed(2_000, 0), models="lightgbm")
    model = result.model.model_
    rows, columns = model.schema.read(skewed(20_000, 1)).frame, model.schema.columns
    batches = (rows.sample(n % 40 + 1, random_state=n) for n in range(1_500))
    assert [
        found for b in batches if (found := broken_columns(b, columns, model.card.profile))
    ] == []


def test_a_few_of_the_newest_customers_are_no_change_of_unit(train):
    table = customers(1_000).assign(age=lambda t: (t["age"] - 33).clip(1) ** 2)
    assert len(bakeoff.score(train(table).out, table[table["age"] == 1].head(20))) == 20


def test_one_row_with_nothing_in_it_is_refused(trained):
    with pytest.raises(BrokenBatchError, match="No cell"):
        bakeoff.score(trained.out, batch(1).map(lambda _: "#N/A"))


def test_later_dates_are_no_drift(train):
    def dated(seed, start):
        table = customers(1_000, seed)
        return table.assign(
            joined=pd.Timestamp(start) + pd.to_timedelta(table.pop("age") * 10, "D")
        )

    found = checks(train(dated(0, "2020")), dated(1, "2024").drop(columns="renewed"))
    assert found == []  # the run asks about --time


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"balance": lambda t: t["age"], "age": batch()["balance"]}, "seem swapped"),
        ({"balance": lambda t: t["balance"].mask(t.index % 5 == 0, t["balance"] * 100)}, "20% of"),
        ({"balance": lambda t: t["balance"].mask(t.index % 5 == 0, -t["balance"])}, "other sign"),
    ],
)
def test_a_fault_in_two_columns_or_in_some_rows_is_refused(trained, change, named):
    with pytest.raises(BrokenBatchError, match=named):
        bakeoff.score(trained.out, batch().assign(**change))


def test_a_count_of_zero_is_a_segment_only_if_small_counts_are_usual(train):
    table = customers(2_000)
    months = (table["age"].rank(pct=True) * 71).astype(int) + 1
    for age, expected in ((months, "shift"), (table["age"].mask(table.index < 9, 1), "broken")):
        result = train(table.assign(age=age))
        assert (expected, "age") in checks(result, batch().assign(age=0), force=True)


@pytest.mark.parametrize("rows", ["region == 'north'", "age < 33", "balance > 7000 and visits < 4"])
def test_one_segment_is_scored(trained, rows):
    table = batch(5_000).query(rows)
    assert len(bakeoff.score(trained.out, table)) == len(table) > 100


@pytest.mark.parametrize(
    ("months", "later"),
    [(range(202401, 202413), 202501), (["Jan", "Feb", "Mar", "Apr", "May", "Jun"], "Jul")],
)
def test_the_next_month_is_scored(train, months, later):
    table = customers(1_500)
    table["age"] = np.array(months)[pd.qcut(table["age"], len(months), labels=False)]
    assert len(bakeoff.score(train(table).out, batch().assign(age=later))) == 1_000


def test_the_real_prevalence_is_no_change(train):
    table = customers(30_000, signal=2)
    table = table[(table["renewed"] == "no") | (table.index % 15 == 0)]
    even = table.iloc[:-1_500].groupby("renewed").head(700)
    result = train(even, prevalence=float(np.mean(table["renewed"] == "yes")))
    assert checks(result, table.tail(1_500).drop(columns="renewed")) == []


def test_findings_come_by_weight_with_their_direction_and_size(trained):
    table = batch().assign(visits=lambda t: t["visits"] + 3, age=lambda t: t["age"] + 6)
    first, second, *_ = bakeoff.score(trained.out, table).attrs["findings"]
    assert first["message"].startswith('"age" is higher: its median is 5')
    after, before = (trained.model.predict_proba(t)[:, 1].mean() for t in (table, batch()))
    told = re.search(r'lowers the probability of "yes" by about ([\d.]+)', first["message"])
    assert float(told[1]) == pytest.approx(before - after, abs=0.03)
    assert "visits" in second["columns"] or second["check"] == "score_shift"


def test_accepting_one_column_leaves_the_other_checks_on(trained, tmp_path):
    table = batch().assign(balance=lambda t: t["balance"] * 100)
    words = ["score", trained.out, saved(table, tmp_path / "b.csv"), "--out", "out.csv"]
    assert "--accept balance" in invoke(*words, code=3)
    invoke(*words, "--accept", "balance")
    with pytest.raises(BrokenBatchError, match="age"):
        bakeoff.score(trained.out, table.assign(age=np.nan), accept=["balance"])


def written(rows, seed, dates="%d/%m/%Y"):
    table = customers(rows, seed)
    joined = pd.Timestamp("2020-01-01") + pd.to_timedelta(
        (table["age"] * 20 + table.index % 20), "D"
    )
    return table.drop(columns="age").assign(
        balance=table["balance"].map("${:,.0f}".format),
        visits=table["visits"].map("{}%".format),
        joined=joined.dt.strftime(dates),
        seen=joined.dt.strftime("%Y-%m-%d 10:00:00+09:00"),
    )


@pytest.fixture(scope="module")
def by_hand(tmp_path_factory):
    out = tmp_path_factory.mktemp("by_hand")
    return bakeoff.run(written(800, 0), "renewed", out=out, models=QUICK, keep=["joined", "seen"])


ODD_CELLS = ["01/13/2024", "2024-05-06", "1.234,5", "1,5", "€7", "3K", "0.04", "12", "n/a", "", "x"]


@given(st.lists(st.tuples(st.integers(0, 39), st.integers(0, 5), st.sampled_from(ODD_CELLS))))
def test_a_row_scores_the_same_alone_and_in_any_batch(by_hand, odd):
    table = written(40, 1)
    for row, column, cell in odd:
        table.iloc[row, column] = cell
    together = bakeoff.score(by_hand.out, table, force=True)["probability_yes"]
    for row in {39, *(row for row, *_ in odd[:2])}:
        alone = by_hand.model.predict_proba(table.iloc[[row]])[0, 1]
        assert alone == pytest.approx(together[row], abs=1e-12)


def test_a_batch_in_another_format_gets_a_finding(by_hand):
    table = written(300, 1).drop(columns="renewed")
    assert checks(by_hand, table) == []
    assert checks(by_hand, table.assign(seen=table["seen"].str[:-6])) == [("format", "seen")]
    american = written(300, 1, "%m/%d/%Y").drop(columns="renewed")
    findings = bakeoff.score(by_hand.out, american, force=True).attrs["findings"]
    assert any("--dates month_first" in finding["message"] for finding in findings)
    stated = bakeoff.score(by_hand.out, american, dates="month_first")
    assert stated.equals(bakeoff.score(by_hand.out, table))


@pytest.mark.parametrize("day", ["01/01/1970", "13/05/2567"])
def test_dates_of_another_age_are_refused(by_hand, day):
    table = written(300, 1)
    with pytest.raises(BrokenBatchError, match="far outside"):
        bakeoff.score(
            by_hand.out, table.assign(joined=table["joined"].mask(table.index % 2 == 0, day))
        )


def test_lost_percent_signs_get_a_finding_where_they_leave_doubt(by_hand):
    table = written(300, 1).drop(columns="renewed")
    bare = table.assign(visits=table["visits"].str.rstrip("%"))
    assert bakeoff.score(by_hand.out, bare).equals(bakeoff.score(by_hand.out, table))
    doubtful = bare.assign(visits=bare["visits"].mask(bare.index < 3, "0.1"))
    assert ("format", "visits") in checks(by_hand, doubtful)
