"""The final fit."""

import math
import time

import numpy as np
import pandas as pd

from bakeoff.cores import core_count, on_cores
from bakeoff.findings import Finding
from bakeoff.model.learners.models import import_libraries
from bakeoff.model.spec import Blueprint, FinalRows, Model, assemble, fits_of
from bakeoff.search.evaluator import sample_rows
from bakeoff.search.pool import has_strays, open_pool
from bakeoff.spare import release_memory
from bakeoff.task.observations import Observations

_AT_ONCE = 2_000  # rows

Costs = dict[str, tuple[float, int]]  # per candidate, the seconds and rows of one fit


def _affordable(costs: Costs, jobs: int | None, deadline: float) -> tuple[int, float]:
    """The rows and the deadline. However late it is, the fit gets as long as a fold's took."""
    seconds, fitted_rows = zip(*costs.values(), strict=True)
    needed = max(*seconds, sum(seconds) / core_count(jobs), 1e-3)
    left = max(deadline - (now := time.time()), needed)
    return int(min(fitted_rows) * (left / needed) ** 0.85), now + left


def scores_if_new(model: Model, typed: pd.DataFrame, jobs: int | None) -> np.ndarray:
    """On every core, in parts that do not depend on how many there are."""
    parts = [typed.iloc[at : at + _AT_ONCE] for at in range(0, len(typed), _AT_ONCE)]
    with open_pool(model, jobs) as pool:
        return np.vstack(pool.map(Model.scores_if_new, parts))


def fit_models(
    blueprints: list[Blueprint],
    typed: pd.DataFrame,
    rows: Observations,
    jobs: int | None,
    costs: Costs,
    deadline: float,
) -> tuple[list[Model], list[Finding]]:
    """The blueprints differ in their designs, and only the first may recall.

    A budget may leave time for just a sample.
    """
    first, findings = blueprints[0], []
    candidates = {c.name: c for blueprint in blueprints for c in blueprint.design.candidates}
    if deadline < math.inf:
        most, deadline = _affordable({name: costs[name] for name in candidates}, jobs, deadline)
        some = sample_rows(np.arange(len(rows)), rows.label, most)
        if len(some) < len(rows):
            message = f"To keep within the budget, the final fit used {len(some):,} training rows."
            findings.append(Finding("budget", [], message))
            typed, rows = typed.iloc[some], rows.take(some)
    import_libraries(candidate.model for candidate in candidates.values())
    with on_cores(1 if has_strays() else jobs):
        final = FinalRows(first, list(candidates.values()), typed, rows)
    release_memory(len(rows))
    # Slow fits go first, to keep the cores full.
    order = fits_of(sorted(candidates.values(), key=lambda c: -costs[c.name][0] / c.fits))
    with open_pool(final, jobs) as pool:
        offered = pool.threads(len(order))
        alone = not (has_strays() or any(c.sets_its_own_threads for c in candidates.values()))
        fitted = pool.map(
            lambda shared, each: shared.fit(
                *each, deadline, each[0].threads(offered, undisturbed=alone)
            ),
            order,
        )
        done = pool.map(lambda _, stored: stored(), fitted)
    fits = {(c.name, number): fit for (c, number), fit in zip(order, done, strict=True)}
    own = ([fits[c.name, number] for c, number in fits_of(b.design.candidates)] for b in blueprints)
    models = [assemble(b, final.features, each) for b, each in zip(blueprints, own, strict=True)]
    if first.recall and time.time() < deadline:
        models[0] = models[0].remembering(typed, rows, scores_if_new(models[0], typed, jobs))
    return models, findings
