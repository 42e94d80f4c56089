"""No row is lost or invented, whatever holds the table and wherever it is."""

import socket
import tempfile
import tracemalloc
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from kit import Prepared, customers, invoke, numbers_of, saved

import bakeoff
from bakeoff import InputError
from bakeoff.recipe import Source
from bakeoff.table.read.files import read_chunks
from bakeoff.table.read.lines import MAX_LINE
from bakeoff.table.read.request import Request

TABLE = customers(150)
CLEAN = Prepared(TABLE)
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def assert_clean(path, **options):
    found = Prepared(path, **options)
    assert found.train.equals(CLEAN.train)
    assert found.features.equals(CLEAN.features)
    return found


def cells_of(content, known=("n", "note")):
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "t.csv").write_text(content, encoding="utf-8", newline="")
        return pd.concat(read_chunks(str(path), Request("t.csv", Source(), known, batch_ids=[])))


def notes(alphabet):
    return st.lists(st.text(alphabet, max_size=8).map(str.strip), min_size=3, max_size=25)


@given(notes("ab \"',;\t\n#é"), st.sampled_from(",;\t"))
def test_a_well_quoted_file_gives_every_cell_back(cells, separator):
    table = pd.DataFrame({"n": np.arange(len(cells)).astype(str), "note": cells, "x": "1"})
    found = cells_of(table.to_csv(index=False, sep=separator))
    assert found.to_numpy().tolist() == table.to_numpy().tolist()


@given(notes("ab \"',#"), st.sets(st.integers(0, 25)))
def test_stray_quotes_and_comments_change_no_count_of_rows(cells, comments):
    lines = ["n\tnote\tx", *(f"{at}\t{cell}\t1" for at, cell in enumerate(cells))]
    for at in sorted(comments, reverse=True):
        lines.insert(at, '# a "remark')
    assert list(cells_of("\n".join(lines) + "\n")["n"]) == list(map(str, range(len(cells))))


def test_a_row_of_empty_cells_keeps_its_place_in_a_batch(trained, tmp_path):
    lines = TABLE.to_csv(index=False).splitlines()
    lines[50] = ",,,,"
    (tmp_path / "b.csv").write_text("\n".join(lines) + "\n")
    found, whole = (bakeoff.score(trained.out, table) for table in (tmp_path / "b.csv", TABLE))
    assert found.drop(index=49).equals(whole.drop(index=49))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda text: text[: text.rindex(",", 0, -12)], "cut off"),
        (lambda text: text[:-2], "within the last cell"),
        (lambda text: text + TABLE.iloc[:, ::-1].to_csv(index=False), "another order"),
        (lambda text: text.replace("north", "no\nrth", 1), "line break"),
        (lambda text: text + '1,2,3,"north', "never closed"),
    ],
)
def test_a_torn_file_is_refused(tmp_path, change, cause):
    (tmp_path / "t.csv").write_text(change(TABLE.to_csv(index=False)))
    with pytest.raises(InputError, match=cause):
        Prepared(tmp_path / "t.csv")


def test_a_line_past_the_limit_is_refused_in_little_memory(tmp_path):
    (tmp_path / "t.csv").write_bytes(b"a,renewed\n" + b"1," * (5 * MAX_LINE))
    tracemalloc.start()
    with pytest.raises(InputError, match=r"Line 2 .* limit of 5,000,000"):
        Prepared(tmp_path / "t.csv")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * MAX_LINE


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("t.jsonl", lambda path: TABLE.to_json(path, orient="records", lines=True)),
        ("t.json", lambda path: TABLE.to_json(path, orient="records")),
        ("t.feather", TABLE.to_feather),
        ("t.dta", lambda path: TABLE.to_stata(path, write_index=False)),
        (
            "t.dta",
            lambda to: TABLE.to_stata(to, write_index=False, value_labels={"age": {45: "x"}}),
        ),
        *((f"t.csv.{end}", lambda path: saved(TABLE, path)) for end in ("zip", "bz2", "xz")),
        ("no-suffix", TABLE.to_parquet),
    ],
)
def test_each_format_reads_as_the_frame(tmp_path, name, write):
    write(tmp_path / name)
    assert_clean(tmp_path / name)


