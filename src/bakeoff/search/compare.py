"""Compare the study's candidates, beside the baselines."""

import math
import re
from dataclasses import dataclass, replace

import numpy as np
from sklearn.pipeline import Pipeline

from bakeoff import own
from bakeoff.errors import InputError
from bakeoff.findings import Finding
from bakeoff.model.design import Candidate
from bakeoff.search.baselines import baseline_scores
from bakeoff.search.evaluator import FoldData, FoldSample, Job, evaluate, sample_rows
from bakeoff.search.folds import Fold
from bakeoff.search.race import NO_TIME, Race
from bakeoff.search.samples import race_on_samples
from bakeoff.search.trials import Trial
from bakeoff.task.observations import Observations

_TRIED_ROWS = 300
_ONLY_FEATURES = (
    "Your own model gets only the features. For a column that was set aside, pass --keep."
)


@dataclass(frozen=True)
class SearchResult:
    """The stored record of one stage of the search."""

    trials: list[Trial]
    findings: list[Finding]
    constraint_cost: dict[str, float] | None = None


def _fed(race: Race, candidates: list[Candidate]) -> tuple[list[Candidate], list[Finding]]:
    """A bare estimator of the user's that cannot take text or gaps gets our encoding."""
    fed, findings = [], list[Finding]()
    for candidate in candidates:
        if candidate.source and not isinstance(own.from_text(candidate.source), Pipeline):
            encoded = replace(candidate, encoding="scaled")
            if not _fits(race.data, candidate) and _fits(race.data, encoded):
                message = f"{candidate.name} cannot take the raw columns, so it got them encoded."
                candidate, findings = encoded, [*findings, Finding("models", [], message)]
        fed.append(candidate)
    return fed, findings


def _fits(data: FoldData, candidate: Candidate) -> bool:
    """On a few rows, among them some with gaps."""
    rows = sample_rows(np.arange(len(data.known)), data.known.label, _TRIED_ROWS)
    rows = np.union1d(rows, data.frame.isna().to_numpy().argmax(axis=0))
    tried = replace(data, folds=[Fold(0, rows, rows)])
    return not evaluate(tried, Job((candidate,), FoldSample(0), math.inf)).error


def _raced(race: Race, candidates: list[Candidate]) -> list[Trial]:
    trials = race.admit(candidates)
    if not race.exhaustive:
        race_on_samples(race, trials)
        race.data.forget()
    race.run(trials)
    return trials


def compare(race: Race, candidates: list[Candidate], known: Observations) -> SearchResult:
    candidates, findings = _fed(race, candidates)
    trials = _raced(race, candidates)
    if not any(trial.contends for trial in trials):
        # The leader failed on a later fold, so those that it had put out get their turn.
        again = _raced(race, [trial.candidate for trial in trials if trial.status == "dropped"])
        retried = {trial.name: trial for trial in again}
        trials = [retried.get(trial.name, trial) for trial in trials]
    if not any(trial.contends for trial in trials):
        reasons = " ".join(f"{trial.name}: {trial.note.rstrip('.')}." for trial in trials)
        hint = f" {_ONLY_FEATURES}" if _lacks_a_column(trials) else ""
        raise InputError(f"No model could be fitted. {reasons}{hint}")
    scorer, baselines = race.scorer, {}
    folds = sorted({fold for trial in trials for fold in trial.scores})
    for at in folds:
        fold = scorer.folds[at]
        rows, trained = known.take(fold.check), scorer.truth.take(fold.fit)
        for name, scores in baseline_scores(trained, rows).items():
            race.predictions.setdefault(name, {})[at] = scores
            baselines[name] = Candidate(name, name)
    for name, candidate in baselines.items():
        scored = scorer.fold_scores(race.predictions[name], folds, calibrate=False)
        trials.append(Trial(candidate, scored, status="finished"))
    return SearchResult(trials, findings + race_findings(trials, race))


def _lacks_a_column(trials: list[Trial]) -> bool:
    return any(t.candidate.source and re.search("column|KeyError", t.note) for t in trials)


def race_findings(trials: list[Trial], race: Race) -> list[Finding]:
    findings = [
        Finding(
            "models",
            [],
            f"{t.name} {'failed' if t.status == 'failed' else 'was left out'}: {t.note}",
        )
        for t in trials
        if t.status in ("failed", "left_out") and t.note != NO_TIME
    ]
    if _lacks_a_column(trials):
        findings.append(Finding("models", [], _ONLY_FEATURES))
    if race.was_hurried:
        message = "The time budget cut the search short, so another run may choose differently."
        findings.append(Finding("budget", [], message))
    return findings
