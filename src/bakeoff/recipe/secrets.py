"""Record only what is known to be safe, and ask for the rest when the recipe is used again.

What is left out becomes a blank such as `<BAKEOFF_TABLE_PATH_TOKEN>`, which the environment
variable of that name fills.
"""

import os
import re
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import unquote

import yaml

from bakeoff.errors import InputError, listing
from bakeoff.urls import is_url, safe_url, with_safe_urls

# The keys of a Kedro dataset, and of its load_args, that say which rows to read and how.
_SAFE_KEYS = frozenset(
    {"type", "filepath", "path", "sql", "table_name", "schema", "file_format", "key_column"}
    | {"load_args", "sep", "delimiter", "decimal", "thousands", "encoding", "quotechar", "quoting"}
    | {"escapechar", "comment", "header", "names", "usecols", "columns", "index_col", "nrows"}
    | {"skiprows", "skipfooter", "sheet_name", "dtype", "parse_dates", "date_format", "na_values"}
    | {"engine", "compression", "orient", "filters"}
)
_BY_COLUMN = ("dtype", "parse_dates", "date_format", "na_values")  # their keys are column names
_BLANK = re.compile(r"<(BAKEOFF_[A-Z0-9_]+)( as YAML)?>")
_TEXT_IN_SQL = re.compile(r"""'(?:[^']|'')*'|"[^"]*"|`[^`]*`|--[^\n]*|/\*.*?\*/""", re.S)
_SHORTEST = 4  # a shorter text would match all over a message


class Redaction:
    """A source's settings as they may be recorded, and the values that were left out."""

    def __init__(self, source: Mapping[str, Any]) -> None:
        self.left_out: dict[str, Any] = {}
        self.safe = dict(source)
        for key in ("path", "test"):
            if is_url(source.get(key) or ""):
                self.safe[key] = self._text(source[key], key)
        if page := source.get("download"):  # only ever shown, so nothing need be asked for
            self.safe["download"] = safe_url(page) if is_url(page) else with_safe_urls(page)
        if source.get("dataset"):
            self.safe["dataset"] = self._entry(source["dataset"])

    def _blank(self, name: str, value: Any) -> str:
        variable = "BAKEOFF_TABLE_" + re.sub(r"[^A-Z0-9]+", "_", name.upper()).strip("_")
        while self.left_out.setdefault(variable, value) != value:
            variable += "_NEXT"
        return f"<{variable}>" if isinstance(value, str) else f"<{variable} as YAML>"

    def _text(self, text: str, key: str) -> str:
        def hide(name: str, value: str) -> str:
            return self._blank(f"{key}_{name}", value)

        def literal(found: re.Match[str]) -> str:
            """A quoted `key=value` in a query is a connection string."""
            if found[0][0] != "'":  # a quoted name stays, and a comment goes
                return found[0] if found[0][0] in '"`' else " "
            inner = with_safe_urls(found[0][1:-1], hide)
            return f"'{hide('text', inner) if '=' in inner and '://' not in inner else inner}'"

        if key == "sql":
            return _TEXT_IN_SQL.sub(literal, text)
        return safe_url(text, hide) if is_url(text) else text

    def _entry(self, entry: Mapping[str, Any]) -> dict[str, Any]:
        safe: dict[str, Any] = {}
        for key, value in entry.items():
            if key == "credentials":  # a name points into credentials.yml
                named = isinstance(value, str) and re.fullmatch(r"[\w.-]+", value)
                safe[key] = value if named else "table"
                self.left_out |= {} if named else {key: value}
            elif value is None or isinstance(value, bool):
                safe[key] = value
            elif key not in _SAFE_KEYS:
                safe[key] = self._blank(str(key), value)
            elif isinstance(value, Mapping) and key not in _BY_COLUMN:
                safe[key] = self._entry(value)
            else:
                safe[key] = self._text(value, key) if isinstance(value, str) else value
        return safe


def filled_in(source: Mapping[str, Any]) -> dict[str, Any]:
    """A recorded source, with its blanks filled from the environment."""
    asked = {found[1] for text in _texts(source) for found in _BLANK.finditer(text)}
    if unset := sorted(asked - set(os.environ)):
        raise InputError(
            "Parts of the table's source were not recorded, since they may be secret. Give the "
            f"table again, or set them in the environment as {listing(unset, 20)}."
        )

    def fill(value: Any) -> Any:
        if isinstance(value, Mapping):
            return {key: fill(each) for key, each in value.items()}
        if not isinstance(value, str):
            return value
        if (whole := _BLANK.fullmatch(value)) and whole[2]:
            try:
                return yaml.safe_load(os.environ[whole[1]])
            except yaml.YAMLError:
                raise InputError(f"The environment variable {whole[1]} is not YAML.") from None
        return _BLANK.sub(lambda found: os.environ[found[1]], value)

    return dict(fill(source))


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, Mapping | list | tuple):
        for each in value.values() if isinstance(value, Mapping) else value:
            yield from _texts(each)
    elif value is not None and not isinstance(value, bool):
        yield str(value)


def scrubbed(text: str, *secrets: Any) -> str:
    """A message or traceback without these values, whole or as a library may quote them."""
    parts = set(_texts(secrets))
    for value in list(parts):
        pieces = Redaction({"path": value}).left_out.values() if is_url(value) else [value]
        parts |= {each for piece in pieces for each in (piece, piece.partition(":")[2])}
    parts |= {form for part in parts for form in (unquote(part), repr(part)[1:-1])}
    for part in sorted((p for p in parts if len(p) >= _SHORTEST), key=len, reverse=True):
        text = re.sub(rf"(?<![a-zA-Z0-9]){re.escape(part)}(?![a-zA-Z0-9])", "***", text)
    return with_safe_urls(text)
