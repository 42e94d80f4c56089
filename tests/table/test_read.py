import gzip
import sqlite3
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from kit import Prepared, customers, numbers_of, saved

from bakeoff import InputError
from bakeoff.table.read import lines, request, text

DAYS = np.random.default_rng(1).integers(0, 900, 150)
TABLE = customers(150).assign(
    joined=pd.Timestamp("2021-01-01") + pd.to_timedelta(DAYS, "D"),
    town=np.resize(["Zürich", "Besançon", "Málaga", "O'Hare, west"], 150),
)
CLEAN = Prepared(TABLE)

NUMBER_FORMS = {
    "plain": "{:.2f}".format,
    "thousands": "{:,.2f}".format,
    "decimal comma": lambda x: f"{x:.2f}".replace(".", ","),
    "both": lambda x: f"{x:,.2f}".translate(str.maketrans(",.", ".,")),
    "spaces": lambda x: f"{x:,.2f}".translate(str.maketrans(",.", "\u00a0,")),
    "currency": "${:,.2f}".format,
}
DATE_FORMS = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%d %b %Y", "%B %d, %Y", "%Y/%m/%d"]


def assert_same(found, expected=CLEAN):
    assert found.reading.rows == expected.reading.rows
    assert list(found.kinds.values()) == list(expected.kinds.values())
    assert found.train.equals(expected.train)
    np.testing.assert_array_equal(found.features, expected.features)
    np.testing.assert_array_equal(found.test_features, expected.test_features)


