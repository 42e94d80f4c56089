"""What a reader is asked for, and what it met on the way."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from bakeoff.errors import InputError, count
from bakeoff.findings import Finding
from bakeoff.recipe import Source
from bakeoff.table.values.columns import Notation

MAX_ROWS = 10_000_000
MAX_COLUMNS = 10_000
CHUNK_CELLS = 1_000_000
HEAD_ROWS = 200


@dataclass
class Request:
    """Its notes are complete once the last chunk is out."""

    name: str
    source: Source
    known: Sequence[str]  # columns by which to find the header
    batch_ids: Sequence[str] | None = None  # None for a table to train on
    legacy_encoding: str | None = None  # in place of Windows-1252

    separator: str | None = None
    typed: bool = False
    skipped: Counter[str] = field(default_factory=Counter)
    empty_rows: int = 0  # that keep their place in a batch
    notes: list[str] = field(default_factory=list)

    @property
    def notation(self) -> Notation:
        return Notation(self.source.decimal, self.source.dates, self.separator)

    def check_size(self, rows: int = 0, columns: int = 0) -> None:
        if rows > MAX_ROWS and self.batch_ids is None:
            raise InputError(
                f"{self.name} is over the limit of {MAX_ROWS:,} rows. Train on a sample of it."
            )
        if columns > MAX_COLUMNS:
            raise InputError(
                f"{self.name} has {columns:,} columns; the limit is {MAX_COLUMNS:,}. Remove some."
            )

    def findings(self) -> list[Finding]:
        notes = list(self.notes)
        if skipped := ", ".join(count(n, what) for what, n in self.skipped.items() if n):
            notes.insert(0, f"Skipped {skipped} in {self.name}.")
        if self.empty_rows:
            rows = count(self.empty_rows, "row")
            notes.append(f"{self.name} has {rows} of empty cells, scored to keep the rows in line.")
        return [Finding("layout", [], note) for note in notes]
