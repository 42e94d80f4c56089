from dataclasses import replace

import pandas as pd

from bakeoff.audit.columns import Audit
from bakeoff.recipe import Recipe
from bakeoff.report.facts import RunFacts
from bakeoff.search import folds
from bakeoff.search.candidates import stated_candidates, wants_blend
from bakeoff.search.compare import SearchResult, compare
from bakeoff.search.constraint import best_of, cost_of
from bakeoff.search.portfolio import portfolio
from bakeoff.search.setup import open_race
from bakeoff.search.stakes import with_stakes
from bakeoff.search.trials import predictions_frame
from bakeoff.task.observations import Observations


def make_folds(
    train_features: pd.DataFrame, train_observations: Observations, audit: Audit, recipe: Recipe
) -> pd.DataFrame:
    stated = recipe.folds, recipe.split, recipe.search, recipe.seed
    roles = folds.make_folds(train_observations, *stated)
    return with_stakes(roles, train_features, train_observations, audit, recipe.goal.gain)


def compare_models(
    train_features: pd.DataFrame,
    train_observations: Observations,
    fold_roles: pd.DataFrame,
    audit: Audit,
    run_facts: RunFacts,
    recipe: Recipe,
) -> tuple[SearchResult, pd.DataFrame]:
    task, train = audit.task, train_observations
    task.check_goal(recipe.goal)
    stated = stated_candidates(recipe.search.models or [], task)
    candidates = stated or portfolio(train, audit.columns, task, recipe.search.effort)
    with open_race(train_features, train, fold_roles, audit, recipe, run_facts.started) as race:
        compared = compare(race, candidates, train)
    if any(column.monotone for column in audit.columns) and not race.was_hurried:
        free = replace(audit, columns=[replace(column, monotone=0) for column in audit.columns])
        blended = wants_blend(recipe.search)
        with open_race(
            train_features, train, fold_roles, free, recipe, run_facts.started, again=True
        ) as again:
            rival = best_of(again, compare(again, candidates, train).trials, blended=blended)
        cost = cost_of(rival, best_of(race, compared.trials, blended=blended), race.scorer)
        compared = replace(compared, constraint_cost=None if again.was_hurried else cost)
    return compared, predictions_frame(race.predictions, race.scorer)
