"""From the raw table to labelled rows, and from those to the training and held-out sets."""

from dataclasses import dataclass, replace

import pandas as pd

from bakeoff.audit.describe import (
    Roles,
    check_in_use,
    describe_rows,
    eligible_rows,
    with_gains,
    with_in_use,
    with_weights,
)
from bakeoff.audit.relatives import Relatives
from bakeoff.audit.split import check_classes, check_size, split_rows
from bakeoff.errors import InputError, count, quote
from bakeoff.findings import Finding
from bakeoff.recipe import AMOUNT_METRICS, Recipe, TaskName
from bakeoff.table.derive import Timeline, derive_columns, plan_timeline, tainted
from bakeoff.table.names import find_column, find_columns, match_columns
from bakeoff.table.read.source import Reading
from bakeoff.task.amounts import Amounts, check_amounts, find_outliers
from bakeoff.task.binary import Binary
from bakeoff.task.classes import Classes, find_classes
from bakeoff.task.kinds import AnyTask, Hint, classification, find_amounts, name_of, regression
from bakeoff.task.losses import Loss
from bakeoff.task.metrics import METRICS
from bakeoff.task.observations import Observations, strata_of
from bakeoff.task.own_metric import own_metric

WEIGHT = "the weight"


@dataclass(frozen=True)
class Labelling:
    reading: Reading
    classes: Classes | Amounts
    roles: Roles
    findings: list[Finding]


@dataclass(frozen=True)
class Problem:
    reading: Reading
    task: AnyTask
    roles: Roles
    findings: list[Finding]  # all so far
    relatives: Relatives | None = None


def _hint(recipe: Recipe, kind: str | None, before: AnyTask | None) -> Hint | None:
    target, goal = recipe.target, recipe.goal
    if target.task:
        return Hint(target.task, "--task says so")
    if kind:
        return Hint("regression" if kind == "number" else "classification", "columns.types says so")
    if before:
        return Hint(name_of(before), "this folder's last run took it so")
    if goal.metric and "." not in goal.metric:
        name: TaskName = "regression" if goal.metric in AMOUNT_METRICS else "classification"
        return Hint(name, f"the metric is {goal.metric}")
    return None if target.positive is None else Hint("classification", "one is named as positive")


def _target(
    column: pd.Series, reading: Reading, recipe: Recipe, before: AnyTask | None
) -> tuple[Classes | Amounts, list[Finding]]:
    name, types, markers = str(column.name), recipe.columns.types, recipe.table.missing
    kind = next((types[stated] for stated in match_columns(types, [name])), None)
    amounts, findings = find_amounts(column, reading.notation, _hint(recipe, kind, before))
    if amounts:
        return amounts, findings + check_amounts(column, amounts)
    stated = markers == [] or (isinstance(markers, dict) and bool(match_columns([name], markers)))
    classes, about_labels = find_classes(column, held_as=reading.label_type, markers_stated=stated)
    return classes, findings + about_labels


