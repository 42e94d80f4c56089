"""Read a file of any format, or a frame, a chunk at a time."""

import csv
import hashlib
import json
import lzma
import struct
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

import pandas as pd
import pyarrow as pa
from python_calamine import CalamineError, PasswordError

from bakeoff.errors import BakeoffError, InputError
from bakeoff.table.read import text, typed, workbook
from bakeoff.table.read.places import Origin, Place, opened
from bakeoff.table.read.request import Request
from bakeoff.table.values.cells import with_names

_READERS: dict[str, Callable[[Place, Request], Iterator[pd.DataFrame]]] = {
    "text": text.text_chunks,
    "workbook": workbook.sheet_chunks,
    "parquet": typed.parquet_chunks,
    "feather": typed.feather_chunks,
    "stata": typed.stata_chunks,
    "json": typed.json_chunks,
}
_DAMAGED = (
    *(OSError, ImportError, ValueError, zlib.error, lzma.LZMAError, zipfile.BadZipFile),
    *(csv.Error, struct.error, pa.ArrowException, CalamineError, RuntimeError),
)


def _chunks(place: Place, request: Request) -> Iterable[pd.DataFrame]:
    request.typed = place.format not in ("text", "workbook")
    chunks = _READERS[place.format](place, request)
    return map(with_names, chunks) if request.typed else chunks


def read_chunks(origin: Origin, request: Request) -> Iterator[pd.DataFrame]:
    """Yield at least one chunk: raw cells or, from a typed source, its own values."""
    if isinstance(origin, pd.DataFrame):
        request.typed = True
        yield with_names(origin)
        return
    with _explained(origin, request.name), opened(origin, request) as place:
        yield from _chunks(place, request)


def read_table(origin: Origin, request: Request) -> tuple[pd.DataFrame, str | None]:
    """The whole table, if it is within the limits, and a file's SHA-256 once unpacked."""
    if isinstance(origin, pd.DataFrame):
        table, digest = next(read_chunks(origin, request)), None
    else:
        with _explained(origin, request.name), opened(origin, request) as place:
            table, digest = pd.concat(_chunks(place, request), ignore_index=True), _digest(place)
    request.check_size(*table.shape)
    if table.empty:
        raise InputError(f"{request.name} has a header but no rows.")
    unnamed = [c for c in table if c.startswith("(column ") and (table[c] == "").all()]
    return table.drop(columns=unnamed), digest


def _digest(place: Place) -> str:
    digest = hashlib.sha256()
    for at in range(len(place.paths)):
        with place.open(at) as file:
            hashlib.file_digest(file, lambda: digest)
    return digest.hexdigest()


@contextmanager
def _explained(path: str, name: str) -> Iterator[None]:
    try:
        yield
    except (BakeoffError, KeyError, IndexError):
        raise
    except FileNotFoundError:
        raise InputError(f"There is no file {path}. Check the path.") from None
    except (UnicodeError, LookupError) as error:
        raise InputError(
            f"{name} cannot be decoded ({error}). Save it as UTF-8, or pass --encoding."
        ) from None
    except PasswordError:
        raise InputError(f"{name} is locked with a password. Save a copy without one.") from None
    except (EOFError, json.JSONDecodeError) as error:
        raise InputError(f"{name} is cut off or damaged: {error}") from None
    except _DAMAGED as error:
        raise InputError(f"{name} cannot be read: {error}") from None
