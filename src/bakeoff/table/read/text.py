"""Read delimited text into raw cells, a chunk at a time."""

import csv
import io
import itertools
from collections.abc import Iterator

import chardet
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bakeoff.cores import spread
from bakeoff.errors import InputError, count
from bakeoff.table.read import layout
from bakeoff.table.read.lines import Records, survey
from bakeoff.table.read.places import Place
from bakeoff.table.read.request import CHUNK_CELLS, HEAD_ROWS, Request
from bakeoff.table.values.numbers import read_numbers

_UNICODE = ["utf-8", "utf-8-sig", "utf-16"]


def _encoding(sample: bytes, request: Request) -> str:
    found = chardet.detect(sample, include_encodings=[*_UNICODE, "cp1252"], compat_names=False)
    if found["encoding"] in _UNICODE:
        return str(found["encoding"]).replace("-sig", "")
    if not request.legacy_encoding:
        request.notes.append(
            f"{request.name} is not UTF-8, and was read as Windows-1252. If its letters look "
            "wrong, pass --encoding."
        )
    return request.legacy_encoding or "cp1252"


def text_chunks(place: Place, request: Request) -> Iterator[pd.DataFrame]:
    source, sample = request.source, survey(place, request)
    encoding = source.encoding or _encoding(sample, request)
    with place.open() as file:
        lines = list(itertools.islice(io.TextIOWrapper(file, encoding), HEAD_ROWS))
    if not "".join(lines).strip("\ufeff \n"):
        raise InputError(f"{request.name} is empty.")
    lines[0] = lines[0].lstrip("\ufeff")
    if "\0" in lines[0][:2]:
        raise UnicodeError("it looks like UTF-16 without a byte order mark")
    heads = {mark: _split(lines, mark) for mark in source.separator or ",;\t|"}
    headers = {mark: layout.find_header(rows, request.known) for mark, (rows, _) in heads.items()}
    request.separator = mark = max(headers, key=lambda mark: _merit(headers[mark]))
    rows, ends = heads[mark]
    request.check_size(columns=len(headers[mark].names))
    names, start = layout.settle_names(headers[mark], rows, request)
    with place.open() as file:
        text = io.TextIOWrapper(file, "utf-8-sig" if encoding == "utf-8" else encoding)
        above = ends[start - 1] if start else 0
        for _ in range(above):
            text.readline()
        records = Records(text, above, rows[start:], len(names), request)
        yield from _checked(_data_chunks(_parse(records, names), request), records, request)


def _merit(header: layout.Header) -> tuple[int, bool, float, int]:
    return header.known, len(header.names) > 1, header.steadiness, len(header.names)


def _split(lines: list[str], separator: str) -> tuple[list[list[str]], list[int]]:
    """The rows of the first lines, and the line on which each ends."""
    csv.field_size_limit(max(csv.field_size_limit(), sum(map(len, lines))))
    plain = (line.replace('"', "") if line.startswith("# ") else line for line in lines)
    reader = csv.reader(plain, delimiter=separator, skipinitialspace=True)
    rows = [([cell.strip() for cell in row], reader.line_num) for row in reader]
    return [row for row, _ in rows], [end for _, end in rows]


def _trimmed(column: pa.ChunkedArray) -> pa.Array:
    return pc.utf8_trim_whitespace(column.combine_chunks())


def _parse(records: Records, names: list[str]) -> Iterator[pd.DataFrame]:
    def frame(tables: list[pa.Table]) -> pd.DataFrame:
        table = pa.concat_tables([records.schema.empty_table(), *tables])
        trimmed = spread(_trimmed, table.columns, len(table))
        cells = [pd.array(column, "str") for column in trimmed]
        rows = range(records.records - len(table), records.records)
        return pd.DataFrame(dict(zip(names, cells, strict=True)), rows, copy=False)

    held: list[pa.Table] = []
    for table in records.blocks():
        held.append(table)
        if sum(map(len, held)) >= max(CHUNK_CELLS // len(names), 1_000):
            yield frame(held)
            held = []
    yield frame(held)


def _data_chunks(chunks: Iterator[pd.DataFrame], request: Request) -> Iterator[pd.DataFrame]:
    """Hold one chunk back, since only the end of the file can be a footer."""
    held = next(chunks)
    for chunk in chunks:
        if len(chunk) < 2 * HEAD_ROWS:
            held = pd.concat([held, chunk])
        else:
            yield layout.data_rows(held, False, request)
            held = chunk
    yield layout.data_rows(held, True, request)


def _ends_in_a_stub(chunk: pd.DataFrame, records: Records) -> bool:
    """Whether the last cell is only the start of what its column holds: a label, or a date."""
    if len(chunk) < 30 or chunk.index[-1] != records.records - 1:
        return False
    others, last = chunk.iloc[-2_000:-1, -1], chunk.iloc[-1, -1]
    if (others == last).any() or np.isfinite(read_numbers(others)).any():
        return False
    widths = others[others != ""].str.len()
    few = others.nunique() <= len(others) / 10 and others.str.startswith(last).any()
    return bool(few or len(last) < widths.min() == widths.max())


def _checked(
    chunks: Iterator[pd.DataFrame], records: Records, request: Request
) -> Iterator[pd.DataFrame]:
    """A row with too few cells may have left out empty ones, or be cut off, or be half a row."""
    rows, found, name = 0, 0, request.name
    first, halves, last = 0, True, (0, 0, True)
    for chunk in chunks:
        rows += len(chunk)
        done = [at for at in records.short if len(chunk) and at <= chunk.index[-1]]
        kept = pd.Index(done).isin(chunk.index)
        for short in itertools.compress([records.short.pop(at) for at in done], kept):
            if found % 2:
                halves &= short[0] == last[0] + 1 and short[1] + last[1] == records.width + 1
            found, first, last = found + 1, first or short[0], short
        yield chunk
    if not last[2] and found < max(0.01 * rows, 2):
        raise InputError(
            f"{name} seems cut off: its last line, {last[0]:,}, has {last[1]} of {records.width} "
            "cells. Fetch the file again or, if it is whole, end that line."
        )
    if not records.ends and last[2] and _ends_in_a_stub(chunk, records):
        raise InputError(
            f"{name} seems cut off within the last cell of line {records.line:,}. Fetch the file "
            "again or, if it is whole, end that line."
        )
    if found and halves and not found % 2:
        raise InputError(
            f"In {name}, a line break within a cell splits the row on line {first:,} in two. "
            "Put such cells in quotes."
        )
    if found:
        request.notes.append(
            f"{name} has {count(found, 'row')} with too few cells, first on line {first:,}. The "
            "last columns count as empty there."
        )
