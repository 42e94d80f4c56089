"""A column's type, and reading any table's cells by it. A cell's value depends on no other.

A typed frame holds floats throughout, but for free text. A date is days since 1970. A category
is its position among the training levels, `UNSEEN` for a new one. NaN is a gap.
"""

import re
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from bakeoff.cores import spread
from bakeoff.recipe import Kind
from bakeoff.table.values import cells, dates, numbers, quantities
from bakeoff.table.values.dates import Calendar
from bakeoff.table.values.quantities import Quantity
from bakeoff.table.values.units import MULTIPLIERS

UNSEEN = -1.0
FEW_LEVELS = 42
AS_WRITTEN = " (as written)"  # after a category's name: its cells, if some labels are new
_WORDS_PER_LABEL = 1.5
_FEW_CELLS = 32
_CLEAR_NUMBER = re.compile(r"-?\d+|-?(?!\d{1,3}\.\d{3}$)\d+\.\d+", re.ASCII)


@dataclass(frozen=True)
class Notation:
    """How a file writes numbers and dates, where its values alone do not show it."""

    decimal: str | None = None
    dates: str | None = None
    separator: str | None = None

    @property
    def plain(self) -> bool:
        """Comma-separated or typed, so that a point is a decimal point."""
        return self.separator in (None, ",")


@dataclass(frozen=True)
class Vocabulary:
    """What words and sizes mean in any column. A model keeps those that it was trained with."""

    gaps: list[str]
    true: list[str]
    false: list[str]
    largest: float
    multipliers: dict[str, float] = field(default_factory=dict)


# scikit-learn's trees work in float32.
VOCABULARY = Vocabulary(
    sorted(cells.GAP_WORDS), sorted(cells.TRUE_WORDS), sorted(cells.FALSE_WORDS), 1e30, MULTIPLIERS
)


@dataclass(frozen=True)
class Column:
    name: str
    kind: Kind
    levels: list[str] = field(default_factory=list)  # folded keys, in sorted order
    labels: list[str] = field(default_factory=list)  # the same, as the table spells them
    decimal: str = "."
    dates: str | None = None
    # A column with no quantity or calendar reads only plain forms, with this one unit.
    quantity: Quantity | None = None
    calendar: Calendar | None = None
    unit: str = ""
    lone_comma: bool = False  # in the file at hand, 1,234 has a decimal comma
    monotone: int = (
        0  # 1 if the second class, or the amount, may only rise with it; -1 if only fall
    )

    @property
    def has_levels(self) -> bool:
        return self.kind in ("category", "boolean")

    @cached_property
    def is_wordy(self) -> bool:
        """Whether it has many labels of several words, as job titles are."""
        words = sum(len(re.findall(r"\w+", label)) for label in self.labels)
        return len(self.labels) > FEW_LEVELS and words >= _WORDS_PER_LABEL * len(self.labels)

    @cached_property
    def codes(self) -> dict[str, float]:
        """Of the cells as training spelt them."""
        return {label: float(at) for at, label in enumerate(self.labels)} | {"": np.nan}

    @cached_property
    def places(self) -> dict[str, int]:
        return {key: at for at, key in enumerate(self.levels)}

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


def is_empty(typed: pd.Series, column: Column) -> np.ndarray:
    return (typed == "").to_numpy() if column.kind == "text" else np.isnan(typed.to_numpy())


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
    found = np.array(values, dtype=float)
    return quantities.as_fractions(found, column.quantity) if column.quantity else found


def read_column(
    raw: pd.Series, column: Column, vocabulary: Vocabulary = VOCABULARY
) -> np.ndarray | pd.Series:
    """One column's typed values. Infinities and words among numbers become gaps."""
    if column.kind == "text":
        return cells.as_text(raw).reset_index(drop=True)
    if column.kind == "date":
        return dates.read_dates(raw, column.dates, column.calendar)
    if column.kind == "number":
        values = read_amounts(raw, column, vocabulary)
        return np.where(
            np.isfinite(values), values.clip(-vocabulary.largest, vocabulary.largest), np.nan
        )
    positions, keys = cells.keyed(raw)
    if column.kind == "boolean":
        codes = np.select([keys.isin(vocabulary.true), keys.isin(vocabulary.false)], [1, 0], -1)
    else:
        codes = np.array([column.places.get(key, -1) for key in keys.tolist()], dtype=int)
        if not cells.is_text(raw):  # pandas reads the code 007 as 7
            bare = pd.Series(column.levels, dtype="str").str.replace(r"^0+(\d)", r"\1", regex=True)
            alone = bare.drop_duplicates(keep=False)
            found = np.append(alone.index, -1)[pd.Index(alone).get_indexer(keys)]
            codes = np.where(codes < 0, found, codes)
    gap = (codes < 0) & keys.isin(vocabulary.gaps) if (codes < 0).any() else False
    return np.where(gap, np.nan, codes)[positions]


def read_amounts(raw: pd.Series, column: Column, vocabulary: Vocabulary = VOCABULARY) -> np.ndarray:
    if raw.dtype.kind == "M":
        return np.full(len(raw), np.nan)
    quantity, decimal = column.quantity, column.decimal
    if not cells.is_text(raw):
        values = numbers.read_numbers(raw)
        return quantities.as_fractions(values, quantity) if quantity else values
    plain = numbers.plain_numbers(raw) if decimal == "." else None
    if plain is not None:
        return quantities.as_fractions(plain, quantity) if quantity else plain
    positions, text = cells.distinct(raw)
    if column.lone_comma:
        # A fourth decimal, by which the comma can be no thousands mark.
        text = text.str.replace(r"^([^.,]*\d,\d{3})(\D[^.,]*)?$", r"\g<1>0\2", regex=True)
    if quantity:
        values = quantities.read_quantities(text, decimal, quantity, vocabulary.multipliers)
    else:
        bare = text.str.replace(f"(?i) ?{re.escape(column.unit)}$", "", regex=True)
        values = numbers.read_numbers(bare, decimal)
    flags = text.str.lower().map({"true": 1.0, "false": 0.0}).to_numpy(dtype=float)
    return np.where(np.isnan(values), flags, values)[positions]  # 0 and 1 may come as booleans


def read_columns(frame: pd.DataFrame, columns: list[Column]) -> pd.DataFrame:
    read = spread(lambda x: read_column(*x), ((frame[c.name], c) for c in columns), len(frame))
    return pd.DataFrame({c.name: x for c, x in zip(columns, read, strict=True)}, copy=False)
