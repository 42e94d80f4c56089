"""Milliseconds for `result.model` to score one row of the HMEQ loans, beside another checkout's.

python benchmarks/latency.py [OTHER/src]
"""

import os
import subprocess
import sys
import tempfile
import time

import numpy as np
import pandas as pd
from harness import ROOT
from tables import SHARED

TABLE = SHARED / "tables" / "hmeq.csv"
ROWS = 500


def measure(out: str) -> None:
    import bakeoff

    model, table = bakeoff.load(out).model, pd.read_csv(TABLE).sample(ROWS, random_state=0)
    seconds = []
    for row in (table.iloc[[at]] for at in range(ROWS)):
        started = time.perf_counter()
        model.predict_proba(row)
        seconds.append(time.perf_counter() - started)
    print(1000 * np.median(seconds))


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        sources = {s: f"{scratch}/{at}" for at, s in enumerate([str(ROOT / "src"), *sys.argv[1:]])}

        def python(source: str, *arguments: object) -> str:
            words, settings = [sys.executable, *map(str, arguments)], {"PYTHONPATH": source}
            done = subprocess.run(words, env=os.environ | settings, capture_output=True, check=True)
            return done.stdout.decode()

        for source, out in sources.items():
            python(source, "-m", "bakeoff", "run", TABLE, "--target", "BAD", "--out", out)
        rounds = [
            [float(python(s, __file__, "--in", o)) for s, o in sources.items()] for _ in "abc"
        ]
    for source, milliseconds in zip(sources, np.median(rounds, axis=0), strict=True):
        print(f"{source}: {milliseconds:.2f} ms")


if __name__ == "__main__":
    measure(sys.argv[2]) if "--in" in sys.argv else main()
