"""Learn from a training column what stands around its numbers, and how its units compare."""

import contextlib
import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from bakeoff.table.values import quantities
from bakeoff.table.values.calendars import LANGUAGES
from bakeoff.table.values.cells import in_ascii_digits, spaced
from bakeoff.table.values.numbers import read_numbers
from bakeoff.table.values.quantities import Quantity, Shape

MULTIPLIERS = {"k": 1e3, "thousand": 1e3, "tsd": 1e3, "lakh": 1e5, "crore": 1e7, "cr": 1e7}
MULTIPLIERS |= dict.fromkeys(["m", "mm", "mn", "mln", "mio", "million"], 1e6)
MULTIPLIERS |= dict.fromkeys(["b", "bn", "mrd", "billion"], 1e9) | {"t": 1e12, "trillion": 1e12}
MULTIPLIERS |= {"千": 1e3, "万": 1e4, "萬": 1e4, "만": 1e4, "亿": 1e8, "億": 1e8, "억": 1e8}
# What people mean by a spelling that Pint takes for something else, or not at all.
_MEANINGS = {"m": ["meter", "minute", "month"], "y": ["year"], "mo": ["month"], "mos": ["month"]}
_MEANINGS |= {"w": ["week", "watt"], "wk": ["week"], "wks": ["week"], "d": ["day"], "b": ["byte"]}
_MEANINGS |= {"kb": ["kB"], "mb": ["MB"], "gb": ["GB"], "tb": ["TB"], "st": ["stone"]}
_MEANINGS |= {"mbps": ["Mbps"], "gbps": ["Gbps"], "sqm": ["m^2"], "mon": ["month"]}
_MEANINGS |= {"c": ["degC"], "°c": ["degC"], "f": ["degF"], "°f": ["degF"], "sqft": ["ft^2"]}
_MEANINGS |= {"sq ft": ["ft^2"], "m2": ["m^2"], "km/h": ["kph"], "kw": ["kW"], "kwh": ["kWh"]}
_MEANINGS |= {"mw": ["MW"], "mwh": ["MWh"], "wh": ["Wh"], "ms": ["millisecond"], "t": ["tonne"]}
_HOURS = {"h": 1.0, "min": 1 / 60, "s": 1 / 3600, "d": 24.0, "day": 24.0, "days": 24.0}
_UNIT = re.compile(r"[^\d(){}\[\]:;,_=+*^-]{1,16}")
# Currencies that are written in letters other than their ISO code.
_LOCAL_CURRENCIES = {"kr", "rs", "rp", "rm", "fr", "sfr", "zł", "kč", "ft", "lei", "ksh", "s/"}
_HUNDREDTHS = {"p", "c", "ct", "cent", "cents"}
_MEASURES = "second minute hour day week month year gram kilogram meter kilometer centimeter"
_MOST_UNITS = 10  # more, and the words after the numbers are something else
_FEW_BARE = 0.1  # of the cells: more, and a lone `m` is millions, not a unit that some cells lack


@cache
def _registry() -> Any:
    import pint

    return pint.UnitRegistry()


@cache
def _is_currency(code: str) -> bool:
    from babel.numbers import is_currency

    return is_currency(code)


def is_money(prefix: str) -> bool:
    code = len(prefix) == 3 and _is_currency(prefix.upper())
    return code or prefix.lower() in _LOCAL_CURRENCIES


@cache
def _translated() -> dict[str, list[str]]:
    """Other languages' names for everyday units, from the Unicode CLDR."""
    from babel.units import format_unit

    found: dict[str, dict[str, None]] = defaultdict(dict)
    lengths: list[Any] = ["long", "short"]
    for case in itertools.product(
        [*LANGUAGES, "ja", "zh", "ko"], _MEASURES.split(), (1, 2, 5), lengths
    ):
        language, unit, number, length = case
        name = format_unit(number, f"-{unit}", length, locale=language)
        found[re.sub(r"^[\d\s]+|\.$", "", name).lower()][unit] = None
    return {name: list(units) for name, units in found.items()}


