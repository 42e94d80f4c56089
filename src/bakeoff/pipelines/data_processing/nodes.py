from dataclasses import replace

import pandas as pd

from bakeoff import recipe
from bakeoff.decision.classifier import Intake
from bakeoff.errors import InputError, listing
from bakeoff.table import rows
from bakeoff.table.audit import Audit, audit_rows
from bakeoff.table.derive import Timeline
from bakeoff.table.labels import Classes
from bakeoff.table.preprocess import Preprocessor
from bakeoff.table.read import Origin
from bakeoff.table.rows import Labelling
from bakeoff.table.source import Reading, read_study


def read_table(
    source: Origin,
    test_source: Origin | None,
    table: recipe.Table,
    target: recipe.Target,
    derive: recipe.Derive,
) -> tuple[pd.DataFrame, Reading]:
    return read_study(source, test_source, table, target.column, derive)


def encode_labels(
    raw_table: pd.DataFrame,
    reading: Reading,
    table: recipe.Table,
    target: recipe.Target,
    columns: recipe.Columns,
    derive: recipe.Derive,
    split: recipe.Split,
) -> tuple[pd.DataFrame, pd.DataFrame, Timeline, Labelling]:
    return rows.label_rows(raw_table, reading, table, target, columns, derive, split)


def split_table(
    raw_table: pd.DataFrame,
    derived_columns: pd.DataFrame,
    outcomes: pd.DataFrame,
    found_labels: Labelling,
    reading: Reading,
    past_classes: Classes | None,
    target: recipe.Target,
    columns: recipe.Columns,
    split: recipe.Split,
    gain: recipe.Gain | None,
    seed: int,
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame, pd.DataFrame, Labelling]:
    whole = raw_table.assign(**derived_columns)
    train, test, labels = rows.hold_out(
        whole, outcomes, found_labels, reading, past_classes, target, columns, split, gain, seed
    )
    train_rows, test_rows = (
        whole.iloc[side["row"]].reset_index(drop=True) for side in (train, test)
    )
    return train_rows, train, test_rows, test, labels


def audit_columns(
    train_rows: pd.DataFrame,
    train_outcomes: pd.DataFrame,
    labels: Labelling,
    reading: Reading,
    timeline: Timeline,
    table: recipe.Table,
    columns: recipe.Columns,
    preprocess: recipe.Preprocess,
) -> tuple[Audit, pd.DataFrame, Intake]:
    audit, features = audit_rows(
        train_rows,
        train_outcomes,
        columns,
        preprocess,
        reserved=labels.reserved,
        keys=labels.keys,
        lagged=timeline.derive.lagged,
        notation=reading.notation,
    )
    # The history covers the held-out rows too, so only the shipped model gets it.
    timeline = replace(timeline, history=timeline.history.iloc[:0])
    intake = Intake(audit.columns, labels.classes, table.missing, timeline)
    if lacking := [name for name in intake.inputs if name in reading.lacking]:
        raise InputError(f"The test file lacks {listing(lacking)}. Add it there, or pass --drop.")
    return audit, features, intake


def type_test_rows(test_rows: pd.DataFrame, intake: Intake) -> pd.DataFrame:
    return intake.typed(test_rows)


def fit_preprocessor(
    train_features: pd.DataFrame,
    train_outcomes: pd.DataFrame,
    audit: Audit,
    preprocess: recipe.Preprocess,
) -> tuple[Preprocessor, pd.DataFrame]:
    preprocessor = Preprocessor(audit.columns, preprocess)
    labels, units = train_outcomes[["label", "unit"]].to_numpy().T
    matrix = preprocessor.fit_transform(train_features, labels, units)
    names = [f"{at}: {feature.name}" for at, feature in enumerate(preprocessor.features_)]
    return preprocessor, pd.DataFrame(matrix, columns=names, copy=False)
