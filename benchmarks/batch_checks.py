"""How often clean batches get a finding, and how often a shift of half a deviation is found."""

import contextlib
import io
import tempfile
import warnings

import numpy as np
import pandas as pd
from tables import SHARED

import bakeoff

SIZES = [30, 100, 300, 1_000, 5_000]


def main() -> None:
    table = pd.read_csv(SHARED / "data" / "bank-full.csv", sep=";").drop(columns="duration")
    table = table.sample(frac=1, random_state=0)
    train, rest = table[:8_000], table[8_000:].drop(columns="y")
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as out, contextlib.redirect_stderr(io.StringIO()):
        bakeoff.run(train, "y", out=out)

        def named(batch: pd.DataFrame) -> list[list[str]]:
            return [f["columns"] for f in bakeoff.score(out, batch, force=True).attrs["findings"]]

        clean = [named(rest.sample(SIZES[n % 5], random_state=n)) for n in range(200)]
        print(f"clean batches with a finding: {sum(map(bool, clean))} of {len(clean)}")
        for name in ("age", "balance", "day", "campaign"):
            batches = [rest.sample(1_000, random_state=n) for n in range(10)]
            shift = np.resize([0.5, -0.5], 10) * train[name].std()
            moved = [b.assign(**{name: b[name] + by}) for b, by in zip(batches, shift, strict=True)]
            print(f"{name} shifted: found in {sum([name] in named(b) for b in moved)} of 10")


if __name__ == "__main__":
    main()