def _readings(unit: str, translate: bool) -> Iterator[Any]:
    import pint

    names = _MEANINGS.get(unit, [unit] if re.fullmatch(r"[\w/ ]+", unit) else [])
    for name in [*_translated().get(unit, ()), *names] if translate else names:
        with contextlib.suppress(pint.PintError, ValueError, TypeError, AssertionError):
            yield _registry().Unit(name)


def _of_one_kind(units: Counter[str], translate: bool) -> dict[str, Any]:
    by_kind: dict[Any, dict[str, Any]] = defaultdict(dict)
    for unit, _ in units.most_common(_MOST_UNITS):
        for reading in _readings(unit, translate):
            by_kind[reading.dimensionality].setdefault(unit, reading)
    return max(by_kind.values(), key=lambda found: sum(units[u] for u in found), default={})


def _alike(first: str, second: str) -> bool:
    """A plural, in any language."""
    short, long = sorted((first, second), key=len)
    return (
        short == long
        or (len(short) >= 2 and long[:-1] == short and long[-1] == "s")
        or (len(short) >= 3 and len(long) - len(short) <= 2 and long.startswith(short))
    )


def _convertible(units: Counter[str]) -> dict[str, tuple[float, float]]:
    """The units that measure the same thing as most cells do, in terms of the commonest."""
    usual = units.most_common(1)[0][0]
    same = {unit: (1.0, 0.0) for unit in units if _alike(unit, usual)}
    common = sum(cells for _, cells in units.most_common(_MOST_UNITS))
    if len(same) == len(units) or common < 0.9 * units.total():
        return same
    if set(units) <= set(_HOURS):
        return {unit: (hours, 0.0) for unit, hours in _HOURS.items()}
    best = _of_one_kind(units, translate=False)
    if len(best) < 2 or sum(units[unit] for unit in best) < 0.9 * units.total():
        best = _of_one_kind(units, translate=True)
    if usual not in best or len(best) < 2:
        return same
    if "m" in best and best["m"] == _registry().minute and not {"h", "s", "hr"} & set(best):
        best["m"] = _registry().month
    for unit, reading in best.items():
        zero, one = (_registry().Quantity(x, reading).to(best[usual]).magnitude for x in (0, 1))
        same[unit] = float(one - zero), float(zero)
    return same


def _units(shapes: list[tuple[Shape, int]]) -> dict[str, tuple[float, float]]:
    written: Counter[str] = Counter()
    for shape, cells in shapes:
        written.update(dict.fromkeys(shape.units, cells))
    bare, named = written.pop("", 0), Counter[str]()
    scaled: Counter[str] = Counter()
    for unit, cells in written.items():
        times, rest = quantities.split_multiplier(unit, MULTIPLIERS)
        scaled.update({unit.lower(): cells} if times != 1 and not rest else {})
        named.update(
            {rest.lower(): cells} if rest not in ("", "%") and _UNIT.fullmatch(rest) else {}
        )
    compound = any(len(shape.units) > 1 for shape, _ in shapes)
    priced = any(shape.currencies for shape, _ in shapes)
    if "DR" in map(str.upper, written):  # debit and credit
        return {"dr": (-1.0, 0.0), "cr": (1.0, 0.0)}
    if priced and named and set(named) <= _HUNDREDTHS and bare:
        return dict.fromkeys(named, (0.01, 0.0))
    if set(named) == {"g"} and "G" in written and written.keys() & {"K", "M"}:
        return {"g": (1e9, 0.0)}
    lone = len(scaled) == 1 and next(iter(scaled)) in written and "k" not in scaled
    if lone and not named and not priced and bare <= _FEW_BARE * scaled.total():
        return _convertible(scaled)
    if not named or (len(named) > 3 and named.total() < bare / 4):  # words, and no units
        return {}
    measures = _convertible(named + scaled)
    all_measure = set(measures) >= set(named) and len(measures) > 1
    return measures if compound or all_measure else _convertible(named)


