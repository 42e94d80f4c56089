"""Reading, splitting, typing and auditing a million rows, beside pandas.read_csv(dtype=str)."""

import tempfile
import time
from pathlib import Path

import pandas as pd
from harness import in_memory, mixed_table, write_csv


def read_and_audit(path: Path) -> None:
    in_memory(str(path), {"target": {"column": "y"}}, "train_features", "test_features")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = write_csv(mixed_table(1_000_000), Path(folder) / "table.csv")
        seconds = []
        in_memory(mixed_table(500), {"target": {"column": "y"}}, "audit")  # the imports
        for work in (lambda: pd.read_csv(path, dtype=str), lambda: read_and_audit(path)):
            started = time.perf_counter()
            work()
            seconds.append(time.perf_counter() - started)
    print(f"pandas {seconds[0]:.1f} s, bakeoff {seconds[1]:.1f} s: {seconds[1] / seconds[0]:.2f}x")


if __name__ == "__main__":
    main()
