import pandas as pd

from bakeoff import recipe
from bakeoff.decision.choice import Choice, choose
from bakeoff.decision.classifier import Classifier, Intake
from bakeoff.decision.rule import out_of_fold_frame
from bakeoff.decision.training import fit_models
from bakeoff.findings import Finding
from bakeoff.search.blend import blend
from bakeoff.search.candidates import wants_blend
from bakeoff.search.clock import Clock
from bakeoff.search.compare import Heat
from bakeoff.search.pool import one_quiet_thread
from bakeoff.search.setup import make_judge, model_seed, open_race
from bakeoff.search.trials import predictions_frame, read_predictions
from bakeoff.search.tune import best_variants, tune
from bakeoff.table.audit import Audit
from bakeoff.table.preprocess import Preprocessor
from bakeoff.table.rows import Labelling


def tune_models(
    train_features: pd.DataFrame,
    train_outcomes: pd.DataFrame,
    fold_roles: pd.DataFrame,
    audit: Audit,
    labels: Labelling,
    compared: Heat,
    compared_predictions: pd.DataFrame,
    clock: Clock,
    preprocess: recipe.Preprocess,
    goal: recipe.Goal,
    search: recipe.Search,
    tuning: recipe.Tuning,
    seed: int,
    run: recipe.Run,
) -> tuple[Heat, pd.DataFrame]:
    judge = make_judge(train_outcomes, fold_roles, labels.classes, goal)
    with open_race(
        train_features, train_outcomes, judge, (audit.columns, preprocess), search, seed, run, clock
    ) as race:
        race.predictions = read_predictions(compared_predictions)
        heat = tune(race, compared.trials, tuning, labels.classes)
    best = best_variants(heat.trials, judge)
    kept = {trial.name: race.predictions.get(name, {}) for name, trial in best.items()}
    return heat, predictions_frame(kept, judge.folds, judge.truth.classes)


def choose_model(
    train_outcomes: pd.DataFrame,
    fold_roles: pd.DataFrame,
    labels: Labelling,
    compared: Heat,
    compared_predictions: pd.DataFrame,
    tuned: Heat,
    tuned_predictions: pd.DataFrame,
    goal: recipe.Goal,
    search: recipe.Search,
    seed: int,
    pick: str,
    every_model: bool,
) -> tuple[Choice, pd.DataFrame, pd.DataFrame]:
    judge = make_judge(train_outcomes, fold_roles, labels.classes, goal)
    trials = [*compared.trials, *best_variants(tuned.trials, judge).values()]
    predictions = read_predictions(compared_predictions, tuned_predictions)
    with one_quiet_thread():
        if wants_blend(search) and (blended := blend(trials, predictions, judge)):
            trials.append(blended[0])
            predictions[blended[0].name] = blended[1]
        choice = choose(
            trials,
            predictions,
            judge,
            pick=pick,
            every_model=every_model,
            seed=model_seed(search, seed),
        )
    scores = pd.DataFrame({trial.name: trial.scores for trial in trials}, dtype=float).sort_index()
    own = out_of_fold_frame(predictions[choice.winner], judge, choice.designs[0].rule)
    return choice, scores.reset_index(names="(fold)"), own


def fit_chosen_model(
    choice: Choice,
    preprocessor: Preprocessor,
    train_matrix: pd.DataFrame,
    train_outcomes: pd.DataFrame,
    intake: Intake,
    clock: Clock,
    run: recipe.Run,
) -> tuple[list[Classifier], list[Finding]]:
    models = [Classifier(intake, preprocessor.recipe, design) for design in choice.designs]
    findings = fit_models(
        models,
        preprocessor,
        train_matrix.to_numpy(),
        train_outcomes["label"].to_numpy(),
        jobs=run.jobs,
        costs=choice.fit_costs,
        deadline=clock.fit_ends(len(train_matrix), len(intake.columns)),
    )
    return models, findings
