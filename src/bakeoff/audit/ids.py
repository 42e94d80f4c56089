"""Tell ids and row counters from measurements."""

import re

import numpy as np
import pandas as pd

from bakeoff.table.values import cells
from bakeoff.table.values.columns import guess_kind
from bakeoff.table.values.numbers import read_numbers

_FEWEST = 20
_SAMPLE = 20_000
_ID_WORD = re.compile(r"(?i:(^|[^a-z])(id|uuid|guid|key|ref|no|nr)$|^id[^a-z])|[a-z](Id|ID)$")


def named_like_id(name: str) -> bool:
    return bool(_ID_WORD.search(name))


def is_id(column: pd.Series, places: np.ndarray, cases: int) -> bool:
    """A code or whole number that nearly every case has to itself.

    `places` are the rows' places in the file, and `cases` is the number of rows less copies.
    """
    some = slice(None, None, len(column) // _SAMPLE + 1)
    sample = column.iloc[some]
    if cases < _FEWEST and not named_like_id(str(column.name)):
        return False
    if sample.nunique() < 0.9 * len(sample) * cases / len(column):
        return False
    kind = guess_kind(sample)
    if kind == "category":
        return bool(cells.as_text(column).nunique() >= 0.95 * cases)
    values = read_numbers(sample) if kind == "number" else np.array([])
    filled = np.isfinite(values)
    if not filled.any() or np.any(values[filled] % 1) or column.nunique() < 0.98 * cases:
        return False
    values, order = values[filled], places[some][filled]
    dense = np.ptp(values) < 3 * (places.max() + 1)
    # A table sorted by an amount rises too, but not in equal steps.
    steps = np.diff(values[np.argsort(order)]) / np.diff(np.sort(order))
    counts_up = len(steps) > 0 and np.mean(steps == np.median(steps)) > 0.5
    fixed_width = values.min() >= 1e8 and len(set(np.log10(values).astype(int))) == 1
    named = named_like_id(str(column.name)) or str(column.name).lower().endswith("number")
    return bool(dense or counts_up or fixed_width or named)
