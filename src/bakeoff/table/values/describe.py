"""Decide each column's type, and how it is written, from the training rows."""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from bakeoff.cores import spread
from bakeoff.errors import InputError, quote
from bakeoff.recipe import Kind
from bakeoff.table.values import calendars, cells, numbers
from bakeoff.table.values.columns import Column, Notation, read_amounts
from bakeoff.table.values.dates import Calendar
from bakeoff.table.values.days import ENGLISH
from bakeoff.table.values.quantities import Quantity
from bakeoff.table.values.units import fit_quantity, is_money, with_plain_scale

_SAMPLE = 5_000
_FEW_VALUES = 12  # as categories, so few lose nothing, and may be labels such as 6M and 1B
_ONE_UNIT = r"[-+(]?[\d.,' ]*\d\)? ?"
_WITH_A_POINT = {"$", "£", "¥", "₹", "USD", "GBP"}  # other money, as in 1.640 €, may have a comma


def _some(column: pd.Series) -> pd.Series:
    """Filled cells from all over the column, less the words for a gap."""
    if not cells.is_text(column):
        return cells.spaced(column, _SAMPLE)
    if len(column) > 4 * _SAMPLE:
        column = column[column != ""]
    text = cells.spaced(column, _SAMPLE)
    return text[~gap] if (gap := cells.is_gap(text)).any() else text


def _plain(some: pd.Series) -> np.ndarray | None:
    """The numbers, if the cells hold nothing else."""
    return numbers.plain_numbers(some) if cells.is_text(some) else numbers.read_numbers(some)


def _are_codes(text: pd.Series) -> bool:
    """Leading zeros, in a fixed width or in more than a stray cell."""
    padded = cells.found_in(text, r"^0\p{Nd}+$")
    if not padded.any() or text.str.contains(r"\d[.,]\d").mean() > padded.mean():
        return False
    return bool(padded.mean() >= 0.02 or text.str.len().value_counts(normalize=True).max() >= 0.95)


def code_numbers(text: pd.Series) -> np.ndarray | None:
    """The numbers of codes such as `K12`, if all cells are such, with letters that are no money."""
    found = re.fullmatch(r"([A-Za-z]+[-_ ]?)[0-9]+", next(filter(None, text.array[:50]), ""))
    if not found or is_money(found[1].strip()) or found[1].lower().strip("-_ ") in ENGLISH:
        return None
    if not cells.found_in(text, rf"^({found[1]}[0-9]{{1,15}})?$").all():
        return None
    return numbers.plain_numbers(text.str.removeprefix(found[1]))


def holds_numbers(text: pd.Series, *, any_prefix: bool = False) -> bool:
    """Nearly all numbers, or many different ones beside a few words."""
    with_digits = text.str.contains(r"\p{Nd}")
    if not with_digits.any() or text[~with_digits].nunique() > max(3, 0.05 * len(text)):
        return False
    some = cells.spaced(text, 300)
    if some.str.replace(r"[\p{Nd}.,' ]+", "", regex=True).nunique() > max(60, len(some) / 2):
        return False
    quantity, digits = fit_quantity(text, any_prefix=any_prefix)
    if (quantity.prefixes or quantity.currencies) and not any_prefix and _are_codes(digits):
        return False
    is_number = ~np.isnan(read_amounts(text, Column("", "number", quantity=quantity)))
    if text.nunique() <= _FEW_VALUES and len(quantity.units) != 1:
        is_number &= ~np.isnan(numbers.read_numbers(cells.in_ascii_digits(text)))
    elif text.nunique() <= _FEW_VALUES and not text.str.match(_ONE_UNIT + r"\D+$").all():
        return False
    if is_number.mean() >= 0.95:
        return True
    return bool(text[~is_number].nunique() <= 3 and text[is_number].nunique() > 10)


def guess_kind(column: pd.Series) -> Kind:
    if column.dtype.kind == "M":
        return "date"
    text, is_text = _some(column), cells.is_text(column)
    if is_text and text.empty:
        return "category"
    if (plain := _plain(text)) is not None:
        if calendars.counted_calendar(str(column.name), plain):
            return "date"
        return "category" if is_text and _are_codes(text) else "number"
    some = cells.spaced(text, 500)
    if code_numbers(some) is not None:
        return "category"
    dated = some.str.contains(r"\p{Nd}{2}").mean() >= 0.9 and some.str.len().median() <= 80
    if dated and calendars.share_of_dates(some, calendars.fit_calendar(some)) >= 0.9:
        return "date"
    if holds_numbers(text):
        return "category" if _are_codes(text) else "number"
    different = text.drop_duplicates()
    if len(different) <= 30:
        keys = set(cells.fold(cells.distinct(column)[1])) - {""}
        if keys <= cells.TRUE_WORDS | cells.FALSE_WORDS and keys & cells.TRUE_WORDS:
            return "boolean"
    elif len(different) > 0.3 * len(text) and _mean_words(different) >= 3:
        return "text"
    return "category"


