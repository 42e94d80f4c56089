"""Match column names whatever their letter case and spacing."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from bakeoff.errors import InputError, quote, suggest

_ESCAPE = re.compile(r"\\([nrt]|x[0-9a-f]{2}|u[0-9a-f]{4}|U00(0[0-9a-f]|10)[0-9a-f]{4})")


def name_key(name: str) -> str:
    return re.sub(r"[\s_-]+", "", unicodedata.normalize("NFKC", name).casefold())


def _unescaped(name: str) -> str:
    """Advice spells out what a terminal cannot show, such as a line break, as Python does."""
    return _ESCAPE.sub(lambda found: found[0].encode().decode("unicode_escape"), name)


def match_columns(wanted: Iterable[str], columns: Iterable[str]) -> dict[str, str]:
    """Map each wanted name that the table has to the table's spelling of it.

    Exact names come first, since a table may hold both `b` and `B`.
    """
    wanted, present = list(wanted), list(columns)
    exact = set(wanted) & set(present)
    loose: dict[str, list[str]] = {}
    for column in present:
        if column not in exact:
            loose.setdefault(name_key(column), []).append(column)
    options = {name: [name] if name in exact else loose.get(name_key(name), []) for name in wanted}
    for name in (name for name in wanted if "\\" in name and not options[name]):
        spellings = {_unescaped(name), name}
        options[name] = [c for c in present if c in spellings or _unescaped(c) in spellings]
    return {name: found[0] for name, found in options.items() if len(found) == 1}


def find_columns(
    wanted: Sequence[str], columns: Iterable[str], where: str = "The table"
) -> list[str]:
    present = list(columns)
    found = match_columns(wanted, present)
    for name in wanted:
        if name not in found:
            raise InputError(f"{where} has no column {quote(name)}. {suggest(name, present)}")
    return [found[name] for name in wanted]


def find_column(name: str, columns: Iterable[str], where: str = "The table") -> str:
    return find_columns([name], columns, where)[0]


def words_of(name: str) -> list[str]:
    """`callDuration_2` has the words `call` and `duration`."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[^\W\d_][^\W\d_A-Z]*", name)]
