"""The day that a text names: by numbers, by a month's name, or as the start of a period."""

import datetime
import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

COMPACT = r"(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])?"
_MONTHS = "january february march april may june july august september october november december"
_FILLERS = "monday tuesday wednesday thursday friday saturday sunday mon tue tues wed thu thur "
_FILLERS += "thurs fri sat sun st nd rd th of the at t 年 月 日 년 월 일"
# A word in a date is a month's number, or 0 if it says nothing.
ENGLISH = {m[:n]: at for at, m in enumerate(_MONTHS.split(), start=1) for n in (3, 4, 9)}
ENGLISH |= dict.fromkeys(_FILLERS.split(), 0)
_PERIODS = [
    r"(?P<year>\d{4})[-/ ]?(?P<kind>[qhsmw])(?P<n>\d\d?)(-?(?P<day>[1-7]))?",
    r"(?P<kind>[qhw])(?P<n>\d\d?)[-/ ']+(fy ?)?(?P<year>\d{4}|\d\d)",
    r"fy ?(?P<year>\d{4}|\d\d)[- ]?(?P<kind>[qh])(?P<n>[1-4])",
    r"(?P<n>[1-4])(?P<kind>q)[-/ ]?(?P<year>\d{4}|\d\d)",
]
_MONTHS_IN = {"q": 3, "h": 6, "s": 6, "m": 1}
_EPOCH = datetime.date(1970, 1, 1).toordinal()


@dataclass(frozen=True)
class Day:
    number: float
    order: str | None = None  # that it shows, or "either"


_NO_DAY = Day(np.nan)


def _day(year: int, month: int, day: int = 1) -> float:
    year += 0 if year > 99 else 2000 if year < 69 else 1900
    try:
        return datetime.date(year, month, day).toordinal() - _EPOCH if year > 999 else np.nan
    except (ValueError, OverflowError):
        return np.nan


def _period(found: Mapping[str, str | None]) -> float:
    """Its first day."""
    year, n, kind = int(found["year"] or 0), int(found["n"] or 0), found["kind"] or ""
    if kind != "w":
        return _day(year, (n - 1) * _MONTHS_IN[kind] + 1)
    fourth = _day(year, 1, 4)  # lies in the first ISO week, and 1970 began on a Thursday
    monday = fourth - (fourth + 3) % 7 + 7 * (n - 1)
    return monday + int(found.get("day") or 1) - 1 if 1 <= n <= 53 else np.nan


def _year_last(first: int, second: int, year: int, order: str | None) -> Day:
    days = {"day_first": _day(year, second, first), "month_first": _day(year, first, second)}
    valid = [name for name, number in days.items() if not np.isnan(number)]
    if len(valid) == 2:
        return Day(days[order or "day_first"], None if first == second else "either")
    return Day(days[valid[0]], valid[0]) if valid else _NO_DAY


def read_day(text: str, order: str | None, words: Mapping[str, int]) -> Day:
    text = re.sub(r"^(\d{4}-\d\d-\d\d)/\d{4}-\d\d-\d\d$", r"\1", text.lower().strip(" ,:_"))
    for pattern in _PERIODS:
        if found := re.fullmatch(pattern, text):
            return Day(_period(found.groupdict()))
    named = [words.get(word, -1) for word in words_in(text)]
    months, parts = [month for month in named if month > 0], re.findall(r"\d+", text)
    if -1 in named or not 1 <= len(parts) <= 3 or max(map(len, parts)) > 8:
        return _NO_DAY
    numbers, widths = (
        list(map(int, parts)),
        [4 if len(p) == 4 else 2 * (len(p) <= 2) for p in parts],
    )
    match bool(months), widths:
        case True, [2, 2 | 4]:
            return Day(_day(numbers[1], months[-1], numbers[0]))
        case True, [4, 2]:
            return Day(_day(numbers[0], months[-1], numbers[1]))
        case True, [width] if width == 4 or re.search(r"[-']\d\d$", text):
            return Day(_day(numbers[0], months[-1]))
        case False, [0] if re.fullmatch(COMPACT, parts[0]):
            return Day(_day(int(parts[0][:4]), int(parts[0][4:6]), int(parts[0][6:] or 1)))
        case False, [4, 2, 2]:
            return Day(_day(*numbers))
        case False, [4, 2] if len(parts[1]) == 2 or named:
            return Day(_day(*numbers))
        case False, [2, 4] if re.fullmatch(r"\d\d?[-/]\d{4}|\d\d\.\d{4}", text):
            return Day(_day(numbers[1], numbers[0]))
        case False, [2, 2, 2 | 4] if widths[2] == 4 or re.search(r"\d[-/.]\d\d?[-/.]\d\d\b", text):
            dotted = re.search(r"\d\. ?\d", text)  # day-first wherever people write them so
            day = _year_last(numbers[0], numbers[1], numbers[2], order)
            return Day(day.number) if dotted and not order and day.order == "either" else day
    return _NO_DAY


def words_in(text: str) -> list[str]:
    return re.findall(r"[^\d\s.,:;/'()_-]+", text)
