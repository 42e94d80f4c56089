"""Gaps that are too rare to learn from. A booster would take one for an extreme value."""

from collections.abc import Sequence

import numpy as np

from bakeoff.model.features.operations import Typed
from bakeoff.table.values.columns import Column

_FEW, _FEW_SHARE = 10, 0.01
_SAMPLE = 20_000


def has_few_gaps(values: np.ndarray) -> bool:
    return bool(np.isnan(values).sum() < min(_FEW, _FEW_SHARE * len(values)))


def fit_middles(typed: Typed, columns: Sequence[Column]) -> dict[str, float]:
    """The medians of the numbers and dates that have few gaps."""
    ordered = {c.name: typed[c.name] for c in columns if c.kind in ("number", "date")}
    some = {n: x[:: len(x) // _SAMPLE + 1] for n, x in ordered.items() if has_few_gaps(x)}
    return {name: float(np.sort(x)[np.isfinite(x).sum() // 2]) for name, x in some.items()}
