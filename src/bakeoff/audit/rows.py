"""From the raw table to labelled rows, and from those to the training and held-out sets."""

from dataclasses import dataclass, replace

import pandas as pd

from bakeoff.audit.describe import Roles, describe_rows, eligible_rows, with_gains
from bakeoff.audit.relatives import Relatives
from bakeoff.audit.split import check_classes, split_rows
from bakeoff.errors import InputError, quote
from bakeoff.findings import Finding
from bakeoff.recipe import Recipe
from bakeoff.table.derive import Timeline, derive_columns, plan_timeline, tainted
from bakeoff.table.names import find_column, find_columns, match_columns
from bakeoff.table.read.source import Reading
from bakeoff.task.binary import Binary
from bakeoff.task.classes import Classes, find_classes
from bakeoff.task.kinds import AnyTask, find_task
from bakeoff.task.observations import Observations


@dataclass(frozen=True)
class Labelling:
    reading: Reading
    classes: Classes
    roles: Roles
    findings: list[Finding]


@dataclass(frozen=True)
class Problem:
    reading: Reading
    task: AnyTask
    roles: Roles
    findings: list[Finding]  # all so far
    relatives: Relatives | None = None


def label_rows(
    table: pd.DataFrame, reading: Reading, recipe: Recipe
) -> tuple[pd.DataFrame, Observations, Timeline, Labelling]:
    """Returns the derived columns, the usable rows, the timeline and the classes."""
    split, types, markers = recipe.split, recipe.columns.types, recipe.table.missing
    timeline = plan_timeline(table, recipe.derive, split.time, reading.notation)
    derived, ready = derive_columns(table, timeline)
    kept, findings = eligible_rows(table, timeline, ready)
    rows = pd.concat([table, derived], axis=1)
    rows = rows if kept.all() else rows[kept]
    name = find_column(recipe.target.column, rows.columns, reading.name)
    typed_as = {found: types[n] for n, found in match_columns(types, rows.columns).items()}
    classes, about_labels = find_classes(
        rows[name][rows.index < reading.rows],
        held_as=reading.label_type,
        markers_stated=markers == []
        or (isinstance(markers, dict) and bool(match_columns([name], markers))),
        is_category=typed_as.get(name) == "category",
    )
    observations, about_rows = describe_rows(
        rows, classes, split, timeline.derive.per, reading.notation
    )
    if reading.given_rows and not (observations.row >= reading.rows).any():
        raise InputError(f"The test file has no usable row with a label in {quote(name)}.")
    made_from = tainted(timeline.derive, name, list(rows.columns))
    reserved = {name: "the target"} | dict.fromkeys(made_from, "what the target is made from")
    stated = (split.group, split.time, recipe.derive.per)
    keys = find_columns([key for key in stated if key], rows.columns)
    if name in keys:
        raise InputError(f"{quote(name)} is the target, so it cannot also split the rows.")
    findings = [*reading.findings, *findings, *about_labels, *about_rows]
    roles = Roles(reserved, keys, timeline.derive.lagged)
    return derived, observations, timeline, Labelling(reading, classes, roles, findings)


def hold_out(
    rows: pd.DataFrame,
    observations: Observations,
    labelling: Labelling,
    before: Binary | None,
    recipe: Recipe,
) -> tuple[Observations, Observations, Problem]:
    """The training rows, the held-out rows, and the task, which the training rows settle."""
    reading, gain = labelling.reading, recipe.goal.gain
    amounts = find_columns(gain.columns if gain else [], rows.columns)
    reserved = dict.fromkeys(amounts, "the amount of the gain") | labelling.roles.reserved
    # Every column but the label's, so that no choice of features moves a row across the split.
    cells = rows.drop(columns=list(labelling.roles.reserved))
    cells = cells if len(observations) == len(rows) else cells.iloc[observations.row]
    train, test, relatives, findings = split_rows(cells, observations, reading, recipe)
    task, about_positive = find_task(labelling.classes, train.label, recipe.target.positive, before)
    findings += about_positive + check_classes(train.label, test.label, task.classes)
    if gain and isinstance(task, Binary):
        train, test = (
            with_gains(side, rows[amounts], task, gain, reading.notation) for side in (train, test)
        )
    roles = replace(labelling.roles, reserved=reserved)
    return train, test, Problem(reading, task, roles, labelling.findings + findings, relatives)
