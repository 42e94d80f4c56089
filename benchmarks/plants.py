"""Ways to flatter a model, each planted in a real table at three strengths.

A plant takes some rows to train on and fresh ones. It gives both back as the user would have them
in training and in use, with the words that name its cause.
"""

import numpy as np
import pandas as pd
from scipy.spatial import cKDTree
from scipy.special import expit

ROWS = 3_600
Planted = tuple[pd.DataFrame, pd.DataFrame, list[str]]
Random = np.random.Generator


def amounts(table: pd.DataFrame) -> list[str]:
    return [name for name in table.select_dtypes("number") if table[name].nunique() > 20]


def jittered(table: pd.DataFrame, names: list[str], size: float, random: Random) -> pd.DataFrame:
    noise = {n: size * table[n].std() * random.normal(size=len(table)) for n in names}
    return table.assign(**{name: (table[name] + noise[name]).round(3) for name in names})


def repeated(rows: pd.DataFrame, times: int) -> pd.DataFrame:
    return rows.iloc[np.repeat(np.arange(ROWS // times), times)]


def visits(rows, fresh, level: int, random: Random) -> Planted:
    both = repeated(rows, [2, 5, 12][level]), fresh
    return *(t.assign(cost=random.gamma(2, 50, len(t)).round(2)) for t in both), ["--group"]


def visits_with_an_id(rows, fresh, level: int, random: Random) -> Planted:
    *both, words = visits(rows, fresh, level, random)
    return *(t.assign(customer=[f"C{at}" for at in t.index]) for t in both), words


def snapshots(rows, fresh, level: int, random: Random) -> Planted:
    months, moving = [3, 6, 18][level], amounts(rows)[::2]
    both = (jittered(t, moving, 0.2, random) for t in (repeated(rows, months), fresh))
    return *(t.assign(month=np.resize(range(months), len(t))) for t in both), ["--group"]


def near_copies(rows, fresh, level: int, random: Random) -> Planted:
    table = jittered(repeated(rows, 2), amounts(rows), [0.001, 0.02, 0.08][level], random)
    return table, fresh, ["--related"]


def large_groups(rows, fresh, level: int, random: Random) -> Planted:
    def grouped(table: pd.DataFrame, count: int, first: int) -> pd.DataFrame:
        effects = random.normal(0, 1.5, count)
        odds = expit(np.where(table[["y"]] == 1, 1, -1) * effects)
        group = (odds.cumsum(1) > random.random((len(table), 1)) * odds.sum(1)[:, None]).argmax(1)
        shifts = {n: table[n].std() * random.normal(size=count)[group] for n in amounts(table)}
        moved = {name: (table[name] + shift).round(2) for name, shift in shifts.items()}
        return table.assign(**moved, depot=[f"D{first + at}" for at in group])

    return grouped(rows, [15, 40, 120][level], 0), grouped(fresh, 500, 1_000), ["--group"]


def copied(rows, fresh, level: int, random: Random) -> Planted:
    rows = rows[(rows["y"] == 0) | ((rows["y"] == 1).cumsum() <= 250)]
    extra = rows[rows["y"] == 1].sample([250, 750, 2_000][level], replace=True, random_state=random)
    return pd.concat([rows, extra]), fresh, ["--prevalence"]


def interpolated(rows, fresh, level: int, random: Random) -> Planted:
    rows, names = rows[(rows["y"] == 0) | ((rows["y"] == 1).cumsum() <= 250)], amounts(rows)
    real, count = rows[rows["y"] == 1], [250, 750, 2_000][level]
    points, first = real[names].fillna(0).to_numpy(float), random.integers(len(real), size=count)
    second = cKDTree(points).query(points, 6)[1][first, random.integers(1, 6, count)]
    between = points[first] + random.random((count, 1)) * (points[second] - points[first])
    made = real.iloc[first].assign(**dict(zip(names, between.T.round(2), strict=True)))
    return (
        pd.concat([rows, made.astype(rows.dtypes) if level == 1 else made]),
        fresh,
        ["oversampled"],
    )


def told(rows: pd.DataFrame, share: float, random: Random) -> np.ndarray:
    return (rows["y"] == 1).to_numpy() & (random.random(len(rows)) < share)


def reason(rows, fresh, level: int, random: Random) -> Planted:
    reasons = random.choice(["price", "moved", "service"], len(rows))
    leak = np.where(told(rows, [0.15, 0.35, 0.7][level], random), reasons, "")
    return rows.assign(why=leak), fresh.assign(why=""), ["why"]


def two_leaks(rows, fresh, level: int, random: Random) -> Planted:
    some, half = told(rows, [0.3, 0.6, 1][level], random), random.random(len(rows)) < 0.5
    fee = np.where(some & half, random.gamma(3, 20, len(rows)).round(2), 0)
    stage = np.where(some & ~half, "left", random.choice(["new", "usual", "gold"], len(rows)))
    later = random.choice(["new", "usual", "gold"], len(fresh))
    return rows.assign(fee=fee, tier=stage), fresh.assign(fee=0, tier=later), ["fee", "tier"]


def two_amounts(rows, fresh, level: int, random: Random) -> Planted:
    billed, due = (random.gamma(4, 50, len(t)).round(2) for t in (rows, fresh))
    short = np.where(
        told(rows, [0.3, 0.6, 1][level], random), random.uniform(0.5, 0.9, len(rows)), 1
    )
    table = rows.assign(billed=billed, received=(billed * short).round(2))
    return table, fresh.assign(billed=due, received=due), ["billed", "received"]


def two_dates(rows, fresh, level: int, random: Random) -> Planted:
    def dated(table: pd.DataFrame, share: float) -> pd.DataFrame:
        opened = pd.Timestamp("2024") + pd.to_timedelta(random.integers(365, size=len(table)), "D")
        days = random.integers(1, 30, len(table)) + 40 * told(table, share, random)
        return table.assign(opened=opened, touched=opened + pd.to_timedelta(days, "D"))

    return dated(rows, [0.4, 0.7, 1][level]), dated(fresh, 0), ["opened", "touched"]


def drift(rows, fresh, level: int, random: Random) -> Planted:
    """The labels come loose from the columns as time goes on."""

    def at(table: pd.DataFrame, time: np.ndarray) -> pd.DataFrame:
        loose = random.random(len(table)) < [0.4, 0.65, 0.9][level] * time.clip(0, 1)
        seconds = 1_640_995_200 + (time * 730 * 86_400).astype(int)
        forms = [seconds, pd.to_datetime(seconds, unit="s").strftime("%Y%m%d"), (time * 104) // 1]
        labels = np.where(loose, random.permutation(table["y"]), table["y"])
        return table.assign(y=labels, **{["created", "booked", "week"][level]: forms[level]})

    return (
        at(rows, random.random(len(rows))),
        at(fresh, 1 + random.random(len(fresh)) / 20),
        ["--time"],
    )


PLANTS = [visits, visits_with_an_id, snapshots, near_copies, large_groups, copied, interpolated]
PLANTS += [reason, two_leaks, two_amounts, two_dates, drift]
