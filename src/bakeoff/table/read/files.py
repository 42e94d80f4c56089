"""Read CSV, workbooks, Parquet and frames into raw cells, a chunk at a time."""

import csv
import io
import itertools
import os
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import IO, Any, TypeAlias

import charset_normalizer
import fsspec
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from python_calamine import CalamineError, CalamineWorkbook

from bakeoff.errors import InputError, listing, quote, suggest
from bakeoff.recipe import Source
from bakeoff.table.read import layout
from bakeoff.table.values.cells import from_frame, with_names
from bakeoff.urls import is_url, location, safe_url

MAX_ROWS = 10_000_000
MAX_COLUMNS = 10_000
_CHUNK_CELLS = 1_000_000
_HEAD_ROWS = 200
_BLOCK = 1 << 20
_PARQUET = {".parquet", ".pq"}
_WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
_DAMAGED = (
    *(OSError, EOFError, ImportError, zlib.error, zipfile.BadZipFile),
    *(csv.Error, pa.ArrowException, CalamineError),
)

Origin: TypeAlias = str | pd.DataFrame


@dataclass
class ReadNotes:
    """What the reader met on the way. It is complete once the last chunk is out."""

    separator: str | None = None
    typed: bool = False
    skipped: Counter[str] = field(default_factory=Counter)
    other_sheets: list[str] = field(default_factory=list)


def as_origin(table: Any) -> Origin:
    """A location or a pandas frame, from a path or from any frame that converts to one."""
    if isinstance(table, str | os.PathLike):
        return location(table)
    table = table.to_pandas() if hasattr(table, "to_pandas") else table
    if not isinstance(table, pd.DataFrame):
        raise InputError(f"A table is a path or a DataFrame, not a {type(table).__name__}.")
    return table


def origin_name(origin: Origin) -> str:
    return PurePath(_place(origin)).name if isinstance(origin, str) else "The table"


def _place(location: str) -> str:
    return re.split("[?;#]", safe_url(location))[0] if is_url(location) else location


def _suffix(path: str) -> str:
    return PurePath(origin_name(path)).suffix.lower()


def read_chunks(
    origin: Origin, source: Source, known: Sequence[str], seen: ReadNotes
) -> Iterator[pd.DataFrame]:
    """Yield at least one chunk: raw cells or, from a typed source, its own values.

    `known` names columns by which to find the header.
    """
    if isinstance(origin, pd.DataFrame):
        seen.typed = True
        yield with_names(origin)
        return
    with _explained(origin):
        if _suffix(origin) in _PARQUET:
            seen.typed = True
            yield from _parquet_chunks(origin)
        elif _suffix(origin) in _WORKBOOKS:
            yield _sheet(origin, source, known, seen)
        else:
            yield from _text_chunks(origin, source, known, seen)


def read_table(
    origin: Origin, source: Source, known: Sequence[str]
) -> tuple[pd.DataFrame, ReadNotes]:
    """The whole table, if it is within the limits for training."""
    name, seen = origin_name(origin), ReadNotes()
    if _most_rows(origin) > MAX_ROWS:
        raise InputError(f"{name} is over the limit of {MAX_ROWS:,} rows. Train on a sample of it.")
    table = pd.concat(read_chunks(origin, source, known, seen), ignore_index=True)
    _check_width(table.shape[1], name)
    table = from_frame(table) if seen.typed else table
    if table.empty:
        raise InputError(f"{name} has a header but no rows.")
    unnamed = [c for c in table if c.startswith("(column ") and (table[c] == "").all()]
    return table.drop(columns=unnamed), seen


def _check_width(columns: int, name: str) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(
            f"{name} has {columns:,} columns; the limit is {MAX_COLUMNS:,}. Remove some."
        )


def _most_rows(origin: Origin) -> int:
    """Count rows, or a text file's lines, without parsing them."""
    if isinstance(origin, pd.DataFrame):
        return len(origin)
    with _explained(origin), open_bytes(origin) as file:
        if _suffix(origin) in _PARQUET:
            return int(pq.ParquetFile(file).metadata.num_rows)
        lines = -1
        while lines <= MAX_ROWS and (block := file.read(_BLOCK)):
            lines += block.count(b"\n") or block.count(b"\r")
        return lines


