"""A value as people write it reads as the plain one."""

import decimal
import sqlite3

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from babel.dates import format_date
from hypothesis import given, settings
from hypothesis import strategies as st
from kit import Prepared, customers, dataset, fit, saved

import bakeoff
from bakeoff.table.values.columns import Notation, read_column
from bakeoff.table.values.describe import describe_columns, guess_kind

SEEDS = st.integers(0, 10**6)
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def read(cells, kind):
    column = pd.Series(list(cells), name="v")
    assert guess_kind(column) == kind
    (described,) = describe_columns(column.to_frame(), {"v": kind}, Notation())
    return read_column(column, described)


def amounts(seed):
    return np.exp(np.random.default_rng(seed).normal(7, 1.5, 80)).round(2)


@settings(max_examples=80)
@given(
    seed=SEEDS,
    around=st.sampled_from(
        [
            *["{}", "${}", "{} €", "USD {}", "{} CHF", "R$ {}", "₹{}", "{} zł", "kr {}", "{}円"],
            *[
                "{} kg",
                "{}km",
                "{} m²",
                "{} mg/dL",
                "{} кг",
                "{} €/month",
                "{} Kč",
                "~{}",
                "<{}",
                "{}+",
            ],
        ]
    ),
    marks=st.sampled_from([",.", ".,", "\u202f,", "\u2019."]),
    zero=st.sampled_from([0x30, 0x30, 0x660, 0x966, 0xFF10]),
)
def test_a_formatted_amount_reads_as_the_plain_one(seed, around, marks, zero):
    written = str.maketrans(",.", marks) | {0x30 + digit: zero + digit for digit in range(10)}
    cells = [around.format(f"{amount:,.2f}".translate(written)) for amount in amounts(seed)]
    np.testing.assert_allclose(read(cells, "number"), amounts(seed), rtol=1e-12)


@given(
    seed=SEEDS,
    units=st.sampled_from(
        [
            ("kg", "", 1),
            ("kg", "g", 1e-3),
            ("kg", "lbs", 0.45359237),
            ("m", "km", 1e3),
            ("ml", "L", 1e3),
            ("days", "weeks", 7),
            ("MB", "GB", 1e3),
            ("", "K", 1e3),
            ("", "M", 1e6),
            ("", "万", 1e4),
            ("CR", "DR", -1),
            ("€", "ct", 0.01),
        ]
    ),
)
def test_mixed_units_read_in_the_commonest(seed, units):
    (usual, other, times), values = units, amounts(seed)
    cells = [
        f"{x} {usual}" if at % 5 else f"{x / times:.10f} {other}" for at, x in enumerate(values)
    ]
    np.testing.assert_allclose(read(map(str.strip, cells), "number"), values, rtol=1e-4)


@given(
    seed=SEEDS,
    form=st.sampled_from(
        [
            "{h:02}:{m:02}",
            "{h:02}:{m:02}:00",
            "{twelve}:{m:02} {half}",
            "{h}h {m}m",
            "{h} hours {m} minutes",
            "PT{h}H{m}M",
            "0 days {h:02}:{m:02}:00",
            "{h} Std. {m} Min.",
        ]
    ),
)
def test_clocks_and_durations_read_in_proportion_to_their_minutes(seed, form):
    minutes = np.random.default_rng(seed).integers(1, 1_440, 80)
    cells = [
        form.format(h=h, m=m, twelve=h % 12 or 12, half="AM" if h < 12 else "PM")
        for h, m in zip(*divmod(minutes, 60), strict=True)
    ]
    per_minute = read(cells, "number") / minutes
    np.testing.assert_allclose(per_minute, per_minute[0], rtol=1e-9)


DATES = {
    "s": [
        "%Y-%m-%d %H:%M:%S UTC",
        "%a, %d %b %Y %H:%M:%S GMT",
        "%d%b%Y:%H:%M:%S",
        "%Y%m%d%H%M%S",
        "%d/%b/%Y:%H:%M:%S +0000",
        "%F %T Asia/Dubai",
        lambda time: f"{time} JST" if time.second % 4 else f"{time - pd.Timedelta(hours=9)} UTC",
        lambda time: time.value // 10**9,
        lambda time: time.value // 10 ** (6 if time.second % 4 else 9),
    ],
    "D": [
        "%Y%m%d",
        "%d%b%Y",
        "%y/%m/%d",
        "%Y年%m月%d日",
        "%Y. %m. %d.",
        "%A, %d %B %Y",
        lambda time: int(f"{time:%Y%m%d}"),
        *(
            lambda time, to=to: format_date(time, "long", to)
            for to in ["de", "fr", "es", "pl", "ru"]
        ),
    ],
    "M": ["%Y%m", "%Y-%m", "%B %Y", "%m/%Y", "%Ym%m"],
    "Q": [lambda time: f"{time.year}Q{time.quarter}", lambda time: f"Q{time.quarter} {time.year}"],
    "W": ["%G-W%V"],
}


@settings(max_examples=80)
@given(SEEDS, st.sampled_from([(step, form) for step, forms in DATES.items() for form in forms]))
def test_a_formatted_date_reads_as_the_plain_one(seed, case):
    step, form = case
    seconds = np.random.default_rng(seed).integers(1_500_000_000, 1_700_000_000, 200)
    times = pd.to_datetime(seconds, unit="s").to_period(step).to_timestamp()
    cells = map(form, times) if callable(form) else times.strftime(form)
    days = (times - pd.Timestamp(0)) / pd.Timedelta(days=1)
    np.testing.assert_allclose(read(cells, "date"), days, atol=1e-7, rtol=0)


