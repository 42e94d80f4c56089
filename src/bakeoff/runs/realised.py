"""Judge a batch by its labels, on the very predictions that were issued."""

from typing import Any

import pandas as pd

from bakeoff.batch.issued import AMOUNT, RECALLED, named
from bakeoff.batch.terms import FEWEST_ROWS, LABEL, Terms
from bakeoff.bundle import adapter
from bakeoff.decision.intervals import clearly_worse
from bakeoff.decision.summary import Test
from bakeoff.model.memory import own_rows
from bakeoff.runs.ledger import ISSUED, ScoredBatch

# From 95% intervals to 99.9% ones: at 95%, half of all sound months would have an alarm.
_WIDER = 3.29 / 1.96


def recorded_terms(batch: ScoredBatch) -> Terms:
    terms: Terms = adapter(Terms).validate_python(batch.facts)
    return terms


def _worse(now: Test, then: Test, metric: str) -> bool | None:
    both = (
        n
        for n in (metric, "gain")
        if all(t.get(n, {}).get("value") is not None for t in (now, then))
    )
    return max((clearly_worse(now[name], then[name], name, _WIDER) for name in both), default=None)


def realised(batch: ScoredBatch, known: pd.DataFrame) -> dict[str, Any]:
    """`known` has the labels by their rows' places in the batch, and any amounts that came too."""
    facts, terms, record = batch.facts, recorded_terms(batch), pd.read_parquet(batch.home / ISSUED)
    own = own_rows(record[RECALLED].to_numpy(), facts["chance"])[known.index]
    found = {"labelled": len(known), "trained_on": int(own.sum()), "realised": {}, "worse": None}
    known, rows = known[~own], record.loc[known.index[~own]]
    amounts = known.combine_first(named(rows, AMOUNT)).add_prefix(AMOUNT)
    rows = terms.counted(rows.assign(**amounts, **known[[LABEL]]))
    if rows[LABEL].nunique() < 2:
        return found
    now = terms.figures(rows)
    unlike = facts["top"] or len(rows) < FEWEST_ROWS or terms.lacks_weight(rows)
    worse = None if unlike else _worse(now, facts["promised"], facts["metric"])
    return found | {"realised": now, "worse": worse}
