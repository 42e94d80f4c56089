"""Whether an amount that a gain comes from is known in advance."""

import numpy as np
import pandas as pd

from bakeoff.errors import quote
from bakeoff.findings import Finding
from bakeoff.model.features import signal
from bakeoff.recipe import Amount, Gain
from bakeoff.table.names import find_column
from bakeoff.task.observations import Observations

_TELLING = 0.85  # ROC AUC alone


def judge_amounts(
    amounts: pd.DataFrame, known: Observations, gain: Gain | None
) -> tuple[list[str], list[Finding]]:
    """Those that are known only afterwards: as stated, or else if they tell the outcome."""
    worths = [worth for _, worth in gain or () if isinstance(worth, Amount)]
    stated = {
        find_column(w.column, amounts.columns): w.afterwards
        for w in worths
        if w.afterwards is not None
    }
    afterwards, findings = [], []
    for name in amounts.columns:
        values = amounts[name].to_numpy()
        scores = signal.lifts(signal.by_range(values), known.label, signal.parts_of(known.unit))
        flat = [len(np.unique(np.nan_to_num(values[known.label == label]))) < 2 for label in (0, 1)]
        late = stated.get(name, any(flat) or signal.auc(known.label, scores) >= _TELLING)
        afterwards += [name] if late else []
        how = (
            "is known only afterwards, so each row's amount is estimated from the features"
            if late
            else "is known in advance, so each row is judged by its own amount"
        )
        advice = (
            "" if name in stated else f" If not, set afterwards: {str(not late).lower()} beside it."
        )
        findings.append(Finding("amounts", [name], f"In the gain, {quote(name)} {how}.{advice}"))
    return afterwards, findings
