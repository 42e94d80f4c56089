"""Find the table in a sheet or a text file: its header, and the rows that are not data."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bakeoff.errors import InputError, quote, suggest
from bakeoff.table.names import match_columns, name_key
from bakeoff.table.read.request import HEAD_ROWS, Request
from bakeoff.table.values.cells import GAP_WORDS, require_distinct
from bakeoff.table.values.numbers import read_numbers

BLANK_LINE = "\ue000"  # as a first cell, it tells a blank line from a row of empty cells
FOOTER_ROWS = 12
_HEADER_WITHIN = 40  # full rows
_TOTAL = r"(?i)((grand|sub) ?)?(totals?|sum|summe|gesamt|totale|totaal|somme)[:.]?"
_SUMMARY = rf"{_TOTAL}( .{{0,20}})?|average|mean"


@dataclass(frozen=True)
class Header:
    names: list[str]
    data_from: int  # the first row below it
    known: int  # how many of the expected names it holds
    steadiness: float  # the share of the rows below that have the usual width


def _filled(row: Sequence[str]) -> int:
    return sum(map(bool, row))


def find_header(rows: list[list[str]], known: Sequence[str]) -> Header:
    """The first row that is about as wide as the table and holds the most expected names."""
    keys = {name_key(name) for name in known}
    filled = [_filled(row) for row in rows]
    widest = np.percentile([count for count in filled if count] or [0], 75)
    wide = [at for at, count in enumerate(filled) if count > widest / 2] or [0]
    hits = {at: len(keys & set(map(name_key, rows[at]))) for at in wide[:_HEADER_WITHIN]}
    at = max(hits, key=lambda at: (hits[at], hits[at] and _filled(rows[at]), -at))
    names, below = rows[at], [row for row in rows[at + 1 :] if any(row)]
    width, agreeing = (Counter(map(len, below)).most_common(1) or [(len(names), 1)])[0]
    if width == len(names) + 1 and any(row[-1] for row in below if len(row) == width):
        names = ["", *names]  # R writes no name above its row names
    fits = abs(width - len(names)) <= 1
    return Header(names, at + 1, hits[at], fits * agreeing / max(len(below), 1))


def same_table(first: Header, second: Header) -> bool:
    """The same expected names, and all but a few of the others."""
    one, other = ({name_key(name) for name in each.names if name} for each in (first, second))
    return first.known == second.known and len(one & other) >= 0.8 * len(one | other)


def settle_names(header: Header, rows: list[list[str]], request: Request) -> tuple[list[str], int]:
    """The column names, and the row at which the data starts."""
    known, given, file, notes = request.known, request.source.names, request.name, request.skipped
    notes["title row"] += sum(map(any, rows[: header.data_from - 1]))
    if given is not None:
        if not _filled(header.names) <= len(given) <= len(header.names):
            raise InputError(
                f"table.names gives {len(given)} names, but {file} has {len(header.names)} columns."
            )
        require_distinct(given, "table.names")
        is_data = not header.known and _looks_like_data(header, rows)
        return given, header.data_from - is_data
    if not header.known:
        if _looks_like_data(header, rows):
            raise InputError(
                f"{file} seems to have no header: no row names {quote(known[0])}, and the first "
                "looks like data. Add a header, or list the columns in the recipe's table.names."
            )
        hint = suggest(known[0], filter(None, header.names))
        raise InputError(f"{file} has no column {quote(known[0])}. {hint}")
    require_distinct([name for name in header.names if name], file)
    units = _is_units_row(rows[header.data_from :])
    notes["units row"] += units
    names = [name or f"(column {at + 1})" for at, name in enumerate(header.names)]
    return names, header.data_from + units


def _looks_like_data(header: Header, rows: list[list[str]]) -> bool:
    below = [row for row in rows[header.data_from :] if len(row) == len(header.names)]
    recurs = any(a and a == b for row in below for a, b in zip(row, header.names, strict=True))
    numbers = np.isfinite(read_numbers(pd.Series(header.names, dtype="str")))
    return recurs or numbers.mean() >= 0.5


def data_rows(cells: pd.DataFrame, last: bool, request: Request) -> pd.DataFrame:
    """Remove blank lines, repeats of the header and, from the last chunk, the footer."""
    blank = (cells.iloc[:, 0] == BLANK_LINE).to_numpy()
    if blank.any():
        cells = cells.assign(**{cells.columns[0]: cells.iloc[:, 0].mask(blank, "")})
    _refuse_another_header(cells, request)
    footer = _footer_length(cells) if last else 0
    noted = sum(map(any, cells.tail(footer).to_numpy(dtype=object))) if footer else 0
    # In a table of one column, an empty line is a row with a gap.
    empty, repeats = np.arange(len(cells) * (cells.shape[1] > 1)), np.arange(len(cells) - footer)
    for name, column in cells.items():
        if not (len(empty) or len(repeats)):
            break
        empty = empty[(column.iloc[empty] == "").to_numpy()] if len(empty) else empty
        if len(repeats) and not str(name).startswith("(column "):
            text = column.iloc[repeats].str.lstrip("\ufeff").str.strip('"').str.lower()
            repeats = repeats[(text == str(name).strip('"').lower()).to_numpy()]
    unwanted = blank.copy()
    unwanted[repeats] = unwanted[empty] = unwanted[len(cells) - footer :] = True
    empty = empty[~blank[empty]]
    if request.batch_ids is not None:
        # Predictions with no id are matched by their place, so even the last empty row counts.
        open_end = not last or not (noted or match_columns(request.batch_ids, cells.columns))
        end = len(cells) if open_end else np.flatnonzero(~unwanted).max(initial=-1)
        unwanted[empty[empty < end]] = False
        request.empty_rows += int(np.sum(empty < end))
    request.skipped.update({"footer row": noted, "repeated header": len(repeats)})
    request.skipped["empty row"] += int(unwanted[empty].sum())
    return cells[~unwanted] if unwanted.any() else cells


def _refuse_another_header(cells: pd.DataFrame, request: Request) -> None:
    names = list(cells.columns)
    named = np.flatnonzero(cells.iloc[:, 0].isin(names))[:HEAD_ROWS]
    for row in cells.iloc[named].to_numpy().tolist() if len(named) else ():
        if row != names and sorted(row) == sorted(names):
            raise InputError(
                f"{request.name} repeats its header with the columns in another order, as if two "
                "exports were joined. Give both parts the same order."
            )


def _footer_length(cells: pd.DataFrame) -> int:
    tail = cells.tail(FOOTER_ROWS).to_numpy(dtype=object).tolist()
    usual = np.median((cells.head(200).to_numpy(dtype=object) != "").sum(axis=1)) if tail else 0
    length = 0
    for at in reversed(range(len(tail))):
        row, end = tail[at], len(cells) - len(tail) + at
        sparse = _filled(row) < usual / 2
        set_apart = sparse and any(not any(above) for above in tail[:at][-4:])
        note = _filled(row) == 1 < usual and _is_note(
            row[0], cells.iloc[: len(cells) - len(tail), 0]
        )
        if any(row) and not (set_apart or note or _is_total(cells, end)):
            break
        length += 1
    return length


def _is_note(cell: str, above: pd.Series) -> bool:
    """A rule of dashes, a remark with a colon, or a phrase where the rows above hold none."""
    if " " not in cell:
        return len(cell) > 2 and not any(character.isalnum() for character in cell)
    return ": " in cell or (len(above) > 0 and not above.tail(200).str.contains(" ").any())


def _is_units_row(rows: list[list[str]]) -> bool:
    """Is the first row words without digits, none of them a value, above columns of numbers?"""
    below = [row for row in rows[1:] if rows and len(row) == len(rows[0])]
    if len(below) < 5 or any(character.isdigit() for cell in rows[0] for character in cell):
        return False
    pairs = [(cell, column) for cell, *column in zip(rows[0], *below, strict=True) if cell]
    if any(cell in column for cell, column in pairs):
        return False
    return any(
        cell.lower() not in GAP_WORDS
        and np.isfinite(read_numbers(pd.Series(column, dtype="str"))).mean() > 0.8
        for cell, column in pairs
    )


def _is_total(cells: pd.DataFrame, at: int) -> bool:
    row, above = cells.iloc[at].astype("str"), cells.iloc[:at]
    numbers = read_numbers(row)
    words = row[np.isnan(numbers) & (row != "").to_numpy()]
    if len(words) > 1 or len(above) < 2:
        return False
    if len(words) == 1:
        word, column = words.iloc[0], above[words.index[0]].tail(200)
        if not re.fullmatch(_SUMMARY, word) or (column == word).any():
            return False
        leads = row[row != ""].index[0] == words.index[0]
        stands_out = (row == "").any() or (len(column) >= 10 and column.is_unique)
        if np.isfinite(read_numbers(column)).all() or (
            leads and stands_out and re.fullmatch(_TOTAL, word)
        ):
            return True
    summed = [i for i in np.flatnonzero(np.isfinite(numbers)) if numbers[i]]
    return (
        len(above) >= 10
        and len(summed) >= 2 - len(words)
        and all(
            np.isclose(np.nansum(read_numbers(above.iloc[:, i])), numbers[i], rtol=1e-4)
            for i in summed
        )
    )
