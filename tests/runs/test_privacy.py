"""No secret is recorded or shown, and no copy is more readable than its table."""

import contextlib
import json
import os
import shlex
import sqlite3
import stat
import tarfile
import traceback
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from kit import QUICK, command, customers, invoke, numbers_of, saved

import bakeoff
from bakeoff.cli import archive_conf, cli
from bakeoff.recipe import parse_recipe
from bakeoff.recipe.secrets import Redaction, filled_in
from bakeoff.runs.folder import Folder
from bakeoff.runs.study import Study

SECRET = "s3same-0pen"


def holding(folder, text):
    return [p for p in Path(folder).rglob("*") if p.is_file() and text.encode() in p.read_bytes()]


def again(result):
    return shlex.split(Folder(result.out).command(result.summary["run"]))[1:]


@given(
    st.text("abc/@?#:;&=%! ", max_size=6).map(lambda text: f"Z{text}Z"),
    st.sampled_from(
        [
            "https://me:{}@host.example:8080/t.csv?format=csv",
            "zip://t.csv::sftp://me:{}@host.example/t.zip",
        ]
    ),
    st.sampled_from(["path", "test", "download"]),
)
def test_no_password_in_a_url_is_recorded(password, url, key):
    assert "Z" not in json.dumps(Redaction({key: url.format(password)}).safe)


@pytest.mark.parametrize(
    "source",
    [
        {"path": f"https://host.example/t.csv?year=2024&X-Sig={SECRET}&{SECRET}=="},
        {"path": f"https://{SECRET}@host.example/t.csv;session={SECRET}#{SECRET}"},
        {"dataset": {"type": "x.Y", "connection_string": f"Server=db;Pwd={SECRET}"}},
        {"dataset": {"type": "x.Y", "load_args": {"sep": ";", "params": {"apikey": SECRET}}}},
        {"dataset": {"type": "x.Y", "fs_args": [SECRET], "pin": 90210, "versioned": False}},
        {"dataset": {"sql": f"select * from dblink('host=a password={SECRET}') where a = 'b'"}},
        {"dataset": {"sql": f"select * from 'https://host.example/t.csv?sig={SECRET}'"}},
    ],
)
def test_what_is_left_out_is_asked_for_and_gives_the_same_source(source, monkeypatch):
    redaction = Redaction(source)
    assert SECRET not in str(redaction.safe) and "90210" not in str(redaction.safe)
    with pytest.raises(bakeoff.InputError, match=next(iter(redaction.left_out))):
        filled_in(redaction.safe)
    for name, value in redaction.left_out.items():
        monkeypatch.setenv(name, value if isinstance(value, str) else json.dumps(value))
    assert filled_in(redaction.safe) == source


def test_a_comment_in_a_query_is_not_recorded():
    sql = f"""select "a--b", '--' from t -- login {SECRET}\n/* {SECRET}'s */where a"""
    safe = Redaction({"dataset": {"sql": sql}}).safe["dataset"]["sql"]
    assert safe.split() == ["select", '"a--b",', "'--'", "from", "t", "where", "a"]


def test_a_url_in_the_wrong_place_shows_no_secret():
    url = f"https://host.example/t.csv?ticket={SECRET}"
    for arguments in (["a.csv", url], ["a.csv", "--recipe", url]):
        done = command("run", *arguments, "--target", "y")
        assert (done.returncode, "t.csv?ticket=***" in done.stderr) == (2, True), done.stderr


def test_a_table_behind_a_token_trains_again_once_the_token_is_given(train, web, monkeypatch):
    saved(customers(), Path("t.csv"))
    result = train(f"{web}/t.csv?format=csv&ticket={SECRET}")
    assert holding(result.out, SECRET) == []
    assert holding(result.out / "runs", "t.csv?format=csv&ticket=")
    assert "BAKEOFF_TABLE_PATH_TICKET" in invoke(*again(result), code=2)
    monkeypatch.setenv("BAKEOFF_TABLE_PATH_TICKET", SECRET)
    assert numbers_of(json.loads(invoke(*again(result), "--json"))) == numbers_of(result.summary)


def test_inline_credentials_are_asked_for_by_name(train, tmp_path):
    with contextlib.closing(sqlite3.connect(f"{SECRET}.db")) as database:
        customers().to_sql("customers", database, index=False)
    login = {"con": f"sqlite:///{tmp_path}/{SECRET}.db"}
    dataset = {"type": "pandas.SQLTableDataset", "table_name": "customers", "credentials": login}
    result = train(None, recipe={"table": {"dataset": dataset}})
    assert holding(result.out, SECRET) == []
    assert readable(result.out, stat.S_IRWXG | stat.S_IRWXO) == set()
    assert '"table"' in invoke(*again(result), code=2)
    Path(again(result)[2]).with_name("credentials.yml").write_text(json.dumps({"table": login}))
    assert numbers_of(json.loads(invoke(*again(result), "--json"))) == numbers_of(result.summary)


