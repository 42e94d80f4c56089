"""Run candidates on the folds, and stop running those that are shown to be behind.

Kuhn (2014), Futility analysis in the cross-validation of machine learning models.
"""

import logging
import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from bakeoff.errors import count
from bakeoff.model.learners.models import find_model, import_libraries, takes_weights
from bakeoff.search.blend import blend_shares
from bakeoff.search.evaluator import (
    FoldData,
    FoldResult,
    FoldSample,
    Job,
    affordable_rows,
    evaluate,
)
from bakeoff.search.pool import Pool
from bakeoff.search.trials import ALPHA, Predictions, SampleResult, Scorer, Trial, p_value
from bakeoff.task.metrics import Truth

log = logging.getLogger(__name__)

FIRST_SAMPLE = 10_000
MOST_FIT_ROWS = 160_000  # per fold, for the default portfolio; its final fit takes every row
_SAMPLE_CHECK_ROWS = 20_000
_FIRST_CUT = 3  # folds
_LARGE_FOLD = 1_500  # check rows
_BLOCKS = 8
_LAST_RESORT_ROWS = 2_000  # for the one fit that a spent budget still needs
_CELLS_AT_ONCE = 4_000_000  # of folds whose encodings are held together


@dataclass
class Race:
    pool: Pool
    scorer: Scorer
    exhaustive: bool
    portfolio: bool  # the product chose the candidates, and may cut the field to size
    deadline: float = math.inf
    predictions: dict[str, Predictions] = field(default_factory=dict)
    out_of_time: bool = False
    affordable: dict[str, int] = field(default_factory=dict)  # rows per fit, for slow models

    @property
    def data(self) -> FoldData:
        data: FoldData = self.pool.shared
        return data

    def run(self, trials: list[Trial], rival: Trial | None = None) -> None:
        """Fill in the trials. A rival has already run, and sets the pace and the folds."""
        import_libraries(trial.candidate.model for trial in trials)
        rows = max(len(fold.fit) for fold in self.scorer.folds)
        for trial in trials:
            most = find_model(trial.candidate.model).most_rows
            if most and rows > most:
                trial.status, trial.note = "left_out", f"it cannot scale past {most:,} rows"
            elif self.data.known.weight is not None and not takes_weights(trial.candidate.model):
                trial.status, trial.note = "left_out", "it cannot take weights"
        if self.deadline < math.inf and not self.portfolio:
            self._size_to_budget(_running(trials))
        if not self.exhaustive and rival is None:
            self._race_on_samples(trials, rows)
        folds = sorted(rival.scores) if rival else list(range(len(self.scorer.folds)))
        first_round = sum(fold.repeat == 0 for fold in self.scorer.folds)
        done = 0
        while done < len(folds) and (running := _running(trials)):
            alone = len(running) == 1 and rival is None and len(trials) > 1 and not self.exhaustive
            if (alone and done >= first_round) or (self.out_of_time and _any_result(trials)):
                break
            size = first_round - done if alone else self._step_size(done)
            self._run_folds(running, folds[done : done + size], rival is None and not done)
            done += size
            if not self.exhaustive and done < len(folds):
                self._drop_the_behind(_running(trials), rival, done)
        self._settle_unfinished(_running(trials), rival)

    def _size_to_budget(self, trials: list[Trial]) -> None:
        """A fit cannot be interrupted, so none is started that would outlast the budget."""
        last = FoldSample(len(self.scorer.folds) - 1)
        jobs = [Job(family, last, self.deadline) for family in _families(trials)]
        found = self.pool.run(affordable_rows, jobs, self.deadline)
        self.affordable |= {c.name: rows for job, rows in found if rows for c in job.candidates}

    def _step_size(self, done: int) -> int:
        if self.exhaustive:
            return max(_CELLS_AT_ONCE // self.data.frame.size, 1)
        if self.portfolio:
            # One large fold gives a paired test enough rows; small ones are cheap to run.
            large = len(self.scorer.folds[0].check) >= _LARGE_FOLD
            return 2 if done else 1 if large else _FIRST_CUT
        return _FIRST_CUT if done == 0 else 1 + done // 10

    def _results(
        self, trials: list[Trial], samples: list[FoldSample], needs_one: bool
    ) -> Iterator[tuple[Trial, FoldSample, FoldResult, np.ndarray]]:
        """With a deadline, quick models go first, and `needs_one` waits for a first result."""
        by_name = {trial.name: trial for trial in trials}
        families = sorted(_families(trials), key=lambda family: find_model(family[0].model).cost)
        if self.deadline == math.inf:
            families.reverse()
        jobs = [
            Job(family, sample.at_most(self.affordable.get(family[0].name)), self.deadline)
            for family in families
            for sample in samples
        ]
        patient = needs_one and self.deadline < math.inf
        finished = 0
        while jobs:
            batch, jobs = (jobs[:1], jobs[1:]) if patient else (jobs, [])
            for job, result in self.pool.run(
                evaluate, batch, math.inf if patient else self.deadline
            ):
                finished += 1
                log.debug("fit", extra={"done": finished, "total": len(families) * len(samples)})
                patient = patient and bool(result.error)
                for at, candidate in enumerate(job.candidates):
                    trial = by_name[candidate.name]
                    trial.seconds += result.seconds / len(job.candidates)
                    if result.error:
                        trial.status, trial.note = "failed", result.error
                    else:
                        yield trial, job.sample, result, result.scores[at]
        self.out_of_time = time.time() >= self.deadline

    def _run_folds(self, trials: list[Trial], folds: list[int], needs_one: bool) -> None:
        log.debug(
            f"Fold {folds[-1] + 1} of {len(self.scorer.folds)}, {count(len(trials), 'candidate')}"
        )
        most = MOST_FIT_ROWS if self.portfolio and not self.exhaustive else None
        if time.time() >= self.deadline:
            most = _LAST_RESORT_ROWS
        for trial, sample, result, scores in self._results(
            trials, [FoldSample(f, most) for f in folds], needs_one
        ):
            self.predictions.setdefault(trial.name, {})[sample.fold] = scores
            rows = len(self.scorer.folds[sample.fold].fit)
            trial.fit_rows = max(trial.fit_rows, min(rows, sample.fit_rows or rows))
            if result.rounds:
                trial.rounds[sample.fold] = result.rounds
        repeats = {self.scorer.folds[fold].repeat for fold in folds}
        for trial in trials:
            own = self.predictions.get(trial.name, {})
            # A new fold moves the rule of its siblings.
            moved = [at for at in own if self.scorer.folds[at].repeat in repeats]
            fresh = moved if self.scorer.needs_a_rule else [at for at in folds if at in own]
            trial.scores |= self.scorer.fold_scores(own, sorted(fresh))

    def _drop_the_behind(self, trials: list[Trial], rival: Trial | None, done: int) -> None:
        field = [trial for trial in trials if len(trial.scores) >= done]
        if not field or self.out_of_time:
            return
        folds = sorted(field[0].scores)
        leader = self.scorer.ranked(field + ([rival] if rival else []))[0]
        truth = self.scorer.pooled(self.predictions[leader.name], folds)[0]
        scores = {
            t.name: self.scorer.pooled(self.predictions[t.name], folds)[1] for t in (leader, *field)
        }
        if done >= _FIRST_CUT:
            leads = {trial.name: self.scorer.lead(leader, trial) for trial in field}
            overlap = self.scorer.overlap
        else:
            blocks = self._block_scores(truth, scores)
            leads, overlap = {name: blocks[leader.name] - own for name, own in blocks.items()}, 0
        # The blend has use for a model that is behind but errs differently.
        shares = blend_shares(scores, truth) if self.portfolio and rival is None else {}
        for trial in field:
            if (
                _is_behind(leads[trial.name], overlap)
                and shares.get(trial.name, 0) < truth.task.useful_share
            ):
                trial.status = "dropped"
                trial.note = f"behind {leader.name} after {count(done, 'fold')}"

    def _block_scores(self, truth: Truth, scores: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        """Signed scores on blocks of rows, for a paired test before there are enough folds."""
        order = np.argsort(truth.labels, kind="stable")
        blocks = [order[at::_BLOCKS] for at in range(min(_BLOCKS, len(order)))]
        found = {}
        for name, own in scores.items():
            rule = self.scorer.judging_rule(truth, own)
            values = [self.scorer.value(truth.take(rows), own[rows], rule) for rows in blocks]
            found[name] = self.scorer.metric.sign * np.array(values)
        return found

    def _race_on_samples(self, trials: list[Trial], rows: int) -> None:
        """Small samples favour simple models, so each one removes at most the worse half."""
        size, last = FIRST_SAMPLE, len(self.scorer.folds) - 1
        keep = 1 if rows > 300_000 else 3
        while 4 * size <= rows and size <= MOST_FIT_ROWS and len(running := _running(trials)) > 1:
            log.debug(f"A sample of {size:,} rows, {count(len(running), 'candidate')}")
            sample = FoldSample(last, size, _SAMPLE_CHECK_ROWS)
            scores = {
                trial.name: own for trial, _, _, own in self._results(running, [sample], False)
            }
            if self.out_of_time or not scores:
                return
            blocks = self._block_scores(self.scorer.truth.take(self.data.rows(sample)[1]), scores)
            means = {name: float(np.nan_to_num(own).mean()) for name, own in blocks.items()}
            ranked = sorted(_running(trials), key=lambda trial: -means[trial.name])
            final = 16 * size > rows or 4 * size > MOST_FIT_ROWS
            safe = keep if final and self.portfolio else math.ceil(len(ranked) / 2)
            for trial in ranked[safe:]:
                if self.portfolio or _is_behind(blocks[ranked[0].name] - blocks[trial.name], 0):
                    own, best = means[trial.name], means[ranked[0].name]
                    trial.status, trial.note = "dropped", f"behind on a sample of {size:,} rows"
                    trial.sample = SampleResult(size, self.scorer.metric.sign * own, best - own)
            size *= 4

    def _settle_unfinished(self, trials: list[Trial], rival: Trial | None) -> None:
        """When the budget ends the race, a candidate needs one fold, and a variant all."""
        for trial in trials:
            if len(trial.scores) < (len(rival.scores) if rival else 1):
                trial.status, trial.note = "left_out", "the time budget ran out"
            else:
                trial.status = "finished"


def _running(trials: list[Trial]) -> list[Trial]:
    return [trial for trial in trials if trial.status == "running"]


def _any_result(trials: list[Trial]) -> bool:
    return any((t.status == "running" and t.scores) or t.candidate.tuned_from for t in trials)


def _is_behind(lead: np.ndarray, overlap: float) -> bool:
    lead = lead[~np.isnan(lead)]
    return len(lead) > 1 and lead.mean() > 0 and p_value(lead, overlap) < 2 * ALPHA


def _families(trials: list[Trial]) -> list[tuple]:
    """Candidates that differ only in their boosting rounds share one fit, the longest last."""
    families: dict[str, list] = {}
    for candidate in (trial.candidate for trial in trials):
        rounds = find_model(candidate.model).rounds
        free = find_model(candidate.model).learner.shares_fit(candidate.params)
        if (
            rounds
            and isinstance(candidate.params.get(rounds), int)
            and free
            and not candidate.stops_early
        ):
            key = repr(
                (
                    candidate.model,
                    candidate.encoding,
                    sorted((candidate.params | {rounds: 0}).items()),
                )
            )
            families.setdefault(key, []).append((candidate.params[rounds], candidate))
        else:
            families[candidate.name] = [(0, candidate)]
    return [
        tuple(c for _, c in sorted(each, key=lambda pair: pair[0])) for each in families.values()
    ]
