"""Find the table in a workbook, and read it as the text that its cells stand for."""

import io
import re
from collections.abc import Iterator
from typing import Any

import pandas as pd
from python_calamine import CalamineWorkbook, MergedCellsNotSupported, SheetVisibleEnum

from bakeoff.errors import InputError, listing, quote, suggest
from bakeoff.table.read import layout
from bakeoff.table.read.places import Place
from bakeoff.table.read.request import HEAD_ROWS, Request

_LIKE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")


def _cell(value: Any) -> str:
    if not isinstance(value, float):
        return str(value).strip()
    text = str(value).removesuffix(".0")
    return f"{text}0" if text[-4:-3] == "." and _LIKE_THOUSANDS.fullmatch(text) else text


def _rows(book: CalamineWorkbook, title: str) -> list[list[Any]]:
    """A cell that is merged down several rows holds in each of them."""
    try:
        sheet = book.get_sheet_by_name(title, load_merged_cells=True)
    except MergedCellsNotSupported:  # OpenDocument
        return book.get_sheet_by_name(title, load_merged_cells=False).to_python()
    rows, (top, left) = sheet.to_python(), sheet.start or (0, 0)
    for (first, column), (last, _) in sheet.merged_cell_ranges:
        if 0 <= first - top < len(rows) and 0 <= column - left < len(rows[0]):
            for row in rows[first - top + 1 : last - top + 1]:
                row[column - left] = rows[first - top][column - left]
    return rows


def sheet_chunks(place: Place, request: Request) -> Iterator[pd.DataFrame]:
    """The stated sheet, or the visible one whose header holds the most expected names."""
    name, stated = request.name, request.source.sheet
    with place.open() as file:
        book = CalamineWorkbook.from_filelike(io.BytesIO(file.read()))
    if stated is not None and stated not in book.sheet_names:
        raise InputError(
            f"{name} has no sheet {quote(stated)}. {suggest(stated, book.sheet_names)}"
        )
    visible = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    hidden = [title for title in book.sheet_names if title not in visible and stated is None]
    sheets = {title: _rows(book, title) for title in (visible if stated is None else [stated])}
    heads = {
        t: [list(map(_cell, r)) for r in rows[:HEAD_ROWS]] for t, rows in sheets.items() if rows
    }
    headers = {title: layout.find_header(head, request.known) for title, head in heads.items()}
    if hidden and not any(header.known for header in headers.values()) and not request.source.names:
        raise InputError(
            f"No visible sheet of {name} has a column {quote(request.known[0])}. To read a hidden "
            f"one, name it with --sheet: {listing(hidden)}."
        )
    if not heads:
        raise InputError(f"{name} is empty.")
    title = max(headers, key=lambda title: (headers[title].known, len(sheets[title])))
    rivals = [t for t, header in headers.items() if layout.same_table(header, headers[title])]
    if len(rivals) > 1:
        raise InputError(
            f"{name} has the table on the sheets {listing(rivals)}. Choose with --sheet."
        )
    if others := [other for other in heads if other != title] + hidden:
        request.notes.append(f"Passed over the sheets {listing(others)}; --sheet chooses another.")
    names, start = layout.settle_names(headers[title], heads[title], request)
    rows = [[_cell(value) for value in row[: len(names)]] for row in sheets[title][start:]]
    yield layout.data_rows(pd.DataFrame(rows, columns=names, dtype="str"), True, request)
