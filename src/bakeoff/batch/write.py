"""Write predictions a chunk at a time, beside the file that they will become."""

import itertools
import uuid
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from bakeoff.errors import InputError

_NUMBER = r"[+-]?(\d[\d.,]*|[.,]\d+)([eE][+-]?\d+)?"


def check_destination(out: Path, inputs: list[object]) -> None:
    if out.suffix.lower() not in (".csv", ".parquet"):
        raise InputError(f"Predictions are written as .csv or .parquet, not as {out.name}.")
    for path in (Path(path) for path in inputs if isinstance(path, str)):
        if out.exists() and path.exists() and out.samefile(path):
            raise InputError(
                f"{out} is an input table, and would be overwritten. Choose another --out."
            )


def as_inert_text(text: pd.Series) -> pd.Series:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    risky = text.str.match(r"[=+@\t\r-]") & ~text.str.fullmatch(_NUMBER)
    return text.mask(risky, "'" + text) if risky.any() else text


def _for_spreadsheets(chunk: pd.DataFrame) -> pd.DataFrame:
    names = as_inert_text(pd.Series(chunk.columns, dtype="str"))
    columns = (
        column if column.dtype.kind in "biuf" else as_inert_text(column.astype("str"))
        for _, column in chunk.items()
    )
    return pd.DataFrame(dict(zip(names, columns, strict=True)), copy=False)


def stage(chunks: Iterator[pd.DataFrame], out: Path) -> Path:
    """Write a hidden file in `out`'s folder, which one rename will turn into `out`."""
    is_csv = out.suffix.lower() == ".csv"
    frames = map(_for_spreadsheets, chunks) if is_csv else chunks
    tables = (
        pa.Table.from_pandas(f, preserve_index=False).replace_schema_metadata() for f in frames
    )
    first = next(tables)
    staged = out.with_name(f".{out.name}.{uuid.uuid4().hex[:8]}.part")
    writer = pyarrow.csv.CSVWriter if is_csv else pyarrow.parquet.ParquetWriter
    out.parent.mkdir(parents=True, exist_ok=True)
    try:
        with staged.open("wb") as file, writer(file, first.schema) as sink:
            for table in itertools.chain([first], tables):
                sink.write_table(table.cast(first.schema))
    except BaseException:
        staged.unlink(missing_ok=True)
        raise
    return staged
