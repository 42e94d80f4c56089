"""The errors that users see, and the wording that their messages share."""

import difflib
from collections.abc import Iterable, Sequence

import click


class InputError(click.ClickException, ValueError):
    """Bad input or settings. Both `bakeoff` and `kedro` print it without a traceback."""

    exit_code = 2


class BrokenBatchError(InputError):
    """The batch to score no longer looks like what the model was trained on."""

    exit_code = 3


def printable(text: str) -> str:
    """Spell out control characters, so that a table's text cannot drive a terminal."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def quote(value: object) -> str:
    text = printable(str(value))
    return f'"{text}"' if len(text) <= 80 else f'"{text[:77]}..."'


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
