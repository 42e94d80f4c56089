"""Numbers with something around them: a currency, a unit, a multiplier, a bound, or a clock.

A cell's *shape* is its text with `#` for each number, such as `USD #K` or `# ft # in`. A column has
few shapes, so each is worked out once, as a factor for each of its numbers.
"""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bakeoff.table.values.cells import in_ascii_digits
from bakeoff.table.values.numbers import read_numbers

NUMBER = r"(?:\d{1,3}(?:[ ']\d{3})+\b(?:[.,]\d+)?|\d(?:[\d.,]*\d)?|\.\d+)(?:[eE][+-]?\d+)?"
RANGE = r"^(\D*\d[\d.,]*)([kKM]?) ?(?:-|to) ?\D{0,3}\d[\d.,]*(\D*)$"
MOST_SHAPES = 400  # beyond this, a column is text
_MOST_NUMBERS = 4
_LONGEST = 60  # characters
_BOUND = re.compile(
    r"(?i)^([<>]=?|[≤≥~≈=]|(ca|approx|about|under|over|less than|more than|up to|at least)\b\.?)\s*"
)
_SIGNED_CURRENCY = re.compile(r"[A-Z]{0,3}¤[A-Z]{0,3}")
_CODE = re.compile(r"\b[A-Z]{3}\b")


@dataclass(frozen=True)
class Quantity:
    """How a column's numbers are written. A cell with no unit is in the column's usual one."""

    units: dict[str, tuple[float, float]] = field(default_factory=dict)  # times, plus
    currencies: list[str] = field(default_factory=list)
    prefixes: list[str] = field(default_factory=list)  # other text before the number
    percent: float = 0.01  # 1 where training held plain percentage points
    # Where training had percent signs: a plain number up to this is a fraction, as a workbook
    # holds it, and a larger one has merely lost its sign.
    largest_fraction: float | None = None
    minutes_first: bool = False  # 45:10 stands beside 1:02:03
    tail: str = ""  # a unit that has digits, such as kg/m2
    ranges: bool = False  # 10-20 counts as its lower end
    comma_groups: bool = False  # commas marked thousands


@dataclass(frozen=True)
class Shape:
    prefix: str
    units: list[str]  # after each number
    currencies: list[str]
    signs: list[int]


def spelt_out(text: pd.Series, quantity: Quantity) -> pd.Series:
    """One way of writing digits, signs and clocks: `2:30 pm` becomes `2 h 30 min 12 h`."""
    text = in_ascii_digits(text.where(text.str.len() <= _LONGEST, ""))
    text, minutes_first = (
        text.str.removesuffix(quantity.tail).str.rstrip() if quantity.tail else text,
        quantity.minutes_first,
    )
    rules = [(r"(\pL)\.(\d)", r"\1. \2"), (r"(\d)(st|nd|rd|th)$|(\d) ?± ?[\d.,]+", r"\1\3")]
    rules += [(r"(\d)[.,/]-( \D*)?$", r"\1\2")]
    if quantity.ranges:
        rules += [(RANGE.replace("M]?)", "M])"), r"\1\2"), (RANGE, r"\1\3")]
    if text.str.contains(r"(?i)\d:\d|\d ?[ap]\.?m\.?$|^PT?\d|\d['h] ?\d").any():
        rules += [
            (r"^(\d\d?:[\d:.]+) ?([+-]\d\d(:?\d\d)?|Z|UTC|[A-Z]{2,3}T)$", r"\1"),
            (r"^(\d+)\.(\d\d:\d\d:\d\d)", r"\1 d \2"),
            (r"(?i)^12((:\d\d)* ?[ap]\.?m\.?)$", r"0\1"),
            (r"(?i)^(\d\d?)( ?[ap]\.?m\.?)$", r"\1:00\2"),
            (r"(?i)(:\d\d) ?a\.?m\.?$", r"\1"),
            (r"(?i)(:\d\d) ?p\.?m\.?$", r"\1 12 h"),
            (r"(\d+):([0-5]\d):([0-5]\d(\.\d+)?)", r"\1 h \2 min \3 s"),
            (r"(\d+):([0-5]\d\.\d+)", r"\1 min \2 s"),
            (r"(\d+):([0-5]\d)\b( Uhr| h$)?", r"\1 min \2 s" if minutes_first else r"\1 h \2 min"),
            (r"^P(\d+D)?T(\d.*[HMS])$", r"\1\2"),
            (r"^P(\d+[DW])$", r"\1"),
            (r"^(\d+) ?h ?([0-5]\d)$", r"\1 h \2 min"),
            (r"""^(\d)' ?(\d\d?(\.\d+)?) ?("|'')?$""", r"\1 ft \2 in"),
        ]
    cells = pa.array(text.array)
    for pattern, replacement in rules:
        cells = pc.replace_substring_regex(cells, pattern, replacement)
    return pd.Series(pd.array(cells, dtype="str"), index=text.index)


