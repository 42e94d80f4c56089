"""Decide each column's type once, and read any later file by those types.

A typed frame holds floats throughout, but for free text. A date is days since 1970. A category
is its position among the training levels, `UNSEEN` for a new one. NaN is a gap.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd
from pandas.api import types

from bakeoff.errors import InputError, quote
from bakeoff.recipe import Kind
from bakeoff.table.values import cells, dates, numbers

UNSEEN = -1.0
_FEW_CELLS = 32
_CLEAR_NUMBER = re.compile(r"-?\d+|-?(?!\d{1,3}\.\d{3}$)\d+\.\d+", re.ASCII)
_SAMPLE = 5_000
_UNIT = r"^[-+(]?[\d.,' ]*\d\)? ?([^\d\s.,()%$€£¥₹+-][^\d]{0,11})$"


@dataclass(frozen=True)
class Notation:
    """How a file writes numbers and dates, where its values alone do not show it."""

    decimal: str | None = None
    dates: str | None = None
    plain: bool = True  # comma-separated or typed, so that a point is a decimal point


@dataclass(frozen=True)
class Vocabulary:
    """What words and sizes mean in any column. A model keeps those that it was trained with."""

    gaps: list[str]
    true: list[str]
    false: list[str]
    largest: float


# scikit-learn's trees work in float32.
VOCABULARY = Vocabulary(
    sorted(cells.GAP_WORDS), sorted(cells.TRUE_WORDS), sorted(cells.FALSE_WORDS), 1e30
)


@dataclass(frozen=True)
class Column:
    name: str
    kind: Kind
    levels: list[str] = field(default_factory=list)  # folded keys, in sorted order
    labels: list[str] = field(default_factory=list)  # the same, as the table spells them
    decimal: str = "."
    dates: str | None = None
    unit: str = ""

    @property
    def has_levels(self) -> bool:
        return self.kind in ("category", "boolean")

    @cached_property
    def codes(self) -> dict[str, float]:
        """Of the cells as training spelt them."""
        return {label: float(at) for at, label in enumerate(self.labels)} | {"": np.nan}

    def show(self, value: float | str) -> str:
        """A typed value in the user's own terms."""
        if isinstance(value, str):
            return value if len(value) <= 40 else f"{value[:37]}..."
        if np.isnan(value):
            return "(empty)"
        if self.has_levels:
            return "(new)" if value == UNSEEN else self.labels[int(value)]
        if self.kind == "date":
            return dates.show_date(value)
        return f"{value:,.0f}" if abs(value) >= 10_000 else f"{value:.4g}"


