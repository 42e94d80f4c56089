"""On a large table, thin the field on growing samples before any whole fold is fitted."""

import logging
import math
import time

import numpy as np

from bakeoff.errors import count
from bakeoff.search.clock import part_of, slowness
from bakeoff.search.evaluator import HUGE, FoldSample
from bakeoff.search.race import MOST_FIT_ROWS, NO_TIME, Race
from bakeoff.search.trials import SampleResult, Trial, is_behind, running

log = logging.getLogger(__name__)

_FIRST, _GROWTH = 10_000, 4
_CHECK_ROWS = 20_000
_SHARE = 0.4  # of a budget
_TWO_FITS = 2  # seconds; with less, a sample would only take the time of the one fold


def race_on_samples(race: Race, trials: list[Trial]) -> None:
    """Small samples favour simple models, so each one removes at most the worse half."""
    size, last, ends = _FIRST, len(race.scorer.folds) - 1, part_of(race.deadline, _SHARE)
    most = min(race.fit_rows // _GROWTH, MOST_FIT_ROWS)
    if race.portfolio and size <= most and race.deadline - time.time() < _TWO_FITS * slowness():
        race.affordable = {trial.name: _FIRST for trial in trials}
        return
    while size <= most and len(field := running(trials)) > 1:
        log.debug(f"A sample of {size:,} rows, {count(len(field), 'candidate')}")
        sample, first = FoldSample(last, size, _CHECK_ROWS), race.portfolio and size == _FIRST
        found = list(race.results(field, [sample], first, ends))
        scores = {trial.name: own for trial, _, _, own in found}
        seconds = {trial.name: result.seconds for trial, _, result, _ in found}
        late = [trial for trial in running(trials) if trial.name not in scores]
        race.cut_short |= time.time() >= ends
        if not scores or (late and not first):
            return
        for trial in late:
            trial.status, trial.note = "left_out", NO_TIME
        leader = _thin(race, running(trials), sample, scores, final=_GROWTH * size > most)
        if race.portfolio and race.deadline < math.inf:
            _size_folds(race, trials, size / max(seconds[leader.name], 1e-3))
        needed = _GROWTH * sum(seconds[trial.name] for trial in running(trials)) / race.pool.jobs
        if time.time() + needed > ends:
            return
        size *= _GROWTH


def _thin(
    race: Race,
    field: list[Trial],
    sample: FoldSample,
    scores: dict[str, np.ndarray],
    *,
    final: bool,
) -> Trial:
    """Returns the leader."""
    truth, size = race.scorer.truth.take(race.data.rows(sample)[1]), sample.fit_rows or 0
    blocks = race.scorer.block_scores(truth, scores)
    means = race.promise = {name: float(np.nan_to_num(own).mean()) for name, own in blocks.items()}
    ranked = sorted(field, key=lambda trial: -means[trial.name])
    finalists = (1 if len(race.data.known) > HUGE else 3) * (1 + race.thorough)
    best = ranked[0].name
    for trial in ranked[finalists if final and race.portfolio else math.ceil(len(ranked) / 2) :]:
        if race.portfolio or is_behind(blocks[best] - blocks[trial.name], 0):
            own = means[trial.name]
            trial.status, trial.note = "dropped", f"behind on a sample of {size:,} rows"
            trial.sample = SampleResult(size, race.scorer.metric.sign * own, means[best] - own)
    return ranked[0]


def _size_folds(race: Race, trials: list[Trial], rows_per_second: float) -> None:
    """So many rows that the leader has time for three folds."""
    rows = max(int(rows_per_second * (race.deadline - time.time()) / 3), _FIRST)
    short = rows < min(race.fit_rows, MOST_FIT_ROWS)
    race.affordable = {trial.name: rows for trial in trials if short}