def zipped(folder):
    with zipfile.ZipFile(path := folder.with_suffix(".zip"), "w") as archive:
        for file in folder.rglob("*"):
            archive.write(file, file.relative_to(folder.parent))
        archive.writestr("__MACOSX/._t.csv", "\0")
    return path


def test_parquet_parts_are_one_table_and_other_parts_are_refused(tmp_path):
    (folder := tmp_path / "export").mkdir()
    (folder / "_SUCCESS").touch()
    for at in range(15):
        TABLE.iloc[10 * at : 10 * at + 10].to_parquet(folder / f"part-{at}.parquet")
    assert_clean(folder)
    assert_clean(zipped(folder))
    TABLE.to_parquet(tmp_path / "by-region", partition_cols=["region"])
    assert Prepared(tmp_path / "by-region").kinds == CLEAN.kinds
    (folder := tmp_path / "text").mkdir()
    saved(TABLE, folder / "first.csv")
    assert_clean(zipped(folder))
    saved(TABLE, folder / "second.csv")
    with pytest.raises(InputError, match=r"2 files .*first\.csv.*second\.csv"):
        Prepared(zipped(folder))


@pytest.mark.parametrize(
    ("name", "start", "cause"),
    [
        ("t.sav", b"$FL2@(#)", "SPSS.*read_spss"),
        ("t.csv", b"SQLite format 3\0", "SQLite.*query"),
        ("t.csv", b"<!DOCTYPE html><html>", "web page"),
        ("t.rds", b"\x1f", "R data"),
    ],
)
def test_another_format_is_named(tmp_path, name, start, cause):
    (tmp_path / name).write_bytes(start)
    with pytest.raises(InputError, match=cause):
        Prepared(tmp_path / name)


def test_a_hidden_sheet_is_passed_over_and_merged_cells_hold_in_each_row(tmp_path):
    table = TABLE.sort_values("region", ignore_index=True)
    with pd.ExcelWriter(path := tmp_path / "t.xlsx") as writer:
        customers(400).to_excel(writer, sheet_name="old", index=False)
        table.to_excel(writer, sheet_name="new", index=False)
    book = openpyxl.load_workbook(path)
    book["old"].sheet_state, book.active = "hidden", 1
    for rows in table.groupby("region").indices.values():
        book["new"].merge_cells(f"D{rows[0] + 2}:D{rows[-1] + 2}")
    book.save(path)
    assert Prepared(path).features.equals(Prepared(table).features)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_only_a_legacy_encoding_gets_a_finding(tmp_path, encoding):
    table = TABLE.assign(balance=TABLE["balance"].map("€{}".format))
    found = assert_clean(saved(table, tmp_path / "t.csv", encoding=encoding))
    told = any("Windows-1252" in finding.message for finding in found.findings)
    assert told == (encoding == "cp1252")


@pytest.mark.parametrize("name", ["t.csv", "t.csv.gz", "t.parquet", "t.xlsx"])
def test_a_url_trains_and_scores_as_its_file(train, tmp_path, web, bucket, name):
    write = {"parquet": TABLE.to_parquet, "xlsx": TABLE.to_excel}.get(name[2:], TABLE.to_csv)
    write(tmp_path / name, index=False)
    bucket.upload_file(str(tmp_path / name), name)
    local = train(tmp_path / name)
    for url in (f"{web}/{name}?signature=abc", f"s3://{bucket.name}/{name}"):
        assert numbers_of(train(url).summary) == numbers_of(local.summary)
        assert bakeoff.score(local.out, url).equals(bakeoff.score(local.out, tmp_path / name))


def test_an_unreachable_source_exits_with_1_and_a_missing_one_with_2(trained, web, bucket):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        down = f"http://127.0.0.1:{closed.getsockname()[1]}/t.csv"
        for url, code in ((down, 1), (f"{web}/t.csv", 2), (f"s3://{bucket.name}/t.csv", 2)):
            for words in (
                ("run", url, "--target", "renewed"),
                ("score", trained.out, url, "--out", "out.csv"),
            ):
                message = invoke(*words, code=code).splitlines()[-1]
                assert url in message
                assert len(message) < 300
