import json

import numpy as np
import pandas as pd
import pytest
from kit import batch, checks, customers, fit, invoke, saved

import bakeoff
from bakeoff import InputError
from bakeoff.batch.write import would_run
from bakeoff.table.read import lines, text, typed

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_streamed_file_gets_one_row_per_row_with_its_ids(trained, tmp_path, monkeypatch, suffix):
    table = batch(2_500).assign(customer=[f"00{n}" for n in range(2_500)])
    path, out = tmp_path / f"in.{suffix}", tmp_path / "new" / f"out.{suffix}"
    getattr(table, f"to_{suffix}")(path, index=False)
    monkeypatch.setattr(text if suffix == "csv" else typed, "CHUNK_CELLS", 5_000)
    monkeypatch.setattr(lines, "_BLOCK", 100)
    bakeoff.api.score_table(trained.out, path, out, None, {})
    found = pd.read_csv(out, dtype={"customer": str}) if suffix == "csv" else pd.read_parquet(out)
    assert list(found) == ["customer", "prediction", "probability_no", "probability_yes"]
    assert list(found["customer"]) == list(table["customer"])
    assert list(found["prediction"]) == list(trained.model.predict(table))
    np.testing.assert_allclose(found.iloc[:, 2:], trained.model.predict_proba(table))


def test_another_form_of_the_batch_scores_the_same(trained, tmp_path):
    table = batch(200)
    other = table.assign(region=table["region"].str.upper()).rename(columns=str.upper)
    path = saved(other.iloc[:, ::-1], tmp_path / "b.csv", sep=";", decimal=",", encoding="utf-16")
    assert bakeoff.score(trained.out, path).equals(bakeoff.score(trained.out, table))


def test_a_batch_with_no_rows_replaces_no_predictions_unless_forced(trained, tmp_path):
    empty, out = saved(batch().head(0), tmp_path / "b.csv"), tmp_path / "out.csv"
    out.write_text("yesterday")
    assert "no rows" in invoke("score", trained.out, empty, "--out", out, code=3)
    assert out.read_text() == "yesterday"
    invoke("score", trained.out, empty, "--out", out, "--force")
    assert pd.read_csv(out).shape == bakeoff.score(trained.out, empty).shape == (0, 3)


def test_text_is_no_formula_in_a_csv_and_numbers_are_left_alone(train, tmp_path):
    table = (
        customers().replace({"yes": "=1+1", "no": "-1"}).assign(ref=[f"@r{n}" for n in range(600)])
    )
    result = train(table)
    saved(table.drop(columns="renewed"), tmp_path / "b.csv")
    guarded, exact = (
        json.loads(invoke("score", result.out, "b.csv", "--out", name, "--json"))["findings"]
        for name in ("out.csv", "out.parquet")
    )
    assert [f["columns"] for f in guarded if ".parquet" in f["message"]] == [
        ["ref"],
        ["prediction"],
    ]
    assert exact == []
    text, typed = (
        pd.read_csv(tmp_path / "out.csv", dtype=str),
        pd.read_parquet(tmp_path / "out.parquet"),
    )
    assert (set(text["prediction"]), text["ref"][0]) == ({"'=1+1", "-1"}, "'@r0")
    assert (set(typed["prediction"]), typed["ref"][0]) == ({"=1+1", "-1"}, "@r0")


def test_only_what_would_run_is_guarded():
    inert = [
        "+",
        "-",
        "--",
        "+/-",
        "=",
        "@",
        "- ",
        "A+",
        "-1.5e3",
        "+12",
        "-5%",
        "-$3",
        "\tabc",
        "",
    ]
    runs = ["=A1", "-2+3", "+cmd|'x'!A0", "@SUM(1)", "\t=1", '=""', "--x", "+ 1+1", "\uff1d1+1"]
    assert list(would_run(pd.Series(inert + runs, dtype="str"))) == [False] * 14 + [True] * 9


def test_the_input_is_never_overwritten(trained, tmp_path):
    path = saved(batch(), tmp_path / "b.csv")
    (tmp_path / "link.csv").symlink_to(path)
    with pytest.raises(InputError, match="overwritten"):
        bakeoff.api.score_table(trained.out, path, tmp_path / "link.csv", None, {})


def test_exit_codes_and_the_old_file_stays(trained, tmp_path):
    out, path = tmp_path / "out.csv", tmp_path / "a.csv"
    out.write_text("yesterday")
    invoke("score", trained.out, saved(batch().assign(age=""), path), "--out", out, code=3)
    invoke("score", trained.out, saved(batch().drop(columns="age"), path), "--out", out, code=2)
    assert out.read_text() == "yesterday"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.csv", "out.csv"]
    report = json.loads(
        invoke("score", trained.out, saved(batch(30), path), "--out", out, "--json")
    )
    assert report == {
        "run": trained.summary["run"],
        "rows": 30,
        "findings": [],
        "performance": None,
    }


