"""The errors that users see, and the wording that their messages share."""

import difflib
import shlex
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import click

from bakeoff.urls import with_safe_urls


class BakeoffError(click.ClickException):
    """Both `bakeoff` and `kedro` print it without a traceback."""

    def __init__(self, message: str) -> None:
        super().__init__(with_safe_urls(message))


class UnreachableError(BakeoffError, ConnectionError):
    """A source or destination that does not answer now, and may later."""

    exit_code = 1


class NotLiveError(BakeoffError):
    """The run is stored, but did not go live as `require_live` demands."""

    exit_code = 4

    def __init__(self, summary: Mapping[str, Any]) -> None:
        super().__init__(f"Run {summary['run']} did not go live: {summary['promotion']['reason']}.")
        self.summary = summary


class InputError(BakeoffError, ValueError):
    """Bad input or settings."""

    exit_code = 2


class BrokenBatchError(InputError):
    """The batch to score no longer looks like what the model was trained on."""

    exit_code = 3


def printable(text: str) -> str:
    """Spell out control characters, so that a table's text cannot drive a terminal."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def quote(value: object) -> str:
    text = printable(with_safe_urls(str(value)))
    return f'"{text}"' if len(text) <= 80 else f'"{text[:77]}..."'


def option(flag: str, column: str) -> str:
    """An option that can be pasted into a shell. Columns are also found by their escaped names."""
    return f"{flag} {shlex.quote(printable(column))}"


def listing(values: Sequence[object], most: int = 6) -> str:
    shown = ", ".join(quote(value) for value in values[:most])
    return shown if len(values) <= most else f"{shown} and {len(values) - most:,} more"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


def suggest(wrong: str, known: Iterable[str]) -> str:
    """Name the closest choice or, failing that, the choices."""
    by_key = {name.casefold(): name for name in known}
    close = difflib.get_close_matches(wrong.casefold(), by_key, n=1)
    if close:
        return f"Did you mean {quote(by_key[close[0]])}?"
    return f"The choices are {listing(list(by_key.values()), 25)}."


def number(value: float, digits: int = 3) -> str:
    """With so many decimals, but fewer for a large amount and more for a tiny one."""
    size = abs(value)
    if size >= 10:
        return f"{value:,.{0 if size >= 1_000 else min(digits, 1 if size >= 100 else 2)}f}"
    tiny = 1e-12 < size < 10**-digits / 2 and digits > 2
    return f"{value:.2g}" if tiny else f"{value:.{digits}f}"
