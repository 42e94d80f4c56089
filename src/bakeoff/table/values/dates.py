"""Dates in people's and programs' spellings, as days since 1970.

The clock and the zone are split off every cell at once. What is left names a day, and a column has
few enough of those to read each by itself.
"""

import zoneinfo
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api import types

from bakeoff.table.values.cells import as_text, distinct, in_ascii_digits
from bakeoff.table.values.days import COMPACT, ENGLISH, read_day

# By abbreviation: the hours from UTC, and the zone that uses it. Any other is read as local time.
_ZONES = {"Z": (0, "UTC"), "UTC": (0, "UTC"), "GMT": (0, "UTC"), "BST": (1, "Europe/London")}
_ZONES |= {"CET": (1, "Europe/Paris"), "CEST": (2, "Europe/Paris"), "JST": (9, "Asia/Tokyo")}
_ZONES |= {"EET": (2, "Europe/Athens"), "EEST": (3, "Europe/Athens"), "KST": (9, "Asia/Seoul")}
_ZONES |= {"AEST": (10, "Australia/Sydney"), "AEDT": (11, "Australia/Sydney")}
_ZONES |= {
    f"{letter}{season}T": (hours + (season == "D"), f"America/{city}")
    for letter, hours, city in zip(
        "ECMP", (-5, -6, -7, -8), ("New_York", "Chicago", "Denver", "Los_Angeles"), strict=True
    )
    for season in "SD"
}
_CLOCK = (
    r"^(?P<before>.*?\D)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?"
    r" ?(?P<half>(?i:[ap]\.?m\b\.?))? ?(?:(?:UTC|GMT)?(?P<offset>[+-]\d\d?(?::?\d\d)?))?"
    r" ?[(\[]?(?P<zone>[A-Za-z]+/[\w/+-]+|[A-Z]{1,5}\b)?[)\]]?(?P<after>(?:[^\d:.].*)?)$"
)
_RESPELT = [
    (r"^((?:19|20)\d{6})[T _]?([0-2]\d)([0-5]\d)([0-5]\d)(Z|[+-]\d{4})?$", r"\1 \2:\3:\4\5"),
    (r"^((?:19|20)\d{6})[T _]?([0-2]\d)([0-5]\d)$", r"\1 \2:\3"),
    (r"^(.{7,}\d)[- ](\d\d?)\.(\d\d)\.(\d\d(\.\d+)?( [AP]M)?)$", r"\1 \2:\3:\4"),
    (r"(\d\d?)[時时시h] ?(\d\d)[分분]?$", r"\1:\2"),
    (r" (Uhr|\([\w ]+ Time\)|([A-Z][a-z]+ )+Time)$", ""),
]
YEAR_LAST = r"([0-2]?\d|3[01])([0-2]\d|3[01])((?:19|20)\d\d)"
SHORT = r"^(\d\d)[-/.](\d\d)[-/.](\d\d)( .*)?$"
# What databases write for "never": before 1754, the eve of 1900 or its first day, or after 2900.
_EARLIEST, _NEVER, _LATEST = -78_892, (-25_569, -25_568, -25_567), 339_676
_SPREADSHEET_EPOCH = 25_569  # the day number that a spreadsheet gives to 1970-01-01
DAY = 86_400
# All that a column without a calendar, as in format 1, takes for a date.
_TIME = r"([T ,]+\d\d?:\d\d[\d:., ]*(?i:[ap]\.?m\.?)? ?(Z|UTC|GMT)?([+-][\d:]+)?)?"
_MONTH, _NTH = (
    r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-zA-Z]*\.?",
    r"\d\d?(st|nd|rd|th)?",
)
_BASIC = (
    rf"(\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d\d)?\d\d|([a-zA-Z]{{3,9}},? )?"
    rf"({_NTH}[-. ]*{_MONTH}|{_MONTH} {_NTH})[-, ]*(\d\d)?\d\d){_TIME}|\d{{4}}-\d\d|"
    rf"{_MONTH}[- ]\d{{4}}|{COMPACT}|[1-6]\d{{4}}(\.\d+)?"
)


