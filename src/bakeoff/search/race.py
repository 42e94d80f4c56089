"""Run candidates on the folds, and stop running those that are shown to be behind.

Kuhn (2014), Futility analysis in the cross-validation of machine learning models.
"""

import logging
import math
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from bakeoff.cores import is_worth_spreading
from bakeoff.errors import count
from bakeoff.model.design import Candidate
from bakeoff.model.learners.models import find_model, import_libraries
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
from bakeoff.search.trials import Predictions, Scorer, Trial, is_behind, running
from bakeoff.spare import release_memory

log = logging.getLogger(__name__)

MOST_FIT_ROWS = 160_000  # per fold, for the default portfolio; its final fit takes every row
_FIRST_CUT = 3  # folds
_LARGE_FOLD = 1_500  # check rows
NO_TIME = "the time budget ran out"
_LAST_RESORT_CELLS = 200_000  # for the one fit that a spent budget still needs
_CELLS_AT_ONCE = 4_000_000  # of folds whose encodings are held together


@dataclass
class Race:
    pool: Pool
    scorer: Scorer
    exhaustive: bool
    portfolio: bool  # the product chose the candidates, and may cut the field to size
    deadline: float = math.inf
    thorough: bool = False  # more of the portfolio stays in
    predictions: dict[str, Predictions] = field(default_factory=dict)
    out_of_time: bool = False
    cut_short: bool = False
    affordable: dict[str, int] = field(default_factory=dict)  # rows per fit, for slow models
    promise: dict[str, float] = field(default_factory=dict)  # signed scores on the last sample

    @property
    def data(self) -> FoldData:
        data: FoldData = self.pool.shared
        return data

    @property
    def _last_resort_rows(self) -> int:
        work = self.data.frame.shape[1] * self.data.task.work
        return max(_LAST_RESORT_CELLS // work, 2_000) if self.portfolio else 2_000

    @property
    def was_hurried(self) -> bool:
        return self.out_of_time or self.cut_short or bool(self.affordable)

    @property
    def fit_rows(self) -> int:
        return max(len(fold.fit) for fold in self.scorer.folds)

    def admit(self, candidates: Iterable[Candidate]) -> list[Trial]:
        """Their trials. Those that cannot run on this table are left out at once."""
        trials = [Trial(candidate) for candidate in candidates]
        for trial in trials:  # one that is raced again starts afresh
            self.predictions.pop(trial.name, None)
        for trial in trials:
            most = find_model(trial.candidate.model).most_rows
            if most and self.fit_rows > most:
                trial.status, trial.note = "left_out", f"it cannot scale past {most:,} rows"
            elif self.data.known.weight is not None and not trial.candidate.takes_weights:
                trial.status, trial.note = "left_out", "it cannot take weights"
            elif any(c.monotone for c in self.data.columns) and not trial.candidate.can_be_monotone:
                trial.status, trial.note = "left_out", "it cannot be monotone"
        if self.deadline < math.inf and not self.portfolio:
            self._size_to_budget(running(trials))
        return trials

    def run(self, trials: list[Trial], rival: Trial | None = None) -> None:
        """Fill in the trials. A rival has already run, and sets the pace and the folds."""
        folds = sorted(rival.scores) if rival else list(range(len(self.scorer.folds)))
        first_round = sum(fold.repeat == 0 for fold in self.scorer.folds)
        done = 0
        while done < len(folds) and (field := running(trials)):
            alone = len(field) == 1 and rival is None and len(trials) > 1 and not self.exhaustive
            if (alone and done >= first_round) or (self.out_of_time and _any_result(trials)):
                break
            size = first_round - done if alone else self._step_size(done)
            if alone and is_worth_spreading(self.fit_rows) and not self.pool.cluster:
                size = min(size, self.pool.jobs)  # so that a fold left over gets all the cores
            self._run_folds(field, folds[done : done + size], rival is None and not done)
            done += size
            if not self.exhaustive and done < len(folds):
                self._drop_the_behind(running(trials), rival, done)
        self._settle_unfinished(running(trials), rival)

    def _size_to_budget(self, trials: list[Trial]) -> None:
        """A fit cannot be interrupted, so none is started that would outlast the budget."""
        last = FoldSample(len(self.scorer.folds) - 1)
        jobs = [Job(family, last, self.deadline) for family in _families(trials)]
        import_libraries(job.candidates[0].model for job in jobs)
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

    def results(
        self, trials: list[Trial], samples: list[FoldSample], needs_one: bool, deadline: float
    ) -> Iterator[tuple[Trial, FoldSample, FoldResult, np.ndarray]]:
        """`needs_one` waits for a first result, whatever the deadline."""
        by_name, families = {trial.name: trial for trial in trials}, self._in_order(trials)
        threads = self.pool.threads(len(families) * len(samples))
        others = any(f[0].sets_its_own_threads or f[0].probes_on_one_thread for f in families)
        # A small fit takes one thread, whatever it is offered.
        large = {is_worth_spreading(self._rows_of(sample)) for sample in samples}
        alone = deadline == math.inf and not others and len(large) == 1
        jobs = [
            Job(
                family,
                sample.at_most(self.affordable.get(family[0].name)),
                deadline,
                family[0].threads(threads, undisturbed=alone),
            )
            for family in families
            for sample in samples
        ]
        patient = needs_one and deadline < math.inf
        finished = 0
        while jobs and (patient or time.time() < deadline):
            batch, jobs = (jobs[:1], jobs[1:]) if patient else (jobs, [])
            import_libraries(job.candidates[0].model for job in batch)
            release_memory(self.fit_rows)
            for job, result in self.pool.run(evaluate, batch, math.inf if patient else deadline):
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

    def _rows_of(self, sample: FoldSample) -> int:
        rows = len(self.scorer.folds[sample.fold].fit)
        return min(rows, sample.fit_rows or rows)

    def _in_order(self, trials: list[Trial]) -> list[tuple]:
        """Slow fits first, to keep the cores full. With a deadline, the most promising first."""
        if self.deadline < math.inf and self.portfolio:
            return _families(sorted(trials, key=lambda trial: -self.promise.get(trial.name, 0)))
        spent = {trial.name: trial.seconds for trial in trials}
        by_cost = sorted(
            _families(trials), key=lambda f: (spent[f[0].name], find_model(f[0].model).cost)
        )
        return by_cost if self.deadline < math.inf else by_cost[::-1]

    def _run_folds(self, trials: list[Trial], folds: list[int], needs_one: bool) -> None:
        log.debug(
            f"Fold {folds[-1] + 1} of {len(self.scorer.folds)}, {count(len(trials), 'candidate')}"
        )
        most = MOST_FIT_ROWS if self.portfolio and not self.exhaustive else None
        if time.time() >= self.deadline:
            most = self._last_resort_rows
        for trial, sample, result, scores in self.results(
            trials, [FoldSample(f, most) for f in folds], needs_one, self.deadline
        ):
            self.predictions.setdefault(trial.name, {})[sample.fold] = scores
            trial.fit_rows = max(trial.fit_rows, self._rows_of(sample))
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
            blocks = self.scorer.block_scores(truth, scores)
            leads, overlap = {name: blocks[leader.name] - own for name, own in blocks.items()}, 0
        # The blend has use for a model that is behind but errs differently.
        shares = blend_shares(scores, truth) if self.portfolio and rival is None else {}
        for trial in field:
            if is_behind(leads[trial.name], overlap) and shares.get(
                trial.name, 0
            ) < truth.task.useful_share / (1 + 2 * self.thorough):
                trial.status = "dropped"
                trial.note = f"behind {leader.name} after {count(done, 'fold')}"

    def _settle_unfinished(self, trials: list[Trial], rival: Trial | None) -> None:
        """When the budget ends the race, a candidate needs one fold, and a variant all."""
        for trial in trials:
            if len(trial.scores) < (len(rival.scores) if rival else 1):
                trial.status, trial.note = "left_out", NO_TIME
            else:
                trial.status = "finished"


def _any_result(trials: list[Trial]) -> bool:
    return any((t.status == "running" and t.scores) or t.candidate.tuned_from for t in trials)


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
