"""From the raw table to labelled rows, and from those to the training and held-out sets."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from bakeoff.errors import InputError, quote
from bakeoff.findings import Finding
from bakeoff.recipe import Columns, Derive, Gain, Goal, Split, Table, Target
from bakeoff.table import derive as deriving
from bakeoff.table.labels import Classes, find_classes, with_positive
from bakeoff.table.names import find_column, find_columns, match_columns
from bakeoff.table.outcomes import describe_rows, eligible_rows, row_gains
from bakeoff.table.source import Reading
from bakeoff.table.split import check_classes, split_rows


@dataclass(frozen=True)
class Labelling:
    classes: Classes
    reserved: dict[str, str]  # columns that can never be features, and why
    keys: list[str]  # the time, group and series columns
    findings: list[Finding]


def label_rows(
    table: pd.DataFrame,
    reading: Reading,
    settings: Table,
    target: Target,
    columns: Columns,
    derive: Derive,
    split: Split,
) -> tuple[pd.DataFrame, pd.DataFrame, deriving.Timeline, Labelling]:
    """Returns the derived columns, the usable rows' outcomes, the timeline and the classes."""
    timeline = deriving.plan_timeline(table, derive, split.time, reading.notation)
    derived, ready = deriving.derive_columns(table, timeline)
    kept, findings = eligible_rows(table, timeline, ready)
    rows = pd.concat([table, derived], axis=1)
    rows = rows if kept.all() else rows[kept]
    name = find_column(target.column, rows.columns, reading.name)
    typed_as = {
        found: columns.types[n] for n, found in match_columns(columns.types, rows.columns).items()
    }
    markers = settings.missing
    classes, about_labels = find_classes(
        rows[name][rows.index < reading.rows],
        typed=reading.typed,
        markers_stated=markers == []
        or (isinstance(markers, dict) and bool(match_columns([name], markers))),
        is_category=typed_as.get(name) == "category",
    )
    outcomes, about_rows = describe_rows(
        rows, classes, split, timeline.derive.per, reading.notation
    )
    outcomes["given"] = outcomes["row"] >= reading.rows
    if reading.given_rows and not outcomes["given"].any():
        raise InputError(f"The test file has no usable row with a label in {quote(name)}.")
    made_from = deriving.tainted(timeline.derive, name, list(rows.columns))
    reserved = {name: "the target"} | dict.fromkeys(made_from, "what the target is made from")
    keys = find_columns([key for key in (split.group, split.time, derive.per) if key], rows.columns)
    if name in keys:
        raise InputError(f"{quote(name)} is the target, so it cannot also split the rows.")
    findings += about_labels + about_rows
    return derived, outcomes, timeline, Labelling(classes, reserved, keys, findings)


def hold_out(
    rows: pd.DataFrame,
    outcomes: pd.DataFrame,
    labelling: Labelling,
    reading: Reading,
    before: Classes | None,
    target: Target,
    columns: Columns,
    split: Split,
    gain: Gain | None,
    seed: int,
) -> tuple[pd.DataFrame, pd.DataFrame, Labelling]:
    """Returns the training and the held-out rows' outcomes, and the classes with their positive."""
    amounts = find_columns(gain.columns if gain else [], rows.columns)
    reserved = dict.fromkeys(amounts, "the amount of the gain") | labelling.reserved
    ignored = [*reserved, *find_columns([*columns.drop, *columns.ids], rows.columns)]
    features = rows.drop(columns=ignored)
    features = features if len(outcomes) == len(rows) else features.iloc[outcomes["row"]]
    train, test, findings = split_rows(features, outcomes, split, seed)
    labels = train["label"].to_numpy()
    classes, about_positive = with_positive(labelling.classes, labels, target.positive, before)
    findings += about_positive + check_classes(labels, test["label"].to_numpy(), classes)
    if gain and classes.positive is not None:
        both = np.concatenate([train["row"], test["row"]])
        labels = np.concatenate([labels, test["label"]])
        gains = row_gains(rows[amounts].iloc[both], labels, classes, gain, reading.notation)
        train = train.assign(**{name: values[: len(train)] for name, values in gains.items()})
        test = test.assign(**{name: values[len(train) :] for name, values in gains.items()})
    return train, test, Labelling(classes, reserved, labelling.keys, labelling.findings + findings)


def check_goal(goal: Goal, classes: Classes) -> None:
    stated = goal.stated(
        "threshold", "min_precision", "min_recall", "capacity", "gain", "prevalence"
    )
    if stated and classes.positive is None:
        raise InputError(
            f"goal.{stated[0]} needs two classes, but {quote(classes.column)} has more."
        )
    if goal.prevalence and classes.guessed:
        raise InputError("goal.prevalence is the share of the positive class. Pass --positive.")