@dataclass(frozen=True)
class Calendar:
    """How a column's dates are written."""

    words: dict[str, int] = field(default_factory=dict)  # besides the English ones
    zone: str | None = None  # times with a zone are moved to this one, or else to UTC
    per_day: float | None = None  # plain numbers count from 1970 in such parts of a day
    year_last: bool = False  # as in 05032024
    year_first: bool = False  # as in 24/03/05


@dataclass(frozen=True)
class Parts:
    """Of some distinct cells."""

    day_of: np.ndarray  # each cell's place among `days`
    days: list[str]
    seconds: np.ndarray  # on the clock
    offset: np.ndarray  # from UTC in seconds, or NaN
    zone: pd.Series  # its name, or ""


def with_slashes(text: pd.Series, calendar: Calendar | None) -> pd.Series:
    if calendar and calendar.year_first:
        return text.str.replace(SHORT, r"20\1/\2/\3\4", regex=True)
    if not (calendar and calendar.year_last):
        return text
    return text.str.replace(f"^{YEAR_LAST}$", r"\1/\2/\3", regex=True)


def split_dates(text: pd.Series) -> Parts:
    cells = pa.array(in_ascii_digits(text.where(text.str.len() <= 100, "")).array)
    for pattern, replacement in _RESPELT:
        cells = pc.replace_substring_regex(cells, pattern, replacement)
    found = pc.extract_regex(cells, _CLOCK)

    def part(name: str) -> pd.Series:
        return pd.Series(pd.array(pc.struct_field(found, name).fill_null(""), dtype="str"))

    def number(digits: pd.Series) -> np.ndarray:
        filled = pa.array(digits.where(digits != "", "0").str.replace(",", ".").array)
        return np.asarray(pc.cast(filled, pa.float64()))

    hour, minute, half = number(part("hour")), number(part("minute")), part("half").str.lower()
    hour = np.where(half == "", hour, hour % 12 + 12 * half.str.startswith("p"))
    seconds = np.where((hour < 24) & (minute < 60), 3600 * hour + 60 * minute, np.nan)
    at, offsets = pd.factorize(part("offset"))
    day = (part("before") + " " + part("after")).where(part("hour") != "", pd.array(cells, "str"))
    day_of, days = pd.factorize(day)
    offset = np.array([_offset(each) for each in offsets], dtype=float)[at]
    return Parts(day_of, list(days), seconds + number(part("second")), offset, part("zone"))


def _offset(text: str) -> float:
    if not text:
        return np.nan
    digits = text[1:].replace(":", "")
    hours, minutes = (digits[:-2], digits[-2:]) if len(digits) > 2 else (digits, "0")
    return (-1 if text[0] == "-" else 1) * (3600 * int(hours) + 60 * int(minutes))


def zone_of(name: str) -> str | None:
    """The IANA name for an abbreviation or for such a name, if it is known."""
    if name in _ZONES:
        return _ZONES[name][1]
    try:
        return zoneinfo.ZoneInfo(name).key if "/" in name else None
    except (ValueError, KeyError, OSError):
        return None


def _seconds(moments: pd.DatetimeIndex) -> np.ndarray:
    since = moments.tz_localize(None).as_unit("us").to_numpy() - np.datetime64(0, "us")
    return np.asarray(since / np.timedelta64(1, "s"))


def _moved(seconds: np.ndarray, source: str, target: str) -> np.ndarray:
    """From one zone's clock to another's."""
    if source == target:
        return seconds
    moments = pd.DatetimeIndex(np.round(seconds * 1e6).astype("datetime64[us]"))
    summer = np.ones(len(moments), dtype=bool)
    aware = moments.tz_localize(source, ambiguous=summer, nonexistent="shift_forward")
    return _seconds(aware.tz_convert(target))


