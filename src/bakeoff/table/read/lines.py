"""Split a text into rows, where a CSV parser alone would join or invent some in silence."""

import io
import re
from collections import deque
from collections.abc import Iterator
from functools import cached_property
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from bakeoff.errors import InputError
from bakeoff.table.read.layout import BLANK_LINE
from bakeoff.table.read.places import Place
from bakeoff.table.read.request import Request
from bakeoff.table.values.cells import GAP_WORDS

MAX_LINE = 5_000_000  # bytes
_BLOCK = 1 << 20
_CHARACTERS_PER_COLUMN = 4_000  # in a block, so that one of a wide table has many rows too
_NUMBER = re.compile(r"[-+(]?[\d.,:/ -]*\d[)%]?")


def survey(place: Place, request: Request) -> bytes:
    """Hold the file against the limits, and give its first lines that are not ASCII."""
    lines, length, sample = -1, 0, b""
    with place.open() as file:
        while block := file.read(_BLOCK):
            mark = b"\n" if b"\n" in block else b"\r"
            if length + len(block.partition(mark)[0]) > MAX_LINE:
                raise InputError(
                    f"Line {lines + 2:,} of {request.name} is longer than the limit of "
                    f"{MAX_LINE:,} bytes. Check that the file is a table, with one row per line."
                )
            length = len(block) - block.rfind(mark) - 1 + (0 if mark in block else length)
            lines += block.count(mark)
            request.check_size(rows=lines)
            if len(sample) < _BLOCK // 16 and (sample or not block.isascii()):
                first = 0 if sample else len(block) - len(block.lstrip(bytes(range(128))))
                sample += block[first : first + _BLOCK // 8]
    return sample


class Records:
    """The rows below the header, a block at a time.

    Comment lines are left out, and blank ones marked. A quote that opens a cell is taken as a plain
    character if its line is a whole row as it stands, and so is the next.
    """

    def __init__(
        self, text: IO[str], line: int, head: list[list[str]], width: int, request: Request
    ) -> None:
        self.text, self.line, self.width, self.request = text, line, width, request
        self.records, self.waiting = 0, deque[str]()
        self.short: dict[int, tuple[int, int, bool]] = {}  # by record: line, cells, and if it ends
        self.ends = True  # whether the last row's line does
        self.separator = request.separator or ","
        self.head = rows = [row for row in head if len(row) >= width and any(row)]
        self.hashed = sum(row[0].startswith("#") for row in rows) > len(rows) / 2
        mark = f"\\x{ord(self.separator):02x}" if self.separator.isascii() else self.separator
        space = "" if self.separator == " " else " *"
        self._closed = re.compile(rf'{space}"((?:[^"]|"")*+)"{space}(?={mark}|\n?\Z)')
        self._open = re.compile(rf'{space}"(?:[^"]|"")*+\Z')
        cell = rf'(?:"(?:[^"\n]|"")*"|{space}(?:[^{mark}\n" ][^{mark}\n]*)?)'
        first = cell if self.hashed else cell.replace('" ]', '" #]')
        self._plain = rf"\A(?:{first}(?:{mark}{cell}){'+' if width > 1 else '*'}\n)*\z"
        self.schema = pa.schema([(f"f{at}", pa.large_string()) for at in range(width)])

    @cached_property
    def numeric(self) -> list[int]:
        return [
            at
            for at in range(self.width)
            if (filled := [row[at] for row in self.head if row[at].lower() not in GAP_WORDS])
            and sum(bool(_NUMBER.fullmatch(cell)) for cell in filled) >= 0.9 * len(filled)
        ]

    def blocks(self) -> Iterator[pa.Table]:
        while block := self.text.read(max(_BLOCK, _CHARACTERS_PER_COLUMN * self.width)):
            block += self.text.readline()
            if (table := self._at_once(block)) is not None:
                self.line, self.records = self.line + len(table), self.records + len(table)
                yield table
                continue
            self.waiting.extend(io.StringIO(block))
            if columns := list(zip(*self._one_by_one(), strict=True)):
                yield pa.table(columns, self.schema)

    def _at_once(self, block: str) -> pa.Table | None:
        """The usual case: each line is a row, with no odd quote."""
        plain = pc.match_substring_regex(pa.scalar(block), self._plain).as_py()
        if not plain or not self.separator.isascii():
            return None
        data, spare = block.encode(), f"f{self.width}"  # for a separator at each line's end
        try:
            table = csv.read_csv(
                pa.BufferReader(data),
                csv.ReadOptions(
                    use_threads=False, block_size=len(data) + 1, autogenerate_column_names=True
                ),
                csv.ParseOptions(delimiter=self.separator, ignore_empty_lines=False),
                csv.ConvertOptions(column_types=self.schema.append(pa.field(spare, pa.string()))),
            )
        except pa.ArrowInvalid:  # rows of several lengths
            return None
        if table.num_columns == self.width + 1 and not pc.max(table[spare]).as_py():
            table = table.drop_columns(spare)
        return table if table.num_columns == self.width else None

    def _next(self) -> str:
        return self.waiting.popleft() if self.waiting else self.text.readline()

    def _one_by_one(self) -> Iterator[list[str]]:
        while self.waiting:
            line, self.line = self.waiting.popleft(), self.line + 1
            if line.startswith("#") and self._is_comment(line):
                self.request.skipped["comment line"] += 1
                continue
            if self.width > 1 and not line.strip(" \n\x1a"):
                yield [BLANK_LINE, *[""] * (self.width - 1)]
            else:
                yield self._record(line)
            self.records += 1

    def _is_comment(self, line: str) -> bool:
        """A row may start with #N/A, or with an id such as #1042."""
        cells = self._cells(line)[0]
        if cells[0].strip().lower() in GAP_WORDS or self.width == 1:
            return self.width == 1 and line.startswith("# ") and not self.hashed
        if self.hashed:
            return line.startswith("# ") and len(cells) < self.width
        return len(cells) != self.width or (line[1:2] in " #" and not self._is_row(line[1:], True))

    def _cells(self, line: str) -> tuple[list[str], bool]:
        """Split at every separator outside well-closed quotes. Also, whether a quote stays open."""
        if '"' not in line:
            return line.removesuffix("\n").split(self.separator), False
        cells, at, is_open = [], 0, False
        while at <= len(line):
            if closed := self._closed.match(line, at):
                cell, end = (
                    closed[1].replace('""', '"'),
                    closed.end() + (closed.end() == len(line) - 1 and line[-1] == "\n"),
                )
            else:
                is_open = is_open or bool(self._open.match(line, at))
                end = found if (found := line.find(self.separator, at)) >= 0 else len(line)
                cell = line[at:end].removesuffix("\n")
            cells.append(cell)
            at = end + 1
        return cells, is_open

    def _is_row(self, line: str, without_proof: bool = False) -> bool:
        cells = [cell.strip() for cell in self._cells(line)[0]]
        if len(cells) < self.width or any(cells[self.width :]):
            return False
        # Text holds commas, so without a column of numbers any line could pass for a row.
        proof = self.numeric or self.separator in "\t|" or without_proof
        numbers = (cells[at] for at in self.numeric)
        return bool(proof) and all(c.lower() in GAP_WORDS or _NUMBER.fullmatch(c) for c in numbers)

    def _record(self, line: str) -> list[str]:
        first, (cells, is_open) = self.line, self._cells(line)
        ends = line.endswith("\n")
        if is_open:
            cells, ends = self._with_open_quote(line, cells)
        self.ends = ends
        if len(cells) < self.width:
            self.short[self.records] = first, len(cells), ends
        elif any(cell.strip() for cell in cells[self.width :]):
            raise InputError(
                f"Line {first:,} of {self.request.name} has {len(cells)} cells, where the header "
                f"has {self.width}. Mend its stray separator or quote, or set table.separator."
            )
        return cells[: self.width] + [""] * (self.width - len(cells))

    def _with_open_quote(self, line: str, cells: list[str]) -> tuple[list[str], bool]:
        following = self._next()
        self.waiting.extendleft([following] if following else [])
        if line.endswith("\n") and self._is_row(line) and self._is_row(following or line):
            return cells, True
        lines, size = [line], len(line)
        while size <= MAX_LINE and (following := self._next()):
            lines.append(following)
            size += len(following)
            if '"' in following and not (whole := self._cells("".join(lines)))[1]:
                if (
                    any(
                        "\n" in cell and cell.lstrip().startswith('"') and cell.count('"') % 2
                        for cell in whole[0]
                    )
                    or len(whole[0]) > self.width + 1
                ):
                    break
                self.line += len(lines) - 1
                return whole[0], following.endswith("\n")
        raise InputError(
            f"Line {self.line:,} of {self.request.name} opens a quote that is never closed. Mend "
            "that line or, if the file was cut off there, fetch it again."
        )
