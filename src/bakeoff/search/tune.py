"""Try other parameters: the recipe's grids and ranges."""

from dataclasses import replace
from typing import Any

from scipy import stats
from sklearn.model_selection import ParameterGrid, ParameterSampler

from bakeoff.errors import InputError
from bakeoff.model.design import Candidate
from bakeoff.model.learners.models import find_model
from bakeoff.recipe import Range, Space
from bakeoff.search.candidates import with_class_numbers
from bakeoff.search.portfolio import suited
from bakeoff.search.race import Race
from bakeoff.search.trials import Scorer, Trial
from bakeoff.task.base import Task

MOST_POINTS = 5_000


def _distribution(bounds: Range) -> Any:
    if bounds.log:
        return stats.loguniform(bounds.low, bounds.high)
    if bounds.is_whole:
        return stats.randint(bounds.low, bounds.high + 1)
    return stats.uniform(bounds.low, bounds.high - bounds.low)


def points(space: Space, seed: int) -> list[dict[str, Any]]:
    """Every point of a grid or, with ranges, random draws. Whole bounds give whole numbers."""
    size = space.draws if space.ranges else len(ParameterGrid(space.grid))
    if size > MOST_POINTS:
        raise InputError(f"Tuning {space.model} has {size:,} points; the limit is {MOST_POINTS:,}.")
    if not space.ranges:
        return list(ParameterGrid(space.grid))
    drawn = space.grid | {name: _distribution(bounds) for name, bounds in space.ranges.items()}
    found = list(ParameterSampler(drawn, space.draws, random_state=seed))
    for point in found:
        for name, bounds in space.ranges.items():
            point[name] = bounds.rounded(point[name])
    return found


def variant(base: Candidate, point: dict[str, Any], task: Task) -> Candidate:
    shown = ", ".join(f"{name}={value}" for name, value in point.items())
    model, stated = find_model(base.model), with_class_numbers(point, task)
    params = model.overlaid(base.params, stated)
    free = model.rounds not in model.overlaid({}, stated) and model.learner.shares_fit(params)
    return replace(
        base,
        name=f"{base.name}({shown})",
        params=params,
        stops_early=base.stops_early and free,
        tuned_from=base.name,
        tuned=point,
    )


def tune(
    race: Race, compared: list[Trial], spaces: list[Space], others: list[Candidate]
) -> list[Trial]:
    """Variants race against the leader, so those of a weak model are soon dropped.

    A space may name one of the `others`, which were not compared.
    """
    leader = race.scorer.ranked([trial for trial in compared if trial.contends])[0]
    known = {c.name: c for c in (*others, *(trial.candidate for trial in compared))}
    task = race.scorer.truth.task
    wanted = [
        (known.get(space.model) or suited(Candidate(space.model, space.model), task), point)
        for space in spaces
        for point in points(space, race.data.seed)
    ]
    variants = {c.name: c for c in (variant(base, point, task) for base, point in wanted)}
    trials = race.admit(variants.values())
    race.run(trials, rival=leader)
    return trials


def best_variants(tuned: list[Trial], scorer: Scorer) -> dict[str, Trial]:
    """Per model, its best variant under the name `<model>_tuned`, keyed by the variant's name."""
    best = {}
    for base in dict.fromkeys(trial.candidate.tuned_from for trial in tuned):
        own = [
            t
            for t in tuned
            if t.candidate.tuned_from == base and t.status in ("finished", "dropped")
        ]
        most = max((len(trial.scores) for trial in own), default=0)
        own = [t for t in own if t.contends] or [t for t in own if len(t.scores) == most]
        for trial in scorer.ranked(own)[:1]:
            best[trial.name] = replace(
                trial, candidate=replace(trial.candidate, name=f"{base}_tuned")
            )
    return best