def _spread(column: pd.Series) -> pd.Series:
    """Filled cells from all over the column, less the words for a gap."""
    if len(column) > 4 * _SAMPLE:
        column = column[column != ""]
    text = column.iloc[:: len(column) // _SAMPLE + 1]
    return text[~cells.is_gap(text)]


def _without_unit(text: pd.Series, unit: str) -> pd.Series:
    if not unit or not cells.is_text(text):
        return text
    return text.str.replace(f"(?i) ?{re.escape(unit)}$", "", regex=True)


def _unit(text: pd.Series) -> str:
    """The one unit typed beside every number, as in `12 kg`."""
    if not re.match(_UNIT, text.iloc[0]) or not text.str.match(_UNIT).all():
        return ""
    units = text.head(200).str.extract(_UNIT)[0].str.lower().unique()
    return str(units[0]) if len(units) == 1 else ""


def _holds_numbers(text: pd.Series) -> bool:
    """Nearly all numbers, or many different ones beside a few words."""
    if not text.str.match(r"[^a-zA-Z]").any():
        return False
    is_number = ~np.isnan(numbers.read_numbers(_without_unit(text, _unit(text))))
    if is_number.mean() >= 0.95:
        return True
    return bool(text[~is_number].nunique() <= 3 and text[is_number].nunique() > 10)


def guess_kind(column: pd.Series) -> Kind:
    if not cells.is_text(column):
        return "date" if types.is_datetime64_any_dtype(column) else "number"
    text = _spread(column)
    if text.empty:
        return "category"
    if _holds_numbers(text):
        return "category" if text.str.fullmatch(r"0\d+").any() else "number"
    if dates.looks_like_date(text).mean() >= 0.9:
        return "date"
    different = text.drop_duplicates()
    if len(different) <= 30:
        keys = set(cells.fold(cells.distinct(column)[1])) - {""}
        if keys <= cells.TRUE_WORDS | cells.FALSE_WORDS and keys & cells.TRUE_WORDS:
            return "boolean"
    elif len(different) > 0.3 * len(text) and different.str.count(" ").mean() >= 2:
        return "text"
    return "category"


def describe_columns(
    frame: pd.DataFrame, stated: Mapping[str, Kind], notation: Notation
) -> list[Column]:
    """A number's mark is as its column shows, else as stated, else as the table's others show."""
    kinds = {name: stated.get(name) or guess_kind(frame[name]) for name in frame.columns}
    marks = {n: numbers.decimal_mark(frame[n]) for n, kind in kinds.items() if kind == "number"}
    shown = [mark for mark in marks.values() if mark]
    usual = max(".,", key=shown.count) if shown else "." if notation.plain else None
    described = []
    for name, kind in kinds.items():
        column = Column(name, kind)
        if kind == "number":
            column = _describe_number(frame[name], marks[name] or notation.decimal or usual)
        elif kind == "date":
            column = replace(column, dates=dates.date_order(frame[name], notation.dates))
        elif kind == "boolean":
            column = replace(column, levels=["false", "true"], labels=_boolean_labels(frame[name]))
        elif kind == "category":
            levels = cells.spellings(frame[name])
            column = replace(column, levels=list(levels.index), labels=list(levels["label"]))
        described.append(column)
    return described


def _describe_number(column: pd.Series, decimal: str | None) -> Column:
    name = str(column.name)
    if not cells.is_text(column):
        return Column(name, "number")
    if decimal is None and (example := numbers.ambiguous_number(column)):
        raise InputError(
            f"In {quote(name)}, {example} could be a fraction or hold a thousands mark. "
            'Pass --decimal "." or --decimal "," (table.decimal in a recipe).'
        )
    text = _spread(column)
    return Column(name, "number", decimal=decimal or ".", unit=_unit(text) if len(text) else "")


def _boolean_labels(column: pd.Series) -> list[str]:
    labels = cells.spellings(column).sort_values("rows", ascending=False)["label"]
    return [
        next(iter(labels[labels.index.isin(words)]), default)
        for words, default in ((cells.FALSE_WORDS, "false"), (cells.TRUE_WORDS, "true"))
    ]


def read_familiar(raw: pd.Series, column: Column, vocabulary: Vocabulary) -> np.ndarray | None:
    """What `read_column` gives, for a few cells that need no parsing; else None.

    Each call on a Series takes longer than a small model does, so one row is read without them.
    """
    if len(raw) > _FEW_CELLS or column.kind in ("text", "date"):
        return None
    values = []
    for cell in raw.tolist():
        kind = type(cell)
        if cell is None or (kind is float and cell != cell):
            values.append(np.nan)
        elif kind is str and cell in column.codes:
            values.append(column.codes[cell])
        elif column.kind != "number":
            return None
        elif kind in (int, float) or (kind is str and _CLEAR_NUMBER.fullmatch(cell)):
            if abs(value := float(cell)) > vocabulary.largest:
                return None
            values.append(value)
        else:
            return None
    return np.array(values, dtype=float)


def read_column(
    raw: pd.Series, column: Column, vocabulary: Vocabulary = VOCABULARY
) -> np.ndarray | pd.Series:
    """One column's typed values. Infinities and words among numbers become gaps."""
    if column.kind == "text":
        return cells.as_text(raw).reset_index(drop=True)
    if column.kind == "date":
        return dates.read_dates(raw, column.dates)
    if column.kind == "number":
        values = read_amounts(raw, column)
        return np.where(
            np.isfinite(values), values.clip(-vocabulary.largest, vocabulary.largest), np.nan
        )
    positions, keys = cells.keyed(raw)
    if column.kind == "boolean":
        codes = np.select([keys.isin(vocabulary.true), keys.isin(vocabulary.false)], [1, 0], -1)
    else:
        codes = pd.Index(column.levels, dtype="str").get_indexer(keys)
        if not cells.is_text(raw):  # pandas reads the code 007 as 7
            bare = pd.Series(column.levels, dtype="str").str.replace(r"^0+(\d)", r"\1", regex=True)
            alone = bare.drop_duplicates(keep=False)
            found = np.append(alone.index, -1)[pd.Index(alone).get_indexer(keys)]
            codes = np.where(codes < 0, found, codes)
    gap = (codes < 0) & keys.isin(vocabulary.gaps)
    return np.where(gap, np.nan, codes)[positions]


def read_amounts(raw: pd.Series, column: Column) -> np.ndarray:
    if types.is_datetime64_any_dtype(raw):
        return np.full(len(raw), np.nan)
    values = numbers.read_numbers(_without_unit(raw, column.unit), column.decimal)
    if cells.is_text(raw) and np.isnan(values).all():  # a column of 0 and 1 may come as booleans
        return raw.str.lower().map({"true": 1.0, "false": 0.0}).to_numpy(dtype=float)
    return values


def in_notation_of(
    frame: Mapping[str, pd.Series], columns: list[Column], stated: Notation
) -> list[Column]:
    """The same types for another file, which may have been saved under other regional settings."""
    marks = {c.name: numbers.decimal_mark(frame[c.name]) for c in columns if c.kind == "number"}
    changed = [mark for c in columns if (mark := marks.get(c.name)) and mark != c.decimal]
    mostly = len(changed) > sum(mark is not None for mark in marks.values()) / 2
    usual = stated.decimal or (changed[0] if mostly else None)
    adapted = []
    for column in columns:
        if column.kind == "number":
            column = replace(column, decimal=marks[column.name] or usual or column.decimal)
        elif column.kind == "date":
            order = dates.date_order(frame[column.name], stated.dates or column.dates)
            column = replace(column, dates=order)
        adapted.append(column)
    return adapted


def read_columns(frame: pd.DataFrame, columns: list[Column]) -> pd.DataFrame:
    return pd.DataFrame({c.name: read_column(frame[c.name], c) for c in columns}, copy=False)
