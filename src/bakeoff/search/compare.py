"""Compare the study's candidates, beside the baselines."""

from dataclasses import dataclass

from bakeoff.errors import InputError
from bakeoff.findings import Finding
from bakeoff.model.design import Candidate
from bakeoff.search.baselines import baseline_scores
from bakeoff.search.race import NO_TIME, Race
from bakeoff.search.samples import race_on_samples
from bakeoff.search.trials import Trial
from bakeoff.task.observations import Observations


@dataclass(frozen=True)
class SearchResult:
    """The stored record of one stage of the search."""

    trials: list[Trial]
    findings: list[Finding]


def _raced(race: Race, candidates: list[Candidate]) -> list[Trial]:
    trials = race.admit(candidates)
    if not race.exhaustive:
        race_on_samples(race, trials)
    race.run(trials)
    return trials


def compare(race: Race, candidates: list[Candidate], known: Observations) -> SearchResult:
    trials = _raced(race, candidates)
    if not any(trial.contends for trial in trials):
        # The leader failed on a later fold, so those that it had put out get their turn.
        again = _raced(race, [trial.candidate for trial in trials if trial.status == "dropped"])
        retried = {trial.name: trial for trial in again}
        trials = [retried.get(trial.name, trial) for trial in trials]
    if not any(trial.contends for trial in trials):
        reasons = " ".join(f"{trial.name}: {trial.note.rstrip('.')}." for trial in trials)
        raise InputError(f"No model could be fitted. {reasons}")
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
    return SearchResult(trials, race_findings(trials, race))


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
    if race.out_of_time or race.cut_short or race.affordable:
        message = "The time budget cut the search short, so another run may choose differently."
        findings.append(Finding("budget", [], message))
    return findings