def _prefixes(shapes: list[tuple[Shape, int]], numbers: pd.Series, any_prefix: bool) -> list[str]:
    """Text before a number makes a code, unless it is a currency or the numbers are amounts."""
    found: Counter[str] = Counter()
    for shape, cells in shapes:
        found[shape.prefix.lower()] += cells
    found.pop("", None)
    known = [prefix for prefix in found if prefix.rstrip(".") in _LOCAL_CURRENCIES]
    if not found or known:
        return known
    usual = found.most_common(1)[0][0]
    amounts = len(usual) <= 4 and numbers.str.contains(r"[.,]\d\d$|[., ]\d{3}\b").mean() > 0.5
    return [usual] if any_prefix or amounts else []


def _surplus(text: pd.Series) -> Quantity:
    """What follows the number and has digits of its own: a unit such as kg/m2, or a range's end."""
    some = spaced(text, 1_000)
    tails = some.str.replace(rf"^\D*{quantities.NUMBER} ?", "", regex=True).value_counts()
    tail = str(tails.index[0]) if len(tails) else ""
    if re.fullmatch(r"(/|\D*[^\W\d]).*\d.*", tail) and tails.iloc[0] > 0.8 * len(some):
        return Quantity(tail=tail)
    if some.str.match(quantities.RANGE).sum() < max(0.5 * len(some), 1):
        return Quantity()
    low, high = (read_numbers(end) for end in quantities.numbers_in(some, 2))
    near = ((low <= high) & (high <= 4 * low + 10))[~np.isnan(high)]
    return Quantity(ranges=bool(len(near) and near.mean() > 0.9))


def fit_quantity(text: pd.Series, *, any_prefix: bool = False) -> tuple[Quantity, pd.Series]:
    """`text` has no gaps. Also gives the first number of each cell, as text."""
    text = in_ascii_digits(text)
    clocks = text.str.count(":") if text.str.contains(":", regex=False).any() else pd.Series([0])
    minutes_first = bool((clocks == 2).any() and not text.str.contains("(?i)[ap]\\.?m|day").any())
    if minutes_first:  # else 13:05 has only left out its seconds
        hours = text[clocks == 2].str.extract(r"(\d+):")[0].astype(float)
        minutes_first = hours.median() < 4 and not text[clocks == 2].str.match(r"0\d:").any()
    quantity = replace(_surplus(text), minutes_first=bool(minutes_first))
    spelt = quantities.spelt_out(text, quantity)
    places, written = quantities.shapes_of(spelt)
    sizes, (numbers,) = np.bincount(places), quantities.numbers_in(spelt, 1)
    shapes = []
    for at in np.argsort(-sizes, kind="stable")[: quantities.MOST_SHAPES]:
        shape = quantities.parse_shape(written[at], codes=True)
        if shape and not all(not c.isalpha() or _is_currency(c) for c in shape.currencies):
            shape = quantities.parse_shape(written[at], codes=False)
        shapes += [(shape, int(sizes[at]))] if shape else []
    currencies = sorted({currency for shape, _ in shapes for currency in shape.currencies})
    prefixes = _prefixes(shapes, numbers, any_prefix)
    shapes = [each for each in shapes if each[0].prefix.lower() in ("", *prefixes)]
    quantity = replace(quantity, units=_units(shapes), currencies=currencies, prefixes=prefixes)
    signed = sum(cells for shape, cells in shapes if shape.units == ["%"])
    if signed > len(text) / 2:
        percent = text[text.str.contains("%", regex=False)]
        largest = np.nanmax(
            np.abs(quantities.read_quantities(percent, ".", quantity, {})), initial=0
        )
        quantity = replace(quantity, largest_fraction=2 * float(largest))
    return quantity, numbers


def with_plain_scale(quantity: Quantity, plain: np.ndarray) -> Quantity:
    """Where most cells have no percent sign, their size shows what one with a sign must mean."""
    sizes = np.abs(plain[np.isfinite(plain) & (plain != 0)])
    points = quantity.largest_fraction is None and len(sizes) > 0 and np.median(sizes) > 1.5
    return replace(quantity, percent=1.0) if points else quantity
