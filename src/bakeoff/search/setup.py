"""Set up a race from a study's training rows."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import pandas as pd

from bakeoff.audit.columns import Audit
from bakeoff.recipe import Recipe
from bakeoff.search.clock import Clock
from bakeoff.search.evaluator import FoldData
from bakeoff.search.folds import read_folds
from bakeoff.search.pool import open_pool
from bakeoff.search.race import Race
from bakeoff.search.stakes import read_stakes
from bakeoff.search.trials import Scorer
from bakeoff.task.observations import Observations


def make_scorer(train: Observations, roles: pd.DataFrame, audit: Audit, recipe: Recipe) -> Scorer:
    truth = replace(train.truth(audit.task, recipe.goal.prevalence), stakes=read_stakes(roles))
    return Scorer(truth, read_folds(roles), recipe.goal, train.clusters())


def model_seed(recipe: Recipe) -> int:
    return recipe.seed if recipe.search.seed is None else recipe.search.seed


@contextmanager
def open_race(
    features: pd.DataFrame,
    train: Observations,
    roles: pd.DataFrame,
    audit: Audit,
    recipe: Recipe,
    started: float,
    *,
    again: bool = False,
) -> Iterator[Race]:
    scorer, search, run = make_scorer(train, roles, audit, recipe), recipe.search, recipe.run
    data = FoldData(
        features,
        train,
        scorer.folds,
        audit.columns,
        recipe.preprocess,
        audit.task,
        model_seed(recipe),
    )
    with open_pool(data, run.jobs, run.scheduler) as pool:
        deadline = Clock(started, run.budget, 1 + recipe.ship.refit).search_ends(
            *features.shape, again=again
        )
        yield Race(
            pool,
            scorer,
            search.exhaustive,
            search.models is None,
            deadline,
            search.effort == "high",
        )
