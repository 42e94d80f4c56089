"""Measure labelled rows on the terms of the promise: with its groups, weights and gains."""

import contextlib
from dataclasses import dataclass, replace

import pandas as pd

from bakeoff.audit.describe import with_gains
from bakeoff.batch.issued import AMOUNT, FORECAST, ID, named
from bakeoff.decision.evaluation import held_out_figures
from bakeoff.decision.intervals import Bootstrap, Forecast
from bakeoff.decision.summary import Test
from bakeoff.errors import InputError
from bakeoff.recipe import Gain
from bakeoff.table.names import match_columns
from bakeoff.table.values.columns import Notation
from bakeoff.task.binary import Binary
from bakeoff.task.kinds import AnyTask
from bakeoff.task.observations import Observations

FEWEST_ROWS = 30
LABEL = "(label)"


@dataclass(frozen=True)
class Terms:
    """Its methods take rows of a scoring's record, with their labels."""

    task: AnyTask
    threshold: float | None
    weight: str | None
    gain: Gain | None
    group: str | None

    def lacks_weight(self, rows: pd.DataFrame) -> bool:
        return self.weight is not None and bool(rows[AMOUNT + self.weight].isna().all())

    def counted(self, rows: pd.DataFrame) -> pd.DataFrame:
        weighted = self.weight and not self.lacks_weight(rows)
        return rows[rows[f"{AMOUNT}{self.weight}"] > 0] if weighted else rows

    def _observed(self, rows: pd.DataFrame) -> Observations:
        ids, amounts = named(rows, ID), named(rows, AMOUNT).reset_index(drop=True)
        known = Observations.of(rows[LABEL].to_numpy(float if self.task.outputs == 1 else int))
        for group in match_columns(filter(None, [self.group]), ids.columns).values():
            known = replace(known, unit=pd.factorize(ids[group])[0])
        if self.weight and not self.lacks_weight(rows):
            weights = amounts[self.weight].to_numpy()
            known = replace(known, weight=weights / weights.mean())
        if self.gain and isinstance(self.task, Binary):
            with contextlib.suppress(InputError):  # an amount has not come, so there is no gain yet
                return with_gains(known, amounts, self.task, self.gain, Notation())
        return known

    def figures(self, counted: pd.DataFrame) -> Test:
        known, said = self._observed(counted), named(counted, FORECAST).to_numpy()
        bootstrap = Bootstrap(known.truth(self.task), known.clusters())
        return held_out_figures(bootstrap, Forecast(said, self.threshold))
