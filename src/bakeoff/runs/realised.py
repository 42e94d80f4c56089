"""Judge a batch by its labels, on the very predictions that were issued."""

import contextlib
from dataclasses import replace
from typing import Any

import pandas as pd

from bakeoff.audit.describe import with_gains
from bakeoff.batch.issued import AMOUNT, FORECAST, ID, RECALLED, named
from bakeoff.batch.performance import FEWEST_ROWS
from bakeoff.bundle import adapter
from bakeoff.decision.evaluation import held_out_figures
from bakeoff.decision.intervals import Bootstrap, Forecast, clearly_worse
from bakeoff.decision.summary import Test
from bakeoff.errors import InputError
from bakeoff.model.memory import own_rows
from bakeoff.recipe import Gain
from bakeoff.runs.ledger import ISSUED, ScoredBatch
from bakeoff.table.names import match_columns
from bakeoff.table.values.columns import Notation
from bakeoff.task.binary import Binary
from bakeoff.task.kinds import AnyTask
from bakeoff.task.observations import Observations

# From 95% intervals to 99.9% ones: at 95%, half of all sound months would have an alarm.
_WIDER = 3.29 / 1.96
LABEL = "(label)"


def task_of(batch: ScoredBatch) -> AnyTask:
    task: AnyTask = adapter(AnyTask).validate_python(batch.facts["task"])
    return task


def _observed(batch: ScoredBatch, known: pd.DataFrame, record: pd.DataFrame) -> Observations:
    """With their groups, weights and gains, as the promise had them."""
    facts, task = batch.facts, task_of(batch)
    rows = Observations.of(known[LABEL].to_numpy(dtype=float if task.outputs == 1 else int))
    for group in match_columns(filter(None, [facts["group"]]), facts["ids"]).values():
        rows = replace(rows, unit=pd.factorize(record[ID + group])[0])
    if (weight := facts["weight"]) and known[weight].notna().all():
        rows = replace(rows, weight=(known[weight] / known[weight].mean()).to_numpy())
    if facts["gain"] and isinstance(task, Binary):
        with contextlib.suppress(InputError):  # an amount has not come, so there is no gain yet
            amounts = known.reset_index(drop=True)
            return with_gains(rows, amounts, task, Gain(**facts["gain"]), Notation())
    return rows


def _worse(now: Test, then: Test, metric: str) -> bool | None:
    both = (
        n
        for n in (metric, "gain")
        if all(t.get(n, {}).get("value") is not None for t in (now, then))
    )
    return max((clearly_worse(now[name], then[name], name, _WIDER) for name in both), default=None)


def realised(batch: ScoredBatch, known: pd.DataFrame) -> dict[str, Any]:
    """`known` has the labels by their rows' places in the batch."""
    facts, record = batch.facts, pd.read_parquet(batch.home / ISSUED)
    own = own_rows(record[RECALLED].to_numpy(), facts["chance"])[known.index]
    found = {"labelled": len(known), "trained_on": int(own.sum()), "realised": {}, "worse": None}
    known = known[~own].combine_first(named(record, AMOUNT).loc[known.index[~own]])
    if (weight := facts["weight"]) and known[weight].notna().any():
        known = known[known[weight] > 0]
    if known[LABEL].nunique() < 2:
        return found
    rows = _observed(batch, known, record := record.loc[known.index])
    forecast = Forecast(named(record, FORECAST).to_numpy(), facts["threshold"])
    now = held_out_figures(Bootstrap(rows.truth(task_of(batch)), rows.clusters()), forecast)
    unlike = facts["top"] or len(rows) < FEWEST_ROWS or (weight and rows.weight is None)
    worse = None if unlike else _worse(now, facts["promised"], facts["metric"])
    return found | {"realised": now, "worse": worse}
