"""The records of format 1, as the current format has them."""

from typing import Any

from bakeoff.decision.status import decide_status
from bakeoff.findings import MISSED, Finding

DATASETS = {"train_observations": "train_outcomes", "test_observations": "test_outcomes"}
_ALWAYS = ("scikit-learn", "numpy", "scipy", "pandas")


def pickled_under(libraries: dict[str, str], learners: list[str]) -> dict[str, str]:
    """Of a manifest's library versions, those that its model is tied to."""
    return {n: v for n, v in libraries.items() if n in _ALWAYS or n.split("-")[0] in learners}


def summary_of(old: dict[str, Any], recipe: dict[str, Any]) -> dict[str, Any]:
    """It had no status, but its figures show the clear misses of an aim."""
    goal, test = recipe.get("goal", {}), old["test"] or {}
    findings = [Finding(**finding) for finding in old["findings"]]
    aims = {"precision": goal.get("min_precision"), "recall": goal.get("min_recall")}
    aims["gain"] = old["gains"].get("no_one", {}).get("value")
    for name, aim in aims.items() if test else ():
        if aim is not None and test[name]["high"] is not None and test[name]["high"] < aim:
            findings.append(Finding(MISSED, [], name))
    task = "multiclass" if old["positive"] is None else "binary"
    ranked = old["metric"] in ("roc_auc", "average_precision", "log_loss", "brier")
    labelled = {"binary": "f1", "multiclass": "accuracy"}[task] if ranked else old["metric"]
    baselines = {
        name: {"metric": old["metric"] if name == "baseline" else labelled} | each
        for name, each in old["baselines"].items()
    }
    status = decide_status(findings, tested=bool(test), beats_baseline=old["beats_baseline"])
    added = {"format": 1, "status": status, "task": task, "prevalence": goal.get("prevalence")}
    return added | old | {"baselines": baselines}


def unasked_questions(summary: dict[str, Any]) -> list[Finding]:
    """Those that a run of today would ask, where the figures leave them open."""
    if not summary["test"]:
        return []
    rivals = [figure["value"] for figure in summary["gains"].values()]
    unasked = {
        "gain": rivals and summary["test"]["gain"]["low"] <= max(rivals),
        "last_period": not all(each["beaten"] for each in summary["baselines"].values()),
    }
    return [Finding(check, [], "") for check, holds in unasked.items() if holds]
