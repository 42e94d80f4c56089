"""How far one run is ahead of another, row by row, and what changed between them."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from bakeoff.bundle import jsonable
from bakeoff.decision.evidence import probabilities_in
from bakeoff.decision.intervals import Bootstrap, Forecast
from bakeoff.decision.summary import cut_of
from bakeoff.errors import InputError, listing, number
from bakeoff.options import flat
from bakeoff.runs.stored import StoredRun
from bakeoff.table.names import match_columns
from bakeoff.table.values import cells
from bakeoff.table.values.cells import row_hashes
from bakeoff.task.metrics import METRICS, score
from bakeoff.task.observations import Observations

_FEWEST_ROWS = 20
_UNCHANGED = 0.98  # of a column's cells, found in the other table's
_REPEATED = 0.05
_RELABELLED = 0.05  # fewer changed outcomes are corrections
_OF_THE_INVOCATION = ("run.", "table.path", "table.test", "ship.promote", "ship.require_live")
_OF_THE_QUESTION = ("split.related", "split.group", "split.time")
_ADVICE = "Choose by the folds: each look at the held-out rows wears them out."
_OTHER_QUESTIONS = (
    "The two were split to answer different questions, so a lead may only mean an easier one."
)


def _same_rows(first: pd.DataFrame, second: pd.DataFrame) -> np.ndarray:
    """For each row of the second table, its place in the first or -1, by the unchanged columns."""
    codes = []
    for name, spelt in match_columns(second.columns, first.columns).items():
        both = pd.concat(
            [cells.as_text(first[spelt]), cells.as_text(second[name])], ignore_index=True
        )
        codes.append(np.split(cells.keyed(both)[0], [len(first)]))
    if len(first) == len(second):
        in_place = [a for a, b in codes if np.array_equal(a, b) and a.any()]
        if len(in_place) > 1:  # the target alone could agree by being sorted
            return np.arange(len(second))
    kept = [
        (a, b) for a, b in codes if max(np.isin(a, b).mean(), np.isin(b, a).mean()) >= _UNCHANGED
    ]
    if len(kept) < 2:
        return np.full(len(second), -1)
    marks = (
        pd.Series(row_hashes(pd.DataFrame(np.column_stack(side))))
        for side in zip(*kept, strict=True)
    )
    earlier, later = (pd.MultiIndex.from_arrays([m, m.groupby(m).cumcount()]) for m in marks)
    # Once some columns differ, rows that agree in a few coarse others may be strangers.
    if len(kept) < len(codes) and (earlier.get_level_values(1) > 0).mean() > _REPEATED:
        return np.full(len(second), -1)
    return np.asarray(earlier.get_indexer(later))


@dataclass(frozen=True)
class _Predicted:
    known: Observations
    forecast: Forecast

    @classmethod
    def of(cls, run: StoredRun, part: str) -> "_Predicted":
        known = Observations.from_frame(run.load(f"{part}_observations"))
        scored = run.load("chosen_predictions" if part == "train" else "test_predictions")
        known = known.take(scored["row"].to_numpy()) if part == "train" else known
        return cls(known, Forecast(probabilities_in(scored)[: len(known)], cut_of(run.summary)))

    def take(self, rows: np.ndarray) -> "_Predicted":
        return _Predicted(
            self.known.take(rows), replace(self.forecast, scores=self.forecast.scores[rows])
        )


def _lead(first: StoredRun, second: StoredRun, places: np.ndarray, part: str) -> dict[str, Any]:
    earlier, later = (_Predicted.of(run, part) for run in (first, second))
    there = pd.Index(earlier.known.row).get_indexer(places[later.known.row])
    shared = np.flatnonzero(there >= 0)
    same = np.isclose(earlier.known.outcome[there[shared]], later.known.outcome[shared], atol=0)
    if np.sum(~same) > _RELABELLED * len(same):
        raise InputError(
            f"Of the rows that runs {first.id} and {second.id} share, {np.mean(~same):.0%} have "
            "another outcome in the second. They answer different questions, so cannot be compared."
        )
    earlier, later = earlier.take(there[shared[same]]), later.take(shared[same])
    if len(later.known) < _FEWEST_ROWS:
        return {"rows": len(later.known), "lead": None}
    truth, metric = (
        later.known.truth(second.task, second.summary["prevalence"]),
        METRICS[second.summary["metric"]],
    )
    both = [later.forecast, earlier.forecast]
    values = [float(metric(score(truth, each.scores, each.threshold))[0]) for each in both]
    low, high = Bootstrap(truth, later.known.clusters()).lead(both, metric, metric.sign)
    lead = {"value": metric.sign * (values[0] - values[1]), "low": low, "high": high}
    return {"rows": len(truth.labels), "lead": lead, "scores": values[::-1]}


def _changed(first: StoredRun, second: StoredRun) -> dict[str, Any]:
    """By what: the first's and the second's. For features, those that were added and removed."""
    sides = [
        dict(flat(run.recipe.model_dump(exclude={"scoring"})))
        | {"table": run.summary["table"]["sha256"][:12], "rows": run.summary["rows"]["read"]}
        | {"goal.metric": run.summary["metric"]}
        | {"winner": run.summary["winner"], "status": run.status}
        for run in (first, second)
    ]
    keys = (key for key in sides[0] if not key.startswith(_OF_THE_INVOCATION))
    changed: dict[str, Any] = {k: [s[k] for s in sides] for k in keys if sides[0][k] != sides[1][k]}
    before, after = (run.summary["features"] for run in (first, second))
    if set(before) != set(after):
        added, removed = (
            [n for n in after if n not in before],
            [n for n in before if n not in after],
        )
        changed["features"] = {"added": added, "removed": removed}
    return changed


def _standing(found: dict[str, Any], where: str, label: str) -> str:
    if not (lead := found["lead"]) or np.isnan(lead["value"]):
        return f"{where}, the two share too few rows to tell."
    word = (
        "clearly better"
        if lead["low"] > 0
        else "clearly worse"
        if lead["high"] < 0
        else "not clearly different"
    )
    return (
        f"{where} ({found['rows']:,} rows), the second is {word}: {label} "
        f"{number(found['scores'][1])} against {number(found['scores'][0])}, a lead of "
        f"{number(lead['value'])} (95% interval {number(lead['low'])} to {number(lead['high'])})."
    )


def _told(key: str, change: Any) -> str:
    if key == "features":
        return (
            "Features "
            + " and ".join(f"{how}: {listing(names)}" for how, names in change.items() if names)
            + "."
        )
    if key == "search.models":
        change = [
            listing([m["name"] or m["model"] for m in each]) if each else "the portfolio"
            for each in change
        ]
        if change[0] == change[1]:
            return "The models have other settings."
    return f"{key} went from {change[0]} to {change[1]}."


def compare_runs(first: StoredRun, second: StoredRun) -> dict[str, Any]:
    about = [
        [run.summary[key] for key in ("task", "classes", "positive")] for run in (first, second)
    ]
    if about[0] != about[1]:
        raise InputError(
            "The two runs differ in their task, classes or positive class, so cannot be compared."
        )
    places = _same_rows(first.load("raw_table"), second.load("raw_table"))
    tested = all(run.summary["rows"]["test"] for run in (first, second))
    held_out = _lead(first, second, places, "test") if tested else {"rows": 0, "lead": None}
    folds, changed = _lead(first, second, places, "train"), _changed(first, second)
    if not held_out["lead"] and not folds["lead"]:
        raise InputError(
            f"Runs {first.id} and {second.id} share too few rows to be compared. Train both on the "
            "same rows, with the same seed and split."
        )
    label = METRICS[second.summary["metric"]].label
    lines = [_standing(folds, "On the folds", label), _standing(held_out, "Held out", label)]
    lines += [_ADVICE if changed.keys().isdisjoint(_OF_THE_QUESTION) else _OTHER_QUESTIONS]
    lines += [_told(*each) for each in changed.items()] or ["Nothing changed between them."]
    found = {"runs": [first.id, second.id], "metric": second.summary["metric"], **held_out}
    return dict(jsonable(found | {"folds": folds, "changed": changed, "verdict": "\n".join(lines)}))
