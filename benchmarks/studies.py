"""The five studies and the benchmark's tables in full, beside another checkout's figures and times.

python benchmarks/studies.py [OTHER/src]
"""

import json
import sys
import tempfile
from pathlib import Path

from harness import BAKEOFF, ROOT, measure
from tables import SHARED, TABLES, write_split


def figures(summary: dict) -> list:
    means = [(row["model"], round(row["mean"] or 0, 9)) for row in summary["leaderboard"]]
    test = {k: v["value"] for k, v in (summary["test"] or {}).items() if k != "confusion"}
    rounded = {name: value and round(value, 9) for name, value in test.items()}
    return [summary["winner"], means, rounded, (summary["test"] or {}).get("confusion")]


def main() -> None:
    sources, totals = [str(ROOT / "src"), *sys.argv[1:]], [0.0] * len(sys.argv)
    with tempfile.TemporaryDirectory() as scratch:
        runs = {}
        for path in sorted((SHARED / "reference").glob("*.json")):
            table = SHARED / "data" / json.loads(path.read_text())["data"]["file"]
            recipe = ROOT / "conf" / "studies" / path.stem / "parameters.yml"
            runs[path.stem] = [table, "--recipe", recipe, "--exhaustive"]
        for name in TABLES:
            train, _, target = write_split(name, Path(scratch))
            runs[name] = [train, "--target", target]
        for name, arguments in runs.items():
            done = [
                measure(
                    "env",
                    f"PYTHONPATH={source}",
                    *BAKEOFF,
                    "run",
                    *arguments,
                    "--json",
                    "--out",
                    f"{scratch}/{name}{at}",
                )
                for at, source in enumerate(sources)
            ]
            totals = [total + each.seconds for total, each in zip(totals, done, strict=True)]
            same = all(figures(each.json) == figures(done[0].json) for each in done)
            winner, means, *_ = figures(done[0].json)
            seconds = " ".join(f"{each.seconds:5.1f} s" for each in done)
            print(
                f"{name:<17} {seconds}  {'same' if same else 'DIFFERENT'}",
                f"{winner} {dict(means)[winner]:.4f}",
                flush=True,
            )
    print(f"{'all':<17}", *(f"{total:5.1f} s" for total in totals))


if __name__ == "__main__":
    main()
