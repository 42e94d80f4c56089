import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from kit import Prepared, customers, fit, saved

from bakeoff import InputError
from bakeoff.model.features.fitting import fit_features
from bakeoff.table.values.dates import Calendar, read_dates
from bakeoff.table.values.numbers import read_numbers
from bakeoff.task.observations import Observations


def text(*values):
    return pd.Series(values, dtype="str")


@given(st.lists(st.floats(allow_nan=False), min_size=1))
def test_a_printed_number_reads_back_exactly(values):
    assert list(read_numbers(text(*map(repr, values)))) == values


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("(1,200.50)", -1200.5),
        ("\u221212", -12),
        ("12-", -12),
        ("15%", 15),
        ("1'200", 1200),
        ("€ 3", 3),
    ],
)
def test_numbers_as_people_type_them(cell, value):
    assert read_numbers(text(cell))[0] == value


@pytest.mark.parametrize(
    "cell",
    [
        "2024-03-05T14:30:00Z",
        "2024-03-05 16:30+02:00",
        "5/3/2024 2:30 PM",
        "5 March 2024 14:30",
        "05-Mar-24 14:30",
        "45356.604167",
    ],
)
def test_dates_as_people_type_them(cell):
    days = read_dates(text(cell), "day_first", Calendar())[0]
    assert pd.Timestamp(round(days * 86_400), unit="s") == pd.Timestamp("2024-03-05 14:30")


def test_each_kind_of_column_is_recognised(tmp_path):
    random, table = np.random.default_rng(0), customers(400)
    words = ["late", "call", "price", "asked", "moved", "happy", "form"]
    table = table.assign(
        spend=["pending" if n % 50 == 0 else f"{n * 1.5}" for n in random.permutation(400)],
        ratio=np.where(random.random(400) < 0.05, np.inf, random.random(400)),
        weight=[f"{n} kg" for n in random.integers(50, 99, 400)],
        paperless=random.choice(["TRUE", "false", ""], 400),
        branch=random.choice(["007", "7", "012"], 400),
        market=random.choice(["NA", "EU", ""], 400),
        notes=[" ".join(random.choice(words, 6)) for _ in range(400)],
    )
    found = Prepared(saved(table, tmp_path / "t.csv"))
    kinds = [found.kinds[name] for name in table.columns[5:]]
    assert kinds == ["number", "number", "number", "boolean", "category", "category", "text"]
    levels = {column.name: column.labels for column in found.audit.columns}
    assert sorted(levels["branch"]) == ["007", "012", "7"]
    assert levels["market"] == ["EU", "NA"]
    assert {name for f in found.found("values") for name in f.columns} == {"spend", "ratio"}


@pytest.mark.parametrize("kind", ["text", "many", "codes", "date"])
def test_the_signal_in_a_hard_column_is_learned(kind):
    random = np.random.default_rng(0)
    code = random.integers(0, 150, 2_400)
    good = random.permutation(150)[code] < 75
    filler = random.choice(["we", "spoke", "about", "the", "plan", "today", "again"], (2_400, 6))
    column = {
        "text": [
            " ".join([*w, "glad" if g else "upset"]) for w, g in zip(filler, good, strict=True)
        ],
        "many": [f"shop {n}" for n in code],
        "codes": code * 37,
        "date": (pd.Timestamp("2023-01-02") + pd.to_timedelta(7 * code + 5 * good, "D")).strftime(
            "%d %b %Y"
        ),
    }[kind]
    table = pd.DataFrame(
        {"x": column, "noise": random.random(2_400), "y": good ^ (random.random(2_400) < 0.1)}
    )
    assert fit(table, "y").summary["test"]["roc_auc"]["value"] > 0.85


def test_a_row_scores_the_same_alone_or_in_any_company(tmp_path):
    table = customers(300).assign(branch=np.resize(["007", "7", "12", ""], 300))
    model = fit(saved(table, tmp_path / "t.csv")).model
    together = model.predict_proba(table)
    backwards = model.predict_proba(table.iloc[::-1, ::-1])[::-1]
    alone = np.vstack([model.predict_proba(table.iloc[[at]]) for at in range(8)])
    np.testing.assert_allclose(backwards, together, atol=1e-12)
    np.testing.assert_allclose(alone, together[:8], atol=1e-12)


def test_the_recipe_sets_markers_imputer_encoders_and_their_order():
    table = pd.DataFrame(
        {
            "size": ["small", "large", "medium", "?"] * 5,
            "days": [0, 10, 999, 20] * 5,
            "code": [1, 2, 1, 2] * 5,
            "rank": [1.0, 2, 3, 4] * 5,
            "y": [0, 0, 0, 0, 1, 1, 1, 1, 0, 1] * 2,
        }
    )
    steps = [
        {"encode": "quantile_bins", "bins": 2, "columns": ["rank"]},
        {"encode": "min_max", "columns": ["days"]},
        {"encode": "ordinal", "order": ["small", "medium", "large"], "columns": ["size"]},
        {"encode": "one_hot", "columns": ["code"]},
    ]
    recipe = {
        "table": {"missing": {"days": [999], "size": ["?"]}},
        "columns": {"types": {"code": "category"}},
        "split": {"test_size": 0},
        "preprocess": {"impute": "mean", "steps": steps},
    }
    found = Prepared(table, "y", recipe)
    labels, steps = found.train_observations.label, found.recipe.preprocess
    _, matrix = fit_features(found.features, Observations.of(labels), found.audit.columns, steps)
    expected = [[1, 0, 0, 0, 1, 0], [1, 0, 0.5, 2, 0, 1], [0, 1, 0.5, 1, 1, 0], [0, 1, 1, 2, 0, 1]]
    assert matrix[:4].tolist() == expected


def test_a_step_that_does_not_suit_its_column_is_refused():
    recipe = {"preprocess": {"steps": [{"encode": "standard", "columns": ["region"]}]}}
    with pytest.raises(InputError, match='"region" is category'):
        Prepared(customers(), recipe=recipe)


def test_three_groups_are_enough_for_the_default_run():
    table = customers(300).assign(site=np.resize(["a", "b", "c"], 300))
    summary = fit(table, models=None, group="site", recipe={"tuning": {"spaces": []}}).summary
    assert {row["status"] for row in summary["leaderboard"]} <= {"finished", "dropped"}


def test_what_only_a_pair_of_codes_shows_is_learned():
    random = np.random.default_rng(0)
    cell = random.integers(0, 300, 3_000)
    shop, item = random.integers(0, 50, (2, 300))
    table = pd.DataFrame({"shop": shop[cell], "item": item[cell]}).astype(str).radd("k")
    table["y"] = (random.random(300) < 0.5)[cell] ^ (random.random(3_000) < 0.05)
    summary = fit(table, "y", recipe={"split": {"seed": 0}}).summary
    assert summary["test"]["roc_auc"]["value"] > 0.9
