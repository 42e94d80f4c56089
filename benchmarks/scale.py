"""The default run on 100,000 and a million rows, on a wide table, and under a budget."""

import tempfile
from pathlib import Path

from harness import BAKEOFF, measure, mixed_table, write_csv


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        cases = [(100_000, 20, None), (1_000_000, 20, None), (2_000, 2_000, None)]
        cases += [(100_000, 20, 6), (1_000_000, 20, 25), (2_000, 2_000, 20)]
        for rows, columns, budget in cases:
            path = folder / f"{rows}-{columns}.csv"
            if not path.exists():
                write_csv(mixed_table(rows, columns), path)
            options = ["--budget", budget] if budget else []
            run = measure(*BAKEOFF, "run", path, "--target", "y", "--json", *options, cwd=folder)
            print(
                f"{rows:>9,} x {columns:<5} budget {budget or '-':<3} {run.seconds:6.1f} s "
                f"{run.megabytes:6.0f} MB  ROC AUC {run.json['test']['roc_auc']['value']:.4f}  "
                f"{run.json['winner']}",
                flush=True,
            )


if __name__ == "__main__":
    main()
