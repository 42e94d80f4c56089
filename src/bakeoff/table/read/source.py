"""Read a study's table, with its test file if it has one, and note what was read."""

import hashlib
import time
from dataclasses import dataclass

import pandas as pd

from bakeoff.errors import listing
from bakeoff.findings import Finding
from bakeoff.recipe import Derive, Table
from bakeoff.table.names import find_columns, match_columns
from bakeoff.table.read.files import Origin, ReadNotes, open_bytes, origin_name, read_table
from bakeoff.table.read.layout import describe_notes
from bakeoff.table.values import cells
from bakeoff.table.values.columns import Notation


@dataclass(frozen=True)
class Reading:
    name: str
    sha256: str
    rows: int
    given_rows: int  # the table's last rows, which came from a test file
    lacking: list[str]  # the columns that the test file does not have
    typed: bool
    notation: Notation
    findings: list[Finding]
    started: float


def _digest(origin: Origin, table: pd.DataFrame) -> str:
    """Of a file, its bytes once unpacked; of a frame, its cells."""
    if isinstance(origin, str):
        with open_bytes(origin) as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    return hashlib.sha256(
        pd.util.hash_pandas_object(table, index=False).to_numpy().tobytes()
    ).hexdigest()


def _notes(origin: Origin, seen: ReadNotes) -> list[Finding]:
    notes = []
    if skipped := describe_notes(seen.skipped):
        notes.append(f"Skipped {skipped} in {origin_name(origin)}.")
    if seen.other_sheets:
        notes.append(
            f"Passed over the sheets {listing(seen.other_sheets)}; --sheet chooses another."
        )
    return [Finding("layout", [], note) for note in notes]


def _appended(table: pd.DataFrame, test: pd.DataFrame) -> pd.DataFrame:
    """Under the table's names. A column that the test file lacks is empty there."""
    found, joined = match_columns(table.columns, test.columns), {}
    for name, column in table.items():
        empty = column.iloc[:0].reindex(
            test.index, fill_value="" if cells.is_text(column) else None
        )
        other = test[found[str(name)]] if name in found else empty
        if other.dtype.kind != column.dtype.kind and {other.dtype.kind, column.dtype.kind} != {
            "i",
            "f",
        }:
            column, other = cells.as_text(column), cells.as_text(other)
        joined[name] = pd.concat([column, other], ignore_index=True)
    return pd.DataFrame(joined, copy=False)


def read_study(
    origin: Origin, test_origin: Origin | None, settings: Table, target: str, derive: Derive
) -> tuple[pd.DataFrame, Reading]:
    started = time.time()
    made = {step.name for step in derive.columns}
    known = [
        n for n in (target, *(s for step in derive.columns for s in step.sources)) if n not in made
    ]
    table, seen = read_table(origin, settings, known)
    findings, rows, digest = _notes(origin, seen), len(table), _digest(origin, table)
    find_columns(
        [*known, *(settings.missing if isinstance(settings.missing, dict) else ())],
        table,
        origin_name(origin),
    )
    lacking: list[str] = []
    if test_origin is not None:
        test, seen_there = read_table(test_origin, settings, known)
        find_columns(known, test, origin_name(test_origin))
        lacking = sorted(set(table.columns) - set(match_columns(table.columns, test.columns)))
        table, findings = _appended(table, test), findings + _notes(test_origin, seen_there)
    notation = Notation(settings.decimal, settings.dates, plain=seen.separator in (None, ","))
    reading = Reading(
        origin_name(origin),
        digest,
        rows,
        len(table) - rows,
        lacking,
        seen.typed,
        notation,
        findings,
        started,
    )
    return cells.blank(table, settings.missing), reading