def _mean_words(text: pd.Series) -> float:
    """A script without spaces has a word to about two letters."""
    return float(text.str.count(" ").mean() + 1 + text.str.count(cells.UNSPACED).mean() / 2.5)


def describe_columns(
    frame: pd.DataFrame,
    stated: Mapping[str, Kind],
    notation: Notation,
    guessed: Mapping[str, Kind] | None = None,
) -> list[Column]:
    """A number's mark is as its column shows, else as stated, else as the table's others show."""
    known = {**(guessed or {}), **stated}
    kinds = {name: known.get(name) or guess_kind(frame[name]) for name in frame.columns}
    numeric = {name: frame[name] for name, kind in kinds.items() if kind == "number"}
    found = spread(lambda name: _written(numeric[name], name in stated), numeric, len(frame))
    written = dict(zip(numeric, found, strict=True))
    marks = {name: numbers.decimal_mark(digits) for name, (_, digits) in written.items()}
    shown = [mark for mark in marks.values() if mark]
    usual = max(".,", key=shown.count) if shown else "." if notation.plain else None

    def described(raw: pd.Series) -> Column:
        name = str(raw.name)
        column = Column(name, kind := kinds[name])
        if kind == "number":
            quantity, digits = written[name]
            mark = marks[name] or notation.decimal or _likely_mark(quantity, digits, usual, shown)
            column = _number(raw, quantity, digits, mark)
        elif kind == "date":
            calendar = _calendar(raw)
            order = calendars.date_order(raw, notation.dates, calendar)
            column = replace(column, dates=order, calendar=calendar)
        elif kind == "boolean":
            column = replace(column, levels=["false", "true"], labels=_boolean_labels(raw))
        elif kind == "category":
            levels = cells.spellings(raw)
            column = replace(column, levels=levels.index.tolist(), labels=levels["label"].tolist())
        return column

    return spread(described, (raw for _, raw in frame.items()), len(frame))


def _likely_mark(
    quantity: Quantity, digits: pd.Series, usual: str | None, shown: list[str]
) -> str | None:
    """For a column that shows none. None if it must be asked for."""
    if usual != "," and numbers.straddles_a_thousand(digits):
        return "," if quantity.currencies else None
    return usual if shown or set(quantity.currencies) <= _WITH_A_POINT else None


def _calendar(raw: pd.Series) -> Calendar:
    plain = None if raw.dtype.kind == "M" else _plain(_some(raw))
    if plain is None:
        return calendars.fit_calendar(raw)
    return calendars.counted_calendar("time", plain) or Calendar()


def _written(raw: pd.Series, stated: bool) -> tuple[Quantity, pd.Series]:
    """What stands around a column's numbers, and the numbers alone."""
    if not cells.is_text(raw) or numbers.plain_numbers(raw) is not None:
        return Quantity(), raw
    text = raw.drop_duplicates() if len(raw) > 4 * _SAMPLE else raw
    return fit_quantity(text[~cells.is_gap(text)], any_prefix=stated)


def _number(raw: pd.Series, quantity: Quantity, digits: pd.Series, decimal: str | None) -> Column:
    name, text = str(raw.name), cells.is_text(raw)
    example = numbers.ambiguous_number(digits) if text and decimal is None else None
    if example and ("." in example or not quantity.currencies):
        raise InputError(
            f"In {quote(name)}, {example} could be a fraction or hold a thousands mark. "
            'Pass --decimal "." or --decimal "," (table.decimal in a recipe).'
        )
    decimal = decimal if text and decimal else "."
    some = cells.spaced(raw, 200)
    plain = numbers.read_numbers(some, decimal)
    plain = plain[~cells.found_in(some, "%")] if text else plain
    grouped = text and decimal == "." and bool(cells.found_in(digits.iloc[:_SAMPLE], ",").any())
    quantity = replace(with_plain_scale(quantity, plain), comma_groups=grouped)
    return Column(name, "number", decimal=decimal, quantity=quantity)


def _boolean_labels(column: pd.Series) -> list[str]:
    labels = cells.spellings(column).sort_values("rows", ascending=False)["label"]
    return [
        next(iter(labels[labels.index.isin(words)]), default)
        for words, default in ((cells.FALSE_WORDS, "false"), (cells.TRUE_WORDS, "true"))
    ]
