"""Thirty nights of a growing table, with broken nights among them: which runs go live?"""

import argparse
import contextlib
import io
import tempfile
from collections.abc import Callable

import numpy as np
import pandas as pd
from harness import mixed_table
from joblib import Parallel, delayed
from tables import SHARED

import bakeoff

NIGHTS = 30

Table = pd.DataFrame
# From the table, its newest rows, its weightiest number and a random generator.
Breakage = Callable[[Table, np.ndarray, str, np.random.Generator], Table]


def _flipped(labels: pd.Series) -> pd.Series:
    return labels.map({"yes": "no", "no": "yes"})


BREAKAGES: dict[str, Breakage] = {
    "labels shuffled": lambda t, new, c, r: t.assign(y=r.permutation(t["y"])),
    "labels flipped": lambda t, new, c, r: t.assign(y=_flipped(t["y"])),
    "new labels flipped": lambda t, new, c, r: t.assign(y=t["y"].mask(new, _flipped(t["y"]))),
    "a leak": lambda t, new, c, r: t.assign(after=r.normal(3.5 * (t["y"] == "yes")).round(2)),
    "a column zeroed": lambda t, new, c, r: t.assign(**{c: 0}),
    "a column empty in new rows": lambda t, new, c, r: t.assign(**{c: t[c].mask(new)}),
    "a column in cents": lambda t, new, c, r: t.assign(**{c: t[c] * 100}),
    "cut short": lambda t, new, c, r: t.head(len(t) // 10),
}


def tables(seed: int) -> dict[str, tuple[Table, str]]:
    telco = pd.read_csv(SHARED / "tables" / "telco_churn.csv")
    telco["y"] = telco.pop("Churn").str.lower()
    magic = pd.read_csv(SHARED / "tables" / "magic04.csv")
    magic["y"] = magic.pop("Class").map({"g": "no", "h": "yes"})
    return {
        "generated": (mixed_table(7_000, 8, seed), "x0"),
        "telco": (telco.sample(7_000, random_state=seed), "tenure"),
        "magic04": (magic.sample(7_000, random_state=seed), "fAlpha"),
    }


def simulate(table: Table, column: str, policy: str, seed: int) -> list[dict]:
    """The table starts at 4,000 rows and gains 100 a night. A breakage lasts one night."""
    random, nights = np.random.default_rng(seed), []
    broken = dict(zip(random.permutation(range(1, NIGHTS)).tolist(), BREAKAGES, strict=False))
    with tempfile.TemporaryDirectory() as out, contextlib.redirect_stderr(io.StringIO()):
        for night in range(NIGHTS):
            rows = table.head(4_000 + 100 * night)
            if kind := broken.get(night):
                rows = BREAKAGES[kind](
                    rows, np.arange(len(rows)) >= len(rows) - 100, column, random
                )
            promotion = bakeoff.run(rows, "y", out=out, promote=policy, jobs=1).summary["promotion"]
            nights.append({"night": night, "kind": kind or "sound", **promotion})
    return nights[1:]  # the first goes live whatever it is


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    seed = parser.parse_args().seed
    cases = {
        f"{name}, {policy}": delayed(simulate)(table, column, policy, seed)
        for name, (table, column) in tables(seed).items()
        for policy in ("if-sound", "if-better")
    }
    for name, found in zip(cases, Parallel(-1)(cases.values()), strict=True):
        nights = pd.DataFrame(found)
        sound = nights["kind"] == "sound"
        print(
            f"{name}: {nights['promoted'][sound].sum()} of {sound.sum()} sound and "
            f"{nights['promoted'][~sound].sum()} of {(~sound).sum()} broken nights went live"
        )
        for night in nights[nights["promoted"] != sound].itertuples():
            print(f"  night {night.night}, {night.kind}: {night.reason}")


if __name__ == "__main__":
    main()
