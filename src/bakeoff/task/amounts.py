"""Read a target that is an amount, and tell one from numbered classes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from bakeoff.errors import InputError, count, listing, quote
from bakeoff.findings import Finding
from bakeoff.table.values import cells
from bakeoff.table.values.columns import Column, Notation, Vocabulary, read_column
from bakeoff.table.values.describe import describe_columns, guess_kind
from bakeoff.table.values.numbers import plain_numbers
from bakeoff.task.classes import FEWEST_ROWS

_FEW_VALUES, _MANY_VALUES = 10, 30


@dataclass(frozen=True)
class Amounts:
    written: Column
    vocabulary: Vocabulary

    @property
    def column(self) -> str:
        return self.written.name

    @property
    def unit(self) -> str:
        """A pattern such as `${}` or `{} kg`."""
        quantity = self.written.quantity
        if quantity and len(quantity.currencies) == 1:
            (sign,) = quantity.currencies
            return f"{sign}{{}}" if sign in "$£¥₹" else f"{{}} {sign}"
        usual = (
            [name for name, scale in quantity.units.items() if scale == (1, 0)] if quantity else []
        )
        return f"{{}} {usual[0]}" if usual else "{}"

    def encode(self, column: pd.Series) -> np.ndarray:
        return np.asarray(read_column(column, self.written, self.vocabulary), dtype=float)

    def is_label(self, labels: np.ndarray) -> np.ndarray:
        return np.isfinite(labels)

    def strays(self, column: pd.Series, labels: np.ndarray) -> pd.Series:
        return cells.strays(column, np.isnan(labels))


def as_amounts(column: pd.Series, notation: Notation, vocabulary: Vocabulary) -> Amounts | None:
    """None unless the column holds numbers."""
    plain = column.dtype.kind in "iuf" or (
        cells.is_text(column) and plain_numbers(column[~cells.is_gap(column)]) is not None
    )
    if not plain and guess_kind(column) != "number":
        return None
    name = str(column.name)
    return Amounts(
        describe_columns(column.to_frame(), {}, notation, {name: "number"})[0], vocabulary
    )


def why_an_amount(column: pd.Series, amounts: Amounts) -> str | None:
    """Grades and numbered classes have few values, and the counts of classes follow no curve."""
    values = amounts.encode(column)
    levels, rows = np.unique(values[np.isfinite(values)], return_counts=True)
    told = f"it has {len(levels):,} different numbers"
    if len(levels) <= _FEW_VALUES or (cells.is_text(column) and column.str.match(r"0\d+$").any()):
        return None
    if (
        (levels % 1).any()
        or amounts.unit != "{}"
        or len(levels) > min(_MANY_VALUES, rows.sum() / 3)
    ):
        return told
    sizes = np.log(rows[levels != 0])
    smooth = np.ptp(sizes) > 2 and np.corrcoef(sizes[1:], sizes[:-1])[0, 1] > 0.6
    return f"{told}, whose counts rise and fall as those of an amount do" if smooth else None


def check_amounts(column: pd.Series, amounts: Amounts) -> list[Finding]:
    name, values, notes = quote(amounts.column), amounts.encode(column), []
    known, strays = values[np.isfinite(values)], amounts.strays(column, values)
    if len(known) < FEWEST_ROWS:
        raise InputError(f"{name} has only {len(known)} labelled rows; {FEWEST_ROWS} is the least.")
    if not np.ptp(known):
        raise InputError(f"{name} is {known[0]:g} in every row, so there is nothing to predict.")
    if amounts.written.quantity and len(signs := amounts.written.quantity.currencies) > 1:
        notes.append(f"{name} is in {listing(signs)}. No exchange rate was applied.")
    if lacking := len(values) - len(known):
        such_as = f", such as {listing(list(strays.unique()))}" if len(strays) else ""
        notes.append(f"Left out {count(lacking, 'row')} with no amount in {name}{such_as}.")
    return [Finding("labels", [amounts.column], note) for note in notes]


def find_outliers(amounts: np.ndarray, rows: np.ndarray, name: str) -> list[Finding]:
    """Under a metric for the mean, a slip in a few cells would decide every figure."""
    squares = np.square(amounts - np.median(amounts))
    wildest = np.argsort(-squares)[: min(len(amounts) // 100, 3)]
    if not len(wildest) or squares[wildest].sum() < 0.95 * squares.sum():
        return []
    message = (
        f"Is {amounts[wildest[0]]:,.10g} in row {rows[wildest[0]] + 1:,} of {quote(name)} a real "
        "amount? It outweighs nearly all others, so the model and its score rest on it. If not, "
        "mend it or list it in table.missing. If so, run again with --metric mae or --metric rmsle"
    )
    return [Finding("outlier", [name], message)]