@contextmanager
def open_bytes(path: str) -> Iterator[Any]:
    # fsspec.open would take the brackets in a file's name for a pattern.
    try:
        system, inner = fsspec.url_to_fs(path)
    except ValueError as error:
        raise InputError(f"{path} cannot be opened: {error}.") from None
    compression = fsspec.utils.infer_compression(origin_name(path))
    with system.open(inner, "rb", compression=compression) as file:
        yield file


@contextmanager
def _explained(path: str) -> Iterator[None]:
    name = origin_name(path)
    try:
        yield
    except FileNotFoundError:
        raise InputError(f"There is no file {path}. Check the path.") from None
    except (UnicodeError, LookupError) as error:
        if isinstance(error, KeyError | IndexError):
            raise
        raise InputError(
            f"{name} cannot be decoded ({error}). Save it as UTF-8, or pass --encoding."
        ) from None
    except pd.errors.ParserError as error:
        cause = str(error).split("error: ")[-1].strip()
        raise InputError(
            f"{name} has a row with a stray separator or quote (counting from below the header: "
            f"{cause}). Mend that row, or set the separator in the recipe."
        ) from None
    except _DAMAGED as error:
        raise InputError(f"{name} cannot be read: {error}") from None


def _parquet_chunks(path: str) -> Iterator[pd.DataFrame]:
    with open_bytes(path) as file:
        parquet = pq.ParquetFile(file, pre_buffer=False, buffer_size=_BLOCK)
        schema = parquet.schema_arrow
        _check_width(len(schema), origin_name(path))
        stored = [name for name in schema.names if not name.startswith("__index_level_")]
        batches = parquet.iter_batches(_CHUNK_CELLS // max(len(stored), 1) + 1, columns=stored)
        # Nullable integers, so that a gap in one chunk does not turn its ids into floats.
        whole = {kind: pd.ArrowDtype(kind) for kind in schema.types if pa.types.is_integer(kind)}
        for batch in batches if parquet.metadata.num_rows else [schema.empty_table()]:
            yield with_names(batch.to_pandas(ignore_metadata=True, types_mapper=whole.get))


def _sheet(path: str, source: Source, known: Sequence[str], seen: ReadNotes) -> pd.DataFrame:
    """The stated sheet, or the one whose header holds the most expected names."""
    name = origin_name(path)
    with open_bytes(path) as file:
        book = CalamineWorkbook.from_filelike(io.BytesIO(file.read()))
    if source.sheet is not None and source.sheet not in book.sheet_names:
        hint = suggest(source.sheet, book.sheet_names)
        raise InputError(f"{name} has no sheet {quote(source.sheet)}. {hint}")
    titles = book.sheet_names if source.sheet is None else [source.sheet]
    sheets = {
        title: book.get_sheet_by_name(title, load_merged_cells=False).to_python()
        for title in titles
    }
    heads = {
        t: [list(map(_cell, r)) for r in rows[:_HEAD_ROWS]] for t, rows in sheets.items() if rows
    }
    if not heads:
        raise InputError(f"{name} is empty.")
    headers = {title: layout.find_header(head, known) for title, head in heads.items()}
    title = max(headers, key=lambda title: (headers[title].known, len(sheets[title])))
    rivals = [t for t, header in headers.items() if header.names == headers[title].names]
    if len(rivals) > 1:
        raise InputError(
            f"{name} has the table on the sheets {listing(rivals)}. Choose with --sheet."
        )
    seen.other_sheets = [other for other in heads if other != title]
    names, start = layout.settle_names(
        headers[title], heads[title], known, source.names, name, seen.skipped
    )
    rows = [[_cell(value) for value in row[: len(names)]] for row in sheets[title][start:]]
    cells = pd.DataFrame(rows, columns=names, dtype="str")
    return layout.data_rows(cells, True, seen.skipped)


def _cell(value: Any) -> str:
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value).strip()


