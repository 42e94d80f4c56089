"""Learn from a training column how its dates are written."""

import itertools
import re
from collections import Counter
from functools import cache

import numpy as np
import pandas as pd

from bakeoff.errors import InputError, quote
from bakeoff.table.values import dates
from bakeoff.table.values.cells import as_text, distinct
from bakeoff.table.values.dates import Calendar
from bakeoff.table.values.days import COMPACT, ENGLISH, read_day, words_in

LANGUAGES = re.findall(
    r"\w+", "de de_AT fr es it pt nl sv da nb fi pl cs sk hu ro hr sl tr el ru uk bg ca id ms ar hi"
)
_MOST_WORDS = 60  # months and weekdays, long and short
_NAMED_LIKE_A_TIME = re.compile(r"(?i)time|date|stamp|epoch|unix|created|(^|[^a-z])(ts|dt|at|on)$")
# Seconds since 1970 from 2000 to 2036 or, under the name of a time, from 1973 to 2065.
_UNIX, _NAMED_UNIX = (9.4e8, 2.1e9), (1e8, 3e9)


@cache
def _words_of(language: str) -> dict[str, int]:
    """From the Unicode CLDR."""
    from babel import Locale

    locale, words = Locale.parse(language), {"er": 0, "um": 0, "à": 0, "del": 0}
    for pattern in locale.date_formats.values():
        words |= {w: 0 for text in re.findall(r"'(.*?)'", str(pattern)) for w in words_in(text)}
    for names, counts in ((locale.days, False), (locale.months, True)):
        for context in ("format", "stand-alone"):
            for width in ("abbreviated", "wide"):
                for at, name in names[context][width].items():
                    found = [w for w in words_in(name.lower()) if w not in ("de", "d")]
                    words |= {w[:n]: at if counts else 0 for w in found for n in (3, len(w))}
    return words


def _language(days: list[str]) -> dict[str, int]:
    """The words of the language that explains most of those that are not English."""
    dated = [day for day in days if re.search(r"\d{4}|\d.*\d\d", day) and len(day) < 50]
    found = Counter(word for day in dated for word in words_in(day.lower()) if len(word) > 2)
    unknown = found.keys() - ENGLISH.keys() if found.total() >= len(dated) / 2 else set()
    if not unknown or not 2 < len(found) <= _MOST_WORDS or len(dated) < 0.9 * len(days):
        return {}
    best = max(map(_words_of, LANGUAGES), key=lambda w: sum(found[x] for x in found if x in w))
    return best if unknown & best.keys() else {}


def month_numbers(names: list[str]) -> list[int] | None:
    """If all are names of months, in one language."""
    languages = itertools.chain([ENGLISH], map(_words_of, LANGUAGES))
    found = ([words.get(name.rstrip("."), 0) for name in names] for words in languages)
    return next((numbers for numbers in found if all(numbers)), None)


def counted_calendar(name: str, numbers: np.ndarray) -> Calendar | None:
    """For plain numbers that are all dates: such as 20240305 or 202403, or Unix time."""
    numbers = np.unique(numbers[np.isfinite(numbers) & (numbers > 0)])
    if len(numbers) < 2 or numbers[0] < 190_001:
        return None
    text = as_text(pd.Series(numbers))
    if text.str.fullmatch(rf"{COMPACT}(([01]\d|2[0-3])([0-5]\d){{1,2}})?").all():
        return Calendar()
    if len(numbers) > 10 and text.str.fullmatch(dates.YEAR_LAST).all():
        return Calendar(year_last=True)
    first, last = _NAMED_UNIX if _NAMED_LIKE_A_TIME.search(name) else _UNIX
    whole = first == _NAMED_UNIX[0] or not (numbers % 1).any()
    if not whole or len(numbers) <= 10:
        return None
    parts = 1e3 ** np.floor(np.log10(numbers / first) / 3)  # of a second
    if parts[0] < 1 or parts[-1] > 1e9 or np.any(numbers > last * parts):
        return None
    return Calendar(per_day=float(parts[0]) * dates.DAY if parts[0] == parts[-1] else None)


def fit_calendar(column: pd.Series) -> Calendar:
    if isinstance(column.dtype, pd.DatetimeTZDtype):
        return Calendar(zone=dates.zone_of(str(column.dtype.tz)) or "UTC")
    if column.dtype.kind == "M":
        return Calendar()
    text = distinct(column)[1]
    text = text[text != ""].iloc[:: len(text) // 5_000 + 1]
    parts = dates.split_dates(text)
    zones = Counter(map(dates.zone_of, parts.zone[parts.zone != ""].tolist()))
    zones["UTC"] += int((~np.isnan(parts.offset) & (parts.zone == "").to_numpy()).sum())
    zone = zones.most_common(1)[0][0] if zones.total() > len(text) / 2 else None
    return Calendar(_language(parts.days), zone, year_first=_starts_with_the_year(text))


def _starts_with_the_year(text: pd.Series) -> bool:
    """In 24/03/05, the last number runs through the days of a month, and the first does not."""
    if len(text) < 20 or text.str.match(dates.SHORT).mean() < 0.9:
        return False
    first, month, last = (set(text.str.extract(dates.SHORT)[at].dropna()) for at in range(3))
    days = max(month) <= "12" and min(last) >= "01" and "29" <= max(last) <= "31"
    return days and min(first) > "01" and min(first) < "28" and 2 * len(first) < len(last)


def share_of_dates(text: pd.Series, calendar: Calendar) -> float:
    """Plain numbers aside, which only a whole column can show to be dates."""
    text = text.where(~text.str.fullmatch(r"[\d.]{1,7}|\d+"), "")
    return float(np.isfinite(dates.read_dates(text, None, calendar)).mean())


def count_orders(column: pd.Series, order: str | None, calendar: Calendar | None) -> Counter[str]:
    """How many cells show that the day comes first, or the month, or could be `either`."""
    counts: Counter[str] = Counter()
    if column.dtype.kind == "M" or (
        column.dtype.kind in "iuf" and not (calendar and calendar.year_last)
    ):
        return counts
    positions, text = distinct(column)
    text = dates.with_slashes(text, calendar)
    likely = ~text.str.match(r"\d{4}|$").to_numpy()
    if likely.any():
        parts, words = (
            dates.split_dates(text[likely]),
            ENGLISH | (calendar.words if calendar else {}),
        )
        cells = np.bincount(parts.day_of, np.bincount(positions)[likely])
        for day, number in zip(parts.days, cells, strict=True):
            counts[read_day(day, order, words).order or ""] += int(number)
    return counts


def date_order(
    column: pd.Series, assumed: str | None, calendar: Calendar | None, fewest: int = 1
) -> str | None:
    """Whether day or month comes first: as at least so many cells show, else as assumed."""
    counts = count_orders(column, assumed, calendar)
    days, months = counts["day_first"], counts["month_first"]
    if days and months and min(days, months) > 0.05 * max(days, months):
        raise InputError(
            f"{quote(column.name)} mixes day-first and month-first dates. Use one order."
        )
    if abs(days - months) >= fewest:
        return "day_first" if days > months else "month_first"
    if assumed or not counts["either"]:
        return assumed
    example = next(
        (cell for cell in as_text(column) if re.match(r"(0?\d|1[0-2])\D", cell)), "01022024"
    )
    raise InputError(
        f"The dates in {quote(column.name)}, such as {example}, could be day-first or "
        "month-first. Pass --dates day_first or --dates month_first (table.dates in a recipe), "
        "or write them as 2024-03-05."
    )
