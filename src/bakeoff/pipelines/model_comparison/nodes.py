import pandas as pd

from bakeoff import recipe
from bakeoff.search import folds as folding
from bakeoff.search.candidates import portfolio, stated_candidates
from bakeoff.search.clock import Clock
from bakeoff.search.compare import Heat, compare
from bakeoff.search.setup import make_judge, open_race
from bakeoff.search.trials import predictions_frame
from bakeoff.table.audit import Audit
from bakeoff.table.rows import Labelling, check_goal


def make_folds(
    train_outcomes: pd.DataFrame, folds: recipe.Folds, split: recipe.Split, seed: int
) -> pd.DataFrame:
    return folding.make_folds(train_outcomes, folds, split.gap, seed)


def compare_models(
    train_features: pd.DataFrame,
    train_outcomes: pd.DataFrame,
    fold_roles: pd.DataFrame,
    audit: Audit,
    labels: Labelling,
    clock: Clock,
    preprocess: recipe.Preprocess,
    goal: recipe.Goal,
    search: recipe.Search,
    seed: int,
    run: recipe.Run,
) -> tuple[Heat, pd.DataFrame]:
    classes = labels.classes
    check_goal(goal, classes)
    judge = make_judge(train_outcomes, fold_roles, classes, goal)
    candidates = stated_candidates(search.models or [], classes)
    candidates = candidates or portfolio(
        len(train_features), len(audit.columns), len(classes.labels)
    )
    with open_race(
        train_features, train_outcomes, judge, (audit.columns, preprocess), search, seed, run, clock
    ) as race:
        heat = compare(race, candidates, train_outcomes)
    return heat, predictions_frame(race.predictions, judge.folds, len(classes.labels))
