import pandas as pd

from bakeoff.audit.columns import Audit
from bakeoff.decision.choice import Choice, choose
from bakeoff.decision.rule import out_of_fold_frame
from bakeoff.recipe import Recipe
from bakeoff.report.facts import RunFacts
from bakeoff.search.blend import blend
from bakeoff.search.candidates import wants_blend
from bakeoff.search.compare import SearchResult, race_findings
from bakeoff.search.explore import explore
from bakeoff.search.portfolio import portfolio
from bakeoff.search.setup import make_scorer, open_race
from bakeoff.search.trials import predictions_frame, read_predictions
from bakeoff.search.tune import best_variants, tune
from bakeoff.task.observations import Observations


def tune_models(
    train_features: pd.DataFrame,
    train_observations: Observations,
    fold_roles: pd.DataFrame,
    audit: Audit,
    compared: SearchResult,
    compared_predictions: pd.DataFrame,
    run_facts: RunFacts,
    recipe: Recipe,
) -> tuple[SearchResult, pd.DataFrame]:
    train, started, search = train_observations, run_facts.started, recipe.search
    with open_race(train_features, train, fold_roles, audit, recipe, started, again=True) as race:
        race.predictions = read_predictions(compared_predictions)
        if recipe.tuning.spaces is None and search.effort == "high":
            trials = explore(race, compared.trials)
        else:
            whole = portfolio(train, audit.columns, audit.task, search.effort, whole=True)
            trials = tune(race, compared.trials, recipe.tuning.spaces or [], whole * race.portfolio)
    tuned, best = (
        SearchResult(trials, race_findings(trials, race)),
        best_variants(trials, race.scorer),
    )
    kept = {trial.name: race.predictions.get(name, {}) for name, trial in best.items()}
    return tuned, predictions_frame(kept, race.scorer)


def choose_model(
    train_observations: Observations,
    fold_roles: pd.DataFrame,
    audit: Audit,
    compared: SearchResult,
    compared_predictions: pd.DataFrame,
    tuned: SearchResult,
    tuned_predictions: pd.DataFrame,
    recipe: Recipe,
) -> tuple[Choice, pd.DataFrame, pd.DataFrame]:
    scorer = make_scorer(train_observations, fold_roles, audit, recipe)
    trials = [*compared.trials, *best_variants(tuned.trials, scorer).values()]
    predictions = read_predictions(compared_predictions, tuned_predictions)
    if wants_blend(recipe.search) and (blended := blend(trials, predictions, scorer)):
        trials.append(blended[0])
        predictions[blended[0].name] = blended[1]
    choice = choose(trials, predictions, scorer, recipe, compared.findings + tuned.findings)
    scores = pd.DataFrame({trial.name: trial.scores for trial in trials}, dtype=float).sort_index()
    own = out_of_fold_frame(predictions[choice.winner], scorer, choice.designs[0].rule)
    return choice, scores.reset_index(names="(fold)"), own