def _encoding(path: str) -> str:
    with open_bytes(path) as file:
        lines = io.BufferedReader(file)
        blocks = iter(lambda: lines.read(_BLOCK) + lines.readline(_BLOCK), b"")
        sample = next((block for block in blocks if not block.isascii()), b"")
    if sample.endswith(b"\n"):
        sample = sample[: len(sample) // 2 * 2]  # UTF-16 comes in pairs of bytes
    match = charset_normalizer.from_bytes(
        sample, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0
    ).best()
    if match is None:
        raise UnicodeError("it is not UTF-8, UTF-16 or Windows-1252")
    return match.encoding


def _text_chunks(
    path: str, source: Source, known: Sequence[str], seen: ReadNotes
) -> Iterator[pd.DataFrame]:
    name, encoding = origin_name(path), source.encoding or _encoding(path)
    with open_bytes(path) as file:
        lines = list(itertools.islice(io.TextIOWrapper(file, encoding), _HEAD_ROWS))
    if not "".join(lines).strip("\ufeff \n"):
        raise InputError(f"{name} is empty.")
    lines[0] = lines[0].lstrip("\ufeff")
    if "\0" in lines[0][:2]:
        raise UnicodeError("it looks like UTF-16 without a byte order mark")
    heads = {mark: _split(lines, mark) for mark in source.separator or ",;\t|"}
    headers = {mark: layout.find_header(rows, known) for mark, (rows, _) in heads.items()}
    seen.separator = mark = max(headers, key=lambda mark: _merit(headers[mark]))
    rows, ends = heads[mark]
    _check_width(len(headers[mark].names), name)
    names, start = layout.settle_names(headers[mark], rows, known, source.names, name, seen.skipped)
    with open_bytes(path) as file:
        text = io.TextIOWrapper(file, "utf_8_sig" if encoding == "utf_8" else encoding)
        for _ in range(ends[start - 1] if start else 0):
            text.readline()
        yield from _data_chunks(_parse(text, mark, names), seen)


def _merit(header: layout.Header) -> tuple[int, bool, float, int]:
    return header.known, len(header.names) > 1, header.steadiness, len(header.names)


def _split(lines: list[str], separator: str) -> tuple[list[list[str]], list[int]]:
    """The rows of the first lines, and the line on which each ends."""
    csv.field_size_limit(max(csv.field_size_limit(), sum(map(len, lines))))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows = [([cell.strip() for cell in row], reader.line_num) for row in reader]
    return [row for row, _ in rows], [end for _, end in rows]


def _parse(text: IO[str], separator: str, names: list[str]) -> Iterator[pd.DataFrame]:
    # One spare column takes a trailing separator, and shows a row that is too long.
    chunks = pd.read_csv(
        text,
        sep=separator,
        names=range(len(names) + 1),
        index_col=False,
        dtype=str,
        na_filter=False,
        skipinitialspace=True,
        skip_blank_lines=False,
        low_memory=False,
        chunksize=max(_CHUNK_CELLS // len(names), 1_000),
    )
    for chunk in chunks:
        cells = [column.astype("str").str.strip() for _, column in chunk.items()]
        too_long = cells.pop() != ""
        if too_long.any():
            raise pd.errors.ParserError(f"row {too_long.idxmax() + 1} has too many cells")
        yield pd.DataFrame(dict(zip(names, cells, strict=True)), copy=False)


def _data_chunks(chunks: Iterator[pd.DataFrame], seen: ReadNotes) -> Iterator[pd.DataFrame]:
    """Hold one chunk back, since only the end of the file can be a footer."""
    held = next(chunks)
    for chunk in chunks:
        if len(chunk) < 2 * _HEAD_ROWS:
            held = pd.concat([held, chunk])
        else:
            yield layout.data_rows(held, False, seen.skipped)
            held = chunk
    yield layout.data_rows(held, True, seen.skipped)
