"""The held-out figures for each value of the columns that a reviewer asks about."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from bakeoff.decision.aims import flagged
from bakeoff.decision.evaluation import held_out_figures
from bakeoff.decision.evidence import Evidence
from bakeoff.decision.intervals import Bootstrap, Forecast, Interval
from bakeoff.decision.summary import SegmentRecord, Test
from bakeoff.table.derive import ordered_column
from bakeoff.table.values import cells
from bakeoff.table.values.columns import Notation, read_column
from bakeoff.table.values.describe import guess_kind
from bakeoff.task.metrics import Truth

_FEW_NUMBERS = 12  # a number with more values is cut into quarters
_MOST_VALUES = 40  # the rarer ones count as one
_DRAWS = 400


def _values(column: pd.Series, notation: Notation) -> Iterator[tuple[str, np.ndarray]]:
    """Each with its rows."""
    empty, levels = np.asarray(cells.as_text(column) == ""), cells.spellings(column)
    if len(levels) > _FEW_NUMBERS and guess_kind(column) in ("number", "date"):
        written = ordered_column(column.to_frame(), str(column.name), notation)
        empty = np.isnan(values := np.asarray(read_column(column, written)))
        edges = np.nanquantile(values, [0.25, 0.5, 0.75], method="lower")
        quarters = np.where(empty, -1, np.searchsorted(edges, values))
        for rows in (quarters == at for at in np.unique(quarters[~empty])):
            ends = (written.show(end) for end in (values[rows].min(), values[rows].max()))
            yield " to ".join(dict.fromkeys(ends)), rows
    else:
        (positions, keys), main = cells.keyed(column), levels.nlargest(_MOST_VALUES, "rows").index
        for key in (key for key in levels.index if key in main):
            yield levels["label"][key], positions == keys.get_loc(key)
        if len(levels) > len(main):
            yield f"({len(levels) - len(main):,} others)", ~keys.isin(main)[positions] & ~empty
    if empty.any():
        yield "(empty)", empty


def _at_the_edge(test: Test, truth: Truth) -> Test:
    """Resampling cannot vary a rate of 0 or 1, so those get Jeffreys' interval."""
    margin, wider = 1 - float(betaincinv(len(truth.labels) + 0.5, 0.5, 0.025)), {}
    if (held := test.get("coverage")) and held["value"] in (0, 1):
        wider["coverage"] = held | {
            "low": max(held["value"] - margin, 0),
            "high": min(held["value"] + margin, 1),
        }
    if truth.task.outputs == 2 and not np.ptp(truth.labels):
        end, sign = ("high", 1) if truth.labels[0] == truth.acted_on else ("low", -1)
        wider["calibration"] = test["calibration"] | {end: test["calibration"][end] + sign * margin}
    return wider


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
            test |= _at_the_edge(test, bootstrap.truth)
            found.append(SegmentRecord(column=str(name), value=value, rows=len(own), test=test))
    return found
