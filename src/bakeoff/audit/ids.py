"""Tell ids and row counters from measurements. Differing in every row is not evidence enough."""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from bakeoff.cores import spread
from bakeoff.model.features import signal
from bakeoff.model.features.words import fit_words
from bakeoff.recipe import Kind
from bakeoff.table.names import words_of
from bakeoff.table.values import cells
from bakeoff.table.values.columns import FEW_LEVELS, Notation, read_column
from bakeoff.table.values.describe import code_numbers, describe_columns, guess_kind, holds_numbers
from bakeoff.table.values.numbers import plain_numbers
from bakeoff.task.observations import Observations

_FEWEST = 20
_SAMPLE = 20_000
_READ_ROWS = 3_000  # for trying a column as text
_ID_WORD = re.compile(r"(?i:(^|[^a-z])(id|uuid|guid|key|ref|no|nr)$|^id[^a-z])|[a-z](Id|ID)$")
_ENTITY = re.compile(
    r"(.* )?(cust(omer)?|client|patient|user|account|member|subject|person|participant|"
    r"respondent|donor|student|employee|household|borrower|player|company|firm|store|shop|"
    r"branch|site|hospital|clinic|school|device|machine|sensor|merchant|seller|vendor|"
    r"supplier|session)( (name|code|number|num))?"
)
_UNIQUE = "differs in nearly every row"


def named_like_id(name: str) -> bool:
    return bool(_ID_WORD.search(name))


def names_an_entity(name: str) -> bool:
    return named_like_id(name) or bool(_ENTITY.fullmatch(" ".join(words_of(name))))


def _alone(labels: np.ndarray, parts: np.ndarray, codes: np.ndarray) -> float:
    return signal.auc(labels, signal.lifts(codes, labels, parts))


def _numbers(column: pd.Series, kind: Kind) -> tuple[np.ndarray, bool] | None:
    """Its numbers under any text that all cells share, and whether they are written as amounts."""
    if kind != "number" and (coded := code_numbers(column)) is not None:
        return coded, False
    if kind != "number" and not holds_numbers(column[~cells.is_gap(column)], any_prefix=True):
        return None
    name = str(column.name)
    (described,) = describe_columns(column.to_frame(), {name: "number"}, Notation())
    values, quantity = np.asarray(read_column(column, described)), described.quantity
    marked = kind == "number" and quantity and (quantity.units or quantity.currencies)
    return values, bool(marked or np.any(values % 1 > 0))


def _counts_rows(values: np.ndarray, places: np.ndarray) -> bool:
    filled = np.isfinite(values)
    values, order = values[filled], places[filled]
    # A table sorted by an amount rises too, but not in equal steps.
    steps = np.diff(values[np.argsort(order)]) / np.diff(np.sort(order)).clip(1)
    counts_up = len(steps) > 0 and np.mean(steps == np.median(steps)) > 0.5
    return bool(len(values) and (np.ptp(values) < 3 * (places.max() + 1) or counts_up))


def _judge(
    column: pd.Series, kind: Kind, unique: bool, rows: Observations
) -> tuple[str | None, Kind | None]:
    """Why the column is an id, if it is; and the type under which a model can use it."""
    name = str(column.name)
    named = named_like_id(name) or (kind == "number" and name.lower().endswith("number"))
    if kind == "date" and named and unique and column.dtype.kind != "M":
        kind = "number" if cells.as_text(column).str.fullmatch(r"\d*").all() else kind
    if kind not in ("number", "category") or (kind == "number" and not unique):
        return None, None
    values, amounts = _numbers(column, kind) or (None, False)
    labels, parts = signal.main_classes(rows.label), signal.parts_of(rows.unit)
    by_size = 0 if values is None else _alone(labels, parts, signal.by_range(values, 10))
    if not unique:  # a code's own rates serve unless its size says clearly more
        by_code = max(_alone(labels, parts, cells.keyed(column)[0]), 0.5) if by_size else 0.5
        clearly = by_size - by_code > signal.by_chance(labels) - 0.5
        return None, "number" if clearly and not named else None
    if kind == "number" and (amounts or values is None):
        return None, None
    usable: Kind = "text" if values is None else "number"
    if named:
        return f"is named like one and {_UNIQUE}", usable
    if values is not None and _counts_rows(values, rows.row):
        return "numbers the rows", usable
    if kind == "number" and values is not None:
        sizes = np.log10(values[values > 0]).astype(int)
        if not len(sizes) or sizes.min() < 8 or np.ptp(sizes) or by_size > signal.by_chance(labels):
            return None, None
        return f"{_UNIQUE}, has a fixed width, and by its size predicts nothing", usable
    if abs(np.corrcoef(column.rank(), rows.row.argsort().argsort())[0, 1]) > 0.95:
        return f"{_UNIQUE} and follows the order of the rows", usable
    if by_size > signal.by_chance(labels):
        return None, "number"
    some = slice(None, None, len(column) // _READ_ROWS + 1)
    labels, parts = signal.main_classes(rows.label[some]), signal.parts_of(rows.unit[some])
    if labels.any() and signal.auc(
        labels, _word_scores(column.iloc[some], labels, parts)
    ) > signal.by_chance(labels):
        return None, "text"
    return f"{_UNIQUE}, and read as a number or as text predicts nothing", usable


def _word_scores(text: pd.Series, labels: np.ndarray, parts: np.ndarray) -> np.ndarray:
    scores = fit_words(text, labels, parts)[1]
    return np.hstack([-scores, scores]) if scores.shape[1] == 1 else scores


def judge_codes(
    table: pd.DataFrame, known: Observations, kept: Collection[str]
) -> tuple[dict[str, str], dict[str, Kind]]:
    """The ids, each with its evidence; and the types of columns that only look like codes."""
    some = slice(None, None, len(table) // _SAMPLE + 1)
    firsts = np.unique(known.unit if known.group is None else known.row, return_index=True)[1]
    every = known.take(some)

    def judged(column: pd.Series) -> tuple[str | None, Kind | None]:
        name, rows = str(column.name), every
        sample = cells.spaced(column, _SAMPLE)
        plain = plain_numbers(sample) if cells.is_text(sample) else None
        if plain is not None and np.any(plain % 1 > 0):  # an amount
            return None, None
        sample = sample.reset_index(drop=True)
        if len(firsts) < len(column) and 0.95 < column.nunique() / len(firsts) < 1.02:
            column = column.iloc[firsts]  # copies of a row may share its id
            own = slice(None, None, len(firsts) // _SAMPLE + 1)
            sample, rows = column.iloc[own].reset_index(drop=True), known.take(firsts[own])
            rows = replace(rows, row=rows.row * len(firsts) // len(table))
        different, cases = sample.nunique(), len(column)
        unique = different >= 0.9 * len(sample) and (cases >= _FEWEST or named_like_id(name))
        if not unique and not (cells.is_text(column) and different > FEW_LEVELS):
            return None, None
        guessed = guess_kind(sample)
        unique = unique and column.nunique() >= (0.98 if guessed == "number" else 0.95) * cases
        return _judge(sample, guessed, unique, rows)

    reasons, kinds = {}, {}
    found = spread(judged, (column for _, column in table.items()), len(table))
    for name, (why, kind) in zip(table.columns, found, strict=True):
        if why and name not in kept:
            reasons[name] = why
        elif kind:
            kinds[name] = kind
    return reasons, kinds
