"""A trial is one candidate's record on the folds. The scorer turns its predictions into scores."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import pandas as pd
from scipy.special import stdtr

from bakeoff.cores import Item, Result, spread
from bakeoff.model.design import Candidate, Rule
from bakeoff.recipe import Goal
from bakeoff.search.folds import Fold
from bakeoff.task.metrics import METRICS, Metric, Truth, score
from bakeoff.task.worth import decides_by_gain, least_gain

ALPHA = 0.05
_BLOCKS = 8

Status = Literal["running", "finished", "dropped", "failed", "left_out"]
Predictions = dict[int, np.ndarray]  # by fold: its check rows by classes


@dataclass(frozen=True)
class SampleResult:
    rows: int
    score: float
    behind: float


@dataclass
class Trial:
    candidate: Candidate
    scores: dict[int, float | None] = field(default_factory=dict)  # by fold
    seconds: float = 0
    rounds: dict[int, float] = field(default_factory=dict)
    fit_rows: int = 0
    status: Status = "running"
    note: str = ""
    sample: SampleResult | None = None  # if it was dropped before any whole fold

    @property
    def name(self) -> str:
        return self.candidate.name

    @property
    def scored(self) -> dict[int, float]:
        return {fold: s for fold, s in sorted(self.scores.items()) if s is not None}

    @property
    def contends(self) -> bool:
        return self.status == "finished" and bool(self.scores) and not self.candidate.is_baseline


def standard_error(differences: np.ndarray, overlap: float) -> float:
    """It allows for folds sharing their fitting rows.

    Nadeau and Bengio (2003), Inference for the generalization error.
    """
    return float(np.sqrt((1 / len(differences) + overlap) * differences.var(ddof=1)))


def p_value(differences: np.ndarray, overlap: float) -> float:
    """Of a two-sided paired t-test."""
    if len(differences) < 2:
        return 1.0
    spread = standard_error(differences, overlap)
    if spread < 1e-12:
        return float(abs(differences.mean()) < 1e-12)
    return float(2 * stdtr(len(differences) - 1, -abs(differences.mean()) / spread))


def running(trials: list[Trial]) -> list[Trial]:
    return [trial for trial in trials if trial.status == "running"]


def is_behind(lead: np.ndarray, overlap: float) -> bool:
    lead = lead[~np.isnan(lead)]
    return len(lead) > 1 and lead.mean() > 0 and p_value(lead, overlap) < 2 * ALPHA


@dataclass(frozen=True)
class Scorer:
    truth: Truth
    folds: list[Fold]
    goal: Goal
    clusters: np.ndarray  # rows that rise and fall together

    @property
    def metric(self) -> Metric:
        return METRICS[self.goal.metric]

    @property
    def odds(self) -> list[float] | None:
        return self.truth.task.odds(self.truth)

    @property
    def overlap(self) -> float:
        return float(np.mean([len(fold.check) / len(fold.fit) for fold in self.folds]))

    def each(self, work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        """Judge several models or folds at once. A user's metric may not bear threads."""
        return spread(work, items, 0 if self.truth.task.own else len(self.truth.labels))

    def pooled(self, predictions: Predictions, folds: list[int]) -> tuple[Truth, np.ndarray]:
        rows = np.concatenate([self.folds[fold].check for fold in folds])
        return self.truth.take(rows), np.concatenate([predictions[fold] for fold in folds])

    def siblings(self, fold: int, among: Predictions) -> list[int]:
        """The other folds of the same repeat, whose check rows are all different ones."""
        repeat = self.folds[fold].repeat
        return [at for at in sorted(among) if at != fold and self.folds[at].repeat == repeat]

    def rule(self, truth: Truth, own: np.ndarray, *, calibrate: bool = True) -> Rule:
        """The one that would ship, going by these rows. A baseline gets only a threshold."""
        odds, fixed, task = self.odds, self.goal.threshold, truth.task
        if fixed is not None:
            # A stated threshold cuts the model's own scores, so it moves with the odds.
            factor = odds[truth.acted_on] if odds else None
            moved = fixed * factor / (fixed * factor + 1 - fixed) if factor else fixed
            return Rule(None, odds, moved)
        rule = Rule(task.calibration(truth, own) if calibrate else None, odds, None)
        if not (calibrate and decides_by_gain(self.goal)):
            return replace(
                rule, threshold=task.choose_threshold(truth, rule.probabilities(own), self.goal)
            )
        expected = rule.forecast(own, task, truth.stakes)[:, task.outputs]
        least = least_gain(expected, truth.weigh()[0], self.goal.capacity)
        return replace(rule, threshold=least, by_gain=True)

    @property
    def needs_a_rule(self) -> bool:
        """A threshold; or a calibration, for a model that cannot train for the metric."""
        return bool(self.metric.of_counts or self.truth.task.decides_for_own) or (
            self.metric.of_amounts and self.goal.metric not in ("rmse", "r2")
        )

    def judging_rule(self, truth: Truth, own: np.ndarray, *, calibrate: bool = True) -> Rule:
        """As much of the rule as the metric depends on."""
        if not self.needs_a_rule:
            return Rule(None, self.odds, None)
        if self.metric.of_amounts or decides_by_gain(self.goal):
            return self.rule(truth, own, calibrate=calibrate)
        return Rule(None, None, truth.task.choose_threshold(truth, own, self.goal))

    def value(self, truth: Truth, own: np.ndarray, rule: Rule) -> float:
        forecast = rule.forecast(own, truth.task, truth.stakes)
        return float(self.metric(score(truth, forecast, rule.threshold))[0])

    def fold_scores(
        self, predictions: Predictions, folds: list[int], *, calibrate: bool = True
    ) -> dict[int, float | None]:
        """Where the metric needs a rule, a fold takes it from its siblings."""

        def scored(fold: int) -> float | None:
            others = (self.needs_a_rule and self.siblings(fold, predictions)) or [fold]
            rule = self.judging_rule(*self.pooled(predictions, others), calibrate=calibrate)
            value = self.value(*self.pooled(predictions, [fold]), rule)
            return None if np.isnan(value) else value

        return dict(zip(folds, self.each(scored, folds), strict=True))

    def block_scores(
        self, truth: Truth, scores: dict[str, np.ndarray], clusters: np.ndarray | None = None
    ) -> dict[str, np.ndarray]:
        """Signed scores on blocks of rows, for a paired test where there are too few folds."""
        order = np.argsort(truth.labels, kind="stable")
        units = order if clusters is None else clusters[order]
        parts = pd.factorize(units)[0] % _BLOCKS
        blocks = [order[parts == part] for part in range(parts.max() + 1)]

        def scored(own: np.ndarray) -> np.ndarray:
            rule = self.judging_rule(truth, own)
            values = [self.value(truth.take(rows), own[rows], rule) for rows in blocks]
            return self.metric.sign * np.array(values)

        return dict(zip(scores, self.each(scored, scores.values()), strict=True))

    def chance_by_rows(self, first: Predictions, second: Predictions) -> float:
        """The p-value of their difference on blocks of rows, with each cluster in one block."""
        folds = sorted(first.keys() & second.keys())
        (truth, ours), (_, theirs) = self.pooled(first, folds), self.pooled(second, folds)
        clusters = self.clusters[np.concatenate([self.folds[fold].check for fold in folds])]
        lead = np.subtract(*self.block_scores(truth, {"a": ours, "b": theirs}, clusters).values())
        return p_value(lead[~np.isnan(lead)], 0)

    def lead(self, trial: Trial, other: Trial) -> np.ndarray:
        """How far `trial` is ahead on each fold that both have run."""
        ours, theirs = trial.scored, other.scored
        return self.metric.sign * np.array([ours[at] - theirs[at] for at in ours if at in theirs])

    def ranked(self, trials: list[Trial]) -> list[Trial]:
        """Best first, on the folds that they all share."""
        scored = [trial for trial in trials if trial.scored]
        shared = (
            sorted(set.intersection(*(set(trial.scored) for trial in scored))) if scored else []
        )
        scored.sort(key=lambda t: -self.metric.sign * sum(t.scored[fold] for fold in shared))
        return scored + [trial for trial in trials if not trial.scored]


