"""Match column names whatever their letter case and spacing."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from bakeoff.errors import InputError, quote, suggest


def name_key(name: str) -> str:
    return re.sub(r"[\s_-]+", "", unicodedata.normalize("NFKC", name).casefold())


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