def label_rows(
    table: pd.DataFrame, reading: Reading, recipe: Recipe, before: AnyTask | None
) -> tuple[pd.DataFrame, Observations, Timeline, Labelling]:
    """Returns the derived columns, the usable rows, the timeline and the target."""
    split = recipe.split
    timeline = plan_timeline(table, recipe.derive, split.time, reading.notation)
    derived, ready = derive_columns(table, timeline)
    kept, findings = eligible_rows(table, timeline, ready)
    rows = pd.concat([table, derived], axis=1)
    rows = rows if kept.all() else rows[kept]
    name = find_column(recipe.target.column, rows.columns, reading.name)
    classes, about_labels = _target(rows[name][rows.index < reading.rows], reading, recipe, before)
    observations, about_rows = describe_rows(
        rows, classes, split, timeline.derive.per, reading.notation
    )
    weight = recipe.target.weight and find_column(recipe.target.weight, rows.columns)
    if weight == name:
        raise InputError(f"{quote(name)} is the target, so it cannot also be the weight.")
    if weight in reading.lacking:
        raise InputError(f"The test file lacks the weight {quote(weight)}. Add it there.")
    if weight:
        observations, about_weights = with_weights(observations, rows, weight, reading)
        about_rows += about_weights
    if reading.given_rows and not (observations.row >= reading.rows).any():
        raise InputError(f"The test file has no usable row with a label in {quote(name)}.")
    made_from = tainted(timeline.derive, name, list(rows.columns))
    reserved = {name: "the target"} | dict.fromkeys(made_from, "what the target is made from")
    reserved |= {weight: WEIGHT} if weight else {}
    find_columns(recipe.report.segments, rows.columns)
    in_use = None
    if score := recipe.target.baseline and find_column(recipe.target.baseline, rows.columns):
        if score in (name, weight):
            raise InputError(
                f"{quote(score)} is {reserved[score]}, so it cannot also be the baseline."
            )
        observations, in_use = with_in_use(observations, rows[score], classes, reading.notation)
        reserved[score] = "the score in use"
    stated = (split.group, split.time, recipe.derive.per)
    keys = find_columns([key for key in stated if key], rows.columns)
    if name in keys:
        raise InputError(f"{quote(name)} is the target, so it cannot also split the rows.")
    findings = [*reading.findings, *findings, *about_labels, *about_rows]
    roles = Roles(reserved, keys, timeline.derive.lagged, weight=weight, in_use=in_use)
    return derived, observations, timeline, Labelling(reading, classes, roles, findings)


def hold_out(
    rows: pd.DataFrame,
    observations: Observations,
    labelling: Labelling,
    before: AnyTask | None,
    recipe: Recipe,
) -> tuple[Observations, Observations, Problem]:
    """The training rows, the held-out rows, and the task, which the training rows settle."""
    reading, gain = labelling.reading, recipe.goal.gain
    amounts = find_columns(gain.columns if gain else [], rows.columns)
    # Every column but the label's, so that no choice of features moves a row across the split.
    cells = rows.drop(columns=list(labelling.roles.reserved))
    cells = cells if len(observations) == len(rows) else cells.iloc[observations.row]
    train, test, relatives, findings = split_rows(cells, observations, reading, recipe)
    task: AnyTask
    if isinstance(target := labelling.classes, Amounts):
        if recipe.target.positive is not None:
            raise InputError(f"{quote(target.column)} is an amount, so it has no positive class.")
        loss, least = Loss(**recipe.goal.of_amounts or {}), observations.outcome.min()
        task = regression(target, train.outcome, least, loss)
        train, test = (replace(side, label=strata_of(side.outcome)) for side in (train, test))
        findings += check_size(len(test), target.column)
        if loss.share is None and loss.metric != "rmsle":
            findings += find_outliers(observations.outcome, observations.row, target.column)
    else:
        task, about_positive = classification(target, train.label, recipe.target.positive, before)
        findings += about_positive + check_classes(train.label, test.label, target)
    if labelling.roles.in_use:
        check_in_use(labelling.roles.in_use, train, test)
    if place := recipe.goal.function:
        task = replace(task, own=(own := own_metric(place, task, train.outcome, set(METRICS))))
        given = "probabilities" if own.of_scores else "labels" if task.outputs > 1 else "amounts"
        findings.append(
            Finding("metric", [], f"The metric {own.name} is given the predicted {given}.")
        )
    if test.group is not None and 0 < (groups := len(set(test.group))) < 3:
        message = (
            f"Only {count(groups, 'group')} could be held out, so the intervals are too narrow for "
            "new groups. Raise split.test_size, or collect more groups."
        )
        findings.append(Finding("few_rows", [str(recipe.split.group)], message))
    if gain and isinstance(task, Binary):
        train, test = (
            with_gains(side, rows[amounts], task, gain, reading.notation) for side in (train, test)
        )
    roles = replace(labelling.roles, amounts=list(dict.fromkeys(amounts)))
    return train, test, Problem(reading, task, roles, labelling.findings + findings, relatives)
