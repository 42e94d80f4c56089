"""Each row's main reasons: the largest of the parts that add up to its prediction."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from bakeoff.errors import number
from bakeoff.model.contributions import Contributions
from bakeoff.model.spec import Model

REASONS = 3
_LEAST = 0.0005  # of a probability: less would show as 0.000


def signed(move: float, model: Model) -> str:
    shown = number(abs(move)) if model.task.outputs == 1 else f"{abs(move):.3f}"
    return f"{'-' if move < 0 else '+'}{shown}"


def _shown(values: np.ndarray | pd.Series, show: Callable[..., str]) -> np.ndarray:
    """Each distinct value is put into words once."""
    positions, distinct = pd.factorize(values, use_na_sentinel=False)
    return np.array([show(value) for value in distinct.tolist()], dtype=object)[positions]


def _rounded(values: np.ndarray) -> np.ndarray:
    """To no fewer digits than are shown, which leaves far fewer distinct values."""
    size = np.floor(np.log10(np.nan_to_num(np.abs(values)).clip(1e-12, 9_999)))
    return np.asarray(np.round(values * 10 ** (3 - size)) / 10 ** (3 - size))


def reasons(
    parts_of: Contributions, typed: pd.DataFrame, forecast: np.ndarray
) -> dict[str, np.ndarray]:
    """A row that is flagged, or given one of several classes, has only those that speak for it."""
    model, task = parts_of.model, parts_of.model.task
    parts = np.pad(parts_of(typed, forecast), ((0, 0), (0, REASONS)))
    sizes = np.abs(parts)
    if task.outputs > 1:
        sizes[(model.decide(forecast) == task.focus(forecast))[:, None] & (parts < 0)] = 0
    found, rows = {}, np.arange(len(typed))
    for rank in range(REASONS):
        places, texts = sizes.argmax(axis=1), np.full(len(typed), "", dtype=object)
        places[sizes[rows, places] <= (_LEAST if task.outputs > 1 and rank else 0)] = -1
        sizes[rows, places] = 0
        for at in np.unique(places[places >= 0]):
            column, chosen = model.schema.columns[at], places == at
            values = typed[column.name][chosen]
            values = _rounded(values.to_numpy()) if column.kind == "number" else values
            moves = _rounded(parts[chosen, at]) if task.outputs == 1 else parts[chosen, at].round(3)
            figures = _shown(moves, lambda move: f" ({signed(move, model)})")
            texts[chosen] = f"{column.name} = " + _shown(values, column.show) + figures
        found[f"reason_{rank + 1}"] = texts
    return found
