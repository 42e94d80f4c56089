import pandas as pd

from bakeoff.audit.columns import Audit, audit_rows
from bakeoff.audit.rows import Labelling, Problem, hold_out, label_rows
from bakeoff.recipe import Recipe
from bakeoff.recipe.files import as_yaml, recorded
from bakeoff.report.facts import RunFacts, new_run_id
from bakeoff.search.candidates import check_recipe
from bakeoff.search.clock import Clock
from bakeoff.table.derive import Timeline
from bakeoff.table.read.places import Origin, as_origin
from bakeoff.table.read.source import Reading, read_study
from bakeoff.table.values.cells import taken
from bakeoff.task.observations import Observations


def read_table(
    source: Origin, test_source: Origin | None, recipe: Recipe
) -> tuple[pd.DataFrame, Reading]:
    test = recipe.table.test if test_source is None else as_origin(test_source)
    return read_study(as_origin(source), test, recipe.table, recipe.target.column, recipe.derive)


def start_run(reading: Reading, recipe: Recipe) -> RunFacts:
    whole = Recipe(**vars(recipe))
    check_recipe(whole)
    return RunFacts(new_run_id(), reading.started, as_yaml(recorded(whole)))


def encode_labels(
    raw_table: pd.DataFrame, reading: Reading, run_facts: RunFacts, recipe: Recipe
) -> tuple[pd.DataFrame, Observations, Timeline, Labelling]:
    return label_rows(raw_table, reading, recipe, run_facts.last_task)


def split_table(
    raw_table: pd.DataFrame,
    derived_columns: pd.DataFrame,
    observations: Observations,
    labelling: Labelling,
    run_facts: RunFacts,
    recipe: Recipe,
) -> tuple[pd.DataFrame, Observations, pd.DataFrame, Observations, Problem]:
    whole = raw_table.assign(**derived_columns)
    train, test, problem = hold_out(whole, observations, labelling, run_facts.last_task, recipe)
    train_rows, test_rows = (taken(whole, side.row) for side in (train, test))
    return train_rows, train, test_rows, test, problem


def audit_columns(
    train_rows: pd.DataFrame,
    train_observations: Observations,
    problem: Problem,
    timeline: Timeline,
    run_facts: RunFacts,
    recipe: Recipe,
) -> tuple[Audit, pd.DataFrame, pd.DataFrame]:
    left = Clock(run_facts.started, recipe.run.budget).seconds_left()
    audit, features = audit_rows(train_rows, train_observations, problem, timeline, recipe, left)
    return audit, features, audit.marks(train_rows, features)


def type_test_rows(
    test_rows: pd.DataFrame, audit: Audit, timeline: Timeline
) -> tuple[pd.DataFrame, pd.DataFrame]:
    features = audit.schema(timeline).read(test_rows, derive=False).frame
    return features, audit.marks(test_rows, features)
