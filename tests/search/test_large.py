"""More rows must not cost a table the features and rounds that fewer would get."""

import numpy as np
import pandas as pd
import pytest
from kit import Prepared, customers, task
from scipy.special import expit

import bakeoff
from bakeoff.model.features import generated
from bakeoff.model.features.fitting import fit_features
from bakeoff.model.learners.stopping import Stopper
from bakeoff.recipe import Preprocess
from bakeoff.search.portfolio import portfolio
from bakeoff.table.values.columns import Column


def _shops(rows):
    """Each shop has its own good days, and two of the numbers count by their ratio."""
    random = np.random.default_rng(0)
    shop, day = random.integers(25, size=(2, rows))
    table = pd.DataFrame(random.lognormal(size=(rows, 9)).round(3)).add_prefix("x")
    odds = random.choice([-2, 2], (25, 25))[shop, day] + np.log(table["x0"] / table["x1"])
    table = table.assign(shop=[f"s{n}" for n in shop], day=[f"d{n}" for n in day])
    return table.assign(renewed=random.random(rows) < expit(odds))


@pytest.mark.parametrize("effort", ["quick", "normal", "high"])
@pytest.mark.parametrize("rows", [100_000, 100_001, 300_000, 300_001, 5_000_000])
def test_a_table_of_any_length_gets_generated_features(effort, rows):
    class Known:
        outcome = np.arange(3.0)

        def __len__(self):
            return rows

    columns = [Column("a", "number"), Column("b", "number")]
    amounts = Prepared(customers(100), target="balance").task
    for kind in (task(), amounts):
        found = {c.name: c.encoded_as for c in portfolio(Known(), columns, kind, effort)}
        whole = rows <= (300_000 if effort == "high" else 100_000)
        assert found["lightgbm_generated"] == ("generated" if whole else "sifted")


def test_sifted_features_are_few_and_hold_those_that_matter(monkeypatch):
    monkeypatch.setattr(generated, "_SIFTING_ROWS", 4_000)
    found = Prepared(_shops(10_000), related="mixed")
    frame, known, columns = found.features, found.train_observations, found.audit.columns
    plain = fit_features(frame, known, columns, Preprocess())
    every = generated.with_generated(*plain, frame, known, columns)[0].outputs
    features, matrix = generated.with_sifted(*plain, frame, known, columns)
    names = [feature.name for feature in features.outputs if feature.role == "sifted"]
    assert {"shop with day", "day with shop"} & set(names) and {"x0 / x1", "x1 / x0"} & set(names)
    assert len(names) < (len(every) - len(plain[0].outputs)) / 3
    learned = [" with " in f.name or "rate" in f.name for f in features.outputs]
    fixed = np.logical_not(learned)
    assert np.array_equal(features.transform(frame)[:, fixed], matrix[:, fixed])


def test_a_large_table_finds_crossed_categories_and_ships_them(tmp_path):
    table = _shops(130_000)[["x0", "x1", "shop", "day", "renewed"]]
    result = bakeoff.run(table, target="renewed", effort="quick", related="mixed", out=tmp_path)
    assert result.summary["test"]["roc_auc"]["value"] > 0.9
    assert "sifted" in result.model.model_.encodings
    scored = bakeoff.score(tmp_path, table.drop(columns="renewed")[:2_000], explain=True)
    assert scored["reason_1"].str.match("x0|x1|shop|day").all()


@pytest.mark.parametrize(
    ("rows", "amounts", "best", "last"),
    [(50_000, False, 100, 110), (50_001, False, 120, 150), (50_001, True, 100, 110)],
)
def test_a_large_fit_of_classes_waits_longer_for_a_slow_gain(rows, amounts, best, last):
    losses = [*np.linspace(2, 1, 100), *[1.1] * 19, 0.9, *[1.1] * 100]
    stopper = Stopper(10, np.inf, rows=rows, relative=amounts)
    ended = next(n for n, loss in enumerate(losses, 1) if not stopper.goes_on(n, [loss, loss]))
    assert stopper.best == [best, best] and ended == last


@pytest.mark.parametrize("extend", [generated.with_generated, generated.with_sifted])
@pytest.mark.parametrize("usual", [None, "none"])
def test_a_column_that_hardly_varies_forms_no_group(extend, usual):
    rare = [f"r{n // 200 % 7}" if n % 200 == 0 else usual for n in range(4_000)]
    found = Prepared(_shops(4_000).assign(rare=rare), related="mixed")
    frame, known, columns = found.features, found.train_observations, found.audit.columns
    plain = fit_features(frame, known, columns, Preprocess())
    made = extend(*plain, frame, known, columns)[0].outputs[len(plain[0].outputs) :]
    assert "rare" in frame and made and not [f for f in made if "rare" in (f.source, *f.others)]
