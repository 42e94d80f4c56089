"""A later table's notation. It is read as training was, and what is written otherwise is told."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from bakeoff.errors import listing, quote
from bakeoff.table.values import calendars, cells, dates, numbers, quantities
from bakeoff.table.values.columns import Column, Notation

_SAMPLE = 2_000
_PLAINLY = 10  # so many cells show a notation, where fewer may be slips


def in_notation(column: Column, raw: pd.Series, stated: Notation) -> Column:
    """As stated, or as the file's separator implies. Cells decide only what training left open."""
    if column.kind == "number":
        semicolons = (
            stated.separator == ";"
            and not stated.decimal
            and not (column.quantity and column.quantity.comma_groups)
        )
        return replace(
            column, decimal=stated.decimal or column.decimal, lone_comma=bool(semicolons)
        )
    if column.kind != "date" or (order := stated.dates or column.dates):
        return replace(column, dates=order) if column.kind == "date" else column
    return replace(column, dates=calendars.date_order(raw, None, column.calendar, _PLAINLY))


@dataclass(frozen=True)
class Departure:
    message: str
    misread: bool  # some cells are likely to have been read wrongly


def _lost_percent_signs(raw: pd.Series, column: Column) -> Departure | None:
    if not column.quantity or (largest := column.quantity.largest_fraction) is None:
        return None
    signed = raw.str.contains("%").to_numpy() if cells.is_text(raw) else np.zeros(len(raw), bool)
    sizes = np.abs(numbers.read_numbers(raw[~signed], column.decimal))
    fewer = int(min(np.sum((sizes > 0) & (sizes <= largest)), np.sum(sizes > largest)))
    message = (
        f"{quote(column.name)} has lost percent signs. Numbers above {largest:.3g} were read as "
        "percentages, but smaller ones as fractions. Write them all with the sign."
    )
    return Departure(message, fewer >= _PLAINLY) if fewer else None


def _number(raw: pd.Series, column: Column) -> Departure | None:
    if lost := _lost_percent_signs(raw, column):
        return lost
    if not cells.is_text(raw) or (column.decimal == "." and numbers.plain_numbers(raw) is not None):
        return None
    spelt = quantities.spelt_out(raw, column.quantity or quantities.Quantity())
    (digits,) = quantities.numbers_in(spelt, 1)
    shown = "," if numbers.straddles_a_thousand(digits) else numbers.decimal_mark(digits)
    own = column.decimal
    doubtful = digits[~digits.str.contains(",")] if column.lone_comma else digits
    if shown not in (None, own) and (example := numbers.ambiguous_number(doubtful)):
        message = (
            f"{quote(column.name)} has {quote(shown)} as its decimal mark, where training had "
            f"{quote(own)}, so a cell such as {example} is misread. Pass --decimal {quote(shown)}."
        )
        return Departure(message, True)
    known = column.quantity.currencies if column.quantity else []
    shapes = quantities.shapes_of(spelt)[1] if known and column.quantity else []
    parsed = (quantities.shape_in(shape, column.quantity) for shape in shapes if column.quantity)
    if new := sorted({c for shape in parsed if shape for c in shape.currencies} - set(known)):
        message = (
            f"{quote(column.name)} is in {listing(new)}, where training had {listing(known)}. "
            "Its amounts were taken as they stand."
        )
        return Departure(message, False)
    return None


def _has_zone(raw: pd.Series) -> bool | None:
    """None if it has no clock either."""
    if raw.dtype.kind == "M":
        return isinstance(raw.dtype, pd.DatetimeTZDtype) if raw.notna().any() else None
    timed = raw[raw.str.contains(r"\d:\d\d")] if cells.is_text(raw) else raw.iloc[:0]
    if timed.empty:
        return None
    parts = dates.split_dates(timed)
    known = parts.zone.map({name: bool(dates.zone_of(name)) for name in parts.zone.unique()})
    return bool(np.mean(~np.isnan(parts.offset) | known.to_numpy(dtype=bool)) > 0.5)


def _date(raw: pd.Series, column: Column, trained: Column, stated: Notation) -> Departure | None:
    name, order = quote(column.name), column.dates
    counts: Counter[str] = calendars.count_orders(raw, order, column.calendar)
    other = "month_first" if order == "day_first" else "day_first"
    said = {"day_first": "day-first", "month_first": "month-first"}
    if order and counts[other] and counts["either"]:
        plainly = counts[other] > max(counts[order], min(_PLAINLY, counts["either"] / 4))
        message = (
            f"{name} has {said[other]} dates, but those that could be either were read "
            f"{said[order]}, as {'stated' if stated.dates else 'in training'}. If all are "
            f"{said[other]}, pass --dates {other}."
        )
        return Departure(message, plainly)
    if order and counts["either"] and not (trained.dates or stated.dates):
        return Departure(f"{name} was read {said[order]}, as its other dates show.", False)
    if column.calendar and (zoned := _has_zone(raw)) not in (None, bool(column.calendar.zone)):
        message = (
            f"{name} has a time zone, which it lacked in training. Its times were moved to UTC."
            if zoned
            else f"{name} has lost its time zone. Its times count as {column.calendar.zone}."
        )
        return Departure(message, False)
    return None


def departures(
    raw: Mapping[str, pd.Series], columns: list[Column], trained: list[Column], stated: Notation
) -> dict[str, Departure]:
    found = {}
    for column, before in zip(columns, trained, strict=True):
        if column.kind in ("number", "date"):
            some = cells.as_cells(cells.spaced(raw[column.name], _SAMPLE))
            is_date = column.kind == "date"
            found[column.name] = (
                _date(some, column, before, stated) if is_date else _number(some, column)
            )
    return {name: departure for name, departure in found.items() if departure}
