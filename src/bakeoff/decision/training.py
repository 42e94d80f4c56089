"""The final fit, on all training rows."""

import copy
import math
import time

import joblib
import numpy as np
import pandas as pd

from bakeoff.decision.classifier import Classifier
from bakeoff.errors import InputError
from bakeoff.findings import Finding
from bakeoff.search.arena import sample_rows
from bakeoff.search.candidates import Candidate
from bakeoff.search.member import Member
from bakeoff.search.models import find_model
from bakeoff.search.pool import open_pool
from bakeoff.table.preprocess import Preprocessor


def fit_models(
    models: list[Classifier],
    preprocessor: Preprocessor,
    matrix: np.ndarray,
    labels: np.ndarray,
    *,
    jobs: int | None,
    costs: dict[str, tuple[float, int]],
    deadline: float,
) -> list[Finding]:
    """Fit the models in place. If the budget cannot pay for all rows, take a sample of them."""
    members = {member.name: member for model in models for member in model.design.members}
    rows, findings = np.arange(len(labels)), []
    if deadline < math.inf:
        seconds, fitted_rows = zip(*(costs[name] for name in members), strict=True)
        needed = max(*seconds, sum(seconds) / joblib.effective_n_jobs(jobs or -1), 1e-3)
        growth = max((deadline - time.time()) / needed, 1) ** 0.85
        rows = sample_rows(rows, labels, int(min(fitted_rows) * growth))
    if len(rows) < len(labels):
        message = f"To keep within the budget, the final fit used {len(rows):,} training rows."
        findings.append(Finding("budget", [], message))
        matrix, labels = matrix[rows], labels[rows]
    for model in models:
        model.preprocessor_ = preprocessor

    def fit(model: Classifier, candidate: Candidate) -> Member:
        try:
            return model.fit_one(candidate, matrix, labels, deadline)
        except Exception as error:
            raise InputError(f"{candidate.name} failed on all training rows: {error}") from error

    order = sorted(members.values(), key=lambda member: -find_model(member.model).cost)
    with open_pool(models[0], jobs) as pool:
        fitted = {member.candidate.name: member for member in pool.map(fit, order)}
    for model in models:
        model.members_ = [fitted[member.name] for member in model.design.members]
    return findings


def refitted(
    model: Classifier, features: pd.DataFrame, outcomes: pd.DataFrame, jobs: int | None
) -> Classifier:
    """The same choice, fitted on these rows."""
    model, preprocessor = copy.copy(model), Preprocessor(model.intake.columns, model.preprocess)
    labels, units = outcomes[["label", "unit"]].to_numpy().T
    matrix = preprocessor.fit_transform(features, labels, units)
    fit_models([model], preprocessor, matrix, labels, jobs=jobs, costs={}, deadline=math.inf)
    return model