def test_a_labelled_batch_says_when_to_retrain(trained):
    same = bakeoff.score(trained.out, customers(2_000, seed=5)).attrs["performance"]
    worse = bakeoff.score(trained.out, customers(2_000, seed=5, signal=0.2)).attrs["performance"]
    assert (same["retrain"], worse["retrain"]) == (False, True)
    assert same["promised"] == trained.summary["test"]


def test_a_labelled_batch_that_lost_cells_points_to_them_first(trained):
    rows = customers(4_000, seed=5).assign(age=lambda t: t["age"].mask(t.index % 4 > 0))
    rows["balance"] = rows["balance"].mask(rows.index % 4 > 0)
    performance = bakeoff.score(trained.out, rows).attrs["performance"]
    assert "first check what happened to" in performance["message"]
    assert '"age"' in performance["message"]


@pytest.mark.parametrize("model", ["lightgbm", "xgboost", "catboost", "logistic_regression"])
@pytest.mark.parametrize("gaps", [0, 3])
def test_a_gap_that_training_hardly_had_scores_as_a_usual_value(model, gaps):
    random = np.random.default_rng(0)
    table = pd.DataFrame({"income": random.normal(50, 10, 1_500).round(2)})
    table["smoker"] = np.where(random.random(1_500) < 0.2, "yes", "no")
    odds = (table["income"] - 50) / 4 - 4 * (table["smoker"] == "yes")
    table["renewed"] = random.logistic(size=1_500) < odds
    table.loc[table.index[:gaps], "income"] = np.nan
    new = pd.DataFrame({"income": [np.nan, 60, 60], "smoker": ["no", None, "cigars"]})
    middle, *high = fit(table, models=model).model.predict_proba(new)[:, 1]
    assert 0.1 < middle < 0.9 and min(high) > 0.6  # truly 0.5 and 0.92, but 0.18 for a smoker


def test_a_labelled_batch_is_judged_by_its_groups_and_its_own_gains():
    def shops(rows, seed):
        return customers(rows, seed).assign(shop=[f"s{seed}-{n // 2}" for n in range(rows)])

    gain = {"tp": {"column": "visits", "times": 5}, "fp": -4}
    out = bakeoff.run(shops(600, 0), "renewed", models="lda", group="shop", gain=gain).out
    once = shops(300, 1)
    scored, repeated = (bakeoff.score(out, t) for t in (once, pd.concat([once] * 9)))
    few, many = (each.attrs["performance"]["real"]["gain"] for each in (scored, repeated))
    earned = np.where(once["renewed"] == "yes", 5 * once["visits"], -4)
    assert few["value"] == pytest.approx(np.mean(earned * (scored["prediction"] == "yes")))
    assert many["high"] - many["low"] == pytest.approx(few["high"] - few["low"], rel=0.2)


def test_the_first_reason_is_the_value_that_stands_out(trained):
    rows = pd.DataFrame({"balance": [9_500, 5_000], "age": [45, 75], "visits": 4, "region": "east"})
    found = bakeoff.score(trained.out, rows, explain=True)
    assert found["reason_1"][0].startswith("balance = 9500 (+")
    assert found["reason_1"][1].startswith("age = 75 (-")
    assert "reason_3" in found


@pytest.mark.parametrize("last", ["C9,5000,45,3,average", "C9,5000,45,,total", "C 9,,,,"])
def test_a_last_row_that_resembles_a_footer_is_scored(trained, tmp_path, last):
    rows = ["customer,balance,age,visits,region", "C 1,4000,30,2,east", "C 2,6000,50,1,north", last]
    (tmp_path / "b.csv").write_text("\n".join(rows))
    assert len(bakeoff.score(trained.out, tmp_path / "b.csv")) == 3


def test_parquet_ids_come_back_unaltered(trained, tmp_path):
    table = batch(3).assign(customer=[" A1", "A1 ", None])
    table.to_parquet(tmp_path / "b.parquet")
    bakeoff.api.score_table(trained.out, tmp_path / "b.parquet", tmp_path / "o.parquet", None, {})
    assert pd.read_parquet(tmp_path / "o.parquet")["customer"].equals(table["customer"])


def test_codes_and_flags_as_pandas_holds_them_score_the_same_and_recoding_is_broken(
    train, tmp_path
):
    table = customers().replace({"north": "01234", "south": "02345", "east": "34567"})
    table["age"] = (table["age"] > 45).astype(int)
    result = train(saved(table, tmp_path / "t.csv"))
    typed = pd.read_csv(tmp_path / "t.csv").astype({"age": bool})
    assert (result.model.predict_proba(typed) == result.model.predict_proba(table)).all()
    assert ("broken", "age") in checks(result, table.assign(age=table["age"] + 1), force=True)


def test_labels_that_give_no_real_score_are_pointed_out(trained):
    for labels in ("maybe", "yes"):
        assert checks(trained, batch().assign(renewed=labels)) == [("labels", "renewed")]
