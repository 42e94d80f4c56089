"""Public tables and small troublesome ones, as they are, from ../shared."""

import csv
import json

import numpy as np
import pytest
from kit import SHARED, Prepared, shared

import bakeoff
from bakeoff import InputError

INDEX = SHARED / "tables" / "index.csv"
TABLES = list(csv.DictReader(INDEX.read_text().splitlines())) if INDEX.exists() else []
CASES = sorted([*SHARED.glob("cases/*"), *SHARED.glob("forms/*")])


def assert_mentions(words, text):
    assert [word for word in words or [] if word not in str(text)] == []


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("folder", CASES, ids=lambda path: path.name)
def test_a_case_does_what_it_says(folder):
    case = json.loads((folder / "case.json").read_text())
    table, new = folder / case.get("file", "train.csv"), folder / case.get("new_file", "new.csv")
    arguments = {
        "table": table,
        "target": case["target"],
        "positive": case["positive"],
        "models": "logistic_regression,lightgbm",
    }
    if folder.name == "continuous_target":
        assert bakeoff.run(table, case["target"], models="lightgbm").summary["task"] == "regression"
        arguments["task"] = "classification"
    if case["expect"] == "refuse":
        with pytest.raises(InputError) as refusal:
            bakeoff.run(**arguments)
        return assert_mentions(case["mentions"], refusal.value)
    result = bakeoff.run(**arguments)
    assert case.get("rows") in (None, result.summary["rows"]["read"])
    assert_mentions(case.get("mentions"), result.summary["findings"])
    assert (
        case.get("min_auc", 0)
        <= result.summary["test"]["roc_auc"]["value"]
        <= case.get("max_auc", 1)
    )
    if case.get("score_expect") == "refuse":
        with pytest.raises(InputError) as refusal:
            bakeoff.score(result.out, new)
        assert_mentions(case["score_mentions"], refusal.value)
    elif "score_expect" in case:
        scored = bakeoff.score(result.out, new)
        assert len(scored) == case["score_rows"]
        assert_mentions(case.get("score_mentions"), scored.attrs["findings"])
        if case.get("same_as_first_rows"):
            first = bakeoff.score(result.out, table).head(len(scored))
            np.testing.assert_allclose(scored.iloc[:, -1], first.iloc[:, -1])


@pytest.mark.parametrize("entry", TABLES, ids=lambda entry: entry["file"])
def test_a_table_reads_the_rows_and_classes_of_its_index(entry):
    found = Prepared(SHARED / "tables" / entry["file"], entry["target"])
    assert (found.reading.rows, len(found.task.classes.labels)) == (
        int(entry["rows"]),
        int(entry["classes"]),
    )


@pytest.mark.parametrize(
    ("file", "target", "giveaways", "leak"),
    [
        ("data/bank.csv", "y", [], "duration"),
        ("data/charity.csv", "donr", ["damt"], None),
        ("tables/hotel_bookings_sample.csv", "is_canceled", ["reservation_status"], None),
        ("tables/cardiotocography.csv", "NSP", [], "CLASS"),
        ("tables/occupancy.txt", "Occupancy", [], None),
        ("tables/telco_churn.csv", "Churn", [], None),
        ("tables/adult.csv", "income", [], None),
    ],
)
def test_the_audit_finds_the_known_leaks_and_no_others(file, target, giveaways, leak):
    found = Prepared(shared(file), target)
    assert [finding.columns[0] for finding in found.found("giveaway")] == giveaways
    leaks = [name for finding in found.found("leak") for name in finding.columns]
    assert leak in leaks if leak else leaks == []
