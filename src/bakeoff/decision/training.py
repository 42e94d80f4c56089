"""The final fit."""

import math
import time

import joblib
import numpy as np
import pandas as pd

from bakeoff.findings import Finding
from bakeoff.model.design import Candidate
from bakeoff.model.features.fitting import fit_features
from bakeoff.model.learners.models import find_model, import_libraries
from bakeoff.model.spec import Blueprint, Fit, Model, assemble, fit_candidate
from bakeoff.search.evaluator import sample_rows
from bakeoff.search.pool import open_pool
from bakeoff.task.observations import Observations

Costs = dict[str, tuple[float, int]]  # per candidate, the seconds and rows of one fit


def _affordable(labels: np.ndarray, costs: Costs, jobs: int | None, deadline: float) -> np.ndarray:
    seconds, fitted_rows = zip(*costs.values(), strict=True)
    needed = max(*seconds, sum(seconds) / joblib.effective_n_jobs(jobs or -1), 1e-3)
    growth = max((deadline - time.time()) / needed, 1) ** 0.85
    return sample_rows(np.arange(len(labels)), labels, int(min(fitted_rows) * growth))


def fit_models(
    blueprints: list[Blueprint],
    typed: pd.DataFrame,
    rows: Observations,
    jobs: int | None,
    costs: Costs | None = None,
    deadline: float = math.inf,
) -> tuple[list[Model], list[Finding]]:
    """The blueprints differ only in their designs. A budget may leave time for just a sample."""
    first, findings = blueprints[0], []
    features, matrix = fit_features(typed, rows, first.schema.columns, first.preprocess)
    candidates = {c.name: c for blueprint in blueprints for c in blueprint.design.candidates}
    if costs and deadline < math.inf:
        some = _affordable(rows.label, {name: costs[name] for name in candidates}, jobs, deadline)
        if len(some) < len(rows):
            message = f"To keep within the budget, the final fit used {len(some):,} training rows."
            findings.append(Finding("budget", [], message))
            matrix, rows = matrix[some], rows.take(some)

    def fit(_: None, candidate: Candidate) -> Fit:
        return fit_candidate(first, candidate, features, matrix, rows, deadline)

    import_libraries(candidate.model for candidate in candidates.values())
    order = sorted(candidates.values(), key=lambda candidate: -find_model(candidate.model).cost)
    with open_pool(None, jobs) as pool:
        fits = {c.name: fitted for c, fitted in zip(order, pool.map(fit, order), strict=True)}
    models = [
        assemble(b, features, [fits[c.name] for c in b.design.candidates]) for b in blueprints
    ]
    return models, findings
