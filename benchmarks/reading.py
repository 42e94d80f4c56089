"""Reading, splitting, typing and auditing a million rows, beside pandas.read_csv(dtype=str)."""

import tempfile
import time
from pathlib import Path

import pandas as pd
from harness import mixed_table, write_csv

from bakeoff.pipelines.data_processing import nodes
from bakeoff.recipe import parse_recipe


def read_and_audit(path: Path) -> None:
    r = parse_recipe({"target": {"column": "y"}})
    table, reading = nodes.read_table(str(path), None, r.table, r.target, r.derive)
    derived, outcomes, timeline, labels = nodes.encode_labels(
        table, reading, r.table, r.target, r.columns, r.derive, r.split
    )
    train, train_outcomes, test, _, labels = nodes.split_table(
        table,
        derived,
        outcomes,
        labels,
        reading,
        None,
        r.target,
        r.columns,
        r.split,
        None,
        0,
    )
    *_, intake = nodes.audit_columns(
        train, train_outcomes, labels, reading, timeline, r.table, r.columns, r.preprocess
    )
    nodes.type_test_rows(test, intake)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = write_csv(mixed_table(1_000_000), Path(folder) / "table.csv")
        seconds = []
        for work in (lambda: pd.read_csv(path, dtype=str), lambda: read_and_audit(path)):
            started = time.perf_counter()
            work()
            seconds.append(time.perf_counter() - started)
    print(f"pandas {seconds[0]:.1f} s, bakeoff {seconds[1]:.1f} s: {seconds[1] / seconds[0]:.2f}x")


if __name__ == "__main__":
    main()
