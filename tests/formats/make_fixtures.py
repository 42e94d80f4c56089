"""Store small studies with the installed bakeoff, as fixtures of its stored format.

    python tests/formats/make_fixtures.py tests/formats/formatN

Run it once, at the commit that introduces a format. Each archive holds a study's folder (`out`),
its table and its recipe. Beside it lie a batch and the predictions that this commit gave. Runs
record absolute paths, so they are made under /srv/example.
"""

import io
import json
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

PLACE = Path("/srv/example")
WORDS = ["late", "parcel", "refund", "thanks", "invoice", "great", "broken", "call", "price"]


def members(rows, seed):
    random = np.random.default_rng(seed)
    town, plan = random.integers(60, size=rows), random.integers(5, size=rows)
    days, rate = random.integers(1_500 * 24, size=rows) / 24, random.uniform(0, 40, rows)
    spend, words = random.lognormal(4, 0.7, rows), random.choice(WORDS, (rows, 5))
    odds = np.cos(town) + (words == "refund").sum(axis=1) + (days - 750) / 600 + plan % 2 - 1
    odds += (rate - 20) / 15 + 1.5 * np.sign(rate - 20) * np.log(spend / 55)
    joined = pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D")
    return pd.DataFrame(
        {
            "member_id": [f"M{seed}-{at:04}" for at in range(rows)],
            "joined": joined.strftime("%d/%m/%Y %H:%M"),
            "comment": [" ".join(row) for row in words],
            "discount": [f"{value:.1f}%" for value in rate],
            "spend": np.where(random.random(rows) < 0.08, "", spend.round(2).astype(str)),
            "town": [f"town {at}" for at in town],
            "plan": np.array(["basic", "plus", "family", "student", "staff"])[plan],
            "paperless": random.choice(["yes", "no"], rows),
            "left": np.where(random.random(rows) < expit(odds), "yes", "no"),
        }
    )


def parcels(rows, seed):
    random = np.random.default_rng(seed)
    speed = random.integers(3, size=rows)
    return pd.DataFrame(
        {
            "weight": [f"{value:.1f} kg" for value in random.normal(8 + 2 * speed, 2)],
            "distance": random.normal(300 + 90 * (speed == 1), 80).round(),
            "depot": random.choice(["north", "south", "port"], rows),
            "service": np.array(["air", "rail", "road"])[speed],
        }
    )


def shops(months):
    random = np.random.default_rng(0)
    sales = np.zeros((90, 4))
    for at in range(1, 90):
        sales[at] = 0.7 * sales[at - 1] + random.normal(size=4)
    table = pd.DataFrame(
        {
            "month": pd.date_range("2015-01-01", periods=90, freq="MS").repeat(4),
            "shop": np.tile(list("ABCD"), 90),
            "sales": (100 + 10 * sales.ravel()).round(1),
            "goal": 100,
        }
    )
    return table.iloc[4 * months.start : 4 * months.stop]


def plots(visits, seed):
    """Each plot of land is measured several times. Its yield follows the map, and its own soil."""
    north, east, slope, soil = np.tile(np.random.default_rng(0).random((4, 150)), visits)
    noise = np.random.default_rng(seed).normal(0, 0.1, (2, len(north)))
    crop = np.sin(9 * north) * np.cos(9 * east) + 2 * soil + noise[0] + noise[1]
    columns = {"north": north, "east": east, "slope": slope, "rain": noise[0], "crop": crop}
    return pd.DataFrame(columns).round(3)


LAGS = [
    {"name": "met", "compare": "sales", "above": "goal"},
    {"name": "growth", "change": "sales"},
    {"name": "sales_before", "lag": "sales"},
    {"name": "growth_before", "lag": "growth"},
    {"name": "usual", "mean": "sales", "periods": 3},
]
STEPS = [
    {"encode": "one_hot", "columns": ["paperless"]},
    {"encode": "ordinal", "columns": ["plan"]},
    {"encode": "quantile_bins", "columns": ["spend"], "bins": 4},
    {"encode": "min_max", "columns": ["joined"]},
]
LISTED = [
    {"model": "xgboost", "params": {"n_estimators": 15, "max_depth": 3}},
    {"model": "mlp", "params": {"hidden_layer_sizes": [8], "max_iter": 300}},
    {"model": "random_forest", "params": {"n_estimators": 10, "max_depth": 5}},
    "naive_bayes",
    "blend",
]
# name: the table, a batch, the recipe
STUDIES = {
    "blend": (members(600, 0), members(40, 1), {"target": {"column": "left"}}),
    "margins": (
        parcels(300, 0),
        parcels(40, 1),
        {"target": {"column": "service"}, "search": {"models": ["svc"]}},
    ),
    "lags": (
        shops(range(84)),
        shops(range(84, 90)),
        {
            "target": {"column": "met"},
            "derive": {"per": "shop", "columns": LAGS},
            "split": {"time": "month"},
            "search": {"models": ["logistic_regression"]},
        },
    ),
    "amounts": (
        parcels(300, 2),
        parcels(40, 3),
        {"target": {"column": "weight"}, "search": {"models": ["linear_regression", "lightgbm"]}},
    ),
    "neighbours": (
        plots(5, 0),
        plots(1, 1)[:40],
        {"target": {"column": "crop"}, "split": {"test_size": 0.2}, "search": {"effort": "quick"}},
    ),
    "pairs_of_words": (
        members(300, 4)[["comment", "discount", "left"]],
        members(40, 5)[["comment", "discount"]],
        {"target": {"column": "left"}, "search": {"models": ["logistic_regression"]}},
    ),
    "steps": (
        members(500, 2),
        members(40, 3),
        {
            "target": {"column": "left"},
            "preprocess": {"impute": "median", "steps": STEPS},
            "goal": {"gain": {"tp": 4, "fp": -3}, "prevalence": 0.3},
            "search": {"models": LISTED, "exhaustive": True},
            "ship": {"refit": True},
        },
    ),
}


def bakeoff(*arguments):
    words = [sys.executable, "-m", "bakeoff", *arguments]
    return subprocess.run(words, cwd=PLACE, check=True, capture_output=True, text=True).stdout


def store(name, table, batch, recipe, into):
    PLACE.mkdir(parents=True)
    table.to_csv(PLACE / "table.csv", index=False)
    (PLACE / "recipe.yml").write_text(json.dumps(recipe))
    batch = batch.drop(columns=recipe["target"]["column"], errors="ignore")
    batch.to_csv(into / f"{name}-batch.csv", index=False)
    train = ["run", "table.csv", "--recipe", "recipe.yml", "--out", "out", "--json"]
    first = json.loads(bakeoff(*train))
    if name == "margins":  # a folder with a history: a second run, and a rollback to the first
        bakeoff(*train, "--seed", "1")
        bakeoff("promote", "out", first["run"])
    expected = into / f"{name}-predictions.csv"
    bakeoff("score", "out", into / f"{name}-batch.csv", "--out", expected, "--explain")
    with tarfile.open(into / f"{name}.tar.xz", "w:xz") as archive:
        for path in sorted(path for path in PLACE.rglob("*") if path.is_file()):
            entry = tarfile.TarInfo(path.relative_to(PLACE).as_posix())
            entry.size = path.stat().st_size
            archive.addfile(entry, io.BytesIO(path.read_bytes()))
    shutil.rmtree(PLACE)
    print(name, first["winner"], first["leaderboard"][0]["params"].get("members"))


if __name__ == "__main__":
    for name in sys.argv[2:] or STUDIES:
        store(name, *STUDIES[name], Path(sys.argv[1]).resolve())
