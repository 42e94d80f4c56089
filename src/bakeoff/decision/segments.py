"""The held-out figures for each value of the columns that a reviewer asks about."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from bakeoff.decision.aims import flagged
from bakeoff.decision.evaluation import held_out_figures
from bakeoff.decision.evidence import Evidence
from bakeoff.decision.intervals import Bootstrap, Forecast, Interval
from bakeoff.decision.summary import SegmentRecord
from bakeoff.table.values import cells
from bakeoff.table.values.columns import VOCABULARY, Notation
from bakeoff.task.amounts import as_amounts

_FEW_NUMBERS = 12  # a number with more values is cut into quarters
_MOST_VALUES = 40  # the rarer ones count as one
_DRAWS = 400


def _values(column: pd.Series, notation: Notation) -> Iterator[tuple[str, np.ndarray]]:
    """Each with its rows."""
    empty, levels = np.asarray(cells.as_text(column) == ""), cells.spellings(column)
    if len(levels) > _FEW_NUMBERS and (amounts := as_amounts(column, notation, VOCABULARY)):
        empty = np.isnan(values := amounts.encode(column))
        edges = np.nanquantile(values, [0.25, 0.5, 0.75], method="lower")
        quarters = np.where(empty, -1, np.searchsorted(edges, values))
        for rows in (quarters == at for at in np.unique(quarters[~empty])):
            ends = (amounts.written.show(end) for end in (values[rows].min(), values[rows].max()))
            yield " to ".join(dict.fromkeys(ends)), rows
    else:
        (positions, keys), main = cells.keyed(column), levels.nlargest(_MOST_VALUES, "rows").index
        for key in (key for key in levels.index if key in main):
            yield levels["label"][key], positions == keys.get_loc(key)
        if len(levels) > len(main):
            yield f"({len(levels) - len(main):,} others)", ~keys.isin(main)[positions] & ~empty
    if empty.any():
        yield "(empty)", empty


def find_segments(
    columns: pd.DataFrame, evidence: Evidence, clusters: np.ndarray, notation: Notation
) -> list[SegmentRecord]:
    # A stated prevalence holds for all rows together, and not within each segment.
    truth = replace(evidence.truth, weights=evidence.truth.weigh()[0], prevalence=None)
    found = []
    for name, column in columns.items():
        for value, rows in _values(column, notation):
            own = pd.factorize(clusters[rows])[0]
            bootstrap = Bootstrap(
                truth.take(rows), own if own.max() > 1 else np.arange(len(own)), draws=_DRAWS
            )
            forecast = Forecast(evidence.probabilities[rows], evidence.threshold)
            test = held_out_figures(bootstrap, forecast)
            if evidence.threshold is not None:
                test["flagged"] = Interval(
                    *np.clip(bootstrap.interval(forecast, flagged), 0, 1)
                )._asdict()
            found.append(SegmentRecord(column=str(name), value=value, rows=len(own), test=test))
    return found