@given(
    separator=st.sampled_from(",;\t|"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    numbers=st.sampled_from(list(NUMBER_FORMS)),
    dates=st.sampled_from(DATE_FORMS),
    extras=st.sets(
        st.sampled_from(["title", "units", "blank", "total", "again", "case", "column", "gzip"])
    ),
)
def test_the_form_of_a_file_changes_nothing(separator, encoding, line_end, numbers, dates, extras):
    table = TABLE.assign(
        balance=TABLE["balance"].map(NUMBER_FORMS[numbers]),
        joined=TABLE["joined"].dt.strftime(dates),
    )
    if "case" in extras:
        table.loc[::3, ["region", "renewed"]] = table.loc[::3, ["region", "renewed"]].map(
            lambda text: f" {text.upper()} "
        )
        table = table.rename(columns=lambda name: f" {name.title()}")
    if "column" in extras:
        table.insert(2, "", "")
    lines = table.to_csv(sep=separator, index=False).splitlines()
    if "units" in extras and "column" not in extras:
        lines.insert(1, separator.join(["(EUR)", "years", "", "", "", "", ""]))
    if "again" in extras:
        lines.insert(70, lines[0])
    if "blank" in extras:
        lines[40:40] = ["", separator * 5]
    if "total" in extras:
        lines.append(separator.join(["Total", str(TABLE["age"].sum())]))
    if "title" in extras:
        lines[:0] = ["Customers, all regions; 2023", f"Target{separator}renewed", ""]
    content = line_end.join(lines).encode(encoding)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / ("table.csv.gz" if "gzip" in extras else "table.csv")
        path.write_bytes(gzip.compress(content) if "gzip" in extras else content)
        assert_same(Prepared(path))


def test_parquet_reads_as_the_frame(tmp_path):
    TABLE.to_parquet(tmp_path / "table.parquet")
    assert_same(Prepared(tmp_path / "table.parquet"))


def test_a_workbook_is_searched_for_the_sheet_with_the_target(tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        pd.DataFrame({"Notes": ["Read me first"]}).to_excel(book, sheet_name="notes", index=False)
        TABLE.to_excel(book, sheet_name="data", index=False, startrow=3, startcol=1)
    assert_same(Prepared(tmp_path / "book.xlsx"))


def test_two_sheets_with_the_table_need_a_choice(tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        TABLE.head(60).to_excel(book, sheet_name="2023", index=False)
        TABLE.to_excel(book, sheet_name="2024", index=False)
    with pytest.raises(InputError, match="--sheet"):
        Prepared(tmp_path / "book.xlsx")
    assert_same(Prepared(tmp_path / "book.xlsx", sheet="2024"))


def test_a_sql_query_gives_the_result_of_the_file_and_keeps_no_secret(tmp_path, train):
    table = customers(200)
    with sqlite3.connect(tmp_path / "crm.db") as connection:
        table.to_sql("customers", connection, index=False)
    secret = {"con": f"sqlite:///{tmp_path}/crm.db?timeout=31337"}
    query = {
        "type": "pandas.SQLQueryDataset",
        "sql": "select * from customers",
        "credentials": secret,
    }
    result = train(None, recipe={"table": {"dataset": query}})
    assert numbers_of(result.summary) == numbers_of(train(saved(table, tmp_path / "t.csv")).summary)
    texts = [
        p.read_text()
        for p in result.out.rglob("*.*")
        if p.is_file() and p.suffix in (".json", ".yml", ".html")
    ]
    assert texts
    assert not any("timeout=31337" in text for text in texts)


def test_a_failing_query_is_explained(tmp_path, train):
    query = {"type": "pandas.SQLQueryDataset", "sql": "select * from nowhere"}
    query["credentials"] = {"con": f"sqlite:///{tmp_path}/empty.db"}
    with pytest.raises(InputError, match="no such table: nowhere"):
        train(None, recipe={"table": {"dataset": query}})


def test_a_file_without_a_header_names_the_setting(tmp_path):
    path = saved(TABLE, tmp_path / "t.csv", header=False)
    with pytest.raises(InputError, match=r"no header.*table\.names"):
        Prepared(path)
    assert_same(Prepared(path, recipe={"table": {"names": list(TABLE)}}))


def test_duplicate_names_are_refused_until_renamed(tmp_path):
    path = saved(TABLE.rename(columns={"age": "balance"}), tmp_path / "t.csv")
    with pytest.raises(InputError, match=r'"balance".*table\.names'):
        Prepared(path)
    assert_same(Prepared(path, recipe={"table": {"names": list(TABLE)}}))


def test_ambiguous_dates_name_the_setting(tmp_path):
    path = saved(
        TABLE.assign(joined=np.resize(["01/02/2024", "03/04/2024"], 150)), tmp_path / "t.csv"
    )
    with pytest.raises(InputError, match=r"joined.*--dates"):
        Prepared(path)
    first = Prepared(path, dates="day_first").column("joined")[0]
    assert pd.Timestamp(first, unit="D") == pd.Timestamp("2024-02-01")


def test_an_ambiguous_number_names_the_setting(tmp_path):
    table = TABLE.assign(balance=np.resize(["950", "1.234", "12.500"], 150))
    path = saved(table, tmp_path / "t.csv", sep=";")
    with pytest.raises(InputError, match=r"balance.*--decimal"):
        Prepared(path)
    assert list(Prepared(path, decimal=",").column("balance")[:3]) == [950, 1234, 12500]


def test_row_names_without_a_heading_shift_no_column(tmp_path):
    TABLE.to_csv(tmp_path / "t.txt", index_label=False)
    assert_same(Prepared(tmp_path / "t.txt"))


def test_chunks_join_up(tmp_path, monkeypatch):
    table = customers(2_500)
    path = saved(table, tmp_path / "t.csv")
    path.write_text(path.read_text() + "\nTotal,123\n")
    monkeypatch.setattr(text, "CHUNK_CELLS", 10)
    monkeypatch.setattr(lines, "_BLOCK", 100)
    assert_same(Prepared(path), Prepared(table))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", b"", "empty"),
        ("t.csv", b"a,renewed\n", "no rows"),
        ("t.csv", b"a,renewal\n1,yes\n", 'Did you mean "renewal"'),
        ("t.csv", b"a,renewed\n1,yes\n2,no\n3,4,no\n5,no\n", "Line 4 of t.csv has 3 cells"),
        ("t.csv", b'a,renewed\n1,yes\n2,no\n"3,no\n', "quote"),
        ("t.xlsx", b"no workbook", "cannot be read"),
        ("t.parquet", b"no parquet", "cannot be read"),
        ("t.csv.gz", gzip.compress(b"a,renewed\n" * 99, mtime=0)[:-12], "cut off"),
    ],
)
def test_a_damaged_file_is_refused_with_its_cause(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        Prepared(tmp_path / name)


@pytest.mark.parametrize(("limit", "value"), [("MAX_ROWS", 100), ("MAX_COLUMNS", 3)])
def test_a_table_past_a_limit_is_refused(tmp_path, monkeypatch, limit, value):
    monkeypatch.setattr(request, limit, value)
    with pytest.raises(InputError, match="limit"):
        Prepared(saved(TABLE, tmp_path / "t.csv"))
