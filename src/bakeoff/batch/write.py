"""Write predictions a chunk at a time, beside the file that they will become."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from bakeoff.access import ANYONE, Access, create_for
from bakeoff.errors import count, quote
from bakeoff.files import staged_name
from bakeoff.findings import Finding

_NUMBER = r"[+-]?[$€£¥]?(\d[\d.,]*|[.,]\d+)([eE][+-]?\d+|%)?"
# A sign runs only if something follows that it could work on: a name, number, text or bracket.
_FORMULA = "\\s*[-+=@\uff0b\uff0d\uff1d\uff20][\\s*/.?<>+=@-]*[^\\s*/.?<>+=@-]"


@dataclass(frozen=True)
class Destination:
    path: Path
    access: Access = ANYONE  # for a new file; one that is replaced keeps its permissions


def would_run(text: pd.Series) -> pd.Series:
    """Which cells a spreadsheet would run as a formula, unless an apostrophe comes first."""
    return text.str.match(_FORMULA) & ~text.str.strip().str.fullmatch(_NUMBER)


class _Guard:
    """Makes a CSV's text inert, and counts the cells that it changes."""

    def __init__(self) -> None:
        self.changed: dict[str, tuple[int, str]] = {}  # by column: how many, and an example

    def _inert(self, name: str, text: pd.Series) -> pd.Series:
        risky = would_run(text)
        if not risky.any():
            return text
        cells, example = self.changed.get(name, (0, text[risky].iloc[0]))
        self.changed[name] = cells + int(risky.sum()), example
        return text.mask(risky, "'" + text)

    def __call__(self, chunk: pd.DataFrame) -> pd.DataFrame:
        names = pd.Series(chunk.columns, dtype="str")
        columns = (
            column if column.dtype.kind in "biuf" else self._inert(str(name), column.astype("str"))
            for name, column in chunk.items()
        )
        names = names.mask(would_run(names), "'" + names)
        return pd.DataFrame(dict(zip(names, columns, strict=True)), copy=False)

    def findings(self) -> list[Finding]:
        return [
            Finding(
                "formula",
                [name],
                f"In {quote(name)}, {count(cells, 'cell')} such as {quote(example)} got a leading "
                "apostrophe, or a spreadsheet would run them. Write to a .parquet file to keep "
                "them exactly as they are.",
            )
            for name, (cells, example) in self.changed.items()
            if not name.startswith("reason_")
        ]


def stage(chunks: Iterator[pd.DataFrame], destination: Destination) -> tuple[Path, list[Finding]]:
    """Write a hidden file in the destination's folder, which one rename will put in place."""
    out, guard = destination.path, _Guard()
    is_csv = out.suffix.lower() == ".csv"
    frames = map(guard, chunks) if is_csv else chunks
    tables = (
        pa.Table.from_pandas(f, preserve_index=False).replace_schema_metadata() for f in frames
    )
    first = next(tables)
    staged = out.with_name(staged_name(out.name))
    writer = pyarrow.csv.CSVWriter if is_csv else pyarrow.parquet.ParquetWriter
    out.parent.mkdir(parents=True, exist_ok=True)
    try:
        with (
            create_for(staged, out, destination.access) as file,
            writer(file, first.schema) as sink,
        ):
            for table in itertools.chain([first], tables):
                sink.write_table(table.cast(first.schema))
    except BaseException:
        staged.unlink(missing_ok=True)
        raise
    return staged, guard.findings()
