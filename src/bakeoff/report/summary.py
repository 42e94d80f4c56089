"""Gather a run's records into its summary."""

from dataclasses import asdict, dataclass
from typing import Any

import pandas as pd

from bakeoff.audit.columns import Audit
from bakeoff.bundle import adapter, jsonable
from bakeoff.decision.choice import Choice
from bakeoff.decision.final import Assessment
from bakeoff.decision.summary import SegmentRecord, Summary, TuningRecord
from bakeoff.decision.verdict import verdict_lines
from bakeoff.files import FORMAT
from bakeoff.model.learners.models import BASELINE, find_model
from bakeoff.recipe import Recipe
from bakeoff.report.facts import RunFacts
from bakeoff.report.terms import terms
from bakeoff.search.trials import Trial
from bakeoff.task.regression import Regression


@dataclass(frozen=True)
class Extras:
    tuned: list[Trial]
    segments: list[SegmentRecord]
    constraint_cost: Any


def _tuning_row(trial: Trial, tuned: list[Trial]) -> TuningRecord:
    base = trial.candidate.tuned_from
    ran = [set(t.scored) for t in tuned if t.candidate.tuned_from == base and t.scored]
    scores = pd.Series(trial.scored, dtype=float)
    return {
        "model": base,
        "params": trial.candidate.tuned,
        "mean": scores.mean(),
        "shared_mean": scores[scores.index.isin(set.intersection(*ran) if ran else [])].mean(),
        "folds": len(trial.scores),
        "status": trial.status,
    }


def summarise(
    facts: RunFacts,
    audit: Audit,
    choice: Choice,
    assessment: Assessment,
    extras: Extras,
    recipe: Recipe,
) -> Summary:
    task, evaluation, goal, design = (
        audit.task,
        assessment.evaluation,
        recipe.goal,
        choice.designs[0],
    )
    tests, tests_at = evaluation.tests, evaluation.tests_at
    leaderboard: list[Any] = [asdict(row) for row in choice.leaderboard]
    for row in leaderboard if recipe.report.every_model else ():
        if row["model"] in tests:
            row |= {"test": tests[row["model"]], "test_at": tests_at.get(row["model"], {})}
    summary: Summary = {
        "format": FORMAT,
        "run": facts.id,
        "status": assessment.status,
        "task": task.kind,
        "table": {"name": audit.reading.name, "sha256": audit.reading.sha256},
        "target": task.target.column,
        "classes": getattr(task.target, "labels", None),
        "positive": task.positive_label,
        "metric": goal.metric,
        "prevalence": goal.prevalence,
        "rows": {
            "read": audit.reading.rows,
            "train": assessment.trained,
            "test": assessment.tested,
        },
        "features": [column.name for column in audit.columns],
        "inputs": audit.inputs,
        "findings": [
            {"check": f.check, "columns": f.columns, "message": f.message}
            for f in assessment.findings
        ],
        "leaderboard": leaderboard,
        "tuning": [_tuning_row(trial, extras.tuned) for trial in extras.tuned],
        "picks": choice.picks,
        "winner": choice.winner,
        "threshold": None if design.rule.by_gain else design.rule.threshold,
        "calibrated": design.rule.calibration is not None,
        "beats_baseline": evaluation.beats.get(BASELINE, False),
        "test": tests.get(choice.winner),
        "test_at": tests_at.get(choice.winner, {}),
        "baselines": {
            name: {
                "test": tests[name],
                "beaten": won,
                "metric": goal.metric if name == BASELINE else task.rival_metric(goal),
            }
            for name, won in evaluation.beats.items()
        },
        "per_thousand": evaluation.per_thousand,
        "gains": evaluation.gains,
        "segments": extras.segments,
        "attempts": assessment.attempts,
        "refit": assessment.refit,
        "learners": sorted({find_model(c.model).library for c in design.candidates}),
        "report": facts.report,
        "verdict": "",
    }
    if design.rule.by_gain and design.rule.threshold is not None:
        summary["least_gain"] = design.rule.threshold
    if recipe.run.name:
        summary["name"] = recipe.run.name
    if evaluation.in_use and audit.in_use:
        name = audit.in_use.column
        summary["baselines"][f"{name} (column)" if name in evaluation.beats else name] = (
            evaluation.in_use
        )
    if monotone := recipe.columns.monotone:
        summary["monotone"] = {"columns": dict(monotone), "cost": extras.constraint_cost}
    if audit.weight:
        summary["weight"] = audit.weight
    if isinstance(task, Regression):
        summary["unit"], summary["guess"] = task.amounts.unit, task.loss.guess
    summary["terms"] = terms(summary, audit, design, recipe)
    summary = jsonable(adapter(Summary).validate_python(summary))
    summary["verdict"] = "\n".join(verdict_lines(summary))
    return summary
