"""The run's one JSON object, and the tables that are made from it."""

import math
from dataclasses import asdict, dataclass
from typing import Any

import pandas as pd

from bakeoff.decision.aims import persistence_metric
from bakeoff.decision.choice import Choice
from bakeoff.decision.classifier import Classifier
from bakeoff.decision.evaluation import Evaluation
from bakeoff.decision.status import decide_status
from bakeoff.decision.verdict import Summary, verdict_lines
from bakeoff.findings import CHECKS, Finding
from bakeoff.measure.metrics import METRICS
from bakeoff.recipe import Goal
from bakeoff.search.models import BASELINE
from bakeoff.search.trials import Trial


@dataclass(frozen=True)
class RunFacts:
    """What only the run itself knows."""

    id: str
    report: str
    recipe: str
    command: str
    libraries: dict[str, str]
    seed: int


def jsonable(value: Any) -> Any:
    """JSON has neither NaN nor infinity."""
    if isinstance(value, dict):
        return {key: jsonable(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [jsonable(each) for each in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return value


def tuning_rows(tuned: list[Trial]) -> list[dict[str, Any]]:
    """`shared_mean` is over the folds that all of a model's variants ran, so it compares them."""
    rows = []
    for trial in tuned:
        base = trial.candidate.tuned_from
        ran = [set(t.scored) for t in tuned if t.candidate.tuned_from == base and t.scored]
        scores = pd.Series(trial.scored, dtype=float)
        rows.append(
            {
                "model": base,
                "params": trial.candidate.tuned,
                "mean": scores.mean(),
                "shared_mean": scores[
                    scores.index.isin(set.intersection(*ran) if ran else [])
                ].mean(),
                "folds": len(trial.scores),
                "status": trial.status,
            }
        )
    return rows


def summarise(
    facts: RunFacts,
    model: Classifier,
    choice: Choice,
    evaluation: Evaluation,
    *,
    goal: Goal,
    rows: dict[str, int],
    table: dict[str, str],
    findings: list[Finding],
    tuned: list[Trial],
    every_model: bool,
    refit: bool,
) -> Summary:
    classes, tests = model.intake.classes, evaluation.tests
    leaderboard = [asdict(row) for row in choice.standings]
    for row in leaderboard:
        if every_model and row["model"] in tests:
            row |= {
                "test": tests[row["model"]],
                "test_at": evaluation.tests_at.get(row["model"], {}),
            }
    order, beats_baseline = list(CHECKS), evaluation.beats.get(BASELINE, False)
    baselines = {
        name: {
            "test": tests[name],
            "beaten": won,
            "metric": goal.metric
            if name == BASELINE
            else persistence_metric(goal, classes.positive),
        }
        for name, won in evaluation.beats.items()
    }
    unique = {finding.message: finding for finding in findings}.values()
    summary: Summary = {
        "run": facts.id,
        "status": decide_status(findings, tested=bool(tests), beats_baseline=beats_baseline),
        "table": table,
        "target": classes.column,
        "classes": classes.labels,
        "positive": classes.positive_label,
        "metric": goal.metric,
        "rows": rows,
        "features": [column.name for column in model.intake.columns],
        "inputs": model.intake.inputs,
        "findings": [asdict(f) for f in sorted(unique, key=lambda f: order.index(f.check))],
        "leaderboard": leaderboard,
        "tuning": tuning_rows(tuned),
        "picks": choice.picks,
        "winner": choice.winner,
        "threshold": model.threshold,
        "calibrated": model.design.rule.calibration is not None,
        "beats_baseline": beats_baseline,
        "test": tests.get(choice.winner),
        "test_at": evaluation.tests_at.get(choice.winner, {}),
        "baselines": baselines,
        "per_thousand": evaluation.per_thousand,
        "gains": evaluation.gains,
        "refit": refit,
        "learners": sorted({type(m.estimator).__module__.split(".")[0] for m in model.members_}),
        "report": facts.report,
    }
    summary = jsonable(summary)
    return summary | {"verdict": "\n".join(verdict_lines(summary))}


def leaderboard_table(summary: Summary) -> pd.DataFrame:
    columns = [
        "model",
        "mean",
        "std",
        "folds",
        "seconds",
        "tied",
        "behind",
        "p_value",
        "status",
        "note",
    ]
    return pd.DataFrame(summary["leaderboard"])[columns]


def metrics_table(summary: Summary, choice: Choice) -> pd.DataFrame:
    """Models by metrics: held-out if the study tests every model, else out-of-fold."""
    tested = {row["model"]: row["test"] for row in summary["leaderboard"] if "test" in row}
    return values_table(tested) if tested else _table(choice.metrics)


def values_table(tests: dict[str, dict[str, Any]]) -> pd.DataFrame:
    return _table({n: {m: t[m]["value"] for m in METRICS if m in t} for n, t in tests.items()})


def _table(values: dict[str, dict[str, float | None]]) -> pd.DataFrame:
    return pd.DataFrame.from_dict(values, orient="index", dtype=float).reset_index(names="model")


def ranks_table(metrics: pd.DataFrame) -> pd.DataFrame:
    """1 is the best in each column."""
    signed = metrics.set_index("model").apply(lambda column: column * METRICS[column.name].sign)
    return signed.round(10).rank(ascending=False, method="min").astype("Int64").reset_index()