def predictions_frame(predictions: dict[str, Predictions], scorer: Scorer) -> pd.DataFrame:
    """One line per model, fold and training row, with a score per class number."""
    folds, classes = scorer.folds, scorer.truth.task.outputs
    parts = [(name, fold) for name, each in predictions.items() for fold in sorted(each)]
    sizes = [len(folds[fold].check) for _, fold in parts]
    scores = np.concatenate([np.empty((0, classes)), *(predictions[n][fold] for n, fold in parts)])
    names = list(predictions)
    models = np.repeat(np.array([names.index(name) for name, _ in parts], dtype=int), sizes)
    keys = {
        "model": pd.Categorical.from_codes(models, pd.Index(names, dtype="str")),
        "fold": np.repeat(np.array([fold for _, fold in parts], dtype=np.int16), sizes),
        "row": np.concatenate([np.empty(0, dtype=int), *(folds[fold].check for _, fold in parts)]),
    }
    return pd.DataFrame(keys | {f"class_{at}": scores[:, at] for at in range(classes)})


def read_predictions(*frames: pd.DataFrame) -> dict[str, Predictions]:
    predictions: dict[str, Predictions] = {}
    for frame in frames:
        scores = frame.iloc[:, 3:].to_numpy()
        for (name, fold), rows in frame.groupby(["model", "fold"], observed=True).indices.items():
            predictions.setdefault(str(name), {})[int(fold)] = scores[rows]
    return predictions
