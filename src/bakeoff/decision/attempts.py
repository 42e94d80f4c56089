"""Count the attempts on one set of held-out rows, which choosing by them wears out."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bakeoff.findings import Finding
from bakeoff.task.observations import Observations

_MARKS = 24
_WORN = 5  # attempts; the best of five equal models looks over a standard error better than it is


@dataclass(frozen=True)
class Attempt:
    marks: list[int]  # the least hashes of its held-out rows, which like sets of rows share
    result: tuple[float | None, float | None]  # the held-out figure, and the threshold


def marks_of(train: Observations, test: Observations) -> list[int]:
    """Keyed by all of the table's outcomes, so that they give none of them away."""
    both = train + test
    key = hashlib.sha256(both.outcome[np.argsort(both.row)].tobytes()).hexdigest()[:16]
    hashes = pd.util.hash_array(test.row.astype(np.uint64) ^ np.uint64(int(key, 16)))
    return [
        int.from_bytes(hashlib.sha256(h.tobytes()).digest()[:4]) for h in np.sort(hashes)[:_MARKS]
    ]


def count_attempts(this: Attempt, earlier: Iterable[Attempt]) -> tuple[int, list[Finding]]:
    """A run that only repeats another, to the last digit, is no new attempt."""
    same = (e for e in earlier if 2 * len({*e.marks} & {*this.marks}) > len(this.marks))
    attempts = len({tuple(each.result) for each in (this, *same)})
    message = (
        f"These held-out rows have now tested {attempts} attempts. If you pick the best by their "
        "figures, those will flatter it. Choose by the folds, as the leaderboard and bakeoff "
        "compare give them, and confirm on new rows."
    )
    return attempts, [Finding("attempts", [], message)] if attempts >= _WORN else []