@pytest.mark.parametrize(
    ("first", "space"), [(0x4E00, ""), (0xE01, ""), (0x915, " "), (0x430, " ")]
)
def test_text_is_read_in_any_script(first, space):
    random = np.random.default_rng(0)
    words = ["".join(map(chr, first + random.integers(0, 30, 3))) for _ in range(42)]
    glad = random.random(800) < 0.5
    notes = [
        space.join(random.permutation([*random.choice(words[2:], 6), words[g]])) for g in glad * 1
    ]
    summary = fit(pd.DataFrame({"note": notes, "renewed": glad})).summary
    assert summary["test"]["roc_auc"]["value"] > 0.95


def test_a_point_marks_thousands_where_the_numbers_show_it_and_money_is_not_guessed():
    whole = amounts(0).round()
    cells = [f"{amount:,.0f}".replace(",", ".") + ",- €" for amount in whole]
    np.testing.assert_array_equal(read(cells, "number"), whole)
    with pytest.raises(bakeoff.InputError, match="--decimal"):
        read([cell for cell in cells if "." in cell], "number")


@pytest.mark.parametrize("never", ["9999-12-31", "0001-01-01", "31/12/9999", "1900-01-01"])
def test_a_placeholder_for_no_date_is_a_gap(never):
    days = read([*pd.date_range("2024", periods=40).strftime("%F"), never], "date")
    assert list(np.isnan(days)) == [False] * 40 + [True]


def test_a_column_is_an_id_only_on_evidence():
    table, random = customers(), np.random.default_rng(0)
    rank = table["balance"].rank(method="first").astype(int)
    found = Prepared(
        table.drop(columns="balance").assign(
            grade=[f"LV{n * 37:06d}" for n in rank],
            token=[random.bytes(8).hex() for _ in rank],
            member_id=random.permutation(600) * 91,
            line=np.arange(600),
        )
    )
    told = {finding.columns[0]: finding.message for finding in found.found("id")}
    assert set(told) == {"token", "member_id", "line"}
    assert found.kinds["grade"] == "number"
    for name, evidence in {
        "token": "predicts nothing",
        "member_id": "named",
        "line": "rows",
    }.items():
        assert evidence in told[name]


def test_a_kept_id_gives_the_model_its_number():
    table = customers().assign(balance=lambda t: "C" + t["balance"].rank().astype(int).astype(str))
    table = table.rename(columns={"balance": "customer_id"})
    without, kept = (fit(table, keep=keep).summary["test"] for keep in ([], ["customer_id"]))
    assert kept["roc_auc"]["value"] > without["roc_auc"]["value"] + 0.03


def test_a_percentage_is_the_same_in_a_workbook_and_in_its_csv(train, tmp_path):
    table = customers(300).assign(balance=lambda t: (t["balance"] / 20_000).round(3))
    table.to_excel(book := tmp_path / "t.xlsx", index=False)
    text = saved(table.assign(balance=table["balance"].map("{:.1%}".format)), tmp_path / "t.csv")
    scores = [bakeoff.score(train(a).out, b) for a in (book, text) for b in (book, text)]
    for other in scores[1:]:
        pd.testing.assert_frame_equal(other, scores[0])


def test_parquets_decimal_and_binary_columns_are_read(tmp_path):
    table = customers(200)
    typed = table.assign(
        balance=[decimal.Decimal(f"{x:.2f}") for x in table["balance"]],
        region=table["region"].map(str.encode),
    )
    pq.write_table(pa.table(typed), tmp_path / "t.parquet")
    assert Prepared(tmp_path / "t.parquet").features.equals(Prepared(table).features)


def test_long_ids_from_a_query_stay_whole_beside_a_gap(tmp_path, train):
    ids = pd.array([None, *(2**62 + n * 7 for n in range(199))], dtype="Int64")
    with sqlite3.connect(tmp_path / "crm.db") as connection:
        customers(200).assign(customer_id=ids).to_sql("t", connection, index=False)
    query = {"type": "pandas.SQLQueryDataset", "sql": "select * from t"}
    query["credentials"] = {"con": f"sqlite:///{tmp_path}/crm.db"}
    found = dataset(train(None, recipe={"table": {"dataset": query}}), "raw_table")
    assert list(map(str, found["customer_id"][1:])) == list(map(str, ids[1:]))


@pytest.mark.parametrize("labels", [(0, 1), (False, True), (1.5, 2.5), ("0", "1")])
def test_labels_come_back_in_their_type(train, labels):
    table = customers(200)
    table["renewed"] = table["renewed"].map(dict(zip(["no", "yes"], labels, strict=True)))
    result = train(table)
    for found in (bakeoff.score(result.out, table)["prediction"], result.model.predict(table)):
        assert {(type(x), x) for x in found.tolist()} == {(type(x), x) for x in labels}


def test_a_named_index_serves_as_a_column(train):
    table = customers(200)
    indexed = train(table.set_index("age"))
    assert "age" in indexed.model.feature_names_in_
    np.testing.assert_array_equal(
        bakeoff.score(indexed.out, table.set_index("age")), bakeoff.score(indexed.out, table)
    )
