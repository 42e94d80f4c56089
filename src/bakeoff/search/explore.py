"""The effort `high` tunes the models that the blend leans on, with Optuna's TPE sampler."""

import itertools
import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from bakeoff.recipe import Range
from bakeoff.search import portfolio
from bakeoff.search.blend import blend_shares
from bakeoff.search.race import Race
from bakeoff.search.trials import Trial
from bakeoff.search.tune import variant

_MODELS = 3
_BATCH = 4  # settings that are drawn together; it is fixed, so that --jobs changes no result
_BATCHES = {0: 3, 50_000: 2, 120_000: 1}  # without a budget, by the work per round
_MOST_BATCHES = 500


def _space(trial: Trial, race: Race) -> dict[str, Range]:
    """What the recipe states of a model stays."""
    space, stated = portfolio.space(trial.candidate.model), trial.candidate.params
    return space if race.portfolio else {n: r for n, r in space.items() if n not in stated}


def _worth_tuning(race: Race, compared: list[Trial]) -> list[Trial]:
    ranked = race.scorer.ranked([trial for trial in compared if trial.contends])
    folds = sorted(set.intersection(*(set(trial.scores) for trial in ranked)))
    if race.portfolio and folds:
        pooled = {t.name: race.scorer.pooled(race.predictions[t.name], folds) for t in ranked}
        truth = pooled[ranked[0].name][0]
        shares = blend_shares({name: own for name, (_, own) in pooled.items()}, truth)
        ranked.sort(key=lambda trial: -shares[trial.name])
    return [trial for trial in ranked if _space(trial, race)][:_MODELS]


def _drawn(asked: Any, space: dict[str, Range]) -> dict[str, Any]:
    def draw(name: str, bounds: Range) -> float:
        suggest = asked.suggest_int if bounds.is_whole else asked.suggest_float
        return bounds.rounded(suggest(name, bounds.low, bounds.high, log=bounds.log))

    return {name: draw(name, bounds) for name, bounds in space.items()}


@contextmanager
def _quiet_optuna() -> Iterator[Any]:
    import optuna

    level = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        yield optuna
    finally:
        optuna.logging.set_verbosity(level)


def explore(race: Race, compared: list[Trial]) -> list[Trial]:
    """Each setting races against its own model. With a budget, this goes on until the deadline."""
    bases, task, tried = _worth_tuning(race, compared), race.data.task, dict[str, Trial]()
    work = len(race.data.frame) * max(race.data.frame.shape[1], 10) * task.work
    batches = _BATCHES[max(start for start in _BATCHES if start <= work)]
    with _quiet_optuna() as optuna:
        samplers = (
            optuna.samplers.TPESampler(seed=race.data.seed + at, n_startup_trials=_BATCH)
            for at in range(len(bases))
        )
        studies = [optuna.create_study(direction="maximize", sampler=each) for each in samplers]
        turns = itertools.cycle(zip(bases, studies, strict=True))
        for base, study in itertools.islice(
            turns, batches if race.deadline == math.inf else _MOST_BATCHES
        ):
            if time.time() >= race.deadline:
                break
            asked = [study.ask() for _ in range(_BATCH)]
            drawn = [
                variant(base.candidate, _drawn(each, _space(base, race)), task) for each in asked
            ]
            fresh = race.admit({c.name: c for c in drawn if c.name not in tried}.values())
            race.run(fresh, rival=base)
            tried |= {trial.name: trial for trial in fresh}
            for each, candidate in zip(asked, drawn, strict=True):
                lead = race.scorer.lead(tried[candidate.name], base)
                study.tell(each, float(lead.mean()) if len(lead) else -math.inf)
    return list(tried.values())