@pytest.mark.parametrize(
    "recipe",
    [
        {"table": {"path": f"WEB/absent.csv?ticket={SECRET}"}},
        {"table": {"path": f"nowhere://me:{SECRET}@host.example/t.csv"}},
        {"table": {"path": "absent.csv", "download": f"https://me:{SECRET}@host.example/t.csv"}},
        {"table": {"dataset": f"postgresql://me:{SECRET}@host.example/crm"}},
        {"table": {"dataset": {"type": "pandas.CSVDataset", "filepath": "t.csv", "key": SECRET}}},
        {
            "table": {
                "dataset": {
                    "type": "pandas.SQLQueryDataset",
                    "sql": "select 1",
                    "credentials": {"con": f"nodriver://me:{SECRET}@host.example/crm"},
                }
            }
        },
        {"table": {"dataset": {"type": "pandas.CSVDataset", "filepath": f"WEB/a.csv?k={SECRET}"}}},
    ],
)
def test_no_error_shows_a_secret(train, web, recipe):
    recipe = json.loads(json.dumps(recipe).replace("WEB", web))
    with pytest.raises((bakeoff.InputError, RuntimeError)) as raised:
        train(None, recipe=recipe)
    assert SECRET not in "".join(traceback.format_exception(raised.value))


def test_what_plugins_may_log_holds_no_secret():
    table = {"path": f"https://me:{SECRET}@host.example/t.csv", "dataset": {"key": SECRET}}
    recipe = parse_recipe({"target": {"column": "y"}, "table": table, "scoring": table})
    study = Study(recipe, Folder(Path()), {}, {"crm": SECRET}.copy)
    assert SECRET not in f"{study} {study.settings()} {recipe} {recipe.table!r}"


def test_the_package_holds_no_credentials(tmp_path):
    secret = ["studies/a/credentials.yml", "base/credentials_db.yaml", "base/credentials/crm.yml"]
    for name in [*secret, "local/parameters.yml", "studies/a/parameters.yml"]:
        (tmp_path / "conf" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "conf" / name).write_text("x")
    archive_conf(tmp_path / "conf", tmp_path / "conf.tar.gz")
    with tarfile.open("conf.tar.gz") as archive:
        assert [e.name for e in archive if e.isfile()] == ["conf/studies/a/parameters.yml"]
    assert "package" in cli.commands


def readable(folder, bits):
    """The files with these bits, but for the records that hold no value of the table."""
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    found = {path.name for path in files if path.stat().st_mode & bits}
    return found - {"manifest.json", "recipe.yml", "claim.json", "running.lock", "prune.lock"}


@pytest.fixture
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


@pytest.mark.usefixtures("usual_umask")
@pytest.mark.parametrize(
    ("folder", "file", "options", "group", "others"),
    [
        (0o755, 0o644, [], True, True),
        (0o755, 0o640, [], True, False),
        (0o755, 0o600, [], False, False),
        (0o700, 0o644, [], False, False),
        (0o755, 0o600, ["--readers", "group"], True, False),
    ],
)
def test_what_is_made_from_a_table_is_as_private_as_the_table(folder, file, options, group, others):
    Path("vault").mkdir(folder)
    table = saved(customers(), Path("vault/t.csv"))
    table.chmod(file)
    invoke("run", table, "--target", "renewed", "--models", QUICK, "--out", "out", *options)
    invoke("score", "out", table, "--out", "out/scores.csv")
    invoke("export", "out", "--out", "out/export.pkl")
    invoke("export", "out", "--out", "out/exported")
    Path("out/export.requirements.txt").unlink()
    assert ("raw_table.parquet" in readable("out", stat.S_IRGRP)) == group
    assert bool(readable("out", stat.S_IRGRP)) == group
    assert readable("out", stat.S_IROTH) == (readable("out", stat.S_IRUSR) if others else set())


@pytest.mark.skipif(not hasattr(os, "geteuid") or os.geteuid(), reason="needs another group")
def test_copies_go_to_the_tables_group_and_not_to_ones_own(train):
    table = saved(customers(), Path("t.csv"))
    os.chown(table, -1, 4321)
    table.chmod(0o640)
    copies = [path for path in train(table).out.glob("0*/**/*") if path.is_file()]
    assert {(p.stat().st_gid, stat.S_IMODE(p.stat().st_mode)) for p in copies} == {(4321, 0o640)}


@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_predictions_keep_the_permissions_of_the_file_that_they_replace(trained, mode):
    Path("out.csv").touch()
    Path("out.csv").chmod(mode)
    invoke("score", trained.out, saved(customers(5), Path("b.csv")), "--out", "out.csv")
    assert stat.S_IMODE(Path("out.csv").stat().st_mode) == mode
