import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from kit import Prepared, customers
from sklearn.model_selection import train_test_split

from bakeoff import InputError
from bakeoff.search.folds import make_folds, read_folds


def every_split(found):
    """The table's row numbers on each side of the test split, and of each fold."""
    yield found.train["row"].to_numpy(), found.test["row"].to_numpy()
    recipe, rows = found.recipe, found.train["row"].to_numpy()
    for fold in read_folds(
        make_folds(found.train_observations, recipe.folds, recipe.split, recipe.search, recipe.seed)
    ):
        yield rows[fold.fit], rows[fold.check]


@pytest.mark.parametrize(
    ("split", "options"),
    [({}, {"stratify": True}), ({"stratify": False}, {}), ({"shuffle": False}, {"shuffle": False})],
)
def test_the_split_is_scikit_learns(split, options):
    table = customers()
    options |= {"stratify": table["renewed"]} if options.get("stratify") else {}
    train, test = train_test_split(table.index, test_size=0.2, random_state=0, **options)
    found = Prepared(table, recipe={"split": split})
    assert (list(found.train["row"]), list(found.test["row"])) == (list(train), list(test))


def test_copies_stay_on_one_side_unless_the_split_is_stated():
    table = pd.concat([customers(300)] * 2, ignore_index=True).assign(line=range(600))
    for train, test in every_split(Prepared(table)):
        assert not set(train % 300) & set(test % 300)
    stated = Prepared(table, recipe={"split": {"test_size": 0.2}})
    assert set(stated.train["row"] % 300) & set(stated.test["row"] % 300)
    assert "may flatter" in stated.found("repeated_rows")[0].message


def test_rows_that_repeat_by_chance_are_split_freely():
    found = Prepared(customers(1_000)[["visits", "region", "renewed"]])
    assert (len(found.test), found.found("repeated_rows")) == (200, [])


@given(seed=st.integers(0, 99), grouped=st.booleans(), timed=st.booleans(), gap=st.integers(0, 2))
def test_no_split_mixes_groups_or_looks_ahead(seed, grouped, timed, gap):
    random = np.random.default_rng(seed)
    table = customers(400, seed).assign(
        shop=random.integers(0, 30, 400), week=random.integers(0, 40, 400)
    )
    split = ({"group": "shop"} if grouped else {}) | ({"time": "week", "gap": gap} if timed else {})
    for train, test in every_split(Prepared(table, recipe={"split": split})):
        before, after = table.iloc[train], table.iloc[test]
        assert len(train) > 0 < len(test)
        assert not set(train) & set(test)
        assert not grouped or not set(before["shop"]) & set(after["shop"])
        assert not timed or before["week"].max() + gap < after["week"].min()


def test_rolling_windows_up_to_a_date():
    table = customers(720).assign(at=pd.date_range("2024-01-01", periods=720, freq="2h"))
    recipe = {"split": {"time": "at", "after": "2024-02-19"}, "folds": {"window": 90}}
    (train, _), *folds = every_split(Prepared(table, recipe=recipe))
    assert table["at"][train].max() == pd.Timestamp("2024-02-19 22:00")
    assert [len(fit) for fit, _ in folds] == [90] * 5


def test_a_test_file_is_held_out_whole_and_must_fit():
    table, test = customers(300), customers(80, seed=1)
    found = Prepared(table, test=test.iloc[:, ::-1])
    assert (len(found.train), list(found.test_features["balance"])) == (300, list(test["balance"]))
    with pytest.raises(InputError, match='lacks "age"'):
        Prepared(table, test=test.drop(columns="age"))
    with pytest.raises(InputError, match="maybe"):
        Prepared(table, test=test.replace("yes", "maybe"))


@pytest.mark.parametrize("tag", ["K{}".format, "a note about case {}".format])
def test_copies_are_found_behind_ids_with_gaps_and_unique_text(tag):
    table = pd.concat([customers(300)] * 2, ignore_index=True)
    table["tag"] = ["", "", *map(tag, range(598))]
    for train, test in every_split(Prepared(table)):
        assert not set(train % 300) & set(test % 300)


def test_a_row_that_fills_much_of_the_table_is_a_usual_case_and_no_copy():
    table = customers(2_000)
    table.loc[:599, ["balance", "age", "visits", "region"]] = 0, 0, 0, "east"
    held_out = Prepared(table).test["row"]
    assert 0.25 < (held_out < 600).mean() < 0.35