def shapes_of(spelt: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Each cell's place among the distinct shapes, and those shapes."""
    marked = pc.replace_substring(pa.array(spelt.array), "#", "№")
    shaped = pd.array(pc.replace_substring_regex(marked, NUMBER, "#"), dtype="str")
    places, shapes = pd.factorize(shaped)
    return places, list(shapes)


def numbers_in(spelt: pd.Series, count: int) -> list[pd.Series]:
    """The text of each of the first numbers, in cells that have so many."""
    pattern = "".join(rf"\D*?(?P<n{at}>{NUMBER})" for at in range(count))
    found = pc.extract_regex(pa.array(spelt.array), pattern)
    parts = (pc.struct_field(found, at).fill_null("") for at in range(count))
    return [pd.Series(pd.array(part, dtype="str")) for part in parts]


def _without_currency(text: str, codes: bool, found: list[str]) -> str:
    marked = "".join("¤" if unicodedata.category(c) == "Sc" else c for c in text)
    for pattern in (_SIGNED_CURRENCY, _CODE) if codes else (_SIGNED_CURRENCY,):
        if match := pattern.search(marked):
            found.append(text[match.start() : match.end()])
            return (text[: match.start()] + text[match.end() :]).strip()
    return text


def parse_shape(shape: str, *, codes: bool) -> Shape | None:
    """`codes` says whether three capitals are a currency."""
    prefix, *units = (part.strip() for part in shape.split("#"))
    if not 1 <= len(units) <= _MOST_NUMBERS:
        return None
    prefix, currencies = _BOUND.sub("", prefix), list[str]()
    bracketed = prefix.startswith("(") and units[-1].endswith(")")
    if bracketed:
        prefix, units[-1] = prefix[1:], units[-1][:-1]
    prefix = _without_currency(prefix, codes, currencies)
    negative = bracketed or prefix == "-" or units[-1] == "-" or prefix.startswith("-")
    signs = [-1 if negative else 1] * len(units)
    if units[0].endswith("+") and len(units) > 1:  # pandas writes -1 days +23:00:00
        signs[1:] = [1] * (len(units) - 1)
    units[-1] = "" if units[-1] == "-" else units[-1]
    cleaned = (_without_currency(unit, codes, currencies) for unit in units)
    units = [re.sub(r"^\+ ?|( and|[ ,+.])+$", "", unit) for unit in cleaned]
    prefix = prefix.lstrip("+- ")
    if prefix == "%" and units == [""]:  # as Turkish has it
        prefix, units = "", ["%"]
    return Shape(prefix, units, currencies, signs)


def split_multiplier(unit: str, multipliers: Mapping[str, float]) -> tuple[float, str]:
    """`k views` is a thousand views."""
    first, _, rest = unit.partition(" ")
    if not first[:1].isascii() and first not in multipliers and first[:1] in multipliers:
        first, rest = unit[0], unit[1:]
    times = multipliers.get(first.rstrip(".").lower())
    return (times, rest) if times else (1.0, unit)


def _terms(
    shape: Shape, quantity: Quantity, multipliers: Mapping[str, float]
) -> list[tuple[float, float]] | None:
    if shape.prefix and shape.prefix.lower() not in quantity.prefixes:
        return None
    known = {"": (1.0, 0.0), "%": (quantity.percent, 0.0)} | quantity.units
    terms = []
    for unit, sign in zip(shape.units, shape.signs, strict=True):
        more, name = (1.0, unit) if unit.lower() in known else split_multiplier(unit, multipliers)
        if name.lower() not in known or (not unit and len(shape.units) > 1):
            return None
        times, plus = known[name.lower()]
        terms.append((sign * more * times, plus))
    return terms


def shape_in(shape: str, quantity: Quantity) -> Shape | None:
    """`12 LBS` has no currency in a column of weights."""
    own = quantity.units or quantity.prefixes
    return parse_shape(shape, codes=not own or any(map(_CODE.fullmatch, quantity.currencies)))


def read_quantities(
    text: pd.Series, decimal: str, quantity: Quantity, multipliers: Mapping[str, float]
) -> np.ndarray:
    """Floats in the column's usual unit, with NaN for whatever cannot be read."""
    spelt = spelt_out(text, quantity)
    places, shapes = shapes_of(spelt)
    values, order = np.full(len(text), np.nan), np.argsort(places, kind="stable")
    groups = np.split(order, np.cumsum(np.bincount(places))[:-1])
    for written, rows in zip(shapes, groups, strict=False):
        shape = shape_in(written, quantity)
        if shape and (terms := _terms(shape, quantity, multipliers)):
            numbers = [read_numbers(n, decimal) for n in numbers_in(spelt.iloc[rows], len(terms))]
            total = np.sum([n * t + plus for n, (t, plus) in zip(numbers, terms, strict=True)], 0)
            plain = shape.units == [""] and terms[0] in ((1, 0), (-1, 0))
            values[rows] = as_fractions(total, quantity) if plain else tidied(total)
    return values


def tidied(values: np.ndarray) -> np.ndarray:
    """To 14 digits, so that 35.2% is the very number that 0.352 is."""
    with np.errstate(all="ignore"):
        places = np.nan_to_num(13 - np.floor(np.log10(np.abs(values))), posinf=0).clip(0, 22)
        return np.where(places > 0, np.round(values * 10.0**places) / 10.0**places, values)


def as_fractions(plain: np.ndarray, quantity: Quantity) -> np.ndarray:
    if quantity.largest_fraction is None:
        return plain
    return np.where(np.abs(plain) > quantity.largest_fraction, tidied(plain / 100), plain)
