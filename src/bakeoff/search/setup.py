"""Set up a race from a study's stored training rows."""

from collections.abc import Iterator
from contextlib import contextmanager

import pandas as pd

from bakeoff.recipe import Goal, Preprocess, Run, Search
from bakeoff.search.arena import Arena
from bakeoff.search.clock import Clock
from bakeoff.search.folds import read_folds
from bakeoff.search.pool import open_pool
from bakeoff.search.race import Race
from bakeoff.search.trials import Judge, truth_of
from bakeoff.table.labels import Classes
from bakeoff.table.schema import Column


def make_judge(outcomes: pd.DataFrame, roles: pd.DataFrame, classes: Classes, goal: Goal) -> Judge:
    return Judge(truth_of(outcomes, classes, goal), read_folds(roles), goal)


def model_seed(search: Search, seed: int) -> int:
    return seed if search.seed is None else search.seed


@contextmanager
def open_race(
    features: pd.DataFrame,
    outcomes: pd.DataFrame,
    judge: Judge,
    preprocessor: tuple[list[Column], Preprocess],
    search: Search,
    seed: int,
    run: Run,
    clock: Clock,
) -> Iterator[Race]:
    arena = Arena(
        features, outcomes, judge.folds, preprocessor, judge.truth.classes, model_seed(search, seed)
    )
    with open_pool(arena, run.jobs, run.scheduler) as pool:
        yield Race(
            pool,
            judge,
            search.exhaustive,
            search.models is None,
            clock.search_ends(*features.shape),
        )
