"""Try other parameters: the recipe's grids and ranges, or a few near the leader's own."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import stats
from sklearn.model_selection import ParameterGrid, ParameterSampler

from bakeoff.errors import InputError
from bakeoff.model.design import Candidate
from bakeoff.model.learners.models import find_model
from bakeoff.recipe import Range, Space, Tuning
from bakeoff.search.candidates import with_class_numbers
from bakeoff.search.compare import SearchResult, race_findings
from bakeoff.search.portfolio import suited
from bakeoff.search.race import Race
from bakeoff.search.trials import Scorer, Trial
from bakeoff.task.base import Task

MOST_POINTS = 5_000
_CHEAP_CELLS = 400_000  # larger tables are tuned only where the recipe asks


def _distribution(bounds: Range) -> Any:
    if bounds.log:
        return stats.loguniform(bounds.low, bounds.high)
    if isinstance(bounds.low, int) and isinstance(bounds.high, int):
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
            whole = isinstance(bounds.low, int) and isinstance(bounds.high, int)
            point[name] = round(float(point[name])) if whole else float(f"{point[name]:.4g}")
    return found


def _nearby(candidate: Candidate) -> list[dict[str, Any]]:
    found = []
    for name, factors in find_model(candidate.model).nearby.items():
        if (own := candidate.params.get(name)) is None:
            continue
        values = np.array(factors) * own
        values = values.round().clip(1).astype(int) if isinstance(own, int) else values.round(6)
        found += [{name: value} for value in values.tolist() if value != own]
    return found


def _variant(base: Candidate, point: dict[str, Any], task: Task) -> Candidate:
    shown = ", ".join(f"{name}={value}" for name, value in point.items())
    return replace(
        base,
        name=f"{base.name}({shown})",
        params=base.params | with_class_numbers(point, task),
        stops_early=base.stops_early and find_model(base.model).rounds not in point,
        tuned_from=base.name,
        tuned=point,
    )


def tune(race: Race, compared: list[Trial], tuning: Tuning) -> SearchResult:
    """Variants race against the leader, so those of a weak model are soon dropped."""
    leader = race.scorer.ranked([trial for trial in compared if trial.contends])[0]
    known = {trial.name: trial.candidate for trial in compared}
    task = race.scorer.truth.task
    wanted = [
        (known.get(space.model) or suited(Candidate(space.model, space.model), task), point)
        for space in tuning.spaces or []
        for point in points(space, race.data.seed)
    ]
    cells = race.data.frame.size * task.work
    if tuning.spaces is None and race.portfolio and cells <= _CHEAP_CELLS:
        wanted = [(leader.candidate, point) for point in _nearby(leader.candidate)]
    variants = {c.name: c for c in (_variant(base, point, task) for base, point in wanted)}
    trials = [Trial(candidate) for candidate in variants.values()]
    race.run(trials, rival=leader)
    return SearchResult(trials, race_findings(trials, race))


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