def _in_zone(seconds: np.ndarray, parts: Parts, zone: str) -> np.ndarray:
    offset = parts.offset.copy()
    for name in parts.zone[np.isnan(offset)].unique():
        rows = (parts.zone == name).to_numpy() & np.isnan(parts.offset)
        if name in _ZONES:
            offset[rows] = 3600 * _ZONES[name][0]
        elif source := zone_of(name):
            seconds[rows] = _moved(seconds[rows], source, zone)
    known = ~np.isnan(offset)
    seconds[known] = _moved(seconds[known] - offset[known], "UTC", zone)
    return seconds


def _counted(text: pd.Series, calendar: Calendar | None) -> np.ndarray:
    """Numbers that count days as a spreadsheet does, or seconds or their thousandths from 1970."""
    text = text.str.replace(r"^/Date\((-?\d+).*\)/$", r"\1", regex=True)
    plain = text.str.fullmatch(r"-?[0-9]+(\.[0-9]+)?([eE]\+?[0-9]+)?")
    numbers = pd.to_numeric(text.where(plain)).to_numpy(float)
    if calendar and calendar.per_day:
        return np.where(text.str.fullmatch(r"(19|20)\d{6}"), np.nan, numbers / calendar.per_day)
    days = np.where((numbers >= 10_000) & (numbers < 70_000), numbers - _SPREADSHEET_EPOCH, np.nan)
    for parts in (1, 1e3, 1e6, 1e9):
        days = np.where(
            (numbers >= 1e8 * parts) & (numbers < 5e9 * parts), numbers / parts / DAY, days
        )
    return days


def _iso(text: pd.Series) -> np.ndarray | None:
    """The usual case in one step: every cell is empty, or a date as programs write it."""
    cells = pa.array(text.array)
    try:
        moments = pc.cast(pc.if_else(pc.equal(cells, ""), None, cells), pa.timestamp("us"))
    except pa.ArrowInvalid:
        return None
    return _seconds(pd.DatetimeIndex(moments.to_numpy(zero_copy_only=False))) / DAY


def read_dates(column: pd.Series, order: str | None, calendar: Calendar | None) -> np.ndarray:
    """Days since 1970, with NaN for whatever is no date. `order` settles what is left open."""
    days = _days(column, order, calendar)
    if calendar is None:
        return days
    return np.where((days < _EARLIEST) | np.isin(days, _NEVER) | (days > _LATEST), np.nan, days)


def _days(column: pd.Series, order: str | None, calendar: Calendar | None) -> np.ndarray:
    zone = (calendar and calendar.zone) or "UTC"
    if types.is_datetime64_any_dtype(column):
        moments = pd.DatetimeIndex(column)
        return _seconds(moments.tz_convert(zone) if moments.tz else moments) / DAY
    if (plain := _iso(text := as_text(column))) is not None:
        return plain
    positions, text = distinct(text)
    text = (
        with_slashes(in_ascii_digits(text), calendar)
        if calendar
        else text.where(text.str.fullmatch(_BASIC), "")
    )
    days = _counted(text, calendar)
    if (unix := np.isfinite(days) & text.str.contains(r"\d{9}").to_numpy()).any() and zone != "UTC":
        days[unix] = _moved(days[unix] * DAY, "UTC", zone) / DAY
    if (rest := np.isnan(days)).any():
        parts, words = split_dates(text[rest]), ENGLISH | (calendar.words if calendar else {})
        numbers = np.array([read_day(day, order, words).number for day in parts.days])
        days[rest] = _in_zone(numbers[parts.day_of] * DAY + parts.seconds, parts, zone) / DAY
    return np.where(np.abs(days) < 3e6, days, np.nan)[positions]


def as_moments(days: np.ndarray) -> pd.DatetimeIndex:
    return pd.DatetimeIndex(np.round(days * DAY).astype("datetime64[s]"))


def show_date(days: float) -> str:
    return str(as_moments(np.array([days]))[0]).removesuffix(" 00:00:00")
