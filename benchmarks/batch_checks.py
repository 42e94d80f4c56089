"""What becomes of clean batches, of segments, of drift and of faults, on public tables."""

import contextlib
import io
import sys
import tempfile
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from tables import write_split

import bakeoff

NAMES = ["bank", "telco", "hmeq", "magic04", "adult", "wine"]
SIZES = [30, 100, 300, 1_000]

Case = tuple[str, str, pd.DataFrame]  # its kind, the column to name, the batch


def ordinary(rest: pd.DataFrame) -> Iterator[Case]:
    for n in range(40):
        yield "clean", "", rest.sample(SIZES[n % 4], random_state=n)
    for _, column in rest.items():
        if column.nunique() <= 20:
            parts = [column == value for value in column.value_counts().index[:4]]
        elif column.dtype.kind in "if":
            parts = [column <= column.quantile(0.1), column >= column.quantile(0.9)]
        else:
            continue
        yield from (
            ("one segment", "", rest[part].head(1_000)) for part in parts if part.sum() > 50
        )


def changed(batch: pd.DataFrame, names: list[str]) -> Iterator[Case]:
    tenth = np.arange(len(batch)) % 10 == 0
    for name, other in zip(names, np.roll(names, 1), strict=True):
        column = batch[name].astype(float)
        changes = {
            "half a deviation up": column + column.std() / 2,
            "sign flipped": -column,
            "times 100": column * 100,
            "divided by 100": column / 100,
            "a tenth times 1,000": column.mask(tenth, column * 1_000),
            "a tenth divided by 1,000": column.mask(tenth, column / 1_000),
            "empty": column * np.nan,
            "zero": column * 0,
        }
        yield from ((kind, name, batch.assign(**{name: new})) for kind, new in changes.items())
        yield "swapped", name, batch.assign(**{name: batch[other], other: column})


def fate(out: str, name: str, batch: pd.DataFrame) -> str:
    findings = bakeoff.score(out, batch, force=True).attrs["findings"]
    findings = [finding for finding in findings if finding["check"] != "status"]
    if any(finding["check"] == "broken" for finding in findings):
        return "stopped"
    return "reported" if any(not name or name in f["columns"] for f in findings) else "quiet"


def main(seed: int) -> None:
    warnings.simplefilter("ignore")
    fates: dict[str, Counter[str]] = defaultdict(Counter)
    for table in NAMES:
        with tempfile.TemporaryDirectory() as out, contextlib.redirect_stderr(io.StringIO()):
            train, test, target = write_split(table, Path(out), seed)
            result = bakeoff.run(train, target, out=out, models="lightgbm")
            rest = pd.read_csv(test).drop(columns=target)
            weights = {n: own.weight for n, own in result.model.model_.card.profile.columns.items()}
            amounts = [n for n in weights if rest[n].dtype.kind in "if" and rest[n].nunique() > 20]
            main = sorted(amounts, key=lambda name: -weights[name])[:3]
            for kind, name, batch in (*ordinary(rest), *changed(rest.head(1_000), main)):
                fates[kind][fate(out, name, batch)] += 1
    print(pd.DataFrame(fates).T.fillna(0).astype(int)[["quiet", "reported", "stopped"]])


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 0)
