"""The tables that are made from a summary."""

from typing import Any

import pandas as pd

from bakeoff.decision.summary import Summary
from bakeoff.task.metrics import METRICS

_LEADERBOARD = ["model", "mean", "std", "folds", "seconds", "tied", "behind", "p_value"]


def leaderboard_table(summary: Summary) -> pd.DataFrame:
    return pd.DataFrame(summary["leaderboard"])[[*_LEADERBOARD, "status", "note"]]


def metrics_table(summary: Summary, on_folds: dict[str, dict[str, float | None]]) -> pd.DataFrame:
    """Models by metrics: held-out if the study tests every model, else out-of-fold."""
    tested = {row["model"]: row["test"] for row in summary["leaderboard"] if "test" in row}
    return values_table(tested) if tested else _table(on_folds)


def values_table(tests: dict[str, dict[str, Any]]) -> pd.DataFrame:
    return _table(
        {
            n: {m: t[m]["value"] for m in t if m not in ("confusion", "calibration")}
            for n, t in tests.items()
        }
    )


def _table(values: dict[str, dict[str, float | None]]) -> pd.DataFrame:
    return pd.DataFrame.from_dict(values, orient="index", dtype=float).reset_index(names="model")


def ranks_table(metrics: pd.DataFrame) -> pd.DataFrame:
    """1 is the best in each column."""
    signed = metrics.set_index("model").apply(lambda column: column * METRICS[column.name].sign)
    return signed.round(10).rank(ascending=False, method="min").astype("Int64").reset_index()
