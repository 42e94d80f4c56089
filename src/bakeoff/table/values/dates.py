"""Dates in their usual spellings, as days since 1970 in UTC."""

import numpy as np
import pandas as pd
from pandas.api import types

from bakeoff.errors import InputError, quote
from bakeoff.table.values.cells import as_text, distinct

_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-zA-Z]*\.?"
_CLOCK = r"([T ,]+\d{1,2}:\d{2}.*)?"
_YEAR_FIRST = rf"\d{{4}}[-/.]\d{{1,2}}[-/.]\d{{1,2}}{_CLOCK}|\d{{4}}-(0[1-9]|1[0-2])"
_YEAR_LAST = r"^(\d{1,2})([-/.])(\d{1,2})[-/.](\d{4}|\d{2})((?:[T ,]+\d{1,2}:\d{2}.*)?)$"
_DAY = r"\d{1,2}(st|nd|rd|th)?"
_NAMED = (
    rf"([a-zA-Z]{{3,9}},? )?({_DAY}[-. ]*{_MONTH}|{_MONTH} {_DAY})[-, ]*(\d{{4}}|\d{{2}}){_CLOCK}"
    rf"|{_MONTH}[- ]\d{{4}}"
)
_SPREADSHEET_EPOCH = 25_569  # the day number that a spreadsheet gives to 1970-01-01
COMPACT = r"(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])?"
_EPOCH = pd.Timestamp("1970-01-01", tz="UTC").as_unit("us")


def looks_like_date(text: pd.Series) -> pd.Series:
    return text.str.fullmatch(f"{_YEAR_FIRST}|{_NAMED}") | text.str.match(_YEAR_LAST)


def _year_last(text: pd.Series) -> pd.DataFrame:
    parts = text[text.str.match(_YEAR_LAST)].str.extract(_YEAR_LAST)
    return parts.set_axis(["first", "mark", "second", "year", "clock"], axis=1)


def date_order(column: pd.Series, assumed: str | None) -> str | None:
    """Whether day or month comes first: as the values show, else as assumed.

    Dates with points are day-first wherever people write them.
    """
    parts = _year_last(distinct(column)[1])
    if parts.empty:
        return assumed
    days, months = ((parts[place].astype(int) > 12).sum() for place in ("first", "second"))
    if days and months and min(days, months) > 0.05 * max(days, months):
        raise InputError(
            f"{quote(column.name)} mixes day-first and month-first dates. Use one order."
        )
    if days != months:
        return "day_first" if days > months else "month_first"
    if assumed or (parts["mark"] == ".").all():
        return assumed or "day_first"
    example = parts.iloc[0]
    raise InputError(
        f"The dates in {quote(column.name)}, such as "
        f"{example['mark'].join(example[['first', 'second', 'year']])}, could be day-first or "
        "month-first. Pass --dates day_first or --dates month_first (table.dates in a recipe)."
    )


def read_dates(column: pd.Series, order: str | None) -> np.ndarray:
    """Days since 1970, with NaN for whatever is no date."""
    if types.is_datetime64_any_dtype(column):
        return _days(column.dt.tz_localize("UTC"))
    positions, text = distinct(as_text(column))
    serials = pd.to_numeric(text.where(text.str.fullmatch(r"[1-6]\d{4}(\.\d+)?"))).to_numpy(float)
    text = text.where(looks_like_date(text) | text.str.fullmatch(COMPACT), "")
    text = text.str.replace(r"^(\d{4})(\d{2})$", r"\1-\2", regex=True)
    parts = _year_last(text)
    if len(parts):
        day, month = ("first", "second") if order == "day_first" else ("second", "first")
        century = np.where(parts["year"] < "69", "20", "19")
        year = parts["year"].where(parts["year"].str.len() == 4, century + parts["year"])
        month_day = parts[month].str.zfill(2) + "-" + parts[day].str.zfill(2)
        text[parts.index] = (year + "-" + month_day + parts["clock"]).mask(month_day >= "13", "")
    days = _days(pd.to_datetime(text, format="ISO8601", errors="coerce", utc=True))
    rest = np.isnan(days) & (text != "").to_numpy()
    if rest.any():
        days[rest] = _days(pd.to_datetime(text[rest], format="mixed", errors="coerce", utc=True))
    return np.where(np.isnan(serials), days, serials - _SPREADSHEET_EPOCH)[positions]


def _days(moments: pd.Series) -> np.ndarray:
    return np.array((moments.dt.as_unit("us") - _EPOCH) / pd.Timedelta(days=1), dtype=float)


def as_moments(days: np.ndarray) -> pd.DatetimeIndex:
    return pd.DatetimeIndex(np.round(days * 86_400).astype("datetime64[s]"))


def show_date(days: float) -> str:
    return str(as_moments(np.array([days]))[0]).removesuffix(" 00:00:00")
