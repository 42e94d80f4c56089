"""Find repeated rows, and tell copies from coincidences."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from bakeoff.cores import spread_as_needed
from bakeoff.table.values import cells
from bakeoff.table.values.numbers import read_numbers


def _is_tag(column: pd.Series, codes: np.ndarray, keys: pd.Index) -> bool:
    """An id, name or timestamp that differs in nearly every row, as it would between copies."""
    filled = int(np.sum((keys != "")[codes]))
    return len(keys) >= 0.9 * filled > 0 and not np.any(read_numbers(column.head(200)) % 1 > 0)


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
    numbers, flatters, tags = _repeats(table, skip_tags=True)
    # Without a whole-number amount that passed for a tag, copies can drown among coincidences.
    if tags and not flatters and numbers.max() + 1 < len(table):
        numbers, flatters, _ = _repeats(table, skip_tags=False)
    return numbers, flatters


def _repeats(table: pd.DataFrame, *, skip_tags: bool) -> tuple[np.ndarray, bool, int]:
    rows, used, tags = len(table), [], []

    def coded() -> Iterable[np.ndarray]:
        columns = [column for _, column in table.items()]
        keyed = spread_as_needed(cells.keyed, columns, rows)
        for column, (codes, keys) in zip(columns, keyed, strict=True):
            skipped = _is_tag(column, codes, keys) and (skip_tags or len(keys) == rows)
            if skipped:
                tags.append(column.name)
            else:
                used.append(codes)
                yield codes

    numbers = pd.factorize(_first_alike(coded(), rows))[0]
    repeats = rows - (numbers.max() + 1)
    if not repeats:
        return numbers, False, len(tags)
    random = np.random.default_rng(0)
    by_chance = rows - len(np.unique(_first_alike(map(random.permutation, used), rows)))
    return numbers, bool(repeats > 2 * by_chance and rows - repeats >= 30), len(tags)
