"""Read a study's table, with its test file if it has one, and note what was read."""

import hashlib
import time
from dataclasses import dataclass

import pandas as pd

from bakeoff.findings import Finding
from bakeoff.recipe import Derive, Table
from bakeoff.table.names import find_columns, match_columns
from bakeoff.table.read.files import read_table
from bakeoff.table.read.places import Origin, origin_name
from bakeoff.table.read.request import Request
from bakeoff.table.values import cells
from bakeoff.table.values.columns import Notation


@dataclass(frozen=True)
class Reading:
    name: str
    sha256: str
    rows: int
    given_rows: int  # the table's last rows, which came from a test file
    lacking: list[str]  # the columns that the test file does not have
    notation: Notation
    findings: list[Finding]
    started: float
    encoding: str | None = None  # as stated
    label_type: cells.Native | None = None  # in a typed source


def _digest(table: pd.DataFrame) -> str:
    return hashlib.sha256(cells.row_hashes(table).tobytes()).hexdigest()


def _appended(table: pd.DataFrame, test: pd.DataFrame) -> pd.DataFrame:
    """Under the table's names. A column that the test file lacks is empty there."""
    found, joined = match_columns(table.columns, test.columns), {}
    for name, column in table.items():
        empty = column.iloc[:0].reindex(
            test.index, fill_value="" if cells.is_text(column) else None
        )
        other = test[found[str(name)]] if name in found else empty
        kinds = {other.dtype.kind, column.dtype.kind}
        if kinds == {"M"} and column.dt.tz and other.dt.tz:
            other = other.dt.tz_convert(column.dt.tz)
        elif (len(kinds) > 1 and not kinds <= set("iuf")) or (
            kinds == {"M"} and column.dtype != other.dtype
        ):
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
    request = Request(origin_name(origin), settings, known)
    table, digest = read_table(origin, request)
    marked = settings.missing if isinstance(settings.missing, dict) else ()
    find_columns([*known, *marked], table, request.name)
    labels = match_columns([target], table.columns).get(target) if request.typed else None
    label_type = None if labels is None else cells.native_type(table[labels])
    table = cells.from_frame(table) if request.typed else table
    findings, rows, digest = request.findings(), len(table), digest or _digest(table)
    lacking: list[str] = []
    if test_origin is not None:
        there = Request(origin_name(test_origin), settings, known)
        test = cells.from_frame(read_table(test_origin, there)[0])
        find_columns(known, test, there.name)
        lacking = sorted(set(table.columns) - set(match_columns(table.columns, test.columns)))
        table, findings = _appended(table, test), findings + there.findings()
    reading = Reading(
        request.name,
        digest,
        rows,
        len(table) - rows,
        lacking,
        request.notation,
        findings,
        started,
        settings.encoding,
        label_type,
    )
    return cells.blank(table, settings.missing), reading
