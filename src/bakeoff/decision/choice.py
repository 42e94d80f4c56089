"""Choose the model to ship, and settle all about it that the folds can settle."""

from dataclasses import dataclass, replace

import numpy as np

from bakeoff.decision.rule import choose_rule, out_of_fold, rule_findings
from bakeoff.findings import Finding
from bakeoff.model.design import Candidate, Design, Rule
from bakeoff.model.learners.models import BLEND, find_model
from bakeoff.recipe import Recipe
from bakeoff.search.leaderboard import LeaderboardRow, leaderboard, picks
from bakeoff.search.setup import model_seed
from bakeoff.search.trials import Predictions, Scorer, Trial
from bakeoff.task.metrics import measure, score


@dataclass(frozen=True)
class Choice:
    winner: str
    picks: dict[str, str]
    leaderboard: list[LeaderboardRow]
    designs: list[Design]  # the winner first, then any others to be tested
    baselines: dict[str, Rule]
    fit_costs: dict[str, tuple[float, int]]  # per candidate, the seconds and rows of its fits
    metrics: dict[str, dict[str, float | None]]  # per model, on the folds that all ran
    findings: list[Finding]  # of the whole search


def _fit_cost(trial: Trial) -> tuple[float, int]:
    """A fit that stopped early also predicted the check rows every round, and ran past its best.

    The final fit does neither, and so takes about twice the rows in that time.
    """
    seconds = trial.candidate.fits * trial.seconds / len(trial.scores)
    return seconds, trial.fit_rows * (2 if trial.rounds else 1)


def _for_all_rows(trial: Trial, rows: int) -> Candidate:
    """A booster that stopped early gets the folds' rounds, and a few more for the added rows."""
    if not trial.rounds:
        return trial.candidate
    rounds = np.mean([trial.rounds[fold] for fold in sorted(trial.rounds)])
    rounds *= min((rows / trial.fit_rows) ** 0.5, 1.5)
    params = {str(find_model(trial.candidate.model).rounds): max(round(float(rounds)), 1)}
    return replace(trial.candidate, params=trial.candidate.params | params, stops_early=False)


def _metrics(rule: Rule, predictions: Predictions, scorer: Scorer) -> dict[str, float | None]:
    truth, own = out_of_fold(predictions, scorer)
    values = measure(score(truth, rule.forecast(own, truth.task, truth.stakes), rule.threshold))
    return {key: None if np.isnan(v[0]) else float(v[0]) for key, v in values.items()}


def choose(
    trials: list[Trial],
    predictions: dict[str, Predictions],
    scorer: Scorer,
    recipe: Recipe,
    findings: list[Finding],
) -> Choice:
    seed, every_model = model_seed(recipe), recipe.report.every_model
    by_name, rows = {trial.name: trial for trial in trials}, len(scorer.truth.labels)
    table = leaderboard(trials, scorer, predictions if recipe.search.models is None else {})
    named = picks(table, trials)
    ran = [row.model for row in table if row.folds and row.status in ("finished", "dropped")]
    shared = set.intersection(*(set(predictions[name]) for name in ran))

    def judged(name: str) -> tuple[Rule, dict[str, float | None]]:
        own, calibrate = predictions[name], not by_name[name].candidate.is_baseline
        rule = choose_rule(own, scorer, calibrate=calibrate)
        return rule, _metrics(rule, {fold: own[fold] for fold in shared}, scorer) if shared else {}

    found = dict(zip(ran, scorer.each(judged, ran), strict=True))
    rules = {name: rule for name, (rule, _) in found.items()}

    def design(name: str) -> Design:
        params = by_name[name].candidate.params
        blended = by_name[name].candidate.model == BLEND
        members = [by_name[member] for member in (params["members"] if blended else [name])]
        pooling = (
            scorer.truth.task.pooling(params["weights"], params["biases"]) if blended else None
        )
        return Design(name, [_for_all_rows(m, rows) for m in members], pooling, rules[name], seed)

    winner = named[recipe.ship.choose]
    others = [
        n for n in ran if every_model and n != winner and not by_name[n].candidate.is_baseline
    ]
    return Choice(
        winner,
        named,
        table,
        [design(name) for name in (winner, *others)],
        {name: rule for name, rule in rules.items() if by_name[name].candidate.is_baseline},
        {t.name: _fit_cost(t) for t in trials if t.fit_rows and t.scores},
        {name: metrics for name, (_, metrics) in found.items() if metrics},
        findings
        + rule_findings(rules[winner], *out_of_fold(predictions[winner], scorer), scorer.goal),
    )
