"""Find repeated rows, and tell copies from coincidences."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from bakeoff.table import cells
from bakeoff.table.numbers import read_numbers
from bakeoff.table.schema import guess_kind


def _is_counter(column: pd.Series, different: int) -> bool:
    """A code or whole number that differs in every row cannot tell a copy from a case."""
    if different < len(column) or guess_kind(column.head(200)) in ("date", "text"):
        return False
    return not np.any(read_numbers(column.head(200)) % 1 > 0)


def _first_alike(columns: Iterable[np.ndarray], rows: int) -> np.ndarray:
    """For each row, the first row with the same codes. Stops once every row stands alone."""
    alive, key = np.arange(rows), np.zeros(rows, dtype=np.int64)
    for codes in columns:
        key = pd.factorize(key * (int(codes.max()) + 1) + codes[alive])[0]
        shared = np.bincount(key)[key] > 1
        alive, key = alive[shared], key[shared]
        if not len(alive):
            break
    first = np.arange(rows)
    first[alive] = pd.Series(alive).groupby(key).transform("first")
    return first


def find_repeats(table: pd.DataFrame) -> tuple[np.ndarray, bool]:
    """Number the distinct rows, and say whether their repeats could flatter a score.

    A table with few possible rows repeats by chance, and so will the rows to come. Repeats count
    as copies when they are over twice as many as shuffling each column leaves.
    """
    rows, used = len(table), []

    def coded() -> Iterable[np.ndarray]:
        for _, column in table.items():
            codes, keys = cells.keyed(column)
            if not _is_counter(column, len(keys)):
                used.append(codes)
                yield codes

    numbers = pd.factorize(_first_alike(coded(), rows))[0]
    repeats = rows - (numbers.max() + 1)
    if not repeats or not used:
        return np.arange(rows), False
    random = np.random.default_rng(0)
    by_chance = rows - len(np.unique(_first_alike(map(random.permutation, used), rows)))
    return numbers, bool(repeats > 2 * by_chance and rows - repeats >= 30)
