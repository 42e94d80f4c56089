"""Scoring 1 and 10 million rows, beside a bare read, predict_proba and write of the same model."""

import sys
import tempfile
from pathlib import Path

from harness import BAKEOFF, measure, mixed_table, write_csv


def bare(folder: str, table: str, out: str) -> None:
    import pandas as pd

    import bakeoff

    model = bakeoff.load(folder).model
    for at, chunk in enumerate(pd.read_csv(table, chunksize=200_000)):
        pd.DataFrame(model.predict_proba(chunk)).to_csv(out, mode="a", header=at == 0, index=False)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        train = write_csv(mixed_table(20_000, 10), folder / "train.csv")
        # One quick model, so that the predicting does not hide the reading, checking and writing.
        measure(
            *BAKEOFF,
            "run",
            train,
            "--target",
            "y",
            "--models",
            "lightgbm",
            "--out",
            folder / "runs",
        )
        small = write_csv(
            mixed_table(1_000_000, 10, seed=1).drop(columns="y"), folder / "small.csv"
        )
        header, rows = small.read_bytes().split(b"\n", 1)
        large = folder / "large.csv"
        large.write_bytes(header + b"\n" + rows * 10)
        for label, path in (("1 million", small), ("10 million", large)):
            ours = measure(*BAKEOFF, "score", folder / "runs", path, "--out", folder / "out.csv")
            print(f"{label:<11} bakeoff {ours.seconds:5.1f} s {ours.megabytes:5.0f} MB", flush=True)
        plain = measure(sys.executable, __file__, folder / "runs", large, folder / "bare.csv")
        print(
            f"10 million  bare    {plain.seconds:5.1f} s: ratio {ours.seconds / plain.seconds:.2f}"
        )


if __name__ == "__main__":
    bare(*sys.argv[1:]) if sys.argv[1:] else main()
